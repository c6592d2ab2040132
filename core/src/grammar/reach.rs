//! What a grammar's rules can reach.

use std::collections::BTreeSet;

use super::{Cfg, EdgeLabel, Pattern, RuleEdge, RuleSymbol, ShuffleId, StateId, trim};
use crate::util::{Id, Seen};

impl Cfg {
    /// The markers that some text can reach, in ascending order.
    pub(crate) fn marker_ids(&self) -> Vec<u32> {
        let marker = |symbol| if let RuleSymbol::Marker(id) = symbol { Some(id) } else { None };
        let symbols = self.symbols_from(vec![self.start(self.root)], |_| true);
        symbols.into_iter().filter_map(marker).collect()
    }

    /// The patterns that a child's text can end with.
    pub(crate) fn last_patterns_of_children(&self) -> impl Iterator<Item = &Pattern> {
        let ends = self.states_that_can_end();
        let children = self.rules.iter().filter(|rule| rule.is_child).map(|rule| rule.start);
        let last = self.symbols_from(children.collect(), |edge| ends[edge.target.index()]);
        last.into_iter().filter_map(|it| {
            if let RuleSymbol::Pattern(id) = it { Some(self.pattern(id)) } else { None }
        })
    }

    /// The terminals that are no part of an embedded grammar, such as a JSON Schema.
    pub(crate) fn own_terminals(&self) -> impl Iterator<Item = RuleSymbol> + use<> {
        let children = self.rules.iter().filter(|rule| rule.is_child).map(|rule| rule.start);
        let embedded = self.symbols_from(children.collect(), |_| true);
        let all = self.symbols_from(vec![self.start(self.root)], |_| true).into_iter();
        all.filter(move |it| {
            matches!(it, RuleSymbol::Literal(_) | RuleSymbol::Pattern(_)) && !embedded.contains(it)
        })
    }

    /// Whether the text can end with the exact `token`, and no rule needs more text after it.
    pub(crate) fn has_only_at_end(&self, token: u32) -> bool {
        let is_it = |symbol| matches!(symbol, RuleSymbol::Tokens(id) if self.token_set(id).ids().eq([token]));
        let ends = self.states_that_can_end();
        let is_early = |(_, edge): (StateId, RuleEdge)| {
            matches!(edge.label, EdgeLabel::Symbol(symbol) if is_it(symbol))
                && !ends[edge.target.index()]
        };
        let last = self.symbols_from(vec![self.start(self.root)], |edge| ends[edge.target.index()]);
        last.into_iter().any(is_it) && !self.all_edges().any(is_early)
    }

    /// For each state, whether its rule can end without another terminal.
    fn states_that_can_end(&self) -> Vec<bool> {
        let mut ends: Vec<_> = self.states.iter().map(|state| state.ends.is_some()).collect();
        trim::mark_states_that_can_end(
            self,
            &self.all_edges().collect::<Vec<_>>(),
            false,
            &mut ends,
        );
        ends
    }

    /// The literals and patterns that can be read within a shuffle.
    pub(super) fn terminals_in(&self, id: ShuffleId) -> Vec<RuleSymbol> {
        let mut symbols = self.symbols_from(vec![self.shuffle(id).paths], |_| true);
        symbols.insert(self.shuffle(id).separator);
        symbols.retain(|it| matches!(it, RuleSymbol::Literal(_) | RuleSymbol::Pattern(_)));
        symbols.into_iter().collect()
    }

    /// The symbols of the `wanted` edges after some states, and of those in the rules that they read.
    fn symbols_from(
        &self,
        mut pending: Vec<StateId>,
        wanted: impl Fn(&RuleEdge) -> bool,
    ) -> BTreeSet<RuleSymbol> {
        let (mut symbols, mut seen) = (BTreeSet::new(), Seen::new());
        while let Some(state) = pending.pop() {
            for edge in if seen.insert(state) { self.edges(state) } else { &[] } {
                pending.push(edge.target);
                let symbol = match edge.label {
                    EdgeLabel::Symbol(symbol) if wanted(edge) => symbol,
                    EdgeLabel::Loop(id) if wanted(edge) => self.counted(id).item,
                    EdgeLabel::Shuffle(id) if wanted(edge) => {
                        pending.push(self.shuffle(id).paths);
                        self.shuffle(id).separator
                    }
                    _ => continue,
                };
                symbols.insert(symbol);
                if let RuleSymbol::Rule(rule) = symbol {
                    pending.push(self.start(rule));
                }
            }
        }
        symbols
    }
}
