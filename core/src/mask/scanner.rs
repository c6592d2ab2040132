//! A depth-first walk of a view and the lexer together.

use std::ops::Range;

use crate::error::Result;
use crate::lexer::{LexState, Lexer, Run, State};
use crate::limits::Budget;
use crate::util::{ByteSet, extend_spans};
use crate::vocab::{Children, Exit, NodeId, ScanKey, Trie};

/// Below fewer tokens than this, a state's run costs more to find than it can save.
const FEWEST_WORTH_A_RUN: usize = 12;

/// How many nodes are visited for one unit of work.
pub(super) const NODES_PER_UNIT: usize = 4;

pub(super) struct Scanner<'a> {
    lexer: &'a Lexer,
    key: &'a ScanKey,
    /// The levels above the current one.
    path: Vec<Level<'a>>,
    /// Ascending spans of the trie's tokens that end while the pattern is live.
    inside: Vec<Range<u32>>,
    exits: Vec<Exit>,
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
    /// The tokens inside the pattern, and where it ends in the others.
    pub fn run(
        lexer: &'a Lexer,
        start: LexState,
        key: &'a ScanKey,
        budget: &mut Budget,
    ) -> Result<(Vec<Range<u32>>, Vec<Exit>)> {
        let mut this = Self { lexer, key, path: Vec::new(), inside: Vec::new(), exits: Vec::new() };
        let (view, trie) = (&key.view, &*key.view.trie);
        let (mut level, mut visited) = (this.level(trie, view.node, start), 0);
        loop {
            // Taking whole subtrees leaves a string's body a twentieth of the nodes to visit.
            if !this.path.is_empty() || view.first == ByteSet::ALL {
                extend_spans(
                    &mut this.inside,
                    trie.skip_children(&mut level.children, |it| {
                        level.run.covers(it.kinds, it.height)
                    }),
                );
            }
            let Some(child) = level.children.next() else {
                let Some(above) = this.path.pop() else {
                    budget.deduct(visited / NODES_PER_UNIT);
                    return Ok((this.inside, this.exits));
                };
                level = above;
                continue;
            };
            let byte = trie.label(child);
            visited += 1;
            if !view.admits(level.node, byte) {
                continue;
            }
            let next = lexer.next(level.state, byte, budget)?;
            if next == LexState::DEAD || key.excluded.binary_search(&child).is_ok() {
                this.exit(&level, child);
                continue;
            }
            extend_spans(&mut this.inside, trie.span_at(child));
            if !trie.children(child).is_empty() {
                this.path.push(level);
                level = this.level(trie, child, next);
            }
        }
    }

    #[inline]
    fn level(&self, trie: &Trie, node: NodeId, state: LexState) -> Level<'a> {
        let state = self.lexer.get(state);
        let run = state.run_if(trie.span_from(node).len() >= FEWEST_WORTH_A_RUN);
        let earlier = self.path.last().and_then(|above| above.last_match);
        let last_match = state.is_accepting().then_some(self.path.len()).or(earlier);
        Level { node, children: trie.children(node), state, run, last_match }
    }

    /// Records where the pattern ends for the tokens from `dead` on, a child of `level`.
    ///
    /// A token that the pattern survives needs no exit, being allowed already. Any other has shown
    /// all its matches, so longest match is settled and no guard arises.
    #[inline]
    fn exit(&mut self, level: &Level, dead: NodeId) {
        let Some(longest) = self.key.longest else { return };
        let mut matched = level.last_match;
        while let Some(depth) = matched {
            self.exits.push(Exit { from: self.path.get(depth).unwrap_or(level).node, dead });
            matched = depth
                .checked_sub(1)
                .filter(|_| !longest)
                .and_then(|above| self.path[above].last_match);
        }
    }
}
