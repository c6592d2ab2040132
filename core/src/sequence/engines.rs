//! The engines of one constraint: the one that new work goes to, and its renewal when it is full.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::distinct::bare::BareSuspects;
use super::distinct::{Ledger, Suspects};
use super::finish::{Allowance, Finishing};
use super::markers::{Markers, MarkersReached};
use super::position::Position;
use super::scrapyard::{Scrapyard, Tracked};
use crate::error::Result;
use crate::grammar::Cfg;
use crate::limits::{Budget, Limits};
use crate::mask::Engine;
use crate::parser::{Branches, Detached};
use crate::vocab::Vocab;

pub(crate) struct Engines {
    pub vocab: Vocab,
    pub limits: Limits,
    /// `None` if no keys or items in JSON must differ.
    pub(super) suspects: Option<Arc<Suspects>>,
    /// For each other style in which some must.
    pub(super) bare_suspects: Vec<Arc<BareSuspects>>,
    pub finishing: Finishing,
    /// Whether some lexeme may take only so many tokens.
    pub(super) has_quotas: bool,
    scrapyard: Arc<Scrapyard>,
    /// The empty text, in the engine that new work goes to.
    start: Mutex<Parse>,
    first_markers: Markers,
}

/// The readings of some text, with the engine whose tables they point into.
#[derive(Clone)]
pub(crate) struct Parse {
    pub engine: Arc<Tracked>,
    pub branches: Branches,
}

impl Parse {
    fn start(engine: Arc<Tracked>, budget: &mut Budget) -> Result<Self> {
        let branches = engine.parser.start(budget)?;
        Ok(Self { engine, branches })
    }
}

impl Engines {
    pub fn new(cfg: &Arc<Cfg>, vocab: &Vocab, limits: Limits) -> Result<Self> {
        let budget = &mut limits.compile_budget();
        let scrapyard = Arc::<Scrapyard>::default();
        let engine = scrapyard.track(Engine::new(Arc::clone(cfg), vocab.clone()));
        let start = Parse::start(engine, budget)?;
        let (mut reached, mut first_markers) = (MarkersReached::default(), Markers::default());
        reached.look(&start.engine.parser, &start.branches, 0, budget)?;
        first_markers.report(reached, 0);
        Ok(Self {
            vocab: vocab.clone(),
            limits,
            suspects: cfg.has_json_roles().then(|| Suspects::of(vocab)).transpose()?,
            bare_suspects: cfg
                .styles_with_roles()
                .map(|it| BareSuspects::of(it, vocab))
                .collect::<Result<_>>()?,
            has_quotas: cfg.has_quotas(),
            finishing: Finishing::new(cfg, vocab),
            scrapyard,
            start: Mutex::new(start),
            first_markers,
        })
    }

    /// At least the memory of old tables that no sequence uses, and that are not yet all freed.
    pub fn scrapped_bytes(&self) -> usize {
        self.scrapyard.bytes()
    }

    /// The engine that new work goes to.
    pub fn current(&self) -> Arc<Tracked> {
        Arc::clone(&self.locked_start().engine)
    }

    /// Where a new sequence stands.
    pub fn start(&self) -> Position {
        let (mut parse, markers) = (self.locked_start().clone(), self.first_markers.clone());
        // Masks alone can outgrow the budget. If this fails, the first commit says so.
        let _ = self.renew_if_full(&mut parse);
        let (ledger, allowance) =
            (Ledger::default(), self.finishing.has_gaps.then(Allowance::of_bytes));
        Position { parse, ledger, allowance, offset: 0, terminated: false, markers }
    }

    /// Moves `parse` to a fresh engine if its own has outgrown `cache_bytes`.
    #[inline]
    pub(super) fn renew_if_full(&self, parse: &mut Parse) -> Result<()> {
        self.scrapyard.free_a_portion();
        if parse.engine.bytes() > self.limits.cache_bytes {
            *parse = self.evacuate(parse)?;
        }
        Ok(())
    }

    /// The same parse in the engine that new work goes to.
    pub(super) fn attach(&self, parse: &Detached) -> Result<Parse> {
        let engine = self.current();
        let branches = engine.parser.attach(parse, &mut self.limits.step_budget())?;
        Ok(Parse { engine, branches })
    }

    /// The old engine is scrapped once the last state has left it.
    #[cold]
    fn evacuate(&self, parse: &Parse) -> Result<Parse> {
        self.retire(&parse.engine)?;
        self.attach(&parse.engine.parser.detach([&parse.branches[..]])[0])
    }

    /// Sends new work to a fresh engine, unless another sequence has seen to that.
    fn retire(&self, full: &Arc<Tracked>) -> Result<()> {
        let mut start = self.locked_start();
        if Arc::ptr_eq(&start.engine, full) {
            let fresh = Engine::new(Arc::clone(&full.parser.cfg), self.vocab.clone());
            *start = Parse::start(self.scrapyard.track(fresh), &mut self.limits.restart_budget())?;
        }
        Ok(())
    }

    fn locked_start(&self) -> MutexGuard<'_, Parse> {
        self.start.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
