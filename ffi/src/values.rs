//! Plain data that crosses the boundary.

use serde::{Deserialize, Serialize};

use crate::{SlotKind, SourceSpan};

pub struct TokenEntry {
    pub id: u32,
    pub spelling: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub struct TokenRange {
    pub start: u32,
    pub end: u64,
}

pub struct Requirement {
    pub name: String,
    pub path: Vec<String>,
    pub kind: SlotKind,
    pub source_span: Option<SourceSpan>,
}

impl From<glrmask::Requirement> for Requirement {
    fn from(slot: glrmask::Requirement) -> Self {
        let path = slot.path().map(str::to_owned).collect();
        Self { name: slot.name, path, kind: slot.kind.into(), source_span: slot.span }
    }
}

pub struct MarkerEvent {
    pub id: u32,
    pub byte_offset: ByteOffset,
}

/// Declares the definition's `[Custom]` types. Each binding converts them by hand.
macro_rules! custom_types {
    ($($(#[$attribute:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$attribute])*
        pub struct $name(pub $inner);

        #[cfg(feature = "scaffolding")]
        uniffi::custom_newtype!($name, $inner);
    )*};
}

custom_types! {
    /// Tokens, given as bytes by ID.
    TokenEntries(Vec<TokenEntry>);
    /// Tokens, given as IDs by bytes.
    IdsByBytes(Vec<TokenEntry>);
    /// Every token of a llama.cpp model. Those that are not text have no bytes.
    LlamaModel(Vec<TokenEntry>);
    /// Half-open ranges, in any form that the host has for them.
    TokenRanges(Vec<TokenRange>);
    /// A bare ID, or a collection of them.
    #[derive(Clone, Serialize, Deserialize)]
    OneOrMoreIds(Vec<u32>);
    /// One flag for each token ID.
    Flags(Vec<bool>);
    /// A JSON Schema as text, made from any form that the host has for one.
    #[derive(Clone, Serialize, Deserialize)]
    Schema(String);
    /// A position in a stream, which may pass what a double holds exactly.
    ByteOffset(u64);
}

/// A size for the engine. No size past the address space can be told from the largest.
pub(crate) fn to_usize(size: u64) -> usize {
    size.try_into().unwrap_or(usize::MAX)
}

/// Such as "1 token" or "2 tokens".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
