//! What a scan leaves of the tokens that outlast its pattern.

use std::sync::Arc;

use super::{NodeId, Suffix, SuffixList, Trie, View, Vocab};
use crate::util::{ByteSet, meter};

/// Fewer left-over tokens than this at one node are copied into a shared trie, so that later steps
/// see few views. More stay where they are, since copying them would cost milliseconds.
const FEWEST_VIEWED: usize = 64;
/// A copied suffix is sorted by its bytes, and gets nodes.
const WORK_PER_COPY: usize = 4;

/// The pattern dies at the node `dead`, and its lexeme ends at `from`, a node above that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Exit {
    pub from: NodeId,
    pub dead: NodeId,
}

/// A view takes whole subtrees, so it may hold tokens that no exit names. This says when that is safe.
///
/// Those that the pattern survives never matter, as they are allowed anyway.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Surplus {
    /// Always, since the lexeme may end at any match.
    Harmless,
    /// Only if no exit starts within the subtree. The lexeme ends at its last match, and the exits show
    /// every place where that is.
    HarmfulAboveExits,
    /// Never. The lexeme ends at its last match, and the exits are only a part of all.
    Harmful,
}

/// The remainders that are too small for a view each, merged.
#[derive(Debug, PartialEq)]
pub(super) enum Small {
    Copied(Trie),
    /// Some token is left in several ways.
    Listed(SuffixList),
}

/// The large remainders as views, and the small ones.
pub(super) fn of(
    vocab: &Vocab,
    trie: &Arc<Trie>,
    exits: &[Exit],
    surplus: Surplus,
) -> (Vec<View>, Option<Small>) {
    let way = |&Exit { from, dead }| ExitWay { from, child: trie.child_towards(from, dead), dead };
    let mut ways: Vec<_> = exits.iter().map(way).collect();
    ways.sort_unstable();

    let ends = LexemeEnds::new(trie, &ways);
    let mut sorter = Sorter { trie, surplus, ends, small: Vec::new() };
    let from_each_node = ways.chunk_by(|a, b| a.from == b.from);
    let views = from_each_node.filter_map(|it| sorter.view_or_copy(it, exits.len())).collect();
    meter::work(exits.len() + sorter.small.len());
    (views, Small::new(sorter.small, surplus, vocab))
}

impl Small {
    fn new(suffixes: Vec<Suffix>, surplus: Surplus, vocab: &Vocab) -> Option<Self> {
        let copy = |suffixes: &[Suffix]| {
            let entries = suffixes.iter().map(|suffix| (suffix.bytes(vocab), suffix.token));
            meter::work(suffixes.iter().map(|it| WORK_PER_COPY + it.length() / 4).sum());
            Self::Copied(Trie::new(entries.collect()))
        };
        if surplus == Surplus::HarmfulAboveExits {
            // Each token has one last match.
            return (!suffixes.is_empty()).then(|| copy(&suffixes));
        }
        let list = SuffixList::new(suffixes)?;
        Some(if list.repeats_a_token() { Self::Listed(list) } else { copy(list.suffixes()) })
    }
}

/// An [`Exit`], with the child of `from` that leads to `dead`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ExitWay {
    from: NodeId,
    child: NodeId,
    dead: NodeId,
}

/// The nodes at which a lexeme ends, each after the first of its tokens, and in that order.
struct LexemeEnds(Vec<(u32, NodeId)>);

impl LexemeEnds {
    fn new(trie: &Trie, ways: &[ExitWay]) -> Self {
        let nodes = ways.chunk_by(|a, b| a.from == b.from).map(|same| same[0].from);
        let mut ends: Vec<_> = nodes.map(|node| (trie.span_from(node).start, node)).collect();
        ends.sort_unstable();
        Self(ends)
    }

    fn has_any_from(&self, trie: &Trie, node: NodeId) -> bool {
        let tokens = trie.span_from(node);
        let first = self.0.partition_point(|&end| end < (tokens.start, node));
        self.0.get(first).is_some_and(|&(token, _)| token < tokens.end)
    }
}

/// Decides which left-over tokens stay where they are.
struct Sorter<'a> {
    trie: &'a Arc<Trie>,
    surplus: Surplus,
    ends: LexemeEnds,
    small: Vec<Suffix>,
}

