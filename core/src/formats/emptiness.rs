//! Finds the place in a source that keeps its grammar from matching any text.

use super::ast::{Ast, AstId, ExprKind, PerNode, TokenIds};
use super::fault::{Fallible, Fault};
use super::terminals::Terminals;
use super::{SourceContext, passes, syntax};
use crate::error::ErrorKind;
use crate::grammar::Pattern;
use crate::limits::Budget;
use crate::regex::Regex;

/// Fails with the cause, if it is in this source. `culprit` is the terminal whose lexemes cannot end, if
/// that is the cause.
pub(super) fn blame(
    context: &mut SourceContext,
    culprit: Option<&Pattern>,
    budget: &mut Budget,
) -> Fallible<()> {
    for mut ast in syntax::parse(context, budget)?.into_iter().rev() {
        let mut terminals = passes::run(&mut ast, context, budget)?;
        match culprit {
            Some(culprit) => blame_terminal(&ast, culprit, &mut terminals, budget)?,
            None => blame_structure(&ast, &mut terminals, budget)?,
        }
    }
    Ok(())
}

/// Why nothing can follow the lexemes of a terminal, and the way out.
pub(crate) fn why_it_cannot_end(name: &str, terminal: &Pattern) -> String {
    match terminal.contest {
        Some(_) => format!(
            "{name} fits with none of the text that must stand around it, given its assertions and \
             the terminals that it competes with"
        ),
        None => format!(
            "under longest match, {name} takes the start of what must follow it; keep that text \
             out of it, or use lexing=\"any\" in Lark or EBNF"
        ),
    }
}

fn blame_terminal(
    ast: &Ast,
    culprit: &Pattern,
    terminals: &mut Terminals,
    budget: &mut Budget,
) -> Fallible<()> {
    let all = ast.reachable().into_iter().chain(ast.ignored.iter().copied());
    for node in all.filter(|&it| ast.is_terminal(it)) {
        let language = terminals.language(ast, node, budget)?;
        let encoded = language.over_scalars().map(|it| it.clone().utf8());
        let mut forms = encoded.into_iter().chain([language.into_bytes()]);
        if forms.any(|it| it.minus(Regex::empty()) == culprit.language) {
            return Err(unsatisfiable(ast, node, &why_it_cannot_end(name(ast, node), culprit)));
        }
    }
    Ok(())
}

/// Follows parts that match nothing down from the start, to a terminal or around a cycle.
fn blame_structure(ast: &Ast, terminals: &mut Terminals, budget: &mut Budget) -> Fallible<()> {
    let matches = find_matching(ast, terminals, budget)?;
    let (mut node, mut is_entered) = (ast.root(), ast.table(false));
    while !matches[node] {
        if ast.is_terminal(node) {
            return Err(unsatisfiable(ast, node, &format!("{} matches nothing", name(ast, node))));
        }
        if matches!(ast[node].kind, ExprKind::Tokens(_)) {
            return Err(unsatisfiable(ast, node, "this set of tokens is empty"));
        }
        let body = ast.used(node).map(|used| used.body);
        if body.is_some_and(|body| std::mem::replace(&mut is_entered[body], true)) {
            let cause = format!("{} has no alternative that ends its recursion", name(ast, node));
            return Err(unsatisfiable(ast, node, &cause));
        }
        let mut parts = ast[node].operands.iter().copied().chain(body);
        let Some(part) = parts.find(|&it| !matches[it]) else { break };
        node = part;
    }
    Ok(())
}

/// Whether each node matches some text. What only the rules can tell is taken to.
fn find_matching(
    ast: &Ast,
    terminals: &mut Terminals,
    budget: &mut Budget,
) -> Fallible<PerNode<bool>> {
    let (mut pending, mut matches) = (ast.reachable(), ast.table(false));
    for &node in pending.iter().filter(|&&it| ast.is_terminal(it)) {
        let language = terminals.language(ast, node, budget)?;
        matches[node] = terminals.is_inhabited(language.term())?;
    }
    pending.retain(|&it| !ast.is_terminal(it));
    loop {
        let count = pending.len();
        budget.spend(count)?;
        pending.retain(|&node| {
            let mut operands = ast[node].operands.iter().map(|&it| matches[it]);
            matches[node] = match ast[node].kind {
                ExprKind::Use(id) => matches[ast[id].body],
                ExprKind::Sequence => operands.all(|it| it),
                ExprKind::Choice => operands.any(|it| it),
                ExprKind::Repeat(count) => count.min == 0 || operands.all(|it| it),
                ExprKind::Tokens(ref it) => {
                    it.is_negated || !matches!(&it.ids, TokenIds::Listed(ids) if ids.is_empty())
                }
                _ => true,
            };
            !matches[node]
        });
        if pending.len() == count {
            return Ok(matches);
        }
    }
}

fn name<'a>(ast: &Ast<'a>, node: AstId) -> &'a str {
    ast.used(node).map_or("this terminal", |used| used.name)
}

fn unsatisfiable(ast: &Ast, node: AstId, cause: &str) -> Fault {
    ast[node].span.fault(ErrorKind::Unsatisfiable, format!("no text matches: {cause}"))
}
