//! Regular languages as immutable, fingerprinted terms.
//!
//! A term is over *symbols*, which are bytes or Unicode scalars. [`Regex::utf8`] and
//! [`Regex::json_string`] turn a term over scalars into one over bytes. Patterns, length bounds and
//! set operations are thus worked out on characters, and only the last step knows of encodings.

mod build;
mod class;
mod counts;
mod cover;
mod facts;
mod matching;
mod multiples;
mod size;
mod stored;
mod strings;
mod words;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub(crate) use class::Class;
pub(crate) use facts::Facts;
pub(crate) use matching::Match;
pub(crate) use multiples::{Divisor, Multiples};
pub(crate) use stored::{StoredTerm, restore_terms, store_terms};
pub(crate) use strings::Strings;
pub(crate) use words::Words;

use crate::util::{Fingerprint, Fingerprinter, meter};

/// A byte or a Unicode scalar.
pub(crate) type Symbol = u32;

/// The count or length that stands for "no upper bound".
pub(crate) const UNBOUNDED: u64 = u64::MAX;

/// A regular language, closed under intersection and difference. Cloning is cheap.
///
/// Two values compare equal when they have the same structure, which implies the same language.
#[derive(Clone)]
pub struct Regex(Arc<Term>);

struct Term {
    node: Node,
    facts: Facts,
    fingerprint: Fingerprint,
}

/// Only the constructors in [`build`] make nodes. No operand is ever [`Node::Nothing`].
#[derive(Debug)]
pub(crate) enum Node {
    /// No word at all.
    Nothing,
    /// The empty word.
    Empty,
    /// One symbol of a nonempty class.
    Class(Class),
    /// One of a list of strings, over scalars.
    Words(Words),
    /// The rest of a numeral that is a multiple of one number, and not of some others. There is
    /// such a rest.
    Multiples(Box<Multiples>),
    Concat(Regex, Regex),
    /// Two or more operands in fingerprint order, none itself a union.
    Union(Box<[Regex]>),
    /// Two or more operands in fingerprint order, none itself an intersection.
    Intersection(Box<[Regex]>),
    Difference(Regex, Regex),
    /// `min` is zero if the operand is nullable.
    Repeat(Regex, Count),
    /// The operand's words whose length is within the count.
    Sized(Regex, Count),
    /// The operand's words that have no other as a prefix. The operand is not nullable.
    Shortest(Regex),
    /// The bytes that spell the operand's scalars.
    Encoded(Regex, Encoding),
    /// The middle of an encoded scalar.
    Digits(Digits),
}

/// An inclusive range of repetitions or lengths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Count {
    pub min: u64,
    pub max: u64,
}

impl Count {
    pub const ANY: Self = Self { min: 0, max: UNBOUNDED };

    pub fn new(min: u64, max: Option<u64>) -> Self {
        Self { min, max: max.unwrap_or(UNBOUNDED) }
    }

    /// What remains to be counted after one more. `max` must not be zero.
    pub fn less_one(self) -> Self {
        let max = if self.max == UNBOUNDED { UNBOUNDED } else { self.max - 1 };
        Self { min: self.min.saturating_sub(1), max }
    }

    pub fn intersect(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }
}

/// How scalars are spelled as bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    /// The rest of a JSON string, with its closing quote.
    Json,
    /// The same, just after a backslash.
    JsonEscape,
}

/// Reads a number of `count` digits, and continues with the target whose range holds it.
#[derive(Debug)]
pub(crate) struct Digits {
    pub radix: Radix,
    pub count: u32,
    /// In ascending order, and disjoint.
    pub targets: Box<[Edge]>,
}

/// The kind of digit in which an encoding writes a scalar's number.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Radix {
    /// The hexadecimal digits of a `\u` escape.
    Hex = 16,
    /// The continuation bytes of UTF-8.
    Continuation = 64,
}

/// The language that follows any value in `first..=last`.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub first: Symbol,
    pub last: Symbol,
    pub target: Regex,
}

impl Regex {
    /// The deepest nesting of a terminal. Derivatives recurse this far on the native stack.
    pub(crate) const DEEPEST: u32 = 600;

