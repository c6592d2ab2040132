//! Reads terminals on from a [`FoldedLeftover`], and unfolds no more of it than they need.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Engine;
use super::folded_scanner::Findings;
use super::folding::is_worth_folding;
use super::scanner::{Scanner, Walked};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::{Breadth, LexState, State};
use crate::limits::Budget;
use crate::parser::{Frame, LiteralRange};
use crate::util::ByteSet;
use crate::vocab::{
    Exit, FoldedExits, FoldedLeftover, FoldedTrie, NodeId, Stage, SuffixParts, ViewScan,
};
use crate::vocab::{SuffixSet, Surplus, TokenId, TokenSet, Trie, UnfoldedExit, ViewScanKey};

/// What a frame's literals make of a leftover or a list.
pub(super) struct LiteralMatches {
    /// The tokens that end within a literal, or with it.
    pub inside: Arc<TokenSet>,
    /// What is left after the literals that some token outlasts, each by its index in the frame.
    pub rests: Vec<(usize, SuffixParts)>,
}

impl Engine {
    /// The suffixes that start with one of these bytes.
    pub(super) fn unfolded(
        &self,
        leftover: &FoldedLeftover,
        first: &ByteSet,
        budget: &mut Budget,
    ) -> Result<SuffixParts> {
        let (trie, mut suffixes) = (&leftover.trie.view.trie, SuffixParts::default());
        for part in leftover.exits_with(first, self.vocab.scans(), budget)? {
            let exits = part.iter().map(|it| it.exit).collect();
            suffixes.add(&self.remainder(trie, exits, leftover.surplus(), budget));
        }
        Ok(suffixes)
    }

    /// Takes the cheapest of three ways.
    pub(super) fn scan_leftover(
        &self,
        leftover: &FoldedLeftover,
        state: LexState,
        lexing: Lexing,
        budget: &mut Budget,
    ) -> Result<Vec<ViewScan>> {
        let known = self.parser.lexer.get(state);
        let stage = Stage { term: known.term().clone(), lexing };
        if let Some(scan) = self.scan_still_folded(leftover, known, stage, budget)? {
            return Ok(vec![scan]);
        }
        if known.breadth() == Breadth::Narrow {
            return Ok(vec![self.scan_in_place(leftover, state, lexing, budget)?]);
        }
        let unfolded = self.unfolded(leftover, known.first_bytes(), budget)?;
        let Some(unfolded) = SuffixSet::new(unfolded) else { return Ok(Vec::new()) };
        self.scan_parts(state, lexing.into(), &unfolded, budget)
    }

    /// A narrow pattern dies within a few bytes of each exit, which is sooner than they are copied.
    fn scan_in_place(
        &self,
        leftover: &FoldedLeftover,
        state: LexState,
        lexing: Lexing,
        budget: &mut Budget,
    ) -> Result<ViewScan> {
        let (lexer, cache, view) = (&self.parser.lexer, self.vocab.scans(), &leftover.trie.view);
        let (known, is_longest) = (lexer.get(state), lexing == Lexing::Longest);
        let (language, excluded) = (known.term().fingerprint(), Vec::new());
        let key = ViewScanKey { language, kind: lexing.into(), view: view.clone(), excluded };
        let starts = leftover.exits_with(known.first_bytes(), cache, budget)?;
        let starts = starts.iter().flatten().map(|it| it.exit);
        let Walked { inside, exits } =
            Scanner::new(lexer, &key).scan_after(starts, state, budget)?;

        let inside = inside.into_iter().flat_map(|span| view.trie.tokens(span));
        let inside = self.token_set(cache.set_of(&inside.copied().collect::<Vec<_>>()), budget);
        let surplus = if is_longest { Surplus::Harmful } else { leftover.surplus() };
        Ok(ViewScan { inside, rest: self.remainder(&view.trie, exits, surplus, budget) })
    }

    /// Scans a leftover without unfolding it, unless that is the slower way.
    fn scan_still_folded(
        &self,
        leftover: &FoldedLeftover,
        state: &State,
        stage: Stage,
        budget: &mut Budget,
    ) -> Result<Option<ViewScan>> {
        let (known, refolded) = (&leftover.trie.alphabet.classes, &mut None);
        let Some(both) = state.classes().and_then(|it| known.then(&it)) else { return Ok(None) };
        let leftover = if known.includes(&both) {
            leftover
        } else {
            let first = *state.first_bytes() & leftover.first_bytes();
            if state.breadth() == Breadth::Narrow || !is_worth_folding(&leftover.trie.view, &first)
            {
                return Ok(None);
            }
            let Some(finer) = self.folded_by(both, &leftover.trie.view, budget)? else {
                return Ok(None);
            };
            let Some(same) = self.leftover_of(&finer, &leftover.stages, budget)? else {
                return Ok(None);
            };
            refolded.insert(same)
        };
        let (trie, stages) = (&leftover.trie, [&leftover.stages[..], &[stage]].concat());
        budget.spend(stages.len())?;
        let Findings { inside, ends, .. } =
            self.walk_folded(trie, &stages, Some(&leftover.ends.exits), budget)?;
        let rest = Arc::new(FoldedLeftover::new(trie, ends, stages).into());
        Ok(Some(ViewScan { inside: self.token_set(trie.tokens_at(&inside), budget), rest }))
    }

