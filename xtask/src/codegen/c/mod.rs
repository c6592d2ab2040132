//! The C library: its Rust glue, its header, and the C++ classes over that.
//!
//! [`layout`] decides how each type crosses, and [`Function`] what each callable becomes. The other
//! modules each write those in one language.

pub mod abi;
mod glue;
mod header;
mod layout;
mod wrapper;

use anyhow::{Context, Result};
use heck::ToSnakeCase;
use layout::Layout;

use super::File;
use super::model::{Api, Callable, Class, Effort, Field, Kind, Type};

pub fn generate(mut api: Api) -> Result<Vec<File>> {
    for class in api.classes.iter_mut().filter(|class| class.has_equality) {
        class.members.push(equals(&class.name));
    }
    let members = api.classes.iter().flat_map(|it| it.public_members().map(move |m| (Some(it), m)));
    let mut functions = Vec::new();
    for (class, callable) in members.chain(api.functions.iter().map(|it| (None, it))) {
        for function in Function::each(&api, class, callable) {
            function.ensure_supported(&api).context(function.name.clone())?;
            functions.push(function);
        }
    }
    let library = Library { api: &api, compounds: layout::compounds(&api, &functions), functions };
    Ok(vec![
        ("c/src/generated.rs", glue::module(&library)),
        ("c/include/glrmask/generated.h", header::text(&library)),
        ("c/include/glrmask/generated.hpp", wrapper::text(&library)),
        (abi::PATH, abi::text(&library)),
    ])
}

struct Library<'a> {
    api: &'a Api,
    functions: Vec<Function<'a>>,
    /// What the header declares a struct for, each after its parts.
    compounds: Vec<Layout<'a>>,
}

/// One exported function. A callable that takes a union has one for each variant.
struct Function<'a> {
    name: String,
    class: Option<&'a Class>,
    callable: &'a Callable,
    parameters: Vec<Parameter<'a>>,
    returns: Option<Layout<'a>>,
}

#[derive(Clone)]
struct Parameter<'a> {
    field: &'a Field,
    layout: Layout<'a>,
    /// The variant that this function passes, if the field is a union.
    variant: Option<&'a str>,
}

impl<'a> Function<'a> {
    fn each(api: &'a Api, class: Option<&'a Class>, callable: &'a Callable) -> Vec<Self> {
        let mut lists: Vec<Vec<Parameter>> = vec![Vec::new()];
        for field in &callable.parameters {
            let forms = Parameter::each(api, field);
            let extended = |list: Vec<_>| {
                forms.iter().map(move |form| [&list[..], std::slice::from_ref(form)].concat())
            };
            lists = lists.into_iter().flat_map(extended).collect();
        }
        let function = |parameters: Vec<Parameter<'a>>| {
            let words = class.map(|it| &*it.name).into_iter().chain([&*callable.name]);
            let words = words.chain(parameters.iter().filter_map(|it| it.variant));
            let name = c_name(&words.collect::<Vec<_>>().join("_"));
            let returns = callable.returns.as_ref().map(|ty| Layout::of(api, ty));
            Self { name, class, callable, parameters, returns }
        };
        lists.into_iter().map(function).collect()
    }

    fn receiver(&self) -> Option<&'a Class> {
        self.class.filter(|_| self.callable.kind == Kind::Method)
    }

    fn ensure_supported(&self, api: &'a Api) -> Result<()> {
        for Parameter { field, layout, .. } in &self.parameters {
            layout.ensure_passable(api).context(field.name.clone())?;
        }
        self.returns.iter().try_for_each(|layout| layout.ensure_returnable(api))
    }
}

impl<'a> Parameter<'a> {
    fn each(api: &'a Api, field: &'a Field) -> Vec<Self> {
        let Type::Union(name) = &field.ty else {
            return vec![Self { field, layout: Layout::of(api, &field.ty), variant: None }];
        };
        let variants = api.union(name).variants.iter();
        variants
            .map(|(name, class)| Self { field, layout: Layout::Object(class), variant: Some(name) })
            .collect()
    }
}

fn c_name(name: &str) -> String {
    format!("glrmask_{}", name.to_snake_case())
}

/// The macro that holds the defaults of some options.
fn initializer(options: &str) -> String {
    c_name(options).to_uppercase() + "_INIT"
}

/// The method that stands for `==`.
const EQUALS: &str = "equals";

fn equals(class: &str) -> Callable {
    let ty = Type::Class(class.into());
    let other =
        Field { name: "other".into(), doc: String::new(), ty, default: None, is_borrowed: true };
    Callable {
        name: EQUALS.into(),
        rust_name: "eq".into(),
        doc: "Whether the two have the same contents.".into(),
        kind: Kind::Method,
        parameters: vec![other],
        returns: Some(Type::Boolean),
        throws: false,
        is_getter: false,
        mutates: false,
        warns: false,
        effort: Effort::Brief,
        role: None,
    }
}

/// `text` as `///` lines, with a line break after them.
fn comment(text: &str) -> String {
    text.lines().map(|line| format!("/// {line}").trim_end().to_owned() + "\n").collect()
}

/// `ty name`, as C spaces it.
fn declaration(ty: &str, name: &str) -> String {
    format!("{ty}{}{name}", if ty.ends_with(['*', '&']) { "" } else { " " })
}

/// `head(items)tail`, on one line if it is short and otherwise with an item on each.
fn parenthesized(head: &str, items: &[String], tail: &str) -> String {
    let line = format!("{head}({}){tail}", items.join(", "));
    if line.len() <= 96 {
        return line;
    }
    format!("{head}(\n    {}){tail}", items.join(",\n    "))
}
