//! Finished replies: what a constraint keeps in order to read one, and what it reads.

use std::cell::RefCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::families::{
    Callable, ParsedCall, Reasoning, Recognizer, ReplyParts, ToolStyle, json_string,
};
use super::lower::lower;
use super::reader::TagReader;
use super::tools::Tool;
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::Cfg;
use crate::json_schema::{Documents, JsonSchemaOptions, Setting};
use crate::limits::Limits;

/// Mistral's templates take no other kind of ID, and the others take any.
const ID_LENGTH: usize = 9;
const ID_CHARACTERS: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// Enough white space for the JSON that a model wrote under any option, and that put around it.
const MOST_IN_GAP: u64 = 1024;

/// A finished reply, in its parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// What the model thought first, without its delimiters and the white space around it.
    pub reasoning: Option<String>,
    /// The text, if there is any. Stretches of it around calls are trimmed, and joined by line breaks.
    pub content: Option<String>,
    /// The calls, in order.
    pub tool_calls: Vec<ToolCall>,
}

/// One call in a [`Reply`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolCall {
    /// The ID that the model wrote, or else nine letters and digits that are drawn from the reply.
    pub id: String,
    /// The name of the tool.
    pub name: String,
    /// The JSON text of an object that is valid under the tool's schema.
    pub arguments: String,
}

