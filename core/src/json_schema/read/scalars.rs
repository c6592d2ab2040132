//! `type`, `enum` and `const`, and the keywords about strings and numbers.

use super::{Schemas, Subschema};
use crate::error::{ErrorKind, Result};
use crate::json_schema::decimal::{Decimal, Modulus};
use crate::json_schema::document::{JsonId, Value};
use crate::json_schema::normal::{
    Bound, Condition, Keys, Layout, NumberRange, Numbers, Objects, Shape, StringSet, Test,
};
use crate::json_schema::resolve::SchemaPlace;
use crate::json_schema::{dialect, formats, pattern};
use crate::regex::Regex;
use crate::util::sort_distinct;

impl Schemas<'_> {
    pub(super) fn scalar_keyword(
        &mut self,
        place: SchemaPlace,
        keyword: JsonId,
        shape: &mut Shape,
    ) -> Result<()> {
        let mut disputed = Regex::nothing();
        let language = match self.source.name_of(keyword) {
            "type" => return self.types(keyword).and_then(|types| self.narrow(shape, &types)),
            "const" => {
                return self.constants([keyword]).and_then(|value| self.narrow(shape, &value));
            }
            "enum" => {
                return self.listed(place, keyword).and_then(|values| self.narrow(shape, &values));
            }
            "minLength" => Some(Regex::any_char().repeat(self.source.count(keyword)?, None)),
            "maxLength" => Some(Regex::any_char().repeat(0, Some(self.source.count(keyword)?))),
            "pattern" => {
                let language = self.pattern(keyword, self.source.string(keyword)?)?;
                shape.widened.strings |= language.is_none();
                language
            }
            "format" if self.options.check_formats => {
                let name = self.source.string(keyword)?;
                if let Some(range) = formats::range(name) {
                    return self.narrow_numbers(shape, range);
                }
                disputed = formats::disputed(name);
                formats::language(name)
            }
            "format" => None,
            name => {
                let range = self.number_keyword(place, keyword)?;
                shape.widened.numbers |= name == "multipleOf" && range.multiple_of.is_none();
                return self.narrow_numbers(shape, range);
            }
        };
        if let Some(language) = language {
            let strings = StringSet { disputed, ..StringSet::matching(language) };
            shape.strings = shape.strings.intersection(&strings, &mut self.algebra)?;
        }
        Ok(())
    }

    fn narrow_numbers(&mut self, shape: &mut Shape, to: NumberRange) -> Result<()> {
        shape.numbers = shape.numbers.intersection(&to.into(), &mut self.algebra.solver.budget)?;
        Ok(())
    }

    fn types(&self, keyword: JsonId) -> Result<Shape> {
        let mut shape = Shape::none();
        let several = self.source.documents.is_array(keyword);
        for node in self
            .source
            .documents
            .children(keyword)
            .filter(|_| several)
            .chain((!several).then_some(keyword))
        {
            let written = self.source.string(node)?;
            match dialect::type_name(written).unwrap_or(written) {
                "null" => shape.keywords[0] = true,
                "boolean" => shape.keywords[1..].fill(true),
                "integer" if shape.numbers.0.is_empty() => {
                    shape.numbers = NumberRange::integers().into()
                }
                "integer" => {}
                "number" => shape.numbers = Numbers::all(),
                "string" => shape.strings = StringSet::all(),
                "array" => shape.arrays = Condition::TRUE,
                "object" => shape.objects = Objects::laid_out(Condition::TRUE, Layout::default()),
                other => {
                    let known = "null, boolean, integer, number, string, array and object";
                    return Err(self
                        .source
                        .documents
                        .invalid(node, format!("{other:?} is not a type; the types are {known}")));
                }
            }
        }
        Ok(shape)
    }

    /// The values of an `enum`.
    fn listed(&mut self, place: SchemaPlace, keyword: JsonId) -> Result<Shape> {
        let (documents, values) = (self.source.documents, self.source.list(keyword)?);
        if !dialect::enum_quotes_numbers(documents, self.source.draft(place), place.node) {
            return self.constants(values);
        }
        let constant = |node| {
            let numeral = self.source.string(node)?;
            Ok(NumberRange::constant(self.source.decimal(node, Some(numeral))?, numeral))
        };
        Ok(Shape {
            numbers: Numbers::new(values.map(constant).collect::<Result<_>>()?),
            ..Shape::none()
        })
    }

    /// The shape that holds exactly these values.
    pub(super) fn constants(&mut self, values: impl IntoIterator<Item = JsonId>) -> Result<Shape> {
        let (documents, mut shape) = (self.source.documents, Shape::none());
        let (mut numbers, mut arrays) = (Vec::new(), Vec::new());
        for node in values {
            self.algebra.solver.budget.spend(2 + 20 * documents.child_count(node))?;
            self.algebra.solver.budget.ensure_room(2 * size_of_val(&shape.numbers.0[..]))?;
            match documents.value(node) {
                Value::Null => shape.keywords[0] = true,
                Value::Bool(truth) => shape.keywords[1 + usize::from(*truth)] = true,
                Value::Number(text) => {
                    numbers.push(NumberRange::constant(self.source.number(node)?, text))
                }
                Value::String(text) => shape.strings.constants.push(self.algebra.intern(text)),
                Value::Array => arrays.push(self.exactly(node, (0..).map(Keys::Index))),
                Value::Object => {
                    let declared: Vec<_> = documents
                        .children(node)
                        .map(|it| self.algebra.intern(documents.key(it)))
                        .collect();
                    let mut sorted = declared.clone();
                    sorted.sort_unstable();
                    let has_these = self.exactly(node, declared.iter().copied().map(Keys::Name));
                    let conditions = &mut self.algebra.conditions;
                    let no_others = conditions
                        .each(Keys::Matching(Regex::any_text(), sorted.into()), Test::NONE);
                    let layout = Layout { declared, ..Layout::default() };
                    shape.objects.0.extend(
                        Objects::laid_out(conditions.all([has_these, no_others]), layout).0,
                    );
                }
            }
        }
        sort_distinct!(shape.strings.constants);
        shape.numbers = Numbers::new(numbers);
        shape.arrays = self.algebra.conditions.any(arrays);
        Ok(shape)
    }

    /// That a container has the children of `node`, under `keys`, and for an array no more.
    fn exactly(&mut self, node: JsonId, keys: impl Iterator<Item = Keys>) -> Condition {
        let mut parts = Vec::new();
        for (child, key) in self.source.documents.children(node).zip(keys) {
            let equal = self.subschemas.intern(Subschema::Constant(child));
            let conditions = &mut self.algebra.conditions;
            parts.extend([
                conditions.at_least(1, key.clone(), Test::ANY),
                conditions.each(key, equal),
            ]);
        }
        if self.source.documents.is_array(node) {
            let length = parts.len() as u64 / 2;
            parts.push(self.algebra.conditions.each(Keys::IndexesFrom(length), Test::NONE));
        }
        self.algebra.conditions.all(parts)
    }

    fn number_keyword(&mut self, place: SchemaPlace, keyword: JsonId) -> Result<NumberRange> {
        let (documents, name) = (self.source.documents, self.source.name_of(keyword));
        // Draft 4 makes `minimum` and `maximum` exclusive with a Boolean beside them.
        let flagged = |flag| {
            self.source
                .sibling(place, flag)
                .is_some_and(|it| matches!(documents.value(it), Value::Bool(true)))
        };
        let exclusive = match name {
            "minimum" => flagged("exclusiveMinimum"),
            "maximum" => flagged("exclusiveMaximum"),
            "multipleOf" => {
                return Ok(NumberRange {
                    multiple_of: self.modulus(keyword)?,
                    ..NumberRange::default()
                });
            }
            _ if matches!(documents.value(keyword), Value::Bool(_)) => {
                return Ok(NumberRange::default());
            }
            _ => true,
        };
        let bound = Some(Bound { value: self.source.number(keyword)?, exclusive });
        Ok(match name {
            "minimum" | "exclusiveMinimum" => {
                NumberRange { lower: bound, ..NumberRange::default() }
            }
            _ => NumberRange { upper: bound, ..NumberRange::default() },
        })
    }

    fn modulus(&mut self, keyword: JsonId) -> Result<Option<Modulus>> {
        let number = self.source.number(keyword)?;
        let modulus = Modulus::new(self.source.expect(
            keyword,
            (number > Decimal::default()).then_some(&number),
            "above zero",
        )?);
        if modulus.is_none() {
            self.unsupported(keyword, "the digits of this multipleOf pass 64 bits")?;
        }
        Ok(modulus)
    }
}

impl<'a> Schemas<'a> {
    /// The strings in which `source` finds a match, or `None` if the pattern at `node` is left out.
    pub(super) fn pattern(&mut self, node: JsonId, source: &'a str) -> Result<Option<Regex>> {
        if let Some(known) = self.patterns.get(source) {
            return Ok(Some(known.clone()));
        }
        match pattern::language(
            source,
            self.nesting.depth(),
            self.source.limits,
            &mut self.algebra.solver.budget,
        ) {
            Ok(language) => {
                self.patterns.insert(source, language.clone());
                Ok(Some(language))
            }
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                self.unsupported(node, error.message()).map(|()| None)
            }
            Err(error) => Err(error.at(self.source.documents.location(node))),
        }
    }
}
