//! A vocabulary's stored form, and the digest of it by which two are known to be the same.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::{Roles, TokenId, Vocab, VocabOptions};
use crate::error::{Error, ErrorKind, Result};
use crate::util::{decode, encode};

/// The tokens and the exact-only IDs, both ascending. Part of the artifact format.
type Stored<'a> = (Vec<(TokenId, &'a [u8])>, Vec<TokenId>);

impl Vocab {
    /// The tokens, the roles and the chat template, less what is absent at the end.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut bytes = self.encode_tokens();
        if self.0.roles != Roles::NONE || self.chat_template().is_some() {
            bytes.extend(encode(&self.0.roles));
        }
        bytes.extend(self.chat_template().iter().flat_map(encode));
        bytes
    }

    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let ((tokens, exact_only_ids), rest) = postcard::take_from_bytes::<Stored>(bytes).ok()?;
        let (roles, rest) = match rest {
            [] => (Roles::NONE, rest),
            _ => postcard::take_from_bytes(rest).ok()?,
        };
        let chat_template = if rest.is_empty() { None } else { Some(decode(rest)?) };
        let options = VocabOptions { exact_only_ids, chat_template, ..roles.into() };
        Self::with_options(tokens, &options).ok()
    }

    pub(crate) fn digest(&self) -> &[u8; 32] {
        self.0.digest.get_or_init(|| Sha256::digest(self.encode_tokens()).into())
    }

    fn encode_tokens(&self) -> Vec<u8> {
        encode::<Stored>(&(self.entries().collect(), self.exact_only_ids().collect()))
    }

    pub(crate) fn ensure_same(&self, other: &Self) -> Result<()> {
        if self == other { Ok(()) } else { Err(mismatch()) }
    }

    pub(crate) fn ensure_digest(&self, digest: &[u8; 32]) -> Result<()> {
        if self.digest() == digest { Ok(()) } else { Err(mismatch()) }
    }
}

fn mismatch() -> Error {
    let message = "this was made for another vocabulary: every ID and every byte must be the same";
    Error::new(ErrorKind::VocabMismatch, message)
}

/// Vocabularies are equal when they have the same IDs with the same bytes. Names, end tokens and
/// chat templates do not count.
impl PartialEq for Vocab {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.digest() == other.digest()
    }
}

impl Eq for Vocab {}
