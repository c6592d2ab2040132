//! What a state keeps so that it can roll back: its commits, with a checkpoint now and then.
//!
//! A checkpoint does not keep its engine alive, or history would defeat the cache's budget. If the
//! engine has gone, the replay starts further back. At the start of the sequence none is needed, and
//! the first checkpoint of each later era is the exception.

use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use super::engines::Parse;
use super::{Context, Position};
use crate::error::Result;
use crate::mask::Engine;
use crate::parser::Branches;
use crate::vocab::TokenId;

/// A commit pays a sixteenth of a checkpoint, and a rollback mostly replays fewer commits than this.
const CHUNK: usize = 16;
/// The last whole era is kept beside the current one, so at least this many commits can be undone.
const ERA: usize = 4096 * CHUNK;

/// One commit.
#[derive(Clone)]
pub(crate) enum Input {
    Token(TokenId),
    Bytes(Arc<Box<[u8]>>),
    /// One that passed a limit, and so only cleared the marker events.
    Void,
}

/// Persistent: a clone is two reference counts.
#[derive(Clone, Default)]
pub(crate) struct History {
    latest: Option<Arc<Chunk>>,
    previous_era: Option<Arc<Chunk>>,
    has_had_two_eras: bool,
}

#[derive(Clone)]
struct Chunk {
    before: Position<(Weak<Engine>, Branches)>,
    /// The commits before this chunk in its era.
    first: usize,
    inputs: SmallVec<[Input; CHUNK]>,
    earlier: Option<Arc<Chunk>>,
    _engine_of_era: Option<Arc<Engine>>,
}

impl History {
    /// The number of commits that can be undone.
    pub fn len(&self) -> usize {
        self.in_this_era() + self.previous_era.as_ref().map_or(0, |_| ERA)
    }

    /// Adds the commit that is about to be made from `before`.
    #[inline]
    pub fn record(&mut self, before: &Position, input: Input) {
        match self.latest.as_mut().filter(|chunk| chunk.inputs.len() < CHUNK) {
            Some(chunk) => Arc::make_mut(chunk).inputs.push(input),
            None => self.begin_chunk(before, input),
        }
    }

    pub fn void_last(&mut self) {
        if let Some(last) =
            self.latest.as_mut().and_then(|chunk| Arc::make_mut(chunk).inputs.last_mut())
        {
            *last = Input::Void;
        }
    }

    /// The position and the history as they were `count` commits ago. `count` is from one to
    /// [`History::len`].
    pub fn undo(&self, count: usize, context: Context) -> Result<(Position, Self)> {
        let mut history = self.clone();
        let (checkpoint, inputs) = history.rewind(count);
        let mut position = checkpoint.unwrap_or_else(|| context.engines.start());
        for input in inputs {
            history.record(&position, input.clone());
            match input {
                Input::Token(token) if !position.take_token(token, context)? => {
                    position.refuse_token(token, context);
                }
                Input::Bytes(bytes) if !position.take_bytes(&bytes, context)? => {
                    position.refuse("the text", &[], context);
                }
                Input::Void => position.markers.clear_batch(),
                _ => {}
            }
        }
        Ok((position, history))
    }

    /// Goes back to a checkpoint at least `count` commits ago. Returns it, or `None` for the start of
    /// the sequence, with the commits to make again from there.
    fn rewind(&mut self, mut count: usize) -> (Option<Position>, Vec<Input>) {
        if count > self.in_this_era() {
            count -= self.in_this_era();
            self.latest = self.previous_era.take();
        }
        let (kept, mut replay) = (self.in_this_era() - count, Vec::new());
        let mut checkpoint = None;
        while let Some(chunk) = self.latest.take() {
            self.latest = chunk.earlier.clone();
            let Some(within) = kept.checked_sub(chunk.first) else { continue };
            replay.extend(chunk.inputs.iter().take(within).rev().cloned());
            if let Some(engine) = chunk.before.parse.0.upgrade() {
                let branches = chunk.before.parse.1.clone();
                checkpoint = Some(chunk.before.with_parse(Parse { engine, branches }));
                break;
            }
        }
        replay.reverse();
        (checkpoint, replay)
    }

    fn in_this_era(&self) -> usize {
        self.latest.as_ref().map_or(0, |chunk| chunk.first + chunk.inputs.len())
    }

    #[cold]
    fn begin_chunk(&mut self, before: &Position, input: Input) {
        if self.in_this_era() == ERA {
            (self.previous_era, self.has_had_two_eras) = (self.latest.take(), true);
        }
        let begins_later_era = self.latest.is_none() && self.has_had_two_eras;
        let Parse { engine, branches } = &before.parse;
        self.latest = Some(Arc::new(Chunk {
            before: before.with_parse((Arc::downgrade(engine), branches.clone())),
            first: self.in_this_era(),
            inputs: [input].into_iter().collect(),
            _engine_of_era: begins_later_era.then(|| Arc::clone(engine)),
            earlier: self.latest.take(),
        }));
    }
}

impl Drop for Chunk {
    /// Frees the earlier chunks in a loop: they are too many for the native stack.
    fn drop(&mut self) {
        let mut earlier = self.earlier.take();
        while let Some(mut chunk) = earlier.and_then(Arc::into_inner) {
            earlier = chunk.earlier.take();
        }
    }
}
