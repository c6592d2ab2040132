//! How much memory a grammar takes.

use super::{Cfg, Contest, RuleSymbol};
use crate::regex::Regex;
use crate::util::TokenRanges;

impl Cfg {
    /// An estimate. It visits every node of every pattern.
    pub(crate) fn bytes(&self) -> usize {
        self.table_bytes()
            + Regex::bytes_of(
                self.patterns.iter().map(|it| &it.language).chain(self.terms_of_conditions()),
            )
    }

    /// The terms of contests and of markers' guards.
    pub(super) fn terms_of_conditions(&self) -> impl Iterator<Item = &Regex> + Clone {
        let contests = self.patterns.iter().filter_map(|it| it.contest.as_deref());
        contests.flat_map(Contest::terms).chain(self.marker_guards.values())
    }

    /// All but the terms, which a copy shares.
    pub(super) fn table_bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&self.rules[..])
            + size_of_val(&self.states[..])
            + size_of_val(&self.edges[..])
            + size_of_val(&self.gaps[..])
            + size_of_val(&self.loops[..])
            + size_of_val(&self.shuffles[..])
            + self.required_keys() * size_of::<RuleSymbol>()
            + size_of_val(&self.patterns[..])
            + size_of_val(&self.literals[..])
            + self.literal_bytes.len()
            + self.slots.iter().map(|it| size_of_val(it.1) + 2 * it.0.len()).sum::<usize>()
            + self.token_sets.iter().map(TokenRanges::bytes).sum::<usize>()
    }

    /// How many keys the shuffles list.
    pub(super) fn required_keys(&self) -> usize {
        self.shuffles.iter().map(|shuffle| shuffle.keys.required.len()).sum()
    }
}
