//! Reads JSON text into the nodes of [`Documents`].

use std::borrow::Cow;

use jiter::{Jiter, JiterError, Peek};

use super::{Documents, JsonId, JsonNode, Value};
use crate::error::{Error, ErrorKind, Location, Result};
use crate::limits::{Budget, Limits};
use crate::util::{Id, Metered, Seen};

/// The work of parsing a value, and of the searches that pass over every value.
const WORK_PER_VALUE: usize = 2;

impl<'a> Documents<'a> {
    /// Parses `text` as one more document. `subject` is what an error calls it.
    pub(super) fn add(
        &mut self,
        uri: &'a str,
        text: &'a str,
        subject: &str,
        limits: &Limits,
    ) -> Result<()> {
        let text = limits.admit_source(text)?;
        let (json, budget) = (Jiter::new(text.as_bytes()), limits.compile_budget());
        let mut parser = DocumentParser { text, json, nodes: &mut self.nodes, limits, budget };
        parser.document(uri).map_err(|failure| match failure {
            ParseFailure::Json(error) => syntax_error(text, subject, &error),
            ParseFailure::Other(error) => {
                error.at(Location::in_text(text, parser.json.current_index()))
            }
        })
    }
}

fn syntax_error(text: &str, subject: &str, error: &JiterError) -> Error {
    let rest = text.get(error.index..).unwrap_or_default();
    let hint = if rest.starts_with("//") || rest.starts_with("/*") {
        "; JSON has no comments"
    } else {
        ""
    };
    let message = format!("{subject} is not JSON: {}{hint}", error.error_type);
    Error::new(ErrorKind::Syntax, message).at(Location::in_text(text, error.index))
}

enum ParseFailure {
    Json(JiterError),
    Other(Error),
}

impl From<JiterError> for ParseFailure {
    fn from(error: JiterError) -> Self {
        Self::Json(error)
    }
}

struct DocumentParser<'a, 'p> {
    text: &'a str,
    json: Jiter<'a>,
    nodes: &'p mut Metered<Vec<JsonNode<'a>>>,
    limits: &'p Limits,
    budget: Budget,
}

impl<'a> DocumentParser<'a, '_> {
    fn document(&mut self, uri: &'a str) -> Result<(), ParseFailure> {
        let peek = self.json.peek()?;
        self.value(peek, uri.into(), None, 0)?;
        Ok(self.json.finish()?)
    }

    fn value(
        &mut self,
        peek: Peek,
        key: Cow<'a, str>,
        parent: Option<JsonId>,
        depth: usize,
    ) -> Result<(), ParseFailure> {
        self.limits.admit_depth(depth).map_err(ParseFailure::Other)?;
        self.budget.spend(WORK_PER_VALUE).map_err(ParseFailure::Other)?;
        let (id, text, start) =
            (JsonId::new(self.nodes.len()), self.text, self.json.current_index());
        let value = match peek {
            Peek::Null => self.json.known_null().map(|()| Value::Null)?,
            Peek::True | Peek::False => Value::Bool(self.json.known_bool(peek)?),
            Peek::String => Value::String(borrow_from(text, self.json.known_str()?)),
            Peek::Array => Value::Array,
            Peek::Object => Value::Object,
            _ => Value::Number(&text[start..start + self.json.known_number_bytes(peek)?.len()]),
        };
        let position = parent.map_or(0, |parent| {
            let children = &mut self.nodes[parent.index()].children;
            std::mem::replace(children, *children + 1)
        });
        self.nodes.push(JsonNode { value, key, parent, position, end: 0, children: 0 });
        if peek == Peek::Array {
            let mut item = self.json.known_array()?;
            while let Some(peek) = item {
                self.value(peek, Cow::default(), Some(id), depth + 1)?;
                item = self.json.array_step()?;
            }
        } else if peek == Peek::Object {
            self.members(id, depth + 1)?;
        }
        self.nodes[id.index()].end = self.nodes.len() as u32;
        Ok(())
    }

    fn members(&mut self, object: JsonId, depth: usize) -> Result<(), ParseFailure> {
        let text = self.text;
        let mut keys = Box::new(Seen::new());
        let mut next = self.json.known_object()?.map(|key| borrow_from(text, key));
        while let Some(key) = next {
            // Parsers disagree on which of two such members counts, so neither is guessed.
            if !keys.insert(key.clone()) {
                let message = format!("the key {key:?} occurs twice in one object");
                return Err(ParseFailure::Other(Error::new(ErrorKind::Syntax, message)));
            }
            let peek = self.json.peek()?;
            self.value(peek, key, Some(object), depth)?;
            next = self.json.next_key()?.map(|key| borrow_from(text, key));
        }
        Ok(())
    }
}

/// `decoded` as a part of `text`, which it is unless it had escapes.
fn borrow_from<'a>(text: &'a str, decoded: &str) -> Cow<'a, str> {
    let start = decoded.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
    let part = text.get(start..).and_then(|rest| rest.get(..decoded.len()));
    part.map_or_else(|| decoded.to_owned().into(), Cow::Borrowed)
}
