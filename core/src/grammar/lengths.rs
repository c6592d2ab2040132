//! The shortest way from each place in a rule to its end.

use super::{Cfg, EdgeLabel, RuleEdge, RuleSymbol, Shuffle, StateId};
use crate::error::Result;
use crate::limits::Budget;
use crate::util::{ByteSet, Id, for_each_component};

/// A number of bytes, in which an exact token counts as one. Sums and products stop growing at a
/// length that no output reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) struct Length(u64);

impl Length {
    pub const ZERO: Self = Self(0);
    /// That of what cannot be written at all.
    pub const NEVER: Self = Self(u64::MAX);
    const GREATEST: u64 = 1 << 60;

    pub fn of(bytes: u64) -> Self {
        Self(bytes.min(Self::GREATEST))
    }

    pub fn get(self) -> u64 {
        self.0
    }

    pub fn times(self, count: u64) -> Self {
        if self == Self::NEVER && count > 0 { self } else { Self::of(self.0.saturating_mul(count)) }
    }

    fn or_zero(self) -> Self {
        if self == Self::NEVER { Self::ZERO } else { self }
    }
}

impl std::ops::Add for Length {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if self.max(other) == Self::NEVER { Self::NEVER } else { Self::of(self.0 + other.0) }
    }
}

/// The lengths are exact but for those of shuffles, which are close.
pub(crate) struct Lengths {
    ways: Vec<ShortestWay>,
    patterns: Vec<Length>,
    /// The bytes that a literal may hold.
    usable: ByteSet,
    pub bounds: Bounds,
}

#[derive(Clone, Copy)]
struct ShortestWay {
    length: Length,
    /// Which of the state's edges it takes. These choices form no cycle.
    edge: u32,
}

/// How long the shortest way to finish can get, wherever the text stands.
#[derive(Default)]
pub(crate) struct Bounds {
    /// Enough to take every edge of the grammar once.
    pub flat: Length,
    /// What each level of a stack can add to that, through recursion.
    pub per_level: Length,
    /// Enough to finish a rule by any one of its edges.
    pub detour: Length,
    /// The most items that counts can ask for, in all.
    pub counted: u64,
}

/// What may stand between two symbols, such as a comma and a space.
const JOINT: Length = Length(2);

impl Lengths {
    /// `patterns` has the length of each one's shortest word.
    pub fn new(
        cfg: &Cfg,
        patterns: Vec<Length>,
        usable: ByteSet,
        budget: &mut Budget,
    ) -> Result<Self> {
        let length = |ends: bool| if ends { Length::ZERO } else { Length::NEVER };
        let ways =
            cfg.states.iter().map(|it| ShortestWay { length: length(it.ends.is_some()), edge: 0 });
        let mut lengths =
            Self { ways: ways.collect(), patterns, usable, bounds: Bounds::default() };
        let successors = |state| {
            let edges = cfg.edges(StateId::new(state)).iter();
            let next = |edge: &RuleEdge| {
                let separator = match edge.label {
                    EdgeLabel::Shuffle(id) => {
                        cfg.entry(EdgeLabel::Symbol(cfg.shuffle(id).separator))
                    }
                    _ => None,
                };
                [Some(edge.target), separator, cfg.entry(edge.label)]
            };
            edges.flat_map(next).flatten().map(Id::index)
        };
        let mut is_counted = vec![false; cfg.states.len()];
        for_each_component(cfg.states.len(), cfg.start(cfg.root).index(), successors, |states| {
            while lengths.shorten(cfg, states, budget)? && states.len() > 1 {}
            lengths.add_to_bounds(cfg, states, &is_counted);
            states.iter().for_each(|&state| is_counted[state] = true);
            Result::<_>::Ok(())
        })?;
        Ok(lengths)
    }

    pub fn after(&self, state: StateId) -> Length {
        self.ways[state.index()].length
    }

    /// The first edge of the shortest way from `state`, which is no rule's end and has a way.
    pub fn first_edge(&self, cfg: &Cfg, state: StateId) -> RuleEdge {
        cfg.edges(state)[self.ways[state.index()].edge as usize]
    }

    pub fn of(&self, cfg: &Cfg, symbol: RuleSymbol) -> Length {
        match symbol {
            RuleSymbol::Literal(id) => {
                let (text, usable) = (cfg.literal(id), &self.usable);
                let can_be_written =
                    *usable == ByteSet::ALL || text.iter().all(|&byte| usable.contains(byte));
                if can_be_written { Length::of(text.len() as u64) } else { Length::NEVER }
            }
            RuleSymbol::Pattern(id) => self.patterns[id.index()],
            RuleSymbol::Rule(rule) => self.after(cfg.start(rule)),
            RuleSymbol::Tokens(_) => Length(1),
            RuleSymbol::Marker(_) => Length::ZERO,
        }
    }

