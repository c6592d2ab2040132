//! Guards, and what becomes of one over a lexeme. This part of settling knows nothing of rules.

mod letters;
mod neighbours;
mod passage;
mod reader;
mod runs;
mod terms;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

pub(crate) use neighbours::Neighbours;
pub(super) use passage::{PassageId, Until};
pub(in crate::grammar) use runs::runs_of;
pub(super) use terms::only_word;

use crate::error::Result;
use crate::grammar::{Contest, RuleSymbol};
use crate::lexer::{Solver, first_bytes};
use crate::limits::Budget;
use crate::regex::{Class, Regex};
use crate::util::{ByteSet, Id, Metered, id};

const TOO_DENSE: &str = "it takes too large a pattern to say where a terminal may end; keep the text \
                         that follows each terminal out of it, or set lexing to \"any\"";

id! {
    /// A [`Guard`].
    pub(in crate::grammar) struct GuardId;
}
id! {
    /// A [`GuardedTerminal`].
    pub(in crate::grammar) struct TerminalId;
}

impl GuardId {
    /// The guard that forbids nothing.
    pub const NONE: Self = Self(0);
}

/// What the symbols of a term are. Scalars make far smaller automata, and are used where they can be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SymbolUnit {
    Scalar,
    Byte,
}

impl SymbolUnit {
    /// `term`, which is over `self`, as one over `unit`, which is no coarser.
    fn convert(self, term: &Regex, unit: Self) -> Regex {
        if self == unit { term.clone() } else { term.clone().utf8() }
    }

    fn anything(self) -> Regex {
        match self {
            Self::Scalar => Regex::any_text(),
            Self::Byte => Regex::byte_in([0..=u8::MAX]).star(),
        }
    }
}

/// What must not come next. It *matches* when that has come, and *dies* when it no longer can.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Guard {
    /// The text must not go on with a word of this.
    starts: Regex,
    /// All the rest of the text must not be a word of this. Only look-ahead needs it.
    rests: Regex,
    unit: SymbolUnit,
}

impl Guard {
    fn of(starts: Regex, unit: SymbolUnit) -> Self {
        Self { starts, rests: Regex::nothing(), unit }
    }

    fn is_dead(&self) -> bool {
        self.starts.is_nothing() && self.rests.is_nothing()
    }
}

pub(super) struct GuardedTerminal {
    /// Its nonempty words.
    bytes: Regex,
    /// The same over `unit`.
    words: Regex,
    unit: SymbolUnit,
    contest: Option<Arc<Contest>>,
    /// At least the bytes that they start with.
    pub first: ByteSet,
    rough_guard: Option<GuardId>,
    close_guards: Option<Rc<[GuardId]>>,
}

impl GuardedTerminal {
    /// Its nonempty words, unless they hold raw bytes.
    pub fn scalars(&self) -> Option<&Regex> {
        (self.unit == SymbolUnit::Scalar).then_some(&self.words)
    }
}

/// The guards and terminals met so far, and all that has been worked out about them.
pub(super) struct Guards {
    solver: Solver,
    /// Each with at least the bytes that do not kill it at once.
    guards: Metered<IndexMap<Guard, ByteSet, RandomState>>,
    terminals: Metered<Vec<GuardedTerminal>>,
    symbols: Metered<HashMap<RuleSymbol, TerminalId>>,
    passages: Metered<IndexMap<passage::PassageKey, passage::Passage, RandomState>>,
    witnesses: Metered<HashMap<(passage::PassageKey, Until), Option<GuardId>>>,
    /// The form that a guard's `starts` are kept in, by the term that they came from.
    normal_starts: Metered<HashMap<(Regex, SymbolUnit), Regex>>,
}

impl Guards {
    pub fn new(budget: Budget) -> Self {
        let none = (Guard::of(Regex::nothing(), SymbolUnit::Scalar), ByteSet::EMPTY);
        Self {
            solver: Solver::new(budget),
            guards: [none].into_iter().collect(),
            terminals: Metered::default(),
            symbols: Metered::default(),
            passages: Metered::default(),
            witnesses: Metered::default(),
            normal_starts: Metered::default(),
        }
    }

    pub fn budget(&mut self) -> &mut Budget {
        &mut self.solver.budget
    }

    pub fn solver(&mut self) -> &mut Solver {
        &mut self.solver
    }

    /// At least the bytes that do not kill the guard at once.
    pub fn first(&self, id: GuardId) -> &ByteSet {
        &self.guards[id.index()]
    }

    /// Whether the text may end under this guard.
    pub fn allows_end(&self, id: GuardId) -> bool {
        !self.guard(id).rests.is_nullable()
    }

    /// The bytes that the text must not go on with.
    pub fn forbidden_starts(&self, id: GuardId) -> Regex {
        let guard = self.guard(id);
        guard.unit.convert(&guard.starts, SymbolUnit::Byte)
    }

