//! A suffix set as a plain list.
//!
//! A text that may end anywhere leaves a token once for each of its characters. A trie of all those
//! suffixes grows with the square of the token's length, and a loop of such texts would need a new
//! one for each turn. A list needs no bytes of its own, and one pass over a token reads all its suffixes.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash, Hasher};

use super::{TokenId, Vocab};
use crate::util::{ByteSet, meter};

/// How many suffixes are sorted for one unit of work.
const SUFFIXES_PER_UNIT: usize = 8;

/// The last bytes of a token, at least one. Those of one token sort from the longest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Suffix {
    pub token: TokenId,
    length: Reverse<u32>,
    /// Most terminals need see no more than this.
    pub first_byte: u8,
}

impl Suffix {
    #[inline]
    pub fn new(token: TokenId, length: u32, first_byte: u8) -> Self {
        Self { token, length: Reverse(length), first_byte }
    }

    /// `bytes` must be the last of `token`.
    #[inline]
    pub fn of(token: TokenId, bytes: &[u8]) -> Self {
        Self::new(token, bytes.len() as u32, bytes[0])
    }

    #[inline]
    pub fn length(self) -> usize {
        self.length.0 as usize
    }

    #[inline]
    pub fn bytes(self, vocab: &Vocab) -> &[u8] {
        let whole = vocab.bytes_of(self.token).expect("a suffix is of a token with bytes");
        &whole[whole.len() - self.length()..]
    }
}

impl Hash for Suffix {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.token) << 32 | u64::from(self.length.0));
    }
}

/// Sorted, distinct and not empty.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct SuffixList {
    digest: u64,
    first_bytes: ByteSet,
    suffixes: Box<[Suffix]>,
}

impl SuffixList {
    pub fn new(mut suffixes: Vec<Suffix>) -> Option<Self> {
        meter::work(suffixes.len() / SUFFIXES_PER_UNIT);
        // They mostly come in a few sorted runs, which this sort only merges.
        suffixes.sort();
        suffixes.dedup();
        (!suffixes.is_empty()).then(|| Self {
            digest: foldhash::fast::FixedState::default().hash_one(&suffixes),
            first_bytes: suffixes.iter().map(|suffix| suffix.first_byte).collect(),
            suffixes: suffixes.into(),
        })
    }

    pub fn suffixes(&self) -> &[Suffix] {
        &self.suffixes
    }

    pub fn first_bytes(&self) -> &ByteSet {
        &self.first_bytes
    }

    pub fn repeats_a_token(&self) -> bool {
        self.suffixes.windows(2).any(|pair| pair[0].token == pair[1].token)
    }

    pub fn contains(&self, suffix: &Suffix) -> bool {
        self.suffixes.binary_search(suffix).is_ok()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.suffixes)
    }
}

impl Hash for SuffixList {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(suffixes: &[(TokenId, &str)]) -> SuffixList {
        let suffixes = suffixes.iter().map(|(token, text)| Suffix::of(*token, text.as_bytes()));
        SuffixList::new(suffixes.collect()).unwrap()
    }

    #[test]
    fn a_list_has_each_suffix_once_and_the_longest_first() {
        let all = list(&[(7, "b"), (3, "y"), (7, "ab"), (7, "b")]);
        assert_eq!(
            all.suffixes(),
            [Suffix::of(3, b"y"), Suffix::of(7, b"ab"), Suffix::of(7, b"b")]
        );
        assert_eq!(*all.first_bytes(), b"aby".iter().copied().collect());
        assert!(all.repeats_a_token() && !list(&[(3, "y"), (7, "ab")]).repeats_a_token());
    }
}
