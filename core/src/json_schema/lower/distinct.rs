//! Keeps a container whose keys or items must differ from running out of them.
//!
//! While decoding, `sequence::distinct` only asks whether the value being written can still become a
//! new one. That suffices if every new value leaves a way to finish the container, which fails where
//! later members are needed and there are too few values for them: three different Booleans, or a
//! second item that must be `1` when the first may be.
//!
//! So the values are split into *regions* that the container's condition cannot tell apart, and each
//! region that could run out gets a cap: no more members from it than it has values. The members of a
//! region are interchangeable, so the grammar then has a way to finish exactly if the values do.

use super::Lowering;
use super::arrays::ArrayItems;
use super::cases::MemberKey;
use super::census::Tally;
use super::members::{ObjectMembers, OtherKeys};
use super::punctuation::Brackets;
use crate::error::Result;
use crate::grammar::{BareRole, Distinct, Role, Supply};
use crate::json_schema::document::JsonId;
use crate::json_schema::normal::{Condition, Keys, Leaf, Shape, Test, Tests};
use crate::regex::Regex;
use crate::util::sort_distinct;

/// The most keys of a language that are counted although the object needs fewer. Each is a state.
const MOST_KEYS_COUNTED: u64 = 256;

/// What an [`Leaf::AtLeast`] that must hold asks for.
struct Demand {
    count: u64,
    test: Test,
}

impl Lowering<'_, '_> {
    /// Caps the scarce regions of `items`, which must differ by `keyword`. Returns their supply, or
    /// `None` if the keyword is left out.
    pub(super) fn cap_scarce_items(
        &mut self,
        items: &mut ArrayItems,
        keyword: JsonId,
    ) -> Result<Option<Supply>> {
        // Once a region has given this many items, a further one helps to meet no need.
        let most_needed = self.needs(items.condition).iter().map(|need| need.count).max();
        let enough = most_needed.map_or(0, |most| most.saturating_add(items.leading));
        let are_alike = items.leading == 0 && self.schemas.as_count(items.condition).is_some();
        let regions = match are_alike {
            true => vec![items.slots[0].tests.clone()],
            false if enough > 1 => self.regions(items)?,
            false => Vec::new(),
        };
        let (mut conjuncts, mut supply) = (vec![items.condition], Supply::UNKNOWN);
        for region in regions {
            let values = self.census(&region, enough)?;
            if are_alike {
                supply = self.supply_of_items(&region, values.count())?;
            }
            match values {
                _ if values.count() >= enough || enough == 1 => {}
                Tally::Exactly(_) if are_alike => conjuncts.push(Condition::FALSE),
                Tally::Exactly(values) => {
                    let (too_many, within) =
                        (values.len() as u64 + 1, self.schemas.all_of(&region));
                    let conditions = &mut self.schemas.algebra.conditions;
                    conjuncts.push(!conditions.at_least(too_many, Keys::All, within));
                }
                Tally::AtLeast(_) => {
                    let reason = "uniqueItems cannot be enforced where it is in doubt whether there \
                                  are enough different items";
                    return self.schemas.unsupported(keyword, reason).map(|()| None);
                }
            }
        }
        items.condition = self.schemas.algebra.conditions.all(conjuncts);
        Ok(Some(supply))
    }

    /// The brackets of `items` that must differ by `keyword` and are not JSON, or `None` if the keyword
    /// is left out. `tests` are those of the whole value.
    pub(super) fn bare_set(
        &mut self,
        items: &mut ArrayItems,
        keyword: JsonId,
        tests: &Tests,
    ) -> Result<Option<Brackets>> {
        let style = self.lexicon.row();
        // The veto on a bare repeat ends every reading, so none may be left that allows one.
        let arrays = self.schemas.shape(tests)?.arrays;
        let must_differ = self.supposing_unique(arrays, false)? == Condition::FALSE;
        let Some(what) = self.only_type_of(items)?.filter(|_| must_differ) else {
            let reason = format!(
                "in the style {:?}, uniqueItems is enforced only where it always applies, and the \
                 items are all strings, all integers or listed",
                style.name
            );
            return self.schemas.unsupported(keyword, &reason).map(|()| None);
        };
        let Some(supply) = self.cap_scarce_items(items, keyword)? else { return Ok(None) };
        let role = Role::Bare(BareRole { style: style.style, what, supply });
        match style.tags() {
            Some(_) => self.set_in_tags(role).map(Some),
            None => self.punctuation.bare_set(role, &mut self.builder).map(Some),
        }
    }

    fn only_type_of(&mut self, items: &ArrayItems) -> Result<Option<Distinct>> {
        let (mut has_strings, mut has_integers) = (false, false);
        for slot in &items.slots {
            let shape = self.schemas.shape(&slot.tests)?;
            let Shape { numbers, strings, .. } = &*shape;
            if shape.has_keywords()
                || shape.has_containers()
                || numbers.0.iter().any(|it| !it.integer)
            {
                return Ok(None);
            }
            has_strings |= !strings.constants.is_empty() || !strings.language.is_nothing();
            has_integers |= !numbers.0.is_empty();
        }
        Ok(match (has_strings, has_integers) {
            (true, true) => None,
            (_, true) => Some(Distinct::Integers),
            _ => Some(Distinct::Strings),
        })
    }

