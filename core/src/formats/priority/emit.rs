//! Writes a walk's places as rules, with each terminal narrowed to suit its situation.

use std::rc::Rc;

use foldhash::HashMap;

use super::graph::FlatGrammar;
use super::holds;
use super::leaves::{LeafId, LeafKind, Leaves};
use super::triggers::Triggers;
use super::walk::{
    InstanceId, Knowledge, PriorityWalk, Situation, WalkMove, WalkPlace, WalkPlaceId,
};
use crate::formats::fault::Fallible;
use crate::grammar::{Atom, Cfg, CfgBuilder, Hold, Lexing, Narrowing, Rule, RuleSymbol, StateId};
use crate::limits::Limits;
use crate::regex::Regex;
use crate::util::{Id, sort_distinct};

/// Returns `None` if no terminal changes.
pub(super) fn narrowed(
    cfg: &Cfg,
    graph: &FlatGrammar,
    walk: &PriorityWalk,
    lexing: Lexing,
    leaves: &mut Leaves,
    limits: &Limits,
) -> Fallible<Option<Cfg>> {
    let mut builder = CfgBuilder::new(limits);
    // In an empty builder, the copy keeps the IDs of all its symbols.
    builder.reopen(cfg)?;
    let mut emitter = Emitter {
        cfg,
        graph,
        walk,
        lexing,
        leaves,
        builder,
        rules: HashMap::default(),
        states: HashMap::default(),
        narrowed: HashMap::default(),
        is_changed: false,
        pending: Vec::new(),
    };
    let root = emitter.rule(InstanceId::new(0));
    while let Some(place) = emitter.pending.pop() {
        emitter.emit(place)?;
    }
    Ok(emitter.is_changed.then(|| emitter.builder.finish_at(root)))
}

/// A leaf, with the winners that it loses to and the stop that it shares.
#[derive(PartialEq, Eq, Hash)]
struct Change {
    leaf: LeafId,
    winners: Vec<LeafId>,
    shared: Option<Rc<str>>,
    hold: Hold,
}

struct Emitter<'e, 'a> {
    cfg: &'e Cfg,
    graph: &'e FlatGrammar,
    walk: &'e PriorityWalk,
    lexing: Lexing,
    leaves: &'e mut Leaves<'a>,
    builder: CfgBuilder,
    rules: HashMap<InstanceId, Rule>,
    states: HashMap<WalkPlaceId, StateId>,
    narrowed: HashMap<Change, Atom>,
    is_changed: bool,
    /// The places that have a state and no edges yet.
    pending: Vec<WalkPlaceId>,
}

impl Emitter<'_, '_> {
    fn rule(&mut self, instance: InstanceId) -> Rule {
        self.rules.get(&instance).copied().unwrap_or_else(|| {
            let (rule, start) =
                (self.builder.rule(), self.state(self.walk.instances[instance.index()].start));
            self.builder.edge(rule.start, Atom::EMPTY, start);
            *self.rules.entry(instance).or_insert(rule)
        })
    }

    fn state(&mut self, place: WalkPlaceId) -> StateId {
        *self.states.entry(place).or_insert_with(|| {
            self.pending.push(place);
            let is_gap = self.walk.places[place.index()].is_gap;
            if is_gap { self.builder.gap_state() } else { self.builder.state() }
        })
    }

    fn emit(&mut self, id: WalkPlaceId) -> Fallible<()> {
        let (place, from) = (&self.walk.places[id.index()], self.states[&id]);
        self.builder.make_room_for_edges(1 + place.moves.len())?;
        if place.is_end {
            self.builder.edge(from, Atom::EMPTY, self.rules[&place.instance].end);
        }
        for &(how, target) in &place.moves {
            let mut from = from;
            let atom = match how {
                WalkMove::Skip(marker) => marker.map_or(Atom::EMPTY, |id| self.builder.marker(id)),
                WalkMove::Read(leaf) => {
                    self.ensure_rivals_are_certain(leaf, &place.knowledge)?;
                    match self.free_text_and_trigger(leaf, &place.knowledge.situation)? {
                        Some([free_text, trigger]) => {
                            from = self.builder.step(from, free_text);
                            trigger
                        }
                        None => self.terminal(leaf, [place, &self.walk.places[target.index()]])?,
                    }
                }
                WalkMove::Call(callee, _) => self.rule(callee).into(),
            };
            if atom == Atom::NOTHING {
                continue;
            }
            let target = self.state(target);
            match how {
                WalkMove::Call(_, count) if count.max > 1 => {
                    self.builder.counted(from, atom, count, target)
                }
                _ => self.builder.edge(from, atom, target),
            }
        }
        Ok(())
    }

