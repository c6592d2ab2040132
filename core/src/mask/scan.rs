//! Scans: a pattern run over every token of a suffix set at once.

use std::sync::Arc;

use smallvec::SmallVec;

use super::scanner::Scanner;
use super::{Engine, SuffixesId, Views};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::{self, CountedString, LexState};
use crate::limits::Budget;
use crate::util::ByteSet;
use crate::vocab::{Scan, ScanKey, TokenSet, View};

/// A scan of this many tokens takes some tens of microseconds at worst.
const MOST_SCANNED_BRIEFLY: usize = 2000;
/// The work of looking a scan up, of recording a new one, and of making its results.
const WORK_PER_SCAN: usize = 4;
const WORK_PER_NEW_SCAN: usize = 16;
const BYTES_PER_UNIT: usize = 32;

/// With no [`Lexing`], only the tokens inside are wanted.
pub(super) type Key = (LexState, Option<Lexing>, SuffixesId);

pub(super) struct Scanned {
    /// For each view, the tokens that end while the pattern is live.
    pub inside: SmallVec<[Arc<TokenSet>; 2]>,
    /// What is left of the other tokens where the pattern ends.
    pub rest: Option<SuffixesId>,
}

impl Engine {
    #[inline]
    pub(super) fn scan(
        &self,
        (state, lexing, suffixes): Key,
        budget: &mut Budget,
    ) -> Result<&Scanned> {
        let key = (self.parser.lexer.stand_in(state, budget)?, lexing, suffixes);
        self.scans.get(&key).map_or_else(|| self.scan_afresh(key, budget), Ok)
    }

    #[cold]
    fn scan_afresh(
        &self,
        key @ (state, lexing, suffixes): Key,
        budget: &mut Budget,
    ) -> Result<&Scanned> {
        let (mut inside, mut rest) = (SmallVec::<[Arc<TokenSet>; 2]>::new(), Views::new());
        for view in self.views(suffixes) {
            budget.spend(WORK_PER_SCAN)?;
            // A view's other bytes mean nothing to a pattern's start, and would only split the cache.
            let first = match view.first {
                ByteSet::ALL => ByteSet::ALL,
                theirs => {
                    let ours = self.parser.lexer.get(state).first_bytes();
                    if ours.is_subset(&theirs) { ByteSet::ALL } else { *ours & theirs }
                }
            };
            let scan = self.scan_view(state, lexing, View { first, ..view.clone() }, budget)?;
            inside.push(scan.inside);
            // What is left is in the same trie, but for the last view, which may be of a copy.
            if let Some(last) = scan.rest.last().filter(|it| !Arc::ptr_eq(&it.trie, &view.trie)) {
                self.copied_tries.insert_sharing(
                    Arc::as_ptr(&last.trie).addr(),
                    (),
                    last.trie.bytes(),
                );
            }
            rest.extend(scan.rest.iter().cloned());
        }
        Ok(self.record_scan(key, Scanned { inside, rest: self.suffixes_of(rest) }))
    }

    pub(super) fn record_scan(&self, key: Key, scanned: Scanned) -> &Scanned {
        let bytes = scanned.inside.iter().map(|set| set.bytes()).sum();
        self.scans.insert_sharing(key, scanned, bytes).1
    }

    /// Takes the scan from the vocabulary, or makes it and leaves it there.
    fn scan_view(
        &self,
        state: LexState,
        lexing: Option<Lexing>,
        view: View,
        budget: &mut Budget,
    ) -> Result<Scan> {
        let lexer = &self.parser.lexer;
        let term = lexer.get(state).term();
        let (term, excluded) = match lexer::without_exceptions(term) {
            Some((general, words)) => {
                (general, self.excluded_nodes(general, words, &view, budget)?)
            }
            None => (term, Vec::new()),
        };
        let language = term.fingerprint();
        let key =
            ScanKey { language, longest: lexing.map(|it| it == Lexing::Longest), view, excluded };
        if let Some(scan) = self.vocab.scans().get(&key) {
            return Ok(scan);
        }
        if key.view.trie.tokens_below(key.view.node).len() > MOST_SCANNED_BRIEFLY {
            budget.begin_lengthy()?;
        }
        let (inside, exits) = match CountedString::of(term) {
            Some(string) if lexing.is_some() && self.can_tally() => {
                self.scan_counted(&string, &key.view, budget)?
            }
            _ => Scanner::run(lexer, lexer.state_of(term, budget)?, &key, budget)?,
        };
        let (scan, new_bytes) = self.vocab.scans().insert(key, &inside, exits);
        budget.deduct(WORK_PER_NEW_SCAN + new_bytes / BYTES_PER_UNIT);
        Ok(scan)
    }
}