impl Reply {
    /// The JSON text of an assistant's message in OpenAI's chat API. That API has each call's
    /// arguments as JSON text in a string, and chat templates take them as an object.
    pub fn to_message(&self, arguments_as_text: bool) -> String {
        let content = self.content.as_deref().map_or_else(|| "null".into(), json_string);
        let mut message = format!(r#"{{"role": "assistant", "content": {content}"#);
        if let Some(reasoning) = &self.reasoning {
            message += &format!(r#", "reasoning_content": {}"#, json_string(reasoning));
        }
        let written = |ToolCall { id, name, arguments }: &ToolCall| {
            let (id, name) = (json_string(id), json_string(name));
            let arguments = if arguments_as_text { &json_string(arguments) } else { arguments };
            let function = format!(r#"{{"name": {name}, "arguments": {arguments}}}"#);
            format!(r#"{{"id": {id}, "type": "function", "function": {function}}}"#)
        };
        // The API refuses an empty list, and some templates would take it for a call.
        if !self.tool_calls.is_empty() {
            let calls: Vec<_> = self.tool_calls.iter().map(written).collect();
            message += &format!(r#", "tool_calls": [{}]"#, calls.join(", "));
        }
        message + "}"
    }
}

/// How the replies under one grammar are laid out. An artifact holds it as JSON, so fields may be
/// added with a default, but not renamed.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ReplyForm {
    pub(super) style: ToolStyle,
    /// As [settled](super::families::Family::settle).
    pub(super) reasoning: Reasoning,
    /// Whether the caller left that open, so that free text may hold reasoning too.
    pub(super) is_reasoning_open: bool,
    pub(super) tools: Option<ToolSource>,
}

/// Tools as they were given. Only a reply that calls one has them read again.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ToolSource {
    pub text: Arc<str>,
    pub options: JsonSchemaOptions,
}

impl ReplyForm {
    pub fn bytes(&self) -> usize {
        let of_tools = |tools: &ToolSource| {
            tools.text.len() + tools.options.resources.values().map(String::len).sum::<usize>()
        };
        self.tools.as_ref().map_or(0, of_tools)
    }

    /// Reads a reply that the grammar has accepted from `whole`, its first state. `start` compiles the
    /// JSON of a tool's arguments.
    pub fn read<R: Recognizer>(
        &self,
        reply: &str,
        whole: R,
        limits: &Limits,
        start: impl Fn(Cfg) -> Result<R>,
    ) -> Result<Reply> {
        let (family, budget) = (self.style.family(), &mut limits.compile_budget());
        let Some(source) = &self.tools else {
            let parts = family.read(reply, self.reasoning, None, budget)?;
            let mut parts = parts.ok_or_else(unreadable)?;
            if let ([answer], 1..) = (&mut parts.texts[..], parts.gap) {
                *answer = with_needed_breaks(reply, parts.gap, answer, whole)?;
            }
            return Ok(without_calls(&parts));
        };
        let json = Documents::parse(&source.text, "the list of tools", limits)?;
        let reader = TagReader::new(&json, &source.options, limits, None);
        let tools = reader.tools()?;
        let names: Vec<_> = tools.iter().map(|tool| tool.name).collect();
        let started = vec![None; tools.len()];
        let schemas = RefCell::new(ToolSchemas { reader, tools, started, start });
        let start_of = |call: &ParsedCall| schemas.borrow_mut().start_of(call.tool);

        let is_valid = |call: &ParsedCall| {
            Ok(call.arguments.search(&start_of(call)?, &mut limits.compile_budget())?.is_some())
        };
        let callable = Callable { names: &names, is_valid: &is_valid };
        let parts = family.read(reply, self.reasoning, Some(&callable), budget)?;
        let mut parts = parts.ok_or_else(unreadable)?;
        if self.is_reasoning_open {
            family.find_thoughts_in_text(&mut parts);
        }

        let (mut tool_calls, seed) = (Vec::new(), Sha256::new_with_prefix(reply));
        for (place, call) in parts.calls.iter().enumerate() {
            let arguments = call.arguments.settle(|| start_of(call), budget)?;
            tool_calls.push(ToolCall {
                id: call.id.map_or_else(|| drawn_id(&seed, place), str::to_owned),
                name: names[call.tool].to_owned(),
                arguments: arguments.ok_or_else(unreadable)?,
            });
        }
        Ok(Reply { tool_calls, ..without_calls(&parts) })
    }
}

/// The tools' schemas as grammars of JSON, each compiled when a call first needs it.
struct ToolSchemas<'a, R, F> {
    reader: TagReader<'a>,
    tools: Vec<Tool<'a>>,
    started: Vec<Option<R>>,
    start: F,
}

impl<R: Recognizer, F: Fn(Cfg) -> Result<R>> ToolSchemas<'_, R, F> {
    fn start_of(&mut self, tool: usize) -> Result<R> {
        if let Some(known) = &self.started[tool] {
            return Ok(known.clone());
        }
        let setting = Setting { most_in_gap: Some(MOST_IN_GAP), ..Setting::default() };
        let format = self.reader.arguments(&self.tools[tool], setting)?;
        let cfg = lower(&format, self.reader.tokens, false, self.reader.limits)?;
        Ok(self.started[tool].insert((self.start)(cfg)?).clone())
    }
}

/// The `answer` that ends `reply`, with the fewest line breaks before it that its grammar takes. Those
/// of the `gap` between it and the reasoning could belong to either.
fn with_needed_breaks<'a>(
    reply: &'a str,
    gap: usize,
    answer: &'a str,
    mut state: impl Recognizer,
) -> Result<&'a str> {
    let (head, rest) = reply.split_at(reply.len() - answer.len() - gap);
    let bare = rest.trim_start_matches('\n');
    let mut is_live = state.takes(head)?;
    for start in (0..=rest.len() - bare.len()).rev() {
        let mut ended = state.clone();
        if is_live && ended.takes(bare)? && ended.is_finished() {
            return Ok(&rest[start..]);
        }
        is_live = is_live && state.takes("\n")?;
    }
    // The answer has tokens that no text stands for.
    Ok(answer)
}

fn without_calls(parts: &ReplyParts) -> Reply {
    let content = match parts.calls.is_empty() {
        true => parts.texts.concat(),
        false => {
            let stretches = parts.texts.iter().map(|it| it.trim()).filter(|it| !it.is_empty());
            stretches.collect::<Vec<_>>().join("\n")
        }
    };
    Reply {
        reasoning: parts.thoughts.map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned),
        content: Some(content).filter(|it| !it.is_empty()),
        tool_calls: Vec::new(),
    }
}

fn drawn_id(reply: &Sha256, place: usize) -> String {
    let digest = reply.clone().chain_update((place as u64).to_le_bytes()).finalize();
    let character = |&byte: &u8| char::from(ID_CHARACTERS[usize::from(byte) % ID_CHARACTERS.len()]);
    digest[..ID_LENGTH].iter().map(character).collect()
}

fn unreadable() -> Error {
    Error::new(ErrorKind::Rejected, "the reply does not have the parts that its style calls for")
}
