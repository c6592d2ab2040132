//! The paths of a shuffle as a graph, and the members that a set of members can be extended with.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::error::Result;
use crate::grammar::{Cfg, Label, StateId, Symbol};
use crate::limits::Budget;

/// A terminal, and the symbol after it if there is one.
pub(super) type Member = (Symbol, Option<Symbol>);

/// A member that can be read, with the state that it leads to if it is repeatable.
type Choice = (Member, Option<StateId>);

pub(super) struct Choices {
    /// Whether the members read are a whole path.
    pub can_end: bool,
    /// In the order that a frame wants, so that it need not sort them.
    pub next: Vec<Choice>,
}

/// The paths from one state on, which has index zero.
pub(super) struct Paths {
    states: Vec<StateId>,
    members: IndexSet<Member, RandomState>,
    /// In order of their source.
    links: Vec<Link>,
    /// Whether every link leads to its source or a later state, so that one pass settles all.
    is_ordered: bool,
    ends: Vec<usize>,
}

struct Link {
    from: usize,
    to: usize,
    member: Option<usize>,
}

impl Paths {
    pub fn new(cfg: &Cfg, start: StateId) -> Self {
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
            found.iter().filter_map(|link| link.2).collect();
        members.sort_unstable_by(|a, b| cfg.compare(a.0, b.0).then(a.cmp(b)));
        let link = |(from, to, member): (_, _, Option<Member>)| Link {
            from,
            to,
            member: member.and_then(|it| members.get_index_of(&it)),
        };
        let links: Vec<_> = found.into_iter().map(link).collect();
        Self {
            is_ordered: links.iter().all(|link| link.from <= link.to),
            ends: (0..states.len()).filter(|&index| cfg.ends(states[index]).is_some()).collect(),
            states: states.into_iter().collect(),
            members,
            links,
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.links[..]) + size_of_val(&self.states[..]) + 2 * self.most_choice_bytes()
    }

    pub fn most_choice_bytes(&self) -> usize {
        self.members.len() * size_of::<Choice>()
    }

    pub fn choices(
        &self,
        read: impl Iterator<Item = Member>,
        budget: &mut Budget,
    ) -> Result<Choices> {
        let (mut chosen, mut count) = (vec![false; self.members.len()], 0);
        for member in read {
            self.members.get_index_of(&member).into_iter().for_each(|index| chosen[index] = true);
            count += 1;
        }
        let is_chosen = |link: &Link| link.member.is_some_and(|member| chosen[member]);
        let forward = || self.links.iter().map(|link| (link.from, link.to, is_chosen(link)));
        let backward = forward().rev().map(|(from, to, is_chosen)| (to, from, is_chosen));
        let before = self.most_chosen(&[0], forward(), budget)?;
        let after = self.most_chosen(&self.ends, backward, budget)?;
        let unaided =
            forward().zip(&self.links).filter(|(way, link)| way.2 || link.member.is_none());
        let unaided = self.most_chosen(&[0], unaided.map(|(way, _)| way), budget)?;

        let (mut once, mut repeatable) = (vec![false; self.members.len()], Vec::new());
        for link in &self.links {
            let Some(member) = link.member.filter(|&member| !chosen[member]) else { continue };
            match (before[link.from].zip(after[link.to]), self.members[member]) {
                (Some((a, b)), (Symbol::Literal(_), _)) if a + b == count => once[member] = true,
                (Some((a, b)), member) if a + b == count && unaided[link.from].is_some() => {
                    repeatable.push((member, Some(self.states[link.to])));
                }
                _ => {}
            }
        }
        let once =
            self.members.iter().zip(once).filter(|it| it.1).map(|(&member, _)| (member, None));
        let can_end = self.ends.iter().any(|&end| unaided[end] == Some(count));
        Ok(Choices { can_end, next: once.chain(repeatable).collect() })
    }

    /// For each state, the most chosen members on a path to it from `sources`, if there is a path.
    fn most_chosen(
        &self,
        sources: &[usize],
        links: impl Iterator<Item = (usize, usize, bool)> + Clone,
        budget: &mut Budget,
    ) -> Result<Vec<Option<u32>>> {
        let mut most = vec![None; self.states.len()];
        sources.iter().for_each(|&source| most[source] = Some(0));
        loop {
            budget.spend(1 + self.links.len() / 4)?;
            let mut changed = false;
            for (from, to, is_chosen) in links.clone() {
                let through = most[from].map(|count| count + u32::from(is_chosen));
                changed |= through > most[to];
                most[to] = most[to].max(through);
            }
            if self.is_ordered || !changed {
                return Ok(most);
            }
        }
    }
}
