//! Counts the work of one operation.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{interrupt, passed};
use crate::error::{Error, Result};
use crate::util;

/// The work between two looks for an interruption: about a millisecond's.
const SLICE: u64 = 1 << 14;

/// What is left of a work limit during one operation.
///
/// Work is drawn from the reserve a slice at a time, and an interruption is noticed only then. So
/// spending stays one subtraction, and a budget with no reserve is never interrupted.
#[derive(Clone)]
pub(crate) struct Budget {
    at_hand: u64,
    reserve: u64,
    /// What the jobs of [`Budget::in_parallel`] share. It tops up the reserve.
    pool: Option<Arc<AtomicU64>>,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Compile,
    Prefill,
    Step,
    /// A step that gives up rather than scan many tokens.
    Brief,
}

impl Budget {
    pub(super) fn new(work: u64, purpose: Purpose) -> Self {
        Self { at_hand: work, reserve: 0, pool: None, purpose }
    }

    pub(super) fn interruptible(work: u64, purpose: Purpose) -> Self {
        Self { at_hand: 0, reserve: work, pool: None, purpose }
    }

    /// For work that no caller's input decides.
    pub fn unlimited() -> Self {
        Self::new(u64::MAX, Purpose::Compile)
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<()> {
        match self.at_hand.checked_sub(work as u64) {
            Some(rest) => self.at_hand = rest,
            None => self.draw(work as u64)?,
        }
        Ok(())
    }

    #[cold]
    fn draw(&mut self, work: u64) -> Result<()> {
        self.reserve += self.borrow(work.saturating_add(SLICE));
        let left = self.left().checked_sub(work).ok_or_else(|| self.exhausted())?;
        interrupt::check()?;
        self.at_hand = left.min(SLICE);
        self.reserve = left - self.at_hand;
        Ok(())
    }

    pub fn left(&self) -> u64 {
        self.at_hand + self.reserve
    }

    /// Runs jobs on all cores, which share what is left. When one fails, nothing is left for the others.
    pub fn in_parallel<T: Send>(
        &mut self,
        jobs: Vec<T>,
        work: impl Fn(T, &mut Self) -> Result<()> + Sync,
    ) -> Result<()> {
        let pool = Arc::new(AtomicU64::new(self.left()));
        let result = util::in_parallel(jobs, |job| {
            let mut own = Self { pool: Some(Arc::clone(&pool)), ..Self::new(0, self.purpose) };
            work(job, &mut own).inspect_err(|_| pool.store(0, Relaxed))?;
            pool.fetch_add(own.left(), Relaxed);
            Ok(())
        });
        *self = Self::interruptible(pool.load(Relaxed), self.purpose);
        result
    }

    /// Takes as much of `work` from the pool as it has.
    fn borrow(&self, work: u64) -> u64 {
        let take = |left: u64| Some(left.saturating_sub(work));
        let before = self.pool.as_ref().and_then(|it| it.fetch_update(Relaxed, Relaxed, take).ok());
        before.map_or(0, |left| left.min(work))
    }

    /// Comes before a scan of many tokens.
    pub fn begin_lengthy(&self) -> Result<()> {
        if self.purpose == Purpose::Brief { Err(self.exhausted()) } else { Ok(()) }
    }

    /// Counts work that is already done. Only the next [`spend`](Self::spend) fails for it, so that
    /// its result is kept.
    pub fn deduct(&mut self, work: usize) {
        let work = work as u64;
        self.reserve += self.borrow(work.saturating_sub(self.left()));
        self.reserve = self.reserve.saturating_sub(work.saturating_sub(self.at_hand));
        self.at_hand = self.at_hand.saturating_sub(work);
    }

    #[cold]
    fn exhausted(&self) -> Error {
        let limit = match self.purpose {
            Purpose::Compile | Purpose::Prefill => "compile_work",
            Purpose::Step | Purpose::Brief => "step_work",
        };
        passed(limit, "the grammar needs more work than the limit allows")
    }
}
