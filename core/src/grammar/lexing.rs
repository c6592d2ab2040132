//! A terminal that is a pattern, and where its lexemes end.

use std::sync::Arc;

use super::{Contest, Role};
use crate::regex::{Regex, UNBOUNDED};

/// Where the lexeme of a pattern may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lexing {
    /// Only where no longer piece of the text, from the same start, also matches the pattern.
    Longest,
    /// At any match.
    Any,
    /// As [`Longest`](Self::Longest), but at any match before a terminal that longest match would leave
    /// no way through to.
    Auto,
    /// Where the contextual lexer of Lark's LALR parser ends it, in competition with the other terminals
    /// that are expected there. Only a grammar in Lark's notation can be lexed so.
    Contextual,
}

/// A pattern's nonempty words, of which there is at least one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern {
    pub language: Regex,
    /// [`Lexing::Longest`] or [`Lexing::Any`]. The parser knows no other.
    pub lexing: Lexing,
    pub role: Role,
    /// Whether it is lexed as [`Lexing::Auto`].
    pub yields: bool,
    /// Whether it came with a child that is [sound](super::Cfg::vouched).
    pub is_vouched: bool,
    /// The parser never meets one: [`settle`](super::settle()) writes it into the rules.
    pub contest: Option<Arc<Contest>>,
}

impl Pattern {
    /// How far a lexeme may have to run on, if [`settle`](super::settle()) may leave it a guard that only
    /// running into a bound can pass. That is its own length, or else a count within it.
    pub fn long_bound(&self) -> Option<u64> {
        /// Settling writes out the guards of any shorter one.
        const SHORTEST_LONG: u64 = 32;
        let facts = self.language.facts();
        match facts.longest {
            _ if self.lexing != Lexing::Longest || self.contest.is_some() || self.is_vouched => {
                None
            }
            UNBOUNDED => {
                // It may have to finish one round of each count, and then fill another.
                let counted = Some(self.language.counted_symbols()).filter(|&it| it > 0)?;
                Some(counted.saturating_add(facts.shortest).saturating_mul(2))
            }
            longest => (longest >= SHORTEST_LONG).then_some(longest),
        }
    }

    /// Whether any of its lexemes can go on to one that no longer one starts with.
    pub fn can_always_run_out(&self) -> bool {
        self.language.facts().longest < UNBOUNDED && self.long_bound().is_some()
    }

    pub(super) fn new(language: Regex, lexing: Lexing, role: Role) -> Self {
        let yields = lexing == Lexing::Auto;
        let lexing = if lexing == Lexing::Any { Lexing::Any } else { Lexing::Longest };
        Self { language, lexing, role, yields, is_vouched: false, contest: None }
    }
}
