//! Masks as inference servers use them: a batch at a time, and applied to logits.

use std::hint::select_unpredictable;

use super::ConstraintState;
use crate::error::{Error, ErrorKind, Result};
use crate::util::in_parallel;

/// Fills one row of `masks` for each state. Rows are `row_words` long, and any left over are not
/// touched. `None` is a sequence with no constraint: its row allows everything. The masks that need
/// lengthy work are made in parallel.
///
/// # Errors
///
/// If there are too few rows or they are too short, and then nothing is written. If a state passes
/// its work limit, and then the other rows may or may not be written.
pub fn fill_masks(
    states: &[Option<&ConstraintState>],
    masks: &mut [u32],
    row_words: usize,
) -> Result<()> {
    let needed =
        states.iter().flatten().map(|state| state.constraint().mask_len()).max().unwrap_or(0);
    if row_words < needed || states.len().checked_mul(row_words).is_none_or(|all| all > masks.len())
    {
        let (rows, count) = (masks.len().checked_div(row_words).unwrap_or(0), states.len());
        let message = format!(
            "the masks are {rows} rows of {row_words} words, but {count} rows of {needed} are needed"
        );
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    let mut cold = Vec::new();
    for (state, row) in states.iter().zip(masks.chunks_mut(row_words.max(1))) {
        match state {
            None => row.fill(u32::MAX),
            Some(state) if state.try_fill_mask(row)? => {}
            Some(state) => cold.push((state, row)),
        }
    }
    in_parallel(cold, |(state, row)| state.fill_mask(row))
}

/// Sets to `forbidden` each logit whose token is not in `mask`, those past its end included.
pub fn apply_mask<T: Copy>(logits: &mut [T], mask: &[u32], forbidden: T) {
    let (within, beyond) = logits.split_at_mut(logits.len().min(mask.len() * 32));
    beyond.fill(forbidden);
    let apply = |logits: &mut [T], word: u32| {
        // A select on constant bits, with no branch, is what the compiler vectorises. Without the hint
        // it branches on 64-bit items, which takes ten times as long under a random mask.
        for (bit, logit) in logits.iter_mut().enumerate() {
            *logit = select_unpredictable(word & (1 << bit) == 0, forbidden, *logit);
        }
    };
    let (whole, tail) = within.as_chunks_mut::<32>();
    for (logits, &word) in whole.iter_mut().zip(mask) {
        match word {
            u32::MAX => {}
            0 => logits.fill(forbidden),
            _ => apply(logits, word),
        }
    }
    apply(tail, mask.get(whole.len()).copied().unwrap_or(0));
}
