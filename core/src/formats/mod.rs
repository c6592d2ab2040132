//! The front ends for grammars written as text: GLRM, EBNF, Lark, GBNF, regexes and choices.
//!
//! Each notation has a small parser in [`syntax`], and all make the same [`ast`]. The [`passes`]
//! check and simplify that tree, and [`lower`] turns it into rules and terminals. Only the parsers
//! know how a format is spelled.

mod ast;
mod fault;
mod language;
mod lower;
mod passes;
mod source_text;
mod syntax;
mod terminals;

use std::collections::BTreeMap;

use fault::{Fallible, Span};
use source_text::SourceText;

use crate::error::{Result, Warning};
use crate::grammar::{Cfg, CfgBuilder, Lexing};
use crate::limits::{Budget, Limits};
use crate::regex::Regex;
use crate::util::{TokenRanges, meter};
use crate::vocab::TokenId;

/// The least that the copy of a choice takes.
const BYTES_PER_CHOICE: usize = size_of::<Box<str>>() + meter::block(1);

/// How a Lark grammar is read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LarkOptions {
    /// Which syntax is allowed.
    pub profile: LarkProfile,
    /// The tokens that `<|name|>` stands for, by the name without its brackets.
    pub token_names: BTreeMap<String, Vec<TokenId>>,
    /// Where the lexeme of every terminal may end, ignored ones included.
    pub lexing: Lexing,
}

impl Default for LarkOptions {
    fn default() -> Self {
        Self {
            profile: LarkProfile::default(),
            token_names: BTreeMap::new(),
            lexing: Lexing::Longest,
        }
    }
}

/// A dialect of Lark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LarkProfile {
    /// Lark's own notation.
    #[default]
    Recognition,
    /// Also lazy terminals, exact tokens, slots, markers and JSON Schemas.
    Llm,
}

/// The notation of a source.
#[derive(Clone, Debug)]
pub(crate) enum Format {
    Glrm,
    Ebnf,
    Lark(LarkOptions),
    Gbnf,
    Regex,
}

/// The grammar that `source` describes. Without the vocabulary's `known_ids`, only its slots are
/// meaningful.
pub(crate) fn read(
    source: &str,
    format: &Format,
    limits: &Limits,
    known_ids: Option<&TokenRanges>,
) -> Result<(Cfg, Vec<Warning>)> {
    let source = SourceText::new(source, limits)?;
    let mut context = Context { source: &source, format, limits, known_ids, warnings: Vec::new() };
    let cfg =
        context.compile(&mut limits.compile_budget()).map_err(|fault| source.explain(fault))?;
    Ok((cfg, context.warnings))
}

/// The grammar whose texts are exactly `choices`.
pub(crate) fn read_choices(choices: &[Box<str>], limits: &Limits) -> Result<Cfg> {
    limits.admit_length(choices.iter().map(|choice| choice.len()).sum())?;
    let mut builder = CfgBuilder::new(limits);
    builder.spend(4 * choices.len())?;
    builder.solver.budget.ensure_room(choices.len() * BYTES_PER_CHOICE)?;
    let choice = builder.pattern(Regex::one_of(choices.iter().cloned()).utf8(), Lexing::Any)?;
    Ok(builder.finish(choice))
}

/// What every stage knows about the source in hand.
struct Context<'a> {
    source: &'a SourceText<'a>,
    format: &'a Format,
    limits: &'a Limits,
    known_ids: Option<&'a TokenRanges>,
    warnings: Vec<Warning>,
}

impl Context<'_> {
    /// More would bury the first, and each takes a pass over the source to place.
    const MOST_WARNINGS: usize = 20;

    fn compile(&mut self, budget: &mut Budget) -> Fallible<Cfg> {
        let mut grammars = Vec::new();
        for mut ast in syntax::parse(self, budget)? {
            let mut terminals = passes::run(&mut ast, self, budget)?;
            grammars.push(lower::lower(&ast, &mut terminals, &grammars, self, budget)?);
        }
        Ok(grammars.pop().expect("the outermost grammar comes last"))
    }

    fn lexing(&self) -> Lexing {
        match self.format {
            Format::Glrm | Format::Ebnf => Lexing::Longest,
            Format::Lark(options) => options.lexing,
            Format::Gbnf | Format::Regex => Lexing::Any,
        }
    }

    fn warn(&mut self, span: Span, message: String) {
        if self.warnings.len() < Self::MOST_WARNINGS {
            self.warnings.push(Warning { message, location: self.source.location(span) });
        }
    }
}
