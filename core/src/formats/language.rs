//! The language of a terminal, which may mix characters with raw bytes.

use std::rc::Rc;

use super::ast::WrittenAutomaton;
use super::fault::Fallible;
use crate::error::{Error, ErrorKind};
use crate::lexer::{Solver, elimination};
use crate::limits::Budget;
use crate::pattern::{self, Preference, Tree};
use crate::regex::{Class, Count, Match, Node, Regex};

/// A longer string is one term, not a chain with a term for each character.
const LONGEST_SPELLED_OUT: usize = 256;

/// A regular language. It stays over characters for as long as it can, and is encoded once.
#[derive(Clone)]
pub(super) struct Language {
    regex: Regex,
    alphabet: TermAlphabet,
    /// It stands in place of `regex` while that depends on the rest of the terminal: there is an
    /// assertion, or a lazy quantifier.
    unsettled: Option<Tree>,
    /// Those of a whole terminal that looks outside its lexemes. `regex` has the texts of them all.
    conditional: Option<Rc<[Match]>>,
}

/// What the symbols of a term are. Operands are combined in the greatest of their alphabets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TermAlphabet {
    /// Characters and bytes alike.
    Ascii,
    Scalars,
    Bytes,
}

impl Language {
    fn new(regex: Regex, alphabet: TermAlphabet) -> Self {
        Self { regex, alphabet, unsettled: None, conditional: None }
    }

    pub fn of_regex(tree: Tree, is_ascii: bool, is_over_bytes: bool) -> Self {
        let alphabet = match tree.as_plain() {
            Some(term) if is_ascii && term.facts().over_bytes => TermAlphabet::Ascii,
            _ if is_over_bytes => TermAlphabet::Bytes,
            _ => TermAlphabet::Scalars,
        };
        match tree.as_plain() {
            Some(term) => Self::new(term.clone(), alphabet),
            None => Self { unsettled: Some(tree), ..Self::new(Regex::nothing(), alphabet) },
        }
    }

    pub fn literal(bytes: &[u8]) -> Self {
        match str::from_utf8(bytes) {
            Ok(text) if text.len() > LONGEST_SPELLED_OUT => Self::one_of([text]),
            Ok(text) if text.is_ascii() => Self::new(Regex::text(text), TermAlphabet::Ascii),
            Ok(text) => Self::new(Regex::text(text), TermAlphabet::Scalars),
            Err(_) => Self::new(Regex::bytes(bytes), TermAlphabet::Bytes),
        }
    }

    /// The memory that [`Language::literal`] takes.
    pub fn bytes_of_literal(bytes: &[u8]) -> usize {
        let is_one_term = bytes.len() > LONGEST_SPELLED_OUT && str::from_utf8(bytes).is_ok();
        if is_one_term { bytes.len() } else { bytes.len() * 2 * Regex::BYTES }
    }

