//! The keywords about arrays.

use foldhash::HashMap;

use super::judge::{Judge, KeywordUse};
use super::verdict::Verdict;
use super::wording;
use crate::error::Result;
use crate::json_schema::Value;
use crate::json_schema::draft::SchemaDraft;

impl Judge<'_> {
    pub(super) fn array_keyword(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        match self.name(case) {
            "items" | "prefixItems" | "additionalItems" => self.items(case, verdict),
            "minItems" | "maxItems" => {
                self.bound_count(case, self.entry(case).children.len(), "item", verdict)
            }
            "contains" => self.contains(case, verdict),
            "uniqueItems" => self.unique_items(case, verdict),
            _ => Ok(()),
        }
    }

    fn items(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        let (schema, items) = (self.schema, &self.entry(case).children);
        let listed = |name| {
            let list = self.sibling(case, name).filter(|&it| schema.is_array(it));
            list.map(|it| schema.child_count(it))
        };
        let first = match self.name(case) {
            "additionalItems" => listed("items").unwrap_or(items.len()),
            "items" if !schema.is_array(case.keyword) => listed("prefixItems").unwrap_or(0),
            _ => {
                let mut pairs = schema.children(case.keyword).zip(items);
                return pairs
                    .try_for_each(|(node, &it)| self.require_of_child(case, node, it, verdict));
            }
        };
        for &item in items.iter().skip(first) {
            // Unlike a tuple's, these are not tags of the array.
            let likeness = verdict.likeness;
            self.require_of_child(case, case.keyword, item, verdict)?;
            verdict.likeness = likeness;
        }
        Ok(())
    }

    fn contains(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        let (mut matching, mut undecided) = (Vec::new(), 0);
        for &item in &self.entry(case).children {
            let outcome = self.inner(case, case.keyword, item)?;
            matching.extend(outcome.passes().then_some(item));
            undecided += usize::from(!outcome.passes() && !outcome.fails());
        }
        if self.has_unevaluated && self.resolver.draft(case.place) >= SchemaDraft::V2020 {
            verdict.evaluated.extend(&matching);
        }
        if undecided > 0 {
            verdict.is_unsure = true;
            return Ok(());
        }
        self.bound_matches(case, matching.len(), verdict)
    }

    #[inline(never)]
    fn bound_matches(
        &mut self,
        case: KeywordUse,
        count: usize,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let bounds = ["minContains", "maxContains"].map(|name| self.sibling(case, name));
        for keyword in bounds.into_iter().flatten() {
            self.bound_count(KeywordUse { keyword, ..case }, count, "matching item", verdict)?;
        }
        if count == 0 && bounds[0].is_none() && self.entry(case).identity.is_some() {
            let wanted = wording::constant(self.schema, case.keyword);
            return self.fail(
                case,
                format!("the array contains no item that matches {wanted}"),
                verdict,
            );
        }
        Ok(())
    }

    #[inline(never)]
    fn unique_items(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        if *self.schema.value(case.keyword) != Value::Bool(true) {
            return Ok(());
        }
        let (items, mut seen) = (&self.entry(case).children, HashMap::default());
        self.spend(items.len())?;
        for (index, &item) in items.iter().enumerate() {
            let Some(identity) = self.text[item].identity else { continue };
            if let Some(earlier) = seen.insert(identity, index) {
                let message = format!("items {earlier} and {index} are equal, against uniqueItems");
                return self.fail(case, message, verdict);
            }
        }
        Ok(())
    }
}
