//! A depth-first walk of a trie and the lexer together.

use std::ops::Range;

use super::sweep::{MOST_SWEPT, Sweep};
use crate::error::Result;
use crate::lexer::{LexState, Lexer, Run, State};
use crate::limits::Budget;
use crate::util::{ByteSet, extend_spans};
use crate::vocab::{Children, Exit, NodeId, ScanKind, Trie, ViewScanKey};

/// Below fewer tokens than this, a state's run costs more to find than it can save.
const FEWEST_WORTH_A_RUN: usize = 12;

/// So many nodes are swept in the time that it takes to walk one,
const SWEPT_PER_WALKED: usize = 12;
/// and so many are walked in the time that it takes to set a sweep up.
const WALKED_BEFORE_SWEEPING: usize = 256;

/// How many nodes are visited for one unit of work.
pub(super) const NODES_PER_UNIT: usize = 4;

#[derive(Default)]
pub(super) struct Walked {
    /// Spans of the trie's tokens that end while the pattern is live. From one start, they ascend.
    pub inside: Vec<Range<u32>>,
    /// Where it ends in the others.
    pub exits: Vec<Exit>,
}

pub(super) struct Scanner<'a> {
    lexer: &'a Lexer,
    key: &'a ViewScanKey,
    /// The levels above the current one.
    path: Vec<Level<'a>>,
    found: Walked,
    sweep: Option<Sweep<'a>>,
    /// The nodes walked, and at least those that sweeps have spared, less what they cost in that unit.
    credit: usize,
}

