//! Plans in which a lexeme would swallow what follows it, and so has to run on into one of its counts.
//!
//! Settling writes most such conditions into the rules. These are for the terminals where that was too
//! dear. A general search would try every other text of the same length first.

use foldhash::HashSet;

use super::endings::Ending;
use super::planner::Planner;
use super::search::WORK_PER_MOVE;
use super::texts::{TextId, Unit};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::LexState;
use crate::parser::Lexeme;
use crate::sequence::distinct::Probe;

/// A search for a way out meets at most so many states for each byte that the way may take.
const STATES_PER_BYTE: u64 = 8;
const WORK_PER_STATE: usize = 32;

/// What an open lexeme is filled with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Filling {
    /// The start of the ending, again and again. That is enough for a terminal of bounded length.
    Ending,
    /// A word that is searched for. In `\w+(\.\w{1,99})*`, letters alone never run out.
    Searched,
}

impl Planner<'_> {
    pub(super) fn run_out(&mut self, probe: &Probe, ending: Ending) -> Result<Option<TextId>> {
        match self.run_out_with(Filling::Ending, probe, ending)? {
            None => self.run_out_with(Filling::Searched, probe, ending),
            found => Ok(found),
        }
    }

    fn run_out_with(
        &mut self,
        filling: Filling,
        probe: &Probe,
        mut ending: Ending,
    ) -> Result<Option<TextId>> {
        let length = u64::from(self.notes.texts.length(ending.text));
        let added = self.measures.run_out.saturating_mul(ending.doubts.joins.into());
        let most = added.saturating_add(length).min(self.purpose.longest);
        let (mut probe, mut written, mut due) = (probe.clone(), Vec::new(), Vec::new());
        while !self.is_plan(ending) {
            self.budget.spend(WORK_PER_MOVE)?;
            if due.is_empty() && filling == Filling::Searched {
                let Some(way) = self.way_out(&probe)? else { return Ok(None) };
                due.extend(way.into_iter().rev().map(Unit::Byte));
            }
            let next = due.pop().or_else(|| self.first_move(ending.text));
            let Some(unit) = next.filter(|_| (written.len() as u64) < most) else {
                return Ok(None);
            };
            let to_go = self.notes.texts.length(ending.text);
            let Some(after) = self.after_unit(&probe, unit, to_go)? else { return Ok(None) };
            (probe, ending) = after;
            written.push(unit);
        }
        self.prepend(written.into_iter(), ending.text).map(Some)
    }

    /// The bytes that the open lexeme of the probe's best branch needs, if its ending is to follow.
    fn way_out(&mut self, probe: &Probe) -> Result<Option<Vec<u8>>> {
        let Some(&(_, branch)) = self.endings(probe)?.first() else { return Ok(None) };
        let Lexeme::Pattern(state, Lexing::Longest, _) = branch.lexeme else {
            return Ok(Some(Vec::new()));
        };
        match self.after_frame(branch.frame, &branch.stack)? {
            Some(rest) => self.word_before(state, rest.text),
            None => Ok(None),
        }
    }

    /// A word of `start` that `rest` does not lengthen. It goes depth first, since counts have to be filled.
    fn word_before(&mut self, start: LexState, rest: TextId) -> Result<Option<Vec<u8>>> {
        let longest = self.measures.run_out;
        let (mut word, mut seen) = (Vec::new(), HashSet::from_iter([start, LexState::DEAD]));
        // Each state with the length of the word before its last byte, and that byte.
        let mut pending = vec![(start, 0, None)];
        while let Some((state, before, byte)) = pending.pop() {
            word.truncate(before);
            word.extend(byte);
            if self.ends_before(state, rest)? {
                return Ok(Some(word));
            }
            if seen.len() as u64 > longest.saturating_mul(STATES_PER_BYTE) {
                break;
            }
            if (word.len() as u64) < longest {
                let new = self.new_states_after(state, &mut seen)?.into_iter().rev();
                pending.extend(new.map(|(byte, next)| (next, word.len(), Some(byte))));
            }
        }
        Ok(None)
    }

    /// Letters and digits come first. One byte beyond ASCII stands for all, or they would multiply the states.
    fn new_states_after(
        &mut self,
        state: LexState,
        seen: &mut HashSet<LexState>,
    ) -> Result<Vec<(u8, LexState)>> {
        self.budget.spend(WORK_PER_STATE)?;
        let (lexer, mut new, mut has_left_ascii) = (&self.parser.lexer, Vec::new(), false);
        for &(byte, _) in self.moves().iter() {
            if byte.is_ascii() || !has_left_ascii {
                let next = lexer.next(lexer.get(state), byte, self.budget)?;
                has_left_ascii |= !byte.is_ascii() && next != LexState::DEAD;
                new.extend(seen.insert(next).then_some((byte, next)));
            }
        }
        Ok(new)
    }

    /// Whether a lexeme in `state` has matched, and has no longer match within `rest`.
    fn ends_before(&mut self, mut state: LexState, rest: TextId) -> Result<bool> {
        let lexer = &self.parser.lexer;
        if !lexer.get(state).is_accepting() {
            return Ok(false);
        }
        for unit in self.notes.texts.units(rest) {
            let (Unit::Byte(byte), false) = (unit, state == LexState::DEAD) else { break };
            self.budget.spend(1)?;
            state = lexer.next(lexer.get(state), byte, self.budget)?;
            if lexer.get(state).is_accepting() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
