//! Steps: a frame run over a suffix set, through all that it pushes, until its goals are finished.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::{Engine, SuffixesId, literals};
use crate::error::Result;
use crate::grammar::RuleId;
use crate::limits::Budget;
use crate::parser::{FrameId, LiteralRange, PatternStart};
use crate::util::{Metered, Seen, meter, sort_distinct};
use crate::vocab::{Suffix, SuffixList, SuffixParts, TokenId, TokenSet, View};

/// A set this small is copied into a step's own list, which saves a mask the visit.
const MOST_COPIED: usize = 24;
/// Part-way through a literal, up to this many candidates are scanned and cached one by one. An object's
/// keys come again in each of its frames, but the values of a long list do not.
const MOST_OPEN_LITERALS_CACHED: usize = 64;
/// Repeats in a step's list are harmless, but ambiguity could multiply them from step to step.
const MOST_WITH_REPEATS: usize = 1024;

/// The work of visiting a frame, besides one unit for each of its patterns.
const WORK_PER_FRAME: usize = 4;
/// How many token IDs are copied for one unit of work, and how many pairs of sets are compared.
const IDS_PER_UNIT: usize = 8;
const COMPARISONS_PER_UNIT: usize = 64;

/// Where in a frame a step starts, and on what.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum StepInput {
    /// Between terminals.
    Suffixes(SuffixesId),
    /// Within some of its literals, on the whole vocabulary.
    Literals(LiteralRange),
}

pub(super) type StepKey = (FrameId, StepInput);

#[derive(Default)]
pub(super) struct Step {
    /// With `sets`, the tokens that end before the frame does.
    pub ids: SmallVec<[TokenId; 6]>,
    pub sets: SmallVec<[Arc<TokenSet>; 2]>,
    /// What is left of other tokens when each goal is finished.
    pub finished: SmallVec<[(RuleId, SuffixesId); 1]>,
}

impl Step {
    fn add(&mut self, sets: &[Arc<TokenSet>], budget: &mut Budget) -> Result<()> {
        budget.spend(sets.len() * (self.sets.len() + sets.len()) / COMPARISONS_PER_UNIT)?;
        for set in sets {
            if set.dense.is_empty() && set.listed.len() <= MOST_COPIED {
                self.ids.extend_from_slice(&set.listed);
            } else if !self.sets.iter().any(|known| Arc::ptr_eq(known, set)) {
                self.sets.push(Arc::clone(set));
            }
        }
        Ok(())
    }
}

/// A step in the making. It explores frames that began at one place, each on ever shorter suffixes.
struct DraftStep {
    key: StepKey,
    step: Step,
    pending: SmallVec<[StepKey; 8]>,
    seen: Seen<StepKey>,
    given: BTreeMap<FrameId, Given>,
}

/// The listed suffixes that a frame has been given. Few get a second list, so the first is only kept.
struct Given {
    first: Arc<SuffixList>,
    later: Metered<HashSet<Suffix>>,
}

impl DraftStep {
    fn new(key: StepKey) -> Self {
        Self {
            key,
            step: Step::default(),
            pending: SmallVec::from_slice(&[key]),
            seen: Seen::new(),
            given: BTreeMap::new(),
        }
    }

    fn reach(&mut self, frame: FrameId, suffixes: SuffixesId, engine: &Engine) {
        if self.seen.insert((frame, StepInput::Suffixes(suffixes)))
            && let Some(new) = self.not_yet_given(frame, suffixes, engine)
        {
            self.pending.push((frame, StepInput::Suffixes(new)));
        }
    }

    /// In a loop, each turn leaves nearly the list that the last did. Reading it all again would take
    /// a turn for each byte of the longest token.
    #[inline]
    fn not_yet_given(
        &mut self,
        frame: FrameId,
        suffixes: SuffixesId,
        engine: &Engine,
    ) -> Option<SuffixesId> {
        let parts = engine.parts(suffixes);
        let [list] = &parts.lists[..] else { return Some(suffixes) };
        let Some(Given { first, later }) = self.given.get_mut(&frame) else {
            self.given.insert(frame, Given { first: Arc::clone(list), later: Metered::default() });
            return Some(suffixes);
        };
        meter::work(list.suffixes().len() / 2);
        let new = list.suffixes().iter().filter(|&it| !first.contains(it) && later.insert(*it));
        let lists = Vec::from_iter(SuffixList::new(new.copied().collect()).map(Arc::new));
        engine.suffixes_of(SuffixParts { lists, ..parts.clone() })
    }
}

