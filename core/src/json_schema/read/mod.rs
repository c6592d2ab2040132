//! Reads subschemas into [`Shape`]s, each when it is first needed. A definition that nothing refers
//! to is never read.

mod applicators;
mod arrays;
mod constants;
mod exclusive;
mod nesting;
mod objects;
mod scalars;
mod source;
mod tables;
mod tagged;
mod unevaluated;
mod warnings;

use std::rc::Rc;

use foldhash::HashMap;
use nesting::{Nesting, endless_reference};
use source::SchemaSource;
use tables::{Conjunctions, Subschema, Subschemas};
use warnings::Warnings;

use super::document::{Documents, JsonId, Value};
use super::normal::{Algebra, Conditions, Shape, Test, Tests};
use super::resolve::SchemaPlace;
use super::{JsonSchemaOptions, OnUnsupported, mistakes};
use crate::error::{Error, ErrorKind, Location, Result, Warning};
use crate::lexer::Solver;
use crate::limits::{Budget, Limits};
use crate::regex::Regex;
use crate::util::Seen;

/// Gives the shape of any tests, and reads the subschemas that this needs.
///
/// The other files of this module give it a method for each group of keywords.
pub(super) struct Schemas<'a> {
    pub algebra: Algebra<'a>,
    pub conjunctions: Conjunctions,
    source: SchemaSource<'a>,
    options: &'a JsonSchemaOptions,
    subschemas: Subschemas,
    nesting: Nesting,
    /// The patterns translated so far, by their source.
    patterns: HashMap<&'a str, Regex>,
    warnings: Warnings,
}

impl AsMut<Conditions> for Schemas<'_> {
    fn as_mut(&mut self) -> &mut Conditions {
        &mut self.algebra.conditions
    }
}

impl<'a> Schemas<'a> {
    pub fn new(
        documents: &'a Documents<'a>,
        options: &'a JsonSchemaOptions,
        limits: &'a Limits,
        budget: Budget,
    ) -> Self {
        Self {
            algebra: Algebra::new(Solver::new(budget)),
            conjunctions: Conjunctions::default(),
            source: SchemaSource::new(documents, limits),
            options,
            subschemas: Subschemas::new(),
            nesting: Nesting::default(),
            patterns: HashMap::default(),
            warnings: Warnings::default(),
        }
    }

    pub fn root(&mut self) -> Result<Test> {
        let place = self.source.resolver.root(&mut self.algebra.solver.budget)?;
        self.test_at(place)
    }

    /// The values that pass all of `tests`.
    pub fn shape(&mut self, tests: &Tests) -> Result<Rc<Shape>> {
        let (last, earlier) = match tests.as_slice() {
            [] => return self.matching(Test::ANY),
            &[only] if !only.is_negated() => return self.matching(only),
            [earlier @ .., last] => (*last, earlier),
        };
        if let Some(shape) = self.conjunctions.shape(tests) {
            return Ok(Rc::clone(shape));
        }
        let shape = if earlier.is_empty() {
            let matching = self.matching(!last)?;
            self.algebra.complement(&matching).map(Rc::new)
        } else if self.subschemas.opposes_copies(tests, self.source.documents) {
            Ok(Rc::new(Shape::none()))
        } else if let Some((known, added)) = self.conjunctions.all_but_one(tests) {
            let added = self.shape_of(added)?;
            self.algebra.intersection(&known, &added).map(Rc::new)
        } else {
            let first = self.shape_of(last)?;
            earlier.iter().try_rfold(first, |later, &test| {
                let shape = self.shape_of(test)?;
                self.algebra.intersection(&shape, &later).map(Rc::new)
            })
        };
        let shape = shape.map_err(|error| error.at_lazily(|| self.location(tests)))?;
        self.conjunctions.set_shape(tests, Rc::clone(&shape));
        Ok(shape)
    }

    pub fn shape_of(&mut self, test: Test) -> Result<Rc<Shape>> {
        self.shape(&Tests::default().with(test))
    }

    /// The place of the first of `tests` that has one.
    pub fn location(&self, tests: &Tests) -> Location {
        self.source.documents.location(self.subschemas.first_node(tests).unwrap_or(Documents::ROOT))
    }

    /// Fails because `keyword` cannot be enforced, or notes that it is left out if that was asked for.
    pub fn unsupported(&mut self, keyword: JsonId, reason: &str) -> Result<()> {
        if self.options.on_unsupported == OnUnsupported::Relax {
            self.warnings.relax(keyword, reason);
            return Ok(());
        }
        let message =
            format!("{reason}; set on_unsupported to \"relax\" to compile without this assertion");
        Err(Error::new(ErrorKind::Unsupported, message).at(self.source.documents.location(keyword)))
    }

    /// Whether any assertion has been left out so far.
    pub fn has_relaxed(&self) -> bool {
        self.warnings.has_relaxed()
    }

    pub fn into_warnings(self, budget: &mut Budget) -> Result<Vec<Warning>> {
        self.warnings.finish(self.source.documents, budget)
    }

