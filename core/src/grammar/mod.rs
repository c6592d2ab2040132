//! The one grammar model, which every front end builds and the parser reads.
//!
//! A rule is a small automaton whose edges read terminals or other rules. That form holds any
//! regular expression over symbols in linear size, and also what expressions cannot, such as a list
//! of optional members with commas between them.

mod builder;
mod expr;
mod trim;

use std::ops::Range;

pub use builder::{Atom, CfgBuilder, Rule};
pub use expr::Expr;

use crate::regex::{Count, Regex};
use crate::util::{Id, id};

id! {
    /// A rule of a [`Cfg`].
    pub(crate) struct RuleId;
}
id! {
    /// A place within a rule.
    pub(crate) struct StateId;
}
id! {
    /// A terminal that is one fixed, nonempty string.
    pub(crate) struct LiteralId;
}
id! {
    /// A terminal that is a regular language.
    pub(crate) struct PatternId;
}
id! {
    /// A counted repetition.
    pub(crate) struct LoopId;
}

id! {
    /// A list of members in any order.
    pub(crate) struct ShuffleId;
}

/// Where the lexeme of a pattern may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lexing {
    /// Only where no longer piece of the text, from the same start, also matches the pattern.
    Longest,
    /// At any match.
    Any,
}

/// What takes up text: a terminal, or a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Symbol {
    Literal(LiteralId),
    Pattern(PatternId),
    Rule(RuleId),
}

/// What an edge reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    Empty,
    Symbol(Symbol),
    /// The only edge of its state, where the parser keeps the count.
    Loop(LoopId),
    /// The only edge of its state, where the parser keeps the members read.
    Shuffle(ShuffleId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub label: Label,
    pub target: StateId,
}

/// A pattern's nonempty words, of which there is at least one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern {
    pub language: Regex,
    pub lexing: Lexing,
}

/// `count.max` is not zero, and `count.min` is zero if the item can be empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub item: Symbol,
    pub count: Count,
}

/// The members along any one path through a rule, in any order, with a separator between them.
///
/// An edge from a state of the paths is empty, or starts a member with a terminal. The member's
/// second and last edge is the only one from the next state. A member that starts with a pattern is
/// *repeatable*. One that starts with a literal is on a path at most once, after all the repeatable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shuffle {
    /// Where the paths start.
    pub paths: StateId,
    pub separator: Symbol,
    /// Whether the first member has a separator before it too.
    pub separated_first: bool,
}

#[derive(Clone, Debug)]
struct State {
    edges: Range<u32>,
    /// The rule that is finished on reaching this state.
    ends: Option<RuleId>,
}

#[derive(Clone, Copy, Debug)]
struct RuleInfo {
    start: StateId,
    nullable: bool,
}

/// A context-free grammar, made by a [`CfgBuilder`].
///
/// It is trimmed: from every edge, some text leads to the end of its rule. A text that the parser
/// can begin is therefore one that it can finish.
#[derive(Clone, Debug)]
pub struct Cfg {
    /// No edge reads the root.
    root: RuleId,
    rules: Vec<RuleInfo>,
    states: Vec<State>,
    edges: Vec<Edge>,
    loops: Vec<Loop>,
    shuffles: Vec<Shuffle>,
    patterns: Vec<Pattern>,
    literals: Vec<Range<u32>>,
    literal_bytes: Vec<u8>,
}

impl Cfg {
    /// Whether no text at all matches.
    pub fn is_empty(&self) -> bool {
        self.edges(self.start(self.root)).is_empty()
    }

    pub(crate) fn root(&self) -> RuleId {
        self.root
    }

    pub(crate) fn start(&self, rule: RuleId) -> StateId {
        self.rules[rule.index()].start
    }

    pub(crate) fn is_nullable(&self, symbol: Symbol) -> bool {
        matches!(symbol, Symbol::Rule(rule) if self.rules[rule.index()].nullable)
    }

    pub(crate) fn ends(&self, state: StateId) -> Option<RuleId> {
        self.states[state.index()].ends
    }

    pub(crate) fn edges(&self, state: StateId) -> &[Edge] {
        slice(&self.edges, &self.states[state.index()].edges)
    }

    pub(crate) fn counted(&self, id: LoopId) -> Loop {
        self.loops[id.index()]
    }

    pub(crate) fn shuffle(&self, id: ShuffleId) -> Shuffle {
        self.shuffles[id.index()]
    }

    pub(crate) fn pattern(&self, id: PatternId) -> &Pattern {
        &self.patterns[id.index()]
    }

    pub(crate) fn patterns(&self) -> &[Pattern] {
        &self.patterns
    }

    #[inline]
    pub(crate) fn literal(&self, id: LiteralId) -> &[u8] {
        slice(&self.literal_bytes, &self.literals[id.index()])
    }
}

#[inline]
fn slice<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}
