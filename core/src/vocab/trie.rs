//! Tries of tokens or of their suffixes, and views into them.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::TokenId;
use super::summary::{self, Summary};
use crate::util::{ByteSet, Id, id};

id! {
    /// A node of a [`Trie`].
    pub(crate) struct NodeId;
}

/// An immutable trie of byte strings, each with a token.
///
/// A node's children are adjacent and in byte order, and so are the tokens of a subtree. A node's
/// descendants are adjacent too, and each lies after its parent.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Trie {
    nodes: Box<[TrieNode]>,
    /// The byte that leads to each node.
    labels: Box<[u8]>,
    /// How many bytes lead to each node.
    depths: Box<[u32]>,
    parents: Box<[NodeId]>,
    /// The index after each node's last descendant.
    ends: Box<[u32]>,
    /// Of the paths that start with each node's label.
    summaries: Box<[Summary]>,
    tokens: Box<[TokenId]>,
    /// For each of those, the node at which it ends.
    homes: Box<[NodeId]>,
    /// For each of those, see [`Trie::character_counts`].
    character_counts: Box<[u8]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct TrieNode {
    children: Range<u32>,
    /// The subtree's tokens. Those that end at this node come first, up to `own_end`.
    tokens: Range<u32>,
    own_end: u32,
}

impl Trie {
    pub const ROOT: NodeId = NodeId(0);

    /// The most memory that it takes to make a trie whose entries have so many bytes in all.
    pub fn most_bytes_for(entry_bytes: usize) -> usize {
        entry_bytes
            .saturating_mul(2 * size_of::<TrieNode>() + size_of::<Summary>() + 4 * size_of::<u32>())
    }

    /// Entries without bytes are left out.
    pub fn new(entries: Vec<(&[u8], TokenId)>) -> Self {
        let entries = entries.into_iter().filter(|(bytes, _)| !bytes.is_empty());
        let mut entries: Vec<_> =
            entries.map(|(bytes, token)| SpelledToken::new(bytes, token)).collect();
        entries.sort_unstable();
        entries.dedup();

        let NodeLists { nodes, labels, depths, parents, homes } = NodeLists::of(&entries);
        Self {
            summaries: summary::of_nodes(&labels, |node| span(&nodes[node].children)),
            tokens: entries.iter().map(|entry| entry.token).collect(),
            homes: homes.into(),
            character_counts: entries.iter().map(SpelledToken::character_count).collect(),
            ends: ends_of(&nodes),
            nodes: nodes.into(),
            labels: labels.into(),
            depths: depths.into(),
            parents: parents.into(),
        }
    }

    #[inline]
    pub fn children(&self, node: NodeId) -> Children {
        Children(self.nodes[node.index()].children.clone())
    }

    #[inline]
    pub fn child(&self, node: NodeId, byte: u8) -> Option<NodeId> {
        let children = &self.nodes[node.index()].children;
        let found = self.labels[span(children)].binary_search(&byte).ok()?;
        Some(NodeId(children.start + found as u32))
    }

    /// Takes the next of `children` whose label is at least `byte`.
    #[inline]
    pub fn next_child_from(&self, children: &mut Children, byte: u8) -> Option<NodeId> {
        children.0.start += self.labels[span(&children.0)].partition_point(|&it| it < byte) as u32;
        children.next()
    }

    /// Passes over the next children while their summaries pass a test. Returns the span of their
    /// tokens.
    #[inline]
    pub fn skip_children(
        &self,
        children: &mut Children,
        test: impl Fn(Summary) -> bool,
    ) -> Range<u32> {
        let first = children.0.start;
        let count =
            self.summaries[span(&children.0)].iter().take_while(|&&it| test(it)).count() as u32;
        children.0.start += count;
        match count {
            0 => 0..0,
            _ => self.span_from(NodeId(first)).start..self.span_from(NodeId(first + count - 1)).end,
        }
    }

    /// The indexes of all the nodes below `node`.
    pub fn descendants(&self, node: NodeId) -> Range<usize> {
        self.nodes[node.index()].children.start as usize..self.ends[node.index()] as usize
    }

    /// For each of some nodes: itself, its parent and its label.
    #[inline]
    pub fn edges_into(&self, nodes: Range<usize>) -> impl Iterator<Item = (NodeId, NodeId, u8)> {
        let edges = self.parents[nodes.clone()].iter().zip(&self.labels[nodes.clone()]);
        nodes.zip(edges).map(|(node, (&parent, &label))| (NodeId(node as u32), parent, label))
    }

