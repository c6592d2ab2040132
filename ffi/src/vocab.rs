//! Vocabularies, and tokens that are matched by ID.

use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::pickle::{StoredTokens, StoredVocab};
use crate::values::counted;
use crate::{Error, HuggingFaceTokenizer, IdsByBytes, LlamaModel, Result, SentencePieceModel};
use crate::{InclusiveRange, TokenizerJson, TokenizerOptions, VocabOptions};
use crate::{LoadedTokenizer, TokenizerJsonOrPath, ToolStyle};
use crate::{TiktokenEncoding, TokenEntries, TokenEntry, TokenRange, TokenRanges, TokenTable};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "StoredVocab", try_from = "StoredVocab")]
pub struct Vocab {
    pub(crate) core: glrmask::Vocab,
}

impl Vocab {
    pub fn new(TokenEntries(entries): TokenEntries, options: VocabOptions) -> Result<Self> {
        Self::of(entries, &options.into())
    }

    pub fn from_entries(entries: TokenEntries, options: VocabOptions) -> Result<Self> {
        Self::new(entries, options)
    }

    pub fn from_id_to_bytes(entries: TokenEntries, options: VocabOptions) -> Result<Self> {
        Self::new(entries, options)
    }

    pub fn from_dict(IdsByBytes(entries): IdsByBytes, options: VocabOptions) -> Result<Self> {
        Self::of(entries, &options.into())
    }

    pub fn from_tokenizer_json(
        TokenizerJson(json): TokenizerJson,
        options: TokenizerOptions,
    ) -> Result<Self> {
        Self::from_loaded(
            LoadedTokenizer { json: Some(json), table: TokenTable::default() },
            options,
        )
    }

    pub fn from_tokenizer_file(
        file: TokenizerJsonOrPath,
        options: TokenizerOptions,
    ) -> Result<Self> {
        Self::from_loaded(file.0, options)
    }

    pub fn from_huggingface(
        tokenizer: HuggingFaceTokenizer,
        options: TokenizerOptions,
    ) -> Result<Self> {
        Self::from_loaded(tokenizer.0, options)
    }

    fn from_loaded(loaded: LoadedTokenizer, given: TokenizerOptions) -> Result<Self> {
        let Some(json) = loaded.json else { return Self::from_table(loaded.table, given) };
        let options = given.or(loaded.table.end_tokens, loaded.table.chat_template.map(|it| it.0));
        Ok(Self { core: glrmask::Vocab::from_tokenizer_json(json, &options)? })
    }

    pub fn from_tiktoken(encoding: TiktokenEncoding, options: TokenizerOptions) -> Result<Self> {
        Self::from_table(encoding.0, options)
    }

    pub fn from_sentencepiece(
        model: SentencePieceModel,
        options: TokenizerOptions,
    ) -> Result<Self> {
        Self::from_table(model.0, options)
    }

    fn from_table(table: TokenTable, given: TokenizerOptions) -> Result<Self> {
        let (text, own) = table.split();
        let glrmask::TokenizerOptions { end_tokens, cache_bytes, chat_template } =
            given.or(own.end_tokens, own.chat_template);
        let end_tokens = glrmask::TokenRef::resolve(&end_tokens, &own.special_tokens)?;
        Self::of(text, &glrmask::VocabOptions { end_tokens, cache_bytes, chat_template, ..own })
    }

    pub fn from_llama_cpp(LlamaModel(table): LlamaModel) -> Result<Self> {
        let (text, options) = table.split();
        Self::of(text, &glrmask::VocabOptions { ends_by_default: false, ..options })
    }

    fn of(entries: Vec<TokenEntry>, options: &glrmask::VocabOptions) -> Result<Self> {
        let tokens = entries.into_iter().map(|entry| (entry.id, entry.spelling));
        Ok(Self { core: glrmask::Vocab::with_options(tokens, options)? })
    }

    /// Only `from_llama_cpp` leaves ending to the decoder.
    pub fn llama_cpp_end_token_ids(&self) -> Vec<u32> {
        let options = self.core.options();
        if options.ends_by_default { Vec::new() } else { options.exact_only_ids }
    }

    pub fn special_tokens(&self) -> HashMap<String, u32> {
        self.core.special_tokens().clone().into_iter().collect()
    }

