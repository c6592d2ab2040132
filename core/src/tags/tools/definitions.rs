//! Reads every vendor's definitions of tools into one plain list of names and schemas.
//!
//! A field that is null counts as absent, and a field may be in camel case or, as SDKs dump it, in
//! snake case.

use foldhash::HashSet;

use crate::error::{Error, Result};
use crate::json_schema::{self, Documents, JsonId, Setting, Value};
use crate::tags::format::TagFormat;
use crate::tags::reader::TagReader;

/// A tool, whichever vendor's shape it came in.
#[derive(Clone, Copy)]
pub(in crate::tags) struct Tool<'a> {
    pub name: &'a str,
    /// Where the source has the schema of the arguments, or what stands for one.
    pub node: JsonId,
    arguments: Arguments,
}

/// What is at a tool's node.
#[derive(Clone, Copy)]
enum Arguments {
    JsonSchema,
    /// Gemini's `parameters`.
    OpenApi,
    /// A definition that has no schema, and so takes no arguments.
    None,
    /// The definition of one of OpenAI's custom tools, whose input is any one text.
    Text,
    /// The grammar of a custom tool's text.
    Grammar,
}

const NO_ARGUMENTS: &str = r#"{"type": "object", "properties": {}}"#;
/// How vLLM presents a custom tool to a model that knows only functions.
const TEXT_INPUT: &str =
    r#"{"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}"#;

/// The fields that hold a definition proper: in OpenAI's chat API, and in Bedrock's.
const WRAPPERS: [&str; 4] = ["function", "custom", "toolSpec", "tool_spec"];
const FUNCTION_DECLARATIONS: [&str; 2] = ["functionDeclarations", "function_declarations"];
const SCHEMA_FIELDS: [&str; 5] =
    ["parameters", "inputSchema", "input_schema", "parametersJsonSchema", "parameters_json_schema"];
/// The sole field of an object around a schema: in Bedrock's API, and in the AI SDK.
const SCHEMA_WRAPPERS: [&str; 2] = ["json", "jsonSchema"];
/// The fields that hold an object or a list, and are known to say nothing of the arguments.
const LABELS: [&str; 15] = [
    "allowed_callers",
    "annotations",
    "cache_control",
    "description",
    "execution",
    "icons",
    "meta",
    "metadata",
    "outputSchema",
    "output_schema",
    "providerOptions",
    "response",
    "responseJsonSchema",
    "response_json_schema",
    "tags",
];

