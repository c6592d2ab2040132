//! Whether a text is the start of some way to write a given value.

use glrmask::{KeyOrder, Whitespace};

use crate::sketch::{Member, Value};

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub whitespace: Whitespace,
    /// `Required` or `Any`.
    pub key_order: KeyOrder,
}

/// Why reading stopped before the end of the value.
#[derive(PartialEq)]
enum Stop {
    TextEnded,
    Mismatch,
}

/// What is left of the text.
type Read<'t> = Result<&'t [u8], Stop>;

impl Style {
    pub fn begins(self, value: &Value, text: &[u8]) -> bool {
        matches!(self.value(value, text), Ok([]) | Err(Stop::TextEnded))
    }

    pub fn spells(self, value: &Value, text: &[u8]) -> bool {
        matches!(self.value(value, text), Ok([]))
    }

    fn value<'t>(self, value: &Value, text: &'t [u8]) -> Read<'t> {
        match value {
            Value::Keyword(word) => literal(word, text),
            Value::Integer(number) => literal(&number.to_string(), text),
            Value::Halves(halves) => {
                let rest = literal(&(halves / 2).to_string(), text)?;
                if halves % 2 == 0 && !rest.starts_with(b".") {
                    return Ok(rest);
                }
                let rest = literal([".0", ".5"][*halves as usize % 2], rest)?;
                Ok(&rest[rest.iter().take_while(|&&it| it == b'0').count()..])
            }
            Value::String(content) => string(content, text),
            Value::Array(items) => {
                let mut rest = self.gap(literal("[", text)?)?;
                for (index, item) in items.iter().enumerate() {
                    rest = if index > 0 { self.sign(",", rest)? } else { rest };
                    rest = self.gap(self.value(item, rest)?)?;
                }
                literal("]", rest)
            }
            Value::Object(members) => self.object(members.iter().collect(), text),
        }
    }

    fn object<'t>(self, mut left: Vec<&Member>, text: &'t [u8]) -> Read<'t> {
        let mut rest = self.gap(literal("{", text)?)?;
        while !left.is_empty() {
            let is_due = |&index: &usize| {
                let waits =
                    left[index].is_required && left[..index].iter().any(|it| it.is_required);
                self.key_order == KeyOrder::Any || !waits
            };
            let keys = (0..left.len()).filter(is_due).map(|it| (it, string(left[it].key, rest)));
            let mut keys = keys.filter(|(_, read)| *read != Err(Stop::Mismatch));
            let (index, after_key) = keys.next().ok_or(Stop::Mismatch)?;
            rest = self.sign(":", self.gap(after_key?)?)?;
            rest = self.gap(self.value(&left.remove(index).value, rest)?)?;
            rest = if left.is_empty() { rest } else { self.sign(",", rest)? };
        }
        literal("}", rest)
    }

    fn sign<'t>(self, sign: &str, text: &'t [u8]) -> Read<'t> {
        let rest = literal(sign, text)?;
        if self.whitespace == Whitespace::Spaced { literal(" ", rest) } else { self.gap(rest) }
    }

    /// The tests' only white space is the space.
    fn gap(self, text: &[u8]) -> Read<'_> {
        let most = if self.whitespace == Whitespace::Flexible { 20 } else { 0 };
        Ok(&text[text.iter().take(most).take_while(|&&it| it == b' ').count()..])
    }
}

fn literal<'t>(wanted: &str, text: &'t [u8]) -> Read<'t> {
    let stop = if wanted.as_bytes().starts_with(text) { Stop::TextEnded } else { Stop::Mismatch };
    text.strip_prefix(wanted.as_bytes()).ok_or(stop)
}

fn string<'t>(content: &str, text: &'t [u8]) -> Read<'t> {
    let mut rest = literal("\"", text)?;
    for character in content.chars() {
        let plain = if character == '\n' { "\\n".into() } else { character.to_string() };
        rest = match literal(&plain, rest) {
            Err(Stop::Mismatch) if !"xy".contains(character) => {
                literal(&format!("\\u{:04x}", u32::from(character)), rest)?
            }
            read => read?,
        };
    }
    literal("\"", rest)
}
