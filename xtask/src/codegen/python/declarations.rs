//! The Python side of the package: enums and records, and the stub that also declares the classes.

use heck::ToShoutySnakeCase;

use super::{docstring, is_spread, literal, signature, with_fields};
use crate::codegen::model::{Api, Array, Callable, Class, Enum, Field, Kind, Record, Role, Type};
use crate::codegen::text::{indent, join, parenthesized};

const STEP: &str = "    ";

pub fn module(api: &Api) -> String {
    let import = |name: String| if is_private(&name) { format!("{name} as {name}") } else { name };
    let natives: Vec<_> = native_names(api).into_iter().map(import).collect();
    let imports = format!(
        "from __future__ import annotations\n\n\
         from dataclasses import dataclass\n\
         from enum import StrEnum\n\
         from typing import NamedTuple\n\n\
         from glrmask import _hints\n\
         {}",
        parenthesized("from glrmask._native import ", &natives, "", STEP)
    );
    let mut items = vec![format!("{}\n\n{imports}\n\n{}", quoted(&api.doc), all(api))];
    items.extend(plain_types(api));
    items.join("\n\n\n") + "\n"
}

pub fn stub(api: &Api) -> String {
    let imports = "from collections.abc import Iterable, Mapping\n\
                   from dataclasses import dataclass\n\
                   from enum import StrEnum\n\
                   from typing import Literal, NamedTuple, Self, SupportsIndex, final\n\n\
                   from typing_extensions import disjoint_base\n\n\
                   from glrmask import _hints";
    let mut items = vec![quoted(&api.doc), imports.to_owned(), all(api)];
    items.extend(api.functions.iter().map(|it| callable(api, it)));
    items.extend(api.classes.iter().map(|it| class(api, it)));
    items.extend(plain_types(api));
    items.join("\n\n") + "\n"
}

fn native_names(api: &Api) -> Vec<String> {
    let classes = api.classes.iter().map(|it| it.name.clone());
    classes.chain(api.functions.iter().map(|it| it.name.clone())).collect()
}

/// Whether it is only for the package's own code, which wraps it.
fn is_private(name: &str) -> bool {
    name.starts_with('_') && !name.ends_with("__")
}

fn records_with_classes(api: &Api) -> impl Iterator<Item = &Record> {
    api.records.iter().filter(|record| !is_spread(api, record))
}

fn all(api: &Api) -> String {
    let mut names = native_names(api);
    names.extend(records_with_classes(api).map(|it| it.name.clone()));
    names.extend(api.enums.iter().map(|it| it.name.clone()));
    names.retain(|name| !is_private(name));
    names.sort();
    format!("__all__ = [\n{}]", join(names, "", |name| format!("{STEP}{name:?},\n")))
}

fn plain_types(api: &Api) -> impl Iterator<Item = String> {
    api.enums.iter().map(enumeration).chain(records_with_classes(api).map(|it| record(api, it)))
}

fn enumeration(enumeration: &Enum) -> String {
    let members = join(&enumeration.variants, "\n", |it| {
        format!("{} = {:?}\n{}", it.name.to_shouty_snake_case(), it.value, quoted(&it.doc))
    });
    block(&format!("class {}(StrEnum)", enumeration.name), &enumeration.doc, &members)
}

fn record(api: &Api, record: &Record) -> String {
    let head = match record.is_options() {
        true => format!("@dataclass(frozen=True, kw_only=True)\nclass {}", record.name),
        false => format!("class {}(NamedTuple)", record.name),
    };
    let fields = join(&record.fields, "\n", |it| declare(api, it, &output(api, &it.ty)));
    block(&head, &with_fields(&record.doc, "Attributes", record.fields.iter()), &fields)
}

