//! Bounds on the plans after a whole group of tokens.

use super::endings::{Doubts, Earlier, Ending};
use super::measures::TOKENS_FOR_FREE_VALUE;
use super::planner::{Medium, Planner};
use super::texts::{TextId, UNSPELLED};
use crate::error::Result;
use crate::grammar::{Length, Lexing};
use crate::lexer::{LexState, lengthening_bytes, may_need_other_bytes, slack_of_escapes};
use crate::mask::Group;
use crate::parser::{Lexeme, LiteralRange};
use crate::util::ByteSet;

/// A real stack may be merged with others, and its ending then joins the text above it differently.
const TOKENS_PER_PUSH: u64 = 2;

/// What holds of a lexeme wherever a token leaves it.
#[derive(Clone, Copy)]
pub(super) struct LexemeBounds {
    /// So many bytes finish it.
    slack: Length,
    /// So many do after a token that [is plain](is_plain).
    plain_slack: Length,
    lengthening: ByteSet,
}

/// What is known, without reading them, of the plans after a group's tokens in that reading.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prospect {
    Fits,
    Unknown,
    /// The ending alone is too long.
    Late,
}

/// Whether a token plainly ends between the characters of a JSON string, if it begins so or before it.
pub(super) fn is_plain(token: &[u8]) -> bool {
    token.iter().all(|&byte| byte.is_ascii() && byte != b'\\')
}

