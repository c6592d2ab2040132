//! Copies between processes, of the objects that the engine has no artifact for.
//!
//! Unlike an artifact, a pickle is good only for the release that made it.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, ExactTokens, Grammar, Result, TokenEntries, TokenEntry, TokenRange};
use crate::{TokenRanges, Vocab, VocabOptions, version};

macro_rules! picklable {
    ($($class:ty),*) => {$(
        impl $class {
            pub fn pickle(&self) -> Vec<u8> {
                postcard::to_allocvec(&(version(), self)).expect("every part has a known length")
            }

            pub fn unpickle(data: Vec<u8>) -> Result<Self> {
                decode(&data)
            }
        }
    )*};
}

picklable!(Vocab, ExactTokens, Grammar);

fn decode<T: DeserializeOwned>(data: &[u8]) -> Result<T> {
    let damaged = |_| Error::invalid_argument("the pickle is damaged".into());
    let (release, rest) = postcard::take_from_bytes::<&str>(data).map_err(damaged)?;
    if release != version() {
        let message = format!("the pickle is from glrmask {release}, and this is {}", version());
        return Err(Error::invalid_argument(message));
    }
    postcard::from_bytes(rest).map_err(damaged)
}

#[derive(Serialize, Deserialize)]
struct StoredIds {
    entries: Vec<(u32, Vec<u8>)>,
    exact_only: Vec<u32>,
}

impl StoredIds {
    fn of(vocab: &glrmask::Vocab) -> Self {
        Self {
            entries: vocab.entries().map(|(id, bytes)| (id, bytes.to_vec())).collect(),
            exact_only: vocab.exact_only_ids().collect(),
        }
    }

    fn into_vocab(self, cache_bytes: Option<u64>) -> Result<Vocab> {
        let entries = self.entries.into_iter().map(|(id, spelling)| TokenEntry { id, spelling });
        let options = VocabOptions { exact_only_ids: self.exact_only, cache_bytes };
        Vocab::new(TokenEntries(entries.collect()), options)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredVocab {
    ids: StoredIds,
    cache_bytes: Option<u64>,
    is_from_llama_cpp: bool,
}

impl From<Vocab> for StoredVocab {
    fn from(Vocab { core, cache_bytes, is_from_llama_cpp, .. }: Vocab) -> Self {
        Self { ids: StoredIds::of(&core), cache_bytes, is_from_llama_cpp }
    }
}

impl TryFrom<StoredVocab> for Vocab {
    type Error = Error;

    fn try_from(stored: StoredVocab) -> Result<Self> {
        let mut vocab = stored.ids.into_vocab(stored.cache_bytes)?;
        vocab.is_from_llama_cpp = stored.is_from_llama_cpp;
        Ok(vocab)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredTokens {
    vocab: StoredIds,
    ranges: Vec<TokenRange>,
}

impl From<ExactTokens> for StoredTokens {
    fn from(tokens: ExactTokens) -> Self {
        Self { vocab: StoredIds::of(tokens.0.vocab()), ranges: tokens.ranges() }
    }
}

impl TryFrom<StoredTokens> for ExactTokens {
    type Error = Error;

    fn try_from(stored: StoredTokens) -> Result<Self> {
        let vocab = stored.vocab.into_vocab(None)?;
        vocab.token_ranges(TokenRanges(stored.ranges)).map(Arc::unwrap_or_clone)
    }
}
