//! A set of tokens that is still being worked out.

use std::collections::BTreeSet;

use crate::vocab::{TokenId, TokenSet, Vocab, ids_in};

pub(super) struct Bits {
    /// Empty until it is written to. Most sets of a step stay so, and are then free to make and to read.
    dense: Vec<u32>,
    /// The length of the dense part of the vocabulary's sets.
    words: usize,
    beyond: BTreeSet<TokenId>,
}

impl Bits {
    pub fn new(vocab: &Vocab) -> Self {
        let words = vocab.scans().all_tokens().dense.len();
        Self { dense: Vec::new(), words, beyond: BTreeSet::new() }
    }

    #[inline]
    pub fn contains(&self, id: TokenId) -> bool {
        match self.dense.get(id as usize / 32) {
            Some(word) => word >> (id % 32) & 1 == 1,
            None => self.beyond.contains(&id),
        }
    }

    pub fn extend(&mut self, ids: impl IntoIterator<Item = TokenId>) {
        for id in ids {
            match self.dense_mut().get_mut(id as usize / 32) {
                Some(word) => *word |= 1 << (id % 32),
                None => _ = self.beyond.insert(id),
            }
        }
    }

    pub fn remove(&mut self, id: TokenId) {
        match self.dense.get_mut(id as usize / 32) {
            Some(word) => *word &= !(1 << (id % 32)),
            None => _ = self.beyond.remove(&id),
        }
    }

    pub fn add(&mut self, set: &TokenSet) {
        if set.dense.len() > self.words {
            return self.extend(set.ids());
        }
        self.dense_mut().iter_mut().zip(&set.dense).for_each(|(ours, theirs)| *ours |= theirs);
        self.extend(set.listed.iter().copied());
    }

    /// Adds the tokens of `set` that are also in `within`.
    pub fn add_common(&mut self, set: &TokenSet, within: &Self) {
        if set.dense.len() > self.words {
            return self.extend(set.ids().filter(|&id| within.contains(id)));
        }
        for ((ours, a), b) in self.dense_mut().iter_mut().zip(&set.dense).zip(&within.dense) {
            *ours |= a & b;
        }
        self.extend(set.listed.iter().copied().filter(|&id| within.contains(id)));
    }

    /// Adds the tokens that are in both of two others.
    pub fn add_both(&mut self, a: &Self, b: &Self) {
        if !a.dense.is_empty() && !b.dense.is_empty() {
            let both = a.dense.iter().zip(&b.dense).map(|(a, b)| a & b);
            self.dense_mut().iter_mut().zip(both).for_each(|(ours, both)| *ours |= both);
        }
        self.beyond.extend(a.beyond.intersection(&b.beyond));
    }

    pub fn subtract(&mut self, other: &Self) {
        self.dense.iter_mut().zip(&other.dense).for_each(|(ours, theirs)| *ours &= !theirs);
        self.beyond.retain(|id| !other.beyond.contains(id));
    }

    pub fn is_empty(&self) -> bool {
        self.dense.iter().fold(0, |any, word| any | word) == 0 && self.beyond.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = TokenId> {
        ids_in(&self.dense).chain(self.beyond.iter().copied())
    }

    pub fn into_set(self) -> TokenSet {
        TokenSet { dense: self.dense.into(), listed: self.beyond.into_iter().collect() }
    }

    #[inline]
    fn dense_mut(&mut self) -> &mut [u32] {
        self.dense.resize(self.words, 0);
        &mut self.dense
    }
}
