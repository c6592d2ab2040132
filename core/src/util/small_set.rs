use std::ops::{BitAnd, BitOr, BitOrAssign, BitXorAssign};

/// A set of numbers below [`SmallSet::CAPACITY`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct SmallSet(u128);

impl SmallSet {
    pub const CAPACITY: usize = u128::BITS as usize;
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(u128::MAX);

    #[inline]
    pub fn of(number: u8) -> Self {
        Self(1 << number)
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn is_subset(self, other: Self) -> bool {
        self & other == self
    }

    /// In ascending order.
    pub fn iter(self) -> impl Iterator<Item = u8> {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as u8)
    }

    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }
}

impl BitAnd for SmallSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for SmallSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for SmallSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitXorAssign for SmallSet {
    fn bitxor_assign(&mut self, other: Self) {
        self.0 ^= other.0;
    }
}

impl FromIterator<u8> for SmallSet {
    fn from_iter<I: IntoIterator<Item = u8>>(numbers: I) -> Self {
        numbers.into_iter().fold(Self::EMPTY, |set, number| set | Self::of(number))
    }
}
