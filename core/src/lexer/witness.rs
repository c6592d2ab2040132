//! The shortest word of a term. Of several, it takes one that is likely to need few tokens.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::Lexer;
use super::derivative::{Deriver, derive, edges};
use super::spelling::Spelling;
use crate::error::Result;
use crate::limits::Budget;
use crate::regex::{Digits, Encoding, Node, Radix, Regex, Symbol};
use crate::util::{ByteSet, Fingerprint, Metered};

/// After so many terms, a search gives up the shortest word for the first that it can find.
const MOST_SEARCHED_IN_ORDER: usize = 2000;
/// The symbols to write where there is a choice, best first. Vocabularies have long runs of `a`.
const FAVOURITES: [(u8, u8); 8] = [
    (b'a', b'z'),
    (b'0', b'9'),
    (b'A', b'Z'),
    (b' ', b'!'),
    (b'#', b'['),
    (b']', b'~'),
    (b'"', b'\\'),
    (b'\n', b'\n'),
];

type SymbolWord = Vec<Symbol>;

impl Lexer {
    /// Of the words of a term over bytes that hold only `usable` ones.
    pub fn shortest_word(
        &self,
        term: &Regex,
        usable: &ByteSet,
        budget: &mut Budget,
    ) -> Result<Option<Vec<u8>>> {
        let mut finder =
            Finder { lexer: self, deriver: self.memo.deriver(budget), known: HashMap::default() };
        let mut word = finder.word(term)?;
        if word.iter().flatten().any(|&byte| !usable.contains(byte as u8)) {
            let any_usable = Regex::byte_in(usable.iter().map(|byte| byte..=byte)).star();
            word = finder.search(&term.clone().and(any_usable))?;
        }
        Ok(word.map(|word| word.into_iter().map(|byte| byte as u8).collect()))
    }

    /// The bytes that may carry a lexeme on after `word`.
    pub fn bytes_after(&self, term: &Regex, word: &[u8], budget: &mut Budget) -> Result<ByteSet> {
        let (mut rest, deriver) = (term.clone(), &mut self.memo.deriver(budget));
        for &byte in word {
            rest = derive(&rest, byte.into(), deriver)?.rest;
        }
        let mut bytes = ByteSet::EMPTY;
        for edge in edges(&rest, (0, 0xFF), deriver)? {
            bytes.insert_range(edge.first as u8..=edge.last as u8);
        }
        Ok(bytes)
    }
}

struct Finder<'a> {
    lexer: &'a Lexer,
    deriver: Deriver<'a>,
    /// For the terms with alternatives, which may be shared many times over.
    known: HashMap<Fingerprint, Option<SymbolWord>>,
}

/// A term that a search has reached.
struct Reached {
    term: Regex,
    length: u64,
    /// The index of the one before it, and the symbol between them.
    from: Option<(usize, Symbol)>,
}

