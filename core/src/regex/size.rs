//! How much memory terms take.

use std::sync::Arc;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::{Node, Regex, Term};
use crate::util::meter::{self, Usage};

/// Making a term takes a hash and an allocation.
const WORK_PER_TERM: usize = 2;
/// Each operand or range is hashed too, and mostly sorted.
const BYTES_PER_UNIT: usize = 16;

type PendingTerms<'a> = SmallVec<[&'a Regex; 16]>;

impl Regex {
    /// The memory of a term with no list in it. An `Arc` has two counts.
    pub(crate) const BYTES: usize = meter::block(size_of::<Term>() + 2 * size_of::<usize>());

    /// Marks a term that was just made as one that all grammars share. Weighing the large ones, such
    /// as that for any number, would be a twentieth of a small schema's compile.
    pub(crate) fn built_in(mut self) -> Self {
        if let Some(term) = Arc::get_mut(&mut self.0) {
            term.facts.built_in = true;
        }
        self
    }

    /// An estimate for all of `roots` together, in which a shared term counts once.
    pub(crate) fn bytes_of<'a>(roots: impl Iterator<Item = &'a Self>) -> usize {
        let (mut pending, mut bytes) = (PendingTerms::from_iter(roots), 0);
        let mut seen = HashSet::with_capacity_and_hasher(200, Default::default());
        while let Some(term) = pending.pop() {
            if !term.facts().built_in && seen.insert(term.fingerprint()) {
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
        let (mut pending, mut bytes) = (PendingTerms::from_iter([self]), 0);
        while let Some(term) = pending.pop() {
            if Arc::strong_count(&term.0) == 1 {
                bytes += term.own_bytes(&mut pending);
            }
        }
        bytes
    }

    /// Leaves out a list of words, and the operands, which it adds to `pending`.
    fn own_bytes<'a>(&'a self, pending: &mut PendingTerms<'a>) -> usize {
        self.add_operands(pending);
        self.node().bytes()
    }
}

impl Node {
    /// What it takes to make a term of this node.
    #[inline]
    pub(super) fn cost(&self) -> Usage {
        let work = WORK_PER_TERM + self.list_bytes() / BYTES_PER_UNIT;
        Usage { work: work as i64, bytes: self.bytes() as i64 }
    }

    /// The memory of that term, less its operands and any words, which others may share.
    #[inline]
    pub(super) fn bytes(&self) -> usize {
        Regex::BYTES + meter::block(self.list_bytes())
    }

    #[inline]
    fn list_bytes(&self) -> usize {
        match self {
            // One or two ranges are within the node.
            Self::Class(class) if class.ranges().len() > 2 => size_of_val(class.ranges()),
            Self::Multiples(multiples) => {
                size_of_val(&**multiples) + size_of_val(&*multiples.banned)
            }
            Self::Union(operands) | Self::Intersection(operands) => size_of_val(&**operands),
            Self::Digits(digits) => size_of_val(&*digits.targets),
            _ => 0,
        }
    }
}
