//! Bounds on the time and memory that a grammar may cost.

use std::sync::{Mutex, PoisonError};

use crate::error::{Error, ErrorKind, Result};
use crate::util;

/// Bounds on the time and memory that a grammar may cost.
///
/// Passing a work limit is an error of kind [`ErrorKind::Limit`], never a wrong mask. Work is
/// counted in steps of roughly 10 to 100 nanoseconds, so the outcome does not depend on the load of
/// the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The longest source, in bytes.
    pub source_bytes: usize,
    /// The deepest nesting in a source.
    pub nesting: usize,
    /// The most work that any one phase of a compilation may do.
    pub compile_work: u64,
    /// The most work that one mask or one commit may do.
    pub step_work: u64,
    /// The size at which a constraint drops its lazily built tables and starts them afresh.
    pub cache_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_bytes: 16 << 20,
            nesting: 256,
            compile_work: 20_000_000,
            step_work: 20_000_000,
            cache_bytes: 64 << 20,
        }
    }
}

impl Limits {
    /// The source without its byte-order mark, if it is not too long.
    pub(crate) fn admit_source<'a>(&self, source: &'a str) -> Result<&'a str> {
        self.admit_length(source.len())?;
        Ok(source.strip_prefix('\u{FEFF}').unwrap_or(source))
    }

    pub(crate) fn admit_length(&self, length: usize) -> Result<()> {
        if length > self.source_bytes {
            let limit = self.source_bytes;
            let cause = format!("the source has {length} bytes, and the limit is {limit}");
            return Err(passed("source_bytes", &cause));
        }
        Ok(())
    }

    pub(crate) fn admit_depth(&self, depth: usize) -> Result<()> {
        if depth > self.nesting {
            let cause =
                format!("this is nested more deeply than the nesting limit of {}", self.nesting);
            return Err(passed("nesting", &cause));
        }
        Ok(())
    }

    pub(crate) fn compile_budget(&self) -> Budget {
        Budget { left: self.compile_work, limit: "compile_work", scans: Scans::Free }
    }

    pub(crate) fn step_budget(&self) -> Budget {
        Budget { left: self.step_work, limit: "step_work", scans: Scans::Free }
    }

    /// For an attempt that is to give up after some tens of microseconds.
    pub(crate) fn brief_budget(&self) -> Budget {
        Budget { left: self.step_work.min(2000), scans: Scans::Refused, ..self.step_budget() }
    }

    /// For work done ahead, which is to stop after `most`, or else at the limit for compiling.
    pub(crate) fn prefill_budget(&self, most: u64) -> Budget {
        Budget { left: self.compile_work.min(most), scans: Scans::Counted, ..self.compile_budget() }
    }
}

/// What is left of a work limit during one operation.
#[derive(Clone)]
pub(crate) struct Budget {
    left: u64,
    limit: &'static str,
    scans: Scans,
}

/// What a walk over the vocabulary means to a budget. It is long, but the vocabulary bounds it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scans {
    /// Whether it is needed depends on the cache, which must not decide if a limit is passed.
    Free,
    Counted,
    Refused,
}

impl Budget {
    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.left = self.left.checked_sub(work as u64).ok_or_else(|| self.exhausted())?;
        Ok(())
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
            let mut own = lock().clone();
            let before = own.left;
            let result = work(job, &mut own);
            lock().spend((before - own.left) as usize).and(result)
        })
    }

    /// Comes before a scan of many tokens.
    pub fn begin_lengthy(&self) -> Result<()> {
        if self.scans == Scans::Refused { Err(self.exhausted()) } else { Ok(()) }
    }

    /// Comes after a scan that visited this many nodes. It does not fail, so the result is kept.
    pub fn end_scan(&mut self, nodes: usize) {
        if self.scans == Scans::Counted {
            self.left = self.left.saturating_sub(nodes as u64 / 4);
        }
    }

    #[cold]
    fn exhausted(&self) -> Error {
        passed(self.limit, "the grammar needs more work than the limit allows")
    }
}

fn passed(limit: &str, cause: &str) -> Error {
    Error::new(ErrorKind::Limit, format!("{cause}; raise {limit} in the limits option"))
}
