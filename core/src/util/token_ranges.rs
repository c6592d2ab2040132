use std::ops::RangeInclusive;

/// A set of token IDs, as inclusive ranges that ascend and do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TokenRanges(Vec<(u32, u32)>);

impl TokenRanges {
    /// The ranges may overlap, be empty, and come in any order.
    pub fn new(ranges: impl IntoIterator<Item = RangeInclusive<u32>>) -> Self {
        let nonempty = ranges.into_iter().filter(|range| !range.is_empty());
        let mut ranges: Vec<_> = nonempty.map(RangeInclusive::into_inner).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|(first, last), (_, end)| {
            let touches = *first <= end.saturating_add(1);
            if touches {
                *end = (*end).max(*last);
            }
            touches
        });
        ranges.shrink_to_fit();
        Self(ranges)
    }

    pub fn of(ids: impl IntoIterator<Item = u32>) -> Self {
        Self::new(ids.into_iter().map(|id| id..=id))
    }

    pub fn ranges(&self) -> impl DoubleEndedIterator<Item = RangeInclusive<u32>> + '_ {
        self.0.iter().map(|&(first, last)| first..=last)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = u32> + '_ {
        self.ranges().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> u64 {
        self.0.iter().map(|&(first, last)| u64::from(last - first) + 1).sum()
    }

    /// The memory that the set owns.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    /// One more than the largest ID, or zero if there is none.
    pub fn extent(&self) -> u64 {
        self.0.last().map_or(0, |&(_, last)| u64::from(last) + 1)
    }

    #[inline]
    pub fn contains(&self, id: u32) -> bool {
        self.from(id).first().is_some_and(|&(first, _)| first <= id)
    }

    pub fn minus(&self, removed: &Self) -> Self {
        let mut kept = Vec::new();
        for &(first, last) in &self.0 {
            let mut next = Some(first);
            for &(start, end) in removed.from(first).iter().take_while(|cut| cut.0 <= last) {
                kept.extend(next.filter(|&next| next < start).map(|next| (next, start - 1)));
                next = end.checked_add(1);
            }
            kept.extend(next.filter(|&next| next <= last).map(|next| (next, last)));
        }
        Self(kept)
    }

    /// The ranges that reach `id` or lie above it.
    fn from(&self, id: u32) -> &[(u32, u32)] {
        &self.0[self.0.partition_point(|&(_, last)| last < id)..]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_a_plain_set_at_both_ends_of_the_ids() {
        let mut random = fastrand::Rng::with_seed(1);
        for base in [0, u32::MAX - 15].repeat(200) {
            let mut pick = || {
                let mut id = || base + random.u32(..16);
                let ranges: Vec<_> = (0..4).map(|_| id()..=id()).collect();
                (
                    ranges.iter().cloned().flatten().collect::<BTreeSet<_>>(),
                    TokenRanges::new(ranges),
                )
            };
            let ((ours, a), (theirs, b)) = (pick(), pick());
            assert_eq!(a.len(), ours.len() as u64);
            assert_eq!(a.minus(&b), TokenRanges::of(&ours - &theirs));
            assert!((base..=base + 15).all(|id| a.contains(id) == ours.contains(&id)));
        }
    }
}
