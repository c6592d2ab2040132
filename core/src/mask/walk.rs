//! The stack walk: steps from each branch's lexeme downwards, until no suffix is left.

use smallvec::SmallVec;

use super::step::{self, StepInput};
use super::write::{Allowed, Parts};
use super::{Engine, SuffixesId};
use crate::error::Result;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::parser::{Branch, Lexeme};
use crate::util::{Seen, sort_distinct};
use crate::vocab::{ScanKind, TokenSet};

impl Engine {
    /// Adds to `allowed` the tokens that may follow `branches`, as text or as exact tokens.
    pub fn gather<'a>(
        &'a self,
        branches: &[Branch],
        allowed: &mut Allowed<'a>,
        budget: &mut Budget,
    ) -> Result<()> {
        let guards = branches.iter().map(|branch| branch.guard);
        let mut guards: SmallVec<[_; 2]> =
            guards.filter(|&guard| guard != LexState::DEAD).collect();
        sort_distinct!(guards);
        for guard in guards {
            let mut parts = Parts::default();
            self.walk(branches, guard, &mut parts, budget)?;
            allowed.guarded.push((parts, self.tokens_passing(guard, budget)?));
        }
        self.walk(branches, LexState::DEAD, &mut allowed.text, budget)?;
        allowed.barred = self.parser.cfg.barred_from_text();
        self.parser.for_each_token_set(branches, budget, |set| allowed.exact.push(set))
    }

    /// Gathers the tokens that the branches with this guard allow, the guard aside.
    fn walk<'a>(
        &'a self,
        branches: &[Branch],
        guard: LexState,
        parts: &mut Parts<'a>,
        budget: &mut Budget,
    ) -> Result<()> {
        let mut pending = SmallVec::<[_; 8]>::new();
        for branch in branches.iter().filter(|branch| branch.guard == guard) {
            let start = self.read_lexeme(branch, parts, budget)?;
            pending.extend(start.map(|(frame, input)| (frame, input, &branch.stack)));
        }
        let mut seen = Seen::new();
        while let Some((frame, input, stack)) = pending.pop() {
            let step = self.step(frame, input, budget)?;
            parts.add(&step.ids, &step.sets, budget)?;
            for &(goal, rest) in &step.finished {
                for it in stack.returns(goal) {
                    budget.spend(1)?;
                    if seen.insert((it.frame, rest, it.below.id())) {
                        pending.push((it.frame, StepInput::Suffixes(rest), &it.below));
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds the tokens that end in a branch's open terminal. Returns the step that reads on in the others.
    #[inline]
    fn read_lexeme<'a>(
        &'a self,
        &Branch { lexeme, frame, .. }: &Branch,
        parts: &mut Parts<'a>,
        budget: &mut Budget,
    ) -> Result<Option<step::StepKey>> {
        Ok(match lexeme {
            Lexeme::Between => Some((frame, StepInput::Suffixes(SuffixesId::WHOLE))),
            // A key is mostly told from the others by its first token, and then needs no step of its frame.
            Lexeme::Literal(range) if range.len() == 1 => {
                let shift = &self.parser.frame(frame).literals[range.start as usize];
                let scan = self.scan_literal((shift.on, range.read, SuffixesId::WHOLE), budget)?;
                parts.add(&scan.ids, &[], budget)?;
                let Some(rest) = scan.rest else { return Ok(None) };
                Some((self.parser.shift(frame, shift, budget)?, StepInput::Suffixes(rest)))
            }
            Lexeme::Literal(range) => Some((frame, StepInput::Literals(range))),
            Lexeme::Pattern(state, lexing, _) => {
                let scanned = self.scan((state, lexing.into(), SuffixesId::WHOLE), budget)?;
                parts.add(&[], std::slice::from_ref(&scanned.inside), budget)?;
                scanned.rest.map(|rest| (frame, StepInput::Suffixes(rest)))
            }
        })
    }

    /// The tokens during which `guard` never accepts.
    fn tokens_passing(&self, guard: LexState, budget: &mut Budget) -> Result<&TokenSet> {
        Ok(&self.scan((guard, ScanKind::Guard, SuffixesId::WHOLE), budget)?.inside)
    }
}
