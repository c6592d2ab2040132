//! Reads definitions of tools, and makes the format of a reply that may call them.

mod style;

use foldhash::HashSet;
pub use style::ToolStyle;

use super::format::{Format, FreeText};
use super::reader::Reader;
use crate::error::{Error, ErrorKind, Result};
use crate::json_schema::{Documents, JsonSchemaOptions, NodeId, Setting};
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

/// Whether a reply calls a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ToolChoice {
    /// Free text, with calls where the model makes them.
    #[default]
    Auto,
    /// One or more calls, and no text.
    Required,
    /// Free text, in which no call can start.
    None,
    /// One call to the tool with this name, and no text.
    Named(String),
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
/// Where these hold the schema of the arguments: OpenAI, MCP, and Anthropic or MCP's Python types.
const SCHEMA_FIELDS: [&str; 3] = ["parameters", "inputSchema", "input_schema"];

struct Tool<'a> {
    name: &'a str,
    definition: NodeId,
}

impl<'a> Reader<'a> {
    pub(super) fn reply(&mut self, options: &ToolOptions) -> Result<Format> {
        let mut calls = Vec::new();
        for tool in chosen(self.tools()?, &options.tool_choice)? {
            calls.push((tool.name, self.arguments(tool.definition)?));
        }
        Ok(with_reasoning(options, answer(options, calls)))
    }

    fn tools(&self) -> Result<Vec<Tool<'a>>> {
        // MCP's `tools/list` answers with an object around the array.
        let list = self.field(Documents::ROOT, "tools").unwrap_or(Documents::ROOT);
        self.expect(list, self.json.is_array(list).then_some(()), "an array of tools")?;
        let (mut tools, mut names) = (Vec::new(), HashSet::default());
        for node in self.json.children(list) {
            if let Some(kind) = self.field(node, "type")
                && let name = self.string(kind)?
                && name != "function"
            {
                let message = format!("the type {name:?} is not supported, only \"function\"");
                return Err(self.unsupported(kind, message));
            }
            let definition = self.field(node, "function").unwrap_or(node);
            let name_node = self.required(definition, "name")?;
            let name = self.nonempty_string(name_node)?;
            if !names.insert(name) {
                return Err(self.json.invalid(name_node, format!("two tools are named {name:?}")));
            }
            tools.push(Tool { name, definition });
        }
        Ok(tools)
    }

    fn arguments(&mut self, definition: NodeId) -> Result<Format> {
        let setting = Setting { objects_only: true, ..Setting::default() };
        let schemas: Vec<_> =
            SCHEMA_FIELDS.iter().filter_map(|key| self.field(definition, key)).collect();
        match schemas[..] {
            [] => self.default_schema(definition, r#"{"additionalProperties": false}"#, setting),
            [schema] => self.schema(schema, self.schema_options, setting),
            [first, second, ..] => {
                let message = format!("the tool already has a schema in {}", self.json.key(first));
                Err(self.json.invalid(second, message))
            }
        }
    }
}

/// The tools that may be called.
fn chosen<'a>(mut tools: Vec<Tool<'a>>, choice: &ToolChoice) -> Result<Vec<Tool<'a>>> {
    let message = match choice {
        ToolChoice::Auto => return Ok(tools),
        ToolChoice::None => return Ok(Vec::new()),
        ToolChoice::Required => "tool_choice requires a call, but there are no tools".into(),
        ToolChoice::Named(name) => {
            tools.retain(|tool| tool.name == name);
            format!("tool_choice names {name:?}, which is not among the tools")
        }
    };
    if tools.is_empty() { Err(Error::new(ErrorKind::InvalidArgument, message)) } else { Ok(tools) }
}

/// All of a reply but its reasoning. `tools` are names, each with the format of its arguments.
fn answer(options: &ToolOptions, tools: Vec<(&str, Format)>) -> Format {
    let ToolOptions { style, ref tool_choice, parallel, reasoning, .. } = *options;
    let call = style.call(tools);
    match tool_choice {
        ToolChoice::Required => style.calls(call, parallel),
        ToolChoice::Named(_) => style.calls(call, false),
        ToolChoice::Auto | ToolChoice::None => Format::from(FreeText {
            // Without this, reasoning could be read as the answer, and so be left open.
            excluded: Vec::from_iter((reasoning == Reasoning::Optional).then(|| THINK.into())),
            ..style.among_text(call, parallel)
        }),
    }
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
