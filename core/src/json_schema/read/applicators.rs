//! References, and the keywords that combine subschemas on one value.

use std::rc::Rc;

use super::Schemas;
use crate::error::Result;
use crate::json_schema::document::JsonId;
use crate::json_schema::normal::{Condition, Objects, Shape, Test};
use crate::json_schema::resolve::SchemaPlace;

/// From this many subschemas on, an `allOf` is intersected by halves.
const MANY_CONJUNCTS: usize = 8;

impl Schemas<'_> {
    pub(super) fn applicator(
        &mut self,
        place: SchemaPlace,
        keyword: JsonId,
        shape: &mut Shape,
    ) -> Result<()> {
        let tests = match self.source.name_of(keyword) {
            "allOf" => self.tests(place, keyword)?,
            "not" => vec![!self.test(place, keyword)?],
            "anyOf" | "oneOf" | "if" => {
                let combined = self.combination(place, keyword)?;
                return self.narrow(shape, &combined);
            }
            _ => {
                let target = self.source.resolver.resolve(
                    place,
                    keyword,
                    &mut self.algebra.solver.budget,
                )?;
                vec![self.test_at(target)?]
            }
        };
        if tests.len() >= MANY_CONJUNCTS {
            return self.narrow_to_many(shape, &tests);
        }
        for test in tests {
            let passing = self.shape_of(test)?;
            self.narrow(shape, &passing)?;
        }
        Ok(())
    }

    /// Narrowing by one after another would copy all the earlier conditions each time.
    #[inline(never)]
    fn narrow_to_many(&mut self, shape: &mut Shape, tests: &[Test]) -> Result<()> {
        let parts = tests.iter().map(|&test| self.shape_of(test)).collect::<Result<Vec<_>>>()?;
        // Unions of objects are multiplied out up to a bound, so they keep their turn.
        let is_single = |part: &Shape| part.objects.0.len() <= 1;
        for run in parts.chunk_by(|a, b| is_single(a) && is_single(b)) {
            let all = self.intersection_by_halves(run)?;
            self.narrow(shape, &all)?;
        }
        Ok(())
    }

    fn intersection_by_halves(&mut self, parts: &[Rc<Shape>]) -> Result<Rc<Shape>> {
        if let [only] = parts {
            return Ok(Rc::clone(only));
        }
        let (left, right) = parts.split_at(parts.len() / 2);
        let (left, right) =
            (self.intersection_by_halves(left)?, self.intersection_by_halves(right)?);
        self.algebra.intersection(&left, &right).map(Rc::new)
    }

    /// The tests for the subschemas that `keyword` lists.
    pub(super) fn tests(&mut self, place: SchemaPlace, keyword: JsonId) -> Result<Vec<Test>> {
        self.source.list(keyword)?.map(|node| self.test(place, node)).collect()
    }

    /// Boxed, since its callers' frames are on the native stack once for each level of nesting.
    #[inline(never)]
    fn combination(&mut self, place: SchemaPlace, keyword: JsonId) -> Result<Box<Shape>> {
        if self.source.name_of(keyword) == "if" {
            return self.conditional(place, keyword);
        }
        let tests = self.tests(place, keyword)?;
        let branches = tests.iter().map(|&test| self.shape_of(test)).collect::<Result<Vec<_>>>()?;
        let branches: Vec<_> = branches.iter().map(Rc::as_ref).collect();
        match self.source.name_of(keyword) {
            "anyOf" => self.algebra.union(&branches).map(Box::new),
            _ => {
                let if_only = self.unevaluated_by_branch(place, &tests)?;
                self.exactly_one(&branches, &if_only).map(Box::new)
            }
        }
    }

    fn conditional(&mut self, place: SchemaPlace, keyword: JsonId) -> Result<Box<Shape>> {
        let mut branch = |name| {
            self.source.sibling(place, name).map_or(Ok(Test::ANY), |node| self.test(place, node))
        };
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
