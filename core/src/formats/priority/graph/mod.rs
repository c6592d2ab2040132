//! A grammar as one graph. Small rules and counts are written out where they are used; recursive and
//! large ones stay apart, as *routines*.

mod survey;

use foldhash::{HashMap, HashSet};
use survey::{ONCE, RuleSurvey, RuleSurveys, body_of, copies_for, read_by};

use super::leaves::{LeafId, Leaves};
use crate::error::Result;
use crate::grammar::{Cfg, RuleId, RuleSymbol};
use crate::regex::{Count, UNBOUNDED};
use crate::util::{Id, Metered, Seen, id, meter, sort_distinct};

id! {
    /// A place in the [`FlatGrammar`].
    pub(super) struct FlatNodeId;
}
id! {
    /// A part of the [`FlatGrammar`] that is called. The first is the whole grammar.
    pub(super) struct RoutineId;
}

#[derive(Default)]
pub(super) struct FlatGrammar {
    nodes: Metered<Vec<FlatNode>>,
    routines: Metered<Vec<Routine>>,
    /// The leaves that some gap reads.
    ignored: HashSet<LeafId>,
}

#[derive(Default)]
struct FlatNode {
    transitions: Vec<Transition>,
    ends: Option<RoutineId>,
    leads_to_lazy: bool,
    /// Whether what it reads is ignored text.
    is_gap: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Transition {
    pub action: Action,
    pub target: FlatNodeId,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Reads nothing, though it may pass a marker.
    Skip(Option<u32>),
    Read(LeafId),
    /// At least once.
    Call(RoutineId, Count),
}

struct Routine {
    start: FlatNodeId,
    is_nullable: bool,
    calls: Vec<RoutineCall>,
    /// Where a parse goes on at its end, whichever call it came by.
    sure_returns: Vec<FlatNodeId>,
    possible_returns: Vec<FlatNodeId>,
}

#[derive(Clone, Copy)]
struct RoutineCall {
    from: FlatNodeId,
    count: Count,
    target: FlatNodeId,
}

/// A transition that reads, as something that a parse expects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Expected {
    pub leaf: LeafId,
    pub target: FlatNodeId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    Sure,
    Possible,
}

impl FlatGrammar {
    pub const ROOT: RoutineId = RoutineId(0);

    pub fn of(cfg: &Cfg, leaves: &mut Leaves) -> Result<Self> {
        let mut writer = Flattener {
            rules: RuleSurvey::of(cfg, leaves)?,
            cfg,
            leaves,
            graph: Self::default(),
            routines: HashMap::default(),
            pending: Vec::new(),
        };
        writer.routine_of(cfg.root());
        while let Some((from, rule, to)) = writer.pending.pop() {
            writer.write_out(from, rule, to)?;
        }
        let mut graph = writer.graph;
        (0..graph.routines.len()).for_each(|routine| graph.find_returns(routine));
        graph.find_ways_to_lazy(leaves);
        Ok(graph)
    }

    pub fn start(&self, routine: RoutineId) -> FlatNodeId {
        self.routines[routine.index()].start
    }

    pub fn transitions(&self, node: FlatNodeId) -> &[Transition] {
        &self.nodes[node.index()].transitions
    }

    pub fn is_end(&self, node: FlatNodeId) -> bool {
        self.nodes[node.index()].ends.is_some()
    }

    pub fn is_gap(&self, node: FlatNodeId) -> bool {
        self.nodes[node.index()].is_gap
    }

    pub fn is_ignored(&self, leaf: LeafId) -> bool {
        self.ignored.contains(&leaf)
    }

    pub fn leads_to_lazy(&self, node: FlatNodeId) -> bool {
        self.nodes[node.index()].leads_to_lazy
    }

