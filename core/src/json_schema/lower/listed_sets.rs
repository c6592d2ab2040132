//! Arrays under `uniqueItems` whose items the schema lists, as with an `enum`.
//!
//! Each value is present or not, like an optional key, so a [`Shuffle`] reads them. Its masks are shared
//! and need no veto, which makes them ten times as quick with five values, and more so with many.

use std::sync::Arc;

use super::arrays::ArrayItems;
use super::{Lowering, Notation};
use crate::error::Result;
use crate::grammar::{Atom, Lexing, Rule, Shuffle, ShuffleKeys, StateId};
use crate::json_schema::normal::{Numbers, Shape, StringSet, Tests};
use crate::regex::{Count, UNBOUNDED};

/// The literals or rules that spell one value. Only a number has several.
type Spellings = Vec<Atom>;

impl Lowering<'_, '_> {
    /// Reads an array of different `items`, if they are listed scalars and only their count matters.
    /// Returns whether they are.
    pub(super) fn listed_set(&mut self, rule: Rule, items: &ArrayItems) -> Result<bool> {
        let count = self.schemas.as_count(items.condition).filter(|_| items.leading == 0);
        let Some(Count { min, max }) = count else { return Ok(false) };
        let Some(values) = self.listed_values(&items.slots[0].tests)? else { return Ok(false) };
        if min > max.min(values.len() as u64) {
            return Ok(true);
        }

        let (brackets, most_others) = (self.array_brackets(), (max != UNBOUNDED).then_some(max));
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
        // Its paths can be empty, so with nothing before it the rule would be thought to be as well.
        let first = self.builder.step(opened, brackets.before_first());
        self.builder.shuffle(first, shuffle, full);
        self.builder.edge(full, brackets.close, rule.end);
        Ok(true)
    }

    fn listed_values(&mut self, tests: &Tests) -> Result<Option<Vec<Spellings>>> {
        let shape = self.schemas.shape(tests)?;
        let is_listed = !shape.has_containers()
            && shape.strings.language.is_nothing()
            && shape.numbers.0.iter().all(|it| it.point().is_some() && it.written.is_some());
        if !is_listed {
            return Ok(None);
        }
        self.spend(16 + self.schemas.algebra.spelling_work(&shape.strings.constants))?;
        let mut values = Vec::new();
        for single in singles(&shape) {
            let spellings = match self.notation {
                Notation::Brackets => {
                    let mut spellings = Spellings::new();
                    self.scalars(&single, Lexing::Longest, &mut spellings)?;
                    spellings
                }
                _ => Vec::from_iter(self.listed_item(&single, &shape)?),
            };
            values.extend((!spellings.is_empty()).then_some(spellings));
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

/// A shape for each of the scalars that `shape` lists.
fn singles(shape: &Shape) -> impl Iterator<Item = Shape> {
    let keywords = (0..shape.keywords.len()).filter(|&index| shape.keywords[index]);
    let keywords = keywords
        .map(|only| Shape { keywords: std::array::from_fn(|it| it == only), ..Shape::none() });
    let strings = shape.strings.constants.iter().map(|&name| Shape {
        strings: StringSet { constants: vec![name], ..StringSet::none() },
        ..Shape::none()
    });
    // Branches of the schema can list one number twice, each with its own spellings.
    let mut numbers = shape.numbers.0.clone();
    numbers.sort_by(|a, b| a.point().cmp(&b.point()));
    let numbers = numbers.chunk_by(|a, b| a.point() == b.point());
    let numbers: Vec<_> =
        numbers.map(|alike| Shape { numbers: Numbers(alike.to_vec()), ..Shape::none() }).collect();
    keywords.chain(strings).chain(numbers)
}
