//! The options of structural tags and tool calls, and their conversion to the engine's.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, JsonSchemaOptions, Reasoning, Result, ToolChoice};

#[derive(Clone, Serialize, Deserialize)]
pub struct StructuralTagOptions {
    pub allow_special_tokens: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ToolOptions {
    pub style: ToolStyle,
    pub tool_choice: Option<ToolChoice>,
    pub parallel: bool,
    pub reasoning: Reasoning,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum ToolStyle {
    Hermes,
    Llama3,
    Mistral,
}

impl StructuralTagOptions {
    pub(crate) fn with(
        &self,
        schemas: &JsonSchemaOptions,
    ) -> Result<glrmask::StructuralTagOptions> {
        Ok(glrmask::StructuralTagOptions {
            json_schema: schemas.clone().try_into()?,
            allow_special_tokens: self.allow_special_tokens,
        })
    }
}

impl ToolOptions {
    pub(crate) fn with(&self, schemas: &JsonSchemaOptions) -> Result<glrmask::ToolOptions> {
        Ok(glrmask::ToolOptions {
            style: match self.style {
                ToolStyle::Hermes => glrmask::ToolStyle::Hermes,
                ToolStyle::Llama3 => glrmask::ToolStyle::Llama3,
                ToolStyle::Mistral => glrmask::ToolStyle::Mistral,
            },
            tool_choice: self.tool_choice.as_ref().map(choice).transpose()?.unwrap_or_default(),
            parallel: self.parallel,
            reasoning: self.reasoning.into(),
            json_schema: schemas.clone().try_into()?,
        })
    }
}

fn choice(ToolChoice(text): &ToolChoice) -> Result<glrmask::ToolChoice> {
    match &**text {
        "auto" => Ok(glrmask::ToolChoice::Auto),
        "required" => Ok(glrmask::ToolChoice::Required),
        "none" => Ok(glrmask::ToolChoice::None),
        _ => chosen_name(text).map(glrmask::ToolChoice::Named).ok_or_else(|| {
            Error::invalid_argument(format!(
                r#"the tool choice must be auto, required, none or {{"name": ...}}, not {text}"#
            ))
        }),
    }
}

/// OpenAI's chat API has the name under `function`, and its responses API at the top.
fn chosen_name(json: &str) -> Option<String> {
    let choice: Value = serde_json::from_str(json).ok()?;
    let name = choice.get("function").unwrap_or(&choice)["name"].as_str()?;
    choice.get("type").is_none_or(|kind| kind == "function").then(|| name.to_owned())
}