enum Explored {
    Done,
    /// Nothing was done, since this step must be made first.
    Needs(StepKey),
}

impl Engine {
    #[inline]
    pub(super) fn step(
        &self,
        frame: FrameId,
        input: StepInput,
        budget: &mut Budget,
    ) -> Result<&Step> {
        let key = (self.parser.stand_in(frame, budget)?, input);
        self.steps.get(&key).map_or_else(|| self.step_afresh(key, budget), Ok)
    }

    /// A step needs those of the predictions it pushes. They wait on a list and not on the native
    /// stack, since one token can push as many as it has bytes.
    #[cold]
    fn step_afresh(&self, key: StepKey, budget: &mut Budget) -> Result<&Step> {
        let mut draft = DraftStep::new(key);
        let mut waiting = Vec::new();
        loop {
            match draft.pending.pop() {
                Some(at) => {
                    if let Explored::Needs(needed) = self.explore(at, &mut draft, budget)? {
                        draft.pending.push(at);
                        waiting.push(std::mem::replace(&mut draft, DraftStep::new(needed)));
                    }
                }
                None => {
                    let step = self.record(draft.key, draft.step);
                    let Some(caller) = waiting.pop() else { return Ok(step) };
                    draft = caller;
                }
            }
        }
    }

    /// Adds one frame's part to the draft.
    fn explore(
        &self,
        (id, input): StepKey,
        draft: &mut DraftStep,
        budget: &mut Budget,
    ) -> Result<Explored> {
        let frame = self.parser.frame(id);
        let suffixes = match input {
            StepInput::Suffixes(suffixes) => suffixes,
            StepInput::Literals(range) => {
                self.explore_open_literals(id, range, draft, budget)?;
                return Ok(Explored::Done);
            }
        };
        budget.spend(WORK_PER_FRAME + frame.patterns.len())?;
        if let Some(callee) = self.parser.callee(frame, budget)? {
            let Some(called) = self.steps.get(&(callee, input)) else {
                return Ok(Explored::Needs((callee, input)));
            };
            self.return_from(called, id, draft, budget)?;
        }
        draft.step.finished.extend(frame.finished.iter().map(|&goal| (goal, suffixes)));
        self.explore_patterns(id, suffixes, draft, budget)?;
        if frame.literal_starts.intersects(self.first_bytes(suffixes)) {
            self.explore_literals(id, suffixes, draft, budget)?;
        }
        Ok(Explored::Done)
    }

    /// Takes the tokens that end within the rules that a frame calls, and goes on after each with the others.
    fn return_from(
        &self,
        called: &Step,
        id: FrameId,
        draft: &mut DraftStep,
        budget: &mut Budget,
    ) -> Result<()> {
        budget.spend(called.ids.len() / IDS_PER_UNIT)?;
        draft.step.ids.extend_from_slice(&called.ids);
        draft.step.add(&called.sets, budget)?;
        for &(goal, rest) in &called.finished {
            let call = self.parser.frame(id).call(goal);
            let call = call.expect("a callee's goals are the caller's calls");
            draft.reach(self.parser.shift(id, call, budget)?, rest, self);
        }
        Ok(())
    }

    fn explore_patterns(
        &self,
        id: FrameId,
        suffixes: SuffixesId,
        draft: &mut DraftStep,
        budget: &mut Budget,
    ) -> Result<()> {
        let parser = &self.parser;
        for shift in &parser.frame(id).patterns {
            let PatternStart { state: start, lexing, .. } = shift.on;
            if !parser.lexer.get(start).first_bytes().intersects(self.first_bytes(suffixes)) {
                continue;
            }
            let scan = self.scan((start, lexing.into(), suffixes), budget)?;
            draft.step.add(std::slice::from_ref(&scan.inside), budget)?;
            if let Some(rest) = scan.rest {
                draft.reach(parser.shift(id, shift, budget)?, rest, self);
            }
        }
        Ok(())
    }