    /// One of several triggers, as two terminals. The first is mostly the same for all, so masks scan
    /// the vocabulary once and not once for each.
    fn free_text_and_trigger(
        &mut self,
        leaf: LeafId,
        situation: &Situation,
    ) -> Fallible<Option<[Atom; 2]>> {
        let Situation { winners, shared: None, follows_pattern: false } = situation else {
            return Ok(None);
        };
        let Some(own) = self.leaves.trigger(leaf).filter(|_| winners.len() > 1) else {
            return Ok(None);
        };
        let triggers = Triggers::of(winners.iter().map(|&winner| self.leaves.trigger(winner)));
        let Some(triggers) = triggers.filter(|_| winners.contains(&leaf)) else { return Ok(None) };
        self.is_changed = true;
        let free_text = self.builder.pattern(triggers.before(own).utf8(), Lexing::Any)?;
        Ok(Some([free_text, self.builder.literal(own.text.as_bytes())]))
    }

    /// A leaf as it is read between two places.
    fn terminal(&mut self, leaf: LeafId, places: [&WalkPlace; 2]) -> Fallible<Atom> {
        let situation = &places[0].knowledge.situation;
        let shared = situation.shared.as_ref().map(|it| Rc::clone(&it.text));
        let (hold, winners) = match self.lexing {
            Lexing::Any => (Hold::Free, Vec::new()),
            _ => holds::on(leaf, places, self.graph, self.leaves)?,
        };
        let mut change = Change { leaf, winners, shared, hold };
        for &winner in situation.winners.iter() {
            change.winners.extend(self.leaves.loses_to(leaf, winner)?.then_some(winner));
        }
        sort_distinct!(change.winners);
        let (symbol, kind) = (self.leaves[leaf].symbol, self.leaves[leaf].kind);
        if change.winners.is_empty() && change.shared.is_none() {
            return Ok(symbol.into());
        }
        if let Some(&known) = self.narrowed.get(&change) {
            return Ok(known);
        }
        self.is_changed = true;
        let narrowing = Narrowing {
            lost: self.lost(&change),
            already_read: change.shared.as_deref().unwrap_or_default(),
            hold,
        };
        let atom = match (symbol, kind) {
            (RuleSymbol::Rule(value), LeafKind::Json) => {
                self.builder.narrowed_value(self.cfg, value, &narrowing)?
            }
            _ => self.builder.narrowed_terminal(self.cfg, symbol, &narrowing)?,
        };
        Ok(*self.narrowed.entry(change).or_insert(atom))
    }

    fn lost(&self, Change { leaf, winners, .. }: &Change) -> Regex {
        let languages =
            winners.iter().filter_map(|&it| Some(self.leaves.lazy(it)?.language.clone()));
        let taken = match Triggers::of(winners.iter().map(|&it| self.leaves.trigger(it))) {
            Some(triggers) => triggers.taken(),
            None => Regex::union(languages).then(Regex::any_text()),
        };
        // Lazy terminals that tie both go on.
        if self.leaves.is_lazy(*leaf) { taken.then(Regex::any_char()) } else { taken }
    }

    /// Fails if `leaf` would lose to a lazy terminal that may or may not be expected.
    fn ensure_rivals_are_certain(
        &mut self,
        leaf: LeafId,
        Knowledge { situation, parses }: &Knowledge,
    ) -> Fallible<()> {
        let mut uncertain = match parses.has_stray {
            true => self.leaves.all_lazy().to_vec(),
            false => parses.possible.iter().map(|it| it.leaf).collect(),
        };
        self.leaves.spend(uncertain.len() / 8)?;
        uncertain
            .retain(|&it| self.leaves.is_lazy(it) && situation.winners.binary_search(&it).is_err());
        for other in uncertain {
            if let Some(lazy) = self.leaves.lazy(other)
                && self.leaves.loses_to(leaf, other)?
            {
                return Err(lazy.span.unsupported(format!(
                    "the priority of {0} cannot be enforced exactly: another terminal can hold a \
                     match of it, at a place where only the text before tells whether {0} is \
                     expected too; keep such matches out of that terminal with `& ~`, or give the \
                     alternatives starts that do not overlap",
                    lazy.name
                )));
            }
        }
        Ok(())
    }
}
