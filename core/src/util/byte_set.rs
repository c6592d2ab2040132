use std::ops::{BitAnd, BitOrAssign, RangeInclusive};

use serde::{Deserialize, Serialize};

/// A set of byte values.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub(crate) struct ByteSet([u64; 4]);

impl ByteSet {
    pub const EMPTY: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);
    pub const ABOVE_ASCII: Self = Self([0, 0, u64::MAX, u64::MAX]);

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    #[inline]
    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    pub fn insert_range(&mut self, bytes: RangeInclusive<u8>) {
        let (first, last) = bytes.into_inner();
        for index in first / 64..=last / 64 {
            let (low, high) = (first.saturating_sub(index * 64), (last - index * 64).min(63));
            self.0[usize::from(index)] |= (u64::MAX << low) & (u64::MAX >> (63 - high));
        }
    }

    /// In ascending order.
    pub fn iter(self) -> impl Iterator<Item = u8> {
        (0..4).flat_map(move |index| {
            let word = Some(self.0[usize::from(index)]).filter(|&word| word != 0);
            let rests = std::iter::successors(word, |it| Some(it & (it - 1)).filter(|&it| it != 0));
            rests.map(move |rest| index * 64 + rest.trailing_zeros() as u8)
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    #[inline]
    pub fn intersects(&self, other: &Self) -> bool {
        *self & *other != Self::EMPTY
    }

    #[inline]
    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |extra, (ours, theirs)| extra | ours & !theirs) == 0
    }
}

impl BitOrAssign for ByteSet {
    fn bitor_assign(&mut self, other: Self) {
        for (ours, theirs) in self.0.iter_mut().zip(other.0) {
            *ours |= theirs;
        }
    }
}

impl BitAnd for ByteSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = Self::EMPTY;
        bytes.into_iter().for_each(|byte| set.insert(byte));
        set
    }
}
