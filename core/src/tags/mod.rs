//! The front ends for replies that mix free text with constrained parts, such as tool calls.
//!
//! [`structural`] and [`tools`] read JSON into one [`format`] tree, and [`lower`] turns that into a
//! grammar. No text of the caller's is ever written into the source of another grammar.
//! [`families`] says how each model lays out its calls and its reasoning, and [`reply`] reads them back.
//!
//! A delimiter such as `<tool_call>` can be one special token, and can also be spelled with others. In
//! the format's own strings and in [`free_text`], such a token therefore counts as its name.

mod bounded;
mod families;
mod format;
mod free_text;
mod lower;
mod mentions;
mod reader;
mod reply;
mod sharing;
mod structural;
mod tokens;
mod tools;

use std::rc::Rc;
use std::sync::Arc;

pub(crate) use families::Recognizer;
pub use families::{Reasoning, ToolStyle};
use format::TagFormat;
use reader::TagReader;
pub(crate) use reply::ReplyForm;
use reply::ToolSource;
pub use reply::{Reply, ToolCall};
use tokens::TokenLookup;
pub use tools::{ToolChoice, ToolOptions};

use crate::error::{Error, ErrorKind, Result, Warning};
use crate::grammar::Cfg;
use crate::json_schema::{Documents, JsonSchemaOptions};
use crate::limits::Limits;
use crate::vocab::Vocab;

/// How a structural tag is read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StructuralTagOptions {
    /// For every schema in the tag. A format's own `any_order` and `max_whitespace_cnt` come first.
    pub json_schema: JsonSchemaOptions,
    /// Whether free text may hold any special token, and not only those that the tag names.
    pub allow_special_tokens: bool,
}

/// Without a vocabulary, the grammar is only checked.
pub(crate) fn read_structural_tag(
    text: &str,
    options: &StructuralTagOptions,
    limits: &Limits,
    vocab: Option<&Vocab>,
) -> Result<(Cfg, Vec<Warning>)> {
    let json = Documents::parse(text, "the structural tag", limits)?;
    let mut reader = TagReader::new(&json, &options.json_schema, limits, vocab);
    let cfg = reader.lowered(options.allow_special_tokens, TagReader::structural_tag)?;
    Ok((cfg, reader.warnings))
}

/// The grammar of a whole reply, and how to read one back.
pub(crate) struct ReplyGrammar {
    pub cfg: Cfg,
    pub warnings: Vec<Warning>,
    pub form: ReplyForm,
}

/// Without a vocabulary, the grammar is only checked.
pub(crate) fn read_tools(
    text: &Arc<str>,
    options: &ToolOptions,
    limits: &Limits,
    vocab: Option<&Vocab>,
) -> Result<ReplyGrammar> {
    let style = options.style.for_calls(vocab)?;
    let family = style.family();
    let reasoning = family.settle(options.reasoning, TokenLookup(vocab));
    // Until then, the family is not known, and `compile` may yet give the reasoning.
    if vocab.is_some() {
        ensure_bound_applies(reasoning, options.max_reasoning_tokens)?;
    }
    let schemas = family.adapt(&options.json_schema);
    let json = Documents::parse(text, "the list of tools", limits)?;
    let mut reader = TagReader::new(&json, &schemas, limits, vocab);
    let cfg = reader.lowered(false, |reader| reader.reply(options, family, reasoning))?;
    let warnings = reader.warnings;
    let tools = Some(ToolSource { text: Arc::clone(text), options: schemas });
    let is_reasoning_open = options.reasoning == Reasoning::Auto;
    let form = ReplyForm { style, reasoning, is_reasoning_open, tools };
    Ok(ReplyGrammar { cfg, warnings, form })
}

/// Where the grammar has no reasoning, a model's own would pass as text, with no bound.
pub(crate) fn ensure_bound_applies(reasoning: Reasoning, max_tokens: Option<u64>) -> Result<()> {
    if max_tokens.is_some() && reasoning == Reasoning::None {
        let message =
            "max_reasoning_tokens is given, but the grammar has no reasoning; give that too";
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    Ok(())
}

/// A reply whose text, after any reasoning, is one of `answer`.
pub(crate) fn after_reasoning(
    answer: Cfg,
    style: ToolStyle,
    reasoning: Reasoning,
    max_reasoning_tokens: Option<u64>,
    limits: &Limits,
    vocab: &Vocab,
) -> Result<ReplyGrammar> {
    let style = style.for_reasoning(vocab)?;
    let reasoning = style.family().settle(reasoning, TokenLookup(Some(vocab)));
    ensure_bound_applies(reasoning, max_reasoning_tokens)?;
    let format = style.family().reply_of(
        &TagFormat::Child(Rc::new(answer)),
        reasoning,
        max_reasoning_tokens,
    )?;
    let cfg = lower::lower(&format, TokenLookup(Some(vocab)), false, limits)?;
    Ok(ReplyGrammar {
        cfg,
        warnings: Vec::new(),
        form: ReplyForm { style, reasoning, is_reasoning_open: false, tools: None },
    })
}
