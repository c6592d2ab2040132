//! The public path from a grammar to masks: [`Grammar`], perhaps [`PreparedGrammar`], then
//! [`Constraint`] and [`ConstraintState`].

mod constraint;
mod forcing;
mod grammar;
mod link;
mod markers;
mod options;
mod prepared;
mod source;
mod state;

pub use constraint::Constraint;
pub use grammar::{Binding, Grammar};
pub(crate) use link::Linked;
pub use markers::MarkerEvent;
pub use options::{BoundaryTrigger, CompileOptions, Optimization, PrepareOptions};
pub use prepared::PreparedGrammar;
pub use state::ConstraintState;

use crate::vocab::{ExactTokens, Token};
