//! A run of characters that is itself repeated, as `TEXT+` is where `TEXT` is `/[^\n]+/`.
//!
//! No text passes from such a terminal to itself, so `auto` would let it end anywhere. That adds no text,
//! since two runs in a row are also one. But a mask would have to split every token in every way.

use smallvec::SmallVec;

use super::Use;
use super::flow::Flow;
use super::guards::Guards;
use crate::error::Result;
use crate::grammar::{Cfg, EdgeLabel, RuleId, RuleSymbol, StateId};
use crate::regex::{Count, Encoding, Node, Regex, UNBOUNDED};
use crate::util::Seen;

/// The rules between a loop and its terminal are few, and recursion could make them endless.
const MOST_RETURNS: usize = 8;

/// A place on the way from a lexeme to the next.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Waypoint {
    state: StateId,
    may_return: bool,
    /// The calls that have returned and not been made again, innermost first, each with the state after
    /// it. `None` if the stack or a count cannot become what it was.
    returned: Option<SmallVec<[(RuleId, StateId); 4]>>,
}

/// Whether the terminal is a run, and a second lexeme of it always leaves the parse as the first did.
pub(super) fn only_lengthens(it: Use, cfg: &Cfg, flow: &Flow, guards: &mut Guards) -> Result<bool> {
    let pattern = cfg.pattern(it.pattern);
    if pattern.contest.is_some() || !is_run(&pattern.language) || cfg.has_markers() {
        return Ok(false);
    }
    let mut pending =
        vec![Waypoint { state: it.to, may_return: true, returned: Some(SmallVec::new()) }];
    let mut seen = Seen::new();
    while let Some(way) = pending.pop() {
        if !seen.insert(way.clone()) {
            continue;
        }
        let before = pending.len();
        if let Some(rule) = cfg.ends(way.state).filter(|_| way.may_return) {
            pending.extend(flow.returns(rule).iter().map(|&to| way.returning(rule, to)));
        }
        for edge in cfg.edges(way.state) {
            let to = edge.target;
            let (symbol, way) = match edge.label {
                EdgeLabel::Empty => {
                    pending.push(way.at(to));
                    continue;
                }
                EdgeLabel::Shuffle(_) => return Ok(false),
                EdgeLabel::Symbol(symbol) => (symbol, way.clone()),
                EdgeLabel::Loop(id) => {
                    let counted = Waypoint { returned: None, ..way };
                    pending.push(counted.at(to));
                    (cfg.counted(id).item, counted)
                }
            };
            match symbol {
                RuleSymbol::Rule(rule) => {
                    pending.extend(cfg.is_nullable(symbol).then(|| way.at(to)));
                    pending.push(way.calling(cfg, rule, to));
                }
                _ if cfg.is_gap(way.state) => {
                    match is_within(symbol, &pattern.language, cfg, guards)? {
                        true => pending.push(way.at(to)),
                        false => return Ok(false),
                    }
                }
                _ if symbol != RuleSymbol::Pattern(it.pattern) => {}
                _ if to == it.to && way.returned.as_ref().is_some_and(|it| it.is_empty()) => {}
                _ => return Ok(false),
            }
        }
        guards.budget().spend(2 + cfg.edges(way.state).len() + pending.len() - before)?;
    }
    Ok(true)
}

impl Waypoint {
    fn at(&self, state: StateId) -> Self {
        Self { state, ..self.clone() }
    }

    fn returning(&self, rule: RuleId, to: StateId) -> Self {
        let mut returned = self.returned.clone().filter(|it| it.len() < MOST_RETURNS);
        returned.iter_mut().for_each(|it| it.push((rule, to)));
        Self { state: to, may_return: true, returned }
    }

    fn calling(&self, cfg: &Cfg, rule: RuleId, to: StateId) -> Self {
        let mut returned = self.returned.clone().filter(|it| it.last() == Some(&(rule, to)));
        returned.iter_mut().for_each(|it| _ = it.pop());
        Self { state: cfg.start(rule), may_return: false, returned }
    }
}

/// Whether the term is one class, repeated without a bound.
fn is_run(term: &Regex) -> bool {
    match term.node() {
        Node::Difference(kept, removed) => matches!(removed.node(), Node::Empty) && is_run(kept),
        Node::Encoded(content, Encoding::Utf8) => is_run(content),
        Node::Repeat(body, Count { max: UNBOUNDED, .. }) => matches!(body.node(), Node::Class(_)),
        _ => false,
    }
}

/// Whether every lexeme of an ignored terminal is a word of `run`.
fn is_within(ignored: RuleSymbol, run: &Regex, cfg: &Cfg, guards: &mut Guards) -> Result<bool> {
    let language = match ignored {
        RuleSymbol::Literal(id) => Regex::literal(cfg.literal(id)),
        RuleSymbol::Pattern(id) => cfg.pattern(id).language.clone(),
        _ => return Ok(false),
    };
    Ok(!guards.solver().is_inhabited(&language.minus(run.clone()))?)
}
