//! `type`, `enum` and `const`, and the keywords about strings and numbers.

use super::judge::{BYTES_PER_UNIT, Judge, KeywordUse};
use super::text::ValueId;
use super::verdict::Verdict;
use super::wording;
use crate::error::{ErrorKind, Result};
use crate::json_schema::decimal::{Decimal, Modulus};
use crate::json_schema::normal::NumberRange;
use crate::json_schema::{JsonId, Value, dialect, formats, pattern};

impl<'a> Judge<'a> {
    pub(super) fn types(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        let schema = self.schema;
        let nodes = schema.children(case.keyword).chain([case.keyword]);
        let names: Vec<_> =
            nodes.filter_map(|node| dialect::type_name(schema.as_str(node)?)).collect();
        self.spend(names.len() + self.scalar_work(case.value))?;
        if names.iter().any(|name| may_have_type(&self.entry(case).value, name)) {
            return Ok(());
        }
        self.deny_listed(case, names.into_iter().map(with_article), verdict)
    }

    pub(super) fn constants(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        if self.entry(case).identity.is_none() {
            return Ok(());
        }
        let schema = self.schema;
        let constants = match self.name(case) {
            "enum" => schema.children(case.keyword).collect(),
            _ => vec![case.keyword],
        };
        let are_quoted_numbers = self.name(case) == "enum"
            && dialect::enum_quotes_numbers(
                schema,
                self.resolver.draft(case.place),
                case.place.node,
            );
        let numeral = |node| schema.as_str(node).filter(|_| are_quoted_numbers);
        for &constant in &constants {
            self.spend(1 + self.scalar_work(case.value) + self.operand_work(constant))?;
            let is_equal = match numeral(constant) {
                Some(numeral) => is_number(&self.entry(case).value, numeral),
                None => self.equals(constant, case.value)?,
            };
            if is_equal {
                verdict.is_listed = Some(true);
                return Ok(());
            }
        }
        verdict.is_listed = Some(false);
        let shown =
            |node| numeral(node).map_or_else(|| wording::constant(schema, node), wording::excerpt);
        self.deny_listed(case, constants.into_iter().map(shown), verdict)
    }

