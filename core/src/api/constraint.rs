//! A grammar compiled against a vocabulary.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::{CompileOptions, ConstraintState, Optimization};
use crate::error::{Result, Warning};
use crate::grammar::Cfg;
use crate::limits::Limits;
use crate::mask::Engine;
use crate::parser::Branches;
use crate::vocab::Vocab;

/// A grammar compiled against a vocabulary. Cloning is cheap.
///
/// Keep one for all the requests that use the grammar, on any number of threads: its tables grow
/// as it is used, and later sequences find their masks ready.
#[derive(Clone)]
pub struct Constraint(Arc<Shared>);

struct Shared {
    limits: Limits,
    warnings: Vec<Warning>,
    vocab: Vocab,
    /// The empty text, in the engine that new work goes to.
    start: Mutex<Parse>,
}

/// The readings of some text, with the engine whose tables they point into.
#[derive(Clone)]
pub(super) struct Parse {
    pub engine: Arc<Engine>,
    pub branches: Branches,
}

impl Parse {
    fn start(cfg: Arc<Cfg>, vocab: &Vocab, limits: &Limits) -> Result<Self> {
        let engine = Arc::new(Engine::new(cfg, vocab.clone()));
        let branches = engine.parser.start(&mut limits.compile_budget())?;
        Ok(Self { engine, branches })
    }

    /// Reads `bytes`, and says whether the text is still live. An error changes nothing.
    #[inline]
    pub fn read(&mut self, bytes: &[u8], constraint: &Constraint) -> Result<bool> {
        if self.engine.bytes() > constraint.limits().cache_bytes {
            *self = constraint.evacuate(self)?;
        }
        let budget = &mut constraint.limits().step_budget();
        let mut branches = self.branches.clone();
        for &byte in bytes {
            self.engine.parser.advance(&mut branches, byte, budget)?;
        }
        self.branches = branches;
        Ok(!self.branches.is_empty())
    }
}

impl Constraint {
    pub(super) fn new(
        cfg: Arc<Cfg>,
        warnings: Vec<Warning>,
        vocab: &Vocab,
        options: &CompileOptions,
    ) -> Result<Self> {
        let limits = options.limits;
        let start = Parse::start(cfg, vocab, &limits)?;
        let budget = &mut limits.compile_budget();
        // Running out of budget only ends the prefilling: the rest is made when it is needed.
        let _ = match options.optimization {
            Optimization::Auto | Optimization::FastBuild => Ok(()),
            Optimization::Balanced => start.engine.prefill_wide_scans(budget),
            Optimization::FastRuntime => start.engine.prefill_steps(limits.cache_bytes / 2, budget),
        };
        Ok(Self(Arc::new(Shared {
            limits,
            warnings,
            vocab: vocab.clone(),
            start: Mutex::new(start),
        })))
    }

    /// The state of a new sequence, before its first token.
    pub fn start(&self) -> ConstraintState {
        let start = self.0.start.lock().unwrap_or_else(PoisonError::into_inner).clone();
        ConstraintState::new(self.clone(), start)
    }

    /// What a caller should know about the grammar, such as each assertion that was left out.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    /// The vocabulary that the constraint was compiled against.
    pub fn vocab(&self) -> &Vocab {
        &self.0.vocab
    }

    /// One more than the largest token ID: the number of bits that a mask needs.
    pub fn extent(&self) -> u64 {
        self.0.vocab.extent()
    }

    /// The number of 32-bit words that a mask needs.
    pub fn mask_len(&self) -> usize {
        self.extent().div_ceil(32) as usize
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// The same parse in an engine that is within its budget. The old engine is freed once the
    /// last state has left it.
    #[cold]
    fn evacuate(&self, parse: &Parse) -> Result<Parse> {
        let old = &parse.engine;
        let engine = {
            let mut start = self.0.start.lock().unwrap_or_else(PoisonError::into_inner);
            if Arc::ptr_eq(&start.engine, old) {
                *start = Parse::start(Arc::clone(&old.parser.cfg), &old.vocab, self.limits())?;
            }
            Arc::clone(&start.engine)
        };
        let branches =
            engine.parser.adopt(&old.parser, &parse.branches, &mut self.limits().step_budget())?;
        Ok(Parse { engine, branches })
    }
}

impl fmt::Debug for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Constraint").field("mask_len", &self.mask_len()).finish_non_exhaustive()
    }
}
