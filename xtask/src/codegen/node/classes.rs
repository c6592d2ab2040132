//! The JavaScript side of the package. It checks and converts nothing: the addon does.

use heck::ToLowerCamelCase;

use super::{Entry, entries, function_entries, member_entries};
use crate::codegen::model::{Api, Callable, Class, Enum, Kind, Role};
use crate::codegen::text::{indent, join};

const PRELUDE: &str = "'use strict';

const { abortable } = require('../abort.cjs');
const { addon } = require('../addon.cjs');
const { GlrMaskError } = require('../error.cjs');
const { Adoption, register, unwrap } = require('../handles.cjs');
const { warn } = require('../warnings.cjs');

const inspect = Symbol.for('nodejs.util.inspect.custom');";

pub fn common_js(api: &Api) -> String {
    let mut items = vec![PRELUDE.to_owned()];
    items.extend(function_entries(api).map(|entry| match entry.callable.is_getter {
        true => format!("const {} = addon.{}();", entry.name, entry.native_name),
        false => format!("{}function {}", asynchrony(&entry), method(api, &entry)),
    }));
    items.extend(api.enums.iter().map(enumeration));
    items.extend(api.classes.iter().map(|it| class(api, it)));
    items.push(format!("module.exports = {};\n", exports(api)));
    items.join("\n\n")
}

pub fn es_module(api: &Api) -> String {
    format!("import api from './index.cjs';\n\nexport const {} = api;\n", exports(api))
}

fn exports(api: &Api) -> String {
    let mut names = vec!["GlrMaskError".to_owned()];
    names.extend(function_entries(api).map(|entry| entry.name));
    names.extend(api.enums.iter().map(|it| it.name.clone()));
    names.extend(api.classes.iter().map(|it| it.name.clone()));
    names.sort();
    format!("{{\n{}}}", join(names, "", |name| format!("  {name},\n")))
}

fn enumeration(enumeration: &Enum) -> String {
    let members = join(&enumeration.variants, "", |it| format!("  {}: '{}',\n", it.name, it.value));
    format!("const {} = Object.freeze({{\n{members}}});", enumeration.name)
}

fn class(api: &Api, class: &Class) -> String {
    let name = &class.name;
    let mut members = vec![
        "#handle;".to_owned(),
        block(
            "static",
            &format!(
                "register('{name}', {name}, (it) => (#handle in it ? it.#handle : undefined));"
            ),
        ),
    ];
    if class.constructor().is_none() {
        let body = format!("this.#handle = Adoption.required(adoption, '{name}');");
        members.push(block("constructor(adoption)", &body));
    }
    members.extend(member_entries(class).map(|entry| member(api, &entry)));
    if class.with_role(Role::Clone).is_some() {
        members.push(block("dispose()", "addon.dispose(this.#handle);"));
        members.push(block("[Symbol.dispose]()", "this.dispose();"));
    }
    members.push(block(
        "[inspect]()",
        &format!("return `<{name}: ${{addon.describe(this.#handle)}}>`;"),
    ));
    block(&format!("class {name}"), &members.join("\n\n"))
}

fn member(api: &Api, entry: &Entry) -> String {
    let Entry { callable, native_name, .. } = entry;
    match (&callable.kind, callable.is_getter) {
        (Kind::Constructor(_), _) => {
            let parameters = parameters(callable);
            let (first, all) = (&parameters[0], parameters.join(", "));
            let body =
                format!("this.#handle = Adoption.offered({first}) ?? addon.{native_name}({all});");
            block(&format!("constructor({all})"), &body)
        }
        (Kind::Factory(_), _) => format!("static {}{}", asynchrony(entry), method(api, entry)),
        (_, true) => format!("get {}", method(api, entry)),
        (_, false) => format!("{}{}", asynchrony(entry), method(api, entry)),
    }
}

/// `async` turns what the addon throws before it queues a job into a rejection.
fn asynchrony(entry: &Entry) -> &'static str {
    if entry.is_async { "async " } else { "" }
}

fn method(api: &Api, Entry { callable, name, native_name, is_async }: &Entry) -> String {
    let mut arguments = parameters(callable);
    let head = format!("{name}({})", arguments.join(", "));
    if callable.kind == Kind::Method {
        arguments.insert(0, "this.#handle".into());
    }
    let all = arguments.join(", ");
    let call = match is_async {
        true => format!(
            "abortable(options, (options, stopper) =>\n  addon.{native_name}({all}, stopper),\n)"
        ),
        false => format!("addon.{native_name}({all})"),
    };
    let body = match api.warnings_of(callable) {
        Some((class, warnings)) => format!(
            "const made = {wait}{call};\nwarn(addon.{getter}(unwrap('{class}', made)));\nreturn made;",
            wait = if *is_async { "await " } else { "" },
            getter = entries(Some(class), warnings)[0].native_name,
            class = class.name,
        ),
        None => format!("return {call};"),
    };
    block(&head, &body)
}

fn parameters(callable: &Callable) -> Vec<String> {
    callable.parameters.iter().map(|it| it.name.to_lower_camel_case()).collect()
}

fn block(head: &str, body: &str) -> String {
    format!("{head} {{\n{}\n}}", indent("  ", body))
}
