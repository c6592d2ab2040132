//! What reading a schema has to tell its author.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::error::{Result, Warning};
use crate::json_schema::document::{Documents, JsonId};
use crate::json_schema::mistakes::{NodeWarning, Review};
use crate::limits::Budget;

/// The work of comparing one key with the keywords.
const WORK_PER_KEY: usize = 4;

#[derive(Default)]
pub(super) struct Warnings {
    /// In document order, and each once however often its subschema is used.
    found: BTreeSet<NodeWarning>,
    reviewed: HashSet<JsonId>,
    has_relaxed: bool,
}

impl Warnings {
    /// Fails on a sure mistake in a subschema, and notes the probable ones.
    #[inline(never)] // Kept out of the call frames that nesting repeats.
    pub fn review(&mut self, review: Review, budget: &mut Budget) -> Result<()> {
        if review.is_needed() && !self.reviewed.contains(&review.schema) {
            let schema = review.schema;
            budget.spend(WORK_PER_KEY * review.documents.child_count(schema))?;
            self.found.extend(review.run()?);
            // Only now, so that a mistake that a look ahead passed over fails again.
            self.reviewed.insert(schema);
        }
        Ok(())
    }

    /// Notes that `keyword` is left out, as the caller allowed.
    pub fn relax(&mut self, keyword: JsonId, reason: &str) {
        self.has_relaxed = true;
        self.found.insert((keyword, format!("not enforced: {reason}")));
    }

    pub fn has_relaxed(&self) -> bool {
        self.has_relaxed
    }

    pub fn finish(self, documents: &Documents, budget: &mut Budget) -> Result<Vec<Warning>> {
        let place = |(node, message)| {
            let warning = Warning { message, location: documents.location(node) };
            budget.spend(warning.work()).map(|()| warning)
        };
        self.found.into_iter().map(place).collect()
    }
}
