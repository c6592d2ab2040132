//! Sets of tokens, in the form that is quickest to add to a mask.

use super::TokenId;
use crate::util::sort_distinct;

/// Above this many IDs, adding a bitmap to a mask is quicker than setting each bit.
const MOST_LISTED: usize = 400;

#[derive(Debug, PartialEq, Eq, Hash)]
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
        match self.dense.get(id as usize / 32) {
            Some(word) => word >> (id % 32) & 1 != 0,
            None => self.listed.binary_search(&id).is_ok(),
        }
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
