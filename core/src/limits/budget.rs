//! Counts the work of one operation, and stops it at the limits on work and memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use super::call::{self, WorkLimit};
use super::interrupt;
use crate::error::Result;
use crate::util;
use crate::util::meter::{self, Usage};

/// The work between two readings of the meter: a few microseconds'. Most steps never read it.
const SLICE: u64 = 64;
/// The same for a job that shares a [`Pool`], which is slower to reach.
const POOLED_SLICE: u64 = 1024;
/// The work between two looks for an interruption: about a millisecond's.
const WORK_BETWEEN_QUESTIONS: u64 = 1 << 14;

/// What one operation may still use.
///
/// Spending is one subtraction from a slice. When that runs out, the budget reads the [meter], and
/// so also pays for all that containers have reported there. It then answers to its own limits, and
/// to those of the [call] that it is part of.
pub(crate) struct Budget {
    /// What is left of `slice`. The difference is not yet on the meter.
    at_hand: u64,
    slice: u64,
    /// As of `last_reading`.
    left: Usage,
    last_reading: Option<Usage>,
    /// The meter's work at the last look for an interruption.
    last_question: Option<i64>,
    /// What the jobs of [`Budget::in_parallel`] share, in place of `left`.
    pool: Option<Arc<Pool>>,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// A part of a compile. The call bounds them all together.
    Compile,
    Prefill,
    /// The part of compiling that is done again while decoding.
    Restart,
    Step,
    /// A step that gives up rather than scan many tokens.
    Brief,
    Unlimited,
}

impl Purpose {
    fn is_interruptible(self) -> bool {
        matches!(self, Self::Compile | Self::Prefill)
    }

    fn limit(self) -> WorkLimit {
        if matches!(self, Self::Step | Self::Brief) { WorkLimit::Step } else { WorkLimit::Compile }
    }
}

impl Budget {
    #[inline]
    pub(super) fn new(left: Usage, purpose: Purpose) -> Self {
        let slice = if purpose.is_interruptible() { 0 } else { SLICE.min(left.work as u64) };
        Self {
            at_hand: slice,
            slice,
            left,
            last_reading: None,
            last_question: None,
            pool: None,
            purpose,
        }
    }

