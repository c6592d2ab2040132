//! Turns a rule that calls itself last, or first, into a loop, so that it can be fused.
//!
//! This is Arden's rule: `r = a r | b` is `a* b`, and `r = r a | b` is `b a*`. It holds even if `a`
//! and `b` call `r` too. The lexemes of every text stay as they were.

use super::MOST_OPTIONAL_WORK;
use super::characters::Characters;
use crate::formats::ast::{Ast, DefinitionId, Kind, NodeId, OPTIONAL, Operands, Role};
use crate::formats::fault::{At, Fallible};
use crate::limits::Budget;
use crate::regex::Count;

/// A call inside more operators and rules than this is not looked for.
const DEEPEST_CALL: usize = 12;
/// The most rules that are searched for the calls of one other.
const MOST_RULES_ENTERED: usize = 8;
/// The most nodes that those rules may add to its body. Each may hold copies of others.
const MOST_NODES_ADDED: usize = 500;

#[derive(Clone, Copy)]
enum Side {
    First,
    Last,
}

/// Makes a loop of each rule whose calls of itself are all on one side.
pub(super) fn turn_into_loops(ast: &mut Ast, budget: &mut Budget) -> Fallible<()> {
    for rule in rules(ast) {
        let body = ast[rule].body;
        let calls = Census::of(ast, body, rule, budget).at(ast[body].span)?.calls;
        for side in [Side::Last, Side::First].into_iter().filter(|_| calls > 0) {
            let mut splitter = Splitter::new(ast, rule, side, 0);
            if let Some(found) = splitter.find_loop().filter(|_| splitter.calls == calls) {
                ast[rule].body = found.body;
                break;
            }
        }
    }
    Ok(())
}

/// Makes loops of wide steps, even if other calls remain, or the steps pass through other rules.
pub(super) fn loop_over_characters(
    ast: &mut Ast,
    characters: &mut Characters,
    budget: &mut Budget,
) -> Fallible<()> {
    let mut work = 0;
    for (rule, side) in rules(ast).into_iter().flat_map(|it| [(it, Side::Last), (it, Side::First)])
    {
        if work > MOST_OPTIONAL_WORK {
            break;
        }
        let mut splitter = Splitter::new(ast, rule, side, MOST_RULES_ENTERED);
        let found = splitter.find_loop();
        work += splitter.work;
        let Some(Loop { step, body }) = found else { continue };
        let width = characters.width(ast, step);
        if width.is_wide() || width.starts_with_nearly_anything() {
            let before = Census::of(ast, ast[rule].body, rule, budget)?.nodes;
            let after = Census::of(ast, body, rule, budget)?.nodes;
            work += after;
            // The step and the end can each have a copy of one part.
            if after <= 2 * before + MOST_NODES_ADDED {
                ast[rule].body = body;
            }
        }
    }
    Ok(budget.spend(work)?)
}

fn rules(ast: &Ast) -> Vec<DefinitionId> {
    ast.definition_ids().filter(|&id| ast[id].role == Role::Rule).collect()
}

/// What a body holds, where a shared node counts each time.
#[derive(Default)]
struct Census {
    nodes: usize,
    calls: usize,
}

impl Census {
    fn of(ast: &Ast, body: NodeId, callee: DefinitionId, budget: &mut Budget) -> Fallible<Self> {
        let (mut census, mut pending) = (Self::default(), Operands::from_slice(&[body]));
        while let Some(node) = pending.pop() {
            budget.spend(1)?;
            census.nodes += 1;
            census.calls += usize::from(calls(ast, node, callee));
            pending.extend_from_slice(&ast[node].operands);
        }
        Ok(census)
    }
}

fn calls(ast: &Ast, node: NodeId, rule: DefinitionId) -> bool {
    matches!(ast[node].kind, Kind::Use(used) if used == rule)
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

struct Loop {
    /// What is repeated.
    step: NodeId,
    /// The rule's new body.
    body: NodeId,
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
    /// How many more times another rule may be searched.
    entries_left: usize,
    /// The other rules that are being searched.
    path: Vec<DefinitionId>,
    /// How many were found on that side.
    calls: usize,
    work: usize,
}

impl<'s, 'a> Splitter<'s, 'a> {
    fn new(ast: &'s mut Ast<'a>, rule: DefinitionId, side: Side, entries_left: usize) -> Self {
        Self { ast, rule, side, entries_left, path: Vec::new(), calls: 0, work: 0 }
    }

    fn find_loop(&mut self) -> Option<Loop> {
        let old = self.ast[self.rule].body;
        let Split { mut steps, ends } = self.split(old, 0)?;
        let (span, ast) = (self.ast[old].span, &mut *self.ast);
        let end = (!ends.is_empty()).then(|| ast.join(Kind::Choice, &ends))?;
        // The rule is steps and an end, so as a step of its own it only adds that end.
        steps.iter_mut().filter(|step| calls(ast, **step, self.rule)).for_each(|step| *step = end);
        let step = ast.join(Kind::Choice, &steps);
        let repeated = ast.node(Kind::Repeat(Count::ANY), [step], span);
        Some(Loop { step, body: ast.node(Kind::Sequence, self.side.order(&[repeated], end), span) })
    }

    /// Returns `None` if no alternative is a step.
    fn split(&mut self, node: NodeId, depth: usize) -> Option<Split> {
        self.work += 1;
        let span = self.ast[node].span;
        match self.ast[node].kind {
            _ if depth > DEEPEST_CALL => None,
            Kind::Use(used) if used == self.rule => {
                self.calls += 1;
                Some(Split { steps: vec![self.ast.empty(span)], ends: Vec::new() })
            }
            Kind::Use(used) => self.split_rule(used, depth),
            Kind::Choice => {
                let mut all = Split::default();
                for alternative in self.ast[node].operands.clone() {
                    match self.split(alternative, depth + 1) {
                        Some(Split { steps, ends }) => {
                            all.steps.extend(steps);
                            all.ends.extend(ends);
                        }
                        None => all.ends.push(alternative),
                    }
                }
                (!all.steps.is_empty()).then_some(all)
            }
            Kind::Repeat(OPTIONAL) => {
                let mut split = self.split(self.ast[node].operands[0], depth + 1)?;
                split.ends.push(self.ast.empty(span));
                Some(split)
            }
            Kind::Sequence => self.split_sequence(node, depth),
            _ => None,
        }
    }

    fn split_rule(&mut self, rule: DefinitionId, depth: usize) -> Option<Split> {
        if self.ast[rule].role != Role::Rule || self.path.contains(&rule) {
            return None;
        }
        self.entries_left = self.entries_left.checked_sub(1)?;
        self.path.push(rule);
        let split = self.split(self.ast[rule].body, depth + 1);
        self.path.pop();
        split
    }

    fn split_sequence(&mut self, node: NodeId, depth: usize) -> Option<Split> {
        let at = match self.side {
            Side::First => 0,
            Side::Last => self.ast[node].operands.len() - 1,
        };
        let mut split = self.split(self.ast[node].operands[at], depth + 1)?;
        let mut others = self.ast[node].operands.clone();
        others.remove(at);
        self.work += others.len();
        for group in [&mut split.steps, &mut split.ends] {
            if !group.is_empty() {
                let outer = self.ast.join(Kind::Choice, group);
                let is_empty = matches!(&self.ast[outer].kind, Kind::Literal(it) if it.is_empty());
                *group = vec![match is_empty && !others.is_empty() {
                    true => self.ast.join(Kind::Sequence, &others),
                    false => self.ast.join(Kind::Sequence, &self.side.order(&others, outer)),
                }];
            }
        }
        Some(split)
    }
}
