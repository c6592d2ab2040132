//! Runs a matcher over all texts at once, which gives an automaton for any regex.
//!
//! As in Pike's machine, the matcher keeps a list of [threads](Thread), in the order that
//! backtracking would try them. A look-ahead does not stop a thread: it becomes a *condition* on
//! the rest of the text, which each character then derives. For look-behind there is the [`Lookback`],
//! in which each body that is looked for has threads of its own, begun at every earlier place.

mod graph;
mod letters;
mod threads;

use std::rc::Rc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

pub(super) use graph::MatcherGraph;
use graph::{MatcherMove, Vertex};
use letters::SampledClass;
use threads::{Agendas, Spread, Thread, Waiting};

use super::tree::{Side, Tree, TreeKind};
use super::{Extent, PatternResult, rest};
use crate::error::{Error, ErrorKind};
use crate::lexer::Solver;
use crate::limits::Budget;
use crate::regex::Regex;
use crate::util::{Id, Metered, id};

/// Finding the states that act alike takes up to the square of this.
const MOST_STATES: usize = 2000;
/// That of hashing a thread and keeping it.
const WORK_PER_THREAD: usize = 8;

id! {
    /// An entry of [`MatcherAutomaton::pasts`].
    pub(super) struct LookbackId;
}

/// Which matches count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Matches {
    /// Each thread is a state of its own, so the automaton stays about as small as the regex.
    All,
    /// Those that backtracking would find first if the text ended there, but for their conditions.
    Preferred,
}

pub(super) struct MatcherAutomaton {
    tree: Tree,
    letters: Rc<[SampledClass]>,
    solver: Solver,
    agendas: Agendas,
    pasts: IndexSet<Rc<Lookback>, RandomState>,
    /// The past after each letter.
    later_pasts: Metered<HashMap<(LookbackId, usize), LookbackId>>,
    /// The threads of a body that is looked behind for, where they have reached the present.
    trail_ends: Metered<HashMap<(Tree, LookbackId), Rc<Spread>>>,
    /// The texts that start with a match of a body that is looked ahead for.
    prospects: Metered<HashMap<(Tree, LookbackId), Regex>>,
}

/// All that a regex can still see of the text so far.
#[derive(Default, PartialEq, Eq, Hash)]
struct Lookback {
    is_at_start: bool,
    trails: Vec<Trail>,
}

/// The unfinished matches of a body that is looked behind for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Trail {
    body: Tree,
    threads: Vec<Thread>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct MatcherState {
    threads: Vec<Thread>,
    past: LookbackId,
}

impl MatcherAutomaton {
    pub fn new(tree: &Tree, budget: &mut Budget) -> PatternResult<Self> {
        Ok(Self {
            tree: tree.clone(),
            letters: letters::letters(tree, budget)?.into(),
            solver: Solver::new(budget.clone()),
            agendas: Agendas::default(),
            pasts: IndexSet::default(),
            later_pasts: Metered::default(),
            trail_ends: Metered::default(),
            prospects: Metered::default(),
        })
    }

    /// The texts in which the regex finds a match of that extent.
    pub fn language(mut self, extent: Extent) -> PatternResult<Regex> {
        let (mut tree, past) = (self.tree.clone(), self.at_start());
        if extent == Extent::AnyPart {
            tree = Tree::sequence(vec![Tree::plain(Regex::any_text()), tree]);
        }
        let ending = |followed_by: &Regex| match extent {
            Extent::AnyPart => followed_by.clone(),
            Extent::Whole if followed_by.is_nullable() => Regex::empty(),
            Extent::Whole => Regex::nothing(),
        };
        let graph = self.explore(&tree, past, Matches::All)?;
        Ok(graph.language(ending, &mut self.solver.budget)?)
    }

    /// The past at the start of the text.
    pub fn at_start(&mut self) -> LookbackId {
        let trails = trails_of(&self.tree);
        self.past(Lookback { is_at_start: self.tree.facts().has_start, trails })
    }

