//! Masks as inference servers use them: a batch at a time, and applied to logits.

use std::sync::Arc;

use crate::values::{as_items, to_usize};
use crate::{ConstraintState, Error, ErrorCode, PackedMask, Result, contain};

pub fn fill_masks(
    states: Vec<Option<Arc<ConstraintState>>>,
    bitmask: &mut [u8],
    row_words: u64,
) -> Result<()> {
    // With copies no lock is held, so a state may come twice, or be used by another thread meanwhile.
    let copies: Vec<_> = states.iter().map(|state| state.as_ref().map(|it| it.core())).collect();
    let states: Vec<_> = copies.iter().map(Option::as_ref).collect();
    let (masks, row_words) = (as_items(bitmask, "bitmask")?, to_usize(row_words));
    match contain(|| Ok(glrmask::fill_masks(&states, masks, row_words)?)) {
        Err(error) if error.code() == ErrorCode::Panic => {
            let rows = masks.chunks_mut(row_words.max(1)).take(states.len());
            fill_singly(rows, |index, row| match states[index] {
                Some(state) => Ok(state.fill_mask(row)?),
                None => Ok(glrmask::fill_masks(&[None], row, row_words)?),
            })
        }
        result => result,
    }
}

/// After a panic, finds the rows that cause one, so that the others are not lost with them.
#[cold]
fn fill_singly<'a>(
    rows: impl Iterator<Item = &'a mut [u32]>,
    fill: impl Fn(usize, &mut [u32]) -> Result<()>,
) -> Result<()> {
    let (mut first_cause, mut failed) = (None, Vec::new());
    for (index, row) in rows.enumerate() {
        if let Err(cause) = contain(|| fill(index, row)) {
            row.fill(0);
            first_cause.get_or_insert(cause);
            failed.push(index as u64);
        }
    }
    first_cause.map_or(Ok(()), |cause| Err(cause.in_rows(failed)))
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

#[cfg(test)]
mod tests {
    use super::*;

    /// No input is known to make a mask panic, so the rows are filled by a function that does.
    #[test]
    fn a_row_that_panics_allows_nothing_and_spares_the_others() {
        let mut masks = [7; 4];
        let error = fill_singly(masks.chunks_mut(1), |index, row| {
            row.fill(1);
            assert!(index.is_multiple_of(2), "odd");
            Ok(())
        });
        let error = error.unwrap_err();
        assert_eq!((masks, error.rows()), ([1, 0, 1, 0], vec![1, 3]));
        assert_eq!(error.to_string(), "in row 1: a fault in glrmask: odd");
    }
}
