//! How much memory terms take.

use foldhash::HashSet;

use super::{Node, Regex, Term};

impl Regex {
    /// An estimate for all of `roots` together, in which a shared term counts once.
    pub(crate) fn bytes_of<'a>(roots: impl Iterator<Item = &'a Self>) -> usize {
        let (mut pending, mut bytes) = (Vec::from_iter(roots), 0);
        let mut seen = HashSet::with_capacity_and_hasher(200, Default::default());
        while let Some(term) = pending.pop() {
            if !seen.insert(term.fingerprint()) {
                continue;
            }
            let waiting = pending.len();
            match term.node() {
                Node::Nothing | Node::Empty | Node::Multiples(_) => {}
                Node::Class(class) => bytes += size_of_val(class.ranges()),
                Node::Words(words) => {
                    let (list, size) = words.list_and_bytes();
                    // A term's fingerprint is never a list's.
                    bytes += if seen.insert(list) { size } else { 0 };
                }
                Node::Concat(a, b) | Node::Difference(a, b) => pending.extend([a, b]),
                Node::Union(operands) | Node::Intersection(operands) => pending.extend(operands),
                Node::Repeat(body, _)
                | Node::Sized(body, _)
                | Node::Shortest(body)
                | Node::Encoded(body, _) => pending.push(body),
                Node::Digits(digits) => pending.extend(digits.targets.iter().map(|it| &it.target)),
            }
            // The two words are the counts of the `Arc`.
            bytes += size_of::<Term>() + (2 + pending.len() - waiting) * size_of::<usize>();
        }
        bytes
    }
}
