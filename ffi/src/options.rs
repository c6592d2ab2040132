//! Options, and their conversion to the engine's. What a caller omits keeps the engine's default.

use std::collections::HashMap;
use std::num::NonZeroU16;

use glrmask::TokenRef;
use serde::{Deserialize, Serialize};

use crate::values::to_usize;
use crate::{ChatTemplate, Error, IdsAndNames, OneOrMoreIds, Result, Schema, TokenRefs, ToolStyle};

/// Declares enums that stand for the engine's. Converting both ways proves that no variant is missing.
macro_rules! mirrored_enums {
    ($($name:ident = $core:ident { $($variant:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name {
            $($variant),*
        }

        impl From<$name> for glrmask::$core {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant => Self::$variant),*
                }
            }
        }

        impl From<glrmask::$core> for $name {
            fn from(value: glrmask::$core) -> Self {
                match value {
                    $(glrmask::$core::$variant => Self::$variant),*
                }
            }
        }
    )*};
}

mirrored_enums! {
    BoundaryTriggerDetail = BoundaryTrigger { None, Tokens, Exact }
    KeyOrder = KeyOrder { Declared, Any, Required }
    LarkProfile = LarkProfile { Recognition, Llm }
    Lexing = Lexing { Longest, Any, Auto, Contextual }
    OnUnsupported = OnUnsupported { Error, Relax }
    Optimization = Optimization { Auto, FastBuild, Balanced, FastRuntime }
    Reasoning = Reasoning { None, Optional, Required, Started, Auto }
    SlotKind = SlotKind { Token, Grammar }
    Whitespace = Whitespace { Flexible, Compact, Spaced }
}

pub struct VocabOptions {
    pub exact_only_ids: Vec<u32>,
    pub cache_bytes: Option<u64>,
    pub special_tokens: Option<HashMap<String, u32>>,
    pub end_tokens: Vec<u32>,
    pub chat_template: Option<ChatTemplate>,
}

impl From<VocabOptions> for glrmask::VocabOptions {
    fn from(options: VocabOptions) -> Self {
        Self {
            exact_only_ids: options.exact_only_ids,
            cache_bytes: options.cache_bytes.map_or(Self::default().cache_bytes, to_usize),
            special_tokens: options.special_tokens.into_iter().flatten().collect(),
            end_tokens: options.end_tokens,
            chat_template: options.chat_template.map(|it| it.0),
            ..Self::default()
        }
    }
}

pub struct TokenizerOptions {
    pub end_tokens: Option<TokenRefs>,
    pub cache_bytes: Option<u64>,
    pub chat_template: Option<ChatTemplate>,
}

