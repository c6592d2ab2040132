//! Scans: a pattern run over every token of a suffix set at once.
//!
//! A scan is looked up in the engine's own table, then on the vocabulary by the whole suffix set. If it
//! is new, it is the union of the scans of the set's parts: [views](super::view_scan),
//! [leftovers](super::leftovers) and [lists](super::lists).

use std::sync::Arc;

use super::{Engine, SuffixesId};
use crate::error::Result;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::util::ByteSet;
use crate::vocab::{ScanKind, SetScan, SetScanKey, SuffixParts, SuffixSet, TokenSet, ViewScan};

/// The work of looking a scan up on the vocabulary.
pub(super) const WORK_PER_LOOKUP: usize = 4;
/// How many bytes of a result are made for one unit of work,
pub(super) const BYTES_MADE_PER_UNIT: usize = 32;
/// and how many bytes of token sets are united.
const BYTES_UNITED_PER_UNIT: usize = 1024;

pub(super) type EngineScanKey = (LexState, ScanKind, SuffixesId);

pub(super) struct EngineScan {
    /// The tokens that end while the pattern is live.
    pub inside: Arc<TokenSet>,
    /// What is left of the other tokens where the pattern ends.
    pub rest: Option<SuffixesId>,
}

impl Engine {
    #[inline]
    pub(super) fn scan(
        &self,
        (state, kind, suffixes): EngineScanKey,
        budget: &mut Budget,
    ) -> Result<&EngineScan> {
        let key = (self.parser.lexer.stand_in(state, budget)?, kind, suffixes);
        self.scans.get(&key).map_or_else(|| self.scan_afresh(key, budget), Ok)
    }

    #[cold]
    fn scan_afresh(
        &self,
        key @ (state, kind, suffixes): EngineScanKey,
        budget: &mut Budget,
    ) -> Result<&EngineScan> {
        let SetScan { inside, rest } = self.scan_set(state, kind, self.set(suffixes), budget)?;
        Ok(self.record_scan(key, EngineScan { inside, rest: rest.map(|set| self.id_of(&set)) }))
    }

    pub(super) fn record_scan(&self, key: EngineScanKey, scan: EngineScan) -> &EngineScan {
        let (set, mut bytes) = (&scan.inside, 0);
        // The keys of a thousand objects scan to one set, and must not fill the cache with it.
        match set.dense.is_empty() {
            true => bytes = set.bytes(),
            false => _ = self.kept.insert_sharing(Arc::as_ptr(set).addr(), (), set.bytes()),
        }
        self.scans.insert_sharing(key, scan, bytes).1
    }

    /// Takes the scan from the vocabulary, or makes it and leaves it there.
    fn scan_set(
        &self,
        state: LexState,
        kind: ScanKind,
        set: &Arc<SuffixSet>,
        budget: &mut Budget,
    ) -> Result<SetScan> {
        budget.spend(WORK_PER_LOOKUP)?;
        let lexer = &self.parser.lexer;
        let language = lexer.get(state).term().fingerprint();
        let key = SetScanKey { language, kind, suffixes: Arc::clone(set) };
        if let Some(scan) = self.vocab.scans().get_for_set(&key) {
            return Ok(scan);
        }
        let unbounded = match kind != ScanKind::Guard && set == self.vocab.whole_set() {
            true => self.without_distant_bound(state, self.whole(), budget)?,
            false => None,
        };
        let scan = match unbounded {
            Some(same) => self.scan_set(lexer.stand_in(same, budget)?, kind, set, budget)?,
            None => self.unite(&self.scan_parts(state, kind, set, budget)?, budget),
        };
        // A loop can make thousands of large lists, which would push all else out.
        if set.parts.lists.is_empty() {
            self.vocab.scans().insert_for_set(key, scan.clone());
        }
        Ok(scan)
    }

    pub(super) fn scan_parts(
        &self,
        state: LexState,
        kind: ScanKind,
        set: &SuffixSet,
        budget: &mut Budget,
    ) -> Result<Vec<ViewScan>> {
        let (known, mut scans) = (self.parser.lexer.get(state), Vec::new());
        // An open lexeme that has matched can end before any byte, and any byte can pass a guard.
        let takes_any_byte = known.is_accepting() || kind == ScanKind::Guard;
        let first = if takes_any_byte { &ByteSet::ALL } else { known.first_bytes() };
        for view in set.views_with(first, &self.vocab) {
            self.scan_view(state, kind, view, &mut scans, budget)?;
        }
        // A guard is scanned only over the whole vocabulary, which is one view.
        if let Some(lexing) = kind.lexing() {
            for leftover in &set.parts.leftovers {
                scans.extend(self.scan_leftover(leftover, state, lexing, budget)?);
            }
            for list in &set.parts.lists {
                scans.push(self.scan_list(list, state, lexing, budget)?);
            }
        }
        Ok(scans)
    }

    fn unite(&self, scans: &[ViewScan], budget: &mut Budget) -> SetScan {
        let mut rest = SuffixParts::default();
        scans.iter().for_each(|scan| rest.add(&scan.rest));
        let sets = scans.iter().map(|scan| &scan.inside).filter(|set| !set.is_empty());
        let inside = match sets.collect::<Vec<_>>()[..] {
            [only] => Arc::clone(only),
            ref sets => {
                let bytes: usize = sets.iter().map(|set| set.bytes()).sum();
                budget.deduct(bytes / BYTES_UNITED_PER_UNIT);
                let union = self.vocab.scans().union_of(sets.iter().map(|set| set.as_ref()));
                self.token_set(union, budget)
            }
        };
        SetScan { inside, rest: SuffixSet::new(rest).map(Arc::new) }
    }

    /// The vocabulary's copy of a set that was just made.
    pub(super) fn token_set(&self, set: TokenSet, budget: &mut Budget) -> Arc<TokenSet> {
        budget.deduct(set.bytes() / BYTES_MADE_PER_UNIT);
        self.vocab.scans().intern(set)
    }
}
