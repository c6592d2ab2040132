//! A model's tokens, and the work on them that every grammar shares.

mod cache;
mod chat_template;
mod deferred;
mod exact;
mod folded;
mod identity;
mod remainder;
mod roles;
mod suffix_list;
mod suffixes;
mod summary;
mod token_set;
mod tokenizer;
mod trie;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

pub(crate) use cache::{ScanCache, ScanKind, SetScan, SetScanKey, ViewScan, ViewScanKey};
use deferred::Deferred;
pub use exact::{ExactTokens, Token};
pub(crate) use folded::{FoldedExit, FoldedExits, FoldedLeftover, FoldedNode, FoldedTrie, Label};
pub(crate) use folded::{Stage, UnfoldedExit};
pub(crate) use remainder::{Exit, Surplus};
use roles::Roles;
pub(crate) use suffix_list::{Suffix, SuffixList};
pub(crate) use suffixes::{SuffixParts, SuffixSet};
pub(crate) use token_set::{TokenSet, ids_in, set_bits, set_range};
pub use tokenizer::{TokenRef, TokenizerOptions};
pub(crate) use trie::{Children, NodeId, Trie, View};

use crate::error::{Error, ErrorKind, Result};
use crate::util::{ByteSet, TokenRanges};

/// A token's number in the model's vocabulary.
pub type TokenId = u32;

/// The bytes of each token of a model. Cloning is cheap, and clones share one cache.
///
/// Make one per model and keep it: what one grammar finds out about the tokens, such as which of
/// them fit in a JSON string, is kept here for all later ones.
#[derive(Clone)]
pub struct Vocab(Arc<VocabData>);

struct VocabData {
    /// Sorted. The token at index `i` is spelled `bytes[bounds[i]..bounds[i + 1]]`.
    ids: Box<[TokenId]>,
    bounds: Box<[u32]>,
    bytes: Box<[u8]>,
    longest: usize,
    held_bytes: ByteSet,
    bytes_before_quotes: ByteSet,
    whole: Arc<SuffixSet>,
    trie: Arc<Trie>,
    scans: ScanCache,
    exact_only: TokenRanges,
    /// Both those with bytes and the exact-only ones.
    known_ids: TokenRanges,
    roles: Roles,
    chat_template: Option<Box<str>>,
    cache_bytes: usize,
    digest: OnceLock<[u8; 32]>,
}

/// The options of [`Vocab::with_options`].
#[derive(Clone, Debug)]
pub struct VocabOptions {
    /// IDs that have no bytes, such as control tokens. Only an exact token or an end token is one.
    pub exact_only_ids: Vec<TokenId>,
    /// Control tokens by name. Each is an exact-only ID, whether or not it is listed as one.
    pub special_tokens: BTreeMap<String, TokenId>,
    /// The IDs with which the model ends a sequence.
    pub end_tokens: Vec<TokenId>,
    /// Whether a constraint that is given no end tokens takes those. If not, they only inform.
    pub ends_by_default: bool,
    /// The size at which the cache that grammars share is emptied.
    pub cache_bytes: usize,
    /// The model's chat template, which [shows its family](Vocab::tool_style). It may also be the JSON
    /// text of named templates, or of a whole `tokenizer_config.json`.
    pub chat_template: Option<String>,
}

impl Default for VocabOptions {
    fn default() -> Self {
        Self {
            exact_only_ids: Vec::new(),
            special_tokens: BTreeMap::new(),
            end_tokens: Vec::new(),
            ends_by_default: true,
            cache_bytes: 64 << 20,
            chat_template: None,
        }
    }
}

impl Vocab {
    /// A vocabulary of tokens with these IDs and bytes.
    ///
    /// IDs may be sparse, and several may share bytes. Bytes need not be UTF-8. A token with no
    /// bytes is never allowed as text.
    ///
    /// # Errors
    ///
    /// If an ID occurs twice, or the bytes come to 4 GiB.
    pub fn new<B: AsRef<[u8]>>(tokens: impl IntoIterator<Item = (TokenId, B)>) -> Result<Self> {
        Self::with_options(tokens, &VocabOptions::default())
    }

    /// Like [`Vocab::new`]. An exact-only ID or an end token must not occur twice either, and an
    /// exact-only ID or a special token must not be among `tokens`.
    pub fn with_options<B: AsRef<[u8]>>(
        tokens: impl IntoIterator<Item = (TokenId, B)>,
        options: &VocabOptions,
    ) -> Result<Self> {
        let invalid = |message: String| Error::new(ErrorKind::InvalidVocab, message);
        let mut tokens: Vec<_> = tokens.into_iter().collect();
        tokens.sort_by_key(|&(id, _)| id);
        let listed = distinct(options.exact_only_ids.iter().copied(), ErrorKind::InvalidVocab)?;
        let exact_only =
            TokenRanges::of(listed.ids().chain(options.special_tokens.values().copied()));
        let all_ids = tokens.iter().map(|&(id, _)| id).chain(exact_only.ids());
        let known_ids = distinct(all_ids, ErrorKind::InvalidVocab)?;
        let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
        for (_, spelling) in &tokens {
            bytes.extend_from_slice(spelling.as_ref());
            let end = u32::try_from(bytes.len());
            bounds
                .push(end.map_err(|_| invalid("the tokens' bytes come to 4 GiB or more".into()))?);
        }
        let ids: Box<[_]> = tokens.iter().map(|&(id, _)| id).collect();
        let spellings = bounds.windows(2).map(|pair| &bytes[pair[0] as usize..pair[1] as usize]);
        let trie = Arc::new(Trie::new(spellings.clone().zip(ids.iter().copied()).collect()));
        Ok(Self(Arc::new(VocabData {
            bytes_before_quotes: spellings.clone().flat_map(before_last_quote).copied().collect(),
            whole: SuffixSet::new(View::below(&trie, Trie::ROOT).into())
                .expect("it has a view")
                .into(),
            longest: spellings.map(<[u8]>::len).max().unwrap_or(0),
            held_bytes: bytes.iter().copied().collect(),
            scans: ScanCache::new(&trie, dense_words(&ids), options.cache_bytes),
            trie,
            exact_only,
            known_ids,
            roles: Roles::of(options)?,
            chat_template: options.chat_template.as_deref().and_then(chat_template::template_in),
            cache_bytes: options.cache_bytes,
            digest: OnceLock::new(),
            ids,
            bounds: bounds.into(),
            bytes: bytes.into(),
        })))
    }

