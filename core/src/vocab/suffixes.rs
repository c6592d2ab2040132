//! Suffix sets: (token, bytes not yet matched) pairs, in whichever of four forms is cheapest.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Deferred, FoldedLeftover, SuffixList, View, Vocab};
use crate::util::ByteSet;

/// The union of some parts.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct SuffixParts {
    /// The usual form.
    pub views: SmallVec<[View; 1]>,
    /// Views that are made when they are first read.
    pub deferred: Vec<Arc<Deferred>>,
    /// What the scans of folded tries have left.
    pub leftovers: Vec<Arc<FoldedLeftover>>,
    /// What patterns that may end anywhere have left.
    pub lists: Vec<Arc<SuffixList>>,
}

/// [`SuffixParts`] that are not empty, in the form in which they are compared and shared.
pub(crate) struct SuffixSet {
    digest: u64,
    /// At least the bytes that its suffixes start with.
    pub first_bytes: ByteSet,
    pub parts: SuffixParts,
    /// The first bytes of each view.
    view_starts: SmallVec<[ByteSet; 1]>,
}

impl SuffixSet {
    pub fn new(mut parts: SuffixParts) -> Option<Self> {
        parts.normalize();
        if parts.is_empty() {
            return None;
        }
        let view_starts: SmallVec<_> = parts.views.iter().map(View::first_bytes).collect();
        let mut first_bytes = ByteSet::EMPTY;
        view_starts.iter().for_each(|&first| first_bytes |= first);
        parts.deferred.iter().for_each(|deferred| first_bytes |= deferred.first_bytes);
        parts.leftovers.iter().for_each(|leftover| first_bytes |= leftover.first_bytes());
        parts.lists.iter().for_each(|list| first_bytes |= *list.first_bytes());
        let digest = foldhash::fast::FixedState::default().hash_one(&parts);
        Some(Self { digest, first_bytes, parts, view_starts })
    }

    /// The views with a suffix that starts with one of these bytes.
    #[inline]
    pub fn views_with(&self, first: &ByteSet, vocab: &Vocab) -> impl Iterator<Item = &View> {
        let views = self.parts.views.iter().zip(&self.view_starts);
        let views = views.filter(|(_, theirs)| theirs.intersects(first)).map(|(view, _)| view);
        let deferred = self.parts.deferred.iter().filter(|it| it.first_bytes.intersects(first));
        views.chain(deferred.map(|it| it.view(vocab)))
    }
}

impl PartialEq for SuffixSet {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.digest == other.digest && self.parts == other.parts
    }
}

impl Eq for SuffixSet {}

impl Hash for SuffixSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl SuffixParts {
    pub fn add(&mut self, other: &Self) {
        self.views.extend(other.views.iter().cloned());
        self.deferred.extend_from_slice(&other.deferred);
        self.leftovers.extend_from_slice(&other.leftovers);
        self.lists.extend_from_slice(&other.lists);
    }

    fn is_empty(&self) -> bool {
        self.views.is_empty()
            && self.deferred.is_empty()
            && self.leftovers.is_empty()
            && self.lists.is_empty()
    }

    /// Makes sets with the same parts compare equal, and leaves at most one list.
    fn normalize(&mut self) {
        self.views.sort_unstable_by_key(View::identity);
        self.views.dedup();
        self.deferred.sort_unstable_by_key(|deferred| deferred.digest);
        self.deferred.dedup();
        self.leftovers.sort_unstable_by_key(|leftover| leftover.digest);
        self.leftovers.dedup();
        if self.lists.len() > 1 {
            let all = self.lists.iter().flat_map(|list| list.suffixes()).copied().collect();
            self.lists = Vec::from_iter(SuffixList::new(all).map(Arc::new));
        }
    }

    /// Without the tries and the deferred parts, which many sets share.
    pub fn bytes(&self) -> usize {
        size_of::<SuffixSet>()
            + size_of::<(View, ByteSet)>() * self.views.len().saturating_sub(1)
            + self.leftovers.iter().map(|leftover| leftover.bytes()).sum::<usize>()
            + self.lists.iter().map(|list| list.bytes()).sum::<usize>()
    }
}

impl From<View> for SuffixParts {
    fn from(view: View) -> Self {
        Self { views: SmallVec::from_buf([view]), ..Self::default() }
    }
}

impl From<Option<FoldedLeftover>> for SuffixParts {
    fn from(leftover: Option<FoldedLeftover>) -> Self {
        Self { leftovers: Vec::from_iter(leftover.map(Arc::new)), ..Self::default() }
    }
}

impl From<Option<SuffixList>> for SuffixParts {
    fn from(list: Option<SuffixList>) -> Self {
        Self { lists: Vec::from_iter(list.map(Arc::new)), ..Self::default() }
    }
}
