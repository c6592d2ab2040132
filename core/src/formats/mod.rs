//! The front ends for grammars written as text: GLRM, EBNF, Lark, GBNF, regexes and choices.
//!
//! Each notation has a small parser in [`syntax`], and all make the same [`ast`]. The [`passes`]
//! check and simplify that tree, and [`lower`] turns it into rules and terminals. Only the parsers
//! know how a format is spelled.

mod ast;
mod emptiness;
mod fault;
mod language;
mod lower;
mod passes;
mod priority;
mod source_text;
mod syntax;
mod terminals;

use std::collections::BTreeMap;

use ast::Ast;
pub(crate) use emptiness::why_it_cannot_end;
use fault::{Fallible, Span};
use passes::Fusing;
use priority::{Lazy, Prioritized};
use source_text::SourceText;
use syntax::Library;

use crate::error::{Error, Result, Warning};
use crate::grammar::{Cfg, CfgBuilder, GapBound, Lexing, Pattern};
use crate::limits::{Budget, Limits};
use crate::regex::Regex;
use crate::util::meter;
use crate::vocab::{TokenId, Vocab};

/// The least that the copy of a choice takes.
const BYTES_PER_CHOICE: usize = size_of::<Box<str>>() + meter::block(1);

/// How a Lark grammar is read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LarkOptions {
    /// Which syntax is allowed.
    pub profile: LarkProfile,
    /// The tokens that `<|name|>` stands for, by the name without its brackets.
    pub token_names: BTreeMap<String, Vec<TokenId>>,
    /// Where the lexemes of terminals may end.
    pub lexing: Lexing,
    /// The sources that `%import` may name, by module. No file is ever read.
    pub imports: BTreeMap<String, String>,
    /// The most characters of ignored text between two lexemes.
    pub max_ignored: Option<u32>,
}

impl Default for LarkOptions {
    fn default() -> Self {
        Self {
            profile: LarkProfile::default(),
            token_names: BTreeMap::new(),
            lexing: Lexing::Auto,
            imports: BTreeMap::new(),
            max_ignored: None,
        }
    }
}

/// How a GLRM grammar is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GlrmOptions {
    /// The most characters of ignored text between two lexemes.
    pub max_ignored: Option<u32>,
}

/// How an EBNF grammar is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EbnfOptions {
    /// Where the lexemes of terminals may end.
    pub lexing: Lexing,
}

impl Default for EbnfOptions {
    fn default() -> Self {
        Self { lexing: Lexing::Auto }
    }
}

/// A dialect of Lark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LarkProfile {
    /// Lark's own notation.
    #[default]
    Recognition,
    /// llguidance's, which adds lazy terminals, exact tokens and JSON Schemas; also slots and markers.
    Llm,
}

/// The notation of a source.
#[derive(Clone, Debug)]
pub(crate) enum Format {
    Glrm(GlrmOptions),
    Ebnf(EbnfOptions),
    Lark(LarkOptions),
    Gbnf,
    Regex,
}

/// The grammar that `source` describes. Without a vocabulary, only its slots are meaningful.
pub(crate) fn read(
    source: &str,
    format: &Format,
    limits: &Limits,
    vocab: Option<&Vocab>,
) -> Result<(Cfg, Vec<Warning>)> {
    in_context(source, format, limits, vocab, |context, budget| {
        Ok((context.compile(budget)?, std::mem::take(&mut context.warnings)))
    })
}

/// The error for a grammar that matches no text, if the cause is in this source. `culprit` is the
/// terminal whose lexemes cannot end, if that is the cause.
pub(crate) fn why_empty(
    source: &str,
    format: &Format,
    limits: &Limits,
    culprit: Option<&Pattern>,
) -> Option<Error> {
    let blame = |context: &mut SourceContext, budget: &mut Budget| {
        emptiness::blame(context, culprit, budget)
    };
    in_context(source, format, limits, None, blame).err()
}

