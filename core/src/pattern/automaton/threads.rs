//! How threads move: through a regex's structure up to the next character, and then over that.

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::letters::SampledClass;
use super::{LookbackId, MatcherAutomaton, Matches, WORK_PER_THREAD};
use crate::lexer::Solver;
use crate::pattern::tree::{Side, Tree, TreeKind};
use crate::pattern::{PatternResult, narrowed};
use crate::regex::{Count, Regex};
use crate::util::{Id, Metered, id};

id! {
    /// An entry of [`Agendas`].
    pub(super) struct AgendaId;
}

/// All that a thread has yet to match. With nothing left, it has found a match.
type Agenda = Option<AgendaId>;

/// One way through a regex.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Thread {
    pub agenda: Agenda,
    /// What the rest of the text must be.
    pub condition: Regex,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum ThreadTask {
    Match(Tree),
    /// The rounds of a repeat that are left.
    Rounds {
        body: Tree,
        count: Count,
        lazy: bool,
        follows_optional_round: bool,
    },
}

/// Lists of tasks, which share their ends.
#[derive(Default)]
pub(super) struct Agendas {
    /// With each, whether some task in it looks at the past.
    lists: Metered<IndexMap<(ThreadTask, Agenda), bool, RandomState>>,
}

impl Agendas {
    pub fn begin(&mut self, tree: &Tree) -> Thread {
        Thread {
            agenda: self.push(ThreadTask::Match(tree.clone()), None),
            condition: Regex::any_text(),
        }
    }

    pub fn needs_past(&self, agenda: Agenda) -> bool {
        agenda.is_some_and(|id| self.lists[id.index()])
    }

    fn push(&mut self, task: ThreadTask, then: Agenda) -> Agenda {
        let (ThreadTask::Match(tree) | ThreadTask::Rounds { body: tree, .. }) = &task;
        let needs_past = tree.facts().needs_past() || self.needs_past(then);
        Some(AgendaId::new(self.lists.insert_full((task, then), needs_past).0))
    }

    fn pop(&self, id: AgendaId) -> (ThreadTask, Agenda) {
        self.lists.get_index(id.index()).expect("lists are never removed").0.clone()
    }
}

/// Where some threads get without reading.
pub(super) struct Spread {
    /// In the order of preference.
    pub waiting: Vec<Waiting>,
    /// What the rest of the text must be, for one of them to have found a match.
    pub followed_by: Regex,
}

/// A thread that must read next.
#[derive(Clone)]
pub(super) struct Waiting {
    pub term: Regex,
    pub then: Thread,
    /// Whether nothing watches what it reads, so that it can take the whole term in one move.
    pub leaps: bool,
}

/// A thread on its way to the next character.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Runner {
    thread: Thread,
    /// How many of the optional rounds that it is in have read nothing yet.
    empty_rounds: u32,
}

impl Runner {
    fn with_agenda(&self, agenda: Agenda) -> Self {
        Self { thread: Thread { agenda, condition: self.thread.condition.clone() }, ..*self }
    }

    fn with_condition(&self, condition: Regex) -> Self {
        Self { thread: Thread { agenda: self.thread.agenda, condition }, ..*self }
    }
}

impl MatcherAutomaton {
    /// Follows each thread through every fork, depth first, as backtracking would.
    pub(super) fn spread(
        &mut self,
        threads: &[Thread],
        past: LookbackId,
        matches: Matches,
        may_leap: bool,
    ) -> PatternResult<Spread> {
        let mut spread = Spread { waiting: Vec::new(), followed_by: Regex::nothing() };
        let runner = |thread: &Thread| Runner { thread: thread.clone(), empty_rounds: 0 };
        let mut pending: Vec<_> = threads.iter().rev().map(runner).collect();
        let mut seen = Metered::<HashSet<_>>::default();
        while let Some(runner) = pending.pop() {
            self.solver.budget.spend(WORK_PER_THREAD)?;
            Solver::check_depth(&runner.thread.condition)?;
            let is_outdone = seen.contains(&runner.with_condition(Regex::any_text()));
            if is_outdone || runner.thread.condition.is_nothing() || !seen.insert(runner.clone()) {
                continue;
            }
            let Some(agenda) = runner.thread.agenda else {
                spread.followed_by = spread.followed_by.or(runner.thread.condition);
                continue;
            };
            let (task, then) = self.agendas.pop(agenda);
            let runner = runner.with_agenda(then);
            match task {
                ThreadTask::Match(Tree { kind: TreeKind::Plain(term), .. }) => {
                    let mut then = runner.thread.clone();
                    if matches == Matches::Preferred {
                        // It is tried only if no thread before it has matched.
                        then.condition = then.condition.minus(spread.followed_by.clone());
                    }
                    let is_free =
                        then.condition.is_any_text() && !self.agendas.needs_past(then.agenda);
                    let leaps = may_leap && is_free;
                    pending.extend((term.is_nullable() && !leaps).then_some(runner));
                    spread.waiting.push(Waiting { term, then, leaps });
                }
                ThreadTask::Match(tree) if tree.is_assertion() => {
                    let condition = self.asserted(&tree, runner.thread.condition.clone(), past)?;
                    pending.push(runner.with_condition(condition));
                }
                task => pending.extend(self.forks(task, runner).into_iter().rev()),
            }
        }
        spread.followed_by = self.simplified(spread.followed_by)?;
        Ok(spread)
    }

