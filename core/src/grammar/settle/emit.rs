//! Writes a product out as rules, from the ends backwards, so that all that it writes can be finished.

use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::guards::{GuardId, Guards, only_word};
use super::product::{CallId, Crossing, Enforcer, Lexemes, Product, ProductNodeId};
use super::{Unsettled, Use};
use crate::error::Result;
use crate::grammar::builder::LooseEdges;
use crate::grammar::{
    Cfg, EdgeLabel, Lexing, Pattern, PatternId, Role, Rule, RuleEdge, RuleId, StateId,
};
use crate::grammar::{RuleSymbol, trim};
use crate::regex::Regex;
use crate::util::{Id, sort_distinct};

const WORK_PER_LINK: usize = 4;

pub(super) fn emit(product: Product, guards: &mut Guards) -> Result<Unsettled> {
    let old = &product.unsettled;
    guards.budget().ensure_room(old.cfg.table_bytes())?;
    let ids = (0..).map(PatternId::new);
    let mut writer = ProductWriter {
        cfg: Cfg::clone(&old.cfg),
        edges: LooseEdges::default(),
        written: old.written.clone(),
        shielded: old.shielded.clone(),
        patterns: old.cfg.patterns.iter().cloned().zip(ids).collect(),
        terminals: HashMap::default(),
        rules: IndexMap::default(),
        product: &product,
        guards,
    };
    writer.cfg.root = writer.rule(CallId::new(0), product.ends.clone());
    let mut done = 0;
    while let Some(((call, ends), &rule)) = writer.rules.get_index(done) {
        writer.define(rule, *call, &ends.clone())?;
        done += 1;
    }
    let ProductWriter { cfg, edges, written, shielded, .. } = writer;
    Ok(Unsettled {
        cfg: Arc::new(trim::connect(cfg, edges.into_inner())),
        written,
        shielded,
        spares_bounded: old.spares_bounded,
    })
}

struct ProductWriter<'a> {
    product: &'a Product,
    guards: &'a mut Guards,
    cfg: Cfg,
    edges: LooseEdges,
    written: HashSet<Use>,
    shielded: HashSet<PatternId>,
    patterns: HashMap<Pattern, PatternId>,
    /// By the guards that their lexemes leave.
    terminals: HashMap<(Lexemes, Vec<GuardId>), RuleSymbol>,
    /// Each is a call with some of its ends.
    rules: IndexMap<(CallId, Vec<ProductNodeId>), Rule, RandomState>,
}

/// Links between the same two states become one edge, if they differ only in the guard that they leave.
type Bundles<Kind, Exit> = IndexMap<(StateId, Kind, StateId), Vec<Exit>, RandomState>;

