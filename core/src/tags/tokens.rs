//! All that the front end asks of a vocabulary.

use crate::error::{Error, ErrorKind, Result};
use crate::grammar::Mention;
use crate::limits::Budget;
use crate::regex::Strings;
use crate::util::TokenRanges;
use crate::vocab::{TokenId, Vocab};

/// Without a vocabulary there are no special tokens, and token zero stands in for every set.
#[derive(Clone, Copy)]
pub(super) struct TokenLookup<'a>(pub Option<&'a Vocab>);

impl<'a> TokenLookup<'a> {
    pub fn special_names(self) -> impl Iterator<Item = &'a str> {
        self.0.into_iter().flat_map(Vocab::special_tokens).map(|(name, _)| name.as_str())
    }

    pub fn special(self, name: &str) -> Option<TokenId> {
        self.0?.special_tokens().get(name).copied()
    }

    /// Where the special tokens with these `names` are named in `text`.
    pub fn mentions(
        self,
        names: &Strings,
        text: &str,
        budget: &mut Budget,
    ) -> Result<Vec<Mention>> {
        let found = names.find_in(text, budget)?;
        budget.spend(16 * found.len())?;
        let mention = |(start, name): (usize, &str)| {
            Some(Mention { bytes: start..start + name.len(), token: self.special(name)? })
        };
        Ok(found.into_iter().filter_map(mention).collect())
    }

    /// The ordinary tokens that spell a whole delimiter at the end of `text`, as `</tool_call>` does in
    /// a vocabulary that has it without calling it special.
    pub fn closing(self, text: &str) -> impl Iterator<Item = TokenId> {
        let last = text.rfind(['<', '[']).filter(|_| text.ends_with(['>', ']']));
        let ids = last.zip(self.0).and_then(|(start, _)| self.with_name(&text[start..]).ok());
        ids.into_iter().flat_map(|ids| Vec::from_iter(ids.ids()))
    }

    pub fn is_end(self, id: TokenId) -> bool {
        self.0.is_some_and(|vocab| vocab.end_tokens().contains(&id))
    }

    pub fn with_id(self, id: u64) -> Result<TokenRanges> {
        let is_known = |&id: &TokenId| self.0.is_none_or(|vocab| vocab.known_ids().contains(id));
        let known = TokenId::try_from(id).ok().filter(is_known).ok_or_else(|| missing(id))?;
        Ok(TokenRanges::of([if self.0.is_some() { known } else { 0 }]))
    }

    /// The special token with this name, or else the tokens with these bytes.
    pub fn with_name(self, name: &str) -> Result<TokenRanges> {
        let Some(vocab) = self.0 else { return Ok(TokenRanges::of([0])) };
        vocab.tokens_called(name).ok_or_else(|| missing(format_args!("{name:?}")))
    }

    pub fn all_but(self, excluded: &TokenRanges) -> TokenRanges {
        self.0.map_or_else(|| TokenRanges::of([0]), |vocab| vocab.known_ids().minus(excluded))
    }
}

fn missing(token: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidGrammar, format!("token {token} is not in the vocabulary"))
}
