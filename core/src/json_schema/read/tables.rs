//! What reading has found so far, so that nothing is read or combined twice.

use std::rc::Rc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::json_schema::document::{Documents, JsonId};
use crate::json_schema::normal::{Shape, Test, Tests};
use crate::json_schema::resolve::SchemaPlace;
use crate::util::Metered;

/// What a [`Test`] is about.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Subschema {
    True,
    At(SchemaPlace),
    /// Equality with this value of the document.
    Constant(JsonId),
    /// Any one of some tests.
    Either(Box<[Test]>),
}

/// The subschemas met so far, each with its shape once that has been read. A [`Test`] is an index
/// into this table, and a sign.
pub(super) struct Subschemas(Metered<IndexMap<Subschema, Option<Rc<Shape>>, RandomState>>);

impl Subschemas {
    /// Starts with the subschema of [`Test::ANY`].
    pub fn new() -> Self {
        Self([(Subschema::True, Some(Rc::new(Shape::all())))].into_iter().collect())
    }

    /// The test that a value matches `subschema`.
    pub fn intern(&mut self, subschema: Subschema) -> Test {
        let entry = self.0.entry(subschema);
        let test = Test::matches(entry.index());
        entry.or_default();
        test
    }

    /// What `test` is about, whether or not it is negated.
    pub fn get(&self, test: Test) -> &Subschema {
        self.0.get_index(test.subschema()).expect("tests come from this table").0
    }

    /// The values that match the subschema of `test`, if it has been read.
    pub fn shape(&self, test: Test) -> Option<&Rc<Shape>> {
        self.0[test.subschema()].as_ref()
    }

    pub fn set_shape(&mut self, test: Test, shape: Rc<Shape>) {
        self.0.hold(shape.bytes());
        self.0[test.subschema()] = Some(shape);
    }

    /// The node of the first of `tests` that has one.
    pub fn first_node(&self, tests: &Tests) -> Option<JsonId> {
        tests.as_slice().iter().find_map(|&test| match self.get(test) {
            Subschema::At(SchemaPlace { node, .. }) | Subschema::Constant(node) => Some(*node),
            _ => None,
        })
    }

    /// Whether a value must match one subschema and fail a copy of it. The branches of a `oneOf`
    /// often repeat a property, and the algebra would take long to find that nothing is left.
    pub fn opposes_copies(&self, tests: &Tests, documents: &Documents) -> bool {
        let places = |negated: bool| {
            let tests = tests.as_slice().iter().filter(move |test| test.is_negated() == negated);
            tests.filter_map(|&test| match self.get(test) {
                Subschema::At(place) => Some(*place),
                _ => None,
            })
        };
        places(true).any(|failed| places(false).any(|it| it.is_copy_of(failed, documents)))
    }
}

/// What is known of the values that pass several tests together, or one that is negated.
#[derive(Default)]
pub(in crate::json_schema) struct Conjunctions {
    shapes: Metered<HashMap<Tests, Rc<Shape>>>,
    /// The verdicts of lowering's quick check for emptiness.
    pub surely_empty: HashMap<Tests, bool>,
}

impl Conjunctions {
    pub(super) fn shape(&self, tests: &Tests) -> Option<&Rc<Shape>> {
        self.shapes.get(tests)
    }

    pub(super) fn set_shape(&mut self, tests: &Tests, shape: Rc<Shape>) {
        self.shapes.hold(shape.bytes() + size_of_val(tests.as_slice()));
        self.shapes.insert(tests.clone(), shape);
    }

    /// A shape already made for all of `tests` but one, and that one. Tests mostly grow one by one.
    pub(super) fn all_but_one(&self, tests: &Tests) -> Option<(Rc<Shape>, Test)> {
        let known = |&test| Some((Rc::clone(self.shape(&tests.without(test))?), test));
        tests.as_slice().iter().rev().find_map(known)
    }
}
