//! Many variants of one object that each ask something of a few of its many keys, as a long run of
//! `if`s makes them.
//!
//! A shuffle for each would spell out every key each time. So they become the paths of one. The keys
//! that only one variant speaks of stand in two chains. A path follows the first as far as its own
//! variant's keys, crosses over by reading those and the shared ones, and ends along the second:
//!
//! ```text
//! start --a?--> o --b?--> o
//!       \         \         \
//!        a, tag 1  b, tag 2  c, tag 3
//!                \         \         \
//!                 o --b?--> o --c?--> end
//! ```

use std::rc::Rc;
use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::Lowering;
use super::cases::Split;
use super::members::ObjectMembers;
use super::objects::Named;
use super::unordered::Layer;
use crate::error::Result;
use crate::grammar::{Atom, Shuffle, ShuffleKeys, StateId};
use crate::json_schema::KeyOrder;
use crate::json_schema::normal::{Condition, Keys, Layout, NameId};
use crate::util::sort_distinct;

/// With fewer variants or fewer keys than this, a shuffle for each is small enough.
const MANY: usize = 8;

type ByName = IndexMap<NameId, Named, RandomState>;

/// An alternative of the object that differs from the others only in named members.
struct ObjectVariant {
    alternative: Condition,
    /// The members that it speaks of, with all that holds of each.
    named: ByName,
    /// What they must satisfy together.
    condition: Condition,
}

/// The members of the object as they are where a variant does not speak of them.
struct CommonMembers {
    named: ByName,
    members: ObjectMembers,
    /// The names that several variants speak of.
    shared: Vec<NameId>,
}

impl Lowering<'_, '_> {
    /// Reads those of `alternatives` that gain by sharing a shuffle, and returns the others.
    pub(super) fn read_variants(
        &mut self,
        opened: StateId,
        mut alternatives: Vec<Condition>,
        layout: Option<&Layout>,
        end: StateId,
    ) -> Result<Vec<Condition>> {
        alternatives.retain(|&it| it != Condition::FALSE);
        let Some(layout) = layout.filter(|it| it.declared.len().min(alternatives.len()) >= MANY)
        else {
            return Ok(alternatives);
        };
        let everywhere = self.leaves_in_all(&alternatives)?;
        let mut members = self.members(everywhere, Some(layout))?;
        if members.condition != Condition::TRUE || self.in_fixed_order(&members, Some(layout)) > 0 {
            return Ok(alternatives);
        }
        let named: ByName = members.named.drain(..).map(|it| (it.name, it)).collect();
        let mut variants = Vec::new();
        for &alternative in &alternatives {
            variants.extend(self.variant(alternative, everywhere, &named)?);
        }
        let common = CommonMembers { named, members, shared: shared_names(&variants) };
        // A step can take a pass over all the paths for each variant, which must be worth it.
        if 2 * (common.named.len() - common.shared.len()) < variants.len() {
            return Ok(alternatives);
        }
        let mut done = HashSet::default();
        for (order, group) in self.by_key_order(variants, &common, layout)? {
            if group.len() >= MANY {
                self.shuffle_of_variants(opened, &group, &order, &common, end)?;
                done.extend(group.iter().map(|it| it.alternative));
            }
        }
        alternatives.retain(|it| !done.contains(it));
        Ok(alternatives)
    }

    /// The conjunction of the leaves that all of `alternatives` state.
    fn leaves_in_all(&mut self, alternatives: &[Condition]) -> Result<Condition> {
        let algebra = &mut self.schemas.algebra;
        let mut leaves = algebra.conditions.conjuncts(alternatives[0]);
        leaves.retain(|it| algebra.conditions.as_leaf(*it).is_some());
        for &alternative in alternatives {
            let conjuncts = algebra.conditions.conjuncts(alternative);
            algebra.solver.budget.spend(conjuncts.len())?;
            leaves.retain(|it| conjuncts.binary_search(it).is_ok());
        }
        Ok(algebra.conditions.all(leaves))
    }

