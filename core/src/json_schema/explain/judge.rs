//! Applies subschemas to the values of a text, and hands each keyword to the file of its kind.

use std::rc::Rc;

use foldhash::HashMap;

use super::text::{JsonText, TextValue, ValueId, ValueRole};
use super::verdict::{Verdict, Violation};
use super::wording::{self, Suggestions};
use crate::error::Result;
use crate::json_schema::resolve::{Resolver, SchemaPlace};
use crate::json_schema::{Documents, JsonId, JsonSchemaOptions, Value, dialect};
use crate::lexer::Solver;
use crate::limits::Limits;
use crate::regex::Regex;

/// The work of a verdict or a fault, each of which allocates.
const WORK_PER_FINDING: usize = 8;
/// The bytes of a string or a number that count as one unit of work. A long one can be used often.
pub(super) const BYTES_PER_UNIT: usize = 16;

pub(super) struct Judge<'a> {
    pub schema: &'a Documents<'a>,
    pub options: &'a JsonSchemaOptions,
    pub text: &'a JsonText<'a>,
    pub limits: &'a Limits,
    pub resolver: Resolver<'a>,
    /// It also holds the budget.
    pub solver: Solver,
    /// By source. One that cannot be enforced has no language.
    pub patterns: HashMap<&'a str, Option<Regex>>,
    /// The verdicts of the targets of references. Without them, branches that share a definition
    /// would take time exponential in the depth of the text.
    pub shared: HashMap<(SchemaPlace, ValueId), Rc<Verdict>>,
    pub has_unevaluated: bool,
    pub depth: usize,
}

/// One keyword, applied to one value.
#[derive(Clone, Copy)]
pub(super) struct KeywordUse {
    /// The subschema that has the keyword.
    pub place: SchemaPlace,
    pub keyword: JsonId,
    pub value: ValueId,
}

impl<'a> Judge<'a> {
    pub fn new(
        schema: &'a Documents<'a>,
        options: &'a JsonSchemaOptions,
        text: &'a JsonText<'a>,
        limits: &'a Limits,
    ) -> Self {
        Self {
            schema,
            options,
            text,
            limits,
            resolver: Resolver::new(schema),
            solver: Solver::new(limits.compile_budget()),
            patterns: HashMap::default(),
            shared: HashMap::default(),
            has_unevaluated: schema.has_key(|key| key.starts_with("unevaluated")),
            depth: 0,
        }
    }

    /// The faults of the whole text, in the order in which their values end.
    pub fn faults(mut self) -> Result<Vec<Rc<Violation>>> {
        let Some(value) = self.text.root() else { return Ok(Vec::new()) };
        let place = self.resolver.root(&mut self.solver.budget)?;
        let mut faults = self.verdict(place, value)?.faults;
        faults.sort_by_key(|fault| self.text[fault.value].span.end);
        Ok(faults)
    }

    pub fn verdict(&mut self, place: SchemaPlace, value: ValueId) -> Result<Verdict> {
        self.limits.admit_depth(self.depth).map_err(|error| error.within("the text"))?;
        self.spend(WORK_PER_FINDING + self.schema.child_count(place.node))?;
        if self.text[value].value == Value::Null && self.is_nullable(place) {
            return Ok(Verdict::default());
        }
        let is_unsure = self.text[value].identity.is_none();
        let mut verdict = Verdict { is_unsure, ..Verdict::default() };
        if *self.schema.value(place.node) == Value::Bool(false) {
            self.deny(
                KeywordUse { place, keyword: place.node, value },
                Suggestions::default(),
                &mut verdict,
            )?;
        }
        self.depth += 1;
        for keyword in self.keywords(place) {
            self.apply(KeywordUse { place, keyword, value }, &mut verdict)?;
        }
        self.depth -= 1;
        self.spend(verdict.faults.len() + verdict.evaluated.len())?;
        Ok(verdict)
    }

    /// The verdict of `node`, a subschema within that of `case`.
    pub fn inner(&mut self, case: KeywordUse, node: JsonId, value: ValueId) -> Result<Verdict> {
        let place = self.resolver.inner(case.place, node, &mut self.solver.budget)?;
        self.verdict(place, value)
    }

    /// Holds a child to the subschema `node`, which so evaluates it.
    pub fn require_of_child(
        &mut self,
        case: KeywordUse,
        node: JsonId,
        child: ValueId,
        verdict: &mut Verdict,
    ) -> Result<()> {
        verdict.evaluated.extend(self.has_unevaluated.then_some(child));
        match (self.schema.value(node), self.text[child].role) {
            // If no value may stand under a key, the key is the fault.
            (Value::Bool(false), ValueRole::Member { key, .. }) => {
                self.forbid(KeywordUse { keyword: node, value: key, ..case }, verdict)
            }
            _ => self.inner(case, node, child).map(|child| verdict.require_of_child(&child)),
        }
    }

