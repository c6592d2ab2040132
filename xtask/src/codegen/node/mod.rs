//! The Node package: Node-API functions over handles, thin classes that hold those, and the types.

mod classes;
mod declarations;
mod glue;

use heck::ToLowerCamelCase;

use super::File;
use super::model::{Api, Callable, Class, Effort};

pub fn generate(api: &Api) -> Vec<File> {
    vec![
        ("node/src/generated.rs", glue::module(api)),
        ("node/lib/generated/index.cjs", classes::common_js(api)),
        ("node/lib/generated/index.mjs", classes::es_module(api)),
        ("types/generated/index.d.cts", declarations::module(api)),
        ("types/generated/index.d.mts", "export * from './index.cjs';\n".into()),
    ]
}

/// One way to call a member from JavaScript. A worker has two.
struct Entry<'a> {
    callable: &'a Callable,
    name: String,
    /// Its name among the addon's exports.
    native_name: String,
    is_async: bool,
}

fn entries<'a>(class: Option<&Class>, callable: &'a Callable) -> Vec<Entry<'a>> {
    let entry = |suffix: &str, is_async| {
        let name = callable.name.to_lower_camel_case() + suffix;
        let native_name = class.map_or(name.clone(), |class| format!("{}_{name}", class.name));
        Entry { callable, name, native_name, is_async }
    };
    match callable.effort {
        Effort::Worker => {
            let has_options = callable.parameters.last().is_some_and(|it| it.name == "options");
            assert!(has_options, "the worker {} needs `options`, to take a signal", callable.name);
            vec![entry("", true), entry("Sync", false)]
        }
        Effort::Brief | Effort::Unlocked | Effort::Warmup(_) => vec![entry("", false)],
    }
}

fn member_entries(class: &Class) -> impl Iterator<Item = Entry<'_>> {
    class.public_members().flat_map(move |member| entries(Some(class), member))
}

fn function_entries(api: &Api) -> impl Iterator<Item = Entry<'_>> {
    api.functions.iter().flat_map(|function| entries(None, function))
}
