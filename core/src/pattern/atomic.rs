//! Rewrites atomic groups and possessive repeats as look-ahead.
//!
//! Such a group takes the first match that backtracking finds. A way through it is the first if, at
//! each fork, no way that is preferred leads to the group's end. So `(?>a|ab)` is `a|(?!a)ab`, and
//! `a*+` is `a*(?!a)`.

use super::tree::{Side, Tree, TreeKind};
use super::{PatternResult, PatternSpan};
use crate::limits::Budget;
use crate::regex::{Count, UNBOUNDED};

/// The most rounds of a repeat that are written out. Each nests the tree two levels deeper.
const MOST_UNROLLED: u64 = 16;

/// `tree` with no atomic groups.
pub(super) fn resolve(tree: &Tree, budget: &mut Budget) -> PatternResult<Tree> {
    budget.spend(1)?;
    match tree.kind {
        _ if !tree.facts().has_atomic => Ok(tree.clone()),
        TreeKind::Atomic => {
            AtomicGroup { place: tree.place(), budget, depth: 0 }.first_way(tree.body(), &[])
        }
        _ => tree.map(|part| resolve(part, budget)),
    }
}

/// One atomic group.
struct AtomicGroup<'a> {
    place: PatternSpan,
    budget: &'a mut Budget,
    /// How many rounds that are written out enclose the part in hand.
    depth: u64,
}

impl AtomicGroup<'_> {
    /// `tree`, narrowed to its first match after which `then` matches too.
    fn first_way(&mut self, tree: &Tree, then: &[Tree]) -> PatternResult<Tree> {
        self.budget.spend(1 + then.len())?;
        let narrowed = match tree.kind {
            _ if tree.has_fixed_length() => resolve(tree, self.budget)?,
            TreeKind::Sequence | TreeKind::Group(_) => self.sequence(tree.parts(), then)?,
            TreeKind::Choice => self.choice(tree.parts(), then)?,
            TreeKind::Repeat { count, lazy } => self.repeat(tree.body(), count, lazy, then)?,
            _ => resolve(tree, self.budget)?,
        };
        narrowed.admit().map(|()| narrowed)
    }

    fn sequence(&mut self, parts: &[Tree], then: &[Tree]) -> PatternResult<Tree> {
        let whole = [parts, then].concat();
        let narrowed = (0..parts.len()).map(|at| self.first_way(&whole[at], &whole[at + 1..]));
        narrowed.collect::<PatternResult<_>>().map(Tree::sequence)
    }

    fn choice(&mut self, alternatives: &[Tree], then: &[Tree]) -> PatternResult<Tree> {
        let mut narrowed = Vec::new();
        for (index, alternative) in alternatives.iter().enumerate() {
            let mut parts = Vec::new();
            if index > 0 {
                let preferred = Tree::new(TreeKind::Choice, alternatives[..index].to_vec());
                parts.push(self.unless(&[preferred], then)?);
            }
            parts.push(self.first_way(alternative, then)?);
            narrowed.push(Tree::sequence(parts));
        }
        Ok(Tree::new(TreeKind::Choice, narrowed))
    }

    fn repeat(
        &mut self,
        body: &Tree,
        count: Count,
        lazy: bool,
        then: &[Tree],
    ) -> PatternResult<Tree> {
        if body.facts().shortest == 0 && count.max > 1 {
            return Err(self.place.unsupported(
                "this cannot be enforced, as it is atomic and repeats something that may be empty",
            ));
        }
        let rounds = |count| Tree::new(TreeKind::Repeat { count, lazy }, vec![body.clone()]);
        let exactly = |times| Count::new(times, Some(times));
        let is_rigid = body.has_fixed_length();
        if count.min > 0 && is_rigid {
            let optional = count.less(count.min).expect("the counts are in order");
            return self.sequence(&[rounds(exactly(count.min)), rounds(optional)], then);
        }
        let again = [body.clone(), rounds(count.less_one())];
        match (count.min, count.max) {
            (0, max) if lazy && (is_rigid || max == UNBOUNDED) => {
                let later = [&again[1..], then].concat();
                let round = vec![self.unless(&[], then)?, self.first_way(body, &later)?];
                Ok(Tree::sequence(round).repeat(count))
            }
            (0, UNBOUNDED) => {
                let round = self.first_way(body, &[&again[1..], then].concat())?;
                Ok(Tree::sequence(vec![round.repeat(count), self.unless(&again, then)?]))
            }
            (0, max) if is_rigid && then.iter().all(always_matches) => {
                let round = resolve(body, self.budget)?;
                let all = round.clone().repeat(exactly(max));
                let fewer = vec![round.repeat(count.less_one()), self.unless(&again, then)?];
                Ok(Tree::new(TreeKind::Choice, vec![all, Tree::sequence(fewer)]))
            }
            _ => self.unroll(again, count.min == 0, lazy, then),
        }
    }

    /// Writes out one round: `again` are that, and the rounds after it.
    fn unroll(
        &mut self,
        again: [Tree; 2],
        optional: bool,
        lazy: bool,
        then: &[Tree],
    ) -> PatternResult<Tree> {
        if self.depth >= MOST_UNROLLED {
            return Err(self.place.unsupported(format!(
                "this cannot be enforced, as it is atomic and has a count of over {MOST_UNROLLED}"
            )));
        }
        let again = Tree::sequence(again.into());
        self.depth += 1;
        let unrolled = match (optional, lazy) {
            (false, _) => self.first_way(&again, then),
            (true, false) => self.choice(&[again, Tree::empty()], then),
            (true, true) => self.choice(&[Tree::empty(), again], then),
        };
        self.depth -= 1;
        unrolled
    }

    /// The assertion that `first` and `then` do not match from here.
    fn unless(&mut self, first: &[Tree], then: &[Tree]) -> PatternResult<Tree> {
        let mut parts = [first, then].concat();
        while parts.pop_if(|last| always_matches(last)).is_some() {}
        let body = resolve(&Tree::sequence(parts), self.budget)?;
        Ok(Tree::new(TreeKind::Look { side: Side::Ahead, negated: true }, vec![body]))
    }
}

fn always_matches(tree: &Tree) -> bool {
    tree.facts().shortest == 0 && !tree.facts().asserts
}