impl TokenizerOptions {
    /// `ids` and `template` are the tokenizer's own end tokens and chat template.
    pub(crate) fn or(self, ids: Vec<u32>, template: Option<String>) -> glrmask::TokenizerOptions {
        let IdsAndNames { ids, names } =
            self.end_tokens.map_or(IdsAndNames { ids, names: Vec::new() }, |given| given.0);
        let (ids, names) =
            (ids.into_iter().map(TokenRef::Id), names.into_iter().map(TokenRef::Name));
        let default = glrmask::TokenizerOptions::default();
        glrmask::TokenizerOptions {
            end_tokens: ids.chain(names).collect(),
            cache_bytes: self.cache_bytes.map_or(default.cache_bytes, to_usize),
            chat_template: self.chat_template.map(|it| it.0).or(template),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct JsonSchemaOptions {
    pub whitespace: Whitespace,
    pub key_order: KeyOrder,
    pub additional_properties: bool,
    pub check_formats: bool,
    pub on_unsupported: OnUnsupported,
    pub max_digits: Option<u16>,
    pub resources: Option<HashMap<String, Schema>>,
}

impl TryFrom<JsonSchemaOptions> for glrmask::JsonSchemaOptions {
    type Error = Error;

    fn try_from(options: JsonSchemaOptions) -> Result<Self> {
        let max_digits =
            options.max_digits.map_or(Some(Self::default().max_digits), NonZeroU16::new);
        let no_digits = || Error::invalid_argument("the most digits must be at least 1".into());
        let resources = options.resources.into_iter().flatten();
        Ok(Self {
            whitespace: options.whitespace.into(),
            key_order: options.key_order.into(),
            additional_properties: options.additional_properties,
            check_formats: options.check_formats,
            on_unsupported: options.on_unsupported.into(),
            max_digits: max_digits.ok_or_else(no_digits)?,
            resources: resources.map(|(uri, Schema(text))| (uri, text)).collect(),
        })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct GlrmOptions {
    pub max_ignored: Option<u32>,
}

impl From<GlrmOptions> for glrmask::GlrmOptions {
    fn from(options: GlrmOptions) -> Self {
        Self { max_ignored: options.max_ignored }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct EbnfOptions {
    pub lexing: Lexing,
}

impl From<EbnfOptions> for glrmask::EbnfOptions {
    fn from(options: EbnfOptions) -> Self {
        Self { lexing: options.lexing.into() }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LarkOptions {
    pub profile: LarkProfile,
    pub token_names: Option<HashMap<String, OneOrMoreIds>>,
    pub lexing: Lexing,
    pub imports: Option<HashMap<String, String>>,
    pub max_ignored: Option<u32>,
}

impl From<LarkOptions> for glrmask::LarkOptions {
    fn from(options: LarkOptions) -> Self {
        let token_names = options.token_names.into_iter().flatten();
        Self {
            profile: options.profile.into(),
            token_names: token_names.map(|(name, OneOrMoreIds(ids))| (name, ids)).collect(),
            lexing: options.lexing.into(),
            imports: options.imports.into_iter().flatten().collect(),
            max_ignored: options.max_ignored,
        }
    }
}

pub struct BuildOptions {
    pub optimization: Optimization,
    pub end_tokens: Option<Vec<u32>>,
    pub boundary_trigger: Option<BoundaryTriggerDetail>,
    pub limits: Option<Limits>,
    pub reasoning: Option<Reasoning>,
    pub style: ToolStyle,
    pub max_reasoning_tokens: Option<u64>,
}

impl From<BuildOptions> for glrmask::CompileOptions {
    fn from(options: BuildOptions) -> Self {
        Self {
            optimization: options.optimization.into(),
            end_tokens: options.end_tokens,
            boundary_trigger: options.boundary_trigger.map(Into::into),
            limits: options.limits.map(Into::into).unwrap_or_default(),
            reasoning: options.reasoning.map(Into::into),
            style: options.style,
            max_reasoning_tokens: options.max_reasoning_tokens,
        }
    }
}

pub struct StartOptions {
    pub end_tokens: Option<Vec<u32>>,
    pub max_tokens: Option<u64>,
}

pub struct ReplyOptions {
    pub arguments_as_text: bool,
}

pub struct RequirementsOptions {
    pub limits: Option<Limits>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct BindOptions {
    pub limits: Option<Limits>,
}

pub struct CheckOptions {
    pub limits: Option<Limits>,
}

pub struct ExplainOptions {
    pub limits: Option<Limits>,
}

pub struct PrepareOptions {
    pub boundary_trigger: Option<BoundaryTriggerDetail>,
    pub limits: Option<Limits>,
}

impl From<PrepareOptions> for glrmask::PrepareOptions {
    fn from(options: PrepareOptions) -> Self {
        Self {
            boundary_trigger: options.boundary_trigger.map(Into::into).unwrap_or_default(),
            limits: options.limits.map(Into::into).unwrap_or_default(),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub source_bytes: Option<u64>,
    pub nesting: Option<u64>,
    pub grammar_bytes: Option<u64>,
    pub compile_work: Option<u64>,
    pub step_work: Option<u64>,
    pub cache_bytes: Option<u64>,
    pub call_bytes: Option<u64>,
}

impl From<Limits> for glrmask::Limits {
    fn from(limits: Limits) -> Self {
        let default = Self::default();
        Self {
            source_bytes: limits.source_bytes.map_or(default.source_bytes, to_usize),
            nesting: limits.nesting.map_or(default.nesting, to_usize),
            grammar_bytes: limits.grammar_bytes.map_or(default.grammar_bytes, to_usize),
            compile_work: limits.compile_work.unwrap_or(default.compile_work),
            step_work: limits.step_work.unwrap_or(default.step_work),
            cache_bytes: limits.cache_bytes.map_or(default.cache_bytes, to_usize),
            call_bytes: limits.call_bytes.map_or(default.call_bytes, to_usize),
        }
    }
}

pub struct LoadOptions {
    pub limits: Option<Limits>,
}

pub struct SaveOptions {
    pub external_vocab: bool,
}
