//! The scan of one view. The vocabulary keeps these too, since many suffix sets have a view in common.

use std::sync::Arc;

use super::Engine;
use super::scan::{BYTES_MADE_PER_UNIT, WORK_PER_LOOKUP};
use super::scanner::{Scanner, Walked};
use crate::error::Result;
use crate::lexer::{Breadth, Fallback, General, LexState, State};
use crate::limits::Budget;
use crate::regex::Regex;
use crate::util::ByteSet;
use crate::vocab::{Exit, ScanKind, Stage, SuffixParts, Surplus, TokenSet, Trie};
use crate::vocab::{View, ViewScan, ViewScanKey};

/// A scan of this many tokens takes some tens of microseconds at worst.
const MOST_SCANNED_BRIEFLY: usize = 2000;
/// The work of recording a new scan.
const WORK_PER_NEW_SCAN: usize = 16;

impl Engine {
    /// Adds to `scans` one or two whose union is that of `view`.
    ///
    /// Half-way through one of a list of words, a state differs from its [`Fallback`] on a few bytes.
    /// Only the tokens that start with those are scanned with it. The rest are scanned with the
    /// fallback, whose scan many states share.
    pub(super) fn scan_view(
        &self,
        id: LexState,
        kind: ScanKind,
        view: &View,
        scans: &mut Vec<ViewScan>,
        budget: &mut Budget,
    ) -> Result<()> {
        let (lexer, state) = (&self.parser.lexer, self.parser.lexer.get(id));
        if kind != ScanKind::Guard
            && is_worth_splitting(state, view)
            && let Some(&Fallback { simpler, own }) = lexer.fallback(state, budget)?
            && lexer.get(simpler).is_accepting() == state.is_accepting()
        {
            for (id, first) in [(id, own), (simpler, ByteSet::ALL.without(own))] {
                let part = View { first: view.first & first, ..view.clone() };
                scans.push(self.find_or_make_scan(id, kind, &part, budget)?);
            }
        } else {
            scans.push(self.find_or_make_scan(id, kind, view, budget)?);
        }
        Ok(())
    }

    fn find_or_make_scan(
        &self,
        id: LexState,
        kind: ScanKind,
        view: &View,
        budget: &mut Budget,
    ) -> Result<ViewScan> {
        budget.spend(WORK_PER_LOOKUP)?;
        let state = self.parser.lexer.get(id);
        let view = View { first: bytes_that_matter(state, &view.first), ..view.clone() };
        let general = General::of(state.term()).filter(|_| kind != ScanKind::Guard);
        let (term, excluded) = match &general {
            Some(general) => (&*general.term, self.excluded_nodes(id, general, &view, budget)?),
            None => (state.term(), Vec::new()),
        };
        let key = ViewScanKey { language: term.fingerprint(), kind, view, excluded };
        if let Some(scan) = self.vocab.scans().get(&key) {
            return Ok(scan);
        }
        let scan = self.make_scan(term, &key, budget)?;
        budget.deduct(WORK_PER_NEW_SCAN);
        Ok(self.vocab.scans().insert(key, scan))
    }

    fn make_scan(&self, term: &Regex, key: &ViewScanKey, budget: &mut Budget) -> Result<ViewScan> {
        self.begin_scan_of(&key.view, budget)?;
        let lexer = &self.parser.lexer;
        let state = lexer.state_of(term, budget)?;
        let folded = match key.excluded.is_empty() {
            true => self.folded_for(lexer.get(state), &key.view, budget)?,
            false => None,
        };
        let (inside, rest) = match (folded, key.kind.lexing()) {
            (Some(trie), Some(lexing)) => {
                self.scan_folded(&trie, Stage { term: term.clone(), lexing }, budget)?
            }
            (Some(trie), None) => (self.pass_folded(&trie, state, budget)?, Arc::default()),
            (None, Some(_)) => self.scan_unfolded(state, key, budget)?,
            (None, None) => {
                let anything = Regex::byte_in([0..=u8::MAX]).star();
                let passing = anything.clone().minus(term.clone().then(anything));
                self.scan_unfolded(lexer.state_of(&passing, budget)?, key, budget)?
            }
        };
        Ok(ViewScan { inside: self.token_set(inside, budget), rest })
    }

    fn scan_unfolded(
        &self,
        state: LexState,
        key: &ViewScanKey,
        budget: &mut Budget,
    ) -> Result<(TokenSet, Arc<SuffixParts>)> {
        let Walked { inside, exits } = Scanner::new(&self.parser.lexer, key).scan(state, budget)?;
        let trie = &key.view.trie;
        let inside = self.vocab.scans().set_within(trie, &inside);
        let surplus = match key.kind {
            ScanKind::Longest => Surplus::HarmfulAboveExits,
            ScanKind::Any | ScanKind::Guard => Surplus::Harmless,
        };
        Ok((inside, self.remainder(trie, exits, surplus, budget)))
    }

    /// Comes before a walk of all of `view`.
    pub(super) fn begin_scan_of(&self, view: &View, budget: &mut Budget) -> Result<()> {
        if is_small(view) { Ok(()) } else { budget.begin_lengthy() }
    }

    /// What is left of a trie's tokens after some exits.
    pub(super) fn remainder(
        &self,
        trie: &Arc<Trie>,
        exits: Vec<Exit>,
        surplus: Surplus,
        budget: &mut Budget,
    ) -> Arc<SuffixParts> {
        let exit_bytes = size_of_val(&exits[..]);
        let (rest, copied_bytes) = self.vocab.scans().remainder(&self.vocab, trie, exits, surplus);
        budget.deduct((exit_bytes + copied_bytes) / BYTES_MADE_PER_UNIT);
        rest
    }
}

fn is_small(view: &View) -> bool {
    view.trie.tokens_below(view.node).len() <= MOST_SCANNED_BRIEFLY
}

/// Whether the scan would visit most of a large view, for want of a run, a folding or a general term.
fn is_worth_splitting(state: &State, view: &View) -> bool {
    !is_small(view)
        && General::of(state.term()).is_none()
        && state.breadth() == Breadth::Runless
        && state.classes().is_none_or(|classes| classes.split_words())
}

/// First bytes that give the same scan as a view's own, and that more views share.
fn bytes_that_matter(state: &State, of_view: &ByteSet) -> ByteSet {
    // A state that has matched leaves every suffix that it cannot read.
    if *of_view == ByteSet::ALL || state.is_accepting() {
        return *of_view;
    }
    let readable = state.first_bytes();
    if readable.is_subset(of_view) { ByteSet::ALL } else { *readable & *of_view }
}
