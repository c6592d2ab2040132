//! Rust text that is the same in every host's glue: the facade's types, defaults and calls.

use super::model::{Callable, Enum, Field, Kind, Literal, Type, Union};
use super::text::join;

pub fn type_name(ty: &Type) -> String {
    match ty {
        Type::Boolean => "bool".into(),
        Type::Unsigned { bits } => format!("u{bits}"),
        Type::String => "String".into(),
        Type::Bytes => "Vec<u8>".into(),
        Type::Lent(_) => "&mut [u8]".into(),
        Type::Optional(inner) => format!("Option<{}>", type_name(inner)),
        Type::List(item) => format!("Vec<{}>", type_name(item)),
        Type::Map(value) => format!("std::collections::HashMap<String, {}>", type_name(value)),
        Type::Class(name) => format!("Arc<ffi::{name}>"),
        Type::Record(name) | Type::Enum(name) | Type::Union(name) | Type::Custom(name) => {
            format!("ffi::{name}")
        }
    }
}

pub fn literal(literal: &Literal) -> String {
    match literal {
        Literal::Null => "None".into(),
        Literal::Boolean(value) => value.to_string(),
        Literal::Unsigned(value) => value.to_string(),
        Literal::EmptyList => "Vec::new()".into(),
        Literal::Variant { of, name } => format!("ffi::{of}::{name}"),
    }
}

/// An `ffi::Result` from calling the facade inside its panic boundary. The receiver is the variable
/// `this`, and each argument is a variable with its parameter's name.
pub fn call(callable: &Callable) -> String {
    format!("ffi::contain(|| {})", uncontained_call(callable))
}

/// Like [`call`], for glue that is inside the boundary already.
pub fn uncontained_call(callable: &Callable) -> String {
    let (name, arguments) = (&callable.rust_name, arguments(callable));
    match (&callable.kind, callable.throws) {
        (Kind::Method, true) => format!("this.{name}({arguments})"),
        (Kind::Method, false) => format!("Ok(this.{name}({arguments}))"),
        (Kind::Function, true) => format!("ffi::{name}({arguments})"),
        (Kind::Function, false) => format!("Ok(ffi::{name}({arguments}))"),
        (Kind::Constructor(class) | Kind::Factory(class), true) => {
            format!("ffi::{class}::{name}({arguments}).map(Arc::new)")
        }
        (Kind::Constructor(class) | Kind::Factory(class), false) => {
            format!("Ok(Arc::new(ffi::{class}::{name}({arguments})))")
        }
    }
}

/// Like [`call`], for the `try_` twin of a method that has a warm-up.
pub fn attempt(method: &Callable) -> String {
    format!("ffi::contain(|| this.try_{}({}))", method.rust_name, arguments(method))
}

fn arguments(callable: &Callable) -> String {
    let pass = |it: &Field| format!("{}{}", if it.is_borrowed { "&" } else { "" }, it.name);
    join(&callable.parameters, ", ", pass)
}

/// A slice of each variant's string and value.
pub fn choices(enumeration: &Enum) -> String {
    let pairs =
        join(&enumeration.variants, ", ", |it| format!("({:?}, Self::{})", it.value, it.name));
    format!("&[{pairs}]")
}

/// The string for the variant `self`.
pub fn variant_string(enumeration: &Enum) -> String {
    let arms =
        join(&enumeration.variants, "", |it| format!("Self::{} => {:?},", it.name, it.value));
    format!("match self {{ {arms} }}")
}

/// The body of a union's `lift`. `is_instance` gives the test of `value` for a class.
pub fn lift_union(union: &Union, is_instance: impl Fn(&str) -> String) -> String {
    let cases = join(&union.variants, " else ", |(variant, class)| {
        let test = is_instance(class);
        format!("if {test} {{ Ok(Self::{variant} {{ value: Lift::lift(value, place)? }}) }}")
    });
    let classes = join(union.classes(), ", ", str::to_owned);
    format!("{cases} else {{ Err(wrong_type(value, place, \"one of {classes}\")) }}")
}
