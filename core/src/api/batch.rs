//! Masks as inference servers make them: a batch at a time.

use std::convert::Infallible;

use super::ConstraintState;
use crate::error::{Error, ErrorKind, Result};
use crate::util::in_parallel;

/// Starting a thread takes about 50 µs. A server's rows are out of the processor's caches at every
/// step, and take about 10 µs each even without lengthy work.
const FEWEST_ROWS_FOR_A_THREAD: usize = 32;

/// Fills one row of `masks` for each state. Rows are `row_words` long, and any left over are not
/// touched. `None` is a sequence with no constraint: its row allows everything. Large batches, and the
/// masks that need lengthy work, are made in parallel.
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
    let mut rest = masks;
    let row = |&state| {
        let words = rest.split_off_mut(..row_words).expect("there is room for every row");
        BatchRow { state, words, outcome: None }
    };
    let mut rows: Vec<_> = states.iter().map(row).collect();
    fill_briefly(&mut rows);
    let unfilled = rows.iter_mut().filter(|row| row.outcome.is_none());
    let Ok(()) = in_parallel(unfilled.collect(), BatchRow::fill);
    let mut failures =
        (0..).zip(rows).filter_map(|(index, row)| Some((index, row.outcome?.err()?)));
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

/// Fills the rows that need no lengthy work, so that each of the others can be a job of its own.
fn fill_briefly(rows: &mut [BatchRow]) {
    let jobs = (rows.len() / FEWEST_ROWS_FOR_A_THREAD).max(1);
    let rows_per_job = rows.len().div_ceil(jobs).max(1);
    let Ok(()) = in_parallel(rows.chunks_mut(rows_per_job).collect(), |rows| {
        rows.iter_mut().for_each(BatchRow::try_fill);
        Ok::<_, Infallible>(())
    });
}

struct BatchRow<'a> {
    state: Option<&'a ConstraintState>,
    words: &'a mut [u32],
    /// `None` until the row is written.
    outcome: Option<Result<()>>,
}

impl BatchRow<'_> {
    fn try_fill(&mut self) {
        match self.state {
            None => self.words.fill(u32::MAX),
            Some(state) if state.try_fill_mask(self.words) == Ok(true) => {}
            Some(_) => return,
        }
        self.outcome = Some(Ok(()));
    }

    /// Keeps a failure to itself, since one that was returned would stop the other rows.
    fn fill(&mut self) -> Result<(), Infallible> {
        let words = &mut *self.words;
        self.outcome = self.state.map(|it| it.fill_mask(words).inspect_err(|_| words.fill(0)));
        Ok(())
    }
}
