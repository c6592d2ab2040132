//! The transitions that are known of one state. Threads read and add them without a lock.

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::LexState;

/// The first transition that was found. Most states are left once, by one byte, and never need the
/// kilobyte of [`Targets`].
///
/// It is one word, so that it is set at once: the first byte, the last, and in the upper half the target.
pub(super) struct FirstEdge(AtomicU64);

impl FirstEdge {
    /// From byte 1 to byte 0, which is no bytes.
    const UNSET: u64 = 1;

    pub fn new() -> Self {
        Self(AtomicU64::new(Self::UNSET))
    }

    #[inline]
    pub fn target(&self, byte: u8) -> Option<LexState> {
        let [first, last, _, _, target @ ..] = self.0.load(Acquire).to_le_bytes();
        (first..=last).contains(&byte).then_some(LexState(u32::from_le_bytes(target)))
    }

    /// Returns false if it was set already.
    pub fn set(&self, bytes: &RangeInclusive<u8>, target: LexState) -> bool {
        let [a, b, c, d] = target.0.to_le_bytes();
        let edge = u64::from_le_bytes([*bytes.start(), *bytes.end(), 0, 0, a, b, c, d]);
        self.0.compare_exchange(Self::UNSET, edge, Release, Relaxed).is_ok()
    }
}

/// The target for each byte, once it is found.
pub(super) struct Targets([AtomicU32; 256]);

impl Targets {
    const UNSET: u32 = u32::MAX;

    pub fn new() -> Self {
        Self([const { AtomicU32::new(Self::UNSET) }; 256])
    }

    #[inline]
    pub fn get(&self, byte: u8) -> Option<LexState> {
        let target = self.0[usize::from(byte)].load(Acquire);
        (target != Self::UNSET).then_some(LexState(target))
    }

    pub fn set(&self, bytes: &RangeInclusive<u8>, target: LexState) {
        let cells = &self.0[usize::from(*bytes.start())..=usize::from(*bytes.end())];
        cells.iter().for_each(|cell| cell.store(target.0, Release));
    }
}
