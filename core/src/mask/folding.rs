//! Scans over folded tries: when they pay, and which trie serves.
//!
//! A pattern that counts a wide class has another state after every token, and a scan of the view
//! itself takes milliseconds for each. So the view is [folded](FoldedTrie) once by the pattern's
//! alphabet, and each state walks only that.

use std::sync::{Arc, Mutex, Weak};

use super::Engine;
use super::folded_scanner::{Findings, FoldedScanner, Scanning, SubtreeReach, first_matches};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::{Alphabet, Breadth, Classes, LexState, State};
use crate::limits::Budget;
use crate::regex::{Count, UNBOUNDED};
use crate::util::{ByteSet, Table, extend_spans};
use crate::vocab::{
    FoldedExit, FoldedExits, FoldedLeftover, FoldedTrie, Stage, SuffixParts, Surplus, TokenSet,
    Trie, View,
};

/// A view is folded for a state only if so many of its tokens start as the state can,
const FEWEST_WORTH_FOLDING: usize = 64;
/// and at least one in this many.
const RAREST_WORTH_FOLDING: usize = 16;
/// How many of an engine's latest folded tries are looked at for one that serves a state.
const MOST_TRIED: usize = 32;

/// The folded tries that an engine has scanned, by their addresses.
pub(super) type Folds = Table<usize, Fold>;

pub(super) struct Fold {
    /// The vocabulary's cache owns it. This keeps its address from being used again.
    trie: Weak<FoldedTrie>,
    /// Empty until the first scan under a bound on the length.
    reaches: Mutex<Vec<SubtreeReach>>,
}

/// The most letters that a pattern needs to make a word of any token that it survives.
struct Reach(u64);

impl Engine {
    /// The folded trie over which `state` should scan `view`, if it should.
    pub(super) fn folded_for(
        &self,
        state: &State,
        view: &View,
        budget: &mut Budget,
    ) -> Result<Option<Arc<FoldedTrie>>> {
        let breadth = state.breadth();
        let may_pay = breadth.may_be_folded() && is_worth_folding(view, state.first_bytes());
        let may_reuse = breadth != Breadth::Narrow && self.folds.bytes() > 0;
        // Folding by classes that split words costs five sweeps, which only a counted pattern repays.
        let pays = |classes: &Classes| breadth == Breadth::Counted || !classes.split_words();
        match (may_pay || may_reuse).then(|| state.classes()).flatten() {
            Some(classes) if may_pay && pays(&classes) => self.folded_by(classes, view, budget),
            Some(classes) => Ok(self.folded_at_hand(&classes, view)),
            None => Ok(None),
        }
    }

    /// `view`, folded by the alphabet of `classes` or a finer one. There may be no such alphabet.
    pub(super) fn folded_by(
        &self,
        classes: Classes,
        view: &View,
        budget: &mut Budget,
    ) -> Result<Option<Arc<FoldedTrie>>> {
        let known = self.vocab.scans().noted(classes.fingerprint(), view);
        let trie = match known.or_else(|| self.folded_at_hand(&classes, view)) {
            Some(known) => known,
            None => {
                let Some(alphabet) = Alphabet::new(classes) else { return Ok(None) };
                self.fold(alphabet, view, budget)?
            }
        };
        self.register_fold(&trie);
        Ok(Some(trie))
    }

    fn fold(
        &self,
        alphabet: Alphabet,
        view: &View,
        budget: &mut Budget,
    ) -> Result<Arc<FoldedTrie>> {
        self.vocab.scans().note(alphabet.classes.fingerprint(), view, || {
            self.begin_scan_of(view, budget)?;
            let trie = match FoldedTrie::wider_view(view, self.whole()) {
                Some(wider) => self.fold(alphabet, &wider, budget)?.narrowed(view, budget),
                None => FoldedTrie::new(&self.vocab, view, alphabet, budget),
            };
            let bytes = trie.bytes();
            Ok((trie, bytes))
        })
    }

    /// A pattern's later states have fewer classes than its first, and take the same trie.
    fn folded_at_hand(&self, classes: &Classes, view: &View) -> Option<Arc<FoldedTrie>> {
        let latest = self.folds.iter().rev().take(MOST_TRIED);
        let tries = latest.filter_map(|(_, fold)| fold.trie.upgrade());
        let serving = tries.filter(|it| it.view == *view && it.alphabet.classes.includes(classes));
        serving.min_by_key(|trie| trie.node_count())
    }

    fn register_fold(&self, trie: &Arc<FoldedTrie>) -> &Fold {
        let address = Arc::as_ptr(trie).addr();
        self.folds.get(&address).unwrap_or_else(|| {
            let fold = Fold { trie: Arc::downgrade(trie), reaches: Mutex::default() };
            self.folds
                .insert(address, fold, trie.node_count() as usize * size_of::<SubtreeReach>())
                .1
        })
    }

    /// What a [`Scanner`](super::scanner::Scanner) would find in the trie's view.
    pub(super) fn scan_folded(
        &self,
        trie: &Arc<FoldedTrie>,
        stage: Stage,
        budget: &mut Budget,
    ) -> Result<(TokenSet, Arc<SuffixParts>)> {
        let stages = vec![stage];
        let Findings { inside, ends, .. } = self.walk_folded(trie, &stages, None, budget)?;
        let rest = match FoldedLeftover::new(trie, ends, stages) {
            // These are few, and mostly the same as those of other patterns.
            Some(leftover) if trie.alphabet.classes.are_closed() => {
                self.unfolded(&leftover, &ByteSet::ALL, budget)?
            }
            leftover => leftover.into(),
        };
        Ok((trie.tokens_at(&inside), Arc::new(rest)))
    }

