//! A lazy GLR parser over bytes.
//!
//! A [`Frame`] is a state of the automaton, built when first reached; compare the split LR(0)
//! automaton of Aycock and Horspool, *Practical Earley Parsing*. A [`Branch`] is one reading of the
//! text so far: an open lexeme, a frame, and the stack below it.

mod advance;
mod ahead;
mod frame;
mod migrate;
mod paths;
mod quota;
mod remainder;
mod roles;
mod shortcut;
mod shuffle;
mod stack;
mod stored;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use advance::{Branch, Branches, Lexeme, LiteralRange};
pub(crate) use ahead::Ahead;
pub(crate) use frame::{Frame, FrameId, PatternStart};
pub(crate) use migrate::Detached;
pub(crate) use quota::Quota;
pub(crate) use remainder::{Remainder, Symbols};
pub(crate) use roles::Begun;
pub(crate) use stack::{Stack, StackId};
pub(crate) use stored::StoredFrame;

use crate::grammar::Cfg;
use crate::lexer::Lexer;
use crate::util::{Debris, Table};

/// The lexer and the frames of one grammar. Threads share it while it grows.
pub(crate) struct Parser {
    pub cfg: Arc<Cfg>,
    pub lexer: Lexer,
    frames: Table<frame::FrameKey, Frame, FrameId>,
    shuffles: shuffle::Shuffles,
}

impl Parser {
    pub fn new(cfg: Arc<Cfg>, lexer: Lexer) -> Self {
        Self { cfg, lexer, frames: Table::new(), shuffles: shuffle::Shuffles::new() }
    }

    pub fn bytes(&self) -> usize {
        self.lexer.bytes() + self.frames.bytes() + self.shuffles.bytes()
    }

    pub fn scrap(&mut self, debris: &mut Debris) {
        self.lexer.scrap(debris);
        self.frames.scrap(debris);
    }

    #[inline]
    pub fn frame(&self, id: FrameId) -> &Frame {
        &self.frames[id]
    }
}
