//! Literals against views. They are narrow and seldom recur in another grammar, so they bypass the
//! lexer and the vocabulary's cache.

use smallvec::SmallVec;

use super::{Engine, SuffixesId};
use crate::error::Result;
use crate::grammar::LiteralId;
use crate::limits::Budget;
use crate::parser::{Frame, LiteralRange};
use crate::util::ByteSet;
use crate::vocab::{NodeId, SuffixParts, TokenId, View};

/// Literals are scanned one by one in a frame where they start in so many ways,
const FEWEST_STARTS: usize = 5;
/// and no more than so many share a start, on average.
const MOST_FOR_A_START: usize = 4;

/// A node of a view that some literals lead to.
pub(super) struct LiteralPrefix {
    pub node: NodeId,
    /// The index in the frame of the literal that ends there.
    pub ended: Option<usize>,
    pub longer: LiteralRange,
}

/// A literal, the number of its bytes that have been read, and a suffix set.
pub(super) type LiteralScanKey = (LiteralId, u32, SuffixesId);

/// The rest of one literal, run over the views of a suffix set.
pub(super) struct LiteralScan {
    /// The tokens that end within it, or with it.
    pub ids: SmallVec<[TokenId; 4]>,
    pub rest: Option<SuffixesId>,
}

/// Whether a frame's literals are scanned and cached one by one from their starts.
///
/// The keywords and operators of a language come in frame after frame, and to remember their scans takes
/// a tenth off the 99th percentile of its steps. An object's keys all begin with a quote, so most suffix
/// sets rule them out together at one node.
pub(super) fn are_scanned_singly(frame: &Frame) -> bool {
    let starts = frame.literal_starts.len();
    starts >= FEWEST_STARTS && frame.literals.len() <= MOST_FOR_A_START * starts
}

impl Engine {
    /// Walks some of a frame's sorted literals and a view together.
    #[inline]
    pub(super) fn for_each_literal_prefix(
        &self,
        (frame, range): (&Frame, LiteralRange),
        view: &View,
        budget: &mut Budget,
        mut each: impl FnMut(LiteralPrefix, &mut Budget) -> Result<()>,
    ) -> Result<()> {
        let (parser, trie) = (&self.parser, &view.trie);
        let mut pending = SmallVec::<[_; 8]>::from_slice(&[(view.node, range)]);
        while let Some((parent, mut range)) = pending.pop() {
            let mut children = trie.children(parent);
            while !range.is_empty() {
                budget.spend(1)?;
                // Both sides are sorted, so each skips to the other's next byte.
                let least = parser.least_next_byte(frame, range);
                let Some(node) = trie.next_child_from(&mut children, least) else { break };
                let byte = trie.label(node);
                let (ended, longer) = parser.read_literals(frame, range, byte);
                range.start = longer.end;
                if (ended.is_some() || !longer.is_empty()) && view.admits(parent, byte) {
                    each(LiteralPrefix { node, ended, longer }, budget)?;
                    pending.extend((!longer.is_empty()).then_some((node, longer)));
                }
            }
        }
        Ok(())
    }

    /// The tokens that go on beyond a node of a view's trie, if any do.
    pub(super) fn suffixes_below(&self, view: &View, node: NodeId) -> Option<SuffixesId> {
        let goes_on = !view.trie.children(node).is_empty();
        goes_on.then(|| self.suffixes_of(View::below(&view.trie, node).into())).flatten()
    }

    #[inline]
    pub(super) fn scan_literal(
        &self,
        key: LiteralScanKey,
        budget: &mut Budget,
    ) -> Result<&LiteralScan> {
        self.literal_scans.get(&key).map_or_else(|| self.scan_literal_afresh(key, budget), Ok)
    }

    fn scan_literal_afresh(
        &self,
        key @ (literal, read, suffixes): LiteralScanKey,
        budget: &mut Budget,
    ) -> Result<&LiteralScan> {
        let bytes = &self.parser.cfg.literal(literal)[read as usize..];
        let (set, first) = (self.set(suffixes), ByteSet::from_iter([bytes[0]]));
        let (mut ids, mut rest) = (SmallVec::new(), SuffixParts::default());
        for View { trie, node, .. } in set.views_with(&first, &self.vocab) {
            let last = bytes.iter().try_fold(*node, |parent, &byte| {
                budget.deduct(1);
                trie.child(parent, byte).inspect(|&it| ids.extend_from_slice(trie.tokens_at(it)))
            });
            let going_on = last.filter(|&last| !trie.children(last).is_empty());
            rest.views.extend(going_on.map(|last| View::below(trie, last)));
        }
        budget.spend(1 + set.parts.views.len() / 8)?;
        let bytes = ids.len() * size_of::<TokenId>();
        Ok(self
            .literal_scans
            .insert(key, LiteralScan { ids, rest: self.suffixes_of(rest) }, bytes)
            .1)
    }
}
