//! Proves that the guard of a terminal leads into no dead end.
//!
//! While a guard is undecided, the parser also has the branch on which that lexeme goes on. So it is
//! enough that every branch with *no* guard can be finished. Take any path through the rules from there
//! to the end. The proof shows that, whichever terminals the path asks for, their lexemes and the
//! ignored text between them can be chosen so that the guard dies, or lasts to the end without a match.
//! Once it has died the branch has no guard again, and is further along the path.
//!
//! A use for which the proof fails may still be harmless. The product finds out what is true of it.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::flow::{Flow, FlowPlace, Onward};
use super::guards::{GuardId, Guards, TerminalId, Until};
use super::{Unsettled, Use};
use crate::error::Result;
use crate::grammar::{EdgeLabel, RuleSymbol, ShuffleId, StateId};
use crate::util::{ByteSet, Id, Metered, sort_distinct};

/// The guards that we can choose among, by our choice of the text so far. Sorted.
type Options = SmallVec<[GuardId; 4]>;

/// The uses of patterns that must be written into the rules.
pub(super) fn unproved_uses(
    unsettled: &Unsettled,
    flow: &Flow,
    guards: &mut Guards,
) -> Result<Vec<Use>> {
    let mut check = Check {
        required_first: required_first(unsettled, guards)?,
        unsettled,
        flow,
        guards,
        estimates: vec![Estimate::Rough; unsettled.cfg.patterns.len()],
        proved: Metered::default(),
        shuffled: HashMap::default(),
    };
    let mut unproved = Vec::new();
    for it in unsettled.open_uses(flow) {
        if unsettled.cfg.pattern(it.pattern).contest.is_some() || !check.is_harmless(it)? {
            unproved.push(it);
        }
    }
    Ok(unproved)
}

/// The bytes that start any terminal but a filler.
fn required_first(unsettled: &Unsettled, guards: &mut Guards) -> Result<ByteSet> {
    let (cfg, mut first) = (&unsettled.cfg, ByteSet::EMPTY);
    let mut is_counted = vec![false; cfg.patterns.len()];
    for (from, edge) in cfg.all_edges() {
        let symbol = match edge.label {
            EdgeLabel::Symbol(symbol) if edge.target != from => symbol,
            EdgeLabel::Loop(id) => cfg.counted(id).item,
            EdgeLabel::Shuffle(id) => cfg.shuffle(id).separator,
            _ => continue,
        };
        let is_new = match symbol {
            RuleSymbol::Pattern(id) => !std::mem::replace(&mut is_counted[id.index()], true),
            _ => matches!(symbol, RuleSymbol::Literal(_)),
        };
        if is_new {
            first |= guards.first_of(cfg, symbol)?;
        }
    }
    Ok(first)
}

struct Check<'a> {
    unsettled: &'a Unsettled,
    flow: &'a Flow,
    guards: &'a mut Guards,
    required_first: ByteSet,
    /// For each pattern.
    estimates: Vec<Estimate>,
    proved: Metered<HashSet<(FlowPlace, Options)>>,
    /// The terminals within each shuffle that a guard has reached.
    shuffled: HashMap<ShuffleId, Vec<RuleSymbol>>,
}

/// How closely the guards of a pattern have had to be looked at.
#[derive(Clone, Copy)]
enum Estimate {
    Rough,
    Close,
    /// They are harmless wherever the pattern is used.
    Harmless,
}

