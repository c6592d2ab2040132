//! Counts the work of one operation.

use std::sync::{Mutex, PoisonError};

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
        Self { at_hand: work, reserve: 0, purpose }
    }

    pub(super) fn interruptible(work: u64, purpose: Purpose) -> Self {
        Self { at_hand: 0, reserve: work, purpose }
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
        let left = self.left().checked_sub(work).ok_or_else(|| self.exhausted())?;
        interrupt::check()?;
        self.at_hand = left.min(SLICE);
        self.reserve = left - self.at_hand;
        Ok(())
    }

    fn left(&self) -> u64 {
        self.at_hand + self.reserve
    }

    /// Runs jobs on all cores. Each may spend what is left when it starts.
    pub fn in_parallel<T: Send>(
        &mut self,
        jobs: Vec<T>,
        work: impl Fn(T, &mut Self) -> Result<()> + Sync,
    ) -> Result<()> {
        let shared = Mutex::new(self);
        let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        util::in_parallel(jobs, |job| {
            // With nothing at hand, each job begins with a look for an interruption.
            let before = lock().clone();
            let mut own = Self::interruptible(before.left(), before.purpose);
            let result = work(job, &mut own);
            lock().deduct((before.left() - own.left()) as usize);
            result
        })
    }

    /// Comes before a scan of many tokens.
    pub fn begin_lengthy(&self) -> Result<()> {
        if self.purpose == Purpose::Brief { Err(self.exhausted()) } else { Ok(()) }
    }

    /// Counts work that is already done. Only the next [`spend`](Self::spend) fails for it, so that
    /// its result is kept.
    pub fn deduct(&mut self, work: usize) {
        let work = work as u64;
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
