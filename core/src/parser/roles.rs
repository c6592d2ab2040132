//! The parser's side of keys and items that must differ: it reports the [`Role`]s of the patterns that
//! begin, and can be told to begin none that follow such a value.

use super::{Branch, Parser};
use crate::error::Result;
use crate::grammar::{BareRole, Role, Supply};
use crate::limits::Budget;

/// The roles of the patterns that began with one byte, each with the least of their supplies.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Begun {
    pub key: Option<Supply>,
    pub after_key: Option<Supply>,
    pub set: Option<Supply>,
    pub after_item: bool,
    pub bare: Option<BareRole>,
}

impl Begun {
    #[inline]
    pub(super) fn add(&mut self, role: Role) {
        let (known, supply) = match role {
            Role::Plain | Role::MostTokens(_) => return,
            Role::AfterItem => return self.after_item = true,
            Role::Bare(bare) => {
                let supply = self.bare.map_or(bare.supply, |known| known.supply.min(bare.supply));
                return self.bare = Some(BareRole { supply, ..bare });
            }
            Role::Key(supply) => (&mut self.key, supply),
            Role::AfterKey(supply) => (&mut self.after_key, supply),
            Role::OpensSet(supply) => (&mut self.set, supply),
        };
        *known = Some(known.map_or(supply, |known| known.min(supply)));
    }
}

impl Role {
    pub(crate) fn can_follow_repeat(self) -> bool {
        !matches!(self, Self::AfterKey(_) | Self::AfterItem)
    }
}

impl Parser {
    /// Whether the text could go on, or end, if the lexeme of `branch` turned out to be a repeat.
    pub fn tolerates_repeat(&self, branch: &Branch, budget: &mut Budget) -> Result<bool> {
        let (mut tolerates, mut forbids) = (false, false);
        self.for_each_frame([branch].into_iter(), budget, |frame| {
            tolerates |= !frame.literals.is_empty() || !frame.tokens.is_empty();
            for shift in &frame.patterns {
                *(if shift.on.role.can_follow_repeat() { &mut tolerates } else { &mut forbids }) =
                    true;
            }
            frame.patterns.len()
        })?;
        Ok(tolerates || !forbids)
    }
}
