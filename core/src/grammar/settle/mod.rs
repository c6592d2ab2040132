//! Settles where lexemes may end, so that a text which the parser can begin is one that it can finish.
//!
//! A lexeme that has ended leaves a *guard*: what must not come next. In `/[a-z]+/ "s"` it forbids a
//! letter, so there is no way on, and the parser would read letters for ever. Settling has three steps:
//!
//! 1. [`check`] proves, for nearly every terminal of nearly every grammar, that its guard leaves a way
//!    on. The parser enforces those guards as it reads.
//! 2. Of the other uses of terminals, those that are lexed `auto` get their [`waivers`].
//! 3. The [`product`] writes the guards of those uses, and of terminals with a
//!    [`Contest`](super::Contest), into the rules. What cannot be finished then shows, and is left out.
//!
//! A terminal that looks back is one with a contest, for which the product also carries [`pasts`].
//!
//! The product narrows the neighbours of other terminals, so its result is checked again.

mod check;
mod emit;
mod flow;
mod guards;
mod outlook;
mod pasts;
mod product;
mod repeats;
mod unroll;
mod waivers;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use flow::Flow;
pub(crate) use guards::Neighbours;
pub(super) use guards::runs_of;
use guards::{Guards, TerminalId};

use super::{Cfg, Lexing, Pattern, PatternId, RuleSymbol, StateId};
use crate::error::{ErrorKind, Result};
use crate::limits::{Budget, Limits};
use crate::regex::Regex;
use crate::util::{ByteSet, Id};

/// After this many products, the next takes in every guard, and so leaves nothing to check.
const MOST_PARTIAL_ROUNDS: usize = 3;

/// About 20 ms, which is enough for one count of some thousands.
const TRIAL_WORK: u64 = 400_000;

/// What became of a grammar.
pub(crate) enum Settled {
    /// The grammar that the parser is to read. Mostly it is the one that was given.
    Live(Arc<Cfg>),
    /// No text matches. If a terminal's guard is why, this is that terminal.
    Empty(Option<Pattern>),
}

/// A place where a rule reads a pattern. For the item of a loop, both states are the loop's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Use {
    from: StateId,
    pattern: PatternId,
    to: StateId,
}

impl Use {
    fn of(from: StateId, symbol: RuleSymbol, to: StateId) -> Option<Self> {
        if let RuleSymbol::Pattern(pattern) = symbol {
            Some(Self { from, pattern, to })
        } else {
            None
        }
    }
}

/// The uses whose guards a product writes into the rules, each with the terminals before which it may
/// end at any match.
type TrackedUses = HashMap<Use, Vec<RuleSymbol>>;

/// `cfg` has no open slots.
pub(crate) fn settle(cfg: &Arc<Cfg>, limits: &Limits) -> Result<Settled> {
    if cfg.is_empty() {
        return Ok(Settled::Empty(None));
    }
    if cfg.is_surely_live() {
        return Ok(Settled::Live(Arc::clone(cfg)));
    }
    // A terminal needs no product if any lexeme can run into a bound, and so go on to one whose guard is
    // harmless. One makes finishing quicker, but takes a state for each combination of the counts' values.
    let has_bounded = cfg.patterns().iter().any(|it| it.long_bound().is_some());
    if has_bounded {
        match write_guards(Unsettled::new(cfg), limits.trial_budget(TRIAL_WORK), limits) {
            Err(error) if error.kind() == ErrorKind::Limit => {}
            Ok(Settled::Live(written)) if is_tangled(&written, cfg) => {}
            outcome => return outcome,
        }
    }
    let unsettled = Unsettled { spares_bounded: has_bounded, ..Unsettled::new(cfg) };
    Ok(match write_guards(unsettled, limits.compile_budget(), limits)? {
        Settled::Live(cfg) if has_bounded => {
            Settled::Live(Arc::new(Arc::unwrap_or_clone(cfg).running_out()))
        }
        settled => settled,
    })
}

/// Whether a product has cut a terminal into terms that would be slow to read. They grow exponentially
/// with the states of a terminal whose counts overlap.
fn is_tangled(written: &Cfg, given: &Cfg) -> bool {
    const MOST_ADDED_NODES: u32 = 10_000;
    let largest = |cfg: &Cfg| cfg.patterns().iter().map(|it| it.language.facts().size).max();
    largest(written) > largest(given).map(|nodes| nodes.saturating_add(MOST_ADDED_NODES))
}

