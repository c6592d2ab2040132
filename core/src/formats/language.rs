//! The language of a terminal, which may mix characters with raw bytes.

use super::fault::{Fallible, Fault, Span};
use crate::lexer::Solver;
use crate::regex::{Class, Count, Node, Regex};

/// A longer string is one term, not a chain with a term for each character.
const LONGEST_SPELLED_OUT: usize = 256;

/// A regular language. It stays over characters for as long as it can, and is encoded once.
#[derive(Clone)]
pub(super) struct Language {
    regex: Regex,
    alphabet: Alphabet,
    lazy: Option<Lazy>,
}

/// What the symbols of a term are. Operands are combined in the greatest of their alphabets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Alphabet {
    /// Characters and bytes alike.
    Ascii,
    Scalars,
    Bytes,
}

/// A lazy quantifier, which is a preference of a backtracking matcher rather than a language.
///
/// Where all else in its alternative has a fixed length, the match that it prefers is the shortest.
/// That is the only meaning given here.
#[derive(Clone, Copy)]
struct Lazy {
    quantifier: Span,
    /// Whether the shortest matches have been picked, so that no more can be appended.
    is_settled: bool,
}

impl Lazy {
    fn refusal(self) -> Fault {
        self.quantifier.unsupported(
            "a lazy quantifier has an exact meaning only where the rest of its terminal has a \
             fixed length; say instead what the repeated part cannot hold, as in /\"[^\"]*\"/, \
             or use a [lazy] terminal of the llm profile",
        )
    }
}

impl Language {
    fn new(regex: Regex, alphabet: Alphabet) -> Self {
        Self { regex, alphabet, lazy: None }
    }

    pub fn literal(bytes: &[u8]) -> Self {
        match str::from_utf8(bytes) {
            Ok(text) if text.len() > LONGEST_SPELLED_OUT => Self::one_of([text]),
            Ok(text) if text.is_ascii() => Self::new(Regex::text(text), Alphabet::Ascii),
            Ok(text) => Self::new(Regex::text(text), Alphabet::Scalars),
            Err(_) => Self::new(Regex::bytes(bytes), Alphabet::Bytes),
        }
    }

    pub fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(Regex::one_of(words), Alphabet::Scalars)
    }

    pub fn scalar_in(class: Class) -> Self {
        Self::symbol_in(class, Alphabet::Scalars)
    }

    pub fn byte_in(class: Class) -> Self {
        Self::symbol_in(class, Alphabet::Bytes)
    }

    fn symbol_in(class: Class, alphabet: Alphabet) -> Self {
        let is_ascii = class.ranges().last().is_none_or(|&(_, last)| last < 0x80);
        Self::new(Regex::class(class), if is_ascii { Alphabet::Ascii } else { alphabet })
    }

    pub fn sequence(parts: Vec<Self>) -> Fallible<Self> {
        let lazy = parts.iter().find_map(|part| part.lazy);
        let varying = parts.iter().filter(|part| part.lazy.is_some() || !part.has_fixed_length());
        if let Some(lazy) = lazy.filter(|lazy| lazy.is_settled || varying.count() > 1) {
            return Err(lazy.refusal());
        }
        Ok(Self { lazy, ..Self::combine(parts, |parts| Regex::sequence(merge_repeats(parts)))? })
    }

    pub fn union(alternatives: Vec<Self>) -> Fallible<Self> {
        let lazy = alternatives.iter().find_map(|it| it.lazy);
        let union = Self::combine(alternatives.into_iter().map(Self::settled).collect(), unite)?;
        Ok(Self { lazy: lazy.map(|lazy| Lazy { is_settled: true, ..lazy }), ..union })
    }

    pub fn intersection(operands: Vec<Self>) -> Fallible<Self> {
        Self::combine(operands.into_iter().map(Self::settled).collect(), Regex::intersection)
    }

    /// The first operand, less all the others.
    pub fn difference(operands: Vec<Self>) -> Fallible<Self> {
        Self::combine(operands, |mut operands| operands.remove(0).minus(unite(operands)))
    }

    pub fn shortest(self) -> Fallible<Self> {
        Self::checked(self.regex.shortest(), self.alphabet)
    }

    pub fn repeat(self, count: Count) -> Fallible<Self> {
        match self.lazy {
            Some(lazy) => Err(lazy.refusal()),
            None => Self::checked(self.regex.repeated(count), self.alphabet),
        }
    }

    pub fn repeat_lazily(self, count: Count, quantifier: Span) -> Fallible<Self> {
        let lazy = Lazy { quantifier, is_settled: false };
        if !self.has_fixed_length() {
            return Err(lazy.refusal());
        }
        Ok(Self { lazy: Some(lazy), ..self.repeat(count)? })
    }

    /// The language as that of a whole terminal.
    pub fn settled(self) -> Self {
        match self.lazy {
            Some(Lazy { is_settled: false, .. }) => Self::new(self.regex.shortest(), self.alphabet),
            _ => Self { lazy: None, ..self },
        }
    }

    /// If so, no word is a prefix of another, and longest match has nothing to decide.
    pub fn has_fixed_length(&self) -> bool {
        self.regex.facts().shortest == self.regex.facts().longest
    }

    /// How many operands it would bring to a union.
    pub fn alternatives(&self) -> usize {
        if let Node::Union(operands) = self.regex.node() { operands.len() } else { 1 }
    }

    /// The term, in whichever alphabet it has.
    pub fn term(&self) -> &Regex {
        &self.regex
    }

    /// The term, unless it holds raw bytes.
    pub fn over_scalars(&self) -> Option<&Regex> {
        (self.alphabet != Alphabet::Bytes).then_some(&self.regex)
    }

    pub fn into_bytes(self) -> Regex {
        if self.alphabet == Alphabet::Scalars { self.regex.utf8() } else { self.regex }
    }

    fn combine(operands: Vec<Self>, join: impl FnOnce(Vec<Regex>) -> Regex) -> Fallible<Self> {
        let alphabet = operands.iter().map(|it| it.alphabet).max().unwrap_or(Alphabet::Ascii);
        let term = |it: Self| if alphabet == Alphabet::Bytes { it.into_bytes() } else { it.regex };
        Self::checked(join(operands.into_iter().map(term).collect()), alphabet)
    }

    /// Checks the depth as a term grows, since even dropping one recurses that far.
    fn checked(regex: Regex, alphabet: Alphabet) -> Fallible<Self> {
        Solver::check_depth(&regex)?;
        Ok(Self::new(regex, alphabet))
    }
}

/// A union whose single symbols are one class, which a scan can take whole runs of.
fn unite(mut alternatives: Vec<Regex>) -> Regex {
    let mut ranges = Vec::new();
    alternatives.retain(|alternative| {
        let Node::Class(class) = alternative.node() else { return true };
        ranges.extend_from_slice(class.ranges());
        false
    });
    alternatives.push(Regex::class(Class::new(ranges)));
    Regex::union(alternatives)
}

/// Turns `x? x? x?` into `x{0,3}`. The derivatives of the first form grow with its square.
fn merge_repeats(mut parts: Vec<Regex>) -> Vec<Regex> {
    parts.dedup_by(|next, merged| match (merged.node(), next.node()) {
        (Node::Repeat(body, a), Node::Repeat(same, b)) if body == same => {
            let (min, max) = (a.min.saturating_add(b.min), a.max.saturating_add(b.max));
            *merged = body.clone().repeated(Count { min, max });
            true
        }
        _ => false,
    });
    parts
}
