//! A counted loop as plain rules. Each rule halves a count, so there are few of them.

use foldhash::HashMap;

use crate::error::Result;
use crate::grammar::{Cfg, EdgeLabel, LoopId, Rule, RuleEdge, RuleId, RuleSymbol, StateId};
use crate::limits::Budget;
use crate::regex::Count;
use crate::util::Id;

const WORK_PER_RULE: usize = 16;

pub(super) struct Unrolled {
    pub whole: RuleId,
    /// It reads the loop's item once.
    pub round: Rule,
}

pub(super) fn unroll(cfg: &mut Cfg, id: LoopId, budget: &mut Budget) -> Result<Unrolled> {
    let (item, count) = (cfg.counted(id).item, cfg.counted(id).count);
    let round = cfg.add_rule();
    cfg.rules[round.id.index()].nullable = cfg.is_nullable(item);
    set_edges(cfg, round.start, [RuleEdge { label: EdgeLabel::Symbol(item), target: round.end }]);
    let mut halving = Halving { cfg, round: round.id, rules: HashMap::default() };
    let whole = halving.rule(count);
    budget.spend(WORK_PER_RULE * halving.rules.len())?;
    Ok(Unrolled { whole, round })
}

struct Halving<'a> {
    cfg: &'a mut Cfg,
    round: RuleId,
    rules: HashMap<Count, RuleId>,
}

impl Halving<'_> {
    /// The rule for a number of rounds within `count`. It recurses once or twice for each bit.
    fn rule(&mut self, count: Count) -> RuleId {
        if (count.min, count.max) == (1, 1) {
            return self.round;
        }
        if let Some(&known) = self.rules.get(&count) {
            return known;
        }
        let rule = self.cfg.add_rule();
        self.rules.insert(count, rule.id);
        self.cfg.rules[rule.id.index()].nullable =
            count.min == 0 || self.cfg.is_nullable(RuleSymbol::Rule(self.round));
        let first: Vec<_> = count.split().iter().map(|parts| self.chain(parts, rule.end)).collect();
        set_edges(self.cfg, rule.start, first);
        rule.id
    }

    /// An edge that leads through `parts` to `end`.
    fn chain(&mut self, parts: &[Count], end: StateId) -> RuleEdge {
        let Some((&first, rest)) = parts.split_first() else {
            return RuleEdge { label: EdgeLabel::Empty, target: end };
        };
        let label = EdgeLabel::Symbol(RuleSymbol::Rule(self.rule(first)));
        if rest.is_empty() {
            return RuleEdge { label, target: end };
        }
        let (target, onward) = (self.cfg.add_state(), self.chain(rest, end));
        set_edges(self.cfg, target, [onward]);
        RuleEdge { label, target }
    }
}

fn set_edges(cfg: &mut Cfg, state: StateId, edges: impl IntoIterator<Item = RuleEdge>) {
    let start = cfg.edges.len() as u32;
    cfg.edges.extend(edges);
    cfg.states[state.index()].edges = start..cfg.edges.len() as u32;
}
