//! A quick test of two terminals, for a front end that has no rules yet.

use foldhash::HashMap;

use super::{GuardId, Guards, TerminalId, Until};
use crate::error::Result;
use crate::limits::Budget;
use crate::regex::Regex;

/// Tells which terminals are sure to be kept apart by longest match. All terms are over bytes.
pub(crate) struct Neighbours {
    guards: Guards,
    ignored: Vec<TerminalId>,
    terminals: HashMap<Regex, TerminalId>,
}

impl Neighbours {
    pub fn new(ignored: &[Regex], budget: Budget) -> Result<Self> {
        let mut this = Self {
            guards: Guards::new(budget),
            ignored: Vec::new(),
            terminals: HashMap::default(),
        };
        this.ignored = ignored.iter().map(|it| this.terminal(it)).collect::<Result<_>>()?;
        Ok(this)
    }

    /// If so, some text passes from a lexeme of `first` to one of `second`, whatever comes after it.
    pub fn are_separable(&mut self, first: &Regex, second: &Regex) -> Result<bool> {
        let (first, second) = (self.terminal(first)?, self.terminal(second)?);
        let rough = self.guards.rough_guard(first)?;
        if self.can_die(rough, second)? {
            return Ok(true);
        }
        for &guard in self.guards.close_guards(first)?.iter() {
            if !self.can_die(guard, second)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the guard can die within a lexeme of `terminal`, with at most one ignored before it.
    fn can_die(&mut self, guard: GuardId, terminal: TerminalId) -> Result<bool> {
        if self.dies_within(guard, terminal)? {
            return Ok(true);
        }
        for ignored in self.ignored.clone() {
            if let Some(after) = self.guards.witness(guard, ignored, true, Until::LexemeEnds)?
                && self.dies_within(after, terminal)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn dies_within(&mut self, guard: GuardId, terminal: TerminalId) -> Result<bool> {
        self.guards.budget().spend(1)?;
        Ok(!self.guards.first(guard).intersects(&self.guards.terminal(terminal).first)
            || self.guards.witness(guard, terminal, false, Until::GuardDies)?
                == Some(GuardId::NONE))
    }

    fn terminal(&mut self, language: &Regex) -> Result<TerminalId> {
        if let Some(&known) = self.terminals.get(language) {
            return Ok(known);
        }
        let id = self.guards.add_terminal(language.clone().minus(Regex::empty()), None)?;
        Ok(*self.terminals.entry(language.clone()).or_insert(id))
    }
}
