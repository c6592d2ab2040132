//! The Python package: PyO3 classes, the plain Python types beside them, and the stub of both.

mod declarations;
mod glue;

use super::File;
use super::model::{Api, Callable, Field, Literal, Record};
use super::text::{indent, join};

pub fn generate(api: &Api) -> Vec<File> {
    let stub = declarations::stub(api);
    vec![
        ("python/src/generated.rs", glue::module(api)),
        ("python/glrmask/_generated/__init__.py", declarations::module(api)),
        // A wheel can hold only what is inside the package's folder.
        ("python/glrmask/_generated/__init__.pyi", stub.clone()),
        ("types/generated/glrmask.pyi", stub),
    ]
}

/// A parameter list, with each record of options spread into its fields. `*` comes before the first
/// that is taken by keyword alone.
fn signature(api: &Api, callable: &Callable, render: impl Fn(&Field) -> String) -> Vec<String> {
    let mut items = Vec::new();
    for parameter in &callable.parameters {
        let Some(options) = api.options(&parameter.ty) else {
            items.push(render(parameter));
            continue;
        };
        if !options.is_positional && !items.iter().any(|item| item == "*") {
            items.push("*".into());
        }
        items.extend(options.fields.iter().map(&render));
    }
    items
}

/// Whether the record appears as keyword arguments, and so has no class.
fn is_spread(api: &Api, record: &Record) -> bool {
    let parameters = api.callables().flat_map(|callable| &callable.parameters);
    parameters.filter_map(|it| api.options(&it.ty)).any(|options| options.name == record.name)
}

fn docstring(api: &Api, callable: &Callable) -> String {
    let options = callable.parameters.iter().filter_map(|parameter| api.options(&parameter.ty));
    with_fields(&callable.doc, "Args", options.flat_map(|record| &record.fields))
}

/// `doc`, then a section that describes the fields if there are any.
fn with_fields<'a>(doc: &str, heading: &str, fields: impl Iterator<Item = &'a Field>) -> String {
    let describe = |it: &Field| format!("{}: {}", it.name, indent("    ", &it.doc).trim_start());
    match join(fields, "\n", describe) {
        section if section.is_empty() => doc.to_owned(),
        section => format!("{doc}\n\n{heading}:\n{}", indent("    ", &section)),
    }
}

fn literal(api: &Api, literal: &Literal) -> String {
    match literal {
        Literal::Null => "None".into(),
        Literal::Boolean(true) => "True".into(),
        Literal::Boolean(false) => "False".into(),
        Literal::Unsigned(value) => value.to_string(),
        Literal::EmptyList => "()".into(),
        Literal::Variant { of, name } => format!("{:?}", api.variant_value(of, name)),
    }
}
