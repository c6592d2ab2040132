//! The kinds of member that an object's condition tells apart.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::Lowering;
use super::cases::{MemberKey, Split};
use super::objects::Named;
use super::tail::Slot;
use crate::error::Result;
use crate::grammar::Supply;
use crate::json_schema::normal::{Condition, Keys, KeysId, Layout, Leaf, NameId, Object};
use crate::json_schema::normal::{Shape, Test, Tests};
use crate::regex::Regex;
use crate::util::sort_distinct;

/// What each kind of member must satisfy by itself, and what they must satisfy together.
pub(super) struct ObjectMembers {
    /// Those of `properties` come first, in their order.
    pub named: Vec<Named>,
    /// How many those are.
    pub declared: usize,
    pub others: Vec<Other>,
    pub condition: Condition,
}

/// The members whose keys are in a language. No named member's is.
pub(super) struct Other {
    pub keys: Regex,
    pub supply: Supply,
    pub slot: Slot,
}

/// An [`Other`] that has no terminals yet.
pub(super) struct OtherKeys {
    key: MemberKey,
    keys: Regex,
    pub supply: Supply,
    pub tests: Tests,
}

/// What holds of a named member, whatever else the object has.
#[derive(Default)]
struct Known {
    required: bool,
    tests: Tests,
}

type Names = IndexMap<NameId, Known, RandomState>;

impl Lowering<'_, '_> {
    /// Conditions whose union is that of `object`, under the options.
    pub(super) fn alternatives_of(&mut self, object: &Object) -> Result<Vec<Condition>> {
        let condition = match object.layout.as_deref() {
            Some(layout) if !self.options.additional_properties && !layout.covers_others => {
                self.closed(object.condition, layout)
            }
            _ => object.condition,
        };
        self.schemas.simplified(condition)
    }

    /// `shape`, with each of its own objects closed that has `properties` and rules on no other key.
    pub(super) fn with_closed_objects(&mut self, shape: &Shape) -> Shape {
        let mut shape = shape.clone();
        for Object { condition, layout } in &mut shape.objects.0 {
            if let Some(layout) =
                layout.as_deref().filter(|it| it.has_properties && !it.covers_others)
            {
                *condition = self.closed(*condition, layout);
            }
        }
        shape
    }

    /// `condition`, with no keys but those that `layout` declares and those that it may require. An
    /// object that says nothing of its keys is a free-form one, and stays open.
    fn closed(&mut self, condition: Condition, layout: &Layout) -> Condition {
        let conditions = &self.schemas.algebra.conditions;
        let wanted = conditions.leaves(condition).into_iter().filter(|leaf| !leaf.is_negated());
        let wanted = wanted.filter_map(|leaf| self.schemas.named_test(conditions.as_leaf(leaf)?));
        let required = wanted.filter(|&(_, test)| test == Test::ANY).map(|(name, _)| name);
        let mut names: Vec<_> = required.chain(layout.declared.iter().copied()).collect();
        if names.is_empty() && layout.patterns.is_empty() && !layout.has_properties {
            return condition;
        }
        sort_distinct!(names);
        let others = Regex::any_text().minus(Regex::union(layout.patterns.iter().cloned()));
        let conditions = &mut self.schemas.algebra.conditions;
        let no_others = conditions.each(Keys::Matching(others, names.into()), Test::NONE);
        conditions.all([condition, no_others])
    }

