//! GLRM's `r - y` where `r` is a rule: it removes alternatives that are written the same.

use foldhash::{HashMap, HashSet};

use crate::formats::SourceText;
use crate::formats::ast::{Ast, AstId, Definition, DefinitionKind, ExprKind, OperandIds, PerNode};
use crate::formats::fault::{At, Fallible};
use crate::limits::Budget;
use crate::regex::Count;

/// Replaces each such difference with the use of a new rule that has the remaining alternatives.
pub(super) fn subtract_alternatives(
    ast: &mut Ast,
    source: &SourceText,
    budget: &mut Budget,
) -> Fallible<()> {
    let mut spellings = None;
    // An operand has a lower index than its operator, so `(r - y) - z` finds a rule on its left.
    for node in ast.node_ids() {
        let (ExprKind::Difference, [left, subtrahends @ ..]) =
            (&ast[node].kind, &*ast[node].operands)
        else {
            continue;
        };
        let Some(&rule) = ast.used(*left).filter(|used| used.role == DefinitionKind::Rule) else {
            continue;
        };
        let spellings = spellings.get_or_insert_with(|| number_spellings(ast, source));
        let (span, mut removed) = (ast[node].span, HashSet::default());
        for &subtrahend in subtrahends {
            let alternatives = alternatives_to_remove(ast, subtrahend)?;
            budget.spend(alternatives.len()).at(span)?;
            removed.extend(alternatives.iter().map(|&it| spellings[it]));
        }
        let mut kept = ast.alternatives(rule.body);
        budget.spend(kept.len()).at(span)?;
        kept.retain(|it| !removed.contains(&spellings[*it]));
        let body = ast.node(ExprKind::Choice, kept, span);
        ast[node].kind = ExprKind::Use(ast.derive(Definition { body, ..rule }));
        ast[node].operands.clear();
    }
    Ok(())
}

fn alternatives_to_remove(ast: &Ast, subtrahend: AstId) -> Fallible<OperandIds> {
    let node = &ast[subtrahend];
    match (&node.kind, node.parentheses) {
        (&ExprKind::Use(id), 0) if ast[id].role == DefinitionKind::Rule => {
            Ok(ast.alternatives(ast[id].body))
        }
        (&ExprKind::Use(id), 0) => {
            let name = ast[id].name;
            Err(node.span.invalid(format!("{name} is not a rule; to remove it, write ({name})")))
        }
        (ExprKind::Choice, 1) => Ok(node.operands.clone()),
        _ => Ok([subtrahend][..].into()),
    }
}

/// How a node is written, apart from its operands.
#[derive(PartialEq, Eq, Hash)]
enum NodeSpelling<'a> {
    Literal(&'a [u8]),
    Name(&'a str),
    Operator(&'static str),
    Repeat(Count),
    Marker(u32),
    Verbatim(&'a str),
    Unique(AstId),
}

/// Numbers the nodes so that those written the same are equal. A rule with one alternative is
/// written the same as its body.
fn number_spellings(ast: &Ast, source: &SourceText) -> PerNode<Option<usize>> {
    let is_alias =
        |used: &Definition| used.role == DefinitionKind::Rule && !ast.is_bare_choice(used.body);
    let (mut numbers, mut known) = (ast.table(None), HashMap::default());
    // A rule that holds itself is numbered by name before its body is, and the body then follows.
    let mut promised = ast.table(None);
    let bodies = ast.definition_ids().map(|id| ast[id].body);
    for node in ast.post_order(bodies, |node| ast.used(node).is_none_or(is_alias)) {
        let body = ast.used(node).filter(|used| is_alias(used)).map(|used| used.body);
        if let Some(number) = body.and_then(|body| numbers[body]) {
            numbers[node] = Some(number);
            continue;
        }
        let operands: Vec<_> = ast[node].operands.iter().map(|&it| numbers[it]).collect();
        let fresh = promised[node].unwrap_or(known.len());
        numbers[node] =
            Some(*known.entry((spelling(ast, node, source), operands)).or_insert(fresh));
        if let Some(body) = body {
            promised[body] = numbers[node];
        }
    }
    numbers
}

fn spelling<'a>(ast: &'a Ast, node: AstId, source: &'a SourceText) -> NodeSpelling<'a> {
    match ast[node].kind {
        ExprKind::Literal(ref bytes) => NodeSpelling::Literal(bytes),
        ExprKind::Pattern(_) => NodeSpelling::Verbatim(&source[ast[node].span]),
        ExprKind::Use(id) => NodeSpelling::Name(ast[id].name),
        ExprKind::Repeat(count) => NodeSpelling::Repeat(count),
        ExprKind::Marker(id) => NodeSpelling::Marker(id),
        ExprKind::Sequence => NodeSpelling::Operator(" "),
        ExprKind::Choice => NodeSpelling::Operator("|"),
        ExprKind::Intersection => NodeSpelling::Operator("&"),
        ExprKind::Difference => NodeSpelling::Operator("-"),
        ExprKind::Shortest => NodeSpelling::Operator("shortest"),
        ExprKind::Separated { nonempty } => {
            NodeSpelling::Operator(if nonempty { "~+" } else { "~" })
        }
        _ => NodeSpelling::Unique(node),
    }
}
