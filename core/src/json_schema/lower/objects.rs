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

/// A member whose key the schema spells out. It occurs at most once.
pub(super) struct Named {
    pub name: NameId,
    pub required: bool,
    pub slot: Slot,
}

/// What each kind of member must satisfy by itself, and what they must satisfy together.
struct Members {
    /// The declared ones first.
    named: Vec<Named>,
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
        let Members { named, others, condition } = self.members(object)?;
        let in_order = match (self.options.key_order, &object.layout) {
            (KeyOrder::Declared, Some(layout)) if !layout.contested => layout.declared.len(),
            _ => 0,
        };
        let (ordered, unordered) = named.split_at(in_order);
        let brackets = self.punctuation.object;
        let opened = self.builder.step(rule.start, brackets.open);
        let first = self.builder.step(opened, Atom::EMPTY);
        let Declared { after_member, leavable } = self.declared(first, ordered, condition)?;

        let mut exits = Vec::from_iter(leavable.get(&first).map(|&left| (opened, false, left)));
        for (&before_key, &after) in &after_member {
            self.builder.edge(after, self.punctuation.comma, before_key);
            exits.extend(leavable.get(&before_key).map(|&left| (after, true, left)));
        }
        if unordered.is_empty() {
            let mut tail = Tail::new(vec![others.clone(), others], brackets, rule.end);
            for (state, after_member, left) in exits {
                let rest = self.tail(&mut tail, after_member.into(), left)?;
                self.builder.edge(state, Atom::EMPTY, rest);
            }
        } else {
            let paths =
                self.unordered_members(exits.iter().map(|&(.., left)| left), &others, unordered)?;
            for (state, after_member, left) in exits {
                self.shuffled(state, paths[&left], after_member, brackets, rule.end);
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

    fn members(&mut self, object: &Object) -> Result<Members> {
        let Split { each, present, rest } = self.schemas.split(object.condition);
        let declared = object.layout.iter().flat_map(|layout| &layout.declared);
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

        let mut condition = self.schemas.algebra.conditions.all(rest);
        if condition != Condition::TRUE {
            let mut required = Vec::new();
            for (&name, (_, tests)) in names.iter().filter(|(_, (required, _))| *required) {
                required.push((
                    Key::Name(name),
                    self.schemas.tests_for(&general, &Key::Name(name), tests.clone())?,
                ));
            }
            condition = self.schemas.given(condition, &required)?;
        }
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

        let mut named = Vec::with_capacity(names.len());
        for (name, (required, tests)) in names {
            let key = Key::Name(name);
            let tests = self.schemas.tests_for(&general, &key, tests)?;
            named.push(Named {
                name,
                required,
                slot: Slot { key, terminal: Some(self.constant(name)), tests },
            });
        }
        let others = self.other_members(
            &named,
            languages.into_iter().collect(),
            &general,
            object.layout.as_deref(),
        )?;
        Ok(Members { named, others, condition })
    }

    /// The kinds of member whose keys are not among `named`.
    fn other_members(
        &mut self,
        named: &[Named],
        languages: Vec<Regex>,
        each: &[(KeysId, Test)],
        layout: Option<&Layout>,
    ) -> Result<Vec<Slot>> {
        let allowed = match layout {
            Some(layout) if !self.options.additional_properties && !layout.covers_others => {
                Regex::union(layout.patterns.iter().cloned())
            }
            _ => Regex::any_text(),
        };
        let (mut slots, mut taken) = (Vec::new(), None);
        for region in self.schemas.algebra.solver.partition(&languages)? {
            let key =
                Key::Other(region.within.iter().map(|&index| languages[index].clone()).collect());
            let tests = self.schemas.tests_for(each, &key, Tests::default())?;
            if !tests.is_contradiction() {
                let taken = taken.get_or_insert_with(|| {
                    Regex::one_of(named.iter().map(|it| self.schemas.algebra.name(it.name)))
                });
                let keys = region.language.and(allowed.clone()).minus(taken.clone());
                slots.push(Slot { key, terminal: Some(self.string(keys)?), tests });
            }
        }
        Ok(slots)
    }
}
