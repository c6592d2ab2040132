//! What a scan leaves of the tokens that outlast its pattern.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Deferred, NodeId, Suffix, SuffixList, Trie, View, Vocab};
use crate::util::{ByteSet, meter};

/// Fewer left-over tokens than this at one node are copied into a shared trie, so that later steps
/// see few views. More stay where they are, since copying them would cost milliseconds.
const FEWEST_VIEWED: usize = 64;
/// Fewer exits than this are copied sooner than the steps that follow could pass them on.
const FEWEST_DEFERRED: usize = 24;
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

/// What is left of a trie's tokens after some exits.
pub(super) struct Remainders {
    /// The large ones.
    pub views: Vec<View>,
    /// The small ones that few grammars have a use for.
    pub deferred: Vec<Deferred>,
    pub small: Option<Small>,
}

pub(super) fn of(vocab: &Vocab, trie: &Arc<Trie>, exits: &[Exit], surplus: Surplus) -> Remainders {
    let way = |&Exit { from, dead }| ExitWay { from, child: trie.child_towards(from, dead), dead };
    let mut ways: Vec<_> = exits.iter().map(way).collect();
    ways.sort_unstable_by_key(|way| (way.from, way.child, way.dead));

    let mut sorter = Sorter { trie, surplus, ways: &ways, ends: None, small: Vec::new() };
    let from_each_node = ways.chunk_by(|a, b| a.from == b.from);
    let views = from_each_node.filter_map(|it| sorter.view_or_copy(it)).collect();
    let deferred = sorter.defer();
    let small = suffixes_on(&sorter.small, trie);
    meter::work(exits.len() + small.len());
    Remainders { views, deferred, small: Small::new(small, surplus, vocab) }
}

/// The tokens from each way's dead node on, with their bytes after its `from`.
pub(super) fn suffixes_on(ways: &[ExitWay], trie: &Trie) -> Vec<Suffix> {
    let mut suffixes = Vec::with_capacity(ways.len());
    for &ExitWay { from, child, dead } in ways {
        let (read, first_byte) = (trie.depth(from), trie.label(child));
        let suffix = |(token, length)| Suffix::new(token, length - read, first_byte);
        suffixes.extend(trie.entries_from(dead).map(suffix));
    }
    suffixes
}

pub(super) fn copy(suffixes: &[Suffix], vocab: &Vocab) -> Trie {
    meter::work(suffixes.iter().map(|it| WORK_PER_COPY + it.length() / 4).sum());
    Trie::new(suffixes.iter().map(|suffix| (suffix.bytes(vocab), suffix.token)).collect())
}

impl Small {
    fn new(suffixes: Vec<Suffix>, surplus: Surplus, vocab: &Vocab) -> Option<Self> {
        let copied = |suffixes: &[Suffix]| Self::Copied(copy(suffixes, vocab));
        if surplus == Surplus::HarmfulAboveExits {
            // Each token has one last match.
            return (!suffixes.is_empty()).then(|| copied(&suffixes));
        }
        let list = SuffixList::new(suffixes)?;
        Some(if list.repeats_a_token() { Self::Listed(list) } else { copied(list.suffixes()) })
    }
}

/// An [`Exit`], with the child of `from` that leads to `dead`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ExitWay {
    from: NodeId,
    pub child: NodeId,
    pub dead: NodeId,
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
    ways: &'a [ExitWay],
    /// Found when they are first needed, which for most patterns is never.
    ends: Option<LexemeEnds>,
    small: Vec<ExitWay>,
}