    /// The nodes above `node`, the nearest first.
    #[inline]
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let next = |&at: &NodeId| (at != Self::ROOT).then(|| self.parents[at.index()]);
        std::iter::successors(Some(node), next).skip(1)
    }

    /// The child of `node` on the way down to `descendant`.
    pub fn child_towards(&self, node: NodeId, descendant: NodeId) -> NodeId {
        if self.parents[descendant.index()] == node {
            return descendant;
        }
        let (children, token) =
            (&self.nodes[node.index()].children, self.span_from(descendant).start);
        let before = self.nodes[span(children)].partition_point(|child| child.tokens.end <= token);
        NodeId(children.start + before as u32)
    }

    /// The nodes after `node` on the way down to `descendant`.
    pub fn way_down(&self, node: NodeId, descendant: NodeId) -> impl Iterator<Item = NodeId> {
        let next =
            move |&at: &NodeId| (at != descendant).then(|| self.child_towards(at, descendant));
        std::iter::successors(Some(node), next).skip(1)
    }

    #[inline]
    pub fn label(&self, node: NodeId) -> u8 {
        self.labels[node.index()]
    }

    #[inline]
    pub fn depth(&self, node: NodeId) -> u32 {
        self.depths[node.index()]
    }

    #[inline]
    pub fn summary(&self, node: NodeId) -> Summary {
        self.summaries[node.index()]
    }

    /// Where in [`Trie::tokens`] those are that end at `node`.
    #[inline]
    pub fn span_at(&self, node: NodeId) -> Range<u32> {
        let node = &self.nodes[node.index()];
        node.tokens.start..node.own_end
    }

    /// Where in [`Trie::tokens`] those are that end at `node` or go on beyond it.
    #[inline]
    pub fn span_from(&self, node: NodeId) -> Range<u32> {
        self.nodes[node.index()].tokens.clone()
    }

    #[inline]
    pub fn tokens(&self, within: Range<u32>) -> &[TokenId] {
        &self.tokens[span(&within)]
    }

    /// For each of those tokens, the node at which it ends.
    #[inline]
    pub fn homes(&self, within: Range<u32>) -> &[NodeId] {
        &self.homes[span(&within)]
    }

    /// For each of those tokens, how many of its bytes start a character, modulo 256.
    #[inline]
    pub fn character_counts(&self, within: Range<u32>) -> &[u8] {
        &self.character_counts[span(&within)]
    }

    /// The same count for the bytes that lead to `node`.
    pub fn characters_above(&self, node: NodeId) -> u8 {
        self.way_down(Self::ROOT, node).filter(|&it| self.starts_character(it)).count() as u8
    }

    #[inline]
    pub fn starts_character(&self, node: NodeId) -> bool {
        starts_character(self.label(node))
    }

    /// The tokens that end at `node`.
    #[inline]
    pub fn tokens_at(&self, node: NodeId) -> &[TokenId] {
        self.tokens(self.span_at(node))
    }

    /// The tokens that go on beyond `node`.
    #[inline]
    pub fn tokens_below(&self, node: NodeId) -> &[TokenId] {
        self.tokens(self.span_at(node).end..self.span_from(node).end)
    }

    /// The tokens from `node` on, each with the number of bytes that lead to it from the root.
    pub fn entries_from(&self, node: NodeId) -> impl Iterator<Item = (TokenId, u32)> {
        let lengths = self.homes(self.span_from(node)).iter().map(|&home| self.depth(home));
        self.tokens(self.span_from(node)).iter().copied().zip(lengths)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn bytes(&self) -> usize {
        let per_node = size_of::<TrieNode>() + size_of::<Summary>() + 3 * size_of::<u32>() + 1;
        size_of::<Self>()
            + self.nodes.len() * per_node
            + self.tokens.len() * (size_of::<TokenId>() + size_of::<u32>() + 1)
    }
}

/// A token with its bytes. Entries sort by those.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SpelledToken<'a> {
    /// Comparing the first eight bytes as one number avoids most calls of `memcmp`.
    head: u64,
    bytes: &'a [u8],
    token: TokenId,
}

impl<'a> SpelledToken<'a> {
    fn new(bytes: &'a [u8], token: TokenId) -> Self {
        let head = u64::from_be_bytes(std::array::from_fn(|at| *bytes.get(at).unwrap_or(&0)));
        Self { head, bytes, token }
    }

    fn character_count(&self) -> u8 {
        self.bytes.iter().filter(|&&it| starts_character(it)).count() as u8
    }
}

/// The lists of a [`Trie`] that follow from its nodes.
#[derive(Default)]
struct NodeLists {
    nodes: Vec<TrieNode>,
    labels: Vec<u8>,
    depths: Vec<u32>,
    parents: Vec<NodeId>,
    homes: Vec<NodeId>,
}

