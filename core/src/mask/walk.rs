//! The stack walk: steps from each branch's lexeme downwards, until no suffix is left.

use smallvec::SmallVec;

use super::step::Input;
use super::write::{Allowed, Parts};
use super::{Engine, SuffixesId};
use crate::error::Result;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::parser::{Branch, Lexeme};
use crate::util::{Seen, sort_distinct};
use crate::vocab::TokenSet;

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
            let input = match branch.lexeme {
                Lexeme::Between => Some(Input::Suffixes(SuffixesId::WHOLE)),
                Lexeme::Literal(range) => Some(Input::Literals(range)),
                Lexeme::Pattern(state, lexing, _) => {
                    let scanned = self.scan((state, Some(lexing), SuffixesId::WHOLE), budget)?;
                    parts.add(&[], std::slice::from_ref(&scanned.inside), budget)?;
                    scanned.rest.map(Input::Suffixes)
                }
            };
            pending.extend(input.map(|input| (branch.frame, input, &branch.stack)));
        }
        let mut seen = Seen::new();
        while let Some((frame, input, stack)) = pending.pop() {
            let step = self.step(frame, input, budget)?;
            parts.add(&step.ids, &step.sets, budget)?;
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
        Ok(&self.scan((guard, None, SuffixesId::WHOLE), budget)?.inside)
    }
}