    fn apply(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        self.spend(self.operand_work(case.keyword))?;
        let apply = match (self.name(case), &self.entry(case).value) {
            ("$ref" | "$dynamicRef" | "$recursiveRef" | "allOf" | "not" | "if", _) => {
                Self::applicator
            }
            ("anyOf" | "oneOf", _) => Self::branches,
            ("type", _) => Self::types,
            ("enum" | "const", _) => Self::constants,
            ("unevaluatedItems", Value::Array) | ("unevaluatedProperties", Value::Object) => {
                Self::unevaluated
            }
            (_, Value::Array) => Self::array_keyword,
            (_, Value::Object) => Self::object_keyword,
            (_, Value::String(_)) => Self::string_keyword,
            (_, Value::Number(_)) => Self::number_keyword,
            (_, Value::Null | Value::Bool(_)) => return Ok(()),
        };
        apply(self, case, verdict)
    }

    /// Those at `place` that assert something. The `unevaluated` ones need the others, and are last.
    fn keywords(&self, place: SchemaPlace) -> Vec<JsonId> {
        let (schema, draft) = (self.schema, self.resolver.draft(place));
        let mut keywords: Vec<_> = dialect::keywords(schema, draft, place.node).collect();
        keywords.sort_by_key(|&keyword| schema.key(keyword).starts_with("unevaluated"));
        keywords
    }

    /// The keyword `name` beside that of `case`, if the draft has it.
    pub fn sibling(&self, case: KeywordUse, name: &str) -> Option<JsonId> {
        let (schema, draft) = (self.schema, self.resolver.draft(case.place));
        schema.get(case.place.node, name).filter(|&it| dialect::asserts(schema, draft, it))
    }

    pub fn name(&self, case: KeywordUse) -> &'a str {
        dialect::canonical_name(self.schema.key(case.keyword))
    }

    fn is_nullable(&self, place: SchemaPlace) -> bool {
        dialect::is_nullable(self.schema, self.resolver.draft(place), place.node)
    }

    pub fn entry(&self, case: KeywordUse) -> &'a TextValue<'a> {
        &self.text[case.value]
    }

    pub fn subject(&self, case: KeywordUse) -> String {
        wording::subject(self.text, case.value)
    }

    pub fn fail(&mut self, case: KeywordUse, message: String, verdict: &mut Verdict) -> Result<()> {
        verdict.add(Violation { value: case.value, keyword: case.keyword, message, choices: None });
        self.spend(WORK_PER_FINDING)
    }

    /// Like [`Self::deny`], for the choices that the keyword itself lists.
    pub fn deny_listed(
        &mut self,
        case: KeywordUse,
        listed: impl Iterator<Item = String>,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let null = self.is_nullable(case.place).then(|| "null".to_owned());
        self.deny(case, Suggestions::of(listed.chain(null)), verdict)
    }

    /// Fails because the value is none of `choices`.
    pub fn deny(
        &mut self,
        case: KeywordUse,
        choices: Suggestions,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let (message, choices) = (choices.denied(&self.subject(case)), Some(choices));
        verdict.add(Violation { value: case.value, keyword: case.keyword, message, choices });
        self.spend(WORK_PER_FINDING)
    }

    fn forbid(&mut self, key: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        self.fail(key, format!("{} is not allowed", self.subject(key)), verdict)
    }

    /// Applies a keyword named `min...` or `max...` to how many of `noun` the value has.
    pub fn bound_count(
        &mut self,
        case: KeywordUse,
        count: usize,
        noun: &str,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let (name, Some(bound)) = (self.name(case), self.count(case.keyword)) else {
            return Ok(());
        };
        let side = match name.starts_with("min") {
            true if count < bound && self.entry(case).identity.is_some() => "under",
            false if count > bound => "over",
            _ => return Ok(()),
        };
        let (subject, has) = (self.subject(case), wording::counted(count, noun));
        let bound = wording::constant(self.schema, case.keyword);
        // Gemini quotes it.
        let bound = bound.trim_matches('"');
        self.fail(case, format!("{subject} has {has}, {side} {name} {bound}"), verdict)
    }

    /// The work of reading a string or a number of the text once.
    pub fn scalar_work(&self, value: ValueId) -> usize {
        match self.text[value].value {
            Value::Array | Value::Object => 0,
            _ => self.text[value].span.len() / BYTES_PER_UNIT,
        }
    }

    /// The same for one of the schema.
    pub fn operand_work(&self, node: JsonId) -> usize {
        match self.schema.value(node) {
            Value::Number(written) => written.len() / BYTES_PER_UNIT,
            Value::String(string) => string.len() / BYTES_PER_UNIT,
            _ => 0,
        }
    }

    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.solver.budget.spend(work)
    }
}
