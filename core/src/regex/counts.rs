//! Arithmetic on counts, and constructors that add up those of neighbouring and nested repeats. The
//! derivatives of the result need not track which repeat took what.

use super::{Class, Count, Node, Regex, UNBOUNDED};
use crate::util::Seen;

const ONCE: Count = Count { min: 1, max: 1 };

impl Count {
    /// A count up to this is worth a state for each value.
    pub const MOST_SMALL: u64 = 8;

    /// What remains to be counted after `counted` more, unless they are too many.
    #[inline]
    pub fn less(self, counted: u64) -> Option<Self> {
        let max = if self.max == UNBOUNDED { UNBOUNDED } else { self.max.checked_sub(counted)? };
        Some(Self { min: self.min.saturating_sub(counted), max })
    }

    /// The same rounds as alternatives, each a sequence of smaller counts, which halve it. Only an open
    /// count from one has itself among them. A single round, or none, cannot be split.
    pub fn split(self) -> Vec<Vec<Self>> {
        let (exactly, some) = (|max| Self { min: max, max }, |max| Self { min: 1, max });
        let half = self.max / 2;
        match (self.min, self.max) {
            (0, max) => vec![vec![], vec![some(max)]],
            (1, UNBOUNDED) => vec![vec![ONCE], vec![self, ONCE]],
            (1, max) => vec![vec![some(half)], vec![exactly(half), some(max - half)]],
            (min, max) if min == max => vec![vec![exactly(half), exactly(max - half)]],
            (min, UNBOUNDED) => vec![vec![exactly(min - 1), some(UNBOUNDED)]],
            (min, max) => vec![vec![exactly(min - 1), some(max - min + 1)]],
        }
    }

    /// Whether counting takes more states than the one or two of an option, or of a `+`.
    pub fn has_many_values(self) -> bool {
        self.min > 2 || (2..UNBOUNDED).contains(&self.max)
    }
}

impl Regex {
    /// Like [`Regex::sequence`], but turns `x x? x?` into `x{1,3}`.
    pub(crate) fn merged_sequence(mut parts: Vec<Self>) -> Self {
        parts.dedup_by(|next, merged| {
            let ((body, a), (other, b)) = (merged.as_repeat(), next.as_repeat());
            let can_merge = body == other && ((a, b) != (ONCE, ONCE) || body.facts().ranged);
            if can_merge {
                let (min, max) = (a.min.saturating_add(b.min), a.max.saturating_add(b.max));
                *merged = body.clone().repeated(Count { min, max });
            }
            can_merge
        });
        Self::sequence(parts)
    }

    /// Likewise turns `(x{1,2}){1,3}` into `x{1,6}`. Counts may saturate, as no text is that long.
    pub(crate) fn merged_repeat(self, outer: Count) -> Self {
        let (body, inner) = self.as_repeat();
        let (min, max) = (inner.min.saturating_mul(outer.min), inner.max.saturating_mul(outer.max));
        // The widest gap is the one after the fewest repetitions.
        let reached = inner.max.saturating_mul(outer.min).saturating_add(1);
        match outer.min == outer.max || min.saturating_add(inner.min) <= reached {
            true => body.clone().repeated(Count { min, max }),
            false => self.repeated(outer),
        }
    }

    /// A union whose single symbols are one class, which a scan can take whole runs of.
    pub(crate) fn merged_union(mut alternatives: Vec<Self>) -> Self {
        let is_class = |term: &&Self| matches!(term.node(), Node::Class(_));
        if alternatives.iter().filter(is_class).nth(1).is_some() {
            let mut ranges = Vec::new();
            alternatives.retain(|alternative| {
                let Node::Class(class) = alternative.node() else { return true };
                ranges.extend_from_slice(class.ranges());
                false
            });
            alternatives.push(Self::class(Class::new(ranges)));
        }
        Self::union(alternatives)
    }

    /// The symbols that it takes to fill each of its large counts once.
    pub(crate) fn counted_symbols(&self) -> u64 {
        let (mut pending, mut seen, mut total) = (vec![self], Seen::new(), 0u64);
        while let Some(term) = pending.pop() {
            let (count, each) = match term.node() {
                _ if term.facts().longest <= Count::MOST_SMALL => continue,
                _ if !seen.insert(term.fingerprint()) => continue,
                Node::Repeat(body, count) => (count.max, body.facts().shortest.max(1)),
                Node::Sized(_, count) => (count.max, 1),
                _ => (0, 0),
            };
            if (Count::MOST_SMALL + 1..UNBOUNDED).contains(&count) {
                total = total.saturating_add(count.saturating_mul(each));
            }
            term.add_operands(&mut pending);
        }
        total
    }

    fn as_repeat(&self) -> (&Self, Count) {
        if let Node::Repeat(body, count) = self.node() { (body, *count) } else { (self, ONCE) }
    }
}