    /// The ways on from a task that is only structure, the preferred one first.
    #[inline(never)] // Kept out of the call frames that nested look-aheads repeat.
    fn forks(&mut self, task: ThreadTask, after: Runner) -> Vec<Runner> {
        let mut before =
            |task, then: &Runner| then.with_agenda(self.agendas.push(task, then.thread.agenda));
        match task {
            ThreadTask::Match(tree) => {
                let parts = tree.parts().iter().cloned().map(ThreadTask::Match);
                match tree.kind {
                    TreeKind::Choice => parts.map(|part| before(part, &after)).collect(),
                    TreeKind::Repeat { count, lazy } => {
                        let body = tree.body().clone();
                        vec![before(
                            ThreadTask::Rounds { body, count, lazy, follows_optional_round: false },
                            &after,
                        )]
                    }
                    _ => vec![parts.rfold(after, |then, part| before(part, &then))],
                }
            }
            // As in Python, an optional round that read nothing is the last.
            ThreadTask::Rounds { follows_optional_round: true, .. } if after.empty_rounds > 0 => {
                vec![Runner { empty_rounds: after.empty_rounds - 1, ..after }]
            }
            ThreadTask::Rounds { count: Count { max: 0, .. }, .. } => vec![after],
            ThreadTask::Rounds { body, count, lazy, .. } => {
                let is_optional = count.min == 0;
                let (count, round) = (count.less_one(), ThreadTask::Match(body.clone()));
                let left =
                    ThreadTask::Rounds { body, count, lazy, follows_optional_round: is_optional };
                let later = before(left, &after);
                let mut again = before(round, &later);
                again.empty_rounds += u32::from(is_optional);
                match (is_optional, lazy) {
                    (false, _) => vec![again],
                    (true, false) => vec![again, after],
                    (true, true) => vec![after, again],
                }
            }
        }
    }

    /// What is left of a condition where an assertion holds.
    fn asserted(
        &mut self,
        assertion: &Tree,
        condition: Regex,
        past: LookbackId,
    ) -> PatternResult<Regex> {
        let (asserted, negated) = match assertion.kind {
            TreeKind::Start => (Regex::any_text(), !self.pasts[past.index()].is_at_start),
            TreeKind::Look { side: Side::Ahead, negated } => {
                (self.prospect(assertion.body(), past)?, negated)
            }
            TreeKind::Look { side: Side::Behind, negated } => {
                (self.trail_ends(assertion.body(), past)?.followed_by.clone(), negated)
            }
            TreeKind::Boundary { negated } => {
                let follows_word =
                    self.trail_ends(assertion.body(), past)?.followed_by.is_any_text();
                (self.prospect(assertion.body(), past)?, follows_word != negated)
            }
            _ => (Regex::empty(), false),
        };
        Ok(narrowed(condition, asserted, negated))
    }

    /// The threads that survive one letter, in the same order.
    pub(super) fn step(
        &mut self,
        waiting: &[Waiting],
        letter: &SampledClass,
    ) -> PatternResult<Vec<Thread>> {
        let mut threads = IndexSet::<_, RandomState>::default();
        for Waiting { term, then, .. } in waiting {
            let term = self.after(term, letter)?;
            if term.is_nothing() {
                continue;
            }
            self.solver.budget.spend(WORK_PER_THREAD)?;
            let condition = self.after(&then.condition, letter)?;
            let agenda = match term == Regex::empty() {
                true => then.agenda,
                false => self.agendas.push(ThreadTask::Match(Tree::plain(term)), then.agenda),
            };
            if !condition.is_nothing() {
                threads.insert(Thread { agenda, condition });
            }
        }
        Ok(threads.into_iter().collect())
    }

    /// A derivative, which is plainly nothing if it has no words.
    fn after(&mut self, term: &Regex, letter: &SampledClass) -> PatternResult<Regex> {
        let rest = self.solver.after(term, &letter.sample)?;
        Ok(if self.solver.is_inhabited(&rest)? { rest } else { Regex::nothing() })
    }

    /// The same condition, which is plainly nothing or any text if it is either.
    fn simplified(&mut self, condition: Regex) -> PatternResult<Regex> {
        Ok(if !self.solver.is_inhabited(&condition)? {
            Regex::nothing()
        } else if self.solver.is_inhabited(&Regex::any_text().minus(condition.clone()))? {
            condition
        } else {
            Regex::any_text()
        })
    }
}
