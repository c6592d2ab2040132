//! From a tree as it was parsed to one that can be lowered node by node.

mod check;
mod difference;
mod fuse;
mod recursion;
mod swallowing;
mod templates;

use super::ast::Ast;
use super::fault::Fallible;
use super::terminals::Terminals;
use super::{Context, Format};
use crate::grammar::Lexing;
use crate::limits::Budget;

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
    // Ignored text may stand between any two lexemes, so then no two can be joined.
    if ast.ignored.is_empty() {
        recursion::turn_into_loops(ast, budget)?;
        fuse::fuse(ast, &mut terminals, budget)?;
    }
    Ok(terminals)
}
