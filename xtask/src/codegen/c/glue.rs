//! The Rust side of the library.

use super::layout::{Growth, Layout, fields};
use super::{Function, Library, Parameter, c_name, header, initializer};
use crate::codegen::facade;
use crate::codegen::model::{Api, Array, Enum, Type};
use crate::codegen::text::join;

const PRELUDE: &str = "
#![allow(clippy::needless_question_mark, clippy::unit_arg)]

use std::sync::Arc;

use glrmask_ffi::{self as ffi, Place, Result};

use crate::error::{ErrorOut, Status, report};
use crate::foreign::{Handle, Items, Length, Lent, Out, Pointer, Prefix, Slice, options};
use crate::lift::{Chars, Entry, Flag, Lift, not_a_variant};
use crate::lower::{CharsOut, EntryOut, Lower, SliceOut, Store, scalar};
use crate::owned::Owned;
";

pub fn module(Library { api, functions, .. }: &Library) -> String {
    let mut items = vec![PRELUDE.to_owned()];
    items.extend(functions.iter().map(function));
    items.extend(api.inputs.iter().filter_map(|ty| lifting(api, ty)));
    items.extend(api.outputs.iter().filter_map(|ty| lowering(api, ty)));
    items.join("\n\n")
}

fn function(function: &Function) -> String {
    let (mut parameters, mut steps) = (Vec::new(), Vec::new());
    if function.returns.is_some() {
        steps.push("result.clear()?;".into());
    }
    if let Some(class) = function.receiver() {
        parameters.push(format!("this: Handle<ffi::{}>", class.name));
        steps.push("let this = this.required(Place::Argument(\"self\"))?;".into());
    }
    parameters.extend(function.parameters.iter().map(parameter));
    let (lent, copied): (Vec<_>, _) = function.parameters.iter().partition(|it| it.field.is_lent());
    steps.extend(copied.into_iter().chain(lent).map(argument));

    let call = facade::uncontained_call(function.callable);
    steps.push(match &function.returns {
        None => call,
        Some(layout) => {
            let owned = || format!("Owned<{}>", output_value(layout.present()));
            let (ty, convert) = match layout {
                _ if layout.is_scalar() => (output_value(layout), "scalar"),
                Layout::Optional(_) => (owned(), "Owned::or_null"),
                _ => (owned(), "Owned::new"),
            };
            parameters.push(format!("result: Out<{ty}>"));
            format!("{call}.map(|value| result.set({convert}(value)))")
        }
    });
    parameters.push("error: Out<Owned<ErrorOut>>".into());
    format!(
        "#[unsafe(no_mangle)]
        extern \"C\" fn {}({}) -> Status {{ report(error, || {{ {} }}) }}",
        function.name,
        parameters.join(", "),
        steps.concat()
    )
}

fn parameter(Parameter { field, layout, .. }: &Parameter) -> String {
    let name = &field.name;
    match layout {
        Layout::List(item) => format!("{name}: Items<{}>, {name}_length: Length", input(item)),
        Layout::Lent(_) => format!("mut {name}: {}, {name}_length: Length", input(layout)),
        _ => format!("{name}: {}", input(layout)),
    }
}

fn argument(Parameter { field, layout, variant }: &Parameter) -> String {
    let (name, ty) = (&field.name, facade::type_name(&field.ty));
    let place = format!("Place::Argument({name:?})");
    let value = match (layout, variant) {
        (Layout::List(_), _) => format!("Slice({name}, {name}_length).lift({place})?"),
        (Layout::Lent(_), _) => format!("{name}.bytes({name}_length, {place})?"),
        (_, Some(variant)) => format!("{ty}::{variant} {{ value: {name}.lift({place})? }}"),
        (_, None) => format!("{name}.lift({place})?"),
    };
    format!("let {name}: {ty} = {value};")
}

/// The Rust type that is laid out as the caller's value is.
fn input(layout: &Layout) -> String {
    match layout {
        Layout::Boolean => "Flag".into(),
        Layout::Unsigned(bits) => format!("u{bits}"),
        Layout::Enum(_) => "u32".into(),
        Layout::String | Layout::Bytes => "Chars".into(),
        Layout::Lent(Array::Mask) => "Lent<u32>".into(),
        Layout::Lent(Array::Logits) => "Lent<f32>".into(),
        Layout::Object(name) => format!("Handle<ffi::{name}>"),
        Layout::Record(name, Growth::Counted) => format!("Prefix<{name}In>"),
        Layout::Record(name, _) => format!("{name}In"),
        Layout::Optional(inner) if inner.is_pointer() => input(inner),
        Layout::Optional(inner) => format!("Pointer<{}>", input(inner)),
        Layout::List(item) => format!("Slice<{}>", input(item)),
        Layout::Map(value) => format!("Slice<Entry<{}>>", input(value)),
        Layout::Union => unreachable!("it was refused"),
    }
}

