//! Reads definitions of tools, and makes the format of a reply that may call them.

mod choice;
mod definitions;
mod style;

use choice::Selection;
pub use choice::ToolChoice;
pub use style::ToolStyle;

use super::format::{Format, FreeText};
use super::reader::Reader;
use crate::error::Result;
use crate::json_schema::{JsonSchemaOptions, Setting};
use crate::regex::Count;

/// What a reply with tools looks like.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolOptions {
    /// How the model writes a call.
    pub style: ToolStyle,
    /// Whether there is a call, and to what.
    pub tool_choice: ToolChoice,
    /// Whether there may be several calls. If not, the reply ends with its first.
    pub parallel: bool,
    /// Whether reasoning comes first.
    pub reasoning: Reasoning,
    /// For the arguments of every tool.
    pub json_schema: JsonSchemaOptions,
}

impl Default for ToolOptions {
    fn default() -> Self {
        Self {
            style: ToolStyle::default(),
            tool_choice: ToolChoice::default(),
            parallel: true,
            reasoning: Reasoning::default(),
            json_schema: JsonSchemaOptions::default(),
        }
    }
}

/// Whether a reply starts with free text between `<think>` and `</think>`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reasoning {
    /// No. Those markers mean nothing.
    #[default]
    None,
    /// If the model chooses. The text after it holds no `<think>`.
    Optional,
    /// Yes.
    Required,
    /// Yes, and the prompt has already written `<think>`.
    Started,
}

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";

impl Reader<'_> {
    pub(super) fn reply(&mut self, options: &ToolOptions) -> Result<Format> {
        let selection = self.selection(options)?;
        let mut calls = Vec::new();
        for tool in &selection.tools {
            calls.push((tool.name, self.arguments(tool, Setting::default())?));
        }
        Ok(with_reasoning(options, answer(options, &selection, calls)))
    }
}

/// All of a reply but its reasoning. `tools` are names, each with the format of its arguments.
fn answer(options: &ToolOptions, selection: &Selection, tools: Vec<(&str, Format)>) -> Format {
    let ToolOptions { style, reasoning, .. } = *options;
    let call = style.call(tools);
    if selection.is_required {
        return style.calls(call, selection.is_parallel);
    }
    Format::from(FreeText {
        // Without this, reasoning could be read as the answer, and so be left open.
        excluded: Vec::from_iter((reasoning == Reasoning::Optional).then(|| THINK.into())),
        ..style.among_text(call, selection.is_parallel)
    })
}

fn with_reasoning(options: &ToolOptions, answer: Format) -> Format {
    let opening = match options.reasoning {
        Reasoning::None => return answer,
        Reasoning::Optional | Reasoning::Required => THINK,
        Reasoning::Started => "",
    };
    let thoughts = FreeText { excluded: vec![END_THINK.into()], ..FreeText::default() };
    let mut parts = vec![Format::text(opening), thoughts.into(), Format::text(END_THINK)];
    // Templates leave a blank line here, for which free text has room already.
    if !matches!(answer, Format::FreeText(_)) {
        parts.push(Format::text("\n").repeated(Count::new(0, Some(2))));
    }
    let fewest = u64::from(options.reasoning != Reasoning::Optional);
    Format::Sequence(vec![Format::Sequence(parts).repeated(Count::new(fewest, Some(1))), answer])
}
