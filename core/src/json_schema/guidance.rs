//! llguidance's options, which a schema carries under `x-guidance` at its root.

use std::borrow::Cow;

use super::document::{Documents, JsonId, Value};
use super::{JsonSchemaOptions, OnUnsupported, Whitespace, wrapper};
use crate::error::{Error, ErrorKind, Result};

/// The letters that llguidance allows after a backslash, unless it is told otherwise.
const USUAL_ESCAPES: &str = r#""\bfnrtu"#;

/// `options`, with what the schema says in place of theirs.
pub(super) fn applied<'o>(
    schema: &Documents,
    options: &'o JsonSchemaOptions,
) -> Result<Cow<'o, JsonSchemaOptions>> {
    let root = wrapper::unwrapped(schema, Documents::ROOT);
    let Some(guidance) = schema.get(root, "x-guidance") else { return Ok(Cow::Borrowed(options)) };
    if !matches!(schema.value(guidance), Value::Object | Value::Null) {
        return Err(schema.invalid(guidance, "x-guidance must be an object"));
    }
    let (mut options, mut spacing) = (options.clone(), Spacing::default());
    for node in schema.children(guidance).filter(|&it| *schema.value(it) != Value::Null) {
        let string =
            || schema.as_str(node).ok_or_else(|| schema.invalid(node, "expected a string"));
        let boolean = || match *schema.value(node) {
            Value::Bool(value) => Ok(value),
            _ => Err(schema.invalid(node, "expected true or false")),
        };
        match schema.key(node) {
            "whitespace_flexible" => spacing.is_flexible = Some(boolean()?),
            "whitespace_pattern" => spacing.gap = Some(string()?),
            "item_separator" => spacing.comma = Some(string()?),
            "key_separator" => spacing.colon = Some(string()?),
            "lenient" if boolean()? => options.on_unsupported = OnUnsupported::Relax,
            // It lets that engine take `oneOf` for `anyOf`, which there is no need to do.
            "lenient" | "coerce_one_of" => _ = boolean()?,
            "json_allowed_escapes" => {
                let allowed = string()?;
                if !USUAL_ESCAPES.chars().all(|letter| allowed.contains(letter)) {
                    let message = "a string's escapes cannot be restricted; keep the characters \
                                   that need them out with a pattern";
                    return Err(unsupported(schema, node, message));
                }
            }
            _ => return Err(unsupported(schema, node, "this option of llguidance is unknown")),
        }
    }
    if spacing != Spacing::default() {
        let message = "this spacing cannot be honoured; the choices are flexible white space with \
                       the separators \",\" and \":\", or none with those or with \", \" and \": \"";
        options.whitespace =
            spacing.whitespace().ok_or_else(|| unsupported(schema, guidance, message))?;
    }
    Ok(Cow::Owned(options))
}

/// The options on white space that are given. The strings are regexes.
#[derive(Default, PartialEq, Eq)]
struct Spacing<'a> {
    is_flexible: Option<bool>,
    /// It takes the place of `is_flexible`.
    gap: Option<&'a str>,
    comma: Option<&'a str>,
    colon: Option<&'a str>,
}

impl Spacing<'_> {
    fn whitespace(&self) -> Option<Whitespace> {
        let is_flexible = match self.gap {
            None => self.is_flexible.unwrap_or(true),
            Some("") => false,
            Some(_) => return None,
        };
        match (is_flexible, self.comma.unwrap_or(","), self.colon.unwrap_or(":")) {
            (true, ",", ":") => Some(Whitespace::Flexible),
            (false, ",", ":") => Some(Whitespace::Compact),
            (false, ", ", ": ") => Some(Whitespace::Spaced),
            _ => None,
        }
    }
}

fn unsupported(schema: &Documents, node: JsonId, message: &str) -> Error {
    Error::new(ErrorKind::Unsupported, message).at(schema.location(node))
}
