//! The TypeScript declarations, which both module systems share.

use heck::ToLowerCamelCase;

use super::{Entry, function_entries, member_entries};
use crate::codegen::model::{Api, Array, Class, Enum, Field, Kind, Literal, Record, Role, Type};
use crate::codegen::text::{indent, join, parenthesized};

const STEP: &str = "  ";

const DISPOSAL: &str = "\
/** Lets go of the native object now. What was made from it stays usable. Repeating it is harmless. */
dispose(): void;

/** The same as `dispose`, for `using`. */
[Symbol.dispose](): void;";

pub fn module(api: &Api) -> String {
    let customs = join(["Abortable"].into_iter().chain(api.custom_types()), ", ", str::to_owned);
    let mut items = vec![format!(
        "/// <reference lib=\"esnext.disposable\" />\n\n\
         import type {{ {customs} }} from '../support.cjs';\n\n\
         export {{ GlrMaskError }} from '../support.cjs';\n\
         export type {{ {customs} }};"
    )];
    items.extend(function_entries(api).map(|entry| callable(api, &entry)));
    items.extend(api.classes.iter().map(|it| class(api, it)));
    items.extend(api.records.iter().map(|it| record(api, it)));
    items.extend(api.enums.iter().map(enumeration));
    items.join("\n\n") + "\n"
}

fn class(api: &Api, class: &Class) -> String {
    // A private member stops TypeScript from taking any object of the same shape.
    let mut members = vec!["#private;".to_owned()];
    members.extend(class.constructor().is_none().then(|| "private constructor();".into()));
    members.extend(member_entries(class).map(|entry| callable(api, &entry)));
    members.extend(class.with_role(Role::Clone).map(|_| DISPOSAL.into()));
    block(&class.doc, &format!("export declare class {}", class.name), &members.join("\n\n"))
}

fn callable(api: &Api, Entry { callable, name, is_async, .. }: &Entry) -> String {
    let result = callable.returns.as_ref().map_or("void".into(), |ty| output(api, ty));
    let returns = if *is_async { format!(": Promise<{result}>;") } else { format!(": {result};") };
    let mut parameters: Vec<_> = callable.parameters.iter().map(|it| parameter(api, it)).collect();
    if let Some(options) = parameters.last_mut().filter(|_| *is_async) {
        *options += " & Abortable";
    }
    let function = |head: &str, tail: &str| parenthesized(head, &parameters, tail, STEP);
    let declaration = match (&callable.kind, callable.is_getter) {
        (Kind::Function, true) => format!("export declare const {name}{returns}"),
        (Kind::Function, false) => function(&format!("export declare function {name}"), &returns),
        (Kind::Constructor(_), _) => function("constructor", ";"),
        (Kind::Factory(_), _) => function(&format!("static {name}"), &returns),
        (Kind::Method, true) => format!("get {name}(){returns}"),
        (Kind::Method, false) => function(name, &returns),
    };
    let note = match (is_async, name.ends_with("Sync")) {
        (true, _) => "\n\nIt copies its inputs before it returns, and works on another thread.",
        (_, true) => "\n\nIt blocks the calling thread.",
        _ => "",
    };
    format!("{}\n{declaration}", comment(&(callable.doc.clone() + note)))
}

fn parameter(api: &Api, field: &Field) -> String {
    let is_optional = field.default.is_some() || api.options(&field.ty).is_some();
    let mark = if is_optional { "?" } else { "" };
    format!("{}{mark}: {}", field.name.to_lower_camel_case(), input(api, &field.ty))
}

fn record(api: &Api, record: &Record) -> String {
    let fields = join(&record.fields, "\n", |field| {
        let (name, mut doc) = (field.name.to_lower_camel_case(), field.doc.clone());
        let declaration = match (&field.default, &field.ty) {
            (Some(default), ty) => {
                doc.extend(shown_default(api, default).map(|it| format!("\n@default {it}")));
                format!("{name}?: {} | undefined", input(api, ty))
            }
            (None, Type::List(item)) => format!("{name}: readonly {}[]", output(api, item)),
            (None, ty) => format!("{name}: {}", output(api, ty)),
        };
        format!("{}\nreadonly {declaration};", comment(&doc))
    });
    block(&record.doc, &format!("export interface {}", record.name), &fields)
}

fn shown_default(api: &Api, default: &Literal) -> Option<String> {
    match default {
        Literal::Null | Literal::EmptyList => None,
        Literal::Boolean(value) => Some(value.to_string()),
        Literal::Unsigned(value) => Some(value.to_string()),
        Literal::Variant { of, name } => Some(format!("'{}'", api.variant_value(of, name))),
    }
}

fn enumeration(Enum { name, doc, variants }: &Enum) -> String {
    let members = join(variants, "\n", |it| {
        format!("{}\nreadonly {}: '{}';", comment(&it.doc), it.name, it.value)
    });
    let constant = block(doc, &format!("export declare const {name}:"), &members);
    format!("{constant};\nexport type {name} = (typeof {name})[keyof typeof {name}];")
}

/// The type of an argument, which may take more forms than a result has.
fn input(api: &Api, ty: &Type) -> String {
    match ty {
        Type::Optional(inner) => format!("{} | null", input(api, inner)),
        Type::List(item) => format!("Iterable<{}>", input(api, item)),
        Type::Map(value) => {
            let value = input(api, value);
            format!("Readonly<Record<string, {value}>> | ReadonlyMap<string, {value}>")
        }
        _ => output(api, ty),
    }
}

fn output(api: &Api, ty: &Type) -> String {
    match ty {
        Type::Boolean => "boolean".into(),
        Type::Unsigned { .. } => "number".into(),
        Type::String => "string".into(),
        Type::Bytes => "Uint8Array".into(),
        Type::Lent(Array::Mask) => "Uint32Array".into(),
        Type::Lent(Array::Logits) => "Float32Array".into(),
        Type::Optional(inner) => format!("{} | null", output(api, inner)),
        Type::List(item) if **item == (Type::Unsigned { bits: 32 }) => "Uint32Array".into(),
        Type::List(item) => format!("{}[]", output(api, item)),
        Type::Map(value) => format!("Record<string, {}>", output(api, value)),
        Type::Class(name) | Type::Record(name) | Type::Enum(name) | Type::Custom(name) => {
            name.clone()
        }
        Type::Union(name) => join(api.union(name).classes(), " | ", str::to_owned),
    }
}

fn block(doc: &str, head: &str, body: &str) -> String {
    format!("{}\n{head} {{\n{}\n}}", comment(doc), indent(STEP, body))
}

/// A doc comment, with the snake-case names between its backticks in camel case.
fn comment(doc: &str) -> String {
    let is_name = |text: &str| text.chars().all(|it| it.is_ascii_lowercase() || it == '_');
    let text = join(doc.split('`').enumerate(), "`", |(index, part)| match index % 2 {
        1 if is_name(part) => part.to_lower_camel_case(),
        _ => part.to_owned(),
    });
    match text.contains('\n') {
        true => format!("/**\n{}\n */", indent(" * ", &text)),
        false => format!("/** {text} */"),
    }
}
