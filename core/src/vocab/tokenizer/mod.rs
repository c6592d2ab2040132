//! Reads the `tokenizer.json` of Hugging Face's tokenizers.

mod decoder;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{TokenId, Vocab, VocabOptions};
use crate::error::{Error, ErrorKind, Location, Result};
use decoder::Decoder;

/// The options of [`Vocab::from_tokenizer_json`].
#[derive(Clone, Debug)]
pub struct TokenizerOptions {
    /// The tokens with which the model ends a sequence. The file does not say.
    pub end_tokens: Vec<TokenRef>,
    /// The size at which the cache that grammars share is emptied.
    pub cache_bytes: usize,
    /// As in [`VocabOptions::chat_template`]. The file has none.
    pub chat_template: Option<String>,
}

/// A token as a model's configuration gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TokenRef {
    /// Any ID.
    Id(TokenId),
    /// The name of a special token.
    Name(String),
}

#[derive(Deserialize)]
#[serde(expecting = "the object of a tokenizer.json")]
struct File {
    #[serde(default)]
    version: Value,
    model: Model,
    #[serde(default)]
    decoder: Value,
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
}

#[derive(Deserialize)]
struct Model {
    vocab: Pieces,
    unk_token: Option<String>,
    unk_id: Option<TokenId>,
    byte_fallback: Option<bool>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`vocab` must map pieces to IDs, or list pieces with their scores")]
enum Pieces {
    Numbered(HashMap<String, TokenId>),
    /// Unigram's, where a piece's place is its ID.
    Scored(Vec<(String, IgnoredAny)>),
}

#[derive(Deserialize)]
struct AddedToken {
    id: TokenId,
    content: String,
    #[serde(default)]
    special: bool,
}

impl Vocab {
    /// The tokens of a `tokenizer.json`, with the bytes that its decoder gives each in the middle of
    /// a text. Special tokens and the unknown token become named exact-only IDs.
    ///
    /// # Errors
    ///
    /// If the file is malformed, an end token's name is not that of a special token, or the decoder
    /// does not give each token bytes of its own, as WordPiece's does not.
    pub fn from_tokenizer_json(json: impl AsRef<[u8]>, options: &TokenizerOptions) -> Result<Self> {
        let File { version, model, decoder, mut added_tokens } = parse(json.as_ref())?;
        if version.as_str().is_some_and(|it| it.starts_with("2.")) {
            model.number(&mut added_tokens);
        }
        let decoder = Decoder::read(&decoder, model.byte_fallback == Some(true))?;
        model.ensure_no_word_marks()?;

        // An added token takes the place of the model's piece with the same ID.
        let added_ids: HashSet<_> = added_tokens.iter().map(|token| token.id).collect();
        let (replaced, pieces): (HashSet<_>, _) =
            model.vocab.iter().partition(|(id, _)| added_ids.contains(id));
        let added = added_tokens.iter().map(|token| (token.id, &*token.content, token.special));
        let (mut tokens, mut special_tokens) = (Vec::new(), BTreeMap::new());
        for (id, text, is_special) in pieces.iter().map(|&(id, it)| (id, it, false)).chain(added) {
            if is_special || model.unk_id == Some(id) || model.unk_token.as_deref() == Some(text) {
                special_tokens.insert(text.to_owned(), id);
            } else if added_ids.contains(&id) && !replaced.contains(&(id, text)) {
                tokens.push((id, decoder.added_token(text)));
            } else {
                tokens.push((id, decoder.piece(text)));
            }
        }
        let options = VocabOptions {
            end_tokens: TokenRef::resolve(&options.end_tokens, &special_tokens)?,
            special_tokens,
            cache_bytes: options.cache_bytes,
            chat_template: options.chat_template.clone(),
            ..VocabOptions::default()
        };
        Self::with_options(tokens, &options)
    }
}

fn parse(json: &[u8]) -> Result<File> {
    let json = json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json);
    serde_json::from_slice(json).map_err(|error| {
        let kind = if error.is_data() { ErrorKind::InvalidVocab } else { ErrorKind::Syntax };
        Error::new(kind, format!("this is not the text of a tokenizer.json: {error}"))
    })
}

fn unsupported(pointer: &str, message: String) -> Error {
    Error::new(ErrorKind::Unsupported, message).at(Location::Pointer(pointer.into()))
}

impl Model {
    /// Gives added tokens the IDs that `tokenizers` does: that of the same piece, or else the next.
    /// Those in a file of version 2 are provisional, and may be the IDs of other pieces.
    fn number(&self, added_tokens: &mut [AddedToken]) {
        let ids: HashMap<_, _> = self.vocab.iter().map(|(id, piece)| (piece, id)).collect();
        let mut next = self.vocab.iter().count() as TokenId;
        for token in added_tokens {
            let known = ids.get(&*token.content).copied();
            token.id = known.unwrap_or(next);
            next += TokenId::from(known.is_none());
        }
    }

    fn ensure_no_word_marks(&self) -> Result<()> {
        for (pointer, mark) in [
            ("/model/continuing_subword_prefix", &self.continuing_subword_prefix),
            ("/model/end_of_word_suffix", &self.end_of_word_suffix),
        ] {
            if let Some(mark) = mark.as_ref().filter(|mark| !mark.is_empty()) {
                let message =
                    format!("the tokenizer marks words with {mark:?}, and keeps no spaces");
                return Err(unsupported(pointer, message));
            }
        }
        Ok(())
    }
}

impl Pieces {
    fn iter(&self) -> Box<dyn Iterator<Item = (TokenId, &str)> + '_> {
        match self {
            Self::Numbered(ids) => Box::new(ids.iter().map(|(piece, &id)| (id, &**piece))),
            Self::Scored(pieces) => Box::new((0..).zip(pieces.iter().map(|(piece, _)| &**piece))),
        }
    }
}

impl TokenRef {
    /// The IDs of `tokens` in ascending order, each once.
    ///
    /// # Errors
    ///
    /// If a name is not among `special_tokens`.
    pub fn resolve(
        tokens: &[Self],
        special_tokens: &BTreeMap<String, TokenId>,
    ) -> Result<Vec<TokenId>> {
        let id = |token: &Self| match token {
            Self::Id(id) => Ok(*id),
            Self::Name(name) => special_tokens.get(name).copied().ok_or_else(|| {
                let message = format!("the tokenizer has no special token called {name:?}");
                Error::new(ErrorKind::InvalidArgument, message)
            }),
        };
        Ok(tokens.iter().map(id).collect::<Result<BTreeSet<_>>>()?.into_iter().collect())
    }
}

impl Default for TokenizerOptions {
    fn default() -> Self {
        let VocabOptions { cache_bytes, chat_template, .. } = VocabOptions::default();
        Self { end_tokens: Vec::new(), cache_bytes, chat_template }
    }
}
