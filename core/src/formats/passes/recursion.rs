//! Turns a rule that calls itself only last, or only first, into a loop, so that it can be fused.
//!
//! This is Arden's rule: `r = a r | b` is `a* b`, and `r = r a | b` is `b a*`. The lexemes of every
//! text stay as they were.

use crate::formats::ast::{Ast, DefinitionId, Kind, NodeId, OPTIONAL, Operands, Role};
use crate::formats::fault::{At, Fallible};
use crate::limits::Budget;
use crate::regex::Count;

/// A call inside more operators than this is not looked for.
const DEEPEST_CALL: usize = 8;

#[derive(Clone, Copy)]
enum Side {
    First,
    Last,
}

pub(super) fn turn_into_loops(ast: &mut Ast, budget: &mut Budget) -> Fallible<()> {
    for rule in ast.definition_ids() {
        if ast[rule].role != Role::Rule {
            continue;
        }
        let (body, span) = (ast[rule].body, ast[ast[rule].body].span);
        let calls = count_calls(ast, rule, budget).at(span)?;
        for side in [Side::Last, Side::First].into_iter().filter(|_| calls > 0) {
            let mut splitter = Splitter { ast, rule, side, calls: 0 };
            let Split { steps, ends } = splitter.split(body, 0);
            if splitter.calls == calls && !ends.is_empty() {
                let (step, end) = (ast.join(Kind::Choice, &steps), ast.join(Kind::Choice, &ends));
                let repeated = ast.node(Kind::Repeat(Count::ANY), [step], span);
                ast[rule].body = ast.node(Kind::Sequence, side.order(&[repeated], end), span);
                break;
            }
        }
    }
    Ok(())
}

fn count_calls(ast: &Ast, rule: DefinitionId, budget: &mut Budget) -> Fallible<usize> {
    let (mut calls, mut pending) = (0, Operands::from_slice(&[ast[rule].body]));
    while let Some(node) = pending.pop() {
        budget.spend(1)?;
        calls += usize::from(matches!(ast[node].kind, Kind::Use(used) if used == rule));
        pending.extend_from_slice(&ast[node].operands);
    }
    Ok(calls)
}

impl Side {
    /// The sequence with `outer` on this side of `others`.
    fn order(self, others: &[NodeId], outer: NodeId) -> Vec<NodeId> {
        match self {
            Self::First => [&[outer], others].concat(),
            Self::Last => [others, &[outer]].concat(),
        }
    }
}

/// The alternatives of an expression.
#[derive(Default)]
struct Split {
    /// Those with the call on one side, less that call.
    steps: Vec<NodeId>,
    /// The others.
    ends: Vec<NodeId>,
}

struct Splitter<'s, 'a> {
    ast: &'s mut Ast<'a>,
    rule: DefinitionId,
    side: Side,
    /// How many were found on that side.
    calls: usize,
}

impl Splitter<'_, '_> {
    fn split(&mut self, node: NodeId, depth: usize) -> Split {
        let (operands, span) = (self.ast[node].operands.clone(), self.ast[node].span);
        let mut split = Split::default();
        match self.ast[node].kind {
            _ if depth > DEEPEST_CALL => {}
            Kind::Use(used) if used == self.rule => {
                self.calls += 1;
                split.steps.push(self.ast.empty(span));
            }
            Kind::Choice => {
                for alternative in operands {
                    let Split { steps, ends } = self.split(alternative, depth + 1);
                    split.steps.extend(steps);
                    split.ends.extend(ends);
                }
            }
            Kind::Repeat(OPTIONAL) => {
                split = self.split(operands[0], depth + 1);
                split.ends.push(self.ast.empty(span));
            }
            Kind::Sequence => {
                let (&outer, others) = match self.side {
                    Side::First => operands.split_first(),
                    Side::Last => operands.split_last(),
                }
                .expect("a sequence has parts");
                split = self.split(outer, depth + 1);
                for group in [&mut split.steps, &mut split.ends] {
                    if !group.is_empty() {
                        let outer = self.ast.join(Kind::Choice, group);
                        let parts = self.side.order(others, outer);
                        *group = vec![self.ast.node(Kind::Sequence, parts, span)];
                    }
                }
            }
            _ => {}
        }
        if split.steps.is_empty() { Split { ends: vec![node], ..split } } else { split }
    }
}
