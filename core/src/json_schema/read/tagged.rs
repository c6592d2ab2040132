//! The arrays or objects of a `oneOf` with many branches.
//!
//! Mostly a *tag* keeps them apart: a member that each branch limits to a few constants. Where the
//! tag is present, only branches that share one of those are rivals. Where it is absent all are, so
//! that case is an alternative of its own, which drops out if anything requires the tag.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Schemas;
use super::constants::{Tagging, ValueDigest};
use crate::error::Result;
use crate::json_schema::normal::{Condition, Conditions, Keys, KeysId, Layout, Leaf, NameId};
use crate::json_schema::normal::{Object, Objects, Test};
use crate::util::sort_distinct;

/// One kind of array or object that a branch allows. An array has no layout.
pub(super) struct Alternative {
    pub branch: usize,
    pub container: Object,
    /// What else a container must meet if no other branch holds it. As a rival, this plays no part.
    pub if_only: Condition,
}

/// A member, or a member of that, by whose value alternatives differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TagPlace {
    keys: KeysId,
    inner: Option<NameId>,
}

/// What one alternative says of a tag.
struct Tag {
    test: Test,
    values: Rc<[ValueDigest]>,
}

/// The tags at one place, by the index of their alternative.
type TagsByAlternative = IndexMap<usize, Tag, RandomState>;

/// Finds the alternatives that may hold a container with some feature.
struct RivalIndex<F> {
    listing: HashMap<F, Vec<usize>>,
    /// Those that list no features, and so may have any.
    open: Vec<usize>,
}

impl<F: Copy + Eq + std::hash::Hash> RivalIndex<F> {
    fn new<'f>(features: impl Iterator<Item = Option<&'f [F]>>) -> Self
    where
        F: 'f,
    {
        let mut index = Self { listing: HashMap::default(), open: Vec::new() };
        for (alternative, listed) in features.enumerate() {
            index.open.extend(listed.is_none().then_some(alternative));
            for &feature in listed.unwrap_or_default() {
                index.listing.entry(feature).or_default().push(alternative);
            }
        }
        index
    }

    fn listing(&self, feature: &F) -> &[usize] {
        self.listing.get(feature).map_or(&[], Vec::as_slice)
    }

    fn with_any(&self, features: &[F]) -> impl Iterator<Item = usize> {
        features.iter().flat_map(|it| self.listing(it)).chain(&self.open).copied()
    }
}

