//! Builds and packs what users install.
//!
//! An *artifact* is the addon or the wheel for one [`target`]. [`build`] makes it, and writes its
//! [`manifest`]. [`pack`] takes only artifacts that pass [`verify`], which reads each [`binary`].

mod binary;
pub mod build;
pub mod emulate;
mod flags;
mod manifest;
pub mod pack;
mod target;
#[cfg(test)]
mod tests;
mod training;
mod verify;

pub use manifest::Kind;

/// The workspace's version, which every package has.
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MATURIN: &str = "maturin==1.17.0";
