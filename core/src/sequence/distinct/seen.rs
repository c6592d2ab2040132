//! A persistent set of words, as a radix tree. Adding a word copies only the nodes on its path.

use std::sync::{Arc, Mutex, PoisonError};

use smallvec::SmallVec;

use super::outlook::Note;
use crate::util::{ByteSet, Held, meter};

/// A longer run of bytes is cut into several nodes, so that each has few notes.
const LONGEST_LABEL: usize = 48;
/// Within a label, a search meets a note after at most this many bytes.
const BYTES_BETWEEN_NOTES: usize = 3;

/// No word may be the start of another, so a word is a path from the root to a leaf.
#[derive(Clone, Default)]
pub(super) struct SeenWords(Option<Arc<SeenNode>>);

#[derive(Default)]
struct SeenNode {
    /// The bytes from the parent to here. Only the root has none.
    label: SmallVec<[u8; 16]>,
    children: SeenChildren,
    /// For places in the label, what has been worked out about the words below. Those never change.
    notes: Mutex<Vec<Vec<Note>>>,
    _held: Held,
}

/// Each with the first byte of its label, in the order of those.
type SeenChildren = SmallVec<[(u8, Arc<SeenNode>); 1]>;

/// The start of at least one word of a set.
#[derive(Clone)]
pub(super) struct Cursor {
    node: Arc<SeenNode>,
    /// How much of the node's label has been read.
    read: usize,
}

impl SeenWords {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// `None` if it is empty.
    pub fn address(&self) -> Option<usize> {
        self.0.as_ref().map(|root| Arc::as_ptr(root).addr())
    }

    pub fn start(&self) -> Option<Cursor> {
        self.0.clone().map(|node| Cursor { node, read: 0 })
    }

    pub fn contains(&self, word: &[u8]) -> bool {
        let (mut node, mut rest) = (self.0.as_deref(), word);
        while let Some(after) = node.and_then(|node| rest.strip_prefix(&node.label[..])) {
            let Some(&next) = after.first() else { return true };
            (node, rest) = (node.and_then(|node| node.child(next)).map(Arc::as_ref), after);
        }
        false
    }

    pub fn insert(&mut self, word: &[u8]) {
        if self.contains(word) {
            return;
        }
        let root = self.0.take().unwrap_or_default();
        let (mut above, mut node, mut rest) = (SmallVec::<[&SeenNode; 8]>::new(), &*root, word);
        let shared = loop {
            let shared = node.label.iter().zip(rest).take_while(|(a, b)| a == b).count();
            rest = &rest[shared..];
            match node.child(rest[0]).filter(|_| shared == node.label.len()) {
                Some(child) => above.push(std::mem::replace(&mut node, child)),
                None => break shared,
            }
        };
        let fork = node.with_child(shared, SeenNode::spelling(rest));
        let root = above.into_iter().rfold(fork, |child, it| it.with_child(it.label.len(), child));
        self.0 = Some(root);
    }
}

impl SeenNode {
    fn new(label: &[u8], children: SeenChildren) -> Arc<Self> {
        meter::work(2 + children.len() / 2);
        let _held = Held::new(meter::block(size_of::<Self>() + size_of_val(&children[..])));
        Arc::new(Self {
            label: SmallVec::from_slice(label),
            children,
            notes: Mutex::default(),
            _held,
        })
    }

    /// The nodes of one run of bytes, which is not empty.
    fn spelling(bytes: &[u8]) -> Arc<Self> {
        let link = |below: Option<Arc<Self>>, label| {
            Some(Self::new(label, below.map(Self::as_child).into_iter().collect()))
        };
        bytes.chunks(LONGEST_LABEL).rfold(None, link).expect("there are bytes")
    }

    fn as_child(self: Arc<Self>) -> (u8, Arc<Self>) {
        (self.label[0], self)
    }

    fn child(&self, byte: u8) -> Option<&Arc<Self>> {
        let found = self.children.binary_search_by_key(&byte, |&(first, _)| first).ok()?;
        Some(&self.children[found].1)
    }

    /// A copy in which `child` follows the first `kept` bytes of the label.
    fn with_child(&self, kept: usize, child: Arc<Self>) -> Arc<Self> {
        let mut children = self.children.clone();
        if kept < self.label.len() {
            children = [Self::new(&self.label[kept..], children).as_child()].into();
        }
        match children.binary_search_by_key(&child.label[0], |&(first, _)| first) {
            Ok(found) => children[found] = child.as_child(),
            Err(place) => children.insert(place, child.as_child()),
        }
        Self::new(&self.label[..kept], children)
    }
}

impl Drop for SeenNode {
    /// Frees the nodes below in a loop, since the text decides how deep they go.
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.children);
        while let Some((_, orphan)) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(orphan) {
                orphans.append(&mut node.children);
            }
        }
    }
}

impl Cursor {
    /// `None` if no word goes on with `byte`.
    #[inline]
    pub fn after(self, byte: u8) -> Option<Self> {
        match self.node.label.get(self.read) {
            Some(&next) => (next == byte).then_some(Self { read: self.read + 1, ..self }),
            None => self.node.child(byte).map(|child| Self { node: Arc::clone(child), read: 1 }),
        }
    }

    /// The bytes with which some word goes on.
    pub fn next_bytes(&self) -> ByteSet {
        match self.node.label.get(self.read) {
            Some(&next) => [next].into_iter().collect(),
            None => self.node.children.iter().map(|&(first, _)| first).collect(),
        }
    }

    /// Calls `with` on the notes about this place, if it is one that has room for them.
    pub fn with_notes<T>(&self, with: impl FnOnce(&mut Vec<Note>) -> T) -> Option<T> {
        let after_first = self.read.checked_sub(1).filter(|it| it % BYTES_BETWEEN_NOTES == 0)?;
        let mut places = self.node.notes.lock().unwrap_or_else(PoisonError::into_inner);
        let place = after_first / BYTES_BETWEEN_NOTES;
        if places.len() <= place {
            places.resize_with(place + 1, Vec::new);
        }
        Some(with(&mut places[place]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_copy_holds_the_words_added_before_it() {
        let long = format!("te{}.", "a".repeat(200));
        let all = ["team.", "tea.", "ten.", &long, "a.", "teams."].map(str::as_bytes);
        let (mut words, mut copies) = (SeenWords::default(), Vec::new());
        for word in all {
            copies.push(words.clone());
            words.insert(word);
            words.insert(word);
        }
        for (count, copy) in copies.iter().chain([&words]).enumerate() {
            assert!((0..all.len()).all(|index| copy.contains(all[index]) == (index < count)));
        }
        let after =
            |start: &[u8]| start.iter().try_fold(words.start()?, |it, &byte| it.after(byte));
        assert!(after(b"tea").unwrap().next_bytes().iter().eq(*b".am"));
        assert!(after(b"tex").is_none());
    }
}
