//! The shortest members with which those of a shuffle that have been read make a whole path.

use std::cmp::Reverse;
use std::ops::Add;

use super::{Duty, Fit, Form, Link, Member, Paths};
use crate::error::Result;
use crate::grammar::Length;
use crate::limits::Budget;
use crate::regex::UNBOUNDED;

/// A [`Fit`] in which, all else being equal, less text is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Thrift(Fit, Reverse<Length>);

impl Add for Thrift {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, Reverse(self.1.0 + other.1.0))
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
        budget.spend(1 + read.len() + self.members.len() / 64)?;
        let mut chosen = vec![false; self.members.len()];
        let indexes: Vec<_> = read.iter().filter_map(|it| self.members.get_index_of(it)).collect();
        indexes.iter().for_each(|&index| chosen[index] = true);
        let found = match &self.form {
            Form::Independent { needed } => {
                Some(needed.iter().copied().filter(|&it| !chosen[it]).collect())
            }
            _ => self.shortest_path(&chosen, read.len() as u32, &length, budget)?,
        };
        let Some(mut found) = found else { return Ok(None) };
        found
            .sort_by_key(|&it| if let Duty::InTurn(turn) = self.duties[it] { turn + 1 } else { 0 });
        let is_other = |index: &&usize| self.duties[**index] == Duty::Other;
        let others = repeated + indexes.iter().chain(&found).filter(is_other).count() as u64;
        let members = found.into_iter().map(|index| self.members[index]).collect();
        let needed = Needed { members, is_too_few: others < self.others.min };
        Ok((others <= self.others.max).then_some(needed))
    }

    /// Whether one member can make others needed.
    pub fn has_dependencies(&self) -> bool {
        !matches!(self.form, Form::Independent { .. })
    }

    /// The other members of the best path that holds all `count` of those `chosen`.
    fn shortest_path(
        &self,
        chosen: &[bool],
        count: u32,
        length: &impl Fn(Member) -> Length,
        budget: &mut Budget,
    ) -> Result<Option<Vec<usize>>> {
        let thrift = |link: &Link| match link.member {
            Some(it) if chosen[it] => {
                Thrift(Fit { chosen: 1, ..Fit::default() }, Reverse(Length::ZERO))
            }
            Some(it) => {
                let takes_room = self.duties[it] == Duty::Other && self.others.max != UNBOUNDED;
                let fit = Fit { chosen: 0, further: Reverse(takes_room.into()) };
                Thrift(fit, Reverse(length(self.members[it])))
            }
            None => Thrift::default(),
        };
        let links = self.links.iter().map(|link| (link, thrift(link)));
        let links: Vec<_> = links.filter(|(_, it)| it.1.0 != Length::NEVER).collect();
        let backward = links.iter().rev().map(|&(link, it)| (link.to, link.from, it));
        let after = self.best_fits(&self.ends, backward, budget)?;
        if after[0].is_none_or(|it| it.0.chosen != count) {
            return Ok(None);
        }
        let (mut at, mut members) = (0, Vec::new());
        while after[at] != Some(Thrift::default()) {
            budget.spend(1)?;
            let from_here = &links[links.partition_point(|(link, _)| link.from < at)..];
            let is_best =
                |(link, it): &&(&Link, Thrift)| after[link.to].map(|rest| *it + rest) == after[at];
            let (link, _) = from_here.iter().find(is_best).expect("the best fit came by some link");
            members.extend(link.member.filter(|&it| !chosen[it]));
            at = link.to;
        }
        Ok(Some(members))
    }
}
