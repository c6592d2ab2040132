//! How values, keys and lists are written in a message.

use super::text::{JsonText, ValueId, ValueRole};
use crate::json_schema::{Documents, JsonId, Value};

/// The characters of a value or a pattern that a message shows.
const LONGEST_SHOWN: usize = 60;
const MOST_LISTED: usize = 8;

/// A value of the text, as the subject of a sentence.
pub(super) fn subject(text: &JsonText, value: ValueId) -> String {
    match (&text[value].value, text[value].role) {
        (Value::String(name), ValueRole::Key { .. }) => key(name),
        (Value::Array, _) => "the array".to_owned(),
        (Value::Object, _) => "the object".to_owned(),
        _ => excerpt(text.written(value)),
    }
}

pub(super) fn key(name: &str) -> String {
    format!("the key {}", bare(name))
}

/// A name, in quotes only if it could not be told from the words around it.
pub(super) fn bare(name: &str) -> String {
    let is_word = |word: &str| word.chars().all(|it| it.is_alphanumeric() || it == '_');
    match name.len() <= LONGEST_SHOWN && !name.is_empty() && is_word(name) {
        true => name.to_owned(),
        false => quoted(name),
    }
}

pub(super) fn quoted(string: &str) -> String {
    serde_json::Value::from(excerpt(string)).to_string()
}

/// A value of the schema, as JSON.
pub(super) fn constant(schema: &Documents, node: JsonId) -> String {
    let mut json = String::new();
    write_start_of(schema, node, &mut json);
    match schema.value(node) {
        Value::Array | Value::Object => excerpt(&json),
        _ => json,
    }
}

/// Each level writes a bracket, so the bound on the length also bounds the recursion.
fn write_start_of(schema: &Documents, node: JsonId, json: &mut String) {
    let [open, close] = match schema.value(node) {
        Value::Null => return json.push_str("null"),
        Value::Bool(truth) => return json.push_str(&truth.to_string()),
        Value::Number(written) => return json.push_str(&excerpt(written)),
        Value::String(string) => return json.push_str(&quoted(string)),
        Value::Array => ['[', ']'],
        Value::Object => ['{', '}'],
    };
    json.push(open);
    for (index, child) in schema.children(node).enumerate() {
        if json.chars().count() > LONGEST_SHOWN {
            return;
        }
        json.push_str(if index > 0 { ", " } else { "" });
        if schema.is_object(node) {
            json.push_str(&format!("{}: ", quoted(schema.key(child))));
        }
        write_start_of(schema, child, json);
    }
    json.push(close);
}

pub(super) fn excerpt(text: &str) -> String {
    shortened(text, LONGEST_SHOWN)
}

pub(super) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// `1 item`, or `2 items`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few things that a value could have been.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Suggestions {
    shown: Vec<String>,
    has_more: bool,
}

impl Suggestions {
    pub fn of(all: impl IntoIterator<Item = String>) -> Self {
        let mut choices = Self::default();
        choices.extend(all);
        choices
    }

    pub fn add(&mut self, others: &Self) {
        self.extend(others.shown.iter().cloned());
        self.has_more |= others.has_more;
    }

    fn extend(&mut self, more: impl IntoIterator<Item = String>) {
        for choice in more {
            if self.shown.contains(&choice) {
                continue;
            }
            if self.shown.len() == MOST_LISTED {
                self.has_more = true;
                return;
            }
            self.shown.push(choice);
        }
    }

    /// That `subject` is none of them.
    pub fn denied(&self, subject: &str) -> String {
        match (&self.shown[..], self.has_more) {
            ([], _) => format!("{subject} is not allowed"),
            (all, true) => format!("{subject} is not {} or any other choice", all.join(", ")),
            ([only], _) => format!("{subject} is not {only}"),
            ([others @ .., last], _) => format!("{subject} is not {} or {last}", others.join(", ")),
        }
    }
}
