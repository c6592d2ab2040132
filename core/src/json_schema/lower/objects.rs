//! Objects: the keys that have a fixed order, and then the others.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Lowering;
use super::members::ObjectMembers;
use super::tail::{Slot, Tail};
use super::unordered::{Layer, Unordered};
use crate::error::Result;
use crate::grammar::{Atom, Rule, ShuffleKeys, StateId};
use crate::json_schema::KeyOrder;
use crate::json_schema::normal::{Condition, Layout, NameId, Object};
use crate::regex::UNBOUNDED;

/// A member whose key the schema spells out. It occurs at most once.
#[derive(Clone)]
pub(super) struct Named {
    pub name: NameId,
    pub required: bool,
    pub slot: Slot,
}

/// A state at which the members in a fixed order can end.
#[derive(Clone, Copy)]
pub(super) struct OrderedExit {
    pub state: StateId,
    pub after_member: bool,
    /// What the later members must satisfy.
    pub left: Condition,
}

/// The states of the keys in a fixed order. Each stands before a key, with a condition on what is left.
#[derive(Default)]
struct Ordered {
    /// For each that can follow a member, the state right after that member.
    after_member: IndexMap<StateId, StateId, RandomState>,
    /// For each from which all later keys can be left out, the condition then left.
    leavable: HashMap<StateId, Condition>,
}

impl Lowering<'_, '_> {
    pub(super) fn object(&mut self, rule: Rule, object: &Object) -> Result<()> {
        let opened = self.builder.step(rule.start, self.object_brackets().open);
        let (alternatives, layout) = (self.alternatives_of(object)?, object.layout.as_deref());
        for alternative in self.read_variants(opened, alternatives, layout, rule.end)? {
            let members = self.members(alternative, layout)?;
            self.read_members(opened, members, layout, rule.end)?;
        }
        Ok(())
    }

    /// Reads all that follows the opening brace.
    fn read_members(
        &mut self,
        opened: StateId,
        mut members: ObjectMembers,
        layout: Option<&Layout>,
        end: StateId,
    ) -> Result<()> {
        let fixed = self.in_fixed_order(&members, layout);
        let mut keys = self.shuffle_keys(&members.named[fixed..], layout);
        if fixed == 0 && !members.named.is_empty() {
            self.leave_most_to_shuffle(&mut members, &mut keys);
        }
        let (ordered, named) = members.named.split_at(fixed);
        let others: Vec<_> = members.others.into_iter().map(|other| other.slot).collect();
        let exits = self.ordered(opened, ordered, members.condition)?;
        if !named.is_empty() {
            return self.unordered(&exits, Unordered { named, others: &others, keys }, end);
        }
        let mut tail = Tail::new(vec![others.clone(), others], self.object_brackets(), end);
        for OrderedExit { state, after_member, left } in exits {
            let rest = self.tail(&mut tail, after_member.into(), left)?;
            self.builder.edge(state, Atom::EMPTY, rest);
        }
        Ok(())
    }

    /// How many of the named members, from the first on, come before all others and in their order.
    pub(super) fn in_fixed_order(&self, members: &ObjectMembers, layout: Option<&Layout>) -> usize {
        let is_all_declared = members.declared == members.named.len() && members.others.is_empty();
        let has_no_free_key = is_all_declared && members.named.iter().all(|it| it.required);
        let is_fixed = match self.options.key_order {
            KeyOrder::Declared => true,
            KeyOrder::Required => has_no_free_key,
            KeyOrder::Any => false,
        };
        if is_fixed && layout.is_some_and(|it| it.contested.is_empty()) {
            members.declared
        } else {
            0
        }
    }

    fn shuffle_keys(&self, named: &[Named], layout: Option<&Layout>) -> ShuffleKeys {
        let key = |member: &Named| Some((member.name, member.slot.lead?.key.symbol()?));
        let mut required: IndexMap<_, _, RandomState> =
            named.iter().filter(|member| member.required).filter_map(key).collect();
        let order = match (self.options.key_order, layout) {
            (KeyOrder::Required, Some(layout)) => layout.order_of(|it| required.contains_key(&it)),
            _ => Vec::new(),
        };
        let mut keys: Vec<_> = order.iter().filter_map(|it| required.swap_remove(it)).collect();
        let in_order = keys.len();
        keys.extend(required.into_values());
        ShuffleKeys { required: keys, in_order, ..Default::default() }
    }

