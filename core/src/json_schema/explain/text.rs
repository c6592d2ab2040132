//! The text to explain, read as far as it is JSON.
//!
//! Unlike a schema, it may be cut short or repeat a key, and each value knows where it is written.

use std::ops::{Index, Range};

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::{Flaw, MOST_MISMATCHES, wording};
use crate::error::{Error, Location, Result};
use crate::json_schema::Value;
use crate::json_schema::decimal::Decimal;
use crate::limits::{Budget, Limits};
use crate::util::{Id, Metered, id};

/// The work of reading a value, which bounds the memory that they take.
const WORK_PER_VALUE: usize = 32;

id! {
    /// A value or a key of the [`JsonText`]. They are numbered in the order written.
    pub(super) struct ValueId;
}

id! {
    /// Values have the same one if and only if they are equal, however they are spelled.
    pub(super) struct ValueIdentity;
}

pub(super) struct JsonText<'a> {
    pub source: &'a str,
    /// Each is counted twice, for its strings and its list of children.
    entries: Metered<Vec<TextValue<'a>>, 2>,
    /// The end of the last value or key that could be read, or of the text if it is JSON.
    pub read_up_to: usize,
    pub repeated_keys: Vec<Flaw>,
    /// Why the text is not JSON, if it is not.
    pub breakage: Option<Flaw>,
}

pub(super) struct TextValue<'a> {
    pub value: Value<'a>,
    /// That of an array or object that is never closed reaches to the end of the text.
    pub span: Range<usize>,
    pub role: ValueRole,
    /// An array's items, or an object's values but for those under a repeated key.
    pub children: Vec<ValueId>,
    /// There is none if it is open what the value is: it is not closed, or a key in it is repeated.
    pub identity: Option<ValueIdentity>,
}

#[derive(Clone, Copy)]
pub(super) enum ValueRole {
    Root,
    Item { array: ValueId, index: usize },
    Key { object: ValueId },
    Member { object: ValueId, key: ValueId },
}

impl<'a> JsonText<'a> {
    const ROOT: ValueId = ValueId(0);

    pub fn read(source: &'a str, limits: &Limits) -> Result<Self> {
        let text = Self {
            source,
            entries: Metered::default(),
            read_up_to: 0,
            repeated_keys: Vec::new(),
            breakage: None,
        };
        let json = Jiter::new(source.as_bytes());
        let mut reader = TextReader {
            text,
            json,
            limits,
            budget: limits.compile_budget(),
            open: Vec::new(),
            forms: Metered::default(),
        };
        match reader.document() {
            Ok(()) => reader.text.read_up_to = source.len(),
            Err(ReadFailure::Json(error)) => reader.text.breakage = Some(reader.breakage(&error)),
            Err(ReadFailure::Limit(error)) => return Err(error.within("the text")),
        }
        Ok(reader.text)
    }

    /// `None` if not even the start of a value could be read.
    pub fn root(&self) -> Option<ValueId> {
        (!self.entries.is_empty()).then_some(Self::ROOT)
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = ValueId> {
        (0..self.entries.len()).map(ValueId::new)
    }

    pub fn written(&self, value: ValueId) -> &'a str {
        &self.source[self[value].span.clone()]
    }

    /// The key of a member's value.
    pub fn key(&self, member: ValueId) -> ValueId {
        let ValueRole::Member { key, .. } = self[member].role else {
            unreachable!("it is a member")
        };
        key
    }

    /// What the key of a member's value says.
    pub fn name(&self, member: ValueId) -> &str {
        self.string(self.key(member))
    }

    pub fn string(&self, key: ValueId) -> &str {
        let Value::String(name) = &self[key].value else { unreachable!("a key is a string") };
        name
    }

    /// That of a key is its object's.
    pub fn pointer(&self, mut value: ValueId) -> String {
        let mut segments = Vec::new();
        while value != Self::ROOT {
            value = match self[value].role {
                ValueRole::Item { array, index } => {
                    segments.push(format!("/{index}"));
                    array
                }
                ValueRole::Member { object, key } => {
                    let name = self.string(key).replace('~', "~0").replace('/', "~1");
                    segments.push(format!("/{name}"));
                    object
                }
                ValueRole::Key { object } => object,
                ValueRole::Root => Self::ROOT,
            };
        }
        segments.into_iter().rev().collect()
    }
}

