//! The ways to describe a grammar, and the front end that reads each.

use std::sync::Arc;

use super::{ExactTokens, Grammar};
use crate::error::Result;
use crate::formats::{self, EbnfOptions, Format, GlrmOptions, LarkOptions};
use crate::grammar::{Cfg, CfgBuilder, Requirement};
use crate::json_schema::{self, JsonSchemaOptions};
use crate::limits::Limits;
use crate::linked::Linked;
use crate::tags::{self, StructuralTagOptions, ToolOptions};
use crate::vocab::Vocab;

/// A grammar before anything is bound into it.
#[derive(Clone, Debug)]
pub(super) enum Source {
    JsonSchema(Arc<str>, JsonSchemaOptions),
    Text(Arc<str>, Format),
    StructuralTag(Arc<str>, StructuralTagOptions),
    Tools(Arc<str>, ToolOptions),
    Choices(Arc<[Box<str>]>),
    /// Already read.
    Cfg(Linked),
}

impl Source {
    /// Without a vocabulary, only the slots are meaningful.
    pub fn read(&self, limits: &Limits, vocab: Option<&Vocab>) -> Result<Linked> {
        let (cfg, warnings) = match self {
            Self::JsonSchema(text, options) => json_schema::read(text, options, limits)?,
            Self::Text(text, format) => formats::read(text, format, limits, vocab)?,
            Self::StructuralTag(text, options) => {
                tags::read_structural_tag(text, options, limits, vocab)?
            }
            Self::Tools(text, options) => {
                return tags::read_tools(text, options, limits, vocab).map(Linked::from);
            }
            Self::Choices(choices) => (formats::read_choices(choices, limits)?, Vec::new()),
            Self::Cfg(linked) => return Ok(linked.clone()),
        };
        Ok(Linked::of(cfg, warnings))
    }

    /// The slots that the source declares. A format that has none is not read to find that out.
    pub fn requirements(&self, limits: &Limits) -> Result<Vec<Requirement>> {
        let _call = limits.begin_compile();
        Ok(match self {
            Self::Text(..) => limits
                .with_stack(0, || self.read(limits, None))?
                .cfg
                .requirements()
                .cloned()
                .collect(),
            Self::Cfg(linked) => linked.cfg.requirements().cloned().collect(),
            _ => Vec::new(),
        })
    }
}

impl Grammar {
    /// The JSON texts that are valid under a schema, given as JSON text.
    pub fn from_json_schema(schema: &str, options: JsonSchemaOptions) -> Self {
        Self::new(Source::JsonSchema(schema.into(), options), None)
    }

    /// A grammar in GLRM, the notation that has every feature of the engine.
    pub fn from_glrm(source: &str) -> Self {
        Self::from_glrm_with(source, GlrmOptions::default())
    }

    /// Like [`from_glrm`](Self::from_glrm), with options.
    pub fn from_glrm_with(source: &str, options: GlrmOptions) -> Self {
        Self::new(Source::Text(source.into(), Format::Glrm(options)), None)
    }

    /// A grammar in EBNF. It starts at its first definition.
    pub fn from_ebnf(source: &str) -> Self {
        Self::from_ebnf_with(source, EbnfOptions::default())
    }

    /// Like [`from_ebnf`](Self::from_ebnf), with options.
    pub fn from_ebnf_with(source: &str, options: EbnfOptions) -> Self {
        Self::new(Source::Text(source.into(), Format::Ebnf(options)), None)
    }

    /// A grammar in Lark's notation. It starts at the rule `start`.
    pub fn from_lark(source: &str, options: LarkOptions) -> Self {
        Self::new(Source::Text(source.into(), Format::Lark(options)), None)
    }

    /// A grammar in llama.cpp's GBNF. It starts at the rule `root`.
    pub fn from_gbnf(source: &str) -> Self {
        Self::new(Source::Text(source.into(), Format::Gbnf), None)
    }

    /// The texts that a regex matches from end to end.
    pub fn from_regex(pattern: &str) -> Self {
        Self::new(Source::Text(pattern.into(), Format::Regex), None)
    }

    /// Exactly these texts, in which no character is special. There must be at least one.
    pub fn from_choices(choices: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::new(Source::Choices(choices.into_iter().map(|it| it.as_ref().into()).collect()), None)
    }

    /// A structural tag in XGrammar's format, old or current, given as JSON text.
    pub fn from_structural_tag(tag: &str, options: StructuralTagOptions) -> Self {
        Self::new(Source::StructuralTag(tag.into(), options), None)
    }

    /// A reply that may call tools. They are given as JSON text: an array of definitions in the
    /// shape of OpenAI, Anthropic, Gemini, Bedrock or MCP, or a request that holds one.
    ///
    /// ```
    /// use glrmask::{Grammar, ToolOptions, Vocab};
    ///
    /// let tools = r#"[{"name": "roll", "inputSchema": {"required": ["sides"]}}]"#;
    /// let vocab = Vocab::new((0..=255).map(|byte| (u32::from(byte), [byte])))?;
    /// let grammar = Grammar::from_tools(tools, ToolOptions::default());
    /// let mut state = grammar.compile(&vocab, &Default::default())?.start();
    ///
    /// state.commit_bytes(b"Let me roll. <tool_call>\n")?;
    /// assert_eq!(state.forced_bytes()?, br#"{"name": "roll", "arguments": {"#);
    /// # Ok::<(), glrmask::Error>(())
    /// ```
    pub fn from_tools(tools: &str, options: ToolOptions) -> Self {
        Self::new(Source::Tools(tools.into(), options), None)
    }

    /// The language of a grammar made with a [`CfgBuilder`].
    pub fn from_cfg(cfg: Cfg) -> Self {
        Self::new(Source::Cfg(Linked::of(cfg, Vec::new())), None)
    }

    /// One token from a set, whatever its bytes. It compiles only against the set's vocabulary.
    pub fn exact(tokens: &ExactTokens) -> Self {
        let mut builder = CfgBuilder::default();
        let token = builder.tokens(tokens.ranges());
        let source = Source::Cfg(Linked::of(builder.finish(token), Vec::new()));
        Self::new(source, Some(tokens.vocab().clone()))
    }
}
