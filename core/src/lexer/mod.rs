//! A DFA over bytes for all of a grammar's terminals, built as it is used.
//!
//! A state is a term: the bytes that may still follow. Its transitions are derivatives. Every state
//! but [`LexState::DEAD`] holds a word, so "not dead" means "can still match".

mod alphabet;
mod breadth;
mod classes;
mod decode;
mod derivative;
pub(crate) mod elimination;
mod emptiness;
mod fallback;
mod first;
mod general;
mod horizon;
mod length;
mod letter_dfa;
mod listing;
mod missing;
mod run;
mod slack;
mod solver;
mod spelling;
mod successors;
mod transitions;
mod witness;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) use alphabet::{Alphabet, Grouping, Letter, Spelled};
pub(crate) use breadth::Breadth;
pub(crate) use classes::Classes;
use derivative::{Derivative, Memo};
use emptiness::Emptiness;
pub(crate) use fallback::Fallback;
pub(crate) use first::{first_bytes, may_hold};
pub(crate) use general::General;
use length::Band;
pub(crate) use length::Bands;
pub(crate) use letter_dfa::{LetterDfa, RowId};
pub(crate) use missing::may_need_other_bytes;
pub(crate) use run::Run;
pub(crate) use slack::{lengthening_bytes, slack_of_escapes};
pub(crate) use solver::{Region, SharedFindings, Solver};
use transitions::{FirstEdge, Targets};

use crate::error::Result;
use crate::limits::Budget;
use crate::regex::Regex;
use crate::util::{ByteSet, Debris, Fingerprint, Table, id, meter};

id! {
    /// A state of a [`Lexer`].
    pub(crate) struct LexState;
}

impl LexState {
    /// The state that matches nothing.
    pub const DEAD: Self = Self(0);
    /// The state that has matched, and can take no more bytes.
    pub const DONE: Self = Self(1);

    #[inline]
    pub fn is_dead_or_done(self) -> bool {
        self <= Self::DONE
    }
}

/// Runs and stand-ins only save time, and are not sought in terms of more nodes than this.
const MOST_NODES_ANALYSED: u32 = 20_000;
/// Nor in deeper ones, since the search takes more of the stack for each level than a derivative.
const DEEPEST_ANALYSED: u32 = 128;
/// A search seldom visits all of a term.
const NODES_ANALYSED_PER_UNIT: u32 = 32;

/// A state's transitions, as far as they are known.
struct Row {
    targets: Targets,
    fallback: OnceLock<Option<Fallback<LexState>>>,
}

/// The lazy DFA, for one vocabulary. Threads share it; a known transition is read without a lock.
pub(crate) struct Lexer {
    states: Table<Fingerprint, State, LexState>,
    /// By a state and a token. See [`Lexer::leap`].
    leaps: Table<(LexState, u32), Option<LexState>>,
    emptiness: Emptiness,
    memo: Memo,
    row_bytes: AtomicUsize,
    /// Those of the terms made for states.
    term_bytes: AtomicUsize,
    /// The longest text that stand-ins answer for.
    pub horizon: u64,
    /// An excluded key with any other byte cannot be closed within one token, so stand-ins ignore it.
    closable: ByteSet,
}

pub(crate) struct State {
    term: Regex,
    /// Kept here, so that a commit need not visit the term.
    is_accepting: bool,
    can_leap: bool,
    first_edge: FirstEdge,
    row: OnceLock<Box<Row>>,
    run: OnceLock<Run>,
    first_bytes: OnceLock<ByteSet>,
    stand_in: OnceLock<LexState>,
}

impl State {
    pub fn term(&self) -> &Regex {
        &self.term
    }

    #[inline]
    pub fn is_accepting(&self) -> bool {
        self.is_accepting
    }

    /// The state's run, if it is known already or `worth_finding`.
    #[inline]
    pub fn run_if(&self, worth_finding: bool) -> Run {
        match self.run.get() {
            Some(&run) => run,
            None if !worth_finding => Run::default(),
            None => {
                *self.run.get_or_init(|| self.front_to_analyse().map_or_else(Run::default, Run::of))
            }
        }
    }

    /// How much of a vocabulary its scan, and those of the states after it, will walk.
    pub fn breadth(&self) -> Breadth {
        let of = |term| Breadth::of(term, || self.run_if(true).is_long());
        self.analysable().map_or(Breadth::Narrow, of)
    }

    /// What an [`Alphabet`] must be made of to serve this state and all after it, if one can.
    pub fn classes(&self) -> Option<Classes> {
        Classes::of(self.analysable()?)
    }

    /// The state with the bounds on its length taken out.
    pub fn bands(&self) -> Bands {
        self.analysable().map_or_else(Bands::new, Band::all_of)
    }

    /// At least the bytes on which the state lives.
    #[inline]
    pub fn first_bytes(&self) -> &ByteSet {
        self.first_bytes
            .get_or_init(|| self.front_to_analyse().map_or(ByteSet::ALL, first::first_bytes))
    }

