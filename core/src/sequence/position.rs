//! Where a sequence stands, what it may write next, and how a commit moves it.

use std::sync::Arc;

use super::distinct::{self, Ledger, Probe, bare};
use super::engines::Parse;
use super::finish::Allowance;
use super::markers::{Markers, MarkersReached};
use super::{Context, expected};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Budget;
use crate::mask::Allowed;
use crate::parser::Parser;
use crate::vocab::TokenId;

#[derive(Clone)]
pub(crate) struct Position<P = Parse> {
    pub parse: P,
    pub(super) ledger: Ledger,
    /// The token budget. There is also one with no budget if the vocabulary lacks a needed byte.
    pub(super) allowance: Option<Arc<Allowance>>,
    /// The number of bytes committed.
    pub offset: u64,
    /// Whether an end token has been committed.
    pub terminated: bool,
    pub markers: Markers,
}

impl<P> Position<P> {
    pub(super) fn with_parse<Q>(&self, parse: Q) -> Position<Q> {
        Position {
            parse,
            ledger: self.ledger.clone(),
            allowance: self.allowance.as_ref().map(Allowance::to_keep),
            offset: self.offset,
            terminated: self.terminated,
            markers: self.markers.clone(),
        }
    }
}

impl Position {
    pub fn is_accepting(&self) -> bool {
        self.parse.engine.parser.is_accepting(&self.parse.branches)
    }

    pub fn is_rejected(&self) -> bool {
        self.parse.branches.is_empty()
    }

