//! Arrays.

use smallvec::SmallVec;

use super::Lowering;
use super::cases::{MemberKey, Split};
use super::punctuation::Brackets;
use super::tail::{Slot, Tail};
use crate::error::Result;
use crate::grammar::{Atom, Rule};
use crate::json_schema::document::JsonId;
use crate::json_schema::normal::{Condition, Conditions, Keys, Leaf, Tests};

/// What each item must satisfy by itself, and what they must satisfy together.
pub(super) struct ArrayItems {
    /// By index. The last is for all later items too, and is not the first.
    pub slots: Vec<Slot>,
    /// How many items, from the first on, some condition tells apart by their index.
    pub leading: u64,
    pub condition: Condition,
    /// The `uniqueItems` keyword by which they must differ, if any.
    pub unique: Option<JsonId>,
}

impl ArrayItems {
    /// The slot of the item that follows `read` others.
    pub fn slot(&self, read: usize) -> &Slot {
        &self.slots[read.min(self.slots.len() - 1)]
    }
}

impl Lowering<'_, '_> {
    /// `tests` are those of the value that the array is one alternative of.
    pub(super) fn array(&mut self, rule: Rule, condition: Condition, tests: &Tests) -> Result<()> {
        for mut items in self.kinds_of_array(condition)? {
            if items.unique.is_some() && self.listed_set(rule, &items)? {
                continue;
            }
            let brackets = match items.unique {
                Some(keyword) if self.is_bare() => self.bare_set(&mut items, keyword, tests)?,
                Some(keyword) => {
                    let supply = self.cap_scarce_items(&mut items, keyword)?;
                    supply.map(|it| self.punctuation.set(it, &mut self.builder)).transpose()?
                }
                None => None,
            };
            self.read_items(rule, items, brackets.unwrap_or(self.array_brackets()))?;
        }
        Ok(())
    }

    /// Splits the arrays that satisfy `condition` into those whose items must differ, and the others.
    pub(super) fn kinds_of_array(
        &mut self,
        condition: Condition,
    ) -> Result<SmallVec<[ArrayItems; 1]>> {
        let conditions = &self.schemas.algebra.conditions;
        let (mut asks_unique, mut asks_repeat) = (None, None);
        for leaf in conditions.leaves(condition) {
            if let Some(Leaf::Unique(keyword)) = conditions.as_leaf(leaf) {
                *(if leaf.is_negated() { &mut asks_repeat } else { &mut asks_unique }) =
                    Some(keyword);
            }
        }
        if asks_unique.or(asks_repeat).is_none() {
            return Ok([self.items(condition)?].into());
        }

        let unique = self.supposing_unique(condition, true)?;
        let repeating = self.supposing_unique(condition, false)?;
        let [either_way, if_unique, if_repeating] =
            [[unique, repeating], [unique, !repeating], [!unique, repeating]]
                .map(|both| self.schemas.algebra.conditions.all(both));
        let mut kinds = SmallVec::from([self.items(either_way)?]);
        if asks_unique.is_some() {
            let items = self.items(if_unique)?;
            let may_have_two = self.may_have_two(&items)?;
            kinds.push(ArrayItems { unique: asks_unique.filter(|_| may_have_two), ..items });
        }
        if let Some(keyword) = asks_repeat {
            let items = self.items(if_repeating)?;
            if self.may_have_two(&items)? {
                let reason = "uniqueItems cannot be enforced where an array must fail it";
                self.schemas.unsupported(keyword, reason)?;
                kinds.push(items);
            }
        }
        kinds.retain(|items| items.condition != Condition::FALSE);
        Ok(kinds)
    }

    /// What is left of `condition` if the items all differ, or if they do not.
    pub(super) fn supposing_unique(
        &mut self,
        condition: Condition,
        unique: bool,
    ) -> Result<Condition> {
        Conditions::substitute(self.schemas, condition, &mut |_, leaf| {
            Ok(matches!(leaf, Leaf::Unique(_)).then_some(unique.into()))
        })
    }

    fn items(&mut self, condition: Condition) -> Result<ArrayItems> {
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
            let key = MemberKey::Index(index);
            let tests = self.schemas.tests_for(&each, &key, Tests::default())?;
            slots.push(Slot { key, lead: None, tests });
        }
        Ok(ArrayItems { slots, leading, condition, unique: None })
    }

    /// If false, the array has at most one item, and so is unique.
    fn may_have_two(&mut self, items: &ArrayItems) -> Result<bool> {
        let conjuncts = self.schemas.algebra.conditions.conjuncts(items.condition);
        let is_short = |&it| self.schemas.as_count(it).is_some_and(|count| count.max < 2);
        Ok(items.condition != Condition::FALSE
            && !conjuncts.iter().any(is_short)
            && !self.schemas.is_surely_empty(&items.slots[0].tests)?
            && !self.schemas.is_surely_empty(&items.slots[1].tests)?)
    }

    fn read_items(&mut self, rule: Rule, items: ArrayItems, brackets: Brackets) -> Result<()> {
        let opened = self.builder.step(rule.start, brackets.open);
        let slots = items.slots.into_iter().map(|slot| vec![slot]).collect();
        let first = self.tail(&mut Tail::new(slots, brackets, rule.end), 0, items.condition)?;
        self.builder.edge(opened, Atom::EMPTY, first);
        Ok(())
    }
}
