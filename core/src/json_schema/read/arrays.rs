//! The keywords about arrays.

use super::Schemas;
use crate::error::Result;
use crate::json_schema::document::{JsonId, Value};
use crate::json_schema::normal::{Condition, Keys, Leaf, Shape, Test};
use crate::json_schema::resolve::SchemaPlace;
use crate::regex::Count;

/// The items that a keyword gives a subschema for.
pub(super) enum ItemRange {
    /// The first so many, each with its own subschema.
    Leading(u64),
    /// All from this index on.
    From(u64),
}

impl Schemas<'_> {
    pub(super) fn array_keyword(
        &mut self,
        place: SchemaPlace,
        keyword: JsonId,
        shape: &mut Shape,
    ) -> Result<()> {
        let condition = match self.source.name_of(keyword) {
            "minItems" | "maxItems" => {
                let count = self.source.bounded_count(keyword)?;
                self.algebra.conditions.counted(count, Test::ANY)
            }
            "contains" => {
                let bound = |name| {
                    self.source.sibling(place, name).map(|node| self.source.count(node)).transpose()
                };
                let count = Count::new(bound("minContains")?.unwrap_or(1), bound("maxContains")?);
                let test = self.test(place, keyword)?;
                self.algebra.conditions.counted(count, test)
            }
            "uniqueItems" => match self.source.documents.value(keyword) {
                Value::Bool(true) => self.algebra.conditions.leaf(Leaf::Unique(keyword)),
                Value::Bool(false) => Condition::TRUE,
                _ => self.source.expect(keyword, None, "a Boolean")?,
            },
            _ => match self.items(place, keyword) {
                Some(ItemRange::Leading(_)) => {
                    let tests = (0..).zip(self.tests(place, keyword)?);
                    let each: Vec<_> = tests
                        .map(|(index, test)| self.algebra.conditions.each(Keys::Index(index), test))
                        .collect();
                    self.algebra.conditions.all(each)
                }
                Some(ItemRange::From(index)) => {
                    let test = self.test(place, keyword)?;
                    self.algebra.conditions.each(Keys::IndexesFrom(index), test)
                }
                None => Condition::TRUE,
            },
        };
        shape.arrays = self.algebra.conditions.all([shape.arrays, condition]);
        Ok(())
    }

    /// What `items`, `prefixItems` or `additionalItems` applies to, if anything.
    pub(super) fn items(&self, place: SchemaPlace, keyword: JsonId) -> Option<ItemRange> {
        let documents = self.source.documents;
        let length = |list| documents.children(list).count() as u64;
        let listed = |name| {
            self.source.sibling(place, name).filter(|&it| documents.is_array(it)).map(length)
        };
        match documents.key(keyword) {
            "additionalItems" => listed("items").map(ItemRange::From),
            "items" if !documents.is_array(keyword) => {
                Some(ItemRange::From(listed("prefixItems").unwrap_or(0)))
            }
            _ => Some(ItemRange::Leading(length(keyword))),
        }
    }
}
