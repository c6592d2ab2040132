//! The best score of a path to or from each state, by Bellman and Ford's method.
//!
//! Every score compares first by how many of the members read a path holds. So some path holds them
//! all if and only if the best one does, and the best through a link is the best to it, the link, and
//! the best from it.

use std::cmp::Reverse;
use std::ops::Add;

use super::{Form, PathLink, Paths, START};
use crate::error::Result;
use crate::limits::Budget;

/// Trying a link is an addition and a comparison, so several make one unit of work.
const LINKS_PER_UNIT: usize = 4;

/// A path's score is the sum of those of its links. Greater is better, and the default is zero.
pub(super) trait Score: Copy + Default + Ord + Add<Output = Self> {}

impl<S: Copy + Default + Ord + Add<Output = S>> Score for S {}

/// How well a path, or a piece of one, suits the members that have been read.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fit {
    /// How many of them it holds.
    pub read: u32,
    /// How many more members of [`Duty::Other`](super::Duty::Other) it needs.
    pub further: Reverse<u32>,
}

impl Fit {
    pub const ONE_READ: Self = Self { read: 1, further: Reverse(0) };
    pub const ONE_FURTHER: Self = Self { read: 0, further: Reverse(1) };

    pub fn room_needed(self) -> u64 {
        self.further.0.into()
    }
}

impl Add for Fit {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { read: self.read + other.read, further: Reverse(self.further.0 + other.further.0) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct ScoredLink<'a, S> {
    pub link: &'a PathLink,
    pub score: S,
}

/// For each state, the best score of a path from the start to it, and from it to an end.
pub(super) struct BestAround<S> {
    before: Vec<Option<S>>,
    after: Vec<Option<S>>,
}

impl<S: Score> BestAround<S> {
    /// The score of the best whole path through `link`, less that of the link itself.
    pub fn of(&self, link: &PathLink) -> Option<S> {
        Some(self.before[link.from]? + self.after[link.to]?)
    }
}

/// A link, in the direction of the search.
struct Hop<S> {
    from: usize,
    to: usize,
    score: S,
}

/// In each of these, only the `links` given may be taken. They come in the order of [`Paths::links`].
impl Paths {
    pub(super) fn best_around<'a, S: Score>(
        &self,
        links: impl DoubleEndedIterator<Item = ScoredLink<'a, S>> + Clone,
        budget: &mut Budget,
    ) -> Result<BestAround<S>> {
        let before = self.best_from_start(links.clone(), budget)?;
        Ok(BestAround { before, after: self.best_to_end(links, budget)? })
    }

    /// For each state, the best score of a path to it, if there is a path.
    pub(super) fn best_from_start<'a, S: Score>(
        &self,
        links: impl Iterator<Item = ScoredLink<'a, S>> + Clone,
        budget: &mut Budget,
    ) -> Result<Vec<Option<S>>> {
        let forward = |ScoredLink { link, score }| Hop { from: link.from, to: link.to, score };
        self.best_from(&[START], links.map(forward), budget)
    }

    /// For each state, the best score of a path from it to an end, if there is a path.
    pub(super) fn best_to_end<'a, S: Score>(
        &self,
        links: impl DoubleEndedIterator<Item = ScoredLink<'a, S>> + Clone,
        budget: &mut Budget,
    ) -> Result<Vec<Option<S>>> {
        let backward = |ScoredLink { link, score }| Hop { from: link.to, to: link.from, score };
        self.best_from(&self.ends, links.rev().map(backward), budget)
    }

    fn best_from<S: Score>(
        &self,
        sources: &[usize],
        hops: impl Iterator<Item = Hop<S>> + Clone,
        budget: &mut Budget,
    ) -> Result<Vec<Option<S>>> {
        let mut best = vec![None; self.states.len()];
        sources.iter().for_each(|&source| best[source] = Some(S::default()));
        loop {
            budget.spend(1 + self.links.len() / LINKS_PER_UNIT)?;
            let mut changed = false;
            for Hop { from, to, score } in hops.clone() {
                let through = best[from].map(|so_far| so_far + score);
                changed |= through > best[to];
                best[to] = best[to].max(through);
            }
            if matches!(self.form, Form::Forward) || !changed {
                return Ok(best);
            }
        }
    }
}
