//! Objects: the declared keys in order, and then the others.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::Lowering;
use super::cases::{Key, Split};
use super::tail::{Slot, Tail};
use super::unordered::Layer;
use crate::error::Result;
use crate::grammar::{Atom, Rule, StateId};
use crate::json_schema::KeyOrder;
use crate::json_schema::normal::{
    Condition, Keys, KeysId, Layout, Leaf, NameId, Object, Test, Tests,
};
use crate::regex::Regex;
use crate::util::sort_distinct;

/// A member whose key the schema spells out. It occurs at most once.
pub(super) struct Named {
    pub name: NameId,
    pub required: bool,
    pub slot: Slot,
}

/// What each kind of member must satisfy by itself, and what they must satisfy together.
struct Members {
    ordered: Vec<Named>,
    /// These follow the ordered ones, mixed with the others.
    unordered: Vec<Named>,
    others: Vec<Slot>,
    condition: Condition,
}

/// The states of the declared keys. Each stands before a key, with a condition on what is left.
#[derive(Default)]
struct Declared {
    /// For each that can follow a member, the state right after that member.
    after_member: IndexMap<StateId, StateId, RandomState>,
    /// For each from which all later declared keys can be left out, the condition then left.
    leavable: HashMap<StateId, Condition>,
}

impl Lowering<'_, '_> {
    pub(super) fn object(&mut self, rule: Rule, object: &Object) -> Result<()> {
        let layout = object.layout.as_deref();
        let condition = match layout {
            Some(layout) if !self.options.additional_properties && !layout.covers_others => {
                self.closed(object.condition, layout)
            }
            _ => object.condition,
        };
        let opened = self.builder.step(rule.start, self.punctuation.object.open);
        for alternative in self.schemas.simplified(condition)? {
            let members = self.members(alternative, layout)?;
            self.read_members(opened, members, rule.end)?;
        }
        Ok(())
    }

    /// `condition`, with no keys but those that `layout` declares and those that it may require.
    fn closed(&mut self, condition: Condition, layout: &Layout) -> Condition {
        let conditions = &self.schemas.algebra.conditions;
        let wanted = conditions.leaves(condition).into_iter().filter(|leaf| !leaf.is_negated());
        let wanted = wanted.filter_map(|leaf| self.schemas.named_test(conditions.as_leaf(leaf)?));
        let required = wanted.filter(|&(_, test)| test == Test::ANY).map(|(name, _)| name);
        let mut names: Vec<_> = required.chain(layout.declared.iter().copied()).collect();
        sort_distinct!(names);
        let others = Regex::any_text().minus(Regex::union(layout.patterns.iter().cloned()));
        let conditions = &mut self.schemas.algebra.conditions;
        let no_others = conditions.each(Keys::Matching(others, names.into()), Test::NONE);
        conditions.all([condition, no_others])
    }

    /// Reads all that follows the opening brace.
    fn read_members(&mut self, opened: StateId, members: Members, end: StateId) -> Result<()> {
        let Members { ordered, unordered, others, condition } = members;
        let brackets = self.punctuation.object;
        let first = self.builder.step(opened, Atom::EMPTY);
        let Declared { after_member, leavable } = self.declared(first, &ordered, condition)?;

        let mut exits = Vec::from_iter(leavable.get(&first).map(|&left| (opened, false, left)));
        for (&before_key, &after) in &after_member {
            self.builder.edge(after, self.punctuation.comma, before_key);
            exits.extend(leavable.get(&before_key).map(|&left| (after, true, left)));
        }
        if unordered.is_empty() {
            let mut tail = Tail::new(vec![others.clone(), others], brackets, end);
            for (state, after_member, left) in exits {
                let rest = self.tail(&mut tail, after_member.into(), left)?;
                self.builder.edge(state, Atom::EMPTY, rest);
            }
        } else {
            if let Some((_, false, left)) = exits.first_mut()
                && !unordered.iter().any(|member| member.required)
            {
                *left = self.close_if_empty(opened, *left, brackets, end)?;
            }
            let paths =
                self.unordered_members(exits.iter().map(|&(.., left)| left), &others, &unordered)?;
            for (state, after_member, left) in exits {
                self.shuffled(state, paths[&left], after_member, brackets, end);
            }
        }
        Ok(())
    }

