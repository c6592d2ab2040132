//! Where a sequence stands, and how a commit moves it.

use super::constraint::Parse;
use super::markers::{Markers, Sightings};
use super::{Constraint, expected};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Budget;
use crate::parser::{Branches, Parser};
use crate::vocab::TokenId;

#[derive(Clone)]
pub(super) struct Position<P = Parse> {
    pub parse: P,
    /// The number of bytes committed.
    pub offset: u64,
    /// Whether an end token has been committed.
    pub terminated: bool,
    pub markers: Markers,
}

impl<P> Position<P> {
    pub fn with_parse<Q>(&self, parse: Q) -> Position<Q> {
        Position {
            parse,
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

    /// Takes a token if it is allowed. If it is not, only the marker events change.
    #[inline]
    pub fn take_token(&mut self, token: TokenId, constraint: &Constraint) -> Result<bool> {
        self.take_token_within(token, constraint, &mut constraint.limits().step_budget())
    }

    #[inline]
    pub fn take_token_within(
        &mut self,
        token: TokenId,
        constraint: &Constraint,
        budget: &mut Budget,
    ) -> Result<bool> {
        self.markers.clear_batch();
        if self.terminated {
            return Ok(false);
        }
        if constraint.end_token_set().contains(token) {
            self.terminated = self.is_accepting();
            return Ok(self.terminated);
        }
        constraint.keep_within_budget(&mut self.parse)?;

        let parser = &self.parse.engine.parser;
        let bytes = constraint.vocab().bytes_of(token).unwrap_or_default();
        let end = self.offset + bytes.len() as u64;
        if parser.try_advance_within_lexeme(&mut self.parse.branches, bytes, budget)?
            || parser.try_advance_past_matches(&mut self.parse.branches, (token, bytes), budget)?
        {
            self.offset = end;
            return Ok(true);
        }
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
            return Ok(false);
        }
        (self.parse.branches, self.offset) = (branches, end);
        self.markers.report(sightings, end);
        Ok(true)
    }

    /// Takes bytes if they are allowed. If they are not, only the marker events change.
    pub fn take_bytes(&mut self, bytes: &[u8], constraint: &Constraint) -> Result<bool> {
        self.markers.clear_batch();
        if self.terminated {
            return Ok(false);
        }
        let (mut parse, mut sightings) = (self.parse.clone(), Sightings::default());
        // Each byte is a step of its own, so that the limits hold however long the text is.
        for (offset, &byte) in (self.offset..).zip(bytes) {
            if !sightings.are_pending() {
                constraint.keep_within_budget(&mut parse)?;
            }
            let budget = &mut constraint.limits().step_budget();
            read_byte(
                &parse.engine.parser,
                &mut parse.branches,
                &mut sightings,
                byte,
                offset,
                budget,
            )?;
            if parse.branches.is_empty() {
                return Ok(false);
            }
        }
        (self.parse, self.offset) = (parse, self.offset + bytes.len() as u64);
        self.markers.report(sightings, self.offset);
        Ok(true)
    }

    /// Rejects the sequence for a token that was not taken, unless the ID means nothing.
    #[cold]
    pub fn refuse_token(&mut self, token: TokenId, constraint: &Constraint) -> Error {
        if constraint.end_token_set().contains(token) {
            return self.refuse(&format!("the end token {token}"), &[], constraint);
        }
        match constraint.vocab().bytes_of(token) {
            Some(bytes) => self.refuse(
                &format!("token {token} ({})", expected::quoted(bytes)),
                bytes,
                constraint,
            ),
            None if constraint.knows(token) => {
                self.refuse(&format!("token {token}"), &[], constraint)
            }
            None => Error::new(
                ErrorKind::UnknownToken,
                format!("token {token} is not in the vocabulary"),
            ),
        }
    }

    /// Rejects the sequence for `what`, which was not taken, and says where its `bytes` went wrong.
    #[cold]
    pub fn refuse(&mut self, what: &str, bytes: &[u8], constraint: &Constraint) -> Error {
        if self.terminated {
            return Error::new(ErrorKind::Terminated, "an end token has ended this sequence");
        }
        if self.is_rejected() {
            return Error::new(ErrorKind::Rejected, "an earlier commit rejected this state");
        }
        let mut last = self.clone();
        let wrong = bytes.iter().position(|&byte| last.take_bytes(&[byte], constraint) != Ok(true));
        let found = wrong.map_or_else(String::new, |at| {
            format!(", found {}", expected::quoted_char(&bytes[at..]))
        });
        let expected = expected::describe(&last.parse, constraint.limits())
            .unwrap_or_else(|_| "something else".into());
        self.parse.branches.clear();
        Error::new(
            ErrorKind::Rejected,
            format!("{what} is not allowed: at byte {}, expected {expected}{found}", last.offset),
        )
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