    fn explore_open_literals(
        &self,
        id: FrameId,
        range: LiteralRange,
        draft: &mut DraftStep,
        budget: &mut Budget,
    ) -> Result<()> {
        match range.len() <= MOST_OPEN_LITERALS_CACHED {
            true => self.scan_literals(id, range, SuffixesId::WHOLE, draft, budget),
            false => self.match_literals(id, range, self.whole(), draft, budget),
        }
    }

    fn explore_literals(
        &self,
        id: FrameId,
        suffixes: SuffixesId,
        draft: &mut DraftStep,
        budget: &mut Budget,
    ) -> Result<()> {
        let (parser, frame, parts) = (&self.parser, self.parser.frame(id), self.parts(suffixes));
        if literals::are_scanned_singly(frame) {
            self.scan_literals(id, LiteralRange::all(frame), suffixes, draft, budget)?;
        } else {
            for view in self.set(suffixes).views_with(&frame.literal_starts, &self.vocab) {
                self.match_literals(id, LiteralRange::all(frame), view, draft, budget)?;
            }
        }
        for matches in self.match_literals_beside_views(parts, frame, budget)? {
            draft.step.add(&[matches.inside], budget)?;
            for (index, rest) in matches.rests {
                let rest = self.suffixes_of(rest).expect("there is an exit");
                draft.reach(parser.shift(id, &frame.literals[index], budget)?, rest, self);
            }
        }
        Ok(())
    }

    fn scan_literals(
        &self,
        id: FrameId,
        range: LiteralRange,
        suffixes: SuffixesId,
        draft: &mut DraftStep,
        budget: &mut Budget,
    ) -> Result<()> {
        let (parser, first) = (&self.parser, self.first_bytes(suffixes));
        budget.spend(range.len() / 2)?;
        for shift in &parser.frame(id).literals[range.start as usize..range.end as usize] {
            if suffixes == SuffixesId::WHOLE || first.contains(parser.cfg.literal(shift.on)[0]) {
                let scan = self.scan_literal((shift.on, range.read, suffixes), budget)?;
                draft.step.ids.extend_from_slice(&scan.ids);
                if let Some(rest) = scan.rest {
                    draft.reach(parser.shift(id, shift, budget)?, rest, self);
                }
            }
        }
        Ok(())
    }

    fn match_literals(
        &self,
        id: FrameId,
        range: LiteralRange,
        view: &View,
        draft: &mut DraftStep,
        budget: &mut Budget,
    ) -> Result<()> {
        let (parser, frame) = (&self.parser, self.parser.frame(id));
        self.for_each_literal_prefix((frame, range), view, budget, |prefix, budget| {
            draft.step.ids.extend_from_slice(view.trie.tokens_at(prefix.node));
            if let Some(index) = prefix.ended
                && let Some(rest) = self.suffixes_below(view, prefix.node)
            {
                draft.reach(parser.shift(id, &frame.literals[index], budget)?, rest, self);
            }
            Ok(())
        })
    }

    /// Merges each goal's suffix sets, so that the walk makes one step per frame below.
    pub(super) fn record(&self, key: StepKey, mut step: Step) -> &Step {
        sort_distinct!(step.finished);
        let merge = |group: &[(RuleId, SuffixesId)]| match group {
            [only] => *only,
            _ => {
                let mut parts = SuffixParts::default();
                group.iter().for_each(|&(_, rest)| parts.add(self.parts(rest)));
                (group[0].0, self.suffixes_of(parts).expect("no suffix set is empty"))
            }
        };
        if step.finished.len() > 1 {
            step.finished = step.finished.chunk_by(|a, b| a.0 == b.0).map(merge).collect();
        }
        if step.ids.len() > MOST_WITH_REPEATS {
            sort_distinct!(step.ids);
        }
        let bytes = step.ids.capacity() * size_of::<TokenId>();
        self.steps.insert(key, step, bytes).1
    }
}
