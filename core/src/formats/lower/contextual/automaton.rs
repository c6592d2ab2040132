//! The LR(0) automaton of the productions, with the LALR(1) look-aheads of DeRemer and Pennello. It parses
//! nothing, so conflicts do not matter: it only says which terminals each state has an action for.

use std::collections::BTreeMap;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::productions::{BnfSymbol, Productions};
use super::set::Set;
use super::terminals::Ranked;
use crate::error::Result;
use crate::limits::Budget;
use crate::util::{Metered, Seen};

/// It starts in state zero.
pub(super) struct LalrAutomaton {
    pub states: Metered<Vec<LalrState>>,
    /// For each rule.
    pub starts: Vec<FirstSet>,
    /// By a state and a rule that it calls: the terminals that can come after that call.
    pub follows: Metered<IndexMap<(usize, usize), Set, RandomState>>,
}

pub(super) struct LalrState {
    pub shifts: BTreeMap<BnfSymbol, usize>,
    /// The terminals that the lexer tries, the ignored ones included.
    pub tried: Set,
}

/// How the texts of a rule, or of some symbols, can start.
#[derive(Clone, Default)]
pub(super) struct FirstSet {
    pub first: Set,
    pub can_be_empty: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct LalrItem {
    rule: usize,
    alternative: usize,
    read: usize,
}

pub(super) fn build(
    grammar: &Productions,
    ranked: &Ranked,
    budget: &mut Budget,
) -> Result<LalrAutomaton> {
    let ranks = 0..ranked.terminals.len();
    let ignored: Set = ranks.filter(|&it| ranked.terminals[it].is_ignored).collect();
    let mut automaton = LalrAutomaton {
        states: states(grammar, &ignored, budget)?,
        starts: starts(grammar, budget)?,
        follows: Metered::default(),
    };
    automaton.add_look_aheads(grammar, budget)?;
    Ok(automaton)
}

/// Each state tries the terminals that it shifts, so far.
fn states(
    grammar: &Productions,
    ignored: &Set,
    budget: &mut Budget,
) -> Result<Metered<Vec<LalrState>>> {
    let firsts = |rule: usize| {
        (0..grammar.rules[rule].len()).map(move |alternative| LalrItem {
            rule,
            alternative,
            read: 0,
        })
    };
    let mut kernels =
        Metered::<IndexSet<Vec<LalrItem>, RandomState>>::from_iter([firsts(0).collect()]);
    let mut states = Metered::<Vec<LalrState>>::default();
    while let Some(kernel) = kernels.get_index(states.len()) {
        let (mut pending, mut called) = (kernel.clone(), Seen::new());
        let mut moved = BTreeMap::<BnfSymbol, Vec<LalrItem>>::new();
        while let Some(item) = pending.pop() {
            budget.spend(2)?;
            let Some(&next) = grammar.rules[item.rule][item.alternative].get(item.read) else {
                continue;
            };
            moved.entry(next).or_default().push(LalrItem { read: item.read + 1, ..item });
            if let BnfSymbol::Rule(rule) = next
                && called.insert(rule)
            {
                pending.extend(firsts(rule));
            }
        }
        let mut state = LalrState { shifts: BTreeMap::new(), tried: ignored.clone() };
        states.hold(2 * moved.len() * size_of::<(BnfSymbol, usize)>());
        for (symbol, mut kernel) in moved {
            kernel.sort_unstable();
            let bytes = size_of_val(&kernel[..]);
            let (next, is_new) = kernels.insert_full(kernel);
            kernels.hold(if is_new { bytes } else { 0 });
            state.shifts.insert(symbol, next);
            if let BnfSymbol::Terminal(rank) = symbol {
                state.tried.insert(rank);
            }
        }
        states.push(state);
    }
    Ok(states)
}

fn starts(grammar: &Productions, budget: &mut Budget) -> Result<Vec<FirstSet>> {
    let (mut starts, mut has_changed) = (vec![FirstSet::default(); grammar.rules.len()], true);
    while std::mem::take(&mut has_changed) {
        // A rule is numbered after the first that uses it.
        for (rule, alternatives) in grammar.rules.iter().enumerate().rev() {
            for symbols in alternatives {
                let FirstSet { first, can_be_empty } = start_of(symbols, &starts, budget)?;
                has_changed |= starts[rule].first.add_all(&first);
                has_changed |=
                    can_be_empty && !std::mem::replace(&mut starts[rule].can_be_empty, true);
            }
        }
    }
    Ok(starts)
}

fn start_of(symbols: &[BnfSymbol], starts: &[FirstSet], budget: &mut Budget) -> Result<FirstSet> {
    let mut first = Set::default();
    for &symbol in symbols {
        match symbol {
            BnfSymbol::Terminal(rank) => first.insert(rank),
            BnfSymbol::Rule(rule) => _ = first.add_all(&starts[rule].first),
            BnfSymbol::Outside(_) => {}
        }
        budget.spend(first.work())?;
        if !matches!(symbol, BnfSymbol::Rule(rule) if starts[rule].can_be_empty) {
            return Ok(FirstSet { first, can_be_empty: false });
        }
    }
    Ok(FirstSet { first, can_be_empty: true })
}

impl LalrAutomaton {
    /// Adds to each state the terminals on which it reduces.
    fn add_look_aheads(&mut self, grammar: &Productions, budget: &mut Budget) -> Result<()> {
        // For each call: the calls that it can end with, and the states in which it can end.
        let mut calls = Metered::<Vec<(Vec<usize>, Vec<usize>)>>::default();
        self.follows.insert((0, 0), Set::default());
        while let Some((&(from, rule), _)) = self.follows.get_index(calls.len()) {
            let (mut last_calls, mut ends) = (Vec::new(), Vec::new());
            for symbols in &grammar.rules[rule] {
                let mut state = from;
                for (index, symbol) in symbols.iter().enumerate() {
                    budget.spend(2)?;
                    if let BnfSymbol::Rule(callee) = *symbol {
                        let rest = start_of(&symbols[index + 1..], &self.starts, budget)?;
                        let call = self.follows.entry((state, callee));
                        last_calls.extend(rest.can_be_empty.then(|| call.index()));
                        call.or_default().add_all(&rest.first);
                    }
                    state = self.states[state].shifts[symbol];
                }
                ends.push(state);
            }
            calls.hold(size_of_val(&last_calls[..]) + size_of_val(&ends[..]));
            calls.push((last_calls, ends));
        }

        let mut pending: Vec<_> = (0..calls.len()).rev().collect();
        while let Some(call) = pending.pop() {
            let (follow, (last_calls, ends)) = (self.follows[call].clone(), &calls[call]);
            budget.spend(follow.work() * (last_calls.len() + ends.len()))?;
            pending.extend(last_calls.iter().filter(|&&it| self.follows[it].add_all(&follow)));
            ends.iter().for_each(|&end| _ = self.states[end].tried.add_all(&follow));
        }
        Ok(())
    }
}
