//! Carries a parse over to a fresh parser for the same grammar, so that the old one can be freed.

use foldhash::HashMap;

use super::frame::Key;
use super::stack::{Return, Returns};
use super::{Branch, Branches, FrameId, Lexeme, Parser, Stack, StackId};
use crate::error::Result;
use crate::grammar::Label;
use crate::lexer::LexState;
use crate::limits::Budget;

impl Parser {
    /// The same parse as `branches`, which belong to `old`, in this parser's states and frames.
    pub fn adopt(
        &self,
        old: &Parser,
        branches: &[Branch],
        budget: &mut Budget,
    ) -> Result<Branches> {
        let stacks = [(None, Stack::default())].into_iter().collect();
        let mut migration = Migration { old, new: self, stacks, budget };
        branches.iter().map(|branch| migration.branch(branch)).collect()
    }
}

struct Migration<'a> {
    old: &'a Parser,
    new: &'a Parser,
    stacks: HashMap<StackId, Stack>,
    budget: &'a mut Budget,
}

impl Migration<'_> {
    fn branch(&mut self, branch: &Branch) -> Result<Branch> {
        Ok(Branch {
            lexeme: match branch.lexeme {
                Lexeme::Pattern(state, lexing) => Lexeme::Pattern(self.state(state)?, lexing),
                other => other,
            },
            frame: self.frame(branch.frame)?,
            stack: self.stack(&branch.stack)?,
            guard: self.state(branch.guard)?,
        })
    }

    fn state(&mut self, state: LexState) -> Result<LexState> {
        self.new.lexer.state_of(self.old.lexer.get(state).term(), self.budget)
    }

    fn frame(&mut self, frame: FrameId) -> Result<FrameId> {
        let mut key = self.old.frames.key(frame).clone();
        if let Key::Advanced { prediction, positions, .. } = &mut key {
            *prediction = prediction.map(|prediction| self.frame(prediction)).transpose()?;
            for position in positions.iter_mut() {
                if let Label::Shuffle(_) = self.old.cfg.edges(position.state)[0].label {
                    position.register =
                        self.new.shuffles.adopt(&self.old.shuffles, position.register);
                }
            }
            positions.sort_unstable();
        }
        self.new.intern(key, self.budget)
    }

    /// Rebuilds the nodes from the bottom up, in a loop, since the text decides how deep they go.
    fn stack(&mut self, top: &Stack) -> Result<Stack> {
        let mut pending = vec![(top, false)];
        while let Some((stack, below_done)) = pending.pop() {
            if self.stacks.contains_key(&stack.id()) {
                continue;
            }
            if !below_done {
                pending.push((stack, true));
                pending.extend(stack.all_returns().iter().map(|it| (&it.below, false)));
                continue;
            }
            let mut returns = Returns::new();
            for it in stack.all_returns() {
                let below = self.stacks[&it.below.id()].clone();
                returns.push(Return { goal: it.goal, frame: self.frame(it.frame)?, below });
            }
            self.stacks.insert(stack.id(), Stack::new(returns));
        }
        Ok(self.stacks[&top.id()].clone())
    }
}
