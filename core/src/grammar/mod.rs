//! The one grammar model, which every front end builds and the parser reads.
//!
//! A rule is a small automaton whose edges read terminals or other rules. That form holds any
//! regular expression over symbols in linear size, and also what expressions cannot, such as a list
//! of optional members with commas between them.

mod builder;
mod claims;
mod compose;
mod contest;
mod expr;
mod ignore;
mod lengths;
mod lexing;
mod named;
mod reach;
mod roles;
mod settle;
mod size;
mod slot;
mod stored;
mod stored_lexing;
mod trim;
mod units;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub use builder::{Atom, CfgBuilder, Rule};
pub(crate) use claims::Claim;
use claims::Claims;
pub(crate) use contest::Contest;
pub use expr::Expr;
pub(crate) use ignore::GapBound;
pub(crate) use lengths::{Length, Lengths};
pub use lexing::Lexing;
pub(crate) use lexing::Pattern;
pub(crate) use named::Mention;
pub(crate) use roles::{BareRole, Distinct, Role, Supply};
pub(crate) use settle::{Neighbours, Settled, settle};
pub use slot::{Requirement, SlotKind, SourceSpan};
pub(crate) use stored::{StoredCfg, StoredDetails};
pub(crate) use stored_lexing::StoredLexing;
pub(crate) use units::{Hold, LarkUnit, Narrowing};

use crate::regex::{Count, Regex};
use crate::style::{ArgumentStyle, ROWS};
use crate::util::{Id, Metered, TokenRanges, id};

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
    /// A set of token IDs, of which one is read whatever its bytes.
    pub(crate) struct TokensId;
}
id! {
    /// A list of members in any order.
    pub(crate) struct ShuffleId;
}

/// What a rule is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum RuleSymbol {
    Literal(LiteralId),
    Pattern(PatternId),
    Rule(RuleId),
    Tokens(TokensId),
    /// Matches the empty text, and is reported on being reached.
    Marker(u32),
}

/// What an edge reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EdgeLabel {
    Empty,
    Symbol(RuleSymbol),
    /// The only edge of its state, where the parser keeps the count.
    Loop(LoopId),
    /// The only edge of its state, where the parser keeps the members read.
    Shuffle(ShuffleId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RuleEdge {
    pub label: EdgeLabel,
    pub target: StateId,
}

/// `count.max` is not zero, and `count.min` is zero if the item can be empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub item: RuleSymbol,
    pub count: Count,
}

/// The members along any one path through a rule, in any order, with a separator between them.
///
/// An edge from a state of the paths is empty, or starts a member. The member's second and last edge
/// is the only one from the next state. A member that starts with a pattern is *repeatable*. One that
/// starts with a literal or a rule is on a path at most once, after all the repeatable.
#[derive(Clone, Debug)]
pub(crate) struct Shuffle {
    /// Where the paths start.
    pub paths: StateId,
    pub separator: RuleSymbol,
    /// Whether the first member has a separator before it too.
    pub separated_first: bool,
    /// Whether there may be no members, if a path has none.
    pub may_be_empty: bool,
    pub keys: Arc<ShuffleKeys>,
}

/// What a [`Shuffle`] asks of its members beyond lying on one path. It never rules out all paths.
#[derive(Debug, Default)]
pub(crate) struct ShuffleKeys {
    /// Literals that each start a member on every path.
    pub required: Vec<RuleSymbol>,
    /// How many of those, from the first on, must come in that order.
    pub in_order: usize,
    /// The most members there may be beside those. Paths would need states for each count.
    pub most_others: Option<u64>,
    /// The fewest. It is zero unless all members are literals, and every set of them lies on a path.
    pub fewest_others: u64,
}

#[derive(Clone, Debug)]
struct RuleState {
    edges: Range<u32>,
    /// The rule that is finished on reaching this state.
    ends: Option<RuleId>,
}

#[derive(Clone, Copy, Debug)]
struct RuleInfo {
    start: StateId,
    end: StateId,
    nullable: bool,
    /// Whether it is a slot, or the root of an embedded grammar.
    is_child: bool,
    /// Whether the grammar around it was built on the promise that it matches no empty text.
    needs_text: bool,
    unit: LarkUnit,
}

