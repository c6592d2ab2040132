//! What becomes of a guard over the lexemes of a terminal: over all of them, or over one that suits it.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::reader::{LettersByTarget, LexemeReader};
use super::{GuardId, Guards, SymbolUnit, TOO_DENSE, TerminalId};
use crate::error::Result;
use crate::lexer::Solver;
use crate::lexer::elimination::{self, TermEdge};
use crate::regex::{Regex, UNBOUNDED};
use crate::util::{Id, id, sort_distinct};

/// Once a witness is found, so many more readings are tried for one that kills the guard.
const MOST_TRIED_FOR_BETTER: usize = 32;

id! {
    /// A [`Passage`].
    pub(in crate::grammar) struct PassageId;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PassageKey {
    pub guard: GuardId,
    pub terminal: TerminalId,
    /// Whether the terminal's own longer matches are added to the guard.
    pub is_longest: bool,
}

/// The lexemes of a terminal that a guard allows, as an automaton.
pub(super) struct Passage {
    reader: LexemeReader,
    states: Vec<PassageState>,
    /// The guards that they leave. Sorted.
    exits: Vec<GuardId>,
}

struct PassageState {
    moves: LettersByTarget<usize>,
    /// What ends the lexeme from here, and the guard that is then left.
    exit: Option<(Regex, GuardId)>,
}

/// How far a witness is followed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::grammar) enum Until {
    LexemeEnds,
    /// If the guard dies before that, the result is [`GuardId::NONE`].
    GuardDies,
}

impl Guards {
    /// With `is_longest`, the guards that it leaves include the terminal's own longer matches.
    pub fn passage(
        &mut self,
        guard: GuardId,
        terminal: TerminalId,
        is_longest: bool,
    ) -> Result<PassageId> {
        let key = PassageKey { guard, terminal, is_longest };
        if let Some(known) = self.passages.get_index_of(&key) {
            return Ok(PassageId::new(known));
        }
        let (mut reader, mut states) = (LexemeReader::new(key, self)?, Vec::new());
        while let Some(reading) = reader.readings.get_index(states.len()) {
            let state = if reading.is_decided() {
                let exit = Some((reading.words.clone(), GuardId::NONE));
                PassageState { moves: Default::default(), exit }
            } else {
                let exit = reader.exit(states.len(), self)?.map(|it| (Regex::empty(), it));
                PassageState { moves: reader.moves(states.len(), self)?, exit }
            };
            self.passages.hold(
                size_of::<PassageState>() + 2 * state.moves.len() * size_of::<PassageState>(),
            );
            states.push(state);
        }
        let mut exits: Vec<_> = states.iter().filter_map(|it| Some(it.exit.as_ref()?.1)).collect();
        sort_distinct!(exits);
        let id =
            PassageId::new(self.passages.insert_full(key, Passage { reader, states, exits }).0);
        if !self.excepted(terminal).is_nothing() {
            self.drop_excepted_exits(id)?;
        }
        Ok(id)
    }

    /// The guards that the lexemes leave, in order.
    pub fn exits(&self, id: PassageId) -> &[GuardId] {
        &self.passages[id.index()].exits
    }

    /// The most symbols that any start of a lexeme needs to become one that leaves one of `exits`.
    pub fn farthest_from(&mut self, id: PassageId, exits: &[GuardId]) -> Result<u64> {
        let states = &self.passages[id.index()].states;
        let exits: HashSet<_> = exits.iter().copied().collect();
        let (mut sources, mut distances) = (vec![Vec::new(); states.len()], Vec::new());
        let mut pending = VecDeque::new();
        for (from, PassageState { moves, exit }) in states.iter().enumerate() {
            self.solver.budget.spend(1 + moves.len() / 2)?;
            moves.keys().for_each(|&to| sources[to].push(from));
            let is_wanted = exit.as_ref().is_some_and(|it| exits.contains(&it.1));
            distances.push(if is_wanted { 0 } else { UNBOUNDED });
            pending.extend(is_wanted.then_some(from));
        }
        while let Some(state) = pending.pop_front() {
            for &source in &sources[state] {
                if distances[source] == UNBOUNDED {
                    distances[source] = distances[state] + 1;
                    pending.push_back(source);
                }
            }
        }
        Ok(distances.into_iter().max().unwrap_or(0))
    }

