//! Members in any order: the parser's side of a [`Shuffle`].
//!
//! The grammar lists a shuffle's members in one fixed order, as paths. What has been read is a set
//! of members, and a further member is allowed if one path has them all. There are exponentially
//! many such sets, so each is made only when a text reaches it.

mod shortest;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::paths::{Choice, Choices, Member, Paths, Sequel};
use crate::error::Result;
use crate::grammar::{Cfg, RuleSymbol, Shuffle, StateId};
use crate::limits::Budget;
use crate::util::{Table, id, meter};

id! {
    /// A nonempty list of members.
    struct ChosenId;
}
id! {
    /// A [`Progress`].
    struct ProgressId;
}

/// The members of a shuffle that have been read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Progress {
    /// Where the repeatable ones lead.
    at: StateId,
    /// The others.
    chosen: Option<ChosenId>,
    /// How many repeatable ones there were, if the shuffle has a most. Otherwise zero.
    repeated: u64,
}

/// What has been read since. A member is named by its index among the [`Choices`].
#[derive(Clone, Copy)]
enum Since {
    Separator,
    FirstHalfOf(u32),
    AllOf(u32),
}

/// A position in a shuffle keeps both in its register, which is zero at the start.
fn pack(progress: ProgressId, since: Since) -> u64 {
    let since = match since {
        Since::Separator => 1,
        Since::FirstHalfOf(member) => member << 2 | 2,
        Since::AllOf(member) => member << 2 | 3,
    };
    u64::from(progress.0) << 32 | u64::from(since)
}

fn unpack(register: u64) -> Option<(ProgressId, Since)> {
    let since = match (register & 3, register as u32 >> 2) {
        (0, _) => return None,
        (1, _) => Since::Separator,
        (2, member) => Since::FirstHalfOf(member),
        (_, member) => Since::AllOf(member),
    };
    Some((ProgressId((register >> 32) as u32), since))
}

pub(super) struct Shuffles {
    paths: Table<StateId, Paths>,
    chosen: Table<(Option<ChosenId>, Member), (), ChosenId>,
    progress: Table<Progress, OnceLock<Choices>, ProgressId>,
    /// Those of the choices that have been made.
    choice_bytes: AtomicUsize,
}

impl Shuffles {
    pub fn new() -> Self {
        Self {
            paths: Table::new(),
            chosen: Table::new(),
            progress: Table::new(),
            choice_bytes: AtomicUsize::new(0),
        }
    }

    pub fn bytes(&self) -> usize {
        self.paths.bytes()
            + self.chosen.bytes()
            + self.progress.bytes()
            + self.choice_bytes.load(Relaxed)
    }

    /// Calls `read` with each symbol that can be read and the register after it. Returns whether
    /// the shuffle can end.
    pub fn expand(
        &self,
        cfg: &Cfg,
        shuffle: &Shuffle,
        register: u64,
        budget: &mut Budget,
        mut read: impl FnMut(RuleSymbol, u64),
    ) -> Result<bool> {
        let (id, needs_separator, may_end) = match unpack(register) {
            None => {
                let nothing = Progress { at: shuffle.paths, chosen: None, repeated: 0 };
                (self.intern(nothing), shuffle.separated_first, shuffle.may_be_empty)
            }
            Some((id, Since::Separator)) => (id, false, false),
            Some((id, since @ (Since::FirstHalfOf(index) | Since::AllOf(index)))) => {
                let Choice { member, repeats_to, sequel } =
                    self.choices(cfg, shuffle, id, budget)?.next[index as usize];
                if let (Since::FirstHalfOf(_), Some(rest)) = (since, member.rest) {
                    read(rest, pack(id, Since::AllOf(index)));
                    return Ok(false);
                }
                let before = *self.progress.key(id);
                let after = match repeats_to {
                    Some(at) => {
                        let counted = u64::from(shuffle.keys.most_others.is_some());
                        Progress { at, repeated: before.repeated + counted, ..before }
                    }
                    None => Progress { chosen: Some(self.choose(before.chosen, member)), ..before },
                };
                let after = self.intern(after);
                if let Some(Sequel { can_end }) = sequel {
                    read(shuffle.separator, pack(after, Since::Separator));
                    return Ok(can_end);
                }
                (after, true, true)
            }
        };
        let Choices { can_end, next } = self.choices(cfg, shuffle, id, budget)?;
        if !needs_separator {
            (0..).zip(next).for_each(|(index, choice)| {
                read(choice.member.key, pack(id, Since::FirstHalfOf(index)))
            });
        } else if !next.is_empty() {
            read(shuffle.separator, pack(id, Since::Separator));
        }
        Ok(may_end && *can_end)
    }

    /// The register that means here what `register` means in `old`.
    pub fn adopt(&self, old: &Self, register: u64) -> u64 {
        let Some((id, since)) = unpack(register) else { return 0 };
        let progress = *old.progress.key(id);
        let members: Vec<_> = old.members(progress.chosen).collect();
        let chosen =
            members.into_iter().rfold(None, |earlier, member| Some(self.choose(earlier, member)));
        pack(self.intern(Progress { chosen, ..progress }), since)
    }

    fn intern(&self, progress: Progress) -> ProgressId {
        self.progress.insert(progress, OnceLock::new(), 0).0
    }

    fn choose(&self, earlier: Option<ChosenId>, member: Member) -> ChosenId {
        self.chosen.insert((earlier, member), (), 0).0
    }

    fn members(&self, chosen: Option<ChosenId>) -> impl Iterator<Item = Member> {
        std::iter::successors(chosen, |&id| self.chosen.key(id).0).map(|id| self.chosen.key(id).1)
    }

    /// Shuffles that share states of their paths have the same keys.
    fn paths(&self, cfg: &Cfg, shuffle: &Shuffle, start: StateId) -> &Paths {
        self.paths.get(&start).unwrap_or_else(|| {
            let paths = Paths::new(cfg, start, &shuffle.keys);
            let bytes = paths.bytes();
            self.paths.insert(start, paths, bytes).1
        })
    }

    fn choices(
        &self,
        cfg: &Cfg,
        shuffle: &Shuffle,
        id: ProgressId,
        budget: &mut Budget,
    ) -> Result<&Choices> {
        if let Some(known) = self.progress[id].get() {
            return Ok(known);
        }
        let Progress { at, chosen, repeated } = *self.progress.key(id);
        let paths = self.paths(cfg, shuffle, at);
        let choices = paths.choices(self.members(chosen), repeated, budget)?;
        let bytes = choices.next.capacity() * size_of::<Choice>();
        self.choice_bytes.fetch_add(bytes, Relaxed);
        meter::hold(bytes);
        Ok(self.progress[id].get_or_init(|| choices))
    }
}
