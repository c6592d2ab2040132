//! Ignored terminals, written into the rules so that the parser need not know of them.
//!
//! They loop once at the start and once after each terminal or child. A run of ignored text thus has
//! one place in a parse, and adds no ambiguity.

use foldhash::HashMap;

use super::{Atom, CfgBuilder, Edge, Label, StateId, Symbol};
use crate::util::Id;

impl CfgBuilder {
    /// Lets a terminal occur any number of times at the start, between lexemes and at the end, but
    /// not inside a child.
    pub fn ignore(&mut self, terminal: Atom) {
        self.ignored.extend(terminal.symbol);
    }

    /// At most how many edges [`finish`](Self::finish) adds for the ignored terminals.
    pub(crate) fn work_of_ignoring(&self) -> usize {
        self.ignored.len().saturating_mul(self.cfg.states.len())
    }

    /// Adds the loops to all edges so far, and returns a state that skips ignored text to `first`.
    pub(super) fn skip_ignored(&mut self, first: StateId) -> StateId {
        if self.ignored.is_empty() {
            return first;
        }
        for index in 0..self.edges.len() {
            let Label::Loop(id) = self.edges[index].1.label else { continue };
            let item = self.cfg.counted(id).item;
            if self.is_followed_by_ignored(item) {
                let rule = self.rule();
                self.edge(rule.start, item.into(), rule.end);
                self.cfg.loops[id.index()].item = Symbol::Rule(rule.id);
            }
        }
        let mut skipping = HashMap::default();
        for index in 0..self.edges.len() {
            let Edge { label, target } = self.edges[index].1;
            if matches!(label, Label::Symbol(symbol) if self.is_followed_by_ignored(symbol)) {
                self.edges[index].1.target =
                    *skipping.entry(target).or_insert_with(|| self.skipping_to(target));
            }
        }
        self.skipping_to(first)
    }

    fn is_followed_by_ignored(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Literal(_) | Symbol::Pattern(_) | Symbol::Tokens(_) => true,
            Symbol::Rule(rule) => self.cfg.rules[rule.index()].is_child,
            Symbol::Marker(_) => false,
        }
    }

    fn skipping_to(&mut self, target: StateId) -> StateId {
        let state = self.state();
        let after = if self.ignores_once { target } else { state };
        self.edges.extend(self.ignored.iter().flat_map(|&it| Atom::from(it).edges(state, after)));
        self.edge(state, Atom::EMPTY, target);
        state
    }
}
