//! Drops the alternatives that another already matches, and joins those that differ in one count.
//!
//! In `(x{1,80} y?){1,50}` a text can be split in many ways, and each leaves its own pair of counts.
//! Only those with the most room matter. Kept, the others made a mask take 200 ms. In `(x{25,99})+` none
//! has room for all that another has, but `x{0,70}` and `x{9,84}` together are `x{0,84}`.

use smallvec::SmallVec;

use super::{Count, Node, Regex};

impl Regex {
    /// Removes each term whose words are plainly among another's. Returns the work done.
    pub(crate) fn drop_covered(terms: &mut SmallVec<[Self; 4]>) -> usize {
        /// With this many, the comparing would cost more than it is likely to save.
        const MOST_COVERING: usize = 64;
        let is_ranged = |term: &Self| term.facts().ranged;
        if terms.len() < 2 || !terms.iter().any(is_ranged) {
            return 0;
        }
        let (mut widest, mut work) = (SmallVec::<[Self; 4]>::new(), 0);
        for mut term in std::mem::take(terms) {
            if !is_ranged(&term) {
                terms.push(term);
                continue;
            }
            if widest.len() < MOST_COVERING {
                if widest.iter().any(|wider| wider.covers(&term, &mut work)) {
                    continue;
                }
                widest.retain(|other| {
                    if let Some(both) = term.joined_with(other) {
                        term = both;
                        return false;
                    }
                    !term.covers(other, &mut work)
                });
            }
            widest.push(term);
        }
        terms.extend(widest);
        work
    }

    /// One term for both, if they differ only in a leading count, and no value lies between those.
    fn joined_with(&self, other: &Self) -> Option<Self> {
        match (self.node(), other.node()) {
            (Node::Concat(first, rest), Node::Concat(their_first, their_rest))
                if rest == their_rest =>
            {
                Some(first.joined_with(their_first)?.then(rest.clone()))
            }
            (Node::Repeat(body, ours), Node::Repeat(their_body, theirs)) if body == their_body => {
                let touch = ours.min.max(theirs.min) <= ours.max.min(theirs.max).saturating_add(1);
                let both = Count { min: ours.min.min(theirs.min), max: ours.max.max(theirs.max) };
                touch.then(|| body.clone().repeated(both))
            }
            _ => None,
        }
    }

    /// Whether `other` is this term with the same or narrower counts. It may give up and say no.
    fn covers(&self, other: &Self, work: &mut usize) -> bool {
        /// Terms share their parts, and comparing two can take exponentially many steps.
        const MOST_WORK: usize = 1 << 20;
        let (mut wide, mut narrow) = (self, other);
        while wide != narrow {
            *work += 1;
            if *work > MOST_WORK {
                return false;
            }
            match (wide.node(), narrow.node()) {
                (Node::Concat(first, rest), Node::Concat(their_first, their_rest))
                    if wide.facts().ranged && first.covers(their_first, work) =>
                {
                    (wide, narrow) = (rest, their_rest);
                }
                (Node::Repeat(body, count), Node::Repeat(their_body, theirs))
                | (Node::Sized(body, count), Node::Sized(their_body, theirs)) => {
                    return body == their_body && count.intersect(*theirs) == *theirs;
                }
                _ => return false,
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_that_overlap_become_one() {
        let counted = |min, max| Regex::text("x").repeat(min, Some(max)).then(Regex::text("y"));
        let mut terms =
            SmallVec::from([counted(0, 70), counted(5, 9), counted(60, 84), counted(90, 99)]);
        Regex::drop_covered(&mut terms);
        assert_eq!(terms[..], [counted(0, 84), counted(90, 99)]);
    }
}
