//! `anyOf` and `oneOf`. If no branch fits, the faults to show are those of the one that was meant.

use std::cmp::Reverse;
use std::rc::Rc;

use super::judge::{Judge, KeywordUse};
use super::text::ValueId;
use super::verdict::{Verdict, Violation};
use super::wording::{self, Suggestions};
use crate::error::Result;

/// How many branches a message quotes if none stands out, and how many characters of each.
const MOST_QUOTED: usize = 3;
const LONGEST_QUOTED: usize = 120;

impl Judge<'_> {
    pub(super) fn branches(&mut self, case: KeywordUse, verdict: &mut Verdict) -> Result<()> {
        let mut branches = Vec::new();
        for node in self.schema.children(case.keyword) {
            branches.push(self.inner(case, node, case.value)?);
        }
        match branches.iter().all(Verdict::fails) {
            true => self.none_fits(case, &branches, verdict),
            false => self.some_may_fit(case, &branches, verdict),
        }
    }

    #[inline(never)]
    fn some_may_fit(
        &mut self,
        case: KeywordUse,
        branches: &[Verdict],
        verdict: &mut Verdict,
    ) -> Result<()> {
        let takes_one = self.name(case) == "oneOf";
        let passing: Vec<_> = (0..branches.len()).filter(|&it| branches[it].passes()).collect();
        let has_undecided = branches.iter().any(|it| !it.passes() && !it.fails());
        verdict.is_unsure |=
            has_undecided && (passing.is_empty() || takes_one || self.has_unevaluated);
        branches.iter().filter(|it| !it.fails()).for_each(|it| verdict.learn_from(it));
        match passing[..] {
            [first, second, ..] if takes_one => {
                let subject = self.subject(case);
                let message = format!(
                    "{subject} matches branches {first} and {second} of oneOf, and may match only one"
                );
                self.fail(case, message, verdict)
            }
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn none_fits(
        &mut self,
        case: KeywordUse,
        branches: &[Verdict],
        verdict: &mut Verdict,
    ) -> Result<()> {
        // The value fails already, and no child is to be blamed for being unevaluated as well.
        branches.iter().for_each(|it| verdict.evaluated.extend(&it.evaluated));
        let is_of_its_kind = |branch: &&Verdict| choices_for(branch, case.value).is_none();
        let mut candidates: Vec<_> = branches.iter().filter(is_of_its_kind).collect();
        if candidates.is_empty() {
            verdict.is_listed = branches.iter().find_map(|it| it.is_listed).map(|_| false);
            let all: Vec<_> = branches.iter().collect();
            return self.deny(case, all_choices(&all, case.value).unwrap_or_default(), verdict);
        }
        if let Some((value, choices)) = stray_tag(&candidates) {
            return self.deny(KeywordUse { value, ..case }, choices, verdict);
        }
        let closeness = |it: &Verdict| (it.likeness, Reverse(it.faults.len()));
        let best = candidates.iter().map(|it| closeness(it)).max();
        candidates.retain(|it| Some(closeness(it)) == best);
        if let [meant] = candidates[..] {
            verdict.require(meant);
            return Ok(());
        }
        let is_common = |fault: &&Rc<Violation>| candidates.iter().all(|it| it.has(fault));
        let common: Vec<_> = candidates[0].faults.iter().filter(is_common).collect();
        if !common.is_empty() {
            common.into_iter().for_each(|fault| verdict.add(Rc::clone(fault)));
            return Ok(());
        }
        let reasons = self.rival_reasons(case, &candidates)?.join("; ");
        let (subject, name) = (self.subject(case), self.name(case));
        self.fail(case, format!("{subject} fits no branch of {name}: {reasons}"), verdict)
    }

    /// The first fault of each of several branches that are equally close.
    fn rival_reasons(&mut self, case: KeywordUse, rivals: &[&Verdict]) -> Result<Vec<String>> {
        let own_pointer = self.text.pointer(case.value);
        let mut reasons = Vec::new();
        for Violation { value, message, .. } in
            rivals.iter().take(MOST_QUOTED).map(|it| &*it.faults[0])
        {
            let pointer = self.text.pointer(*value);
            self.spend(pointer.len())?;
            let place = if pointer == own_pointer { String::new() } else { pointer + ": " };
            reasons.push(wording::shortened(&(place + message), LONGEST_QUOTED));
        }
        reasons.dedup();
        reasons.extend((rivals.len() > MOST_QUOTED).then(|| "...".to_owned()));
        Ok(reasons)
    }
}

/// A value that each of several branches wants to be something else, as with an unknown tag.
fn stray_tag(branches: &[&Verdict]) -> Option<(ValueId, Suggestions)> {
    let [first, _, ..] = branches else { return None };
    let is_tagged = branches.iter().any(|it| it.likeness.tags > 0);
    let shared = |fault: &Rc<Violation>| Some((fault.value, all_choices(branches, fault.value)?));
    first.faults.iter().find_map(shared).filter(|_| !is_tagged)
}

/// All that `value` could have been, if every branch has a list that it is not in.
fn all_choices(branches: &[&Verdict], value: ValueId) -> Option<Suggestions> {
    let mut all = Suggestions::default();
    for branch in branches {
        all.add(choices_for(branch, value)?);
    }
    Some(all)
}

fn choices_for(branch: &Verdict, value: ValueId) -> Option<&Suggestions> {
    branch.faults.iter().filter(|it| it.value == value).find_map(|it| it.choices.as_ref())
}
