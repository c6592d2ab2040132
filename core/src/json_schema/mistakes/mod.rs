//! Finds what a schema's author surely or probably did not mean.
//!
//! The drafts ignore a key that they do not know, so a slip leaves a schema valid and makes it
//! enforce less. A sure mistake is an error, and a probable one a warning.

mod fields;
mod near_miss;

use fields::StrayFields;
pub(super) use fields::instead_of_schema;

use super::document::{Documents, JsonId, Value};
use super::draft::SchemaDraft;
use super::{dialect, wrapper};
use crate::error::Result;

/// Where the definition of a tool holds a schema, or the definition proper.
const TOOL_FIELDS: [&str; 5] =
    ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "function"];

/// A warning: its place, and what it says.
pub(super) type NodeWarning = (JsonId, String);

/// A subschema that is an object.
#[derive(Clone, Copy)]
pub(super) struct Review<'a> {
    pub documents: &'a Documents<'a>,
    pub draft: SchemaDraft,
    pub schema: JsonId,
    /// It is the whole of a schema or of a resource.
    pub is_root: bool,
}

impl Review<'_> {
    /// Whether there may be a mistake. For most subschemas this is all the work.
    pub fn is_needed(self) -> bool {
        self.unknown_members().next().is_some()
    }

    pub fn run(self) -> Result<Vec<NodeWarning>> {
        self.refuse_tool()?;
        let mut warnings: Vec<_> = self.ignored_nullable().into_iter().collect();
        let mut unexplained = Vec::new();
        for member in self.unknown_members() {
            match near_miss::keyword_meant(self.documents, self.schema, member) {
                Some(meant) => warnings.push((member, near_miss::advice(meant))),
                None => unexplained.push(member),
            }
        }
        match StrayFields::among(self, &unexplained) {
            Some(stray) if stray.are_sure() => {
                return Err(self.documents.invalid(self.schema, stray.advice()));
            }
            Some(stray) => warnings.push((self.schema, stray.advice())),
            None if self.is_root && warnings.is_empty() && self.asserts_nothing() => {
                let advice = "no key here is a keyword that asserts, so any JSON is allowed";
                warnings.push((self.schema, advice.into()));
            }
            None => {}
        }
        Ok(warnings)
    }

    /// The members that are neither keywords nor known annotations, and are not left unset.
    fn unknown_members(self) -> impl Iterator<Item = JsonId> {
        let documents = self.documents;
        documents.children(self.schema).filter(move |&member| {
            !SchemaDraft::Unstated.asserts(documents.key(member))
                && !is_annotation(documents, member)
                && !dialect::asserts(documents, self.draft, member)
        })
    }

    fn asserts_nothing(self) -> bool {
        dialect::keywords(self.documents, self.draft, self.schema).next().is_none()
    }

    /// A tool is not unwrapped, since either its arguments or a whole call may be wanted.
    fn refuse_tool(self) -> Result<()> {
        let documents = self.documents;
        let text = |key| documents.get(self.schema, key).and_then(|it| documents.as_str(it));
        let is_labelled_as_tool = self.is_root
            && (text("type") == Some("function")
                || text("name").is_some() && self.asserts_nothing());
        let inner = TOOL_FIELDS.iter().filter_map(|key| documents.get(self.schema, key));
        match inner.into_iter().find(|&it| is_labelled_as_tool && documents.is_object(it)) {
            Some(inner) => {
                let arguments = documents.get(inner, "parameters").unwrap_or(inner);
                let message = format!(
                    "this is the definition of a tool, not a schema; pass the schema of its \
                     arguments, at {}, or make a grammar from a list of tools",
                    documents.location(arguments)
                );
                Err(documents.invalid(self.schema, message))
            }
            None => Ok(()),
        }
    }

    /// OpenAPI's `nullable: true` under a draft, unless a list of types may say the same.
    fn ignored_nullable(self) -> Option<NodeWarning> {
        let documents = self.documents;
        let flag = documents.get(self.schema, "nullable")?;
        let lists_types =
            documents.get(self.schema, "type").is_some_and(|it| documents.is_array(it));
        let advice = "the draft that $schema names has no such keyword, so this does not allow \
                      null; list \"null\" in type or anyOf, or remove $schema";
        (self.draft.is_stated() && *documents.value(flag) == Value::Bool(true) && !lists_types)
            .then(|| (flag, advice.into()))
    }
}

/// The schema of an object under a key that is no keyword, as in `{"value": {"properties": {}}}`,
/// if `root` asserts nothing itself. That may be a library of schemas, but it allows any value.
pub(crate) fn hidden_schema<'a>(documents: &'a Documents<'a>, root: JsonId) -> Option<JsonId> {
    let schema = wrapper::unwrapped(documents, root);
    let review = Review { documents, draft: SchemaDraft::Gemini, schema, is_root: true };
    if !documents.is_object(schema) || !review.asserts_nothing() {
        return None;
    }
    review.unknown_members().find(|&member| documents.get(member, "properties").is_some())
}

/// Whether a member that asserts nothing is plainly meant not to.
fn is_annotation(documents: &Documents, member: JsonId) -> bool {
    match (documents.key(member), documents.value(member)) {
        (_, Value::Null) => true,
        ("title" | "description" | "id", value) => matches!(value, Value::String(_)),
        ("nullable", value) => *value == Value::Bool(false),
        (
            "$schema" | "$id" | "$comment" | "$anchor" | "$dynamicAnchor" | "$recursiveAnchor"
            | "$vocabulary" | "$defs" | "defs" | "definitions" | "default" | "example" | "examples"
            | "deprecated" | "readOnly" | "writeOnly" | "contentEncoding" | "contentMediaType"
            | "contentSchema" | "propertyOrdering" | "property_ordering",
            _,
        ) => true,
        // These mark an extension, or a keyword that is switched off.
        (key, _) => key.starts_with("x-") || key.starts_with(['_', '/', '#', '@']),
    }
}
