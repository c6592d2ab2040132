//! The warnings of a grammar that is prepared. Those of one that is compiled are on its constraint.

use super::link::link;
use super::{Grammar, PreparedGrammar};
use crate::error::{Result, Warning};
use crate::options::PrepareOptions;
use crate::vocab::Vocab;

impl Grammar {
    /// Like [`prepare`](Self::prepare), and also gives the warnings of the sources. Each constraint
    /// that is linked from the result has them too.
    ///
    /// # Errors
    ///
    /// Those of [`prepare`](Self::prepare).
    pub fn prepare_with_warnings(
        &self,
        vocab: &Vocab,
        options: &PrepareOptions,
    ) -> Result<(PreparedGrammar, Vec<Warning>)> {
        let linked = link(self, Some(vocab), &options.limits)?;
        let warnings = linked.warnings.clone();
        Ok((PreparedGrammar::new(linked, vocab, options.clone()), warnings))
    }
}
