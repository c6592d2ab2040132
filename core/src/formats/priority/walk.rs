//! Follows one parse through the graph, and keeps what is known of all the parses beside it: those
//! that have cut the text into the same lexemes.
//!
//! A node has a few places for each [`Situation`] in which it is reached, which differ in what else
//! is known. Once it has all those, knowledge is only weakened, so the walk ends.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::graph::{Action, Certainty, Expected, FlatGrammar, FlatNodeId, RoutineId, Transition};
use super::leaves::{Company, GrammarLeaf, LeafId, LeafKind, Leaves};
use super::stops;
use crate::formats::fault::Fallible;
use crate::grammar::RuleSymbol;
use crate::regex::Count;
use crate::util::{Id, Metered, id, meter, sort_distinct};

/// Enough to tell the first rounds of a loop from the rest, when another parse goes along with them.
const MOST_PLACES_ALIKE: usize = 4;

id! {
    /// A node of the graph, in one situation and one instance. The first is the grammar's start.
    pub(super) struct WalkPlaceId;
}
id! {
    /// A routine, as it is entered in one situation. The first is the whole grammar.
    pub(super) struct InstanceId;
}

/// All that changes the terminals which are read next.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Situation {
    /// The lazy terminals that are sure to be expected, in ascending order.
    pub winners: Rc<[LeafId]>,
    /// A stop that has just been read, and that the next lexeme starts with.
    pub shared: Option<SharedStop>,
    /// Whether the last lexeme may be of a pattern that is not lazy. Where that may end can depend
    /// on how the next terminal is written.
    pub follows_pattern: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SharedStop {
    lazy: LeafId,
    pub text: Rc<str>,
}

/// What the parses expect, leaving out what leads to no lazy terminal. The lists ascend.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Parses {
    sure: Rc<[Expected]>,
    /// It includes what is sure.
    pub possible: Rc<[Expected]>,
    /// Whether one may have gone [astray](Company::Astray), and so may expect anything.
    pub has_stray: bool,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Knowledge {
    pub situation: Situation,
    pub parses: Parses,
}

pub(super) struct WalkPlace {
    pub instance: InstanceId,
    pub node: FlatNodeId,
    pub knowledge: Knowledge,
    pub moves: Vec<(WalkMove, WalkPlaceId)>,
    pub is_end: bool,
    pub is_gap: bool,
    is_pending: bool,
}

#[derive(Clone, Copy)]
pub(super) enum WalkMove {
    Skip(Option<u32>),
    Read(LeafId),
    Call(InstanceId, Count),
}

pub(super) struct Instance {
    pub start: WalkPlaceId,
    /// What holds however it ends, once it is known to end.
    at_end: Option<Knowledge>,
    callers: HashSet<WalkPlaceId>,
}

#[derive(Default)]
pub(super) struct PriorityWalk {
    pub places: Metered<Vec<WalkPlace>>,
    pub instances: Metered<Vec<Instance>>,
    /// The leaves that are read beside another parse, or where priority or a stop could bear on them.
    pub involved: HashSet<LeafId>,
}

pub(super) fn through(graph: &FlatGrammar, leaves: &mut Leaves) -> Fallible<PriorityWalk> {
    let mut walker = Walker {
        graph,
        leaves,
        walk: PriorityWalk::default(),
        places: Metered::default(),
        instances: HashMap::default(),
        pending: Vec::new(),
    };
    let start = walker.joined_by(Knowledge::default(), graph.start(FlatGrammar::ROOT));
    walker.enter(FlatGrammar::ROOT, start);
    while let Some(place) = walker.pending.pop() {
        walker.visit(place)?;
    }
    Ok(walker.walk)
}

/// The places of one node, in one instance and situation.
type Alike = SmallVec<[WalkPlaceId; MOST_PLACES_ALIKE]>;

struct Walker<'w, 'a> {
    graph: &'w FlatGrammar,
    leaves: &'w mut Leaves<'a>,
    walk: PriorityWalk,
    places: Metered<HashMap<(InstanceId, FlatNodeId, Situation), Alike>>,
    instances: HashMap<(RoutineId, Situation), InstanceId>,
    pending: Vec<WalkPlaceId>,
}