    pub fn terminal(&self, id: TerminalId) -> &GuardedTerminal {
        &self.terminals[id.index()]
    }

    /// Whether a word of the terminal is one of these texts, which are over scalars.
    pub fn has_word_in(&mut self, id: TerminalId, texts: &Regex) -> Result<bool> {
        let GuardedTerminal { words, unit, .. } = &self.terminals[id.index()];
        self.solver.is_inhabited(&words.clone().and(SymbolUnit::Scalar.convert(texts, *unit)))
    }

    /// `describe` gives its nonempty words over bytes, if it is new.
    pub fn terminal_known_as(
        &mut self,
        symbol: RuleSymbol,
        describe: impl FnOnce() -> (Regex, Option<Arc<Contest>>),
    ) -> Result<TerminalId> {
        if let Some(&known) = self.symbols.get(&symbol) {
            return Ok(known);
        }
        let (bytes, contest) = describe();
        let id = self.add_terminal(bytes, contest)?;
        self.symbols.insert(symbol, id);
        Ok(id)
    }

    /// A guard that forbids at least what those of the terminal do. It is read off the structure.
    pub fn rough_guard(&mut self, id: TerminalId) -> Result<GuardId> {
        let GuardedTerminal { ref words, unit, rough_guard, .. } = self.terminals[id.index()];
        if let Some(known) = rough_guard {
            return Ok(known);
        }
        let held = match terms::is_prefix_free(words) {
            true => Class::default(),
            false => terms::symbols_held(words, unit, &mut self.solver.budget)?,
        };
        let guard = self.intern(Guard::of(Regex::class(held), unit))?;
        self.terminals[id.index()].rough_guard = Some(guard);
        Ok(guard)
    }

    /// Guards of which one forbids at least what any lexeme's does. They are exact but for large counts,
    /// which would take a state for each value.
    pub fn close_guards(&mut self, id: TerminalId) -> Result<Rc<[GuardId]>> {
        if let Some(known) = &self.terminal(id).close_guards {
            return Ok(Rc::clone(known));
        }
        let loose = terms::without_large_counts(&self.terminal(id).bytes.clone(), self.budget())?;
        let loose = self.add_terminal(loose.minus(Regex::empty()), None)?;
        let passage = self.passage(GuardId::NONE, loose, true)?;
        let guards: Rc<[_]> = self.exits(passage).into();
        self.terminals[id.index()].close_guards = Some(Rc::clone(&guards));
        Ok(guards)
    }

    fn guard(&self, id: GuardId) -> &Guard {
        self.guards.get_index(id.index()).expect("it was added").0
    }

    fn intern(&mut self, guard: Guard) -> Result<GuardId> {
        if guard.is_dead() {
            return Ok(GuardId::NONE);
        }
        if let Some(known) = self.guards.get_index_of(&guard) {
            return Ok(GuardId::new(known));
        }
        let first = self.first_bytes(&guard.starts.clone().or(guard.rests.clone()), guard.unit)?;
        Ok(GuardId::new(self.guards.insert_full(guard, first).0))
    }

    fn add_terminal(&mut self, bytes: Regex, contest: Option<Arc<Contest>>) -> Result<TerminalId> {
        let (words, unit) = match terms::decoded(&bytes, self.budget())? {
            Some(scalars) => (scalars, SymbolUnit::Scalar),
            None => (bytes.clone(), SymbolUnit::Byte),
        };
        let first = self.first_bytes(&words, unit)?;
        let (rough_guard, close_guards) = (None, None);
        let new = GuardedTerminal { bytes, words, unit, contest, first, rough_guard, close_guards };
        self.terminals.push(new);
        Ok(TerminalId::new(self.terminals.len() - 1))
    }

    /// At least the bytes that the words of `term` start with.
    fn first_bytes(&mut self, term: &Regex, unit: SymbolUnit) -> Result<ByteSet> {
        /// The structure of a larger term may share its parts, and take too long to walk.
        const MOST_NODES: u32 = 2000;
        Solver::check_depth(term)?;
        if term.facts().plain && term.facts().size <= MOST_NODES {
            return Ok(first_bytes(&unit.convert(term, SymbolUnit::Byte)));
        }
        let (mut first, mut symbol) = (ByteSet::EMPTY, 0);
        while symbol < 0x80 {
            let (rest, until) = self.solver.derive(term, symbol)?;
            if !rest.is_nothing() {
                first.insert_range(symbol as u8..=until.min(0x7F) as u8);
            }
            symbol = until.saturating_add(1);
        }
        let (rest, until) = self.solver.derive(term, 0x80)?;
        if !rest.is_nothing() || until < char::MAX.into() {
            first |= ByteSet::ABOVE_ASCII;
        }
        Ok(first)
    }
}
