//! Constructors. Each simplifies as it builds, which keeps a term's derivatives finite and few.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use smallvec::SmallVec;

use super::{
    Class, Count, Digits, Edge, Encoding, Multiples, Node, Radix, Regex, Symbol, UNBOUNDED, Words,
};
use crate::util::meter;

type Operands = SmallVec<[Regex; 4]>;

static NOTHING: LazyLock<Regex> = LazyLock::new(|| Regex::new(Node::Nothing));
static EMPTY: LazyLock<Regex> = LazyLock::new(|| Regex::new(Node::Empty));
static ANY_CHAR: LazyLock<Regex> = LazyLock::new(|| Regex::class(Class::scalars()));
static ANY_TEXT: LazyLock<Regex> = LazyLock::new(|| Regex::any_char().star());

impl Regex {
    /// The language with no words.
    pub fn nothing() -> Self {
        NOTHING.clone()
    }

    /// The language whose only word is empty.
    pub fn empty() -> Self {
        EMPTY.clone()
    }

    /// Any one Unicode scalar.
    pub fn any_char() -> Self {
        ANY_CHAR.clone()
    }

    /// Any run of Unicode scalars.
    pub fn any_text() -> Self {
        ANY_TEXT.clone()
    }

    /// One byte from any of the ranges.
    pub fn byte_in(ranges: impl IntoIterator<Item = RangeInclusive<u8>>) -> Self {
        Self::char_in(ranges.into_iter().map(|r| char::from(*r.start())..=char::from(*r.end())))
    }

    /// One scalar from any of the ranges.
    pub fn char_in(ranges: impl IntoIterator<Item = RangeInclusive<char>>) -> Self {
        Self::class(Class::new(
            ranges.into_iter().map(|r| ((*r.start()).into(), (*r.end()).into())),
        ))
    }

    /// Exactly these bytes.
    pub fn bytes(bytes: &[u8]) -> Self {
        Self::sequence(bytes.iter().map(|&byte| Self::symbol(byte.into())))
    }

    /// Exactly these scalars.
    pub fn text(text: &str) -> Self {
        Self::sequence(text.chars().map(|scalar| Self::symbol(scalar.into())))
    }

    /// Any one of the strings, over scalars. It stays cheap when they are many.
    pub fn one_of<S: Into<Box<str>>>(words: impl IntoIterator<Item = S>) -> Self {
        Self::words(Words::new(words.into_iter().map(Into::into).collect()))
    }

    /// A word of `self`, then a word of `rest`.
    pub fn then(self, rest: Self) -> Self {
        match (self.node(), rest.node()) {
            (Node::Nothing, _) | (_, Node::Empty) => self,
            (_, Node::Nothing) | (Node::Empty, _) => rest,
            _ => Self::new(Node::Concat(self, rest)),
        }
    }

    /// A word of each part, in order.
    pub fn sequence(parts: impl IntoIterator<Item = Self, IntoIter: DoubleEndedIterator>) -> Self {
        parts.into_iter().rfold(Self::empty(), |rest, part| part.then(rest))
    }

    /// The words of either language.
    pub fn or(self, other: Self) -> Self {
        Self::union([self, other])
    }

    /// The words of any of the languages.
    pub fn union(alternatives: impl IntoIterator<Item = Self>) -> Self {
        let mut operands = Operands::new();
        for alternative in alternatives {
            match alternative.node() {
                Node::Nothing => {}
                Node::Union(nested) => operands.extend(nested.iter().cloned()),
                _ => operands.push(alternative),
            }
        }
        if operands.len() > 1 && operands.iter().any(Self::is_any_text) {
            return Self::any_text();
        }
        Self::of_distinct(operands, Node::Union).unwrap_or_else(Self::nothing)
    }

    /// The words of both languages.
    pub fn and(self, other: Self) -> Self {
        Self::intersection([self, other])
    }

