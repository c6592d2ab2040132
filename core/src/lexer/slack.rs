//! What holds wherever a lexeme stands: how many bytes can be needed to finish it, and what can lengthen it.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::derivative::{Deriver, edges};
use super::horizon::holds_prefixes;
use super::{General, Lexer};
use crate::error::Result;
use crate::limits::Budget;
use crate::regex::{Class, Encoding, Node, Regex, Symbol, UNBOUNDED};
use crate::util::ByteSet;

/// A larger term is not read, and nothing is promised of it.
const MOST_NODES: u32 = 200_000;
/// The most states of an automaton that are listed to measure it: a few milliseconds' work.
const MOST_STATES: usize = 400;
/// What can be left of `\ud83d\ude00`, and the closing quote.
const REST_OF_ESCAPE: u64 = 12;
/// With so many more letters, a key is none of any list that a grammar can hold.
const LETTERS_TO_DIFFER: u64 = 3;

impl Lexer {
    /// So many bytes finish any prefix of a word of `term`. It is [`UNBOUNDED`] if that is not known.
    /// Where the structure does not show it, a search does, if that `is_worth_it`.
    pub fn slack(&self, term: &Regex, is_worth_it: bool, budget: &mut Budget) -> Result<u64> {
        match General::but_for_a_list(term) {
            Some(_) => Ok(REST_OF_ESCAPE + LETTERS_TO_DIFFER),
            None if term.facts().size > MOST_NODES => Ok(UNBOUNDED),
            None => slack(term, is_worth_it, &mut self.memo.deriver(budget)),
        }
    }
}

/// How much of the slack of a JSON string is only for a text that ends within a character or an escape.
pub(crate) fn slack_of_escapes(term: &Regex) -> Option<u64> {
    let rest = match term.node() {
        Node::Concat(quote, rest)
            if class_of(quote).is_some_and(|it| it.ranges() == [(0x22, 0x22)]) =>
        {
            rest
        }
        _ => term,
    };
    let is_string = matches!(rest.node(), Node::Encoded(_, Encoding::Json));
    (is_string || General::but_for_a_list(term).is_some()).then_some(REST_OF_ESCAPE - 1)
}

/// In the term's own symbols.
fn slack(mut term: &Regex, may_search: bool, deriver: &mut Deriver) -> Result<u64> {
    let mut before = 0u64;
    while let (Node::Concat(first, rest), false) = (term.node(), term.facts().plain) {
        before = before.saturating_add(slack(first, may_search, deriver)?);
        term = rest;
    }
    deriver.budget.spend(1)?;
    let mut of = |inner| slack(inner, may_search, deriver);
    let own = match term.node() {
        _ if term.facts().plain => term.facts().slack,
        _ if holds_prefixes(term) => 0,
        Node::Multiples(it) => {
            it.whole.map_or(0, |whole| whole.max).saturating_add(it.fraction.max).saturating_add(1)
        }
        Node::Union(operands) => operands.iter().try_fold(0, |most, it| Ok(of(it)?.max(most)))?,
        Node::Repeat(body, count) => of(body)?.saturating_mul(count.min.max(1)),
        // A word that is long enough can be cut where it becomes so, and finished from there.
        Node::Sized(body, count) => of(body)?.saturating_add(count.min),
        Node::Difference(kept, removed) if removed.facts().longest < UNBOUNDED => {
            of(kept)?.saturating_add(removed.facts().longest + 1)
        }
        Node::Shortest(body) => of(body)?,
        Node::Encoded(content, encoding) => {
            let (widest, rest) =
                if *encoding == Encoding::Utf8 { (4, 3) } else { (6, REST_OF_ESCAPE) };
            let width = if is_written_in_ascii(content) { 1 } else { widest };
            of(content)?.saturating_mul(width).saturating_add(rest)
        }
        Node::Digits(digits) => {
            let mut targets = digits.targets.iter();
            let most =
                targets.try_fold(0, |most, it| Result::<_>::Ok(of(&it.target)?.max(most)))?;
            most.saturating_add(digits.count.into())
        }
        Node::Intersection(_) | Node::Difference(..) if may_search => measured(term, deriver)?,
        _ => UNBOUNDED,
    };
    Ok(before.saturating_add(own.min(term.facts().longest)))
}

