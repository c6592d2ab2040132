//! Reads the paths of a shuffle from the grammar, and finds their [`Form`].

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::{Duty, Form, Member, PathLink, Paths, START};
use crate::grammar::{Cfg, EdgeLabel, RuleEdge, RuleSymbol, ShuffleKeys, StateId};
use crate::regex::Count;

/// A link whose member has no index yet. Members get theirs once all are known and sorted.
struct FoundLink {
    from: usize,
    to: usize,
    member: Option<Member>,
}

impl Paths {
    pub fn new(cfg: &Cfg, start: StateId, keys: &ShuffleKeys) -> Self {
        let (states, found) = explore(cfg, start);
        let mut members: IndexSet<Member, RandomState> =
            found.iter().filter_map(|link| link.member).collect();
        members.sort_unstable_by(|a, b| cfg.compare(a.key, b.key).then(a.cmp(b)));
        let indexed = |FoundLink { from, to, member }| PathLink {
            from,
            to,
            member: member.and_then(|it| members.get_index_of(&it)),
        };
        let mut paths = Self {
            links: found.into_iter().map(indexed).collect(),
            ends: (0..states.len()).filter(|&index| cfg.ends(states[index]).is_some()).collect(),
            states,
            duties: duties(&members, keys),
            others: Count::new(keys.fewest_others, keys.most_others),
            members,
            form: Form::Any,
        };
        paths.form = paths.simplest_form();
        paths
    }

    fn simplest_form(&self) -> Form {
        match self.needed_if_independent() {
            Some(needed) => Form::Independent { needed },
            None if self.links.iter().all(|link| link.from <= link.to) => Form::Forward,
            None => Form::Any,
        }
    }

    /// The members on every path, if the states form one line with repeatable members at its start,
    /// and at most one other member at each stop.
    fn needed_if_independent(&self) -> Option<Vec<usize>> {
        let mut needed = Vec::new();
        for links in self.links.chunk_by(|a, b| a.from == b.from) {
            let (mut member, mut can_skip) = (None, false);
            for link in links {
                let loops_at_start = link.from == START && link.to == START;
                let leads_on = link.to == link.from + 1;
                match link.member {
                    Some(it) if self.is_repeatable(it) && loops_at_start => {}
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
        let are_required = needed.iter().all(|&member| !self.is_other(member));
        (are_required && self.ends == [self.states.len() - 1]).then_some(needed)
    }
}

/// The states that `start` reaches, breadth first, and the links between them.
fn explore(cfg: &Cfg, start: StateId) -> (Vec<StateId>, Vec<FoundLink>) {
    let mut states = IndexSet::<_, RandomState>::from_iter([start]);
    let (mut links, mut from) = (Vec::new(), START);
    while let Some(&state) = states.get_index(from) {
        for edge in cfg.edges(state) {
            let (member, target) = member_at(cfg, edge);
            let (to, _) = states.insert_full(target);
            links.push(FoundLink { from, to, member });
        }
        from += 1;
    }
    (states.into_iter().collect(), links)
}

/// The member that `edge` starts, if it reads anything, and the state after that member.
fn member_at(cfg: &Cfg, edge: &RuleEdge) -> (Option<Member>, StateId) {
    let Some(key) = symbol_of(edge) else { return (None, edge.target) };
    let second = cfg.edges(edge.target).first().unwrap_or(edge);
    (Some(Member { key, rest: symbol_of(second) }), second.target)
}

fn symbol_of(edge: &RuleEdge) -> Option<RuleSymbol> {
    if let EdgeLabel::Symbol(symbol) = edge.label { Some(symbol) } else { None }
}

fn duties(members: &IndexSet<Member, RandomState>, keys: &ShuffleKeys) -> Vec<Duty> {
    let duty = |turn| if turn < keys.in_order { Duty::InTurn(turn) } else { Duty::Required };
    let of_keys: HashMap<_, _> = keys.required.iter().copied().zip((0..).map(duty)).collect();
    members.iter().map(|member| of_keys.get(&member.key).copied().unwrap_or(Duty::Other)).collect()
}