fn write_guards(mut unsettled: Unsettled, budget: Budget, limits: &Limits) -> Result<Settled> {
    let guards = &mut Guards::new(budget);
    for round in 0..=MOST_PARTIAL_ROUNDS {
        let flow = Flow::of(&unsettled.cfg, guards.budget())?;
        let uses = match round {
            MOST_PARTIAL_ROUNDS => unsettled.open_uses(&flow).collect(),
            _ => check::unproved_uses(&unsettled, &flow, guards)?,
        };
        if uses.is_empty() {
            break;
        }
        let mut tracked = TrackedUses::default();
        for it in uses {
            let may_yield = round == 0 && unsettled.cfg.pattern(it.pattern).yields;
            let before =
                if may_yield { waivers::of(it, &unsettled, &flow, guards)? } else { vec![] };
            tracked.insert(it, before);
        }
        let product = product::explore(unsettled, &flow, tracked, guards)?;
        if let Some(culprit) = product.emptiness() {
            return Ok(Settled::Empty(culprit));
        }
        unsettled = emit::emit(product, guards)?;
        limits.admit_grammar(unsettled.cfg.table_bytes())?;
    }
    Ok(Settled::Live(unsettled.cfg))
}

/// A grammar on its way to being settled. A product only adds to its tables, so IDs stay valid.
struct Unsettled {
    cfg: Arc<Cfg>,
    /// The uses whose guards are in the rules already. If the parser enforces one again, which is
    /// quicker than ending a lexeme at every match, that changes nothing.
    written: HashSet<Use>,
    /// The patterns of sound children that never meet the text of a parent.
    shielded: HashSet<PatternId>,
    /// Whether the guards of patterns with a [long bound](Pattern::long_bound) stay with the parser,
    /// where running into it is enough.
    spares_bounded: bool,
}

impl Unsettled {
    fn new(cfg: &Arc<Cfg>) -> Self {
        let ids = (0..cfg.patterns.len()).map(PatternId::new);
        let mut shielded: HashSet<_> = ids.filter(|&id| cfg.pattern(id).is_vouched).collect();
        if !shielded.is_empty() {
            let last: HashSet<&Regex> =
                cfg.last_patterns_of_children().map(|it| &it.language).collect();
            shielded.retain(|&id| !last.contains(&cfg.pattern(id).language));
        }
        Self { cfg: Arc::clone(cfg), written: HashSet::default(), shielded, spares_bounded: false }
    }

    /// Whether only the parser holds this use to its longest match.
    fn is_left_to_parser(&self, it: Use) -> bool {
        self.cfg.pattern(it.pattern).lexing == Lexing::Longest && !self.written.contains(&it)
    }

    /// The same of any symbol that is read between two states.
    fn leaves_to_parser(&self, from: StateId, symbol: RuleSymbol, to: StateId) -> bool {
        Use::of(from, symbol, to).is_some_and(|it| self.is_left_to_parser(it))
    }

    /// The uses that may yet lead into a dead end.
    fn open_uses<'a>(&'a self, flow: &'a Flow) -> impl Iterator<Item = Use> + 'a {
        flow.uses(&self.cfg).filter(|&it| {
            let pattern = self.cfg.pattern(it.pattern);
            let is_spared = self.shielded.contains(&it.pattern)
                || (self.spares_bounded && pattern.can_always_run_out());
            pattern.contest.is_some() || (self.is_left_to_parser(it) && !is_spared)
        })
    }
}

impl Guards {
    /// `symbol` is a literal or a pattern.
    fn terminal_of(&mut self, cfg: &Cfg, symbol: RuleSymbol) -> Result<TerminalId> {
        self.terminal_known_as(symbol, || match symbol {
            RuleSymbol::Literal(id) => (Regex::literal(cfg.literal(id)), None),
            RuleSymbol::Pattern(id) => {
                (cfg.pattern(id).language.clone(), cfg.pattern(id).contest.clone())
            }
            _ => unreachable!("only literals and patterns read text"),
        })
    }

    /// At least the bytes that the lexemes of a literal or pattern start with.
    fn first_of(&mut self, cfg: &Cfg, symbol: RuleSymbol) -> Result<ByteSet> {
        match symbol {
            RuleSymbol::Literal(id) => Ok(ByteSet::from_iter([cfg.literal(id)[0]])),
            _ => self.terminal_of(cfg, symbol).map(|id| self.terminal(id).first),
        }
    }
}
