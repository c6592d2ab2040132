//! Follows JSON text from within one container until that closes, and keeps what must not recur.
//!
//! The parser judges the syntax, so a reader only tells strings, scalars and brackets apart. It gives
//! up on a byte that no JSON has.
//!
//! An item that is a container is compared by its fingerprint, once it is closed. Before that it is
//! *watched*, until it shows a key or scalar that no earlier item had, or outgrows them all.

use super::container::{Container, Digest, RepeatSpan};
use super::outlook::Trace;
use super::seen::{Cursor, SeenWords};
use super::word::{self, Rope, Word, WordDecoder};
use crate::error::Result;
use crate::grammar::Supply;
use crate::limits::Budget;
use crate::parser::Begun;
use crate::util::{ByteSet, Chain, Fingerprint, Fingerprinter};

#[derive(Clone)]
pub(super) struct Reader {
    innermost: Container,
    outer: Chain<Container>,
    scalar: Option<Scalar>,
    /// A key or item that ended with the last byte. The next shows whether it had to differ.
    ended: Option<Ended>,
    /// The supply of the key that is open or has just ended, if it may have to differ.
    open_key: Option<Supply>,
    /// Every key and scalar within an item of an open set.
    parts: SeenWords,
    /// How many keys and values have begun.
    count: u64,
    /// That count at the last key or scalar that was not among the parts.
    last_new_part: u64,
    /// At least the first bytes of the words that are kept or being written in any container.
    leads: ByteSet,
}

#[derive(Clone)]
struct Scalar {
    decoder: WordDecoder,
    /// Where its word stands among those that it might repeat, while it starts one.
    cursor: Option<Cursor>,
    /// Whether it is a key or item that may have to differ.
    is_compared: bool,
    /// Its word so far, if that will be needed.
    word: Option<Rope>,
}

#[derive(Clone)]
struct Ended {
    word: Word,
    is_repeat: bool,
}

/// Where a key is due, or has only its opening quote: all that decides whether it can be a new one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct KeyOutset {
    /// The address of the object's set of keys, which tells sets apart while they are kept.
    seen: usize,
    is_quoted: bool,
}

impl Reader {
    /// The reader after `byte`, if that began a key or a set.
    pub fn begin(byte: u8, begun: Begun) -> Option<Self> {
        let mut reader = Self {
            innermost: begun.set.map_or_else(Container::object, |it| Container::array(Some(it))),
            outer: Chain::default(),
            scalar: None,
            ended: None,
            open_key: None,
            parts: SeenWords::default(),
            count: 0,
            last_new_part: 0,
            leads: ByteSet::EMPTY,
        };
        (begun.set.is_some() || reader.read(byte, begun)).then_some(reader)
    }

    /// Ends a number or keyword that `byte` is no part of. Returns whether a repeat ends before it.
    #[inline]
    pub fn prepare_for(&mut self, byte: u8) -> bool {
        if self.scalar.as_ref().is_some_and(|it| it.decoder.ends_before(byte)) {
            self.end_scalar();
        }
        self.has_just_repeated()
    }

    /// Reads a byte that it was [prepared for](Self::prepare_for), with which the parser has `begun`
    /// some roles. Returns false if there is nothing left to follow.
    #[inline]
    pub fn read(&mut self, byte: u8, begun: Begun) -> bool {
        if let Some(scalar) = &self.scalar {
            let decoder = scalar.decoder;
            return self.decode(|emit| decoder.after(byte, &mut |it| emit(it)));
        }
        if let Some(Ended { word, .. }) = self.ended.take()
            && !self.keep(&word, begun)
        {
            return false;
        }
        match byte {
            b',' => self.innermost.awaits_member = true,
            b'[' => self.open(Container::array(begun.set)),
            b'{' => self.open(Container::object()),
            b']' | b'}' => return self.close(),
            _ if byte == b':' || word::WHITE_SPACE.contains(&byte) => {}
            _ => return self.begin_scalar(byte, begun.key),
        }
        true
    }

    /// Reads characters that need no escape, [in a new string](Self::is_in_new_string).
    #[inline]
    pub fn lengthen(&mut self, bytes: &[u8]) {
        if let Some(Scalar { word: Some(word), .. }) = &mut self.scalar {
            bytes.iter().for_each(|&byte| word.push(byte));
        }
    }

    /// Keeps the key or item that has ended, if some reading needs later ones to differ from it.
    /// Returns whether the reader has anything to remember.
    fn keep(&mut self, word: &[u8], begun: Begun) -> bool {
        self.open_key = None;
        match begun.after_key.or(begun.after_item.then_some(Supply::ANY_STRING)) {
            Some(supply) => {
                self.leads.insert(word[0]);
                self.innermost.record(word, supply);
            }
            None if self.innermost.is_set => self.innermost.stop_comparing(),
            None => {}
        }
        !self.outer.is_empty() || !self.innermost.seen.is_empty()
    }

