//! The stack walk: steps from each branch's lexeme downwards, until no suffix is left.

use smallvec::SmallVec;

use super::step::Input;
use super::write::Parts;
use super::{Engine, SuffixesId};
use crate::error::Result;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::parser::{Branch, Lexeme};
use crate::regex::Regex;
use crate::util::{Seen, sort_distinct};
use crate::vocab::TokenSet;

impl Engine {
    /// Writes all of `mask`, which has a bit for every token. After an error it is untouched.
    pub fn fill_mask(
        &self,
        branches: &[Branch],
        mask: &mut [u32],
        budget: &mut Budget,
    ) -> Result<()> {
        let mut guards: SmallVec<[_; 2]> = branches
            .iter()
            .map(|branch| branch.guard)
            .filter(|&guard| guard != LexState::DEAD)
            .collect();
        sort_distinct!(guards);
        let mut guarded = Vec::new();
        for guard in guards {
            let mut parts = Parts::default();
            self.walk(branches, guard, &mut parts, budget)?;
            guarded.push((parts, self.tokens_passing(guard, budget)?));
        }
        let mut parts = Parts::default();
        self.walk(branches, LexState::DEAD, &mut parts, budget)?;
        parts.write(mask, &self.unions);
        guarded.iter().for_each(|(parts, passing)| parts.add_within(passing, mask));
        Ok(())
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
            let input = match branch.lexeme {
                Lexeme::Between => Some(Input::Suffixes(SuffixesId::WHOLE)),
                Lexeme::Literal(range) => Some(Input::Literals(range)),
                Lexeme::Pattern(state, lexing) => {
                    let scanned = self.scan((state, Some(lexing), SuffixesId::WHOLE), budget)?;
                    parts.add(&[], &scanned.inside);
                    scanned.rest.map(Input::Suffixes)
                }
            };
            pending.extend(input.map(|input| (branch.frame, input, &branch.stack)));
        }
        let mut seen = Seen::new();
        while let Some((frame, input, stack)) = pending.pop() {
            let step = self.step(frame, input, budget)?;
            parts.add(&step.ids, &step.sets);
            for &(goal, rest) in &step.finished {
                for it in stack.returns(goal) {
                    budget.spend(1)?;
                    if seen.insert((it.frame, rest, it.below.id())) {
                        pending.push((it.frame, Input::Suffixes(rest), &it.below));
                    }
                }
            }
        }
        Ok(())
    }

    /// The tokens during which `guard` never accepts.
    fn tokens_passing(&self, guard: LexState, budget: &mut Budget) -> Result<&TokenSet> {
        let lexer = &self.parser.lexer;
        let anything = Regex::byte_in([0..=u8::MAX]).star();
        let passing = anything.clone().minus(lexer.get(guard).term().clone().then(anything));
        let scanned =
            self.scan((lexer.state_of(&passing, budget)?, None, SuffixesId::WHOLE), budget)?;
        Ok(&scanned.inside[0])
    }
}
