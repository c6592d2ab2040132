//! The normal form of a schema: for each JSON type, the values of that type that are valid.
//!
//! A [`Shape`] says nothing directly about the values inside an array or object. It names the
//! subschemas that they must or must not match, as [`Test`]s. Combining shapes therefore never
//! follows a reference, and recursive schemas need no special care.

mod members;
mod numbers;
mod objects;
mod size;
mod strings;

use std::ops::Not;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

pub(super) use members::{Condition, Conditions, Keys, KeysId, Leaf};
pub(super) use numbers::{Bound, NumberRange, Numbers};
pub(super) use objects::{Layout, Object, Objects};
pub(super) use strings::StringSet;

use crate::error::Result;
use crate::lexer::Solver;
use crate::regex::Regex;
use crate::util::{Id, Metered, id};

id! {
    /// A string that a schema spells out, as a key or a constant.
    pub(super) struct NameId;
}

/// That a value matches some subschema, or that it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Test(u32);

impl Test {
    /// Subschema zero is `true`.
    pub const ANY: Self = Self(0);
    pub const NONE: Self = Self(1);

    pub fn matches(subschema: usize) -> Self {
        Self(subschema as u32 * 2)
    }

    pub fn subschema(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }
}

impl Not for Test {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// Tests that one value must all pass. A schema has finitely many such sets, so lowering ends.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Tests(SmallVec<[Test; 4]>);

impl Tests {
    pub fn add(&mut self, test: Test) {
        if test == Test::NONE || self.0.binary_search(&!test).is_ok() {
            self.0 = SmallVec::from_slice(&[Test::NONE]);
        } else if let Err(at) = self.0.binary_search(&test)
            && test != Test::ANY
            && !self.is_contradiction()
        {
            self.0.insert(at, test);
        }
    }

    pub fn with(&self, test: Test) -> Self {
        let mut tests = self.clone();
        tests.add(test);
        tests
    }

    pub fn without(&self, test: Test) -> Self {
        Self(self.0.iter().copied().filter(|&other| other != test).collect())
    }

    pub fn is_contradiction(&self) -> bool {
        self.0[..] == [Test::NONE]
    }

    pub fn as_slice(&self) -> &[Test] {
        &self.0
    }
}

/// A set of JSON values.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    /// Whether `null`, `false` and `true` are members.
    pub keywords: [bool; 3],
    pub numbers: Numbers,
    pub strings: StringSet,
    pub arrays: Condition,
    pub objects: Objects,
    pub widened: Widened,
}

/// The scalar types of which a shape may hold invalid values, because an assertion was left out.
/// None of their values is then sure to be a member, so the complement keeps them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Widened {
    pub numbers: bool,
    pub strings: bool,
}

impl Widened {
    pub fn or(self, other: Self) -> Self {
        Self { numbers: self.numbers || other.numbers, strings: self.strings || other.strings }
    }
}

impl Shape {
    pub const KEYWORDS: [&str; 3] = ["null", "false", "true"];

    pub fn all() -> Self {
        Self {
            keywords: [true; 3],
            numbers: Numbers::all(),
            strings: StringSet::all(),
            arrays: Condition::TRUE,
            objects: Objects::all(),
            widened: Widened::default(),
        }
    }

    pub fn none() -> Self {
        Self {
            keywords: [false; 3],
            numbers: Numbers::default(),
            strings: StringSet::none(),
            arrays: Condition::FALSE,
            objects: Objects::default(),
            widened: Widened::default(),
        }
    }

    /// Whether `null`, `false` or `true` is a member.
    pub fn has_keywords(&self) -> bool {
        self.keywords.contains(&true)
    }

    /// If false, no number is a member. If true, one may be: its bounds can still rule all out.
    pub fn has_numbers(&self) -> bool {
        !self.numbers.0.is_empty()
    }

    /// Like [`Self::has_numbers`].
    pub fn has_arrays(&self) -> bool {
        self.arrays != Condition::FALSE
    }

    /// Like [`Self::has_numbers`].
    pub fn has_objects(&self) -> bool {
        !self.objects.0.is_empty()
    }

    /// If false, the shape certainly holds only arrays and objects.
    pub fn has_scalars(&self) -> bool {
        self.has_keywords()
            || self.has_numbers()
            || !self.strings.constants.is_empty()
            || !self.strings.language.is_nothing()
            || !self.strings.disputed.is_nothing()
    }

