//! What a scan leaves of the tokens that outlast its pattern, as views.

use std::sync::Arc;

use super::{NodeId, TokenId, Trie, View};
use crate::util::{ByteSet, meter, sort_distinct};

/// Fewer left-over tokens than this at one node are copied into a shared trie, so that later steps
/// see few views. More stay where they are, since copying them would cost milliseconds.
const FEWEST_VIEWED: usize = 64;
/// An exit or a copied token is traced through the trie and sorted.
const WORK_PER_ENTRY: usize = 4;

/// The pattern dies at the node `dead`, and its lexeme ends at `from`, a node above that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Exit {
    pub from: NodeId,
    pub dead: NodeId,
}

/// What comes of leaving more tokens at a node than the exits name, as a view may.
///
/// Those that the pattern survives never matter, as they are allowed anyway.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Surplus {
    /// The lexeme may end at any match.
    Harmless,
    /// It ends at its last match, and the exits show every place where that is.
    HarmfulAboveExits,
    Harmful,
}

/// The large remainders as views, and the small ones merged into one trie.
pub(super) fn of(trie: &Arc<Trie>, exits: &[Exit], surplus: Surplus) -> (Vec<View>, Option<Trie>) {
    let size = |node| trie.span_from(node).len();
    let mut ends: Vec<_> =
        exits.iter().map(|exit| (trie.span_from(exit.from).start, exit.from)).collect();
    sort_distinct!(ends);
    let holds_an_end = |node| {
        let tokens = trie.span_from(node);
        ends.get(ends.partition_point(|&end| end < (tokens.start, node)))
            .is_some_and(|end| end.0 < tokens.end)
    };
    let mut ways: Vec<_> =
        exits.iter().map(|it| (it.from, trie.child_towards(it.from, it.dead), it.dead)).collect();
    ways.sort_unstable();

    let (mut views, mut copies) = (Vec::new(), Copies::default());
    for from_node in ways.chunk_by(|a, b| a.0 == b.0) {
        let node = from_node[0].0;
        let (mut first, mut viewable) = (ByteSet::EMPTY, Vec::new());
        for by_child in from_node.chunk_by(|a, b| a.1 == b.1) {
            let (child, dead) = (by_child[0].1, by_child.iter().map(|way| way.2));
            let is_exact = by_child[0].2 == child;
            let is_worth_it = is_exact || dead.clone().map(size).sum::<usize>() >= FEWEST_VIEWED;
            let is_right = || match surplus {
                Surplus::Harmless => true,
                Surplus::HarmfulAboveExits => !holds_an_end(child),
                Surplus::Harmful => is_exact,
            };
            if is_worth_it && is_right() {
                first.insert(trie.label(child));
                viewable.push(child);
            } else {
                dead.for_each(|dead| copies.add(trie, node, dead));
            }
        }
        let tokens: usize = viewable.iter().copied().map(size).sum();
        if tokens < FEWEST_VIEWED && viewable.len() < exits.len() {
            viewable.into_iter().for_each(|child| copies.add(trie, node, child));
        } else if tokens == trie.tokens_below(node).len() {
            views.push(View::below(trie, node));
        } else {
            views.push(View { first, ..View::below(trie, node) });
        }
    }
    meter::work(WORK_PER_ENTRY * (exits.len() + copies.tokens.len()) + copies.bytes.len() / 4);
    (views, copies.into_trie())
}

#[derive(Default)]
struct Copies {
    /// Tokens, each with the end in `bytes` of its suffix.
    tokens: Vec<(TokenId, usize)>,
    bytes: Vec<u8>,
}

impl Copies {
    /// Adds the tokens from `node` on, with their bytes after `from`.
    fn add(&mut self, trie: &Trie, from: NodeId, node: NodeId) {
        trie.for_each_entry(
            node,
            trie.way_down(from, node).map(|at| trie.label(at)).collect(),
            |suffix, token| {
                self.bytes.extend_from_slice(suffix);
                self.tokens.push((token, self.bytes.len()));
            },
        );
    }

    fn into_trie(self) -> Option<Trie> {
        let mut start = 0;
        let entry = |&(token, end)| (&self.bytes[std::mem::replace(&mut start, end)..end], token);
        (!self.tokens.is_empty()).then(|| Trie::new(self.tokens.iter().map(entry).collect()))
    }
}