    /// The number of tokens, less the exact-only IDs.
    pub fn len(&self) -> usize {
        self.0.ids.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.0.ids.is_empty()
    }

    /// One more than the largest ID, or zero if there is none.
    pub fn extent(&self) -> u64 {
        self.0.known_ids.extent()
    }

    /// The bytes of the token with this ID.
    #[inline]
    pub fn bytes_of(&self, id: TokenId) -> Option<&[u8]> {
        let VocabData { ids, bounds, bytes, .. } = &*self.0;
        // Where IDs have no gaps, each is its own index.
        let index = match ids.get(id as usize) {
            Some(&found) if found == id => id as usize,
            _ => ids.binary_search(&id).ok()?,
        };
        Some(&bytes[bounds[index] as usize..bounds[index + 1] as usize])
    }

    /// Each token's ID and bytes, in the order of their IDs.
    pub fn entries(&self) -> impl Iterator<Item = (TokenId, &[u8])> {
        let VocabData { ids, bounds, bytes, .. } = &*self.0;
        ids.iter().copied().zip(bounds.windows(2).map(|it| &bytes[it[0] as usize..it[1] as usize]))
    }

    /// The IDs that have no bytes, in ascending order.
    pub fn exact_only_ids(&self) -> impl Iterator<Item = TokenId> {
        self.0.exact_only.ids()
    }

    /// The options with which [`Vocab::entries`] make this vocabulary again.
    pub fn options(&self) -> VocabOptions {
        let (exact_only_ids, cache_bytes) = (self.exact_only_ids().collect(), self.0.cache_bytes);
        let chat_template = self.chat_template().map(str::to_owned);
        VocabOptions { exact_only_ids, cache_bytes, chat_template, ..self.0.roles.clone().into() }
    }

    /// An estimate of the memory in the tokens and their index, without the cache.
    pub fn memory_bytes(&self) -> usize {
        let VocabData { ids, bounds, bytes, trie, .. } = &*self.0;
        size_of_val(&**ids) + size_of_val(&**bounds) + bytes.len() + trie.bytes()
    }

    pub(crate) fn known_ids(&self) -> &TokenRanges {
        &self.0.known_ids
    }

    /// Whether a loaded set has the form that this vocabulary's sets have.
    pub(crate) fn can_hold(&self, set: &TokenSet) -> bool {
        [0, self.0.scans.dense_words].contains(&set.dense.len())
            && set.listed.iter().all(|&id| u64::from(id) < self.extent())
    }

    /// The length of the longest token: how far one mask looks ahead.
    pub(crate) fn horizon(&self) -> u64 {
        self.0.longest.max(1) as u64
    }

    /// The bytes that occur in any token.
    pub(crate) fn held_bytes(&self) -> &ByteSet {
        &self.0.held_bytes
    }

    /// The bytes that some token has before a double quote.
    pub(crate) fn bytes_before_quotes(&self) -> &ByteSet {
        &self.0.bytes_before_quotes
    }

    pub(crate) fn trie(&self) -> &Trie {
        &self.0.trie
    }

    /// Every token that has bytes.
    pub(crate) fn whole(&self) -> View {
        View::below(&self.0.trie, Trie::ROOT)
    }

    /// The same as a suffix set.
    pub(crate) fn whole_set(&self) -> &Arc<SuffixSet> {
        &self.0.whole
    }

    pub(crate) fn scans(&self) -> &ScanCache {
        &self.0.scans
    }
}

/// The set of `ids`, or an error of this kind if one is repeated.
pub(crate) fn distinct(
    ids: impl IntoIterator<Item = TokenId>,
    kind: ErrorKind,
) -> Result<TokenRanges> {
    let mut ids: Vec<_> = ids.into_iter().collect();
    ids.sort();
    match ids.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Error::new(kind, format!("token ID {} occurs more than once", pair[0]))),
        None => Ok(TokenRanges::of(ids)),
    }
}

fn before_last_quote(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte == b'"').unwrap_or(0)]
}

/// The length of a dense token set. It stops where IDs thin out to under one in 32, so its size
/// follows the number of tokens and not their IDs.
fn dense_words(sorted_ids: &[TokenId]) -> usize {
    let words = sorted_ids.iter().map(|&id| id as usize / 32);
    words.enumerate().rfind(|&(count, word)| word <= count).map_or(0, |(_, word)| word + 1)
}

impl fmt::Debug for Vocab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vocab").field("len", &self.len()).finish_non_exhaustive()
    }
}