    /// If false, the shape certainly holds only scalars.
    pub fn has_containers(&self) -> bool {
        self.has_arrays() || self.has_objects()
    }

    /// Whether the shape is a list of scalars, as the `const` or `enum` of a discriminator is.
    pub fn is_enumerated(&self) -> bool {
        self.strings.language.is_nothing() && self.numbers.are_points() && !self.has_containers()
    }
}

/// The operations on shapes, and the tables that shapes point into.
pub(super) struct Algebra<'a> {
    pub conditions: Conditions,
    pub solver: Solver,
    names: Metered<IndexSet<&'a str, RandomState>>,
}

impl<'a> Algebra<'a> {
    pub fn new(solver: Solver) -> Self {
        Self { conditions: Conditions::new(), solver, names: Metered::default() }
    }

    pub fn intern(&mut self, name: &'a str) -> NameId {
        NameId::new(self.names.insert_full(name).0)
    }

    pub fn name(&self, id: NameId) -> &'a str {
        self.names[id.index()]
    }

    pub fn intersection(&mut self, a: &Shape, b: &Shape) -> Result<Shape> {
        Ok(Shape {
            keywords: std::array::from_fn(|index| a.keywords[index] && b.keywords[index]),
            numbers: a.numbers.intersection(&b.numbers, &mut self.solver.budget)?,
            strings: a.strings.intersection(&b.strings, self)?,
            arrays: self.conditions.all([a.arrays, b.arrays]),
            objects: a.objects.intersection(&b.objects, self)?,
            widened: a.widened.or(b.widened),
        })
    }

    pub fn union(&mut self, shapes: &[&Shape]) -> Result<Shape> {
        let shapes = shapes.iter();
        Ok(Shape {
            keywords: std::array::from_fn(|index| {
                shapes.clone().any(|shape| shape.keywords[index])
            }),
            numbers: Numbers::union(
                shapes.clone().map(|shape| &shape.numbers),
                &mut self.solver.budget,
            )?,
            strings: StringSet::union(
                shapes.clone().map(|shape| &shape.strings),
                &mut self.solver.budget,
            )?,
            arrays: self.conditions.any(shapes.clone().map(|shape| shape.arrays)),
            objects: Objects::union(shapes.clone().map(|shape| &shape.objects), self)?,
            widened: shapes.map(|shape| shape.widened).fold(Widened::default(), Widened::or),
        })
    }

    /// `shape` without the types in which it plainly shares nothing with `other`, if any are left.
    /// Taking that from `other` is the same as taking `shape`, and mostly far simpler.
    pub fn overlap(&mut self, shape: &Shape, other: &Shape) -> Result<Option<Shape>> {
        self.solver.budget.spend(4)?;
        let strings = shape.strings.intersection(&other.strings, self)?;
        let overlap = Shape {
            keywords: std::array::from_fn(|index| shape.keywords[index] && other.keywords[index]),
            numbers: shape.numbers.intersection(&other.numbers, &mut self.solver.budget)?,
            strings: match self.solver.is_inhabited(&strings.language)? {
                true => StringSet { language: shape.strings.language.clone(), ..strings },
                false => StringSet { language: Regex::nothing(), ..strings },
            },
            arrays: if other.has_arrays() { shape.arrays } else { Condition::FALSE },
            objects: if other.objects.0.is_empty() {
                Objects::default()
            } else {
                Objects::satisfying(shape.objects.condition(&mut self.conditions))
            },
            widened: shape.widened,
        };
        Ok(Some(overlap).filter(|it| it.has_scalars() || it.has_containers()))
    }

    /// The work of copying these names. One long name can be used often.
    pub fn spelling_work<'n>(&self, names: impl IntoIterator<Item = &'n NameId>) -> usize {
        names.into_iter().map(|&id| 1 + self.name(id).len() / 16).sum()
    }

    pub fn complement(&mut self, shape: &Shape) -> Result<Shape> {
        Ok(Shape {
            keywords: shape.keywords.map(Not::not),
            numbers: match shape.widened.numbers {
                true => Numbers::all(),
                false => shape.numbers.complement(&mut self.solver.budget)?,
            },
            strings: match shape.widened.strings {
                true => StringSet::all(),
                false => shape.strings.complement(self)?,
            },
            arrays: !shape.arrays,
            objects: Objects::satisfying(!shape.objects.condition(&mut self.conditions)),
            widened: shape.widened,
        })
    }
}