impl Sorter<'_> {
    /// A view of the tokens on `ways`, which all leave one node. Those that it lacks are small.
    fn view_or_copy(&mut self, ways: &[ExitWay], all_ways: usize) -> Option<View> {
        let (trie, node, mut viewable) = (self.trie, ways[0].from, Vec::new());
        for to_child in ways.chunk_by(|a, b| a.child == b.child) {
            if self.may_view_whole_child(to_child) {
                viewable.push(to_child[0].child);
            } else {
                to_child.iter().for_each(|way| self.add_small(way));
            }
        }
        let tokens: usize = viewable.iter().map(|&child| trie.span_from(child).len()).sum();
        let is_only_remainder = viewable.len() == all_ways;
        if tokens < FEWEST_VIEWED && !is_only_remainder {
            viewable
                .into_iter()
                .for_each(|child| self.add_small(&ExitWay { from: node, child, dead: child }));
            return None;
        }
        let first = match tokens == trie.tokens_below(node).len() {
            true => ByteSet::ALL,
            false => viewable.into_iter().map(|child| trie.label(child)).collect(),
        };
        Some(View { first, ..View::below(trie, node) })
    }

    /// A view takes all of a child or none, while `ways` to that child may name only some of it.
    fn may_view_whole_child(&self, ways: &[ExitWay]) -> bool {
        let ExitWay { child, dead, .. } = ways[0];
        let named: usize = ways.iter().map(|way| self.trie.span_from(way.dead).len()).sum();
        let has_no_surplus = dead == child;
        let is_right = || match self.surplus {
            Surplus::Harmless => true,
            Surplus::HarmfulAboveExits => !self.ends.has_any_from(self.trie, child),
            Surplus::Harmful => has_no_surplus,
        };
        (has_no_surplus || named >= FEWEST_VIEWED) && is_right()
    }

    /// Adds the tokens from the dead node on, with their bytes after `from`.
    fn add_small(&mut self, &ExitWay { from, child, dead }: &ExitWay) {
        let (read, first_byte) = (self.trie.depth(from), self.trie.label(child));
        let entries = self.trie.entries_from(dead);
        self.small
            .extend(entries.map(|(token, length)| Suffix::new(token, length - read, first_byte)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(trie: &Trie, path: &[u8]) -> NodeId {
        path.iter().fold(Trie::ROOT, |node, &byte| trie.child(node, byte).unwrap())
    }

    fn exit(trie: &Trie, from: &[u8], dead: &[u8]) -> Exit {
        Exit { from: node(trie, from), dead: node(trie, dead) }
    }

    #[test]
    fn small_remainders_are_merged_into_one_trie() {
        let vocab = Vocab::new((0..).zip(["1,", "12", "12,", "12]x"])).unwrap();
        let trie = vocab.whole().trie;
        let exits =
            [exit(&trie, b"1", b"1,"), exit(&trie, b"12", b"12,"), exit(&trie, b"12", b"12]")];
        let (views, small) = of(&vocab, &trie, &exits, Surplus::Harmful);
        assert!(views.is_empty());
        assert_eq!(small, Some(Small::Copied(Trie::new(vec![(b",", 0), (b",", 2), (b"]x", 3)]))));
    }

    #[test]
    fn a_token_that_is_left_in_several_ways_is_listed() {
        let vocab = Vocab::new((0..).zip(["12,"])).unwrap();
        let trie = vocab.whole().trie;
        let exits = [exit(&trie, b"1", b"12,"), exit(&trie, b"12", b"12,")];
        let list = SuffixList::new(vec![Suffix::of(0, b"2,"), Suffix::of(0, b",")]);
        assert_eq!(of(&vocab, &trie, &exits, Surplus::Harmless), (vec![], list.map(Small::Listed)));
    }

    #[test]
    fn a_large_remainder_stays_where_it_is() {
        let words = (0..FEWEST_VIEWED).map(|index| format!(" a{index}"));
        let vocab = Vocab::new((0..).zip(words.chain(["  ".into()]))).unwrap();
        let trie = vocab.whole().trie;
        let (views, small) = of(&vocab, &trie, &[exit(&trie, b" ", b" a")], Surplus::Harmful);
        let first = [b'a'].into_iter().collect();
        assert_eq!(views, [View { first, ..View::below(&trie, node(&trie, b" ")) }]);
        assert_eq!(small, None);
    }
}
