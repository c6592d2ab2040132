//! Suffix sets: (token, bytes not yet matched) pairs, as tries and views into them.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::TokenId;
use crate::util::{ByteSet, Id, id};

id! {
    /// A node of a [`Trie`].
    pub(crate) struct NodeId;
}

/// A subtree with fewer tokens is as quick to walk as to look up, and has no [`Summary`].
const FEWEST_SUMMARISED: u32 = 4;

/// An immutable trie of byte strings, each with a token.
///
/// A node's children are adjacent and in byte order, and so are the tokens of a subtree.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Trie {
    nodes: Box<[Node]>,
    /// The byte that leads to each node.
    labels: Box<[u8]>,
    tokens: Box<[TokenId]>,
    summaries: Box<[Summary]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Node {
    children: Range<u32>,
    /// The subtree's tokens. Those that end at this node come first, up to `own_end`.
    tokens: Range<u32>,
    own_end: u32,
    /// An index into the summaries, or past their end.
    summary: u32,
}

/// What the paths below a node are made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    /// Their ASCII bytes and UTF-8 lead bytes, and [`MALFORMED`] unless each is UTF-8 or cut-off
    /// UTF-8.
    pub bytes: ByteSet,
    /// The length of the longest.
    pub height: u64,
}

impl Summary {
    pub fn may_contain(&self, ascii: u8) -> bool {
        self.bytes.contains(ascii) || self.bytes.contains(MALFORMED)
    }
}

/// A byte that starts no character, and so can stand for all that is not UTF-8.
const MALFORMED: u8 = 0x80;

impl Trie {
    pub const ROOT: NodeId = NodeId(0);

    /// Entries without bytes are left out.
    pub fn new(mut entries: Vec<(&[u8], TokenId)>) -> Self {
        entries.retain(|(bytes, _)| !bytes.is_empty());
        // Comparing eight bytes as one number first avoids most calls of `memcmp`.
        let head = |bytes: &[u8]| {
            (0..8).fold(0u64, |head, at| head << 8 | u64::from(*bytes.get(at).unwrap_or(&0)))
        };
        let mut entries: Vec<_> =
            entries.into_iter().map(|(bytes, id)| (head(bytes), bytes, id)).collect();
        entries.sort_unstable();
        entries.dedup();

        let node = |tokens| Node { children: 0..0, tokens, own_end: 0, summary: u32::MAX };
        let (mut nodes, mut labels) = (vec![node(0..entries.len() as u32)], vec![0]);
        let mut pending = vec![(0, 0)];
        while let Some((index, depth)) = pending.pop() {
            let Range { mut start, end } = nodes[index].tokens;
            let subtree = &entries[start as usize..end as usize];
            let own = subtree.iter().take_while(|entry| entry.1.len() == depth).count();
            start += own as u32;
            nodes[index].own_end = start;
            let first_child = nodes.len();
            for group in subtree[own..].chunk_by(|a, b| a.1[depth] == b.1[depth]) {
                labels.push(group[0].1[depth]);
                nodes.push(node(start..start + group.len() as u32));
                start += group.len() as u32;
            }
            nodes[index].children = first_child as u32..nodes.len() as u32;
            pending.extend((first_child..nodes.len()).rev().map(|child| (child, depth + 1)));
        }
        let summaries = summarise(&mut nodes, &labels);
        let tokens = entries.iter().map(|entry| entry.2).collect();
        Self { nodes: nodes.into(), labels: labels.into(), tokens, summaries }
    }