    /// What parses at these nodes expect next, in ascending order.
    pub fn expected(&self, nodes: &[FlatNodeId], certainty: Certainty) -> Vec<Expected> {
        // A routine that is entered on the way does not return: an empty one is skipped instead.
        let mut pending: Vec<_> = nodes.iter().map(|&node| (node, true)).collect();
        let (mut expected, mut seen) = (Vec::new(), Seen::new());
        while let Some((node, may_return)) = pending.pop() {
            if !seen.insert((node, may_return)) {
                continue;
            }
            let FlatNode { transitions, ends, .. } = &self.nodes[node.index()];
            meter::work(1 + transitions.len() / 2);
            for &Transition { action, target } in transitions {
                match action {
                    Action::Skip(_) => pending.push((target, may_return)),
                    Action::Read(leaf) => expected.push(Expected { leaf, target }),
                    Action::Call(routine, _) => {
                        let Routine { start, is_nullable, .. } = self.routines[routine.index()];
                        pending.push((start, false));
                        pending.extend(is_nullable.then_some((target, may_return)));
                    }
                }
            }
            if let Some(routine) = ends.filter(|_| may_return).map(|it| &self.routines[it.index()])
            {
                let returns = match certainty {
                    Certainty::Sure => &routine.sure_returns,
                    Certainty::Possible => &routine.possible_returns,
                };
                pending.extend(returns.iter().map(|&node| (node, true)));
            }
        }
        sort_distinct!(expected);
        expected
    }

    fn find_returns(&mut self, index: usize) {
        let Routine { start, ref calls, .. } = self.routines[index];
        let (mut opening, mut pending) = (HashSet::default(), vec![start]);
        while let Some(node) = pending.pop() {
            if opening.insert(node) {
                let skips =
                    self.transitions(node).iter().filter(|it| matches!(it.action, Action::Skip(_)));
                pending.extend(skips.map(|transition| transition.target));
            }
        }
        // A left-recursive call is open whenever the routine is. So is any other, if it is alone.
        let others = calls.iter().filter(|call| !opening.contains(&call.from)).count();
        let (mut sure, mut possible) = (Vec::new(), Vec::new());
        for &RoutineCall { from, count, target } in calls {
            possible.push(target);
            possible.extend((count.max > 1).then_some(start));
            if others == 1 || opening.contains(&from) {
                sure.extend((count.min == 1).then_some(target));
                sure.extend((count.max == UNBOUNDED).then_some(start));
            }
        }
        let routine = &mut self.routines[index];
        (routine.sure_returns, routine.possible_returns) = (sure, possible);
    }

    fn find_ways_to_lazy(&mut self, leaves: &Leaves) {
        let (mut sources, mut pending) = (vec![Vec::new(); self.nodes.len()], Vec::new());
        for (index, node) in self.nodes.iter().enumerate() {
            let returns =
                node.ends.iter().flat_map(|it| &self.routines[it.index()].possible_returns);
            returns.for_each(|next| sources[next.index()].push(index));
            for transition in &node.transitions {
                sources[transition.target.index()].push(index);
                match transition.action {
                    Action::Read(leaf) if leaves.is_lazy(leaf) => pending.push(index),
                    Action::Call(routine, _) => sources[self.start(routine).index()].push(index),
                    _ => {}
                }
            }
        }
        while let Some(index) = pending.pop() {
            self.nodes[index].leads_to_lazy = true;
            pending.append(&mut sources[index]);
        }
    }
}

struct Flattener<'w, 'a> {
    cfg: &'w Cfg,
    leaves: &'w mut Leaves<'a>,
    rules: RuleSurveys,
    graph: FlatGrammar,
    routines: HashMap<RuleId, RoutineId>,
    /// The rules that have yet to be written out, each between two nodes.
    pending: Vec<(FlatNodeId, RuleId, FlatNodeId)>,
}

