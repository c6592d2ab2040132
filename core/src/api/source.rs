//! The ways to describe a grammar, and the front end that reads each.

use std::sync::Arc;

use super::{ExactTokens, Grammar};
use crate::error::{Result, Warning};
use crate::grammar::{Cfg, CfgBuilder, Requirement};
use crate::json_schema::{self, JsonSchemaOptions};
use crate::limits::Limits;
use crate::util::TokenRanges;

/// A grammar before anything is bound into it.
#[derive(Clone, Debug)]
pub(super) enum Source {
    JsonSchema(Arc<str>, JsonSchemaOptions),
    /// Already read, with the warnings that reading gave.
    Cfg(Arc<Cfg>, Vec<Warning>),
}

impl Source {
    /// `known_ids` are the IDs of the vocabulary. Without them, only the slots are meaningful.
    pub fn read(
        &self,
        limits: &Limits,
        _known_ids: Option<&TokenRanges>,
    ) -> Result<(Arc<Cfg>, Vec<Warning>)> {
        let (cfg, warnings) = match self {
            Self::JsonSchema(text, options) => json_schema::read(text, options, limits)?,
            Self::Cfg(cfg, warnings) => return Ok((Arc::clone(cfg), warnings.clone())),
        };
        Ok((Arc::new(cfg), warnings))
    }

    /// The slots that the source declares. A format that has none is not read to find that out.
    pub fn requirements(&self) -> Result<Vec<Requirement>> {
        Ok(match self {
            Self::JsonSchema(..) => Vec::new(),
            _ => self.read(&Limits::default(), None)?.0.requirements().cloned().collect(),
        })
    }
}

impl Grammar {
    /// The JSON texts that are valid under a schema, given as JSON text.
    pub fn from_json_schema(schema: &str, options: JsonSchemaOptions) -> Self {
        Self::new(Source::JsonSchema(schema.into(), options), None)
    }

    /// The language of a grammar made with a [`CfgBuilder`].
    pub fn from_cfg(cfg: Cfg) -> Self {
        Self::new(Source::Cfg(Arc::new(cfg), Vec::new()), None)
    }

    /// One token from a set, whatever its bytes. It compiles only against the set's vocabulary.
    pub fn exact(tokens: &ExactTokens) -> Self {
        let mut builder = CfgBuilder::default();
        let token = builder.tokens(tokens.ranges());
        let source = Source::Cfg(Arc::new(builder.finish(token)), Vec::new());
        Self::new(source, Some(tokens.vocab().clone()))
    }
}