    pub fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(Regex::one_of(words), TermAlphabet::Scalars)
    }

    pub fn of_scalars(regex: Regex) -> Self {
        Self::new(regex, TermAlphabet::Scalars)
    }

    pub fn scalar_in(class: Class) -> Self {
        Self::symbol_in(class, TermAlphabet::Scalars)
    }

    pub fn byte_in(class: Class) -> Self {
        Self::symbol_in(class, TermAlphabet::Bytes)
    }

    fn symbol_in(class: Class, alphabet: TermAlphabet) -> Self {
        let is_ascii = class.ranges().last().is_none_or(|&(_, last)| last < 0x80);
        Self::new(Regex::class(class), if is_ascii { TermAlphabet::Ascii } else { alphabet })
    }

    pub fn sequence(parts: Vec<Self>) -> Fallible<Self> {
        match parts.iter().any(Self::is_unsettled) {
            true => Self::combine_trees(parts, Tree::sequence),
            false => Self::combine(parts, Regex::merged_sequence),
        }
    }

    pub fn union(alternatives: Vec<Self>) -> Fallible<Self> {
        match alternatives.iter().any(Self::is_unsettled) {
            true => Self::combine_trees(alternatives, Tree::widest_first),
            false => Self::combine(alternatives, Regex::merged_union),
        }
    }

    pub fn repeat(self, count: Count) -> Fallible<Self> {
        match self.is_unsettled() {
            true => Self::combine_trees(vec![self], |mut body| body.remove(0).repeat(count)),
            false => Self::checked(self.regex.merged_repeat(count), self.alphabet),
        }
    }

    /// This and the other operations on sets take operands that are [`Language::as_set`].
    pub fn intersection(operands: Vec<Self>) -> Fallible<Self> {
        Self::combine(operands, Regex::intersection)
    }

    /// The first operand, less all the others.
    pub fn difference(operands: Vec<Self>) -> Fallible<Self> {
        Self::combine(operands, |mut all| all.remove(0).minus(Regex::merged_union(all)))
    }

    pub fn shortest(self) -> Fallible<Self> {
        Self::checked(self.regex.shortest(), self.alphabet)
    }

    /// The words that end at the first place they can, from `length` symbols on.
    pub fn ending_from(self, length: u64) -> Fallible<Self> {
        let sized = |min, max| self.regex.clone().with_length(min, max);
        let regex = match self.regex.node() {
            // A run can end anywhere past its minimum, so this is a plain bound, and far quicker.
            Node::Repeat(body, count) if matches!(body.node(), Node::Class(_)) => {
                sized(0, Some(length.max(count.min)))
            }
            _ => sized(0, Some(length)).or(sized(length, None).shortest()),
        };
        Self::checked(regex, self.alphabet)
    }

    /// The texts along the paths of an automaton whose edges have these labels.
    pub fn of_automaton(
        automaton: &WrittenAutomaton,
        labels: Vec<Self>,
        budget: &mut Budget,
    ) -> Fallible<Self> {
        const TOO_DENSE: &str =
            "this automaton is too dense to be one terminal; declare it with nt";
        let (labels, alphabet) = Self::in_one_alphabet(labels);
        let edge = |(&(from, to), label)| elimination::TermEdge { from, label, to: Some(to) };
        let exit = |&from| elimination::TermEdge { from, label: Regex::empty(), to: None };
        let edges = automaton.edges.iter().zip(labels).map(edge);
        let edges = edges.chain(automaton.accepting.iter().map(exit)).collect();
        let term =
            elimination::language(automaton.states, automaton.start, edges, TOO_DENSE, budget)?;
        Ok(Self::new(term, alphabet))
    }

    /// The same, but what is made of it keeps the order of its parts.
    pub fn in_order(self) -> Self {
        let unsettled = self.unsettled.or_else(|| Some(Tree::plain(self.regex.clone())));
        Self { unsettled, ..self }
    }

    /// No text that it is written to match is longer.
    pub fn width(&self) -> u64 {
        self.unsettled.as_ref().map_or(self.regex.facts().longest, Tree::longest)
    }

    /// The language as a plain set of texts, in which a lazy quantifier is like any other.
    pub fn as_set(&self, budget: &mut Budget) -> Fallible<Self> {
        self.clone().settled(Preference::Never, budget)
    }

    /// The language as that of a whole terminal.
    pub fn settled(self, prefers: Preference, budget: &mut Budget) -> Fallible<Self> {
        let Some(tree) = &self.unsettled else { return Ok(self) };
        let matches = pattern::lexemes(tree, prefers, budget)?;
        let settled = Self::checked(Match::texts(&matches), self.alphabet)?;
        let is_freely_empty = |it: &Match| it.is_plain() && it.text.is_nullable();
        let refusal = if matches.iter().all(Match::is_plain) {
            return Ok(settled);
        } else if prefers == Preference::Never {
            "an operand of `&`, `~` or a lazy terminal cannot look outside its own text"
        } else if settled.regex.is_nullable() && !matches.iter().any(is_freely_empty) {
            "a terminal that looks outside its own text cannot be empty; put the assertion in the \
             terminal beside it"
        } else {
            return Ok(Self { conditional: Some(matches.into()), ..settled });
        };
        Err(Error::new(ErrorKind::Unsupported, refusal).into())
    }

    /// Its ways to match, if it [looks outside](Self::looks_outside).
    pub fn conditional_matches(&self) -> Option<&[Match]> {
        self.conditional.as_deref()
    }

    /// Whether the text around a lexeme matters to it.
    pub fn looks_outside(&self) -> bool {
        self.conditional.is_some()
    }

    pub fn ends_lazily(&self) -> bool {
        self.unsettled.as_ref().is_some_and(Tree::ends_lazily)
    }

    pub fn is_unsettled(&self) -> bool {
        self.unsettled.is_some()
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
        (self.alphabet != TermAlphabet::Bytes).then_some(&self.regex)
    }

    /// Its ways to match, unless it holds raw bytes.
    pub fn matches(&self) -> Option<Vec<Match>> {
        let plain = || self.over_scalars().map(|text| vec![Match::plain(text.clone())]);
        self.conditional.as_deref().map(<[_]>::to_vec).or_else(plain)
    }

    pub fn into_bytes(self) -> Regex {
        if self.alphabet == TermAlphabet::Scalars { self.regex.utf8() } else { self.regex }
    }

    fn combine(operands: Vec<Self>, join: impl FnOnce(Vec<Regex>) -> Regex) -> Fallible<Self> {
        let (terms, alphabet) = Self::in_one_alphabet(operands);
        Self::checked(join(terms), alphabet)
    }

    fn in_one_alphabet(operands: Vec<Self>) -> (Vec<Regex>, TermAlphabet) {
        debug_assert!(!operands.iter().any(Self::is_unsettled));
        let alphabet = operands.iter().map(|it| it.alphabet).max().unwrap_or(TermAlphabet::Ascii);
        let term =
            |it: Self| if alphabet == TermAlphabet::Bytes { it.into_bytes() } else { it.regex };
        (operands.into_iter().map(term).collect(), alphabet)
    }

    fn combine_trees(operands: Vec<Self>, join: impl FnOnce(Vec<Tree>) -> Tree) -> Fallible<Self> {
        if operands.iter().any(|it| it.alphabet == TermAlphabet::Bytes) {
            let message =
                "raw bytes cannot share a terminal with an assertion or a lazy quantifier";
            return Err(Error::new(ErrorKind::Unsupported, message).into());
        }
        let tree = |it: Self| it.unsettled.unwrap_or_else(|| Tree::plain(it.regex));
        let joined = join(operands.into_iter().map(tree).collect());
        joined.admit()?;
        Ok(Self::of_regex(joined, false, false))
    }

    /// Checks the depth as a term grows, since even dropping one recurses that far.
    fn checked(regex: Regex, alphabet: TermAlphabet) -> Fallible<Self> {
        Solver::check_depth(&regex)?;
        Ok(Self::new(regex, alphabet))
    }
}
