//! Grammars as callers describe them, and the options for compiling one.

use std::sync::Arc;

use super::Constraint;
use crate::error::Result;
use crate::grammar::Cfg;
use crate::json_schema::{self, JsonSchemaOptions};
use crate::limits::Limits;
use crate::vocab::Vocab;

/// A description of a language, tied to no vocabulary. Cloning is cheap.
///
/// The constructors only keep their source. Errors in it appear on [`Grammar::compile`].
#[derive(Clone, Debug)]
pub struct Grammar(Source);

#[derive(Clone, Debug)]
enum Source {
    JsonSchema(Arc<str>, JsonSchemaOptions),
    Cfg(Arc<Cfg>),
}

/// How much work is done at compile time rather than while decoding. Masks are the same in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Optimization {
    /// Whatever serves a first request soonest. That is [`Optimization::FastBuild`] at present.
    #[default]
    Auto,
    /// Nothing is worked out ahead.
    FastBuild,
    /// The scans of wide patterns are made ahead, which removes the slowest masks.
    Balanced,
    /// The parser's steps are made ahead too, as far as the limits allow.
    FastRuntime,
}

/// The options of [`Grammar::compile`].
#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    /// How much is worked out ahead.
    pub optimization: Optimization,
    /// The bounds on compiling, and on every state of the constraint.
    pub limits: Limits,
}

impl Grammar {
    /// The JSON texts that are valid under a schema, given as JSON text.
    pub fn from_json_schema(schema: &str, options: JsonSchemaOptions) -> Self {
        Self(Source::JsonSchema(schema.into(), options))
    }

    /// The language of a grammar made with a [`CfgBuilder`](crate::CfgBuilder).
    pub fn from_cfg(cfg: Cfg) -> Self {
        Self(Source::Cfg(Arc::new(cfg)))
    }

    /// The constraint that holds a model with this vocabulary to the language.
    ///
    /// # Errors
    ///
    /// If the source is malformed, cannot be enforced exactly, or passes a limit.
    pub fn compile(&self, vocab: &Vocab, options: &CompileOptions) -> Result<Constraint> {
        let (cfg, warnings) = match &self.0 {
            Source::JsonSchema(text, schema_options) => {
                let (cfg, warnings) = json_schema::read(text, schema_options, &options.limits)?;
                (Arc::new(cfg), warnings)
            }
            Source::Cfg(cfg) => (Arc::clone(cfg), Vec::new()),
        };
        Constraint::new(cfg, warnings, vocab, options)
    }
}
