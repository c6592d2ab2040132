//! The symbols that some terms cannot tell apart. `\w` has 1,500 ranges beyond ASCII, and two letters.

use foldhash::HashMap;

use super::SymbolUnit;
use super::terms::for_each_leaf;
use crate::error::Result;
use crate::limits::Budget;
use crate::regex::{Class, Node, Regex, Symbol};
use crate::util::sort_distinct;

const BEYOND_ASCII: Symbol = 0x80;

/// Letters are numbered in the order of their first symbols. Each byte or ASCII character is a letter of
/// its own, since a derivative says how many of those it holds for.
pub(super) struct Letters {
    singles: usize,
    /// The letters after those.
    wide: Vec<Class>,
}

impl Letters {
    /// They serve the derivatives of the terms too.
    pub fn of<'a>(
        terms: impl IntoIterator<Item = &'a Regex>,
        unit: SymbolUnit,
        budget: &mut Budget,
    ) -> Result<Self> {
        if unit == SymbolUnit::Byte {
            return Ok(Self { singles: 256, wide: Vec::new() });
        }
        let (mut classes, mut spelled) = (Vec::new(), Vec::new());
        for_each_leaf(terms, budget, |leaf| match leaf {
            Node::Class(class) if class.ranges().last().is_some_and(|it| it.1 >= BEYOND_ASCII) => {
                classes.push(class.clone())
            }
            Node::Words(words) => {
                spelled.extend(words.iter().flat_map(str::chars).filter(|it| !it.is_ascii()))
            }
            _ => {}
        })?;
        sort_distinct!(spelled);
        classes.extend(spelled.into_iter().map(|it| Class::new([(it.into(), it.into())])));
        Ok(Self { singles: BEYOND_ASCII as usize, wide: partition(&classes, budget)? })
    }

    pub fn len(&self) -> usize {
        self.singles + self.wide.len()
    }

    /// The first symbol of a letter.
    pub fn symbol(&self, letter: usize) -> Symbol {
        letter.checked_sub(self.singles).map_or(letter as Symbol, |it| self.wide[it].ranges()[0].0)
    }

    /// How many letters start at or before `symbol`.
    pub fn up_to(&self, symbol: Symbol) -> usize {
        let singles = (symbol as usize).saturating_add(1).min(self.singles);
        singles + self.wide.partition_point(|it| it.ranges()[0].0 <= symbol)
    }

    /// The symbols of some runs of letters.
    pub fn class(&self, runs: &[std::ops::Range<usize>], budget: &mut Budget) -> Result<Regex> {
        let mut ranges = Vec::new();
        for run in runs {
            if run.start < self.singles {
                ranges.push((run.start as Symbol, run.end.min(self.singles) as Symbol - 1));
            }
            let wide = run.start.saturating_sub(self.singles)..run.end.saturating_sub(self.singles);
            ranges.extend(self.wide[wide].iter().flat_map(Class::ranges));
        }
        budget.spend(1 + ranges.len() / 4)?;
        Ok(Regex::class(Class::new(ranges)))
    }
}

/// The scalars beyond ASCII, grouped by the classes that hold them.
fn partition(classes: &[Class], budget: &mut Budget) -> Result<Vec<Class>> {
    let ranges = classes.iter().flat_map(Class::ranges);
    let bounds = ranges.flat_map(|&(first, last)| [first, last + 1]);
    let outer = [BEYOND_ASCII, Symbol::from(char::MAX) + 1];
    let mut bounds: Vec<_> = bounds.filter(|&it| it > BEYOND_ASCII).chain(outer).collect();
    budget.spend(bounds.len() / 2)?;
    sort_distinct!(bounds);

    // Each class moves the stretches that it holds from their group to a new one.
    let (mut groups, mut count) = (vec![0; bounds.len() - 1], 1);
    for class in classes {
        let mut moved = HashMap::default();
        for &(first, last) in class.ranges().iter().filter(|it| it.1 >= BEYOND_ASCII) {
            let held =
                bounds.partition_point(|&it| it < first)..bounds.partition_point(|&it| it <= last);
            budget.spend(held.len() / 4)?;
            for group in &mut groups[held] {
                let new = count + moved.len();
                *group = *moved.entry(*group).or_insert(new);
            }
        }
        count += moved.len();
    }
    let mut members = HashMap::<_, Vec<_>>::default();
    for (group, pair) in groups.into_iter().zip(bounds.windows(2)) {
        members.entry(group).or_default().push((pair[0], pair[1] - 1));
    }
    let mut letters: Vec<_> = members.into_values().map(Class::new).collect();
    letters.retain(|it| !it.is_empty());
    letters.sort_unstable_by_key(|it| it.ranges()[0]);
    Ok(letters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_that_no_class_tells_apart_are_one_letter() {
        let term = Regex::char_in(['a'..='z', 'à'..='ö', 'ø'..='ÿ']).then(Regex::text("é"));
        let letters = Letters::of([&term], SymbolUnit::Scalar, &mut Budget::unlimited()).unwrap();
        let firsts: Vec<_> = (128..letters.len()).map(|it| letters.symbol(it)).collect();
        assert_eq!(firsts, [0x80, 'à'.into(), 'é'.into()]);
        assert_eq!(letters.wide[1].len(), 30);
    }
}