    pub(crate) fn intersection(languages: impl IntoIterator<Item = Self>) -> Self {
        // Length bounds move outside, where they are judged against everything else at once.
        let mut length = Count::ANY;
        let (mut operands, mut excluded) = (Operands::new(), Operands::new());
        for language in languages {
            let unbounded = match language.node() {
                Node::Nothing => return language,
                Node::Repeat(body, count) if *body == *ANY_CHAR => {
                    length = length.intersect(*count);
                    continue;
                }
                Node::Difference(all, removed) if all.is_any_text() => {
                    excluded.push(removed.clone());
                    continue;
                }
                Node::Sized(body, count) => {
                    length = length.intersect(*count);
                    body
                }
                _ => &language,
            };
            match unbounded.node() {
                Node::Intersection(nested) => operands.extend(nested.iter().cloned()),
                _ => operands.push(unbounded.clone()),
            }
        }
        let both = Self::of_distinct(operands, Node::Intersection).unwrap_or_else(Self::any_text);
        match both.facts() {
            facts if facts.shortest > facts.longest => Self::nothing(),
            _ => both.sized(length).minus(Self::union(excluded)),
        }
    }

    /// The words of `self` that are not words of `removed`.
    pub fn minus(self, removed: Self) -> Self {
        match (self.node(), removed.node()) {
            (Node::Nothing, _) | (_, Node::Nothing) => self,
            (_, Node::Empty) if !self.is_nullable() => self,
            (Node::Empty, _) if !removed.is_nullable() => self,
            (Node::Empty, _) => Self::nothing(),
            _ if self == removed || removed.is_any_text() => Self::nothing(),
            (_, Node::Union(parts))
                if parts.binary_search_by_key(&self.fingerprint(), Self::fingerprint).is_ok() =>
            {
                Self::nothing()
            }
            (_, Node::Difference(all, back)) if all.is_any_text() => self.and(back.clone()),
            (Node::Difference(kept, earlier), _) => kept.clone().minus(earlier.clone().or(removed)),
            _ => Self::new(Node::Difference(self, removed)),
        }
    }

    /// The words that have no other word as a prefix.
    pub fn shortest(self) -> Self {
        match self.node() {
            _ if self.is_nullable() => Self::empty(),
            Node::Nothing | Node::Class(_) | Node::Shortest(_) => self,
            _ => Self::new(Node::Shortest(self)),
        }
    }

    /// From `min` to `max` words in a row; `None` sets no upper bound.
    pub fn repeat(self, min: u64, max: Option<u64>) -> Self {
        self.repeated(Count::new(min, max))
    }

    /// One word or none.
    pub fn optional(self) -> Self {
        self.repeat(0, Some(1))
    }

    /// Any number of words in a row.
    pub fn star(self) -> Self {
        self.repeat(0, None)
    }

    /// One or more words in a row.
    pub fn plus(self) -> Self {
        self.repeat(1, None)
    }

    /// The words with `min` to `max` symbols; `None` sets no upper bound.
    pub fn with_length(self, min: u64, max: Option<u64>) -> Self {
        self.sized(Count::new(min, max))
    }

    /// The UTF-8 bytes of a language over scalars.
    pub fn utf8(self) -> Self {
        self.encoded(Encoding::Utf8)
    }

    /// Every JSON string, quotes included, that decodes to a word of a language over scalars.
    pub fn json_string(self) -> Self {
        Self::symbol(b'"'.into()).then(self.encoded(Encoding::Json))
    }

    /// Like [`Regex::bytes`], but one node that can be decoded, if the bytes are text.
    pub(crate) fn literal(bytes: &[u8]) -> Self {
        str::from_utf8(bytes).map_or_else(|_| Self::bytes(bytes), |it| Self::one_of([it]).utf8())
    }

    pub(crate) fn symbol(symbol: Symbol) -> Self {
        Self::class(Class::new([(symbol, symbol)]))
    }

