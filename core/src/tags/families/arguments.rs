//! Reads the arguments of a call, in any style, into an outline of their JSON.
//!
//! Containers are kept on a stack of their own, so a reply may nest them as deeply as its masks did.

use serde::de::IgnoredAny;

use super::json_string;
use super::readings::Outline;
use crate::style::{ArgumentStyle, Close, Items, StyleRow, Syntax, Tags, ValueType};

const WHITE_SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// The arguments that `text` starts with, if it does, and the text after them.
pub(super) fn read(style: ArgumentStyle, text: &str) -> Option<(Outline, &str)> {
    let mut reader = ArgumentReader { row: style.row(), rest: text, outline: Outline::default() };
    match reader.row.syntax {
        Syntax::Json => reader.json()?,
        Syntax::Bare { quote } => reader.bare(quote)?,
        Syntax::Tagged(tags) => reader.tagged(tags)?,
    }
    Some((reader.outline, reader.rest))
}

struct ArgumentReader<'a> {
    row: &'static StyleRow,
    rest: &'a str,
    outline: Outline,
}

/// An object or an array in tags, whose members are being read.
struct OpenContainer<'a> {
    /// Its step in the outline.
    opening: usize,
    /// The key of the member that it is the value of, as written.
    key: &'a str,
    /// If it is an array whose items have no keys, what starts each.
    before_item: Option<&'static str>,
    has_members: bool,
}

impl<'a> ArgumentReader<'a> {
    fn json(&mut self) -> Option<()> {
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter::<IgnoredAny>();
        values.next().filter(|_| self.rest.starts_with('{'))?.ok()?;
        let (json, rest) = self.rest.split_at(values.byte_offset());
        self.outline.push(json);
        self.rest = rest;
        Some(())
    }

    /// JSON with bare keys, and raw strings between two of `quote`.
    fn bare(&mut self, quote: &str) -> Option<()> {
        let (mut json, mut brackets) = (String::new(), Vec::new());
        self.rest.strip_prefix('{')?;
        while json.is_empty() || !brackets.is_empty() {
            self.skip_space();
            if self.eat(quote) {
                json += &json_string(self.until(quote)?);
                continue;
            }
            let sign = self.rest.chars().next()?;
            self.rest = &self.rest[sign.len_utf8()..];
            json.push(sign);
            match sign {
                '{' | '[' => brackets.push(sign),
                '}' | ']' => _ = brackets.pop(),
                ',' => json.push(' '),
                _ => {}
            }
            let is_before_key = matches!(sign, '{' | ',') && brackets.last() == Some(&'{');
            if is_before_key && !self.rest.trim_start_matches(WHITE_SPACE).starts_with('}') {
                json += &json_string(self.until(":")?.trim_matches(WHITE_SPACE));
                json += ": ";
            }
        }
        self.outline.push(json);
        Some(())
    }

    fn tagged(&mut self, tags: &Tags) -> Option<()> {
        let mut open = vec![self.open("", &["{"], None)];
        while let Some(container) = open.last_mut() {
            self.skip_space();
            if self.is_at_member(tags, container.before_item) {
                let key = self.key(tags, container)?;
                open.extend(self.value(tags, key)?);
                continue;
            }
            let OpenContainer { opening, key, .. } = open.pop()?;
            self.outline.push_inside(opening, "]", "}".into());
            // The arguments themselves have no tags around them.
            if !open.is_empty() {
                self.rest = self.rest.strip_prefix(&closing_tag(tags, key))?;
            }
        }
        Some(())
    }

    fn is_at_member(&self, tags: &Tags, before_item: Option<&str>) -> bool {
        let (Close::Fixed(close) | Close::AroundKey(close, _)) = tags.close;
        self.rest.starts_with(before_item.unwrap_or(tags.before_key))
            && !self.rest.starts_with(close)
    }

    /// Reads the start of a member, up to its type. Returns its key as written.
    fn key(&mut self, tags: &Tags, container: &mut OpenContainer) -> Option<&'a str> {
        if std::mem::replace(&mut container.has_members, true) {
            self.outline.push(", ");
        }
        if let Some(before_item) = container.before_item {
            return self.eat(before_item).then_some("");
        }
        self.eat(tags.before_key);
        let written = self.until(tags.after_key)?;
        if !matches!(tags.items, Some(Items::Named(item)) if item == written) {
            self.outline.rule_out_array(container.opening);
        }
        let key = self.row.unescape_key(written);
        self.outline.push_inside(container.opening, "", json_string(&key) + ": ");
        Some(written)
    }

    /// Reads the rest of the member with this key, or if its value holds members, only opens that.
    fn value(&mut self, tags: &Tags, key: &'a str) -> Option<Option<OpenContainer<'a>>> {
        if tags.has_gap_after_key {
            self.skip_space();
        }
        let type_name = self.until(tags.before_value)?;
        let has_type = |kind| tags.type_names.is_some_and(|names| names.of(kind) == type_name);
        match tags.items {
            Some(Items::Nameless(before_item)) if has_type(ValueType::Array) => {
                return Some(Some(self.open(key, &["["], Some(before_item))));
            }
            Some(_) if has_type(ValueType::Object) => {
                return Some(Some(self.open(key, &["{"], None)));
            }
            Some(Items::Named(_)) if self.holds_members(tags) => {
                return Some(Some(self.open(key, &["[", "{"], None)));
            }
            _ => {}
        }
        let text = self.until(&closing_tag(tags, key))?;
        self.outline.push_any(match tags.type_names {
            Some(_) if has_type(ValueType::String) => vec![json_string(text)],
            Some(_) => vec![text.trim_matches(WHITE_SPACE).to_owned()],
            None => readings(tags, text),
        });
        Some(None)
    }

    fn holds_members(&mut self, tags: &Tags) -> bool {
        let value = self.rest;
        self.skip_space();
        let holds_members = self.is_at_member(tags, None);
        self.rest = value;
        holds_members
    }

    fn open(
        &mut self,
        key: &'a str,
        brackets: &[&str],
        before_item: Option<&'static str>,
    ) -> OpenContainer<'a> {
        let opening = self.outline.push_any(brackets.iter().map(|&it| it.into()).collect());
        OpenContainer { opening, key, before_item, has_members: false }
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches(WHITE_SPACE);
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// Moves past the first `end`, and returns what came before it.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(before)
    }
}

fn closing_tag(tags: &Tags, key: &str) -> String {
    match tags.close {
        Close::Fixed(close) => close.into(),
        Close::AroundKey(before, after) => [before, key, after].concat(),
    }
}

/// What a value that does not show its type may stand for. As in the hosts' parsers, text that is JSON
/// is a string only if the schema wants it so.
fn readings(tags: &Tags, text: &str) -> Vec<String> {
    let has_json_containers = tags.items.is_none();
    let json = if tags.has_padding { text.trim_matches(WHITE_SPACE) } else { text };
    let is_json = json.trim_matches(WHITE_SPACE) == json
        && !json.starts_with('"')
        && (has_json_containers || !json.starts_with(['[', '{']))
        && serde_json::from_str::<IgnoredAny>(json).is_ok();

    let mut string = text;
    if tags.drops_line_breaks {
        string = string.strip_prefix('\n').unwrap_or(string);
        string = string.strip_suffix('\n').unwrap_or(string);
    }
    let mut readings = Vec::from_iter(is_json.then(|| json.to_owned()));
    readings.push(json_string(string));
    if !has_json_containers && text.trim_matches(WHITE_SPACE).is_empty() {
        readings.extend(["[]".into(), "{}".into()]);
    }
    readings
}
