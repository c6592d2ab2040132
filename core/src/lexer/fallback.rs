//! A simpler term that has the same derivative on most bytes, as in Aho and Corasick's failure links.
//!
//! After `ca`, "any text without `cat` or `art`" has a part that waits for `t` and one that waits for
//! `r`. On any other byte it goes where its start does. So each of the hundreds of states of a list
//! of words derives two or three bytes, and copies the other transitions.

use super::first::{first_bytes, spelled_in_utf8};
use crate::regex::{Encoding, Node, Regex};
use crate::util::ByteSet;

/// An alternative that can start with more bytes than this stays in the simpler term.
const MOST_FIRST_BYTES: usize = 16;

pub(crate) struct Fallback<T> {
    pub simpler: T,
    /// The bytes on which the two may differ.
    pub own: ByteSet,
}

impl Fallback<Regex> {
    pub fn of(term: &Regex) -> Option<Self> {
        let mut own = ByteSet::EMPTY;
        without_narrow(term, &mut own).map(|simpler| Self { simpler, own })
    }
}

/// `term` without the narrow alternatives at its front, if it has any beside wide ones. Adds their
/// first bytes to `own`.
fn without_narrow(term: &Regex, own: &mut ByteSet) -> Option<Regex> {
    match term.node() {
        Node::Union(operands) => {
            let (mut wide, mut dropped) = (Vec::new(), ByteSet::EMPTY);
            for operand in operands {
                match narrow_start(operand) {
                    Some(first) => dropped |= first,
                    None => wide.push(operand.clone()),
                }
            }
            (1..operands.len()).contains(&wide.len()).then(|| {
                *own |= dropped;
                Regex::union(wide)
            })
        }
        Node::Concat(first, rest) => Some(without_narrow(first, own)?.then(rest.clone())),
        Node::Difference(kept, removed) => {
            let parts = [kept, removed].map(|part| without_narrow(part, own));
            let [simpler_kept, simpler_removed] = Some(parts).filter(|it| *it != [None, None])?;
            let kept = simpler_kept.unwrap_or_else(|| kept.clone());
            Some(kept.minus(simpler_removed.unwrap_or_else(|| removed.clone())))
        }
        Node::Intersection(operands) => {
            let part = |it: &Regex| without_narrow(it, own).unwrap_or_else(|| it.clone());
            let parts: Vec<_> = operands.iter().map(part).collect();
            (parts[..] != operands[..]).then(|| Regex::intersection(parts))
        }
        Node::Sized(body, count) => Some(without_narrow(body, own)?.sized(*count)),
        Node::Shortest(body) => Some(without_narrow(body, own)?.shortest()),
        Node::Encoded(content, encoding @ (Encoding::Utf8 | Encoding::Json)) => {
            let mut scalars = ByteSet::EMPTY;
            let simpler = without_narrow(content, &mut scalars)?;
            *own |= spelled_in_utf8(scalars);
            if *encoding == Encoding::Json {
                // An escape can spell any scalar.
                own.insert(b'\\');
            }
            Some(simpler.encoded(*encoding))
        }
        _ => None,
    }
}

/// The first bytes of a term that needs one of a few.
fn narrow_start(term: &Regex) -> Option<ByteSet> {
    let may_be_narrow = !term.is_nullable() && usize::from(term.facts().front) <= MOST_FIRST_BYTES;
    may_be_narrow.then(|| first_bytes(term)).filter(|first| first.len() <= MOST_FIRST_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_is_half_read_falls_back_on_the_start() {
        let holding = |words| Regex::one_of(words).then(Regex::any_text());
        let anywhere = Regex::any_text().then(holding(["cat", "art"]));
        let start = Regex::any_text().minus(anywhere.clone());
        let after_ca = Regex::any_text().minus(anywhere.or(holding(["t", "rt"])));

        let Fallback { simpler, own } = Fallback::of(&after_ca.utf8()).unwrap();
        assert_eq!((simpler, own), (start.clone().utf8(), b"rt".iter().copied().collect()));
        assert!(Fallback::of(&start.utf8()).is_none());
    }
}
