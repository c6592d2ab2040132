//! Turns a rule that calls itself last, or first, into a loop, so that it can be fused.
//!
//! This is Arden's rule: `r = a r | b` is `a* b`, and `r = r a | b` is `b a*`. It holds even if `a`
//! and `b` call `r` too. The lexemes of every text stay as they were.

use super::MOST_OPTIONAL_WORK;
use super::characters::Characters;
use crate::formats::ast::{
    Ast, AstId, DefinitionId, DefinitionKind, ExprKind, OPTIONAL, OperandIds,
};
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
enum RecursiveEnd {
    First,
    Last,
}

/// Makes a loop of each rule whose calls of itself are all on one side.
pub(super) fn turn_into_loops(ast: &mut Ast, budget: &mut Budget) -> Fallible<()> {
    for rule in rules(ast) {
        let body = ast[rule].body;
        let calls = BodyCounts::of(ast, body, rule, budget).at(ast[body].span)?.calls;
        for side in [RecursiveEnd::Last, RecursiveEnd::First].into_iter().filter(|_| calls > 0) {
            let mut splitter = BodySplitter::new(ast, rule, side, 0);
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
    for (rule, side) in
        rules(ast).into_iter().flat_map(|it| [(it, RecursiveEnd::Last), (it, RecursiveEnd::First)])
    {
        if work > MOST_OPTIONAL_WORK {
            break;
        }
        let mut splitter = BodySplitter::new(ast, rule, side, MOST_RULES_ENTERED);
        let found = splitter.find_loop();
        work += splitter.work;
        let Some(RecursionAsLoop { step, body }) = found else { continue };
        let width = characters.width(ast, step);
        if width.is_wide() || width.starts_with_nearly_anything() {
            let before = BodyCounts::of(ast, ast[rule].body, rule, budget)?.nodes;
            let after = BodyCounts::of(ast, body, rule, budget)?.nodes;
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
    ast.definition_ids().filter(|&id| ast[id].role == DefinitionKind::Rule).collect()
}

/// What a body holds, where a shared node counts each time.
#[derive(Default)]
struct BodyCounts {
    nodes: usize,
    calls: usize,
}

impl BodyCounts {
    fn of(ast: &Ast, body: AstId, callee: DefinitionId, budget: &mut Budget) -> Fallible<Self> {
        let (mut census, mut pending) = (Self::default(), OperandIds::from_slice(&[body]));
        while let Some(node) = pending.pop() {
            budget.spend(1)?;
            census.nodes += 1;
            census.calls += usize::from(calls(ast, node, callee));
            pending.extend_from_slice(&ast[node].operands);
        }
        Ok(census)
    }
}

fn calls(ast: &Ast, node: AstId, rule: DefinitionId) -> bool {
    matches!(ast[node].kind, ExprKind::Use(used) if used == rule)
}

impl RecursiveEnd {
    /// The sequence with `outer` on this side of `others`.
    fn order(self, others: &[AstId], outer: AstId) -> Vec<AstId> {
        match self {
            Self::First => [&[outer], others].concat(),
            Self::Last => [others, &[outer]].concat(),
        }
    }
}

struct RecursionAsLoop {
    /// What is repeated.
    step: AstId,
    /// The rule's new body.
    body: AstId,
}

/// The alternatives of an expression.
#[derive(Default)]
struct SplitBody {
    /// Those with the call on one side, less that call.
    steps: Vec<AstId>,
    /// The others.
    ends: Vec<AstId>,
}

struct BodySplitter<'s, 'a> {
    ast: &'s mut Ast<'a>,
    rule: DefinitionId,
    side: RecursiveEnd,
    /// How many more times another rule may be searched.
    entries_left: usize,
    /// The other rules that are being searched.
    path: Vec<DefinitionId>,
    /// How many were found on that side.
    calls: usize,
    work: usize,
}

impl<'s, 'a> BodySplitter<'s, 'a> {
    fn new(
        ast: &'s mut Ast<'a>,
        rule: DefinitionId,
        side: RecursiveEnd,
        entries_left: usize,
    ) -> Self {
        Self { ast, rule, side, entries_left, path: Vec::new(), calls: 0, work: 0 }
    }

    fn find_loop(&mut self) -> Option<RecursionAsLoop> {
        let old = self.ast[self.rule].body;
        let SplitBody { mut steps, ends } = self.split(old, 0)?;
        let (span, ast) = (self.ast[old].span, &mut *self.ast);
        let end = (!ends.is_empty()).then(|| ast.join(ExprKind::Choice, &ends))?;
        // The rule is steps and an end, so as a step of its own it only adds that end.
        steps.iter_mut().filter(|step| calls(ast, **step, self.rule)).for_each(|step| *step = end);
        let step = ast.join(ExprKind::Choice, &steps);
        let repeated = ast.node(ExprKind::Repeat(Count::ANY), [step], span);
        Some(RecursionAsLoop {
            step,
            body: ast.node(ExprKind::Sequence, self.side.order(&[repeated], end), span),
        })
    }

    /// Returns `None` if no alternative is a step.
    fn split(&mut self, node: AstId, depth: usize) -> Option<SplitBody> {
        self.work += 1;
        let span = self.ast[node].span;
        match self.ast[node].kind {
            _ if depth > DEEPEST_CALL => None,
            ExprKind::Use(used) if used == self.rule => {
                self.calls += 1;
                Some(SplitBody { steps: vec![self.ast.empty(span)], ends: Vec::new() })
            }
            ExprKind::Use(used) => self.split_rule(used, depth),
            ExprKind::Choice => {
                let mut all = SplitBody::default();
                for alternative in self.ast[node].operands.clone() {
                    match self.split(alternative, depth + 1) {
                        Some(SplitBody { steps, ends }) => {
                            all.steps.extend(steps);
                            all.ends.extend(ends);
                        }
                        None => all.ends.push(alternative),
                    }
                }
                (!all.steps.is_empty()).then_some(all)
            }
            ExprKind::Repeat(OPTIONAL) => {
                let mut split = self.split(self.ast[node].operands[0], depth + 1)?;
                split.ends.push(self.ast.empty(span));
                Some(split)
            }
            ExprKind::Sequence => self.split_sequence(node, depth),
            _ => None,
        }
    }

    fn split_rule(&mut self, rule: DefinitionId, depth: usize) -> Option<SplitBody> {
        if self.ast[rule].role != DefinitionKind::Rule || self.path.contains(&rule) {
            return None;
        }
        self.entries_left = self.entries_left.checked_sub(1)?;
        self.path.push(rule);
        let split = self.split(self.ast[rule].body, depth + 1);
        self.path.pop();
        split
    }

    fn split_sequence(&mut self, node: AstId, depth: usize) -> Option<SplitBody> {
        let at = match self.side {
            RecursiveEnd::First => 0,
            RecursiveEnd::Last => self.ast[node].operands.len() - 1,
        };
        let mut split = self.split(self.ast[node].operands[at], depth + 1)?;
        let mut others = self.ast[node].operands.clone();
        others.remove(at);
        self.work += others.len();
        for group in [&mut split.steps, &mut split.ends] {
            if !group.is_empty() {
                let outer = self.ast.join(ExprKind::Choice, group);
                let is_empty =
                    matches!(&self.ast[outer].kind, ExprKind::Literal(it) if it.is_empty());
                *group = vec![match is_empty && !others.is_empty() {
                    true => self.ast.join(ExprKind::Sequence, &others),
                    false => self.ast.join(ExprKind::Sequence, &self.side.order(&others, outer)),
                }];
            }
        }
        Some(split)
    }
}
