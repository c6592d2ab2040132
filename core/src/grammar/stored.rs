//! A grammar as artifacts hold it. These types are part of the format, and must not change.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::builder::BYTES_PER_EDGE;
use super::{BareRole, Distinct};
use super::{
    Cfg, EdgeLabel, Lexing, LiteralId, Loop, LoopId, Pattern, PatternId, Requirement, RuleEdge,
};
use super::{
    Role, RuleId, RuleInfo, RuleState, Shuffle, ShuffleId, ShuffleKeys, SlotKind, SourceSpan,
};
use super::{RuleSymbol, StateId, Supply, TokensId, trim};
use crate::error::{Error, Result};
use crate::limits::{Limits, metered_list, metered_lists};
use crate::regex::{Count, Regex, StoredTerm, restore_terms, store_terms};
use crate::style::ROWS;
use crate::util::{Id, TokenRanges, require};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredCfg {
    root: u32,
    /// Each rule's start and end, whether it is a child, and whether it needs text.
    #[serde(deserialize_with = "metered_list")]
    rules: Vec<(u32, u32, bool, bool)>,
    /// Each state's edges, with their targets.
    #[serde(deserialize_with = "metered_lists")]
    states: Vec<Vec<(StoredLabel, u32)>>,
    /// Item, minimum and maximum.
    #[serde(deserialize_with = "metered_list")]
    loops: Vec<(StoredSymbol, u64, u64)>,
    /// Paths, separator, and whether the first member has one.
    #[serde(deserialize_with = "metered_list")]
    shuffles: Vec<(u32, StoredSymbol, bool)>,
    #[serde(deserialize_with = "metered_list")]
    terms: Vec<StoredTerm>,
    /// Each pattern's term, and whether it ends only at its longest match.
    #[serde(deserialize_with = "metered_list")]
    patterns: Vec<(u64, bool)>,
    #[serde(deserialize_with = "metered_lists")]
    literals: Vec<Vec<u8>>,
    #[serde(deserialize_with = "metered_lists")]
    token_sets: Vec<Vec<(u32, u32)>>,
    #[serde(deserialize_with = "metered_list")]
    slots: Vec<StoredSlot>,
}

/// What format 2 adds to a [`StoredCfg`]. A grammar of format 1 has none of it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StoredDetails {
    /// The patterns that have a role, and then the sets of tokens that have a claim.
    #[serde(deserialize_with = "metered_list")]
    roles: Vec<(u32, StoredRole)>,
    /// One for each shuffle, or none at all.
    #[serde(deserialize_with = "metered_list")]
    shuffles: Vec<StoredShuffle>,
}

#[derive(Serialize, Deserialize)]
enum StoredRole {
    Key(u32),
    AfterKey(u32),
    OpensSet(u32),
    AfterItem,
    Bare {
        style: usize,
        what: Distinct,
        supply: u32,
    },
    /// Its number is that of a token, and not of a pattern.
    FinishingToken,
    WinningTokens,
    BarredTokens,
    MostTokens(u32),
    /// It is said of the whole grammar, and its number means nothing.
    RunOut(u64),
}

#[derive(Serialize, Deserialize)]
struct StoredShuffle {
    may_be_empty: bool,
    #[serde(deserialize_with = "metered_list")]
    required: Vec<StoredSymbol>,
    in_order: usize,
    most_others: Option<u64>,
    fewest_others: u64,
}

