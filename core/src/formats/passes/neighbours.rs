//! Finds the terminals that `auto` lexing must see as they are written.
//!
//! It lets a terminal end at any match before one that it would always swallow. Were that one joined with
//! its alternatives, or with what follows it, the answer could be another.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::characters::Characters;
use crate::formats::ast::{Ast, AstId, ExprKind, PerNode};
use crate::formats::fault::Fallible;
use crate::formats::terminals::Terminals;
use crate::grammar::Neighbours;
use crate::limits::Budget;
use crate::regex::Regex;

/// A set of *loose* terminals: those that longest match may lengthen. One bit stands for every 63rd, so
/// it may be too large, which only costs time.
type Loose = u64;
const KINDS: usize = 63;
/// In the set that an expression can end with: it can be empty.
const NOTHING_READ: Loose = 1 << KINDS;

/// The terminals that could be joined with others, and that one before them may swallow.
pub(super) fn at_risk(
    ast: &Ast,
    characters: &Characters,
    terminals: &mut Terminals,
    budget: &mut Budget,
) -> Fallible<HashSet<AstId>> {
    let (nodes, mut last) = (ast.reachable(), ast.table(0));
    let mut loose = IndexSet::<Regex, RandomState>::default();
    for &node in nodes.iter().filter(|&&it| ast.is_terminal(it)) {
        if let ExprKind::Literal(bytes) = &ast[node].kind {
            last[node] = if bytes.is_empty() { NOTHING_READ } else { 0 };
            continue;
        }
        let language = terminals.language(ast, node, budget)?.into_bytes();
        last[node] = if language.is_nullable() { NOTHING_READ } else { 0 };
        if characters.rigid(node).is_none() {
            last[node] |= 1 << (loose.insert_full(language).0 % KINDS);
        }
    }
    let mut found = HashSet::default();
    if loose.is_empty() {
        return Ok(found);
    }
    find_last(ast, &nodes, &mut last, budget)?;
    let before = find_before(ast, &nodes, &last, budget)?;

    let ignored =
        ast.ignored.iter().map(|&it| Ok(terminals.language(ast, it, budget)?.into_bytes()));
    let ignored = ignored.collect::<Fallible<Vec<_>>>()?;
    let (mut neighbours, mut known) =
        (Neighbours::new(&ignored, budget.clone())?, HashMap::default());
    for &node in nodes.iter().filter(|&&it| before[it] != 0) {
        let Some(second) = characters.lexeme(ast, node).map(|it| it.into_bytes()) else { continue };
        let key = (before[node], second);
        if !known.contains_key(&key) {
            let kinds = (0..KINDS).filter(|kind| before[node] >> kind & 1 == 1);
            let mut is_safe = true;
            for first in kinds.flat_map(|kind| loose.iter().skip(kind).step_by(KINDS)) {
                is_safe = is_safe && neighbours.are_separable(first, &key.1)?;
            }
            known.insert(key.clone(), is_safe);
        }
        found.extend((!known[&key]).then_some(node));
    }
    Ok(found)
}

/// What a text can end with, if it ends with one of `earlier` and then has a part that ends with `last`.
fn then(earlier: Loose, last: Loose) -> Loose {
    if last & NOTHING_READ == 0 { last } else { earlier | last & !NOTHING_READ }
}

/// Works out what each node can end with, given that for the terminals.
fn find_last(
    ast: &Ast,
    nodes: &[AstId],
    last: &mut PerNode<Loose>,
    budget: &mut Budget,
) -> Fallible<()> {
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        budget.spend(nodes.len() / 2)?;
        for &node in nodes.iter().filter(|&&it| !ast.is_terminal(it)) {
            let operands = ast[node].operands.iter().map(|&it| last[it]);
            let any = operands.clone().fold(0, |all, it| all | it);
            let new = match ast[node].kind {
                ExprKind::Use(id) => last[ast[id].body],
                ExprKind::Sequence => operands.fold(NOTHING_READ, then),
                ExprKind::Choice => any,
                ExprKind::Repeat(count) if count.min > 0 => any,
                ExprKind::Tokens(_) | ExprKind::Json => 0,
                _ => any | NOTHING_READ,
            };
            has_changed |= std::mem::replace(&mut last[node], new) != new;
        }
    }
    Ok(())
}

/// What can come right before each node.
fn find_before(
    ast: &Ast,
    nodes: &[AstId],
    last: &PerNode<Loose>,
    budget: &mut Budget,
) -> Fallible<PerNode<Loose>> {
    let (mut before, mut has_changed) = (ast.table(0), true);
    while std::mem::take(&mut has_changed) {
        budget.spend(nodes.len() / 2)?;
        for &node in nodes.iter().rev().filter(|&&it| !ast.is_terminal(it)) {
            let mut earlier = match ast[node].kind {
                ExprKind::Use(_) | ExprKind::Sequence | ExprKind::Choice => before[node],
                ExprKind::Repeat(count) if count.max <= 1 => before[node],
                // Any operand may follow any other.
                _ => before[node] | last[node] & !NOTHING_READ,
            };
            for part in ast[node].operands.iter().copied().chain(ast.used(node).map(|it| it.body)) {
                has_changed |= earlier & !before[part] != 0;
                before[part] |= earlier;
                if matches!(ast[node].kind, ExprKind::Sequence) {
                    earlier = then(earlier, last[part]);
                }
            }
        }
    }
    Ok(before)
}
