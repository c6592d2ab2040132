//! Whether a bare key or item that is due, or follows a seen one so far, can still become a new one.

use super::reader::{BareReader, ByteOutcome};
use crate::error::Result;
use crate::limits::Budget;
use crate::parser::{Branch, Branches, Parser};
use crate::sequence::distinct::search::WORK_PER_PROBE;
use crate::sequence::distinct::word::WHITE_SPACE;

/// Tries bytes until one leaves all that were seen, so it takes no longer than those are together.
/// Special tokens need no trying, since each can be spelled.
pub(crate) fn can_get_clear(
    parser: &Parser,
    branches: &[Branch],
    reader: &BareReader,
    budget: &mut Budget,
) -> Result<bool> {
    if branches.is_empty() || reader.is_clear() {
        return Ok(!branches.is_empty());
    }
    let mut pending = vec![(branches.iter().cloned().collect::<Branches>(), reader.clone())];
    while let Some((branches, reader)) = pending.pop() {
        if parser.is_accepting(&branches) {
            return Ok(true);
        }
        // White space outside a string changes no value, so it is tried only where nothing else fits.
        let is_idle = |byte: &u8| reader.skips_space() && WHITE_SPACE.contains(byte);
        let bytes = parser.possible_bytes(&branches, budget)?;
        let mut has_fitted = false;
        for byte in bytes.iter().filter(|it| !is_idle(it)).chain(bytes.iter().filter(is_idle)) {
            if has_fitted && is_idle(&byte) {
                break;
            }
            budget.spend(WORK_PER_PROBE)?;
            let (mut branches, mut reader) = (branches.clone(), reader.clone());
            parser.advance(&mut branches, byte, false, budget)?;
            if branches.is_empty() {
                continue;
            }
            has_fitted = true;
            match reader.read(byte) {
                ByteOutcome::Wrong => {}
                ByteOutcome::GoesOn if !reader.is_clear() => pending.push((branches, reader)),
                ByteOutcome::GoesOn | ByteOutcome::Done => return Ok(true),
            }
        }
    }
    Ok(false)
}
