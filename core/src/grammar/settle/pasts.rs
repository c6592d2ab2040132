//! Terminals that look at the character before them, as `/\bif/` does.
//!
//! The characters fall into a few *pasts*, which no such terminal tells apart. The product carries the
//! past to wherever one can come next. There it reads a variant of the terminal, with only the matches
//! that hold. A terminal before it whose lexemes end in different pasts is cut into one for each.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::flow::Flow;
use super::guards::Guards;
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Cfg, Contest, Pattern, PatternId, RuleSymbol};
use crate::lexer::Region;
use crate::regex::{Match, Regex};
use crate::util::{Id, Metered, id};

id! {
    /// One of the [`Pasts`].
    pub(super) struct PastId;
}

impl PastId {
    /// That at the start of the text, and after an exact token. It is also used where none matters.
    pub const START: Self = Self(0);
}

/// A terminal whose lexemes all leave one past.
#[derive(Clone, Copy)]
pub(super) struct TerminalVariant {
    pub symbol: RuleSymbol,
    pub past: PastId,
}

/// A terminal, where it is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TerminalInContext {
    pub symbol: RuleSymbol,
    pub past: PastId,
    /// Whether the past that it leaves matters too.
    pub is_watched: bool,
}

pub(super) struct Pasts {
    /// What the terminals ask of the text before them.
    conditions: Vec<Regex>,
    /// The texts that end in each past, and the conditions that they meet.
    regions: Vec<Region>,
    variants: Metered<HashMap<TerminalInContext, Rc<[TerminalVariant]>>>,
}

impl Pasts {
    /// `None` if no terminal looks back.
    pub fn of(cfg: &Cfg, flow: &Flow, guards: &mut Guards) -> Result<Option<Self>> {
        let contests = flow.uses(cfg).filter_map(|it| cfg.pattern(it.pattern).contest.as_deref());
        let looking = contests.flat_map(Contest::matches).filter(|it| it.looks_back());
        let mut conditions: Vec<_> = looking.map(|it| it.preceded_by.clone()).collect();
        if conditions.is_empty() {
            return Ok(None);
        }
        conditions.sort_unstable_by_key(Regex::fingerprint);
        conditions.dedup();
        let mut regions = guards.solver().partition(&conditions)?;
        regions.sort_by_key(|region| !region.language.is_nullable());
        Ok(Some(Self { conditions, regions, variants: Metered::default() }))
    }

    /// What a terminal becomes there. New ones are added to `cfg`.
    pub fn variants(
        &mut self,
        cfg: &mut Arc<Cfg>,
        key @ TerminalInContext { symbol, past, is_watched }: TerminalInContext,
        guards: &mut Guards,
    ) -> Result<Rc<[TerminalVariant]>> {
        if let Some(known) = self.variants.get(&key) {
            return Ok(Rc::clone(known));
        }
        let variants = match self.after(past, cfg, symbol, guards)? {
            Some(symbol) if is_watched => self.cut(cfg, symbol, guards)?,
            Some(symbol) => vec![TerminalVariant { symbol, past: PastId::START }],
            None => Vec::new(),
        };
        Ok(Rc::clone(self.variants.entry(key).or_insert(variants.into())))
    }

    /// The terminal with the matches that hold after `past`, if it has any.
    fn after(
        &self,
        past: PastId,
        cfg: &mut Arc<Cfg>,
        symbol: RuleSymbol,
        guards: &mut Guards,
    ) -> Result<Option<RuleSymbol>> {
        let Some(old) = cfg.contest_of(symbol).filter(|it| it.looks_back()) else {
            return Ok(Some(symbol));
        };
        let holds = |it: &&Match| {
            let mut met = self.regions[past.index()].within.iter();
            !it.looks_back() || met.any(|&index| self.conditions[index] == it.preceded_by)
        };
        let settled = |it: &Match| Match { preceded_by: Regex::any_text(), ..it.clone() };
        let [own, stronger] = [&old.own, &old.stronger]
            .map(|it| Vec::from_iter(it.iter().filter(holds).map(settled)));
        let mut words = scalars_of(cfg, symbol, guards)?;
        if Match::texts(&own) != Match::texts(&old.own) {
            words = words.and(Match::texts(&own));
        }
        let contest = Contest { own, stronger, ..old.clone() };
        Ok(guards.solver().is_inhabited(&words)?.then(|| add(cfg, symbol, words, contest)))
    }

    fn cut(
        &self,
        cfg: &mut Arc<Cfg>,
        symbol: RuleSymbol,
        guards: &mut Guards,
    ) -> Result<Vec<TerminalVariant>> {
        let (terminal, mut left) = (guards.terminal_of(cfg, symbol)?, Vec::new());
        for (index, region) in self.regions.iter().enumerate() {
            left.extend(guards.has_word_in(terminal, &region.language)?.then_some(index));
        }
        if left.len() <= 1 {
            return Ok(vec![TerminalVariant {
                symbol,
                past: PastId::new(left.pop().unwrap_or(0)),
            }]);
        }
        // Longest match is still judged by all the words.
        let words = scalars_of(cfg, symbol, guards)?;
        let alone = || Contest::of(vec![Match::plain(words.clone())]);
        let contest = cfg.contest_of(symbol).cloned().unwrap_or_else(alone);
        let variant = |index: usize| {
            let part = words.clone().and(self.regions[index].language.clone());
            TerminalVariant {
                symbol: add(cfg, symbol, part, contest.clone()),
                past: PastId::new(index),
            }
        };
        Ok(left.into_iter().map(variant).collect())
    }
}

fn scalars_of(cfg: &Cfg, symbol: RuleSymbol, guards: &mut Guards) -> Result<Regex> {
    let terminal = guards.terminal_of(cfg, symbol)?;
    guards.terminal(terminal).scalars().cloned().ok_or_else(|| {
        let message =
            "a terminal looks back at one that is made of raw bytes; put a string between";
        Error::new(ErrorKind::Unsupported, message)
    })
}

/// A new pattern, which is otherwise like `old`.
fn add(cfg: &mut Arc<Cfg>, old: RuleSymbol, words: Regex, contest: Contest) -> RuleSymbol {
    let RuleSymbol::Pattern(old) = old else {
        unreachable!("a literal has one word, and no contest")
    };
    let (language, contest) = (words.utf8(), Some(Arc::new(contest)));
    let new = Pattern { language, contest, ..*cfg.pattern(old) };
    Arc::make_mut(cfg).patterns.push(new);
    RuleSymbol::Pattern(PatternId::new(cfg.patterns.len() - 1))
}
