//! Whether each name may stand where it does. Unused definitions count too.

use foldhash::HashSet;

use crate::formats::Format;
use crate::formats::ast::{Ast, AstId, DefinitionKind, ExprKind};
use crate::formats::fault::Fallible;

/// Checks that terminals are regular, and that rules use only what they may.
pub(super) fn uses(ast: &Ast, format: &Format) -> Fallible<()> {
    // GBNF has only rules, so those of them that are one lexeme are made of others.
    let has_only_rules = matches!(format, Format::Gbnf);
    let is_regular = |ast: &Ast, node: AstId| match ast[node].kind {
        ExprKind::Use(_) if has_only_rules => Ok(()),
        _ => is_regular(ast, node),
    };
    let in_rules = in_rules(ast);
    let anonymous = in_rules.iter().copied().filter(|&node| ast.is_terminal(node));
    let terminals =
        bodies(ast, DefinitionKind::is_terminal).chain(anonymous).chain(ast.ignored.clone());
    let mut is_checked = ast.table(false);
    for node in ast.post_order(terminals, |node| is_regular(ast, node).is_ok()) {
        is_regular(ast, node)?;
        if let Some(used) = ast.used(node).filter(|used| !is_checked[used.body]) {
            let name = used.name;
            if has_only_rules {
                return Err(ast[node].span.unsupported(format!(
                    "{name} is recursive, so a rule with lazy or max_chars cannot use it; write \
                     it with repeats"
                )));
            }
            let message = format!("the terminal {name} uses itself, which only a rule may");
            return Err(ast[node].span.invalid(message));
        }
        is_checked[node] = true;
    }
    for &node in in_rules.iter().chain(&ast.start).chain(&ast.ignored) {
        let Some(used) = ast.used(node) else { continue };
        let fault = match used.role {
            DefinitionKind::Internal => "is internal, so only other terminals may use it",
            DefinitionKind::Template(_) => "is a template, and needs arguments",
            _ => continue,
        };
        return Err(ast[node].span.invalid(format!("{} {fault}", used.name)));
    }
    match ast
        .hinted
        .iter()
        .find(|&&it| ast.used(it).is_none_or(|it| it.role != DefinitionKind::Terminal))
    {
        Some(&node) => Err(ast[node].span.invalid("a lexer group holds non-internal terminals")),
        None => Ok(()),
    }
}

pub(super) fn ignored_are_unused(ast: &Ast) -> Fallible<()> {
    let name = |node| ast.used(node).map(|used| used.name);
    let ignored: HashSet<_> = ast.ignored.iter().filter_map(|&node| name(node)).collect();
    for node in in_rules(ast) {
        if let Some(name) = name(node).filter(|name| ignored.contains(name)) {
            return Err(ast[node]
                .span
                .invalid(format!("{name} is ignored, so no rule may use it")));
        }
    }
    Ok(())
}

fn bodies(ast: &Ast, wanted: impl Fn(DefinitionKind) -> bool) -> impl Iterator<Item = AstId> {
    ast.definition_ids().filter(move |&id| wanted(ast[id].role)).map(|id| ast[id].body)
}

/// The nodes of all rules, down to the terminals but not into them.
fn in_rules(ast: &Ast) -> Vec<AstId> {
    ast.post_order(bodies(ast, |role| role == DefinitionKind::Rule), |node| !ast.is_terminal(node))
}

fn is_regular(ast: &Ast, node: AstId) -> Fallible<()> {
    let what = match ast[node].kind {
        ExprKind::Use(id) if !ast[id].role.is_terminal() => {
            &format!("{}, which is {}", ast[id].name, ast[id].role.describe())
        }
        ExprKind::Separated { .. } => "separated items",
        ExprKind::Marker(_) => "a marker",
        ExprKind::Tokens(_) => "an exact token",
        ExprKind::Slot(_) | ExprKind::Json | ExprKind::Inline { .. } => "a child grammar",
        _ => return Ok(()),
    };
    Err(ast[node].span.invalid(format!("a terminal cannot use {what}")))
}
