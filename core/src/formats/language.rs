//! The language of a terminal, which may mix characters with raw bytes.

use super::fault::{At, Fallible, Fault, Span};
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
#[derive(Clone, Copy)]
struct Lazy {
    quantifier: Span,
    preference: Preference,
}

/// Which match such a matcher would take, were this language a whole terminal.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Preference {
    /// The shortest, as all else around the quantifier has a fixed length.
    Shortest,
    /// The term was narrowed to the preferred matches, so nothing can be added to it.
    Applied,
    /// That is known only if there is never more than one.
    Unknown,
}

impl Lazy {
    fn refusal(self) -> Fault {
        self.quantifier.unsupported(
            "this lazy quantifier has no exact meaning as a set of texts; say instead what the \
             repeated part cannot hold, as in /\"[^\"]*\"/, or use a [lazy] terminal of the llm \
             profile",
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

    /// The memory that [`Language::literal`] takes.
    pub fn bytes_of_literal(bytes: &[u8]) -> usize {
        let is_one_term = bytes.len() > LONGEST_SPELLED_OUT && str::from_utf8(bytes).is_ok();
        if is_one_term { bytes.len() } else { bytes.len() * 2 * Regex::BYTES }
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
        let varying = parts.iter().filter(|part| part.lazy.is_some() || !part.has_fixed_length());
        let lazy = if varying.count() > 1 { obscured(&parts)? } else { extensible(&parts)? };
        Ok(Self { lazy, ..Self::combine(parts, Regex::merged_sequence)? })
    }

    pub fn union(alternatives: Vec<Self>) -> Fallible<Self> {
        let lazies = || alternatives.iter().filter_map(|it| it.lazy);
        if lazies().any(|lazy| lazy.preference == Preference::Unknown) {
            return Ok(Self {
                lazy: obscured(&alternatives)?,
                ..Self::combine(alternatives, unite)?
            });
        }
        let lazy = lazies().next().map(|lazy| Lazy { preference: Preference::Applied, ..lazy });
        let preferred = alternatives.into_iter().map(Self::preferred).collect();
        Ok(Self { lazy, ..Self::combine(preferred, unite)? })
    }

    pub fn intersection(operands: Vec<Self>) -> Fallible<Self> {
        Ok(Self { lazy: obscured(&operands)?, ..Self::combine(operands, Regex::intersection)? })
    }

    /// The first operand, less all the others.
    pub fn difference(operands: Vec<Self>) -> Fallible<Self> {
        Self::combine(operands, |mut operands| operands.remove(0).minus(unite(operands)))
    }

    pub fn shortest(self) -> Fallible<Self> {
        Self::checked(self.regex.shortest(), self.alphabet)
    }

    pub fn repeat(self, count: Count) -> Fallible<Self> {
        let lazy = obscured(std::slice::from_ref(&self))?;
        Ok(Self { lazy, ..Self::checked(self.regex.merged_repeat(count), self.alphabet)? })
    }

    pub fn repeat_lazily(self, count: Count, quantifier: Span) -> Fallible<Self> {
        let is_simple = self.has_fixed_length();
        let preference = if is_simple { Preference::Shortest } else { Preference::Unknown };
        Ok(Self { lazy: Some(Lazy { quantifier, preference }), ..self.repeat(count)? })
    }

    /// The language as a lazy repeat whose rounds can be told apart, so that fewer are always shorter.
    pub fn lazily(self, quantifier: Span) -> Self {
        Self { lazy: Some(Lazy { quantifier, preference: Preference::Shortest }), ..self }
    }

    /// The language as that of a whole terminal.
    pub fn settled(self, solver: &mut Solver) -> Fallible<Self> {
        if let Some(lazy) = self.lazy.filter(|lazy| lazy.preference == Preference::Unknown) {
            let longer = self.regex.clone().minus(self.regex.clone().shortest());
            if solver.is_inhabited(&longer).at(lazy.quantifier)? {
                return Err(lazy.refusal());
            }
        }
        Ok(self.preferred())
    }

    fn preferred(self) -> Self {
        let is_shortest = self.lazy.is_some_and(|lazy| lazy.preference == Preference::Shortest);
        Self::new(if is_shortest { self.regex.shortest() } else { self.regex }, self.alphabet)
    }

    /// If so, no word is a prefix of another, and longest match has nothing to decide.
    pub fn has_fixed_length(&self) -> bool {
        self.regex.facts().shortest == self.regex.facts().longest
    }

    /// How many operands or ranges a union, an intersection or a difference may copy from it.
    pub fn breadth(&self) -> usize {
        match self.regex.node() {
            Node::Class(class) => class.ranges().len(),
            _ => self.regex.breadth().max(1),
        }
    }

    /// Some of its words, as a term in the same alphabet.
    pub fn narrowed_to(&self, regex: Regex) -> Self {
        Self::new(regex, self.alphabet)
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

/// The first lazy quantifier of some operands, if they can be part of something longer.
fn extensible(operands: &[Language]) -> Fallible<Option<Lazy>> {
    let mut lazies = operands.iter().filter_map(|operand| operand.lazy);
    match lazies.clone().find(|lazy| lazy.preference == Preference::Applied) {
        Some(lazy) => Err(lazy.refusal()),
        None => Ok(lazies.next()),
    }
}

/// The same, under an operator after which its preference cannot be told.
fn obscured(operands: &[Language]) -> Fallible<Option<Lazy>> {
    Ok(extensible(operands)?.map(|lazy| Lazy { preference: Preference::Unknown, ..lazy }))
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
