//! The encoding of all that is stored: postcard, whose integers and lengths are the same on every
//! architecture.

use serde::{Deserialize, Serialize};

pub(crate) fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    postcard::to_allocvec(value).expect("a vector takes any value of known length")
}

/// Returns `None` unless `bytes` are exactly one value.
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::take_from_bytes(bytes)
        .ok()
        .filter(|(_, rest)| rest.is_empty())
        .map(|(value, _)| value)
}

/// For checking loaded values with `?`.
pub(crate) fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
