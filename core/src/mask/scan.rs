//! Scans: a pattern run over every token of a suffix set at once.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::scanner::{Scanner, Walked};
use super::{Engine, SuffixesId};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::{Breadth, Fallback, General, LexState};
use crate::limits::Budget;
use crate::regex::Regex;
use crate::util::ByteSet;
use crate::vocab::{Exit, Scan, ScanKey, SetScan, SetScanKey, Stage, SuffixSet, Suffixes};
use crate::vocab::{Surplus, TokenSet, Trie, View};

/// A scan of this many tokens takes some tens of microseconds at worst.
const MOST_SCANNED_BRIEFLY: usize = 2000;
/// The work of looking a scan up, of recording a new one, and of making its results.
const WORK_PER_SCAN: usize = 4;
const WORK_PER_NEW_SCAN: usize = 16;
const BYTES_PER_UNIT: usize = 32;
const BYTES_PER_UNION_UNIT: usize = 1024;

/// With no [`Lexing`] the state is a guard, over the whole vocabulary. The tokens inside are then those
/// during which it never accepts.
pub(super) type EngineScanKey = (LexState, Option<Lexing>, SuffixesId);

pub(super) struct Scanned {
    /// The tokens that end while the pattern is live.
    pub inside: Arc<TokenSet>,
    /// What is left of the other tokens where the pattern ends.
    pub rest: Option<SuffixesId>,
}

impl Engine {
    #[inline]
    pub(super) fn scan(
        &self,
        (state, lexing, suffixes): EngineScanKey,
        budget: &mut Budget,
    ) -> Result<&Scanned> {
        let key = (self.parser.lexer.stand_in(state, budget)?, lexing, suffixes);
        self.scans.get(&key).map_or_else(|| self.scan_afresh(key, budget), Ok)
    }

    #[cold]
    fn scan_afresh(
        &self,
        key @ (state, lexing, suffixes): EngineScanKey,
        budget: &mut Budget,
    ) -> Result<&Scanned> {
        let SetScan { inside, rest } = self.scan_set(state, lexing, self.set(suffixes), budget)?;
        Ok(self.record_scan(key, Scanned { inside, rest: rest.map(|set| self.id_of(&set)) }))
    }