    pub(crate) fn class(class: Class) -> Self {
        if class.is_empty() { Self::nothing() } else { Self::new(Node::Class(class)) }
    }

    pub(crate) fn words(words: Option<Words>) -> Self {
        words.map_or_else(Self::nothing, |words| Self::new(Node::Words(words)))
    }

    pub(crate) fn multiples(multiples: Option<Multiples>) -> Self {
        multiples.map_or_else(Self::nothing, Multiples::into_term)
    }

    pub(crate) fn repeated(self, mut count: Count) -> Self {
        if count.min > count.max {
            return Self::nothing();
        }
        if self.is_nullable() {
            count.min = 0;
        }
        match (self.node(), count.min, count.max) {
            (_, _, 0) | (Node::Nothing, 0, _) => Self::empty(),
            (Node::Nothing | Node::Empty | Node::Repeat(_, Count::ANY), ..) | (_, 1, 1) => self,
            (_, _, 1) if self.is_nullable() => self,
            (Node::Repeat(body, Count { min: 0 | 1, .. }), 0 | 1, UNBOUNDED) => {
                body.clone().repeated(count)
            }
            _ => Self::new(Node::Repeat(self, count)),
        }
    }

    pub(crate) fn sized(self, count: Count) -> Self {
        let known = Count { min: self.facts().shortest, max: self.facts().longest };
        let narrowed = count.intersect(known);
        if narrowed.min > narrowed.max {
            return Self::nothing();
        }
        match self.node() {
            _ if narrowed == known => self,
            Node::Repeat(body, _) if matches!(body.node(), Node::Class(_)) => {
                body.clone().repeated(narrowed)
            }
            Node::Sized(body, _) => body.clone().sized(narrowed),
            // A bound that cannot bind is dropped, so that equal languages share one term.
            _ => {
                let min = if count.min <= known.min { 0 } else { count.min };
                let max = if count.max >= known.max { UNBOUNDED } else { count.max };
                Self::new(Node::Sized(self, Count { min, max }))
            }
        }
    }

    pub(crate) fn encoded(self, encoding: Encoding) -> Self {
        match (self.node(), encoding) {
            (Node::Nothing, _) | (Node::Empty, Encoding::Utf8) => self,
            (Node::Empty, Encoding::JsonEscape) => Self::nothing(),
            _ => Self::new(Node::Encoded(self, encoding)),
        }
    }

    /// With a `count` of zero, the targets are for the value zero alone.
    pub(crate) fn digits(radix: Radix, count: u32, mut targets: Vec<Edge>) -> Self {
        targets.retain(|edge| !edge.target.is_nothing());
        if count == 0 || targets.is_empty() {
            return targets.pop().map_or_else(Self::nothing, |edge| edge.target);
        }
        Self::new(Node::Digits(Digits { radix, count, targets: targets.into() }))
    }

    /// At most how many operands a union, an intersection or a difference copies from this term.
    pub(crate) fn breadth(&self) -> usize {
        let (mut term, mut breadth) = (self, 0);
        loop {
            match term.node() {
                Node::Union(parts) | Node::Intersection(parts) => return breadth + parts.len(),
                Node::Sized(inner, _) | Node::Difference(_, inner) => term = inner,
                _ => return breadth,
            }
            breadth += 1;
        }
    }

    pub(crate) fn is_any_text(&self) -> bool {
        *self == *ANY_TEXT
    }

    fn of_distinct(mut operands: Operands, node: fn(Box<[Self]>) -> Node) -> Option<Self> {
        if operands.spilled() {
            // Each comparison follows two pointers.
            meter::work(operands.len() * operands.len().ilog2() as usize / 8);
        }
        operands.sort_unstable_by_key(Self::fingerprint);
        operands.dedup();
        match operands.len() {
            0 | 1 => operands.pop(),
            _ => Some(Self::new(node(operands.into_boxed_slice()))),
        }
    }
}