/// The Rust type that is laid out as [`Layout::c_type`], in a result.
fn output(layout: &Layout) -> String {
    match layout {
        Layout::Optional(inner) => format!("*const {}", output_value(inner)),
        _ if layout.is_pointer() => format!("*const {}", output_value(layout)),
        _ => output_value(layout),
    }
}

/// The same for [`Layout::c_value`].
fn output_value(layout: &Layout) -> String {
    match layout {
        Layout::Boolean => "bool".into(),
        Layout::Unsigned(_) | Layout::Enum(_) => input(layout),
        Layout::String | Layout::Bytes => "CharsOut".into(),
        Layout::Object(name) => format!("Arc<ffi::{name}>"),
        Layout::Record(name, _) => format!("{name}Out"),
        Layout::List(item) => format!("SliceOut<{}>", output(item)),
        Layout::Map(value) => format!("SliceOut<EntryOut<{}>>", output(value)),
        Layout::Optional(_) | Layout::Lent(_) | Layout::Union => unreachable!("it is no result"),
    }
}

/// What lifts `ty`, unless that is written by hand.
fn lifting(api: &Api, ty: &Type) -> Option<String> {
    let (layout, target) = (Layout::of(api, ty), facade::type_name(ty));
    let lift = |body: String| {
        let source = input(&layout);
        format!(
            "impl Lift<{target}> for {source} {{
                fn lift(&self, place: Place<'_>) -> Result<{target}> {{ {body} }}
            }}"
        )
    };
    Some(match ty {
        Type::Custom(_) => lift(format!("self.lift(place).map({target})")),
        Type::Enum(name) => lift(choose(api.enumeration(name))),
        Type::Record(name) if api.options(ty).is_some() => options(api, name),
        Type::Record(name) => {
            let values = join(&api.record(name).fields, ", ", |field| {
                format!("{0}: self.{0}.lift(Place::Field(&place, {0:?}))?", field.name)
            });
            structure(api, name, "In", input) + &lift(format!("Ok({target} {{ {values} }})"))
        }
        _ => return None,
    })
}

fn choose(enumeration: &Enum) -> String {
    let (name, c_name) = (&enumeration.name, c_name(&enumeration.name));
    let arms = join(header::constants(enumeration), "", |(variant, _, number)| {
        format!("{number} => Ok(ffi::{name}::{}),", variant.name)
    });
    format!("match *self {{ {arms} other => Err(not_a_variant(other, {c_name:?}, place)) }}")
}

/// rustfmt leaves a macro's braces as they are.
fn options(api: &Api, name: &str) -> String {
    let members = join(fields(api, name), "", |(field, layout)| {
        let default = facade::literal(field.default.as_ref().expect("every option has one"));
        format!("        {}: {} = {default},\n", field.name, input(&layout))
    });
    let initializer = initializer(name);
    format!("options! {{\n    {name}In for ffi::{name}, {initializer} {{\n{members}    }}\n}}")
}

/// What lowers `ty`, unless that is written by hand.
fn lowering(api: &Api, ty: &Type) -> Option<String> {
    let (layout, source) = (Layout::of(api, ty), facade::type_name(ty));
    let lower = |target: String, store: &str, body: String| {
        format!(
            "impl Lower<{target}> for {source} {{
                fn lower(self, {store}: &mut Store) -> {target} {{ {body} }}
            }}\n\n"
        )
    };
    // A record that is reached through a pointer is lowered both with it and without.
    let indirect = || match layout {
        Layout::Record(_, Growth::Indirect) => {
            lower(output(&layout), "store", "Some(self).lower(store)".into())
        }
        _ => String::new(),
    };
    Some(match ty {
        Type::Custom(_) => {
            lower(output_value(&layout), "store", "self.0.lower(store)".into()) + &indirect()
        }
        Type::Enum(name) => {
            let arms = join(header::constants(api.enumeration(name)), "", |(it, _, number)| {
                format!("Self::{} => {number},", it.name)
            });
            lower(output(&layout), "_", format!("match self {{ {arms} }}"))
        }
        Type::Record(name) => {
            let values = join(&api.record(name).fields, ", ", |field| {
                format!("{0}: self.{0}.lower(store)", field.name)
            });
            let direct = lower(output_value(&layout), "store", format!("{name}Out {{ {values} }}"));
            structure(api, name, "Out", output) + &direct + &indirect()
        }
        _ => return None,
    })
}

fn structure(api: &Api, record: &str, suffix: &str, ty: fn(&Layout) -> String) -> String {
    let members = join(fields(api, record), ", ", |(field, layout)| {
        format!("{}: {}", field.name, ty(&layout))
    });
    format!("#[repr(C)]\nstruct {record}{suffix} {{ {members} }}\n\n")
}
