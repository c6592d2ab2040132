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

/// The most words of a `pattern` that `uniqueItems` is enforced over, and the most bytes in each.
const MOST_UNIQUE_WORDS: (usize, usize) = (1000, 100);

/// The most beginnings that a tuple under `uniqueItems` may have.
const MOST_UNIQUE_PREFIXES: usize = 1000;

type Values = IndexSet<Atom, RandomState>;

/// What each item must satisfy by itself, and what they must satisfy together.
struct Items {
    /// By index. The last is for all later items too, and is not the first.
    slots: Vec<Slot>,
    /// Whether some condition tells items apart by their index.
    by_index: bool,
    condition: Condition,
}

impl Lowering<'_, '_> {
    pub(super) fn array(&mut self, rule: Rule, condition: Condition) -> Result<()> {
        let opened = self.builder.step(rule.start, self.punctuation.array.open);
        let conditions = &self.schemas.algebra.conditions;
        let (mut asks_unique, mut asks_repeat) = (None, None);
        for leaf in conditions.leaves(condition) {
            if let Some(Leaf::Unique(keyword)) = conditions.as_leaf(leaf) {
                *(if leaf.is_negated() { &mut asks_repeat } else { &mut asks_unique }) =
                    Some(keyword);
            }
        }
        if asks_unique.or(asks_repeat).is_none() {
            let items = self.items(condition)?;
            return self.any_items(opened, items, rule.end);
        }

        // The arrays fall into those that are valid either way, only if unique, and only if not.
        let mut supposing = |unique: bool| {
            Conditions::substitute(self.schemas, condition, &mut |_, leaf| {
                Ok(matches!(leaf, Leaf::Unique(_)).then_some(unique.into()))
            })
        };
        let (unique, repeating) = (supposing(true)?, supposing(false)?);
        let [either_way, if_unique, if_repeating] =
            [[unique, repeating], [unique, !repeating], [!unique, repeating]]
                .map(|both| self.schemas.algebra.conditions.all(both));
        let items = self.items(either_way)?;
        self.any_items(opened, items, rule.end)?;
        if let Some(keyword) = asks_unique {
            let items = self.items(if_unique)?;
            if !self.may_have_two(&items)? {
                self.any_items(opened, items, rule.end)?;
            } else if !items.by_index
                && let Some(values) = self.finite_values(&items.slots[0].tests)?
            {
                self.unique_items(opened, &values, &items, rule.end)?;
            } else if !items.by_index || !self.unique_tuples(opened, &items, rule.end)? {
                let reason = "uniqueItems can be enforced only where all items come from one finite set of scalars, or form a small tuple of such";
                self.schemas.unsupported(keyword, reason)?;
                self.any_items(opened, items, rule.end)?;
            }
        }
        if let Some(keyword) = asks_repeat {
            let items = self.items(if_repeating)?;
            if self.may_have_two(&items)? {
                let reason = "uniqueItems cannot be enforced where an array must fail it";
                self.schemas.unsupported(keyword, reason)?;
                self.any_items(opened, items, rule.end)?;
            }
        }
        Ok(())
    }

    fn items(&mut self, condition: Condition) -> Result<Items> {
        let condition = self.schemas.propagated(condition)?;
        let Split { each, rest, .. } = self.schemas.split(condition);
        let conditions = &mut self.schemas.algebra.conditions;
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
        let condition = conditions.all(rest);
        let mut slots = Vec::new();
        for index in 0..=leading.max(1) {
            let key = Key::Index(index);
            let tests = self.schemas.tests_for(&each, &key, Tests::default())?;
            slots.push(Slot { key, terminal: None, tests });
        }
        Ok(Items { slots, by_index: leading > 0, condition })
    }

    /// If false, the array has at most one item, and so is unique.
    fn may_have_two(&mut self, items: &Items) -> Result<bool> {
        let conjuncts = self.schemas.algebra.conditions.conjuncts(items.condition);
        let is_short = |&it| self.schemas.as_count(it).is_some_and(|count| count.max < 2);
        Ok(items.condition != Condition::FALSE
            && !conjuncts.iter().any(is_short)
            && !self.schemas.is_surely_empty(&items.slots[0].tests)?
            && !self.schemas.is_surely_empty(&items.slots[1].tests)?)
    }

    /// Reads the items, equal or not, and the closing bracket.
    fn any_items(&mut self, opened: StateId, items: Items, end: StateId) -> Result<()> {
        let slots = items.slots.into_iter().map(|slot| vec![slot]).collect();
        let mut tail = Tail::new(slots, self.punctuation.array, end);
        let first = self.tail(&mut tail, 0, items.condition)?;
        self.builder.edge(opened, Atom::EMPTY, first);
        Ok(())
    }

    /// Each value is present or not, like an object's key, and those present come in any order.
    fn unique_items(
        &mut self,
        opened: StateId,
        values: &Values,
        items: &Items,
        end: StateId,
    ) -> Result<()> {
        let (tests, brackets) = (&items.slots[0].tests, self.punctuation.array);
        let condition = self.close_if_empty(opened, items.condition, brackets, end)?;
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
        self.shuffled(opened, paths.start, false, brackets, end);
        Ok(())
    }

    /// Spells out each array, where the items differ by index. Returns false if there are too many.
    fn unique_tuples(&mut self, opened: StateId, items: &Items, end: StateId) -> Result<bool> {
        let (brackets, mut edges) = (self.punctuation.array, Vec::new());
        let (mut pending, mut prefixes) = (vec![(opened, Vec::new(), items.condition)], 0);
        while let Some((mut state, read, condition)) = pending.pop() {
            if self.schemas.holds_at_end(condition)? {
                let close = if read.is_empty() { brackets.close_empty } else { brackets.close };
                edges.push((state, close, end));
            }
            if !read.is_empty() {
                let after_item = std::mem::replace(&mut state, self.builder.state());
                edges.push((after_item, self.punctuation.comma, state));
            }
            let slot = &items.slots[read.len().min(items.slots.len() - 1)];
            for (tests, rest) in self.schemas.cases(condition, &slot.key, &slot.tests)? {
                let Some(values) = self.finite_values(&tests)? else { return Ok(false) };
                prefixes += values.len();
                if prefixes > MOST_UNIQUE_PREFIXES {
                    return Ok(false);
                }
                for value in values.into_iter().filter(|it| !read.contains(it)) {
                    let next = self.builder.state();
                    edges.push((state, value, next));
                    pending.push((next, [&read[..], &[value]].concat(), rest));
                }
            }
        }
        edges.into_iter().for_each(|(from, atom, to)| self.builder.edge(from, atom, to));
        Ok(true)
    }

    /// One literal for each value that passes `tests`, if they are finitely many scalars.
    fn finite_values(&mut self, tests: &Tests) -> Result<Option<Values>> {
        let shape = self.schemas.shape(tests)?;
        if shape.arrays != Condition::FALSE || !shape.objects.0.is_empty() {
            return Ok(None);
        }
        let (solver, (most, longest)) = (&mut self.schemas.algebra.solver, MOST_UNIQUE_WORDS);
        let Some(words) = solver.words(&shape.strings.language, most, longest)? else {
            return Ok(None);
        };
        let keywords = Shape::KEYWORDS.iter().zip(shape.keywords).filter(|&(_, allowed)| allowed);
        let mut values: Values =
            keywords.map(|(word, _)| self.builder.literal(word.as_bytes())).collect();
        values.extend(shape.strings.constants.iter().map(|&name| self.constant(name)));
        values.extend(words.iter().map(|word| self.spelled(word)));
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
