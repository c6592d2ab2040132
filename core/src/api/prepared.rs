//! Grammars that have been read, and can be composed without reading them again.

use super::link::link;
use super::{Binding, Constraint, Grammar};
use crate::artifact;
use crate::error::Result;
use crate::grammar::Requirement;
use crate::limits::Limits;
use crate::linked::Linked;
use crate::options::{CompileOptions, PrepareOptions};
use crate::vocab::Vocab;

/// A grammar read against one vocabulary, whose slots may still be open.
///
/// Linking prepared parts only copies their tables. Cloning is cheap, and a clone is a snapshot.
#[derive(Clone, Debug)]
pub struct PreparedGrammar {
    grammar: Grammar,
    vocab: Vocab,
    /// The most that any part asked for.
    options: PrepareOptions,
}

impl From<PreparedGrammar> for Binding<PreparedGrammar> {
    fn from(child: PreparedGrammar) -> Self {
        Self::Grammar(child)
    }
}

impl PreparedGrammar {
    pub(super) fn new(linked: Linked, vocab: &Vocab, options: PrepareOptions) -> Self {
        Self { grammar: Grammar::from_linked(linked, vocab), vocab: vocab.clone(), options }
    }

    /// The vocabulary that it was prepared against.
    pub fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    /// The slots that are still open, those of children included, sorted by name.
    pub fn requirements(&self) -> Vec<Requirement> {
        self.grammar.requirements().expect("there is no source left to be malformed")
    }

    /// Fills the slot called `name`. A child's own open slots become `name::slot`.
    ///
    /// # Errors
    ///
    /// If there is no such open slot, it takes only tokens and is given a grammar, or the value is
    /// not of this vocabulary. The grammar is then unchanged.
    pub fn bind(&mut self, name: &str, value: impl Into<Binding<Self>>) -> Result<()> {
        let PrepareOptions { mut boundary_trigger, mut limits } = self.options;
        let value = match value.into() {
            Binding::Grammar(child) => {
                self.vocab.ensure_same(&child.vocab)?;
                boundary_trigger = boundary_trigger.max(child.options.boundary_trigger);
                limits = limits.loosest(&child.options.limits);
                Binding::Grammar(child.grammar)
            }
            Binding::Token(token) => Binding::Tokens(self.vocab.tokens([token.0])?),
            Binding::Tokens(tokens) => {
                self.vocab.ensure_same(tokens.vocab())?;
                Binding::Tokens(tokens)
            }
            Binding::Ids(ids) => Binding::Ids(ids),
        };
        self.grammar.bind(name, value)?;
        self.options = PrepareOptions { boundary_trigger, limits };
        Ok(())
    }

    /// The constraint for the whole composition.
    ///
    /// # Errors
    ///
    /// If a slot is open, no text matches, an end token is repeated, or a limit is passed.
    pub fn link(&self, options: &CompileOptions) -> Result<Constraint> {
        let boundary_trigger = options.boundary_trigger.or(Some(self.options.boundary_trigger));
        let _call = options.limits.begin_compile();
        let linked = link(&self.grammar, Some(&self.vocab), &options.limits)?;
        Constraint::new(
            &self.grammar,
            linked.after_reasoning(&self.vocab, options)?,
            &self.vocab,
            &CompileOptions { boundary_trigger, ..options.clone() },
        )
    }

    /// An artifact that [`PreparedGrammar::load`] opens, in this release or any later one. With
    /// `external_vocab` it holds only a digest of the vocabulary.
    ///
    /// # Errors
    ///
    /// If joining the bound parts passes the limits that they were prepared with, or puts a child
    /// that can be empty in a list of separated items.
    pub fn save(&self, external_vocab: bool) -> Result<Vec<u8>> {
        let PrepareOptions { boundary_trigger, limits } = self.options;
        let linked = link(&self.grammar, Some(&self.vocab), &limits)?;
        let options = CompileOptions {
            boundary_trigger: Some(boundary_trigger),
            limits,
            ..Default::default()
        };
        let contents =
            artifact::Contents { linked, settled: None, vocab: self.vocab.clone(), options };
        Ok(artifact::save(artifact::Kind::Prepared, &contents, external_vocab, &[]))
    }

    /// Opens an artifact made by [`PreparedGrammar::save`].
    ///
    /// # Errors
    ///
    /// If the bytes are damaged or of another kind, or `vocab` is needed and missing, or is not the
    /// one that the grammar was prepared against.
    pub fn load(bytes: &[u8], vocab: Option<&Vocab>) -> Result<Self> {
        Self::load_within(bytes, vocab, None)
    }

    /// Like [`load`](Self::load). Any `limits` take the place of those in the artifact.
    ///
    /// # Errors
    ///
    /// Those of [`load`](Self::load), or if a limit is passed.
    pub fn load_within(
        bytes: &[u8],
        vocab: Option<&Vocab>,
        limits: Option<Limits>,
    ) -> Result<Self> {
        let (contents, _) = artifact::load(artifact::Kind::Prepared, bytes, vocab, limits)?;
        let CompileOptions { boundary_trigger, limits, .. } = contents.options;
        let boundary_trigger = boundary_trigger.unwrap_or_default();
        Ok(Self::new(contents.linked, &contents.vocab, PrepareOptions { boundary_trigger, limits }))
    }
}