impl<'a> TagReader<'a> {
    /// Every tool that the source defines, in order. No two have one name.
    pub(in crate::tags) fn tools(&self) -> Result<Vec<Tool<'a>>> {
        let mut list = ToolList::default();
        for entry in self.entries()? {
            if let Some(declarations) = self.any_field(entry, &FUNCTION_DECLARATIONS) {
                if let Some(other) = self.fields(entry).find(|&it| it != declarations) {
                    return Err(self.built_in(other, self.json.key(other)));
                }
                for declaration in self.items(declarations)? {
                    self.add_tool(&mut list, declaration, Arguments::OpenApi)?;
                }
            } else if self.any_field(entry, &["cachePoint", "cache_point"]).is_none()
                || self.fields(entry).count() > 1
            {
                self.add_tool(&mut list, entry, Arguments::JsonSchema)?;
            }
        }
        Ok(list.tools)
    }

    /// The schema of a tool's arguments, as a document of its own.
    pub(super) fn schema_of(&mut self, tool: &Tool) -> Result<Documents<'a>> {
        self.budget.ensure_room(self.json.bytes_of(tool.node))?;
        let implied = |text| Documents::parse(text, "the schema", self.limits);
        match tool.arguments {
            Arguments::JsonSchema => Ok(self.json.part(tool.node)),
            Arguments::OpenApi => Ok(self.json.part(tool.node).written_for_gemini()),
            Arguments::None => implied(NO_ARGUMENTS),
            Arguments::Text => implied(TEXT_INPUT),
            Arguments::Grammar => {
                let message = "a custom tool's grammar cannot be enforced; leave the format out, \
                               or define a function whose argument has a pattern";
                Err(self.unsupported(tool.node, message))
            }
        }
    }

    /// The arguments of a tool: an object, with no key that its schema does not provide for.
    pub(in crate::tags) fn arguments(
        &mut self,
        tool: &Tool,
        setting: Setting,
    ) -> Result<TagFormat> {
        let setting = Setting { objects_only: true, closes_root: true, ..setting };
        let schema = self.schema_of(tool)?;
        self.schema_for(tool.node, schema, self.schema_options, setting)
    }

    /// The first of `keys` that is set in `object`.
    pub(super) fn any_field(&self, object: JsonId, keys: &[&str]) -> Option<JsonId> {
        keys.iter().find_map(|key| self.field(object, key))
    }

    /// The values in `object` that are not null.
    fn fields(&self, object: JsonId) -> impl Iterator<Item = JsonId> {
        let is_object = self.json.is_object(object);
        (self.json.children(object))
            .filter(move |&it| is_object && *self.json.value(it) != Value::Null)
    }

    /// The items of the list. A request or MCP's answer is an object around it, and one entry of
    /// Gemini's may stand alone.
    fn entries(&self) -> Result<Vec<JsonId>> {
        let root = Documents::ROOT;
        if self.any_field(root, &FUNCTION_DECLARATIONS).is_some() {
            return Ok(vec![root]);
        }
        let in_config =
            || self.field(self.any_field(root, &["toolConfig", "tool_config"])?, "tools");
        let list = self.field(root, "tools").or_else(in_config).unwrap_or(root);
        self.expect(list, self.json.is_array(list).then_some(()), "an array of tools")?;
        self.items(list)
    }

    /// `parameters` says how a field of that name is to be read.
    fn add_tool(
        &self,
        list: &mut ToolList<'a>,
        entry: JsonId,
        parameters: Arguments,
    ) -> Result<()> {
        self.refuse_built_in(entry)?;
        let definition = self.any_field(entry, &WRAPPERS).unwrap_or(entry);
        let name_node = self.required(definition, "name")?;
        let name = self.nonempty_string(name_node)?;
        if !list.names.insert(name) {
            return Err(self.json.invalid(name_node, format!("two tools are named {name:?}")));
        }
        let (node, arguments) = match self.schema_field(definition)? {
            Some(field) if self.json.key(field) == "parameters" => {
                (self.schema_in(field)?, parameters)
            }
            Some(field) => (self.schema_in(field)?, Arguments::JsonSchema),
            None => self.without_schema(entry, definition)?,
        };
        list.tools.push(Tool { name, node, arguments });
        Ok(())
    }

    /// A vendor's own tool has another `type`, or is one field such as `{"googleSearch": {}}`.
    fn refuse_built_in(&self, entry: JsonId) -> Result<()> {
        if let Some(kind) = self.field(entry, "type") {
            return match self.string(kind)? {
                "function" | "custom" => Ok(()),
                other => Err(self.built_in(kind, other)),
            };
        }
        let mut fields = self.fields(entry);
        match (fields.next(), fields.next()) {
            (Some(only), None) if self.json.is_object(only) => match self.json.key(only) {
                key if WRAPPERS.contains(&key) || SCHEMA_FIELDS.contains(&key) => Ok(()),
                key => Err(self.built_in(only, key)),
            },
            _ => Ok(()),
        }
    }

    fn built_in(&self, node: JsonId, kind: &str) -> Error {
        let message = format!(
            "{kind:?} is not a function or a custom tool, and a vendor's built-in tool has no \
             schema; leave it out, or define it as a function"
        );
        self.unsupported(node, message)
    }

    fn schema_field(&self, definition: JsonId) -> Result<Option<JsonId>> {
        let mut fields = SCHEMA_FIELDS.iter().filter_map(|key| self.field(definition, key));
        let Some(first) = fields.next() else { return Ok(None) };
        let format = || self.field(definition, "format").filter(|&it| self.json.is_object(it));
        match fields.next().or_else(format) {
            Some(second) => {
                let message = format!("the tool already has a schema in {}", self.json.key(first));
                Err(self.json.invalid(second, message))
            }
            None => Ok(Some(first)),
        }
    }

    /// The schema that `field` is or holds.
    fn schema_in(&self, field: JsonId) -> Result<JsonId> {
        let wrapped = self.any_field(field, &SCHEMA_WRAPPERS);
        let schema = wrapped.filter(|_| self.fields(field).count() == 1).unwrap_or(field);
        match json_schema::hidden_schema(self.json, schema) {
            Some(hidden) => Err(self.misplaced(hidden)),
            None => Ok(schema),
        }
    }

    /// What a tool takes that has none of the [`SCHEMA_FIELDS`].
    fn without_schema(&self, entry: JsonId, definition: JsonId) -> Result<(JsonId, Arguments)> {
        let is_custom = self.field(entry, "custom").is_some()
            || self.field(entry, "type").and_then(|it| self.json.as_str(it)) == Some("custom");
        let format = self.field(definition, "format").filter(|_| is_custom);
        let others = self.fields(entry).chain(self.fields(definition));
        let mut others = others.filter(|&it| it != definition && Some(it) != format);
        if let Some(stray) = others.find(|&it| self.may_be_schema(it)) {
            return Err(self.misplaced(stray));
        }
        match format {
            Some(format) => self.custom_format(format),
            None if is_custom => Ok((definition, Arguments::Text)),
            None => Ok((definition, Arguments::None)),
        }
    }

    /// Whether a field of a definition could be its schema under a name that no vendor has.
    fn may_be_schema(&self, field: JsonId) -> bool {
        let key = self.json.key(field);
        let is_label =
            key == "name" || LABELS.contains(&key) || key.starts_with('_') || key.starts_with("x-");
        let is_json_text = self.json.as_str(field).is_some_and(|it| it.starts_with('{'));
        !is_label && (self.json.child_count(field) > 0 || is_json_text)
    }

    fn misplaced(&self, field: JsonId) -> Error {
        let message = format!(
            "the tool's schema was not found, and {:?} is not read; put the schema itself under \
             \"parameters\" beside the name, with the arguments under its \"properties\"",
            self.json.key(field)
        );
        self.json.invalid(field, message)
    }

    fn custom_format(&self, format: JsonId) -> Result<(JsonId, Arguments)> {
        let kind = self.required(format, "type")?;
        match self.string(kind)? {
            "text" => Ok((format, Arguments::Text)),
            // The chat API has the grammar one level down.
            "grammar" => Ok((self.field(format, "grammar").unwrap_or(format), Arguments::Grammar)),
            _ => self.expect(kind, None, r#""text" or "grammar""#),
        }
    }
}

#[derive(Default)]
struct ToolList<'a> {
    tools: Vec<Tool<'a>>,
    names: HashSet<&'a str>,
}
