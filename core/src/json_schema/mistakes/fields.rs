//! An object's fields written where keywords belong: `{"city": "string"}`, or a forgotten
//! `properties`.

use super::Review;
use crate::json_schema::dialect;
use crate::json_schema::document::{Documents, JsonId, Value};

/// How many fields the mended schema in a message shows.
const MOST_SHOWN: usize = 3;
/// How far a sketch such as `{"stops": [{"town": "string"}]}` is followed.
const DEEPEST_SKETCH: usize = 4;

/// The keywords that give an object's members, or leave that to other subschemas.
const DESCRIBING: [&str; 11] = [
    "properties",
    "patternProperties",
    "$ref",
    "$dynamicRef",
    "$recursiveRef",
    "allOf",
    "anyOf",
    "oneOf",
    "if",
    "enum",
    "const",
];

/// Members of a subschema that look like fields, where no keyword describes any.
pub(super) struct StrayFields<'a> {
    review: Review<'a>,
    /// Not empty.
    fields: Vec<JsonId>,
}

impl<'a> StrayFields<'a> {
    pub fn among(review: Review<'a>, members: &[JsonId]) -> Option<Self> {
        let Review { documents, draft, schema, .. } = review;
        let leaves_room = |keyword| match dialect::canonical_name(documents.key(keyword)) {
            "type" => dialect::sole_type(documents, schema) == Some("object"),
            name => !DESCRIBING.contains(&name),
        };
        if !dialect::keywords(documents, draft, schema).all(leaves_room) {
            return None;
        }
        let is_field = |&member: &JsonId| describes_value(documents, member, DEEPEST_SKETCH);
        let fields: Vec<_> = members.iter().copied().filter(is_field).collect();
        (!fields.is_empty()).then_some(Self { review, fields })
    }

    /// Whether the schema is of no use as it stands. Deeper down, the rest of it still is, and many
    /// published schemas have such a spot. At the root, whole schemas under their names may be a
    /// library for others to refer to.
    pub fn are_sure(&self) -> bool {
        let Review { documents, schema, is_root, .. } = self.review;
        let is_library = self.review.asserts_nothing()
            && self.fields.iter().all(|&it| documents.get(it, "properties").is_some());
        let is_closed = documents
            .get(schema, "additionalProperties")
            .is_some_and(|it| *documents.value(it) == Value::Bool(false));
        (is_root && !is_library) || (is_closed && self.one_is_required())
    }

    fn one_is_required(&self) -> bool {
        let Review { documents, schema, .. } = self.review;
        let required = documents.get(schema, "required").into_iter();
        let names = required.flat_map(|list| documents.children(list));
        let mut members = names.filter_map(|it| documents.get(schema, documents.as_str(it)?));
        members.any(|member| self.fields.binary_search(&member).is_ok())
    }

    pub fn advice(&self) -> String {
        let documents = self.review.documents;
        let quoted = |field| serde_json::Value::from(documents.key(field)).to_string();
        let member = |&field| format!("{}: {}", quoted(field), mended(documents, field));
        let mut shown: Vec<_> = self.fields.iter().take(MOST_SHOWN).map(member).collect();
        shown.extend((self.fields.len() > MOST_SHOWN).then(|| "...".into()));
        format!(
            r#"{} is not a keyword and is not enforced; an object's fields go under "properties", as in {{"type": "object", "properties": {{{}}}}}"#,
            quoted(self.fields[0]),
            shown.join(", ")
        )
    }
}

/// The message for `node`, which stands where a schema must and is none.
pub(in crate::json_schema) fn instead_of_schema(documents: &Documents, node: JsonId) -> String {
    let rule = "a schema must be an object or a Boolean";
    match describes_value(documents, node, DEEPEST_SKETCH) {
        true => format!("{rule}; write {}", mended(documents, node)),
        false => rule.into(),
    }
}

/// Whether `node` looks like a schema, the name of a type, or a sketch made of such names.
fn describes_value(documents: &Documents, node: JsonId, depth: usize) -> bool {
    let has = |key, fits: fn(&Documents, JsonId) -> bool| {
        documents.get(node, key).is_some_and(|it| fits(documents, it))
    };
    let is_sketch = || {
        depth > 0
            && documents.child_count(node) > 0
            && documents.children(node).all(|it| describes_value(documents, it, depth - 1))
    };
    sketched_type(documents, node).is_some()
        || has("type", |documents, it| {
            let first = documents.children(it).next().filter(|_| documents.is_array(it));
            sketched_type(documents, first.unwrap_or(it)).is_some()
        })
        || has("$ref", |documents, it| documents.as_str(it).is_some())
        || has("properties", |documents, it| documents.is_object(it))
        || ["enum", "anyOf", "oneOf", "allOf"]
            .into_iter()
            .any(|key| has(key, |documents, it| documents.is_array(it)))
        || is_sketch()
}

/// The type that the string at `node` names, also in the words of programming languages.
fn sketched_type(documents: &Documents, node: JsonId) -> Option<&'static str> {
    match documents.as_str(node)? {
        "str" | "String" => Some("string"),
        "int" | "Integer" => Some("integer"),
        "float" | "Number" => Some("number"),
        "bool" | "Boolean" => Some("boolean"),
        "list" => Some("array"),
        "dict" => Some("object"),
        other => dialect::type_name(other),
    }
}

/// The schema that `node` describes, in outline.
fn mended(documents: &Documents, node: JsonId) -> String {
    match sketched_type(documents, node).or_else(|| dialect::sole_type(documents, node)) {
        Some(name) if documents.child_count(node) <= 1 => format!(r#"{{"type": "{name}"}}"#),
        Some(name) => format!(r#"{{"type": "{name}", ...}}"#),
        None if documents.is_array(node) => r#"{"type": "array", "items": {...}}"#.into(),
        None => "{...}".into(),
    }
}
