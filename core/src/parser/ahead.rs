//! Questions about what lies just ahead of a parse. None of them changes it.

use super::{Branch, Frame, Lexeme, LiteralRange, Parser};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::util::{ByteSet, Seen, TokenRanges, sort_distinct};

/// The work of trying every byte in one lexer state.
const WORK_PER_STATE: usize = 32;

/// All that can be read next, guards aside.
#[derive(Default)]
pub(crate) struct Ahead<'a> {
    /// What is left of each literal.
    pub literals: Vec<&'a [u8]>,
    pub pattern_bytes: ByteSet,
    pub token_sets: Vec<&'a TokenRanges>,
}

impl Parser {
    /// Whether the text may end here.
    pub fn is_accepting(&self, branches: &[Branch]) -> bool {
        self.reduce(self.ended(branches))
            .any(|(frame, stack)| stack.is_empty() && !self.frame(frame).finished.is_empty())
    }

    /// Calls `each` with every set of exact tokens that can be read now.
    #[inline]
    pub fn for_each_token_set<'a>(
        &'a self,
        branches: &[Branch],
        budget: &mut Budget,
        mut each: impl FnMut(&'a TokenRanges),
    ) -> Result<()> {
        if self.cfg.token_sets().is_empty() {
            return Ok(());
        }
        self.for_each_frame(self.ended(branches), budget, |frame| {
            frame.tokens.iter().for_each(|shift| each(self.cfg.token_set(shift.on)));
            frame.tokens.len()
        })
    }

    /// Whether an atom that can take `token` now keeps it from being read as text.
    pub fn is_claimed(&self, branches: &[Branch], token: u32, budget: &mut Budget) -> Result<bool> {
        let claims = |set| self.cfg.wins_over_text(set) && self.cfg.token_set(set).contains(token);
        let mut is_claimed = false;
        self.for_each_frame(self.ended(branches), budget, |frame| {
            is_claimed |= frame.tokens.iter().any(|shift| claims(shift.on));
            frame.tokens.len()
        })?;
        Ok(is_claimed)
    }

    /// Calls `each` with every marker that can be reached now, and the guards on the way to it.
    pub fn for_each_marker(
        &self,
        branches: &[Branch],
        budget: &mut Budget,
        mut each: impl FnMut(u32, [LexState; 3]),
    ) -> Result<()> {
        for branch in self.ended(branches) {
            let longer = match branch.lexeme {
                Lexeme::Pattern(state, Lexing::Longest, _) => state,
                _ => LexState::DEAD,
            };
            self.for_each_frame([branch].into_iter(), budget, |frame| {
                frame.markers.iter().for_each(|&(id, own)| each(id, [branch.guard, longer, own]));
                frame.markers.len()
            })?;
        }
        Ok(())
    }

    pub fn ahead(&self, branches: &[Branch], budget: &mut Budget) -> Result<Ahead<'_>> {
        let (mut ahead, mut states) = (Ahead::default(), Vec::new());
        let rests = |frame: &Frame, range: LiteralRange| {
            let literals = frame.literals[range.start as usize..range.end as usize].iter();
            literals
                .map(|shift| &self.cfg.literal(shift.on)[range.read as usize..])
                .collect::<Vec<_>>()
        };
        for branch in branches {
            match branch.lexeme {
                Lexeme::Between => {}
                Lexeme::Literal(range) => {
                    budget.spend((range.end - range.start) as usize)?;
                    ahead.literals.extend(rests(self.frame(branch.frame), range))
                }
                Lexeme::Pattern(state, ..) => states.push(state),
            }
        }
        self.for_each_frame(self.ended(branches), budget, |frame| {
            ahead.literals.extend(rests(frame, LiteralRange::all(frame)));
            ahead.token_sets.extend(frame.tokens.iter().map(|shift| self.cfg.token_set(shift.on)));
            states.extend(frame.patterns.iter().map(|shift| shift.on.state));
            frame.literals.len() + frame.tokens.len() + frame.patterns.len()
        })?;
        sort_distinct!(states);
        budget.spend(WORK_PER_STATE * states.len())?;
        for state in states.into_iter().map(|state| self.lexer.get(state)) {
            for byte in state.first_bytes().iter() {
                if self.lexer.next(state, byte, budget)? != LexState::DEAD {
                    ahead.pattern_bytes.insert(byte);
                }
            }
        }
        Ok(ahead)
    }

    /// At least the bytes that `branches` can read next. It is far cheaper than [`Parser::ahead`].
    pub fn possible_bytes(&self, branches: &[Branch], budget: &mut Budget) -> Result<ByteSet> {
        let mut bytes = ByteSet::EMPTY;
        let next_in = |frame: &Frame, range: LiteralRange| -> ByteSet {
            let literals = frame.literals[range.start as usize..range.end as usize].iter();
            literals.map(|shift| self.cfg.literal(shift.on)[range.read as usize]).collect()
        };
        for branch in branches {
            match branch.lexeme {
                Lexeme::Between => {}
                Lexeme::Literal(range) => {
                    budget.spend((range.end - range.start) as usize / 8)?;
                    bytes |= next_in(self.frame(branch.frame), range);
                }
                Lexeme::Pattern(state, ..) => bytes |= *self.lexer.get(state).first_bytes(),
            }
        }
        self.for_each_frame(self.ended(branches), budget, |frame| {
            bytes |= frame.literal_starts;
            for shift in &frame.patterns {
                bytes |= *self.lexer.get(shift.on.state).first_bytes();
            }
            frame.patterns.len() / 8
        })?;
        Ok(bytes)
    }

    /// The branches whose lexeme can end here.
    pub(super) fn ended<'a>(&self, branches: &'a [Branch]) -> impl Iterator<Item = &'a Branch> {
        branches.iter().filter(|branch| self.can_end_lexeme(branch))
    }

    pub(super) fn can_end_lexeme(&self, branch: &Branch) -> bool {
        match branch.lexeme {
            Lexeme::Between => true,
            Lexeme::Literal(_) => false,
            Lexeme::Pattern(state, ..) => self.lexer.get(state).is_accepting(),
        }
    }

    /// Calls `each` with every frame that can read next, once `branches` have ended their lexemes.
    /// It returns the work that it did.
    pub(super) fn for_each_frame<'a, 'b>(
        &'a self,
        branches: impl Iterator<Item = &'b Branch>,
        budget: &mut Budget,
        mut each: impl FnMut(&'a Frame) -> usize,
    ) -> Result<()> {
        let mut branches = branches.peekable();
        let Some(first) = branches.next() else { return Ok(()) };
        // Each token of a raw string comes here, with one branch that only a closing tag can follow.
        let frame = self.frame(first.frame);
        if branches.peek().is_none() && frame.finished.is_empty() && frame.calls().is_empty() {
            return budget.spend(1 + each(frame));
        }
        let mut seen = Seen::new();
        for (frame, _) in self.reduce([first].into_iter().chain(branches)) {
            budget.spend(1)?;
            let callee = self.callee(self.frame(frame), budget)?;
            for id in [frame].into_iter().chain(callee).filter(|&id| seen.insert(id)) {
                budget.spend(each(self.frame(id)))?;
            }
        }
        Ok(())
    }
}
