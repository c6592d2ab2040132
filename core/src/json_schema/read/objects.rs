//! The keywords about objects.

use std::rc::Rc;

use super::Schemas;
use crate::error::Result;
use crate::json_schema::dialect;
use crate::json_schema::document::JsonId;
use crate::json_schema::normal::{Condition, Keys, Layout, NameId, Objects, Shape, Test};
use crate::json_schema::resolve::SchemaPlace;
use crate::regex::Regex;

impl Schemas<'_> {
    pub(super) fn object_keyword(
        &mut self,
        place: SchemaPlace,
        keyword: JsonId,
        shape: &mut Shape,
    ) -> Result<()> {
        let (mut parts, mut layout) = (Vec::new(), Layout::default());
        match self.source.name_of(keyword) {
            "properties" => {
                (layout.declared, layout.has_properties) = (self.names_in(keyword)?, true);
                for (node, &name) in self.source.map(keyword)?.zip(&layout.declared) {
                    let test = self.test(place, node)?;
                    parts.push(self.algebra.conditions.each(Keys::Name(name), test));
                }
            }
            "patternProperties" => {
                for node in self.source.map(keyword)? {
                    let Some(keys) = self.pattern(node, self.source.documents.key(node))? else {
                        parts.push(self.algebra.conditions.unknown());
                        layout.covers_others = true;
                        continue;
                    };
                    let test = self.test(place, node)?;
                    parts.push(
                        self.algebra
                            .conditions
                            .each(Keys::Matching(keys.clone(), Rc::new([])), test),
                    );
                    layout.patterns.push(keys);
                }
            }
            "additionalProperties" => {
                parts.push(self.additional_properties(place, keyword)?);
                layout.covers_others = true;
            }
            "propertyNames" if place.is_for_keys => {}
            "propertyNames" => parts.push(self.property_names(place, keyword, &mut layout)?),
            "required" => parts.push(self.required(keyword)?),
            "discriminator" => {
                let key = dialect::discriminator_key(self.source.documents, keyword);
                let name =
                    self.algebra.intern(self.source.expect(keyword, key, "a discriminator")?);
                parts.push(self.algebra.conditions.has(name));
            }
            "minProperties" | "maxProperties" => {
                let count = self.source.bounded_count(keyword)?;
                parts.push(self.algebra.conditions.counted(count, Test::ANY));
            }
            _ => return self.dependencies(place, keyword, shape),
        }
        let objects = Objects::laid_out(self.algebra.conditions.all(parts), layout);
        shape.objects = shape.objects.intersection(&objects, &mut self.algebra)?;
        Ok(())
    }

    /// The keys of the object that is the value of `keyword`.
    pub(super) fn names_in(&mut self, keyword: JsonId) -> Result<Vec<NameId>> {
        Ok(self
            .source
            .map(keyword)?
            .map(|node| self.algebra.intern(self.source.documents.key(node)))
            .collect())
    }

    /// The keys of `patternProperties`, or `None` if one is left out. Nobody can then tell which
    /// keys remain.
    pub(super) fn patterns_in(&mut self, keyword: JsonId) -> Result<Option<Vec<Regex>>> {
        let documents = self.source.documents;
        documents.children(keyword).map(|node| self.pattern(node, documents.key(node))).collect()
    }

    /// Names that the subschema lists become members of their own, and so occur at most once.
    fn property_names(
        &mut self,
        place: SchemaPlace,
        keyword: JsonId,
        layout: &mut Layout,
    ) -> Result<Condition> {
        let test = self.test(place.for_keys(), keyword)?;
        let names = self.shape_of(test)?;
        layout.covers_others = names.strings.language.is_nothing()
            || self.source.sibling(place, "properties").is_none();
        let others = Regex::any_text().minus(names.strings.language.clone());
        let banned = Keys::Matching(others, names.strings.constants[..].into());
        let conditions = &mut self.algebra.conditions;
        let left_out = names.widened.strings.then(|| conditions.unknown());
        let none_banned = conditions.each(banned, Test::NONE);
        Ok(conditions.all(left_out.into_iter().chain([none_banned])))
    }

    fn additional_properties(&mut self, place: SchemaPlace, keyword: JsonId) -> Result<Condition> {
        let mut declared = self
            .source
            .sibling(place, "properties")
            .map_or(Ok(Vec::new()), |it| self.names_in(it))?;
        declared.sort_unstable();
        let patterns = self
            .source
            .sibling(place, "patternProperties")
            .map_or(Ok(Some(Vec::new())), |it| self.patterns_in(it))?;
        let Some(patterns) = patterns else { return Ok(self.algebra.conditions.unknown()) };
        let others =
            Keys::Matching(Regex::any_text().minus(Regex::union(patterns)), declared.into());
        let test = self.test(place, keyword)?;
        Ok(self.algebra.conditions.each(others, test))
    }

    fn required(&mut self, list: JsonId) -> Result<Condition> {
        let mut present = Vec::new();
        for node in self.source.list(list)? {
            let name = self.algebra.intern(self.source.string(node)?);
            present.push(self.algebra.conditions.has(name));
        }
        Ok(self.algebra.conditions.all(present))
    }

    /// `dependencies`, `dependentRequired` or `dependentSchemas`.
    fn dependencies(
        &mut self,
        place: SchemaPlace,
        keyword: JsonId,
        shape: &mut Shape,
    ) -> Result<()> {
        for (node, name) in self.source.map(keyword)?.zip(self.names_in(keyword)?) {
            let lists_names = match self.source.name_of(keyword) {
                "dependencies" => self.source.documents.is_array(node),
                name => name == "dependentRequired",
            };
            let absent = !self.algebra.conditions.has(name);
            let consequence = if lists_names {
                Objects::satisfying(self.required(node)?)
            } else {
                let test = self.test(place, node)?;
                self.shape_of(test)?.objects.clone()
            };
            let holds = consequence.condition(&mut self.algebra.conditions);
            let implied =
                Objects::merged(self.algebra.conditions.any([absent, holds]), &[&consequence]);
            shape.objects = shape.objects.intersection(&implied, &mut self.algebra)?;
        }
        Ok(())
    }
}
