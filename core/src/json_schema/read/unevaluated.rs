//! `unevaluatedProperties` and `unevaluatedItems`.
//!
//! Which members count as evaluated depends on which branches the value matches. So each keyword
//! that evaluates some is paired with a *premise*, the condition under which it takes part. Then, for
//! each group of keys: some premise that covers them holds, or they all pass the subschema.

use std::collections::BTreeMap;

use super::arrays::ItemRange;
use super::exclusive::MANY_BRANCHES;
use super::{Schemas, Subschema};
use crate::error::Result;
use crate::json_schema::document::JsonId;
use crate::json_schema::draft::SchemaDraft;
use crate::json_schema::normal::{Condition, Keys, Layout, NameId, Objects, Shape, Test};
use crate::json_schema::resolve::SchemaPlace;
use crate::regex::Regex;

/// The members that are evaluated, each under a premise.
#[derive(Clone, Default)]
struct Evaluated {
    for_arrays: bool,
    everything: Vec<Condition>,
    names: BTreeMap<NameId, Vec<Condition>>,
    patterns: Vec<(Regex, Condition)>,
    /// The items before an index.
    leading: Vec<(u64, Condition)>,
    /// The items that pass a test.
    contained: Vec<(Test, Condition)>,
}

impl Schemas<'_> {
    pub(super) fn unevaluated(
        &mut self,
        place: SchemaPlace,
        keyword: JsonId,
        shape: &mut Shape,
    ) -> Result<()> {
        let for_arrays = self.source.name_of(keyword) == "unevaluatedItems";
        let condition = if !for_arrays && self.many_branches_beside(place).is_some() {
            Condition::TRUE
        } else {
            let evaluated = self.gather_all_but(place, &[keyword], for_arrays)?;
            let test = self.test(place, keyword)?;
            self.others_pass(evaluated, test)?
        };
        if for_arrays {
            shape.arrays = self.algebra.conditions.all([shape.arrays, condition]);
        } else {
            let objects =
                Objects::laid_out(condition, Layout { covers_others: true, ..Layout::default() });
            shape.objects = shape.objects.intersection(&objects, &mut self.algebra)?;
        }
        Ok(())
    }

    /// What `unevaluatedProperties` asks of an object that matches only one of the `branches` of the
    /// `oneOf` beside it, for each. The list is empty if the keyword is left to itself.
    ///
    /// One condition for all would speak of every branch's keys, and be copied into every branch.
    pub(super) fn unevaluated_by_branch(
        &mut self,
        place: SchemaPlace,
        branches: &[Test],
    ) -> Result<Vec<Condition>> {
        let (Some(keyword), Some(one_of)) =
            (self.source.sibling(place, "unevaluatedProperties"), self.many_branches_beside(place))
        else {
            return Ok(Vec::new());
        };
        let beside = self.gather_all_but(place, &[keyword, one_of], false)?;
        let test = self.test(place, keyword)?;
        let if_only = |&branch| {
            let mut evaluated = beside.clone();
            self.gather(branch, Condition::TRUE, false, &mut evaluated)?;
            self.others_pass(evaluated, test)
        };
        branches.iter().map(if_only).collect()
    }

    /// The `oneOf` at `place`, if it has many branches.
    fn many_branches_beside(&self, place: SchemaPlace) -> Option<JsonId> {
        self.source
            .sibling(place, "oneOf")
            .filter(|&it| self.source.documents.child_count(it) >= MANY_BRANCHES)
    }

    fn gather_all_but(
        &mut self,
        place: SchemaPlace,
        left_out: &[JsonId],
        for_arrays: bool,
    ) -> Result<Evaluated> {
        let mut evaluated = Evaluated { for_arrays, ..Evaluated::default() };
        for keyword in self.source.keywords(place).filter(|it| !left_out.contains(it)) {
            self.gather_keyword(place, keyword, Condition::TRUE, &mut evaluated)?;
        }
        Ok(evaluated)
    }

    /// The condition that the members which are not `evaluated` pass `test`.
    fn others_pass(&mut self, mut evaluated: Evaluated, test: Test) -> Result<Condition> {
        self.algebra.solver.budget.spend(4 * evaluated.names.len() + evaluated.everything.len())?;
        let groups = match evaluated.for_arrays {
            true => self.item_groups(&evaluated, test)?,
            false => self.key_groups(&evaluated, test)?,
        };
        let conditions = &mut self.algebra.conditions;
        evaluated.everything.push(conditions.all(groups));
        Ok(conditions.any(evaluated.everything))
    }

    fn key_groups(&mut self, evaluated: &Evaluated, test: Test) -> Result<Vec<Condition>> {
        let mut groups = Vec::new();
        for (&name, premises) in &evaluated.names {
            let mut ways = premises.clone();
            for (pattern, premise) in &evaluated.patterns {
                ways.extend(
                    self.algebra
                        .solver
                        .matches(pattern, self.algebra.name(name))?
                        .then_some(*premise),
                );
            }
            ways.push(self.algebra.conditions.each(Keys::Name(name), test));
            groups.push(self.algebra.conditions.any(ways));
        }
        let patterns: Vec<_> =
            evaluated.patterns.iter().map(|(pattern, _)| pattern.clone()).collect();
        for region in self.algebra.solver.partition(&patterns)? {
            let keys = Keys::Matching(region.language, evaluated.names.keys().copied().collect());
            let passes = self.algebra.conditions.each(keys, test);
            let premises = region.within.iter().map(|&index| evaluated.patterns[index].1);
            groups.push(self.algebra.conditions.any(premises.chain([passes])));
        }
        Ok(groups)
    }

    fn item_groups(&mut self, evaluated: &Evaluated, test: Test) -> Result<Vec<Condition>> {
        // Each choice of the `contains` keywords to rely on, with the tests that an item may pass.
        let mut choices = vec![(Condition::TRUE, vec![test])];
        for &(contained, premise) in &evaluated.contained {
            self.algebra.solver.budget.spend(64 * choices.len())?;
            let with = |(premises, tests): &(Condition, Vec<Test>)| {
                (
                    self.algebra.conditions.all([*premises, premise]),
                    [&tests[..], &[contained]].concat(),
                )
            };
            let extended: Vec<_> = choices.iter().map(with).collect();
            choices.retain(|_| premise != Condition::TRUE);
            choices.extend(extended);
        }
        let either = |(premises, tests)| (premises, self.any_of(tests));
        let choices: Vec<_> = choices.into_iter().map(either).collect();

        let longest = evaluated.leading.iter().map(|&(length, _)| length).max().unwrap_or(0);
        let mut groups = Vec::new();
        for index in 0..=longest {
            self.algebra.solver.budget.spend(8 * choices.len() + evaluated.leading.len())?;
            let keys = if index < longest { Keys::Index(index) } else { Keys::IndexesFrom(index) };
            let mut ways: Vec<_> =
                evaluated.leading.iter().filter(|it| index < it.0).map(|it| it.1).collect();
            for &(premises, test) in &choices {
                let passes = self.algebra.conditions.each(keys.clone(), test);
                ways.push(self.algebra.conditions.all([premises, passes]));
            }
            groups.push(self.algebra.conditions.any(ways));
        }
        Ok(groups)
    }

    /// Gathers what the subschema of `test` evaluates. If it `may_fail` while the schema around it
    /// holds, its own success joins the premise.
    fn gather(
        &mut self,
        test: Test,
        mut premise: Condition,
        may_fail: bool,
        evaluated: &mut Evaluated,
    ) -> Result<()> {
        self.nesting.descend(self.source.limits)?;
        let holds = self.holds(test, evaluated)?;
        if may_fail {
            premise = self.algebra.conditions.all([premise, holds]);
        }
        self.algebra.solver.budget.spend(16)?;
        if let &Subschema::At(place) = self.subschemas.get(test) {
            self.algebra.solver.budget.spend(self.source.documents.child_count(place.node))?;
            self.source
                .keywords(place)
                .try_for_each(|keyword| self.gather_keyword(place, keyword, premise, evaluated))?;
        }
        self.nesting.ascend();
        Ok(())
    }

    fn holds(&mut self, test: Test, evaluated: &Evaluated) -> Result<Condition> {
        let shape = self.shape_of(test)?;
        Ok(if evaluated.for_arrays {
            shape.arrays
        } else {
            shape.objects.condition(&mut self.algebra.conditions)
        })
    }

    fn gather_keyword(
        &mut self,
        place: SchemaPlace,
        keyword: JsonId,
        premise: Condition,
        evaluated: &mut Evaluated,
    ) -> Result<()> {
        self.algebra.solver.budget.spend(2 * self.source.documents.child_count(keyword))?;
        match (self.source.name_of(keyword), evaluated.for_arrays) {
            ("$ref" | "$dynamicRef" | "$recursiveRef", _) => {
                let target = self.source.resolver.resolve(
                    place,
                    keyword,
                    &mut self.algebra.solver.budget,
                )?;
                let test = self.test_at(target)?;
                self.gather(test, premise, false, evaluated)?;
            }
            (name @ ("allOf" | "anyOf" | "oneOf"), _) => {
                for test in self.tests(place, keyword)? {
                    self.gather(test, premise, name != "allOf", evaluated)?;
                }
            }
            ("if", _) => {
                let test = self.test(place, keyword)?;
                self.gather(test, premise, true, evaluated)?;
                let holds = self.holds(test, evaluated)?;
                for (name, taken) in [("then", holds), ("else", !holds)] {
                    let Some(branch) = self.source.sibling(place, name) else { continue };
                    let (branch, premise) =
                        (self.test(place, branch)?, self.algebra.conditions.all([premise, taken]));
                    self.gather(branch, premise, false, evaluated)?;
                }
            }
            ("dependentSchemas" | "dependencies", false) => {
                let documents = self.source.documents;
                for (node, name) in self
                    .source
                    .map(keyword)?
                    .zip(self.names_in(keyword)?)
                    .filter(|it| !documents.is_array(it.0))
                {
                    let present = self.algebra.conditions.has(name);
                    let (test, premise) =
                        (self.test(place, node)?, self.algebra.conditions.all([premise, present]));
                    self.gather(test, premise, false, evaluated)?;
                }
            }
            ("properties", false) => {
                self.names_in(keyword)?
                    .into_iter()
                    .for_each(|name| evaluated.names.entry(name).or_default().push(premise));
            }
            ("patternProperties", false) => match self.patterns_in(keyword)? {
                Some(patterns) => {
                    evaluated.patterns.extend(patterns.into_iter().map(|keys| (keys, premise)));
                }
                None => {
                    let matches_the_rest = self.algebra.conditions.unknown();
                    evaluated
                        .everything
                        .push(self.algebra.conditions.all([premise, matches_the_rest]));
                }
            },
            ("additionalProperties" | "unevaluatedProperties", false)
            | ("unevaluatedItems", true) => {
                evaluated.everything.push(premise);
            }
            ("items" | "prefixItems" | "additionalItems", true) => match self.items(place, keyword)
            {
                Some(ItemRange::Leading(length)) => evaluated.leading.push((length, premise)),
                Some(ItemRange::From(_)) => evaluated.everything.push(premise),
                None => {}
            },
            ("contains", true) if self.source.draft(place) >= SchemaDraft::V2020 => {
                evaluated.contained.push((self.test(place, keyword)?, premise));
            }
            _ => {}
        }
        Ok(())
    }
}