impl Flattener<'_, '_> {
    fn write_out(&mut self, from: FlatNodeId, rule: RuleId, to: FlatNodeId) -> Result<()> {
        let mut nodes = HashMap::default();
        for (state, edge) in self.rules.0[&rule].edges.clone() {
            let [source, target] = [state, edge.target].map(|state| match self.cfg.ends(state) {
                Some(_) => to,
                None => *nodes.entry(state).or_insert_with(|| self.node()),
            });
            self.graph.nodes[source.index()].is_gap = self.cfg.is_gap(state);
            match read_by(self.cfg, &edge) {
                None => self.skip(source, target),
                Some((symbol, ONCE)) => self.read(source, symbol, target)?,
                Some((item, count)) => self.repeat(source, item, count, target)?,
            }
            self.leaves.spend(4)?;
        }
        // Only an empty grammar has no start.
        nodes.get(&self.cfg.start(rule)).into_iter().for_each(|&start| self.skip(from, start));
        Ok(())
    }

    fn read(&mut self, from: FlatNodeId, symbol: RuleSymbol, to: FlatNodeId) -> Result<()> {
        match (symbol, body_of(self.cfg, symbol)) {
            (RuleSymbol::Marker(id), _) => self.transition(from, Action::Skip(Some(id)), to),
            (_, None) => {
                let leaf = self.leaves.of(symbol)?;
                self.graph.ignored.extend(self.graph.is_gap(from).then_some(leaf));
                self.transition(from, Action::Read(leaf), to);
            }
            (_, Some(rule)) if self.rules.0[&rule].is_written_out() => {
                self.pending.push((from, rule, to));
            }
            (_, Some(rule)) => {
                let routine = self.routine_of(rule);
                self.call(from, routine, ONCE, to);
            }
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        from: FlatNodeId,
        item: RuleSymbol,
        count: Count,
        to: FlatNodeId,
    ) -> Result<()> {
        if count.min == 0 {
            self.skip(from, to);
        }
        let copies = copies_for(count);
        if self.rules.size_of(self.cfg, item).repeated(count).is_none() {
            let (routine, end) = self.routine(self.cfg.is_nullable(item));
            self.call(from, routine, Count { min: count.min.max(1), ..count }, to);
            return self.read(self.graph.start(routine), item, end);
        }
        let mut before = self.node();
        self.skip(from, before);
        for made in 1..=copies {
            self.leaves.spend(4)?;
            let after = self.node();
            self.read(before, item, after)?;
            if made >= count.min {
                self.skip(after, to);
            }
            if made == copies && count.max == UNBOUNDED {
                self.skip(after, before);
            }
            before = self.node();
            self.skip(after, before);
        }
        Ok(())
    }

    fn routine_of(&mut self, rule: RuleId) -> RoutineId {
        self.routines.get(&rule).copied().unwrap_or_else(|| {
            let (routine, end) = self.routine(self.cfg.is_nullable(RuleSymbol::Rule(rule)));
            self.pending.push((self.graph.start(routine), rule, end));
            *self.routines.entry(rule).or_insert(routine)
        })
    }

    /// A new one, and its end.
    fn routine(&mut self, is_nullable: bool) -> (RoutineId, FlatNodeId) {
        let (id, start, end) =
            (RoutineId::new(self.graph.routines.len()), self.node(), self.node());
        let (calls, sure_returns, possible_returns) = Default::default();
        self.graph.routines.push(Routine {
            start,
            is_nullable,
            calls,
            sure_returns,
            possible_returns,
        });
        self.graph.nodes[end.index()].ends = Some(id);
        (id, end)
    }

    fn call(&mut self, from: FlatNodeId, routine: RoutineId, count: Count, target: FlatNodeId) {
        self.graph.routines[routine.index()].calls.push(RoutineCall { from, count, target });
        self.transition(from, Action::Call(routine, count), target);
    }

    fn skip(&mut self, from: FlatNodeId, to: FlatNodeId) {
        self.transition(from, Action::Skip(None), to);
    }

    fn transition(&mut self, from: FlatNodeId, action: Action, target: FlatNodeId) {
        self.graph.nodes.hold(4 * size_of::<Transition>());
        self.graph.nodes[from.index()].transitions.push(Transition { action, target });
    }

    fn node(&mut self) -> FlatNodeId {
        self.graph.nodes.push(FlatNode::default());
        FlatNodeId::new(self.graph.nodes.len() - 1)
    }
}
