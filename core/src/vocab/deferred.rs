//! Left-over suffixes that are copied into a trie only when some terminal can read them.
//!
//! A name ends inside `café`, and a number below 100 inside `123`. A thousand tokens are like each, and
//! hardly any grammar has a terminal that can start with what is left. Not to copy them takes a quarter
//! off the first mask of a programming language.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::remainder::{self, ExitWay};
use super::{Trie, View, Vocab};
use crate::util::ByteSet;

/// About what the copy of a suffix takes.
const BYTES_PER_COPY: usize = 100;

/// A nonempty suffix set with no token twice. Two are equal if they have the same exits from the same
/// trie in memory.
pub(crate) struct Deferred {
    pub trie: Arc<Trie>,
    pub first_bytes: ByteSet,
    /// Of all that makes two equal.
    pub(super) digest: u64,
    ways: Box<[ExitWay]>,
    tokens: usize,
    copy: OnceLock<View>,
}

impl Deferred {
    pub(super) fn new(trie: &Arc<Trie>, ways: Vec<ExitWay>) -> Self {
        Self {
            trie: Arc::clone(trie),
            first_bytes: ways.iter().map(|way| trie.label(way.child)).collect(),
            digest: foldhash::fast::FixedState::default().hash_one((Arc::as_ptr(trie), &ways)),
            tokens: ways.iter().map(|way| trie.span_from(way.dead).len()).sum(),
            ways: ways.into(),
            copy: OnceLock::new(),
        }
    }

    /// `vocab` must be the one that its tokens are of.
    pub fn view(&self, vocab: &Vocab) -> &View {
        self.copy.get_or_init(|| {
            let copy = remainder::copy(&remainder::suffixes_on(&self.ways, &self.trie), vocab);
            View::below(&vocab.scans().intern_trie(copy), Trie::ROOT)
        })
    }

    /// With the copy, which any grammar may make later.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.ways[..]) + self.tokens * BYTES_PER_COPY
    }
}

impl Hash for Deferred {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl PartialEq for Deferred {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || Arc::ptr_eq(&self.trie, &other.trie) && self.ways == other.ways
    }
}

impl Eq for Deferred {}
