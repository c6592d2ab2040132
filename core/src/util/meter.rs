//! The meter: the work that this thread has done, and the memory that it holds.
//!
//! Terms, tables and [`Metered`](super::Metered) containers report here as they are made, grow and
//! are dropped, so the code that uses them need not. Reporting cannot fail. The limits are enforced
//! by budgets, which read the meter every few microseconds.
//!
//! Only the difference between two readings on one thread means anything. So it does no harm that a
//! thread drops what another made.

use std::cell::Cell;
use std::ops::{Add, Sub};

thread_local! {
    static METER: Cell<Usage> = const { Cell::new(Usage::NONE) };
}

/// An amount of work and of memory, or a reading of the meter. The sums wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Usage {
    pub work: i64,
    pub bytes: i64,
}

impl Usage {
    pub const NONE: Self = Self { work: 0, bytes: 0 };

    /// An amount past any that can be reached is cut down, so that a few can be added.
    #[inline]
    pub fn new(work: u64, bytes: usize) -> Self {
        const BOUNDLESS: u64 = 1 << 56;
        Self { work: work.min(BOUNDLESS) as i64, bytes: (bytes as u64).min(BOUNDLESS) as i64 }
    }

    /// The less of each amount.
    pub fn min(self, other: Self) -> Self {
        Self { work: self.work.min(other.work), bytes: self.bytes.min(other.bytes) }
    }
}

impl Add for Usage {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            work: self.work.wrapping_add(other.work),
            bytes: self.bytes.wrapping_add(other.bytes),
        }
    }
}

impl Sub for Usage {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self {
            work: self.work.wrapping_sub(other.work),
            bytes: self.bytes.wrapping_sub(other.bytes),
        }
    }
}

#[inline]
pub(crate) fn reading() -> Usage {
    METER.get()
}

/// For a thread that takes over a call, or goes back to one.
pub(crate) fn set(reading: Usage) {
    METER.set(reading);
}

/// Returns the new reading.
#[inline]
pub(crate) fn add(usage: Usage) -> Usage {
    METER.with(|meter| {
        meter.set(meter.get() + usage);
        meter.get()
    })
}

/// Counts work where there is no budget at hand. The next budget to read the meter pays for it.
#[inline]
pub(crate) fn work(units: usize) {
    add(Usage { work: units as i64, bytes: 0 });
}

/// Counts memory until it is [released](release), or else for the rest of the call.
#[inline]
pub(crate) fn hold(bytes: usize) {
    add(Usage { work: 0, bytes: bytes as i64 });
}

#[inline]
pub(crate) fn release(bytes: usize) {
    add(Usage { work: 0, bytes: -(bytes as i64) });
}

/// What the allocator takes for a block of this size: it keeps the size, and rounds up.
#[inline]
pub(crate) const fn block(bytes: usize) -> usize {
    if bytes == 0 { 0 } else { (bytes + size_of::<usize>()).next_multiple_of(32) }
}

/// Memory that is on the meter until this is dropped.
#[derive(Debug, Default)]
pub(crate) struct Held(usize);

impl Held {
    #[inline]
    pub fn new(bytes: usize) -> Self {
        hold(bytes);
        Self(bytes)
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.0
    }

    #[inline]
    pub fn add(&mut self, bytes: usize) {
        hold(bytes);
        self.0 += bytes;
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        if self.0 > 0 {
            release(self.0);
        }
    }
}
