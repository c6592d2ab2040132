//! Members that come in any order, as the paths of a [`Shuffle`].

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::objects::{Named, OrderedExit};
use super::tail::Slot;
use super::{Lowering, Notation};
use crate::error::Result;
use crate::grammar::{Atom, Shuffle, ShuffleKeys, StateId};
use crate::json_schema::normal::{Condition, Tests};

/// The states after some keys have been dealt with, by the condition that is left.
pub(super) type Layer = IndexMap<Condition, StateId, RandomState>;

/// The members that follow any in a fixed order.
pub(super) struct Unordered<'m> {
    pub named: &'m [Named],
    pub others: &'m [Slot],
    pub keys: ShuffleKeys,
}

impl Lowering<'_, '_> {
    pub(super) fn state_in(&mut self, layer: &mut Layer, condition: Condition) -> StateId {
        *layer.entry(condition).or_insert_with(|| self.builder.state())
    }

    /// Reads `members` and the closing brace from each of `exits`.
    pub(super) fn unordered(
        &mut self,
        exits: &[OrderedExit],
        members: Unordered,
        end: StateId,
    ) -> Result<()> {
        let starts = self.paths(exits, &members)?;
        let (brackets, keys) = (self.object_brackets(), Arc::new(members.keys));
        let separator = brackets.comma.symbol().expect("a comma matches some text");
        for &OrderedExit { state, after_member, left } in exits {
            // An empty shuffle would give an empty object two gaps of white space.
            if !after_member && keys.required.is_empty() && self.schemas.holds_at_end(left)? {
                self.builder.edge(state, brackets.close_empty, end);
            }
            let shuffle = Shuffle {
                paths: starts[&left],
                separator,
                separated_first: after_member || brackets.has_leading_comma,
                may_be_empty: after_member,
                keys: Arc::clone(&keys),
            };
            let full = self.builder.state();
            self.builder.shuffle(state, shuffle, full);
            self.builder.edge(full, brackets.close, end);
        }
        Ok(())
    }

    /// Paths of any number of the other members, then each named one at most once. Returns where they
    /// start for the condition of each exit.
    fn paths(&mut self, exits: &[OrderedExit], members: &Unordered) -> Result<Layer> {
        let paths = self.builder.rule();
        let mut starts: Layer = exits.iter().map(|it| (it.left, self.builder.state())).collect();
        let mut visited = 0;
        while let Some((&condition, &state)) = starts.get_index(visited) {
            visited += 1;
            for slot in members.others {
                self.unordered_member(state, condition, slot, &mut starts)?;
            }
        }
        let layer: Layer = starts
            .iter()
            .map(|(&condition, &state)| (condition, self.builder.step(state, Atom::EMPTY)))
            .collect();
        let layer = self.named_members(layer, members.named.iter())?;
        self.end_paths(layer, paths.end)?;
        Ok(starts)
    }

    /// Extends the paths that end in `layer` by each of `members`, or none where it may be absent.
    pub(super) fn named_members<'m>(
        &mut self,
        mut layer: Layer,
        members: impl Iterator<Item = &'m Named>,
    ) -> Result<Layer> {
        let mut next = Layer::default();
        for member in members {
            for (condition, state) in layer.drain(..) {
                self.unordered_member(state, condition, &member.slot, &mut next)?;
                if let Some(rest) = self.skip(condition, member)? {
                    let absent = self.state_in(&mut next, rest);
                    self.builder.edge(state, Atom::EMPTY, absent);
                }
            }
            std::mem::swap(&mut layer, &mut next);
        }
        Ok(layer)
    }

    /// Leads the paths that need no more members from `layer` to `end`.
    pub(super) fn end_paths(&mut self, layer: Layer, end: StateId) -> Result<()> {
        for (condition, state) in layer {
            if self.schemas.holds_at_end(condition)? {
                self.builder.edge(state, Atom::EMPTY, end);
            }
        }
        Ok(())
    }

    pub(super) fn unordered_member(
        &mut self,
        from: StateId,
        condition: Condition,
        slot: &Slot,
        next: &mut Layer,
    ) -> Result<()> {
        let lead = slot.lead.expect("an object's member has a key");
        for (tests, left) in self.schemas.cases(condition, &slot.key, &slot.tests)? {
            self.spend(16)?;
            let rest = match self.notation {
                Notation::Brackets => self.rest_of_member(lead.colon, &tests)?,
                Notation::RootTags | Notation::Tags => self.rest_in_tags(slot, &tests)?,
            };
            let (keyed, to) = (self.builder.step(from, lead.key), self.state_in(next, left));
            self.builder.edge(keyed, rest, to);
        }
        Ok(())
    }

    /// The rule for a colon and a value, which with the key identifies a member.
    fn rest_of_member(&mut self, colon: Atom, tests: &Tests) -> Result<Atom> {
        let alternatives = self.value(tests)?;
        let rule = self.after_key.entry((colon, alternatives)).or_insert_with_key(|(_, values)| {
            let rule = self.builder.rule();
            let before_value = self.builder.step(rule.start, colon);
            values.iter().for_each(|&atom| self.builder.edge(before_value, atom, rule.end));
            rule
        });
        Ok((*rule).into())
    }
}
