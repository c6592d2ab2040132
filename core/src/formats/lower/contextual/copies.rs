//! Copies of the rules, in each of which every terminal is tried among the same others.
//!
//! The lexer goes by the state that the parser is in after the last terminal, before it reduces. So what is
//! tried at the start of a rule depends on what was read before it, and what is tried after it on how it
//! ended. A copy is a rule for one state, with one set of terminals tried at each of its ends. Those sets
//! are cut down to what can matter, and then most copies turn out to be alike.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;

use super::automaton::LalrAutomaton;
use super::productions::{BnfSymbol, Productions};
use super::scanner::{ChoiceId, LarkLexer};
use super::set::Set;
use crate::error::Result;
use crate::formats::ast::AstId;
use crate::grammar::CfgBuilder;
use crate::limits::Budget;
use crate::util::{Metered, sort_distinct};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum CopiedSymbol {
    Terminal(ChoiceId),
    Outside(AstId),
    /// Any amount of ignored text.
    Gap(ChoiceId),
    /// A copy.
    Rule(usize),
}

type Production = SmallVec<[CopiedSymbol; 4]>;

pub(super) struct RuleCopies {
    /// The productions of the whole text.
    pub whole: Vec<Production>,
    /// Those of each copy.
    pub rules: Vec<Vec<Production>>,
}

/// A rule in one state, after something that had these terminals tried.
#[derive(Clone, PartialEq, Eq, Hash)]
struct RuleInState {
    state: usize,
    rule: usize,
    tried: Set,
}

#[derive(Default)]
struct Outcomes {
    /// The copies, by the terminals that are tried after them.
    copies: IndexMap<Set, usize, RandomState>,
    waiting: Vec<PartialProduction>,
}

/// A production of a call, part of the way through.
#[derive(Clone)]
struct PartialProduction {
    call: usize,
    alternative: usize,
    read: usize,
    state: usize,
    tried: Set,
    parts: Production,
}

pub(super) fn make(
    grammar: &Productions,
    automaton: &LalrAutomaton,
    scanner: &mut LarkLexer,
    builder: &mut CfgBuilder,
) -> Result<RuleCopies> {
    let mut maker = Maker {
        grammar,
        automaton,
        gaps: vec![None; automaton.states.len()],
        scanner,
        builder,
        calls: Metered::default(),
        rules: Metered::default(),
        pending: Metered::default(),
        rivals: HashMap::default(),
    };
    let (whole, gap) = (maker.call(0, 0, &automaton.states[0].tried), maker.gap(0)?);
    while let Some(progress) = maker.pending.pop() {
        maker.builder.spend(4 + progress.parts.len() / 2 + 2 * progress.tried.work())?;
        maker.advance(progress)?;
    }
    let ends: Vec<_> = maker.calls[whole].copies.values().copied().collect();
    let (rules, kinds) = merge(&maker.rules, &mut maker.builder.solver.budget)?;
    let whole =
        ends.into_iter().map(|it| gap.into_iter().chain([CopiedSymbol::Rule(kinds[it])]).collect());
    Ok(RuleCopies { whole: whole.collect(), rules })
}

struct Maker<'m, 'a> {
    grammar: &'m Productions,
    automaton: &'m LalrAutomaton,
    scanner: &'m mut LarkLexer<'a>,
    builder: &'m mut CfgBuilder,
    calls: Metered<IndexMap<RuleInState, Outcomes, RandomState>>,
    rules: Metered<Vec<Vec<Production>>>,
    pending: Metered<Vec<PartialProduction>>,
    /// For each state, once it is known.
    gaps: Vec<Option<ChoiceId>>,
    /// The terminals that can matter, by those that can come next.
    rivals: HashMap<Set, Set>,
}

impl Maker<'_, '_> {
    fn call(&mut self, state: usize, rule: usize, tried: &Set) -> usize {
        let start = &self.automaton.starts[rule];
        let mut next = start.first.clone();
        if start.can_be_empty {
            next.add_all(&self.automaton.follows[&(state, rule)]);
        }
        let key = RuleInState { state, rule, tried: self.mattering(tried, &next) };
        if let Some(known) = self.calls.get_index_of(&key) {
            return known;
        }
        let (call, parts) = (self.calls.len(), Production::new());
        let first = PartialProduction {
            call,
            alternative: 0,
            read: 0,
            state,
            tried: key.tried.clone(),
            parts,
        };
        let alternatives = 0..self.grammar.rules[rule].len();
        self.pending.extend(
            alternatives.map(|alternative| PartialProduction { alternative, ..first.clone() }),
        );
        self.calls.insert(key, Outcomes::default());
        call
    }

