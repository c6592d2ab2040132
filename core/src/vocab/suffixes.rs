//! Suffix sets: (token, bytes not yet matched) pairs, in whichever of three forms is cheapest.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{FoldedLeftover, SuffixList, View};
use crate::util::ByteSet;

/// The union of some parts.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Suffixes {
    /// The usual form.
    pub views: SmallVec<[View; 1]>,
    /// What the scans of folded tries have left.
    pub leftovers: Vec<Arc<FoldedLeftover>>,
    /// What patterns that may end anywhere have left.
    pub lists: Vec<Arc<SuffixList>>,
}

impl Suffixes {
    pub fn add(&mut self, other: &Self) {
        self.views.extend(other.views.iter().cloned());
        self.leftovers.extend_from_slice(&other.leftovers);
        self.lists.extend_from_slice(&other.lists);
    }

    pub fn is_empty(&self) -> bool {
        self.views.is_empty() && self.leftovers.is_empty() && self.lists.is_empty()
    }

    /// Makes sets with the same parts compare equal, and leaves at most one list.
    pub fn normalize(&mut self) {
        self.views.sort_unstable_by_key(View::identity);
        self.views.dedup();
        self.leftovers.sort_unstable_by_key(|leftover| leftover.digest);
        self.leftovers.dedup();
        if self.lists.len() > 1 {
            let all = self.lists.iter().flat_map(|list| list.suffixes()).copied().collect();
            self.lists = Vec::from_iter(SuffixList::new(all).map(Arc::new));
        }
    }

    /// At least the bytes that its suffixes start with.
    pub fn first_bytes(&self) -> ByteSet {
        let mut first = ByteSet::EMPTY;
        self.views.iter().for_each(|view| first |= view.first_bytes());
        self.leftovers.iter().for_each(|leftover| first |= leftover.first_bytes());
        self.lists.iter().for_each(|list| first |= *list.first_bytes());
        first
    }

    /// What it owns on the heap, without the tries.
    pub fn bytes(&self) -> usize {
        size_of::<View>() * self.views.len().saturating_sub(1)
            + self.leftovers.iter().map(|leftover| leftover.bytes()).sum::<usize>()
            + self.lists.iter().map(|list| list.bytes()).sum::<usize>()
    }
}

impl From<View> for Suffixes {
    fn from(view: View) -> Self {
        Self { views: SmallVec::from_buf([view]), ..Self::default() }
    }
}

impl From<Option<FoldedLeftover>> for Suffixes {
    fn from(leftover: Option<FoldedLeftover>) -> Self {
        Self { leftovers: Vec::from_iter(leftover.map(Arc::new)), ..Self::default() }
    }
}

impl From<Option<SuffixList>> for Suffixes {
    fn from(list: Option<SuffixList>) -> Self {
        Self { lists: Vec::from_iter(list.map(Arc::new)), ..Self::default() }
    }
}
