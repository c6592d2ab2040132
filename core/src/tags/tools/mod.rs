//! Reads definitions of tools, and makes the format of a reply that may call them.

mod choice;
mod definitions;

use choice::Selection;
pub use choice::ToolChoice;
pub(super) use definitions::Tool;

use super::families::{Calls, Family, Reasoning, ToolStyle};
use super::format::TagFormat;
use super::reader::TagReader;
use crate::error::Result;
use crate::json_schema::{JsonSchemaOptions, Setting};

/// What a reply with tools looks like.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolOptions {
    /// The family of the model.
    pub style: ToolStyle,
    /// Whether there is a call, and to what.
    pub tool_choice: ToolChoice,
    /// Whether there may be several calls. If not, the reply ends with its first.
    pub parallel: bool,
    /// Whether reasoning comes first.
    pub reasoning: Reasoning,
    /// The most tokens in that reasoning. Its closing delimiter is then forced.
    pub max_reasoning_tokens: Option<u64>,
    /// For the arguments of every tool.
    pub json_schema: JsonSchemaOptions,
}

impl Default for ToolOptions {
    fn default() -> Self {
        Self {
            style: ToolStyle::default(),
            tool_choice: ToolChoice::default(),
            parallel: true,
            reasoning: Reasoning::Auto,
            max_reasoning_tokens: None,
            json_schema: JsonSchemaOptions::default(),
        }
    }
}

impl TagReader<'_> {
    /// `reasoning` is [settled](Family::settle).
    pub(super) fn reply(
        &mut self,
        options: &ToolOptions,
        family: &Family,
        reasoning: Reasoning,
    ) -> Result<TagFormat> {
        let Selection { tools, is_required, is_parallel } = self.selection(options)?;
        let setting = Setting { style: family.arguments, ..Setting::default() };
        let mut named = Vec::new();
        for tool in &tools {
            named.push((tool.name, self.arguments(tool, setting)?));
        }
        let calls = Calls { tools: named, is_required, is_parallel };
        family.reply_with(&calls, reasoning, options.max_reasoning_tokens, self.tokens)
    }
}
