//! The sets of characters that no part of a regex tells apart.

use foldhash::HashSet;
use indexmap::IndexMap;

use crate::error::Result;
use crate::limits::Budget;
use crate::pattern::tree::Tree;
use crate::regex::{Class, Node, Regex, Symbol};

/// Each end of a range is sorted, and looked up.
const WORK_PER_RANGE: usize = 6;

pub(super) struct SampledClass {
    pub class: Regex,
    /// One of its characters, which stands for all.
    pub sample: String,
}

/// Every character is in just one of them.
pub(super) fn letters(tree: &Tree, budget: &mut Budget) -> Result<Vec<SampledClass>> {
    // A set of classes is known by the exclusive or of their fingerprints.
    let mut borders: Vec<(Symbol, u128)> = vec![(0, 0), (Symbol::MAX, 0)];
    for term in classes(tree, budget)? {
        let Node::Class(class) = term.node() else { continue };
        budget.spend(WORK_PER_RANGE * class.ranges().len())?;
        let mark = u128::from_ne_bytes(term.fingerprint().to_bytes());
        borders.extend(class.ranges().iter().flat_map(|it| [(it.0, mark), (it.1 + 1, mark)]));
    }
    borders.sort_unstable();
    let mut by_classes = IndexMap::<_, Vec<_>, foldhash::fast::RandomState>::default();
    let mut holding = 0;
    for (&(first, mark), &(end, _)) in borders.iter().zip(&borders[1..]) {
        holding ^= mark;
        if first < end {
            by_classes.entry(holding).or_default().push((first, end - 1));
        }
    }
    let letter = |class: Class| {
        let sample = char::from_u32(class.ranges().first()?.0)?.into();
        Some(SampledClass { class: Regex::class(class), sample })
    };
    Ok(by_classes.into_values().map(Class::new).filter_map(letter).collect())
}

/// Each class in the terms of `tree`, once.
fn classes(tree: &Tree, budget: &mut Budget) -> Result<Vec<Regex>> {
    let (mut trees, mut terms) = (vec![tree], Vec::new());
    while let Some(tree) = trees.pop() {
        budget.spend(1)?;
        trees.extend(tree.parts());
        terms.extend(tree.as_plain().cloned());
    }
    let (mut classes, mut seen) = (Vec::new(), HashSet::default());
    while let Some(term) = terms.pop() {
        budget.spend(1)?;
        if !seen.insert(term.fingerprint()) {
            continue;
        }
        match term.node() {
            Node::Nothing | Node::Empty => {}
            Node::Class(_) => classes.push(term.clone()),
            Node::Words(words) => {
                budget.spend(words.iter().map(str::len).sum())?;
                let characters: HashSet<_> = words.iter().flat_map(str::chars).collect();
                terms.extend(characters.into_iter().map(|it| Regex::symbol(it.into())));
            }
            Node::Concat(a, b) | Node::Difference(a, b) => terms.extend([a.clone(), b.clone()]),
            Node::Union(operands) | Node::Intersection(operands) => {
                terms.extend_from_slice(operands)
            }
            Node::Repeat(body, _) | Node::Sized(body, _) | Node::Shortest(body) => {
                terms.push(body.clone());
            }
            _ => unreachable!("regexes and the terminals around them are over characters"),
        }
    }
    Ok(classes)
}