impl Sorter<'_> {
    /// A view of the tokens on `ways`, which all leave one node. Those that it lacks are small.
    fn view_or_copy(&mut self, ways: &[ExitWay]) -> Option<View> {
        let (trie, node, mut viewable) = (self.trie, ways[0].from, SmallVec::<[_; 16]>::new());
        for to_child in ways.chunk_by(|a, b| a.child == b.child) {
            match self.may_view_whole_child(to_child) {
                true => viewable.push(to_child[0].child),
                false => self.small.extend_from_slice(to_child),
            }
        }
        let tokens: usize = viewable.iter().map(|&child| trie.span_from(child).len()).sum();
        let is_only_remainder = viewable.len() == self.ways.len();
        if tokens < FEWEST_VIEWED && !is_only_remainder {
            let whole = |&child| ExitWay { from: node, child, dead: child };
            self.small.extend(viewable.iter().map(whole));
            return None;
        }
        let first = match tokens == trie.tokens_below(node).len() {
            true => ByteSet::ALL,
            false => viewable.into_iter().map(|child| trie.label(child)).collect(),
        };
        Some(View { first, ..View::below(trie, node) })
    }

    /// A view takes all of a child or none, while `ways` to that child may name only some of it.
    fn may_view_whole_child(&mut self, ways: &[ExitWay]) -> bool {
        let (trie, ExitWay { child, dead, .. }) = (self.trie, ways[0]);
        if dead == child {
            return true;
        }
        let named: usize = ways.iter().map(|way| trie.span_from(way.dead).len()).sum();
        match self.surplus {
            _ if named < FEWEST_VIEWED => false,
            Surplus::Harmless => true,
            Surplus::HarmfulAboveExits => {
                let ends = self.ends.get_or_insert_with(|| LexemeEnds::new(trie, self.ways));
                !ends.has_any_from(trie, child)
            }
            Surplus::Harmful => false,
        }
    }

    /// Takes out the small remainders that start with a digit, and those that start beyond ASCII.
    fn defer(&mut self) -> Vec<Deferred> {
        let mut deferred = Vec::new();
        // Otherwise a token can be left in several ways, and then needs a list.
        if self.surplus == Surplus::HarmfulAboveExits {
            for bytes in [b'0'..=b'9', 0x80..=0xFF] {
                let is_among = |way: &ExitWay| bytes.contains(&self.trie.label(way.child));
                if self.small.iter().filter(|way| is_among(way)).count() >= FEWEST_DEFERRED {
                    let ways = self.small.extract_if(.., |way| is_among(way)).collect();
                    deferred.push(Deferred::new(self.trie, ways));
                }
            }
        }
        deferred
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
        let Remainders { views, small, .. } = of(&vocab, &trie, &exits, Surplus::Harmful);
        assert!(views.is_empty());
        assert_eq!(small, Some(Small::Copied(Trie::new(vec![(b",", 0), (b",", 2), (b"]x", 3)]))));
    }

    #[test]
    fn a_token_that_is_left_in_several_ways_is_listed() {
        let vocab = Vocab::new((0..).zip(["12,"])).unwrap();
        let trie = vocab.whole().trie;
        let exits = [exit(&trie, b"1", b"12,"), exit(&trie, b"12", b"12,")];
        let list = SuffixList::new(vec![Suffix::of(0, b"2,"), Suffix::of(0, b",")]);
        let Remainders { views, small, .. } = of(&vocab, &trie, &exits, Surplus::Harmless);
        assert_eq!((views, small), (vec![], list.map(Small::Listed)));
    }

    #[test]
    fn digits_that_a_number_leaves_are_copied_only_on_demand() {
        let numbers = || (0..FEWEST_DEFERRED).map(|index| format!("{index:02}7"));
        let vocab = Vocab::new((0..).zip(numbers().chain(["00,".into()]))).unwrap();
        let trie = vocab.whole().trie;
        let exits: Vec<_> = vocab.entries().map(|(_, it)| exit(&trie, &it[..2], it)).collect();
        let Remainders { deferred, small, .. } =
            of(&vocab, &trie, &exits, Surplus::HarmfulAboveExits);
        let comma = FEWEST_DEFERRED as u32;
        assert_eq!(small, Some(Small::Copied(Trie::new(vec![(b",", comma)]))));
        let sevens = Trie::new((0..comma).map(|token| (&b"7"[..], token)).collect());
        assert_eq!(*deferred[0].view(&vocab).trie, sevens);
    }

    #[test]
    fn a_large_remainder_stays_where_it_is() {
        let words = (0..FEWEST_VIEWED).map(|index| format!(" a{index}"));
        let vocab = Vocab::new((0..).zip(words.chain(["  ".into()]))).unwrap();
        let trie = vocab.whole().trie;
        let Remainders { views, small, .. } =
            of(&vocab, &trie, &[exit(&trie, b" ", b" a")], Surplus::Harmful);
        let first = [b'a'].into_iter().collect();
        assert_eq!(views, [View { first, ..View::below(&trie, node(&trie, b" ")) }]);
        assert_eq!(small, None);
    }
}
