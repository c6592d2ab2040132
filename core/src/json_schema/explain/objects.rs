//! The keywords about objects.

use foldhash::HashSet;

use super::judge::{BYTES_PER_UNIT, Judge, KeywordUse};
use super::text::ValueId;
use super::verdict::Verdict;
use super::wording;
use crate::error::Result;
use crate::json_schema::{JsonId, dialect};

impl<'a> Judge<'a> {
    pub(super) fn object_keyword(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        let members = &self.entry(case).children;
        self.spend(members.len() + self.schema.child_count(case.keyword))?;
        let for_each_member = match self.name(case) {
            "properties" => Self::property,
            "patternProperties" => Self::pattern_property,
            "additionalProperties" => Self::additional_property,
            "propertyNames" => Self::property_name,
            "dependencies" | "dependentRequired" | "dependentSchemas" => Self::dependency,
            "required" => return self.required(case, "", verdict),
            "discriminator" => {
                let name = dialect::discriminator_key(self.schema, case.keyword);
                return self.require_keys(
                    case,
                    name.into_iter(),
                    ", which is the discriminator",
                    verdict,
                );
            }
            "minProperties" | "maxProperties" => {
                return self.bound_count(case, members.len(), "key", verdict);
            }
            _ => return Ok(()),
        };
        members.iter().try_for_each(|&member| for_each_member(self, case, member, verdict))
    }

    fn property(&mut self, case: KeywordUse, member: ValueId, verdict: &mut Verdict) -> Result<()> {
        let Some(node) = self.entry_for(case.keyword, member)? else { return Ok(()) };
        verdict.likeness.declared_keys = verdict.likeness.declared_keys.saturating_add(1);
        self.require_of_child(case, node, member, verdict)
    }

    fn pattern_property(
        &mut self,
        case: KeywordUse,
        member: ValueId,
        verdict: &mut Verdict,
    ) -> Result<()> {
        for node in self.schema.children(case.keyword) {
            match self.finds(self.schema.key(node), self.text.name(member))? {
                Some(true) => self.require_of_child(case, node, member, verdict)?,
                Some(false) => {}
                None => verdict.is_unsure = true,
            }
        }
        Ok(())
    }

    fn additional_property(
        &mut self,
        case: KeywordUse,
        member: ValueId,
        verdict: &mut Verdict,
    ) -> Result<()> {
        if let Some(declared) = self.sibling(case, "properties")
            && self.entry_for(declared, member)?.is_some()
        {
            return Ok(());
        }
        let schema = self.schema;
        let patterns = self.sibling(case, "patternProperties");
        for node in patterns.into_iter().flat_map(|it| schema.children(it)) {
            // If that cannot be told, `patternProperties` makes the verdict unsure.
            if self.finds(schema.key(node), self.text.name(member))? != Some(false) {
                return Ok(());
            }
        }
        self.require_of_child(case, case.keyword, member, verdict)
    }

    fn property_name(
        &mut self,
        case: KeywordUse,
        member: ValueId,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let mut name = self.inner(case, case.keyword, self.text.key(member))?;
        name.is_listed = None;
        verdict.require_of_child(&name);
        Ok(())
    }

    fn dependency(
        &mut self,
        case: KeywordUse,
        member: ValueId,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let Some(node) = self.entry_for(case.keyword, member)? else { return Ok(()) };
        if self.schema.is_array(node) {
            let reason = format!(", which {} needs", wording::key(self.text.name(member)));
            return self.required(KeywordUse { keyword: node, ..case }, &reason, verdict);
        }
        self.inner(case, node, case.value).map(|dependent| verdict.require(&dependent))
    }

    /// The keyword of `case` is a list of names.
    fn required(&mut self, case: KeywordUse, reason: &str, verdict: &mut Verdict) -> Result<()> {
        let schema = self.schema;
        let names = schema.children(case.keyword).filter_map(|it| schema.as_str(it));
        self.require_keys(case, names, reason, verdict)
    }

    #[inline(never)]
    fn require_keys(
        &mut self,
        case: KeywordUse,
        names: impl Iterator<Item = &'a str>,
        reason: &str,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let (text, object) = (self.text, self.entry(case));
        if object.identity.is_none() {
            return Ok(());
        }
        self.spend(object.children.iter().map(|&it| 1 + self.scalar_work(text.key(it))).sum())?;
        let present: HashSet<_> = object.children.iter().map(|&it| text.name(it)).collect();
        for name in names {
            self.spend(1 + name.len() / BYTES_PER_UNIT)?;
            if !present.contains(name) {
                self.fail(case, format!("{} is missing{reason}", wording::key(name)), verdict)?;
            }
        }
        Ok(())
    }

    /// What `map`, an object of the schema, has under the key of `member`.
    pub(super) fn entry_for(&mut self, map: JsonId, member: ValueId) -> Result<Option<JsonId>> {
        self.spend(self.scalar_work(self.text.key(member)))?;
        Ok(self.schema.get(map, self.text.name(member)))
    }
}
