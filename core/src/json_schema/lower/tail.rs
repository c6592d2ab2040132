//! The end of a container: members that may repeat, and the closing bracket.

use foldhash::HashMap;

use super::Lowering;
use super::cases::MemberKey;
use super::punctuation::Brackets;
use crate::error::Result;
use crate::grammar::{Atom, StateId};
use crate::json_schema::normal::{Condition, Tests};
use crate::regex::UNBOUNDED;

/// A count up to this is spelled out in states, which is quicker to parse than a loop.
const MOST_UNROLLED: u64 = 4;

/// A kind of member.
#[derive(Clone)]
pub(super) struct Slot {
    pub key: MemberKey,
    /// An array's items have none.
    pub lead: Option<KeyAndColon>,
    /// What its value must pass in any case.
    pub tests: Tests,
}

/// The terminals before a member's value.
#[derive(Clone, Copy)]
pub(super) struct KeyAndColon {
    pub key: Atom,
    pub colon: Atom,
}

/// The states that read the rest of one container.
pub(super) struct Tail {
    /// The kinds of member that may come first, second, and so on. The last entry is for all later
    /// members too, and is not the first.
    slots: Vec<Vec<Slot>>,
    brackets: Brackets,
    end: StateId,
    /// By the number of members read, as far as it matters, and the condition on the rest.
    states: HashMap<(usize, Condition), StateId>,
}

impl Tail {
    pub fn new(slots: Vec<Vec<Slot>>, brackets: Brackets, end: StateId) -> Self {
        Self { slots, brackets, end, states: HashMap::default() }
    }
}

impl Lowering<'_, '_> {
    /// The state that reads the rest of a container after `read` members.
    pub(super) fn tail(
        &mut self,
        tail: &mut Tail,
        read: usize,
        condition: Condition,
    ) -> Result<StateId> {
        let Tail { slots, brackets, end, states } = tail;
        let last = slots.len() - 1;
        let mut pending = Vec::new();
        let mut state_for = |this: &mut Self, pending: &mut Vec<_>, read: usize, condition| {
            *states.entry((read.min(last), condition)).or_insert_with_key(|&key| {
                let state = this.builder.state();
                pending.push((key, state));
                state
            })
        };
        let first = state_for(self, &mut pending, read, condition);
        while let Some(((read, condition), state)) = pending.pop() {
            self.spend(32)?;
            let is_large = |count: u64| count > MOST_UNROLLED && count != UNBOUNDED;
            let count = self
                .schemas
                .as_count(condition)
                .filter(|it| read == last && (is_large(it.min) || is_large(it.max)));
            if let Some(count) = count {
                let (item, full) = (self.builder.rule(), self.builder.state());
                let separated = self.builder.step(item.start, brackets.comma);
                for slot in &slots[last] {
                    self.member(separated, slot, &slot.tests, item.end)?;
                }
                self.builder.counted(state, item.into(), count, full);
                self.builder.edge(full, brackets.close, *end);
                continue;
            }
            if self.schemas.holds_at_end(condition)? {
                self.builder.edge(
                    state,
                    if read == 0 { brackets.close_empty } else { brackets.close },
                    *end,
                );
            }
            let separated = if read == 0 && !brackets.has_leading_comma {
                state
            } else {
                self.builder.step(state, brackets.comma)
            };
            for slot in &slots[read] {
                for (tests, rest) in self.schemas.cases(condition, &slot.key, &slot.tests)? {
                    let next = state_for(self, &mut pending, read + 1, rest);
                    self.member(separated, slot, &tests, next)?;
                }
            }
        }
        Ok(first)
    }
}