impl Schemas<'_> {
    /// The containers that are in the alternatives of exactly one branch.
    pub(super) fn unrivalled(&mut self, alternatives: &[Alternative]) -> Result<Objects> {
        let mut containers = match self.best_tags(alternatives)? {
            Some((place, tags)) => self.unrivalled_by_tag(alternatives, place.keys, &tags)?,
            None => self.unrivalled_by_keys(alternatives)?,
        };
        containers.retain(|it| it.condition != Condition::FALSE);
        Ok(Objects(containers.into()))
    }

    /// The tags that leave the fewest pairs of rivals, if that is under half of all pairs.
    fn best_tags(
        &mut self,
        alternatives: &[Alternative],
    ) -> Result<Option<(TagPlace, TagsByAlternative)>> {
        let mut places = IndexMap::<_, TagsByAlternative, RandomState>::default();
        let mut known = HashMap::default();
        for (index, alternative) in alternatives.iter().enumerate() {
            for (keys, test) in self.tests_of_single_members(alternative.container.condition)? {
                let taggings = match known.entry(test) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(unknown) => unknown.insert(self.taggings(test)?),
                };
                for Tagging { inner, values } in taggings.iter().cloned() {
                    let tags = places.entry(TagPlace { keys, inner }).or_default();
                    if tags.get(&index).is_none_or(|other| values.len() < other.values.len()) {
                        tags.insert(index, Tag { test, values });
                    }
                }
            }
        }
        let count = alternatives.len();
        let (mut best, mut fewest) = (None, count * count / 2);
        for (place, tags) in places {
            let mut sharing = HashMap::<_, usize>::default();
            for tag in tags.values() {
                self.algebra.solver.budget.spend(tag.values.len())?;
                tag.values.iter().for_each(|&value| *sharing.entry(value).or_default() += 1);
            }
            let tagged_pairs: usize = sharing.values().map(|tags| tags * (tags - 1)).sum();
            let pairs = tagged_pairs + count * count - tags.len() * tags.len();
            if pairs < fewest {
                (best, fewest) = (Some((place, tags)), pairs);
            }
        }
        Ok(best)
    }

    /// The tests that `condition` sets for one named member or one item, whatever else holds.
    fn tests_of_single_members(&mut self, condition: Condition) -> Result<Vec<(KeysId, Test)>> {
        let conditions = &self.algebra.conditions;
        self.algebra.solver.budget.spend(4 + conditions.width(condition))?;
        let test = |conjunct: Condition| match conditions.as_leaf(conjunct)? {
            Leaf::AtLeast { count: 1, keys, test } if conjunct.is_negated() => Some((keys, !test)),
            _ => None,
        };
        let is_single = |keys| matches!(conditions.keys(keys), Keys::Name(_) | Keys::Index(_));
        let tests = conditions.conjuncts(condition).into_iter().filter_map(test);
        Ok(tests.filter(|&(keys, _)| is_single(keys)).collect())
    }

    fn unrivalled_by_tag(
        &mut self,
        alternatives: &[Alternative],
        keys: KeysId,
        tags: &TagsByAlternative,
    ) -> Result<Vec<Object>> {
        let values = |alternative| tags.get(&alternative).map(|tag| &*tag.values);
        let index = RivalIndex::new((0..alternatives.len()).map(values));
        let untagged = Untagged::new(self, alternatives, keys)?;
        let (mut containers, mut alike) = (Vec::new(), AlikeButForTag::default());
        for (position, own) in alternatives.iter().enumerate() {
            let Some(tag) = tags.get(&position) else {
                containers.push(self.less(own, 0..alternatives.len(), alternatives)?);
                continue;
            };
            let mut tagged = self.less(own, index.with_any(&tag.values), alternatives)?;
            let conditions = &mut self.algebra.conditions;
            tagged.condition = conditions.all([tagged.condition, untagged.has_tag]);
            alike.add(tagged, keys, tag.test, conditions);
            containers.push(untagged.unrivalled(own, conditions));
        }
        containers.extend(alike.joined(self, keys));
        Ok(containers)
    }

    /// Without a tag, an alternative that requires a key is no rival of those that are closed to it.
    fn unrivalled_by_keys(&mut self, alternatives: &[Alternative]) -> Result<Vec<Object>> {
        let conditions = &self.algebra.conditions;
        let named: Vec<_> = alternatives
            .iter()
            .map(|it| NamedKeys::of(it.container.condition, conditions))
            .collect();
        let index = RivalIndex::new(named.iter().map(|it| it.allowed.as_deref()));
        // Branches that say nothing about this type all have the same alternative, and cancel out.
        let mut branch_of = HashMap::default();
        let mut is_repeated = HashMap::<_, bool>::default();
        for Alternative { branch, container, .. } in alternatives {
            let first = *branch_of.entry(container.condition).or_insert(branch);
            *is_repeated.entry(container.condition).or_default() |= first != branch;
        }
        let mut containers = Vec::new();
        for (own, named) in alternatives.iter().zip(&named) {
            let rarest = named.required.iter().min_by_key(|name| index.listing(name).len());
            containers.push(match rarest {
                _ if is_repeated[&own.container.condition] => continue,
                Some(&name) => self.less(own, index.with_any(&[name]), alternatives)?,
                None => self.less(own, 0..alternatives.len(), alternatives)?,
            });
        }
        Ok(containers)
    }

    /// The containers of `own` that are in none of `rivals` from other branches.
    fn less(
        &mut self,
        own: &Alternative,
        rivals: impl Iterator<Item = usize>,
        alternatives: &[Alternative],
    ) -> Result<Object> {
        let rivals = rivals.map(|index| &alternatives[index]).filter(|it| it.branch != own.branch);
        let mut conjuncts: Vec<_> = rivals.map(|it| !it.container.condition).collect();
        conjuncts.extend([own.container.condition, own.if_only]);
        let conditions = &mut self.algebra.conditions;
        let widths = conjuncts.iter().map(|&it| 4 + conditions.width(it));
        self.algebra.solver.budget.spend(widths.sum())?;
        Ok(Object { condition: conditions.all(conjuncts), ..own.container.clone() })
    }
}

/// The keys that an object's condition names outright.
#[derive(Default)]
struct NamedKeys {
    required: Vec<NameId>,
    /// `None` unless it has no others.
    allowed: Option<Rc<[NameId]>>,
}

