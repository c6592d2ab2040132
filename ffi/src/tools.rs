//! The options of structural tags and tool calls, and their conversion to the engine's.

use serde::{Deserialize, Serialize};

use crate::{Error, JsonSchemaOptions, Reasoning, Result, ToolChoice, ToolStyle};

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
    pub max_reasoning_tokens: Option<u64>,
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
        let options = glrmask::ToolOptions {
            style: self.style,
            tool_choice: glrmask::ToolChoice::Auto,
            parallel: self.parallel,
            reasoning: self.reasoning.into(),
            max_reasoning_tokens: self.max_reasoning_tokens,
            json_schema: schemas.clone().try_into()?,
        };
        match &self.tool_choice {
            Some(ToolChoice(text)) => options
                .with_choice(text)
                .map_err(|error| Error::invalid_argument(error.to_string())),
            None => Ok(options),
        }
    }
}
