//! What becomes of a token that both an exact-token atom and some text could take.

use super::{Atom, Cfg, CfgBuilder, RuleSymbol, TokensId};
use crate::util::{Id, Metered, TokenRanges};

/// The hold of an atom on its tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    /// Both readings go on.
    Shared,
    /// Where the atom can take a token, that is not read as text.
    Wins,
    /// Besides, the tokens that it names are read as text nowhere in its grammar.
    Bars,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Claims {
    /// The sets that [win](Claim::Wins), in ascending order.
    pub winning: Metered<Vec<TokensId>>,
    /// The tokens that are never text. No edge reads this set.
    pub barred: Option<TokensId>,
}

impl Claims {
    /// Adds those of a grammar whose sets have been copied in from `first_set` on. A parser cannot
    /// tell whose text a token is, so the bar holds only if that grammar `is_whole`.
    pub fn add(&mut self, copied: &Self, first_set: usize, is_whole: bool) {
        let renumbered = |set: &TokensId| TokensId::new(first_set + set.index());
        self.winning.extend(copied.winning.iter().map(renumbered));
        self.barred = copied.barred.as_ref().filter(|_| is_whole).map(renumbered).or(self.barred);
    }
}

impl CfgBuilder {
    /// Makes the latest set of tokens [win](Claim::Wins).
    pub(crate) fn prefer_to_text(&mut self, tokens: Atom) {
        if let Some(RuleSymbol::Tokens(set)) = tokens.symbol {
            self.cfg.claims.winning.push(set);
        }
    }

    /// Keeps these tokens out of all text, unless the grammar becomes a child.
    pub(crate) fn bar_from_text(&mut self, tokens: &TokenRanges) {
        if let Some(RuleSymbol::Tokens(set)) = self.tokens(tokens.ranges()).symbol {
            self.cfg.claims.barred = Some(set);
        }
    }
}

impl Cfg {
    pub(crate) fn wins_over_text(&self, set: TokensId) -> bool {
        self.claims.winning.binary_search(&set).is_ok()
    }

    /// The tokens that some atom keeps from being read as text, where it can take them.
    pub(crate) fn claimed_tokens(&self) -> TokenRanges {
        TokenRanges::new(self.claims.winning.iter().flat_map(|&set| self.token_set(set).ranges()))
    }

    #[inline]
    pub(crate) fn is_barred_from_text(&self, token: u32) -> bool {
        self.barred_from_text().is_some_and(|barred| barred.contains(token))
    }

    #[inline]
    pub(crate) fn barred_from_text(&self) -> Option<&TokenRanges> {
        self.claims.barred.map(|set| self.token_set(set))
    }
}
