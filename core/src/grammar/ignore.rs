//! Ignored terminals, written into the rules so that the parser need not know of them.
//!
//! They loop once at the start and once after each terminal, child or marker. A run of ignored text
//! thus has one place in a parse, and adds no ambiguity but beside a marker.

use foldhash::HashMap;

use super::settle::runs_of;
use super::{
    Atom, CfgBuilder, Contest, EdgeLabel, Lexing, Pattern, Role, RuleEdge, RuleSymbol, StateId,
};
use crate::error::{Error, ErrorKind, Result};
use crate::regex::{Match, Regex};
use crate::util::Id;

/// How much ignored text may stand between two lexemes. By default there is no bound.
#[derive(Clone, Copy, Default)]
pub(crate) struct GapBound {
    pub has_one_lexeme: bool,
    pub most_characters: Option<u32>,
}

impl GapBound {
    pub fn is_set(self) -> bool {
        self.has_one_lexeme || self.most_characters.is_some()
    }
}

impl CfgBuilder {
    /// Lets a terminal occur any number of times at the start, between lexemes and at the end, but
    /// not inside a child.
    pub fn ignore(&mut self, terminal: Atom) {
        self.ignored.extend(terminal.symbol);
    }

    /// What a gap is to read, given the ignored terminals. Under a bound on its characters those are
    /// whole runs of their lexemes, of which it reads at most one.
    pub(crate) fn gap_terminals(&mut self, ignored: Vec<Atom>) -> Result<Vec<Atom>> {
        let GapBound { has_one_lexeme, most_characters: Some(most) } = self.gap_bound else {
            return Ok(ignored);
        };
        let patterns = ignored.iter().filter_map(|it| it.symbol).map(|it| self.as_pattern(it));
        let patterns = patterns.collect::<Result<Vec<_>>>()?;
        let mut terminals = Vec::new();
        for run in runs_of(&patterns, has_one_lexeme, self.solver.budget.clone())? {
            let bounded = Match { text: run.text.with_length(0, Some(most.into())), ..run };
            terminals.push(self.contested(Contest::of(vec![bounded]), Lexing::Any)?);
        }
        Ok(terminals)
    }

    fn as_pattern(&self, terminal: RuleSymbol) -> Result<Pattern> {
        match terminal {
            RuleSymbol::Pattern(id) => Ok(self.patterns[id.index()].clone()),
            RuleSymbol::Literal(id) => {
                Ok(Pattern::new(Regex::literal(self.cfg.literal(id)), Lexing::Any, Role::Plain))
            }
            _ => {
                let message = "max_ignored cannot bound ignored text that is lazy";
                Err(Error::new(ErrorKind::Unsupported, message))
            }
        }
    }

    /// A new state from which these [terminals](Self::gap_terminals) are skipped, on the way to `target`.
    pub(crate) fn gap(&mut self, terminals: &[Atom], target: StateId) -> StateId {
        let gap = self.gap_state();
        let after = if self.gap_bound.is_set() { target } else { gap };
        terminals.iter().for_each(|&terminal| self.edge(gap, terminal, after));
        self.edge(gap, Atom::EMPTY, target);
        gap
    }

    /// A new state, whose terminals are ignored ones.
    pub(crate) fn gap_state(&mut self) -> StateId {
        let state = self.state();
        self.cfg.gaps.push(state);
        state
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
            let EdgeLabel::Loop(id) = self.edges[index].1.label else { continue };
            let item = self.cfg.counted(id).item;
            if self.is_followed_by_ignored(item) {
                let rule = self.rule();
                self.edge(rule.start, item.into(), rule.end);
                self.cfg.loops[id.index()].item = RuleSymbol::Rule(rule.id);
            }
        }
        let ignored: Vec<_> = self.ignored.iter().map(|&it| Atom::from(it)).collect();
        let mut skipping = HashMap::default();
        for index in 0..self.edges.len() {
            let RuleEdge { label, target } = self.edges[index].1;
            if matches!(label, EdgeLabel::Symbol(symbol) if self.is_followed_by_ignored(symbol)) {
                self.edges[index].1.target =
                    *skipping.entry(target).or_insert_with(|| self.gap(&ignored, target));
            }
        }
        self.gap(&ignored, first)
    }

    fn is_followed_by_ignored(&self, symbol: RuleSymbol) -> bool {
        match symbol {
            RuleSymbol::Literal(_) | RuleSymbol::Pattern(_) | RuleSymbol::Tokens(_) => true,
            RuleSymbol::Rule(rule) => self.cfg.rules[rule.index()].is_child,
            // Else a marker right after a lexeme would be lost where ignored text must follow that.
            RuleSymbol::Marker(_) => true,
        }
    }
}
