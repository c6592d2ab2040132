//! The front ends for replies that mix free text with constrained parts, such as tool calls.
//!
//! [`structural`] and [`tools`] read JSON into one [`format`] tree, and [`lower`] turns that into a
//! grammar. No text of the caller's is ever written into the source of another grammar.
//!
//! A marker such as `<tool_call>` can be one special token, and can also be spelled with others. In
//! the format's own strings and in [`free_text`], such a token therefore counts as its name.

mod bounded;
mod format;
mod free_text;
mod lower;
mod mentions;
mod reader;
mod structural;
mod tokens;
mod tools;

use reader::Reader;
pub use tools::{Reasoning, ToolChoice, ToolOptions, ToolStyle};

use crate::error::{Result, Warning};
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
    let mut reader = Reader::new(&json, &options.json_schema, limits, vocab);
    let format = reader.structural_tag()?;
    let cfg = lower::lower(&format, reader.tokens, options.allow_special_tokens, limits)?;
    Ok((cfg, reader.warnings))
}

/// Without a vocabulary, the grammar is only checked.
pub(crate) fn read_tools(
    text: &str,
    options: &ToolOptions,
    limits: &Limits,
    vocab: Option<&Vocab>,
) -> Result<(Cfg, Vec<Warning>)> {
    let json = Documents::parse(text, "the list of tools", limits)?;
    let mut reader = Reader::new(&json, &options.json_schema, limits, vocab);
    let format = reader.reply(options)?;
    Ok((lower::lower(&format, reader.tokens, false, limits)?, reader.warnings))
}
