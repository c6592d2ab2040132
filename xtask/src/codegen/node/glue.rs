//! The Rust side of the package.

use heck::{ToLowerCamelCase, ToSnakeCase};

use super::entries;
use crate::codegen::facade;
use crate::codegen::model::{Api, Callable, Class, Effort, Enum, Field, Kind};
use crate::codegen::model::{Record, Role, Type, Union};
use crate::codegen::text::join;

const PRELUDE: &str = "
#![allow(clippy::redundant_closure, clippy::unit_arg)]

use std::sync::Arc;

use glrmask_ffi::{self as ffi, Place};

use crate::error::{Outcome, wrong_type};
use crate::handle::{self, Class};
use crate::js::{Arguments, Function, Js, Value};
use crate::lift::{Fields, Lift, choose, lend_logits, lend_mask, lift_or};
use crate::lower::{Lower, frozen_record};
use crate::worker::{self, Job};
";

pub fn module(api: &Api) -> String {
    let members = api.classes.iter().flat_map(|class| {
        let called = class.public_members().chain(class.with_role(Role::Warnings));
        called.map(move |member| (Some(class), member))
    });
    let callables: Vec<_> = api.functions.iter().map(|it| (None, it)).chain(members).collect();
    let table = join(&callables, "", |&(class, callable)| table_rows(class, callable));
    let mut items =
        vec![PRELUDE.to_owned(), format!("pub const FUNCTIONS: &[(&str, Function)] = &[{table}];")];
    items.extend(callables.iter().map(|&(class, callable)| function(api, class, callable)));
    items.extend(api.classes.iter().map(class));
    items.extend(api.records.iter().map(|it| record(api, it)));
    items.extend(api.enums.iter().map(|it| enumeration(api, it)));
    items.extend(api.unions.iter().map(union));
    items.join("\n\n")
}

fn function_name(class: Option<&Class>, callable: &Callable) -> String {
    let prefix = class.map(|class| class.name.to_snake_case() + "_");
    prefix.unwrap_or_default() + &callable.rust_name
}

fn table_rows(class: Option<&Class>, callable: &Callable) -> String {
    let name = function_name(class, callable);
    join(entries(class, callable), "", |entry| {
        let function = match (&callable.effort, entry.is_async) {
            (Effort::Worker, true) => {
                let stopper =
                    callable.parameters.len() + usize::from(callable.kind == Kind::Method);
                format!("|_, it| worker::queue({name}(it)?, it[{stopper}])")
            }
            (Effort::Worker, false) => format!("|js, it| {name}(it)?()?.lower(js)"),
            _ => name.clone(),
        };
        format!("({:?}, {function}),", entry.native_name)
    })
}

/// A worker's function only gathers its inputs, and returns the job.
fn function(api: &Api, class: Option<&Class>, callable: &Callable) -> String {
    let receiver = class.filter(|_| callable.kind == Kind::Method).map(|class| Field {
        name: "this".into(),
        doc: String::new(),
        ty: Type::Class(class.name.clone()),
        default: None,
        is_borrowed: true,
    });
    let inputs: Vec<_> = receiver.iter().chain(&callable.parameters).collect();
    let pattern = format!("&[{} ..]", join(&inputs, "", |it| format!("{},", it.name)));
    let lifts = join(inputs.iter().filter(|it| !it.is_lent()), "", |it| {
        let place = format!("Place::Argument({:?})", it.name.to_lower_camel_case());
        format!("let {}: {} = {};", it.name, facade::type_name(&it.ty), lift(it, &it.name, &place))
    });
    let (name, call) = (function_name(class, callable), facade::call(callable));
    if callable.effort == Effort::Worker {
        let returns = callable.returns.as_ref().map_or("()".into(), facade::type_name);
        let snapshots = join(&inputs, "", |Field { name, ty, .. }| {
            snapshot(api, ty, name).map(|copy| format!("let {name} = {copy};")).unwrap_or_default()
        });
        return format!(
            "fn {name}({pattern}: &Arguments<'_>) -> Outcome<Job<{returns}>> {{
                {lifts} {snapshots} Ok(Box::new(move || {call}))
            }}"
        );
    }
    let result = match (callable.loan(), &callable.kind) {
        (Some((name, lend)), _) => {
            let shown = name.to_lower_camel_case();
            format!("{lend}({name}, {shown:?}, |{name}| {call})??.lower(js)")
        }
        (None, Kind::Constructor(_)) => format!("handle::create(js, {call}?)"),
        (None, _) => format!("{call}?.lower(js)"),
    };
    format!(
        "fn {name}<'a>(js: Js<'a>, {pattern}: &Arguments<'a>) -> Outcome<Value<'a>> {{
            {lifts} {result}
        }}"
    )
}

