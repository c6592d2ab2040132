//! What can come next at each place of a grammar, whichever rule called the one that it is in.

use smallvec::SmallVec;

use super::Use;
use crate::error::Result;
use crate::grammar::{Cfg, EdgeLabel, RuleId, RuleSymbol, ShuffleId, StateId};
use crate::limits::Budget;
use crate::util::{Id, Metered};

/// The part of a grammar that its root reaches. It leaves out the members of shuffles, which only JSON
/// has, and whose guards are known to be harmless.
pub(super) struct Flow {
    pub states: Metered<Vec<StateId>>,
    /// For each rule, the states that follow its calls.
    returns: Metered<Vec<SmallVec<[StateId; 2]>>>,
}

/// A state, on the way from one lexeme to the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FlowPlace {
    pub state: StateId,
    /// False in a rule that was called on the way. Its caller steps over it if it can be empty.
    pub may_return: bool,
}

impl FlowPlace {
    pub fn after_lexeme(state: StateId) -> Self {
        Self { state, may_return: true }
    }
}

/// One thing that can happen at a [`FlowPlace`].
#[derive(Clone, Copy)]
pub(super) enum Onward {
    /// Another place is reached without reading.
    Place(FlowPlace),
    /// A literal or pattern is read, which leads to the state.
    Terminal(RuleSymbol, StateId),
    /// The same where it leads back to this state and can be left out, as ignored text can.
    Filler(RuleSymbol),
    /// A part of a shuffle is read, which leads back to this state.
    Shuffle(ShuffleId),
    Marker,
}

impl Flow {
    pub fn of(cfg: &Cfg, budget: &mut Budget) -> Result<Self> {
        budget.spend(cfg.states.len() / 4)?;
        let returns = vec![SmallVec::new(); cfg.rules.len()].into();
        let mut flow = Self { states: Metered::default(), returns };
        let (mut seen, mut pending) = (vec![false; cfg.states.len()], vec![cfg.start(cfg.root)]);
        while let Some(state) = pending.pop() {
            if std::mem::replace(&mut seen[state.index()], true) {
                continue;
            }
            flow.states.push(state);
            pending.extend(cfg.edges(state).iter().map(|edge| edge.target));
            for (symbol, to) in reads(cfg, state) {
                if let RuleSymbol::Rule(rule) = symbol {
                    flow.returns[rule.index()].push(to);
                    pending.push(cfg.start(rule));
                }
            }
        }
        Ok(flow)
    }

    /// The states that follow the calls of `rule`.
    pub fn returns(&self, rule: RuleId) -> &[StateId] {
        &self.returns[rule.index()]
    }

    pub fn uses<'a>(&'a self, cfg: &'a Cfg) -> impl Iterator<Item = Use> + 'a {
        self.states.iter().flat_map(move |&from| {
            reads(cfg, from).filter_map(move |(symbol, to)| Use::of(from, symbol, to))
        })
    }

    /// All that can happen at `place`, with no regard for the counts of loops. An exact token and the
    /// end of the text are not listed.
    pub fn onward(&self, cfg: &Cfg, place: FlowPlace, budget: &mut Budget) -> Result<Vec<Onward>> {
        let (mut onward, at) = (Vec::new(), |state| Onward::Place(FlowPlace { state, ..place }));
        if let Some(rule) = cfg.ends(place.state).filter(|_| place.may_return) {
            onward.extend(self.returns[rule.index()].iter().copied().map(at));
        }
        for edge in cfg.edges(place.state) {
            let (symbol, to) = match edge.label {
                EdgeLabel::Symbol(symbol) => (symbol, edge.target),
                EdgeLabel::Loop(id) => {
                    onward.push(at(edge.target));
                    (cfg.counted(id).item, place.state)
                }
                EdgeLabel::Shuffle(id) => {
                    onward.extend([Onward::Shuffle(id), at(edge.target)]);
                    continue;
                }
                EdgeLabel::Empty => {
                    onward.push(at(edge.target));
                    continue;
                }
            };
            onward.extend(cfg.is_nullable(symbol).then(|| at(to)));
            onward.push(match symbol {
                RuleSymbol::Tokens(_) => continue,
                RuleSymbol::Marker(_) => Onward::Marker,
                RuleSymbol::Rule(id) => {
                    Onward::Place(FlowPlace { state: cfg.start(id), may_return: false })
                }
                _ if edge.target == place.state => Onward::Filler(symbol),
                _ => Onward::Terminal(symbol, to),
            });
        }
        budget.spend(2 + onward.len())?;
        Ok(onward)
    }
}

/// The symbols that `state` reads outside any shuffle, each with the state after it.
pub(super) fn reads(cfg: &Cfg, state: StateId) -> impl Iterator<Item = (RuleSymbol, StateId)> {
    cfg.edges(state).iter().filter_map(move |edge| match edge.label {
        EdgeLabel::Symbol(symbol) => Some((symbol, edge.target)),
        EdgeLabel::Loop(id) => Some((cfg.counted(id).item, state)),
        EdgeLabel::Empty | EdgeLabel::Shuffle(_) => None,
    })
}
