//! The part of `glrmask.h` that follows the definition.

use heck::ToShoutySnakeCase;

use super::layout::{Growth, Layout, fields, pointer_to};
use super::{Function, Library, c_name, comment, declaration, initializer, parenthesized};
use crate::codegen::model::{Api, Enum, Literal, Variant};
use crate::codegen::text::{indent, join};

pub fn text(Library { api, functions, compounds }: &Library) -> String {
    let mut items = vec!["// Include <glrmask.h>, which has the rules for every call.".to_owned()];
    items.extend(api.classes.iter().map(|class| {
        format!("{}typedef struct {1} {1};", comment(&class.doc), c_name(&class.name))
    }));
    items.extend(api.enums.iter().map(enumeration));
    items.extend(compounds.iter().map(|layout| compound(api, layout)));
    items.extend(functions.iter().map(function));
    items.join("\n\n") + "\n"
}

/// Each variant's constant and number. None is 0, so that a value that was never set is refused.
pub fn constants(of: &Enum) -> impl Iterator<Item = (&Variant, String, u32)> {
    of.variants.iter().zip(1..).map(|(it, number)| (it, constant(&of.name, &it.name), number))
}

fn constant(of: &str, variant: &str) -> String {
    format!("{}_{}", c_name(of).to_uppercase(), variant.to_shouty_snake_case())
}

/// The size of a C enum is up to the compiler, so the type is a number.
fn enumeration(enumeration: &Enum) -> String {
    let constants = join(constants(enumeration), ",\n", |(variant, name, number)| {
        format!("{}{name} = {number}", comment(&variant.doc))
    });
    let (doc, name) = (comment(&enumeration.doc), c_name(&enumeration.name));
    format!("{doc}typedef uint32_t {name};\nenum {{\n{}\n}};", indent("    ", &constants))
}

fn compound(api: &Api, layout: &Layout) -> String {
    let name = layout.c_value();
    let array =
        |item: &str| structure(&name, &format!("{}items;\nsize_t length;", pointer_to(item)));
    match layout {
        Layout::List(item) => array(&item.c_type()),
        Layout::Map(value) => {
            let members =
                format!("glrmask_string key;\n{};", declaration(&value.c_type(), "value"));
            structure(&value.c_entry(), &members) + "\n\n" + &array(&value.c_entry())
        }
        Layout::Record(record, growth) => {
            let doc = comment(&api.record(record).doc);
            let members = join(fields(api, record), "\n", |(field, layout)| {
                format!("{}{};", comment(&field.doc), declaration(&layout.c_type(), &field.name))
            });
            if *growth != Growth::Counted {
                return doc + &structure(&name, &members);
            }
            let count = format!("/// Set by `{}`.\nuint32_t field_count;\n", initializer(record));
            doc + &structure(&name, &(count + &members)) + "\n\n" + &defaults(api, record)
        }
        _ => unreachable!("it is not a compound"),
    }
}

fn structure(name: &str, members: &str) -> String {
    format!("typedef struct {name} {{\n{}\n}} {name};", indent("    ", members))
}

fn defaults(api: &Api, options: &str) -> String {
    let fields = &api.record(options).fields;
    let values = join(fields, "", |field| {
        let value = match field.default.as_ref().expect("every option has one") {
            Literal::Null => "NULL".into(),
            Literal::Boolean(value) => value.to_string(),
            Literal::Unsigned(value) => format!("{value}u"),
            Literal::EmptyList => "{NULL, 0}".into(),
            Literal::Variant { of, name } => constant(of, name),
        };
        format!("    /* {} */ {value}, \\\n", field.name)
    });
    let (name, count) = (initializer(options), fields.len() + 1);
    format!("#define {name} {{ \\\n    /* field_count */ {count}, \\\n{values}}}")
}

fn function(function: &Function) -> String {
    let parameters = signature(function).into_iter().map(|(ty, name)| declaration(&ty, &name));
    let head = format!("glrmask_status {}", function.name);
    let ownership = match &function.returns {
        Some(Layout::Optional(_)) => {
            "/// `*result` is NULL if there is none, or else yours to free.\n"
        }
        Some(layout) if !layout.is_scalar() => "/// `*result` is yours to free.\n",
        _ => "",
    };
    let prototype = parenthesized(&head, &Vec::from_iter(parameters), ";");
    comment(&function.callable.doc) + ownership + &prototype
}

/// The C type and the name of each parameter.
pub fn signature(function: &Function) -> Vec<(String, String)> {
    let mut all = Vec::new();
    if let Some(class) = function.receiver() {
        let constness = if function.callable.mutates { "" } else { "const " };
        all.push((format!("{constness}{} *", c_name(&class.name)), "self".into()));
    }
    for parameter in &function.parameters {
        let name = &parameter.field.name;
        let array = |ty| [(ty, name.clone()), ("size_t".into(), format!("{name}_length"))];
        match &parameter.layout {
            Layout::List(item) => all.extend(array(pointer_to(&item.c_type()))),
            lent @ Layout::Lent(_) => all.extend(array(lent.c_value() + " *")),
            other => all.push((other.c_type(), name.clone())),
        }
    }
    if let Some(layout) = &function.returns {
        all.push((declaration(&result_type(layout), "*"), "result".into()));
    }
    all.push(("glrmask_error **".into(), "error".into()));
    all
}

pub fn result_type(layout: &Layout) -> String {
    layout.present().c_value() + if layout.is_scalar() { "" } else { " *" }
}