/// A copy of `value` that later calls from JavaScript cannot change, if it holds objects.
fn snapshot(api: &Api, ty: &Type, value: &str) -> Option<String> {
    match ty {
        Type::Class(name) => {
            let class = api.classes.iter().find(|class| class.name == *name)?;
            Some(format!("{value}.{}()", class.with_role(Role::Clone)?.rust_name))
        }
        Type::Optional(inner) => Some(format!("{value}.map(|it| {})", snapshot(api, inner, "it")?)),
        Type::List(item) => {
            Some(format!("Vec::from_iter({value}.iter().map(|it| {}))", snapshot(api, item, "it")?))
        }
        _ => None,
    }
}

fn lift(field: &Field, value: &str, place: &str) -> String {
    match &field.default {
        Some(default) => format!("lift_or({value}, {place}, {})?", facade::literal(default)),
        None => format!("Lift::lift({value}, {place})?"),
    }
}

fn class(class: &Class) -> String {
    let name = &class.name;
    let footprint = class.with_role(Role::Footprint).map(|method| {
        format!("\n\nfn size_in_memory(&self) -> u64 {{ self.{}() }}", method.rust_name)
    });
    let footprint = footprint.unwrap_or_default();
    format!("impl Class for ffi::{name} {{ const NAME: &str = {name:?}; {footprint} }}")
}

fn lift_impl(name: &str, body: &str) -> String {
    format!(
        "impl Lift for ffi::{name} {{
            fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {{ {body} }}
        }}\n\n"
    )
}

fn lower_impl(name: &str, body: &str) -> String {
    format!(
        "impl Lower for ffi::{name} {{
            fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {{ {body} }}
        }}"
    )
}

fn record(api: &Api, record: &Record) -> String {
    let (ty, mut text) = (Type::Record(record.name.clone()), String::new());
    let key = |field: &Field| format!("{:?}", field.name.to_lower_camel_case());
    if api.inputs.contains(&ty) {
        let fields = join(&record.fields, ", ", |it| {
            let (value, place) = (format!("fields.get({})?", key(it)), key(it));
            format!("{}: {}", it.name, lift(it, &value, &format!("Place::Field(&place, {place})")))
        });
        let keys = join(&record.fields, ", ", key);
        let body =
            format!("let fields = Fields::of(value, place, &[{keys}])?; Ok(Self {{ {fields} }})");
        text += &lift_impl(&record.name, &body);
    }
    if api.outputs.contains(&ty) {
        let fields =
            join(&record.fields, "", |it| format!("({}, self.{}.lower(js)?),", key(it), it.name));
        text += &lower_impl(&record.name, &format!("frozen_record(js, &[{fields}])"));
    }
    text
}

fn enumeration(api: &Api, enumeration: &Enum) -> String {
    let (name, mut text) = (&enumeration.name, String::new());
    let ty = Type::Enum(name.clone());
    if api.inputs.contains(&ty) {
        text +=
            &lift_impl(name, &format!("choose(value, place, {})", facade::choices(enumeration)));
    }
    if api.outputs.contains(&ty) {
        text += &lower_impl(name, &format!("js.string({})", facade::variant_string(enumeration)));
    }
    text
}

fn union(union: &Union) -> String {
    let is_instance = |class: &str| format!("handle::is_instance::<ffi::{class}>(value)?");
    lift_impl(&union.name, &facade::lift_union(union, is_instance))
}
