//! The public path from a grammar to masks: [`Grammar`], [`Constraint`], [`ConstraintState`].

mod constraint;
mod grammar;
mod state;

pub use constraint::Constraint;
pub use grammar::{CompileOptions, Grammar, Optimization};
pub use state::ConstraintState;
