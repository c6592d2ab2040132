//! The paths of a shuffle as a graph, and the members that a set of members can be extended with.

mod shortest;

use std::cmp::Reverse;
use std::ops::Add;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::error::Result;
use crate::grammar::{Cfg, Label, ShuffleKeys, StateId, Symbol};
use crate::limits::Budget;
use crate::regex::Count;

/// From this many members with one key on, what follows each is worked out for all at once.
const MANY_WITH_ONE_KEY: usize = 8;

/// A terminal, and the symbol after it if there is one.
pub(super) type Member = (Symbol, Option<Symbol>);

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

/// The paths from one state on. States and members are named by their indexes, and the first state
/// has index zero.
pub(super) struct Paths {
    states: Vec<StateId>,
    members: IndexSet<Member, RandomState>,
    /// For each member.
    duties: Vec<Duty>,
    /// How many members of [`Duty::Other`] there may be.
    others: Count,
    /// In order of their source.
    links: Vec<Link>,
    form: Form,
    ends: Vec<usize>,
}

struct Link {
    from: usize,
    to: usize,
    member: Option<usize>,
}

/// What [`ShuffleKeys`] says of a member.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Duty {
    Other,
    Required,
    /// Required, after so many others of this kind.
    InTurn(usize),
}

enum Form {
    /// No member depends on another, as in most objects. Holds those that no path avoids.
    Independent {
        needed: Vec<usize>,
    },
    /// Every link leads to its source or a later state, so that one pass over them settles all.
    Forward,
    Any,
}

/// How well a path, or a piece of one, suits the members that have been read. Greater is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// How many of them it holds.
    chosen: u32,
    /// How many more members of [`Duty::Other`] it needs.
    further: Reverse<u32>,
}

impl Add for Fit {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let further = Reverse(self.further.0 + other.further.0);
        Self { chosen: self.chosen + other.chosen, further }
    }
}

/// Like [`Fit`], where a path is better the more members it offers.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    chosen: u32,
    /// Those of [`Duty::Other`] that have not been read, and are not repeatable.
    unread: u32,
}

impl Add for Offer {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { chosen: self.chosen + other.chosen, unread: self.unread + other.unread }
    }
}

/// The members that lie on one path with all that have been read, if there is room for that path.
struct Open {
    can_end: bool,
    /// For each member that is not repeatable.
    once: Vec<bool>,
    repeatable: Vec<Choice>,
}

