//! What the graph reads in one transition, and how two such things compare.

use std::ops::Index;

use foldhash::HashMap;

use super::Lazy;
use super::triggers::Trigger;
use crate::error::Result;
use crate::grammar::{Cfg, LarkUnit, RuleSymbol};
use crate::lexer::Solver;
use crate::limits::Limits;
use crate::regex::Regex;
use crate::util::{Id, Metered, id};

id! {
    /// One of the [`Leaves`].
    pub(super) struct LeafId;
}

/// A terminal, a set of tokens, a slot or a JSON value.
pub(super) struct GrammarLeaf {
    pub symbol: RuleSymbol,
    pub kind: LeafKind,
    /// Over bytes. For a JSON value, that of its first lexeme. Tokens and slots have none.
    pub language: Regex,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LeafKind {
    Plain,
    /// By its index among the source's.
    Lazy(usize),
    /// It holds no lazy terminal and no value starts with another, so only its start matters.
    Json,
}

/// Whether a parse that expects one leaf goes on, when another parse reads another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Company {
    Never,
    Sometimes,
    Always,
    /// It may, but only one of them reads a JSON value, so they are no longer in step.
    Astray,
}

pub(super) struct Leaves<'a> {
    cfg: &'a Cfg,
    lazies: &'a [Lazy<'a>],
    pub solver: Solver,
    leaves: Metered<Vec<GrammarLeaf>>,
    /// The lazy ones, in ascending order.
    lazy: Vec<LeafId>,
    by_symbol: Metered<HashMap<RuleSymbol, LeafId>>,
    /// Lazy terminals that are written alike are one leaf.
    by_lazy_terminal: HashMap<(RuleSymbol, Option<Regex>), LeafId>,
    company: Metered<HashMap<(LeafId, LeafId), Company>>,
    losses: Metered<HashMap<(LeafId, LeafId), bool>>,
    /// Whether each language that has been asked about has a word.
    inhabited: Metered<HashMap<Regex, bool>>,
}

impl<'a> Leaves<'a> {
    pub fn new(cfg: &'a Cfg, lazies: &'a [Lazy<'a>], limits: &Limits) -> Self {
        Self {
            cfg,
            lazies,
            solver: Solver::new(limits.compile_budget()),
            leaves: Metered::default(),
            lazy: Vec::new(),
            by_symbol: Metered::default(),
            by_lazy_terminal: HashMap::default(),
            company: Metered::default(),
            losses: Metered::default(),
            inhabited: Metered::default(),
        }
    }

    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.solver.budget.spend(work)
    }

    /// The leaf of a symbol that is not a marker, nor a rule with a body to look into.
    pub fn of(&mut self, symbol: RuleSymbol) -> Result<LeafId> {
        if let Some(&known) = self.by_symbol.get(&symbol) {
            return Ok(known);
        }
        let (cfg, mut id) = (self.cfg, LeafId::new(self.leaves.len()));
        let language = |symbol| cfg.language_of(symbol);
        let unit =
            if let RuleSymbol::Rule(rule) = symbol { cfg.unit(rule) } else { LarkUnit::Other };
        match (symbol, unit) {
            (RuleSymbol::Rule(rule), LarkUnit::Json) => {
                let first = cfg.first_terminals(rule, &mut self.solver.budget)?;
                let language = Regex::union(first.into_iter().map(language));
                self.leaves.push(GrammarLeaf { symbol, kind: LeafKind::Json, language });
            }
            (RuleSymbol::Rule(rule), LarkUnit::Lazy(index)) => {
                let symbol = cfg.first_terminals(rule, &mut self.solver.budget)?[0];
                let key = (symbol, self.lazies[index as usize].stop.clone());
                id = *self.by_lazy_terminal.entry(key).or_insert_with(|| {
                    let kind = LeafKind::Lazy(index as usize);
                    self.leaves.push(GrammarLeaf { symbol, kind, language: language(symbol) });
                    self.lazy.push(id);
                    id
                });
            }
            _ => self.leaves.push(GrammarLeaf {
                symbol,
                kind: LeafKind::Plain,
                language: language(symbol),
            }),
        }
        self.by_symbol.insert(symbol, id);
        Ok(id)
    }

    /// The source's record of a leaf, if that is lazy.
    pub fn lazy(&self, leaf: LeafId) -> Option<&'a Lazy<'a>> {
        if let LeafKind::Lazy(index) = self[leaf].kind { Some(&self.lazies[index]) } else { None }
    }

