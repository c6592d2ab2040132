//! Sets of terminals, by their ranks.

use smallvec::SmallVec;

/// It has no trailing zero word, so equal sets compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Set(SmallVec<[u64; 2]>);

impl Set {
    pub fn insert(&mut self, rank: usize) {
        self.0.resize(self.0.len().max(rank / 64 + 1), 0);
        self.0[rank / 64] |= 1 << (rank % 64);
    }

    /// Returns whether that added any.
    pub fn add_all(&mut self, other: &Self) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        let words = self.0.iter_mut().zip(&other.0);
        words.fold(false, |grew, (ours, theirs)| {
            (std::mem::replace(ours, *ours | theirs) != *ours) | grew
        })
    }

    pub fn and(&self, other: &Self) -> Self {
        let mut both = Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect());
        both.0.truncate(both.0.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1));
        both
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let rests = std::iter::successors(Some(word), |it| Some(it & it.wrapping_sub(1)));
            rests.take_while(|&it| it != 0).map(move |it| index * 64 + it.trailing_zeros() as usize)
        })
    }

    /// The work of one operation on it.
    pub fn work(&self) -> usize {
        1 + self.0.len() / 4
    }
}

impl FromIterator<usize> for Set {
    fn from_iter<I: IntoIterator<Item = usize>>(ranks: I) -> Self {
        let mut set = Self::default();
        ranks.into_iter().for_each(|rank| set.insert(rank));
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_are_equal_however_they_were_made() {
        let mut set = Set::from_iter([3, 70]);
        assert_eq!(set.and(&Set::from_iter([3, 71])), Set::from_iter([3]));
        assert!(set.add_all(&Set::from_iter([200])) && !set.add_all(&Set::from_iter([3])));
        assert_eq!(Vec::from_iter(set.iter()), [3, 70, 200]);
    }
}
