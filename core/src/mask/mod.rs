//! From a parse to the set of tokens that may come next.
//!
//! Everything here is one operation, on a *suffix set* of (token, bytes not yet matched) pairs:
//!
//! ```text
//! step(symbol, suffix set) -> (tokens that end inside the symbol, suffix sets left where it can end)
//! ```
//!
//! Over a pattern it is a [`scan`], cached on the vocabulary for every grammar. Over a frame it is a
//! [`step`], which does not depend on the stack below and so is cached on the grammar. A mask is a
//! [`walk`] down the stack, from the whole vocabulary until no suffix is left.

mod counted;
mod exceptions;
mod prefill;
mod scan;
mod scanner;
mod step;
mod stored;
mod walk;
mod write;

use std::sync::Arc;

use smallvec::SmallVec;

pub(crate) use write::Allowed;

use crate::grammar::Cfg;
use crate::parser::Parser;
use crate::util::{ByteSet, Debris, Table, id};
use crate::vocab::{View, Vocab};

id! {
    /// A suffix set: a nonempty list of views.
    struct SuffixesId;
}

impl SuffixesId {
    /// The whole vocabulary.
    const WHOLE: Self = Self(0);
}

type Views = SmallVec<[View; 1]>;

/// A grammar's parser with the steps made over one vocabulary. Threads share it while it grows.
///
/// Nothing is ever removed from its tables. To free them, move every parse to a new engine.
pub(crate) struct Engine {
    pub parser: Parser,
    pub vocab: Vocab,
    /// Each with the bytes that its suffixes start with.
    suffixes: Table<Views, ByteSet, SuffixesId>,
    /// The addresses of the tries that `suffixes` keeps alive, so that each is counted once.
    copied_tries: Table<usize, ()>,
    scans: Table<scan::Key, scan::Scanned>,
    steps: Table<step::Key, step::Step>,
    unions: write::Unions,
}

impl Engine {
    pub fn new(cfg: Arc<Cfg>, vocab: Vocab) -> Self {
        let engine = Self {
            parser: Parser::new(cfg, vocab.horizon()),
            vocab,
            suffixes: Table::new(),
            copied_tries: Table::new(),
            scans: Table::new(),
            steps: Table::new(),
            unions: write::Unions::new(),
        };
        engine.suffixes_of([engine.vocab.whole()].into());
        engine
    }

    /// An estimate of the memory in the tables.
    pub fn bytes(&self) -> usize {
        self.parser.bytes()
            + self.suffixes.bytes()
            + self.copied_tries.bytes()
            + self.scans.bytes()
            + self.steps.bytes()
            + self.unions.bytes()
    }

    /// Takes out the tables that can have many entries. The engine is then fit only to be dropped.
    pub fn scrap(&mut self, debris: &mut Debris) {
        self.parser.scrap(debris);
        self.suffixes.scrap(debris);
        self.scans.scrap(debris);
        self.steps.scrap(debris);
    }

    fn views(&self, id: SuffixesId) -> &[View] {
        self.suffixes.key(id)
    }

    fn suffixes_of(&self, mut views: Views) -> Option<SuffixesId> {
        if views.is_empty() {
            return None;
        }
        views.sort_unstable_by_key(View::identity);
        views.dedup();
        if let Some((known, _)) = self.suffixes.find(&views) {
            return Some(known);
        }
        let (mut first, bytes) = (ByteSet::EMPTY, size_of_val(&views[1..]));
        views.iter().for_each(|view| first |= view.first_bytes());
        Some(self.suffixes.insert(views, first, bytes).0)
    }
}
