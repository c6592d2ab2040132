//! How much memory a grammar takes.

use super::Cfg;
use crate::regex::store_terms;
use crate::util::encode;

/// About what a node of a pattern takes beside its contents, for which its stored form stands.
const BYTES_PER_TERM: usize = 192;

impl Cfg {
    /// An estimate. It visits every node of every pattern.
    pub(crate) fn bytes(&self) -> usize {
        let (terms, _) = store_terms(self.patterns.iter().map(|pattern| &pattern.language));
        let ranges: usize = self.token_sets.iter().map(|set| set.ranges().count()).sum();
        size_of::<Self>()
            + size_of_val(&*self.rules)
            + size_of_val(&*self.states)
            + size_of_val(&*self.edges)
            + size_of_val(&*self.loops)
            + size_of_val(&*self.shuffles)
            + size_of_val(&*self.patterns)
            + size_of_val(&*self.literals)
            + self.literal_bytes.len()
            + ranges * size_of::<(u32, u32)>()
            + terms.len() * BYTES_PER_TERM
            + encode(&terms).len()
    }
}
