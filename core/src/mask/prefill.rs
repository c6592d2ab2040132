//! Work done at compile time so that decoding does not meet it. None of it changes a mask.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::step::Input;
use super::{Engine, SuffixesId};
use crate::error::Result;
use crate::grammar::{Lexing, RuleId};
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::parser::{FrameId, LiteralRange};

/// How many of a pattern's states are looked at, nearest its start first.
const STATES_PER_PATTERN: usize = 48;

impl Engine {
    /// Scans the vocabulary from the states in which a pattern takes runs of characters. Those scans
    /// take up to a millisecond each, and are the worst that decoding can meet.
    pub fn prefill_wide_scans(&self, budget: &mut Budget) -> Result<()> {
        let lexer = &self.parser.lexer;
        for pattern in self.parser.cfg.patterns() {
            for state in self.states_near(lexer.state_of(&pattern.language, budget)?, budget)? {
                if lexer.get(state).run_if(true).is_long() {
                    self.prefill_scan(state, pattern.lexing, budget)?;
                }
            }
        }
        Ok(())
    }

    /// Scans the vocabulary from the patterns that can end a child, which finds the tokens that
    /// cross into its parent.
    pub fn prefill_boundary_scans(&self, budget: &mut Budget) -> Result<()> {
        for (start, lexing) in self.boundary_patterns(budget)? {
            for state in self.states_near(start, budget)? {
                self.prefill_scan(state, lexing, budget)?;
            }
        }
        Ok(())
    }

    /// Also makes the steps of what is left of those tokens, in each frame that it can come to.
    pub fn prefill_boundary_steps(&self, most_bytes: usize, budget: &mut Budget) -> Result<()> {
        let only_after = Some(self.boundary_patterns(budget)?);
        self.follow(Plan { only_after, ..Plan::default() }, most_bytes, budget)
    }

    /// Makes the steps that decoding can need, nearest the start of the text first, until the
    /// tables hold `most_bytes`.
    pub fn prefill_steps(&self, most_bytes: usize, budget: &mut Budget) -> Result<()> {
        self.follow(Plan::default(), most_bytes, budget)
    }

    fn boundary_patterns(&self, budget: &mut Budget) -> Result<HashSet<(LexState, Lexing)>> {
        let patterns = self.parser.cfg.last_patterns_of_children();
        patterns
            .map(|it| Ok((self.parser.lexer.state_of(&it.language, budget)?, it.lexing)))
            .collect()
    }

    fn follow(&self, mut plan: Plan, most_bytes: usize, budget: &mut Budget) -> Result<()> {
        plan.add(self.parser.root_frame(budget)?, Input::Suffixes(SuffixesId::WHOLE));
        while let Some((frame, input)) =
            plan.pending.pop_front().filter(|_| self.bytes() < most_bytes)
        {
            let is_leftover = matches!(input, Input::Suffixes(it) if it != SuffixesId::WHOLE);
            if is_leftover || plan.only_after.is_none() {
                for &(goal, rest) in &self.step(frame, input, budget)?.finished {
                    plan.add_finish(goal, rest);
                }
            }
            if input == Input::Suffixes(SuffixesId::WHOLE) {
                self.plan_successors(frame, &mut plan, budget)?;
            }
        }
        Ok(())
    }

