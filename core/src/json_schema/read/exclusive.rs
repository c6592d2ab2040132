//! `oneOf`: each branch, less the *rivals* that may share a value with it.
//!
//! A few branches are compared pair by pair. Many are taken one type at a time, and each is only
//! compared with the rivals that an index finds.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Schemas;
use super::tagged::Alternative;
use crate::error::Result;
use crate::json_schema::normal::{Algebra, Condition, Numbers, Object, Objects, Shape, Widened};

/// Fewer branches than this take less time to compare than to index.
pub(super) const MANY_BRANCHES: usize = 8;

impl Schemas<'_> {
    /// With many branches, `if_only` may hold for each what else an object must meet if it is the one.
    #[inline(never)]
    pub(super) fn exactly_one(
        &mut self,
        branches: &[&Shape],
        if_only: &[Condition],
    ) -> Result<Shape> {
        let algebra = &mut self.algebra;
        if branches.len() > 1 && branches.iter().all(|branch| branch.is_enumerated()) {
            let Listed { any, several } = Listed::of(branches, algebra)?;
            let unrivalled = algebra.complement(&several)?;
            return algebra.intersection(&any, &unrivalled);
        }
        if branches.len() < MANY_BRANCHES {
            let mut alone = Vec::new();
            for (index, branch) in branches.iter().enumerate() {
                let others = branches[..index].iter().chain(&branches[index + 1..]);
                alone.push(less_rivals(branch, others.copied(), algebra)?);
            }
            return algebra.union(&alone.iter().collect::<Vec<_>>());
        }
        algebra.solver.budget.spend(8 * branches.len())?;
        let is_in_one = |keyword| branches.iter().filter(|it| it.keywords[keyword]).count() == 1;
        let mut shape = Shape {
            keywords: std::array::from_fn(is_in_one),
            numbers: ScalarType::Number.in_exactly_one(branches, algebra)?.numbers,
            strings: ScalarType::String.in_exactly_one(branches, algebra)?.strings,
            widened: branches.iter().map(|it| it.widened).fold(Widened::default(), Widened::or),
            ..Shape::none()
        };
        self.add_containers_in_exactly_one(branches, if_only, &mut shape)?;
        Ok(shape)
    }

    fn add_containers_in_exactly_one(
        &mut self,
        branches: &[&Shape],
        if_only: &[Condition],
        to: &mut Shape,
    ) -> Result<()> {
        let (mut arrays, mut objects) = (Vec::new(), Vec::new());
        for (branch, shape) in branches.iter().enumerate() {
            let conditions = self.algebra.conditions.disjuncts(shape.arrays).into_iter();
            let array = |condition| Alternative {
                branch,
                container: Object { condition, layout: None },
                if_only: Condition::TRUE,
            };
            arrays.extend(conditions.map(array));
            let if_only = if_only.get(branch).copied().unwrap_or(Condition::TRUE);
            let object = |container| Alternative { branch, container, if_only };
            objects.extend(shape.objects.0.iter().cloned().map(object));
        }
        let arrays = self.unrivalled(&arrays)?;
        to.arrays = arrays.condition(&mut self.algebra.conditions);
        let objects = self.unrivalled(&objects)?;
        to.objects = Objects::union([&objects].into_iter(), &mut self.algebra)?;
        Ok(())
    }
}

fn less_rivals<'s>(
    branch: &Shape,
    rivals: impl Iterator<Item = &'s Shape>,
    algebra: &mut Algebra,
) -> Result<Shape> {
    let mut overlaps = Vec::new();
    for rival in rivals {
        overlaps.extend(algebra.overlap(rival, branch)?);
    }
    let shared = algebra.union(&overlaps.iter().collect::<Vec<_>>())?;
    let unrivalled = algebra.complement(&shared)?;
    algebra.intersection(branch, &unrivalled)
}

/// The values of some lists of constants.
struct Listed {
    /// Those in at least one list.
    any: Shape,
    /// Those in at least two.
    several: Shape,
}

impl Listed {
    fn of(lists: &[&Shape], algebra: &mut Algebra) -> Result<Self> {
        if lists.len() <= 1 {
            let any = lists.first().map_or_else(Shape::none, |&only| only.clone());
            return Ok(Self { any, several: Shape::none() });
        }
        let (left, right) = lists.split_at(lists.len() / 2);
        let (left, right) = (Self::of(left, algebra)?, Self::of(right, algebra)?);
        let both = algebra.intersection(&left.any, &right.any)?;
        Ok(Self {
            any: algebra.union(&[&left.any, &right.any])?,
            several: algebra.union(&[&left.several, &right.several, &both])?,
        })
    }
}

#[derive(Clone, Copy)]
enum ScalarType {
    Number,
    String,
}

impl ScalarType {
    /// The values of this type that exactly one of `branches` holds.
    fn in_exactly_one(self, branches: &[&Shape], algebra: &mut Algebra) -> Result<Shape> {
        let parts: Vec<_> = branches.iter().map(|it| self.part_of(it)).collect();
        let (lists, others): (Vec<_>, Vec<_>) =
            parts.iter().filter(|it| it.has_scalars()).partition(|it| it.is_enumerated());
        // Branches that say nothing about a type all have the same part of it.
        let mut distinct = IndexMap::<_, TypeShare, RandomState>::default();
        for shape in others {
            algebra.solver.budget.spend(shape.numbers.0.len() + shape.strings.constants.len())?;
            distinct
                .entry((&shape.numbers, &shape.strings, shape.widened))
                .and_modify(|part| part.repeated = Some(shape))
                .or_insert(TypeShare { shape, repeated: None });
        }
        let listed = Listed::of(&lists, algebra)?;
        let mut parts: Vec<_> = distinct.into_values().collect();
        parts.push(TypeShare { shape: &listed.any, repeated: Some(&listed.several) });

        let mut alone = Vec::new();
        for (part, rivals) in parts.iter().zip(self.rivals(&parts, algebra)?) {
            let rivals = rivals.into_iter().map(|rival| parts[rival].shape).chain(part.repeated);
            alone.push(less_rivals(part.shape, rivals, algebra)?);
        }
        algebra.union(&alone.iter().collect::<Vec<_>>())
    }

    fn part_of(self, shape: &Shape) -> Shape {
        let mut part = Shape::none();
        match self {
            Self::Number => {
                (part.numbers, part.widened.numbers) =
                    (shape.numbers.clone(), shape.widened.numbers)
            }
            Self::String => {
                (part.strings, part.widened.strings) =
                    (shape.strings.clone(), shape.widened.strings)
            }
        }
        part
    }

    /// For each part, the others that may share a value with it.
    fn rivals(self, parts: &[TypeShare], algebra: &mut Algebra) -> Result<Vec<Vec<usize>>> {
        let budget = &mut algebra.solver.budget;
        match self {
            Self::Number => Numbers::overlapping(parts.iter().map(|it| &it.shape.numbers), budget),
            Self::String => {
                budget.spend(parts.len() * parts.len())?;
                let others = |index| (0..parts.len()).filter(|&other| other != index).collect();
                Ok((0..parts.len()).map(others).collect())
            }
        }
    }
}

/// The values of one type that one branch holds, or several that are taken together.
struct TypeShare<'s> {
    shape: &'s Shape,
    /// Those that more than one of these branches holds.
    repeated: Option<&'s Shape>,
}