    fn new(node: Node) -> Self {
        meter::add(node.cost());
        Self(Arc::new(Term { facts: Facts::of(&node), fingerprint: node.fingerprint(), node }))
    }

    fn add_operands<'a>(&'a self, terms: &mut impl Extend<&'a Self>) {
        match self.node() {
            Node::Nothing | Node::Empty | Node::Words(_) | Node::Class(_) | Node::Multiples(_) => {}
            Node::Concat(a, b) | Node::Difference(a, b) => terms.extend([a, b]),
            Node::Union(operands) | Node::Intersection(operands) => terms.extend(operands),
            Node::Repeat(body, _)
            | Node::Sized(body, _)
            | Node::Shortest(body)
            | Node::Encoded(body, _) => terms.extend([body]),
            Node::Digits(digits) => terms.extend(digits.targets.iter().map(|edge| &edge.target)),
        }
    }

    #[inline]
    pub(crate) fn node(&self) -> &Node {
        &self.0.node
    }

    #[inline]
    pub(crate) fn facts(&self) -> &Facts {
        &self.0.facts
    }

    #[inline]
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint
    }

    /// Whether the language holds the empty word.
    #[inline]
    pub fn is_nullable(&self) -> bool {
        self.0.facts.nullable
    }

    /// Whether the term is literally [`Regex::nothing`]. Other terms can be empty too.
    #[inline]
    pub(crate) fn is_nothing(&self) -> bool {
        matches!(self.node(), Node::Nothing)
    }
}

impl Node {
    fn fingerprint(&self) -> Fingerprint {
        let mut digest = Fingerprinter::new();
        let mut head = |tag: u32, detail: u32, operands: &[&Regex]| {
            digest.pair(tag, detail);
            operands.iter().for_each(|operand| digest.part(operand.fingerprint()));
        };
        match self {
            Self::Nothing => head(0, 0, &[]),
            Self::Empty => head(1, 0, &[]),
            Self::Class(class) => {
                head(2, 0, &[]);
                class.ranges().iter().for_each(|&(first, last)| digest.pair(first, last));
            }
            Self::Words(words) => {
                head(3, 0, &[]);
                words.digest(&mut digest);
            }
            Self::Multiples(multiples) => {
                head(10, 0, &[]);
                multiples.digest(&mut digest);
            }
            Self::Concat(first, rest) => head(4, 0, &[first, rest]),
            Self::Union(operands) | Self::Intersection(operands) => {
                head(5, matches!(self, Self::Union(_)).into(), &[]);
                operands.iter().for_each(|operand| digest.part(operand.fingerprint()));
            }
            Self::Difference(kept, removed) => head(6, 0, &[kept, removed]),
            Self::Repeat(body, count) | Self::Sized(body, count) => {
                head(7, matches!(self, Self::Repeat(..)).into(), &[body]);
                digest.number(count.min);
                digest.number(count.max);
            }
            Self::Shortest(body) => head(11, 0, &[body]),
            Self::Encoded(content, encoding) => head(8, *encoding as u32, &[content]),
            Self::Digits(Digits { radix, count, targets }) => {
                head(9, *radix as u32 * 256 + count, &[]);
                for edge in targets {
                    digest.pair(edge.first, edge.last);
                    digest.part(edge.target.fingerprint());
                }
            }
        }
        digest.finish()
    }
}

impl Drop for Term {
    /// Unlinks a chain of concatenations in a loop: [`Facts::depth`] does not bound its length.
    fn drop(&mut self) {
        meter::release(self.node.bytes());
        while let Node::Concat(_, rest) = std::mem::replace(&mut self.node, Node::Nothing) {
            match Arc::into_inner(rest.0) {
                Some(mut link) if matches!(link.node, Node::Concat(..)) => {
                    std::mem::swap(&mut self.node, &mut link.node);
                }
                _ => return,
            }
        }
    }
}

impl PartialEq for Regex {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}

impl Eq for Regex {}

impl Hash for Regex {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint().hash(state);
    }
}

impl fmt::Debug for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.node().fmt(f)
    }
}
