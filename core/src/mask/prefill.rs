//! Work done at compile time so that decoding does not meet it. None of it changes a mask.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::step::{StepInput, StepKey};
use super::{Allowed, Engine, SuffixesId};
use crate::error::Result;
use crate::grammar::{Lexing, LiteralId, Pattern, RuleId};
use crate::lexer::{General, LexState};
use crate::limits::Budget;
use crate::parser::{FrameId, LiteralRange};
use crate::util::{Metered, sort_distinct};

/// How many of a pattern's states are looked at, nearest its start first.
const STATES_PER_PATTERN: usize = 48;
/// Steps are planned until there are this many, and then made in parallel, a job at a time.
const STEPS_PER_ROUND: usize = 2048;
const STEPS_PER_JOB: usize = 96;

/// Optional keys have exponentially many orders, so after this many detours only the declared one is
/// followed. Filling the cache with the others made steps no quicker.
const MOST_DETOURS: usize = 24;

const WHOLE: StepInput = StepInput::Suffixes(SuffixesId::WHOLE);

/// What each of some patterns can leave of the vocabulary.
type Rests = HashMap<(LexState, Lexing), Vec<SuffixesId>>;

impl Engine {
    /// Scans the vocabulary from the states in which a pattern takes runs of characters. Those scans
    /// take up to milliseconds each, and are the worst that decoding can meet. Most grammars have no
    /// pattern that is new to the vocabulary, and then this costs a look-up for each.
    pub fn prefill_wide_scans(&self, budget: &mut Budget) -> Result<()> {
        struct Prefilled;
        let (lexer, cache, mut new) = (&self.parser.lexer, self.vocab.scans(), Vec::new());
        for Pattern { language, lexing, .. } in self.parser.cfg.patterns() {
            let general = General::of(language).map(|it| it.term);
            let language = general.as_deref().unwrap_or(language);
            if cache.noted::<Prefilled>(language.fingerprint(), self.whole()).is_none() {
                new.push((lexer.state_of(language, budget)?, *lexing));
            }
        }
        // The budget may not reach all, and these have the slowest first scans.
        new.sort_by_cached_key(|&(start, _)| !lexer.get(start).breadth().may_be_folded());
        for (start, lexing) in new {
            cache.note(lexer.get(start).term().fingerprint(), self.whole(), || {
                self.prefill_wide_scans_of(start, lexing, budget).map(|()| (Prefilled, 0))
            })?;
        }
        Ok(())
    }

