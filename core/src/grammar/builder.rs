//! Assembles a [`Cfg`] from terminals, rules and edges.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::{
    Cfg, EdgeLabel, GapBound, Lexing, LiteralId, Loop, LoopId, Pattern, PatternId, RuleEdge,
};
use super::{Role, RuleId, RuleSymbol, Shuffle, ShuffleId, StateId, TokensId, trim};
use crate::error::{Error, ErrorKind, Result};
use crate::lexer::Solver;
use crate::limits::Limits;
use crate::regex::{Count, Regex};
use crate::util::{Id, Metered, TokenRanges, meter};

/// Trimming cannot be stopped, and takes twice as much again as the edges do.
const EDGE_COPIES: usize = 3;
pub(super) const BYTES_PER_EDGE: usize = EDGE_COPIES * size_of::<(StateId, RuleEdge)>();

/// Edges that have yet to be trimmed, each with the state that it leaves.
pub(super) type LooseEdges = Metered<Vec<(StateId, RuleEdge)>, EDGE_COPIES>;

/// A rule under construction. It is valid only for the builder that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    pub(super) id: RuleId,
    pub(crate) start: StateId,
    pub(crate) end: StateId,
}

/// A terminal, a rule, a set of tokens or a marker, as an operand. It is valid only for the builder that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atom {
    /// What reads the nonempty matches, if there are any.
    pub(super) symbol: Option<RuleSymbol>,
    /// Whether a terminal also matches the empty text.
    optional: bool,
}

impl Atom {
    /// Matches only the empty text.
    pub const EMPTY: Self = Self { symbol: None, optional: true };
    /// Matches nothing at all.
    pub(crate) const NOTHING: Self = Self { symbol: None, optional: false };

    /// What reads its nonempty matches, if it has any.
    pub(crate) fn symbol(self) -> Option<RuleSymbol> {
        self.symbol
    }

    /// The same, or the empty text.
    pub(crate) fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// The edges that read it: none, one or two.
    pub(super) fn edges(
        self,
        from: StateId,
        target: StateId,
    ) -> impl Iterator<Item = (StateId, RuleEdge)> {
        let labels = self.symbol.map(EdgeLabel::Symbol).into_iter();
        labels
            .chain(self.optional.then_some(EdgeLabel::Empty))
            .map(move |label| (from, RuleEdge { label, target }))
    }
}

impl From<RuleSymbol> for Atom {
    fn from(symbol: RuleSymbol) -> Self {
        Self { symbol: Some(symbol), optional: false }
    }
}

impl From<Rule> for Atom {
    fn from(rule: Rule) -> Self {
        RuleSymbol::Rule(rule.id).into()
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
    /// All but the patterns, and the edges that have yet to be trimmed.
    pub(super) cfg: Cfg,
    pub(super) edges: LooseEdges,
    /// Those of children with slots, which this grammar's ignored terminals stay out of.
    pub(super) embedded_edges: LooseEdges,
    pub(super) ignored: Vec<RuleSymbol>,
    pub(crate) gap_bound: GapBound,
    literals: Metered<HashMap<Box<[u8]>, LiteralId>>,
    pub(super) patterns: Metered<IndexSet<Pattern, RandomState>>,
    pub(super) named_tokens: HashMap<u32, Atom>,
    pub(crate) solver: Solver,
    pub(super) limits: Limits,
}

impl Default for CfgBuilder {
    fn default() -> Self {
        Self::new(&Limits::default())
    }
}

impl CfgBuilder {
    /// A builder that checks patterns within `limits.compile_work` and `limits.call_bytes`.
    pub fn new(limits: &Limits) -> Self {
        Self {
            cfg: Cfg::blank(),
            edges: LooseEdges::default(),
            embedded_edges: LooseEdges::default(),
            ignored: Vec::new(),
            gap_bound: GapBound::default(),
            literals: Metered::default(),
            patterns: Metered::default(),
            named_tokens: HashMap::default(),
            solver: Solver::new(limits.compile_budget()),
            limits: *limits,
        }
    }

    /// A new rule, which matches nothing until it is [defined](Self::define).
    pub fn rule(&mut self) -> Rule {
        self.cfg.add_rule()
    }

    /// The terminal that matches exactly these bytes.
    pub fn literal(&mut self, bytes: &[u8]) -> Atom {
        if bytes.is_empty() {
            return Atom::EMPTY;
        }
        let id = self.literals.get(bytes).copied().unwrap_or_else(|| {
            let id = self.cfg.add_literal(bytes);
            self.literals.hold(meter::block(bytes.len()));
            *self.literals.entry(bytes.into()).or_insert(id)
        });
        RuleSymbol::Literal(id).into()
    }

