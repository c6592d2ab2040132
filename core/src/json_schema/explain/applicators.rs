//! References, `allOf`, `not`, `if`, and the `unevaluated` keywords.

use std::rc::Rc;

use super::judge::{Judge, KeywordUse};
use super::verdict::Verdict;
use super::wording;
use crate::error::Result;
use crate::json_schema::Value;

impl Judge<'_> {
    pub(super) fn applicator(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        match self.name(case) {
            "allOf" => self.schema.children(case.keyword).try_for_each(|branch| {
                self.inner(case, branch, case.value).map(|branch| verdict.require(&branch))
            }),
            "not" => self.negation(case, verdict),
            "if" => self.conditional(case, verdict),
            _ => self.reference(case).map(|target| verdict.require(&target)),
        }
    }

    fn reference(&mut self, case: KeywordUse) -> Result<Rc<Verdict>> {
        let target = self.resolver.resolve(case.place, case.keyword, &mut self.solver.budget)?;
        if let Some(known) = self.shared.get(&(target, case.value)) {
            return Ok(Rc::clone(known));
        }
        let verdict = Rc::new(self.verdict(target, case.value)?);
        self.shared.insert((target, case.value), Rc::clone(&verdict));
        Ok(verdict)
    }

    fn negation(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        let forbidden = self.inner(case, case.keyword, case.value)?;
        if forbidden.passes() {
            return self.fail(case, self.denial(case), verdict);
        }
        verdict.is_unsure |= !forbidden.fails();
        Ok(())
    }

    #[inline(never)]
    fn denial(&self, case: KeywordUse) -> String {
        let schema = self.schema;
        let required = schema.get(case.keyword, "required");
        if let Some(list) = required.filter(|&list| schema.child_count(list) == 1)
            && schema.child_count(case.keyword) == 1
            && self.entry(case).value == Value::Object
            && let Some(name) = schema.children(list).find_map(|it| schema.as_str(it))
        {
            return format!("{} is not allowed", wording::key(name));
        }
        let forbidden = wording::constant(schema, case.keyword);
        format!("{} matches {forbidden}, which `not` forbids", self.subject(case))
    }

    fn conditional(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        let has_effect = ["then", "else"].iter().any(|name| self.sibling(case, name).is_some());
        if !has_effect && !self.has_unevaluated {
            return Ok(());
        }
        let condition = self.inner(case, case.keyword, case.value)?;
        let branch = if condition.passes() {
            verdict.evaluated.extend(condition.evaluated);
            "then"
        } else if condition.fails() {
            "else"
        } else {
            verdict.is_unsure = true;
            return Ok(());
        };
        if let Some(branch) = self.sibling(case, branch) {
            verdict.require(&self.inner(case, branch, case.value)?);
        }
        Ok(())
    }

    /// A verdict that is unsure may lack children that are evaluated, so nothing follows from it.
    pub(super) fn unevaluated(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        if verdict.is_unsure {
            return Ok(());
        }
        let mut evaluated = std::mem::take(&mut verdict.evaluated);
        evaluated.sort_unstable();
        let children = &self.entry(case).children;
        for &child in children.iter().filter(|it| evaluated.binary_search(it).is_err()) {
            self.require_of_child(case, case.keyword, child, verdict)?;
        }
        verdict.evaluated.clone_from(children);
        Ok(())
    }
}
