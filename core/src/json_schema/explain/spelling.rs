//! Why the grammar refuses a text in which no keyword finds a fault.
//!
//! Nothing here knows the rules of spelling. Each cause is tried: one thing is changed, in the text or
//! in the options, and it was the cause if the grammar then gets past the place where it stopped.

use std::num::NonZeroU16;
use std::ops::Range;

use super::text::{JsonText, ValueId, ValueRole};
use super::{Flaw, SchemaRecognizer, wording};
use crate::error::{ErrorKind, Result};
use crate::json_schema::decimal::Decimal;
use crate::json_schema::{JsonSchemaOptions, KeyOrder, Value, Whitespace};

const WHITE_SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

pub(super) struct Speller<'a> {
    pub text: &'a JsonText<'a>,
    /// The first byte that the grammar refuses, or the length of the text.
    pub stop: usize,
    pub options: &'a JsonSchemaOptions,
    pub recognizer: &'a mut dyn SchemaRecognizer,
}

impl Speller<'_> {
    /// There is always one if the text is JSON.
    pub fn flaw(&mut self) -> Result<Option<Flaw>> {
        let Some(root) = self.text.root() else { return Ok(None) };
        let value = self.text.all().rfind(|&it| self.is_at_stop(it)).unwrap_or(root);
        for cause in [Self::white_space, Self::scalar_form, Self::digits, Self::keys] {
            if let Some(flaw) = cause(self, value)? {
                return Ok(Some(flaw));
            }
        }
        let subject = wording::subject(self.text, value);
        let message = match self.text[value].value {
            Value::Number(written) if written.parse().is_ok_and(f64::is_infinite) => {
                format!("{subject} overflows a 64-bit float")
            }
            _ => format!("the grammar does not offer {subject} as it is written here"),
        };
        Ok(self.text.breakage.is_none().then_some(Flaw { value, message }))
    }

    /// A number that is no more than the start of an allowed one is refused just after its end.
    fn is_at_stop(&self, value: ValueId) -> bool {
        let span = &self.text[value].span;
        let is_number = matches!(self.text[value].value, Value::Number(_));
        span.contains(&self.stop) || (is_number && span.end == self.stop)
    }

    fn white_space(&mut self, value: ValueId) -> Result<Option<Flaw>> {
        let (source, entry) = (self.text.source, &self.text[value]);
        let inside = entry.span.start + 1..entry.span.end;
        let is_in_string = matches!(entry.value, Value::String(_)) && inside.contains(&self.stop);
        // A broken text may stop in a string that is never closed, which is no value.
        if is_in_string || self.stop > self.text.read_up_to {
            return Ok(None);
        }
        let Some((before, after)) = source.split_at_checked(self.stop) else { return Ok(None) };
        let (before, after) =
            (before.trim_end_matches(WHITE_SPACE), after.trim_start_matches(WHITE_SPACE));
        let is_spaced =
            self.options.whitespace == Whitespace::Spaced && before.ends_with([',', ':']);
        let gap = before.len()..source.len() - after.len();
        if !self.passes_with(gap, if is_spaced { " " } else { "" })? {
            return Ok(None);
        }
        let message = match self.options.whitespace {
            _ if before.is_empty() => "no white space may come before the value",
            _ if after.is_empty() && self.text.breakage.is_none() => {
                "no white space may follow the value"
            }
            Whitespace::Compact => "whitespace \"compact\" allows no white space",
            Whitespace::Spaced => {
                "whitespace \"spaced\" wants one space after each comma and colon, and no other"
            }
            Whitespace::Flexible => {
                "this gap has more white space than whitespace \"flexible\" allows"
            }
        };
        Ok(Some(Flaw { value, message: message.to_owned() }))
    }

    fn scalar_form(&mut self, value: ValueId) -> Result<Option<Flaw>> {
        let plain = match &self.text[value].value {
            Value::Number(written) => Decimal::parse(written).map(|it| it.to_string()),
            Value::String(string) => Some(serde_json::Value::from(&**string).to_string()),
            _ => None,
        };
        let Some(plain) = plain else { return Ok(None) };
        if !self.passes_with(self.text[value].span.clone(), &plain)? {
            return Ok(None);
        }
        let [written, plain] = [self.text.written(value), &plain].map(wording::excerpt);
        let message = format!("{written} is not allowed in this spelling; write {plain}");
        Ok(Some(Flaw { value, message }))
    }

    fn digits(&mut self, value: ValueId) -> Result<Option<Flaw>> {
        let Value::Number(written) = self.text[value].value else { return Ok(None) };
        let longest_run = written.split(|it: char| !it.is_ascii_digit()).map(str::len).max();
        let needed = longest_run.and_then(|it| NonZeroU16::new(it.try_into().ok()?));
        let allowed = self.options.max_digits;
        let Some(max_digits) = needed.filter(|&it| it > allowed) else { return Ok(None) };
        let longer = JsonSchemaOptions { max_digits, ..self.options.clone() };
        let subject = wording::subject(self.text, value);
        let message = format!("{subject} has more digits than max_digits {allowed}");
        let is_cause = self.passes_under(&longer, self.text[value].span.end)?;
        Ok(is_cause.then_some(Flaw { value, message }))
    }

    fn keys(&mut self, value: ValueId) -> Result<Option<Flaw>> {
        let key = self.refused_key(value);
        // In a broken text, a comma may be refused that no key follows.
        if key.is_none() && self.text.breakage.is_some() {
            return Ok(None);
        }
        let end = key.map_or(self.stop + 1, |key| self.text[key].span.end);
        let value = key.unwrap_or(value);
        let subject = wording::subject(self.text, value);

        let unordered = JsonSchemaOptions { key_order: KeyOrder::Any, ..self.options.clone() };
        if self.passes_under(&unordered, end)? {
            let order = format!("{:?}", self.options.key_order).to_lowercase();
            let message = match key {
                Some(_) => format!("{subject} is out of order under key_order {order:?}"),
                None => format!("the keys up to here are out of order under key_order {order:?}"),
            };
            return Ok(Some(Flaw { value, message }));
        }
        let open = JsonSchemaOptions { additional_properties: true, ..unordered };
        let is_closed_out = !self.options.additional_properties && self.passes_under(&open, end)?;
        let message = format!("{subject} is not allowed here with additional_properties off");
        Ok(is_closed_out.then_some(Flaw { value, message }))
    }

    /// The key at the stop, or the one after it if no further key may come.
    fn refused_key(&self, value: ValueId) -> Option<ValueId> {
        let text = self.text;
        let is_key = |it: ValueId| matches!(text[it].role, ValueRole::Key { .. });
        if text.source.as_bytes().get(self.stop) != Some(&b',')
            || matches!(text[value].value, Value::String(_))
        {
            return Some(value).filter(|&it| is_key(it));
        }
        text.all().find(|&it| text[it].span.start > self.stop).filter(|&it| is_key(it))
    }

    /// Whether the grammar takes `replacement` in place of `part`, and the byte after it.
    fn passes_with(&mut self, part: Range<usize>, replacement: &str) -> Result<bool> {
        let source = self.text.source;
        if source[part.clone()] == *replacement {
            return Ok(false);
        }
        let mended = [&source[..part.start], replacement, &source[part.end..]].concat();
        let stop = self.recognizer.stop(self.options, &mended)?;
        Ok(stop.is_none_or(|stop| stop > part.start + replacement.len()))
    }

    /// Whether the grammar of other options takes the text up to `end`.
    fn passes_under(&mut self, options: &JsonSchemaOptions, end: usize) -> Result<bool> {
        match self.recognizer.stop(options, self.text.source) {
            Ok(stop) => Ok(stop.is_none_or(|stop| stop >= end && stop > self.stop)),
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            // Looser options can make a grammar that is too costly, which proves nothing.
            Err(_) => Ok(false),
        }
    }
}
