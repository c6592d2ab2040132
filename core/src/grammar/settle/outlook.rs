//! What lies ahead of each state. The product uses it to leave out what cannot matter.

use std::ops::BitOrAssign;

use super::TrackedUses;
use super::flow::{Flow, FlowPlace, Onward, reads};
use super::guards::Guards;
use crate::error::Result;
use crate::grammar::{Cfg, Contest, RuleSymbol};
use crate::limits::Budget;
use crate::util::{ByteSet, Id};

/// For each state, at least the bytes that can be read next. Any byte can matter to a marker.
pub(super) fn next_bytes(cfg: &Cfg, flow: &Flow, guards: &mut Guards) -> Result<Vec<ByteSet>> {
    of_what_is_next(cfg, flow, guards, ByteSet::EMPTY, |terminal, guards| match terminal {
        Some(symbol) => guards.first_of(cfg, symbol),
        None => Ok(ByteSet::ALL),
    })
}

/// For each state, whether a terminal that looks back can be read next.
pub(super) fn next_looks_back(cfg: &Cfg, flow: &Flow, guards: &mut Guards) -> Result<Vec<bool>> {
    of_what_is_next(cfg, flow, guards, false, |terminal, _| {
        Ok(terminal.and_then(|it| cfg.contest_of(it)).is_some_and(Contest::looks_back))
    })
}

/// For each state, the sum of `value` over the terminals that can be read next. It is given none for a
/// shuffle or a marker.
fn of_what_is_next<T: Copy + PartialEq + BitOrAssign>(
    cfg: &Cfg,
    flow: &Flow,
    guards: &mut Guards,
    zero: T,
    mut value: impl FnMut(Option<RuleSymbol>, &mut Guards) -> Result<T>,
) -> Result<Vec<T>> {
    let index = |place: FlowPlace| 2 * place.state.index() + usize::from(place.may_return);
    guards.budget().ensure_room(3 * cfg.states.len() * size_of::<T>())?;
    let (mut sums, mut flows) = (vec![zero; 2 * cfg.states.len()], Vec::new());
    for &state in flow.states.iter() {
        for place in [false, true].map(|may_return| FlowPlace { state, may_return }) {
            for onward in flow.onward(cfg, place, guards.budget())? {
                match onward {
                    Onward::Place(next) => flows.push((index(next), index(place))),
                    Onward::Terminal(symbol, _) | Onward::Filler(symbol) => {
                        sums[index(place)] |= value(Some(symbol), guards)?;
                    }
                    Onward::Shuffle(_) | Onward::Marker => {
                        sums[index(place)] |= value(None, guards)?
                    }
                }
            }
        }
    }
    spread(&mut sums, flows, guards.budget())?;
    Ok(sums.into_iter().skip(1).step_by(2).collect())
}

/// For each state, whether its rule can go on to a tracked use, or to a state that is `watched`.
pub(super) fn leads_to_guard(
    cfg: &Cfg,
    flow: &Flow,
    tracked: &TrackedUses,
    watched: &[bool],
    budget: &mut Budget,
) -> Result<Vec<bool>> {
    let (mut leads, mut flows) = (watched.to_vec(), Vec::new());
    tracked.keys().for_each(|it| leads[it.from.index()] = true);
    for &state in flow.states.iter() {
        let callees = reads(cfg, state).filter_map(|(symbol, _)| match symbol {
            RuleSymbol::Rule(rule) => Some(cfg.start(rule)),
            _ => None,
        });
        let onward = cfg.edges(state).iter().map(|edge| edge.target).chain(callees);
        flows.extend(onward.map(|next| (next.index(), state.index())));
    }
    spread(&mut leads, flows, budget).map(|()| leads)
}

/// Adds each value to those that it flows into, until nothing changes. A flow is a source and a sink.
fn spread<T: Copy + PartialEq + BitOrAssign>(
    values: &mut [T],
    mut flows: Vec<(usize, usize)>,
    budget: &mut Budget,
) -> Result<()> {
    flows.sort_unstable();
    let mut pending: Vec<_> = flows.chunk_by(|a, b| a.0 == b.0).map(|it| it[0].0).collect();
    while let Some(source) = pending.pop() {
        let from_here = &flows[flows.partition_point(|it| it.0 < source)..];
        for &(_, sink) in from_here.iter().take_while(|it| it.0 == source) {
            budget.spend(1)?;
            let (before, added) = (values[sink], values[source]);
            values[sink] |= added;
            pending.extend((values[sink] != before).then_some(sink));
        }
    }
    Ok(())
}