    fn declared(
        &mut self,
        first: StateId,
        members: &[Named],
        condition: Condition,
    ) -> Result<Declared> {
        let mut declared = Declared::default();
        let mut skips = Vec::new();
        let (mut layer, mut next) = (Layer::from_iter([(condition, first)]), Layer::default());
        for member in members {
            for (condition, state) in layer.drain(..) {
                self.spend(8)?;
                for (tests, left) in
                    self.schemas.cases(condition, &member.slot.key, &member.slot.tests)?
                {
                    let before_next = self.state_in(&mut next, left);
                    let after = *declared
                        .after_member
                        .entry(before_next)
                        .or_insert_with(|| self.builder.state());
                    self.member(state, member.slot.terminal, &tests, after)?;
                }
                if let Some(left) = self.skip(condition, member)? {
                    let before_next = self.state_in(&mut next, left);
                    self.builder.edge(state, Atom::EMPTY, before_next);
                    skips.push((state, before_next));
                }
            }
            std::mem::swap(&mut layer, &mut next);
        }
        declared.leavable.extend(layer.into_iter().map(|(condition, state)| (state, condition)));
        for (state, before_next) in skips.into_iter().rev() {
            if let Some(&left) = declared.leavable.get(&before_next) {
                declared.leavable.insert(state, left);
            }
        }
        Ok(declared)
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

    fn members(&mut self, condition: Condition, layout: Option<&Layout>) -> Result<Members> {
        let Split { each, present, rest } = self.schemas.split(condition);
        let declared = layout.iter().flat_map(|layout| &layout.declared);
        let mut names: IndexMap<_, _, RandomState> =
            declared.map(|&name| (name, (false, Tests::default()))).collect();
        for &(name, test) in &present {
            let (required, tests) = names.entry(name).or_default();
            *required = true;
            tests.add(test);
        }
        let mut general = Vec::new();
        for (keys, test) in each {
            match self.schemas.algebra.conditions.keys(keys) {
                Keys::Name(name) => names.entry(*name).or_default().1.add(test),
                _ => general.push((keys, test)),
            }
        }

        let condition = self.schemas.algebra.conditions.all(rest);
        let conditions = &self.schemas.algebra.conditions;
        let in_condition = conditions.leaves(condition).into_iter().filter_map(|leaf| {
            match conditions.as_leaf(leaf)? {
                Leaf::AtLeast { keys, .. } => Some(keys),
                _ => None,
            }
        });
        let mut languages = IndexSet::<Regex, RandomState>::default();
        for keys in general.iter().map(|&(keys, _)| keys).chain(in_condition) {
            match conditions.keys(keys) {
                Keys::Name(name) => _ = names.entry(*name).or_default(),
                Keys::Matching(language, except) => {
                    except.iter().for_each(|&name| _ = names.entry(name).or_default());
                    languages.extend((!language.is_any_text()).then(|| language.clone()));
                }
                _ => {}
            }
        }

        self.spend(self.schemas.algebra.spelling_work(names.keys()))?;
        let others = self.other_members(names.keys(), languages.into_iter().collect(), &general)?;
        let in_order = match (self.options.key_order, layout) {
            (KeyOrder::Declared, Some(layout)) if layout.contested.is_empty() => {
                layout.declared.len()
            }
            _ => 0,
        };
        let (ordered, unordered) = (Vec::with_capacity(in_order), Vec::new());
        let mut members = Members { ordered, unordered, others, condition };
        for (index, (name, (required, tests))) in names.into_iter().enumerate() {
            let key = Key::Name(name);
            let tests = self.schemas.tests_for(&general, &key, tests)?;
            // A key that cannot occur needs no states, and no shuffle for its sake.
            if tests.is_contradiction() && !required {
                members.condition = self.schemas.without(members.condition, name)?;
                continue;
            }
            let slot = Slot { key, terminal: Some(self.constant(name)), tests };
            let list = if index < in_order { &mut members.ordered } else { &mut members.unordered };
            list.push(Named { name, required, slot });
        }
        Ok(members)
    }

    /// The kinds of member whose keys are not among `names`.
    fn other_members<'n>(
        &mut self,
        names: impl Iterator<Item = &'n NameId> + Clone,
        languages: Vec<Regex>,
        each: &[(KeysId, Test)],
    ) -> Result<Vec<Slot>> {
        let (mut slots, mut taken) = (Vec::new(), None);
        for region in self.schemas.algebra.solver.partition(&languages)? {
            let key =
                Key::Other(region.within.iter().map(|&index| languages[index].clone()).collect());
            let tests = self.schemas.tests_for(each, &key, Tests::default())?;
            if !tests.is_contradiction() {
                let taken = taken.get_or_insert_with(|| {
                    Regex::one_of(names.clone().map(|&name| self.schemas.algebra.name(name)))
                });
                let keys = region.language.minus(taken.clone());
                slots.push(Slot { key, terminal: Some(self.string(keys)?), tests });
            }
        }
        Ok(slots)
    }
}
