//! A view, with its tokens spelled in the letters of an alphabet.
//!
//! To `.{1,200}`, "cat" and "dog" are the same text. Folding the trie by that pattern's alphabet
//! leaves some hundreds of its 275,000 nodes. It takes one walk of the trie, after which each of the
//! pattern's many states is scanned in microseconds.

mod build;
mod leftover;
mod narrow;
mod symbols;
mod unfold;

use std::ops::Range;

pub(crate) use leftover::{FoldedExit, FoldedExits, FoldedLeftover, Stage};
pub(crate) use unfold::UnfoldedExit;

use super::{TokenId, TokenSet, View};
use crate::lexer::{Alphabet, Grouping, Letter};
use crate::util::{ByteSet, CharKinds, SmallSet};

/// A trie over letters, whose every node stands for some nodes of a view.
///
/// Nodes are numbered in preorder from the root's zero. So a subtree is a range of numbers, and its
/// tokens are adjacent.
pub(crate) struct FoldedTrie {
    pub view: View,
    pub alphabet: Alphabet,
    nodes: Box<[FoldedNode]>,
    tokens: Box<[TokenId]>,
    /// The same as a set, unless one may be there twice, as in a trie of suffixes.
    all: Option<TokenSet>,
    groupings: Box<[Grouping]>,
    /// What each [`Label::Cut`] can become.
    cuts: Box<[SmallSet]>,
    dense_words: usize,
}

/// What leads to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    /// The letter that stands for a group. Nothing is live after the stray one, so that node has no
    /// children and lists no tokens.
    Letter(Letter),
    /// The tokens end within a symbol that can still become one of several letters.
    Cut(u32),
}

pub(crate) struct FoldedNode {
    pub label: Label,
    /// The node after its subtree.
    pub end: u32,
    /// Of the letters' samples on the paths that start with its label, the stray one aside.
    pub kinds: CharKinds,
    /// The most letters on such a path. The largest value stands for any more.
    pub height: u8,
    /// Whether one of them ends in the stray letter.
    pub strays: bool,
    /// The groupings of its own label, and of its children's.
    among: u8,
    below: u8,
    depth: u32,
    first_token: u32,
}

impl FoldedTrie {
    #[inline]
    pub fn node(&self, number: u32) -> &FoldedNode {
        &self.nodes[number as usize]
    }

    pub fn node_count(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// The child of `node` on the way down to `descendant`.
    pub fn child_towards(&self, node: u32, descendant: u32) -> u32 {
        let found = self.children(node).find(|&child| self.node(child).end > descendant);
        found.expect("it lies below")
    }

    /// The letters that a [`Label::Cut`] can become.
    pub fn outcomes(&self, cut: u32) -> SmallSet {
        self.cuts[cut as usize]
    }

    /// The tokens that end at some ascending ranges of nodes.
    pub fn tokens_at(&self, nodes: &[Range<u32>]) -> TokenSet {
        let tokens = |start: u32, end: u32| self.tokens_within(start..end);
        let chosen = nodes.iter().map(|range| tokens(range.start, range.end));
        match &self.all {
            // It is quicker to clear the others.
            Some(all) if chosen.clone().map(<[_]>::len).sum::<usize>() > self.tokens.len() / 2 => {
                let starts = [0].into_iter().chain(nodes.iter().map(|range| range.end));
                let ends = nodes.iter().map(|range| range.start).chain([self.node_count()]);
                all.without(starts.zip(ends).map(|(start, end)| tokens(start, end)))
            }
            _ => TokenSet::new(chosen, self.dense_words),
        }
    }

    #[inline]
    fn tokens_within(&self, nodes: Range<u32>) -> &[TokenId] {
        let place = |node| match self.nodes.get(node as usize) {
            Some(node) => node.first_token as usize,
            None => self.tokens.len(),
        };
        &self.tokens[place(nodes.start)..place(nodes.end)]
    }

    pub fn bytes(&self) -> usize {
        let letters =
            self.alphabet.bytes() + self.groupings.iter().map(Grouping::bytes).sum::<usize>();
        let tokens = size_of_val(&*self.tokens) + self.all.as_ref().map_or(0, TokenSet::bytes);
        size_of::<Self>() + letters + size_of_val(&*self.nodes) + tokens
    }

    #[inline]
    fn children(&self, node: u32) -> impl Iterator<Item = u32> {
        let end = self.node(node).end;
        let within = move |child| (child < end).then_some(child);
        std::iter::successors(within(node + 1), move |&child| within(self.node(child).end))
    }

    /// At least the bytes that a node's label starts with.
    fn first_bytes(&self, node: u32) -> &ByteSet {
        match *self.node(node) {
            FoldedNode { label: Label::Letter(letter), among, .. } if !self.is_closed() => {
                &self.groupings[usize::from(among)].group_of(letter).first_bytes
            }
            _ => &ByteSet::ALL,
        }
    }

    /// If so, a word cannot end before its closing sign. Stray letters then have nodes only after
    /// that sign, where every byte is one.
    fn is_closed(&self) -> bool {
        self.alphabet.classes.are_closed()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lexer::Lexer;
    use crate::limits::Budget;
    use crate::regex::Regex;
    use crate::vocab::Vocab;

    #[test]
    fn tokens_that_a_pattern_cannot_tell_apart_share_a_node() {
        let vocab = Vocab::new((0..).zip(["cat", "dog", "ox", "a1", "né"])).unwrap();
        let (lexer, term) = (Lexer::new(3), Regex::char_in(['a'..='z']).repeat(1, Some(9)));
        let budget = &mut Budget::unlimited();
        let classes = lexer.get(lexer.state_of(&term, budget).unwrap()).classes().unwrap();
        let folded =
            FoldedTrie::new(&vocab, &vocab.whole(), Alphabet::new(classes).unwrap(), budget);

        let ids = |node| folded.tokens_at(std::slice::from_ref(&(node..node + 1))).listed.to_vec();
        let mut groups: Vec<_> = (0..folded.node_count()).map(ids).collect();
        groups.sort();
        // The root, one letter, and a stray one after that list no tokens.
        assert_eq!(groups, [vec![], vec![], vec![], vec![0, 1], vec![2]]);
    }
}
