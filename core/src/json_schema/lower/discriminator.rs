//! Splits a member's values among many choices that each compare it with a few constants, as a long
//! run of `if`s on a tag does.
//!
//! Settling one test after another would rewrite the whole condition for each. Here every constant
//! is looked up once, and only the choices that mention it are rewritten.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::cases::Cases;
use crate::error::Result;
use crate::json_schema::decimal::Decimal;
use crate::json_schema::normal::{Condition, Conditions, Leaf, NameId, Shape, Test, Tests};
use crate::json_schema::read::Schemas;
use crate::util::sort_distinct;

/// Fewer choices than this take less time to settle one by one.
const MANY_CHOICES: usize = 8;

#[derive(PartialEq, Eq, Hash)]
enum Constant {
    Keyword(usize),
    Number(Decimal),
    String(NameId),
}

/// The conjuncts of a condition, by what they ask of the value being read.
#[derive(Default)]
struct ConstantChoices {
    /// The tests that list constants, each with the indexes of the conjuncts that use it.
    lists: IndexMap<Test, Vec<usize>, RandomState>,
    conjuncts: Vec<Condition>,
    /// What is left of those that a value in no list does not settle as true, by their indexes.
    by_default: Vec<(usize, Condition)>,
}

/// The constants that are in exactly the lists `within`, which are sorted.
type Regions = IndexSet<Vec<Test>, RandomState>;

impl Schemas<'_> {
    /// Like [`settle`](Self::settle), in time that is linear in the number of such choices.
    pub(super) fn settle_by_constants(
        &mut self,
        tests: &Tests,
        condition: Condition,
    ) -> Result<Cases> {
        let Some(choices) = self.choices_about_constants(condition)? else {
            return self.settle(tests, condition);
        };
        let unlisted = !self.any_of(choices.lists.keys().copied().collect());
        let mut parts = vec![(tests.with(unlisted), self.left_by(&[], &choices)?)];
        // Lists that are regions by themselves, and leave the same condition, become one.
        let mut alike = IndexMap::<_, Vec<_>, RandomState>::default();
        let regions = self.regions_of(&choices)?;
        let mut regions_in = IndexMap::<_, Vec<_>, RandomState>::default();
        for within in &regions {
            within.iter().for_each(|&list| regions_in.entry(list).or_default().push(within));
        }
        for within in &regions {
            let left = self.left_by(within, &choices)?;
            let neighbours = within.iter().map(|list| &regions_in[list]).min_by_key(|it| it.len());
            let mut outside: Vec<_> = neighbours.into_iter().flatten().copied().flatten().collect();
            self.algebra.solver.budget.spend(outside.len() + within.len())?;
            outside.retain(|list| within.binary_search(list).is_err());
            sort_distinct!(outside);
            if let ([only], []) = (&within[..], &outside[..]) {
                alike.entry(left).or_default().push(*only);
            } else {
                let mut narrowed = tests.with(!self.any_of(outside.into_iter().copied().collect()));
                within.iter().for_each(|&list| narrowed.add(list));
                parts.push((narrowed, left));
            }
        }
        parts.extend(alike.into_iter().map(|(left, lists)| (tests.with(self.any_of(lists)), left)));

        let mut cases = Cases::new();
        for (tests, left) in parts {
            if left != Condition::FALSE && !self.is_surely_empty(&tests)? {
                cases.extend(self.settle(&tests, left)?);
            }
        }
        Ok(cases)
    }

    /// Returns `None` unless many conjuncts compare the value with constants.
    fn choices_about_constants(&mut self, condition: Condition) -> Result<Option<ConstantChoices>> {
        let conjuncts = self.algebra.conditions.conjuncts(condition).to_vec();
        let (mut choices, mut comparing) = (ConstantChoices::default(), 0);
        for (index, &conjunct) in conjuncts.iter().enumerate() {
            let mut compares = false;
            for leaf in self.algebra.conditions.leaves(conjunct) {
                self.algebra.solver.budget.spend(2)?;
                if let Some(Leaf::Passes(test)) = self.algebra.conditions.as_leaf(leaf)
                    && is_exact_list(&*self.shape_of(test)?)
                {
                    choices.lists.entry(test).or_default().push(index);
                    compares = true;
                }
            }
            comparing += usize::from(compares);
        }
        if comparing < MANY_CHOICES {
            return Ok(None);
        }
        for (index, &conjunct) in conjuncts.iter().enumerate() {
            let left = self.supposing(conjunct, &[], &choices)?;
            choices.by_default.extend((left != Condition::TRUE).then_some((index, left)));
        }
        Ok(Some(ConstantChoices { conjuncts, ..choices }))
    }

    fn regions_of(&mut self, choices: &ConstantChoices) -> Result<Regions> {
        let mut lists_of = IndexMap::<_, Vec<_>, RandomState>::default();
        for &list in choices.lists.keys() {
            for constant in constants(&*self.shape_of(list)?) {
                self.algebra.solver.budget.spend(4)?;
                lists_of.entry(constant).or_default().push(list);
            }
        }
        let sorted = |mut lists: Vec<Test>| {
            sort_distinct!(lists);
            lists
        };
        Ok(lists_of.into_values().map(sorted).collect())
    }

    /// What is left of the whole condition if the value is in exactly the lists `within`.
    fn left_by(&mut self, within: &[Test], choices: &ConstantChoices) -> Result<Condition> {
        let mut touched: Vec<_> = within.iter().flat_map(|it| &choices.lists[it]).collect();
        sort_distinct!(touched);
        self.algebra.solver.budget.spend(touched.len() + choices.by_default.len())?;
        let untouched =
            choices.by_default.iter().filter(|it| touched.binary_search(&&it.0).is_err());
        let mut left: Vec<_> = untouched.map(|&(_, left)| left).collect();
        for &index in touched {
            left.push(self.supposing(choices.conjuncts[index], within, choices)?);
        }
        Ok(self.algebra.conditions.all(left))
    }

    /// The same for one conjunct.
    fn supposing(
        &mut self,
        conjunct: Condition,
        within: &[Test],
        choices: &ConstantChoices,
    ) -> Result<Condition> {
        Conditions::substitute(self, conjunct, &mut |this, leaf| {
            this.algebra.solver.budget.spend(1)?;
            let Leaf::Passes(test) = leaf else { return Ok(None) };
            Ok(choices
                .lists
                .contains_key(&test)
                .then(|| within.binary_search(&test).is_ok().into()))
        })
    }
}

/// Whether a value is sure to be in `shape` if it is one of its [`constants`], and out of it if not.
fn is_exact_list(shape: &Shape) -> bool {
    let is_widened = shape.widened.numbers || shape.widened.strings;
    shape.is_enumerated() && shape.strings.disputed.is_nothing() && !is_widened
}

fn constants(shape: &Shape) -> impl Iterator<Item = Constant> {
    let keywords = (0..shape.keywords.len()).filter(|&index| shape.keywords[index]);
    let numbers = shape.numbers.0.iter().filter_map(|range| range.point().cloned());
    let strings = shape.strings.constants.iter().copied();
    keywords
        .map(Constant::Keyword)
        .chain(numbers.map(Constant::Number))
        .chain(strings.map(Constant::String))
}
