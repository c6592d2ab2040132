//! From a tree as it was parsed to one that can be lowered node by node.

mod characters;
mod check;
mod difference;
mod fuse;
mod fusion_facts;
mod gap;
mod loops;
mod neighbours;
mod recursion;
mod templates;

use characters::Characters;
use foldhash::HashSet;
use fusion_facts::FusionTable;
use gap::Gap;

use super::ast::{Ast, ExprKind};
use super::fault::Fallible;
use super::terminals::Terminals;
use super::{Format, SourceContext};
use crate::grammar::Lexing;
use crate::limits::Budget;
use crate::pattern::Preference;
use crate::regex::Regex;

/// A rewriting that only saves time stops after this much work. Many rules may each look through
/// one that is large.
const MOST_OPTIONAL_WORK: usize = 500_000;

/// Which terminals may be fused with their neighbours.
pub(super) enum Fusing {
    Free,
    /// None. `is_missed` is set if masks will be slow for it.
    Off {
        is_missed: bool,
    },
    /// All but those with these languages, over bytes.
    AllBut(HashSet<Regex>),
}

impl Fusing {
    pub fn is_free(&self) -> bool {
        matches!(self, Self::Free)
    }
}

/// Checks the tree and writes out its templates. Returns the table for its terminals.
pub(super) fn run(
    ast: &mut Ast,
    context: &mut SourceContext,
    budget: &mut Budget,
) -> Fallible<Terminals> {
    ast.resolve_names()?;
    templates::expand(ast, budget)?;
    if matches!(context.format, Format::Glrm(_)) {
        difference::subtract_alternatives(ast, context.source, budget)?;
    }
    if matches!(context.format, Format::Gbnf) && has_rules_that_are_lexemes(ast) {
        recursion::turn_into_loops(ast, budget)?;
    }
    check::uses(ast, context.format)?;
    if matches!(context.format, Format::Glrm(_)) {
        check::ignored_are_unused(ast)?;
    }
    let is_contextual = context.lexing() == Lexing::Contextual;
    let prefers = if is_contextual { Preference::Always } else { Preference::IfLazy };
    Ok(Terminals::new(ast, prefers, context.limits))
}

/// Rewrites the tree for quicker masks, as far as the lexing and the priority of terminals allow.
pub(super) fn speed_up(
    ast: &mut Ast,
    context: &mut SourceContext,
    terminals: &mut Terminals,
    budget: &mut Budget,
) -> Fallible<()> {
    let lexing = context.lexing();
    match &mut context.fusing {
        // Each terminal competes with the others as it is written.
        _ if lexing == Lexing::Contextual => return Ok(()),
        Fusing::Free => {}
        Fusing::AllBut(languages) => keep_unfused(ast, languages, terminals, budget)?,
        Fusing::Off { is_missed } => {
            *is_missed |= Characters::find(ast, terminals, budget)?.are_any_wide();
            return Ok(());
        }
    }
    // A fused terminal has any amount of ignored text between its parts.
    if !ast.ignored.is_empty() && context.gap_bound(ast).is_set() {
        return Ok(());
    }
    join_characters(ast, lexing, terminals, budget)
}

fn keep_unfused(
    ast: &mut Ast,
    languages: &HashSet<Regex>,
    terminals: &mut Terminals,
    budget: &mut Budget,
) -> Fallible<()> {
    for node in ast.reachable() {
        let language = match &ast[ast.used(node).map_or(node, |used| used.body)].kind {
            _ if !ast.is_terminal(node) => continue,
            ExprKind::Literal(bytes) => Regex::bytes(bytes),
            _ => terminals.language(ast, node, budget)?.into_bytes().minus(Regex::empty()),
        };
        ast.unfusible.extend(languages.contains(&language).then_some(node));
    }
    Ok(())
}

/// Those must be regular, and may be so only once their recursion is written as loops.
fn has_rules_that_are_lexemes(ast: &Ast) -> bool {
    ast.node_ids()
        .any(|node| matches!(ast[node].kind, ExprKind::Shortest | ExprKind::EndingFrom(_)))
}

/// Turns character-level rules into terminals. The language, masks and markers stay as they are.
fn join_characters(
    ast: &mut Ast,
    lexing: Lexing,
    terminals: &mut Terminals,
    budget: &mut Budget,
) -> Fallible<()> {
    let mut characters = Characters::find(ast, terminals, budget)?;
    let has_wide = characters.are_any_wide();
    // Most grammars that ignore text leave the characters to their terminals.
    if !ast.ignored.is_empty() && !has_wide {
        return Ok(());
    }
    recursion::turn_into_loops(ast, budget)?;
    if has_wide {
        recursion::loop_over_characters(ast, &mut characters, budget)?;
    }
    if lexing == Lexing::Auto {
        let at_risk = neighbours::at_risk(ast, &characters, terminals, budget)?;
        ast.unfusible.extend(at_risk);
    }
    let gap = Gap::of(ast, &characters, lexing, terminals, budget)?;
    let mut fusion = FusionTable::find(ast, &characters, &gap);
    if has_wide {
        loops::separate_runs(ast, &mut characters, &mut fusion, &gap, budget)?;
    }
    fuse::fuse(ast, &characters, fusion, &gap, budget)
}