impl ProductWriter<'_> {
    fn rule(&mut self, call: CallId, mut ends: Vec<ProductNodeId>) -> RuleId {
        sort_distinct!(ends);
        let is_child = self.cfg.rules[self.product.call(call).0.index()].is_child;
        let rule = self.rules.entry((call, ends)).or_insert_with(|| self.cfg.add_rule()).id;
        self.cfg.rules[rule.index()].is_child = is_child;
        rule
    }

    fn define(&mut self, rule: Rule, call: CallId, ends: &[ProductNodeId]) -> Result<()> {
        let mut states: HashMap<_, _> = ends.iter().map(|&end| (end, rule.end)).collect();
        let (start, mut pending) = (self.product.call(call).1.start, ends.to_vec());
        let (mut calls, mut lexemes) = (Bundles::default(), Bundles::default());
        while let Some(node) = pending.pop() {
            let to = states[&node];
            for link in self.product.links_into(node) {
                self.guards.budget().spend(WORK_PER_LINK)?;
                let from = *states.entry(link.from).or_insert_with(|| {
                    pending.push(link.from);
                    if link.from == start { rule.start } else { self.cfg.add_state() }
                });
                match link.crossing {
                    Crossing::Same { label, is_written } => self.edge(from, label, to, is_written),
                    Crossing::Marker(id, after, guard) => self.marker(from, id, to, (after, guard)),
                    Crossing::Call(callee, end) => {
                        calls.entry((from, callee, to)).or_default().push(end)
                    }
                    Crossing::Lexemes(it, exit) => {
                        lexemes.entry((from, it, to)).or_default().push(exit)
                    }
                }
            }
        }
        for ((from, callee, to), ends) in calls {
            let label = EdgeLabel::Symbol(RuleSymbol::Rule(self.rule(callee, ends)));
            self.edge(from, label, to, false);
        }
        for ((from, it, to), exits) in lexemes {
            let label = EdgeLabel::Symbol(self.terminal(it, exits)?);
            self.edge(from, label, to, it.enforcer == Enforcer::Rules);
        }
        Ok(())
    }

    fn edge(&mut self, from: StateId, label: EdgeLabel, target: StateId, is_written: bool) {
        self.edges.push((from, RuleEdge { label, target }));
        let (symbol, to) = match label {
            EdgeLabel::Symbol(symbol) => (symbol, target),
            EdgeLabel::Loop(id) => (self.cfg.counted(id).item, from),
            EdgeLabel::Empty | EdgeLabel::Shuffle(_) => return,
        };
        if let (RuleSymbol::Pattern(pattern), true) = (symbol, is_written) {
            self.written.insert(Use { from, pattern, to });
        }
    }

    /// `old` is the state that followed the marker, which may hold the guard of an earlier product.
    fn marker(&mut self, from: StateId, id: u32, to: StateId, (old, guard): (StateId, GuardId)) {
        let earlier = self.cfg.marker_guard(old).cloned().unwrap_or_else(Regex::nothing);
        let (guard, label) = (
            earlier.or(self.guards.forbidden_starts(guard)),
            EdgeLabel::Symbol(RuleSymbol::Marker(id)),
        );
        if guard.is_nothing() {
            return self.edge(from, label, to, false);
        }
        let after = self.cfg.add_state();
        self.cfg.marker_guards.insert(after, guard);
        self.edge(from, label, after, false);
        self.edge(after, EdgeLabel::Empty, to, false);
    }

    /// The terminal for those of the lexemes that leave one of `exits`.
    fn terminal(&mut self, lexemes: Lexemes, mut exits: Vec<GuardId>) -> Result<RuleSymbol> {
        let RuleSymbol::Pattern(id) = lexemes.symbol else { return Ok(lexemes.symbol) };
        sort_distinct!(exits);
        let key = (lexemes, exits);
        if let Some(&known) = self.terminals.get(&key) {
            return Ok(known);
        }
        let old = self.cfg.pattern(id).clone();
        let language = self.guards.language(lexemes.passage, &key.1)?;
        // A longer lexeme whose look-ahead fails does not count, and the parser could not tell.
        let looks_ahead = old.contest.as_ref().is_some_and(|it| it.looks_ahead());
        let is_longest = lexemes.enforcer != Enforcer::Nobody && !looks_ahead;
        let lexing = if is_longest { Lexing::Longest } else { Lexing::Any };
        let symbol = match only_word(&language).filter(|_| old.role == Role::Plain) {
            Some(word) => RuleSymbol::Literal(self.cfg.add_literal(&word)),
            None => {
                let new = self.pattern(Pattern { language, lexing, contest: None, ..old });
                self.shielded.extend(self.shielded.contains(&id).then_some(new));
                RuleSymbol::Pattern(new)
            }
        };
        self.terminals.insert(key, symbol);
        Ok(symbol)
    }

    fn pattern(&mut self, pattern: Pattern) -> PatternId {
        *self.patterns.entry(pattern).or_insert_with_key(|new| {
            self.cfg.patterns.push(new.clone());
            PatternId::new(self.cfg.patterns.len() - 1)
        })
    }
}