#[derive(Serialize, Deserialize)]
enum StoredLabel {
    Empty,
    Symbol(StoredSymbol),
    Loop(u32),
    Shuffle(u32),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum StoredSymbol {
    Literal(u32),
    Pattern(u32),
    Rule(u32),
    Tokens(u32),
    Marker(u32),
}

#[derive(Serialize, Deserialize)]
struct StoredSlot {
    name: String,
    takes_grammars: bool,
    /// Start, end, line and column.
    span: Option<[u64; 4]>,
    rule: u32,
}

impl From<RuleSymbol> for StoredSymbol {
    fn from(symbol: RuleSymbol) -> Self {
        match symbol {
            RuleSymbol::Literal(id) => Self::Literal(id.0),
            RuleSymbol::Pattern(id) => Self::Pattern(id.0),
            RuleSymbol::Rule(id) => Self::Rule(id.0),
            RuleSymbol::Tokens(id) => Self::Tokens(id.0),
            RuleSymbol::Marker(id) => Self::Marker(id),
        }
    }
}

impl From<&Cfg> for StoredCfg {
    fn from(cfg: &Cfg) -> Self {
        let (terms, roots) = store_terms(cfg.patterns.iter().map(|pattern| &pattern.language));
        let edge = |edge: &RuleEdge| {
            let label = match edge.label {
                EdgeLabel::Empty => StoredLabel::Empty,
                EdgeLabel::Symbol(symbol) => StoredLabel::Symbol(symbol.into()),
                EdgeLabel::Loop(id) => StoredLabel::Loop(id.0),
                EdgeLabel::Shuffle(id) => StoredLabel::Shuffle(id.0),
            };
            (label, edge.target.0)
        };
        let slot = |(slot, rule): &(Requirement, RuleId)| StoredSlot {
            name: slot.name.clone(),
            takes_grammars: slot.kind == SlotKind::Grammar,
            span: slot.span.map(|it| [it.start_byte, it.end_byte, it.line, it.column]),
            rule: rule.0,
        };
        let ranges = |set: &TokenRanges| set.ranges().map(|range| range.into_inner()).collect();
        let (states, literals) = (0..cfg.states.len(), 0..cfg.literals.len());
        Self {
            root: cfg.root.0,
            rules: cfg
                .rules
                .iter()
                .map(|it| (it.start.0, it.end.0, it.is_child, it.needs_text))
                .collect(),
            states: states
                .map(|it| cfg.edges(StateId::new(it)).iter().map(edge).collect())
                .collect(),
            loops: cfg
                .loops
                .iter()
                .map(|it| (it.item.into(), it.count.min, it.count.max))
                .collect(),
            shuffles: cfg
                .shuffles
                .iter()
                .map(|it| (it.paths.0, it.separator.into(), it.separated_first))
                .collect(),
            terms,
            patterns: roots
                .into_iter()
                .zip(cfg.patterns.iter().map(|it| it.lexing == Lexing::Longest))
                .collect(),
            literals: literals.map(|it| cfg.literal(LiteralId::new(it)).to_vec()).collect(),
            token_sets: cfg.token_sets.iter().map(ranges).collect(),
            slots: cfg.slots.values().map(slot).collect(),
        }
    }
}

impl From<&Cfg> for StoredDetails {
    fn from(cfg: &Cfg) -> Self {
        let role = |(index, pattern): (u32, &Pattern)| {
            let role = match pattern.role {
                Role::Plain => return None,
                Role::Key(Supply(supply)) => StoredRole::Key(supply),
                Role::AfterKey(Supply(supply)) => StoredRole::AfterKey(supply),
                Role::OpensSet(Supply(supply)) => StoredRole::OpensSet(supply),
                Role::AfterItem => StoredRole::AfterItem,
                Role::MostTokens(count) => StoredRole::MostTokens(count),
                Role::Bare(BareRole { style, what, supply: Supply(supply) }) => {
                    StoredRole::Bare { style: style as usize, what, supply }
                }
            };
            Some((index, role))
        };
        let shuffle = |Shuffle { may_be_empty, keys, .. }: &Shuffle| StoredShuffle {
            may_be_empty: *may_be_empty,
            required: keys.required.iter().map(|&key| key.into()).collect(),
            in_order: keys.in_order,
            most_others: keys.most_others,
            fewest_others: keys.fewest_others,
        };
        let finishing = cfg.finishing_tokens.iter().map(|&id| (id, StoredRole::FinishingToken));
        let winning = cfg.claims.winning.iter().map(|set| (set.0, StoredRole::WinningTokens));
        let barred = cfg.claims.barred.map(|set| (set.0, StoredRole::BarredTokens));
        let run_out = (cfg.run_out > 0).then_some((0, StoredRole::RunOut(cfg.run_out)));
        let of_patterns = (0..).zip(cfg.patterns.iter()).filter_map(role);
        Self {
            roles: of_patterns
                .chain(finishing)
                .chain(winning)
                .chain(barred)
                .chain(run_out)
                .collect(),
            shuffles: cfg.shuffles.iter().map(shuffle).collect(),
        }
    }
}

impl StoredCfg {
    /// The grammar, with the same IDs as when it was stored.
    pub fn restore(mut self, details: &StoredDetails, limits: &Limits) -> Result<Cfg> {
        let budget = &mut limits.compile_budget();
        let terms = restore_terms(std::mem::take(&mut self.terms), budget)?;
        budget.ensure_room(self.states.iter().map(Vec::len).sum::<usize>() * BYTES_PER_EDGE)?;
        let cfg = self.assemble(&terms).and_then(|cfg| self.add_details(cfg, details));
        cfg.ok_or_else(|| Error::damaged("its grammar is malformed"))
    }