fn class(api: &Api, class: &Class) -> String {
    let name = &class.name;
    let mut members: Vec<_> = class.public_members().map(|it| callable(api, it)).collect();
    if class.is_base {
        members.push(format!("def __new__(cls, base: {name}, /) -> Self: ..."));
    }
    if class.with_role(Role::Length).is_some() {
        members.push("def __len__(self) -> int: ...".into());
    }
    if class.with_role(Role::Clone).is_some() {
        members.push("def __copy__(self) -> Self: ...".into());
        members.push("def __deepcopy__(self, memo: object, /) -> Self: ...".into());
    }
    let decorator = if class.is_base { "disjoint_base" } else { "final" };
    block(&format!("@{decorator}\nclass {name}"), &class.doc, &members.join("\n\n"))
}

fn callable(api: &Api, callable: &Callable) -> String {
    let (name, doc) = (&callable.name, quoted(&docstring(api, callable)));
    let returns = callable.returns.as_ref().map_or("None".into(), |ty| output(api, ty));
    let (head, receiver, returns) = match (&callable.kind, callable.is_getter) {
        (Kind::Function, true) => return format!("{name}: {returns}\n{doc}"),
        (Kind::Function, false) => (format!("def {name}"), None, returns),
        (Kind::Constructor(_), _) => ("def __new__".into(), Some("cls"), "Self".into()),
        (Kind::Factory(_), _) => (format!("@staticmethod\ndef {name}"), None, returns),
        (Kind::Method, true) => (format!("@property\ndef {name}"), Some("self"), returns),
        (Kind::Method, false) => (format!("def {name}"), Some("self"), returns),
    };
    let mut parameters = Vec::from_iter(receiver.map(str::to_owned));
    parameters.extend(signature(api, callable, |it| declare(api, it, &input(api, &it.ty))));
    let head = parenthesized(&head, &parameters, &format!(" -> {returns}:"), STEP);
    format!("{head}\n{}", indent(STEP, &doc))
}

fn declare(api: &Api, field: &Field, annotation: &str) -> String {
    let default = field.default.as_ref().map(|it| format!(" = {}", literal(api, it)));
    format!("{}: {annotation}{}", field.name, default.unwrap_or_default())
}

/// The annotation of an argument, which may take more forms than a result has.
fn input(api: &Api, ty: &Type) -> String {
    match ty {
        Type::Unsigned { .. } => "SupportsIndex".into(),
        Type::Bytes => "_hints.Bytes".into(),
        Type::Optional(inner) => format!("{} | None", input(api, inner)),
        Type::List(item) => format!("Iterable[{}]", input(api, item)),
        Type::Map(value) => format!("Mapping[str, {}]", input(api, value)),
        Type::Enum(name) => {
            let values =
                join(&api.enumeration(name).variants, ", ", |it| format!("{:?}", it.value));
            format!("{name} | Literal[{values}]")
        }
        _ => output(api, ty),
    }
}

fn output(api: &Api, ty: &Type) -> String {
    match ty {
        Type::Boolean => "bool".into(),
        Type::Unsigned { .. } => "int".into(),
        Type::String => "str".into(),
        Type::Bytes => "bytes".into(),
        Type::Lent(Array::Mask) => "_hints.Bitmask".into(),
        Type::Lent(Array::Logits) => "_hints.LogitBytes".into(),
        Type::Optional(inner) => format!("{} | None", output(api, inner)),
        Type::List(item) => format!("list[{}]", output(api, item)),
        Type::Map(value) => format!("dict[str, {}]", output(api, value)),
        Type::Class(name) | Type::Record(name) | Type::Enum(name) => name.clone(),
        Type::Union(name) => join(api.union(name).classes(), " | ", str::to_owned),
        Type::Custom(name) => format!("_hints.{name}"),
    }
}

fn block(head: &str, doc: &str, body: &str) -> String {
    format!("{head}:\n{}", indent(STEP, &format!("{}\n\n{body}", quoted(doc))))
}

fn quoted(doc: &str) -> String {
    format!("\"\"\"{doc}{}\"\"\"", if doc.contains('\n') { "\n" } else { "" })
}
