//! The other texts that a Lark source can draw on: modules, and the entries of a list of grammars.

use foldhash::HashMap;

use crate::error::{Error, ErrorKind, Result};
use crate::formats::fault::Span;
use crate::formats::{LarkOptions, LarkProfile, SourceText};
use crate::json_schema::{Documents, JsonId, Value};
use crate::limits::Limits;
use crate::util::Metered;

const PYTHON: &str = include_str!("python.lark");

/// Where those texts are attached to the source.
#[derive(Default)]
pub(in crate::formats) struct Library {
    modules: Metered<HashMap<String, Span>>,
    entries: Metered<HashMap<String, LibraryGrammar>>,
    root: Option<LibraryGrammar>,
}

/// One grammar of llguidance's `{"grammars": [...]}`.
#[derive(Clone, Copy)]
pub(super) struct LibraryGrammar {
    pub source: Span,
    /// If not, it is in Lark.
    pub is_schema: bool,
}

impl Library {
    pub fn attach(source: &mut SourceText, options: &LarkOptions, limits: &Limits) -> Result<Self> {
        let mut library = Self::default();
        // No Lark source starts with a brace.
        if options.profile == LarkProfile::Llm && source.as_str().trim_start().starts_with('{') {
            let list = source.as_str().to_owned();
            library.attach_entries(
                &Documents::parse(&list, "the list", limits)?,
                source,
                limits,
            )?;
        }
        for (name, text) in &options.imports {
            library.attach_module(name, text, source, limits)?;
        }
        if !options.imports.contains_key("python") && may_import_python(source.as_str()) {
            library.attach_module("python", PYTHON, source, limits)?;
        }
        Ok(library)
    }

    pub(super) fn module(&self, name: &str) -> Option<Span> {
        self.modules.get(name).copied()
    }

    pub(super) fn entry(&self, name: &str) -> Option<LibraryGrammar> {
        self.entries.get(name).copied()
    }

    /// The first entry, if the source is a list of grammars.
    pub(super) fn root(&self) -> Option<LibraryGrammar> {
        self.root
    }

    fn attach_module(
        &mut self,
        name: &str,
        text: &str,
        source: &mut SourceText,
        limits: &Limits,
    ) -> Result<()> {
        limits.compile_budget().spend(1 + text.len() / 16)?;
        let span = source.attach(format!("the module {name}"), text, limits)?;
        self.modules.insert(name.into(), span);
        Ok(())
    }

    fn attach_entries(
        &mut self,
        json: &Documents,
        source: &mut SourceText,
        limits: &Limits,
    ) -> Result<()> {
        let field =
            |object, key| json.get(object, key).filter(|&it| *json.value(it) != Value::Null);
        if let Some(bound) = field(Documents::ROOT, "max_tokens") {
            let message = "max_tokens is no set of texts; bound the request's tokens instead";
            return Err(Error::new(ErrorKind::Unsupported, message).at(json.location(bound)));
        }
        let is_list = |&node: &JsonId| json.is_array(node) && json.child_count(node) > 0;
        let list = field(Documents::ROOT, "grammars").filter(is_list).ok_or_else(|| {
            let message = "a source in JSON needs a list under \"grammars\"; a JSON Schema goes \
                           after `start: %json`";
            json.invalid(Documents::ROOT, message)
        })?;
        let string =
            |node| json.as_str(node).ok_or_else(|| json.invalid(node, "expected a string"));
        for (index, node) in json.children(list).enumerate() {
            limits.compile_budget().spend(8)?;
            let name = field(node, "name").map(string).transpose()?;
            let title = format!("the grammar {}", name.map_or(index.to_string(), str::to_owned));
            let (text, is_schema) = match (field(node, "lark_grammar"), field(node, "json_schema"))
            {
                (Some(lark), None) => (string(lark)?.to_owned(), false),
                (None, Some(schema)) => (json.written(schema), true),
                _ => return Err(json.invalid(node, "expected either lark_grammar or json_schema")),
            };
            let entry = LibraryGrammar { source: source.attach(title, &text, limits)?, is_schema };
            self.root.get_or_insert(entry);
            if name.is_some_and(|name| self.entries.insert(name.into(), entry).is_some()) {
                return Err(json.invalid(node, "an earlier grammar has the same name"));
            }
        }
        Ok(())
    }
}

/// Spares nearly all sources the copy.
fn may_import_python(text: &str) -> bool {
    let module = |(at, directive): (usize, &str)| &text[at + directive.len()..];
    let is_python =
        |rest: &str| rest.trim_start_matches([' ', '\t', '.', '\\', '\n']).starts_with("python");
    text.match_indices("import").map(module).any(is_python)
}
