//! A grammar compiled against a vocabulary.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use glrmask::{Binding, Grammar};

use crate::values::counted;
use crate::{BuildOptions, ConstraintState, Error, JsonSchemaOptions, LarkOptions, OneOrMoreIds};
use crate::{LoadOptions, Result, SaveOptions, Schema, StartOptions, Vocab};

#[derive(Clone)]
pub struct Constraint(pub(crate) glrmask::Constraint);

impl Constraint {
    pub(crate) fn compile(grammar: &Grammar, vocab: &Vocab, options: BuildOptions) -> Result<Self> {
        Ok(Self(grammar.compile(&vocab.core, &options.into())?))
    }

    pub fn from_json_schema(
        Schema(schema): Schema,
        vocab: &Vocab,
        reading: JsonSchemaOptions,
        options: BuildOptions,
    ) -> Result<Self> {
        Self::compile(&Grammar::from_json_schema(&schema, reading.try_into()?), vocab, options)
    }

    pub fn from_ebnf(source: String, vocab: &Vocab, options: BuildOptions) -> Result<Self> {
        Self::compile(&Grammar::from_ebnf(&source), vocab, options)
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
        options: BuildOptions,
    ) -> Result<Self> {
        let mut grammar = Grammar::from_glrm(&source);
        let limits = options.limits.map(Into::into).unwrap_or_default();
        for (name, child) in sorted(subgrammars) {
            grammar.bind_within(&name, child.0.to_grammar(), &limits)?;
        }
        for (name, OneOrMoreIds(ids)) in sorted(bindings) {
            if ids.is_empty() {
                return Err(Error::invalid_argument(format!("{name} needs at least one token ID")));
            }
            grammar.bind_within(&name, Binding::Ids(ids), &limits)?;
        }
        Self::compile(&grammar, vocab, options)
    }

    pub fn load(data: Vec<u8>, vocab: Option<Arc<Vocab>>, options: LoadOptions) -> Result<Self> {
        let (vocab, limits) = (vocab.as_ref().map(|it| &it.core), options.limits.map(Into::into));
        Ok(Self(glrmask::Constraint::load_within(&data, vocab, limits)?))
    }

    pub fn start(&self, options: StartOptions) -> Result<Arc<ConstraintState>> {
        let state = match options.end_tokens {
            Some(end_tokens) => self.0.with_end_tokens(&end_tokens)?.start(),
            None => self.0.start(),
        };
        Ok(Arc::new(ConstraintState::wrap(state)))
    }

    pub fn vocab(&self) -> Arc<Vocab> {
        Arc::new(Vocab { core: self.0.vocab().clone() })
    }

    pub fn end_tokens(&self) -> Vec<u32> {
        self.0.end_tokens()
    }

    pub fn mask_len(&self) -> u64 {
        self.0.mask_len() as u64
    }

    pub fn marker_ids(&self) -> Vec<u32> {
        self.0.marker_ids()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings().iter().map(ToString::to_string).collect()
    }

    pub fn cache_bytes(&self) -> u64 {
        self.0.cache_bytes() as u64
    }

    pub fn memory_bytes(&self) -> u64 {
        self.0.memory_bytes() as u64
    }

    pub fn save(&self, options: SaveOptions) -> Vec<u8> {
        self.0.save(options.external_vocab)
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
        let tokens = counted(self.0.vocab().len() as u64, "token");
        write!(f, "{tokens}, masks of {}", counted(self.mask_len(), "word"))
    }
}
