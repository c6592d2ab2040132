//! Grammars as callers describe and compose them.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::locked::Locked;
use crate::{
    BindOptions, EbnfOptions, GlrmOptions, Json, Schema, StructuralTagOptions, Token, ToolOptions,
    Vocab,
};
use crate::{BuildOptions, CheckOptions, Constraint, Error, ExactTokens, JsonSchemaOptions};
use crate::{ExplainOptions, Mismatch, RequirementsOptions, Tools};
use crate::{LarkOptions, PrepareOptions, PreparedGrammar, Requirement, Result};

#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Recipe", try_from = "Recipe")]
pub struct Grammar(Locked<Parts>);

#[derive(Clone)]
struct Parts {
    core: glrmask::Grammar,
    recipe: Arc<Recipe>,
}

/// The calls that made a grammar. The engine stores only what it has read against a vocabulary, so
/// this is what is pickled.
#[derive(Clone, Serialize, Deserialize)]
struct Recipe {
    source: Arc<Source>,
    /// Each child is a snapshot that no caller holds.
    bindings: Vec<(String, Binding, BindOptions)>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Source {
    JsonSchema(Schema, JsonSchemaOptions),
    Glrm(String, GlrmOptions),
    Ebnf(String, EbnfOptions),
    Lark(String, LarkOptions),
    Gbnf(String),
    Regex(String),
    Choices(Vec<String>),
    StructuralTag(Json, StructuralTagOptions, JsonSchemaOptions),
    Tools(Tools, ToolOptions, JsonSchemaOptions),
    Exact(ExactTokens),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Binding {
    Grammar { value: Arc<Grammar> },
    Token { value: Arc<Token> },
    Tokens { value: Arc<ExactTokens> },
}

impl Grammar {
    pub fn from_json_schema(schema: Schema, options: JsonSchemaOptions) -> Result<Self> {
        let core = glrmask::Grammar::from_json_schema(&schema.0, options.clone().try_into()?);
        Ok(Self::unbound(core, Source::JsonSchema(schema, options)))
    }

    pub fn from_glrm(source: String) -> Self {
        Self::from_glrm_with(source, GlrmOptions { max_ignored: None })
    }

    pub fn from_glrm_with(source: String, options: GlrmOptions) -> Self {
        let grammar = glrmask::Grammar::from_glrm_with(&source, options.into());
        Self::unbound(grammar, Source::Glrm(source, options))
    }

    pub fn from_ebnf(source: String) -> Self {
        let lexing = glrmask::EbnfOptions::default().lexing.into();
        Self::from_ebnf_with(source, EbnfOptions { lexing })
    }

    pub fn from_ebnf_with(source: String, options: EbnfOptions) -> Self {
        let grammar = glrmask::Grammar::from_ebnf_with(&source, options.into());
        Self::unbound(grammar, Source::Ebnf(source, options))
    }

    pub fn from_lark(source: String, options: LarkOptions) -> Self {
        let core = glrmask::Grammar::from_lark(&source, options.clone().into());
        Self::unbound(core, Source::Lark(source, options))
    }

    pub fn from_gbnf(source: String) -> Self {
        Self::unbound(glrmask::Grammar::from_gbnf(&source), Source::Gbnf(source))
    }

    pub fn from_regex(pattern: String) -> Self {
        Self::unbound(glrmask::Grammar::from_regex(&pattern), Source::Regex(pattern))
    }

    pub fn from_choices(choices: Vec<String>) -> Self {
        Self::unbound(glrmask::Grammar::from_choices(choices.clone()), Source::Choices(choices))
    }

    pub fn from_structural_tag(
        tag: Json,
        options: StructuralTagOptions,
        schemas: JsonSchemaOptions,
    ) -> Result<Self> {
        let core = glrmask::Grammar::from_structural_tag(&tag.0, options.with(&schemas)?);
        Ok(Self::unbound(core, Source::StructuralTag(tag, options, schemas)))
    }

    pub fn from_tools(
        tools: Tools,
        options: ToolOptions,
        schemas: JsonSchemaOptions,
    ) -> Result<Self> {
        let core = glrmask::Grammar::from_tools(&tools.0, options.with(&schemas)?);
        Ok(Self::unbound(core, Source::Tools(tools, options, schemas)))
    }

    pub fn exact(tokens: &ExactTokens) -> Self {
        Self::unbound(glrmask::Grammar::exact(&tokens.0), Source::Exact(tokens.clone()))
    }

    fn unbound(core: glrmask::Grammar, source: Source) -> Self {
        let recipe = Arc::new(Recipe { source: Arc::new(source), bindings: Vec::new() });
        Self(Locked::new(Parts { core, recipe }))
    }

    pub fn requirements(&self) -> Result<Vec<Requirement>> {
        Ok(self.core().requirements()?.into_iter().map(Into::into).collect())
    }

    pub fn read_requirements(&self, options: RequirementsOptions) -> Result<Vec<Requirement>> {
        let limits = options.limits.map(Into::into).unwrap_or_default();
        Ok(self.core().read_requirements(&limits)?.into_iter().map(Into::into).collect())
    }

    pub fn bind(&self, name: String, mut binding: Binding, options: BindOptions) -> Result<()> {
        // The child is copied before this grammar is locked, since the two may be the same.
        let filling: glrmask::Binding = match &mut binding {
            Binding::Grammar { value } => {
                *value = value.snapshot();
                value.core().into()
            }
            Binding::Token { value } => glrmask::Token(value.id()).into(),
            Binding::Tokens { value } => value.0.clone().into(),
        };
        // The sources are read before the lock is taken. A thread that waits for it may hold Python's
        // own lock, which the reading needs in order to look for signals.
        let limits = options.limits.map(Into::into).unwrap_or_default();
        self.core().check_binding(&name, &filling, &limits)?;
        let mut parts = self.0.lock();
        parts.core.bind_within(&name, filling, &limits)?;
        Arc::make_mut(&mut parts.recipe).bindings.push((name, binding, options));
        Ok(())
    }

    pub fn check(&self, options: CheckOptions) -> Result<Vec<String>> {
        let warnings = self.core().check(&options.limits.map(Into::into).unwrap_or_default())?;
        Ok(warnings.iter().map(ToString::to_string).collect())
    }

    pub fn explain(&self, text: String, options: ExplainOptions) -> Result<Vec<Mismatch>> {
        let limits = options.limits.map(Into::into).unwrap_or_default();
        Ok(self.core().explain(&text, &limits)?.into_iter().map(Into::into).collect())
    }

    pub fn compile(&self, vocab: &Vocab, options: BuildOptions) -> Result<Arc<Constraint>> {
        Constraint::compile(&self.core(), vocab, options).map(Arc::new)
    }

    pub fn prepare(&self, vocab: &Vocab, options: PrepareOptions) -> Result<Arc<PreparedGrammar>> {
        let (core, warnings) = self.core().prepare_with_warnings(&vocab.core, &options.into())?;
        Ok(Arc::new(PreparedGrammar::wrap(core, self.footprint(), warnings)))
    }

    pub fn snapshot(&self) -> Arc<Self> {
        Arc::new(self.clone())
    }

    /// The source is held twice. Children are counted by their own handles.
    pub fn footprint(&self) -> u64 {
        2 * self.0.lock().recipe.source.format_and_length().1 as u64
    }

    fn core(&self) -> glrmask::Grammar {
        self.0.lock().core.clone()
    }
}

impl Source {
    fn format_and_length(&self) -> (&'static str, usize) {
        match self {
            Self::JsonSchema(Schema(text), _) => ("JSON Schema", text.len()),
            Self::Glrm(text, _) => ("GLRM", text.len()),
            Self::Ebnf(text, _) => ("EBNF", text.len()),
            Self::Lark(text, _) => ("Lark", text.len()),
            Self::Gbnf(text) => ("GBNF", text.len()),
            Self::Regex(text) => ("regex", text.len()),
            Self::Choices(texts) => ("choices", texts.iter().map(String::len).sum()),
            Self::StructuralTag(Json(text), ..) => ("structural tag", text.len()),
            Self::Tools(Tools(text), ..) => ("tools", text.len()),
            Self::Exact(_) => ("exact tokens", 0),
        }
    }
}

impl From<Grammar> for Recipe {
    fn from(grammar: Grammar) -> Self {
        Arc::unwrap_or_clone(grammar.0.get().recipe)
    }
}

impl TryFrom<Recipe> for Grammar {
    type Error = Error;

    fn try_from(Recipe { source, bindings }: Recipe) -> Result<Self> {
        let grammar = match Arc::unwrap_or_clone(source) {
            Source::JsonSchema(schema, options) => Self::from_json_schema(schema, options)?,
            Source::Glrm(source, options) => Self::from_glrm_with(source, options),
            Source::Ebnf(source, options) => Self::from_ebnf_with(source, options),
            Source::Lark(source, options) => Self::from_lark(source, options),
            Source::Gbnf(source) => Self::from_gbnf(source),
            Source::Regex(pattern) => Self::from_regex(pattern),
            Source::Choices(choices) => Self::from_choices(choices),
            Source::StructuralTag(tag, options, schemas) => {
                Self::from_structural_tag(tag, options, schemas)?
            }
            Source::Tools(tools, options, schemas) => Self::from_tools(tools, options, schemas)?,
            Source::Exact(tokens) => Self::exact(&tokens),
        };
        for (name, binding, options) in bindings {
            grammar.bind(name, binding, options)?;
        }
        Ok(grammar)
    }
}

impl fmt::Display for Grammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Recipe { source, bindings } = &*self.0.get().recipe;
        f.write_str(source.format_and_length().0)?;
        bindings.iter().try_for_each(|(name, ..)| write!(f, ", {name} bound"))
    }
}
