//! The language of an automaton, by removing its states one at a time (Brzozowski and McCluskey).
//!
//! A chain of states that read the same class becomes a count again, so the term stays small.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::Solver;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Budget;
use crate::regex::{Count, Node, Regex};

/// The expression of a dense automaton is exponential in its states, and so are its derivatives.
const LARGEST_TERM: u32 = 200_000;
const WORK_PER_PATH: usize = 16;
/// An edge takes a list of labels, room in two trees, and up to two terms.
const BYTES_PER_EDGE: usize = 512;
/// A state waits for the others when its labels have grown this much deeper than theirs. A long
/// chain of accepting states is thus taken in stretches, and the term stays shallow.
const DEPTH_PER_TURN: u32 = 100;

#[derive(Clone)]
pub(crate) struct TermEdge {
    pub from: usize,
    pub label: Regex,
    /// With none, the edge ends a path.
    pub to: Option<usize>,
}

/// The texts along the paths from `start`. If their term is too large, the error has `too_dense`.
pub(crate) fn language(
    states: usize,
    start: usize,
    edges: Vec<TermEdge>,
    too_dense: &'static str,
    budget: &mut Budget,
) -> Result<Regex> {
    let (entry, exit) = (states, states + 1);
    budget.ensure_room((states + edges.len()) * BYTES_PER_EDGE)?;
    let mut graph = Graph { states: vec![EliminatedState::default(); states + 2], too_dense };
    graph.connect(entry, Regex::empty(), start);
    for TermEdge { from, label, to } in edges {
        graph.connect(from, label, to.unwrap_or(exit));
    }
    graph.drop_what_cannot_reach(exit);

    let mut queue: BinaryHeap<_> = (0..entry).map(|state| graph.priority(state)).collect();
    while let Some(priority @ Priority { state, .. }) = queue.pop() {
        if priority == graph.priority(state) {
            let neighbours = graph.remove(state, budget)?.into_iter();
            queue.extend(neighbours.filter(|&it| it < entry).map(|it| graph.priority(it)));
        }
    }
    graph.take(entry, exit)
}

/// The state with the fewest paths through it goes first. Among equals the last does, which nests a
/// chain to the right, where depth is free.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    turn: Reverse<u32>,
    paths: Reverse<usize>,
    state: usize,
}

struct Graph {
    states: Vec<EliminatedState>,
    too_dense: &'static str,
}

#[derive(Clone, Default)]
struct EliminatedState {
    /// The labels of the edges to each target.
    targets: BTreeMap<usize, Vec<Regex>>,
    sources: BTreeSet<usize>,
    /// The depth of the deepest of those labels so far.
    depth: u32,
}

impl Graph {
    fn connect(&mut self, from: usize, label: Regex, to: usize) {
        let source = &mut self.states[from];
        source.depth = source.depth.max(label.facts().depth);
        source.targets.entry(to).or_default().push(label);
        self.states[to].sources.insert(from);
    }

    fn drop_what_cannot_reach(&mut self, exit: usize) {
        let (mut reaches, mut pending) = (vec![false; self.states.len()], vec![exit]);
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut reaches[state], true) {
                pending.extend(&self.states[state].sources);
            }
        }
        for (index, state) in self.states.iter_mut().enumerate() {
            state.targets.retain(|&to, _| reaches[to]);
            state.sources.retain(|_| reaches[index]);
        }
    }

    /// Removes the edges from one state to another, and returns what they matched.
    fn take(&mut self, from: usize, to: usize) -> Result<Regex> {
        self.states[to].sources.remove(&from);
        let label = either(self.states[from].targets.remove(&to).unwrap_or_default());
        if label.facts().size > LARGEST_TERM {
            return Err(Error::new(ErrorKind::Limit, self.too_dense));
        }
        Solver::check_depth(&label).map(|()| label)
    }

    fn priority(&self, state: usize) -> Priority {
        let EliminatedState { targets, sources, depth } = &self.states[state];
        let loops = usize::from(sources.contains(&state));
        let paths = (sources.len() - loops) * (targets.len() - loops);
        Priority { turn: Reverse(depth / DEPTH_PER_TURN), paths: Reverse(paths), state }
    }

    /// Replaces the paths through a state with edges, and returns its neighbours.
    fn remove(&mut self, state: usize, budget: &mut Budget) -> Result<Vec<usize>> {
        let looping = self.take(state, state)?.merged_repeat(Count::ANY);
        let sources: Vec<_> = self.states[state].sources.iter().copied().collect();
        let targets: Vec<_> = self.states[state].targets.keys().copied().collect();
        budget.spend(WORK_PER_PATH * sources.len() * targets.len())?;
        budget.ensure_room(BYTES_PER_EDGE * sources.len() * targets.len())?;
        let ways_out = targets.iter().map(|&to| self.take(state, to));
        let ways_out = ways_out.collect::<Result<Vec<_>>>()?;
        for &from in &sources {
            let way_in = self.take(from, state)?;
            for (&to, way_out) in targets.iter().zip(&ways_out) {
                let onward = joined(looping.clone(), way_out.clone());
                self.connect(from, joined(way_in.clone(), onward), to);
            }
        }
        Ok([sources, targets].concat())
    }
}

/// `first` and then `rest`, with `x x{1,2} y` as `x{2,3} y`. The characters of a string stay as they are.
fn joined(first: Regex, rest: Regex) -> Regex {
    let (head, tail) = match rest.node() {
        Node::Concat(head, tail) => (head.clone(), tail.clone()),
        _ => (rest, Regex::empty()),
    };
    let is_choice = matches!(first.node(), Node::Class(class) if class.len() > 1);
    match is_choice && head == first {
        true => first.repeat(2, Some(2)).then(tail),
        false => Regex::merged_sequence(vec![first, head]).then(tail),
    }
}

/// A union, with an empty word or `x{1,2}` as `x{0,2}`.
fn either(labels: Vec<Regex>) -> Regex {
    match &labels[..] {
        [empty, other] | [other, empty] if *empty == Regex::empty() => {
            other.clone().merged_repeat(Count { min: 0, max: 1 })
        }
        _ => Regex::merged_union(labels),
    }
}
