//! One sequence being decoded.

use std::fmt;

use super::Constraint;
use super::constraint::Parse;
use crate::error::{Error, ErrorKind, Result};
use crate::vocab::TokenId;

/// Where one sequence stands under a [`Constraint`].
///
/// A clone is an independent snapshot, and its cost does not depend on the length of the sequence.
#[derive(Clone)]
pub struct ConstraintState {
    constraint: Constraint,
    parse: Parse,
    /// The number of bytes committed.
    offset: u64,
}

impl ConstraintState {
    pub(super) fn new(constraint: Constraint, parse: Parse) -> Self {
        Self { constraint, parse, offset: 0 }
    }

    /// The constraint that this state was started from.
    pub fn constraint(&self) -> &Constraint {
        &self.constraint
    }

    /// Writes the tokens that may come next: token `t` is bit `t % 32` of word `t / 32`. Words past
    /// [`Constraint::mask_len`] are zeroed.
    ///
    /// # Errors
    ///
    /// If `mask` is too short, or the work limit is passed. Either way `mask` is unchanged.
    pub fn fill_mask(&self, mask: &mut [u32]) -> Result<()> {
        let needed = self.constraint.mask_len();
        if mask.len() < needed {
            let message = format!("the mask has {} words, but {needed} are needed", mask.len());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let budget = &mut self.constraint.limits().step_budget();
        self.parse.engine.fill_mask(&self.parse.branches, mask, budget)
    }

    /// Writes the tokens that may come next, as one flag for each ID. Flags past
    /// [`Constraint::extent`] are cleared.
    ///
    /// # Errors
    ///
    /// If `flags` is too short, or the work limit is passed. Either way `flags` is unchanged.
    pub fn fill_flags(&self, flags: &mut [bool]) -> Result<()> {
        let needed = self.constraint.extent();
        if (flags.len() as u64) < needed {
            let message =
                format!("the mask's size is {}, but token IDs need {needed}", flags.len());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let mut mask = vec![0; flags.len().div_ceil(32)];
        self.fill_mask(&mut mask)?;
        let unpack = |word: u32| word.to_le_bytes().map(|byte| BITS[usize::from(byte)]);
        let (whole, tail) = flags.as_chunks_mut::<32>();
        for (flags, &word) in whole.iter_mut().zip(&mask) {
            flags.copy_from_slice(unpack(word).as_flattened());
        }
        if let Some(&word) = mask.get(whole.len()) {
            tail.copy_from_slice(&unpack(word).as_flattened()[..tail.len()]);
        }
        Ok(())
    }

    /// Appends a token to the sequence.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Rejected`] if the mask forbids the token; the state is then rejected for good.
    /// [`ErrorKind::UnknownToken`] and [`ErrorKind::Limit`] leave the state as it was.
    pub fn commit_token(&mut self, token: TokenId) -> Result<()> {
        let Some(bytes) = self.constraint.vocab().bytes_of(token) else {
            let message = format!("token {token} is not in the vocabulary");
            return Err(Error::new(ErrorKind::UnknownToken, message));
        };
        self.ensure_live()?;
        if !bytes.is_empty() && self.parse.read(bytes, &self.constraint)? {
            self.offset += bytes.len() as u64;
            return Ok(());
        }
        self.parse.branches.clear();
        let (spelling, offset) = (bytes.escape_ascii(), self.offset);
        let message = format!("token {token} (\"{spelling}\") is not allowed at byte {offset}");
        Err(Error::new(ErrorKind::Rejected, message))
    }

    /// Appends bytes to the sequence, however they would be tokenised. No bytes change nothing.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Rejected`] if the grammar forbids the bytes; the state is then rejected for
    /// good. [`ErrorKind::Limit`] leaves the state as it was.
    pub fn commit_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.ensure_live()?;
        // Each byte is a step of its own, so that the limits hold however long the text is.
        let mut parse = self.parse.clone();
        for (offset, byte) in (self.offset..).zip(bytes) {
            if !parse.read(&[*byte], &self.constraint)? {
                self.parse.branches.clear();
                let message =
                    format!("\"{}\" is not allowed at byte {offset}", byte.escape_ascii());
                return Err(Error::new(ErrorKind::Rejected, message));
            }
        }
        self.parse = parse;
        self.offset += bytes.len() as u64;
        Ok(())
    }

    /// Whether the sequence may end here. More tokens may be allowed all the same.
    pub fn is_accepting(&self) -> bool {
        self.parse.engine.parser.is_accepting(&self.parse.branches)
    }

    /// Whether something forbidden was committed. The mask is then empty, and every commit fails.
    pub fn is_rejected(&self) -> bool {
        self.parse.branches.is_empty()
    }

    fn ensure_live(&self) -> Result<()> {
        if self.is_rejected() {
            return Err(Error::new(ErrorKind::Rejected, "an earlier commit rejected this state"));
        }
        Ok(())
    }
}

/// Each byte's bits as flags, lowest first.
static BITS: [[bool; 8]; 256] = {
    let mut table = [[false; 8]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        table[index / 8][index % 8] = (index / 8) >> (index % 8) & 1 != 0;
        index += 1;
    }
    table
};

impl fmt::Debug for ConstraintState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConstraintState")
            .field("offset", &self.offset)
            .field("accepting", &self.is_accepting())
            .field("rejected", &self.is_rejected())
            .finish_non_exhaustive()
    }
}
