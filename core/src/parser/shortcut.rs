//! Text that only moves the branches within their lexemes, as most tokens do. Reading it needs no
//! stack, and no copy of the parse to fall back on.

use super::{Branch, Branches, Frame, Lexeme, LiteralRange, Parser, Quota};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::LexState;
use crate::limits::Budget;

/// Two branches are as common as one: a key may be a declared one, or any other.
const MOST_BRANCHES: usize = 2;

/// Some bytes, and the token that they are all of, if they are one.
type Text<'a> = (Option<u32>, &'a [u8]);

/// A lexeme that has outlasted some bytes.
struct Moved {
    lexeme: Lexeme,
    /// Whether it could also have ended before one of them.
    could_end: bool,
}

impl Parser {
    /// Reads a token if every branch's lexeme outlasts it, and nothing that may follow them can start
    /// in it. Otherwise it changes nothing.
    ///
    /// Free text can end before any byte. This looks at what follows once for the token and not once
    /// for each byte, which `benches/tool_calls.py` shows to be several times as fast.
    #[inline]
    pub fn try_advance_within_lexemes(
        &self,
        branches: &mut Branches,
        token: u32,
        bytes: &[u8],
        budget: &mut Budget,
    ) -> Result<bool> {
        if bytes.is_empty() || self.cfg.has_markers() {
            return Ok(false);
        }
        let has_exact_tokens = !self.cfg.token_sets().is_empty();
        self.move_within_lexemes(
            branches,
            (Some(token), bytes),
            budget,
            |branch, could_end, budget| {
                let could_take_token = has_exact_tokens && self.can_end_lexeme(branch);
                Ok((could_end || could_take_token)
                    && self.may_start_after(branch, token, bytes, budget)?)
            },
        )
    }

    /// Moves every branch within its lexeme, or none. `forks` is told whether a branch's lexeme could
    /// end on the way, and says whether that makes another branch.
    #[inline]
    pub(super) fn move_within_lexemes(
        &self,
        branches: &mut Branches,
        text: Text,
        budget: &mut Budget,
        forks: impl Fn(&Branch, bool, &mut Budget) -> Result<bool>,
    ) -> Result<bool> {
        let branches = &mut branches[..];
        if !(1..=MOST_BRANCHES).contains(&branches.len()) {
            return Ok(false);
        }
        let mut lexemes = [Lexeme::Between; MOST_BRANCHES];
        for (branch, lexeme) in branches.iter().zip(&mut lexemes) {
            match self.within_lexeme(branch, text, budget)? {
                Some(moved) if !forks(branch, moved.could_end, budget)? => *lexeme = moved.lexeme,
                _ => return Ok(false),
            }
        }
        branches.iter_mut().zip(lexemes).for_each(|(branch, lexeme)| branch.lexeme = lexeme);
        Ok(true)
    }

    /// `None` if the branch has a guard, or its lexeme does not outlast `bytes`.
    #[inline]
    fn within_lexeme(
        &self,
        branch: &Branch,
        (token, bytes): Text,
        budget: &mut Budget,
    ) -> Result<Option<Moved>> {
        match branch.lexeme {
            _ if branch.guard != LexState::DEAD => Ok(None),
            Lexeme::Between => Ok(None),
            Lexeme::Literal(range) => Ok(self.within_literals(branch, range, bytes)),
            Lexeme::Pattern(state, lexing, quota) => {
                if let Some(token) = token
                    && let Some(next) = self.lexer.leap(state, (token, bytes), budget)?
                {
                    let lexeme = Lexeme::Pattern(next, lexing, quota);
                    return Ok(Some(Moved { lexeme, could_end: false }));
                }
                self.within_pattern(state, lexing, quota, bytes, budget)
            }
        }
    }

    #[inline]
    fn within_literals(&self, branch: &Branch, range: LiteralRange, bytes: &[u8]) -> Option<Moved> {
        let frame = self.frame(branch.frame);
        let read = |range, &byte| match self.read_literals(frame, range, byte) {
            (None, rest) if !rest.is_empty() => Some(rest),
            _ => None,
        };
        let rest = bytes.iter().try_fold(range, read)?;
        Some(Moved { lexeme: Lexeme::Literal(rest), could_end: false })
    }

    #[inline]
    fn within_pattern(
        &self,
        mut state: LexState,
        lexing: Lexing,
        quota: Quota,
        bytes: &[u8],
        budget: &mut Budget,
    ) -> Result<Option<Moved>> {
        let (mut current, mut could_end) = (self.lexer.get(state), false);
        for &byte in bytes {
            let has_matched = current.is_accepting();
            let next = self.lexer.next(current, byte, budget)?;
            if next.is_dead_or_done() {
                return Ok(None);
            }
            if next != state {
                (state, current) = (next, self.lexer.get(next));
            }
            could_end |= has_matched && !(lexing == Lexing::Longest && current.is_accepting());
        }
        Ok(Some(Moved { lexeme: Lexeme::Pattern(state, lexing, quota), could_end }))
    }

    /// Whether what follows the branch's lexeme may be `token` as an exact one, or start with one of `bytes`.
    fn may_start_after(
        &self,
        branch: &Branch,
        token: u32,
        bytes: &[u8],
        budget: &mut Budget,
    ) -> Result<bool> {
        let mut may_start = false;
        self.for_each_frame([branch].into_iter(), budget, |frame| {
            may_start = may_start || self.may_start_in(frame, token, bytes);
            frame.tokens.len() + frame.patterns.len() * bytes.len() / 8
        })?;
        Ok(may_start)
    }

    fn may_start_in(&self, frame: &Frame, token: u32, bytes: &[u8]) -> bool {
        let may_start_with = |&byte: &u8| {
            let mut patterns = frame.patterns.iter().map(|shift| self.lexer.get(shift.on.state));
            frame.literal_starts.contains(byte)
                || patterns.any(|it| it.first_bytes().contains(byte))
        };
        frame.tokens.iter().any(|shift| self.cfg.token_set(shift.on).contains(token))
            || bytes.iter().any(may_start_with)
    }
}
