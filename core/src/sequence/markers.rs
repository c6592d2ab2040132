//! Marker events: which markers a commit let the parser reach, and where.

use std::sync::Arc;

use crate::error::Result;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::parser::{Branch, Parser};
use crate::util::sort_distinct;

const UNGUARDED: [LexState; 3] = [LexState::DEAD; 3];

/// That a parse reached a marker. The parse need not have survived. Ordered by offset, then ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MarkerEvent {
    /// The number of bytes from the start of the sequence to the marker.
    pub byte_offset: u64,
    /// The marker's ID.
    pub id: u32,
}

/// What a state remembers of markers. Most have nothing to remember, and pay for no allocation.
#[derive(Clone, Default)]
pub(crate) struct Markers {
    batch: Option<Arc<[MarkerEvent]>>,
    /// The events so far at the end of the text, in order. A token without bytes can reach them again.
    at_end: Option<Arc<[MarkerEvent]>>,
}

impl Markers {
    pub fn batch(&self) -> &[MarkerEvent] {
        self.batch.as_deref().unwrap_or_default()
    }

    #[inline]
    pub fn clear_batch(&mut self) {
        self.batch = None;
    }

    /// Makes the new events of a commit the batch. `end` is the offset after the commit.
    #[inline]
    pub(super) fn report(&mut self, reached: MarkersReached, end: u64) {
        let MarkersReached { mut settled, guarded } = reached;
        if settled.is_empty() && guarded.is_empty() {
            return;
        }
        let earlier = self.at_end.as_deref().unwrap_or_default();
        settled.extend(guarded.into_iter().map(|(event, _)| event));
        settled.retain(|event| earlier.binary_search(event).is_err());
        sort_distinct!(settled);
        let mut at_end: Vec<_> =
            earlier.iter().chain(&settled).copied().filter(|it| it.byte_offset == end).collect();
        at_end.sort_unstable();
        self.at_end = Some(at_end.into());
        self.batch = Some(settled.into());
    }
}

/// The markers reached so far in one commit.
#[derive(Default)]
pub(super) struct MarkersReached {
    settled: Vec<MarkerEvent>,
    /// Those that a longer match, later in the commit, would void.
    guarded: Vec<(MarkerEvent, [LexState; 3])>,
}

impl MarkersReached {
    /// Whether any still points into the lexer's tables.
    pub fn are_pending(&self) -> bool {
        !self.guarded.is_empty()
    }

    /// Adds the markers that `branches` can reach without reading.
    #[inline]
    pub fn look(
        &mut self,
        parser: &Parser,
        branches: &[Branch],
        byte_offset: u64,
        budget: &mut Budget,
    ) -> Result<()> {
        if !parser.cfg.has_markers() {
            return Ok(());
        }
        parser.for_each_marker(branches, budget, |id, guards| match guards {
            UNGUARDED => self.settled.push(MarkerEvent { byte_offset, id }),
            _ => self.guarded.push((MarkerEvent { byte_offset, id }, guards)),
        })
    }

    /// Drops those whose lexemes turn out, with this byte, not to be the longest.
    #[inline]
    pub fn read(&mut self, parser: &Parser, byte: u8, budget: &mut Budget) -> Result<()> {
        let lexer = &parser.lexer;
        for (event, mut guards) in std::mem::take(&mut self.guarded) {
            budget.spend(1)?;
            for guard in &mut guards {
                *guard = lexer.next(lexer.get(*guard), byte, budget)?;
            }
            if guards == UNGUARDED {
                self.settled.push(event);
            } else if !guards.iter().any(|&guard| lexer.get(guard).is_accepting()) {
                self.guarded.push((event, guards));
            }
        }
        Ok(())
    }
}
