//! The paths of a shuffle as a graph, and the members that a set of members can be extended with.
//!
//! The grammar lists a shuffle's members in one order. For an object that requires `a`, and in which
//! `b` needs `c`, the paths are:
//!
//! ```text
//! 0 --a--> 1 --b--> 2 --c--> 4
//!          1 -----> 3 --c--> 4
//!                   3 -----> 4
//! ```
//!
//! A text may have the members of a path in any order. So after `b`, the members `a` and `c` are
//! *open*, since one path holds each together with `b`. The text cannot end until it has both.
//!
//! [`build`] reads the graph from the grammar. Each question about it is then a search for the best
//! path ([`best`]), under a score of its own: see [`open`], [`sequels`] and [`shortest`].

mod best;
mod build;
mod open;
mod sequels;
mod shortest;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use open::OpenMembers;

use crate::error::Result;
use crate::grammar::{RuleSymbol, StateId};
use crate::limits::Budget;
use crate::regex::Count;

/// The index of the state at which all paths start.
const START: usize = 0;
/// A member is in the set and in the list of duties. With the set's index, that takes about the room
/// of this many [`Choice`]s.
const CHOICE_SIZES_PER_MEMBER: usize = 3;

/// One entry of a shuffle, such as a key with its value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Member {
    pub key: RuleSymbol,
    pub rest: Option<RuleSymbol>,
}

/// A member that can be read.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub member: Member,
    /// The state that it leads to, if it is repeatable.
    pub repeats_to: Option<StateId>,
    /// It is known only where it spares a search for each of many members.
    pub sequel: Option<Sequel>,
}

/// That further members may follow one.
#[derive(Clone, Copy)]
pub(super) struct Sequel {
    /// Whether none need to.
    pub can_end: bool,
}

pub(super) struct Choices {
    /// Whether the members read are a whole path.
    pub can_end: bool,
    /// In the order that a frame wants, so that it need not sort them.
    pub next: Vec<Choice>,
}

/// The paths from one state on. States and members are named by their indexes.
pub(super) struct Paths {
    states: Vec<StateId>,
    members: IndexSet<Member, RandomState>,
    /// For each member.
    duties: Vec<Duty>,
    /// How many members of [`Duty::Other`] there may be.
    others: Count,
    /// In order of their source.
    links: Vec<PathLink>,
    form: Form,
    /// The states at which a path may end.
    ends: Vec<usize>,
}

struct PathLink {
    from: usize,
    to: usize,
    /// `None` if the link reads nothing, as one that skips an optional member does.
    member: Option<usize>,
}

/// What [`ShuffleKeys`](crate::grammar::ShuffleKeys) says of a member.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Duty {
    /// It is not required, and counts against [`Paths::others`].
    Other,
    Required,
    /// Required, after so many others of this kind.
    InTurn(usize),
}

/// How much searching the graph takes.
enum Form {
    /// No member depends on another, as in most objects. Holds those that no path avoids.
    Independent { needed: Vec<usize> },
    /// Every link leads to its source or a later state, so that one pass over them settles all.
    Forward,
    /// Passes are repeated until nothing changes.
    Any,
}

/// The members that a text has had so far.
struct MembersRead {
    /// For each member.
    is_read: Vec<bool>,
    /// A path must hold this many of them. That counts any that these paths lack, so then none does.
    count: u32,
    /// How many are of [`Duty::InTurn`].
    in_turn: usize,
    /// How many are of [`Duty::Other`], with the repeatable ones.
    others: u64,
}

impl MembersRead {
    /// Whether crossing `link` takes no further member.
    fn covers(&self, link: &PathLink) -> bool {
        link.member.is_none_or(|member| self.is_read[member])
    }
}

impl Paths {
    /// What may follow the members `read`, and `repeated` repeatable ones that led to these paths.
    pub fn choices(
        &self,
        read: impl Iterator<Item = Member>,
        repeated: u64,
        budget: &mut Budget,
    ) -> Result<Choices> {
        let read = self.members_read(read, repeated);
        let OpenMembers { can_end, once, repeatable } = self.open_members(&read, budget)?;
        let is_due = |&member: &usize| once[member] && self.is_its_turn(member, &read);
        let due: Vec<_> = (0..once.len()).filter(is_due).collect();
        let sequels = self.sequels(&due, &read, budget)?;
        let choice = |member: usize| {
            let sequel = sequels.get(member).copied().flatten();
            Choice { member: self.members[member], repeats_to: None, sequel }
        };
        Ok(Choices {
            can_end: can_end && read.others >= self.others.min,
            next: due.into_iter().map(choice).chain(repeatable).collect(),
        })
    }

    pub fn bytes(&self) -> usize {
        let members = CHOICE_SIZES_PER_MEMBER * self.members.len() * size_of::<Choice>();
        size_of_val(&self.links[..]) + size_of_val(&self.states[..]) + members
    }

    fn members_read(&self, members: impl Iterator<Item = Member>, repeated: u64) -> MembersRead {
        let is_read = vec![false; self.members.len()];
        let mut read = MembersRead { is_read, count: 0, in_turn: 0, others: repeated };
        for member in members {
            read.count += 1;
            let Some(index) = self.members.get_index_of(&member) else { continue };
            read.is_read[index] = true;
            match self.duties[index] {
                Duty::Other => read.others += 1,
                Duty::InTurn(_) => read.in_turn += 1,
                Duty::Required => {}
            }
        }
        read
    }

    fn is_its_turn(&self, member: usize, read: &MembersRead) -> bool {
        match self.duties[member] {
            Duty::InTurn(turn) => turn == read.in_turn,
            Duty::Required | Duty::Other => true,
        }
    }

    fn is_other(&self, member: usize) -> bool {
        self.duties[member] == Duty::Other
    }

    /// A key that is a pattern stands for many keys, and so may come again.
    fn is_repeatable(&self, member: usize) -> bool {
        !matches!(self.members[member].key, RuleSymbol::Literal(_) | RuleSymbol::Rule(_))
    }
}
