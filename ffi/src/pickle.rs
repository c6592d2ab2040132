//! Copies between processes, of the objects that the engine has no artifact for.
//!
//! Unlike an artifact, a pickle is good only for the release that made it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, ExactTokens, Grammar, Result, TokenRange, TokenRanges, Vocab, version};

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
pub(crate) struct StoredVocab {
    entries: Vec<(u32, Vec<u8>)>,
    #[serde(with = "StoredOptions")]
    options: glrmask::VocabOptions,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "glrmask::VocabOptions")]
struct StoredOptions {
    exact_only_ids: Vec<u32>,
    special_tokens: BTreeMap<String, u32>,
    end_tokens: Vec<u32>,
    ends_by_default: bool,
    cache_bytes: usize,
    chat_template: Option<String>,
}

impl From<Vocab> for StoredVocab {
    fn from(Vocab { core }: Vocab) -> Self {
        let entries = core.entries().map(|(id, bytes)| (id, bytes.to_vec())).collect();
        Self { entries, options: core.options() }
    }
}

impl TryFrom<StoredVocab> for Vocab {
    type Error = Error;

    fn try_from(StoredVocab { entries, options }: StoredVocab) -> Result<Self> {
        Ok(Self { core: glrmask::Vocab::with_options(entries, &options)? })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredTokens {
    vocab: Vocab,
    ranges: Vec<TokenRange>,
}

impl From<ExactTokens> for StoredTokens {
    fn from(tokens: ExactTokens) -> Self {
        Self { vocab: Vocab { core: tokens.0.vocab().clone() }, ranges: tokens.ranges() }
    }
}

impl TryFrom<StoredTokens> for ExactTokens {
    type Error = Error;

    fn try_from(stored: StoredTokens) -> Result<Self> {
        stored.vocab.token_ranges(TokenRanges(stored.ranges)).map(Arc::unwrap_or_clone)
    }
}