    /// One round of Bellman and Ford's algorithm. Returns whether any way got shorter.
    fn shorten(&mut self, cfg: &Cfg, states: &[usize], budget: &mut Budget) -> Result<bool> {
        let mut has_changed = false;
        for &state in states {
            let edges = cfg.edges(StateId::new(state));
            budget.spend(1 + edges.len() / 4)?;
            for (index, edge) in (0..).zip(edges) {
                let length = self.of_label(cfg, edge.label) + self.after(edge.target);
                if length < self.ways[state].length {
                    (self.ways[state], has_changed) = (ShortestWay { length, edge: index }, true);
                }
            }
        }
        Ok(has_changed)
    }

    fn of_label(&self, cfg: &Cfg, label: EdgeLabel) -> Length {
        match label {
            EdgeLabel::Empty => Length::ZERO,
            EdgeLabel::Symbol(symbol) => self.of(cfg, symbol),
            EdgeLabel::Loop(id) => {
                self.of(cfg, cfg.counted(id).item).times(cfg.counted(id).count.min)
            }
            EdgeLabel::Shuffle(id) => self.of_shuffle(cfg, cfg.shuffle(id)),
        }
    }

    fn of_shuffle(&self, cfg: &Cfg, shuffle: &Shuffle) -> Length {
        let needed = self.after(shuffle.paths);
        let is_short_of_one = needed == Length::ZERO && !shuffle.may_be_empty;
        let further = shuffle.keys.fewest_others.max(is_short_of_one.into());
        let members = further.saturating_add(shuffle.keys.required.len() as u64);
        let separators = members.saturating_sub((!shuffle.separated_first).into());
        let length = needed + self.of(cfg, shuffle.separator).times(separators);
        if further == 0 || needed == Length::NEVER {
            return length;
        }
        length + self.shortest_member(cfg, shuffle.paths).times(further)
    }

    /// Of the members that branch off the shortest of some paths.
    fn shortest_member(&self, cfg: &Cfg, mut state: StateId) -> Length {
        let mut shortest = Length::NEVER;
        while cfg.ends(state).is_none() {
            for edge in cfg.edges(state) {
                let EdgeLabel::Symbol(key) = edge.label else { continue };
                shortest = shortest.min(self.of(cfg, key) + self.after(edge.target));
            }
            state = self.first_edge(cfg, state).target;
        }
        shortest
    }

    /// A call from a component is recursive unless its rule `is_counted` already.
    fn add_to_bounds(&mut self, cfg: &Cfg, states: &[usize], is_counted: &[bool]) {
        for edge in states.iter().flat_map(|&state| cfg.edges(StateId::new(state))) {
            let own = self.of_label(cfg, edge.label).or_zero();
            let (after, bounds) = (self.after(edge.target).or_zero(), &mut self.bounds);
            bounds.flat = bounds.flat + own + JOINT;
            bounds.detour = bounds.detour.max(own + after + JOINT);
            bounds.counted = bounds.counted.saturating_add(match edge.label {
                EdgeLabel::Loop(id) => cfg.counted(id).count.min,
                _ => 0,
            });
            if cfg.entry(edge.label).is_some_and(|entry| !is_counted[entry.index()]) {
                let repeats = !matches!(edge.label, EdgeLabel::Symbol(_));
                bounds.per_level = bounds.per_level + after + own.times(repeats.into());
            }
        }
    }
}

impl Cfg {
    /// The first state of what an edge calls, if it calls anything.
    fn entry(&self, label: EdgeLabel) -> Option<StateId> {
        let symbol = match label {
            EdgeLabel::Empty => return None,
            EdgeLabel::Shuffle(id) => return Some(self.shuffle(id).paths),
            EdgeLabel::Symbol(symbol) => symbol,
            EdgeLabel::Loop(id) => self.counted(id).item,
        };
        if let RuleSymbol::Rule(rule) = symbol { Some(self.start(rule)) } else { None }
    }

    /// Whether some literal holds one of these bytes.
    pub(crate) fn has_literal_with(&self, bytes: &ByteSet) -> bool {
        self.literal_bytes.iter().any(|&byte| bytes.contains(byte))
    }
}
