//! Reads the words of a terminal and a guard together, a letter at a time.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;

use super::letters::Letters;
use super::passage::PassageKey;
use super::{Guard, GuardId, Guards, SymbolUnit, terms};
use crate::error::Result;
use crate::lexer::Solver;
use crate::regex::{Match, Regex, Symbol};
use crate::util::Metered;

const WORK_PER_READING: usize = 8;

/// Runs of letters, by where they lead.
pub(super) type LettersByTarget<T> = IndexMap<T, SmallVec<[Range<usize>; 2]>, RandomState>;

/// What is left of each term in the middle of a lexeme.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Remainders {
    pub words: Regex,
    /// The terminal's own alternatives, if they add to the guard that it leaves.
    own: SmallVec<[Regex; 1]>,
    pub guard: Guard,
}

impl Remainders {
    /// Whether every word that is left ends with no guard.
    pub fn is_decided(&self) -> bool {
        self.own.is_empty() && self.guard.is_dead()
    }
}

pub(super) struct LexemeReader {
    pub unit: SymbolUnit,
    pub letters: Letters,
    /// In the order found. The first is at the start of the lexeme.
    pub readings: Metered<IndexSet<Remainders, RandomState>>,
    /// What must follow each of the terminal's own alternatives, over scalars.
    followers: Vec<Regex>,
    is_longest: bool,
    /// Whether any word has been found to be forbidden.
    pub has_lost_words: bool,
    /// Whether one has for another reason than its start.
    pub has_lost_endings: bool,
}

impl LexemeReader {
    pub fn new(key: PassageKey, guards: &mut Guards) -> Result<Self> {
        let (terminal, before) = (guards.terminal(key.terminal), guards.guard(key.guard));
        let unit = if terminal.unit == before.unit { terminal.unit } else { SymbolUnit::Byte };
        let words = if unit == terminal.unit { &terminal.words } else { &terminal.bytes }.clone();
        let [mut starts, mut rests] =
            [&before.starts, &before.rests].map(|it| vec![before.unit.convert(it, unit)]);
        let from_scalars = |term: Regex| SymbolUnit::Scalar.convert(&term, unit);
        let (mut own, mut followers) = (SmallVec::new(), Vec::new());
        match &terminal.contest {
            Some(contest) => {
                for it @ Match { text, followed_by, .. } in &contest.stronger {
                    let text = text.clone().minus(Regex::empty());
                    let forbidden = if it.looks_ahead() { &mut rests } else { &mut starts };
                    let after = if it.looks_ahead() { followed_by.clone() } else { Regex::empty() };
                    forbidden.push(from_scalars(text.then(after)));
                }
                for it in contest.own.iter().filter(|_| key.is_longest || contest.looks_ahead()) {
                    own.push(from_scalars(it.text.clone()));
                    followers.push(it.followed_by.clone());
                }
            }
            None if key.is_longest && !terms::is_prefix_free(&terminal.words) => {
                own.push(words.clone());
                followers.push(Regex::any_text());
            }
            None => {}
        }
        let guard = Guard { starts: Regex::union(starts), rests: Regex::union(rests), unit };
        let all = own.iter().chain([&words, &guard.starts, &guard.rests]);
        all.clone().try_for_each(Solver::check_depth)?;
        // What must follow becomes a guard, which is written in these letters.
        let all = all.chain(&followers);
        Ok(Self {
            unit,
            letters: Letters::of(all, unit, guards.budget())?,
            readings: [Remainders { words, own, guard }].into_iter().collect(),
            followers,
            is_longest: key.is_longest,
            has_lost_words: false,
            has_lost_endings: false,
        })
    }

    /// The readings that follow the one at `index`, by their indexes.
    pub fn moves(&mut self, index: usize, guards: &mut Guards) -> Result<LettersByTarget<usize>> {
        guards.budget().spend(WORK_PER_READING)?;
        let (from, mut moves, mut letter) =
            (self.readings[index].clone(), LettersByTarget::default(), 0);
        while letter < self.letters.len() {
            let mut step =
                Derivation { symbol: self.letters.symbol(letter), until: Symbol::MAX, guards };
            let next = self.after(&from, &mut step)?;
            let run = letter..self.letters.up_to(step.until);
            letter = run.end;
            if let Some(next) = next {
                moves.entry(self.readings.insert_full(next).0).or_default().push(run);
            }
        }
        Ok(moves)
    }

