//! Keys that are nearly keywords, such as `max_items` and `requried`.

use smallvec::SmallVec;

use crate::json_schema::dialect;
use crate::json_schema::document::{Documents, JsonId, Value};

/// What a keyword's value looks like. A key whose value does not fit was not meant as the keyword.
#[derive(Clone, Copy)]
enum Takes {
    Anything,
    Flag,
    Number,
    Text,
    TypeNames,
    List,
    Map,
    Schema,
}

/// The keywords worth suggesting. `if`, `then`, `else` and `not` are too close to everyday words.
const KEYWORDS: [(Takes, &[&str]); 8] = [
    (Takes::Anything, &["const"]),
    (Takes::Flag, &["uniqueItems", "nullable"]),
    (
        Takes::Number,
        &[
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
            "minLength",
            "maxLength",
            "minItems",
            "maxItems",
            "minContains",
            "maxContains",
            "minProperties",
            "maxProperties",
        ],
    ),
    (Takes::Text, &["$ref", "format", "pattern"]),
    (Takes::TypeNames, &["type"]),
    (Takes::List, &["required", "enum", "allOf", "anyOf", "oneOf", "prefixItems"]),
    (
        Takes::Map,
        &[
            "properties",
            "patternProperties",
            "dependencies",
            "dependentRequired",
            "dependentSchemas",
            "discriminator",
        ],
    ),
    (
        Takes::Schema,
        &[
            "items",
            "additionalItems",
            "unevaluatedItems",
            "contains",
            "additionalProperties",
            "unevaluatedProperties",
            "propertyNames",
        ],
    ),
];

/// Longer than any keyword with a slip in it.
const MOST_LETTERS: usize = 32;

type KeyLetters = SmallVec<[u8; MOST_LETTERS]>;

/// The keyword that `member` of `schema` differs from only in case, in signs and by one slip.
pub(super) fn keyword_meant(
    documents: &Documents,
    schema: JsonId,
    member: JsonId,
) -> Option<&'static str> {
    let key = documents.key(member);
    if key.len() > MOST_LETTERS {
        return None;
    }
    let written: KeyLetters = letters(key).collect();
    let fitting = KEYWORDS.iter().filter(|(takes, _)| takes.fits(documents, member));
    fitting.flat_map(|(_, keywords)| *keywords).copied().find(|&keyword| {
        // Slips seldom hit the first letter, while other words often differ just there.
        letters(keyword).next() == written.first().copied()
            && keyword != key
            && are_one_slip_apart(&written, &letters(keyword).collect::<KeyLetters>())
            && documents.get(schema, keyword).is_none()
    })
}

pub(super) fn advice(meant: &str) -> String {
    format!("this is not a keyword and is not enforced; did you mean \"{meant}\"?")
}

impl Takes {
    fn fits(self, documents: &Documents, value: JsonId) -> bool {
        let is_type = |node| documents.as_str(node).and_then(dialect::type_name).is_some();
        match (self, documents.value(value)) {
            (Self::Number, _) => dialect::count_numeral(documents, value).is_some(),
            (Self::TypeNames, Value::Array) => documents.children(value).all(is_type),
            (Self::TypeNames, _) => is_type(value),
            // `"cost": "number"` is a field.
            (Self::Anything | Self::Text, Value::String(_)) => !is_type(value),
            (Self::Anything, value) => *value != Value::Object,
            (Self::Flag | Self::Schema, Value::Bool(_))
            | (Self::List, Value::Array)
            | (Self::Map | Self::Schema, Value::Object) => true,
            _ => false,
        }
    }
}

/// `name` in lower case, without its ASCII signs and spaces.
fn letters(name: &str) -> impl Iterator<Item = u8> {
    let kept = name.bytes().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    kept.map(|byte| byte.to_ascii_lowercase())
}

/// Whether at most one letter is added, dropped, changed, or swapped with the next.
fn are_one_slip_apart(a: &[u8], b: &[u8]) -> bool {
    let same_start = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let (a, b) = (&a[same_start..], &b[same_start..]);
    let same_end = a.iter().rev().zip(b.iter().rev()).take_while(|(x, y)| x == y).count();
    match (&a[..a.len() - same_end], &b[..b.len() - same_end]) {
        ([] | [_], [] | [_]) => true,
        ([first, second], swapped) => swapped == [*second, *first],
        _ => false,
    }
}
