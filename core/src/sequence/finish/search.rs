//! From an ending to a plan.
//!
//! An ending with doubts is read for real, a unit at a time, until what is left has none. Where a unit
//! fails, or brings the end no nearer, others are tried until the end is nearer than it ever was. A live
//! text can be finished, so the search goes back further only where the vocabulary leaves no way on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::endings::{Doubts, Earlier, Ending};
use super::planner::{Medium, Planner, is_token};
use super::texts::{TextId, UNSPELLED, Unit};
use crate::error::Result;
use crate::parser::Branch;
use crate::sequence::distinct::Probe;
use crate::util::Metered;

/// A search gives up when so many places in a row have brought the end no nearer.
pub(super) const MOST_FRUITLESS: usize = 2000;
/// The same for one that may fail, at the cost of a token or a better plan.
pub(super) const FEW_FRUITLESS: usize = MOST_FRUITLESS / 16;
/// Enough to find a separator between two lexemes. Within a counted one, each place tries every byte.
const FRUITLESS_FOR_A_SEPARATOR: usize = 6;
/// A place counts once more for so many readings that return from it, since ambiguity makes it dear.
const RETURNS_PER_PLACE: usize = 8;
/// A way that leaves the ending more often than this, and gets no nearer, is mostly filling up a count.
/// That does not hold beside a ledger, where it may be spelling a new value.
const MOST_DEVIATIONS: u32 = 8;
const LONGEST_READ_WHOLE: u32 = 16;
pub(super) const WORK_PER_MOVE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SearchOutcome {
    Found(TextId),
    /// There is no plan.
    Exhausted,
    GaveUp,
}

/// A text that the search has reached.
struct Reached {
    probe: Probe,
    ending: Ending,
    /// The index of the place before it, and the unit between them.
    from: Option<(usize, Unit)>,
    units: u32,
    /// How many of them were not the ending's own, since the end last came nearer.
    deviations: u32,
    /// Those that have yet to be tried after the ending's own, last first.
    moves: Option<Vec<Unit>>,
}

/// What to do next at a place. The first in this order is the more urgent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Task {
    FollowEnding,
    TryAnother,
}

/// The order in which tasks are done, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    is_astray: bool,
    /// The length of the shortest ending on the way to the place.
    record: u32,
    estimate: u64,
    task: Task,
    /// The index of the place.
    index: usize,
}

