//! Reads subschemas into [`Shape`]s, each when it is first needed. A definition that nothing refers
//! to is never read.

mod applicators;
mod arrays;
mod constants;
mod exclusive;
mod objects;
mod scalars;
mod tagged;
mod unevaluated;
mod warnings;

use std::rc::Rc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use warnings::Warnings;

use super::document::{Documents, NodeId, Value};
use super::mistakes::{self, Review};
use super::normal::{Algebra, Conditions, Shape, Test, Tests};
use super::resolve::{Place, Resolver};
use super::{JsonSchemaOptions, OnUnsupported, dialect};
use crate::error::{Error, ErrorKind, Location, Result, Warning};
use crate::lexer::Solver;
use crate::limits::{Budget, Limits};
use crate::regex::Regex;
use crate::util::{Metered, Seen};

/// What a [`Test`] is about.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Subschema {
    True,
    At(Place),
    /// Equality with this value of the document.
    Constant(NodeId),
    /// Any one of some tests.
    Either(Box<[Test]>),
}

/// The subschemas met so far, and their shapes.
pub(super) struct Schemas<'a> {
    pub algebra: Algebra<'a>,
    /// The verdicts of lowering's quick check for emptiness.
    pub surely_empty: HashMap<Tests, bool>,
    documents: &'a Documents<'a>,
    resolver: Resolver<'a>,
    options: &'a JsonSchemaOptions,
    limits: &'a Limits,
    subschemas: Metered<IndexMap<Subschema, Option<Rc<Shape>>, RandomState>>,
    /// The shapes of negated tests, and of several tests together.
    combined: Metered<HashMap<Tests, Rc<Shape>>>,
    /// The subschemas being read, which all apply to one value.
    reading: Vec<usize>,
    /// How deeply reading has recursed. Its kinds share the native stack, and so share the limit.
    depth: usize,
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
            surely_empty: HashMap::default(),
            documents,
            resolver: Resolver::new(documents),
            options,
            limits,
            subschemas: [(Subschema::True, Some(Rc::new(Shape::all())))].into_iter().collect(),
            combined: Metered::default(),
            reading: Vec::new(),
            depth: 0,
            patterns: HashMap::default(),
            warnings: Warnings::default(),
        }
    }

    pub fn root(&mut self) -> Result<Test> {
        let place = self.resolver.root(&mut self.algebra.solver.budget)?;
        self.test_at(place)
    }

    /// The values that pass all of `tests`.
    pub fn shape(&mut self, tests: &Tests) -> Result<Rc<Shape>> {
        let (last, earlier) = match tests.as_slice() {
            [] => return self.matching(Test::ANY),
            &[only] if !only.is_negated() => return self.matching(only),
            [earlier @ .., last] => (*last, earlier),
        };
        if let Some(shape) = self.combined.get(tests) {
            return Ok(Rc::clone(shape));
        }
        let shape = if earlier.is_empty() {
            let matching = self.matching(!last)?;
            self.algebra.complement(&matching).map(Rc::new)
        } else if self.opposes_copies(tests) {
            Ok(Rc::new(Shape::none()))
        } else if let Some((known, added)) = self.all_but_one(tests) {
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
        self.combined.hold(shape.bytes() + size_of_val(tests.as_slice()));
        self.combined.insert(tests.clone(), Rc::clone(&shape));
        Ok(shape)
    }

    /// Whether a value must match one subschema and fail a copy of it. The branches of a `oneOf`
    /// often repeat a property, and the algebra would take long to find that nothing is left.
    fn opposes_copies(&self, tests: &Tests) -> bool {
        let places = |negated: bool| {
            let tests = tests.as_slice().iter().filter(move |test| test.is_negated() == negated);
            tests.filter_map(|test| match self.subschemas.get_index(test.subschema())?.0 {
                Subschema::At(place) => Some(*place),
                _ => None,
            })
        };
        places(true).any(|failed| places(false).any(|it| it.is_copy_of(failed, self.documents)))
    }

    /// A shape already made for all of `tests` but one, and that one. Tests mostly grow one by one.
    fn all_but_one(&self, tests: &Tests) -> Option<(Rc<Shape>, Test)> {
        let known = |&test| Some((Rc::clone(self.combined.get(&tests.without(test))?), test));
        tests.as_slice().iter().rev().find_map(known)
    }

    pub fn shape_of(&mut self, test: Test) -> Result<Rc<Shape>> {
        self.shape(&Tests::default().with(test))
    }

    /// The place of the first of `tests` that has one.
    pub fn location(&self, tests: &Tests) -> Location {
        let node = tests.as_slice().iter().find_map(|test| {
            match self.subschemas.get_index(test.subschema())?.0 {
                Subschema::At(Place { node, .. }) | Subschema::Constant(node) => Some(*node),
                _ => None,
            }
        });
        self.documents.location(node.unwrap_or(Documents::ROOT))
    }

    /// Fails because `keyword` cannot be enforced, or notes that it is left out if that was asked for.
    pub fn unsupported(&mut self, keyword: NodeId, reason: &str) -> Result<()> {
        if self.options.on_unsupported == OnUnsupported::Relax {
            self.warnings.relax(keyword, reason);
            return Ok(());
        }
        let message =
            format!("{reason}; set on_unsupported to \"relax\" to compile without this assertion");
        Err(Error::new(ErrorKind::Unsupported, message).at(self.documents.location(keyword)))
    }

    /// Whether any assertion has been left out so far.
    pub fn has_relaxed(&self) -> bool {
        self.warnings.has_relaxed()
    }

    pub fn into_warnings(self, budget: &mut Budget) -> Result<Vec<Warning>> {
        self.warnings.finish(self.documents, budget)
    }

    /// The shape of a test that is not negated.
    fn matching(&mut self, test: Test) -> Result<Rc<Shape>> {
        let index = test.subschema();
        let (subschema, known) =
            self.subschemas.get_index(index).expect("tests come from this table");
        if let Some(shape) = known {
            return Ok(Rc::clone(shape));
        }
        let subschema = subschema.clone();
        let shape = self.admit(index).and_then(|()| {
            self.reading.push(index);
            self.depth += 1;
            let shape = self.read(subschema);
            self.depth -= 1;
            self.reading.pop();
            shape
        });
        let shape = shape
            .map_err(|error| error.at_lazily(|| self.location(&Tests::default().with(test))))?;
        self.subschemas.hold(shape.bytes());
        self.subschemas[index] = Some(Rc::clone(&shape));
        Ok(shape)
    }

    fn admit(&self, subschema: usize) -> Result<()> {
        if self.reading.contains(&subschema) {
            return Err(endless_reference());
        }
        self.limits.admit_depth(self.depth)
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
    fn read_keywords(&mut self, place: Place) -> Result<Shape> {
        let mut shape = Shape::all();
        for keyword in self.keywords(place) {
            let read = match self.name_of(keyword) {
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
                .map_err(|error| error.at_lazily(|| self.documents.location(keyword)))?;
        }
        shape.keywords[0] |= self.is_nullable(place);
        Ok(shape)
    }

    fn is_nullable(&self, place: Place) -> bool {
        dialect::is_nullable(self.documents, self.resolver.draft(place), place.node)
    }

    /// The values of the keywords at `place` that assert something.
    fn keywords(&self, place: Place) -> impl Iterator<Item = NodeId> + use<'a> {
        dialect::keywords(self.documents, self.resolver.draft(place), place.node)
    }

    fn name_of(&self, keyword: NodeId) -> &'a str {
        dialect::canonical_name(self.documents.key(keyword))
    }

    /// The value of the keyword `name` at `place`, if the draft has that keyword.
    fn sibling(&self, place: Place, name: &str) -> Option<NodeId> {
        let asserts =
            |&it: &NodeId| dialect::asserts(self.documents, self.resolver.draft(place), it);
        self.documents.get(place.node, name).filter(asserts)
    }

    /// The test for `node`, a subschema within that at `outer`.
    fn test(&mut self, outer: Place, node: NodeId) -> Result<Test> {
        let place = self.resolver.inner(outer, node, &mut self.algebra.solver.budget)?;
        self.test_at(place)
    }

    /// Looks through bare references, so that all uses of a definition share one test.
    fn test_at(&mut self, mut place: Place) -> Result<Test> {
        let mut followed = Seen::new();
        loop {
            match self.documents.value(place.node) {
                Value::Bool(truth) => return Ok(if *truth { Test::ANY } else { Test::NONE }),
                Value::Object => self.review(place)?,
                _ => {
                    let message = mistakes::instead_of_schema(self.documents, place.node);
                    return Err(self.documents.invalid(place.node, message));
                }
            }
            self.algebra.solver.budget.spend(1 + self.documents.child_count(place.node) / 2)?;
            let mut keywords = self.keywords(place);
            match keywords.next() {
                None => return Ok(Test::ANY),
                Some(only) if self.name_of(only) == "$ref" && keywords.next().is_none() => {
                    if !followed.insert(place) {
                        return Err(endless_reference().at(self.documents.location(only)));
                    }
                    let budget = &mut self.algebra.solver.budget;
                    place = budget
                        .spend(8)
                        .and_then(|()| self.resolver.resolve(place, only, budget))
                        .map_err(|error| error.at_lazily(|| self.documents.location(only)))?;
                }
                Some(_) => return Ok(self.intern(Subschema::At(place))),
            }
        }
    }

    fn review(&mut self, place: Place) -> Result<()> {
        let review = Review {
            documents: self.documents,
            draft: self.resolver.draft(place),
            schema: place.node,
            is_root: self.resolver.is_root(place.node),
        };
        self.warnings.review(review, &mut self.algebra.solver.budget)
    }

    /// The test that a value passes if it passes all of `tests`.
    pub fn all_of(&mut self, tests: &Tests) -> Test {
        !self.intern(Subschema::Either(tests.as_slice().iter().map(|&test| !test).collect()))
    }

    /// The test that a value passes if it passes any of `tests`.
    pub fn any_of(&mut self, tests: Vec<Test>) -> Test {
        match tests[..] {
            [] => Test::NONE,
            [only] => only,
            _ => self.intern(Subschema::Either(tests.into())),
        }
    }

    fn intern(&mut self, subschema: Subschema) -> Test {
        let entry = self.subschemas.entry(subschema);
        let test = Test::matches(entry.index());
        entry.or_default();
        test
    }

    fn narrow(&mut self, shape: &mut Shape, to: &Shape) -> Result<()> {
        *shape = self.algebra.intersection(shape, to)?;
        Ok(())
    }

    /// The children of `keyword`, whose value must be an array.
    fn list(&self, keyword: NodeId) -> Result<impl Iterator<Item = NodeId> + use<'a>> {
        self.documents.ensure_room_for_children(keyword, self.limits)?;
        self.expect(
            keyword,
            self.documents.is_array(keyword).then(|| self.documents.children(keyword)),
            "an array",
        )
    }

    /// The children of `keyword`, whose value must be an object.
    fn map(&self, keyword: NodeId) -> Result<impl Iterator<Item = NodeId> + use<'a>> {
        self.documents.ensure_room_for_children(keyword, self.limits)?;
        self.expect(
            keyword,
            self.documents.is_object(keyword).then(|| self.documents.children(keyword)),
            "an object",
        )
    }

    fn string(&self, node: NodeId) -> Result<&'a str> {
        self.expect(node, self.documents.as_str(node), "a string")
    }

    fn expect<T>(&self, node: NodeId, value: Option<T>, kind: &str) -> Result<T> {
        value.ok_or_else(|| self.documents.invalid(node, format!("this must be {kind}")))
    }
}

fn endless_reference() -> Error {
    Error::new(
        ErrorKind::InvalidGrammar,
        "references lead back here without passing into an array or object",
    )
}