    /// Matches one token with any of these IDs, whatever its bytes. Text never matches it.
    pub fn tokens(&mut self, ids: impl IntoIterator<Item = RangeInclusive<u32>>) -> Atom {
        let ids = TokenRanges::new(ids);
        if ids.is_empty() {
            return Atom::NOTHING;
        }
        self.cfg.token_sets.hold(ids.bytes());
        self.cfg.token_sets.push(ids);
        RuleSymbol::Tokens(TokensId::new(self.cfg.token_sets.len() - 1)).into()
    }

    /// Matches the empty text, and is reported wherever a parse can reach it.
    pub fn marker(&mut self, id: u32) -> Atom {
        self.cfg.has_markers = true;
        RuleSymbol::Marker(id).into()
    }

    /// The terminal that matches a language over bytes.
    ///
    /// # Errors
    ///
    /// If the language is over scalars that were not encoded, is nested too deeply, or takes more
    /// than the limit on work to show that it is not empty; or if `lexing` is contextual.
    pub fn pattern(&mut self, language: Regex, lexing: Lexing) -> Result<Atom> {
        if lexing == Lexing::Contextual {
            let message = "only a grammar in Lark's notation can be lexed contextually";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let _call = self.limits.begin_compile();
        self.pattern_with_role(language, lexing, Role::Plain)
    }

    pub(crate) fn pattern_with_role(
        &mut self,
        language: Regex,
        lexing: Lexing,
        role: Role,
    ) -> Result<Atom> {
        self.add_pattern(Pattern::new(language, lexing, role))
    }

    /// Its language may still be empty, or hold the empty word.
    pub(super) fn add_pattern(&mut self, pattern: Pattern) -> Result<Atom> {
        if !pattern.language.facts().over_bytes {
            let message = "a terminal is over bytes; encode its characters with Regex::utf8";
            return Err(Error::new(ErrorKind::InvalidGrammar, message));
        }
        let optional = pattern.language.is_nullable();
        let language = pattern.language.minus(Regex::empty());
        let is_inhabited = self.solver.is_inhabited(&language)?;
        let id = is_inhabited.then(|| self.pattern_id(Pattern { language, ..pattern }));
        Ok(Atom { symbol: id.map(RuleSymbol::Pattern), optional })
    }

    /// The grammar whose whole text is a match of `start`, less all that can match no text.
    pub fn finish(mut self, start: impl Into<Atom>) -> Cfg {
        let root = self.rule();
        self.edge(root.start, start.into(), root.end);
        self.finish_at(root)
    }

    /// Like [`finish`](Self::finish) for a rule that no edge reads, which then needs no stack.
    pub(crate) fn finish_at(mut self, root: Rule) -> Cfg {
        self.cfg.rules[root.id.index()].start = self.skip_ignored(root.start);
        self.edges.extend(self.embedded_edges.into_inner());
        drop(self.literals);
        let patterns = self.patterns.into_inner().into_iter().collect();
        trim::connect(Cfg { root: root.id, patterns, ..self.cfg }, self.edges.into_inner())
    }

    pub(super) fn pattern_id(&mut self, pattern: Pattern) -> PatternId {
        PatternId::new(self.patterns.insert_full(pattern).0)
    }

    pub(crate) fn spend(&mut self, work: usize) -> Result<()> {
        self.solver.budget.spend(work)
    }

    /// Comes before adding this many edges at once.
    pub(crate) fn make_room_for_edges(&mut self, count: usize) -> Result<()> {
        self.spend(count)?;
        self.solver.budget.ensure_room(count.saturating_mul(BYTES_PER_EDGE))
    }

    /// A new state. It belongs to whichever one rule leads to it.
    pub(crate) fn state(&mut self) -> StateId {
        self.cfg.add_state()
    }

    /// No edge may leave the end of a rule.
    pub(crate) fn edge(&mut self, from: StateId, atom: Atom, target: StateId) {
        self.edges.extend(atom.edges(from, target));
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
                let label = EdgeLabel::Loop(LoopId::new(self.cfg.loops.len()));
                self.cfg.loops.push(Loop { item, count });
                self.edges.push((counting, RuleEdge { label, target }));
            }
            None if count.min == 0 => self.edge(from, Atom::EMPTY, target),
            None => {}
        }
    }

    /// Reads the members of any one of a shuffle's paths.
    pub(crate) fn shuffle(&mut self, from: StateId, shuffle: Shuffle, target: StateId) {
        let choosing = self.step(from, Atom::EMPTY);
        let label = EdgeLabel::Shuffle(ShuffleId::new(self.cfg.shuffles.len()));
        self.cfg.shuffles.push(shuffle);
        self.edges.push((choosing, RuleEdge { label, target }));
    }
}
