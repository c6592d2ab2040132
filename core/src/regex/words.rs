//! A list of strings as one term, so that a derivative narrows a range instead of rebuilding a union.

use std::sync::Arc;

use super::Symbol;
use crate::util::{Fingerprint, Fingerprinter, Held, meter, sort_distinct};

/// What is left of the words `start..end` of a list, which share their first `offset` bytes.
#[derive(Clone, Debug)]
pub(crate) struct Words {
    list: Arc<List>,
    start: u32,
    end: u32,
    offset: u32,
}

#[derive(Debug)]
struct List {
    /// Sorted and distinct. UTF-8 sorts as its scalars do.
    words: Vec<Box<str>>,
    longest: usize,
    bytes: usize,
    fingerprint: Fingerprint,
    _held: Held,
}

impl Words {
    /// Returns `None` if there are no words.
    pub fn new(mut words: Vec<Box<str>>) -> Option<Self> {
        meter::work(words.iter().map(|word| 4 + word.len() / 16).sum());
        sort_distinct!(words);
        let mut digest = Fingerprinter::new();
        words.iter().for_each(|word| digest.bytes(word.as_bytes()));
        let longest = words.iter().map(|word| word.len()).max()?;
        let end = words.len() as u32;
        let bytes = words.iter().map(|word| size_of::<Box<str>>() + word.len()).sum();
        let _held = Held::new(bytes + words.len() * meter::block(1));
        let list = Arc::new(List { words, longest, bytes, fingerprint: digest.finish(), _held });
        Some(Self { list, start: 0, end, offset: 0 })
    }

    pub fn is_nullable(&self) -> bool {
        self.words()[0].len() == self.offset as usize
    }

    /// What is left of each word, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.words().iter().map(|word| &word[self.offset as usize..])
    }

    pub fn contains(&self, text: &str) -> bool {
        self.words().binary_search_by(|word| word[self.offset as usize..].cmp(text)).is_ok()
    }

    /// What stands for the whole list, and the memory that it takes.
    pub fn list_and_bytes(&self) -> (Fingerprint, usize) {
        (self.list.fingerprint, self.list.bytes)
    }

    /// No remainder is longer than this.
    pub fn length_bound(&self) -> u64 {
        (self.list.longest - self.offset as usize) as u64
    }

    /// The remainders after `symbol`, and the last symbol from there on with the same remainders.
    pub fn after(&self, symbol: Symbol) -> (Option<Self>, Symbol) {
        let words = self.words();
        let next = |word: &str| word[self.offset as usize..].chars().next();
        let start = words.partition_point(|word| next(word).map(Symbol::from) < Some(symbol));
        match words.get(start).and_then(|word| next(word)) {
            Some(found) if Symbol::from(found) == symbol => {
                let count = words[start..].partition_point(|word| next(word) == Some(found));
                let start = self.start + start as u32;
                let offset = self.offset + found.len_utf8() as u32;
                let list = Arc::clone(&self.list);
                (Some(Self { list, start, end: start + count as u32, offset }), symbol)
            }
            Some(later) => (None, Symbol::from(later) - 1),
            None => (None, Symbol::MAX),
        }
    }

    /// The remainders after `text`.
    pub fn after_text(&self, text: &str) -> Option<Self> {
        let (words, read) = (self.words(), self.offset as usize);
        let skipped = words.partition_point(|word| word[read..] < *text);
        let count = words[skipped..].partition_point(|word| word[read..].starts_with(text)) as u32;
        let (start, offset) = (self.start + skipped as u32, self.offset + text.len() as u32);
        (count > 0).then(|| Self {
            list: Arc::clone(&self.list),
            start,
            end: start + count,
            offset,
        })
    }

    /// The symbols that the remainders start with, up to the first that is not ASCII.
    pub fn first_symbols(&self) -> impl Iterator<Item = Symbol> {
        let least_from = |symbol: Symbol| match self.after(symbol) {
            (Some(_), _) => Some(symbol),
            (None, until) => until.checked_add(1),
        };
        let next = move |&last: &Symbol| if last < 0x80 { least_from(last + 1) } else { None };
        std::iter::successors(least_from(0), next)
    }

    /// The whole list, and the prefix that was read from it to get here.
    pub(super) fn origin(&self) -> (Self, &str) {
        let end = self.list.words.len() as u32;
        let whole = Self { list: Arc::clone(&self.list), start: 0, end, offset: 0 };
        (whole, &self.words()[0][..self.offset as usize])
    }

    pub(super) fn digest(&self, digest: &mut Fingerprinter) {
        digest.part(self.list.fingerprint);
        digest.pair(self.start, self.offset);
    }

    pub(super) fn words(&self) -> &[Box<str>] {
        &self.list.words[self.start as usize..self.end as usize]
    }
}
