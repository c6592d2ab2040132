//! Tokens that are matched by their IDs and not by their bytes.

use std::ops::RangeInclusive;

use super::{TokenId, Vocab};
use crate::error::{Error, ErrorKind, Result};
use crate::util::TokenRanges;

/// One token by its ID, tied to no vocabulary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token(pub TokenId);

/// A set of tokens of one [`Vocab`]. As part of a grammar it matches any one of them, and the empty
/// set matches nothing. Its size in memory follows the number of ranges, not of IDs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExactTokens {
    ids: TokenRanges,
    vocab: Vocab,
}

impl Vocab {
    /// The set of the tokens with these IDs.
    ///
    /// # Errors
    ///
    /// If an ID is repeated, or is neither a token with bytes nor an exact-only ID.
    pub fn tokens(&self, ids: impl IntoIterator<Item = TokenId>) -> Result<ExactTokens> {
        let ids = super::distinct(ids, ErrorKind::InvalidArgument)?;
        self.token_ranges(ids.ranges())
    }

    /// The set of the tokens in any of these ranges, which may overlap.
    ///
    /// # Errors
    ///
    /// If a range is empty, or an ID is neither a token with bytes nor an exact-only ID.
    pub fn token_ranges(
        &self,
        ranges: impl IntoIterator<Item = RangeInclusive<TokenId>>,
    ) -> Result<ExactTokens> {
        let invalid = |message| Err(Error::new(ErrorKind::InvalidArgument, message));
        let ranges: Vec<_> = ranges.into_iter().collect();
        if let Some(range) = ranges.iter().find(|range| range.is_empty()) {
            return invalid(format!("the range of tokens from {} is empty", range.start()));
        }
        let ids = TokenRanges::new(ranges);
        let unknown = ids.minus(self.known_ids()).ids().next();
        match unknown {
            Some(id) => invalid(format!("token {id} is not in the vocabulary")),
            None => Ok(ExactTokens { ids, vocab: self.clone() }),
        }
    }
}

impl ExactTokens {
    /// The number of tokens.
    pub fn len(&self) -> u64 {
        self.ids.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The IDs in ascending order.
    pub fn ids(&self) -> impl Iterator<Item = TokenId> + '_ {
        self.ids.ids()
    }

    /// The IDs as the fewest ranges, in ascending order.
    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<TokenId>> + '_ {
        self.ids.ranges()
    }

    /// The vocabulary that the tokens are of.
    pub fn vocab(&self) -> &Vocab {
        &self.vocab
    }
}
