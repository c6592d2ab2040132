//! Sets of tokens, in the form that is quickest to add to a mask.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::TokenId;
use crate::util::sort_distinct;

/// Above this many IDs, adding a bitmap to a mask is quicker than setting each bit.
const MOST_LISTED: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct TokenSet {
    /// The leading words of a mask. Empty for a small set.
    pub dense: Box<[u32]>,
    /// The members beyond `dense`, sorted.
    pub listed: Box<[TokenId]>,
}

impl TokenSet {
    pub fn new(groups: &[&[TokenId]], dense_words: usize) -> Self {
        let count: usize = groups.iter().map(|group| group.len()).sum();
        let mut dense = vec![0u32; if count > MOST_LISTED { dense_words } else { 0 }];
        let mut listed = Vec::new();
        for group in groups {
            for &id in *group {
                match dense.get_mut(id as usize / 32) {
                    Some(word) => *word |= 1 << (id % 32),
                    None => listed.push(id),
                }
            }
        }
        sort_distinct!(listed);
        Self { dense: dense.into(), listed: listed.into() }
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
pub(crate) fn has_bit(mask: &[u32], id: TokenId) -> bool {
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
    (0..).zip(mask).flat_map(|(index, &word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| index * 32 + rest.trailing_zeros())
    })
}
