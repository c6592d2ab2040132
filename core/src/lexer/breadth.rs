//! Tells from a term's structure how much of a vocabulary its scans will have to walk.

use crate::regex::{Node, Regex, UNBOUNDED};

/// A class of fewer characters than this, such as the hexadecimal digits, spells few tokens.
const FEWEST_IN_A_WIDE_CLASS: u32 = 26;
/// Half of all tokens start with a space, so a wide class counts even if it comes second.
const MOST_SYMBOLS_BEFORE: u64 = 1;
/// Above ASCII, a dot has two ranges and a script or two have a few more.
const MOST_SMOOTH_RANGES: usize = 4;

/// Only speed depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Breadth {
    /// Few tokens get far.
    Narrow,
    /// Many do, but the pattern has few states, and their runs cover most of the tokens.
    Wide,
    /// Many do, and the pattern has no run to speak of.
    Runless,
    /// Many do, and the pattern has a state for each length.
    Counted,
}

impl Breadth {
    pub fn may_be_folded(self) -> bool {
        matches!(self, Self::Runless | Self::Counted)
    }

    pub(super) fn of(term: &Regex, has_long_run: impl FnOnce() -> bool) -> Self {
        if !reaches_wide_class(term, MOST_SYMBOLS_BEFORE) {
            Self::Narrow
        } else if term.facts().longest < UNBOUNDED || counts_wide_class(term) {
            Self::Counted
        } else if is_set_operation(term) && !has_long_run() {
            Self::Runless
        } else {
            Self::Wide
        }
    }
}

/// Whether a wide class can be read after at most `room` other symbols.
fn reaches_wide_class(mut term: &Regex, mut room: u64) -> bool {
    while let Node::Concat(first, rest) = term.node() {
        if reaches_wide_class(first, room) {
            return true;
        }
        let Some(left) = room.checked_sub(first.facts().shortest) else { return false };
        (term, room) = (rest, left);
    }
    match term.node() {
        Node::Class(class) => class.len() >= FEWEST_IN_A_WIDE_CLASS,
        Node::Union(operands) => operands.iter().any(|it| reaches_wide_class(it, room)),
        Node::Intersection(operands) => operands.iter().all(|it| reaches_wide_class(it, room)),
        Node::Difference(body, _)
        | Node::Repeat(body, _)
        | Node::Sized(body, _)
        | Node::Shortest(body)
        | Node::Encoded(body, _) => reaches_wide_class(body, room),
        _ => false,
    }
}

fn counts_wide_class(mut term: &Regex) -> bool {
    while let Node::Concat(first, rest) = term.node() {
        if counts_wide_class(first) {
            return true;
        }
        term = rest;
    }
    match term.node() {
        // Runs see through a bound on a plain term, which then is quicker to scan than to fold for.
        Node::Sized(body, _) if body.facts().plain && !has_ragged_class(body) => {
            counts_wide_class(body)
        }
        Node::Repeat(body, count) | Node::Sized(body, count) if count.has_many_values() => {
            reaches_wide_class(body, UNBOUNDED)
        }
        Node::Union(operands) | Node::Intersection(operands) => {
            operands.iter().any(counts_wide_class)
        }
        Node::Difference(kept, removed) => counts_wide_class(kept) || counts_wide_class(removed),
        Node::Repeat(body, _)
        | Node::Sized(body, _)
        | Node::Shortest(body)
        | Node::Encoded(body, _) => counts_wide_class(body),
        _ => false,
    }
}

/// Whether a plain term has a class, such as `\p{L}`, that cuts across the kinds which runs know.
fn has_ragged_class(mut term: &Regex) -> bool {
    while let Node::Concat(first, rest) = term.node() {
        if has_ragged_class(first) {
            return true;
        }
        term = rest;
    }
    match term.node() {
        Node::Class(class) => {
            class.ranges().iter().filter(|&&(first, _)| first >= 0x80).count() > MOST_SMOOTH_RANGES
        }
        Node::Union(operands) => operands.iter().any(has_ragged_class),
        Node::Repeat(body, _) => has_ragged_class(body),
        _ => false,
    }
}

fn is_set_operation(term: &Regex) -> bool {
    match term.node() {
        Node::Difference(kept, removed) if matches!(removed.node(), Node::Empty) => {
            is_set_operation(kept)
        }
        Node::Encoded(body, _) | Node::Sized(body, _) => is_set_operation(body),
        node => matches!(node, Node::Intersection(_) | Node::Difference(..)),
    }
}
