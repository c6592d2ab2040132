//! The part of `glrmask.hpp` that follows the definition.

use super::layout::{Growth, Layout, fields};
use super::{EQUALS, Function, Library, Parameter, header};
use super::{c_name, comment, declaration, initializer, parenthesized};
use crate::codegen::model::{Api, Class, Enum, Kind, Literal, Role, Type};
use crate::codegen::text::{indent, join};

pub fn text(Library { api, functions, compounds }: &Library) -> String {
    let records = compounds.iter().filter_map(|layout| match layout {
        Layout::Record(name, growth) => Some((*name, *growth)),
        _ => None,
    });
    let mut items = vec![
        "// Include <glrmask.hpp>.".to_owned(),
        "namespace glrmask {".into(),
        join(&api.classes, "\n", |class| format!("class {};", class.name)),
    ];
    items.extend(api.enums.iter().map(enumeration));
    items.extend(records.clone().map(|(name, _)| record(api, name)));
    items.extend(api.classes.iter().map(|it| class(it, functions)));
    items.extend(functions.iter().filter(|it| it.class.is_none()).map(prototype));
    items.push("// What follows only converts and calls.".into());
    items.extend(records.map(|(name, growth)| conversions(api, name, growth)));
    items.extend(functions.iter().map(definition));
    items.push("}  // namespace glrmask".into());
    items.join("\n\n") + "\n"
}

/// The type of a field or an item. An object is only pointed to.
fn value_type(layout: &Layout) -> String {
    match layout {
        Layout::Boolean => "bool".into(),
        Layout::Unsigned(bits) => format!("std::uint{bits}_t"),
        Layout::String | Layout::Bytes => "std::string".into(),
        Layout::Enum(name) | Layout::Record(name, _) => (*name).into(),
        Layout::Object(name) => format!("const {name} *"),
        Layout::Optional(inner) if matches!(**inner, Layout::Object(_)) => value_type(inner),
        Layout::Optional(inner) => format!("std::optional<{}>", value_type(inner)),
        Layout::List(item) => format!("std::vector<{}>", value_type(item)),
        Layout::Map(value) => format!("std::map<std::string, {}>", value_type(value)),
        Layout::Lent(_) | Layout::Union => unreachable!("no other type holds one"),
    }
}

fn parameter_type(layout: &Layout) -> String {
    let constant =
        |ty: String| if ty.ends_with('*') { ty + "const" } else { format!("const {ty}") };
    match (layout, layout.present()) {
        (Layout::String | Layout::Bytes, _) => "std::string_view".into(),
        (Layout::Lent(_), _) => format!("Span<{}>", layout.c_value()),
        (Layout::List(item), _) => format!("Span<{}>", constant(value_type(item))),
        (Layout::Object(name), _) => format!("const {name} &"),
        (_, Layout::Object(_)) => value_type(layout),
        (_, present) if present.is_scalar() => value_type(layout),
        _ => format!("const {} &", value_type(layout)),
    }
}

fn result_type(layout: &Layout) -> String {
    match (layout, layout.present()) {
        (Layout::Object(name), _) => (*name).into(),
        (_, Layout::Object(name)) => format!("std::optional<{name}>"),
        _ => value_type(layout),
    }
}

fn literal(literal: &Literal) -> String {
    match literal {
        Literal::Null | Literal::EmptyList => "{}".into(),
        Literal::Boolean(value) => value.to_string(),
        Literal::Unsigned(value) => format!("{value}u"),
        Literal::Variant { of, name } => format!("{of}::{name}"),
    }
}

fn block(head: &str, body: &str, tail: &str) -> String {
    format!("{head} {{\n{}\n}}{tail}", indent("    ", body))
}

fn enumeration(enumeration: &Enum) -> String {
    let variants = join(header::constants(enumeration), "\n", |(variant, constant, _)| {
        format!("{}{} = {constant},", comment(&variant.doc), variant.name)
    });
    let head = format!("enum class {} : {}", enumeration.name, c_name(&enumeration.name));
    comment(&enumeration.doc) + &block(&head, &variants, ";")
}

fn record(api: &Api, name: &str) -> String {
    let members = join(fields(api, name), "\n", |(field, layout)| {
        let value = field.default.as_ref().map_or("{}".into(), literal);
        // The definition cannot give a map an empty default, so it makes the map optional. In C++
        // `{{"a", "b"}}` would then be read as a pair of iterators.
        let is_optional_map = field.default.is_some() && matches!(layout.present(), Layout::Map(_));
        let ty = value_type(if is_optional_map { layout.present() } else { &layout });
        let member = declaration(&ty, &field.name);
        format!("{}{member} = {value};", comment(&field.doc))
    });
    comment(&api.record(name).doc) + &block(&format!("struct {name}"), &members, ";")
}

