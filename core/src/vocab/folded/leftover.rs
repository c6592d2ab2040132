//! What the scan of a folded trie leaves of the tokens, kept as places in that trie.

use std::hash::BuildHasher;
use std::sync::Arc;

use super::FoldedTrie;
use crate::util::{ByteSet, sort_distinct};
use crate::vocab::{Stage, Surplus};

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