    pub(super) fn members(
        &mut self,
        condition: Condition,
        layout: Option<&Layout>,
    ) -> Result<ObjectMembers> {
        let Split { each, present, rest } = self.schemas.split(condition);
        let declared = layout.map_or(&[][..], |layout| &layout.declared);
        let mut names: Names = declared.iter().map(|&name| (name, Known::default())).collect();
        for &(name, test) in &present {
            let known = names.entry(name).or_default();
            known.required = true;
            known.tests.add(test);
        }
        let mut general = Vec::new();
        for (keys, test) in each {
            match self.schemas.algebra.conditions.keys(keys) {
                Keys::Name(name) => names.entry(*name).or_default().tests.add(test),
                _ => general.push((keys, test)),
            }
        }
        let condition = self.schemas.algebra.conditions.all(rest);
        let languages = self.key_languages(&general, condition, &mut names);

        self.spend(self.schemas.algebra.spelling_work(names.keys()))?;
        let kinds = self.kinds_of_other(&names, &languages, &general)?;
        let joint = self.joint_supply(&kinds, condition)?;
        let others = kinds.into_iter().map(|it| self.other(it, joint)).collect::<Result<_>>()?;
        let named = Vec::with_capacity(names.len());
        let mut members = ObjectMembers { named, declared: 0, others, condition };
        for (index, (name, Known { required, tests })) in names.into_iter().enumerate() {
            let key = MemberKey::Name(name);
            let tests = self.schemas.tests_for(&general, &key, tests)?;
            let lead = self.named_lead(name)?;
            // A key that cannot occur needs no states, and no shuffle for its sake.
            if !required && (tests.is_contradiction() || lead.is_none()) {
                members.condition = self.schemas.without(members.condition, name)?;
                continue;
            }
            if lead.is_none() {
                self.unwritable.push(tests);
                members.condition = Condition::FALSE;
                continue;
            }
            members.named.push(Named { name, required, slot: Slot { key, lead, tests } });
            members.declared += usize::from(index < declared.len());
        }
        self.cap_scarce_keys(&mut members)?;
        Ok(members)
    }

    /// The languages of the keys that `each` and `condition` speak of. Their names join `names`.
    fn key_languages(
        &self,
        each: &[(KeysId, Test)],
        condition: Condition,
        names: &mut Names,
    ) -> Vec<Regex> {
        let conditions = &self.schemas.algebra.conditions;
        let in_condition = conditions.leaves(condition).into_iter().filter_map(|leaf| {
            match conditions.as_leaf(leaf)? {
                Leaf::AtLeast { keys, .. } => Some(keys),
                _ => None,
            }
        });
        let mut languages = IndexSet::<Regex, RandomState>::default();
        for keys in each.iter().map(|&(keys, _)| keys).chain(in_condition) {
            match conditions.keys(keys) {
                Keys::Name(name) => _ = names.entry(*name).or_default(),
                Keys::Matching(language, except) => {
                    except.iter().for_each(|&name| _ = names.entry(name).or_default());
                    languages.extend((!language.is_any_text()).then(|| language.clone()));
                }
                _ => {}
            }
        }
        languages.into_iter().collect()
    }

    /// The kinds of member whose keys are not among `names`.
    fn kinds_of_other(
        &mut self,
        names: &Names,
        languages: &[Regex],
        each: &[(KeysId, Test)],
    ) -> Result<Vec<OtherKeys>> {
        let (mut kinds, mut taken) = (Vec::new(), None);
        for region in self.schemas.algebra.solver.partition(languages)? {
            let key = MemberKey::Other(
                region.within.iter().map(|&index| languages[index].clone()).collect(),
            );
            let tests = self.schemas.tests_for(each, &key, Tests::default())?;
            if tests.is_contradiction() {
                continue;
            }
            let taken = taken.get_or_insert_with(|| self.taken_keys(names.keys().copied()));
            let (keys, supply) = self.other_keys(&region.language, taken)?;
            kinds.push(OtherKeys { key, keys, supply, tests });
        }
        Ok(kinds)
    }

    fn other(
        &mut self,
        OtherKeys { key, keys, supply, tests }: OtherKeys,
        joint: Supply,
    ) -> Result<Other> {
        let lead = Some(self.other_lead(&keys, supply.max(joint))?);
        Ok(Other { keys, supply, slot: Slot { key, lead, tests } })
    }
}
