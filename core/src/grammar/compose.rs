//! Puts one grammar inside another.
//!
//! A child is copied into its parent's tables, so the parser sees one flat grammar and tokens cross
//! the boundary like any other. A child without slots is already trimmed, and is not looked at again.

use std::sync::Arc;

use foldhash::HashMap;

use super::{
    Atom, Cfg, CfgBuilder, EdgeLabel, LiteralId, Loop, LoopId, PatternId, Requirement, RuleEdge,
};
use super::{Lexing, Pattern};
use super::{
    RuleId, RuleInfo, RuleState, RuleSymbol, Shuffle, ShuffleId, ShuffleKeys, StateId, TokensId,
};
use crate::error::Result;
use crate::util::{Id, TokenRanges, meter, sort_distinct};

/// Counts a slot for the rest of the call. The map is half full, and holds each name twice.
fn hold_slot(slot: &Requirement) {
    meter::hold(2 * (size_of::<(String, Requirement, RuleId)>() + meter::block(slot.name.len())));
}

impl CfgBuilder {
    /// The slot with this name, which is declared if it is new. It is required even if unused.
    pub fn slot(&mut self, requirement: Requirement) -> Atom {
        if let Some(&(_, rule)) = self.cfg.slots.get(&requirement.name) {
            return RuleSymbol::Rule(rule).into();
        }
        let rule = self.rule();
        self.cfg.rules[rule.id.index()].is_child = true;
        hold_slot(&requirement);
        self.cfg.slots.insert(requirement.name.clone(), (requirement, rule.id));
        rule.into()
    }

    /// Makes it an error to fill slots so that `atom` matches the empty text.
    pub(crate) fn require_text(&mut self, atom: Atom) {
        if let Some(RuleSymbol::Rule(rule)) = atom.symbol {
            self.cfg.rules[rule.index()].needs_text = true;
        }
    }

    /// Closes the slot with this name, which must be open.
    pub(crate) fn fill(&mut self, name: &str, content: Atom) {
        let (_, rule) = self.cfg.slots.remove(name).expect("binding checked the name");
        let RuleInfo { start, end, .. } = self.cfg.rules[rule.index()];
        self.embedded_edges.extend(content.edges(start, end));
    }

    /// `child` as an operand. Each grammar keeps its own ignored terminals. The child's open slots
    /// become this grammar's, with `name::` in front.
    ///
    /// # Errors
    ///
    /// If the copies come to more than the limits on work or memory.
    pub fn embed(&mut self, name: &str, child: &Cfg) -> Result<Atom> {
        let _call = self.limits.begin_compile();
        self.cfg.claims.add(&child.claims, self.cfg.token_sets.len(), false);
        let root = self.copy(child, |slot| slot.within(name), HashMap::default())?;
        self.cfg.rules[root.index()].is_child = true;
        Ok(RuleSymbol::Rule(root).into())
    }

    /// A copy of a closed `child` in which some terminals give way to rules of this grammar. Each rule
    /// matches some text, and the empty one only where that could stand in the terminal's place too.
    pub(crate) fn embed_replacing(
        &mut self,
        child: &Cfg,
        rules: HashMap<RuleSymbol, RuleSymbol>,
    ) -> Result<Atom> {
        self.cfg.claims.add(&child.claims, self.cfg.token_sets.len(), true);
        self.copy(child, Requirement::clone, rules).map(|root| RuleSymbol::Rule(root).into())
    }

    /// Takes up a finished grammar again, so that its slots can be filled.
    pub(crate) fn reopen(&mut self, parent: &Cfg) -> Result<Atom> {
        self.cfg.claims.add(&parent.claims, self.cfg.token_sets.len(), true);
        self.copy(parent, Requirement::clone, HashMap::default())
            .map(|root| RuleSymbol::Rule(root).into())
    }