    /// What is left of a trie's tokens after some stages, all of which its alphabet serves.
    pub(super) fn leftover_of(
        &self,
        trie: &Arc<FoldedTrie>,
        stages: &[Stage],
        budget: &mut Budget,
    ) -> Result<Option<FoldedLeftover>> {
        let mut ends = None::<FoldedExits>;
        for read in 1..=stages.len() {
            let starts = ends.as_ref().map(|it| &it.exits[..]);
            ends = Some(self.walk_folded(trie, &stages[..read], starts, budget)?.ends);
        }
        Ok(ends.and_then(|ends| FoldedLeftover::new(trie, ends, stages.to_vec())))
    }

    /// What a frame's literals make of the parts of a suffix set that are not views.
    pub(super) fn match_literals_beside_views(
        &self,
        SuffixParts { leftovers, lists, .. }: &SuffixParts,
        frame: &Frame,
        budget: &mut Budget,
    ) -> Result<Vec<LiteralMatches>> {
        let mut matches = Vec::new();
        for leftover in leftovers {
            matches.push(self.match_literals_after(leftover, frame, budget)?);
        }
        for list in lists {
            matches.push(self.match_literals_in_list(list, frame, budget)?);
        }
        Ok(matches)
    }

    /// Walks a frame's sorted literals from each exit. Only what outlasts a literal is copied.
    fn match_literals_after(
        &self,
        leftover: &FoldedLeftover,
        frame: &Frame,
        budget: &mut Budget,
    ) -> Result<LiteralMatches> {
        let (trie, surplus) = (&leftover.trie.view.trie, leftover.surplus());
        let cache = self.vocab.scans();
        let (mut ids, mut rests) = (Vec::new(), Vec::new());
        for part in leftover.exits_with(&frame.literal_starts, cache, budget)? {
            let mut found = Found { trie, ids: &mut ids, exits: BTreeMap::new() };
            part.iter()
                .try_for_each(|start| self.follow_literals(frame, start, &mut found, budget))?;
            for (index, exits) in found.exits {
                rests.push((
                    index,
                    SuffixParts::clone(&self.remainder(trie, exits, surplus, budget)),
                ));
            }
        }
        Ok(LiteralMatches { inside: self.token_set(cache.set_of(&ids), budget), rests })
    }

    fn follow_literals(
        &self,
        frame: &Frame,
        &UnfoldedExit { exit: Exit { from, dead }, first_byte, .. }: &UnfoldedExit,
        found: &mut Found,
        budget: &mut Budget,
    ) -> Result<()> {
        let (parser, trie) = (&self.parser, found.trie);
        let wanted = trie.span_from(dead);
        let first = (from, LiteralRange::all(frame), first_byte);
        let mut pending = SmallVec::<[_; 8]>::from_slice(&[first]);
        while let Some((parent, range, byte)) = pending.pop() {
            budget.spend(1)?;
            let Some(node) = trie.child(parent, byte) else { continue };
            let tokens = trie.span_from(node);
            if tokens.end <= wanted.start || wanted.end <= tokens.start {
                continue;
            }
            let (ended, mut longer) = parser.read_literals(frame, range, byte);
            found.add(node, dead, ended);
            while !longer.is_empty() {
                let byte = parser.least_next_byte(frame, longer);
                pending.push((node, longer, byte));
                longer.start = parser.read_literals(frame, longer, byte).1.end;
            }
        }
        Ok(())
    }
}

struct Found<'a> {
    trie: &'a Trie,
    ids: &'a mut Vec<TokenId>,
    /// By the index of the literal that ends at them.
    exits: BTreeMap<usize, Vec<Exit>>,
}

impl Found<'_> {
    /// Notes that some literals reach `node`, which is above or below `dead`, and that one may end.
    fn add(&mut self, node: NodeId, dead: NodeId, ended: Option<usize>) {
        // A node's number is above its parent's.
        let is_above = node < dead;
        if !is_above {
            self.ids.extend_from_slice(self.trie.tokens_at(node));
        }
        if let Some(index) = ended.filter(|_| !self.trie.children(node).is_empty()) {
            let exits = self.exits.entry(index).or_default();
            match is_above {
                true => exits.push(Exit { from: node, dead }),
                false => {
                    exits.extend(self.trie.children(node).map(|dead| Exit { from: node, dead }))
                }
            }
        }
    }
}
