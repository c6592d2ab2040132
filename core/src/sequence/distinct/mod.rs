//! Values that must differ: the keys of a JSON object, and the items under `uniqueItems`.
//!
//! The grammar only marks where this matters, with [roles](crate::grammar::Role). A [`Ledger`] reads
//! the text beside the parser, and keeps the values of each such container that is still open. When a
//! value ends that is already there, the parser is told not to begin the colon, comma or bracket that
//! would follow it. That ends the readings that needed it to differ, and leaves any others.
//!
//! That alone would let a text run into a dead end, such as `["red", "r` when the items are colours.
//! So a text counts as live only if it can get to where the ledger is *clear*: no value that is being
//! written can still become a repeat. Most text is clear already, and for the rest [`search`] looks.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`word`] | One spelling for each value, so that `"a"` and `"\u0061"` are the same |
//! | [`seen`] | A persistent set of such words |
//! | [`reader`], [`ledger`] | Follow the JSON, and keep a set for each open container |
//! | [`outlook`] | Whether one lexeme can still become a new word |
//! | [`search`] | Whether a text can get clear |
//! | [`walk`], [`suspects`] | The few tokens for which a mask has to ask that |
//! | [`bare`] | All of that for arguments that are not JSON |

pub(super) mod bare;
mod container;
mod ledger;
mod outlook;
mod reader;
mod search;
mod seen;
mod suspects;
mod walk;
mod word;

pub(super) use ledger::Ledger;
pub(super) use search::Probe;
pub(super) use suspects::Suspects;

use search::Verdicts;

use crate::error::Result;
use crate::limits::Budget;
use crate::mask::{Allowed, Engine};
use crate::parser::Branch;

/// Takes out of `allowed` the tokens after which every way to go on repeats a key or an item.
///
/// Either the value to blame began before the token, and [`walk`] finds it. Or it follows a comma in
/// the token, which makes that token one of the `suspects`.
#[inline]
pub(super) fn veto(
    engine: &Engine,
    branches: &[Branch],
    ledger: &Ledger,
    suspects: &Suspects,
    allowed: &mut Allowed,
    budget: &mut Budget,
) -> Result<()> {
    let suspects = suspects.among(allowed, ledger);
    if suspects.is_empty() && ledger.is_clear() {
        return Ok(());
    }
    let probe = Probe { branches: branches.iter().cloned().collect(), ledger: ledger.clone() };
    let mut vetoed = walk::dead_tokens(engine, &probe, budget)?;
    let mut verdicts = Verdicts::default();
    for token in suspects {
        let bytes = engine.vocab.bytes_of(token).unwrap_or_default();
        let after = probe.after(&engine.parser, bytes, budget)?;
        if !verdicts.is_live(after, &engine.parser, budget)? {
            vetoed.push(token);
        }
    }
    allowed.veto(vetoed);
    Ok(())
}
