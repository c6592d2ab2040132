//! Grammars that have been read, and can be composed without reading them again.

use std::fmt;
use std::sync::Arc;

use crate::locked::Locked;
use crate::values::counted;
use crate::{BuildOptions, Constraint, ExactTokens, LoadOptions, Requirement, Result};
use crate::{SaveOptions, Token, Vocab};

#[derive(Clone)]
pub struct PreparedGrammar {
    core: Locked<glrmask::PreparedGrammar>,
    /// Estimated from the size of what it was read from.
    footprint: u64,
    /// Those of the sources that were read to make it. An artifact is no such source.
    new_warnings: Arc<[glrmask::Warning]>,
}

pub enum PreparedBinding {
    Grammar { value: Arc<PreparedGrammar> },
    Token { value: Arc<Token> },
    Tokens { value: Arc<ExactTokens> },
}

impl PreparedGrammar {
    pub(crate) fn wrap(
        core: glrmask::PreparedGrammar,
        footprint: u64,
        new_warnings: Vec<glrmask::Warning>,
    ) -> Self {
        Self { core: Locked::new(core), footprint, new_warnings: new_warnings.into() }
    }

    pub fn load(data: Vec<u8>, vocab: Option<Arc<Vocab>>, options: LoadOptions) -> Result<Self> {
        let (vocab, limits) = (vocab.as_ref().map(|it| &it.core), options.limits.map(Into::into));
        let core = glrmask::PreparedGrammar::load_within(&data, vocab, limits)?;
        Ok(Self::wrap(core, data.len() as u64, Vec::new()))
    }

    pub fn requirements(&self) -> Vec<Requirement> {
        self.core.get().requirements().into_iter().map(Into::into).collect()
    }

    pub fn bind(&self, name: String, binding: PreparedBinding) -> Result<()> {
        // The child is copied before this grammar is locked, since the two may be the same.
        let filling: glrmask::Binding<_> = match binding {
            PreparedBinding::Grammar { value } => value.core.get().into(),
            PreparedBinding::Token { value } => glrmask::Token(value.id()).into(),
            PreparedBinding::Tokens { value } => value.0.clone().into(),
        };
        Ok(self.core.lock().bind(&name, filling)?)
    }

    pub fn link(&self, options: BuildOptions) -> Result<Arc<Constraint>> {
        Ok(Arc::new(self.core.get().link(&options.into())?.into()))
    }

    pub fn save(&self, options: SaveOptions) -> Result<Vec<u8>> {
        Ok(self.core.get().save(options.external_vocab)?)
    }

    pub fn snapshot(&self) -> Arc<Self> {
        Arc::new(self.clone())
    }

    pub fn new_warnings(&self) -> Vec<String> {
        self.new_warnings.iter().map(ToString::to_string).collect()
    }

    pub fn footprint(&self) -> u64 {
        self.footprint
    }
}

impl fmt::Display for PreparedGrammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.requirements().len() as u64, "open slot"))
    }
}
