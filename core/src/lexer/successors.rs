//! All the derivatives of a term, for a search that does not ask which symbol leads to which.
//!
//! Symbols that lie in the same classes at a term's front have the same derivative. `\w` cuts Unicode into
//! 1,500 stretches but only two such kinds, and deriving by each stretch took 45 ms for a password's rules.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::derivative::{Deriver, derive, edges};
use crate::error::Result;
use crate::limits::Budget;
use crate::regex::{Class, Node, Regex, Symbol};
use crate::util::{Fingerprint, Seen, Table};

/// A term with more nodes at its front is not searched for its classes.
const WIDEST_FRONT: u16 = 2000;
const NODES_PER_UNIT: u16 = 16;

/// Each with the fingerprint of its term.
type FrontClasses<'a> = SmallVec<[(Fingerprint, &'a Class); 8]>;

/// For each set of classes that has been met, one symbol of each kind that they tell apart.
#[derive(Default)]
pub(super) struct Samples(OnceLock<Box<Table<Fingerprint, Vec<Symbol>>>>);

impl Samples {
    pub fn bytes(&self) -> usize {
        self.0.get().map_or(0, |table| table.bytes())
    }

    /// Those that are not plainly empty. One may come several times.
    pub fn successors(&self, term: &Regex, deriver: &mut Deriver) -> Result<Vec<Regex>> {
        let (front, mut classes) = (term.facts().front, FrontClasses::new());
        if front > WIDEST_FRONT || add_front_classes(term, &mut classes).is_none() {
            let edges = edges(term, (0, Symbol::MAX), deriver)?;
            return Ok(edges.into_iter().map(|edge| edge.target).collect());
        }
        deriver.budget.spend((front / NODES_PER_UNIT).into())?;
        let mut successors = Vec::new();
        for &symbol in self.of(&classes, deriver.budget)? {
            let rest = derive(term, symbol, deriver)?.rest;
            successors.extend((!rest.is_nothing()).then_some(rest));
        }
        Ok(successors)
    }

    fn of(&self, classes: &FrontClasses, budget: &mut Budget) -> Result<&[Symbol]> {
        let table = self.0.get_or_init(|| Box::new(Table::new()));
        let key = classes.iter().fold(Fingerprint::ZERO, |sum, it| sum.plus(it.0));
        if let Some(known) = table.get(&key) {
            return Ok(known);
        }
        let (mut samples, mut seen, mut next) = (Vec::new(), Seen::new(), Some(0));
        while let Some(symbol) = next {
            budget.spend(1 + classes.len() / 4)?;
            let (mut holders, mut until) = (0u64, Symbol::MAX);
            for (is_held, last) in classes.iter().map(|it| it.1.locate(symbol)) {
                (holders, until) = (holders << 1 | u64::from(is_held), until.min(last));
            }
            samples.extend((holders != 0 && seen.insert(holders)).then_some(symbol));
            next = until.checked_add(1);
        }
        let bytes = size_of_val(&samples[..]);
        Ok(table.insert(key, samples, bytes).1)
    }
}

/// Fails if there are more than 64, or if something other than a class can read the first symbol.
fn add_front_classes<'a>(mut term: &'a Regex, classes: &mut FrontClasses<'a>) -> Option<()> {
    while let Node::Concat(first, rest) = term.node() {
        add_front_classes(first, classes)?;
        if !first.is_nullable() {
            return Some(());
        }
        term = rest;
    }
    match term.node() {
        Node::Nothing | Node::Empty => Some(()),
        Node::Class(_) if classes.iter().any(|it| it.0 == term.fingerprint()) => Some(()),
        Node::Class(class) if classes.len() < u64::BITS as usize => {
            classes.push((term.fingerprint(), class));
            Some(())
        }
        Node::Union(operands) | Node::Intersection(operands) => {
            operands.iter().try_for_each(|operand| add_front_classes(operand, classes))
        }
        Node::Difference(kept, removed) => {
            [kept, removed].into_iter().try_for_each(|it| add_front_classes(it, classes))
        }
        Node::Repeat(body, _) | Node::Sized(body, _) | Node::Shortest(body) => {
            add_front_classes(body, classes)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lexer::Solver;

    #[test]
    fn a_term_is_derived_once_for_each_kind_of_symbol() {
        let (vowel, end) = (Regex::char_in("aeiou".chars().map(|it| it..=it)), Regex::text("!"));
        let term = vowel.then(end.clone()).or(Regex::char_in(['a'..='z']));
        let mut solver = Solver::new(Budget::unlimited());
        let successors = Samples::default().successors(&term, &mut solver.deriver()).unwrap();
        assert_eq!(successors, [end.or(Regex::empty()), Regex::empty()]);
    }
}