    /// Each class of characters, with the past after one of them, for a regex that looks no further.
    pub fn after_each_letter(&mut self) -> PatternResult<Vec<(Regex, LookbackId)>> {
        let unknown = self.past(Lookback { is_at_start: false, trails: trails_of(&self.tree) });
        let letters = Rc::clone(&self.letters);
        let after = |index: usize| Ok((letters[index].class.clone(), self.later(unknown, index)?));
        (0..letters.len()).map(after).collect()
    }

    /// The automaton of `tree`, which is a part of the regex, from a place with this past.
    pub fn explore(
        &mut self,
        tree: &Tree,
        past: LookbackId,
        matches: Matches,
    ) -> PatternResult<MatcherGraph> {
        let start = vec![self.agendas.begin(tree)];
        let mut states = IndexSet::<_, RandomState>::from_iter([self.state(start, past)]);
        let mut graph = MatcherGraph::default();
        while let Some(MatcherState { threads, past }) =
            states.get_index(graph.states.len()).cloned()
        {
            let spread = self.spread(&threads, past, matches, matches == Matches::All)?;
            let mut moves = Vec::new();
            for (texts, state) in self.successors(&spread.waiting, past, matches)? {
                graph.states.hold(size_of::<MatcherMove>() + size_of_val(&state.threads[..]));
                moves.push(MatcherMove { texts, target: states.insert_full(state).0 });
            }
            if states.len() > MOST_STATES {
                return Err(too_many_states().into());
            }
            graph.states.push(Vertex { followed_by: spread.followed_by, moves });
        }
        Ok(graph)
    }

    /// The states that some threads go on to, each with the texts that lead there.
    #[inline(never)] // Kept out of the call frames that nested look-aheads repeat.
    fn successors(
        &mut self,
        waiting: &[Waiting],
        past: LookbackId,
        matches: Matches,
    ) -> PatternResult<Vec<(Regex, MatcherState)>> {
        let (leaping, stepping): (Vec<_>, Vec<_>) =
            waiting.iter().cloned().partition(|it| it.leaps);
        let mut successors = Vec::new();
        for Waiting { term, then, .. } in leaping {
            successors.push((term, self.state(vec![then], past)));
        }
        for (index, letter) in Rc::clone(&self.letters).iter().enumerate() {
            let threads = self.step(&stepping, letter)?;
            if threads.is_empty() {
                continue;
            }
            let later = self.later(past, index)?;
            let together = if matches == Matches::All { 1 } else { threads.len() };
            for threads in threads.chunks(together) {
                successors.push((letter.class.clone(), self.state(threads.into(), later)));
            }
        }
        Ok(successors)
    }

    /// A state, which forgets its past if no thread can see it any more.
    fn state(&mut self, threads: Vec<Thread>, past: LookbackId) -> MatcherState {
        let needs_past = threads.iter().any(|thread| self.agendas.needs_past(thread.agenda));
        MatcherState {
            threads,
            past: if needs_past { past } else { self.past(Lookback::default()) },
        }
    }

    fn past(&mut self, past: Lookback) -> LookbackId {
        LookbackId::new(self.pasts.insert_full(Rc::new(past)).0)
    }

    /// The past after one more letter.
    fn later(&mut self, past: LookbackId, letter: usize) -> PatternResult<LookbackId> {
        if let Some(&known) = self.later_pasts.get(&(past, letter)) {
            return Ok(known);
        }
        let (letters, mut trails) = (Rc::clone(&self.letters), Vec::new());
        for Trail { body, .. } in &Rc::clone(&self.pasts[past.index()]).trails {
            let ends = self.trail_ends(body, past)?;
            let mut threads = self.step(&ends.waiting, &letters[letter])?;
            threads.sort_unstable_by_key(|it| (it.agenda, it.condition.fingerprint()));
            self.later_pasts.hold(size_of::<Trail>() + size_of_val(&threads[..]));
            trails.push(Trail { body: body.clone(), threads });
        }
        let later = self.past(Lookback { is_at_start: false, trails });
        self.later_pasts.insert((past, letter), later);
        Ok(later)
    }