fn in_context<T>(
    source: &str,
    format: &Format,
    limits: &Limits,
    vocab: Option<&Vocab>,
    job: impl FnOnce(&mut SourceContext, &mut Budget) -> Fallible<T>,
) -> Result<T> {
    let mut source = SourceText::new(source, limits)?;
    let library = match format {
        Format::Lark(options) => Library::attach(&mut source, options, limits)?,
        _ => Library::default(),
    };
    let (source, library) = (&source, &library);
    let mut context = SourceContext {
        source,
        library,
        format,
        limits,
        vocab,
        warnings: Vec::new(),
        lazies: Vec::new(),
        fusing: Fusing::Free,
    };
    job(&mut context, &mut limits.compile_budget()).map_err(|fault| source.explain(fault))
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
struct SourceContext<'a> {
    source: &'a SourceText<'a>,
    library: &'a Library,
    format: &'a Format,
    limits: &'a Limits,
    vocab: Option<&'a Vocab>,
    warnings: Vec<Warning>,
    /// The lazy terminals that have been lowered.
    lazies: Vec<Lazy<'a>>,
    fusing: Fusing,
}

impl<'a> SourceContext<'a> {
    /// More would bury the first, and each takes a pass over the source to place.
    const MOST_WARNINGS: usize = 20;

    fn compile(&mut self, budget: &mut Budget) -> Fallible<Cfg> {
        let trees = syntax::parse(self, budget)?;
        if self.is_llm_profile() && self.vocab.is_some() && trees.iter().any(Ast::has_lazy) {
            return self.compile_with_priority(trees, budget);
        }
        self.lower(trees, budget)
    }

    /// Priority depends on where lexemes start, which fusing hides. So it is first worked out with
    /// nothing fused. If masks would then be slow, all that had no part in it is fused in a second go.
    fn compile_with_priority(&mut self, trees: Vec<Ast<'a>>, budget: &mut Budget) -> Fallible<Cfg> {
        self.fusing = Fusing::Off { is_missed: false };
        let unfused = self.lower(trees, budget)?;
        let Prioritized { cfg, involved } =
            priority::apply(unfused, &self.lazies, self.lexing(), self.limits)?;
        if !matches!(self.fusing, Fusing::Off { is_missed: true }) {
            return Ok(cfg);
        }
        self.fusing = involved.map_or(Fusing::Free, Fusing::AllBut);
        self.warnings.clear();
        self.lazies.clear();
        let trees = syntax::parse(self, budget)?;
        let fused = self.lower(trees, budget)?;
        if self.fusing.is_free() {
            return Ok(fused);
        }
        match priority::apply(fused, &self.lazies, self.lexing(), self.limits) {
            Ok(fused) => Ok(fused.cfg),
            Err(fault) if fault.is_inconclusive() => Err(fault),
            // Fused terminals can overlap where their parts did not.
            Err(_) => Ok(cfg),
        }
    }

    /// Each of `trees` comes after those that are inline in it.
    fn lower(&mut self, trees: Vec<Ast<'a>>, budget: &mut Budget) -> Fallible<Cfg> {
        let mut grammars = Vec::new();
        for mut ast in trees {
            let mut terminals = passes::run(&mut ast, self, budget)?;
            passes::speed_up(&mut ast, self, &mut terminals, budget)?;
            grammars.push(lower::lower(&ast, &mut terminals, &grammars, self, budget)?);
            for span in terminals.ending_lazily {
                let message = "nothing follows the lazy quantifier at the end of this terminal, so it \
                               always takes as little as it can; put what ends the text in the \
                               same terminal, or leave out the `?`";
                self.warn(span, message.into());
            }
        }
        Ok(grammars.pop().expect("the outermost grammar comes last"))
    }

    fn lexing(&self) -> Lexing {
        match self.format {
            Format::Glrm(_) => Lexing::Longest,
            Format::Ebnf(options) => options.lexing,
            Format::Lark(options) => options.lexing,
            Format::Gbnf | Format::Regex => Lexing::Any,
        }
    }

    fn gap_bound(&self, ast: &Ast) -> GapBound {
        let most_characters = match self.format {
            Format::Glrm(options) => options.max_ignored,
            Format::Lark(options) => options.max_ignored,
            Format::Ebnf(_) | Format::Gbnf | Format::Regex => None,
        };
        GapBound { has_one_lexeme: ast.ignores_once, most_characters }
    }

    fn is_llm_profile(&self) -> bool {
        matches!(self.format, Format::Lark(options) if options.profile == LarkProfile::Llm)
    }

    fn warn(&mut self, span: Span, message: String) {
        if self.warnings.len() < Self::MOST_WARNINGS {
            self.warnings.push(self.source.warning(span, message));
        }
    }
}
