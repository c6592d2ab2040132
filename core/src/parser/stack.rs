//! The graph-structured stack. It is persistent: a copy is one reference count.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{FrameId, Parser};
use crate::error::Result;
use crate::grammar::RuleId;
use crate::limits::Budget;
use crate::util::{Fingerprint, Fingerprinter, Id, meter};

/// All that lies below a frame: where to go on when one of its goals is finished. The root frame's
/// stack is empty, and finishing there is accepting.
#[derive(Clone, Default)]
pub(crate) struct Stack(Option<Arc<StackNode>>);

/// Equal for stacks of equal content, wherever in the text they were built. Branches merge on it.
pub(crate) type StackId = Option<Fingerprint>;

struct StackNode {
    /// Sorted and distinct.
    returns: Returns,
    fingerprint: Fingerprint,
    /// The nodes on the longest way down, with this one.
    depth: u32,
    /// What the node put on the meter.
    bytes: usize,
}

pub(super) type Returns = SmallVec<[Return; 1]>;

/// When `goal` is finished, the parse goes on in `frame`, which has already shifted it.
pub(crate) struct Return {
    pub goal: RuleId,
    pub frame: FrameId,
    pub below: Stack,
}

impl Stack {
    pub(super) fn new(mut returns: Returns) -> Self {
        let key = |it: &Return| (it.goal, it.frame, it.below.id());
        returns.sort_unstable_by_key(key);
        returns.dedup_by_key(|it| key(it));
        let mut digest = Fingerprinter::new();
        for it in &returns {
            digest.pair(it.goal.index() as u32, it.frame.index() as u32);
            digest.number(it.below.0.is_some().into());
            it.below.id().into_iter().for_each(|below| digest.part(below));
        }
        returns.shrink_to_fit();
        let listed = if returns.spilled() { size_of_val(&returns[..]) } else { 0 };
        let bytes =
            meter::block(size_of::<StackNode>() + 2 * size_of::<usize>()) + meter::block(listed);
        meter::hold(bytes);
        let depth = 1 + returns.iter().map(|it| it.below.depth()).max().unwrap_or(0);
        Self(Some(Arc::new(StackNode { returns, fingerprint: digest.finish(), depth, bytes })))
    }

    #[inline]
    pub fn depth(&self) -> u32 {
        self.0.as_ref().map_or(0, |node| node.depth)
    }

    #[inline]
    pub fn id(&self) -> StackId {
        self.0.as_ref().map(|node| node.fingerprint)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn all_returns(&self) -> &[Return] {
        self.0.as_ref().map_or(&[], |node| &node.returns)
    }

    /// How many readings return from its top.
    pub fn width(&self) -> usize {
        self.all_returns().len()
    }

    #[inline]
    pub fn returns(&self, goal: RuleId) -> impl Iterator<Item = &Return> {
        let all = self.all_returns();
        all[all.partition_point(|it| it.goal < goal)..].iter().take_while(move |it| it.goal == goal)
    }
}

impl Parser {
    /// The stack for a prediction made by all of `callers`.
    ///
    /// A return to a frame that could only finish is replaced by that frame's own returns. Right
    /// recursion then leaves the stack flat, as in Leo's refinement of Earley's parser.
    pub fn push<'a>(
        &self,
        callers: impl Iterator<Item = (FrameId, &'a Stack)>,
        budget: &mut Budget,
    ) -> Result<Stack> {
        let mut returns = Returns::new();
        for (caller, below) in callers {
            for call in self.frame(caller).calls() {
                let (goal, frame) = (call.on, self.shift(caller, call, budget)?);
                let (after, before) = (self.frame(frame), returns.len());
                if after.can_only_finish() && !below.is_empty() {
                    let onward = after.finished.iter().flat_map(|&rule| below.returns(rule));
                    returns.extend(onward.map(|it| Return {
                        goal,
                        frame: it.frame,
                        below: it.below.clone(),
                    }));
                } else {
                    returns.push(Return { goal, frame, below: below.clone() });
                }
                budget.spend(returns.len() - before)?;
            }
        }
        Ok(Stack::new(returns))
    }
}

impl Drop for StackNode {
    /// Frees the nodes below in a loop, since the text decides how deep they go.
    fn drop(&mut self) {
        meter::release(self.bytes);
        let mut orphans = std::mem::take(&mut self.returns);
        while let Some(orphan) = orphans.pop() {
            if let Some(mut node) = orphan.below.0.and_then(Arc::into_inner) {
                orphans.append(&mut node.returns);
            }
        }
    }
}
