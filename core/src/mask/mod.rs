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

#[cfg(test)]
mod example;
mod exceptions;
mod folded_scanner;
mod folding;
mod groups;
mod leftovers;
mod lists;
mod prefill;
mod scan;
mod scanner;
mod step;
mod stored;
mod sweep;
mod walk;
mod write;

use std::sync::Arc;

pub(crate) use groups::{Group, Members};
pub(crate) use sweep::{MOST_SWEPT, Sweep};
pub(crate) use write::Allowed;

use crate::grammar::Cfg;
use crate::parser::Parser;
use crate::util::{ByteSet, Debris, Table, id};
use crate::vocab::{Suffixes, Trie, View, Vocab};

id! {
    /// A suffix set that is not empty.
    struct SuffixesId;
}

impl SuffixesId {
    /// The whole vocabulary.
    const WHOLE: Self = Self(0);
}

/// A grammar's parser with the steps made over one vocabulary. Threads share it while it grows.
///
/// Nothing is ever removed from its tables. To free them, move every parse to a new engine.
pub(crate) struct Engine {
    pub parser: Parser,
    pub vocab: Vocab,
    /// Each with the bytes that its suffixes start with.
    suffixes: Table<Suffixes, ByteSet, SuffixesId>,
    /// The addresses of the tries and large sets that the tables keep alive, so that each counts once.
    kept: Table<usize, ()>,
    folds: folding::Folds,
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
            kept: Table::new(),
            folds: Table::new(),
            scans: Table::new(),
            steps: Table::new(),
            unions: write::Unions::new(),
        };
        engine.suffixes_of(engine.vocab.whole().into());
        engine
    }

    /// An estimate of the memory in the tables.
    pub fn bytes(&self) -> usize {
        self.parser.bytes()
            + self.suffixes.bytes()
            + self.kept.bytes()
            + self.folds.bytes()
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

    fn parts(&self, id: SuffixesId) -> &Suffixes {
        self.suffixes.key(id)
    }

    fn whole(&self) -> &View {
        &self.parts(SuffixesId::WHOLE).views[0]
    }

    fn suffixes_of(&self, mut parts: Suffixes) -> Option<SuffixesId> {
        if parts.is_empty() {
            return None;
        }
        parts.normalize();
        if let Some((known, _)) = self.suffixes.find(&parts) {
            return Some(known);
        }
        parts.views.iter().for_each(|view| self.keep_trie(&view.trie));
        for folded in parts.leftovers.iter().map(|leftover| &leftover.trie) {
            self.keep_trie(&folded.view.trie);
            self.kept.insert(Arc::as_ptr(folded).addr(), (), folded.bytes());
        }
        let (first, bytes) = (parts.first_bytes(), parts.bytes());
        Some(self.suffixes.insert(parts, first, bytes).0)
    }

    fn keep_trie(&self, trie: &Arc<Trie>) {
        if !std::ptr::eq(&**trie, self.vocab.trie()) {
            self.kept.insert(Arc::as_ptr(trie).addr(), (), trie.bytes());
        }
    }
}
