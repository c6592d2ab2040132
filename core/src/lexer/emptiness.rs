//! Decides whether a language holds any word. A lexer that took a dead state for a live one would
//! lead the model into a dead end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashSet;

use super::derivative::Deriver;
use super::length::Band;
use super::successors::Samples;
use crate::error::Result;
use crate::regex::{Encoding, Node, Regex};
use crate::util::{Fingerprint, Table};

/// How many terms a search may reach before another has a turn, and by what factor turns grow.
const FIRST_TURN: usize = 128;
const TURN_GROWTH: usize = 4;

/// Remembers which terms hold a word, where their structure does not show it.
pub(super) struct Emptiness {
    inhabited: Table<Fingerprint, bool>,
    samples: Samples,
}

impl Emptiness {
    pub fn new() -> Self {
        Self { inhabited: Table::new(), samples: Samples::default() }
    }

    pub fn bytes(&self) -> usize {
        self.inhabited.bytes() + self.samples.bytes()
    }

    pub fn is_inhabited(&self, mut term: &Regex, deriver: &mut Deriver) -> Result<bool> {
        while !term.facts().inhabited {
            deriver.budget.spend(1)?;
            match term.node() {
                Node::Nothing => return Ok(false),
                Node::Concat(first, _) if !self.is_inhabited(first, deriver)? => return Ok(false),
                Node::Concat(_, rest) => term = rest,
                Node::Union(operands) => return self.any(operands.iter(), deriver),
                Node::Digits(digits) => {
                    return self.any(digits.targets.iter().map(|edge| &edge.target), deriver);
                }
                Node::Encoded(content, Encoding::JsonEscape) => {
                    return self.is_inhabited(&content.clone().minus(Regex::empty()), deriver);
                }
                Node::Repeat(operand, _) | Node::Encoded(operand, _) | Node::Shortest(operand) => {
                    term = operand
                }
                // A bound on the length multiplies the states that a search must rule out.
                Node::Sized(body, _) if !self.is_inhabited(body, deriver)? => return Ok(false),
                _ => return self.decide(term, deriver),
            }
        }
        Ok(true)
    }

    fn any<'a>(
        &self,
        terms: impl Iterator<Item = &'a Regex>,
        deriver: &mut Deriver,
    ) -> Result<bool> {
        for term in terms {
            if self.is_inhabited(term, deriver)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn known(&self, term: &Regex) -> Option<bool> {
        if term.facts().inhabited {
            Some(true)
        } else {
            self.inhabited.get(&term.fingerprint()).copied()
        }
    }

    /// A large bound on the length multiplies the states that a search must rule out, and what is found
    /// without it serves for every length. A small one spares the search most of them. So the two take turns.
    fn decide(&self, term: &Regex, deriver: &mut Deriver) -> Result<bool> {
        if let Some(answer) = self.search(term, FIRST_TURN, deriver)? {
            return Ok(answer);
        }
        let (mut bands, mut turn) = (Band::all_of(term), FIRST_TURN * TURN_GROWTH);
        while let Some(band) = bands.last() {
            match self.search(&band.body, turn, deriver)? {
                Some(true) => break,
                Some(false) if bands.len() == 1 => {
                    self.inhabited.insert(term.fingerprint(), false, 0);
                    return Ok(false);
                }
                Some(false) => _ = bands.pop(),
                None => match self.search(term, turn, deriver)? {
                    Some(answer) => return Ok(answer),
                    None => turn = turn.saturating_mul(TURN_GROWTH),
                },
            }
        }
        Ok(self.search(term, usize::MAX, deriver)?.expect("it was not cut short"))
    }

    /// Looks for a path of derivatives to a term known to hold a word, trying the terms that seem
    /// closest to their end first. Among equals it takes the smallest, which has the fewest conditions
    /// left to meet, and then the newest. It gives up when it has reached over `most` terms.
    fn search(&self, start: &Regex, most: usize, deriver: &mut Deriver) -> Result<Option<bool>> {
        if let Some(known) = self.known(start) {
            return Ok(Some(known));
        }
        // Each term reached, with the index of the one it was reached from.
        let mut reached = vec![(start.clone(), None)];
        let mut seen: HashSet<_> = [start.fingerprint()].into_iter().collect();
        let mut frontier = BinaryHeap::from([(Reverse((0, 0)), 0)]);
        while let Some((_, index)) = frontier.pop() {
            if reached.len() > most {
                return Ok(None);
            }
            for successor in self.samples.successors(&reached[index].0, deriver)? {
                for next in alternatives(&successor) {
                    deriver.budget.spend(4)?;
                    match self.known(&next) {
                        Some(true) => {
                            for on_path in std::iter::successors(Some(index), |&i| reached[i].1) {
                                self.inhabited.insert(reached[on_path].0.fingerprint(), true, 0);
                            }
                            return Ok(Some(true));
                        }
                        None if seen.insert(next.fingerprint()) => {
                            let distance = (next.facts().shortest, next.facts().size);
                            frontier.push((Reverse(distance), reached.len()));
                            reached.push((next, Some(index)));
                        }
                        _ => {}
                    }
                }
            }
        }
        for (dead, _) in reached {
            self.inhabited.insert(dead.fingerprint(), false, 0);
        }
        Ok(Some(false))
    }
}

/// Terms whose union is `term`. Searching them apart walks the pattern's own automaton instead of
/// its subset construction, which can be exponentially larger.
fn alternatives(term: &Regex) -> Vec<Regex> {
    let around = |inner: &Regex, wrap: &dyn Fn(Regex) -> Regex| match alternatives(inner) {
        parts if parts.len() > 1 => parts.into_iter().map(wrap).collect(),
        _ => vec![term.clone()],
    };
    match term.node() {
        Node::Union(operands) => operands.to_vec(),
        Node::Sized(body, count) => around(body, &|part| part.sized(*count)),
        Node::Difference(kept, removed) => around(kept, &|part| part.minus(removed.clone())),
        Node::Intersection(operands) => {
            let is_union = |operand: &Regex| matches!(operand.node(), Node::Union(_));
            let split = operands.iter().position(is_union).unwrap_or(0);
            let others = operands[..split].iter().chain(&operands[split + 1..]).cloned();
            around(&operands[split], &|part| Regex::intersection(others.clone().chain([part])))
        }
        _ => vec![term.clone()],
    }
}
