//! Lexemes that may take only so many tokens.
//!
//! A branch counts down the tokens of its own lexeme, and ends the lexeme when none is left. Masks then
//! offer only what follows it, so they need not know of the count.

use super::{Branches, Lexeme, Parser};
use crate::error::Result;
use crate::grammar::Role;
use crate::limits::Budget;
use crate::util::Seen;

/// How many more tokens may hold bytes of a lexeme, counting one that is being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Quota(u32);

impl Quota {
    pub const UNLIMITED: Self = Self(u32::MAX);

    #[inline]
    pub fn of(role: Role) -> Self {
        if let Role::MostTokens(count) = role { Self(count) } else { Self::UNLIMITED }
    }
}

impl Parser {
    /// Comes after each token. A lexeme whose quota runs out within a character may finish that.
    pub fn count_token(&self, branches: &mut Branches, budget: &mut Budget) -> Result<()> {
        for branch in branches.iter_mut() {
            let Lexeme::Pattern(state, lexing, Quota(left)) = branch.lexeme else { continue };
            let known = self.lexer.get(state);
            branch.lexeme = match left {
                u32::MAX => continue,
                2.. => Lexeme::Pattern(state, lexing, Quota(left - 1)),
                _ if known.is_accepting() => Lexeme::Between,
                _ => {
                    let rest = self.lexer.state_of(&known.term().clone().shortest(), budget)?;
                    Lexeme::Pattern(rest, lexing, Quota::UNLIMITED)
                }
            };
        }
        if branches.len() > 1 {
            keep_greatest_quotas(branches);
        }
        Ok(())
    }
}

/// A text that could begin anywhere would otherwise have a branch for each token so far.
fn keep_greatest_quotas(branches: &mut Branches) {
    let left = |lexeme| if let Lexeme::Pattern(.., Quota(left)) = lexeme { left } else { u32::MAX };
    branches.sort_by_key(|it| std::cmp::Reverse(left(it.lexeme)));
    let mut seen = Seen::new();
    branches
        .retain(|it| seen.insert((it.frame, it.lexeme.without_quota(), it.guard, it.stack.id())));
}

impl Lexeme {
    pub fn without_quota(self) -> Self {
        match self {
            Self::Pattern(state, lexing, _) => Self::Pattern(state, lexing, Quota::UNLIMITED),
            other => other,
        }
    }
}
