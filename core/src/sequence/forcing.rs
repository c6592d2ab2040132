//! Forcing: what must come next, so that a host can skip the model for it. Nothing here changes the
//! position that it is asked of, and each call has the work of one step.

use super::distinct::Probe;
use super::{Context, Position};
use crate::error::Result;
use crate::limits::Budget;
use crate::mask::Allowed;
use crate::parser::{Ahead, Parser};
use crate::vocab::{TokenId, Trie};

/// The most tokens or bytes that one call returns. A grammar can force far more.
const MOST_FORCED: usize = 10_000;

impl Position {
    pub fn forced_tokens(&self, context: Context) -> Result<Vec<TokenId>> {
        let (mut ahead, mut tokens) = (self.clone(), Vec::new());
        let budget = &mut context.engines.limits.step_budget();
        while tokens.len() < MOST_FORCED
            && let Some(token) = ahead.only_token(context, budget)?
        {
            ahead.take_allowed(token, context, budget)?;
            tokens.push(token);
        }
        Ok(tokens)
    }

    pub fn forced_bytes(&self, budget: &mut Budget) -> Result<Vec<u8>> {
        let (parser, mut ahead, mut bytes) = (&self.parse.engine.parser, self.probe(), Vec::new());
        while bytes.len() < MOST_FORCED && !parser.is_accepting(&ahead.branches) {
            let Some((byte, after)) = only_byte(parser, &ahead, budget)? else { break };
            bytes.push(byte);
            ahead = after;
        }
        Ok(bytes)
    }

    pub fn forced(&self, context: Context) -> Result<Vec<TokenId>> {
        let (mut ahead, mut tokens) = (self.clone(), Vec::new());
        let (mut bytes, mut spelled) = (Vec::new(), 0);
        let budget = &mut context.engines.limits.step_budget();
        while tokens.len() < MOST_FORCED {
            if spelled == bytes.len() {
                (bytes, spelled) = (ahead.forced_bytes(budget)?, 0);
            }
            let rest = &bytes[spelled..];
            let mut next = ahead.longest_token(rest, context, budget)?;
            // A budget can leave one token where the grammar leaves more, and it may outlast the bytes.
            if rest.is_empty() || next.is_none() && ahead.token_budget().is_some() {
                next = ahead.only_token(context, budget)?.map(|token| (token, rest.len()));
            }
            let Some((token, length)) = next else { break };
            ahead.take_allowed(token, context, budget)?;
            tokens.push(token);
            spelled += length;
        }
        Ok(tokens)
    }

    fn take_allowed(
        &mut self,
        token: TokenId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<()> {
        let is_taken = self.take_token_within(token, context, budget)?;
        if is_taken { Ok(()) } else { Err(self.refuse_token(token, context)) }
    }

    fn only_token(&self, context: Context, budget: &mut Budget) -> Result<Option<TokenId>> {
        if self.is_accepting() {
            return Ok(None);
        }
        let mut allowed = Allowed::default();
        self.gather(&mut allowed, context, budget)?;
        for end in context.end_tokens.ids().filter(|&id| allowed.contains(id)) {
            if self.finished_by(end, context, budget)?.is_some() {
                return Ok(None);
            }
        }
        let mut ids = allowed.ids().filter(|&id| !context.end_tokens.contains(id));
        Ok(ids.next().filter(|&first| ids.all(|id| id == first)))
    }

    /// The longest token that `forced` starts with, and its length, unless an allowed token goes on
    /// past the end of `forced`.
    fn longest_token(
        &self,
        forced: &[u8],
        context: Context,
        budget: &mut Budget,
    ) -> Result<Option<(TokenId, usize)>> {
        if forced.is_empty() {
            return Ok(None);
        }
        let (trie, withheld) = (context.engines.vocab.trie(), self.withheld(context, budget)?);
        let cfg = &self.parse.engine.parser.cfg;
        let is_text = |&id: &TokenId| {
            !context.end_tokens.contains(id)
                && !cfg.is_barred_from_text(id)
                && withheld.is_none_or(|set| !set.contains(id))
        };
        let (mut node, mut longest) = (Trie::ROOT, None);
        for (length, &byte) in (1..).zip(forced) {
            let Some(child) = trie.child(node, byte) else { return Ok(longest) };
            node = child;
            let token = trie.tokens_at(node).iter().copied().find(is_text);
            longest = token.map(|id| (id, length)).or(longest);
        }
        let mut allowed = Allowed::default();
        self.gather(&mut allowed, context, budget)?;
        let is_extended =
            trie.tokens_below(node).iter().copied().filter(is_text).any(|id| allowed.contains(id));
        Ok(longest.filter(|_| !is_extended))
    }
}

/// The next byte and the probe after it, if there is just one and no exact token can come.
fn only_byte(parser: &Parser, from: &Probe, budget: &mut Budget) -> Result<Option<(u8, Probe)>> {
    let Ahead { literals, pattern_bytes: mut bytes, token_sets } =
        parser.ahead(&from.branches, budget)?;
    if !token_sets.is_empty() {
        return Ok(None);
    }
    bytes |= literals.iter().map(|rest| rest[0]).collect();
    // Guards and the veto can still rule a byte out, so each is tried.
    let mut only = None;
    for byte in bytes.iter() {
        if let Some(after) = from.live_after(parser, &[byte], budget)?
            && only.replace((byte, after)).is_some()
        {
            return Ok(None);
        }
    }
    Ok(only)
}
