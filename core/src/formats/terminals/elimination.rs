//! The language of an automaton, by removing its states one at a time (Brzozowski and McCluskey).

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use crate::error::{Error, ErrorKind};
use crate::formats::ast::Automaton;
use crate::formats::fault::Fallible;
use crate::formats::language::Language;
use crate::limits::Budget;
use crate::regex::Count;

/// The expression of a dense automaton is exponential in its states, and so are its derivatives.
const LARGEST_TERM: u32 = 200_000;
const WORK_PER_PATH: usize = 16;
/// An edge takes a list of labels, room in two trees, and up to two terms.
const BYTES_PER_EDGE: usize = 512;

pub(super) fn language(
    automaton: &Automaton,
    labels: Vec<Language>,
    budget: &mut Budget,
) -> Fallible<Language> {
    let (entry, exit) = (automaton.states, automaton.states + 1);
    budget.ensure_room((automaton.states + labels.len()) * BYTES_PER_EDGE)?;
    let mut graph = Graph(vec![State::default(); automaton.states + 2]);
    graph.connect(entry, Language::literal(b""), automaton.start);
    automaton.accepting.iter().for_each(|&from| graph.connect(from, Language::literal(b""), exit));
    std::iter::zip(&automaton.edges, labels)
        .for_each(|(&(a, b), label)| graph.connect(a, label, b));

    // The state with the fewest paths through it goes first. Among equals the last does, which
    // nests a chain to the right, where depth is free.
    let mut queue: BinaryHeap<_> = (0..entry).map(|state| graph.priority(state)).collect();
    while let Some(priority @ (_, state)) = queue.pop() {
        if priority == graph.priority(state) {
            let neighbours = graph.remove(state, budget)?.into_iter();
            queue.extend(neighbours.filter(|&it| it < entry).map(|it| graph.priority(it)));
        }
    }
    graph.take(entry, exit)
}

struct Graph(Vec<State>);

#[derive(Clone, Default)]
struct State {
    /// The labels of the edges to each target.
    targets: BTreeMap<usize, Vec<Language>>,
    sources: BTreeSet<usize>,
}

impl Graph {
    fn connect(&mut self, from: usize, label: Language, to: usize) {
        self.0[from].targets.entry(to).or_default().push(label);
        self.0[to].sources.insert(from);
    }

    /// Removes the edges from one state to another, and returns what they matched.
    fn take(&mut self, from: usize, to: usize) -> Fallible<Language> {
        self.0[to].sources.remove(&from);
        let label = Language::union(self.0[from].targets.remove(&to).unwrap_or_default())?;
        if label.term().facts().size > LARGEST_TERM {
            let message = "this automaton is too dense to be one terminal; declare it with nt";
            return Err(Error::new(ErrorKind::Limit, message).into());
        }
        Ok(label)
    }

    fn priority(&self, state: usize) -> (Reverse<usize>, usize) {
        let State { targets, sources } = &self.0[state];
        let loops = usize::from(sources.contains(&state));
        (Reverse((sources.len() - loops) * (targets.len() - loops)), state)
    }

    /// Replaces the paths through a state with edges, and returns its neighbours.
    fn remove(&mut self, state: usize, budget: &mut Budget) -> Fallible<Vec<usize>> {
        let looping = self.take(state, state)?.repeat(Count::ANY)?;
        let sources: Vec<_> = self.0[state].sources.iter().copied().collect();
        let targets: Vec<_> = self.0[state].targets.keys().copied().collect();
        budget.spend(WORK_PER_PATH * sources.len() * targets.len())?;
        budget.ensure_room(BYTES_PER_EDGE * sources.len() * targets.len())?;
        let ways_out = targets.iter().map(|&to| self.take(state, to));
        let ways_out = ways_out.collect::<Fallible<Vec<_>>>()?;
        for &from in &sources {
            let way_in = self.take(from, state)?;
            for (&to, way_out) in targets.iter().zip(&ways_out) {
                let path = vec![way_in.clone(), looping.clone(), way_out.clone()];
                self.connect(from, Language::sequence(path)?, to);
            }
        }
        Ok([sources, targets].concat())
    }
}