    /// Caps the keys of each of the other members, if they could run out while they are needed.
    pub(super) fn cap_scarce_keys(&mut self, members: &mut ObjectMembers) -> Result<()> {
        // Where the value decides whether a member meets a need, any number of keys can be wasted.
        let enough = |Demand { count, test }| match test {
            Test::ANY => count,
            _ => count.max(MOST_KEYS_COUNTED + 1),
        };
        let enough = self.needs(members.condition).into_iter().map(enough).max().unwrap_or(0);
        for other in &mut members.others {
            if enough <= u64::from(other.supply.0).max(1) || other.supply >= Supply::PLENTY {
                continue;
            }
            let solver = &mut self.schemas.algebra.solver;
            let most = usize::try_from(enough - 1).unwrap_or(usize::MAX);
            let Some(keys) = solver.words(&other.keys, most)? else { continue };
            let MemberKey::Other(languages) = &mut other.slot.key else { continue };
            languages.push(other.keys.clone());
            let conditions = &mut self.schemas.algebra.conditions;
            let region = Keys::Matching(other.keys.clone(), [].into());
            let too_many = conditions.at_least(keys.len() as u64 + 1, region, Test::ANY);
            members.condition = conditions.all([members.condition, !too_many]);
        }
        Ok(())
    }

    /// The supply of `keys`, which are those in `language` but for `named` names.
    pub(super) fn supply_of_keys(
        &mut self,
        keys: &Regex,
        language: &Regex,
        named: usize,
    ) -> Result<Supply> {
        if language.is_any_text() {
            return Ok(Supply::ANY_STRING);
        }
        // The language is quicker to count, and nearly always so large that the names do not matter.
        let at_least = supply(self.count_strings(language)?.saturating_sub(named as u64));
        Ok(match at_least {
            Supply::PLENTY => at_least,
            _ => at_least.max(supply(self.count_strings(keys)?)),
        })
    }

    /// The supply of keys of all `kinds` together, which is that of each if any can always come next.
    pub(super) fn joint_supply(
        &mut self,
        kinds: &[OtherKeys],
        condition: Condition,
    ) -> Result<Supply> {
        if kinds.len() < 2 || self.schemas.as_count(condition).is_none() {
            return Ok(Supply::UNKNOWN);
        }
        let mut count = 0;
        for kind in kinds {
            // Whether a container has any value shows only when the grammar is trimmed.
            let Shape { keywords, strings, numbers, .. } = &*self.schemas.shape(&kind.tests)?;
            let has_value = keywords.contains(&true)
                || !strings.constants.is_empty()
                || strings.language.facts().inhabited
                || numbers.0.iter().any(|it| it.upper.is_none() && it.not_multiple_of.is_empty());
            count += if has_value { u64::from(kind.supply.0) } else { 0 };
        }
        Ok(supply(count))
    }

    fn supply_of_items(&mut self, tests: &Tests, values: u64) -> Result<Supply> {
        let shape = self.schemas.shape(tests)?;
        let strings = &self.plainly_written(&shape.strings)?;
        let has_others = shape.has_keywords() || shape.has_numbers() || shape.has_containers();
        let is_any_text =
            shape.strings.language.is_any_text() && self.lexicon.excludes().is_empty();
        if is_any_text && strings.constants.is_empty() && !has_others {
            return Ok(Supply::ANY_STRING);
        }
        let strings = self.count_strings(&strings.language)?.max(strings.constants.len() as u64);
        Ok(supply(if strings == 0 { values } else { values.min(strings) }))
    }

    /// If `condition` can be met, it can with no more members than this that have no name.
    pub(super) fn most_members_needed(&self, condition: Condition) -> u64 {
        self.needs(condition).iter().map(|need| need.count).fold(0, u64::saturating_add)
    }

    /// The needs in `condition` that members without a name can help to meet.
    fn needs(&self, condition: Condition) -> Vec<Demand> {
        let conditions = &self.schemas.algebra.conditions;
        let need = |leaf: Condition| match conditions.as_leaf(leaf)? {
            Leaf::AtLeast { keys, .. } if matches!(conditions.keys(keys), Keys::Name(_)) => None,
            Leaf::AtLeast { count, test, .. } if !leaf.is_negated() => Some(Demand { count, test }),
            _ => None,
        };
        conditions.leaves(condition).into_iter().filter_map(need).collect()
    }

    /// Splits the values that items can have by every test that the array applies to any item.
    fn regions(&mut self, items: &ArrayItems) -> Result<Vec<Tests>> {
        let conditions = &self.schemas.algebra.conditions;
        let in_condition = conditions.leaves(items.condition).into_iter().filter_map(|leaf| {
            match conditions.as_leaf(leaf)? {
                Leaf::AtLeast { test, .. } => Some(test),
                _ => None,
            }
        });
        let in_slots = items.slots.iter().flat_map(|slot| slot.tests.as_slice()).copied();
        let mut tests: Vec<_> =
            in_slots.chain(in_condition).map(|test| Test::matches(test.subschema())).collect();
        sort_distinct!(tests);

        let mut regions = vec![Tests::default()];
        for test in tests {
            for region in std::mem::take(&mut regions) {
                self.spend(16)?;
                for part in [region.with(test), region.with(!test)] {
                    if !self.schemas.is_surely_empty(&part)? {
                        regions.push(part);
                    }
                }
            }
        }
        let fills = |region: &Tests, wanted: &Tests| {
            wanted.as_slice().iter().all(|test| region.as_slice().contains(test))
        };
        regions.retain(|region| items.slots.iter().any(|slot| fills(region, &slot.tests)));
        Ok(regions)
    }
}

fn supply(count: u64) -> Supply {
    count.try_into().map_or(Supply::PLENTY, Supply).min(Supply::PLENTY)
}