    /// The term, if it is worth a search, which is then counted.
    fn analysable(&self) -> Option<&Regex> {
        self.analysable_at(self.term.facts().size)
    }

    /// The same for a search of its front, which can be small however large the rest is.
    fn front_to_analyse(&self) -> Option<&Regex> {
        self.analysable_at(self.term.facts().front.into())
    }

    /// The same for a search that visits so many nodes.
    fn analysable_at(&self, nodes: u32) -> Option<&Regex> {
        let is_small = nodes <= MOST_NODES_ANALYSED && self.term.facts().depth <= DEEPEST_ANALYSED;
        meter::work(if is_small { (nodes / NODES_ANALYSED_PER_UNIT) as usize } else { 0 });
        is_small.then_some(&self.term)
    }
}

impl Lexer {
    pub fn new(horizon: u64) -> Self {
        let lexer = Self {
            states: Table::new(),
            leaps: Table::new(),
            emptiness: Emptiness::new(),
            memo: Memo::default(),
            row_bytes: AtomicUsize::new(0),
            term_bytes: AtomicUsize::new(0),
            horizon,
            closable: ByteSet::ALL,
        };
        assert_eq!(lexer.insert(Regex::nothing()), LexState::DEAD);
        assert_eq!(lexer.insert(Regex::empty()), LexState::DONE);
        lexer
    }

    /// `bytes` are those that some token has before a double quote.
    pub fn closing_after(mut self, bytes: &ByteSet) -> Self {
        self.closable = general::spelled_with(*bytes);
        self
    }

    pub fn bytes(&self) -> usize {
        let owned = self.row_bytes.load(Relaxed) + self.term_bytes.load(Relaxed);
        self.states.bytes()
            + self.leaps.bytes()
            + self.emptiness.bytes()
            + self.memo.bytes()
            + owned
    }

    pub fn scrap(&mut self, debris: &mut Debris) {
        self.states.scrap(debris);
        self.leaps.scrap(debris);
        self.memo.scrap(debris);
    }

    /// The state that matches `term`.
    pub fn state_of(&self, term: &Regex, budget: &mut Budget) -> Result<LexState> {
        Ok(match self.states.find(&term.fingerprint()) {
            Some((state, _)) => state,
            None if self.is_inhabited(term, budget)? => self.insert(term.clone()),
            None => LexState::DEAD,
        })
    }

    /// The same for a term that was just made, whose memory is the lexer's if it is kept.
    fn state_of_new(&self, term: Regex, budget: &mut Budget) -> Result<LexState> {
        if let Some((state, _)) = self.states.find(&term.fingerprint()) {
            return Ok(state);
        }
        if !self.is_inhabited(&term, budget)? {
            return Ok(LexState::DEAD);
        }
        self.term_bytes.fetch_add(term.unshared_bytes(), Relaxed);
        Ok(self.insert(term))
    }

    #[inline]
    pub fn get(&self, state: LexState) -> &State {
        &self.states[state]
    }

    #[inline]
    pub fn next(&self, from: &State, byte: u8, budget: &mut Budget) -> Result<LexState> {
        let known = from.row.get().and_then(|row| row.targets.get(byte));
        match known.or_else(|| from.first_edge.target(byte)) {
            Some(target) => Ok(target),
            None => self.discover(from, byte, budget),
        }
    }

    /// For "any key but the declared ones", jumps over a whole token without making a state for each byte.
    /// `None` if that does not apply.
    ///
    /// An object that takes other keys has such a state after each byte of each declared one. Making only
    /// those between tokens takes a twentieth off the mean step of a new schema.
    #[inline]
    pub fn leap(
        &self,
        from: LexState,
        (token, bytes): (u32, &[u8]),
        budget: &mut Budget,
    ) -> Result<Option<LexState>> {
        let state = self.get(from);
        if !state.can_leap {
            return Ok(None);
        }
        if let Some(&known) = self.leaps.get(&(from, token)) {
            return Ok(known);
        }
        budget.spend(bytes.len())?;
        let rest = general::after_plain_text(&state.term, bytes);
        let target = rest.map(|rest| self.state_of_new(rest, budget)).transpose()?;
        Ok(*self.leaps.insert((from, token), target, 0).1)
    }

    /// A state that no text within the horizon can tell from `state`. Many states share one.
    #[inline]
    pub fn stand_in(&self, state: LexState, budget: &mut Budget) -> Result<LexState> {
        let known = self.get(state);
        if let Some(&stand_in) = known.stand_in.get() {
            return Ok(stand_in);
        }
        let simpler = general::with_closable_exceptions(&known.term, &self.closable)
            .or_else(|| horizon::clamped(known.analysable()?, self.horizon));
        let stand_in = simpler.map_or(Ok(state), |term| self.state_of_new(term, budget))?;
        Ok(*known.stand_in.get_or_init(|| stand_in))
    }