impl Check<'_> {
    fn is_harmless(&mut self, it: Use) -> Result<bool> {
        let estimate = self.estimates[it.pattern.index()];
        if matches!(estimate, Estimate::Harmless) {
            return Ok(true);
        }
        let terminal =
            self.guards.terminal_of(&self.unsettled.cfg, RuleSymbol::Pattern(it.pattern))?;
        if matches!(estimate, Estimate::Rough) {
            let guard = self.guards.rough_guard(terminal)?;
            if self.dies_at_once(guard) {
                self.estimates[it.pattern.index()] = Estimate::Harmless;
            }
            if self.leaves_a_way(it.to, guard)? {
                return Ok(true);
            }
        }
        let close = self.guards.close_guards(terminal)?;
        let all_die_at_once = close.iter().all(|&guard| self.dies_at_once(guard));
        self.estimates[it.pattern.index()] =
            if all_die_at_once { Estimate::Harmless } else { Estimate::Close };
        for &guard in close.iter() {
            if !self.leaves_a_way(it.to, guard)? {
                return self.can_run_on_to_a_way(it, terminal);
            }
        }
        Ok(true)
    }

    /// Whether any start of a lexeme can go on, within the pattern's bound, to one whose guard leaves a
    /// way. The other guards then do no harm, since the lexeme is open beside each.
    fn can_run_on_to_a_way(&mut self, it: Use, terminal: TerminalId) -> Result<bool> {
        let bound = self.unsettled.cfg.pattern(it.pattern).long_bound();
        let Some(bound) = bound.filter(|_| self.unsettled.spares_bounded) else { return Ok(false) };
        let passage = self.guards.passage(GuardId::NONE, terminal, true)?;
        let mut harmless = Vec::new();
        // Those that longer lexemes leave come later, and are the likelier to be harmless.
        for guard in self.guards.exits(passage).to_vec().into_iter().rev() {
            if self.leaves_a_way(it.to, guard)? {
                harmless.push(guard);
                if harmless.len().is_power_of_two()
                    && self.guards.farthest_from(passage, &harmless)? <= bound
                {
                    return Ok(true);
                }
            }
        }
        Ok(self.guards.farthest_from(passage, &harmless)? <= bound)
    }

    /// Whether the first byte of any terminal that a path can ask for kills the guard.
    fn dies_at_once(&self, guard: GuardId) -> bool {
        !self.guards.first(guard).intersects(&self.required_first)
    }

    /// Whether every path from `state` can be spelled so that it passes the guard.
    fn leaves_a_way(&mut self, state: StateId, guard: GuardId) -> Result<bool> {
        let mut pending = vec![(FlowPlace::after_lexeme(state), Options::from_slice(&[guard]))];
        let mut assumed = Metered::<HashSet<_>>::default();
        while let Some(key) = pending.pop() {
            let (place, Some(options)) = (key.0, self.with_fillers(key.0.state, &key.1)?) else {
                continue;
            };
            if self.proved.contains(&key) || !assumed.insert(key) {
                continue;
            }
            for (symbol, to, own_guard) in self.steps_from(place, &options, &mut pending)? {
                match self.after(symbol, own_guard, &options)? {
                    Some(left) if left.is_empty() => return Ok(false),
                    Some(left) => pending.push((FlowPlace::after_lexeme(to), left)),
                    None => {}
                }
            }
        }
        self.proved.extend(assumed.into_inner());
        Ok(true)
    }

    /// The terminals that can be asked for at `place`, each with the state after it and whether it has
    /// a guard of its own. Adds to `pending` the places reached without reading.
    fn steps_from(
        &mut self,
        place: FlowPlace,
        options: &Options,
        pending: &mut Vec<(FlowPlace, Options)>,
    ) -> Result<Vec<(RuleSymbol, StateId, bool)>> {
        let (cfg, mut steps) = (&self.unsettled.cfg, Vec::new());
        for onward in self.flow.onward(cfg, place, self.guards.budget())? {
            match onward {
                Onward::Place(next) => pending.push((next, options.clone())),
                Onward::Terminal(symbol, to) => {
                    steps.push((
                        symbol,
                        to,
                        self.unsettled.leaves_to_parser(place.state, symbol, to),
                    ));
                }
                // Its terminals are taken to come in any order.
                Onward::Shuffle(id) => {
                    let all = self.shuffled.entry(id).or_insert_with(|| cfg.terminals_in(id));
                    self.guards.budget().spend(all.len())?;
                    steps.extend(all.iter().map(|&symbol| (symbol, place.state, false)));
                }
                Onward::Filler(_) | Onward::Marker => {}
            }
        }
        Ok(steps)
    }

    /// The options after a lexeme of `symbol`, or `None` if one of them can die within it.
    fn after(
        &mut self,
        symbol: RuleSymbol,
        own: bool,
        options: &Options,
    ) -> Result<Option<Options>> {
        let (first, mut left) =
            (self.guards.first_of(&self.unsettled.cfg, symbol)?, Options::new());
        if options.iter().any(|&guard| !self.guards.first(guard).intersects(&first)) {
            return Ok(None);
        }
        let terminal = self.guards.terminal_of(&self.unsettled.cfg, symbol)?;
        for &guard in options {
            match self.guards.witness(guard, terminal, own, Until::GuardDies)? {
                Some(GuardId::NONE) => return Ok(None),
                after => left.extend(after),
            }
        }
        sort_distinct!(left);
        Ok(Some(left))
    }

    /// `options`, and those that the fillers of `state` add. `None` if one of them dies at once.
    fn with_fillers(&mut self, state: StateId, options: &Options) -> Result<Option<Options>> {
        /// A comment and then a line break take two. More are seldom of use.
        const MOST_OPTIONS: usize = 8;
        if options.iter().any(|&guard| self.dies_at_once(guard)) {
            return Ok(None);
        }
        let cfg = &self.unsettled.cfg;
        let fillers = cfg.edges(state).iter().filter_map(|edge| match edge.label {
            EdgeLabel::Symbol(it @ (RuleSymbol::Literal(_) | RuleSymbol::Pattern(_))) => {
                (edge.target == state).then_some(it)
            }
            _ => None,
        });
        let (mut options, mut done) = (options.clone(), 0);
        while let Some(&guard) = options.get(done).filter(|_| done < MOST_OPTIONS) {
            done += 1;
            for filler in fillers.clone() {
                self.guards.budget().spend(1)?;
                let terminal = self.guards.terminal_of(cfg, filler)?;
                let own = self.unsettled.leaves_to_parser(state, filler, state);
                if !self.guards.first(guard).intersects(&self.guards.terminal(terminal).first) {
                    let rough =
                        if own { self.guards.rough_guard(terminal)? } else { GuardId::NONE };
                    if self.dies_at_once(rough) {
                        return Ok(None);
                    }
                }
                match self.guards.witness(guard, terminal, own, Until::LexemeEnds)? {
                    Some(after) if self.dies_at_once(after) => return Ok(None),
                    Some(after) if !options.contains(&after) => options.push(after),
                    _ => {}
                }
            }
        }
        options.sort_unstable();
        Ok(Some(options))
    }
}