fn class(class: &Class, functions: &[Function]) -> String {
    let name = &class.name;
    let mut members = vec![format!("/// An empty one.\n{name}() noexcept = default;")];
    if let Some(clone) = class.with_role(Role::Clone).filter(|it| it.is_public()) {
        members.push(format!(
            "/// A copy is a `{clone}()`.\n\
             {name}(const {name} &other) : {name}(other ? other.{clone}() : {name}()) {{}}\n\
             {name} &operator=(const {name} &other) {{ return *this = {name}(other); }}\n\
             {name}({name} &&) noexcept = default;\n\
             {name} &operator=({name} &&) noexcept = default;",
            clone = clone.name
        ));
    }
    let own = functions.iter().filter(|it| it.class.is_some_and(|it| it.name == *name));
    members.extend(own.map(prototype));
    if class.has_equality {
        members.push(format!(
            "bool operator==(const {name} &other) const {{ return {EQUALS}(other); }}\n\
             bool operator!=(const {name} &other) const {{ return !{EQUALS}(other); }}"
        ));
    }
    let (doc, members) = (comment(&class.doc), indent("    ", &members.join("\n\n")));
    format!("{doc}class {name} : public Object<{}> {{\npublic:\n{members}\n}};", c_name(name))
}

fn prototype(function: &Function) -> String {
    let mut parameters = Vec::new();
    // Only the last parameters can have defaults.
    let mut may_omit = true;
    for it in function.parameters.iter().rev() {
        let default = match it.layout {
            Layout::Record(_, Growth::Counted) => Some("{}".into()),
            _ => it.field.default.as_ref().map(literal),
        };
        let default = default.filter(|_| may_omit).map(|value| format!(" = {value}"));
        may_omit = default.is_some();
        parameters.insert(0, parameter(it) + &default.unwrap_or_default());
    }
    let specifier = match function.callable.kind {
        Kind::Constructor(_) => "explicit ",
        Kind::Factory(_) => "static ",
        Kind::Function => "inline ",
        Kind::Method => "",
    };
    let head = specifier.to_owned() + &head(function, "");
    let tail = constness(function).to_owned() + ";";
    comment(&function.callable.doc) + &parenthesized(&head, &parameters, &tail)
}

fn parameter(Parameter { field, layout, .. }: &Parameter) -> String {
    declaration(&parameter_type(layout), &field.name)
}

/// The result's type, and the name within `scope`.
fn head(function: &Function, scope: &str) -> String {
    let returns = function.returns.as_ref().map_or("void".into(), result_type);
    match &function.callable.kind {
        Kind::Constructor(class) => format!("{scope}{class}"),
        _ => format!("{returns} {scope}{}", function.callable.name),
    }
}

fn constness(function: &Function) -> &'static str {
    if function.receiver().is_some() && !function.callable.mutates { " const" } else { "" }
}

fn definition(function: &Function) -> String {
    let mut arguments = Vec::from_iter(function.receiver().map(|_| "get()".to_owned()));
    arguments.extend(function.parameters.iter().map(argument));
    arguments.extend(function.returns.as_ref().map(|_| "&result".into()));
    arguments.push("call.error()".into());
    let mut steps = vec!["detail::Call call;".to_owned()];
    steps
        .extend(function.returns.iter().map(|it| declaration(&header::result_type(it), "result;")));
    steps.push(parenthesized(&format!("call.check({}", function.name), &arguments, ");"));
    steps.extend(function.returns.iter().map(|layout| match function.callable.kind {
        Kind::Constructor(_) => "adopt(result);".into(),
        _ if layout.is_scalar() => {
            format!("return detail::from_c<{}>(result);", value_type(layout))
        }
        _ => format!("return detail::take<{}>(result);", result_type(layout)),
    }));

    let scope = function.class.map(|class| format!("{}::", class.name)).unwrap_or_default();
    let head = format!("inline {}", head(function, &scope));
    let parameters = Vec::from_iter(function.parameters.iter().map(parameter));
    block(&parenthesized(&head, &parameters, constness(function)), &steps.join("\n"), "")
}

fn argument(Parameter { field, layout, .. }: &Parameter) -> String {
    let name = &field.name;
    match layout {
        Layout::Boolean | Layout::Unsigned(_) => name.clone(),
        Layout::Object(_) => format!("{name}.get()"),
        Layout::Lent(_) => format!("{name}.data(), {name}.size()"),
        Layout::List(item) => format!("call.items<{}>({name}), {name}.size()", item.c_type()),
        _ => format!("call.to_c<{}>({name})", layout.c_type()),
    }
}

fn conversions(api: &Api, name: &str, growth: Growth) -> String {
    let (ty, c_name, mut functions) = (Type::Record(name.into()), c_name(name), Vec::new());
    if api.inputs.contains(&ty) {
        let start = if growth == Growth::Counted { initializer(name) } else { "{}".into() };
        let steps = join(fields(api, name), "", |(field, layout)| {
            format!("c.{0} = call.to_c<{1}>(value.{0});\n", field.name, layout.c_type())
        });
        let head = format!("static {c_name} to_c(Call &call, const {name} &value)");
        functions.push(block(&head, &format!("{c_name} c = {start};\n{steps}return c;"), ""));
    }
    if api.outputs.contains(&ty) {
        let values = join(fields(api, name), "\n", |(field, layout)| {
            format!("detail::from_c<{}>(c.{}),", value_type(&layout), field.name)
        });
        let head = format!("static {name} from_c(const {c_name} &c)");
        functions.push(block(&head, &block("return", &values, ";"), ""));
    }
    block(&format!("template <>\nstruct detail::Record<{name}>"), &functions.join("\n\n"), ";")
}
