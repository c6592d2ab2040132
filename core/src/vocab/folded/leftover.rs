//! What the scan of a folded trie leaves of the tokens, kept as places in that trie.
//!
//! Near the end of `.{1,200}` most tokens outlast the pattern. Copying what is left of them all takes
//! tens of milliseconds, and what follows in the grammar seldom has a use for more than a few. So it
//! is put off until it is known which.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use super::{FoldedTrie, UnfoldedExit};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::limits::Budget;
use crate::regex::Regex;
use crate::util::{ByteSet, sort_distinct};
use crate::vocab::{ScanCache, Surplus};

/// How many exits are sifted for one unit of work.
const EXITS_PER_UNIT: usize = 32;

/// A pattern that was read.
#[derive(Clone)]
pub(crate) struct Stage {
    pub term: Regex,
    pub lexing: Lexing,
}

impl Stage {
    /// What comes of leaving other tokens at the start of a suffix. Under longest match they may end
    /// elsewhere, and a part of the exits does not tell.
    pub fn surplus_after(stages: &[Self]) -> Surplus {
        let ends_anywhere = stages.iter().all(|stage| stage.lexing == Lexing::Any);
        if ends_anywhere { Surplus::Harmless } else { Surplus::Harmful }
    }
}

/// The pattern dies at the node `dead`. Its lexeme ends just before `way`, which is that node or
/// one above it.
///
/// Where a surplus is harmless, `dead` is always `way`: each place is named once, for all its tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FoldedExit {
    pub dead: u32,
    pub way: u32,
}

/// Where a pattern ends in the tokens that outlast it.
#[derive(Default, PartialEq, Eq, Hash)]
pub(crate) struct FoldedExits {
    pub exits: Vec<FoldedExit>,
    /// If those only name places, the nodes below them at which the pattern dies. The other tokens
    /// at such a place are allowed anyway.
    pub deaths: Vec<u32>,
}

impl FoldedExits {
    pub fn add(&mut self, other: Self) {
        self.exits.extend(other.exits);
        self.deaths.extend(other.deaths);
        self.sort();
    }

    /// Those who read the lists rely on their being sorted and distinct.
    pub fn sort(&mut self) {
        sort_distinct!(self.exits);
        sort_distinct!(self.deaths);
    }

    pub fn bytes(&self) -> usize {
        self.exits.capacity() * size_of::<FoldedExit>() + self.deaths.capacity() * size_of::<u32>()
    }
}

/// A nonempty suffix set. Two are equal if they have the same exits from the same trie in memory.
pub(crate) struct FoldedLeftover {
    pub trie: Arc<FoldedTrie>,
    pub ends: FoldedExits,
    /// What was read of the trie's view, in order. They give the same set in a finer alphabet.
    pub stages: Vec<Stage>,
    /// Of all that makes two equal.
    pub(in crate::vocab) digest: u64,
}

impl FoldedLeftover {
    pub fn new(trie: &Arc<FoldedTrie>, ends: FoldedExits, stages: Vec<Stage>) -> Option<Self> {
        let digest = foldhash::fast::FixedState::default().hash_one((Arc::as_ptr(trie), &ends));
        (!ends.exits.is_empty()).then(|| Self { trie: Arc::clone(trie), ends, stages, digest })
    }

    /// At least the bytes that its suffixes start with.
    pub fn first_bytes(&self) -> ByteSet {
        let mut bytes = ByteSet::EMPTY;
        self.ends.exits.iter().for_each(|exit| bytes |= *self.trie.first_bytes(exit.way));
        bytes
    }

    pub fn surplus(&self) -> Surplus {
        Stage::surplus_after(&self.stages)
    }

    /// The exits whose suffixes start with one of the bytes `first`, in a few lists.
    pub fn exits_with(
        &self,
        first: &ByteSet,
        cache: &ScanCache,
        budget: &mut Budget,
    ) -> Result<Vec<Vec<UnfoldedExit>>> {
        let parts = self.trie.unfold(&self.ends, first, cache, budget)?;
        budget.spend(parts.iter().map(|part| part.len()).sum::<usize>() / EXITS_PER_UNIT)?;
        let is_wanted = |exit: &UnfoldedExit| first.contains(exit.first_byte);
        Ok(parts.iter().map(|part| part.iter().copied().filter(is_wanted).collect()).collect())
    }

    /// Without the trie.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.ends.bytes() + size_of_val(&self.stages[..])
    }
}

impl Hash for FoldedLeftover {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl PartialEq for FoldedLeftover {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || Arc::ptr_eq(&self.trie, &other.trie)
                && self.surplus() == other.surplus()
                && self.ends == other.ends
    }
}

impl Eq for FoldedLeftover {}