    /// Takes `maxProperties` out of the condition, if it is sure to leave the object possible. It can
    /// be huge, and a shuffle keeps it without a state for each count.
    fn leave_most_to_shuffle(&mut self, members: &mut ObjectMembers, keys: &mut ShuffleKeys) {
        let mut conjuncts = self.schemas.algebra.conditions.conjuncts(members.condition).to_vec();
        let mut most = UNBOUNDED;
        conjuncts.retain(|&conjunct| {
            let bound = self.schemas.as_count(conjunct).filter(|count| count.min == 0);
            bound.inspect(|count| most = most.min(count.max)).is_none()
        });
        if most == UNBOUNDED {
            return;
        }
        let (rest, required) =
            (self.schemas.algebra.conditions.all(conjuncts), keys.required.len());
        let enough = match self.schemas.as_count(rest) {
            Some(count) => count.min.max(required as u64),
            None => self.most_members_needed(rest).saturating_add(members.named.len() as u64),
        };
        if most >= enough {
            (members.condition, keys.most_others) = (rest, Some(most - required as u64));
        }
    }

    /// Reads `members` in their order, leaving out any that may be.
    fn ordered(
        &mut self,
        opened: StateId,
        members: &[Named],
        condition: Condition,
    ) -> Result<Vec<OrderedExit>> {
        if members.is_empty() {
            return Ok(vec![OrderedExit { state: opened, after_member: false, left: condition }]);
        }
        let first = self.builder.step(opened, self.object_brackets().before_first());
        let Ordered { after_member, leavable } = self.ordered_states(first, members, condition)?;
        let exit = |state, after_member, before_key| {
            leavable.get(&before_key).map(|&left| OrderedExit { state, after_member, left })
        };
        let mut exits = Vec::from_iter(exit(opened, false, first));
        for (before_key, after) in after_member {
            self.builder.edge(after, self.object_brackets().comma, before_key);
            exits.extend(exit(after, true, before_key));
        }
        Ok(exits)
    }

    fn ordered_states(
        &mut self,
        first: StateId,
        members: &[Named],
        condition: Condition,
    ) -> Result<Ordered> {
        let mut ordered = Ordered::default();
        let mut skips = Vec::new();
        let (mut layer, mut next) = (Layer::from_iter([(condition, first)]), Layer::default());
        for member in members {
            for (condition, state) in layer.drain(..) {
                self.spend(8)?;
                for (tests, left) in
                    self.schemas.cases(condition, &member.slot.key, &member.slot.tests)?
                {
                    let before_next = self.state_in(&mut next, left);
                    let after = *ordered
                        .after_member
                        .entry(before_next)
                        .or_insert_with(|| self.builder.state());
                    self.member(state, &member.slot, &tests, after)?;
                }
                if let Some(left) = self.skip(condition, member)? {
                    let before_next = self.state_in(&mut next, left);
                    self.builder.edge(state, Atom::EMPTY, before_next);
                    skips.push((state, before_next));
                }
            }
            std::mem::swap(&mut layer, &mut next);
        }
        ordered.leavable.extend(layer.into_iter().map(|(condition, state)| (state, condition)));
        for (state, before_next) in skips.into_iter().rev() {
            if let Some(&left) = ordered.leavable.get(&before_next) {
                ordered.leavable.insert(state, left);
            }
        }
        Ok(ordered)
    }

    /// What is left of `condition` if `member` is absent, unless it cannot be.
    pub(super) fn skip(
        &mut self,
        condition: Condition,
        member: &Named,
    ) -> Result<Option<Condition>> {
        if member.required {
            return Ok(None);
        }
        Ok(Some(self.schemas.without(condition, member.name)?)
            .filter(|&left| left != Condition::FALSE))
    }
}