    pub fn trigger(&self, leaf: LeafId) -> Option<&'a Trigger> {
        self.lazy(leaf)?.trigger.as_ref()
    }

    pub fn is_lazy(&self, leaf: LeafId) -> bool {
        self.lazy(leaf).is_some()
    }

    pub fn all_lazy(&self) -> &[LeafId] {
        &self.lazy
    }

    pub fn has_stops(&self) -> bool {
        self.lazy.iter().any(|&leaf| self.lazy(leaf).is_some_and(|it| it.stop.is_some()))
    }

    /// Whether some leaf may lose to a lazy one, were the two expected together. To rule that out
    /// for a winner with a count takes a search of all its values, which the walk seldom needs.
    pub fn can_any_lose(&mut self) -> Result<bool> {
        if self.lazies.iter().any(|lazy| lazy.language.facts().ranged) {
            return Ok(true);
        }
        for winner in self.lazy.clone() {
            for leaf in (0..self.leaves.len()).map(LeafId::new) {
                if self.loses_to(leaf, winner)? || self.can_split(leaf, winner)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether the lazy `winner` takes any word from `leaf`. Lazy terminals that tie both go on.
    pub fn loses_to(&mut self, leaf: LeafId, winner: LeafId) -> Result<bool> {
        self.spend(1)?;
        let triggers = self.trigger(leaf).zip(self.trigger(winner));
        let by_triggers = triggers.and_then(|(ours, theirs)| ours.loses_to(theirs));
        if let Some(known) = by_triggers.or_else(|| self.losses.get(&(leaf, winner)).copied()) {
            return Ok(known);
        }
        let more = Regex::byte_in([0..=u8::MAX]).repeat(self.is_lazy(leaf).into(), None);
        let taken = self[winner].language.clone().then(more).and(self[leaf].language.clone());
        let loses = self[leaf].symbol != self[winner].symbol || !self.is_lazy(leaf);
        let loses = loses && self.solver.is_inhabited(&taken)?;
        self.losses.insert((leaf, winner), loses);
        Ok(loses)
    }

    /// Whether a lexeme of `leaf` can begin a match of `winner` that the text after it does not make alone.
    pub fn can_split(&mut self, leaf: LeafId, winner: LeafId) -> Result<bool> {
        if self[leaf].kind != LeafKind::Plain {
            return Ok(false);
        }
        let anything = Regex::byte_in([0..=u8::MAX]).star();
        let taken = self[winner].language.clone().then(anything.clone());
        let [lexeme, rest] =
            [self[leaf].language.clone(), anything].map(|it| it.minus(taken.clone()));
        self.is_inhabited(lexeme.then(rest).and(taken))
    }

    /// Whether each match of these winners is a word of `leaf`.
    pub fn has_every_match(&mut self, leaf: LeafId, winners: &[LeafId]) -> Result<bool> {
        for &winner in winners {
            if self
                .is_inhabited(self[winner].language.clone().minus(self[leaf].language.clone()))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_inhabited(&mut self, language: Regex) -> Result<bool> {
        self.spend(1)?;
        if let Some(&known) = self.inhabited.get(&language) {
            return Ok(known);
        }
        let is_inhabited = self.solver.is_inhabited(&language)?;
        self.inhabited.insert(language, is_inhabited);
        Ok(is_inhabited)
    }

    /// What becomes of a parse that expects `other`, when `read` is read.
    pub fn company(&mut self, read: LeafId, other: LeafId) -> Result<Company> {
        let of_sets = |is_apart, is_included| match (is_apart, is_included) {
            (true, _) => Company::Never,
            (_, true) => Company::Always,
            _ => Company::Sometimes,
        };
        let (ours, theirs) = (&self.leaves[read.index()], &self.leaves[other.index()]);
        match (ours.symbol, theirs.symbol) {
            _ if read == other => return Ok(Company::Always),
            // A lexeme that both match is the lazy one's alone.
            _ if self.is_lazy(read) != self.is_lazy(other) => return Ok(Company::Never),
            (RuleSymbol::Literal(_), RuleSymbol::Literal(_)) => {
                return Ok(of_sets(ours.language != theirs.language, true));
            }
            (RuleSymbol::Tokens(ours), RuleSymbol::Tokens(theirs)) => {
                let ours = self.cfg.token_set(ours);
                let only_ours = ours.minus(self.cfg.token_set(theirs));
                self.spend(1 + ours.ranges().count())?;
                return Ok(of_sets(only_ours == *ours, only_ours.is_empty()));
            }
            _ => {}
        }
        let triggers = self.trigger(read).zip(self.trigger(other));
        if triggers.is_some_and(|(ours, theirs)| !ours.may_tie_with(theirs)) {
            return Ok(Company::Never);
        }
        if let Some(&known) = self.company.get(&(read, other)) {
            return Ok(known);
        }
        let (both, only_ours) = (
            ours.language.clone().and(theirs.language.clone()),
            ours.language.clone().minus(theirs.language.clone()),
        );
        let company = match (ours.kind, theirs.kind) {
            _ if !self.solver.is_inhabited(&both)? => Company::Never,
            (LeafKind::Json, LeafKind::Json) => Company::Sometimes,
            (LeafKind::Json, _) | (_, LeafKind::Json) => Company::Astray,
            _ => of_sets(false, !self.solver.is_inhabited(&only_ours)?),
        };
        self.company.insert((read, other), company);
        Ok(company)
    }
}

impl Index<LeafId> for Leaves<'_> {
    type Output = GrammarLeaf;

    fn index(&self, id: LeafId) -> &GrammarLeaf {
        &self.leaves[id.index()]
    }
}
