//! Decides which rules and counts are written out where they are used, by the size that they would add.

use crate::error::Result;
use crate::formats::priority::leaves::Leaves;
use crate::grammar::{Cfg, EdgeLabel, LarkUnit, Loop, RuleEdge, RuleId, RuleSymbol, StateId};
use crate::regex::{Count, UNBOUNDED};
use foldhash::HashMap;

/// The most edges that are written out for each use of a rule with a lazy terminal in it.
const MOST_WRITTEN_OUT: usize = 256;
/// The same for other rules and counts, which gain far less by it and may be a whole programming language.
const MOST_WRITTEN_OUT_IF_PLAIN: usize = 24;
/// The same for a count around a lazy terminal, as in `call{1,128}`. Only if that is written out
/// does it show in which round the terminal is expected no more.
const MOST_WRITTEN_OUT_IF_COUNTED: usize = 20_000;

pub(super) const ONCE: Count = Count { min: 1, max: 1 };

/// What decides whether a rule is written out.
#[derive(Default)]
pub(super) struct RuleSurvey {
    pub(super) edges: Vec<(StateId, RuleEdge)>,
    uses: usize,
    /// Each cycle of calls has a rule that is marked so.
    is_recursive: bool,
    is_finished: bool,
    size: Size,
}

/// That of a piece of the graph.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    edges: usize,
    has_lazy: bool,
}

impl Size {
    /// That of a count of this, if it is to be written out.
    pub(super) fn repeated(self, count: Count) -> Option<Self> {
        let edges = self.edges.saturating_mul(copies_for(count).try_into().unwrap_or(usize::MAX));
        let most =
            if self.has_lazy { MOST_WRITTEN_OUT_IF_COUNTED } else { MOST_WRITTEN_OUT_IF_PLAIN };
        (edges <= most).then_some(Self { edges, ..self })
    }

    fn is_small(self) -> bool {
        self.edges <= if self.has_lazy { MOST_WRITTEN_OUT } else { MOST_WRITTEN_OUT_IF_PLAIN }
    }
}

pub(super) struct RuleSurveys(pub HashMap<RuleId, RuleSurvey>);

impl RuleSurvey {
    /// Those of the rules with bodies to look into.
    pub(super) fn of(cfg: &Cfg, leaves: &mut Leaves) -> Result<RuleSurveys> {
        enum RuleVisit {
            Enter { rule: RuleId, uses: usize },
            Leave(RuleId),
        }
        let (mut rules, mut callees_first) = (HashMap::<_, Self>::default(), Vec::new());
        let mut pending = vec![RuleVisit::Enter { rule: cfg.root(), uses: 0 }];
        while let Some(visit) = pending.pop() {
            match visit {
                RuleVisit::Leave(rule) => {
                    rules.entry(rule).or_default().is_finished = true;
                    callees_first.push(rule);
                }
                RuleVisit::Enter { rule, uses } => {
                    if let Some(known) = rules.get_mut(&rule) {
                        known.uses += uses;
                        known.is_recursive |= !known.is_finished;
                        continue;
                    }
                    let edges = cfg.edges_of(rule);
                    leaves.spend(4 + edges.len())?;
                    pending.push(RuleVisit::Leave(rule));
                    for (symbol, count) in edges.iter().filter_map(|(_, edge)| read_by(cfg, edge)) {
                        let uses = if count == ONCE { 1 } else { 2 };
                        pending.extend(
                            body_of(cfg, symbol).map(|rule| RuleVisit::Enter { rule, uses }),
                        );
                    }
                    rules.insert(rule, Self { edges, uses, ..Self::default() });
                }
            }
        }
        let mut surveys = RuleSurveys(rules);
        for rule in callees_first {
            let mut size = Size::default();
            for (symbol, count) in
                surveys.0[&rule].edges.iter().filter_map(|it| read_by(cfg, &it.1))
            {
                let item = surveys.size_of(cfg, symbol);
                size.edges = size.edges.saturating_add(item.repeated(count).unwrap_or(item).edges);
                size.has_lazy |= item.has_lazy;
            }
            surveys.0.entry(rule).or_default().size = size;
        }
        Ok(surveys)
    }

    pub(super) fn is_written_out(&self) -> bool {
        !self.is_recursive && (self.uses == 1 || self.size.is_small())
    }
}

impl RuleSurveys {
    /// That of one use of a symbol.
    pub(super) fn size_of(&self, cfg: &Cfg, symbol: RuleSymbol) -> Size {
        match body_of(cfg, symbol).map(|rule| &self.0[&rule]) {
            Some(rule) if rule.is_written_out() => {
                Size { edges: rule.size.edges.saturating_add(1), ..rule.size }
            }
            Some(rule) => Size { edges: 1, ..rule.size },
            None => {
                let is_lazy = |rule| matches!(cfg.unit(rule), LarkUnit::Lazy(_));
                Size {
                    edges: 1,
                    has_lazy: matches!(symbol, RuleSymbol::Rule(rule) if is_lazy(rule)),
                }
            }
        }
    }
}

/// What an edge reads, and how often. Only JSON has shuffles, and it is not looked into.
pub(super) fn read_by(cfg: &Cfg, edge: &RuleEdge) -> Option<(RuleSymbol, Count)> {
    match edge.label {
        EdgeLabel::Empty => None,
        EdgeLabel::Symbol(symbol) => Some((symbol, ONCE)),
        EdgeLabel::Loop(id) => {
            let Loop { item, count } = cfg.counted(id);
            Some((item, count))
        }
        EdgeLabel::Shuffle(_) => unreachable!("a JSON value is a leaf"),
    }
}

/// The rule of a symbol, unless that is a leaf. A slot has no edges.
pub(super) fn body_of(cfg: &Cfg, symbol: RuleSymbol) -> Option<RuleId> {
    let RuleSymbol::Rule(rule) = symbol else { return None };
    (cfg.unit(rule) == LarkUnit::Other && !cfg.edges(cfg.start(rule)).is_empty()).then_some(rule)
}

/// The copies of an item that writing out its count takes. An open count loops in the last.
pub(super) fn copies_for(count: Count) -> u64 {
    if count.max == UNBOUNDED { count.min.max(1) } else { count.max }
}
