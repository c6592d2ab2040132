//! Commits that stay within a pattern although it could end on the way, as those in free text do.

use super::{Branch, Branches, Frame, Lexeme, LiteralRange, Parser};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::LexState;
use crate::limits::Budget;

impl Parser {
    /// Reads a token if the one branch's pattern outlasts it, and nothing that follows the pattern
    /// can start in it. Otherwise it changes nothing.
    ///
    /// This looks at what follows once for the token and not once for each byte, which
    /// `benches/tool_calls.py` shows to be several times as fast.
    pub fn try_advance_past_matches(
        &self,
        branches: &mut Branches,
        (token, bytes): (u32, &[u8]),
        budget: &mut Budget,
    ) -> Result<bool> {
        let [
            Branch {
                lexeme: Lexeme::Pattern(mut state, lexing, quota), guard: LexState::DEAD, ..
            },
        ] = branches[..]
        else {
            return Ok(false);
        };
        // Elsewhere `try_advance_within_lexeme` has already taken nearly all that this would.
        let is_worth_trying = lexing == Lexing::Any || !self.cfg.token_sets().is_empty();
        if !is_worth_trying || bytes.is_empty() || self.cfg.has_markers() {
            return Ok(false);
        }
        let mut could_end = false;
        for &byte in bytes {
            let current = self.lexer.get(state);
            could_end |= current.is_accepting();
            state = self.lexer.next(current, byte, budget)?;
            if state <= LexState::DONE {
                return Ok(false);
            }
        }
        let mut could_fork = false;
        if could_end {
            self.for_each_frame(branches.iter(), budget, |frame| {
                could_fork = could_fork || self.may_start_in(frame, token, bytes);
                frame.tokens.len() + frame.patterns.len() * bytes.len() / 8
            })?;
        }
        if !could_fork {
            branches[0].lexeme = Lexeme::Pattern(state, lexing, quota);
        }
        Ok(!could_fork)
    }

    fn may_start_in(&self, frame: &Frame, token: u32, bytes: &[u8]) -> bool {
        let may_start_with = |&byte: &u8| {
            let (ended, longer) = self.read_literals(frame, LiteralRange::all(frame), byte);
            let mut patterns = frame.patterns.iter().map(|shift| self.lexer.get(shift.on.state));
            ended.is_some()
                || !longer.is_empty()
                || patterns.any(|it| it.first_bytes().contains(byte))
        };
        frame.tokens.iter().any(|shift| self.cfg.token_set(shift.on).contains(token))
            || bytes.iter().any(may_start_with)
    }
}