/// The greatest distance from a state of the term's automaton to one that accepts.
#[inline(never)]
fn measured(term: &Regex, deriver: &mut Deriver) -> Result<u64> {
    let mut states = IndexSet::<_, RandomState>::from_iter([term.clone()]);
    let (mut sources, mut from) = (vec![Vec::new(); MOST_STATES], 0);
    while let Some(state) = states.get_index(from).cloned() {
        for edge in edges(&state, (0, Symbol::MAX), deriver)? {
            let Some(sources) = sources.get_mut(states.insert_full(edge.target).0) else {
                return Ok(UNBOUNDED);
            };
            sources.push(from);
        }
        from += 1;
    }
    let mut is_reached: Vec<_> = states.iter().map(Regex::is_nullable).collect();
    let mut layer: Vec<_> = (0..states.len()).filter(|&it| is_reached[it]).collect();
    let mut distance = 0;
    loop {
        let before = layer.iter().flat_map(|&it| &sources[it]).copied();
        layer = before.filter(|&it| !std::mem::replace(&mut is_reached[it], true)).collect();
        if layer.is_empty() {
            return Ok(distance);
        }
        distance += 1;
    }
}

/// Whether each choice in a term over scalars offers one that is a single byte in any encoding.
fn is_written_in_ascii(term: &Regex) -> bool {
    let is_plain = |class: &Class| {
        let mut members = class.ranges().iter().flat_map(|it| it.0.max(0x20)..=it.1.min(0x7E));
        members.any(|it| it != Symbol::from(b'"') && it != Symbol::from(b'\\'))
    };
    match term.node() {
        Node::Sized(body, _) => is_written_in_ascii(body),
        _ => term.facts().plain && all_leaves(term, &mut |it| class_of(it).is_none_or(is_plain)),
    }
}

/// At least the bytes that can carry on a whole word of `term`, wherever in it the text stands.
pub(crate) fn lengthening_bytes(term: &Regex) -> ByteSet {
    if ends_for_good(term) {
        return ByteSet::EMPTY;
    }
    let mut bytes = ByteSet::EMPTY;
    let is_known = all_leaves(term, &mut |leaf| {
        match leaf.node() {
            Node::Class(class) => {
                for &(first, last) in class.ranges() {
                    bytes.insert_range(first.min(0x80) as u8..=last.min(0x80) as u8);
                }
            }
            Node::Multiples(_) => bytes |= b"0123456789.".iter().copied().collect(),
            Node::Empty => {}
            _ => return false,
        }
        true
    });
    if is_known { super::first::spelled_in_utf8(bytes) } else { ByteSet::ALL }
}

/// Whether the structure shows that no word is the start of another.
fn ends_for_good(mut term: &Regex) -> bool {
    loop {
        term = match term.node() {
            Node::Concat(first, rest) if class_of(first).is_some() => rest,
            Node::Difference(kept, _) => kept,
            Node::Digits(digits) => {
                return digits.targets.iter().all(|it| ends_for_good(&it.target));
            }
            Node::Encoded(_, encoding) => return *encoding != Encoding::Utf8,
            node => return matches!(node, Node::Class(_) | Node::Shortest(_) | Node::Empty),
        }
    }
}

pub(super) fn class_of(term: &Regex) -> Option<&Class> {
    if let Node::Class(class) = term.node() { Some(class) } else { None }
}

/// Whether all the parts of `term` with no operands pass a test. What is spelled in JSON counts as one
/// such part. It is false for a term that is too large to read.
pub(super) fn all_leaves(term: &Regex, test: &mut dyn FnMut(&Regex) -> bool) -> bool {
    let mut pending = smallvec::SmallVec::<[_; 16]>::from_elem(term, 1);
    if term.facts().size > MOST_NODES {
        return false;
    }
    crate::util::meter::work(term.facts().size as usize / 8);
    while let Some(term) = pending.pop() {
        match term.node() {
            Node::Concat(a, b) | Node::Difference(a, b) => pending.extend([a, b]),
            Node::Union(operands) | Node::Intersection(operands) => pending.extend(operands),
            Node::Repeat(inner, _)
            | Node::Sized(inner, _)
            | Node::Shortest(inner)
            | Node::Encoded(inner, Encoding::Utf8) => pending.push(inner),
            _ if test(term) => {}
            _ => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_measures_an_intersection() {
        let times = |count| Regex::bytes(b"a").repeat(count, Some(count)).plus();
        let (lexer, both) = (Lexer::new(8), times(3).and(times(5)));
        let slack = |may_search| lexer.slack(&both, may_search, &mut Budget::unlimited()).unwrap();
        assert_eq!((slack(true), slack(false)), (15, UNBOUNDED));
    }
}
