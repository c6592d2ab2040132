//! Plain data that crosses the boundary.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, SlotKind, SourceSpan, TokenRef};

pub struct TokenEntry {
    pub id: u32,
    pub spelling: Vec<u8>,
}

/// All that a host's tokenizer says of its tokens. Those that are not text have no bytes.
#[derive(Default)]
pub struct TokenTable {
    pub entries: Vec<TokenEntry>,
    pub special_tokens: HashMap<String, u32>,
    pub end_tokens: Vec<u32>,
    pub chat_template: Option<ChatTemplate>,
}

/// A tokenizer of Hugging Face's libraries.
pub struct LoadedTokenizer {
    /// Its `tokenizer.json`, if it has one.
    pub json: Option<Vec<u8>>,
    /// What that file does not say: the end tokens and the chat template, or with no file, everything.
    pub table: TokenTable,
}

/// What a model generated: its text, or if there is none its tokens.
pub struct Generated {
    pub text: Option<String>,
    pub tokens: Vec<u32>,
}

pub struct Reply {
    pub reasoning: Option<String>,
    pub content: Option<String>,
    pub tool_calls: Vec<ToolCall>,
}

pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

impl From<glrmask::Reply> for Reply {
    fn from(glrmask::Reply { reasoning, content, tool_calls, .. }: glrmask::Reply) -> Self {
        let call = |glrmask::ToolCall { id, name, arguments, .. }| ToolCall { id, name, arguments };
        Self { reasoning, content, tool_calls: tool_calls.into_iter().map(call).collect() }
    }
}

#[derive(Default)]
pub struct IdsAndNames {
    pub ids: Vec<u32>,
    pub names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct TokenRange {
    pub start: u32,
    pub end: u64,
}

pub struct InclusiveRange {
    pub first: u32,
    pub last: u32,
}

pub struct Mismatch {
    pub pointer: String,
    pub message: String,
    pub schema_pointer: Option<String>,
}

impl From<glrmask::Mismatch> for Mismatch {
    fn from(glrmask::Mismatch { pointer, message, schema_pointer, .. }: glrmask::Mismatch) -> Self {
        Self { pointer, message, schema_pointer }
    }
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
    /// Every token of a llama.cpp model.
    LlamaModel(TokenTable);
    /// Every token of a tiktoken encoding.
    TiktokenEncoding(TokenTable);
    /// Every token of a SentencePiece model.
    SentencePieceModel(TokenTable);
    /// A tokenizer of Hugging Face's libraries.
    HuggingFaceTokenizer(LoadedTokenizer);
    /// The contents of a `tokenizer.json`, made from any form that the host has for them.
    TokenizerJson(Vec<u8>);
    /// The same, or the path of that file in a model's folder.
    TokenizerJsonOrPath(LoadedTokenizer);
    /// A chat template, or JSON text that holds some.
    ChatTemplate(String);
    /// An ID or a special token's name, or a collection of them.
    TokenRefs(IdsAndNames);
    /// Half-open ranges, in any form that the host has for them.
    TokenRanges(Vec<TokenRange>);
    /// A bare ID, or a collection of them.
    #[derive(Clone, Serialize, Deserialize)]
    OneOrMoreIds(Vec<u32>);
    /// One flag for each token ID.
    Flags(Vec<bool>);
    /// A copy of one packed mask, which so cannot overlap an array that is lent beside it.
    PackedMask(Vec<u32>);
    /// A JSON Schema as text, made from any form that the host has for one.
    #[derive(Clone, Serialize, Deserialize)]
    Schema(String);
    /// JSON text, made from that or from the host's own objects and lists.
    #[derive(Clone, Serialize, Deserialize)]
    Json(String);
    /// Definitions of tools as JSON text, made from that or from the host's own functions and types.
    #[derive(Clone, Serialize, Deserialize)]
    Tools(String);
    /// A choice of tools: a word, or a vendor's object as JSON text.
    #[derive(Clone, Serialize, Deserialize)]
    ToolChoice(String);
    /// A reply, as a string or as a collection of IDs.
    TextOrTokens(Generated);
    /// JSON text, which the host gets as its own objects.
    Message(String);
    /// A position in a stream, which may pass what a double holds exactly.
    ByteOffset(u64);
}

impl FromIterator<TokenRef> for TokenRefs {
    fn from_iter<I: IntoIterator<Item = TokenRef>>(tokens: I) -> Self {
        let mut all = IdsAndNames::default();
        for token in tokens {
            match token {
                TokenRef::Id(id) => all.ids.push(id),
                TokenRef::Name(name) => all.names.push(name),
            }
        }
        Self(all)
    }
}

/// UniFFI can lend only bytes, so an array arrives as the bytes of its items.
#[inline]
pub(crate) fn as_items<'a, T: bytemuck::Pod>(
    bytes: &'a mut [u8],
    name: &str,
) -> Result<&'a mut [T]> {
    // An empty slice may be at any address.
    if bytes.is_empty() {
        return Ok(&mut []);
    }
    bytemuck::try_cast_slice_mut(bytes).map_err(|_| {
        let bits = 8 * size_of::<T>();
        Error::invalid_argument(format!("the {name} must be whole, aligned {bits}-bit words"))
    })
}

/// A size for the engine. No size past the address space can be told from the largest.
pub(crate) fn to_usize(size: u64) -> usize {
    size.try_into().unwrap_or(usize::MAX)
}

/// Such as "1 token" or "2 tokens".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
