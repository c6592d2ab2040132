//! A grammar compiled against a vocabulary.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use glrmask::{Binding, Grammar};

use crate::values::counted;
use crate::{BuildOptions, ConstraintState, Error, JsonSchemaOptions, LarkOptions, OneOrMoreIds};
use crate::{EbnfOptions, GlrmOptions};
use crate::{LoadOptions, Result, SaveOptions, Schema, StartOptions, Vocab};
use crate::{Message, Reply, ReplyOptions, TextOrTokens};

#[derive(Clone)]
pub struct Constraint {
    core: glrmask::Constraint,
    /// How many of the last warnings came with compiled children, and so have been reported.
    inherited_warnings: usize,
}

impl From<glrmask::Constraint> for Constraint {
    fn from(core: glrmask::Constraint) -> Self {
        Self { core, inherited_warnings: 0 }
    }
}

impl Constraint {
    pub(crate) fn compile(grammar: &Grammar, vocab: &Vocab, options: BuildOptions) -> Result<Self> {
        Ok(grammar.compile(&vocab.core, &options.into())?.into())
    }

    pub fn from_json_schema(
        Schema(schema): Schema,
        vocab: &Vocab,
        reading: JsonSchemaOptions,
        options: BuildOptions,
    ) -> Result<Self> {
        Self::compile(&Grammar::from_json_schema(&schema, reading.try_into()?), vocab, options)
    }

    pub fn from_ebnf(
        source: String,
        vocab: &Vocab,
        reading: EbnfOptions,
        options: BuildOptions,
    ) -> Result<Self> {
        Self::compile(&Grammar::from_ebnf_with(&source, reading.into()), vocab, options)
    }

    pub fn from_lark(
        source: String,
        vocab: &Vocab,
        reading: LarkOptions,
        options: BuildOptions,
    ) -> Result<Self> {
        Self::compile(&Grammar::from_lark(&source, reading.into()), vocab, options)
    }

    pub fn from_glrm_grammar(
        source: String,
        vocab: &Vocab,
        subgrammars: Option<HashMap<String, Arc<Constraint>>>,
        bindings: Option<HashMap<String, OneOrMoreIds>>,
        reading: GlrmOptions,
        options: BuildOptions,
    ) -> Result<Self> {
        let mut grammar = Grammar::from_glrm_with(&source, reading.into());
        let limits = options.limits.map(Into::into).unwrap_or_default();
        let mut inherited_warnings = 0;
        for (name, child) in sorted(subgrammars) {
            grammar.bind_within(&name, child.core.to_grammar(), &limits)?;
            inherited_warnings += child.core.warnings().len();
        }
        for (name, OneOrMoreIds(ids)) in sorted(bindings) {
            if ids.is_empty() {
                return Err(Error::invalid_argument(format!("{name} needs at least one token ID")));
            }
            grammar.bind_within(&name, Binding::Ids(ids), &limits)?;
        }
        Ok(Self { inherited_warnings, ..Self::compile(&grammar, vocab, options)? })
    }

    pub fn load(data: Vec<u8>, vocab: Option<Arc<Vocab>>, options: LoadOptions) -> Result<Self> {
        let (vocab, limits) = (vocab.as_ref().map(|it| &it.core), options.limits.map(Into::into));
        Ok(glrmask::Constraint::load_within(&data, vocab, limits)?.into())
    }

    pub fn start(&self, options: StartOptions) -> Result<Arc<ConstraintState>> {
        let own = options.end_tokens.map(|ids| self.core.with_end_tokens(&ids)).transpose()?;
        let constraint = own.as_ref().unwrap_or(&self.core);
        let state = match options.max_tokens {
            Some(max_tokens) => constraint.start_within(max_tokens)?,
            None => constraint.start(),
        };
        Ok(Arc::new(ConstraintState::wrap(state)))
    }

    pub fn parse_message(&self, reply: TextOrTokens, options: ReplyOptions) -> Result<Message> {
        let reply = match reply.0.text {
            Some(text) => self.core.parse_reply(&text)?,
            None => self.core.parse_tokens(&reply.0.tokens)?,
        };
        Ok(Message(reply.to_message(options.arguments_as_text)))
    }

    pub fn parse_reply(&self, text: String) -> Result<Reply> {
        Ok(self.core.parse_reply(&text)?.into())
    }

    pub fn parse_tokens(&self, token_ids: Vec<u32>) -> Result<Reply> {
        Ok(self.core.parse_tokens(&token_ids)?.into())
    }

    pub fn vocab(&self) -> Arc<Vocab> {
        Arc::new(Vocab { core: self.core.vocab().clone() })
    }

    pub fn end_tokens(&self) -> Vec<u32> {
        self.core.end_tokens()
    }

    pub fn mask_len(&self) -> u64 {
        self.core.mask_len() as u64
    }

    pub fn marker_ids(&self) -> Vec<u32> {
        self.core.marker_ids()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.core.warnings().iter().map(ToString::to_string).collect()
    }

    pub fn new_warnings(&self) -> Vec<String> {
        let all = self.core.warnings();
        all[..all.len() - self.inherited_warnings].iter().map(ToString::to_string).collect()
    }

    pub fn cache_bytes(&self) -> u64 {
        self.core.cache_bytes() as u64
    }

    pub fn memory_bytes(&self) -> u64 {
        self.core.memory_bytes() as u64
    }

    pub fn save(&self, options: SaveOptions) -> Vec<u8> {
        self.core.save(options.external_vocab)
    }

    pub fn snapshot(&self) -> Arc<Self> {
        Arc::new(self.clone())
    }
}

/// So that equal calls give equal artifacts and equal errors.
fn sorted<T>(slots: Option<HashMap<String, T>>) -> BTreeMap<String, T> {
    slots.into_iter().flatten().collect()
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tokens = counted(self.core.vocab().len() as u64, "token");
        write!(f, "{tokens}, masks of {}", counted(self.mask_len(), "word"))
    }
}