    pub fn end_tokens(&self) -> Vec<u32> {
        self.core.end_tokens().to_vec()
    }

    pub fn chat_template(&self) -> Option<String> {
        self.core.chat_template().map(str::to_owned)
    }

    pub fn tool_style(&self) -> Result<ToolStyle> {
        Ok(self.core.tool_style()?)
    }

    pub fn extent(&self) -> u64 {
        self.core.extent()
    }

    pub fn bytes_of(&self, token_id: u32) -> Option<Vec<u8>> {
        self.core.bytes_of(token_id).map(<[u8]>::to_vec)
    }

    pub fn size(&self) -> u64 {
        self.core.len() as u64
    }

    pub fn tokens(&self, ids: Vec<u32>) -> Result<Arc<ExactTokens>> {
        Ok(Arc::new(ExactTokens(self.core.tokens(ids)?)))
    }

    pub fn token_ranges(&self, TokenRanges(ranges): TokenRanges) -> Result<Arc<ExactTokens>> {
        let inclusive = |TokenRange { start, end }| {
            let refuse = |why| Error::invalid_argument(format!("the range {start}..{end} {why}"));
            if end <= u64::from(start) {
                return Err(refuse("is empty: its end is not included"));
            }
            Ok(start..=u32::try_from(end - 1).map_err(|_| refuse("passes the largest ID"))?)
        };
        let ranges = ranges.into_iter().map(inclusive).collect::<Result<Vec<_>>>()?;
        Ok(Arc::new(ExactTokens(self.core.token_ranges(ranges)?)))
    }

    pub fn inclusive_token_ranges(&self, ranges: Vec<InclusiveRange>) -> Result<Arc<ExactTokens>> {
        let ranges = ranges.into_iter().map(|range| range.first..=range.last);
        Ok(Arc::new(ExactTokens(self.core.token_ranges(ranges)?)))
    }

    pub fn snapshot(&self) -> Arc<Self> {
        Arc::new(self.clone())
    }

    pub fn footprint(&self) -> u64 {
        self.core.memory_bytes() as u64
    }
}

impl TokenTable {
    /// The tokens that are text, and the options that describe the rest.
    fn split(self) -> (Vec<TokenEntry>, glrmask::VocabOptions) {
        let (special, text): (Vec<TokenEntry>, _) =
            self.entries.into_iter().partition(|entry| entry.spelling.is_empty());
        let options = glrmask::VocabOptions {
            exact_only_ids: special.iter().map(|entry| entry.id).collect(),
            special_tokens: self.special_tokens.into_iter().collect(),
            end_tokens: self.end_tokens,
            chat_template: self.chat_template.map(|it| it.0),
            ..Default::default()
        };
        (text, options)
    }
}

impl Hash for Vocab {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.core.len(), self.core.extent()).hash(hasher);
    }
}

impl fmt::Display for Vocab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.size(), "token"))
    }
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Token(u32);

impl Token {
    pub fn new(id: u32) -> Self {
        Self(id)
    }

    pub fn id(&self) -> u32 {
        self.0
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ID {}", self.0)
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "StoredTokens", try_from = "StoredTokens")]
pub struct ExactTokens(pub(crate) glrmask::ExactTokens);

impl ExactTokens {
    pub fn size(&self) -> u64 {
        self.0.len()
    }

    pub fn ids(&self) -> Vec<u32> {
        self.0.ids().collect()
    }

    pub fn ranges(&self) -> Vec<TokenRange> {
        let ends = self.0.ranges().map(|range| range.into_inner());
        ends.map(|(start, last)| TokenRange { start, end: u64::from(last) + 1 }).collect()
    }

    pub fn inclusive_ranges(&self) -> Vec<InclusiveRange> {
        self.0.ranges().map(|it| InclusiveRange { first: *it.start(), last: *it.end() }).collect()
    }

    pub fn snapshot(&self) -> Arc<Self> {
        Arc::new(self.clone())
    }
}

impl Hash for ExactTokens {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.ranges().for_each(|range| range.hash(hasher));
    }
}

impl fmt::Display for ExactTokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranges = counted(self.0.ranges().count() as u64, "range");
        write!(f, "{} in {ranges}", counted(self.size(), "token"))
    }
}
