//! What a schema's members mean where OpenAPI and Gemini add to the drafts.
//!
//! Each decision is one function, so that all readers of a schema agree.

use super::document::{Documents, JsonId, Value};
use super::draft::SchemaDraft;

/// The types, each also as Gemini writes it.
const TYPES: [(&str, &str); 7] = [
    ("string", "STRING"),
    ("object", "OBJECT"),
    ("integer", "INTEGER"),
    ("number", "NUMBER"),
    ("array", "ARRAY"),
    ("boolean", "BOOLEAN"),
    ("null", "NULL"),
];

/// The members of `schema` that assert something, in the order written.
pub(super) fn keywords<'a>(
    documents: &'a Documents<'a>,
    draft: SchemaDraft,
    schema: JsonId,
) -> impl Iterator<Item = JsonId> + use<'a> {
    let alone = draft.ref_stands_alone().then(|| documents.get(schema, "$ref")).flatten();
    documents.children(schema).filter(move |&member| match alone {
        Some(reference) => member == reference,
        None => asserts(documents, draft, member),
    })
}

/// Whether this member of a schema can change which values are valid.
pub(super) fn asserts(documents: &Documents, draft: SchemaDraft, member: JsonId) -> bool {
    let (key, value) = (documents.key(member), documents.value(member));
    if draft.asserts(key) {
        return draft != SchemaDraft::Gemini || !is_unset(key, value);
    }
    match (key, value) {
        (_, Value::Null) => false,
        ("nullable", Value::Bool(true)) => !draft.is_stated(),
        ("discriminator", Value::String(_)) => !draft.is_stated(),
        ("discriminator", _) => discriminator_key(documents, member).is_some(),
        ("ref", Value::String(target)) if target.starts_with("#/defs/") => !draft.is_stated(),
        _ => draft == SchemaDraft::Gemini && canonical_name(key) != key,
    }
}

/// A dump of Gemini's SDK has null for each field that is not set, or the zero of its enum.
fn is_unset(key: &str, value: &Value) -> bool {
    match value {
        Value::Null => key != "const",
        Value::String(name) => key == "type" && name == "TYPE_UNSPECIFIED",
        _ => false,
    }
}

/// The drafts' name for the key of one of the [`keywords`].
pub(super) fn canonical_name(key: &str) -> &str {
    match key {
        "ref" => "$ref",
        "any_of" => "anyOf",
        "additional_properties" => "additionalProperties",
        "min_items" => "minItems",
        "max_items" => "maxItems",
        "min_length" => "minLength",
        "max_length" => "maxLength",
        "min_properties" => "minProperties",
        "max_properties" => "maxProperties",
        _ => key,
    }
}

/// How to read a document that names no draft. It is Gemini's if it came in one of its tools, its
/// first type is in upper case, or its root has unset keywords, as in every dump of that SDK. Only
/// there is `max_items` a keyword and not a slip, and `"maximum": null` no fault.
pub(super) fn unstated_draft(documents: &Documents, root: JsonId) -> SchemaDraft {
    let is_dump = documents.children(root).any(|member| is_unset_keyword(documents, member));
    if is_dump || documents.is_for_gemini(root) {
        return SchemaDraft::Gemini;
    }
    let mut pending = vec![root];
    while let Some(schema) = pending.pop() {
        if let Some(written) = documents.get(schema, "type").and_then(|it| documents.as_str(it)) {
            let is_upper_case = TYPES.iter().any(|&(_, upper)| upper == written);
            return if is_upper_case { SchemaDraft::Gemini } else { SchemaDraft::Unstated };
        }
        for holder in ["defs", "properties", "anyOf", "any_of"] {
            let subschemas = documents.get(schema, holder).map(|it| documents.children(it));
            let first = pending.len();
            pending.extend(subschemas.into_iter().flatten());
            pending[first..].reverse();
        }
    }
    SchemaDraft::Unstated
}

/// YAML's `type: null` is meant as `"null"`, and so is no sign of a dump.
fn is_unset_keyword(documents: &Documents, member: JsonId) -> bool {
    let name = documents.key(member);
    matches!(documents.value(member), Value::Null)
        && !matches!(name, "const" | "type")
        && SchemaDraft::Unstated.asserts(canonical_name(name))
}

/// The drafts' name for a type, if `written` is one.
pub(super) fn type_name(written: &str) -> Option<&'static str> {
    TYPES.iter().find(|&&(name, upper)| written == name || written == upper).map(|&(name, _)| name)
}

/// The type of `schema`, if it names just one.
pub(super) fn sole_type(documents: &Documents, schema: JsonId) -> Option<&'static str> {
    type_name(documents.as_str(documents.get(schema, "type")?)?)
}

/// The numeral of a count such as `minItems`. Gemini quotes it, as it does every 64-bit integer.
pub(super) fn count_numeral<'a>(documents: &'a Documents, count: JsonId) -> Option<&'a str> {
    match documents.value(count) {
        Value::Number(numeral) => Some(numeral),
        _ => quoted_numeral(documents, count),
    }
}

/// Whether the strings in the `enum` of `schema` stand for numbers. Gemini's `enum` holds only
/// strings, and beside a numeric type they could otherwise never match.
pub(super) fn enum_quotes_numbers(
    documents: &Documents,
    draft: SchemaDraft,
    schema: JsonId,
) -> bool {
    let quotes_all =
        |list| documents.children(list).all(|it| quoted_numeral(documents, it).is_some());
    !draft.is_stated()
        && matches!(sole_type(documents, schema), Some("integer" | "number"))
        && documents.get(schema, "enum").is_some_and(quotes_all)
}

/// The string at `node`, if it is a JSON number.
pub(super) fn quoted_numeral<'a>(documents: &'a Documents, node: JsonId) -> Option<&'a str> {
    documents.as_str(node).filter(|text| text.parse::<serde_json::Number>().is_ok())
}

/// Whether `null` is valid under `schema`, whatever its other keywords say.
pub(super) fn is_nullable(documents: &Documents, draft: SchemaDraft, schema: JsonId) -> bool {
    documents.get(schema, "nullable").is_some_and(|flag| asserts(documents, draft, flag))
}

/// The key that a `discriminator` makes required. Swagger 2 gives it bare.
pub(super) fn discriminator_key<'a>(documents: &'a Documents, keyword: JsonId) -> Option<&'a str> {
    documents.as_str(documents.get(keyword, "propertyName").unwrap_or(keyword))
}
