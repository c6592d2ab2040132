//! The limits on one call of the library as a whole.
//!
//! They are kept by the thread, beside its [meter]. Every [`Budget`](super::Budget) that is made
//! during the call answers to them, so no phase, child grammar or step can start afresh.

use std::cell::Cell;

use super::passed;
use crate::error::Result;
use crate::util::meter::{self, Usage};

/// The least that a step takes.
const WORK_PER_STEP: u64 = 2;

thread_local! {
    static CEILING: Cell<Option<Ceiling>> = const { Cell::new(None) };
}

/// The field of [`Limits`](super::Limits) that some work answers to.
#[derive(Clone, Copy)]
pub(super) enum WorkLimit {
    Compile,
    Step,
}

impl WorkLimit {
    /// Fails if less than nothing is `left`.
    #[inline]
    pub fn admit(self, left: Usage) -> Result<()> {
        if left.work >= 0 && left.bytes >= 0 { Ok(()) } else { self.refuse(left) }
    }

    #[cold]
    fn refuse(self, left: Usage) -> Result<()> {
        let more_work = "the grammar needs more work than the limit allows";
        Err(match self {
            _ if left.work >= 0 => {
                passed("call_bytes", "the grammar needs more memory than the limit allows")
            }
            Self::Compile => passed("compile_work", more_work),
            Self::Step => passed("step_work", more_work),
        })
    }
}

/// The highest reading of the meter that a call may reach.
#[derive(Clone, Copy)]
struct Ceiling {
    reading: Usage,
    limit: WorkLimit,
}

/// A call that is under way, until this is dropped. One that begins inside another is part of it.
#[must_use = "the call ends when this is dropped"]
pub(crate) struct Call {
    ceiling: Ceiling,
    is_outermost: bool,
}

impl Call {
    #[inline]
    pub(super) fn begin(allowed: Usage, limit: WorkLimit) -> Self {
        CEILING.with(|cell| {
            let outer = cell.get();
            let ceiling = outer.unwrap_or(Ceiling { reading: meter::reading() + allowed, limit });
            cell.set(Some(ceiling));
            Self { ceiling, is_outermost: outer.is_none() }
        })
    }

    /// For a loop of steps, each of which may be too short to read the meter.
    #[inline]
    pub fn count_step(&self) -> Result<()> {
        self.ceiling.limit.admit(self.ceiling.reading - meter::add(Usage::new(WORK_PER_STEP, 0)))
    }
}

impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        if self.is_outermost {
            CEILING.set(None);
        }
    }
}

/// What the call under way has left at a reading of the meter, if there is a call. Fails if that
/// is less than nothing.
pub(super) fn left_at(reading: Usage) -> Result<Option<Usage>> {
    let Some(ceiling) = CEILING.get() else { return Ok(None) };
    let left = ceiling.reading - reading;
    ceiling.limit.admit(left).map(|()| Some(left))
}

/// Where a thread's call stands, so that it can be put aside or moved to another thread.
#[derive(Clone, Copy)]
pub(super) struct Account {
    reading: Usage,
    ceiling: Option<Ceiling>,
}

impl Account {
    pub fn of_this_thread() -> Self {
        Self { reading: meter::reading(), ceiling: CEILING.get() }
    }

    pub fn take_up(self) {
        meter::set(self.reading);
        CEILING.set(self.ceiling);
    }
}

/// Runs `work` as no part of the call under way, which neither limits it nor pays for it.
pub(super) fn apart<T>(work: impl FnOnce() -> T) -> T {
    struct Resume(Account);

    impl Drop for Resume {
        fn drop(&mut self) {
            self.0.take_up();
        }
    }

    let _resume = Resume(Account::of_this_thread());
    CEILING.set(None);
    work()
}