    #[cold]
    fn discover(&self, from: &State, byte: u8, budget: &mut Budget) -> Result<LexState> {
        let (target, last) = match self.fallback_for(from, byte, budget)? {
            Some(simpler) => (self.next(self.get(simpler), byte, budget)?, byte),
            None => {
                let Derivative { rest, until } =
                    derivative::derive(&from.term, byte.into(), &mut self.memo.deriver(budget))?;
                (self.state_of_new(rest, budget)?, until.min(0xFF) as u8)
            }
        };
        if !from.first_edge.set(&(byte..=last), target) {
            from.row.get_or_init(|| self.new_row()).targets.set(&(byte..=last), target);
        }
        Ok(target)
    }

    fn new_row(&self) -> Box<Row> {
        self.row_bytes.fetch_add(size_of::<Row>(), Relaxed);
        meter::hold(size_of::<Row>());
        Box::new(Row { targets: Targets::new(), fallback: OnceLock::new() })
    }

    /// A simpler state with the same transition on `byte`. Only a state that is left in several ways
    /// gains by one.
    fn fallback_for(
        &self,
        from: &State,
        byte: u8,
        budget: &mut Budget,
    ) -> Result<Option<LexState>> {
        let fallback = if from.row.get().is_some() { self.fallback(from, budget)? } else { None };
        Ok(fallback.filter(|it| !it.own.contains(byte)).map(|it| it.simpler))
    }

    pub fn fallback<'a>(
        &self,
        from: &'a State,
        budget: &mut Budget,
    ) -> Result<Option<&'a Fallback<LexState>>> {
        let row = from.row.get_or_init(|| self.new_row());
        if row.fallback.get().is_none() {
            let found = match from.front_to_analyse().and_then(Fallback::of) {
                Some(Fallback { simpler, own }) => {
                    Some(Fallback { simpler: self.state_of_new(simpler, budget)?, own })
                }
                None => None,
            };
            row.fallback.get_or_init(|| found);
        }
        Ok(row.fallback.get().and_then(Option::as_ref))
    }

    fn is_inhabited(&self, term: &Regex, budget: &mut Budget) -> Result<bool> {
        self.emptiness.is_inhabited(term, &mut self.memo.deriver(budget))
    }

    fn insert(&self, term: Regex) -> LexState {
        let fingerprint = term.fingerprint();
        let state = State {
            is_accepting: term.is_nullable(),
            can_leap: general::is_open_but_for_a_list(&term),
            term,
            first_edge: FirstEdge::new(),
            row: OnceLock::new(),
            run: OnceLock::new(),
            first_bytes: OnceLock::new(),
            stand_in: OnceLock::new(),
        };
        self.states.insert(fingerprint, state, 0).0
    }
}

impl Drop for Lexer {
    fn drop(&mut self) {
        meter::release(*self.row_bytes.get_mut());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(lexer: &Lexer, term: &Regex, text: &[u8]) -> LexState {
        let budget = &mut Budget::unlimited();
        let start = lexer.state_of(term, budget).unwrap();
        text.iter().fold(start, |state, &byte| lexer.next(lexer.get(state), byte, budget).unwrap())
    }

    #[test]
    fn a_state_is_what_may_still_follow() {
        let (lexer, digits) = (Lexer::new(8), Regex::byte_in([b'0'..=b'9']).star());
        let hex = Regex::bytes(b"0x").then(digits.clone());
        assert_eq!(*lexer.get(after(&lexer, &hex, b"0x12")).term(), digits);
        assert!(!lexer.get(after(&lexer, &hex, b"0")).is_accepting());
        assert_eq!(after(&lexer, &hex, b"0y"), LexState::DEAD);
        assert_eq!(after(&lexer, &Regex::bytes(b"if"), b"if"), LexState::DONE);
    }

    #[test]
    fn a_state_that_holds_no_word_is_dead_at_once() {
        let (lexer, words) = (Lexer::new(8), Regex::bytes(b"abc").or(Regex::bytes(b"xy")));
        let ending_in_y = words.and(Regex::byte_in([b'a'..=b'z']).star().then(Regex::bytes(b"y")));
        assert_eq!(after(&lexer, &ending_in_y, b"a"), LexState::DEAD);
        assert_ne!(after(&lexer, &ending_in_y, b"x"), LexState::DEAD);
    }

    #[test]
    fn counts_beyond_the_horizon_share_a_stand_in() {
        let (lexer, counted) = (Lexer::new(8), Regex::bytes(b"a").repeat(0, Some(20)));
        let stand_in = |read| {
            let state = after(&lexer, &counted, &vec![b'a'; read]);
            lexer.stand_in(state, &mut Budget::unlimited()).unwrap()
        };
        assert_eq!(stand_in(1), stand_in(11));
        assert_ne!(stand_in(11), stand_in(12));
    }
}