    fn open(&mut self, mut inner: Container) {
        self.count += 1;
        let outer = &self.innermost;
        inner.began_at = self.count;
        inner.digest = (outer.is_set || outer.digest.is_some()).then_some(Digest::EMPTY);
        inner.is_in_set |= outer.is_in_set;
        inner.spare_outside = outer.spare_outside.min(outer.spare(None));
        if self.is_watching() {
            inner.watch = outer.watch;
        }
        if outer.is_set {
            self.leads.insert(inner.tag());
            if outer.largest_item > 0 {
                let until = inner.watch.until.max(self.count + outer.largest_item);
                inner.watch = RepeatSpan { since: self.count, until };
            }
        }
        self.innermost.awaits_member = false;
        self.outer.push(std::mem::replace(&mut self.innermost, inner));
    }

    fn close(&mut self) -> bool {
        let Some(outer) = self.outer.pop() else { return false };
        let closed = std::mem::replace(&mut self.innermost, outer);
        let Some(word) = closed.word() else {
            self.parts = SeenWords::default();
            return true;
        };
        self.innermost.add_to_digest(&word);
        if self.innermost.is_set {
            let size = self.count + 1 - closed.began_at;
            self.innermost.largest_item = self.innermost.largest_item.max(size);
            self.end_member(word);
        }
        true
    }

    fn begin_scalar(&mut self, byte: u8, key: Option<Supply>) -> bool {
        self.count += 1;
        self.open_key = key;
        self.innermost.awaits_member = false;
        let is_compared = key.is_some() || self.innermost.is_set;
        // While an item is watched, a word that is no part of an earlier one is new at every level.
        let cursor = match self.is_watching() {
            true => self.parts.start(),
            false => self.innermost.seen.start().filter(|_| is_compared),
        };
        let word = (is_compared || self.innermost.digest.is_some()).then(Rope::default);
        self.scalar = Some(Scalar { decoder: WordDecoder::Keyword, cursor, is_compared, word });
        self.decode(|emit| WordDecoder::begin(byte, &mut |it| emit(it)))
    }

    /// Moves the open scalar on by `step`, which emits bytes of its word and gives its next decoder.
    #[inline]
    fn decode(&mut self, step: impl FnOnce(&mut dyn FnMut(u8)) -> Option<WordDecoder>) -> bool {
        let Some(scalar) = &mut self.scalar else { return false };
        let is_item = self.innermost.is_set;
        let Some(decoder) = step(&mut |byte| {
            scalar.cursor = scalar.cursor.take().and_then(|cursor| cursor.after(byte));
            if let Some(word) = &mut scalar.word {
                if is_item && word.is_empty() {
                    self.leads.insert(byte);
                }
                word.push(byte);
            }
        }) else {
            return false;
        };
        scalar.decoder = decoder;
        // Unless an item is watched, nothing looks at this.
        if scalar.cursor.is_none() {
            self.last_new_part = self.count;
        }
        if decoder == WordDecoder::Closed {
            self.end_scalar();
        }
        true
    }

    fn end_scalar(&mut self) {
        let Some(Scalar { decoder, is_compared, word: Some(mut word), .. }) = self.scalar.take()
        else {
            return;
        };
        decoder.finish(&mut |byte| word.push(byte));
        let word = word.join();
        if self.innermost.digest.is_some() {
            if !self.parts.contains(&word) {
                self.last_new_part = self.count;
                self.parts.insert(&word);
            }
            self.innermost.add_to_digest(&word);
        }
        if is_compared {
            self.end_member(word);
        }
    }

    fn end_member(&mut self, word: Word) {
        self.ended = Some(Ended { is_repeat: self.innermost.seen.contains(&word), word });
    }
}

/// What the reader knows of the text ahead.
impl Reader {
    /// Whether nothing that is being written, or is due, can turn out to be a repeat. That lasts at
    /// least until the next comma.
    #[inline]
    pub fn is_clear(&self) -> bool {
        !self.follows_a_value() && !self.is_watching()
    }

    pub fn has_seen_nothing(&self) -> bool {
        self.innermost.seen.is_empty() && self.outer.iter().all(|it| it.seen.is_empty())
    }

    #[inline]
    pub fn follows_a_value(&self) -> bool {
        match &self.scalar {
            Some(scalar) => scalar.cursor.is_some(),
            None if self.innermost.awaits_member => !self.innermost.seen.is_empty(),
            None => self.has_just_repeated(),
        }
    }