impl<'a> Index<ValueId> for JsonText<'a> {
    type Output = TextValue<'a>;

    fn index(&self, value: ValueId) -> &TextValue<'a> {
        &self.entries[value.index()]
    }
}

/// A value with all of its spelling taken away.
#[derive(PartialEq, Eq, Hash)]
enum CanonicalValue {
    Keyword(Option<bool>),
    Number(Decimal),
    String(String),
    Array(Vec<ValueIdentity>),
    /// Sorted.
    Object(Vec<(ValueIdentity, ValueIdentity)>),
}

enum ReadFailure {
    Json(JiterError),
    Limit(Error),
}

impl From<JiterError> for ReadFailure {
    fn from(error: JiterError) -> Self {
        Self::Json(error)
    }
}

struct TextReader<'a, 'l> {
    text: JsonText<'a>,
    json: Jiter<'a>,
    limits: &'l Limits,
    budget: Budget,
    /// The arrays and objects being read, outermost first.
    open: Vec<ValueId>,
    forms: Metered<IndexSet<CanonicalValue, RandomState>>,
}

impl<'a> TextReader<'a, '_> {
    fn document(&mut self) -> Result<(), ReadFailure> {
        let peek = self.json.peek()?;
        self.value(peek, ValueRole::Root, true)?;
        Ok(self.json.finish()?)
    }

    /// Unless the value `counts`, it is left out of its parent's children.
    fn value(&mut self, peek: Peek, role: ValueRole, counts: bool) -> Result<(), ReadFailure> {
        self.limits.admit_depth(self.open.len()).map_err(ReadFailure::Limit)?;
        self.budget.spend(WORK_PER_VALUE).map_err(ReadFailure::Limit)?;
        let (source, start) = (self.text.source, self.json.current_index());
        let value = match peek {
            Peek::Null => self.json.known_null().map(|()| Value::Null)?,
            Peek::True | Peek::False => Value::Bool(self.json.known_bool(peek)?),
            Peek::String => Value::String(self.json.known_str()?.to_owned().into()),
            Peek::Array => Value::Array,
            Peek::Object => Value::Object,
            _ => Value::Number(&source[start..start + self.json.known_number_bytes(peek)?.len()]),
        };
        let is_at_end = self.json.current_index() == source.len();
        if matches!(value, Value::Number(_)) && is_at_end && !self.open.is_empty() {
            // The cut may have taken some of its digits.
            return Ok(());
        }
        let id = self.push(value, start, role);
        if let Some(parent) = self.open.last().filter(|_| counts) {
            self.text.entries[parent.index()].children.push(id);
        }
        self.open.push(id);
        let is_settled = match peek {
            Peek::Array => self.items(id).map(|()| true)?,
            Peek::Object => self.members(id)?,
            _ => true,
        };
        self.open.pop();
        self.close(id, self.json.current_index(), is_settled);
        Ok(())
    }

    fn items(&mut self, array: ValueId) -> Result<(), ReadFailure> {
        let mut next = self.json.known_array()?;
        while let Some(peek) = next {
            let index = self.text[array].children.len();
            self.value(peek, ValueRole::Item { array, index }, true)?;
            next = self.json.array_step()?;
        }
        Ok(())
    }

    /// Returns whether the keys all differ.
    fn members(&mut self, object: ValueId) -> Result<bool, ReadFailure> {
        let (mut seen, mut all_differ) = (HashSet::default(), true);
        let mut before = self.json.current_index();
        let mut next = self.json.known_object()?.map(str::to_owned);
        while let Some(name) = next {
            let key = self.key(object, name, before);
            let is_new = seen.insert(self.text[key].identity);
            if !is_new {
                all_differ = false;
                self.note_repeat(object, key);
            }
            let peek = self.json.peek()?;
            self.value(peek, ValueRole::Member { object, key }, is_new)?;
            before = self.json.current_index();
            next = self.json.next_key()?.map(str::to_owned);
        }
        Ok(all_differ)
    }

    /// Adds the key that has just been read from `before` on, with the punctuation around it.
    fn key(&mut self, object: ValueId, name: String, before: usize) -> ValueId {
        let read = &self.text.source[before..self.json.current_index()];
        let (first, last) = read.find('"').zip(read.rfind('"')).expect("a key has quotes");
        let key = self.push(Value::String(name.into()), before + first, ValueRole::Key { object });
        self.close(key, before + last + 1, true);
        key
    }

    fn note_repeat(&mut self, object: ValueId, key: ValueId) {
        let message = format!("{} occurs more than once", wording::key(self.text.string(key)));
        let known = &mut self.text.repeated_keys;
        let is_known = known.iter().any(|it| it.value == object && it.message == message);
        if known.len() < MOST_MISMATCHES && !is_known {
            known.push(Flaw { value: object, message });
        }
    }

    fn push(&mut self, value: Value<'a>, start: usize, role: ValueRole) -> ValueId {
        let span = start..self.text.source.len();
        self.text.entries.push(TextValue {
            value,
            span,
            role,
            children: Vec::new(),
            identity: None,
        });
        ValueId::new(self.text.entries.len() - 1)
    }

    fn close(&mut self, value: ValueId, end: usize, is_settled: bool) {
        let form = self.form(value).filter(|_| is_settled);
        self.text.read_up_to = end;
        let entry = &mut self.text.entries[value.index()];
        entry.span.end = end;
        entry.identity = form.map(|form| ValueIdentity::new(self.forms.insert_full(form).0));
    }

    fn form(&self, value: ValueId) -> Option<CanonicalValue> {
        let (text, children) = (&self.text, self.text[value].children.iter());
        Some(match &text[value].value {
            Value::Null => CanonicalValue::Keyword(None),
            Value::Bool(truth) => CanonicalValue::Keyword(Some(*truth)),
            Value::Number(written) => CanonicalValue::Number(Decimal::parse(written)?),
            Value::String(string) => CanonicalValue::String(string.to_string()),
            Value::Array => {
                CanonicalValue::Array(children.map(|&it| text[it].identity).collect::<Option<_>>()?)
            }
            Value::Object => {
                let member = |&it: &ValueId| text[text.key(it)].identity.zip(text[it].identity);
                let mut members: Vec<_> = children.map(member).collect::<Option<_>>()?;
                members.sort_unstable();
                CanonicalValue::Object(members)
            }
        })
    }

    fn breakage(&self, error: &JiterError) -> Flaw {
        use JsonErrorType as Cause;

        let source = self.text.source;
        let innermost = self.open.last().copied();
        let place = Location::in_text(source, error.index);
        let message = match &error.error_type {
            _ if source.is_empty() => "the text is empty".to_owned(),
            JiterErrorType::JsonError(cause) => match cause {
                Cause::EofWhileParsingString => "the text ends inside a string".to_owned(),
                Cause::EofWhileParsingList
                | Cause::EofWhileParsingObject
                | Cause::EofWhileParsingValue => match innermost.map(|it| &self.text[it].value) {
                    Some(Value::Array) => "the text ends before the array is closed".to_owned(),
                    Some(_) => "the text ends before the object is closed".to_owned(),
                    None => "the text ends before its value does".to_owned(),
                },
                Cause::TrailingCharacters => format!("more text follows the value, at {place}"),
                Cause::NumberOutOfRange => format!("a number is too long to read, at {place}"),
                Cause::LoneLeadingSurrogateInHexEscape | Cause::UnexpectedEndOfHexEscape => {
                    format!("a string has a lone surrogate, at {place}")
                }
                _ => format!("the text is not JSON: {cause}, at {place}"),
            },
            JiterErrorType::WrongType { .. } => format!("the text is not JSON, at {place}"),
        };
        Flaw { value: innermost.unwrap_or(JsonText::ROOT), message }
    }
}