    /// Returns `None` unless `alternative` requires a member, and speaks only of a few of `common`.
    fn variant(
        &mut self,
        alternative: Condition,
        everywhere: Condition,
        common: &ByName,
    ) -> Result<Option<ObjectVariant>> {
        let conditions = &mut self.schemas.algebra.conditions;
        let (mut own, everywhere) =
            (conditions.conjuncts(alternative), conditions.conjuncts(everywhere));
        own.retain(|it| everywhere.binary_search(it).is_err());
        let own = conditions.all(own);
        let (leaves, mut named) = (conditions.leaves(own), ByName::default());
        self.spend(4 * leaves.len())?;
        for leaf in leaves {
            let leaf = self.schemas.algebra.conditions.as_leaf(leaf);
            let name = leaf.and_then(|leaf| self.schemas.named_test(leaf));
            let Some(member) = name.and_then(|(name, _)| common.get(&name)) else {
                return Ok(None);
            };
            named.entry(member.name).or_insert_with(|| member.clone());
        }
        let Split { each, present, rest } = self.schemas.split(own);
        let conditions = &mut self.schemas.algebra.conditions;
        for (keys, test) in each {
            if let Keys::Name(name) = conditions.keys(keys) {
                named[name].slot.tests.add(test);
            }
        }
        for (name, test) in present {
            named[&name].required = true;
            named[&name].slot.tests.add(test);
        }
        let is_variant = named.values().any(|it| it.required) && 2 * named.len() <= common.len();
        Ok(is_variant.then(|| ObjectVariant {
            alternative,
            named,
            condition: conditions.all(rest),
        }))
    }

    /// Groups `variants` by the keys that must come in order, since a shuffle has one such list.
    fn by_key_order(
        &mut self,
        variants: Vec<ObjectVariant>,
        common: &CommonMembers,
        layout: &Layout,
    ) -> Result<IndexMap<Vec<NameId>, Vec<ObjectVariant>, RandomState>> {
        if self.options.key_order != KeyOrder::Required {
            return Ok([(Vec::new(), variants)].into_iter().collect());
        }
        let lists = KeyLists::new(layout, common);
        let mut groups = IndexMap::<_, Vec<_>, RandomState>::default();
        for variant in variants {
            let layout = lists.as_seen_by(&variant);
            self.spend(layout.contested.iter().map(|list| 1 + list.len() / 4).sum())?;
            let order =
                layout.order_of(|name| common.member(name, &variant).is_some_and(|it| it.required));
            groups.entry(order).or_default().push(variant);
        }
        Ok(groups)
    }

    fn shuffle_of_variants(
        &mut self,
        opened: StateId,
        variants: &[ObjectVariant],
        order: &[NameId],
        common: &CommonMembers,
        end: StateId,
    ) -> Result<()> {
        let key = |name: &NameId| common.named[name].slot.lead?.key.symbol();
        let required: Vec<_> = order.iter().filter_map(key).collect();
        let brackets = self.object_brackets();
        let shuffle = Shuffle {
            paths: self.paths_of_variants(variants, common)?,
            separator: brackets.comma.symbol().expect("a comma matches some text"),
            separated_first: brackets.has_leading_comma,
            may_be_empty: false,
            keys: Arc::new(ShuffleKeys {
                in_order: required.len(),
                required,
                ..Default::default()
            }),
        };
        let full = self.builder.state();
        self.builder.shuffle(opened, shuffle, full);
        self.builder.edge(full, brackets.close, end);
        Ok(())
    }

