//! The lexer's states over the letters of an alphabet, tabulated for the length of one scan.

use foldhash::HashMap;

use super::alphabet::{Alphabet, Letter};
use super::length::Band;
use super::{LexState, Lexer, State};
use crate::error::Result;
use crate::limits::Budget;
use crate::regex::{Count, Node, Regex};
use crate::util::{Id, Seen, id};

/// A search for a shortest word gives up after this many states. Seven look-aheads have as many.
const MOST_SEARCHED: usize = 128;
/// Nearly every state of a pattern has a word within so many letters.
const NEARBY: u64 = 16;

id! {
    /// A state of a [`LetterDfa`].
    pub(crate) struct RowId;
}

impl RowId {
    pub const DEAD: Self = Self(0);
    const UNDISCOVERED: Self = Self(u32::MAX);
}

pub(crate) struct LetterDfa<'a> {
    lexer: &'a Lexer,
    alphabet: &'a Alphabet,
    rows: Vec<LetterRow<'a>>,
    ids: HashMap<LexState, RowId>,
    /// For each row, a target for each letter.
    targets: Vec<RowId>,
    /// Whether some search for a shortest word gave up, so that the others would too.
    is_too_large: bool,
    /// What the lexer said of a row with a bound on its length.
    verdicts: HashMap<(RowId, Count), bool>,
}

/// A length that is found when it is first asked for, and that there may not be.
type LazyLength = Option<Option<u64>>;

struct LetterRow<'a> {
    id: LexState,
    state: &'a State,
    shortest: LazyLength,
    /// There is a word of at most this length.
    short: LazyLength,
    /// There are words of this length and of every greater one.
    every_length_from: LazyLength,
}

impl<'a> LetterDfa<'a> {
    pub fn new(lexer: &'a Lexer, alphabet: &'a Alphabet) -> Self {
        let mut dfa = Self {
            lexer,
            alphabet,
            rows: Vec::new(),
            ids: HashMap::default(),
            targets: Vec::new(),
            is_too_large: false,
            verdicts: HashMap::default(),
        };
        dfa.row_of(LexState::DEAD);
        dfa
    }

    /// The alphabet must serve the state's term.
    pub fn row_of(&mut self, id: LexState) -> RowId {
        *self.ids.entry(id).or_insert_with(|| {
            let state = self.lexer.get(id);
            self.rows.push(LetterRow {
                id,
                state,
                shortest: None,
                short: None,
                every_length_from: None,
            });
            self.targets.resize(self.rows.len() * self.alphabet.len(), RowId::UNDISCOVERED);
            RowId::new(self.rows.len() - 1)
        })
    }

    #[inline]
    pub fn id(&self, row: RowId) -> LexState {
        self.rows[row.index()].id
    }