    /// Those of `tried` that can matter to one of the terminals that can come `next`.
    fn mattering(&mut self, tried: &Set, next: &Set) -> Set {
        tried.and(self.rivals.entry(next.clone()).or_insert_with(|| self.scanner.rivals_of(next)))
    }

    fn gap(&mut self, state: usize) -> Result<Option<CopiedSymbol>> {
        let choice = match self.gaps[state] {
            Some(known) => known,
            None => self.scanner.ignored(&self.automaton.states[state].tried, self.builder)?,
        };
        self.gaps[state] = Some(choice);
        Ok((!self.scanner.atoms(choice).is_empty()).then_some(CopiedSymbol::Gap(choice)))
    }

    fn advance(&mut self, mut progress: PartialProduction) -> Result<()> {
        let RuleInState { state: from, rule, .. } =
            *self.calls.get_index(progress.call).expect("it was made").0;
        let Some(&symbol) = self.grammar.rules[rule][progress.alternative].get(progress.read)
        else {
            let tried = self.mattering(&progress.tried, &self.automaton.follows[&(from, rule)]);
            self.finish(progress.call, tried, progress.parts);
            return Ok(());
        };
        let before = progress.state;
        progress.read += 1;
        progress.state = self.automaton.states[before].shifts[&symbol];
        let part = match symbol {
            BnfSymbol::Terminal(rank) => {
                CopiedSymbol::Terminal(self.scanner.in_rule(rank, &progress.tried, self.builder)?)
            }
            BnfSymbol::Outside(node) => CopiedSymbol::Outside(node),
            BnfSymbol::Rule(callee) => {
                let call = self.call(before, callee, &progress.tried);
                self.calls.hold(size_of::<PartialProduction>() + size_of_val(&progress.parts[..]));
                let outcomes = &mut self.calls[call];
                self.pending
                    .extend(outcomes.copies.iter().map(|(tried, &it)| progress.after(it, tried)));
                outcomes.waiting.push(progress);
                return Ok(());
            }
        };
        progress.parts.extend([part].into_iter().chain(self.gap(progress.state)?));
        progress.tried = self.automaton.states[progress.state].tried.clone();
        self.pending.push(progress);
        Ok(())
    }

    fn finish(&mut self, call: usize, tried: Set, parts: Production) {
        let Outcomes { copies, waiting } = &mut self.calls[call];
        let copy = *copies.entry(tried).or_insert_with_key(|tried| {
            self.pending.extend(waiting.iter().map(|it| it.after(self.rules.len(), tried)));
            self.rules.push(Vec::new());
            self.rules.len() - 1
        });
        self.rules.hold(size_of::<Production>() + size_of_val(&parts[..]));
        self.rules[copy].push(parts);
    }
}

impl PartialProduction {
    fn after(&self, copy: usize, tried: &Set) -> Self {
        let parts = self.parts.iter().copied().chain([CopiedSymbol::Rule(copy)]).collect();
        Self { tried: tried.clone(), parts, ..*self }
    }
}

/// Merges the copies that nothing tells apart, as Moore does the states of an automaton. Returns the
/// productions of each kind of copy, and the kind of each copy.
fn merge(
    copies: &[Vec<Production>],
    budget: &mut Budget,
) -> Result<(Vec<Vec<Production>>, Vec<usize>)> {
    let mut kinds = vec![0; copies.len()];
    loop {
        let (mut found, mut refined) = (IndexSet::<_, RandomState>::default(), Vec::new());
        for productions in copies {
            budget.spend(productions.iter().map(|it| 1 + it.len() / 2).sum())?;
            let by_kind = |&part: &CopiedSymbol| {
                if let CopiedSymbol::Rule(it) = part { CopiedSymbol::Rule(kinds[it]) } else { part }
            };
            let mut productions: Vec<Production> =
                productions.iter().map(|it| it.iter().map(by_kind).collect()).collect();
            sort_distinct!(productions);
            refined.push(found.insert_full(productions).0);
        }
        if refined == kinds {
            return Ok((found.into_iter().collect(), kinds));
        }
        kinds = refined;
    }
}
