//! The shortest members with which those of a shuffle that have been read make a whole path.

use std::cmp::Reverse;
use std::ops::Add;

use super::best::{Fit, ScoredLink};
use super::{Duty, Form, Member, MembersRead, PathLink, Paths, START};
use crate::error::Result;
use crate::grammar::Length;
use crate::limits::Budget;
use crate::regex::UNBOUNDED;

/// A member that has not been read costs only the clearing of a flag.
const FLAGS_PER_UNIT: usize = 64;

/// A [`Fit`] in which, all else being equal, less text is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct ShortFit {
    fit: Fit,
    length: Reverse<Length>,
}

impl Add for ShortFit {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { fit: self.fit + other.fit, length: Reverse(self.length.0 + other.length.0) }
    }
}

/// What a path still needs.
pub(in crate::parser) struct Needed {
    /// In an order in which they can be read.
    pub members: Vec<Member>,
    /// Whether there must be more members than that, of any kind.
    pub is_too_few: bool,
}

impl Paths {
    /// What is needed after the members `read`, and `repeated` repeatable ones that led to these paths.
    pub fn needed(
        &self,
        read: &[Member],
        repeated: u64,
        length: impl Fn(Member) -> Length,
        budget: &mut Budget,
    ) -> Result<Option<Needed>> {
        budget.spend(1 + read.len() + self.members.len() / FLAGS_PER_UNIT)?;
        let read = self.members_read(read.iter().copied(), repeated);
        let found = match &self.form {
            Form::Independent { needed } => {
                Some(needed.iter().copied().filter(|&it| !read.is_read[it]).collect())
            }
            Form::Forward | Form::Any => self.shortest_path(&read, &length, budget)?,
        };
        let Some(mut found) = found else { return Ok(None) };
        // Those that have a turn come last, in that order.
        found.sort_by_key(|&member| match self.duties[member] {
            Duty::InTurn(turn) => Some(turn),
            Duty::Required | Duty::Other => None,
        });
        let others = read.others + found.iter().filter(|&&it| self.is_other(it)).count() as u64;
        let members = found.into_iter().map(|index| self.members[index]).collect();
        let needed = Needed { members, is_too_few: others < self.others.min };
        Ok((others <= self.others.max).then_some(needed))
    }

    /// Whether one member can make others needed.
    pub fn has_dependencies(&self) -> bool {
        !matches!(self.form, Form::Independent { .. })
    }

    /// The other members of the best path that holds all that have been read.
    fn shortest_path(
        &self,
        read: &MembersRead,
        length: &impl Fn(Member) -> Length,
        budget: &mut Budget,
    ) -> Result<Option<Vec<usize>>> {
        let scored = |link| ScoredLink { link, score: self.short_fit(link, read, length) };
        let links = self.links.iter().map(scored);
        let links: Vec<_> = links.filter(|it| it.score.length != Reverse(Length::NEVER)).collect();
        let after = self.best_to_end(links.iter().copied(), budget)?;
        if after[START].is_none_or(|best| best.fit.read != read.count) {
            return Ok(None);
        }

        // Follows links that keep the best score within reach, until nothing is left of it.
        let (mut at, mut members) = (START, Vec::new());
        while after[at] != Some(ShortFit::default()) {
            budget.spend(1)?;
            let from_here = &links[links.partition_point(|it| it.link.from < at)..];
            let ScoredLink { link, .. } = from_here
                .iter()
                .find(|it| after[it.link.to].map(|rest| it.score + rest) == after[at])
                .expect("the best fit came by some link");
            members.extend(link.member.filter(|&it| !read.is_read[it]));
            at = link.to;
        }
        Ok(Some(members))
    }

    fn short_fit(
        &self,
        link: &PathLink,
        read: &MembersRead,
        length: &impl Fn(Member) -> Length,
    ) -> ShortFit {
        match link.member {
            Some(member) if read.is_read[member] => {
                ShortFit { fit: Fit::ONE_READ, length: Reverse(Length::ZERO) }
            }
            Some(member) => {
                let takes_room = self.is_other(member) && self.others.max != UNBOUNDED;
                let fit = if takes_room { Fit::ONE_FURTHER } else { Fit::default() };
                ShortFit { fit, length: Reverse(length(self.members[member])) }
            }
            None => ShortFit::default(),
        }
    }
}