    /// Returns the root of the copy.
    fn copy(
        &mut self,
        child: &Cfg,
        rename: impl Fn(&Requirement) -> Requirement,
        replaced: HashMap<RuleSymbol, RuleSymbol>,
    ) -> Result<RuleId> {
        let parts = child.states.len() + child.edges.len() + child.required_keys();
        self.spend(parts + 2 * child.patterns.len() + child.literal_bytes.len() / 16)?;
        self.solver.budget.ensure_room(child.table_bytes())?;
        self.make_room_for_edges(if child.slots.is_empty() { 0 } else { child.edges.len() })?;
        let patterns = child.patterns.iter().map(|it| {
            let is_vouched = it.is_vouched || child.is_sound && it.lexing == Lexing::Longest;
            self.pattern_id(Pattern { is_vouched, ..it.clone() })
        });
        let patterns = patterns.collect();
        let cfg = &mut self.cfg;
        let new = TableOffsets {
            rules: cfg.rules.len(),
            states: cfg.states.len(),
            literals: cfg.literals.len(),
            tokens: cfg.token_sets.len(),
            loops: cfg.loops.len(),
            shuffles: cfg.shuffles.len(),
            patterns,
            replaced,
        };

        let base = cfg.literal_bytes.len() as u32;
        cfg.literals.extend(child.literals.iter().map(|it| base + it.start..base + it.end));
        cfg.literal_bytes.extend(&child.literal_bytes[..]);
        cfg.token_sets.extend(child.token_sets.iter().cloned());
        cfg.token_sets.hold(child.token_sets.iter().map(TokenRanges::bytes).sum());
        if !child.finishing_tokens.is_empty() {
            cfg.finishing_tokens.extend(&child.finishing_tokens);
            sort_distinct!(cfg.finishing_tokens);
        }
        cfg.has_markers |= child.has_markers;
        cfg.gaps.extend(child.gaps.iter().map(|&it| new.state(it)));
        cfg.loops.extend(child.loops.iter().map(|it| Loop { item: new.symbol(it.item), ..*it }));
        cfg.shuffles.extend(child.shuffles.iter().map(|it| new.shuffle(it)));
        cfg.rules.extend(child.rules.iter().map(|it| RuleInfo {
            start: new.state(it.start),
            end: new.state(it.end),
            ..*it
        }));

        // What fills a slot can make more rules nullable or useless, so an open child is trimmed anew.
        let (is_closed, base) = (child.slots.is_empty(), cfg.edges.len() as u32);
        cfg.states.extend(child.states.iter().map(|it| RuleState {
            edges: if is_closed { base + it.edges.start..base + it.edges.end } else { 0..0 },
            ends: it.ends.map(|rule| new.rule(rule)),
        }));
        if is_closed {
            cfg.edges.extend(child.edges.iter().map(|&edge| new.edge(edge)));
        } else {
            let edges = child.all_edges().map(|(from, edge)| (new.state(from), new.edge(edge)));
            self.embedded_edges.extend(edges);
        }
        for (slot, rule) in child.slots.values() {
            let slot = rename(slot);
            self.solver.budget.spend(8 + slot.name.len() / 8)?;
            hold_slot(&slot);
            cfg.slots.insert(slot.name.clone(), (slot, new.rule(*rule)));
        }
        Ok(new.rule(child.root))
    }
}

/// Where each of a child's tables starts in its parent's.
struct TableOffsets {
    rules: usize,
    states: usize,
    literals: usize,
    tokens: usize,
    loops: usize,
    shuffles: usize,
    /// Equal patterns are merged, so that the parser reads them as one.
    patterns: Vec<PatternId>,
    replaced: HashMap<RuleSymbol, RuleSymbol>,
}

impl TableOffsets {
    fn rule(&self, rule: RuleId) -> RuleId {
        RuleId::new(self.rules + rule.index())
    }

    fn state(&self, state: StateId) -> StateId {
        StateId::new(self.states + state.index())
    }

    fn symbol(&self, symbol: RuleSymbol) -> RuleSymbol {
        match symbol {
            _ if !self.replaced.is_empty() && self.replaced.contains_key(&symbol) => {
                self.replaced[&symbol]
            }
            RuleSymbol::Literal(id) => {
                RuleSymbol::Literal(LiteralId::new(self.literals + id.index()))
            }
            RuleSymbol::Pattern(id) => RuleSymbol::Pattern(self.patterns[id.index()]),
            RuleSymbol::Rule(id) => RuleSymbol::Rule(self.rule(id)),
            RuleSymbol::Tokens(id) => RuleSymbol::Tokens(TokensId::new(self.tokens + id.index())),
            RuleSymbol::Marker(_) => symbol,
        }
    }

    fn shuffle(&self, shuffle: &Shuffle) -> Shuffle {
        let required = shuffle.keys.required.iter().map(|&key| self.symbol(key)).collect();
        Shuffle {
            paths: self.state(shuffle.paths),
            separator: self.symbol(shuffle.separator),
            keys: Arc::new(ShuffleKeys { required, ..*shuffle.keys }),
            ..*shuffle
        }
    }

    fn edge(&self, edge: RuleEdge) -> RuleEdge {
        let label = match edge.label {
            EdgeLabel::Empty => EdgeLabel::Empty,
            EdgeLabel::Symbol(symbol) => EdgeLabel::Symbol(self.symbol(symbol)),
            EdgeLabel::Loop(id) => EdgeLabel::Loop(LoopId::new(self.loops + id.index())),
            EdgeLabel::Shuffle(id) => {
                EdgeLabel::Shuffle(ShuffleId::new(self.shuffles + id.index()))
            }
        };
        RuleEdge { label, target: self.state(edge.target) }
    }
}
