//! From a tree as it was parsed to one that can be lowered node by node.

mod characters;
mod check;
mod difference;
mod fuse;
mod gap;
mod loops;
mod recursion;
mod shape;
mod swallowing;
mod templates;

use characters::Characters;
use gap::Gap;
use shape::Shapes;

use super::ast::Ast;
use super::fault::Fallible;
use super::terminals::Terminals;
use super::{Context, Format};
use crate::grammar::Lexing;
use crate::limits::Budget;

/// A rewriting that only saves time stops after this much work. Many rules may each look through
/// one that is large.
const MOST_OPTIONAL_WORK: usize = 500_000;

/// Returns the languages of the terminals that were needed on the way.
pub(super) fn run(
    ast: &mut Ast,
    context: &mut Context,
    budget: &mut Budget,
) -> Fallible<Terminals> {
    check::resolve_names(ast)?;
    templates::expand(ast, budget)?;
    if matches!(context.format, Format::Glrm) {
        difference::subtract_alternatives(ast, context.source, budget)?;
    }
    check::uses(ast)?;
    if matches!(context.format, Format::Glrm) {
        check::ignored_are_unused(ast)?;
    }
    let mut terminals = Terminals::new(ast, context.limits);
    if context.lexing() == Lexing::Longest {
        swallowing::warn(ast, &mut terminals, context, budget)?;
    }
    join_characters(ast, context.lexing(), &mut terminals, budget)?;
    Ok(terminals)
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
    if !has_wide && !ast.ignored.is_empty() {
        return Ok(());
    }
    recursion::turn_into_loops(ast, budget)?;
    if has_wide {
        recursion::loop_over_characters(ast, &mut characters, budget)?;
    }
    let gap = Gap::of(ast, &characters, lexing, terminals, budget)?;
    let mut shapes = Shapes::find(ast, &characters, &gap);
    if has_wide {
        loops::separate_runs(ast, &mut characters, &mut shapes, &gap, budget)?;
    }
    fuse::fuse(ast, &characters, shapes, &gap, budget)
}