    /// The lexemes that leave one of `exits`, over bytes.
    pub fn language(&mut self, id: PassageId, exits: &[GuardId]) -> Result<Regex> {
        let (key, passage) = self.passages.get_index(id.index()).expect("it was added");
        let (terminal, reader) = (&self.terminals[key.terminal.index()], &passage.reader);
        let (start, except) = (&reader.readings[0], self.excepted(key.terminal));
        let is_wanted = |it: &&(Regex, GuardId)| exits.binary_search(&it.1).is_ok();
        let wants_all = passage.states.iter().flat_map(|it| &it.exit).all(|it| is_wanted(&it));
        // The terminal's own term keeps its counts, and shares its scans.
        let words = if wants_all && !reader.has_lost_words {
            if except.is_nothing() {
                return Ok(terminal.bytes.clone());
            }
            start.words.clone()
        } else if wants_all && start.guard.rests.is_nothing() && !reader.has_lost_endings {
            start.words.clone().minus(start.guard.starts.clone().then(reader.unit.anything()))
        } else {
            let (mut edges, budget) = (Vec::new(), &mut self.solver.budget);
            for (from, PassageState { moves, exit }) in passage.states.iter().enumerate() {
                let ending = exit.as_ref().filter(is_wanted).map(|it| it.0.clone());
                edges.extend(ending.map(|label| TermEdge { from, label, to: None }));
                for (&to, runs) in moves {
                    edges.push(TermEdge {
                        from,
                        label: reader.letters.class(runs, budget)?,
                        to: Some(to),
                    });
                }
            }
            elimination::language(passage.states.len(), 0, edges, TOO_DENSE, budget)?
        };
        let words = words.minus(SymbolUnit::Scalar.convert(&except, reader.unit));
        let bytes = reader.unit.convert(&words, SymbolUnit::Byte);
        Solver::check_depth(&bytes).map(|()| bytes)
    }

    /// The guard that some lexeme leaves, if `guard` allows any. One that kills it is preferred.
    pub fn witness(
        &mut self,
        guard: GuardId,
        terminal: TerminalId,
        is_longest: bool,
        until: Until,
    ) -> Result<Option<GuardId>> {
        let key = PassageKey { guard, terminal, is_longest };
        if let Some(&known) = self.witnesses.get(&(key, until)) {
            return Ok(known);
        }
        let mut reader = LexemeReader::new(key, self)?;
        let (mut found, mut index, mut last) = (None, 0, usize::MAX);
        while let Some(reading) = reader.readings.get_index(index).filter(|_| index <= last) {
            let is_dead = reading.guard.is_dead();
            if is_dead && until == Until::GuardDies {
                found = Some(GuardId::NONE);
                break;
            }
            match reader.exit(index, self)? {
                exit @ Some(_) if is_dead => (found, last) = (exit, index),
                exit @ Some(_) if found.is_none() => {
                    (found, last) = (exit, reader.readings.len() + MOST_TRIED_FOR_BETTER);
                }
                _ => {}
            }
            reader.moves(index, self)?;
            index += 1;
        }
        self.witnesses.insert((key, until), found);
        Ok(found)
    }

    /// They are taken out at the end, since a list of keywords would multiply the states.
    fn excepted(&self, terminal: TerminalId) -> Regex {
        self.terminal(terminal).contest.as_ref().map_or_else(Regex::nothing, |it| it.except.clone())
    }

    fn drop_excepted_exits(&mut self, id: PassageId) -> Result<()> {
        let mut kept = Vec::new();
        for exit in self.exits(id).to_vec() {
            let language = self.language(id, &[exit])?;
            kept.extend(self.solver.is_inhabited(&language)?.then_some(exit));
        }
        self.passages[id.index()].exits = kept;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::Budget;

    #[test]
    fn lexemes_are_told_apart_by_the_guard_that_they_leave() {
        let mut guards = Guards::new(Budget::unlimited());
        let digits = |min, max| Regex::char_in(['0'..='9']).repeat(min, Some(max));
        let terminal = guards.add_terminal(digits(1, 500), None).unwrap();
        let passage = guards.passage(GuardId::NONE, terminal, true).unwrap();
        let &[none, digit] = guards.exits(passage) else { panic!("there are two guards") };
        assert_eq!(guards.language(passage, &[none]).unwrap(), digits(500, 500).utf8());
        assert_eq!(guards.language(passage, &[digit]).unwrap(), digits(1, 499).utf8());
        assert_eq!(guards.witness(digit, terminal, false, Until::GuardDies).unwrap(), None);
    }
}