    /// `value` is settled. The recursion is as deep as the constant, which parsing has bounded.
    fn equals(&mut self, constant: JsonId, value: ValueId) -> Result<bool> {
        self.spend(1 + self.scalar_work(value) + self.operand_work(constant))?;
        let (schema, text) = (self.schema, self.text);
        let (kind, children) = (&text[value].value, &text[value].children);
        if let Value::Number(numeral) = schema.value(constant) {
            return Ok(is_number(kind, numeral));
        }
        if schema.value(constant) != kind || schema.child_count(constant) != children.len() {
            return Ok(false);
        }
        for (in_order, &child) in schema.children(constant).zip(children) {
            let counterpart = match kind {
                Value::Object => self.entry_for(constant, child)?,
                _ => Some(in_order),
            };
            if !counterpart.map_or(Ok(false), |it| self.equals(it, child))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn string_keyword(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        let string = self.text.string(case.value);
        self.spend(self.scalar_work(case.value))?;
        let (holds, complaint) = match (self.name(case), self.schema.as_str(case.keyword)) {
            ("minLength" | "maxLength", _) => {
                return self.bound_count(case, string.chars().count(), "character", verdict);
            }
            ("pattern", Some(source)) => (self.finds(source, string)?, "does not match pattern"),
            ("format", Some(name)) if self.options.check_formats => {
                (self.has_format(name, string)?, "does not have format")
            }
            _ => return Ok(()),
        };
        self.conclude(case, holds, complaint, verdict)
    }

    /// Whether the pattern finds a match in `string`, unless it is one that cannot be enforced.
    pub(super) fn finds(&mut self, source: &'a str, string: &str) -> Result<Option<bool>> {
        self.spend(1 + (source.len() + string.len()) / BYTES_PER_UNIT)?;
        if !self.patterns.contains_key(source) {
            let budget = &mut self.solver.budget;
            let language = match pattern::language(source, self.depth, self.limits, budget) {
                Err(error) if error.kind() == ErrorKind::Unsupported => None,
                result => Some(result?),
            };
            self.patterns.insert(source, language);
        }
        self.patterns[source].as_ref().map(|it| self.solver.matches(it, string)).transpose()
    }

    fn has_format(&mut self, name: &str, string: &str) -> Result<Option<bool>> {
        let Some(language) = formats::language(name) else { return Ok(Some(true)) };
        if self.solver.matches(&language, string)? {
            return Ok(Some(true));
        }
        Ok((!self.solver.matches(&formats::disputed(name), string)?).then_some(false))
    }

    pub(super) fn number_keyword(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        self.spend(self.scalar_work(case.value))?;
        // The verdict on a number that is too long to read is unsure already.
        let Some(number) = Decimal::parse(self.text.written(case.value)) else { return Ok(()) };
        if self.name(case) == "format" {
            let name = self.schema.as_str(case.keyword).filter(|_| self.options.check_formats);
            let holds = name.and_then(formats::range).is_none_or(|it| is_within(&number, &it));
            return self.conclude(case, Some(holds), "does not have format", verdict);
        }
        let Some(operand) = self.number(case.keyword) else { return Ok(()) };
        // Draft 4 makes `minimum` and `maximum` exclusive with a Boolean beside them.
        let is_set = |flag| {
            self.sibling(case, flag).is_some_and(|it| *self.schema.value(it) == Value::Bool(true))
        };
        let (holds, complaint) = match self.name(case) {
            "minimum" if !is_set("exclusiveMinimum") => (number >= operand, "is under minimum"),
            "maximum" if !is_set("exclusiveMaximum") => (number <= operand, "is over maximum"),
            "minimum" | "exclusiveMinimum" => (number > operand, "is not over exclusiveMinimum"),
            "maximum" | "exclusiveMaximum" => (number < operand, "is not under exclusiveMaximum"),
            "multipleOf" if operand > Decimal::default() => {
                let holds = Modulus::new(&operand).map(|modulus| number.is_multiple_of(modulus));
                return self.conclude(case, holds, "is not a multiple of", verdict);
            }
            _ => return Ok(()),
        };
        self.conclude(case, Some(holds), complaint, verdict)
    }

    /// `complaint` stands between the value and the keyword's operand.
    fn conclude(
        &mut self,
        case: KeywordUse,
        holds: Option<bool>,
        complaint: &str,
        verdict: &mut Verdict,
    ) -> Result<()> {
        verdict.is_unsure |= holds.is_none();
        if holds != Some(false) {
            return Ok(());
        }
        let operand = wording::constant(self.schema, case.keyword);
        self.fail(case, format!("{} {complaint} {operand}", self.subject(case)), verdict)
    }

    fn number(&self, node: JsonId) -> Option<Decimal> {
        let Value::Number(written) = self.schema.value(node) else { return None };
        Decimal::parse(written)
    }

    /// A length or a count. One too large to hold is as good as the largest.
    pub(super) fn count(&self, node: JsonId) -> Option<usize> {
        let count = Decimal::parse(dialect::count_numeral(self.schema, node)?)?.truncated();
        Some(count.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX))
    }
}

fn is_number(value: &Value, numeral: &str) -> bool {
    matches!(value, Value::Number(written) if Decimal::parse(written) == Decimal::parse(numeral))
}

/// The range of a format includes its bounds.
fn is_within(number: &Decimal, range: &NumberRange) -> bool {
    range.lower.as_ref().is_none_or(|bound| *number >= bound.value)
        && range.upper.as_ref().is_none_or(|bound| *number <= bound.value)
        && range.admits(number)
}

fn may_have_type(value: &Value, name: &str) -> bool {
    match (value, name) {
        (Value::Number(written), "integer") => {
            Decimal::parse(written).is_none_or(|it| it.fraction_digits() == 0)
        }
        (Value::Null, "null")
        | (Value::Bool(_), "boolean")
        | (Value::Number(_), "number")
        | (Value::String(_), "string")
        | (Value::Array, "array")
        | (Value::Object, "object") => true,
        _ => false,
    }
}

fn with_article(name: &str) -> String {
    match name {
        "null" => name.to_owned(),
        "integer" | "array" | "object" => format!("an {name}"),
        _ => format!("a {name}"),
    }
}