impl Walker<'_, '_> {
    fn visit(&mut self, id: WalkPlaceId) -> Fallible<()> {
        let place = &mut self.walk.places[id.index()];
        place.is_pending = false;
        let (instance, node, known) = (place.instance, place.node, place.knowledge.clone());
        if place.is_end {
            return self.end(instance, known);
        }
        let mut moves = Vec::new();
        for &Transition { action, target } in self.graph.transitions(node) {
            self.leaves.spend(4)?;
            let next = match action {
                Action::Skip(marker) => Some((WalkMove::Skip(marker), known.clone())),
                Action::Read(leaf) => {
                    Some((WalkMove::Read(leaf), self.read(&known, Expected { leaf, target })?))
                }
                Action::Call(routine, count) => {
                    let callee = self.call(routine, count, &known)?;
                    let Instance { at_end, callers, .. } = &mut self.walk.instances[callee.index()];
                    callers.insert(id);
                    at_end
                        .clone()
                        .map(|it| (WalkMove::Call(callee, count), self.joined_by(it, target)))
                }
            };
            moves.extend(next.map(|(how, known)| (how, self.reach(instance, target, known))));
        }
        self.walk.places[id.index()].moves = moves;
        Ok(())
    }

    /// What is known after the parse that is followed has read `own`.
    fn read(&mut self, known: &Knowledge, own: Expected) -> Fallible<Knowledge> {
        let Parses { sure, possible, mut has_stray } = known.parses.clone();
        let (mut surely_at, mut possibly_at) = (vec![own.target], vec![own.target]);
        let mut is_involved = has_stray || known.situation.shared.is_some();
        self.leaves.spend(possible.len() / 4)?;
        for other in possible.iter().filter(|&&other| other != own) {
            let company = self.leaves.company(own.leaf, other.leaf)?;
            is_involved |= company != Company::Never || self.leaves.is_lazy(other.leaf);
            match company {
                Company::Never => continue,
                Company::Astray => has_stray = true,
                Company::Sometimes | Company::Always => possibly_at.push(other.target),
            }
            if company == Company::Always && sure.binary_search(other).is_ok() {
                surely_at.push(other.target);
            }
            self.walk.involved.insert(other.leaf);
        }
        if is_involved || self.leaves.is_lazy(own.leaf) {
            self.walk.involved.insert(own.leaf);
        }
        let has_stop = self.leaves.lazy(own.leaf).is_some_and(|it| it.stop.is_some());
        if !has_stop && !possibly_at.iter().any(|&node| self.graph.leads_to_lazy(node)) {
            let parses = Parses { has_stray, ..Parses::default() };
            return Ok(Knowledge { parses, ..Knowledge::default() });
        }
        let sure = self.graph.expected(&surely_at, Certainty::Sure);
        let possible = self.graph.expected(&possibly_at, Certainty::Possible);
        self.walk.involved.extend(possible.iter().filter(|_| has_stop).map(|it| it.leaf));
        let shared = stops::shared(own.leaf, &sure, &possible, self.leaves)?;
        let shared = shared.map(|text| SharedStop { lazy: own.leaf, text: text.into() });
        let GrammarLeaf { symbol, kind, .. } = self.leaves[own.leaf];
        let follows_pattern = kind == LeafKind::Plain && matches!(symbol, RuleSymbol::Pattern(_));
        let situation =
            Situation { winners: self.lazy_among(&sure).collect(), shared, follows_pattern };
        let (sure, possible) = (self.relevant(sure), self.relevant(possible));
        self.walk.places.hold(size_of_val(&sure[..]) + size_of_val(&possible[..]));
        let (sure, possible) = (sure.into(), possible.into());
        Ok(Knowledge { situation, parses: Parses { sure, possible, has_stray } })
    }

    fn call(
        &mut self,
        routine: RoutineId,
        count: Count,
        known: &Knowledge,
    ) -> Fallible<InstanceId> {
        if count.max == 1 {
            return Ok(self.enter(routine, known.clone()));
        }
        // All rounds are one instance, so only what holds for each of them counts.
        if let Some(shared) = &known.situation.shared {
            return Err(stops::refusal(shared.lazy, self.leaves));
        }
        let parses = Parses { sure: Rc::default(), ..known.parses.clone() };
        let situation = Situation { follows_pattern: true, ..Situation::default() };
        let first = Knowledge { situation, parses };
        let id = self.enter(routine, self.joined_by(first, self.graph.start(routine)));
        if let Some(between) = self.walk.instances[id.index()].at_end.clone() {
            if let Some(shared) = &between.situation.shared {
                return Err(stops::refusal(shared.lazy, self.leaves));
            }
            let start = self.walk.instances[id.index()].start;
            self.weaken(start, &self.joined_by(between, self.graph.start(routine)).parses);
        }
        Ok(id)
    }

    fn enter(&mut self, routine: RoutineId, known: Knowledge) -> InstanceId {
        let new = InstanceId::new(self.walk.instances.len());
        let id = *self.instances.entry((routine, known.situation.clone())).or_insert(new);
        if id == new {
            let start = self.reach(id, self.graph.start(routine), known);
            self.walk.instances.push(Instance { start, at_end: None, callers: HashSet::default() });
        } else {
            self.weaken(self.walk.instances[id.index()].start, &known.parses);
        }
        id
    }

