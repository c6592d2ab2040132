//! What the scan of a folded trie leaves of the tokens, kept as places in that trie.
//!
//! Near the end of `.{1,200}` most tokens outlast the pattern. Copying what is left of them into a
//! [`remainder`](crate::vocab::remainder) takes tens of milliseconds, and what follows in the grammar seldom
//! has a use for more than a few. So it is put off until it is known which.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use super::FoldedTrie;
use crate::grammar::Lexing;
use crate::regex::Regex;
use crate::util::ByteSet;
use crate::vocab::Surplus;

/// The pattern dies at the node `dead`. Its lexeme ends just before `way`, which is that node or
/// one above it.
///
/// Where a surplus is harmless, `dead` is always `way`: each place is named once, for all its tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FoldedExit {
    pub dead: u32,
    pub way: u32,
}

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

/// A nonempty suffix set. Two are equal if they have the same exits from the same trie in memory.
pub(crate) struct Leftover {
    pub trie: Arc<FoldedTrie>,
    /// Sorted and distinct.
    pub exits: Box<[FoldedExit]>,
    /// What was read of the trie's view, in order. They give the same set in a finer alphabet.
    pub stages: Vec<Stage>,
    /// Of all that makes two equal.
    digest: u64,
}

impl Leftover {
    pub fn new(trie: &Arc<FoldedTrie>, exits: Vec<FoldedExit>, stages: Vec<Stage>) -> Option<Self> {
        let digest = foldhash::fast::FixedState::default().hash_one((Arc::as_ptr(trie), &exits));
        let (trie, exits) = (Arc::clone(trie), exits.into_boxed_slice());
        (!exits.is_empty()).then_some(Self { trie, exits, stages, digest })
    }

    /// Gives equal sets the same place in a sorted list.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// At least the bytes that its suffixes start with.
    pub fn first_bytes(&self) -> ByteSet {
        let mut bytes = ByteSet::EMPTY;
        self.exits.iter().for_each(|exit| bytes |= *self.trie.first_bytes(exit.way));
        bytes
    }

    pub fn surplus(&self) -> Surplus {
        Stage::surplus_after(&self.stages)
    }

    /// Without the trie.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.exits) + size_of_val(&self.stages[..])
    }
}

impl PartialEq for Leftover {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || Arc::ptr_eq(&self.trie, &other.trie)
                && self.surplus() == other.surplus()
                && self.exits == other.exits
    }
}

impl Eq for Leftover {}

impl Hash for Leftover {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}