/// A context-free grammar, made by a [`CfgBuilder`].
///
/// It is trimmed: from every edge, some path leads to the end of its rule. An open slot counts as
/// matching some nonempty text. Paths that longest match bars are removed when it is compiled.
#[derive(Clone, Debug)]
pub struct Cfg {
    /// No edge reads the root.
    root: RuleId,
    rules: Metered<Vec<RuleInfo>>,
    states: Metered<Vec<RuleState>>,
    edges: Metered<Vec<RuleEdge>>,
    loops: Metered<Vec<Loop>>,
    shuffles: Metered<Vec<Shuffle>>,
    patterns: Metered<Vec<Pattern>>,
    literals: Metered<Vec<Range<u32>>>,
    literal_bytes: Metered<Vec<u8>>,
    token_sets: Metered<Vec<TokenRanges>>,
    /// Sorted. See [`Cfg::may_be_finished_by`].
    finishing_tokens: Vec<u32>,
    claims: Claims,
    has_markers: bool,
    /// The states whose terminals are ignored ones, in ascending order.
    gaps: Metered<Vec<StateId>>,
    /// For some states that follow a marker: the bytes that must not come next, if it is to count.
    marker_guards: BTreeMap<StateId, Regex>,
    /// Whether it is [vouched](Self::vouched) for.
    is_sound: bool,
    run_out: u64,
    /// The open slots by name, each with its rule, which has no edges.
    slots: BTreeMap<String, (Requirement, RuleId)>,
}

impl Cfg {
    /// Whether no text at all matches.
    pub fn is_empty(&self) -> bool {
        self.edges(self.start(self.root)).is_empty()
    }

