//! How much memory a grammar takes.

use super::{Cfg, Symbol};
use crate::regex::Regex;

impl Cfg {
    /// An estimate. It visits every node of every pattern.
    pub(crate) fn bytes(&self) -> usize {
        let ranges: usize = self.token_sets.iter().map(|set| set.ranges().count()).sum();
        size_of::<Self>()
            + size_of_val(&*self.rules)
            + size_of_val(&*self.states)
            + size_of_val(&*self.edges)
            + size_of_val(&*self.loops)
            + size_of_val(&*self.shuffles)
            + self.required_keys() * size_of::<Symbol>()
            + size_of_val(&*self.patterns)
            + size_of_val(&*self.literals)
            + self.literal_bytes.len()
            + self.slots.iter().map(|it| size_of_val(it.1) + 2 * it.0.len()).sum::<usize>()
            + ranges * size_of::<(u32, u32)>()
            + Regex::bytes_of(self.patterns.iter().map(|pattern| &pattern.language))
    }

    /// How many keys the shuffles list.
    pub(super) fn required_keys(&self) -> usize {
        self.shuffles.iter().map(|shuffle| shuffle.keys.required.len()).sum()
    }
}
