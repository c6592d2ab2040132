//! The members that lie on one path with all that have been read.

use super::best::{Fit, ScoredLink};
use super::{Choice, Form, MembersRead, PathLink, Paths, START};
use crate::error::Result;
use crate::limits::Budget;

/// Without a search, a member costs one look at two flags, so many make one unit of work.
const MEMBERS_PER_UNIT: usize = 8;

/// A member counts only if there is room for the other members that its path needs.
pub(super) struct OpenMembers {
    /// Whether the members read are a whole path.
    pub can_end: bool,
    /// For each member, whether it is open and not repeatable.
    pub once: Vec<bool>,
    pub repeatable: Vec<Choice>,
}

impl Paths {
    pub(super) fn open_members(
        &self,
        read: &MembersRead,
        budget: &mut Budget,
    ) -> Result<OpenMembers> {
        let room = self.others.max.saturating_sub(read.others);
        match &self.form {
            Form::Independent { needed } => self.open_independently(read, needed, room, budget),
            Form::Forward | Form::Any => self.open_along_paths(read, room, budget),
        }
    }

    /// Every member that has not been read is open, while there is `room` for it.
    fn open_independently(
        &self,
        MembersRead { is_read, .. }: &MembersRead,
        needed: &[usize],
        room: u64,
        budget: &mut Budget,
    ) -> Result<OpenMembers> {
        budget.spend(1 + is_read.len() / MEMBERS_PER_UNIT)?;
        let members = 0..is_read.len();
        let is_open = |member: usize| !is_read[member] && (room > 0 || !self.is_other(member));
        let repeatable = members.clone().filter(|&it| self.is_repeatable(it) && is_open(it));
        Ok(OpenMembers {
            can_end: needed.iter().all(|&member| is_read[member]),
            once: members.map(|it| is_open(it) && !self.is_repeatable(it)).collect(),
            repeatable: repeatable.map(|member| self.repeat(member, START)).collect(),
        })
    }

    /// A member is open if the best path through it holds all that have been read, and needs no more
    /// others than there is `room` for.
    fn open_along_paths(
        &self,
        read: &MembersRead,
        room: u64,
        budget: &mut Budget,
    ) -> Result<OpenMembers> {
        let links = self.links.iter().map(|link| ScoredLink { link, score: self.fit(link, read) });
        let around = self.best_around(links.clone(), budget)?;
        // Where the members read lead with no help from any other.
        let reached = self.best_from_start(links.filter(|it| read.covers(it.link)), budget)?;

        let holds_all = |fit: Fit| fit.read == read.count;
        let mut open = OpenMembers {
            can_end: self.ends.iter().any(|&end| reached[end].is_some_and(holds_all)),
            once: vec![false; self.members.len()],
            repeatable: Vec::new(),
        };
        for link in &self.links {
            let Some(member) = link.member.filter(|&it| !read.is_read[it]) else { continue };
            let through = around.of(link).map(|rest| rest + self.fit(link, read));
            if !through.is_some_and(|fit| holds_all(fit) && fit.room_needed() <= room) {
                continue;
            }
            if !self.is_repeatable(member) {
                open.once[member] = true;
            } else if reached[link.from].is_some() {
                open.repeatable.push(self.repeat(member, link.to));
            }
        }
        Ok(open)
    }

    fn fit(&self, link: &PathLink, read: &MembersRead) -> Fit {
        match link.member {
            Some(member) if read.is_read[member] => Fit::ONE_READ,
            Some(member) if self.is_other(member) => Fit::ONE_FURTHER,
            _ => Fit::default(),
        }
    }

    /// The choice of a repeatable member that leads to the state `to`.
    fn repeat(&self, member: usize, to: usize) -> Choice {
        Choice { member: self.members[member], repeats_to: Some(self.states[to]), sequel: None }
    }
}