    /// Adds the tokens that may come next. End tokens count as ordinary here, and the caller corrects them.
    #[inline]
    pub fn gather<'a>(
        &'a self,
        allowed: &mut Allowed<'a>,
        context: Context,
        budget: &mut Budget,
    ) -> Result<()> {
        let Parse { engine, branches } = &self.parse;
        let branches = if self.terminated { &[] } else { &branches[..] };
        engine.gather(branches, allowed, budget)?;
        for suspects in &context.engines.bare_suspects {
            bare::veto(engine, branches, &self.ledger, suspects, allowed, budget)?;
        }
        if let Some(suspects) = &context.engines.suspects {
            distinct::veto(engine, branches, &self.ledger, suspects, allowed, budget)?;
        }
        if self.allowance.is_some() {
            allowed.withheld = self.withheld(context, budget)?;
        }
        Ok(())
    }

    /// Takes a token if it is allowed. If it is not, only the marker events change.
    #[inline]
    pub fn take_token(&mut self, token: TokenId, context: Context) -> Result<bool> {
        self.take_token_within(token, context, &mut context.engines.limits.step_budget())
    }

    #[inline]
    pub(super) fn take_token_within(
        &mut self,
        token: TokenId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<bool> {
        self.markers.clear_batch();
        match self.allowance {
            _ if self.terminated => Ok(false),
            None => self.take_as_grammar_allows(token, context, budget),
            Some(_) => self.take_within_allowance(token, context, budget),
        }
    }

    #[inline]
    pub(super) fn take_as_grammar_allows(
        &mut self,
        token: TokenId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<bool> {
        if context.end_tokens.contains(token) {
            return self.take_end_token(token, context, budget);
        }
        context.engines.renew_if_full(&mut self.parse)?;
        match context.engines.has_quotas {
            true => self.take_and_count(token, context, budget),
            false => self.take_other_token(token, context, budget),
        }
    }

    /// Takes a token, and counts it against the quotas of the lexemes that it ends in.
    #[inline(never)]
    fn take_and_count(
        &mut self,
        token: TokenId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<bool> {
        let mut after = self.clone();
        let is_taken = after.take_other_token(token, context, budget)?;
        if is_taken {
            after.parse.engine.parser.count_token(&mut after.parse.branches, budget)?;
            *self = after;
        }
        Ok(is_taken)
    }

    #[inline]
    fn take_other_token(
        &mut self,
        token: TokenId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<bool> {
        let (parser, branches) = (&self.parse.engine.parser, &mut self.parse.branches);
        let bytes = context.engines.vocab.bytes_of(token).unwrap_or_default();
        if self.ledger.is_only_lengthened_by(bytes)
            && !parser.cfg.is_barred_from_text(token)
            && parser.try_advance_within_lexemes(branches, token, bytes, budget)?
        {
            self.ledger.lengthen(bytes);
            self.offset += bytes.len() as u64;
            return Ok(true);
        }
        self.read_token(token, bytes, context, budget)
    }

    fn take_end_token(
        &mut self,
        token: TokenId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<bool> {
        if !self.is_accepting() {
            let Some(finished) = self.finished_by(token, context, budget)? else {
                return Ok(false);
            };
            *self = finished;
        }
        self.terminated = true;
        Ok(true)
    }

    /// The position after an end token that the grammar names, if that completes the text.
    pub fn finished_by(
        &self,
        token: TokenId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<Option<Self>> {
        if !self.parse.engine.parser.cfg.may_be_finished_by(token) {
            return Ok(None);
        }
        let (mut after, bytes) =
            (self.clone(), context.engines.vocab.bytes_of(token).unwrap_or_default());
        Ok((after.read_token(token, bytes, context, budget)? && after.is_accepting())
            .then_some(after))
    }

    /// `from` after `token`, or `None` if that is refused. `self` only supplies the engine.
    pub(super) fn probe_after(
        &self,
        from: &Probe,
        token: TokenId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<Option<Probe>> {
        let (parser, bytes) = (&self.parse.engine.parser, context.engines.vocab.bytes_of(token));
        if let (Some(bytes @ [_, ..]), []) = (bytes, parser.cfg.token_sets()) {
            return from.live_after(parser, bytes, budget);
        }
        let parse =
            Parse { engine: Arc::clone(&self.parse.engine), branches: from.branches.clone() };
        let (ledger, markers) = (from.ledger.clone(), Markers::default());
        let mut after =
            Self { parse, ledger, allowance: None, offset: 0, terminated: false, markers };
        let is_taken = after.read_token(token, bytes.unwrap_or_default(), context, budget)?;
        Ok(is_taken.then_some(Probe { branches: after.parse.branches, ledger: after.ledger }))
    }

    /// Reads a token as its bytes and as an exact token, and keeps the readings that are live.
    fn read_token(
        &mut self,
        token: TokenId,
        bytes: &[u8],
        context: Context,
        budget: &mut Budget,
    ) -> Result<bool> {
        let (parser, end) = (&self.parse.engine.parser, self.offset + bytes.len() as u64);
        let mut reached = MarkersReached::default();
        let exact = self.read_as_exact(token, context, budget)?;
        let is_claimed =
            !exact.branches.is_empty() && parser.is_claimed(&self.parse.branches, token, budget)?;
        let mut probe = match is_claimed || parser.cfg.is_barred_from_text(token) {
            true => Probe::default(),
            false => self.read_as_text(bytes, &mut reached, budget)?,
        };
        if !exact.branches.is_empty() {
            reached.look(parser, &exact.branches, end, budget)?;
            match probe.branches.is_empty() {
                true => probe = exact,
                false => probe.branches.extend(exact.branches),
            }
        }
        if probe.branches.is_empty() {
            return Ok(false);
        }
        (self.parse.branches, self.ledger, self.offset) = (probe.branches, probe.ledger, end);
        self.markers.report(reached, end);
        Ok(true)
    }

    /// The readings in which an atom takes the token by its ID. There may be none.
    #[inline]
    fn read_as_exact(
        &self,
        token: TokenId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<Probe> {
        let (parser, from) = (&self.parse.engine.parser, (&self.parse.branches[..], &self.ledger));
        match parser.cfg.token_sets() {
            [] => Ok(Probe::default()),
            _ => bare::read_exact(parser, from, token, &context.engines.bare_suspects, budget),
        }
    }

    /// The live readings after a token's bytes. There may be none.
    #[inline]
    fn read_as_text(
        &self,
        bytes: &[u8],
        reached: &mut MarkersReached,
        budget: &mut Budget,
    ) -> Result<Probe> {
        let (parser, mut probe) = (&self.parse.engine.parser, self.probe());
        for (offset, &byte) in (self.offset..).zip(bytes) {
            read_byte(parser, &mut probe, reached, byte, offset, budget)?;
        }
        let is_live = !bytes.is_empty() && probe.is_live(parser, budget)?;
        Ok(if is_live { probe } else { Probe::default() })
    }

    /// Takes bytes if they are allowed. If they are not, only the marker events change.
    pub fn take_bytes(&mut self, bytes: &[u8], context: Context) -> Result<bool> {
        self.markers.clear_batch();
        if self.terminated {
            return Ok(false);
        }
        if self.allowance.is_none() || bytes.is_empty() {
            return self.read_bytes(bytes, context);
        }
        let mut after = self.clone();
        let is_taken = after.read_bytes(bytes, context)? && after.admit_bytes(context)?;
        if is_taken {
            *self = after;
        }
        Ok(is_taken)
    }

    fn read_bytes(&mut self, bytes: &[u8], context: Context) -> Result<bool> {
        let (mut parse, mut ledger) = (self.parse.clone(), self.ledger.clone());
        let (limits, mut reached) = (&context.engines.limits, MarkersReached::default());
        let call = limits.begin_steps();
        for (offset, &byte) in (self.offset..).zip(bytes) {
            call.count_step()?;
            if !reached.are_pending() {
                context.engines.renew_if_full(&mut parse)?;
            }
            let mut probe = Probe { branches: parse.branches, ledger };
            let (parser, budget) = (&parse.engine.parser, &mut limits.step_budget());
            read_byte(parser, &mut probe, &mut reached, byte, offset, budget)?;
            let is_last = offset + 1 == self.offset + bytes.len() as u64;
            if probe.branches.is_empty() || is_last && !probe.is_live(parser, budget)? {
                return Ok(false);
            }
            (parse.branches, ledger) = (probe.branches, probe.ledger);
        }
        (self.parse, self.ledger, self.offset) = (parse, ledger, self.offset + bytes.len() as u64);
        self.markers.report(reached, self.offset);
        Ok(true)
    }

    /// Rejects the sequence for a token that was not taken, unless the ID means nothing.
    #[cold]
    pub fn refuse_token(&mut self, token: TokenId, context: Context) -> Error {
        if context.end_tokens.contains(token) {
            return self.refuse(&format!("the end token {token}"), &[], context);
        }
        if self.has_withheld(token, context) {
            return self.refuse_for_allowance(&format!("token {token}"));
        }
        let (vocab, exact) = (&context.engines.vocab, self.parse.engine.parser.cfg.token_sets());
        if let Some(bytes) = vocab.bytes_of(token) {
            self.refuse(&format!("token {token} ({})", expected::quoted(bytes)), bytes, context)
        } else if vocab.known_ids().contains(token) || exact.iter().any(|set| set.contains(token)) {
            self.refuse(&format!("token {token}"), &[], context)
        } else {
            Error::new(ErrorKind::UnknownToken, format!("token {token} is not in the vocabulary"))
        }
    }

    /// Rejects the sequence for `what`, which was not taken, and says where its `bytes` went wrong.
    #[cold]
    pub fn refuse(&mut self, what: &str, bytes: &[u8], context: Context) -> Error {
        if self.terminated {
            return Error::new(ErrorKind::Terminated, "an end token has ended this sequence");
        }
        if self.is_rejected() {
            return Error::new(ErrorKind::Rejected, "an earlier commit rejected this state");
        }
        let mut last = self.clone();
        let wrong = bytes.iter().position(|&byte| last.read_bytes(&[byte], context) != Ok(true));
        if wrong.is_none() && !bytes.is_empty() && self.token_budget().is_some() {
            return self.refuse_for_allowance(what);
        }
        let found = wrong.map_or_else(String::new, |at| {
            let is_vetoed = last.is_vetoed(bytes[at], context) == Ok(true);
            let cause =
                if is_vetoed { ", which can only lead to a repeated key or item" } else { "" };
            format!(", found {}{cause}", expected::quoted_char(&bytes[at..]))
        });
        let expected =
            last.expected(&context.engines.limits).unwrap_or_else(|_| "something else".into());
        self.parse.branches.clear();
        Error::new(
            ErrorKind::Rejected,
            format!("{what} is not allowed: at byte {}, expected {expected}{found}", last.offset),
        )
    }

    /// Whether the grammar alone would take a byte that was refused.
    fn is_vetoed(&self, byte: u8, context: Context) -> Result<bool> {
        let (mut branches, budget) =
            (self.parse.branches.clone(), &mut context.engines.limits.step_budget());
        self.parse.engine.parser.advance(&mut branches, byte, false, budget)?;
        Ok(!self.ledger.is_empty() && !branches.is_empty())
    }

    /// A copy to try bytes on.
    #[inline]
    pub(super) fn probe(&self) -> Probe {
        Probe { branches: self.parse.branches.clone(), ledger: self.ledger.clone() }
    }
}

#[inline]
fn read_byte(
    parser: &Parser,
    probe: &mut Probe,
    reached: &mut MarkersReached,
    byte: u8,
    offset: u64,
    budget: &mut Budget,
) -> Result<()> {
    probe.read(parser, byte, budget)?;
    if reached.are_pending() {
        reached.read(parser, byte, budget)?;
    }
    reached.look(parser, &probe.branches, offset + 1, budget)
}