    /// Takes the scan from the vocabulary, or makes it and leaves it there.
    fn scan_set(
        &self,
        state: LexState,
        lexing: Option<Lexing>,
        set: &Arc<SuffixSet>,
        budget: &mut Budget,
    ) -> Result<SetScan> {
        budget.spend(WORK_PER_SCAN)?;
        let language = self.parser.lexer.get(state).term().fingerprint();
        let longest = lexing.map(|it| it == Lexing::Longest);
        let key = SetScanKey { language, longest, suffixes: Arc::clone(set) };
        if let Some(scan) = self.vocab.scans().get_for_set(&key) {
            return Ok(scan);
        }
        let unbounded = match lexing.is_some() && set == self.vocab.whole_set() {
            true => self.without_distant_bound(state, self.whole(), budget)?,
            false => None,
        };
        let scan = match unbounded {
            Some(same) => {
                self.scan_set(self.parser.lexer.stand_in(same, budget)?, lexing, set, budget)?
            }
            None => self.unite(&self.scan_parts(state, lexing, set, budget)?, budget),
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
        lexing: Option<Lexing>,
        set: &SuffixSet,
        budget: &mut Budget,
    ) -> Result<Vec<Scan>> {
        let (known, mut scans) = (self.parser.lexer.get(state), Vec::new());
        let Suffixes { leftovers, lists, .. } = &set.parts;
        // An open lexeme that has matched can end before any byte, and any byte can pass a guard.
        let may_read_none = known.is_accepting() || lexing.is_none();
        for view in set.views_with(if may_read_none { &ByteSet::ALL } else { known.first_bytes() })
        {
            for (state, view) in self.split_by_fallback(state, lexing, view, budget)? {
                scans.push(self.scan_view(state, lexing, &view, budget)?);
            }
        }
        if let Some(lexing) = lexing {
            for leftover in leftovers {
                scans.extend(self.scan_leftover(leftover, state, lexing, budget)?);
            }
            for list in lists {
                scans.push(self.scan_list(list, state, lexing, budget)?);
            }
        }
        Ok(scans)
    }

    fn unite(&self, scans: &[Scan], budget: &mut Budget) -> SetScan {
        let mut rest = Suffixes::default();
        scans.iter().for_each(|scan| rest.add(&scan.rest));
        let sets = scans.iter().map(|scan| &scan.inside).filter(|set| !set.is_empty());
        let inside = match (sets.clone().next(), sets.clone().nth(1)) {
            (Some(only), None) => Arc::clone(only),
            _ => {
                budget.deduct(
                    sets.clone().map(|set| set.bytes()).sum::<usize>() / BYTES_PER_UNION_UNIT,
                );
                self.token_set(self.vocab.scans().union_of(sets.map(Arc::as_ref)), budget)
            }
        };
        SetScan { inside, rest: SuffixSet::new(rest).map(Arc::new) }
    }

    /// A state that is half-way through one of some words differs from a simpler one only in the tokens
    /// that start with a few bytes. Where no run spares a scan the others, many states share it.
    fn split_by_fallback(
        &self,
        id: LexState,
        lexing: Option<Lexing>,
        view: &View,
        budget: &mut Budget,
    ) -> Result<SmallVec<[(LexState, View); 2]>> {
        let (lexer, state) = (&self.parser.lexer, self.parser.lexer.get(id));
        if lexing.is_some()
            && view.trie.span_from(view.node).len() > MOST_SCANNED_BRIEFLY
            && General::of(state.term()).is_none()
            && state.breadth() == Breadth::Runless
            && state.classes().is_none_or(|classes| classes.split_words())
            && let Some(&Fallback { simpler, own }) = lexer.fallback(state, budget)?
            && lexer.get(simpler).is_accepting() == state.is_accepting()
        {
            let part = |first| View { first: view.first & first, ..view.clone() };
            return Ok(smallvec![(id, part(own)), (simpler, part(ByteSet::ALL.without(own)))]);
        }
        Ok(smallvec![(id, view.clone())])
    }

    pub(super) fn record_scan(&self, key: EngineScanKey, scanned: Scanned) -> &Scanned {
        let (set, mut bytes) = (&scanned.inside, 0);
        // The keys of a thousand objects scan to one set, and must not fill the cache with it.
        match set.dense.is_empty() {
            true => bytes = set.bytes(),
            false => _ = self.kept.insert_sharing(Arc::as_ptr(set).addr(), (), set.bytes()),
        }
        self.scans.insert_sharing(key, scanned, bytes).1
    }

    /// The vocabulary keeps these too, since many sets have a view in common.
    fn scan_view(
        &self,
        state: LexState,
        lexing: Option<Lexing>,
        view: &View,
        budget: &mut Budget,
    ) -> Result<Scan> {
        budget.spend(WORK_PER_SCAN)?;
        let known = self.parser.lexer.get(state);
        // A view's other bytes mean nothing to a pattern's start, and would only split the cache.
        let first = match view.first {
            ByteSet::ALL => ByteSet::ALL,
            theirs if known.first_bytes().is_subset(&theirs) => ByteSet::ALL,
            theirs => *known.first_bytes() & theirs,
        };
        let view = View { first, ..view.clone() };
        let general = lexing.and_then(|_| General::of(known.term()));
        let (term, excluded) = match &general {
            Some(general) => (&*general.term, self.excluded_nodes(state, general, &view, budget)?),
            None => (known.term(), Vec::new()),
        };
        let language = term.fingerprint();
        let key =
            ScanKey { language, longest: lexing.map(|it| it == Lexing::Longest), view, excluded };
        if let Some(scan) = self.vocab.scans().get(&key) {
            return Ok(scan);
        }
        let scan = self.make_scan(term, lexing, &key, budget)?;
        budget.deduct(WORK_PER_NEW_SCAN);
        Ok(self.vocab.scans().insert(key, scan))
    }

    fn make_scan(
        &self,
        term: &Regex,
        lexing: Option<Lexing>,
        key: &ScanKey,
        budget: &mut Budget,
    ) -> Result<Scan> {
        self.begin_scan_of(&key.view, budget)?;
        let lexer = &self.parser.lexer;
        let state = lexer.state_of(term, budget)?;
        let folded = match key.excluded.is_empty() {
            true => self.folded_for(lexer.get(state), &key.view, budget)?,
            false => None,
        };
        let (inside, rest) = match (folded, lexing) {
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
        Ok(Scan { inside: self.token_set(inside, budget), rest })
    }

    fn scan_unfolded(
        &self,
        state: LexState,
        key: &ScanKey,
        budget: &mut Budget,
    ) -> Result<(TokenSet, Arc<Suffixes>)> {
        let Walked { inside, exits } = Scanner::new(&self.parser.lexer, key).scan(state, budget)?;
        let trie = &key.view.trie;
        let inside = self.vocab.scans().set_within(trie, &inside);
        let is_longest = key.longest == Some(true);
        let surplus = if is_longest { Surplus::HarmfulAboveExits } else { Surplus::Harmless };
        Ok((inside, self.remainder(trie, exits, surplus, budget)))
    }

    /// Comes before a walk of all of `view`.
    pub(super) fn begin_scan_of(&self, view: &View, budget: &mut Budget) -> Result<()> {
        let is_brief = view.trie.tokens_below(view.node).len() <= MOST_SCANNED_BRIEFLY;
        if is_brief { Ok(()) } else { budget.begin_lengthy() }
    }

    /// The vocabulary's copy of a set that was just made.
    pub(super) fn token_set(&self, set: TokenSet, budget: &mut Budget) -> Arc<TokenSet> {
        budget.deduct(set.bytes() / BYTES_PER_UNIT);
        self.vocab.scans().intern(set)
    }

    /// What is left of a trie's tokens after some exits.
    pub(super) fn remainder(
        &self,
        trie: &Arc<Trie>,
        exits: Vec<Exit>,
        surplus: Surplus,
        budget: &mut Budget,
    ) -> Arc<Suffixes> {
        let exit_bytes = size_of_val(&exits[..]);
        let (rest, copied_bytes) = self.vocab.scans().remainder(&self.vocab, trie, exits, surplus);
        budget.deduct((exit_bytes + copied_bytes) / BYTES_PER_UNIT);
        rest
    }
}