    /// The open slots, sorted by name.
    pub fn requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.slots.values().map(|(requirement, _)| requirement)
    }

    /// Whether filling slots has let a rule that [needs text](CfgBuilder::require_text) be empty.
    pub(crate) fn has_broken_promise(&self) -> bool {
        self.rules.iter().any(|rule| rule.needs_text && rule.nullable)
    }

    /// The grammar with its front end's word that longest match bars no path, so that compiling it
    /// need not look.
    pub(crate) fn vouched(self) -> Self {
        Self { is_sound: true, ..self }
    }

    /// Whether it is known to have no dead ends without being [settled](settle).
    pub(crate) fn is_surely_live(&self) -> bool {
        let has_guards = |it: &Pattern| it.lexing == Lexing::Longest || it.contest.is_some();
        self.is_sound || !self.patterns.iter().any(has_guards)
    }

    /// The most bytes that a lexeme may have to run on for, before its guard lets the next begin. It is
    /// zero unless [settling](settle) left such guards to the parser.
    pub(crate) fn run_out(&self) -> u64 {
        self.run_out
    }

    /// The same grammar, in which any pattern with a long count may have to run into it.
    pub(crate) fn running_out(self) -> Self {
        let bounds = self.patterns.iter().filter_map(Pattern::long_bound);
        Self { run_out: bounds.max().unwrap_or(0), ..self }
    }

    pub(crate) fn root(&self) -> RuleId {
        self.root
    }

    pub(crate) fn start(&self, rule: RuleId) -> StateId {
        self.rules[rule.index()].start
    }

    pub(crate) fn is_nullable(&self, symbol: RuleSymbol) -> bool {
        match symbol {
            RuleSymbol::Rule(rule) => self.rules[rule.index()].nullable,
            _ => matches!(symbol, RuleSymbol::Marker(_)),
        }
    }

    pub(crate) fn ends(&self, state: StateId) -> Option<RuleId> {
        self.states[state.index()].ends
    }

    pub(crate) fn edges(&self, state: StateId) -> &[RuleEdge] {
        slice(&self.edges, &self.states[state.index()].edges)
    }

    pub(crate) fn counted(&self, id: LoopId) -> Loop {
        self.loops[id.index()]
    }

    pub(crate) fn shuffle(&self, id: ShuffleId) -> &Shuffle {
        &self.shuffles[id.index()]
    }

    pub(crate) fn has_shuffles(&self) -> bool {
        !self.shuffles.is_empty()
    }

    pub(crate) fn pattern(&self, id: PatternId) -> &Pattern {
        &self.patterns[id.index()]
    }

    pub(crate) fn patterns(&self) -> &[Pattern] {
        &self.patterns
    }

    pub(crate) fn token_set(&self, id: TokensId) -> &TokenRanges {
        &self.token_sets[id.index()]
    }

    pub(crate) fn token_sets(&self) -> &[TokenRanges] {
        &self.token_sets
    }

    pub(crate) fn has_markers(&self) -> bool {
        self.has_markers
    }

    /// Whether some keys or items in JSON must differ.
    pub(crate) fn has_json_roles(&self) -> bool {
        self.patterns
            .iter()
            .any(|it| !matches!(it.role, Role::Plain | Role::Bare(_) | Role::MostTokens(_)))
    }

    /// Whether some lexeme may take only so many tokens.
    pub(crate) fn has_quotas(&self) -> bool {
        self.patterns.iter().any(|it| matches!(it.role, Role::MostTokens(_)))
    }

    /// The other styles in which some must.
    pub(crate) fn styles_with_roles(&self) -> impl Iterator<Item = ArgumentStyle> {
        let has_role = |style: &ArgumentStyle| {
            self.patterns
                .iter()
                .any(|it| matches!(it.role, Role::Bare(bare) if bare.style == *style))
        };
        ROWS.iter().map(|row| row.style).filter(has_role)
    }

    /// What must not come next, if the marker that leads to `state` is to count.
    pub(crate) fn marker_guard(&self, state: StateId) -> Option<&Regex> {
        self.marker_guards.get(&state)
    }

    /// Whether the terminals that `state` reads are ignored ones.
    pub(crate) fn is_gap(&self, state: StateId) -> bool {
        self.gaps.binary_search(&state).is_ok()
    }

    /// The order of a frame's symbols. Literals go by their bytes.
    #[inline]
    pub(crate) fn compare(&self, a: RuleSymbol, b: RuleSymbol) -> Ordering {
        match (a, b) {
            (RuleSymbol::Literal(a), RuleSymbol::Literal(b)) => {
                let (a, b) = (self.literal(a), self.literal(b));
                // Most differ early, and this spares them a call of `memcmp`.
                let differing = a.iter().zip(b).find(|(a, b)| a != b);
                differing.map_or_else(|| a.len().cmp(&b.len()), |(a, b)| a.cmp(b))
            }
            _ => a.cmp(&b),
        }
    }

    pub(crate) fn checked_rule(&self, number: u32) -> Option<RuleId> {
        RuleId::within(number, self.rules.len())
    }

    pub(crate) fn checked_state(&self, number: u32) -> Option<StateId> {
        StateId::within(number, self.states.len())
    }

    /// No rules yet, not even the root.
    fn blank() -> Self {
        Self {
            root: RuleId(0),
            rules: Metered::default(),
            states: Metered::default(),
            edges: Metered::default(),
            loops: Metered::default(),
            shuffles: Metered::default(),
            patterns: Metered::default(),
            literals: Metered::default(),
            literal_bytes: Metered::default(),
            token_sets: Metered::default(),
            finishing_tokens: Vec::new(),
            claims: Claims::default(),
            has_markers: false,
            gaps: Metered::default(),
            marker_guards: BTreeMap::new(),
            is_sound: false,
            run_out: 0,
            slots: BTreeMap::new(),
        }
    }

    fn add_state(&mut self) -> StateId {
        self.states.push(RuleState { edges: 0..0, ends: None });
        StateId::new(self.states.len() - 1)
    }

    fn add_rule(&mut self) -> Rule {
        let (id, start, end) = (RuleId::new(self.rules.len()), self.add_state(), self.add_state());
        self.states[end.index()].ends = Some(id);
        self.rules.push(RuleInfo {
            start,
            end,
            nullable: false,
            is_child: false,
            needs_text: false,
            unit: LarkUnit::Other,
        });
        Rule { id, start, end }
    }

    fn add_literal(&mut self, bytes: &[u8]) -> LiteralId {
        let start = self.literal_bytes.len() as u32;
        self.literal_bytes.extend(bytes);
        self.literals.push(start..self.literal_bytes.len() as u32);
        LiteralId::new(self.literals.len() - 1)
    }

    /// Every edge, with the state that it leaves.
    fn all_edges(&self) -> impl Iterator<Item = (StateId, RuleEdge)> {
        let states = (0..self.states.len()).map(StateId::new);
        states.flat_map(|from| self.edges(from).iter().map(move |&edge| (from, edge)))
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
