//! One sequence being decoded.

use std::fmt;
use std::sync::Arc;

use super::Constraint;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Budget;
use crate::mask::Allowed;
use crate::sequence::{Commit, History, MarkerEvent, Position};
use crate::vocab::TokenId;

/// Where one sequence stands under a [`Constraint`].
///
/// A clone is an independent snapshot, and its cost does not depend on the length of the sequence.
#[derive(Clone)]
pub struct ConstraintState {
    constraint: Constraint,
    position: Position,
    history: History,
}

impl ConstraintState {
    pub(super) fn new(constraint: Constraint, position: Position) -> Self {
        Self { constraint, position, history: History::default() }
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
    /// If `mask` is too short, and then it is unchanged. If the work limit is passed, and then it
    /// allows nothing, so that an earlier step's mask cannot pass for this one's.
    pub fn fill_mask(&self, mask: &mut [u32]) -> Result<()> {
        self.ensure_fits(mask)?;
        self.fill_within(mask, self.constraint.limits().step_budget()).inspect_err(|_| mask.fill(0))
    }

    /// Like [`fill_mask`](Self::fill_mask), but returns false and leaves `mask` alone if lengthy
    /// work has to be done first. A host that holds a lock can release it for
    /// [`warm_mask`](Self::warm_mask), and then fill the mask.
    ///
    /// # Errors
    ///
    /// If `mask` is too short.
    pub fn try_fill_mask(&self, mask: &mut [u32]) -> Result<bool> {
        self.ensure_fits(mask)?;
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
        let budget = &mut self.constraint.limits().step_budget();
        self.position.gather(&mut Allowed::default(), self.constraint.context(), budget)
    }

    #[inline]
    fn ensure_fits(&self, mask: &[u32]) -> Result<()> {
        let needed = self.constraint.mask_len();
        if mask.len() < needed {
            let message = format!("the mask has {} words, but {needed} are needed", mask.len());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        Ok(())
    }

    fn fill_within(&self, mask: &mut [u32], mut budget: Budget) -> Result<()> {
        let (mut allowed, context) = (Allowed::default(), self.constraint.context());
        self.position.gather(&mut allowed, context, &mut budget)?;
        allowed.write(mask, &self.position.parse.engine);
        match context.end_tokens.is_empty() {
            true => Ok(()),
            false => self.correct_end_tokens(mask, &mut budget),
        }
    }

    /// An end token is allowed if the text is whole, or if the grammar names it and it makes the text so.
    fn correct_end_tokens(&self, mask: &mut [u32], budget: &mut Budget) -> Result<()> {
        let context = self.constraint.context();
        let may_end = !self.is_terminated() && self.is_accepting();
        for id in context.end_tokens.ids() {
            let (word, bit) = (&mut mask[id as usize / 32], id % 32);
            let grammar_allows = *word >> bit & 1 == 1;
            let is_allowed = may_end
                || (grammar_allows && self.position.finished_by(id, context, budget)?.is_some());
            *word = *word & !(1 << bit) | u32::from(is_allowed) << bit;
        }
        Ok(())
    }

    /// Writes the tokens that may come next, as one flag for each ID. Flags past
    /// [`Constraint::extent`] are cleared.
    ///
    /// # Errors
    ///
    /// If `flags` is too short, and then it is unchanged. If the work limit is passed, and then it
    /// allows nothing.
    pub fn fill_flags(&self, flags: &mut [bool]) -> Result<()> {
        let needed = self.constraint.extent();
        if (flags.len() as u64) < needed {
            let message =
                format!("the mask's size is {}, but token IDs need {needed}", flags.len());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let mut mask = vec![0; flags.len().div_ceil(32)];
        self.fill_mask(&mut mask).inspect_err(|_| flags.fill(false))?;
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
    /// [`ErrorKind::Rejected`] if the mask forbids the token; the state is then rejected until a
    /// rollback or a reset.
    /// Any other error leaves the state as it was, but for its marker events.
    pub fn commit_token(&mut self, token: TokenId) -> Result<()> {
        self.history.record(&self.position, Commit::Token(token));
        let is_taken = self.position.take_token(token, self.constraint.context());
        self.history.follow(&self.position);
        match is_taken {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.position.refuse_token(token, self.constraint.context())),
            Err(limit) => Err(self.void(limit)),
        }
    }

    /// Appends bytes to the sequence, however they would be tokenised. They never stand for an exact
    /// token or an end token, and they cost nothing of a budget.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Rejected`] if the grammar forbids the bytes, or the output could not then end within
    /// its budget; the state is then rejected until a
    /// rollback or a reset.
    /// Any other error leaves the state as it was, but for its marker events.
    pub fn commit_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.history.record(&self.position, Commit::Bytes(Arc::new(bytes.into())));
        let is_taken = self.position.take_bytes(bytes, self.constraint.context());
        self.history.follow(&self.position);
        match is_taken {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.position.refuse("the text", bytes, self.constraint.context())),
            Err(limit) => Err(self.void(limit)),
        }
    }

    /// How many of `tokens`, from the first on, could be committed. The state does not move.
    ///
    /// # Errors
    ///
    /// If the work limit is passed.
    pub fn validate_tokens(&self, tokens: &[TokenId]) -> Result<usize> {
        let mut ahead = self.position.clone();
        let call = self.constraint.limits().begin_steps();
        for (count, &token) in tokens.iter().enumerate() {
            call.count_step()?;
            if !ahead.take_token(token, self.constraint.context())? {
                return Ok(count);
            }
        }
        Ok(tokens.len())
    }

    /// Commits each of `tokens` if they all can be, and otherwise changes nothing at all.
    ///
    /// # Errors
    ///
    /// If the work limit is passed. That too changes nothing.
    pub fn try_commit_tokens(&mut self, tokens: &[TokenId]) -> Result<bool> {
        let (mut position, mut history) = (self.position.clone(), self.history.clone());
        let call = self.constraint.limits().begin_steps();
        for &token in tokens {
            call.count_step()?;
            history.record(&position, Commit::Token(token));
            if !position.take_token(token, self.constraint.context())? {
                return Ok(false);
            }
            history.follow(&position);
        }
        (self.position, self.history) = (position, history);
        Ok(true)
    }

    /// Undoes the last `count` commits. Every call of [`commit_token`](Self::commit_token) or
    /// [`commit_bytes`](Self::commit_bytes) is one, even if it failed, and so is each token that
    /// [`try_commit_tokens`](Self::try_commit_tokens) took. At least the last 65,536 are kept.
    ///
    /// Its cost does not depend on the length of the sequence, or on what the caches still hold.
    ///
    /// # Errors
    ///
    /// If not that many are kept, or the work limit is passed. The state is then unchanged.
    pub fn rollback(&mut self, count: usize) -> Result<()> {
        if count > self.history.len() {
            let message =
                format!("cannot undo {count} commits: {} are on record", self.history.len());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        if count == 0 {
            return Ok(());
        }
        let _call = self.constraint.limits().begin_steps();
        (self.position, self.history) = self.history.undo(count, self.constraint.context())?;
        Ok(())
    }

    /// Goes back to before the first commit. A budget is whole again.
    pub fn reset(&mut self) {
        let mut start = self.constraint.start();
        start.position.renew_budget_of(&self.position);
        *self = start;
    }

    /// A short list of tokens that completes the output, without the end token. It is empty if the state
    /// accepts, and fits any budget. If the grammar itself must end with an end token, that is the last.
    ///
    /// # Errors
    ///
    /// If the state is rejected, no way is found with the vocabulary's tokens, or the work limit is passed.
    pub fn completion(&self) -> Result<Vec<TokenId>> {
        self.position.completion(self.constraint.context())
    }

    /// What is left of the budget, if there is one. Every token costs one, and bytes cost nothing.
    pub fn tokens_left(&self) -> Option<u64> {
        self.position.token_budget().map(|it| it.left)
    }

    /// Whether the budget took any token out of the mask before some commit. If not, the output is just
    /// what it would have been with no budget.
    pub fn was_narrowed(&self) -> bool {
        self.position.token_budget().is_some_and(|it| it.has_narrowed)
    }

    /// Whether the budget forced the ending: it [narrowed](Self::was_narrowed) a mask with no token to spare.
    pub fn was_cut_short(&self) -> bool {
        self.position.token_budget().is_some_and(|it| it.has_cut_short)
    }

    /// Whether the sequence may end here, or has ended. More tokens may be allowed all the same.
    pub fn is_accepting(&self) -> bool {
        self.position.is_accepting()
    }

    /// Whether something forbidden was committed. The mask is then empty, and every commit fails.
    pub fn is_rejected(&self) -> bool {
        self.position.is_rejected()
    }

    /// Whether an end token was committed. The mask is then empty, and every commit fails.
    pub fn is_terminated(&self) -> bool {
        self.position.terminated
    }

    /// The markers that the last commit newly reached, or before any commit those at the start.
    /// A failed commit leaves none.
    pub fn marker_events(&self) -> &[MarkerEvent] {
        self.position.markers.batch()
    }

    /// What may come next, in words for a person, as the message of a failed commit gives it.
    ///
    /// # Errors
    ///
    /// If the work limit is passed.
    pub fn expected(&self) -> Result<String> {
        self.position.expected(self.constraint.limits())
    }

    /// The inevitable token IDs: while the state is not accepting and its mask has one ID, that ID.
    /// So there are none where both `a` and `ab` fit. At most 10,000.
    ///
    /// # Errors
    ///
    /// If the work limit is passed.
    pub fn forced_tokens(&self) -> Result<Vec<TokenId>> {
        let _call = self.constraint.limits().begin_steps();
        self.position.forced_tokens(self.constraint.context())
    }

    /// The inevitable bytes, up to where the text may end, may go two ways, or may take an exact
    /// token. At most 10,000. They can stop inside a UTF-8 character. There are none if committing
    /// them would split a token that the budget needs whole.
    ///
    /// # Errors
    ///
    /// If the work limit is passed.
    pub fn forced_bytes(&self) -> Result<Vec<u8>> {
        let bytes = self.position.forced_bytes(&mut self.constraint.limits().step_budget())?;
        let are_in_time = self.position.token_budget().is_none()
            || self.position.clone().take_bytes(&bytes, self.constraint.context())?;
        Ok(if are_in_time { bytes } else { Vec::new() })
    }

    /// The inevitable bytes spelled with the longest tokens, and the inevitable exact tokens among
    /// them. A tail that a longer allowed token could extend is left for the model to choose.
    ///
    /// # Errors
    ///
    /// If the work limit is passed.
    pub fn forced(&self) -> Result<Vec<TokenId>> {
        let _call = self.constraint.limits().begin_steps();
        self.position.forced(self.constraint.context())
    }

    /// A commit that passed a limit might not pass it again, so it must not be replayed.
    #[cold]
    fn void(&mut self, limit: Error) -> Error {
        self.history.void_last();
        limit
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
            .field("offset", &self.position.offset)
            .field("accepting", &self.is_accepting())
            .field("rejected", &self.is_rejected())
            .field("terminated", &self.is_terminated())
            .finish_non_exhaustive()
    }
}