    /// Whether some open container is an item that may turn out to be a repeat.
    #[inline]
    pub fn is_watching(&self) -> bool {
        let RepeatSpan { since, until } = self.innermost.watch;
        self.last_new_part < since && self.count <= until
    }

    /// Whether a text is dead only once it has closed a repeated string, which it has not.
    #[inline]
    pub fn has_free_choice(&self) -> bool {
        self.takes_any_string() && !self.has_just_repeated()
    }

    pub fn takes_any_string(&self) -> bool {
        self.innermost.takes_any_string()
    }

    fn has_just_repeated(&self) -> bool {
        self.ended.as_ref().is_some_and(|it| it.is_repeat)
    }

    /// Whether white space would leave everything as it is.
    pub fn is_in_gap(&self) -> bool {
        self.scalar.is_none() && !self.has_just_repeated()
    }

    pub fn is_in_string(&self) -> bool {
        matches!(self.scalar, Some(Scalar { decoder: WordDecoder::String(_), .. }))
    }

    /// Whether it is in a string, where a character that needs no escape can only lengthen the word.
    #[inline]
    pub fn is_in_new_string(&self) -> bool {
        matches!(self.scalar, Some(Scalar { decoder: WordDecoder::PLAIN_STRING, .. }))
            && self.is_clear()
            && !self.awaits_lead()
    }

    pub fn keeps_word(&self) -> bool {
        matches!(self.scalar, Some(Scalar { word: Some(_), .. }))
    }

    /// Whether a key that may have to differ is open, or has just ended.
    pub fn is_at_key(&self) -> bool {
        self.open_key.is_some()
    }

    /// `None` within a set too, where more than the keys matters.
    pub fn key_outset(&self) -> Option<KeyOutset> {
        let is_quoted = match &self.scalar {
            None if self.innermost.awaits_member => false,
            Some(Scalar { decoder: WordDecoder::PLAIN_STRING, word: Some(word), .. })
                if word.is_empty() && self.is_at_key() =>
            {
                true
            }
            _ => return None,
        };
        let seen = self.innermost.seen.address().filter(|_| !self.is_in_set())?;
        Some(KeyOutset { seen, is_quoted })
    }

    pub fn seen_between_values(&self) -> Option<usize> {
        let is_between = !self.is_at_key() && !self.is_in_set() && self.ended.is_none();
        is_between.then(|| self.innermost.seen.address().unwrap_or(0))
    }

    pub fn is_in_set(&self) -> bool {
        self.innermost.is_in_set
    }

    /// Whether an item of a set is due or open, and the first byte of its word is still to come.
    pub fn awaits_lead(&self) -> bool {
        let is_blank = |scalar: &Scalar| scalar.word.as_ref().is_some_and(Rope::is_empty);
        self.innermost.is_set && self.scalar.as_ref().map_or(self.innermost.awaits_member, is_blank)
    }

    pub fn leads(&self) -> &ByteSet {
        &self.leads
    }

    /// How many more keys or items there surely are: in the innermost container, and in all others.
    pub fn spare(&self) -> (u32, u32) {
        (self.innermost.spare(self.open_key), self.innermost.spare_outside)
    }

    /// The open scalar, if it is the start of a word that it must not become.
    pub fn trace(&self) -> Option<Trace> {
        let Scalar { decoder, cursor, .. } = self.scalar.as_ref()?;
        Some(Trace { decoder: *decoder, cursor: cursor.clone()? })
    }

    /// Where a string that began now would stand among the words that it must not become.
    pub fn next_trace(&self) -> Option<Trace> {
        Some(Trace { decoder: WordDecoder::PLAIN_STRING, cursor: self.innermost.seen.start()? })
    }

    /// At least the bytes that a reader which is not clear can read and still not be, or that follow
    /// a repeat.
    pub fn risky_bytes(&self) -> ByteSet {
        self.trace().map_or(ByteSet::ALL, |trace| trace.risky_bytes())
    }

    /// Where a member is due within an item of a set: what the open items hold so far. Texts that
    /// differ only in spelling or in the order of keys have the same.
    pub fn contents(&self, budget: &mut Budget) -> Result<Option<Fingerprint>> {
        if !self.innermost.awaits_member || self.innermost.digest.is_none() {
            return Ok(None);
        }
        let mut contents = Fingerprinter::new();
        let open = [&self.innermost].into_iter().chain(self.outer.iter());
        for digest in open.map_while(|it| it.digest) {
            budget.spend(1)?;
            digest.write_to(&mut contents);
        }
        Ok(Some(contents.finish()))
    }
}