impl Finder<'_> {
    /// Reads the word off the term's structure, as far as that shows it.
    fn word(&mut self, term: &Regex) -> Result<Option<SymbolWord>> {
        self.deriver.budget.spend(1)?;
        match term.node() {
            _ if term.is_nullable() => Ok(Some(SymbolWord::new())),
            Node::Nothing | Node::Empty => Ok(None),
            Node::Class(class) => Ok(Some(vec![favourite(class.ranges()).1])),
            Node::Concat(..) => self.of_sequence(term),
            Node::Repeat(body, count) => self.of_repeat(body, count.min),
            Node::Shortest(body) => self.word(body),
            Node::Encoded(content, Encoding::Utf8) => self.spelled(content, Spelling::Utf8),
            Node::Encoded(content, Encoding::Json) => self.spelled(content, Spelling::Json),
            _ => self.remembered(term),
        }
    }

    #[inline(never)]
    fn remembered(&mut self, term: &Regex) -> Result<Option<SymbolWord>> {
        if let Some(known) = self.known.get(&term.fingerprint()) {
            return Ok(known.clone());
        }
        let word = match term.node() {
            Node::Union(operands) => {
                self.best(operands.iter().map(|it| (SymbolWord::new(), it.clone())).collect())?
            }
            Node::Words(words) => {
                self.deriver.budget.spend(words.iter().len() / 4)?;
                let shortest = words.iter().min_by_key(|word| word.chars().count());
                shortest.map(|word| word.chars().map(Symbol::from).collect())
            }
            Node::Digits(digits) => {
                let ways = digits.targets.iter();
                self.best(ways.map(|it| (numeral(digits, it.first), it.target.clone())).collect())?
            }
            Node::Encoded(..) => {
                let ways = edges(term, (0, 0xFF), &mut self.deriver)?.into_iter();
                self.best(ways.map(|it| (vec![it.first], it.target)).collect())?
            }
            _ => self.search(term)?,
        };
        self.known.insert(term.fingerprint(), word.clone());
        Ok(word)
    }

    #[inline(never)]
    fn of_sequence(&mut self, mut term: &Regex) -> Result<Option<SymbolWord>> {
        let mut whole = SymbolWord::new();
        while let Node::Concat(first, rest) = term.node() {
            let Some(part) = self.word(first)? else { return Ok(None) };
            whole.extend(part);
            term = rest;
        }
        Ok(self.word(term)?.map(|last| [whole, last].concat()))
    }

    #[inline(never)]
    fn of_repeat(&mut self, body: &Regex, count: u64) -> Result<Option<SymbolWord>> {
        let Some(once) = self.word(body)? else { return Ok(None) };
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        self.deriver.budget.spend(once.len().saturating_mul(count))?;
        Ok(Some(once.repeat(count)))
    }

    #[inline(never)]
    fn spelled(&mut self, content: &Regex, spelling: Spelling) -> Result<Option<SymbolWord>> {
        let Some(scalars) = self.word(content)? else { return Ok(None) };
        let bytes = scalars.into_iter().filter_map(|scalar| spelling.spell(scalar)).flatten();
        let closing = spelling.closing().unwrap_or_default().iter().copied();
        Ok(Some(bytes.chain(closing).map(Symbol::from).collect()))
    }

    /// Of some beginnings, each with what may follow it. Their order makes no difference.
    fn best(&mut self, mut ways: Vec<(SymbolWord, Regex)>) -> Result<Option<SymbolWord>> {
        ways.sort_by_key(|(_, rest)| rest.facts().shortest);
        let mut best = None::<SymbolWord>;
        for (mut word, rest) in ways {
            let least = rest.facts().shortest.saturating_add(word.len() as u64);
            if best.as_ref().is_some_and(|best| (best.len() as u64) < least) {
                break;
            }
            let Some(end) = self.word(&rest)? else { continue };
            word.extend(end);
            let ranks = |word: &SymbolWord| word.iter().map(|&it| favourite(&[(it, it)])).collect();
            let merit = |word: &SymbolWord| -> (usize, Vec<_>) { (word.len(), ranks(word)) };
            best = best.into_iter().chain([word]).min_by_key(merit);
        }
        Ok(best)
    }

    /// A* over derivatives, which goes deep first among equals.
    #[inline(never)]
    fn search(&mut self, start: &Regex) -> Result<Option<SymbolWord>> {
        if !self.lexer.is_inhabited(start, self.deriver.budget)? {
            return Ok(None);
        }
        let mut reached: Metered<Vec<_>> =
            vec![Reached { term: start.clone(), length: 0, from: None }].into();
        let mut least = HashMap::from_iter([(start.fingerprint(), 0)]);
        let mut frontier = BinaryHeap::from([(Reverse(0), 0, Reverse((0, 0)), 0)]);
        while let Some((.., index)) = frontier.pop() {
            let (term, length) = (reached[index].term.clone(), reached[index].length + 1);
            if term.is_nullable() {
                return Ok(Some(word_to(&reached, index)));
            }
            let is_in_order = reached.len() < MOST_SEARCHED_IN_ORDER;
            let mut ways = edges(&term, (0, Symbol::MAX), &mut self.deriver)?;
            ways.sort_by_key(|edge| favourite(&[(edge.first, edge.last)]));
            for edge in ways {
                self.deriver.budget.spend(4)?;
                let known = least.entry(edge.target.fingerprint()).or_insert(u64::MAX);
                if length >= *known
                    || !is_in_order
                        && !self.lexer.is_inhabited(&edge.target, self.deriver.budget)?
                {
                    continue;
                }
                *known = length;
                let to_come = edge.target.facts().shortest.max((!edge.target.is_nullable()).into());
                let estimate = if is_in_order { to_come.saturating_add(length) } else { to_come };
                let choice = favourite(&[(edge.first, edge.last)]);
                frontier.push((Reverse(estimate), length, Reverse(choice), reached.len()));
                reached.push(Reached { term: edge.target, length, from: Some((index, choice.1)) });
            }
        }
        Ok(None)
    }
}

fn word_to(reached: &[Reached], index: usize) -> SymbolWord {
    let steps = std::iter::successors(reached[index].from, |&(before, _)| reached[before].from);
    let mut word: SymbolWord = steps.map(|(_, symbol)| symbol).collect();
    word.reverse();
    word
}

/// The best symbol of some ascending ranges, after its rank.
fn favourite(ranges: &[(Symbol, Symbol)]) -> (usize, Symbol) {
    let among = |(rank, &(first, last)): (usize, &(u8, u8))| {
        let range = ranges.iter().find(|range| range.1 >= first.into())?;
        (range.0 <= last.into()).then(|| (rank, range.0.max(first.into())))
    };
    FAVOURITES.iter().enumerate().find_map(among).unwrap_or((FAVOURITES.len(), ranges[0].0))
}

/// The bytes that give `digits` this value.
fn numeral(digits: &Digits, value: Symbol) -> SymbolWord {
    let base = digits.radix as u32;
    let byte = |place| match (digits.radix, value / base.pow(place) % base) {
        (Radix::Hex, digit) => b"0123456789abcdef"[digit as usize].into(),
        (Radix::Continuation, digit) => 0x80 + digit,
    };
    (0..digits.count).rev().map(byte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn word(term: Regex, usable: ByteSet) -> Option<String> {
        let word = Lexer::new(8).shortest_word(&term, &usable, &mut Budget::unlimited()).unwrap();
        word.map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn a_word_keeps_every_condition() {
        let others = Regex::any_text().minus(Regex::one_of(["aa"])).with_length(2, None);
        assert_eq!(word(others.json_string(), ByteSet::ALL).unwrap(), r#""ab""#);
        let either = Regex::text("long").or(Regex::text("é\"")).json_string();
        assert_eq!(word(either, ByteSet::ALL).unwrap(), r#""é\u0022""#);
    }

    #[test]
    fn a_word_avoids_the_bytes_that_are_missing() {
        let term = Regex::bytes(b"a\x04b").or(Regex::bytes(b"zzzzq"));
        assert_eq!(word(term.clone(), (b'a'..=b'z').collect()).unwrap(), "zzzzq");
        assert_eq!(word(term, (b'a'..=b'y').collect()), None);
    }
}
