//! Sets of objects.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Algebra, Condition, Conditions, NameId};
use crate::error::Result;
use crate::regex::Regex;
use crate::util::{Seen, sort_distinct};

/// An intersection of two unions is multiplied out only if that gives at most this many objects.
const MOST_ALTERNATIVES: usize = 256;

/// A union of objects. They are kept apart so that each has its keys in its own order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Objects(pub SmallVec<[Object; 1]>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    /// Which objects are valid.
    pub condition: Condition,
    /// `None` if no subschema describes an object here, as `true` and `{}` do not.
    pub layout: Option<Rc<Layout>>,
}

/// What a schema says about an object's keys, beyond which objects are valid.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// The keys of `properties`, in order.
    pub declared: Vec<NameId>,
    /// Whether there is a `properties` at all. An empty one declares that there are no keys.
    pub has_properties: bool,
    /// The lists that declare the keys, if none of them holds all the others in their order. No
    /// order is then the schema's own, so none is enforced.
    pub contested: Vec<Rc<[NameId]>>,
    /// The keys of `patternProperties`.
    pub patterns: Vec<Regex>,
    /// Whether the schema rules on all other keys itself.
    pub covers_others: bool,
}

impl Layout {
    /// The declared keys that are `wanted`, in the schema's order. None if it has no order for them.
    pub fn order_of(&self, wanted: impl Fn(NameId) -> bool) -> Vec<NameId> {
        let among = |list: &[NameId]| list.iter().copied().filter(|&it| wanted(it)).collect();
        let lists: Vec<Vec<_>> = self.contested.iter().map(|list| among(list)).collect();
        match lists.iter().max_by_key(|list| list.len()) {
            None => among(&self.declared),
            Some(longest) if lists.iter().all(|it| holds_in_order(longest, it)) => longest.clone(),
            Some(_) => Vec::new(),
        }
    }

    fn merge<'a>(layouts: impl IntoIterator<Item = &'a Option<Rc<Self>>>) -> Option<Rc<Self>> {
        let layouts: SmallVec<[_; 4]> = layouts.into_iter().flatten().collect();
        let informative: SmallVec<[_; 4]> =
            layouts.iter().filter(|it| ****it != Self::default()).collect();
        if informative.len() <= 1 {
            return informative.first().copied().or(layouts.first()).map(|&it| Rc::clone(it));
        }
        let (mut names, mut patterns) = (Seen::new(), Seen::new());
        let mut lists = Vec::<Rc<[NameId]>>::new();
        for layout in &informative {
            match &layout.contested[..] {
                [] => lists.push(layout.declared[..].into()),
                several => lists.extend_from_slice(several),
            }
        }
        let longest = Rc::clone(lists.iter().max_by_key(|list| list.len())?);
        let all = longest.iter().chain(informative.iter().flat_map(|it| &it.declared));
        let declared: Vec<_> = all.copied().filter(|&it| names.insert(it)).collect();
        if declared.len() == longest.len() && lists.iter().all(|it| holds_in_order(&longest, it)) {
            lists.clear();
        }
        sort_distinct!(lists);
        Some(Rc::new(Self {
            declared,
            has_properties: layouts.iter().any(|it| it.has_properties),
            contested: lists,
            patterns: layouts
                .iter()
                .flat_map(|it| &it.patterns)
                .filter(|&it| patterns.insert(it))
                .cloned()
                .collect(),
            covers_others: layouts.iter().any(|it| it.covers_others),
        }))
    }
}

fn holds_in_order(whole: &[NameId], part: &[NameId]) -> bool {
    let mut later = whole.iter();
    part.iter().all(|name| later.any(|it| it == name))
}

impl Object {
    fn declared(&self) -> usize {
        self.layout.as_ref().map_or(0, |layout| layout.declared.len())
    }
}

impl From<Object> for Objects {
    fn from(object: Object) -> Self {
        Self((object.condition != Condition::FALSE).then_some(object).into_iter().collect())
    }
}

impl Objects {
    pub fn all() -> Self {
        Self::satisfying(Condition::TRUE)
    }

    pub fn satisfying(condition: Condition) -> Self {
        Object { condition, layout: None }.into()
    }

    pub fn laid_out(condition: Condition, layout: Layout) -> Self {
        Object { condition, layout: Some(Rc::new(layout)) }.into()
    }

    pub fn condition(&self, conditions: &mut Conditions) -> Condition {
        conditions.any(self.0.iter().map(|object| object.condition))
    }

    /// The objects that satisfy `condition`, with the keys of all of `sources` in one order.
    pub fn merged(condition: Condition, sources: &[&Self]) -> Self {
        let layouts = sources.iter().flat_map(|objects| &objects.0).map(|object| &object.layout);
        Object { condition, layout: Layout::merge(layouts) }.into()
    }

    pub fn intersection(&self, other: &Self, algebra: &mut Algebra) -> Result<Self> {
        let (ours, theirs) = (self.0.len(), other.0.len());
        if ours.min(theirs) > 1 && ours * theirs > MOST_ALTERNATIVES {
            let (more, fewer) = if ours > theirs { (self, other) } else { (other, self) };
            let fewer = Self::merged(fewer.condition(&mut algebra.conditions), &[fewer]);
            return if ours > theirs {
                more.intersection(&fewer, algebra)
            } else {
                fewer.intersection(more, algebra)
            };
        }
        let mut objects = SmallVec::new();
        for ours in &self.0 {
            for theirs in &other.0 {
                let condition = algebra.conditions.all([ours.condition, theirs.condition]);
                algebra.solver.budget.spend(
                    4 + ours.declared() + theirs.declared() + algebra.conditions.width(condition),
                )?;
                if condition != Condition::FALSE {
                    objects.push(Object {
                        condition,
                        layout: Layout::merge([&ours.layout, &theirs.layout]),
                    });
                }
            }
        }
        Ok(Self(objects))
    }

    /// Alternatives that declare no key have no order to keep, and become one. A choice of which
    /// keys are required then stays a condition, and never multiplies the alternatives.
    pub fn union<'a>(sets: impl Iterator<Item = &'a Self>, algebra: &mut Algebra) -> Result<Self> {
        let mut seen = Seen::new();
        let distinct = sets.flat_map(|set| &set.0).filter(|&object| seen.insert(object));
        let (mut ordered, unordered): (SmallVec<_>, _) =
            distinct.cloned().partition(|it| it.declared() > 0);
        algebra
            .solver
            .budget
            .spend(ordered.iter().map(|object: &Object| 1 + object.declared()).sum())?;
        let unordered = Self(unordered);
        let mut merged = Self::merged(unordered.condition(&mut algebra.conditions), &[&unordered]);
        if unordered
            .0
            .iter()
            .any(|object| object.layout.is_none() && object.condition == Condition::TRUE)
        {
            merged = Self::all();
        }
        ordered.extend(merged.0);
        Ok(Self(ordered))
    }
}
