//! The priority of llguidance's lazy terminals, and the stops that they share with what follows.
//!
//! Where a lexeme starts, a lazy terminal that some parse expects is a *winner*: any other terminal
//! loses the words that start with a match of it. In `call* TEXT`, where a call opens with a lazy
//! "anything, then `<call>`", that is what keeps `TEXT` from taking a malformed call.
//!
//! The parser knows nothing of this. The winners at each place are worked out here, and the grammar
//! is written anew with the terminals narrowed:
//!
//! 1. [`graph`] writes rules out where they are called, so that most places have one context.
//! 2. [`walk`] follows one parse through the graph, and keeps what the others are *sure* to expect
//!    and what they *possibly* do. Recursion and overlapping terminals are why the two can differ.
//! 3. [`emit`] narrows each terminal by the sure winners. If one that is only possible would narrow
//!    it too, there is no exact answer, and the grammar is refused.
//! 4. [`holds`] keeps a terminal from ending early to dodge a winner.

mod emit;
mod graph;
mod holds;
mod leaves;
mod stops;
mod triggers;
mod walk;

use foldhash::HashSet;
use graph::FlatGrammar;
use leaves::Leaves;
use triggers::Trigger;

use super::fault::{Fallible, Span};
use crate::grammar::{Cfg, Lexing};
use crate::limits::Limits;
use crate::regex::Regex;

/// A lazy terminal of a source. Its terms are over scalars.
pub(super) struct Lazy<'a> {
    name: &'a str,
    span: Span,
    language: Regex,
    stop: Option<Regex>,
    trigger: Option<Trigger>,
}

impl<'a> Lazy<'a> {
    pub fn new(name: &'a str, span: Span, language: Regex, stop: Option<Regex>) -> Self {
        Self { name, span, trigger: Trigger::of(&language), language, stop }
    }
}

/// A grammar in which priority has been applied.
pub(super) struct Prioritized {
    pub cfg: Cfg,
    /// The languages of the terminals on whose lexemes that depended. `None` if no terminal can lose
    /// to a lazy one anywhere.
    pub involved: Option<HashSet<Regex>>,
}

/// The [units](crate::grammar::LarkUnit) of `cfg` number its lazy terminals as `lazies` does.
pub(super) fn apply(
    cfg: Cfg,
    lazies: &[Lazy],
    lexing: Lexing,
    limits: &Limits,
) -> Fallible<Prioritized> {
    let mut leaves = Leaves::new(&cfg, lazies, limits);
    let graph = FlatGrammar::of(&cfg, &mut leaves)?;
    if !leaves.has_stops() && !leaves.can_any_lose()? {
        return Ok(Prioritized { cfg, involved: None });
    }
    let walk = walk::through(&graph, &mut leaves)?;
    let involved = Some(walk.involved.iter().map(|&it| leaves[it].language.clone()).collect());
    let narrowed = emit::narrowed(&cfg, &graph, &walk, lexing, &mut leaves, limits)?;
    Ok(Prioritized { cfg: narrowed.unwrap_or(cfg), involved })
}
