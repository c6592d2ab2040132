//! Arrays.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::Lowering;
use super::cases::{Key, Split};
use super::tail::{Slot, Tail};
use super::unordered::Layer;
use crate::error::Result;
use crate::grammar::{Atom, Rule, StateId};
use crate::json_schema::decimal::Decimal;
use crate::json_schema::normal::{
    Bound, Condition, Conditions, Keys, Leaf, NumberRange, Shape, Tests,
};

/// The widest range of integers that `uniqueItems` is enforced over.
const MOST_UNIQUE_INTEGERS: i128 = 1000;

type Values = IndexSet<Atom, RandomState>;

impl Lowering<'_, '_> {
    pub(super) fn array(&mut self, rule: Rule, condition: Condition) -> Result<()> {
        let Split { each, rest, .. } = self.schemas.split(condition);
        let conditions = &mut self.schemas.algebra.conditions;
        let is_unique = |it: &Condition| matches!(conditions.as_leaf(*it), Some(Leaf::Unique(_)));
        let mut leading = 0;
        for leaf in conditions.leaves(condition) {
            if let Some(Leaf::AtLeast { keys, .. }) = conditions.as_leaf(leaf) {
                leading = leading.max(match *conditions.keys(keys) {
                    Keys::Index(index) => index + 1,
                    Keys::IndexesFrom(index) => index,
                    _ => 0,
                });
            }
        }
        let (unique, others): (Vec<_>, Vec<_>) =
            rest.iter().partition(|it| is_unique(it) && !it.is_negated());
        let (whole_rest, others) = (conditions.all(rest.iter().copied()), conditions.all(others));

        let mut slots = Vec::new();
        for index in 0..=leading.max(1) {
            let key = Key::Index(index);
            let tests = self.schemas.tests_for(&each, &key, Tests::default())?;
            slots.push(vec![Slot { key, terminal: None, tests }]);
        }
        let opened = self.builder.step(rule.start, self.punctuation.array.open);
        let has_one_item = slots[1][0].tests.is_contradiction()
            || self.schemas.as_count(others).is_some_and(|it| it.max <= 1);
        if !unique.is_empty()
            && leading == 0
            && !has_one_item
            && let Some(values) = self.finite_values(&slots[0][0].tests)?
        {
            let others = self.without_uniqueness(others)?;
            return self.unique_items(opened, &values, &slots[0][0].tests, others, rule.end);
        }
        let rest = self.without_uniqueness(if has_one_item { others } else { whole_rest })?;
        let items = self.tail(&mut Tail::new(slots, self.punctuation.array, rule.end), 0, rest)?;
        self.builder.edge(opened, Atom::EMPTY, items);
        Ok(())
    }

    /// Refuses, or leaves out, each `uniqueItems` in `condition`.
    fn without_uniqueness(&mut self, condition: Condition) -> Result<Condition> {
        Conditions::substitute(self.schemas, condition, &mut |schemas, leaf| {
            let Leaf::Unique(keyword) = leaf else { return Ok(None) };
            let reason = "uniqueItems can be enforced only where all items come from one finite set of scalars";
            schemas.unsupported(keyword, reason).map(|()| Some(Condition::TRUE))
        })
    }

    /// Each value is present or not, like an object's key, and those present come in any order.
    fn unique_items(
        &mut self,
        opened: StateId,
        values: &Values,
        tests: &Tests,
        condition: Condition,
        end: StateId,
    ) -> Result<()> {
        let paths = self.builder.rule();
        let mut layer = Layer::from_iter([(condition, paths.start)]);
        for &value in values {
            let mut next = Layer::default();
            for (&condition, &state) in &layer {
                self.spend(16)?;
                let absent = self.state_in(&mut next, condition);
                self.builder.edge(state, Atom::EMPTY, absent);
                for (narrowed, rest) in self.schemas.cases(condition, &Key::Index(0), tests)? {
                    if narrowed == *tests
                        || self.finite_values(&narrowed)?.is_some_and(|it| it.contains(&value))
                    {
                        let (read, present) =
                            (self.builder.step(state, value), self.state_in(&mut next, rest));
                        self.builder.edge(read, Atom::EMPTY, present);
                    }
                }
            }
            layer = next;
        }
        self.end_paths(&layer, paths.end)?;
        self.shuffled(opened, paths.start, false, self.punctuation.array, end);
        Ok(())
    }

    /// One literal for each value that passes `tests`, if they are finitely many scalars.
    fn finite_values(&mut self, tests: &Tests) -> Result<Option<Values>> {
        let shape = self.schemas.shape(tests)?;
        if !shape.strings.language.is_nothing()
            || shape.arrays != Condition::FALSE
            || !shape.objects.0.is_empty()
        {
            return Ok(None);
        }
        let keywords = Shape::KEYWORDS.iter().zip(shape.keywords).filter(|&(_, allowed)| allowed);
        let mut values: Values =
            keywords.map(|(word, _)| self.builder.literal(word.as_bytes())).collect();
        values.extend(shape.strings.constants.iter().map(|&name| self.constant(name)));
        for range in &shape.numbers.0 {
            let Some(numbers) = finite_numbers(range) else { return Ok(None) };
            values.extend(
                numbers.iter().map(|number| self.builder.literal(number.to_string().as_bytes())),
            );
        }
        self.spend(4 * values.len())?;
        Ok(Some(values))
    }
}

fn finite_numbers(range: &NumberRange) -> Option<Vec<Decimal>> {
    if let Some(point) = range.point() {
        return Some(vec![point.clone()]);
    }
    let (lower, upper) = (range.lower.as_ref()?, range.upper.as_ref()?);
    let (first, last) = (lower.value.truncated()?, upper.value.truncated()?);
    let is_finite =
        range.multiple_of?.scale == 0 && last.checked_sub(first)? <= MOST_UNIQUE_INTEGERS;
    let beyond =
        |bound: &Bound, a: &Decimal, b: &Decimal| if bound.exclusive { a < b } else { a <= b };
    let fits = |it: &Decimal| {
        beyond(lower, &lower.value, it) && beyond(upper, it, &upper.value) && range.admits(it)
    };
    is_finite.then(|| (first..=last).map(Decimal::from).filter(fits).collect())
}