    /// Returns where the paths start. All those to one state have the same number of edges, which
    /// lets the parser settle them in one pass.
    fn paths_of_variants(
        &mut self,
        variants: &[ObjectVariant],
        common: &CommonMembers,
    ) -> Result<StateId> {
        let (paths, start) = (self.builder.rule(), self.builder.state());
        let mut looping = Layer::from_iter([(Condition::TRUE, start)]);
        for other in &common.members.others {
            self.unordered_member(start, Condition::TRUE, &other.slot, &mut looping)?;
        }
        let spoken_of = variants.iter().flat_map(|it| it.named.keys()).chain(&common.shared);
        let spoken_of: HashSet<_> = spoken_of.collect();
        let unmentioned = common.named.values().filter(|it| !spoken_of.contains(&it.name));
        let (mut before, mut after) = (self.builder.step(start, Atom::EMPTY), self.builder.state());
        before = self.chain(before, unmentioned)?;
        for variant in variants {
            let own = variant.named.keys().filter(|it| !common.is_shared(it));
            let crossing =
                own.clone().chain(&common.shared).filter_map(|&it| common.member(it, variant));
            let crossed =
                self.named_members(Layer::from_iter([(variant.condition, before)]), crossing)?;
            for state in [&mut before, &mut after] {
                *state = self.chain(*state, own.clone().map(|name| &common.named[name]))?;
            }
            self.end_paths(crossed, after)?;
        }
        self.builder.edge(after, Atom::EMPTY, paths.end);
        Ok(start)
    }

    /// Reads `members`, on which no condition depends. Returns the state after them.
    fn chain<'m>(
        &mut self,
        from: StateId,
        members: impl Iterator<Item = &'m Named>,
    ) -> Result<StateId> {
        let after = self.named_members(Layer::from_iter([(Condition::TRUE, from)]), members)?;
        // A required member that no value fits leaves no state.
        Ok(after.into_values().next().unwrap_or_else(|| self.builder.state()))
    }
}

impl CommonMembers {
    fn is_shared(&self, name: &NameId) -> bool {
        self.shared.binary_search(name).is_ok()
    }

    /// The member `name` as it is in `variant`.
    fn member<'m>(&'m self, name: NameId, variant: &'m ObjectVariant) -> Option<&'m Named> {
        variant.named.get(&name).or_else(|| self.named.get(&name))
    }
}

/// Sorted and distinct.
fn shared_names(variants: &[ObjectVariant]) -> Vec<NameId> {
    let mut names: Vec<_> = variants.iter().flat_map(|it| it.named.keys()).copied().collect();
    names.sort_unstable();
    names.chunk_by(|a, b| a == b).filter(|same| same.len() > 1).map(|same| same[0]).collect()
}

/// The lists that declare an object's keys, so that a variant need not read them all for its order.
struct KeyLists {
    /// Every list, cut down to the keys that more than one variant can require. Few are distinct.
    general: Vec<Rc<[NameId]>>,
    /// The lists that hold each other key.
    holding: HashMap<NameId, Vec<Rc<[NameId]>>>,
}

impl KeyLists {
    fn new(layout: &Layout, common: &CommonMembers) -> Self {
        let is_general = |name: &NameId| {
            common.is_shared(name) || common.named.get(name).is_some_and(|it| it.required)
        };
        let only = layout.contested.is_empty().then(|| layout.declared[..].into());
        let mut lists = Self { general: Vec::new(), holding: HashMap::default() };
        for list in layout.contested.iter().chain(&only) {
            lists.general.push(list.iter().copied().filter(is_general).collect());
            for &name in list.iter().filter(|name| !is_general(name)) {
                lists.holding.entry(name).or_default().push(Rc::clone(list));
            }
        }
        sort_distinct!(lists.general);
        lists
    }

    /// A layout with the same order for the keys that `variant` requires.
    fn as_seen_by(&self, variant: &ObjectVariant) -> Layout {
        let required = variant.named.values().filter(|it| it.required);
        let own = required.filter_map(|it| self.holding.get(&it.name)).flatten();
        Layout { contested: self.general.iter().chain(own).cloned().collect(), ..Layout::default() }
    }
}
