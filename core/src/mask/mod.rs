//! From a parse to the set of tokens that may come next.
//!
//! Everything here is one operation, on a *suffix set* of (token, bytes not yet matched) pairs:
//!
//! ```text
//! run(symbol, suffix set) -> (tokens that end inside the symbol, suffix sets left where it can end)
//! ```
//!
//! Over a pattern it is a [`scan`], cached on the vocabulary for every grammar. Over a frame it is a
//! [`step`], which does not depend on the stack below and so is cached in the [`Engine`]. A mask is a
//! [`walk`] down the stack, from the whole vocabulary until no suffix is left.

#[cfg(test)]
mod example;
mod exceptions;
mod folded_scanner;
mod folding;
mod groups;
mod leftovers;
mod lists;
mod literals;
mod prefill;
mod scan;
mod scanner;
mod step;
mod stored;
mod sweep;
mod view_scan;
mod walk;
mod write;

use std::sync::Arc;

pub(crate) use groups::{Group, Members};
pub(crate) use sweep::{MOST_SWEPT, Sweep};
pub(crate) use write::Allowed;

use crate::grammar::Cfg;
use crate::lexer::Lexer;
use crate::parser::Parser;
use crate::util::{ByteSet, Debris, Table, id};
use crate::vocab::{SuffixParts, SuffixSet, Trie, View, Vocab};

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
    suffixes: Table<Arc<SuffixSet>, (), SuffixesId>,
    /// The addresses of the tries and large sets that the tables keep alive, so that each counts once.
    kept: Table<usize, ()>,
    folds: folding::Folds,
    scans: Table<scan::EngineScanKey, scan::EngineScan>,
    literal_scans: Table<literals::LiteralScanKey, literals::LiteralScan>,
    steps: Table<step::StepKey, step::Step>,
    unions: write::Unions,
}

impl Engine {
    pub fn new(cfg: Arc<Cfg>, vocab: Vocab) -> Self {
        let engine = Self {
            parser: Parser::new(
                cfg,
                Lexer::new(vocab.horizon()).closing_after(vocab.bytes_before_quotes()),
            ),
            vocab,
            suffixes: Table::new(),
            kept: Table::new(),
            folds: Table::new(),
            scans: Table::new(),
            literal_scans: Table::new(),
            steps: Table::new(),
            unions: write::Unions::new(),
        };
        engine.id_of(engine.vocab.whole_set());
        engine
    }

    /// An estimate of the memory in the tables.
    pub fn bytes(&self) -> usize {
        self.parser.bytes()
            + self.suffixes.bytes()
            + self.kept.bytes()
            + self.folds.bytes()
            + self.scans.bytes()
            + self.literal_scans.bytes()
            + self.steps.bytes()
            + self.unions.bytes()
    }

    /// Takes out the tables that can have many entries. The engine is then fit only to be dropped.
    pub fn scrap(&mut self, debris: &mut Debris) {
        self.parser.scrap(debris);
        self.suffixes.scrap(debris);
        self.scans.scrap(debris);
        self.literal_scans.scrap(debris);
        self.steps.scrap(debris);
    }

    fn set(&self, id: SuffixesId) -> &Arc<SuffixSet> {
        self.suffixes.key(id)
    }

    fn parts(&self, id: SuffixesId) -> &SuffixParts {
        &self.set(id).parts
    }

    /// At least the bytes that the suffixes start with.
    fn first_bytes(&self, id: SuffixesId) -> &ByteSet {
        &self.set(id).first_bytes
    }

    fn whole(&self) -> &View {
        &self.parts(SuffixesId::WHOLE).views[0]
    }

    fn suffixes_of(&self, parts: SuffixParts) -> Option<SuffixesId> {
        let set = SuffixSet::new(parts)?;
        Some(self.suffixes.find(&set).map_or_else(|| self.add_suffixes(Arc::new(set)), |it| it.0))
    }

    fn id_of(&self, set: &Arc<SuffixSet>) -> SuffixesId {
        self.suffixes.find(set).map_or_else(|| self.add_suffixes(Arc::clone(set)), |it| it.0)
    }

    fn add_suffixes(&self, set: Arc<SuffixSet>) -> SuffixesId {
        let SuffixParts { views, deferred, leftovers, .. } = &set.parts;
        let of_each_trie = views.chunk_by(|a, b| Arc::ptr_eq(&a.trie, &b.trie));
        of_each_trie.for_each(|views| self.keep_trie(&views[0].trie));
        for part in deferred {
            self.keep_trie(&part.trie);
            self.kept.insert_sharing(Arc::as_ptr(part).addr(), (), part.bytes());
        }
        for folded in leftovers.iter().map(|leftover| &leftover.trie) {
            self.keep_trie(&folded.view.trie);
            self.kept.insert(Arc::as_ptr(folded).addr(), (), folded.bytes());
        }
        let bytes = set.parts.bytes();
        self.suffixes.insert(set, (), bytes).0
    }

    fn keep_trie(&self, trie: &Arc<Trie>) {
        if !std::ptr::eq(&**trie, self.vocab.trie()) {
            self.kept.insert(Arc::as_ptr(trie).addr(), (), trie.bytes());
        }
    }
}