    /// The shape of a test that is not negated.
    fn matching(&mut self, test: Test) -> Result<Rc<Shape>> {
        if let Some(shape) = self.subschemas.shape(test) {
            return Ok(Rc::clone(shape));
        }
        let subschema = self.subschemas.get(test).clone();
        let shape = self.nesting.open(test, self.source.limits).and_then(|()| {
            let shape = self.read(subschema);
            self.nesting.close();
            shape
        });
        let shape = shape
            .map_err(|error| error.at_lazily(|| self.location(&Tests::default().with(test))))?;
        self.subschemas.set_shape(test, Rc::clone(&shape));
        Ok(shape)
    }

    fn read(&mut self, subschema: Subschema) -> Result<Rc<Shape>> {
        Ok(Rc::new(match subschema {
            Subschema::True => Shape::all(),
            Subschema::At(place) => self.read_keywords(place)?,
            Subschema::Constant(node) => self.constants([node])?,
            Subschema::Either(tests) => {
                let shapes =
                    tests.iter().map(|&test| self.shape_of(test)).collect::<Result<Vec<_>>>()?;
                self.algebra.union(&shapes.iter().map(Rc::as_ref).collect::<Vec<_>>())?
            }
        }))
    }

    /// Keywords apply in the order written, which decides the order of keys that several declare.
    fn read_keywords(&mut self, place: SchemaPlace) -> Result<Shape> {
        let mut shape = Shape::all();
        for keyword in self.source.keywords(place) {
            let read = match self.source.name_of(keyword) {
                "$ref" | "$dynamicRef" | "$recursiveRef" | "allOf" | "anyOf" | "oneOf" | "not"
                | "if" => Self::applicator,
                "items" | "prefixItems" | "additionalItems" | "contains" | "minItems"
                | "maxItems" | "uniqueItems" => Self::array_keyword,
                "properties"
                | "patternProperties"
                | "additionalProperties"
                | "required"
                | "propertyNames"
                | "minProperties"
                | "maxProperties"
                | "dependencies"
                | "dependentRequired"
                | "dependentSchemas"
                | "discriminator" => Self::object_keyword,
                "unevaluatedItems" | "unevaluatedProperties" => Self::unevaluated,
                // These are read with `if` and `contains`.
                "then" | "else" | "minContains" | "maxContains" => continue,
                // This overrules the others, so it comes last.
                "nullable" => continue,
                _ => Self::scalar_keyword,
            };
            read(self, place, keyword, &mut shape)
                .map_err(|error| error.at_lazily(|| self.source.documents.location(keyword)))?;
        }
        shape.keywords[0] |= self.source.is_nullable(place);
        Ok(shape)
    }

    /// The test for `node`, a subschema within that at `outer`.
    fn test(&mut self, outer: SchemaPlace, node: JsonId) -> Result<Test> {
        let place = self.source.resolver.inner(outer, node, &mut self.algebra.solver.budget)?;
        self.test_at(place)
    }

    /// Looks through bare references, so that all uses of a definition share one test.
    fn test_at(&mut self, mut place: SchemaPlace) -> Result<Test> {
        let mut followed = Seen::new();
        loop {
            match self.source.documents.value(place.node) {
                Value::Bool(truth) => return Ok(if *truth { Test::ANY } else { Test::NONE }),
                Value::Object => self
                    .warnings
                    .review(self.source.review(place), &mut self.algebra.solver.budget)?,
                _ => {
                    let message = mistakes::instead_of_schema(self.source.documents, place.node);
                    return Err(self.source.documents.invalid(place.node, message));
                }
            }
            self.algebra
                .solver
                .budget
                .spend(1 + self.source.documents.child_count(place.node) / 2)?;
            let mut keywords = self.source.keywords(place);
            match keywords.next() {
                None => return Ok(Test::ANY),
                Some(only) if self.source.name_of(only) == "$ref" && keywords.next().is_none() => {
                    if !followed.insert(place) {
                        return Err(endless_reference().at(self.source.documents.location(only)));
                    }
                    let budget = &mut self.algebra.solver.budget;
                    place = budget
                        .spend(8)
                        .and_then(|()| self.source.resolver.resolve(place, only, budget))
                        .map_err(|error| {
                            error.at_lazily(|| self.source.documents.location(only))
                        })?;
                }
                Some(_) => return Ok(self.subschemas.intern(Subschema::At(place))),
            }
        }
    }

    /// The test that a value passes if it passes all of `tests`.
    pub fn all_of(&mut self, tests: &Tests) -> Test {
        !self
            .subschemas
            .intern(Subschema::Either(tests.as_slice().iter().map(|&test| !test).collect()))
    }

    /// The test that a value passes if it passes any of `tests`.
    pub fn any_of(&mut self, tests: Vec<Test>) -> Test {
        match tests[..] {
            [] => Test::NONE,
            [only] => only,
            _ => self.subschemas.intern(Subschema::Either(tests.into())),
        }
    }

    fn narrow(&mut self, shape: &mut Shape, to: &Shape) -> Result<()> {
        *shape = self.algebra.intersection(shape, to)?;
        Ok(())
    }
}
