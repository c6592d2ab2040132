use std::ops::{BitOr, RangeInclusive};

/// A set of kinds of character, in one word, so that "are all these characters among those?" is one
/// instruction. Each ASCII sign is a kind, and other characters are grouped as patterns tend to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CharKinds(u64);

/// The first scalar of each kind. Above ASCII they follow UTF-8's lead bytes.
const STARTS: [u32; 62] = {
    const REST: [u32; 29] = [
        0, 0x09, 0x0A, 0x0B, 0x0D, 0x0E, 0x30, 0x31, 0x41, 0x47, 0x61, 0x67, 0x7F, 0x80, 0xC0,
        0x100, 0x180, 0x400, 0x500, 0x800, 0x1000, 0x2000, 0x3000, 0x4000, 0x5000, 0xA000, 0xE000,
        0xF000, 0x1_0000,
    ];
    let (mut starts, mut count, mut rest, mut scalar) = ([0; 62], 0, 0, 0);
    while rest < REST.len() {
        let is_sign = scalar < 0x80 && (scalar == 0x20 || (scalar as u8).is_ascii_punctuation());
        if is_sign || scalar == REST[rest] {
            starts[count] = scalar;
            count += 1;
            rest += !is_sign as usize;
        }
        scalar += 1;
    }
    starts
};

impl CharKinds {
    pub const NONE: Self = Self(0);
    /// Any bytes at all.
    pub const ALL: Self = Self(u64::MAX);
    pub const ASCII: Self = Self(Self::of(0x80).0 - 1);
    /// Bytes that are not UTF-8.
    pub const MALFORMED: Self = Self(1 << 63);

    /// The kind of a scalar.
    pub const fn of(scalar: u32) -> Self {
        let mut index = 0;
        while index + 1 < STARTS.len() && STARTS[index + 1] <= scalar {
            index += 1;
        }
        Self(1 << index)
    }

    /// The kinds of some ASCII characters.
    pub const fn of_ascii(mut characters: &[u8]) -> Self {
        let mut kinds = 0;
        while let [first, rest @ ..] = characters {
            (kinds, characters) = (kinds | Self::of(*first as u32).0, rest);
        }
        Self(kinds)
    }

    /// The kinds that lie wholly within a range of scalars.
    pub fn within(scalars: RangeInclusive<u32>) -> Self {
        let (first, last) = scalars.into_inner();
        // No character is a surrogate, so a range that stops at them has reached the next kind.
        let end = if last == 0xD7FF { 0xE000 } else { last + 1 };
        let low = STARTS.partition_point(|&start| start < first);
        let high =
            STARTS.partition_point(|&start| start <= end) - usize::from(last < char::MAX.into());
        Self(((1 << high) - 1) & !((1 << low) - 1))
    }

    /// The kinds of which a range of scalars has any character.
    pub fn touching(scalars: RangeInclusive<u32>) -> Self {
        let (first, last) = scalars.into_inner();
        let first = if (0xD800..0xE000).contains(&first) { 0xE000 } else { first };
        if first > last.min(char::MAX.into()) {
            return Self::NONE;
        }
        let [low, high] = [first, last].map(|it| STARTS.partition_point(|&start| start <= it));
        Self((1 << high) - (1 << (low - 1)))
    }

    #[inline]
    pub fn is_subset(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn only(self, kept: Self) -> Self {
        Self(self.0 & kept.0)
    }

    pub fn without(self, removed: Self) -> Self {
        Self(self.0 & !removed.0)
    }
}

impl BitOr for CharKinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_has_a_kind_exactly_when_it_has_all_its_characters() {
        let edges = STARTS
            .iter()
            .flat_map(|&it| [it.saturating_sub(1), it, it + 1])
            .chain([0xD7FF, 0x10_FFFF]);
        let edges: Vec<_> = edges.filter(|&it| char::from_u32(it).is_some()).collect();
        for range in edges.iter().flat_map(|&first| edges.iter().map(move |&last| first..=last)) {
            let kinds = |inside| {
                edges
                    .iter()
                    .filter(|it| range.contains(it) == inside)
                    .map(|&it| CharKinds::of(it))
                    .fold(CharKinds::NONE, BitOr::bitor)
            };
            assert_eq!(CharKinds::touching(range.clone()), kinds(true), "{range:x?}");
            assert_eq!(
                CharKinds::within(range.clone()),
                kinds(true).without(kinds(false)),
                "{range:x?}"
            );
        }
    }
}
