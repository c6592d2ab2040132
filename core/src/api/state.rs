//! One sequence being decoded.

use std::fmt;

use super::constraint::Parse;
use super::markers::{Markers, Sightings};
use super::{Constraint, MarkerEvent};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Budget;
use crate::mask::Allowed;
use crate::parser::{Branches, Parser};
use crate::util::TokenRanges;
use crate::vocab::TokenId;

/// Where one sequence stands under a [`Constraint`].
///
/// A clone is an independent snapshot, and its cost does not depend on the length of the sequence.
#[derive(Clone)]
pub struct ConstraintState {
    constraint: Constraint,
    pub(super) parse: Parse,
    /// The number of bytes committed.
    offset: u64,
    /// Whether an end token has been committed.
    terminated: bool,
    markers: Markers,
}

impl ConstraintState {
    pub(super) fn new(constraint: Constraint, parse: Parse, markers: Markers) -> Self {
        Self { constraint, parse, offset: 0, terminated: false, markers }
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
        self.fill_within(mask, self.constraint.limits().step_budget())
    }

    /// Like [`fill_mask`](Self::fill_mask), but returns false and leaves `mask` alone if lengthy
    /// work has to be done first. A host that holds a lock can release it for
    /// [`warm_mask`](Self::warm_mask), and then fill the mask.
    ///
    /// # Errors
    ///
    /// If `mask` is too short.
    pub fn try_fill_mask(&self, mask: &mut [u32]) -> Result<bool> {
        match self.fill_within(mask, self.constraint.limits().brief_budget()) {
            Err(error) if error.kind() == ErrorKind::Limit => Ok(false),
            result => result.map(|()| true),
        }
    }

    /// Does the work that the next mask needs, without writing it anywhere.
    ///
    /// # Errors
    ///
    /// If the work limit is passed.
    pub fn warm_mask(&self) -> Result<()> {
        self.gather(&mut Allowed::default(), self.constraint.limits().step_budget())
    }