    #[inline]
    pub fn state(&self, row: RowId) -> &'a State {
        self.rows[row.index()].state
    }

    #[inline]
    pub fn next(&mut self, from: RowId, letter: Letter, budget: &mut Budget) -> Result<RowId> {
        let cell = from.index() * self.alphabet.len() + usize::from(letter);
        if self.targets[cell] == RowId::UNDISCOVERED {
            self.targets[cell] = self.discover(from, letter, budget)?;
        }
        Ok(self.targets[cell])
    }

    /// The number of letters in a shortest word of a live row, unless that is hard to find.
    #[inline]
    pub fn shortest(&mut self, row: RowId, budget: &mut Budget) -> Result<Option<u64>> {
        if let Some(known) = self.rows[row.index()].shortest {
            return Ok(known);
        }
        let found = self.find_shortest(row, budget)?;
        Ok(*self.rows[row.index()].shortest.insert(found))
    }

    /// At least the number of letters in a shortest word of a live row, if few are enough.
    ///
    /// Far from a bound that is all that matters. To find the shortest makes a state for every letter, and
    /// took most of the time for a host name with a look-ahead.
    #[inline]
    pub fn short(&mut self, row: RowId, budget: &mut Budget) -> Result<Option<u64>> {
        if let Some(known) = self.rows[row.index()].short {
            return Ok(known);
        }
        let term = self.state(row).term();
        let found = match evident_shortest(term) {
            Some(length) => Some(length),
            None => {
                let nearby = Band { body: term.clone(), count: Count { min: 0, max: NEARBY } };
                self.lexer.is_inhabited(&nearby.into_term(), budget)?.then_some(NEARBY)
            }
        };
        Ok(*self.rows[row.index()].short.insert(found))
    }

    /// Whether a live row has a word whose number of letters is within `count`.
    #[inline]
    pub fn has_word_of(&mut self, row: RowId, count: Count, budget: &mut Budget) -> Result<bool> {
        match self.shortest(row, budget)? {
            Some(shortest) if shortest >= count.min => Ok(shortest <= count.max),
            _ => self.has_longer_word_of(row, count, budget),
        }
    }

    fn has_longer_word_of(
        &mut self,
        row: RowId,
        count: Count,
        budget: &mut Budget,
    ) -> Result<bool> {
        if self.every_length_from(row, budget)?.is_some_and(|length| length <= count.max) {
            return Ok(true);
        }
        if let Some(&known) = self.verdicts.get(&(row, count)) {
            return Ok(known);
        }
        let bounded = Band { body: self.state(row).term().clone(), count }.into_term();
        let is_live = self.lexer.is_inhabited(&bounded, budget)?;
        Ok(*self.verdicts.entry((row, count)).or_insert(is_live))
    }

    #[cold]
    fn discover(&mut self, from: RowId, letter: Letter, budget: &mut Budget) -> Result<RowId> {
        budget.spend(1)?;
        let mut state = if letter == Alphabet::STRAY { LexState::DEAD } else { self.id(from) };
        for &byte in self.alphabet.sample(letter) {
            state = self.lexer.next(self.lexer.get(state), byte, budget)?;
        }
        Ok(self.row_of(state))
    }

    #[cold]
    fn find_shortest(&mut self, start: RowId, budget: &mut Budget) -> Result<Option<u64>> {
        if let Some(length) = evident_shortest(self.state(start).term()) {
            return Ok(Some(length));
        }
        let (mut reached, mut seen, mut searched) = (vec![(start, 0)], Seen::new(), 0);
        while let Some(&(row, length)) = reached.get(searched).filter(|_| !self.is_too_large) {
            budget.spend(self.alphabet.len() / 4)?;
            for letter in self.alphabet.letters() {
                let next = self.next(row, letter, budget)?;
                if symbols_of(self.state(next).term()).is_nullable() {
                    return Ok(Some(length + 1));
                }
                reached.extend(
                    (next != RowId::DEAD && seen.insert(next)).then_some((next, length + 1)),
                );
            }
            searched += 1;
            self.is_too_large = searched == MOST_SEARCHED;
        }
        Ok(None)
    }

    /// A row that some letter leads back to can be padded to any length. This finds such a row at
    /// most one letter away.
    fn every_length_from(&mut self, row: RowId, budget: &mut Budget) -> Result<Option<u64>> {
        if let Some(known) = self.rows[row.index()].every_length_from {
            return Ok(known);
        }
        let (alphabet, mut found) = (self.alphabet, None);
        // To read `\u` derives a term by every character, which took most of the time of such scans.
        for letter in alphabet.letters().filter(|&it| !alphabet.sample(it).starts_with(b"\\u")) {
            let next = self.next(row, letter, budget)?;
            if next == row {
                found = self.shortest(row, budget)?;
                break;
            }
            if found.is_none() && next != RowId::DEAD && self.next(next, letter, budget)? == next {
                found = self.shortest(next, budget)?.map(|length| length + 1);
            }
        }
        Ok(*self.rows[row.index()].every_length_from.insert(found))
    }
}

/// The number of letters in a shortest word, if the structure shows it.
fn evident_shortest(term: &Regex) -> Option<u64> {
    let facts = symbols_of(term).facts();
    if facts.nullable { Some(0) } else { facts.plain.then_some(facts.shortest) }
}

/// The term over the symbols that letters stand for.
fn symbols_of(term: &Regex) -> &Regex {
    if let Node::Encoded(content, _) = term.node() { content } else { term }
}