impl NamedKeys {
    fn of(condition: Condition, conditions: &Conditions) -> Self {
        let mut named = Self::default();
        for conjunct in conditions.conjuncts(condition) {
            let Some(Leaf::AtLeast { count: 1, keys, test: Test::ANY }) =
                conditions.as_leaf(conjunct)
            else {
                continue;
            };
            match (conditions.keys(keys), conjunct.is_negated()) {
                (Keys::Name(name), false) => named.required.push(*name),
                (Keys::Matching(language, except), true) if language.is_any_text() => {
                    named.allowed = Some(Rc::clone(except));
                }
                _ => {}
            }
        }
        named
    }
}

/// The conditions on containers that lack the tag.
///
/// Each branch must rule out all the others. So that this takes a few conjuncts and not one for
/// each, they are the nodes beside its path in a binary tree.
struct Untagged {
    has_tag: Condition,
    /// For each node, that no branch below it holds. The children of node `n` are `2n` and `2n + 1`,
    /// and the second half are the branches.
    tree: Vec<Condition>,
}

impl Untagged {
    fn new(schemas: &mut Schemas, alternatives: &[Alternative], tag: KeysId) -> Result<Self> {
        let has_tag = Leaf::AtLeast { count: 1, keys: tag, test: Test::ANY };
        let has_tag = schemas.algebra.conditions.leaf(has_tag);
        let branches = alternatives.last().map_or(0, |last| last.branch + 1);
        let mut tree = vec![Condition::TRUE; 2 * branches];
        for group in alternatives.chunk_by(|a, b| a.branch == b.branch) {
            let holds =
                schemas.algebra.conditions.any(group.iter().map(|it| it.container.condition));
            tree[branches + group[0].branch] = !without_member(schemas, holds, tag)?;
        }
        let conditions = &mut schemas.algebra.conditions;
        for node in (2..branches).rev() {
            let neither = conditions.all([tree[2 * node], tree[2 * node + 1]]);
            // A conjunction would be flattened into each that uses it. This choice is not, and
            // lowering settles it.
            tree[node] = conditions.any([has_tag, neither]);
        }
        schemas
            .algebra
            .solver
            .budget
            .spend(alternatives.len() * (2 * branches).ilog2() as usize)?;
        Ok(Self { has_tag, tree })
    }

    fn unrivalled(&self, own: &Alternative, conditions: &mut Conditions) -> Object {
        let leaf = self.tree.len() / 2 + own.branch;
        let path = std::iter::successors(Some(leaf), |node| Some(node / 2));
        let beside = path.take_while(|&node| node > 1).map(|node| self.tree[node ^ 1]);
        let condition = match self.tree[leaf] {
            Condition::TRUE => Condition::FALSE,
            _ => {
                conditions.all(beside.chain([own.container.condition, own.if_only, !self.has_tag]))
            }
        };
        Object { condition, ..own.container.clone() }
    }
}

/// What is left of `condition` if there is no member at `absent`.
fn without_member(
    schemas: &mut Schemas,
    condition: Condition,
    absent: KeysId,
) -> Result<Condition> {
    Conditions::substitute(schemas, condition, &mut |this, leaf| {
        this.algebra.solver.budget.spend(1)?;
        let Leaf::AtLeast { count, keys, .. } = leaf else { return Ok(None) };
        let is_too_short =
            matches!(this.algebra.conditions.keys(absent), &Keys::Index(it) if it < count);
        Ok((keys == absent || is_too_short).then_some(Condition::FALSE))
    })
}

/// Containers that differ only in their tag, which are lowered and parsed as one.
#[derive(Default)]
struct AlikeButForTag(IndexMap<(Condition, Option<Rc<Layout>>), Vec<Test>, RandomState>);

impl AlikeButForTag {
    fn add(&mut self, container: Object, keys: KeysId, test: Test, conditions: &mut Conditions) {
        let passes = !conditions.leaf(Leaf::AtLeast { count: 1, keys, test: !test });
        let mut others = conditions.conjuncts(container.condition);
        others.retain(|conjunct| *conjunct != passes);
        self.0.entry((conditions.all(others), container.layout)).or_default().push(test);
    }

    fn joined(self, schemas: &mut Schemas, keys: KeysId) -> impl Iterator<Item = Object> {
        self.0.into_iter().map(move |((others, layout), mut tests)| {
            sort_distinct!(tests);
            let test = schemas.any_of(tests);
            let conditions = &mut schemas.algebra.conditions;
            let passes = !conditions.leaf(Leaf::AtLeast { count: 1, keys, test: !test });
            Object { condition: conditions.all([others, passes]), layout }
        })
    }
}