    fn fill_within(&self, mask: &mut [u32], budget: Budget) -> Result<()> {
        let needed = self.constraint.mask_len();
        if mask.len() < needed {
            let message = format!("the mask has {} words, but {needed} are needed", mask.len());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let mut allowed = Allowed::default();
        self.gather(&mut allowed, budget)?;
        allowed.write(mask, &self.parse.engine);
        if !self.end_tokens().is_empty() {
            let may_end = u32::from(!self.terminated && self.is_accepting());
            for id in self.end_tokens().ids() {
                let (word, bit) = (&mut mask[id as usize / 32], id % 32);
                *word = *word & !(1 << bit) | may_end << bit;
            }
        }
        Ok(())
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

    /// Appends a token to the sequence: as its bytes, as an exact token, or in both ways at once.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Rejected`] if the mask forbids the token; the state is then rejected for good.
    /// Any other error leaves the state as it was, but for its marker events.
    pub fn commit_token(&mut self, token: TokenId) -> Result<()> {
        self.markers.clear_batch();
        let (spelling, is_end) =
            (self.constraint.vocab().bytes_of(token), self.end_tokens().contains(token));
        if spelling.is_none() && !is_end && !self.constraint.knows(token) {
            let message = format!("token {token} is not in the vocabulary");
            return Err(Error::new(ErrorKind::UnknownToken, message));
        }
        self.ensure_open()?;
        if is_end {
            self.terminated = self.is_accepting();
            return if self.terminated { Ok(()) } else { Err(self.reject_token(token)) };
        }
        self.constraint.keep_within_budget(&mut self.parse)?;

        let (parser, bytes) = (&self.parse.engine.parser, spelling.unwrap_or_default());
        let (budget, end) =
            (&mut self.constraint.limits().step_budget(), self.offset + bytes.len() as u64);
        let mut branches =
            if bytes.is_empty() { Branches::new() } else { self.parse.branches.clone() };
        let mut sightings = Sightings::default();
        for (offset, &byte) in (self.offset..).zip(bytes) {
            read_byte(parser, &mut branches, &mut sightings, byte, offset, budget)?;
        }
        if !parser.cfg.token_sets().is_empty() {
            let exact = parser.read_exact(&self.parse.branches, token, budget)?;
            sightings.look(parser, &exact, end, budget)?;
            branches.extend(exact);
        }
        if branches.is_empty() {
            return Err(self.reject_token(token));
        }
        (self.parse.branches, self.offset) = (branches, end);
        self.markers.report(sightings, end);
        Ok(())
    }

    /// Appends bytes to the sequence, however they would be tokenised. They never stand for an exact
    /// token or an end token.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Rejected`] if the grammar forbids the bytes; the state is then rejected for
    /// good. Any other error leaves the state as it was, but for its marker events.
    pub fn commit_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.markers.clear_batch();
        if bytes.is_empty() && !self.terminated {
            return Ok(());
        }
        self.ensure_open()?;
        let (mut parse, mut sightings) = (self.parse.clone(), Sightings::default());
        // Each byte is a step of its own, so that the limits hold however long the text is.
        for (offset, &byte) in (self.offset..).zip(bytes) {
            if !sightings.are_pending() {
                self.constraint.keep_within_budget(&mut parse)?;
            }
            let budget = &mut self.constraint.limits().step_budget();
            read_byte(
                &parse.engine.parser,
                &mut parse.branches,
                &mut sightings,
                byte,
                offset,
                budget,
            )?;
            if parse.branches.is_empty() {
                return Err(self.reject(&format!("\"{}\"", byte.escape_ascii()), offset));
            }
        }
        (self.parse, self.offset) = (parse, self.offset + bytes.len() as u64);
        self.markers.report(sightings, self.offset);
        Ok(())
    }

    /// Whether the sequence may end here, or has ended. More tokens may be allowed all the same.
    pub fn is_accepting(&self) -> bool {
        self.parse.engine.parser.is_accepting(&self.parse.branches)
    }

    /// Whether something forbidden was committed. The mask is then empty, and every commit fails.
    pub fn is_rejected(&self) -> bool {
        self.parse.branches.is_empty()
    }

    /// Whether an end token was committed. The mask is then empty, and every commit fails.
    pub fn is_terminated(&self) -> bool {
        self.terminated
    }

    /// The markers that the last commit newly reached, or before any commit those at the start.
    /// A failed commit leaves none.
    pub fn marker_events(&self) -> &[MarkerEvent] {
        self.markers.batch()
    }

    /// Adds the tokens that may come next, were none of them end tokens.
    #[inline]
    pub(super) fn gather<'a>(
        &'a self,
        allowed: &mut Allowed<'a>,
        mut budget: Budget,
    ) -> Result<()> {
        let branches = if self.terminated { &[] } else { &self.parse.branches[..] };
        self.parse.engine.gather(branches, allowed, &mut budget)
    }

    pub(super) fn end_tokens(&self) -> &TokenRanges {
        self.constraint.end_tokens()
    }

    fn ensure_open(&self) -> Result<()> {
        if self.terminated {
            return Err(Error::new(ErrorKind::Terminated, "an end token has ended this sequence"));
        }
        if self.is_rejected() {
            return Err(Error::new(ErrorKind::Rejected, "an earlier commit rejected this state"));
        }
        Ok(())
    }

    #[cold]
    fn reject_token(&mut self, token: TokenId) -> Error {
        let what = match self.constraint.vocab().bytes_of(token) {
            _ if self.end_tokens().contains(token) => format!("the end token {token}"),
            Some(bytes) => format!("token {token} (\"{}\")", bytes.escape_ascii()),
            None => format!("token {token}"),
        };
        self.reject(&what, self.offset)
    }

    fn reject(&mut self, what: &str, offset: u64) -> Error {
        self.parse.branches.clear();
        Error::new(ErrorKind::Rejected, format!("{what} is not allowed at byte {offset}"))
    }
}

#[inline]
fn read_byte(
    parser: &Parser,
    branches: &mut Branches,
    sightings: &mut Sightings,
    byte: u8,
    offset: u64,
    budget: &mut Budget,
) -> Result<()> {
    parser.advance(branches, byte, budget)?;
    if sightings.are_pending() {
        sightings.read(parser, byte, budget)?;
    }
    sightings.look(parser, branches, offset + 1, budget)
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
            .field("terminated", &self.terminated)
            .finish_non_exhaustive()
    }
}
