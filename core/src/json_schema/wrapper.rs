//! The wrappers that requests put around a schema.

use super::document::{Documents, JsonId, Value};
use super::draft::SchemaDraft;

/// The schema in the document at `root`, which is `root` itself unless that is one of these:
///
/// ```text
/// {"name": ..., "schema": S, "strict": ...}
/// {"type": "json_schema", "name": ..., "schema": S}
/// {"type": "json_schema", "json_schema": {"name": ..., "schema": S}}
/// ```
///
/// References start from the schema, and the pointers in messages from `root`.
pub(super) fn unwrapped(documents: &Documents, root: JsonId) -> JsonId {
    let inner = content(documents, root, "json_schema").unwrap_or(root);
    content(documents, inner, "schema").unwrap_or(inner)
}

/// The value under `key`, if all else in `wrapper` is a label such as `name` or `strict`.
fn content(documents: &Documents, wrapper: JsonId, key: &str) -> Option<JsonId> {
    let content = documents.get(wrapper, key)?;
    let is_label = |member: JsonId| match (documents.key(member), documents.value(member)) {
        (_, Value::Null) => true,
        ("type", _) => documents.as_str(member) == Some("json_schema"),
        ("$schema", _) | (_, Value::Object) => false,
        (other, _) => !SchemaDraft::Unstated.asserts(other),
    };
    let is_wrapper = matches!(documents.value(content), Value::Object | Value::Bool(_))
        && documents.children(wrapper).all(|member| member == content || is_label(member));
    is_wrapper.then_some(content)
}
