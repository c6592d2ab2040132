//! Which tools a reply may call, read from the way that any vendor's API says it.

use foldhash::HashSet;

use super::ToolOptions;
use super::definitions::Tool;
use crate::error::{Error, ErrorKind, Result};
use crate::json_schema::{Documents, JsonId};
use crate::limits::Limits;
use crate::tags::reader::TagReader;

/// Whether a reply calls a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ToolChoice {
    /// Free text, with calls where the model makes them. If the tools come in a whole request, its
    /// own choice applies instead.
    #[default]
    Auto,
    /// One or more calls, and no text.
    Required,
    /// Free text, in which no call can start.
    None,
    /// One call to the tool with this name, and no text.
    Named(String),
    /// Calls to some of the tools only.
    Among {
        /// The tools that may be called.
        names: Vec<String>,
        /// Whether the reply is as under [`Required`](Self::Required), or else [`Auto`](Self::Auto).
        is_required: bool,
    },
}

impl ToolOptions {
    /// Sets `tool_choice` from a word such as `required`, or from the JSON text of a choice in the
    /// API of OpenAI, Anthropic, Gemini or Bedrock. One that allows at most one call also turns
    /// `parallel` off.
    ///
    /// ```
    /// use glrmask::{ToolChoice, ToolOptions};
    ///
    /// let anthropic = r#"{"type": "any", "disable_parallel_tool_use": true}"#;
    /// let options = ToolOptions::default().with_choice(anthropic)?;
    /// assert_eq!((options.tool_choice, options.parallel), (ToolChoice::Required, false));
    /// # Ok::<(), glrmask::Error>(())
    /// ```
    pub fn with_choice(self, text: &str) -> Result<Self> {
        let stated = match choice_for_word(text) {
            Some(choice) => Stated { choice, is_parallel: true },
            None => self.read_choice(text)?,
        };
        Ok(Self {
            tool_choice: stated.choice,
            parallel: self.parallel && stated.is_parallel,
            ..self
        })
    }

    fn read_choice(&self, text: &str) -> Result<Stated> {
        let invalid = |message: String| Error::new(ErrorKind::InvalidArgument, message);
        if !text.trim_start().starts_with(['{', '"']) {
            return Err(invalid(format!("the tool choice must be {FORMS}, not {text}")));
        }
        let limits = Limits::default();
        let placed = |error| invalid(format!("in the tool choice: {error}"));
        let json = Documents::parse(text, "it", &limits).map_err(placed)?;
        let reader = TagReader::new(&json, &self.json_schema, &limits, None);
        reader.choice(Documents::ROOT).map_err(placed)
    }
}

/// The calls that a reply may have, once the options and the request have had their say.
pub(super) struct Selection<'a> {
    /// The tools that may be called, in the order of their definitions.
    pub tools: Vec<Tool<'a>>,
    /// Whether the reply is calls alone, and at least one. If so, there are tools.
    pub is_required: bool,
    /// Whether there may be several calls.
    pub is_parallel: bool,
}

/// What a choice or a request says.
struct Stated {
    choice: ToolChoice,
    is_parallel: bool,
}

const FORMS: &str = r#"auto, required, none, or an object such as {"name": ...}"#;
const TOOL_CONFIG: [&str; 2] = ["toolConfig", "tool_config"];
const FUNCTION_CALLING_CONFIG: [&str; 2] = ["functionCallingConfig", "function_calling_config"];
const ALLOWED_FUNCTION_NAMES: [&str; 2] = ["allowedFunctionNames", "allowed_function_names"];

impl<'a> TagReader<'a> {
    pub(super) fn selection(&self, options: &ToolOptions) -> Result<Selection<'a>> {
        let mut tools = self.tools()?;
        let requested = self.choice_of_request()?;
        let choice = match &options.tool_choice {
            ToolChoice::Auto => &requested.choice,
            given => given,
        };
        let is_required = match choice {
            ToolChoice::Auto => false,
            ToolChoice::Required => true,
            ToolChoice::None => {
                tools.clear();
                false
            }
            ToolChoice::Named(name) => {
                keep_only(&mut tools, std::slice::from_ref(name))?;
                true
            }
            ToolChoice::Among { names, is_required } => {
                keep_only(&mut tools, names)?;
                *is_required
            }
        };
        if is_required && tools.is_empty() {
            let message = "tool_choice requires a call, but there are no tools";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let is_parallel =
            options.parallel && requested.is_parallel && !matches!(choice, ToolChoice::Named(_));
        Ok(Selection { tools, is_required, is_parallel })
    }

    /// What stands beside the tools, if they come in a whole request.
    fn choice_of_request(&self) -> Result<Stated> {
        let request = Documents::ROOT;
        let config = self.any_field(request, &TOOL_CONFIG).unwrap_or(request);
        let choice = (self.any_field(config, &["tool_choice", "toolChoice"]))
            .or_else(|| self.any_field(config, &FUNCTION_CALLING_CONFIG));
        let mut stated = match choice {
            Some(choice) => self.choice(choice)?,
            None => Stated { choice: ToolChoice::Auto, is_parallel: true },
        };
        stated.is_parallel &= self.flag(request, "parallel_tool_calls")? != Some(false);
        Ok(stated)
    }

