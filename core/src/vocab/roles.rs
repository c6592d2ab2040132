//! What a tokenizer says of its tokens besides their bytes: names, and which ones end a sequence.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Bound;

use serde::{Deserialize, Serialize};

use super::{TokenId, Trie, Vocab, VocabOptions, distinct};
use crate::error::{ErrorKind, Result};
use crate::util::TokenRanges;

/// Part of the artifact format. A constraint holds the IDs that it took from here, so roles are no
/// part of a vocabulary's identity.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Roles {
    special_tokens: BTreeMap<String, TokenId>,
    /// Ascending.
    end_tokens: Vec<TokenId>,
    ends_by_default: bool,
}

impl Roles {
    pub const NONE: Self =
        Self { special_tokens: BTreeMap::new(), end_tokens: Vec::new(), ends_by_default: true };

    pub fn of(options: &VocabOptions) -> Result<Self> {
        let end_tokens = distinct(options.end_tokens.iter().copied(), ErrorKind::InvalidVocab);
        Ok(Self {
            special_tokens: options.special_tokens.clone(),
            end_tokens: end_tokens.map_err(|error| error.within("the end tokens"))?.ids().collect(),
            ends_by_default: options.ends_by_default,
        })
    }
}

impl From<Roles> for VocabOptions {
    fn from(Roles { special_tokens, end_tokens, ends_by_default }: Roles) -> Self {
        Self { special_tokens, end_tokens, ends_by_default, ..Self::default() }
    }
}

impl Vocab {
    /// The control tokens by name. Each is an exact-only ID.
    pub fn special_tokens(&self) -> &BTreeMap<String, TokenId> {
        &self.0.roles.special_tokens
    }

    /// The special token with this name, or else the tokens with these bytes, if there are any.
    pub(crate) fn tokens_called(&self, name: &str) -> Option<TokenRanges> {
        let special = self.special_tokens().get(name).map(std::slice::from_ref);
        let ids = special.unwrap_or_else(|| self.tokens_spelled(name.as_bytes()));
        (!ids.is_empty()).then(|| TokenRanges::of(ids.iter().copied()))
    }

    /// The name of a special token that `text` starts with, unless a longer name sorts between them.
    pub(crate) fn special_at(&self, text: &str) -> Option<&str> {
        let up_to_text = (Bound::Unbounded, Bound::Included(text));
        let (nearest, _) = self.special_tokens().range::<str, _>(up_to_text).next_back()?;
        (!nearest.is_empty() && text.starts_with(nearest)).then_some(nearest)
    }

    /// Those of `ids` that have bytes, and with which the model ends no sequence.
    pub(crate) fn text_among(&self, ids: &TokenRanges) -> TokenRanges {
        ids.minus(&self.0.exact_only).minus(&TokenRanges::of(self.end_tokens().iter().copied()))
    }

    pub(crate) fn tokens_spelled(&self, bytes: &[u8]) -> &[TokenId] {
        let trie = self.trie();
        let node = bytes.iter().try_fold(Trie::ROOT, |node, &byte| trie.child(node, byte));
        node.map_or(&[], |node| trie.tokens_at(node))
    }

    /// The IDs with which the model ends a sequence, in ascending order.
    pub fn end_tokens(&self) -> &[TokenId] {
        &self.0.roles.end_tokens
    }

    /// The end tokens for a grammar that has these sets of exact tokens, and was given none.
    ///
    /// An end token is never an exact token, so a default must not take one that the grammar names,
    /// unless it only `finishes` the text. A set that holds text as well, such as "any token", does
    /// not name its members.
    pub(crate) fn default_end_tokens(
        &self,
        token_sets: &[TokenRanges],
        finishes: impl Fn(TokenId) -> bool,
    ) -> Vec<TokenId> {
        if !self.0.roles.ends_by_default {
            return Vec::new();
        }
        let text = LazyCell::new(|| self.0.known_ids.minus(&self.0.exact_only));
        let names = |set: &TokenRanges, id| {
            set.contains(id) && (set.len() == 1 || set.minus(&text).len() == set.len())
        };
        let is_free = |&id: &TokenId| !token_sets.iter().any(|set| names(set, id)) || finishes(id);
        self.end_tokens().iter().copied().filter(is_free).collect()
    }
}