    /// The tokens of the vocabulary, which `trie` folds, during which `guard` never accepts.
    pub(super) fn pass_folded(
        &self,
        trie: &FoldedTrie,
        guard: LexState,
        budget: &mut Budget,
    ) -> Result<TokenSet> {
        let matches = first_matches(&self.parser.lexer, trie, guard, budget)?;
        let exits = matches.into_iter().map(|it| FoldedExit { dead: it, way: it }).collect();
        let (exits, bytes) = (FoldedExits { exits, deaths: Vec::new() }, &trie.view.trie);
        let parts = trie.unfold(&exits, &ByteSet::ALL, self.vocab.scans(), budget)?;
        let ends = parts.iter().flat_map(|part| part.iter()).filter(|end| end.is_whole);
        let mut failing: Vec<_> = ends.map(|end| bytes.span_from(end.exit.dead)).collect();
        failing.sort_unstable_by_key(|span| span.start);
        // Under most guards nearly all tokens fail, and it is slow to clear each from the whole.
        let (mut passing, mut start) = (Vec::new(), 0);
        for span in failing {
            extend_spans(&mut passing, start..span.start);
            start = start.max(span.end);
        }
        extend_spans(&mut passing, start..bytes.span_from(Trie::ROOT).end);
        Ok(self.vocab.scans().set_within(bytes, &passing))
    }

    /// Reads the last of `stages` from the start of each token, or from what the others left.
    pub(super) fn walk_folded(
        &self,
        trie: &Arc<FoldedTrie>,
        stages: &[Stage],
        starts: Option<&[FoldedExit]>,
        budget: &mut Budget,
    ) -> Result<Findings> {
        let (lexer, surplus) = (&self.parser.lexer, Stage::surplus_after(stages));
        let &Stage { ref term, lexing } = stages.last().expect("there is a stage");
        let state = lexer.state_of(term, budget)?;
        let (whole, bands) =
            (Scanning { state, length: None, lexing, surplus }, lexer.get(state).bands());
        // The longest match in one band need not be the longest of all, unless it closes the word.
        let is_divisible =
            bands.len() == 1 || lexing == Lexing::Any || trie.alphabet.classes.are_closed();
        if bands.is_empty() || !is_divisible {
            return self.walk_pattern(trie, whole, starts, budget);
        }
        let mut findings = Findings::default();
        for band in bands {
            let state = lexer.state_of(&band.body, budget)?;
            let pattern = Scanning { state, length: Some(band.count), ..whole };
            findings.add(self.walk_pattern(trie, pattern, starts, budget)?);
        }
        Ok(findings)
    }

    fn walk_pattern(
        &self,
        trie: &Arc<FoldedTrie>,
        pattern: Scanning,
        starts: Option<&[FoldedExit]>,
        budget: &mut Budget,
    ) -> Result<Findings> {
        // No thread waits for another's scan: it makes reaches of its own.
        let (mut shared, mut own) = (self.register_fold(trie).reaches.try_lock().ok(), Vec::new());
        let reaches = shared.as_deref_mut().unwrap_or(&mut own);
        if pattern.length.is_some() {
            reaches.resize(trie.node_count() as usize, SubtreeReach::NONE);
        }
        let scanner = FoldedScanner::new(&self.parser.lexer, trie, pattern, reaches);
        match starts {
            Some(starts) => scanner.scan_after(starts, budget),
            None => scanner.scan(budget),
        }
    }

    /// `state` without its bound on the length, if no token of `view` can run into that.
    ///
    /// The lexer's stand-ins drop a bound where the structure shows that it is far enough. Beside
    /// a look-ahead it does not, and it takes a scan to tell.
    pub(super) fn without_distant_bound(
        &self,
        state: LexState,
        view: &View,
        budget: &mut Budget,
    ) -> Result<Option<LexState>> {
        let lexer = &self.parser.lexer;
        let state = lexer.get(state);
        let is_distant = |count: Count| count.min == 0 && count.max > self.vocab.horizon();
        let bands = state.bands();
        let bound = match &bands[..] {
            [only] if is_distant(only.count) => only,
            _ => return Ok(None),
        };
        let body = lexer.state_of(&bound.body, budget)?;
        let reach = self.vocab.scans().note(bound.body.fingerprint(), view, || {
            let Some(trie) = self.folded_for(state, view, budget)? else {
                return Ok((Reach(UNBOUNDED), 0));
            };
            let (length, lexing) = (Some(Count::ANY), Lexing::Longest);
            let pattern = Scanning { state: body, length, lexing, surplus: Surplus::Harmful };
            Ok((Reach(self.walk_pattern(&trie, pattern, None, budget)?.reach), 0))
        })?;
        Ok((reach.0 <= bound.count.max).then_some(body))
    }
}

/// Whether enough of a view's tokens start with one of these bytes.
pub(super) fn is_worth_folding(view: &View, first: &ByteSet) -> bool {
    let (all, starting) = (view.count_starting(&ByteSet::ALL), view.count_starting(first));
    starting >= FEWEST_WORTH_FOLDING.max(all / RAREST_WORTH_FOLDING)
}
