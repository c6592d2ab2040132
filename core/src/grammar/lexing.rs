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
    /// The length of its longest lexeme, if [`settle`](super::settle()) may leave it a guard that only
    /// running into that bound can pass.
    pub fn long_bound(&self) -> Option<u64> {
        /// Settling writes out the guards of any shorter one.
        const SHORTEST_LONG: u64 = 32;
        let is_own = self.lexing == Lexing::Longest && self.contest.is_none() && !self.is_vouched;
        Some(self.language.facts().longest)
            .filter(|it| is_own && (SHORTEST_LONG..UNBOUNDED).contains(it))
    }
}

impl Pattern {
    pub(super) fn new(language: Regex, lexing: Lexing, role: Role) -> Self {
        let yields = lexing == Lexing::Auto;
        let lexing = if lexing == Lexing::Any { Lexing::Any } else { Lexing::Longest };
        Self { language, lexing, role, yields, is_vouched: false, contest: None }
    }
}