    #[inline]
    pub fn children(&self, node: NodeId) -> impl Iterator<Item = (u8, NodeId)> + '_ {
        let children = self.nodes[node.index()].children.clone();
        slice(&self.labels, children.clone()).iter().copied().zip(children.map(NodeId))
    }

    #[inline]
    pub fn child(&self, node: NodeId, byte: u8) -> Option<NodeId> {
        let children = self.nodes[node.index()].children.clone();
        let found = slice(&self.labels, children.clone()).binary_search(&byte).ok()?;
        Some(NodeId(children.start + found as u32))
    }

    /// The tokens that end at `node`.
    #[inline]
    pub fn tokens_at(&self, node: NodeId) -> &[TokenId] {
        let node = &self.nodes[node.index()];
        slice(&self.tokens, node.tokens.start..node.own_end)
    }

    /// The tokens that go on beyond `node`.
    #[inline]
    pub fn tokens_below(&self, node: NodeId) -> &[TokenId] {
        let node = &self.nodes[node.index()];
        slice(&self.tokens, node.own_end..node.tokens.end)
    }

    /// The tokens that end at `node` or go on beyond it.
    #[inline]
    pub fn tokens_from(&self, node: NodeId) -> &[TokenId] {
        slice(&self.tokens, self.nodes[node.index()].tokens.clone())
    }

    #[inline]
    pub fn summary(&self, node: NodeId) -> Option<&Summary> {
        self.summaries.get(self.nodes[node.index()].summary as usize)
    }

    /// Calls `each` for the tokens from `node` on, with their bytes: `path`, then those below `node`.
    pub fn for_each_entry(
        &self,
        node: NodeId,
        mut path: Vec<u8>,
        mut each: impl FnMut(&[u8], TokenId),
    ) {
        let mut pending = vec![(node, path.len())];
        while let Some((at, length)) = pending.pop() {
            if at != node {
                path.truncate(length - 1);
                path.push(self.labels[at.index()]);
            }
            self.tokens_at(at).iter().for_each(|&token| each(&path, token));
            pending.extend(self.children(at).map(|(_, child)| (child, length + 1)));
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&*self.nodes)
            + self.labels.len()
            + size_of_val(&*self.tokens)
            + size_of_val(&*self.summaries)
    }
}

impl Hash for Trie {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.labels, &self.tokens).hash(state);
    }
}

#[inline]
fn slice<T>(items: &[T], range: Range<u32>) -> &[T] {
    &items[range.start as usize..range.end as usize]
}

/// Gives each large subtree its summary. A child's index is always above its parent's.
fn summarise(nodes: &mut [Node], labels: &[u8]) -> Box<[Summary]> {
    // The bytes that may go on with the character open at each node, and what each label adds.
    let mut open = vec![OpenChar::NONE; nodes.len()];
    let mut marks: Vec<Option<u8>> = vec![None; nodes.len()];
    for (parent, node) in nodes.iter().enumerate() {
        for child in node.children.clone().map(|child| child as usize) {
            (open[child], marks[child]) = open[parent].then(labels[child]);
        }
    }

    let mut summaries = Vec::new();
    let mut path = vec![(0, nodes[0].children.clone(), Summary::default())];
    while let Some((index, children, below)) = path.last_mut() {
        if let Some(child) = children.next() {
            path.push((child as usize, nodes[child as usize].children.clone(), Summary::default()));
            continue;
        }
        let (index, below) = (*index, *below);
        path.pop();
        let node = &mut nodes[index];
        if node.tokens.end - node.own_end >= FEWEST_SUMMARISED {
            node.summary = summaries.len() as u32;
            summaries.push(below);
            if open[index].missing > 0 {
                summaries[node.summary as usize].bytes.insert(MALFORMED);
            }
        }
        if let Some((_, _, above)) = path.last_mut() {
            above.bytes |= below.bytes;
            marks[index].into_iter().for_each(|mark| above.bytes.insert(mark));
            above.height = above.height.max(below.height + 1);
        }
    }
    summaries.into()
}

/// The state of a UTF-8 decoder: how many bytes are missing, and the range of the next.
#[derive(Clone, Copy)]
struct OpenChar {
    missing: u8,
    next: (u8, u8),
}

impl OpenChar {
    const NONE: Self = Self { missing: 0, next: (0, 0) };

    /// The state after `byte`, and the byte that a summary shows for it.
    fn then(self, byte: u8) -> (Self, Option<u8>) {
        let (missing, next) = match (self.missing, byte) {
            (1.., _) if (self.next.0..=self.next.1).contains(&byte) => {
                return (Self { missing: self.missing - 1, next: (0x80, 0xBF) }, None);
            }
            (0, ..0x80) => (0, (0, 0)),
            (0, 0xC2..=0xDF) => (1, (0x80, 0xBF)),
            (0, 0xE0) => (2, (0xA0, 0xBF)),
            (0, 0xED) => (2, (0x80, 0x9F)),
            (0, 0xE1..=0xEF) => (2, (0x80, 0xBF)),
            (0, 0xF0) => (3, (0x90, 0xBF)),
            (0, 0xF1..=0xF3) => (3, (0x80, 0xBF)),
            (0, 0xF4) => (3, (0x80, 0x8F)),
            _ => return (Self::NONE, Some(MALFORMED)),
        };
        (Self { missing, next }, Some(byte))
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
