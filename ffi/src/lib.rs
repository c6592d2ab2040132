//! The facade between the engine and its language bindings.
//!
//! `glrmask.udl` defines the interface and documents it; this crate implements it, item for item.
//! Objects are shared behind [`Arc`](std::sync::Arc), so every method takes `&self`. No type here
//! has a lifetime, so nothing that a host lends can outlive the call.

#![cfg_attr(not(feature = "scaffolding"), forbid(unsafe_code))]

mod batch;
mod constraint;
mod error;
mod grammar;
mod locked;
mod options;
mod pickle;
mod place;
mod prepared;
mod state;
mod tools;
mod values;
mod vocab;

pub use batch::{apply_mask, fill_masks, overwrite_forbidden};
pub use constraint::Constraint;
pub use error::{Error, ErrorCode, Result, contain};
pub use glrmask::{SourceSpan, TokenRef, ToolStyle, interruptible};
pub use grammar::{Binding, Grammar};
pub use options::*;
pub use place::Place;
pub use prepared::{PreparedBinding, PreparedGrammar};
pub use state::ConstraintState;
pub use tools::{StructuralTagOptions, ToolOptions};
pub use values::*;
pub use vocab::{ExactTokens, Token, Vocab};

pub fn version() -> String {
    env!("CARGO_PKG_VERSION").to_owned()
}

#[cfg(feature = "scaffolding")]
uniffi::include_scaffolding!("glrmask");
