//! Looks ahead at the constants that a subschema limits a value to.
//!
//! The shape of a member cannot be read while that of its container is, since it may refer back to
//! it. So this goes by the keywords alone. It may find too many values or give up, which costs time.

use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::fast::FixedState;

use super::{Schemas, Subschema};
use crate::error::{ErrorKind, Result};
use crate::json_schema::decimal::Decimal;
use crate::json_schema::dialect;
use crate::json_schema::document::{JsonId, Value};
use crate::json_schema::normal::{NameId, Test};
use crate::json_schema::resolve::SchemaPlace;
use crate::util::sort_distinct;

/// How many references and applicators are followed, and how many levels of a constant count.
const DEEPEST: u32 = 4;

/// Equal JSON values have the same. Others seldom do.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct ValueDigest(u64);

impl ValueDigest {
    fn of(value: impl std::hash::Hash) -> Self {
        Self(FixedState::default().hash_one(value))
    }
}

/// That every valid value is one of `values`, or is an object whose member `inner` is.
#[derive(Clone)]
pub(super) struct Tagging {
    pub inner: Option<NameId>,
    pub values: Rc<[ValueDigest]>,
}

impl Schemas<'_> {
    /// A fault in the subschema is left for reading to report, since it may never be needed.
    pub(super) fn taggings(&mut self, test: Test) -> Result<Vec<Tagging>> {
        let taggings = self.possible_values(test, DEEPEST).and_then(|values| match values {
            Some(values) => Ok(vec![Tagging { inner: None, values: values.into() }]),
            None => self.inner_taggings(test),
        });
        match taggings {
            Err(error) if error.kind() == ErrorKind::InvalidGrammar => Ok(Vec::new()),
            found => found,
        }
    }

    fn inner_taggings(&mut self, test: Test) -> Result<Vec<Tagging>> {
        let (documents, mut taggings) = (self.source.documents, Vec::new());
        let Some(Subschema::At(place)) = self.subschema_of(test) else { return Ok(taggings) };
        let place = *place;
        let keyword =
            |name| self.source.keywords(place).find(|&it| self.source.name_of(it) == name);
        let (Some(kind), Some(required), Some(properties)) =
            (keyword("type"), keyword("required"), keyword("properties"))
        else {
            return Ok(taggings);
        };
        if documents.as_str(kind) != Some("object") || self.source.is_nullable(place) {
            return Ok(taggings);
        }
        for name in self.source.list(required)?.filter_map(|it| documents.as_str(it)) {
            self.algebra.solver.budget.spend(4)?;
            let Some(member) = documents.get(properties, name) else { continue };
            let member = self.test(place, member)?;
            let inner = Some(self.algebra.intern(name));
            let values = self.possible_values(member, DEEPEST)?;
            taggings.extend(values.map(|values| Tagging { inner, values: values.into() }));
        }
        Ok(taggings)
    }

    /// At least the values that pass `test`, sorted and distinct.
    fn possible_values(&mut self, test: Test, depth: u32) -> Result<Option<Vec<ValueDigest>>> {
        let place = match self.subschema_of(test).filter(|_| depth > 0) {
            Some(&Subschema::At(place)) => place,
            Some(&Subschema::Constant(node)) => return Ok(Some(vec![self.digest(node, DEEPEST)?])),
            _ => return Ok(None),
        };
        let mut fewest: Option<Vec<_>> = None;
        for keyword in self.source.keywords(place) {
            let lists = self.lists_in(place, keyword, depth - 1)?;
            fewest = fewest.into_iter().chain(lists).min_by_key(Vec::len);
        }
        Ok(fewest.map(|mut values| {
            values.extend(self.source.is_nullable(place).then(|| ValueDigest::of(None::<bool>)));
            sort_distinct!(values);
            values
        }))
    }

    /// Lists that each hold all the values that meet `keyword`.
    fn lists_in(
        &mut self,
        place: SchemaPlace,
        keyword: JsonId,
        depth: u32,
    ) -> Result<Vec<Vec<ValueDigest>>> {
        self.algebra.solver.budget.spend(1)?;
        let (documents, name) = (self.source.documents, self.source.name_of(keyword));
        let tests = match name {
            "const" => return Ok(vec![vec![self.digest(keyword, DEEPEST)?]]),
            "enum" => {
                let draft = self.source.draft(place);
                let are_numbers = dialect::enum_quotes_numbers(documents, draft, place.node);
                let values = self.source.list(keyword)?.map(|node| match documents.as_str(node) {
                    Some(numeral) if are_numbers => Ok(ValueDigest::of(Decimal::parse(numeral))),
                    _ => self.digest(node, DEEPEST),
                });
                return Ok(vec![values.collect::<Result<_>>()?]);
            }
            "$ref" => {
                let budget = &mut self.algebra.solver.budget;
                let target = self.source.resolver.resolve(place, keyword, budget)?;
                vec![self.test_at(target)?]
            }
            "allOf" | "anyOf" | "oneOf" => self.tests(place, keyword)?,
            _ => Vec::new(),
        };
        let is_choice = matches!(name, "anyOf" | "oneOf");
        let mut lists = Vec::new();
        for test in tests {
            match self.possible_values(test, depth)? {
                None if is_choice => return Ok(Vec::new()),
                values => lists.extend(values),
            }
        }
        Ok(if is_choice { vec![lists.concat()] } else { lists })
    }

    fn digest(&mut self, node: JsonId, depth: u32) -> Result<ValueDigest> {
        self.algebra.solver.budget.spend(2)?;
        let documents = self.source.documents;
        Ok(match documents.value(node) {
            Value::Null => ValueDigest::of(None::<bool>),
            Value::Bool(truth) => ValueDigest::of(Some(truth)),
            Value::Number(numeral) => ValueDigest::of(Decimal::parse(numeral)),
            Value::String(text) => ValueDigest::of(text),
            Value::Array | Value::Object => {
                let mut members = Vec::new();
                for child in documents.children(node).filter(|_| depth > 0) {
                    let key = documents.is_object(node).then(|| documents.key(child));
                    members.push((key, self.digest(child, depth - 1)?));
                }
                members.sort_by_key(|&(key, _)| key);
                ValueDigest::of(members)
            }
        })
    }

    /// Whether `test` compares a value with one member of a constant.
    pub fn is_constant(&self, test: Test) -> bool {
        matches!(self.subschemas.get(test), Subschema::Constant(_))
    }

    /// What a value must match to pass `test`, unless that is negated.
    fn subschema_of(&self, test: Test) -> Option<&Subschema> {
        (!test.is_negated()).then(|| self.subschemas.get(test))
    }
}