impl NodeLists {
    /// Each node is a run of the sorted entries, which its children split by their next byte.
    fn of(entries: &[SpelledToken]) -> Self {
        let (mut layout, mut pending) = (Self::default(), vec![0]);
        layout.add(Trie::ROOT, 0, 0, 0..entries.len() as u32);
        while let Some(index) = pending.pop() {
            let (tokens, depth) =
                (layout.nodes[index].tokens.clone(), layout.depths[index] as usize);
            let subtree = &entries[span(&tokens)];
            let own = subtree.iter().take_while(|entry| entry.bytes.len() == depth).count();
            let own_end = tokens.start + own as u32;
            layout.homes.resize(own_end as usize, NodeId::new(index));

            let (first_child, mut start) = (layout.nodes.len(), own_end);
            for group in subtree[own..].chunk_by(|a, b| a.bytes[depth] == b.bytes[depth]) {
                let end = start + group.len() as u32;
                layout.add(NodeId::new(index), group[0].bytes[depth], depth as u32 + 1, start..end);
                start = end;
            }
            let children = first_child as u32..layout.nodes.len() as u32;
            pending.extend(span(&children).rev());
            layout.nodes[index] = TrieNode { children, tokens, own_end };
        }
        layout
    }

    #[inline]
    fn add(&mut self, parent: NodeId, label: u8, depth: u32, tokens: Range<u32>) {
        self.nodes.push(TrieNode { children: 0..0, tokens, own_end: 0 });
        self.labels.push(label);
        self.depths.push(depth);
        self.parents.push(parent);
    }
}

/// Nodes are split in depth-first order, so a node's descendants end where those of its last child do.
fn ends_of(nodes: &[TrieNode]) -> Box<[u32]> {
    let mut ends: Box<[_]> = nodes.iter().map(|node| node.children.end).collect();
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(last) = span(&node.children).next_back() {
            ends[index] = ends[last];
        }
    }
    ends
}

impl Hash for Trie {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.labels, &self.tokens).hash(state);
    }
}

/// Whether a byte is not one of UTF-8's continuation bytes.
#[inline]
fn starts_character(byte: u8) -> bool {
    !(0x80..0xC0).contains(&byte)
}

#[inline]
fn span(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// The children of a node, in byte order.
#[derive(Clone)]
pub(crate) struct Children(Range<u32>);

impl Children {
    pub fn only(child: NodeId) -> Self {
        Self(child.0..child.0 + 1)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Iterator for Children {
    type Item = NodeId;

    #[inline]
    fn next(&mut self) -> Option<NodeId> {
        self.0.next().map(NodeId)
    }
}

/// The entries below a node whose next byte is in a set, without copying them.
///
/// Views are equal when they look into the same trie in memory, which each keeps alive.
#[derive(Clone, Debug)]
pub(crate) struct View {
    pub trie: Arc<Trie>,
    pub node: NodeId,
    pub first: ByteSet,
}

impl View {
    pub fn below(trie: &Arc<Trie>, node: NodeId) -> Self {
        Self { trie: Arc::clone(trie), node, first: ByteSet::ALL }
    }

    /// Whether `byte` may be followed from `node`, a node within the view.
    #[inline]
    pub fn admits(&self, node: NodeId, byte: u8) -> bool {
        node != self.node || self.first.contains(byte)
    }

    /// The bytes that its entries start with.
    pub fn first_bytes(&self) -> ByteSet {
        let children = span(&self.trie.nodes[self.node.index()].children);
        self.trie.labels[children].iter().copied().collect::<ByteSet>() & self.first
    }

    /// For each of these bytes, the tokens below the view's node that start with it.
    pub fn subtrees(&self, bytes: &ByteSet) -> impl Iterator<Item = &[TokenId]> {
        let children =
            self.trie.children(self.node).filter(|&it| bytes.contains(self.trie.label(it)));
        children.map(|child| self.trie.tokens(self.trie.span_from(child)))
    }

    /// How many of its tokens start with one of these bytes.
    pub fn count_starting(&self, bytes: &ByteSet) -> usize {
        self.subtrees(&(self.first & *bytes)).map(<[_]>::len).sum()
    }

    pub fn identity(&self) -> (usize, NodeId, ByteSet) {
        (Arc::as_ptr(&self.trie).addr(), self.node, self.first)
    }
}

impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for View {}

impl Hash for View {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Trie {
        Trie::new(vec![(b"to", 7), (b"a", 3), (b"top", 1), (b"tea", 5), (b"", 9), (b"to", 8)])
    }

    #[test]
    fn the_tokens_of_a_subtree_lie_together_in_the_order_of_their_bytes() {
        let trie = sample();
        let t = trie.child(Trie::ROOT, b't').unwrap();
        let to = trie.child(t, b'o').unwrap();
        assert_eq!(trie.tokens_below(Trie::ROOT), [3, 5, 7, 8, 1]);
        assert_eq!((trie.tokens_at(t), trie.tokens_below(t)), (&[][..], &[5, 7, 8, 1][..]));
        assert_eq!((trie.tokens_at(to), trie.tokens_below(to)), (&[7, 8][..], &[1][..]));
    }

    #[test]
    fn children_can_be_skipped_to() {
        let trie = sample();
        let mut children = trie.children(Trie::ROOT);
        assert_eq!(trie.next_child_from(&mut children, b'b'), trie.child(Trie::ROOT, b't'));
        assert_eq!(trie.next_child_from(&mut children, 0), None);
    }
}
