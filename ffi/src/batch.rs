//! Masks as inference servers use them: a batch at a time, and applied to logits.

use std::sync::Arc;

use crate::values::{as_items, to_usize};
use crate::{ConstraintState, Error, PackedMask, Result};

pub fn fill_masks(
    states: Vec<Option<Arc<ConstraintState>>>,
    bitmask: &mut [u8],
    row_words: u64,
) -> Result<()> {
    // With copies no lock is held, so a state may come twice, or be used by another thread meanwhile.
    let copies: Vec<_> = states.iter().map(|state| state.as_ref().map(|it| it.core())).collect();
    let states: Vec<_> = copies.iter().map(Option::as_ref).collect();
    Ok(glrmask::fill_masks(&states, as_items(bitmask, "bitmask")?, to_usize(row_words))?)
}

pub fn apply_mask(logits: &mut [u8], bitmask: PackedMask) -> Result<()> {
    overwrite(logits, &bitmask, f32::NEG_INFINITY)
}

/// A select needs no arithmetic, so an integer of the same width serves for any format of float.
pub fn overwrite_forbidden(
    logits: &mut [u8],
    bitmask: PackedMask,
    forbidden: Vec<u8>,
) -> Result<()> {
    match forbidden.len() {
        2 => overwrite::<u16>(logits, &bitmask, bytemuck::pod_read_unaligned(&forbidden)),
        4 => overwrite::<u32>(logits, &bitmask, bytemuck::pod_read_unaligned(&forbidden)),
        8 => overwrite::<u64>(logits, &bitmask, bytemuck::pod_read_unaligned(&forbidden)),
        other => Err(Error::invalid_argument(format!("a logit has 2, 4 or 8 bytes, not {other}"))),
    }
}

fn overwrite<T: bytemuck::Pod>(logits: &mut [u8], mask: &PackedMask, forbidden: T) -> Result<()> {
    glrmask::apply_mask(as_items(logits, "logits")?, &mask.0, forbidden);
    Ok(())
}