    fn prefill_wide_scans_of(
        &self,
        start: LexState,
        lexing: Lexing,
        budget: &mut Budget,
    ) -> Result<()> {
        let lexer = &self.parser.lexer;
        self.visit_states_near(start, budget, |state, budget| {
            let is_folded = self.prefill_folding(state, budget)?;
            if is_folded || lexer.get(lexer.stand_in(state, budget)?).run_if(true).is_long() {
                self.prefill_scan(state, lexing, budget)?;
            }
            // Over a folded trie, the other states are quick to scan.
            Ok(if is_folded { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }

    /// Makes the mask after `text`, if a text can start so.
    pub fn prefill_mask_after(&self, text: &[u8], budget: &mut Budget) -> Result<()> {
        let mut branches = self.parser.start(budget)?;
        for &byte in text {
            self.parser.advance(&mut branches, byte, false, budget)?;
        }
        self.gather(&branches, &mut Allowed::default(), budget)
    }

    /// Scans the vocabulary from the patterns that can end a child, which finds the tokens that
    /// cross into its parent.
    pub fn prefill_boundary_scans(&self, budget: &mut Budget) -> Result<()> {
        self.rests_of(self.parser.cfg.last_patterns_of_children(), budget).map(drop)
    }

    /// Also makes the steps of what is left of those tokens, in each frame that it can come to.
    pub fn prefill_boundary_steps(&self, most_bytes: usize, budget: &mut Budget) -> Result<()> {
        let rests = self.rests_of(self.parser.cfg.last_patterns_of_children(), budget)?;
        self.follow(
            &rests,
            Agenda { rests_only: true, ..Agenda::default() },
            usize::MAX,
            most_bytes,
            budget,
        )
    }

    /// Makes the steps that decoding can need, nearest the start of the text first, for
    /// `most_rounds` or until the tables hold `most_bytes`.
    pub fn prefill_steps(
        &self,
        most_rounds: usize,
        most_bytes: usize,
        budget: &mut Budget,
    ) -> Result<()> {
        let rests = self.rests_of(self.parser.cfg.patterns().iter(), budget)?;
        self.follow(&rests, Agenda::default(), most_rounds, most_bytes, budget)
    }

    fn rests_of<'a>(
        &self,
        patterns: impl Iterator<Item = &'a Pattern>,
        budget: &mut Budget,
    ) -> Result<Rests> {
        let patterns: Vec<_> = patterns.map(|pattern| (pattern, OnceLock::new())).collect();
        budget.in_parallel(patterns.iter().collect(), |(pattern, result), budget| {
            let (start, mut rests) =
                (self.parser.lexer.state_of(&pattern.language, budget)?, Vec::new());
            self.visit_states_near(start, budget, |state, budget| {
                self.prefill_folding(state, budget)?;
                rests.extend(self.prefill_scan(state, pattern.lexing, budget)?);
                Ok(ControlFlow::Continue(()))
            })?;
            sort_distinct!(rests);
            result.get_or_init(|| ((start, pattern.lexing), rests));
            Ok(())
        })?;
        Ok(patterns.into_iter().filter_map(|(_, result)| result.into_inner()).collect())
    }

    fn follow(
        &self,
        rests: &Rests,
        mut agenda: Agenda,
        mut most_rounds: usize,
        most_bytes: usize,
        budget: &mut Budget,
    ) -> Result<()> {
        agenda.add_frame(self.parser.root_frame(budget)?);
        while most_rounds > 0 && self.bytes() < most_bytes && !agenda.is_done() {
            if let Some(frame) = agenda.frames.pop_front() {
                self.plan_successors(frame, rests, &mut agenda, budget)?;
            }
            if agenda.frames.is_empty() || agenda.steps.len() >= STEPS_PER_ROUND {
                let steps: Vec<_> =
                    agenda.steps.drain(..agenda.steps.len().min(STEPS_PER_ROUND)).collect();
                budget.in_parallel(steps.chunks(STEPS_PER_JOB).collect(), |job, budget| {
                    job.iter()
                        .try_for_each(|&(frame, input)| self.step(frame, input, budget).map(drop))
                })?;
                most_rounds -= 1;
                for (frame, input) in steps {
                    let finished = &self.step(frame, input, budget)?.finished;
                    finished.iter().for_each(|&(goal, rest)| agenda.add_finish(goal, rest));
                }
            }
        }
        Ok(())
    }

    fn plan_successors(
        &self,
        id: FrameId,
        rests: &Rests,
        agenda: &mut Agenda,
        budget: &mut Budget,
    ) -> Result<()> {
        let (parser, frame) = (&self.parser, self.parser.frame(id));
        // Stand-ins end the exploration of a counted repetition after one round.
        let reach = |next: Result<FrameId>, agenda: &mut Agenda, budget: &mut Budget| {
            parser.stand_in(next?, budget).inspect(|&next| agenda.add_frame(next))
        };
        parser.callee(frame, budget)?.into_iter().for_each(|callee| agenda.add_frame(callee));
        for call in frame.calls() {
            let after = reach(parser.shift(id, call, budget), agenda, budget)?;
            agenda.add_return(call.on, after);
        }
        for shift in &frame.tokens {
            reach(parser.shift(id, shift, budget), agenda, budget)?;
        }
        for shift in &frame.patterns {
            let after = reach(parser.shift(id, shift, budget), agenda, budget)?;
            rests
                .get(&(shift.on.state, shift.on.lexing))
                .into_iter()
                .flatten()
                .for_each(|&rest| agenda.add(after, StepInput::Suffixes(rest)));
        }
        // Literals are numbered as the source names them.
        let keys = frame.literals.iter().filter(|shift| parser.is_in_shuffle(shift));
        let first_key = keys.map(|shift| shift.on).min();
        for shift in &frame.literals {
            if Some(shift.on) != first_key && parser.is_in_shuffle(shift) {
                agenda.detours += 1;
                if agenda.detours > MOST_DETOURS {
                    continue;
                }
            }
            let after = reach(parser.shift(id, shift, budget), agenda, budget)?;
            if !agenda.rests_only {
                self.plan_within_literal(id, shift.on, after, agenda, budget)?;
            }
        }
        Ok(())
    }

    /// Plans the steps for each byte of a literal that leads from the frame `id` to `after`.
    fn plan_within_literal(
        &self,
        id: FrameId,
        literal: LiteralId,
        after: FrameId,
        agenda: &mut Agenda,
        budget: &mut Budget,
    ) -> Result<()> {
        let (frame, bytes) = (self.parser.frame(id), self.parser.cfg.literal(literal));
        let mut range = LiteralRange::all(frame);
        for &byte in bytes {
            budget.spend(1)?;
            range = self.parser.read_literals(frame, range, byte).1;
            if range.len() < 2 {
                break;
            }
            agenda.add(id, StepInput::Literals(range));
        }
        if let Entry::Vacant(unknown) = agenda.literal_rests.entry(literal) {
            let mut rests = Vec::new();
            for read in 1..bytes.len() as u32 {
                rests.extend(self.scan_literal((literal, read, SuffixesId::WHOLE), budget)?.rest);
            }
            unknown.insert(rests);
        }
        for rest in agenda.literal_rests[&literal].clone() {
            agenda.add(after, StepInput::Suffixes(rest));
        }
        Ok(())
    }

    /// Folds the vocabulary if `state` needs that, now or when its count runs low.
    fn prefill_folding(&self, state: LexState, budget: &mut Budget) -> Result<bool> {
        let lexer = &self.parser.lexer;
        let (state, stand_in) = (lexer.get(state), lexer.get(lexer.stand_in(state, budget)?));
        // Schemas bound most of their strings generously, and few texts come near the bound.
        let is_remote = || {
            !stand_in.breadth().may_be_folded()
                && state.classes().is_some_and(|classes| classes.are_closed())
        };
        let is_needed =
            state.breadth().may_be_folded() && !is_remote() && General::of(state.term()).is_none();
        Ok(is_needed && self.folded_for(state, self.whole(), budget)?.is_some())
    }

    fn prefill_scan(
        &self,
        state: LexState,
        lexing: Lexing,
        budget: &mut Budget,
    ) -> Result<Option<SuffixesId>> {
        let scanned = self.scan((state, lexing.into(), SuffixesId::WHOLE), budget)?;
        budget.spend(scanned.inside.bytes() / 64)?;
        Ok(scanned.rest)
    }

    /// Visits the states that printable ASCII and line breaks lead to from `start`, one for each
    /// stand-in.
    fn visit_states_near(
        &self,
        start: LexState,
        budget: &mut Budget,
        mut visit: impl FnMut(LexState, &mut Budget) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let lexer = &self.parser.lexer;
        let (mut states, mut stand_ins) = (vec![start], vec![lexer.stand_in(start, budget)?]);
        let mut visited = 0;
        while let Some(&state) = states.get(visited) {
            visited += 1;
            if visit(state, budget)?.is_break() {
                break;
            }
            if states.len() == STATES_PER_PATTERN {
                continue;
            }
            let (from, mut previous) = (lexer.get(state), LexState::DEAD);
            // Escapes are rare, and would crowd out the states that matter.
            for byte in (b' '..=b'~').chain([b'\n']).filter(|&byte| byte != b'\\') {
                let next = lexer.next(from, byte, budget)?;
                if std::mem::replace(&mut previous, next) == next {
                    continue;
                }
                let stand_in = lexer.stand_in(next, budget)?;
                if !next.is_dead_or_done()
                    && states.len() < STATES_PER_PATTERN
                    && !stand_ins.contains(&stand_in)
                {
                    states.push(next);
                    stand_ins.push(stand_in);
                }
            }
        }
        Ok(())
    }
}

/// The steps still to make. With no stack at hand, whatever a rule leaves goes to all its callers.
#[derive(Default)]
struct Agenda {
    /// Whether to leave out the steps on the whole vocabulary.
    rests_only: bool,
    /// How many keys have been met that are not the first of those that may come.
    detours: usize,
    /// Those whose successors are yet to be planned.
    frames: VecDeque<FrameId>,
    steps: VecDeque<StepKey>,
    planned: Metered<HashSet<StepKey>>,
    rules: HashMap<RuleId, RuleEnds>,
    /// What each literal can leave of the vocabulary, from any of its bytes on.
    literal_rests: HashMap<LiteralId, Vec<SuffixesId>>,
}

#[derive(Default)]
struct RuleEnds {
    returns: HashSet<FrameId>,
    rests: HashSet<SuffixesId>,
}

impl Agenda {
    fn is_done(&self) -> bool {
        self.frames.is_empty() && self.steps.is_empty()
    }

    fn add(&mut self, frame: FrameId, input: StepInput) {
        if self.planned.insert((frame, input)) {
            self.frames.extend((input == WHOLE).then_some(frame));
            self.steps.extend((input != WHOLE || !self.rests_only).then_some((frame, input)));
        }
    }

    fn add_frame(&mut self, frame: FrameId) {
        self.add(frame, WHOLE);
    }

    fn add_return(&mut self, rule: RuleId, frame: FrameId) {
        let ends = self.rules.entry(rule).or_default();
        if ends.returns.insert(frame) {
            let rests: Vec<_> = ends.rests.iter().copied().collect();
            rests.into_iter().for_each(|rest| self.add(frame, StepInput::Suffixes(rest)));
        }
    }

    fn add_finish(&mut self, rule: RuleId, rest: SuffixesId) {
        let ends = self.rules.entry(rule).or_default();
        if ends.rests.insert(rest) {
            let returns: Vec<_> = ends.returns.iter().copied().collect();
            returns.into_iter().for_each(|frame| self.add(frame, StepInput::Suffixes(rest)));
        }
    }
}
