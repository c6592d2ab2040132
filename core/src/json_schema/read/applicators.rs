//! References, and the keywords that combine subschemas on one value.

use std::rc::Rc;

use super::Schemas;
use crate::error::Result;
use crate::json_schema::document::NodeId;
use crate::json_schema::normal::{Condition, Objects, Shape, Test};
use crate::json_schema::resolve::Place;

impl Schemas<'_> {
    pub(super) fn applicator(
        &mut self,
        place: Place,
        keyword: NodeId,
        shape: &mut Shape,
    ) -> Result<()> {
        let tests = match self.name_of(keyword) {
            "allOf" => self.tests(place, keyword)?,
            "not" => vec![!self.test(place, keyword)?],
            "anyOf" | "oneOf" | "if" => {
                let combined = self.combination(place, keyword)?;
                return self.narrow(shape, &combined);
            }
            _ => {
                let target =
                    self.resolver.resolve(place, keyword, &mut self.algebra.solver.budget)?;
                vec![self.test_at(target)?]
            }
        };
        for test in tests {
            let passing = self.shape_of(test)?;
            self.narrow(shape, &passing)?;
        }
        Ok(())
    }

    /// The tests for the subschemas that `keyword` lists.
    pub(super) fn tests(&mut self, place: Place, keyword: NodeId) -> Result<Vec<Test>> {
        self.list(keyword)?.map(|node| self.test(place, node)).collect()
    }

    /// Boxed, since its callers' frames are on the native stack once for each level of nesting.
    #[inline(never)]
    fn combination(&mut self, place: Place, keyword: NodeId) -> Result<Box<Shape>> {
        if self.name_of(keyword) == "if" {
            return self.conditional(place, keyword);
        }
        let tests = self.tests(place, keyword)?;
        let branches = tests.iter().map(|&test| self.shape_of(test)).collect::<Result<Vec<_>>>()?;
        let branches: Vec<_> = branches.iter().map(Rc::as_ref).collect();
        match self.name_of(keyword) {
            "anyOf" => self.algebra.union(&branches).map(Box::new),
            _ => self.exactly_one(&branches).map(Box::new),
        }
    }

    /// Each branch less all the others.
    #[inline(never)]
    fn exactly_one(&mut self, branches: &[&Shape]) -> Result<Shape> {
        // A long list of constants, each with its title, is common and is not compared pair by pair.
        if branches.len() > 1 && branches.iter().all(|branch| branch.is_enumerated()) {
            let [any, several] = self.in_any_and_in_several(branches)?;
            let unrivalled = self.algebra.complement(&several)?;
            return self.algebra.intersection(&any, &unrivalled);
        }
        let mut alone = Vec::new();
        for (index, branch) in branches.iter().enumerate() {
            let mut rivals = Vec::new();
            for other in branches[..index].iter().chain(&branches[index + 1..]) {
                rivals.extend(self.algebra.overlap(other, branch)?);
            }
            let rivals = self.algebra.union(&rivals.iter().collect::<Vec<_>>())?;
            let unrivalled = self.algebra.complement(&rivals)?;
            alone.push(self.algebra.intersection(branch, &unrivalled)?);
        }
        self.algebra.union(&alone.iter().collect::<Vec<_>>())
    }

    /// The values in at least one of `branches`, of which there are some, and those in at least two.
    fn in_any_and_in_several(&mut self, branches: &[&Shape]) -> Result<[Shape; 2]> {
        if let [only] = branches {
            return Ok([(*only).clone(), Shape::none()]);
        }
        let (left, right) = branches.split_at(branches.len() / 2);
        let (left, right) = (self.in_any_and_in_several(left)?, self.in_any_and_in_several(right)?);
        let both = self.algebra.intersection(&left[0], &right[0])?;
        Ok([
            self.algebra.union(&[&left[0], &right[0]])?,
            self.algebra.union(&[&left[1], &right[1], &both])?,
        ])
    }

    fn conditional(&mut self, place: Place, keyword: NodeId) -> Result<Box<Shape>> {
        let mut branch =
            |name| self.sibling(place, name).map_or(Ok(Test::ANY), |node| self.test(place, node));
        let (then, otherwise) = (branch("then")?, branch("else")?);
        if (then, otherwise) == (Test::ANY, Test::ANY) {
            return Ok(Box::new(Shape::all()));
        }
        let test = self.test(place, keyword)?;
        let shapes = [
            self.shape_of(test)?,
            self.shape_of(then)?,
            self.shape_of(!test)?,
            self.shape_of(otherwise)?,
        ];
        self.choice(shapes).map(Box::new)
    }

    #[inline(never)]
    fn choice(&mut self, [holds, then, fails, otherwise]: [Rc<Shape>; 4]) -> Result<Shape> {
        let cases = [
            self.algebra.intersection(&holds, &then)?,
            self.algebra.intersection(&fails, &otherwise)?,
        ];
        let mut shape = self.algebra.union(&[&cases[0], &cases[1]])?;
        // One object with a condition, not two objects: a run of `if`s would double them each time.
        let conditions = &mut self.algebra.conditions;
        let [holds_for, then_for, otherwise_for]: [Condition; 3] =
            [&holds, &then, &otherwise].map(|it| it.objects.condition(conditions));
        let both =
            [conditions.any([!holds_for, then_for]), conditions.any([holds_for, otherwise_for])];
        shape.objects = Objects::merged(
            conditions.all(both),
            &[&holds.objects, &then.objects, &otherwise.objects],
        );
        Ok(shape)
    }
}