    fn plan_successors(&self, id: FrameId, plan: &mut Plan, budget: &mut Budget) -> Result<()> {
        let (parser, frame) = (&self.parser, self.parser.frame(id));
        let whole = Input::Suffixes(SuffixesId::WHOLE);
        // Stand-ins end the exploration of a counted repetition after one round.
        let stand_in = |next: Result<FrameId>, budget: &mut Budget| parser.stand_in(next?, budget);
        if let Some(callee) = parser.callee(frame, budget)? {
            plan.add(callee, whole);
        }
        for call in frame.calls() {
            let after = stand_in(parser.shift(id, call, budget), budget)?;
            plan.add(after, whole);
            plan.add_return(call.on, after);
        }
        for shift in &frame.literals {
            plan.add(stand_in(parser.shift(id, shift, budget), budget)?, whole);
            let mut range = LiteralRange::all(frame);
            for &byte in parser.cfg.literal(shift.on) {
                budget.spend(1)?;
                range = parser.read_literals(frame, range, byte).1;
                if !range.is_empty() {
                    plan.add(id, Input::Literals(range));
                }
            }
        }
        for shift in &frame.tokens {
            plan.add(stand_in(parser.shift(id, shift, budget), budget)?, whole);
        }
        for shift in &frame.patterns {
            let after = stand_in(parser.shift(id, shift, budget), budget)?;
            plan.add(after, whole);
            if plan.only_after.as_ref().is_some_and(|patterns| !patterns.contains(&shift.on)) {
                continue;
            }
            if let Entry::Vacant(entry) = plan.rests.entry(shift.on) {
                let rests = entry.insert(Vec::new());
                for state in self.states_near(shift.on.0, budget)? {
                    rests.extend(self.prefill_scan(state, shift.on.1, budget)?);
                }
            }
            for rest in plan.rests[&shift.on].clone() {
                plan.add(after, Input::Suffixes(rest));
            }
        }
        Ok(())
    }

    /// Decoding does not pay for the nodes that a scan visits, but prefilling must end somewhere.
    fn prefill_scan(
        &self,
        state: LexState,
        lexing: Lexing,
        budget: &mut Budget,
    ) -> Result<Option<SuffixesId>> {
        let scanned = self.scan((state, Some(lexing), SuffixesId::WHOLE), budget)?;
        budget.spend(scanned.inside[0].bytes() / 4)?;
        Ok(scanned.rest)
    }

    /// Stand-ins of the states that printable ASCII and line breaks lead to from `start`.
    fn states_near(&self, start: LexState, budget: &mut Budget) -> Result<Vec<LexState>> {
        let lexer = &self.parser.lexer;
        let mut states = vec![lexer.stand_in(start, budget)?];
        let mut visited = 0;
        while let Some(&state) = states.get(visited) {
            visited += 1;
            // Escapes are rare, and would crowd out the states that matter.
            for byte in (b' '..=b'~').chain([b'\n']).filter(|&byte| byte != b'\\') {
                let next = lexer.stand_in(lexer.next(lexer.get(state), byte, budget)?, budget)?;
                if next > LexState::DONE
                    && states.len() < STATES_PER_PATTERN
                    && !states.contains(&next)
                {
                    states.push(next);
                }
            }
        }
        Ok(states)
    }
}

/// The steps still to make. With no stack at hand, whatever a rule leaves goes to all its callers.
#[derive(Default)]
struct Plan {
    /// If set, steps are made only on what these patterns leave.
    only_after: Option<HashSet<(LexState, Lexing)>>,
    pending: VecDeque<(FrameId, Input)>,
    planned: HashSet<(FrameId, Input)>,
    /// What each pattern can leave of the vocabulary.
    rests: HashMap<(LexState, Lexing), Vec<SuffixesId>>,
    rules: HashMap<RuleId, RuleEnds>,
}

#[derive(Default)]
struct RuleEnds {
    returns: HashSet<FrameId>,
    rests: HashSet<SuffixesId>,
}

impl Plan {
    fn add(&mut self, frame: FrameId, input: Input) {
        if self.planned.insert((frame, input)) {
            self.pending.push_back((frame, input));
        }
    }

    fn add_return(&mut self, rule: RuleId, frame: FrameId) {
        let ends = self.rules.entry(rule).or_default();
        if ends.returns.insert(frame) {
            let rests: Vec<_> = ends.rests.iter().copied().collect();
            rests.into_iter().for_each(|rest| self.add(frame, Input::Suffixes(rest)));
        }
    }

    fn add_finish(&mut self, rule: RuleId, rest: SuffixesId) {
        let ends = self.rules.entry(rule).or_default();
        if ends.rests.insert(rest) {
            let returns: Vec<_> = ends.returns.iter().copied().collect();
            returns.into_iter().for_each(|frame| self.add(frame, Input::Suffixes(rest)));
        }
    }
}
