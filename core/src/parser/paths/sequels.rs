//! What may follow each of many members, found for all of them at once.
//!
//! The parser looks past all the values of a key as soon as it has read that key. For a tag with a
//! thousand, that would be as many searches through all the paths.

use std::ops::Add;

use super::best::{BestAround, ScoredLink};
use super::{MembersRead, PathLink, Paths, Sequel};
use crate::error::Result;
use crate::limits::Budget;
use crate::regex::Count;

/// From this many members with one key on, what follows each is worked out for all at once.
const MANY_WITH_ONE_KEY: usize = 8;

/// A score by which a path is better the more members it still offers.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    /// How many of the members read it holds.
    read: u32,
    /// Its members of [`Duty::Other`](super::Duty::Other) that have not been read, and are not repeatable.
    unread: u32,
}

impl Add for Offer {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { read: self.read + other.read, unread: self.unread + other.unread }
    }
}

impl Paths {
    /// What follows each member, if many of those that are `open` have one key. Otherwise it is empty.
    pub(super) fn sequels(
        &self,
        open: &[usize],
        read: &MembersRead,
        budget: &mut Budget,
    ) -> Result<Vec<Option<Sequel>>> {
        if self.others != Count::ANY || !self.has_many_with_one_key(open) {
            return Ok(Vec::new());
        }
        let scored = |link| ScoredLink { link, score: self.offer(link, read) };
        let along_any = self.best_around(self.links.iter().map(scored), budget)?;
        let covered = self.links.iter().filter(|link| read.covers(link));
        let along_read = self.best_around(covered.map(scored), budget)?;
        let holding_all = |best: &BestAround<Offer>, link: &PathLink| {
            best.of(link).filter(|offer| offer.read == read.count)
        };

        let mut can_end = vec![false; self.members.len()];
        let mut goes_on = vec![false; self.members.len()];
        for link in &self.links {
            let Some(member) = link.member else { continue };
            can_end[member] |= holding_all(&along_read, link).is_some();
            goes_on[member] |= holding_all(&along_any, link).is_some_and(|it| it.unread > 0);
        }
        let sequel = |(can_end, goes_on): (bool, bool)| goes_on.then_some(Sequel { can_end });
        Ok(can_end.into_iter().zip(goes_on).map(sequel).collect())
    }

    /// Members are sorted by key, so those with one key are neighbours.
    fn has_many_with_one_key(&self, members: &[usize]) -> bool {
        let mut by_key = members.chunk_by(|&a, &b| self.members[a].key == self.members[b].key);
        by_key.any(|same| same.len() >= MANY_WITH_ONE_KEY)
    }

    fn offer(&self, link: &PathLink, read: &MembersRead) -> Offer {
        match link.member {
            Some(it) if read.is_read[it] => Offer { read: 1, unread: 0 },
            Some(it) if self.is_other(it) && !self.is_repeatable(it) => {
                Offer { read: 0, unread: 1 }
            }
            _ => Offer::default(),
        }
    }
}
