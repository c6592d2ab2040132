//! The keys and items that one sequence must not write again.

use std::sync::Arc;

use smallvec::SmallVec;

use super::bare::{BareReader, ByteOutcome};
use super::reader::{KeyOutset, Reader};
use super::word;
use crate::grammar::BareRole;
use crate::parser::Begun;

/// Persistent: a copy is one reference count. It is empty until the parser begins a key or a set.
///
/// Where a value ends and which container it belongs to follow from the text, and so one reader serves
/// every reading of it. But where JSON is embedded in other text, readings can disagree on which side
/// of a quote is the string. Then there is a reader for each side, and never a third.
#[derive(Clone, Default)]
pub(crate) struct Ledger {
    json: Option<Arc<Readers>>,
    /// For arguments in another style, whose values may hold JSON in turn.
    bare: Option<Arc<BareReader>>,
}

type Readers = SmallVec<[Reader; 1]>;

impl Ledger {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.json.is_none() && self.bare.is_none()
    }

    /// Whether no JSON value that is being written, or is due, can turn out to be a repeat.
    #[inline]
    pub fn is_clear(&self) -> bool {
        self.readers().iter().all(Reader::is_clear)
    }

    /// Whether the key or item that is being written, or is due, is so far the same as an earlier one.
    pub fn follows_a_value(&self) -> bool {
        self.readers().iter().any(Reader::follows_a_value)
            || self.bare_reader().is_some_and(|reader| reader.cursor().is_some())
    }

    /// Whether the next key or item to end is sure to be new, whatever it is.
    pub fn has_seen_nothing(&self) -> bool {
        self.bare.is_none() && self.readers().iter().all(Reader::has_seen_nothing)
    }

    /// Whether every reading of the JSON stands within a string.
    pub fn is_in_string(&self) -> bool {
        self.readers().iter().all(Reader::is_in_string)
    }

    /// A byte that has to come next, though the grammar would take others.
    pub fn forced_byte(&self) -> Option<u8> {
        self.bare_reader()?.forced_byte()
    }

    pub fn has_bare_reader(&self) -> bool {
        self.bare.is_some()
    }

    /// Whether `bytes` only lengthen strings that can no longer be repeats, given that they begin no
    /// terminal. Then they are live, and [`Ledger::lengthen`] reads them.
    #[inline]
    pub fn is_only_lengthened_by(&self, bytes: &[u8]) -> bool {
        let is_plain = |&byte: &u8| word::is_spelled_as_itself(byte);
        self.readers().iter().all(|it| it.is_in_new_string() && bytes.iter().all(is_plain))
            && self.bare_reader().is_none_or(|reader| reader.ignores(bytes))
    }

    /// Whether reading `byte` leaves the ledger as it is, given that it begins no terminal.
    pub(super) fn ignores(&self, byte: u8) -> bool {
        self.is_only_lengthened_by(&[byte]) && !self.readers().iter().any(Reader::keeps_word)
    }

    #[inline]
    pub fn lengthen(&mut self, bytes: &[u8]) {
        let keeps_a_word = |readers: &&mut Arc<Readers>| readers.iter().any(Reader::keeps_word);
        if let Some(readers) = self.json.as_mut().filter(keeps_a_word) {
            Arc::make_mut(readers).iter_mut().for_each(|reader| reader.lengthen(bytes));
        }
    }

    #[inline]
    pub(super) fn readers(&self) -> &[Reader] {
        self.json.as_deref().map_or(&[], |readers| readers)
    }

    #[inline]
    pub(super) fn bare_reader(&self) -> Option<&BareReader> {
        self.bare.as_deref()
    }

    /// The reader that is not clear, if there is just one.
    pub(super) fn only_unclear(&self) -> Option<&Reader> {
        let mut unclear = self.readers().iter().filter(|it| !it.is_clear());
        unclear.next().filter(|_| unclear.next().is_none())
    }

    /// Unless a key or an item that must differ is open: the address of the innermost set of keys, or zero.
    pub(super) fn seen_between_values(&self) -> Option<usize> {
        match (self.readers(), self.bare_reader()) {
            ([], None) => Some(0),
            ([only], None) => only.seen_between_values(),
            _ => None,
        }
    }

    pub(super) fn key_outset(&self) -> Option<KeyOutset> {
        if let [only] = self.readers() { only.key_outset() } else { None }
    }

    /// Comes before the parser reads `byte`. Returns whether a repeated key or item ends before it.
    #[inline]
    pub(super) fn prepare_for(&mut self, byte: u8) -> bool {
        let Some(readers) = &mut self.json else { return false };
        Arc::make_mut(readers).iter_mut().fold(false, |any, it| it.prepare_for(byte) | any)
    }

    /// Comes after the parser has read `byte`. Returns false if that completes a bare repeat.
    #[inline]
    pub(super) fn read(&mut self, byte: u8, begun: Begun) -> bool {
        self.read_json(byte, begun);
        self.bare.is_none() && begun.bare.is_none() || self.read_bare(byte, begun.bare)
    }

    fn read_bare(&mut self, byte: u8, begun: Option<BareRole>) -> bool {
        match self.bare.as_mut().map(|reader| Arc::make_mut(reader).read(byte)) {
            Some(ByteOutcome::Wrong) => return false,
            Some(ByteOutcome::Done) => self.bare = None,
            Some(ByteOutcome::GoesOn) | None => {}
        }
        if let Some(BareRole { style, what, supply }) = begun {
            let reader =
                self.bare.get_or_insert_with(|| BareReader::begin(style, what, byte).into());
            Arc::make_mut(reader).note(what, supply);
        }
        true
    }

    #[inline]
    fn read_json(&mut self, byte: u8, begun: Begun) {
        let mut is_followed = false;
        if let Some(shared) = &mut self.json {
            let readers = Arc::make_mut(shared);
            readers.retain(|reader| {
                let was_in_string = reader.is_in_string();
                let goes_on =
                    reader.read(byte, if was_in_string { Begun::default() } else { begun });
                is_followed |= goes_on && !was_in_string;
                goes_on
            });
            if readers.is_empty() {
                self.json = None;
            }
        }
        if !is_followed && begun.key.or(begun.set).is_some() {
            self.add_reader(byte, begun);
        }
    }

    fn add_reader(&mut self, byte: u8, begun: Begun) {
        if let Some(reader) = Reader::begin(byte, begun) {
            Arc::make_mut(self.json.get_or_insert_default()).push(reader);
        }
    }
}

impl From<BareReader> for Ledger {
    fn from(reader: BareReader) -> Self {
        Self { json: None, bare: Some(reader.into()) }
    }
}
