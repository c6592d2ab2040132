//! Masks as inference servers use them: a batch at a time, and applied to logits.

use std::convert::Infallible;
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
/// If there are too few rows, or they are too short for a vocabulary. Then nothing is written.
///
/// If some rows fail: a state passes its work limit, or has an exact token or an end token past the
/// end of its row. [`Error::rows`] then lists them all, and the kind and the cause are those of the
/// first. They allow nothing and every other row is right, so only their requests need be dropped.
pub fn fill_masks(
    states: &[Option<&ConstraintState>],
    masks: &mut [u32],
    row_words: usize,
) -> Result<()> {
    ensure_room(states, masks, row_words)?;
    let (mut unfilled, mut rest) = (Vec::new(), masks);
    for (index, state) in states.iter().enumerate() {
        let words = rest.split_off_mut(..row_words).expect("there is room for every row");
        match state {
            None => words.fill(u32::MAX),
            Some(state) if state.try_fill_mask(words) == Ok(true) => {}
            Some(state) => unfilled.push(Row { index, state, words, failure: None }),
        }
    }
    let Ok(()) = in_parallel(unfilled.iter_mut().collect(), Row::fill);
    let mut failures = unfilled.into_iter().filter_map(|row| Some((row.index, row.failure?)));
    let Some((first, cause)) = failures.next() else { return Ok(()) };
    Err(cause.in_rows([first].into_iter().chain(failures.map(|(index, _)| index)).collect()))
}

/// Refuses an array that is wrong whatever the requests are.
fn ensure_room(states: &[Option<&ConstraintState>], masks: &[u32], row_words: usize) -> Result<()> {
    let extents = states.iter().flatten().map(|state| state.constraint().vocab().extent());
    let needed = extents.max().unwrap_or(0).div_ceil(32) as usize;
    if row_words < needed || states.len().checked_mul(row_words).is_none_or(|all| all > masks.len())
    {
        let (rows, count) = (masks.len().checked_div(row_words).unwrap_or(0), states.len());
        let message = format!(
            "the masks are {rows} rows of {row_words} words, but {count} rows of {needed} are needed"
        );
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    Ok(())
}

/// A row that a brief attempt did not fill.
struct Row<'a> {
    index: usize,
    state: &'a ConstraintState,
    words: &'a mut [u32],
    failure: Option<Error>,
}

impl Row<'_> {
    /// Keeps a failure to itself, since one that was returned would stop the other rows.
    fn fill(&mut self) -> Result<(), Infallible> {
        self.failure = self.state.fill_mask(self.words).err();
        if self.failure.is_some() {
            self.words.fill(0);
        }
        Ok(())
    }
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