impl Planner<'_> {
    /// Whether the tokens of `group` have plans of at most `most` tokens.
    pub fn prospect(&mut self, group: &Group, most: u64) -> Result<Prospect> {
        let branch = &group.branch;
        if let Lexeme::Literal(range) = branch.lexeme {
            return self.prospect_in_literals(group, range, most);
        }
        let Some(rest) = self.after_frame(branch.frame, &branch.stack)? else {
            return Ok(Prospect::Unknown);
        };
        let Lexeme::Pattern(state, lexing, _) = branch.lexeme else {
            return Ok(self.prospect_of(group, Length::ZERO, rest, most));
        };
        let rest = rest.doubted(Doubts::JOIN.when(self.may_run_on(state, lexing, rest)?));
        let slack = self.outlook(state)?.slack;
        Ok(self.prospect_of(group, slack, rest, most))
    }

    /// Whether those tokens of `group` that [are plain](is_plain) are sure to fit.
    pub fn do_plain_tokens_fit(&mut self, group: &Group, most: u64) -> Result<bool> {
        let Lexeme::Pattern(state, lexing, _) = group.branch.lexeme else { return Ok(false) };
        let Some(rest) = self.after_frame(group.branch.frame, &group.branch.stack)? else {
            return Ok(false);
        };
        let rest = rest.doubted(Doubts::JOIN.when(self.may_run_on(state, lexing, rest)?));
        let slack = self.outlook(state)?.plain_slack;
        Ok(self.prospect_of(group, slack, rest, most) == Prospect::Fits)
    }

    fn prospect_in_literals(
        &mut self,
        group: &Group,
        range: LiteralRange,
        most: u64,
    ) -> Result<Prospect> {
        for index in range.start..range.end {
            if let Some((literal, rest)) = self.after_literal(&group.branch, index, range.read)?
                && self.prospect_of(group, Length::of(literal.len() as u64), rest, most)
                    == Prospect::Fits
            {
                return Ok(Prospect::Fits);
            }
        }
        // From a literal's start, the tokens may end anywhere in it.
        let ending = if range.read > 0 { self.ending(&group.branch)? } else { None };
        Ok(ending.map_or(Prospect::Unknown, |it| self.prospect_of(group, Length::ZERO, it, most)))
    }

    /// The prospect of tokens of `group` after which come at most so many `bytes`, and then `rest`.
    pub fn prospect_of(&self, group: &Group, bytes: Length, rest: Ending, most: u64) -> Prospect {
        let (past, ledger) = (group.past, &self.position.ledger);
        let is_bare = past.began_bare || ledger.has_bare_reader();
        let earlier = if past.ended_value { Earlier::Anything } else { self.earlier };
        let rest = rest.after_values(earlier).doubted(
            Doubts::JOIN.when(group.branch.guard != LexState::DEAD)
                + Doubts::SCARCE_VALUE.when(is_bare && self.purpose.medium != Medium::Bytes),
        );
        let pushed = Length::of(TOKENS_PER_PUSH).times(past.pushes.into());
        if bytes != Length::NEVER && self.most_tokens((bytes + pushed).get(), rest).get() <= most {
            Prospect::Fits
        } else if self.purpose.medium == Medium::AnyText && self.is_late(rest.text, most) {
            Prospect::Late
        } else {
            Prospect::Unknown
        }
    }

    /// Whether a text is known to take more than `most` tokens.
    pub fn is_late(&self, text: TextId, most: u64) -> bool {
        text == TextId::TOO_LONG
            || self.cost(text) != UNSPELLED && u64::from(self.cost(text)) > most
    }

    /// A bound on the plan for so many bytes and then an ending. Each doubt may call for a detour.
    pub fn most_tokens(&self, bytes: u64, rest: Ending) -> Length {
        let Doubts { joins, free_values, scarce_values, .. } = rest.doubts;
        match self.purpose.medium {
            Medium::Bytes if joins == 0 || rest.text == TextId::TOO_LONG => Length::ZERO,
            // The detour might need a byte that no token holds.
            _ if self.context.engines.finishing.has_gaps && rest.doubts != Doubts::NONE => {
                Length::NEVER
            }
            Medium::AnyText if self.cost(rest.text) != UNSPELLED => {
                let differing = self.measures.cost_of_differing(self.position.bytes_in_ledger());
                Length::of(bytes)
                    + Length::of(self.cost(rest.text).into())
                    + (self.measures.lengths.bounds.detour + Length::of(self.measures.run_out))
                        .times(joins.into())
                    + Length::of(TOKENS_FOR_FREE_VALUE).times(free_values.into())
                    + differing.times(scarce_values.into())
            }
            _ => Length::NEVER,
        }
    }

    /// Whether a lexeme that goes on from `state` might take in the start of `rest`.
    pub fn may_run_on(&mut self, state: LexState, lexing: Lexing, rest: Ending) -> Result<bool> {
        match self.notes.texts.first_byte(rest.text) {
            Some(next) if lexing == Lexing::Longest => {
                Ok(self.outlook(state)?.lengthening.contains(next))
            }
            _ => Ok(false),
        }
    }

    /// So many bytes finish the lexeme that the tokens of `group` end in.
    pub fn slack_of(&mut self, group: &Group) -> Result<Length> {
        match group.branch.lexeme {
            Lexeme::Pattern(state, ..) => Ok(self.outlook(state)?.slack),
            _ => Ok(Length::ZERO),
        }
    }

    fn outlook(&mut self, state: LexState) -> Result<LexemeBounds> {
        if let Some(&known) = self.notes.outlooks.get(&state) {
            return Ok(known);
        }
        let (lexer, held) = (&self.parser.lexer, self.engine.vocab.held_bytes());
        let term = lexer.get(state).term();
        let mut outlook = LexemeBounds {
            slack: Length::NEVER,
            plain_slack: Length::NEVER,
            lengthening: lengthening_bytes(term),
        };
        if !self.context.engines.finishing.has_gaps || !may_need_other_bytes(term, held) {
            let slack = lexer.slack(term, false, self.budget)?;
            outlook.slack = Length::of(slack).min(self.measures.slack);
            let plain = slack.saturating_sub(slack_of_escapes(term).unwrap_or(0));
            outlook.plain_slack = Length::of(plain).min(outlook.slack);
        }
        self.notes.outlooks.insert(state, outlook);
        Ok(outlook)
    }
}
