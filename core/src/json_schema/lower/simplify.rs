//! Makes a container's condition smaller before it becomes an automaton, whose states can double
//! with each choice that is still open.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::cases::{MemberKey, Split};
use crate::error::Result;
use crate::json_schema::normal::{Condition, Conditions, Keys, Leaf, NameId, Test, Tests};
use crate::json_schema::read::Schemas;

/// How deep into objects a quick check for emptiness looks.
const EMPTINESS_DEPTH: u32 = 2;

/// A member is a discriminator if this many open choices compare it with constants.
const FEWEST_DISCRIMINATED: usize = 4;

impl Schemas<'_> {
    /// Conditions whose union is an object's `condition`, with the assertions left out taken as favourable.
    pub(super) fn simplified(&mut self, condition: Condition) -> Result<Vec<Condition>> {
        let condition = self.without_unknowns(condition)?;
        if !self.has_choices(condition) {
            return Ok(vec![condition]);
        }
        // Comparing constants is cheap, and mostly settles all the rest.
        let condition = self.given_present(condition, true)?;
        let mut alternatives = match self.discriminator(condition)? {
            Some(name) => self.by_value_of(name, condition)?,
            None => vec![condition],
        };
        for alternative in &mut alternatives {
            let reduced = self.given_present(*alternative, false)?;
            *alternative = self.without_impossible(reduced)?;
        }
        Ok(alternatives)
    }

    fn without_unknowns(&mut self, mut condition: Condition) -> Result<Condition> {
        if !self.has_relaxed() {
            return Ok(condition);
        }
        let leaves = self.algebra.conditions.leaves(condition);
        for &occurrence in &leaves {
            let unknown = self.algebra.conditions.as_leaf(occurrence);
            if !matches!(unknown, Some(Leaf::Unknown(_))) {
                continue;
            }
            let mut supposing = |holds: bool| {
                Conditions::substitute(self, condition, &mut |this, leaf| {
                    this.algebra.solver.budget.spend(1)?;
                    Ok((Some(leaf) == unknown).then_some(holds.into()))
                })
            };
            let mut ways = vec![supposing(!occurrence.is_negated())?];
            if leaves.contains(&!occurrence) {
                ways.push(supposing(occurrence.is_negated())?);
            }
            condition = self.algebra.conditions.any(ways);
        }
        Ok(condition)
    }

    /// Settles the leaves of open choices that `condition` also states outright.
    pub(super) fn propagated(&mut self, mut condition: Condition) -> Result<Condition> {
        while self.has_choices(condition) {
            let conditions = &self.algebra.conditions;
            let (stated, choices): (Vec<_>, Vec<_>) = conditions
                .conjuncts(condition)
                .iter()
                .partition(|&&it| conditions.as_leaf(it).is_some());
            let settled = self.in_choices(condition, &choices, |this, leaf| {
                let leaf = this.algebra.conditions.leaf(leaf);
                let is_stated = |it| stated.binary_search(&it).is_ok();
                Ok((is_stated(leaf) || is_stated(!leaf)).then(|| is_stated(leaf).into()))
            })?;
            if std::mem::replace(&mut condition, settled) == settled {
                break;
            }
        }
        Ok(condition)
    }

    /// `condition` with the leaves of its open choices replaced, where `replace` returns something.
    fn in_choices(
        &mut self,
        condition: Condition,
        choices: &[Condition],
        mut replace: impl FnMut(&mut Self, Leaf) -> Result<Option<Condition>>,
    ) -> Result<Condition> {
        let mut conjuncts = self.algebra.conditions.conjuncts(condition);
        self.algebra.solver.budget.spend(conjuncts.len())?;
        conjuncts.retain(|it| choices.binary_search(it).is_err());
        let choices = self.algebra.conditions.all(choices.iter().copied());
        conjuncts.push(Conditions::substitute(self, choices, &mut replace)?);
        Ok(self.algebra.conditions.all(conjuncts))
    }

    /// Settles the leaves that a required member is sure to meet. The other branches of a `oneOf`
    /// mostly drop out here.
    fn given_present(&mut self, condition: Condition, only_constants: bool) -> Result<Condition> {
        let Some(split) = self.split_if_open(condition) else { return Ok(condition) };
        let mut required = Vec::new();
        for &(name, _) in &split.present {
            let tests = self.tests_of(&split, name)?;
            if !only_constants || self.shape(&tests)?.is_enumerated() {
                required.push((MemberKey::Name(name), tests));
            }
        }
        self.in_choices(condition, &split.rest, |this, leaf| {
            let Leaf::AtLeast { count: 1, keys, test } = leaf else { return Ok(None) };
            for (key, tests) in &required {
                if this.covers(keys, key)? && this.is_surely_empty(&tests.with(!test))? {
                    return Ok(Some(Condition::TRUE));
                }
            }
            Ok(None)
        })
    }

    /// Settles the leaves about a named member that no value of it can meet.
    fn without_impossible(&mut self, condition: Condition) -> Result<Condition> {
        let Some(split) = self.split_if_open(condition) else { return Ok(condition) };
        let mut known = IndexMap::<_, _, RandomState>::default();
        self.in_choices(condition, &split.rest, |this, leaf| {
            let Some((name, test)) = this.named_test(leaf) else { return Ok(None) };
            if !known.contains_key(&name) {
                known.insert(name, this.tests_of(&split, name)?);
            }
            Ok(this.is_surely_empty(&known[&name].with(test))?.then_some(Condition::FALSE))
        })
    }

    /// The member that the most open choices compare with constants, if they are many.
    fn discriminator(&mut self, condition: Condition) -> Result<Option<NameId>> {
        let Some(split) = self.split_if_open(condition) else { return Ok(None) };
        let choices = self.algebra.conditions.all(split.rest);
        let mut counts = IndexMap::<_, usize, RandomState>::default();
        for leaf in self.algebra.conditions.leaves(choices) {
            let leaf = self.algebra.conditions.as_leaf(leaf);
            if let Some((name, test)) = leaf.and_then(|leaf| self.named_test(leaf))
                && self.is_about_constants(test)?
            {
                *counts.entry(name).or_default() += 1;
            }
        }
        let most = counts.into_iter().max_by_key(|&(_, count)| count);
        Ok(most.filter(|&(_, count)| count >= FEWEST_DISCRIMINATED).map(|(name, _)| name))
    }

    /// A condition for each way in which the member `name` can settle the open choices. Guessing
    /// that first spares the members before it from tracking every subset of those choices.
    fn by_value_of(&mut self, name: NameId, condition: Condition) -> Result<Vec<Condition>> {
        let split = self.split(condition);
        let tests = self.tests_of(&split, name)?;
        let mut supposing = |present: bool| {
            let replaced = self.in_choices(condition, &split.rest, |this, leaf| {
                let test = this.named_test(leaf).filter(|it| it.0 == name).map(|it| it.1);
                Ok(test.map(|test| match present {
                    true => this.algebra.conditions.leaf(Leaf::Passes(test)),
                    false => Condition::FALSE,
                }))
            })?;
            let has = self.algebra.conditions.has(name);
            Result::<_>::Ok(
                self.algebra.conditions.all([replaced, if present { has } else { !has }]),
            )
        };
        let (absent, present) = (supposing(false)?, supposing(true)?);
        let mut alternatives = vec![absent];
        for (narrowed, left) in self.settle_by_constants(&tests, present)? {
            let conditions = &mut self.algebra.conditions;
            let passes = |&test| conditions.each(Keys::Name(name), test);
            let parts: Vec<_> = narrowed.as_slice().iter().map(passes).chain([left]).collect();
            alternatives.push(conditions.all(parts));
        }
        alternatives.retain(|&it| it != Condition::FALSE);
        Ok(alternatives)
    }

    fn split_if_open(&self, condition: Condition) -> Option<Split> {
        self.has_choices(condition).then(|| self.split(condition))
    }

    /// Whether `condition` is more than a conjunction of leaves.
    fn has_choices(&self, condition: Condition) -> bool {
        let conditions = &self.algebra.conditions;
        conditions.conjuncts(condition).into_iter().any(|it| conditions.as_leaf(it).is_none())
    }

    /// The name and the test, if `leaf` says that a named member is present and passes one.
    pub(super) fn named_test(&self, leaf: Leaf) -> Option<(NameId, Test)> {
        let Leaf::AtLeast { keys, test, .. } = leaf else { return None };
        let Keys::Name(name) = self.algebra.conditions.keys(keys) else { return None };
        Some((*name, test))
    }

    /// What the member `name` must pass, whatever the open choices come to.
    pub(super) fn tests_of(&mut self, split: &Split, name: NameId) -> Result<Tests> {
        let mut tests = Tests::default();
        split.present.iter().filter(|it| it.0 == name).for_each(|it| tests.add(it.1));
        self.tests_for(&split.each, &MemberKey::Name(name), tests)
    }

    /// A quick check that no value passes `tests`. Trimming has the last word, so this only prunes.
    pub(super) fn is_surely_empty(&mut self, tests: &Tests) -> Result<bool> {
        if let Some(&known) = self.conjunctions.surely_empty.get(tests) {
            return Ok(known);
        }
        let is_empty = self.is_empty_within(tests, EMPTINESS_DEPTH)?;
        self.conjunctions.surely_empty.insert(tests.clone(), is_empty);
        Ok(is_empty)
    }

    fn is_empty_within(&mut self, tests: &Tests, depth: u32) -> Result<bool> {
        let shape = self.shape(tests)?;
        let has_constants = shape.has_keywords() || !shape.strings.constants.is_empty();
        if has_constants || shape.has_numbers() || shape.has_arrays() {
            return Ok(false);
        }
        for object in &shape.objects.0 {
            if depth == 0 || !self.lacks_a_required_value(object.condition, depth - 1)? {
                return Ok(false);
            }
        }
        let (solver, strings) = (&mut self.algebra.solver, &shape.strings);
        Ok(!solver.is_inhabited(&strings.language)? && !solver.is_inhabited(&strings.disputed)?)
    }

    fn lacks_a_required_value(&mut self, condition: Condition, depth: u32) -> Result<bool> {
        let split = self.split(condition);
        for &(name, _) in &split.present {
            let tests = self.tests_of(&split, name)?;
            if self.is_empty_within(&tests, depth)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