impl Planner<'_> {
    /// The best plan from any of a probe's branches. If one of some cost is `in_hand`, another is
    /// not needed, and is sought only briefly.
    pub fn plan(&mut self, probe: &Probe, in_hand: Option<u64>) -> Result<Option<TextId>> {
        let most_fruitless = if in_hand.is_some() { FEW_FRUITLESS } else { MOST_FRUITLESS };
        let mut best = None;
        for (ending, branch) in self.endings(probe)? {
            let least = self.cost(ending.text);
            let mut known = in_hand.into_iter().chain(best.map(|it| self.cost(it).into()));
            if least != UNSPELLED && known.any(|cost| cost <= least.into()) {
                continue;
            }
            if let SearchOutcome::Found(text) =
                self.realise(ending, branch, probe, most_fruitless)?
            {
                best = best.into_iter().chain([text]).min_by_key(|&it| self.cost(it));
            }
        }
        Ok(best)
    }

    /// Those of the branches that have one, best first.
    pub fn endings<'b>(&mut self, probe: &'b Probe) -> Result<SmallVec<[(Ending, &'b Branch); 2]>> {
        let is_bare = probe.ledger.has_bare_reader() && self.purpose.medium != Medium::Bytes;
        let mut endings = SmallVec::<[_; 2]>::new();
        for branch in &probe.branches {
            let ending = self.ending(branch)?.map(|it| {
                let it = match it.doubts.values() {
                    0 => it,
                    _ => {
                        it.after_values(Earlier::than(&probe.branches, &probe.ledger, self.parser))
                    }
                };
                it.doubted(Doubts::SCARCE_VALUE.when(is_bare && it.text != TextId::EMPTY))
            });
            endings.extend(ending.map(|it| (it, branch)));
        }
        endings.sort_by(|a, b| self.compare(&a.0, &b.0));
        Ok(endings)
    }

    /// A plan for one of the probe's branches, whose ending is given.
    pub fn realise(
        &mut self,
        ending: Ending,
        branch: &Branch,
        probe: &Probe,
        most_fruitless: usize,
    ) -> Result<SearchOutcome> {
        if self.is_plan(ending) {
            return Ok(SearchOutcome::Found(ending.text));
        }
        if ending.text == TextId::TOO_LONG {
            return Ok(SearchOutcome::GaveUp);
        }
        let alone = match self.context.engines.finishing.is_contested {
            // An atom in another branch may claim a token that this one would read as text.
            true => probe.clone(),
            false => Probe {
                branches: [branch.clone()].into_iter().collect(),
                ledger: probe.ledger.clone(),
            },
        };
        if self.reads_as_it_is(&alone, ending.text)? {
            return Ok(SearchOutcome::Found(ending.text));
        }
        if self.measures.run_out > 0 && ending.doubts.joins > 0 {
            let nearby = self.search(alone.clone(), ending, FRUITLESS_FOR_A_SEPARATOR)?;
            if nearby != SearchOutcome::GaveUp {
                return Ok(nearby);
            }
            if let Some(text) = self.run_out(&alone, ending)? {
                return Ok(SearchOutcome::Found(text));
            }
        }
        let outcome = self.search(alone.clone(), ending, most_fruitless)?;
        match outcome {
            SearchOutcome::Found(text)
                if ending.doubts.values() > 0 && self.cost(text) > self.cost(ending.text) + 1 =>
            {
                self.differ_at_once(&alone, text).map(SearchOutcome::Found)
            }
            _ => Ok(outcome),
        }
    }

    /// Most doubts come to nothing, and a short text shows that sooner than a search would.
    fn reads_as_it_is(&mut self, probe: &Probe, text: TextId) -> Result<bool> {
        if self.purpose.medium != Medium::AnyText
            || self.notes.texts.length(text) > LONGEST_READ_WHOLE
        {
            return Ok(false);
        }
        let mut probe = probe.clone();
        let has_quotas = self.context.engines.has_quotas;
        for unit in self.notes.texts.units(text) {
            let Unit::Byte(byte) = unit else { return Ok(false) };
            probe.read(self.parser, byte, self.budget)?;
            if has_quotas {
                self.parser.count_token(&mut probe.branches, self.budget)?;
            }
        }
        Ok(self.parser.is_accepting(&probe.branches))
    }

    /// The search makes a value differ as late as it can, which may take a whole member. One more letter
    /// in the open lexeme is often enough.
    fn differ_at_once(&mut self, probe: &Probe, late: TextId) -> Result<TextId> {
        for letter in b"zq7".map(Unit::Byte) {
            if self.purpose.medium == Medium::AnyText
                && let Some((after, ending)) = self.after_unit(probe, letter, 0)?
                && let SearchOutcome::Found(rest) = self.search(after, ending, MOST_FRUITLESS)?
            {
                let early = self.prepend([letter].into_iter(), rest)?;
                if self.cost(early) < self.cost(late) {
                    return Ok(early);
                }
            }
        }
        Ok(late)
    }

    pub(super) fn is_plan(&self, ending: Ending) -> bool {
        let may_be_claimed = self.context.engines.finishing.is_contested
            && self.purpose.medium != Medium::Bytes
            && ending.text != TextId::EMPTY;
        ending.doubts == Doubts::NONE && self.cost(ending.text) != UNSPELLED && !may_be_claimed
    }

    fn search(
        &mut self,
        probe: Probe,
        ending: Ending,
        most_fruitless: usize,
    ) -> Result<SearchOutcome> {
        let record = self.notes.texts.length(ending.text);
        let start = Reached { probe, ending, from: None, units: 0, deviations: 0, moves: None };
        let (mut places, mut visited) = (Metered::<Vec<_>>::from(vec![start]), HashSet::default());
        let (estimate, task) = (estimate_of(record, 0), Task::FollowEnding);
        let first = Turn { is_astray: false, record, estimate, task, index: 0 };
        let mut tasks = BinaryHeap::from([Reverse(first)]);
        let (mut nearest, mut fruitless) = (record, 0);
        while let Some(Reverse(turn @ Turn { record, estimate, task, index, .. })) = tasks.pop() {
            self.budget.spend(WORK_PER_MOVE)?;
            if task == Task::FollowEnding && self.is_plan(places[index].ending) {
                return self.text_through(&places, index).map(SearchOutcome::Found);
            }
            let forced = self.forced_move(&places[index].probe);
            let unit = match task {
                Task::FollowEnding => forced.or_else(|| self.first_move(places[index].ending.text)),
                Task::TryAnother => self.next_move(&mut places[index])?,
            };
            if forced.is_none() && (task == Task::FollowEnding || unit.is_some()) {
                let estimate = estimate + u64::from(task == Task::FollowEnding);
                tasks.push(Reverse(Turn { estimate, task: Task::TryAnother, ..turn }));
            }
            let Some(unit) = unit else { continue };
            let to_go = self.notes.texts.length(places[index].ending.text);
            let Some((probe, ending)) = self.after_unit(&places[index].probe, unit, to_go)? else {
                continue;
            };
            let identity =
                |it: &Branch| (it.frame, it.lexeme.without_quota(), it.guard, it.stack.id());
            let identities: SmallVec<[_; 2]> = probe.branches.iter().map(identity).collect();
            if probe.ledger.is_empty() && !visited.insert(identities) {
                continue;
            }
            let (length, units) = (self.notes.texts.length(ending.text), places[index].units + 1);
            let deviations = match length < record || !probe.ledger.is_empty() {
                true => 0,
                false => places[index].deviations + u32::from(task == Task::TryAnother),
            };
            let (record, estimate) = (record.min(length), estimate_of(length, units));
            let returns = probe.branches.iter().map(|it| it.stack.width());
            // With no budget, to give up is to let a dead end pass, so that is put off.
            let may_give_up = self.purpose.medium != Medium::Bytes;
            fruitless += 1 + usize::from(may_give_up) * returns.sum::<usize>() / RETURNS_PER_PLACE;
            if record < nearest {
                (nearest, fruitless) = (record, 0);
            } else if fruitless > most_fruitless {
                return Ok(SearchOutcome::GaveUp);
            }
            let (is_astray, task) = (deviations > MOST_DEVIATIONS, Task::FollowEnding);
            tasks.push(Reverse(Turn { is_astray, record, estimate, task, index: places.len() }));
            places.push(Reached {
                probe,
                ending,
                from: Some((index, unit)),
                units,
                deviations,
                moves: None,
            });
        }
        Ok(SearchOutcome::Exhausted)
    }

    fn text_through(&mut self, places: &[Reached], last: usize) -> Result<TextId> {
        let steps = std::iter::successors(places[last].from, |&(before, _)| places[before].from);
        let backwards: Vec<_> = steps.map(|(_, unit)| unit).collect();
        self.prepend(backwards.into_iter().rev(), places[last].ending.text)
    }

    /// The probe after a unit, and the ending to follow from there, if it is live and has one.
    ///
    /// That is the best of those shorter than `to_go`, if any is. The best of all can lead in a circle:
    /// after the `<` of a closing tag that is one token, it is cheapest to begin the tag again.
    pub(super) fn after_unit(
        &mut self,
        probe: &Probe,
        unit: Unit,
        to_go: u32,
    ) -> Result<Option<(Probe, Ending)>> {
        let after = match unit {
            Unit::Byte(byte) => probe.live_after(self.parser, &[byte], self.budget)?,
            Unit::Token(token) => {
                let is_last =
                    self.purpose.medium != Medium::Bytes && self.context.end_tokens.contains(token);
                let after = self.position.probe_after(probe, token, self.context, self.budget)?;
                after.filter(|it| !is_last || self.parser.is_accepting(&it.branches))
            }
        };
        let Some(mut after) = after else { return Ok(None) };
        // A spelling has no more tokens than its text has units.
        if self.context.engines.has_quotas {
            self.parser.count_token(&mut after.branches, self.budget)?;
        }
        let endings: SmallVec<[Ending; 2]> = self.endings(&after)?.iter().map(|it| it.0).collect();
        let Some(&best) = endings.first() else { return Ok(None) };
        let is_nearer = |it: &Ending| {
            self.notes.texts.length(it.text) < to_go && self.cost(it.text) != UNSPELLED
        };
        let nearer = endings.iter().copied().find(is_nearer).filter(|_| !self.is_plan(best));
        Ok(Some((after, nearer.unwrap_or(best))))
    }

    pub(super) fn first_move(&self, text: TextId) -> Option<Unit> {
        match self.purpose.medium {
            Medium::SomeTexts => self.notes.texts.tokens(text).next().map(Unit::Token),
            Medium::Bytes | Medium::AnyText => self.notes.texts.units(text).next(),
        }
    }

    fn forced_move(&self, probe: &Probe) -> Option<Unit> {
        let byte = probe.ledger.forced_byte()?;
        let is_a_move = self.purpose.medium != Medium::SomeTexts
            && self.engine.vocab.held_bytes().contains(byte);
        is_a_move.then_some(Unit::Byte(byte))
    }

    fn next_move(&mut self, place: &mut Reached) -> Result<Option<Unit>> {
        if place.moves.is_none() {
            let mut first = self.parser.possible_bytes(&place.probe.branches, self.budget)?;
            // No place with a ledger is known to have been visited, and white space would multiply them.
            let is_space =
                |it: &(usize, Unit)| matches!(it.1, Unit::Byte(byte) if byte.is_ascii_whitespace());
            if !place.probe.ledger.is_empty() && place.from.as_ref().is_some_and(is_space) {
                first = first.iter().filter(|byte| !byte.is_ascii_whitespace()).collect();
            }
            let (all, context) = (self.moves(), self.context);
            self.budget.spend(all.len() / 8)?;
            let mut moves: Vec<_> =
                all.iter().rev().filter(|it| first.contains(it.0)).map(|it| it.1).collect();
            self.parser.for_each_token_set(&place.probe.branches, self.budget, |set| {
                moves.extend(context.plainest_of(set).map(Unit::Token))
            })?;
            place.moves = Some(moves);
        }
        Ok(place.moves.as_mut().and_then(Vec::pop))
    }

    /// Enough to write all that tokens can, with letters and digits first.
    pub(super) fn moves(&mut self) -> Arc<[(u8, Unit)]> {
        let (context, vocab, medium) = (self.context, &self.engine.vocab, self.purpose.medium);
        Arc::clone(self.notes.moves.get_or_insert_with(|| {
            let mut moves: Vec<_> =
                vocab.held_bytes().iter().map(|it| (it, Unit::Byte(it))).collect();
            if medium == Medium::SomeTexts {
                let alone: crate::util::ByteSet =
                    (0..=u8::MAX).filter(|&it| is_token(it, context)).collect();
                let is_needed =
                    |bytes: &[u8]| bytes.len() == 1 || bytes.iter().any(|&it| !alone.contains(it));
                let needed =
                    vocab.entries().filter(|&(id, bytes)| is_needed(bytes) && context.is_text(id));
                moves = needed.map(|(id, bytes)| (bytes[0], Unit::Token(id))).collect();
            }
            moves.sort_by_key(|(it, _)| {
                (!it.is_ascii_lowercase(), !it.is_ascii_digit(), !it.is_ascii_graphic())
            });
            moves.into()
        }))
    }
}

/// Ranks a place by the units that are left and those that led to it. The former count twice, so that a
/// way which works is followed before its rivals are tried.
fn estimate_of(left: u32, read: u32) -> u64 {
    2 * u64::from(left) + u64::from(read)
}
