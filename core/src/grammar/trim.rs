//! Removes the edges that lead to no end, and finds the rules that can be empty.

use super::{Cfg, EdgeLabel, RuleEdge, RuleSymbol, StateId};
use crate::util::Id;

/// Adds to a grammar those of `edges` that some text can take to an end. The edges that it already
/// has are those of closed children, and leave other states.
pub(super) fn connect(mut cfg: Cfg, mut edges: Vec<(StateId, RuleEdge)>) -> Cfg {
    let mut nullable: Vec<_> = cfg.states.iter().map(|state| state.ends.is_some()).collect();
    let mut productive: Vec<_> =
        cfg.states.iter().map(|state| state.ends.is_some() || !state.edges.is_empty()).collect();
    cfg.rules.iter().for_each(|rule| nullable[rule.start.index()] = rule.nullable);
    cfg.slots.values().for_each(|&(_, rule)| productive[cfg.start(rule).index()] = true);
    mark_states_that_can_end(&cfg, &edges, true, &mut productive);
    mark_states_that_can_end(&cfg, &edges, false, &mut nullable);
    for rule in cfg.rules.iter_mut() {
        rule.nullable = nullable[rule.start.index()];
    }

    let is_productive =
        |need| !matches!(need, Prerequisite::End(state) if !productive[state.index()]);
    edges.retain_mut(|(_, edge)| {
        if let EdgeLabel::Loop(id) = edge.label
            && cfg.counted(id).count.min == 0
            && !is_productive(Prerequisite::of(&cfg, EdgeLabel::Symbol(cfg.counted(id).item)))
        {
            edge.label = EdgeLabel::Empty;
        }
        productive[edge.target.index()] && is_productive(Prerequisite::of(&cfg, edge.label))
    });
    for index in 0..cfg.loops.len() {
        if cfg.is_nullable(cfg.loops[index].item) {
            cfg.loops[index].count.min = 0;
        }
    }

    edges.sort_by_key(|&(from, _)| from);
    for group in edges.chunk_by(|a, b| a.0 == b.0) {
        let start = cfg.edges.len() as u32;
        cfg.edges.extend(group.iter().map(|&(_, edge)| edge));
        cfg.states[group[0].0.index()].edges = start..cfg.edges.len() as u32;
    }
    cfg
}

/// What it takes to cross an edge.
#[derive(Clone, Copy)]
enum Prerequisite {
    Nothing,
    Terminal,
    /// A way from this state to the end of its rule.
    End(StateId),
}

impl Prerequisite {
    fn of(cfg: &Cfg, label: EdgeLabel) -> Self {
        match label {
            EdgeLabel::Empty | EdgeLabel::Symbol(RuleSymbol::Marker(_)) => Self::Nothing,
            EdgeLabel::Symbol(RuleSymbol::Rule(rule)) => Self::End(cfg.start(rule)),
            EdgeLabel::Symbol(_) => Self::Terminal,
            EdgeLabel::Loop(id) if cfg.counted(id).count.min == 0 => Self::Nothing,
            EdgeLabel::Loop(id) => Self::of(cfg, EdgeLabel::Symbol(cfg.counted(id).item)),
            EdgeLabel::Shuffle(id) => Self::End(cfg.shuffle(id).paths),
        }
    }
}

/// Marks the states from which the end of their rule can be reached, in linear time.
///
/// An edge marks its source once its target is marked, and the start of the rule it reads too. It
/// waits for one of the two at a time, in a list threaded through `next_waiting`.
pub(super) fn mark_states_that_can_end(
    cfg: &Cfg,
    edges: &[(StateId, RuleEdge)],
    read_terminals: bool,
    marked: &mut [bool],
) {
    let mut first_waiting = vec![None::<u32>; marked.len()];
    let mut next_waiting = vec![None::<u32>; edges.len()];
    // Taken last first: builders add edges from start to end, so few have to wait.
    let mut ready: Vec<_> = (0..edges.len() as u32).collect();
    while let Some(index) = ready.pop() {
        let (from, edge) = edges[index as usize];
        let callee = match Prerequisite::of(cfg, edge.label) {
            Prerequisite::End(state) => state,
            Prerequisite::Terminal if !read_terminals => continue,
            _ => edge.target,
        };
        match [edge.target, callee].into_iter().find(|state| !marked[state.index()]) {
            Some(awaited) => {
                next_waiting[index as usize] = first_waiting[awaited.index()].replace(index)
            }
            None => {
                marked[from.index()] = true;
                let woken = first_waiting[from.index()].take();
                ready.extend(std::iter::successors(woken, |&edge| next_waiting[edge as usize]));
            }
        }
    }
}