    fn add_details(&self, mut cfg: Cfg, details: &StoredDetails) -> Option<Cfg> {
        for (index, role) in &details.roles {
            let set = TokensId::within(*index, cfg.token_sets.len());
            let role = match *role {
                StoredRole::Key(supply) => Role::Key(Supply(supply)),
                StoredRole::AfterKey(supply) => Role::AfterKey(Supply(supply)),
                StoredRole::OpensSet(supply) => Role::OpensSet(Supply(supply)),
                StoredRole::AfterItem => Role::AfterItem,
                StoredRole::MostTokens(count) => Role::MostTokens(count),
                StoredRole::FinishingToken => {
                    cfg.finishing_tokens.push(*index);
                    continue;
                }
                StoredRole::Bare { style, what, supply } => {
                    let style = ROWS.get(style).filter(|row| !row.stops.is_empty())?.style;
                    Role::Bare(BareRole { style, what, supply: Supply(supply) })
                }
                StoredRole::WinningTokens => {
                    cfg.claims.winning.push(set?);
                    continue;
                }
                StoredRole::RunOut(bytes) => {
                    cfg.run_out = bytes;
                    continue;
                }
                StoredRole::BarredTokens => {
                    cfg.claims.barred = Some(set?);
                    continue;
                }
            };
            cfg.patterns.get_mut(*index as usize)?.role = role;
        }
        require(cfg.finishing_tokens.is_sorted())?;
        require(cfg.claims.winning.is_sorted())?;
        require([0, cfg.shuffles.len()].contains(&details.shuffles.len()))?;
        for (shuffle, stored) in cfg.shuffles.iter_mut().zip(&details.shuffles) {
            let StoredShuffle { may_be_empty, ref required, in_order, most_others, fewest_others } =
                *stored;
            let required = required.iter().map(|&key| self.symbol(key)).collect::<Option<_>>()?;
            require(in_order <= stored.required.len())?;
            shuffle.may_be_empty = may_be_empty;
            shuffle.keys = Arc::new(ShuffleKeys { required, in_order, most_others, fewest_others });
        }
        Some(cfg)
    }