    /// The matches of `body` that began here or before. Those that end here give the look-behind.
    fn trail_ends(&mut self, body: &Tree, past: LookbackId) -> PatternResult<Rc<Spread>> {
        let key = (body.clone(), past);
        if let Some(known) = self.trail_ends.get(&key) {
            return Ok(Rc::clone(known));
        }
        let trails = &self.pasts[past.index()].trails;
        self.solver.budget.spend(trails.len())?;
        let trail = trails.iter().find(|trail| trail.body == *body);
        let mut threads = trail.expect("a past is kept while a thread needs it").threads.clone();
        threads.push(self.agendas.begin(body));
        let ends = Rc::new(self.spread(&threads, past, Matches::All, false)?);
        self.trail_ends.hold(size_of::<Spread>() + size_of_val(&ends.waiting[..]));
        self.trail_ends.insert(key, Rc::clone(&ends));
        Ok(ends)
    }

    /// The texts that start with a match of `body`, from a place with this past.
    fn prospect(&mut self, body: &Tree, past: LookbackId) -> PatternResult<Regex> {
        if let Some(term) = body.as_plain() {
            // The condition then turns into any text as soon as it is met.
            return Ok(term.clone().shortest().then(Regex::any_text()));
        }
        let key = (body.clone(), self.seen_by(body, past)?);
        if let Some(known) = self.prospects.get(&key) {
            return Ok(known.clone());
        }
        let mut texts = None;
        if !body.facts().needs_past() {
            let anchored =
                Tree::sequence(vec![Tree::new(TreeKind::Start, Vec::new()), body.clone()]);
            texts = rest::language(&anchored, Extent::AnyPart, &mut self.solver.budget)?;
        }
        let texts = match texts {
            Some(texts) => texts,
            None => {
                let graph = self.explore(body, key.1, Matches::All)?;
                graph.language(Regex::clone, &mut self.solver.budget)?
            }
        };
        self.prospects.insert(key, texts.clone());
        Ok(texts)
    }

    /// The part of a past that `tree` can see. A look-behind around it would otherwise be needed to
    /// work itself out.
    fn seen_by(&mut self, tree: &Tree, past: LookbackId) -> PatternResult<LookbackId> {
        let (past, mut trails) = (&self.pasts[past.index()], trails_of(tree));
        self.solver.budget.spend(tree.facts().size as usize + trails.len() * past.trails.len())?;
        for trail in &mut trails {
            let kept = past.trails.iter().find(|it| it.body == trail.body);
            trail.clone_from(kept.expect("a past is kept while a thread needs it"));
        }
        let is_at_start = past.is_at_start && tree.facts().has_start;
        Ok(self.past(Lookback { is_at_start, trails }))
    }
}

/// An empty trail for each body that `tree` looks behind for.
fn trails_of(tree: &Tree) -> Vec<Trail> {
    let (mut bodies, mut pending) = (IndexSet::<_, RandomState>::default(), vec![tree]);
    while let Some(tree) = pending.pop() {
        if matches!(
            tree.kind,
            TreeKind::Boundary { .. } | TreeKind::Look { side: Side::Behind, .. }
        ) {
            bodies.insert(tree.body());
        }
        pending.extend(tree.parts().iter().filter(|part| part.facts().looks_behind));
    }
    bodies.into_iter().map(|body| Trail { body: body.clone(), threads: Vec::new() }).collect()
}

#[cold]
fn too_many_states() -> Error {
    let message = format!(
        "the assertions or lazy quantifiers of this regex take over {MOST_STATES} states; lower \
         the counts that they span, or use a negated class in their place"
    );
    Error::new(ErrorKind::Limit, message)
}