    fn after(&mut self, from: &Remainders, step: &mut Derivation) -> Result<Option<Remainders>> {
        let words = step.derive(&from.words)?;
        if words.is_nothing() {
            return Ok(None);
        }
        let (starts, rests) = (step.derive(&from.guard.starts)?, step.derive(&from.guard.rests)?);
        if starts.is_nullable() || self.forbids_all(&rests, step.guards)? {
            self.has_lost_words = true;
            return Ok(None);
        }
        let mut own = SmallVec::new();
        for it in &from.own {
            own.push(if *it == from.words { words.clone() } else { step.derive(it)? });
        }
        Ok(Some(Remainders { words, own, guard: Guard { starts, rests, unit: self.unit } }))
    }

    /// The guard that is left if the lexeme ends at the reading `index`, if it can.
    pub fn exit(&mut self, index: usize, guards: &mut Guards) -> Result<Option<GuardId>> {
        let Remainders { words, own, guard } = &self.readings[index];
        if !words.is_nullable() {
            return Ok(None);
        }
        let from_scalars = |term: &Regex| SymbolUnit::Scalar.convert(term, self.unit);
        let (mut starts, mut rests) = (vec![guard.starts.clone()], vec![guard.rests.clone()]);
        let mut allowed = Vec::from_iter(own.is_empty().then(Regex::any_text));
        for (left, followed_by) in own.iter().zip(&self.followers) {
            allowed.extend(left.is_nullable().then(|| followed_by.clone()));
            if self.is_longest && followed_by.is_any_text() {
                starts.push(left.clone());
            } else if self.is_longest {
                rests.push(left.clone().minus(Regex::empty()).then(from_scalars(followed_by)));
            }
        }
        rests.push(from_scalars(&Regex::any_text().minus(Regex::union(allowed))));
        let mut rests = Regex::union(rests);
        if self.forbids_all(&rests, guards)? {
            (self.has_lost_words, self.has_lost_endings) = (true, true);
            return Ok(None);
        }
        if self.is_decided_by_starts(&rests, guards)? {
            starts.push(std::mem::replace(&mut rests, Regex::nothing()));
        }
        let starts = self.normal_starts(Regex::union(starts), guards)?;
        guards.intern(Guard { starts, rests, unit: self.unit }).map(Some)
    }

    fn forbids_all(&self, rests: &Regex, guards: &mut Guards) -> Result<bool> {
        let others =
            || SymbolUnit::Scalar.convert(&Regex::any_text(), self.unit).minus(rests.clone());
        Ok(rests.is_nullable() && !guards.solver.is_inhabited(&others())?)
    }

    /// Whether `rests` are all the texts that start with certain others, as after `(?!x)` or `\b`.
    fn is_decided_by_starts(&self, rests: &Regex, guards: &mut Guards) -> Result<bool> {
        let longer =
            || rests.clone().then(SymbolUnit::Scalar.convert(&Regex::any_text(), self.unit));
        Ok(rests.is_nothing()
            || !rests.is_nullable()
                && !guards.solver.is_inhabited(&longer().minus(rests.clone()))?)
    }

    /// The nonempty words of `term` as the starts of a guard, in a form that most equal guards share:
    /// a class of first symbols for each thing that can follow them.
    fn normal_starts(&self, term: Regex, guards: &mut Guards) -> Result<Regex> {
        let key = (term, self.unit);
        if let Some(known) = guards.normal_starts.get(&key) {
            return Ok(known.clone());
        }
        let (mut moves, mut letter) = (LettersByTarget::default(), 0);
        while letter < self.letters.len() {
            let mut step =
                Derivation { symbol: self.letters.symbol(letter), until: Symbol::MAX, guards };
            let rest = step.derive(&key.0)?;
            let run = letter..self.letters.up_to(step.until);
            letter = run.end;
            if !rest.is_nothing() {
                moves.entry(terms::cut_short(&rest, guards.budget())?).or_default().push(run);
            }
        }
        let mut ways = Vec::new();
        for (rest, runs) in moves {
            ways.push(self.letters.class(&runs, guards.budget())?.then(rest));
        }
        Ok(guards.normal_starts.entry(key).or_insert(Regex::union(ways)).clone())
    }
}

/// Reads one symbol into several terms.
struct Derivation<'a> {
    symbol: Symbol,
    /// The last symbol that is known to do the same to them all.
    until: Symbol,
    guards: &'a mut Guards,
}

impl Derivation<'_> {
    /// An empty language comes out as [`Regex::nothing`].
    fn derive(&mut self, term: &Regex) -> Result<Regex> {
        if term.is_nothing() {
            return Ok(term.clone());
        }
        let (rest, until) = self.guards.solver.derive(term, self.symbol)?;
        self.until = self.until.min(until);
        Ok(if self.guards.solver.is_inhabited(&rest)? { rest } else { Regex::nothing() })
    }
}