    /// Returns `None` if the grammar breaks an invariant on which the parser's indexing or recursion
    /// rests. It is trimmed again rather than trusted to be.
    ///
    /// A pattern is trusted to hold a word. One that holds none only never matches, and the searches
    /// could not share a budget, since the parts of a linked grammar did not.
    fn assemble(&self, terms: &[Regex]) -> Option<Cfg> {
        let mut cfg = Cfg { root: self.rule(self.root)?, ..Cfg::blank() };
        cfg.states = vec![RuleState { edges: 0..0, ends: None }; self.states.len()].into();
        for &(start, end, is_child, needs_text) in &self.rules {
            let (start, end) = (self.state(start)?, self.state(end)?);
            let earlier = cfg.states[end.index()].ends.replace(RuleId::new(cfg.rules.len()));
            require(earlier.is_none() && self.states[end.index()].is_empty())?;
            let unit = super::LarkUnit::Other;
            cfg.rules.push(RuleInfo { start, end, nullable: false, is_child, needs_text, unit });
        }
        for &(item, min, max) in &self.loops {
            require(min <= max && max > 0)?;
            cfg.loops.push(Loop { item: self.symbol(item)?, count: Count { min, max } });
        }
        for &(paths, separator, separated_first) in &self.shuffles {
            let (paths, separator) = (self.state(paths)?, self.symbol(separator)?);
            let keys = Arc::default();
            cfg.shuffles.push(Shuffle {
                paths,
                separator,
                separated_first,
                may_be_empty: true,
                keys,
            });
        }
        for &(term, longest) in &self.patterns {
            let language = terms.get(usize::try_from(term).ok()?)?.clone();
            let facts = language.facts();
            require(facts.over_bytes && !facts.nullable && facts.depth <= Regex::DEEPEST)?;
            let lexing = if longest { Lexing::Longest } else { Lexing::Any };
            cfg.patterns.push(Pattern::new(language, lexing, Role::Plain));
        }
        for literal in &self.literals {
            require(!literal.is_empty())?;
            cfg.add_literal(literal);
        }
        for ranges in &self.token_sets {
            let set = TokenRanges::new(ranges.iter().map(|&(first, last)| first..=last));
            require(!set.is_empty())?;
            cfg.token_sets.push(set);
        }
        for slot in &self.slots {
            let kind = if slot.takes_grammars { SlotKind::Grammar } else { SlotKind::Token };
            let span = slot.span.map(|[start_byte, end_byte, line, column]| SourceSpan {
                start_byte,
                end_byte,
                line,
                column,
            });
            let requirement = Requirement { name: slot.name.clone(), kind, span };
            let rule = self.rule(slot.rule)?;
            let start = cfg.start(rule);
            require(self.states[start.index()].is_empty() && cfg.ends(start).is_none())?;
            cfg.slots.insert(slot.name.clone(), (requirement, rule));
        }
        let edges = self.edges()?;
        let is_marker = |symbol| matches!(symbol, RuleSymbol::Marker(_));
        cfg.has_markers = cfg.loops.iter().any(|it| is_marker(it.item))
            || edges
                .iter()
                .any(|(_, edge)| matches!(edge.label, EdgeLabel::Symbol(it) if is_marker(it)));
        Some(trim::connect(cfg, edges))
    }

    fn edges(&self) -> Option<Vec<(StateId, RuleEdge)>> {
        let mut edges = Vec::new();
        for (from, stored) in self.states.iter().enumerate() {
            for (label, target) in stored {
                let label = match *label {
                    StoredLabel::Empty => EdgeLabel::Empty,
                    StoredLabel::Symbol(symbol) => EdgeLabel::Symbol(self.symbol(symbol)?),
                    _ if stored.len() > 1 => return None,
                    StoredLabel::Loop(id) => EdgeLabel::Loop(LoopId::within(id, self.loops.len())?),
                    StoredLabel::Shuffle(id) => {
                        EdgeLabel::Shuffle(ShuffleId::within(id, self.shuffles.len())?)
                    }
                };
                edges.push((StateId::new(from), RuleEdge { label, target: self.state(*target)? }));
            }
        }
        Some(edges)
    }

    fn symbol(&self, symbol: StoredSymbol) -> Option<RuleSymbol> {
        match symbol {
            StoredSymbol::Literal(id) => {
                LiteralId::within(id, self.literals.len()).map(RuleSymbol::Literal)
            }
            StoredSymbol::Pattern(id) => {
                PatternId::within(id, self.patterns.len()).map(RuleSymbol::Pattern)
            }
            StoredSymbol::Rule(id) => self.rule(id).map(RuleSymbol::Rule),
            StoredSymbol::Tokens(id) => {
                TokensId::within(id, self.token_sets.len()).map(RuleSymbol::Tokens)
            }
            StoredSymbol::Marker(id) => Some(RuleSymbol::Marker(id)),
        }
    }

    fn rule(&self, id: u32) -> Option<RuleId> {
        RuleId::within(id, self.rules.len())
    }

    fn state(&self, id: u32) -> Option<StateId> {
        StateId::within(id, self.states.len())
    }
}
