//! `type`, `enum` and `const`, and the keywords about strings and numbers.

use super::judge::{BYTES_PER_UNIT, Case, Judge};
use super::text::ValueId;
use super::verdict::Verdict;
use super::wording::{self, Choices};
use crate::error::{ErrorKind, Result};
use crate::json_schema::decimal::{Decimal, Step};
use crate::json_schema::{NodeId, Value, formats, pattern};

impl<'a> Judge<'a> {
    pub(super) fn types(&mut self, case: Case, verdict: &mut Verdict) -> Result<()> {
        let schema = self.schema;
        let nodes = schema.children(case.keyword).chain([case.keyword]);
        let names: Vec<_> = nodes.filter_map(|node| schema.as_str(node)).collect();
        self.spend(names.len() + self.scalar_work(case.value))?;
        if names.iter().any(|name| may_have_type(&self.entry(case).value, name)) {
            return Ok(());
        }
        self.deny(case, Choices::of(names.into_iter().map(with_article)), verdict)
    }

    pub(super) fn constants(&mut self, case: Case, verdict: &mut Verdict) -> Result<()> {
        if self.entry(case).identity.is_none() {
            return Ok(());
        }
        let schema = self.schema;
        let constants = match self.name(case) {
            "enum" => schema.children(case.keyword).collect(),
            _ => vec![case.keyword],
        };
        for &constant in &constants {
            if self.equals(constant, case.value)? {
                verdict.is_listed = Some(true);
                return Ok(());
            }
        }
        verdict.is_listed = Some(false);
        let choices = Choices::of(constants.into_iter().map(|it| wording::constant(schema, it)));
        self.deny(case, choices, verdict)
    }

    /// `value` is settled. The recursion is as deep as the constant, which parsing has bounded.
    fn equals(&mut self, constant: NodeId, value: ValueId) -> Result<bool> {
        self.spend(1 + self.scalar_work(value) + self.operand_work(constant))?;
        let (schema, text) = (self.schema, self.text);
        let (kind, children) = (&text[value].value, &text[value].children);
        if let (Value::Number(ours), Value::Number(theirs)) = (schema.value(constant), kind) {
            return Ok(Decimal::parse(ours) == Decimal::parse(theirs));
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

    pub(super) fn string_keyword(&mut self, case: Case, verdict: &mut Verdict) -> Result<()> {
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
        Ok((!self.solver.matches(&formats::doubtful(name), string)?).then_some(false))
    }

    pub(super) fn number_keyword(&mut self, case: Case, verdict: &mut Verdict) -> Result<()> {
        self.spend(self.scalar_work(case.value))?;
        // The verdict on a number that is too long to read is unsure already.
        let number = Decimal::parse(self.text.written(case.value));
        let (Some(number), Some(operand)) = (number, self.number(case.keyword)) else {
            return Ok(());
        };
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
                let holds = Step::new(&operand).map(|step| number.is_multiple_of(step));
                return self.conclude(case, holds, "is not a multiple of", verdict);
            }
            _ => return Ok(()),
        };
        self.conclude(case, Some(holds), complaint, verdict)
    }

    /// `complaint` stands between the value and the keyword's operand.
    fn conclude(
        &mut self,
        case: Case,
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

    fn number(&self, node: NodeId) -> Option<Decimal> {
        let Value::Number(written) = self.schema.value(node) else { return None };
        Decimal::parse(written)
    }

    /// A length or a count. One too large to hold is as good as the largest.
    pub(super) fn count(&self, node: NodeId) -> Option<usize> {
        let count = self.number(node).filter(|it| !it.is_negative())?.truncated();
        Some(count.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX))
    }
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
