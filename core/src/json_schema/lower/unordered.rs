//! Members that come in any order, as the paths of a [shuffle](crate::grammar::Shuffle).

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Lowering;
use super::objects::Named;
use super::punctuation::Brackets;
use super::tail::Slot;
use crate::error::Result;
use crate::grammar::{Atom, Rule, StateId};
use crate::json_schema::normal::{Condition, Keys, Test, Tests};

/// The states after some keys have been dealt with, by the condition that is left.
pub(super) type Layer = IndexMap<Condition, StateId, RandomState>;

impl Lowering<'_, '_> {
    pub(super) fn state_in(&mut self, layer: &mut Layer, condition: Condition) -> StateId {
        *layer.entry(condition).or_insert_with(|| self.builder.state())
    }

    /// Paths of any number of `others`, then each of `named` at most once. Returns where they start
    /// for each of `conditions`.
    pub(super) fn unordered_members(
        &mut self,
        conditions: impl Iterator<Item = Condition>,
        others: &[Slot],
        named: &[Named],
    ) -> Result<Layer> {
        let paths = self.builder.rule();
        // The rule for a colon and a value, which with the key identifies a member.
        let mut rests = HashMap::default();
        let mut starts: Layer =
            conditions.map(|condition| (condition, self.builder.state())).collect();
        let mut visited = 0;
        while let Some((&condition, &state)) = starts.get_index(visited) {
            visited += 1;
            for slot in others {
                self.unordered_member(state, condition, slot, &mut starts, &mut rests)?;
            }
        }
        let mut layer: Layer = starts
            .iter()
            .map(|(&condition, &state)| (condition, self.builder.step(state, Atom::EMPTY)))
            .collect();
        for member in named {
            let mut next = Layer::default();
            for (&condition, &state) in &layer {
                self.unordered_member(state, condition, &member.slot, &mut next, &mut rests)?;
                if let Some(rest) = self.skip(condition, member)? {
                    let absent = self.state_in(&mut next, rest);
                    self.builder.edge(state, Atom::EMPTY, absent);
                }
            }
            layer = next;
        }
        self.end_paths(&layer, paths.end)?;
        Ok(starts)
    }

    fn unordered_member(
        &mut self,
        from: StateId,
        condition: Condition,
        slot: &Slot,
        next: &mut Layer,
        rests: &mut HashMap<Tests, Rule>,
    ) -> Result<()> {
        for (tests, left) in self.schemas.cases(condition, &slot.key, &slot.tests)? {
            self.spend(32)?;
            if !rests.contains_key(&tests) {
                let rest = self.builder.rule();
                self.member(rest.start, Some(Atom::EMPTY), &tests, rest.end)?;
                rests.insert(tests.clone(), rest);
            }
            let (keyed, to) = (
                self.builder.step(from, slot.terminal.expect("an object's member has a key")),
                self.state_in(next, left),
            );
            self.builder.edge(keyed, rests[&tests].into(), to);
        }
        Ok(())
    }

    pub(super) fn end_paths(&mut self, layer: &Layer, end: StateId) -> Result<()> {
        for (&condition, &state) in layer {
            if self.schemas.holds_at_end(condition)? {
                self.builder.edge(state, Atom::EMPTY, end);
            }
        }
        Ok(())
    }

    /// Closes a container right after its opening bracket if `condition` allows, and returns the
    /// condition for one with members. An empty shuffle would give it two gaps of white space.
    pub(super) fn close_if_empty(
        &mut self,
        opened: StateId,
        condition: Condition,
        brackets: Brackets,
        end: StateId,
    ) -> Result<Condition> {
        if !self.schemas.holds_at_end(condition)? {
            return Ok(condition);
        }
        self.builder.edge(opened, brackets.close_empty, end);
        let conditions = &mut self.schemas.algebra.conditions;
        let has_member = conditions.at_least(1, Keys::All, Test::ANY);
        Ok(conditions.all([condition, has_member]))
    }

    /// Reads the members of one of `paths` in any order, and the closing bracket.
    pub(super) fn shuffled(
        &mut self,
        from: StateId,
        paths: StateId,
        after_member: bool,
        brackets: Brackets,
        end: StateId,
    ) {
        let full = self.builder.state();
        self.builder.shuffle(from, paths, self.punctuation.comma, after_member, full);
        self.builder.edge(full, brackets.close, end);
    }
}
