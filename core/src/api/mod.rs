//! The public path from a grammar to masks: [`Grammar`], perhaps [`PreparedGrammar`], then
//! [`Constraint`] and [`ConstraintState`].

mod batch;
mod constraint;
mod emptiness;
mod explain;
mod grammar;
mod link;
mod logits;
mod prepared;
mod reply;
mod source;
mod state;
mod warnings;

pub use batch::fill_masks;
pub use constraint::Constraint;
pub use grammar::{Binding, Grammar};
pub use logits::apply_mask;
pub use prepared::PreparedGrammar;
pub use state::ConstraintState;

use crate::vocab::{ExactTokens, Token};
