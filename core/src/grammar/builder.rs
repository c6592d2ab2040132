//! Assembles a [`Cfg`] from terminals, rules and edges.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::{Cfg, Edge, Label, Lexing, LiteralId, Loop, LoopId, Pattern, PatternId};
use super::{RuleId, RuleInfo, Shuffle, ShuffleId, State, StateId, Symbol, trim};
use crate::error::{Error, ErrorKind, Result};
use crate::lexer::Solver;
use crate::limits::Limits;
use crate::regex::{Count, Regex};
use crate::util::Id;

/// A rule under construction. It is valid only for the builder that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    id: RuleId,
    pub(crate) start: StateId,
    pub(crate) end: StateId,
}

/// A terminal or a rule, as an operand. It is valid only for the builder that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atom {
    /// What reads the nonempty matches, if there are any.
    symbol: Option<Symbol>,
    /// Whether a terminal also matches the empty text.
    optional: bool,
}

impl Atom {
    /// Matches only the empty text.
    pub const EMPTY: Self = Self { symbol: None, optional: true };
}

impl From<Rule> for Atom {
    fn from(rule: Rule) -> Self {
        Self { symbol: Some(Symbol::Rule(rule.id)), optional: false }
    }
}

/// Builds any context-free grammar: ambiguity, left recursion and cycles are all fine.
///
/// ```
/// use glrmask::{CfgBuilder, Expr, Grammar, Lexing, Regex};
///
/// // sum = sum "+" sum | /[0-9]+/
/// let mut builder = CfgBuilder::default();
/// let sum = builder.rule();
/// let plus = builder.literal(b"+");
/// let number = builder.pattern(Regex::byte_in([b'0'..=b'9']).plus(), Lexing::Longest)?;
/// builder.define(sum, &Expr::Sequence(vec![sum.into(), plus.into(), sum.into()]));
/// builder.define(sum, &number.into());
/// let grammar = Grammar::from_cfg(builder.finish(sum));
/// # Ok::<(), glrmask::Error>(())
/// ```
pub struct CfgBuilder {
    rules: Vec<Rule>,
    state_count: usize,
    edges: Vec<(StateId, Edge)>,
    loops: Vec<Loop>,
    shuffles: Vec<Shuffle>,
    literals: IndexSet<Box<[u8]>, RandomState>,
    patterns: IndexSet<Pattern, RandomState>,
    solver: Solver,
}

impl Default for CfgBuilder {
    fn default() -> Self {
        Self::new(&Limits::default())
    }
}

impl CfgBuilder {
    /// A builder that checks patterns within `limits.compile_work`.
    pub fn new(limits: &Limits) -> Self {
        Self {
            rules: Vec::new(),
            state_count: 0,
            edges: Vec::new(),
            loops: Vec::new(),
            shuffles: Vec::new(),
            literals: IndexSet::default(),
            patterns: IndexSet::default(),
            solver: Solver::new(limits.compile_budget()),
        }
    }

    /// A new rule, which matches nothing until it is [defined](Self::define).
    pub fn rule(&mut self) -> Rule {
        let rule =
            Rule { id: RuleId::new(self.rules.len()), start: self.state(), end: self.state() };
        self.rules.push(rule);
        rule
    }

    /// The terminal that matches exactly these bytes.
    pub fn literal(&mut self, bytes: &[u8]) -> Atom {
        if bytes.is_empty() {
            return Atom::EMPTY;
        }
        let known = self.literals.get_index_of(bytes);
        let index = known.unwrap_or_else(|| self.literals.insert_full(bytes.into()).0);
        Atom { symbol: Some(Symbol::Literal(LiteralId::new(index))), optional: false }
    }

    /// The terminal that matches a language over bytes.
    ///
    /// # Errors
    ///
    /// If the language is over scalars that were not encoded, is nested too deeply, or takes more
    /// than the limit on work to show that it is not empty.
    pub fn pattern(&mut self, language: Regex, lexing: Lexing) -> Result<Atom> {
        if !language.facts().over_bytes {
            let message = "a terminal is over bytes; encode its characters with Regex::utf8";
            return Err(Error::new(ErrorKind::InvalidGrammar, message));
        }
        let optional = language.is_nullable();
        let language = language.minus(Regex::empty());
        let symbol = self.solver.is_inhabited(&language)?.then(|| {
            Symbol::Pattern(PatternId::new(
                self.patterns.insert_full(Pattern { language, lexing }).0,
            ))
        });
        Ok(Atom { symbol, optional })
    }

    /// The grammar whose whole text is a match of `start`, less all that can match no text.
    pub fn finish(mut self, start: impl Into<Atom>) -> Cfg {
        let root = self.rule();
        self.edge(root.start, start.into(), root.end);

        let mut states = vec![State { edges: 0..0, ends: None }; self.state_count];
        let mut rules = Vec::with_capacity(self.rules.len());
        for rule in &self.rules {
            states[rule.end.index()].ends = Some(rule.id);
            rules.push(RuleInfo { start: rule.start, nullable: false });
        }
        let mut literal_bytes = Vec::new();
        let store = |literal: &[u8]| {
            let start = literal_bytes.len() as u32;
            literal_bytes.extend_from_slice(literal);
            start..literal_bytes.len() as u32
        };
        let cfg = Cfg {
            root: root.id,
            rules,
            states,
            edges: Vec::new(),
            loops: self.loops,
            shuffles: self.shuffles,
            patterns: self.patterns.into_iter().collect(),
            literals: self.literals.iter().map(Box::as_ref).map(store).collect(),
            literal_bytes,
        };
        trim::connect(cfg, self.edges)
    }

    /// A new state. It belongs to whichever one rule leads to it.
    pub(crate) fn state(&mut self) -> StateId {
        self.state_count += 1;
        StateId::new(self.state_count - 1)
    }

    pub(crate) fn edge(&mut self, from: StateId, atom: Atom, target: StateId) {
        let labels =
            atom.symbol.map(Label::Symbol).into_iter().chain(atom.optional.then_some(Label::Empty));
        self.edges.extend(labels.map(|label| (from, Edge { label, target })));
    }

    /// Reads `atom` from `from` into a new state.
    pub(crate) fn step(&mut self, from: StateId, atom: Atom) -> StateId {
        let target = self.state();
        self.edge(from, atom, target);
        target
    }

    /// Reads `item` a counted number of times. The size of the grammar does not follow the count.
    pub(crate) fn counted(&mut self, from: StateId, item: Atom, mut count: Count, target: StateId) {
        if count.min > count.max {
            return;
        }
        if item.optional {
            count.min = 0;
        }
        match item.symbol.filter(|_| count.max > 0) {
            Some(item) => {
                let counting = self.step(from, Atom::EMPTY);
                let label = Label::Loop(LoopId::new(self.loops.len()));
                self.loops.push(Loop { item, count });
                self.edges.push((counting, Edge { label, target }));
            }
            None if count.min == 0 => self.edge(from, Atom::EMPTY, target),
            None => {}
        }
    }

    /// Reads the members of any one path from `paths`, in any order. See [`Shuffle`].
    pub(crate) fn shuffle(
        &mut self,
        from: StateId,
        paths: StateId,
        separator: Atom,
        separated_first: bool,
        target: StateId,
    ) {
        let separator = separator.symbol.expect("a separator is a terminal that matches some text");
        let choosing = self.step(from, Atom::EMPTY);
        let label = Label::Shuffle(ShuffleId::new(self.shuffles.len()));
        self.shuffles.push(Shuffle { paths, separator, separated_first });
        self.edges.push((choosing, Edge { label, target }));
    }
}
