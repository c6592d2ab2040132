//! Forcing: what must come next, so that a host can skip the model for it. Nothing here changes the
//! state that it is asked of, and each call has the work of one step.

use super::ConstraintState;
use crate::error::Result;
use crate::limits::Budget;
use crate::mask::Allowed;
use crate::vocab::{TokenId, Trie};

/// The most tokens or bytes that one call returns. A grammar can force far more, or go on for ever.
const MOST_FORCED: usize = 10_000;

impl ConstraintState {
    /// The inevitable token IDs: while the state is not accepting and its mask has one ID, that ID.
    /// So there are none where both `a` and `ab` fit. At most 10,000.
    ///
    /// # Errors
    ///
    /// If the work limit is passed.
    pub fn forced_tokens(&self) -> Result<Vec<TokenId>> {
        let (mut ahead, mut tokens) = (self.clone(), Vec::new());
        let budget = &mut self.constraint().limits().step_budget();
        while let Some(token) = ahead.only_token(budget)?.filter(|_| tokens.len() < MOST_FORCED) {
            ahead.take_allowed(token, budget)?;
            tokens.push(token);
        }
        Ok(tokens)
    }

    /// The inevitable bytes, up to where the text may end, may go two ways, or may take an exact
    /// token. At most 10,000. They can stop inside a UTF-8 character.
    ///
    /// # Errors
    ///
    /// If the work limit is passed.
    pub fn forced_bytes(&self) -> Result<Vec<u8>> {
        self.only_bytes(&mut self.constraint().limits().step_budget())
    }

    fn only_bytes(&self, budget: &mut Budget) -> Result<Vec<u8>> {
        let (parser, mut branches) =
            (&self.position.parse.engine.parser, self.position.parse.branches.clone());
        let mut bytes = Vec::new();
        while bytes.len() < MOST_FORCED && !parser.is_accepting(&branches) {
            let Some((byte, after)) = parser.only_byte(&branches, budget)? else { break };
            bytes.push(byte);
            branches = after;
        }
        Ok(bytes)
    }

    /// The inevitable bytes spelled with the longest tokens, and the inevitable exact tokens among
    /// them. A tail that a longer allowed token could extend is left for the model to choose.
    ///
    /// # Errors
    ///
    /// If the work limit is passed.
    pub fn forced(&self) -> Result<Vec<TokenId>> {
        let (mut ahead, mut tokens) = (self.clone(), Vec::new());
        let (mut bytes, mut spelled) = (Vec::new(), 0);
        let budget = &mut self.constraint().limits().step_budget();
        while tokens.len() < MOST_FORCED {
            if spelled == bytes.len() {
                (bytes, spelled) = (ahead.only_bytes(budget)?, 0);
            }
            let next = match &bytes[spelled..] {
                [] => ahead.only_token(budget)?.map(|token| (token, 0)),
                rest => ahead.longest_token(rest, budget)?,
            };
            let Some((token, length)) = next else { break };
            ahead.take_allowed(token, budget)?;
            tokens.push(token);
            spelled += length;
        }
        Ok(tokens)
    }

    /// Only for a copy that looks ahead: it keeps no history.
    fn take_allowed(&mut self, token: TokenId, budget: &mut Budget) -> Result<()> {
        let is_taken = self.position.take_token_within(token, &self.constraint, budget)?;
        if is_taken { Ok(()) } else { Err(self.position.refuse_token(token, &self.constraint)) }
    }

    fn only_token(&self, budget: &mut Budget) -> Result<Option<TokenId>> {
        if self.is_accepting() {
            return Ok(None);
        }
        let mut allowed = Allowed::default();
        self.gather(&mut allowed, budget)?;
        let mut ids = allowed.ids().filter(|&id| !self.end_tokens().contains(id));
        Ok(ids.next().filter(|&first| ids.all(|id| id == first)))
    }

    /// The longest token that `forced` starts with, and its length, unless an allowed token goes on
    /// past the end of `forced`.
    fn longest_token(
        &self,
        forced: &[u8],
        budget: &mut Budget,
    ) -> Result<Option<(TokenId, usize)>> {
        let trie = self.constraint().vocab().whole().trie;
        let is_text = |&id: &TokenId| !self.end_tokens().contains(id);
        let (mut node, mut longest) = (Trie::ROOT, None);
        for (length, &byte) in (1..).zip(forced) {
            let Some(child) = trie.child(node, byte) else { return Ok(longest) };
            node = child;
            longest = trie
                .tokens_at(node)
                .iter()
                .copied()
                .find(is_text)
                .map(|id| (id, length))
                .or(longest);
        }
        let mut allowed = Allowed::default();
        self.gather(&mut allowed, budget)?;
        let is_extended =
            trie.tokens_below(node).iter().copied().filter(is_text).any(|id| allowed.contains(id));
        Ok(longest.filter(|_| !is_extended))
    }
}
