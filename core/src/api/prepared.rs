//! Grammars that have been read, and can be composed without reading them again.

use super::link::{Linked, link};
use super::{Binding, BoundaryTrigger, CompileOptions, Constraint, Grammar};
use crate::artifact;
use crate::error::Result;
use crate::grammar::Requirement;
use crate::limits::Limits;
use crate::vocab::Vocab;

/// A grammar read against one vocabulary, whose slots may still be open.
///
/// Linking prepared parts only copies their tables. Cloning is cheap, and a clone is a snapshot.
#[derive(Clone, Debug)]
pub struct PreparedGrammar {
    grammar: Grammar,
    vocab: Vocab,
    boundary_trigger: BoundaryTrigger,
}

impl From<PreparedGrammar> for Binding<PreparedGrammar> {
    fn from(child: PreparedGrammar) -> Self {
        Self::Grammar(child)
    }
}

impl PreparedGrammar {
    pub(super) fn new(linked: Linked, vocab: &Vocab, boundary_trigger: BoundaryTrigger) -> Self {
        Self {
            grammar: Grammar::from_linked(linked, vocab),
            vocab: vocab.clone(),
            boundary_trigger,
        }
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
        let mut boundary_trigger = self.boundary_trigger;
        let value = match value.into() {
            Binding::Grammar(child) => {
                self.vocab.ensure_same(&child.vocab)?;
                boundary_trigger = boundary_trigger.max(child.boundary_trigger);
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
        self.boundary_trigger = boundary_trigger;
        Ok(())
    }

    /// The constraint for the whole composition.
    ///
    /// # Errors
    ///
    /// If a slot is open, an end token is repeated, or a limit is passed.
    pub fn link(&self, options: &CompileOptions) -> Result<Constraint> {
        let boundary_trigger = options.boundary_trigger.or(Some(self.boundary_trigger));
        let linked = link(&self.grammar, Some(&self.vocab), &options.limits)?;
        Constraint::new(
            linked,
            &self.vocab,
            &CompileOptions { boundary_trigger, ..options.clone() },
        )
    }

    /// An artifact that [`PreparedGrammar::load`] opens, in this release or any later one. With
    /// `external_vocab` it holds only a digest of the vocabulary.
    ///
    /// # Errors
    ///
    /// If joining the bound parts passes the default limits.
    pub fn save(&self, external_vocab: bool) -> Result<Vec<u8>> {
        let linked = link(&self.grammar, Some(&self.vocab), &Limits::default())?;
        let options =
            CompileOptions { boundary_trigger: Some(self.boundary_trigger), ..Default::default() };
        let contents = artifact::Contents { linked, vocab: self.vocab.clone(), options };
        Ok(artifact::save(artifact::Kind::Prepared, &contents, external_vocab, &[]))
    }

    /// Opens an artifact made by [`PreparedGrammar::save`].
    ///
    /// # Errors
    ///
    /// If the bytes are damaged or of another kind, or `vocab` is needed and missing, or is not the
    /// one that the grammar was prepared against.
    pub fn load(bytes: &[u8], vocab: Option<&Vocab>) -> Result<Self> {
        let (contents, _) = artifact::load(artifact::Kind::Prepared, bytes, vocab)?;
        let boundary_trigger = contents.options.boundary_trigger.unwrap_or_default();
        Ok(Self::new(contents.linked, &contents.vocab, boundary_trigger))
    }
}
