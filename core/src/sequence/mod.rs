//! What belongs to one sequence: where it stands, how a commit moves it, and what it may not write.
//!
//! The layers below are shared by every sequence of a constraint. Whatever depends on one sequence's
//! own past stays here, as a *veto*:
//!
//! ```text
//! mask = the shared mask, less the tokens that the veto removes
//! ```
//!
//! Masks, commits and forcing all ask the veto the same question, so they cannot disagree. A mask
//! passes over a token without asking only where the answer is sure to be that it is live. The state
//! is persistent, so a copy of a [`Position`] is cheap, and rollback needs no case for it. One veto is
//! that of [`distinct`]: no key twice in a JSON object, and no item twice under `uniqueItems`. The other
//! is that of [`finish`]: no token after which the text could not end, or not within its budget.

mod distinct;
mod engines;
mod expected;
mod finish;
mod forcing;
mod history;
mod markers;
mod position;
mod scrapyard;

pub(crate) use engines::Engines;
pub(crate) use history::{Commit, History};
pub use markers::MarkerEvent;
pub(crate) use position::Position;

use crate::util::TokenRanges;
use crate::vocab::TokenId;

/// All that a sequence needs of its constraint.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub engines: &'a Engines,
    pub end_tokens: &'a TokenRanges,
}

impl Context<'_> {
    /// Whether a plan may use a token for its bytes.
    fn is_text(&self, token: TokenId) -> bool {
        !self.end_tokens.contains(token) && !self.engines.finishing.unwritten.contains(token)
    }

    /// The token to write for a set of exact ones: one that does not end the sequence, if it has any.
    fn plainest_of(&self, set: &TokenRanges) -> Option<TokenId> {
        set.ids().find(|&id| !self.end_tokens.contains(id)).or_else(|| set.ids().next())
    }
}
