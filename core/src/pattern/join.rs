//! Builds trees in which all that has no assertion is one term. That forgets preferences.

use super::PatternResult;
use super::tree::{Tree, TreeKind};
use crate::lexer::Solver;
use crate::limits::Budget;
use crate::regex::{Count, Regex};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Joiner {
    AsWritten,
    /// It adds up the counts of neighbouring and nested repeats, and makes `a|b` a class.
    Merging,
}

impl Joiner {
    pub fn sequence(self, parts: Vec<Tree>) -> Tree {
        let plain = match self {
            Self::AsWritten => Regex::sequence,
            Self::Merging => Regex::merged_sequence,
        };
        if parts.iter().any(|part| matches!(part.kind, TreeKind::Sequence)) {
            let flat = parts.iter().flat_map(Tree::in_sequence).cloned().collect();
            return join(flat, plain, TreeKind::Sequence);
        }
        join(parts, plain, TreeKind::Sequence)
    }

    pub fn choice(self, alternatives: Vec<Tree>) -> Tree {
        let plain = match self {
            Self::AsWritten => Regex::union,
            Self::Merging => Regex::merged_union,
        };
        join(alternatives, plain, TreeKind::Choice)
    }

    pub fn repeat(self, body: Tree, count: Count) -> Tree {
        match (self, body.kind.clone()) {
            (Self::AsWritten, TreeKind::Plain(term)) => Tree::plain(term.repeated(count)),
            (Self::Merging, TreeKind::Plain(term)) => Tree::plain(term.merged_repeat(count)),
            _ => body.repeat(count),
        }
    }

    /// The node `tree` over other parts, which are joined already.
    pub fn rebuild(self, tree: &Tree, mut parts: Vec<Tree>) -> PatternResult<Tree> {
        let rebuilt = match tree.kind {
            TreeKind::Sequence => self.sequence(parts),
            TreeKind::Choice => self.choice(parts),
            TreeKind::Repeat { count, .. } => self.repeat(parts.remove(0), count),
            TreeKind::Group(_) => parts.remove(0),
            _ => tree.with_parts(parts),
        };
        rebuilt.as_plain().map_or(Ok(()), Solver::check_depth)?;
        Ok(rebuilt)
    }
}

/// Joins a tree that was kept as it was written.
pub(super) fn joined(tree: &Tree, budget: &mut Budget) -> PatternResult<Tree> {
    budget.spend(1)?;
    budget.ensure_room(tree.parts().len() * Regex::BYTES)?;
    let parts =
        tree.parts().iter().map(|part| joined(part, budget)).collect::<PatternResult<_>>()?;
    Joiner::Merging.rebuild(tree, parts)
}

/// Joins just the parts whose matches all end at one place, so that preferences are kept.
pub(super) fn joined_in_order(tree: &Tree, budget: &mut Budget) -> PatternResult<Tree> {
    budget.spend(1)?;
    match tree.kind {
        _ if tree.has_fixed_length() => joined(tree, budget),
        TreeKind::Group(_) => joined_in_order(tree.body(), budget),
        _ => tree.map(|part| joined_in_order(part, budget)),
    }
}

/// Joins `parts`, with each run of plain ones as one term.
fn join(mut parts: Vec<Tree>, plain: fn(Vec<Regex>) -> Regex, kind: TreeKind) -> Tree {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    let (mut joined, mut run) = (Vec::new(), Vec::new());
    for part in parts {
        match part.kind {
            TreeKind::Plain(term) => run.push(term),
            _ if run.is_empty() => joined.push(part),
            _ => joined.extend([Tree::plain(plain(std::mem::take(&mut run))), part]),
        }
    }
    if joined.is_empty() {
        return Tree::plain(plain(run));
    }
    joined.extend((!run.is_empty()).then(|| Tree::plain(plain(run))));
    Tree::new(kind, joined)
}
