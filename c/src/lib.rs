//! The C library. `include/glrmask.h` states the rules that its callers keep.
//!
//! `generated` holds the functions, and the other modules are what they call to convert each type.
//! Only `foreign`, which reads and writes the caller's memory, and `owned`, which gives it ours,
//! have `unsafe` blocks.

#![deny(unsafe_code)]

mod error;
#[allow(unsafe_code)]
mod foreign;
#[allow(unsafe_code, reason = "it exports symbols")]
mod generated;
mod lift;
mod lower;
#[allow(unsafe_code)]
mod owned;
