//! A model's tokens, and the work on them that every grammar shares.

mod cache;
mod token_set;
mod trie;

use std::fmt;
use std::sync::Arc;

pub(crate) use cache::{Scan, ScanCache, ScanKey};
pub(crate) use token_set::{TokenSet, set_bits};
pub(crate) use trie::{NodeId, Trie, View};

use crate::error::{Error, ErrorKind, Result};

/// A token's number in the model's vocabulary.
pub type TokenId = u32;

/// The bytes of each token of a model. Cloning is cheap, and clones share one cache.
///
/// Make one per model and keep it: what one grammar finds out about the tokens, such as which of
/// them fit in a JSON string, is kept here for all later ones.
#[derive(Clone)]
pub struct Vocab(Arc<Shared>);

struct Shared {
    /// Sorted. The token at index `i` is spelled `bytes[bounds[i]..bounds[i + 1]]`.
    ids: Box<[TokenId]>,
    bounds: Box<[u32]>,
    bytes: Box<[u8]>,
    longest: usize,
    trie: Arc<Trie>,
    scans: ScanCache,
}

impl Vocab {
    /// The size at which the cache of scans is emptied, unless another is asked for.
    pub const DEFAULT_CACHE_BYTES: usize = 64 << 20;

    /// A vocabulary of tokens with these IDs and bytes.
    ///
    /// IDs may be sparse, and several may share bytes. Bytes need not be UTF-8. A token with no
    /// bytes is never allowed.
    ///
    /// # Errors
    ///
    /// If an ID occurs twice, or the bytes come to 4 GiB.
    pub fn new<B: AsRef<[u8]>>(tokens: impl IntoIterator<Item = (TokenId, B)>) -> Result<Self> {
        Self::with_cache_bytes(tokens, Self::DEFAULT_CACHE_BYTES)
    }

    /// Like [`Vocab::new`], with a budget for the cache that grammars share.
    pub fn with_cache_bytes<B: AsRef<[u8]>>(
        tokens: impl IntoIterator<Item = (TokenId, B)>,
        cache_bytes: usize,
    ) -> Result<Self> {
        let invalid = |message: String| Error::new(ErrorKind::InvalidVocab, message);
        let mut tokens: Vec<_> = tokens.into_iter().collect();
        tokens.sort_by_key(|&(id, _)| id);
        if let Some(pair) = tokens.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(invalid(format!("token ID {} occurs more than once", pair[0].0)));
        }
        let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
        for (_, spelling) in &tokens {
            bytes.extend_from_slice(spelling.as_ref());
            let end = u32::try_from(bytes.len());
            bounds
                .push(end.map_err(|_| invalid("the tokens' bytes come to 4 GiB or more".into()))?);
        }
        let ids: Box<[_]> = tokens.iter().map(|&(id, _)| id).collect();
        let spellings = bounds.windows(2).map(|pair| &bytes[pair[0] as usize..pair[1] as usize]);
        Ok(Self(Arc::new(Shared {
            longest: spellings.clone().map(<[u8]>::len).max().unwrap_or(0),
            trie: Arc::new(Trie::new(spellings.zip(ids.iter().copied()).collect())),
            scans: ScanCache::new(dense_words(&ids), cache_bytes),
            ids,
            bounds: bounds.into(),
            bytes: bytes.into(),
        })))
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.0.ids.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.0.ids.is_empty()
    }

    /// One more than the largest ID, or zero if there is none.
    pub fn extent(&self) -> u64 {
        self.0.ids.last().map_or(0, |&id| u64::from(id) + 1)
    }

    /// The bytes of the token with this ID.
    #[inline]
    pub fn bytes_of(&self, id: TokenId) -> Option<&[u8]> {
        let Shared { ids, bounds, bytes, .. } = &*self.0;
        // Where IDs have no gaps, each is its own index.
        let index = match ids.get(id as usize) {
            Some(&found) if found == id => id as usize,
            _ => ids.binary_search(&id).ok()?,
        };
        Some(&bytes[bounds[index] as usize..bounds[index + 1] as usize])
    }

    /// The length of the longest token: how far one mask looks ahead.
    pub(crate) fn horizon(&self) -> u64 {
        self.0.longest.max(1) as u64
    }

    /// Every token that has bytes.
    pub(crate) fn whole(&self) -> View {
        View::below(&self.0.trie, Trie::ROOT)
    }

    pub(crate) fn scans(&self) -> &ScanCache {
        &self.0.scans
    }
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
