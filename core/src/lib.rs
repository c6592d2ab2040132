//! Grammar-constrained decoding: at every step, exactly the tokens that may come next.
//!
//! ```
//! use glrmask::{Grammar, Vocab};
//!
//! let vocab = Vocab::new([(0, "["), (1, "7"), (2, "7]"), (3, "]]"), (4, "true")])?;
//! let schema = r#"{"type": "array", "items": {"type": "integer"}}"#;
//! let grammar = Grammar::from_json_schema(schema, Default::default());
//! let constraint = grammar.compile(&vocab, &Default::default())?;
//!
//! let mut state = constraint.start();
//! let mut mask = vec![0; constraint.mask_len()];
//! state.commit_token(0)?;
//! state.fill_mask(&mut mask)?;
//! assert_eq!(mask, [0b00110]); // "7" and "7]"
//! state.commit_token(2)?;
//! assert!(state.is_accepting());
//! # Ok::<(), glrmask::Error>(())
//! ```
//!
//! # Terms
//!
//! - A *token* is an entry of the model's [`Vocab`]: an ID and some bytes.
//! - A *terminal* is a grammar symbol that matches bytes: a *literal*, or a *pattern* ([`Regex`]).
//! - A *lexeme* is the bytes that a terminal matched. Tokens and lexemes need not line up.
//! - A text is *live* if it is the start of one that the grammar matches.
//! - A *mask* holds a token if and only if the token has bytes and they keep the text live.
//!
//! `docs/architecture.md` in the repository maps the layers.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod api;
mod artifact;
mod error;
mod formats;
mod grammar;
mod json_schema;
mod lexer;
mod limits;
mod linked;
mod mask;
mod options;
mod parser;
mod pattern;
mod regex;
mod sequence;
mod style;
mod tags;
mod util;
mod vocab;

pub use api::{Binding, Constraint, ConstraintState, Grammar};
pub use api::{PreparedGrammar, apply_mask, fill_masks};
pub use error::{Error, ErrorKind, Location, Result, Warning};
pub use formats::{EbnfOptions, GlrmOptions, LarkOptions, LarkProfile};
pub use grammar::{Atom, Cfg, CfgBuilder, Expr, Lexing, Requirement, Rule, SlotKind, SourceSpan};
pub use json_schema::explain::Mismatch;
pub use json_schema::{JsonSchemaOptions, KeyOrder, OnUnsupported, Whitespace};
pub use limits::{Limits, interruptible};
pub use options::{BoundaryTrigger, CompileOptions, Optimization, PrepareOptions};
pub use regex::Regex;
pub use sequence::MarkerEvent;
pub use tags::{Reasoning, Reply, StructuralTagOptions};
pub use tags::{ToolCall, ToolChoice, ToolOptions, ToolStyle};
pub use vocab::{ExactTokens, Token, TokenId, TokenRef, TokenizerOptions, Vocab, VocabOptions};

#[cfg(doctest)]
#[doc = include_str!("../../docs/composition.md")]
struct CompositionGuide;
