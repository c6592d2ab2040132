//! `auto` lexing: the neighbours that longest match would leave no way through to.
//!
//! If a rule lets U follow T, and no text passes from a lexeme of T to one of U whatever ignored text
//! comes between, the author cannot have meant it. Before such a U, T may end at any match.

use std::collections::BTreeSet;

use super::flow::{Flow, FlowPlace, Onward};
use super::guards::{GuardId, Guards, Until};
use super::{Unsettled, Use, repeats};
use crate::error::Result;
use crate::grammar::RuleSymbol;
use crate::util::Seen;

/// The terminals before which this use may end at any match, in order.
pub(super) fn of(
    it: Use,
    unsettled: &Unsettled,
    flow: &Flow,
    guards: &mut Guards,
) -> Result<Vec<RuleSymbol>> {
    let cfg = &unsettled.cfg;
    let terminal = guards.terminal_of(cfg, RuleSymbol::Pattern(it.pattern))?;
    let exits = guards.passage(GuardId::NONE, terminal, true)?;
    // With no guard at all, the walk only finds the neighbours.
    let starts = guards.exits(exits).iter().copied().map(Some).chain([None]);
    let mut pending: Vec<_> = starts.map(|guard| (FlowPlace::after_lexeme(it.to), guard)).collect();
    let (mut neighbours, mut passable, mut seen) = (BTreeSet::new(), BTreeSet::new(), Seen::new());
    while let Some(key @ (place, guard)) = pending.pop() {
        if !seen.insert(key) {
            continue;
        }
        for onward in flow.onward(cfg, place, guards.budget())? {
            let (symbol, to) = match onward {
                Onward::Terminal(symbol, to) => (symbol, to),
                Onward::Filler(symbol) => (symbol, place.state),
                Onward::Place(next) => {
                    pending.push((next, guard));
                    continue;
                }
                Onward::Shuffle(_) | Onward::Marker => continue,
            };
            match (guard, cfg.is_gap(place.state)) {
                (None, true) => {}
                (None, false) => _ = neighbours.insert(symbol),
                (Some(guard), true) => {
                    let is_longest = unsettled.leaves_to_parser(place.state, symbol, to);
                    let ignored = guards.terminal_of(cfg, symbol)?;
                    let passage = guards.passage(guard, ignored, is_longest)?;
                    let after = FlowPlace { state: to, ..place };
                    pending.extend(guards.exits(passage).iter().map(|&it| (after, Some(it))));
                }
                (Some(guard), false) => {
                    if !passable.contains(&symbol) && can_pass(guard, symbol, unsettled, guards)? {
                        passable.insert(symbol);
                    }
                }
            }
        }
    }
    let own = RuleSymbol::Pattern(it.pattern);
    if neighbours.contains(&own) && repeats::only_lengthens(it, cfg, flow, guards)? {
        neighbours.remove(&own);
    }
    Ok(neighbours.difference(&passable).copied().collect())
}

fn can_pass(
    guard: GuardId,
    next: RuleSymbol,
    unsettled: &Unsettled,
    guards: &mut Guards,
) -> Result<bool> {
    if !guards.first_of(&unsettled.cfg, next)?.intersects(guards.first(guard)) {
        return Ok(true);
    }
    let terminal = guards.terminal_of(&unsettled.cfg, next)?;
    Ok(guards.witness(guard, terminal, false, Until::GuardDies)?.is_some())
}