struct Level<'a> {
    node: NodeId,
    /// Those not yet visited.
    children: Children,
    state: &'a State,
    run: Run,
    /// The depth of the deepest level, up to this one, at which the pattern accepts.
    last_match: Option<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(lexer: &'a Lexer, key: &'a ViewScanKey) -> Self {
        Self { lexer, key, path: Vec::new(), found: Walked::default(), sweep: None, credit: 0 }
    }

    /// Scans all the view's tokens from their start.
    pub fn scan(mut self, start: LexState, budget: &mut Budget) -> Result<Walked> {
        let view = &self.key.view;
        self.walk(self.level(view.node, start), &view.first, budget)?;
        Ok(self.found)
    }

    /// Scans what an earlier scan of the view left, where it lies.
    pub fn scan_after(
        mut self,
        exits: impl Iterator<Item = Exit>,
        start: LexState,
        budget: &mut Budget,
    ) -> Result<Walked> {
        for exit in exits {
            budget.spend(1)?;
            self.path.clear();
            if let Some(level) = self.descend(exit, start, budget)? {
                let children = Children::only(exit.dead);
                self.walk(Level { children, ..level }, &ByteSet::ALL, budget)?;
            }
        }
        Ok(self.found)
    }

    /// Reads from where the earlier lexeme ended to just above its dead node, if the pattern can.
    fn descend(
        &mut self,
        exit: Exit,
        start: LexState,
        budget: &mut Budget,
    ) -> Result<Option<Level<'a>>> {
        let trie: &Trie = &self.key.view.trie;
        let mut level = self.level(exit.from, start);
        for child in trie.way_down(exit.from, exit.dead).take_while(|&it| it != exit.dead) {
            let next = self.lexer.next(level.state, trie.label(child), budget)?;
            if next == LexState::DEAD {
                self.exit(&level, exit.dead);
                return Ok(None);
            }
            self.path.push(level);
            level = self.level(child, next);
        }
        Ok(Some(level))
    }

    /// Walks the subtrees of those children of `level` whose labels are among `first`.
    #[inline]
    fn walk(&mut self, mut level: Level<'a>, first: &ByteSet, budget: &mut Budget) -> Result<()> {
        let (lexer, key, trie): (_, _, &Trie) = (self.lexer, self.key, &self.key.view.trie);
        let (top, mut visited) = (self.path.len(), 0);
        loop {
            let is_top = self.path.len() == top;
            // Taking whole subtrees leaves a string's body a twentieth of the nodes to visit.
            if !is_top || *first == ByteSet::ALL {
                let run = level.run;
                let covered =
                    trie.skip_children(&mut level.children, |it| run.covers(it.kinds, it.height));
                extend_spans(&mut self.found.inside, covered);
            }
            let Some(child) = level.children.next() else {
                if is_top {
                    budget.deduct(visited / NODES_PER_UNIT);
                    return Ok(());
                }
                level = self.path.pop().expect("it is below the top");
                continue;
            };
            let byte = trie.label(child);
            (visited, self.credit) = (visited + 1, self.credit + 1);
            if is_top && !first.contains(byte) {
                continue;
            }
            let next = lexer.next(level.state, byte, budget)?;
            if next == LexState::DEAD || key.excluded.binary_search(&child).is_ok() {
                self.exit(&level, child);
                continue;
            }
            extend_spans(&mut self.found.inside, trie.span_at(child));
            if !trie.children(child).is_empty() {
                let has_run = level.run.covers_words();
                self.path.push(level);
                level = self.level(child, next);
                if !has_run && self.is_worth_sweeping(&level) {
                    self.sweep(next, &level, budget)?;
                    level = self.path.pop().expect("it was just pushed");
                }
            }
        }
    }

    /// The credit keeps a pattern that mostly dies from paying much for sweeps.
    #[inline]
    fn is_worth_sweeping(&self, level: &Level) -> bool {
        let trie = &self.key.view.trie;
        self.credit >= WALKED_BEFORE_SWEEPING
            && !level.run.covers_words()
            && self.key.excluded.is_empty()
            && (FEWEST_WORTH_A_RUN..MOST_SWEPT).contains(&trie.span_from(level.node).len())
            && trie.descendants(level.node).len() <= MOST_SWEPT.min(self.credit * SWEPT_PER_WALKED)
    }

    /// Finds all that walking the children of `level` would. `state` is its state.
    #[inline(never)]
    fn sweep(&mut self, state: LexState, level: &Level, budget: &mut Budget) -> Result<()> {
        let (lexer, trie, top): (_, &Trie, _) = (self.lexer, &self.key.view.trie, level.node);
        let mut sweep = self.sweep.take().unwrap_or_else(|| Sweep::new(lexer, trie));
        sweep.run(top, state, budget)?;
        let (tokens, deaths) = (trie.span_from(top), sweep.deaths());
        let (mut start, mut live_tokens) = (trie.span_at(top).end, tokens.len());
        for death in &deaths {
            extend_spans(&mut self.found.inside, start..death.tokens.start);
            (start, live_tokens) = (death.tokens.end, live_tokens - death.tokens.len());
            let matches = sweep.matches_above(death.node).chain(matches_from(level, &self.path));
            self.found.add_exits(matches, death.node, self.key);
        }
        extend_spans(&mut self.found.inside, start..tokens.end);
        budget.deduct(deaths.len() / NODES_PER_UNIT);
        self.credit += live_tokens;
        self.credit -= trie.descendants(top).len() / SWEPT_PER_WALKED;
        self.sweep = Some(sweep);
        Ok(())
    }

    #[inline]
    fn level(&self, node: NodeId, state: LexState) -> Level<'a> {
        let (trie, state) = (&self.key.view.trie, self.lexer.get(state));
        let run = state.run_if(is_worth_a_run(state, trie.span_from(node).len()));
        let earlier = self.path.last().and_then(|above| above.last_match);
        let last_match = state.is_accepting().then_some(self.path.len()).or(earlier);
        Level { node, children: trie.children(node), state, run, last_match }
    }

    /// The pattern died right below `level`, at `dead` or a node above that.
    #[inline]
    fn exit(&mut self, level: &Level, dead: NodeId) {
        self.found.add_exits(matches_from(level, &self.path), dead, self.key);
    }
}

impl Walked {
    /// Records where the pattern ends for the tokens from `dead` on, given its matches from the last back.
    ///
    /// A token that the pattern survives needs no exit, being allowed already. Any other has shown
    /// all its matches, so longest match is settled and no guard arises.
    #[inline]
    fn add_exits(
        &mut self,
        matches: impl Iterator<Item = NodeId>,
        dead: NodeId,
        key: &ViewScanKey,
    ) {
        let ends = matches.take(match key.kind {
            ScanKind::Longest => 1,
            ScanKind::Any => usize::MAX,
            ScanKind::Guard => 0,
        });
        self.exits.extend(ends.map(|from| Exit { from, dead }));
    }
}

/// The search for a run takes about as long for a node of the term as a sweep does for a token.
#[inline]
fn is_worth_a_run(state: &State, tokens: usize) -> bool {
    tokens >= FEWEST_WORTH_A_RUN && tokens >= state.term().facts().front.into()
}

/// The nodes at which the pattern accepts, from `level` up the `path` above it.
#[inline]
fn matches_from(level: &Level, path: &[Level]) -> impl Iterator<Item = NodeId> {
    let earlier = |&depth: &usize| path[depth.checked_sub(1)?].last_match;
    let depths = std::iter::successors(level.last_match, earlier);
    depths.map(|depth| path.get(depth).map_or(level.node, |above| above.node))
}