    /// For work that no caller's input decides.
    pub fn unlimited() -> Self {
        Self::new(Usage::new(u64::MAX, usize::MAX), Purpose::Unlimited)
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<()> {
        match self.at_hand.checked_sub(work as u64) {
            Some(rest) => self.at_hand = rest,
            None => _ = self.settle(work as u64, 0)?,
        }
        Ok(())
    }

    /// Counts work that is already done. Only the next [`spend`](Self::spend) fails for it, so that
    /// its result is kept.
    pub fn deduct(&mut self, work: usize) {
        self.slice += (work as u64).saturating_sub(self.at_hand);
        self.at_hand = self.at_hand.saturating_sub(work as u64);
    }

    /// For a loop whose work is all on the meter.
    pub fn check(&mut self) -> Result<()> {
        self.settle(0, 0).map(drop)
    }

    /// Comes before work that cannot be stopped, and that may take this much memory.
    #[inline]
    pub fn ensure_room(&mut self, bytes: usize) -> Result<()> {
        /// No more than a slice of other work can take.
        const NEGLIGIBLE: usize = 1 << 14;
        if bytes <= NEGLIGIBLE { Ok(()) } else { self.settle(0, bytes).map(drop) }
    }

    /// Comes before a scan of many tokens.
    pub fn begin_lengthy(&self) -> Result<()> {
        match self.purpose {
            Purpose::Brief => WorkLimit::Step.admit(Usage { work: -1, bytes: 0 }),
            _ => Ok(()),
        }
    }

    /// Runs jobs on all cores, which share what is left. When one fails, nothing is left for the others.
    pub fn in_parallel<T: Send>(
        &mut self,
        jobs: Vec<T>,
        work: impl Fn(T, &mut Self) -> Result<()> + Sync,
    ) -> Result<()> {
        let before = self.settle(0, 0)?;
        let pool = Arc::new(Pool { work: before.work.into(), bytes: before.bytes.into() });
        let run = |job| {
            let mut own = Self::new(before, self.purpose);
            (own.pool, own.last_reading) = (Some(Arc::clone(&pool)), Some(meter::reading()));
            work(job, &mut own)?;
            own.check()
        };
        let result = util::in_parallel(jobs, |job| {
            call::apart(|| run(job)).inspect_err(|_| pool.work.store(-1, Relaxed))
        });
        meter::add(before - pool.take(Usage::NONE));
        result
    }

    /// Spends `work`, reads the meter and takes a new slice. Returns what is left, and fails unless
    /// that has `room` for so many more bytes.
    #[cold]
    fn settle(&mut self, work: u64, room: usize) -> Result<Usage> {
        let spent = Usage::new(self.take_unreported().saturating_add(work), 0);
        let reading = meter::add(spent);
        let used = match self.last_reading.replace(reading) {
            // A builder that a caller keeps can see other calls, and other threads' meters.
            Some(last) if self.purpose != Purpose::Compile => reading - last,
            _ => spent,
        };
        self.left = self.pool.as_ref().map_or(self.left - used, |pool| pool.take(used));

        let wanted = Usage::new(0, room);
        let mut left = self.left - wanted;
        if self.purpose != Purpose::Unlimited {
            self.purpose.limit().admit(left)?;
            left = call::left_at(reading + wanted)?.map_or(left, |of_call| of_call.min(left));
        }
        if self.purpose.is_interruptible() {
            self.look_for_interruption(reading.work)?;
        }
        self.slice = (left.work as u64).min(if self.pool.is_some() { POOLED_SLICE } else { SLICE });
        self.at_hand = self.slice;
        Ok(left)
    }

    fn look_for_interruption(&mut self, work: i64) -> Result<()> {
        if self.last_question.is_none_or(|last| work.abs_diff(last) >= WORK_BETWEEN_QUESTIONS) {
            interrupt::check()?;
            self.last_question = Some(work);
        }
        Ok(())
    }

    /// Ends the slice, and returns what was spent of it.
    #[inline]
    fn take_unreported(&mut self) -> u64 {
        std::mem::take(&mut self.slice) - std::mem::take(&mut self.at_hand)
    }
}

/// A copy is for another part of the same compile.
impl Clone for Budget {
    fn clone(&self) -> Self {
        Self { at_hand: 0, slice: 0, pool: self.pool.clone(), ..*self }
    }
}

impl Drop for Budget {
    #[inline]
    fn drop(&mut self) {
        if let unreported @ 1.. = self.take_unreported() {
            meter::work(unreported as usize);
        }
    }
}

/// What is left for some jobs on several threads.
struct Pool {
    work: AtomicI64,
    bytes: AtomicI64,
}

impl Pool {
    /// Returns what is then left.
    fn take(&self, used: Usage) -> Usage {
        let work = self.work.fetch_sub(used.work, Relaxed);
        Usage { work, bytes: self.bytes.fetch_sub(used.bytes, Relaxed) } - used
    }
}

#[cfg(test)]
mod tests {
    use crate::limits::Limits;
    use crate::util::{Held, Metered};

    #[track_caller]
    fn assert_passes<T>(result: crate::Result<T>, limit: &str) {
        assert!(result.err().expect("a limit is passed").message().contains(limit));
    }

    #[test]
    fn all_the_budgets_of_a_compile_are_one() {
        let limits = Limits { compile_work: 1000, ..Limits::default() };
        let call = limits.begin_compile();
        limits.compile_budget().spend(600).unwrap();
        let _inner = limits.begin_compile();
        assert_passes(limits.compile_budget().spend(600), "compile_work");
        drop(call);
        limits.compile_budget().spend(600).unwrap();
    }

    #[test]
    fn a_loop_pays_for_the_containers_that_it_fills() {
        let limits = Limits { call_bytes: 1 << 20, ..Limits::default() };
        let (mut budget, mut list) = (limits.step_budget(), Metered::<Vec<u64>>::default());
        let fill = |item| budget.spend(1).map(|()| list.push(item));
        assert_passes((0..1 << 20).try_for_each(fill), "call_bytes");
        assert!((1 << 19..1 << 20).contains(&size_of_val(&list[..])));
    }

    #[test]
    fn memory_that_is_given_back_can_be_taken_again() {
        let limits = Limits { call_bytes: 1 << 20, ..Limits::default() };
        let (_call, mut budget) = (limits.begin_compile(), limits.compile_budget());
        let held = Held::new(400_000);
        assert_passes(budget.ensure_room(400_000), "call_bytes");
        drop(held);
        budget.ensure_room(400_000).unwrap();
    }

    #[test]
    fn a_call_pays_for_its_other_threads() {
        let limits = Limits { compile_work: 100_000, nesting: 1000, ..Limits::default() };
        let _call = limits.begin_compile();
        limits.with_stack(0, || limits.compile_budget().spend(40_000)).unwrap();
        let mut ahead = limits.prefill_budget(u64::MAX);
        ahead.in_parallel(vec![10_000; 4], |work, budget| budget.spend(work)).unwrap();
        limits.compile_budget().spend(19_000).unwrap();
        assert_passes(limits.compile_budget().spend(2000), "compile_work");
    }
}
