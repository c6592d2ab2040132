//! What a scan leaves of the tokens, kept as the places where its pattern can end.
//!
//! Near the end of `.{1,200}` most tokens outlast the pattern, and a text that may end anywhere leaves
//! each such token once for every character. Copying all that into a [`remainder`](super::remainder)
//! takes tens of milliseconds, and what follows in the grammar seldom has a use for more than a few.
//! So it is put off until it is known which.

use std::hash::{BuildHasher, Hash, Hasher};

use super::{Exit, FoldedLeftover, ScanCache, Surplus, View};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::limits::Budget;
use crate::regex::Regex;
use crate::util::ByteSet;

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

/// An exit from a view itself, and not from a folded trie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct UnfoldedExit {
    pub exit: Exit,
    /// Of what is left.
    pub first_byte: u8,
    /// Whether the dead node is at the end of a symbol, and not within one.
    pub is_whole: bool,
}

/// A suffix set that is not empty.
#[derive(PartialEq, Eq)]
pub(crate) enum Leftover {
    Folded(FoldedLeftover),
    Listed(ListedLeftover),
}

impl Leftover {
    /// The view that was scanned.
    pub fn view(&self) -> &View {
        match self {
            Self::Folded(folded) => &folded.trie.view,
            Self::Listed(listed) => &listed.view,
        }
    }

    /// What was read of that view, in order.
    pub fn stages(&self) -> &[Stage] {
        match self {
            Self::Folded(folded) => &folded.stages,
            Self::Listed(listed) => std::slice::from_ref(&listed.stage),
        }
    }

    pub fn surplus(&self) -> Surplus {
        Stage::surplus_after(self.stages())
    }

    /// At least the bytes that its suffixes start with.
    pub fn first_bytes(&self) -> ByteSet {
        match self {
            Self::Folded(folded) => folded.first_bytes(),
            Self::Listed(listed) => listed.exits.iter().map(|exit| exit.first_byte).collect(),
        }
    }

    /// The exits whose suffixes start with one of the bytes `first`, in a few lists.
    pub fn exits_with(
        &self,
        first: &ByteSet,
        cache: &ScanCache,
        budget: &mut Budget,
    ) -> Result<Vec<Vec<UnfoldedExit>>> {
        let unfolded;
        let parts: Vec<&[UnfoldedExit]> = match self {
            Self::Folded(FoldedLeftover { trie, ends, .. }) => {
                unfolded = trie.unfold(ends, first, cache, budget)?;
                unfolded.iter().map(|part| &part[..]).collect()
            }
            Self::Listed(listed) => vec![&listed.exits],
        };
        budget.spend(parts.iter().map(|part| part.len()).sum::<usize>() / EXITS_PER_UNIT)?;
        let is_wanted = |exit: &UnfoldedExit| first.contains(exit.first_byte);
        Ok(parts.iter().map(|part| part.iter().copied().filter(is_wanted).collect()).collect())
    }

    /// Gives equal sets the same place in a sorted list.
    pub fn digest(&self) -> u64 {
        match self {
            Self::Folded(folded) => folded.digest,
            Self::Listed(listed) => listed.digest,
        }
    }

    /// Without the tries.
    pub fn bytes(&self) -> usize {
        let exits = match self {
            Self::Folded(folded) => folded.ends.bytes(),
            Self::Listed(listed) => size_of_val(&*listed.exits),
        };
        size_of::<Self>() + exits + size_of_val(self.stages())
    }
}

impl Hash for Leftover {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest().hash(state);
    }
}

/// What a pattern that may end at any match leaves of a view. Two are equal if their exits are.
pub(crate) struct ListedLeftover {
    view: View,
    stage: Stage,
    exits: Box<[UnfoldedExit]>,
    digest: u64,
}

impl ListedLeftover {
    pub fn new(view: View, term: Regex, exits: Vec<UnfoldedExit>) -> Self {
        let digest = foldhash::fast::FixedState::default().hash_one((&view, &exits));
        Self { view, stage: Stage { term, lexing: Lexing::Any }, exits: exits.into(), digest }
    }
}

impl PartialEq for ListedLeftover {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.view == other.view && self.exits == other.exits
    }
}

impl Eq for ListedLeftover {}
