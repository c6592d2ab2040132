//! Sets of tokens, in the form that is quickest to add to a mask.

use std::ops::RangeInclusive;

use super::TokenId;
use crate::util::sort_distinct;

/// Above this many IDs, adding a bitmap to a mask is quicker than setting each bit.
const MOST_LISTED: usize = 128;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TokenSet {
    /// The leading words of a mask. Empty for a small set.
    pub dense: Box<[u32]>,
    /// The members beyond `dense`, sorted.
    pub listed: Box<[TokenId]>,
}

impl TokenSet {
    pub fn new<'a>(
        groups: impl Iterator<Item = &'a [TokenId]> + Clone,
        dense_words: usize,
    ) -> Self {
        let count: usize = groups.clone().map(<[_]>::len).sum();
        let mut dense = vec![0u32; if count > MOST_LISTED { dense_words } else { 0 }];
        let mut listed = Vec::new();
        for group in groups {
            for &id in group {
                match dense.get_mut(id as usize / 32) {
                    Some(word) => *word |= 1 << (id % 32),
                    None => listed.push(id),
                }
            }
        }
        sort_distinct!(listed);
        Self { dense: dense.into(), listed: listed.into() }
    }

    pub fn without<'a>(&self, groups: impl Iterator<Item = &'a [TokenId]>) -> Self {
        let (mut dense, mut removed) = (self.dense.clone(), Vec::new());
        for group in groups {
            for &id in group {
                match dense.get_mut(id as usize / 32) {
                    Some(word) => *word &= !(1 << (id % 32)),
                    None => removed.push(id),
                }
            }
        }
        removed.sort_unstable();
        Self {
            dense,
            listed: self
                .listed
                .iter()
                .copied()
                .filter(|id| removed.binary_search(id).is_err())
                .collect(),
        }
    }

    /// `dense_words` is the length of any dense part.
    pub fn union<'a>(sets: impl Iterator<Item = &'a Self> + Clone, dense_words: usize) -> Self {
        let mut union = Self::new(sets.clone().map(|set| &*set.listed), dense_words);
        for words in sets.map(|set| &set.dense).filter(|words| !words.is_empty()) {
            if union.dense.is_empty() {
                let (within, beyond) = union
                    .listed
                    .split_at(union.listed.partition_point(|&id| (id as usize / 32) < dense_words));
                union.dense = words.clone();
                set_bits(&mut union.dense, within.iter().copied());
                union.listed = beyond.into();
            } else {
                unite(&mut union.dense, words);
            }
        }
        union
    }

    /// Makes `mask` this set.
    #[inline]
    pub fn write(&self, mask: &mut [u32]) {
        let (leading, rest) = mask.split_at_mut(self.dense.len());
        leading.copy_from_slice(&self.dense);
        rest.fill(0);
        set_bits(mask, self.listed.iter().copied());
    }

    pub fn add_to(&self, mask: &mut [u32]) {
        unite(mask, &self.dense);
        set_bits(mask, self.listed.iter().copied());
    }

    pub fn remove_from(&self, mask: &mut [u32]) {
        mask.iter_mut().zip(&self.dense).for_each(|(target, word)| *target &= !word);
        self.listed.iter().for_each(|&id| mask[id as usize / 32] &= !(1 << (id % 32)));
    }

    /// Whether it is plainly so. A set with a dense part was large when it was made.
    pub fn is_empty(&self) -> bool {
        self.dense.is_empty() && self.listed.is_empty()
    }

    /// Adds to `mask` the tokens that are in both sets.
    pub fn add_common_to(&self, other: &Self, mask: &mut [u32]) {
        for ((target, ours), theirs) in mask.iter_mut().zip(&self.dense).zip(&other.dense) {
            *target |= ours & theirs;
        }
        set_bits(mask, self.listed.iter().copied().filter(|&id| other.contains(id)));
        set_bits(mask, other.listed.iter().copied().filter(|&id| has_bit(&self.dense, id)));
    }

    pub fn ids(&self) -> impl Iterator<Item = TokenId> {
        ids_in(&self.dense).chain(self.listed.iter().copied())
    }

    pub fn contains(&self, id: TokenId) -> bool {
        has_bit(&self.dense, id) || self.listed.binary_search(&id).is_ok()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.dense) + size_of_val(&*self.listed)
    }
}

#[inline]
pub(crate) fn set_bits(mask: &mut [u32], ids: impl IntoIterator<Item = TokenId>) {
    for id in ids {
        mask[id as usize / 32] |= 1 << (id % 32);
    }
}

#[inline]
fn has_bit(mask: &[u32], id: TokenId) -> bool {
    mask.get(id as usize / 32).is_some_and(|word| word >> (id % 32) & 1 != 0)
}

pub(crate) fn set_range(mask: &mut [u32], ids: RangeInclusive<TokenId>) {
    let (first, last) = ids.into_inner();
    for index in first / 32..=last / 32 {
        let (low, high) = (first.saturating_sub(index * 32), (last - index * 32).min(31));
        mask[index as usize] |= (u32::MAX << low) & (u32::MAX >> (31 - high));
    }
}

/// The tokens of a mask, in ascending order.
pub(crate) fn ids_in(mask: &[u32]) -> impl Iterator<Item = TokenId> {
    (0..).zip(mask).filter(|&(_, &word)| word != 0).flat_map(|(index, &word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| index * 32 + rest.trailing_zeros())
    })
}

fn unite(mask: &mut [u32], words: &[u32]) {
    mask.iter_mut().zip(words).for_each(|(target, word)| *target |= word);
}
