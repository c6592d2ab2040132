//! How much memory terms take.

use std::sync::Arc;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::{Node, Regex, Term};

type Pending<'a> = SmallVec<[&'a Regex; 16]>;

impl Regex {
    /// An estimate for all of `roots` together, in which a shared term counts once.
    pub(crate) fn bytes_of<'a>(roots: impl Iterator<Item = &'a Self>) -> usize {
        let (mut pending, mut bytes) = (Pending::from_iter(roots), 0);
        let mut seen = HashSet::with_capacity_and_hasher(200, Default::default());
        while let Some(term) = pending.pop() {
            if seen.insert(term.fingerprint()) {
                bytes += term.own_bytes(&mut pending);
            }
            if let Node::Words(words) = term.node() {
                let (list, size) = words.list_and_bytes();
                bytes += if seen.insert(list) { size } else { 0 };
            }
        }
        bytes
    }

    /// An estimate for the parts that nothing else holds. Of a derivative, those are the new ones.
    pub(crate) fn unshared_bytes(&self) -> usize {
        let (mut pending, mut bytes) = (Pending::from_iter([self]), 0);
        while let Some(term) = pending.pop() {
            if Arc::strong_count(&term.0) == 1 {
                bytes += term.own_bytes(&mut pending);
            }
        }
        bytes
    }

    /// Leaves out a list of words, and the operands, which it adds to `pending`.
    fn own_bytes<'a>(&'a self, pending: &mut Pending<'a>) -> usize {
        let contents = match self.node() {
            Node::Nothing | Node::Empty | Node::Words(_) => 0,
            Node::Class(class) => size_of_val(class.ranges()),
            Node::Multiples(multiples) => {
                size_of_val(&**multiples) + size_of_val(&*multiples.banned)
            }
            Node::Concat(a, b) | Node::Difference(a, b) => {
                pending.extend([a, b]);
                0
            }
            Node::Union(operands) | Node::Intersection(operands) => {
                pending.extend(operands);
                size_of_val(&**operands)
            }
            Node::Repeat(body, _)
            | Node::Sized(body, _)
            | Node::Shortest(body)
            | Node::Encoded(body, _) => {
                pending.push(body);
                0
            }
            Node::Digits(digits) => {
                pending.extend(digits.targets.iter().map(|edge| &edge.target));
                size_of_val(&*digits.targets)
            }
        };
        // An `Arc` has two counts, and the allocator keeps a size.
        size_of::<Term>() + 3 * size_of::<usize>() + contents
    }
}