    fn end(&mut self, id: InstanceId, mut known: Knowledge) -> Fallible<()> {
        let instance = &mut self.walk.instances[id.index()];
        if let Some(earlier) = &instance.at_end {
            let (ours, theirs) = (&mut known.situation, &earlier.situation);
            if ours.shared != theirs.shared {
                let shared = ours.shared.iter().chain(&theirs.shared).next().expect("they differ");
                return Err(stops::refusal(shared.lazy, self.leaves));
            }
            ours.follows_pattern |= theirs.follows_pattern;
            ours.winners = common(&ours.winners, &theirs.winners);
            known.parses = known.parses.either(&earlier.parses);
            if known == *earlier {
                return Ok(());
            }
        }
        instance.at_end = Some(known);
        let mut callers = Vec::from_iter(instance.callers.iter().copied());
        callers.sort_unstable();
        callers.into_iter().for_each(|caller| self.revisit(caller));
        Ok(())
    }

    /// `known`, with a parse that is sure to be at `node`.
    fn joined_by(&self, mut known: Knowledge, node: FlatNodeId) -> Knowledge {
        if self.graph.leads_to_lazy(node) {
            let added = self.relevant(self.graph.expected(&[node], Certainty::Sure));
            let Knowledge { situation: Situation { winners, .. }, parses } = &mut known;
            *winners = combined(winners, &Vec::from_iter(self.lazy_among(&added)));
            parses.sure = combined(&parses.sure, &added);
            parses.possible = combined(&parses.possible, &added);
        }
        known
    }

    fn reach(
        &mut self,
        instance: InstanceId,
        node: FlatNodeId,
        knowledge: Knowledge,
    ) -> WalkPlaceId {
        meter::work(knowledge.parses.possible.len() / 4);
        let alike = self.places.entry((instance, node, knowledge.situation.clone())).or_default();
        let is_same = |id: &&WalkPlaceId| self.walk.places[id.index()].knowledge == knowledge;
        if let Some(&same) = alike.iter().find(is_same) {
            return same;
        }
        if let Some(&last) = alike.get(MOST_PLACES_ALIKE - 1) {
            self.weaken(last, &knowledge.parses);
            return last;
        }
        let id = WalkPlaceId::new(self.walk.places.len());
        alike.push(id);
        let (moves, is_end) = (Vec::new(), self.graph.is_end(node));
        self.walk
            .places
            .hold(size_of::<(WalkMove, WalkPlaceId)>() * self.graph.transitions(node).len());
        let (is_gap, is_pending) = (self.graph.is_gap(node), true);
        self.walk.places.push(WalkPlace {
            instance,
            node,
            knowledge,
            moves,
            is_end,
            is_gap,
            is_pending,
        });
        self.pending.push(id);
        id
    }

    fn weaken(&mut self, id: WalkPlaceId, parses: &Parses) {
        let known = &mut self.walk.places[id.index()].knowledge.parses;
        let either = known.either(parses);
        if std::mem::replace(known, either) != *known {
            self.revisit(id);
        }
    }

    fn revisit(&mut self, id: WalkPlaceId) {
        if !std::mem::replace(&mut self.walk.places[id.index()].is_pending, true) {
            self.pending.push(id);
        }
    }

    fn relevant(&self, mut expected: Vec<Expected>) -> Vec<Expected> {
        expected.retain(|it| self.leaves.is_lazy(it.leaf) || self.graph.leads_to_lazy(it.target));
        expected
    }

    fn lazy_among(&self, expected: &[Expected]) -> impl Iterator<Item = LeafId> {
        let leaves = expected.chunk_by(|a, b| a.leaf == b.leaf).map(|group| group[0].leaf);
        leaves.filter(|&leaf| self.leaves.is_lazy(leaf))
    }
}

impl Parses {
    /// What is known if they are either these or `others`.
    fn either(&self, others: &Self) -> Self {
        Self {
            sure: common(&self.sure, &others.sure),
            possible: combined(&self.possible, &others.possible),
            has_stray: self.has_stray || others.has_stray,
        }
    }
}

/// The intersection of two ascending lists.
fn common<T: Copy + Ord>(a: &Rc<[T]>, b: &[T]) -> Rc<[T]> {
    meter::work(a.len() / 4);
    if **a == *b {
        Rc::clone(a)
    } else {
        a.iter().copied().filter(|it| b.binary_search(it).is_ok()).collect()
    }
}

/// Their union.
fn combined<T: Copy + Ord>(a: &Rc<[T]>, b: &[T]) -> Rc<[T]> {
    meter::work((a.len() + b.len()) / 4);
    if **a == *b {
        return Rc::clone(a);
    }
    let mut both = [&a[..], b].concat();
    sort_distinct!(both);
    both.into()
}