impl Paths {
    pub fn new(cfg: &Cfg, start: StateId, keys: &ShuffleKeys) -> Self {
        let symbol = |label| if let Label::Symbol(symbol) = label { Some(symbol) } else { None };
        let (mut states, mut found) = (IndexSet::<_, RandomState>::from_iter([start]), Vec::new());
        let mut from = 0;
        while let Some(&state) = states.get_index(from) {
            for edge in cfg.edges(state) {
                let (member, target) = symbol(edge.label).map_or((None, edge.target), |first| {
                    let rest = cfg.edges(edge.target).first().unwrap_or(edge);
                    (Some((first, symbol(rest.label))), rest.target)
                });
                found.push((from, states.insert_full(target).0, member));
            }
            from += 1;
        }
        let mut members: IndexSet<Member, RandomState> =
            found.iter().filter_map(|&(.., member)| member).collect();
        members.sort_unstable_by(|a, b| cfg.compare(a.0, b.0).then(a.cmp(b)));
        let link = |(from, to, member): (_, _, Option<Member>)| Link {
            from,
            to,
            member: member.and_then(|it| members.get_index_of(&it)),
        };
        let mut paths = Self {
            links: found.into_iter().map(link).collect(),
            ends: (0..states.len()).filter(|&index| cfg.ends(states[index]).is_some()).collect(),
            states: states.into_iter().collect(),
            duties: duties(&members, keys),
            others: Count::new(keys.fewest_others, keys.most_others),
            members,
            form: Form::Any,
        };
        if let Some(needed) = paths.needed_if_independent() {
            paths.form = Form::Independent { needed };
        } else if paths.links.iter().all(|link| link.from <= link.to) {
            paths.form = Form::Forward;
        }
        paths
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.links[..]) + size_of_val(&self.states[..]) + 3 * self.most_choice_bytes()
    }

    fn most_choice_bytes(&self) -> usize {
        self.members.len() * size_of::<Choice>()
    }

    /// What may follow the members `read`, and `repeated` repeatable ones that led to these paths.
    pub fn choices(
        &self,
        read: impl Iterator<Item = Member>,
        repeated: u64,
        budget: &mut Budget,
    ) -> Result<Choices> {
        let mut chosen = vec![false; self.members.len()];
        let (mut count, mut turn, mut others) = (0, 0, repeated);
        for member in read {
            count += 1;
            let Some(index) = self.members.get_index_of(&member) else { continue };
            chosen[index] = true;
            match self.duties[index] {
                Duty::Other => others += 1,
                Duty::InTurn(_) => turn += 1,
                Duty::Required => {}
            }
        }
        let room = self.others.max.saturating_sub(others);
        let Open { can_end, once, repeatable } = match &self.form {
            Form::Independent { needed } => {
                self.open_independently(&chosen, needed, room, budget)?
            }
            _ => self.open_along_paths(&chosen, count, room, budget)?,
        };
        let is_due = |&index: &usize| match self.duties[index] {
            Duty::InTurn(its_turn) => its_turn == turn,
            Duty::Required | Duty::Other => true,
        };
        let once = (0..once.len()).filter(|&index| once[index]).filter(is_due);
        let once: Vec<_> = once.collect();
        let sequels = self.sequels(&once, &chosen, count, budget)?;
        let choice = |index: usize| {
            let sequel = sequels.get(index).copied().flatten();
            Choice { member: self.members[index], repeats_to: None, sequel }
        };
        let can_end = can_end && others >= self.others.min;
        Ok(Choices { can_end, next: once.into_iter().map(choice).chain(repeatable).collect() })
    }

    /// What follows each member, if many of those that are `open` have one key.
    ///
    /// The parser looks past all the values of a key as soon as it has read that key. For a tag
    /// with a thousand, that would be as many searches through all the paths.
    fn sequels(
        &self,
        open: &[usize],
        chosen: &[bool],
        count: u32,
        budget: &mut Budget,
    ) -> Result<Vec<Option<Sequel>>> {
        let mut by_key = open.chunk_by(|&a, &b| self.members[a].0 == self.members[b].0);
        if self.others != Count::ANY || by_key.all(|same| same.len() < MANY_WITH_ONE_KEY) {
            return Ok(Vec::new());
        }
        let offer = |link: &Link| match link.member {
            Some(it) if chosen[it] => Offer { chosen: 1, unread: 0 },
            Some(it) if self.duties[it] == Duty::Other && !self.is_repeatable(it) => {
                Offer { chosen: 0, unread: 1 }
            }
            _ => Offer::default(),
        };
        let mut best_around = |is_taken: &dyn Fn(&&Link) -> bool| {
            let links = self.links.iter().filter(is_taken);
            let forward = links.clone().map(|it| (it.from, it.to, offer(it)));
            let backward = links.rev().map(|it| (it.to, it.from, offer(it)));
            let before = self.best_fits(&[0], forward, budget)?;
            let after = self.best_fits(&self.ends, backward, budget)?;
            Result::<_>::Ok(move |link: &Link| {
                Some(before[link.from]? + after[link.to]?).filter(|it| it.chosen == count)
            })
        };
        let along_any = best_around(&|_| true)?;
        let along_read = best_around(&|link| link.member.is_none_or(|it| chosen[it]))?;
        let (mut can_end, mut goes_on) = (vec![false; chosen.len()], vec![false; chosen.len()]);
        for link in &self.links {
            let Some(member) = link.member else { continue };
            can_end[member] |= along_read(link).is_some();
            goes_on[member] |= along_any(link).is_some_and(|it| it.unread > 0);
        }
        let sequel = |(can_end, goes_on): (bool, bool)| goes_on.then_some(Sequel { can_end });
        Ok(can_end.into_iter().zip(goes_on).map(sequel).collect())
    }

    fn is_repeatable(&self, member: usize) -> bool {
        !matches!(self.members[member], (Symbol::Literal(_) | Symbol::Rule(_), _))
    }

    /// The members on every path, if the states form one line with repeatable members at its start,
    /// and at most one other member at each stop.
    fn needed_if_independent(&self) -> Option<Vec<usize>> {
        let mut needed = Vec::new();
        for links in self.links.chunk_by(|a, b| a.from == b.from) {
            let (mut member, mut can_skip) = (None, false);
            for link in links {
                let leads_on = link.to == link.from + 1;
                match link.member {
                    Some(it) if self.is_repeatable(it) && (link.from, link.to) == (0, 0) => {}
                    Some(it) if !self.is_repeatable(it) && leads_on && member.is_none() => {
                        member = Some(it)
                    }
                    None if leads_on => can_skip = true,
                    _ => return None,
                }
            }
            needed.extend(member.filter(|_| !can_skip));
        }
        // Room would have to be kept for any other needed member.
        let are_required = needed.iter().all(|&member| self.duties[member] != Duty::Other);
        (are_required && self.ends == [self.states.len() - 1]).then_some(needed)
    }

    fn open_independently(
        &self,
        chosen: &[bool],
        needed: &[usize],
        room: u64,
        budget: &mut Budget,
    ) -> Result<Open> {
        budget.spend(1 + chosen.len() / 8)?;
        let is_open = |it: usize| !chosen[it] && (room > 0 || self.duties[it] != Duty::Other);
        let repeatable = (0..chosen.len()).filter(|&it| self.is_repeatable(it) && is_open(it));
        let repeats_to = Some(self.states[0]);
        Ok(Open {
            can_end: needed.iter().all(|&index| chosen[index]),
            once: (0..chosen.len()).map(|it| is_open(it) && !self.is_repeatable(it)).collect(),
            repeatable: repeatable
                .map(|it| Choice { member: self.members[it], repeats_to, sequel: None })
                .collect(),
        })
    }

    /// A member is open if the best path through it holds all `count` of those chosen, and needs no
    /// more others than there is `room` for.
    fn open_along_paths(
        &self,
        chosen: &[bool],
        count: u32,
        room: u64,
        budget: &mut Budget,
    ) -> Result<Open> {
        let fit = |link: &Link| match link.member {
            Some(it) if chosen[it] => Fit { chosen: 1, further: Reverse(0) },
            Some(it) if self.duties[it] == Duty::Other => Fit { chosen: 0, further: Reverse(1) },
            _ => Fit::default(),
        };
        let forward = |link: &Link| (link.from, link.to, fit(link));
        let backward = self.links.iter().rev().map(|link| (link.to, link.from, fit(link)));
        let needs_no_more = self.links.iter().filter(|it| it.member.is_none_or(|it| chosen[it]));
        let before = self.best_fits(&[0], self.links.iter().map(forward), budget)?;
        let after = self.best_fits(&self.ends, backward, budget)?;
        let reached = self.best_fits(&[0], needs_no_more.map(forward), budget)?;

        let can_end =
            self.ends.iter().any(|&end| reached[end].is_some_and(|it| it.chosen == count));
        let mut open = Open { can_end, once: vec![false; chosen.len()], repeatable: Vec::new() };
        for link in &self.links {
            let Some(index) = link.member.filter(|&member| !chosen[member]) else { continue };
            let through = before[link.from].zip(after[link.to]).map(|(a, b)| a + fit(link) + b);
            if through.is_none_or(|it| it.chosen != count || u64::from(it.further.0) > room) {
                continue;
            }
            if !self.is_repeatable(index) {
                open.once[index] = true;
            } else if reached[link.from].is_some() {
                let repeats_to = Some(self.states[link.to]);
                open.repeatable.push(Choice {
                    member: self.members[index],
                    repeats_to,
                    sequel: None,
                });
            }
        }
        Ok(open)
    }

    /// For each state, the best fit of a path to it from `sources`, if there is a path.
    fn best_fits<F: Copy + Default + Ord + Add<Output = F>>(
        &self,
        sources: &[usize],
        links: impl Iterator<Item = (usize, usize, F)> + Clone,
        budget: &mut Budget,
    ) -> Result<Vec<Option<F>>> {
        let mut best = vec![None; self.states.len()];
        sources.iter().for_each(|&source| best[source] = Some(F::default()));
        loop {
            budget.spend(1 + self.links.len() / 4)?;
            let mut changed = false;
            for (from, to, fit) in links.clone() {
                let through = best[from].map(|so_far| so_far + fit);
                changed |= through > best[to];
                best[to] = best[to].max(through);
            }
            if matches!(self.form, Form::Forward) || !changed {
                return Ok(best);
            }
        }
    }
}

fn duties(members: &IndexSet<Member, RandomState>, keys: &ShuffleKeys) -> Vec<Duty> {
    let duty = |turn| if turn < keys.in_order { Duty::InTurn(turn) } else { Duty::Required };
    let of_keys: HashMap<_, _> = keys.required.iter().copied().zip((0..).map(duty)).collect();
    members.iter().map(|(key, _)| of_keys.get(key).copied().unwrap_or(Duty::Other)).collect()
}