    fn choice(&self, node: JsonId) -> Result<Stated> {
        let choice = match self.json.as_str(node) {
            Some(word) => choice_for_word(word),
            None => self.choice_in_object(node)?,
        };
        Ok(Stated {
            choice: self.expect(node, choice, FORMS)?,
            is_parallel: self.flag(node, "disable_parallel_tool_use")? != Some(true),
        })
    }

    /// `None` if the object is in no known shape.
    fn choice_in_object(&self, node: JsonId) -> Result<Option<ToolChoice>> {
        if let Some(name) = self.chosen_name(node)? {
            return Ok(Some(ToolChoice::Named(name)));
        }
        if let Some(kind) = self.field(node, "type") {
            return match self.string(kind)? {
                "allowed_tools" => self.allowed_tools(node).map(Some),
                word => Ok(choice_for_word(word)),
            };
        }
        let config = self.any_field(node, &FUNCTION_CALLING_CONFIG);
        if config.is_some() || self.field(node, "mode").is_some() {
            return self.function_calling_config(config.unwrap_or(node)).map(Some);
        }
        // Bedrock has the word as a key, as in `{"any": {}}`.
        Ok(self.any_field(node, &["auto", "any"]).and_then(|it| choice_for_word(self.json.key(it))))
    }

    /// The name in a choice of one tool. OpenAI's chat API and Bedrock have it one level down.
    fn chosen_name(&self, node: JsonId) -> Result<Option<String>> {
        const KINDS: [&str; 3] = ["function", "custom", "tool"];
        let kind = self.field(node, "type").map(|it| self.string(it)).transpose()?;
        if kind.is_some_and(|it| !KINDS.contains(&it)) {
            return Ok(None);
        }
        let holder = self.any_field(node, &KINDS).unwrap_or(node);
        let name = self.any_field(holder, &["name", "toolName"]);
        name.map(|it| self.string(it).map(String::from)).transpose()
    }

    /// OpenAI's subset.
    fn allowed_tools(&self, node: JsonId) -> Result<ToolChoice> {
        let subset = self.field(node, "allowed_tools").unwrap_or(node);
        let name = |tool| self.expect(tool, self.chosen_name(tool)?, "the choice of one tool");
        let tools = self.items(self.required(subset, "tools")?)?;
        let names = tools.into_iter().map(name).collect::<Result<_>>()?;
        Ok(narrowed(self.mode(self.required(subset, "mode")?)?, names))
    }

    /// Gemini's choice. As in any protocol buffer, an empty list is one that is not set.
    fn function_calling_config(&self, config: JsonId) -> Result<ToolChoice> {
        self.expect(config, self.json.is_object(config).then_some(()), "an object")?;
        let mode = self.field(config, "mode").map_or(Ok(ToolChoice::Auto), |it| self.mode(it))?;
        let list = self.any_field(config, &ALLOWED_FUNCTION_NAMES);
        let names = list.map_or(Ok(Vec::new()), |it| self.items(it))?;
        if names.is_empty() {
            return Ok(mode);
        }
        let names = names.into_iter().map(|it| self.string(it).map(String::from));
        Ok(narrowed(mode, names.collect::<Result<_>>()?))
    }

    fn mode(&self, node: JsonId) -> Result<ToolChoice> {
        self.expect(node, choice_for_word(self.string(node)?), "auto, required, any or none")
    }
}

/// Gemini writes its words in upper case.
fn choice_for_word(word: &str) -> Option<ToolChoice> {
    match word {
        "auto" | "AUTO" | "VALIDATED" | "MODE_UNSPECIFIED" => Some(ToolChoice::Auto),
        "required" | "any" | "ANY" => Some(ToolChoice::Required),
        "none" | "NONE" => Some(ToolChoice::None),
        _ => None,
    }
}

/// `mode`, for the tools with these names only.
fn narrowed(mode: ToolChoice, names: Vec<String>) -> ToolChoice {
    match mode {
        ToolChoice::None => ToolChoice::None,
        _ => ToolChoice::Among { names, is_required: mode == ToolChoice::Required },
    }
}

fn keep_only(tools: &mut Vec<Tool>, names: &[String]) -> Result<()> {
    let defined: HashSet<_> = tools.iter().map(|tool| tool.name).collect();
    if let Some(name) = names.iter().find(|name| !defined.contains(name.as_str())) {
        let message = format!("tool_choice names {name:?}, which is not among the tools");
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    let wanted: HashSet<_> = names.iter().map(String::as_str).collect();
    tools.retain(|tool| wanted.contains(tool.name));
    Ok(())
}
