//! Arrays under `uniqueItems` whose items the schema lists, as with an `enum`.
//!
//! Each value is present or not, like an optional key, so a [`Shuffle`] reads them. Its masks are shared
//! and need no veto, which makes them ten times as quick with five values, and more so with many.

use std::sync::Arc;

use super::Lowering;
use super::arrays::Items;
use crate::error::Result;
use crate::grammar::{Atom, Lexing, Rule, Shuffle, ShuffleKeys, StateId};
use crate::json_schema::normal::{Condition, Shape, Tests};
use crate::regex::{Count, UNBOUNDED};

/// The literals that spell one value. Only a number has several.
type Spellings = Vec<Atom>;

impl Lowering<'_, '_> {
    /// Reads an array of different `items`, if they are listed scalars and only their count matters.
    /// Returns whether they are.
    pub(super) fn listed_set(&mut self, rule: Rule, items: &Items) -> Result<bool> {
        let count = self.schemas.as_count(items.condition).filter(|_| items.leading == 0);
        let Some(Count { min, max }) = count else { return Ok(false) };
        let Some(values) = self.listed_values(&items.slots[0].tests)? else { return Ok(false) };
        if min > max.min(values.len() as u64) {
            return Ok(true);
        }

        let (brackets, most_others) = (self.punctuation.array, (max != UNBOUNDED).then_some(max));
        let (opened, full) = (self.builder.step(rule.start, brackets.open), self.builder.state());
        if min == 0 {
            self.builder.edge(opened, brackets.close_empty, rule.end);
        }
        let shuffle = Shuffle {
            paths: self.each_at_most_once(values),
            separator: brackets.comma.symbol().expect("a comma matches some text"),
            separated_first: false,
            may_be_empty: false,
            keys: Arc::new(ShuffleKeys { fewest_others: min, most_others, ..Default::default() }),
        };
        self.builder.shuffle(opened, shuffle, full);
        self.builder.edge(full, brackets.close, rule.end);
        Ok(true)
    }

    fn listed_values(&mut self, tests: &Tests) -> Result<Option<Vec<Spellings>>> {
        let shape = self.schemas.shape(tests)?;
        let is_listed = shape.arrays == Condition::FALSE
            && shape.objects.0.is_empty()
            && shape.strings.language.is_nothing()
            && shape.numbers.0.iter().all(|it| it.point().is_some() && it.written.is_some());
        if !is_listed {
            return Ok(None);
        }
        self.spend(16 + self.schemas.algebra.spelling_work(&shape.strings.constants))?;
        let keywords = Shape::KEYWORDS.iter().zip(shape.keywords).filter(|&(_, allowed)| allowed);
        let mut values: Vec<_> =
            keywords.map(|(word, _)| vec![self.builder.literal(word.as_bytes())]).collect();
        values.extend(shape.strings.constants.iter().map(|&name| vec![self.constant(name)]));

        // Branches of the schema can list one number twice, each with its own spellings.
        let mut numbers: Vec<_> = shape.numbers.0.iter().collect();
        numbers.sort_by_key(|range| range.point());
        for alike in numbers.chunk_by(|a, b| a.point() == b.point()) {
            let mut spellings = Spellings::new();
            for range in alike {
                self.number(range, Lexing::Longest, &mut spellings)?;
            }
            values.push(spellings);
        }
        Ok(Some(values))
    }

    /// The start of paths that have any of `values`, each in one of its spellings.
    fn each_at_most_once(&mut self, values: Vec<Spellings>) -> StateId {
        let paths = self.builder.rule();
        let mut before = paths.start;
        for spellings in values {
            let after = self.builder.step(before, Atom::EMPTY);
            for spelling in spellings {
                let read = self.builder.step(before, spelling);
                self.builder.edge(read, Atom::EMPTY, after);
            }
            before = after;
        }
        self.builder.edge(before, Atom::EMPTY, paths.end);
        paths.start
    }
}
