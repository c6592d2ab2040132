//! Takes the characters out of a loop that cannot be fused whole, so that runs of them can be.
//!
//! In `(/[^()]/ | "(" text ")")*` the parser would read each character of each token. With `run`
//! for `/[^()]/+` and `other` for the rest, the loop becomes `run? (other run?)*`. No run follows
//! another, so a mask scans each token once.

use super::MOST_OPTIONAL_WORK;
use super::characters::Characters;
use super::fusion_facts::FusionTable;
use super::gap::Gap;
use crate::formats::ast::{
    Ast, AstId, DefinitionId, DefinitionKind, ExprKind, OPTIONAL, OperandIds, WrittenAutomaton,
};
use crate::formats::fault::{Fallible, Span};
use crate::limits::Budget;
use crate::regex::{Count, UNBOUNDED};

const ONE_OR_MORE: Count = Count { min: 1, max: UNBOUNDED };
/// The most operators and rules that one loop is taken apart through, and the most parts of a
/// sequence among them. Each can add copies of what stands beside it.
const MOST_OPENED: usize = 32;
const MOST_PARTS: usize = 8;

pub(super) fn separate_runs(
    ast: &mut Ast,
    characters: &mut Characters,
    fusion: &mut FusionTable,
    gap: &Gap,
    budget: &mut Budget,
) -> Fallible<()> {
    let mut loops = Loops { ast, characters, fusion, gap, path: Vec::new(), opened: 0, work: 0 };
    for node in loops.ast.reachable() {
        loops.join_first_rounds(node);
    }
    // One loop may be taken apart through another, so none is replaced before all are planned.
    let mut replacements = Vec::new();
    for node in loops.candidates() {
        if loops.work <= MOST_OPTIONAL_WORK {
            replacements.extend(loops.separated(node).map(|replacement| (node, replacement)));
        }
    }
    budget.spend(loops.work)?;
    for (node, replacement) in replacements {
        ast[node] = ast[replacement].clone();
    }
    Ok(())
}

struct Loops<'l, 'a> {
    ast: &'l mut Ast<'a>,
    characters: &'l mut Characters,
    fusion: &'l mut FusionTable,
    gap: &'l Gap,
    /// The rules that are being taken apart.
    path: Vec<DefinitionId>,
    /// The operators and rules opened for the loop in hand.
    opened: usize,
    work: usize,
}

/// One terminal for any number of rounds.
struct FusedRun {
    node: AstId,
    /// If not, ignored text ends it, and the automaton reads that before the next run.
    holds_gaps: bool,
}

/// The alternatives of an expression.
#[derive(Default)]
struct LoopAlternatives {
    fusable: Vec<AstId>,
    others: Vec<AstId>,
    has_empty: bool,
}

/// Where an expression stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// It is a whole round of the loop, so a repeat of it adds nothing.
    Round,
    InSequence,
}

impl Loops<'_, '_> {
    /// Turns `x x*` and `x* x` into `x+`, so that no `x` is left outside the loop.
    fn join_first_rounds(&mut self, node: AstId) {
        if !matches!(self.ast[node].kind, ExprKind::Sequence) || self.is_fusable(node) {
            return;
        }
        let mut joined = OperandIds::new();
        for part in self.ast[node].operands.clone() {
            let round = joined.last().and_then(|&earlier| {
                self.round_of(earlier, part).or_else(|| self.round_of(part, earlier))
            });
            if let Some(round) = round {
                joined.pop();
                joined.push(self.ast.node(
                    ExprKind::Repeat(ONE_OR_MORE),
                    [round],
                    self.ast[part].span,
                ));
            } else {
                joined.push(part);
            }
        }
        self.ast[node].operands = joined;
    }

    /// `round`, if it is wide and `star` is any number of it.
    fn round_of(&mut self, star: AstId, round: AstId) -> Option<AstId> {
        let ExprKind::Repeat(Count::ANY) = self.ast[star].kind else { return None };
        let is_wide = self.characters.width(self.ast, round).is_wide();
        (is_wide && self.are_alike(self.ast[star].operands[0], round)).then_some(round)
    }

    /// If so, the two are the same expression.
    fn are_alike(&mut self, a: AstId, b: AstId) -> bool {
        let mut pending = vec![(a, b)];
        while let Some((a, b)) = pending.pop() {
            self.work += 1;
            let (ours, theirs) = (&self.ast[a], &self.ast[b]);
            let is_same_kind = match (&ours.kind, &theirs.kind) {
                _ if a == b => continue,
                (ExprKind::Literal(a), ExprKind::Literal(b)) => a == b,
                (ExprKind::Pattern(_), ExprKind::Pattern(_)) => {
                    let term = |it| self.characters.rigid(it).and_then(|it| it.over_scalars());
                    term(a).is_some() && term(a) == term(b)
                }
                (ExprKind::Use(a), ExprKind::Use(b)) => a == b,
                (ExprKind::Repeat(a), ExprKind::Repeat(b)) => a == b,
                (ExprKind::Sequence, ExprKind::Sequence) | (ExprKind::Choice, ExprKind::Choice) => {
                    true
                }
                _ => false,
            };
            let may_be_alike = is_same_kind && ours.operands.len() == theirs.operands.len();
            if !may_be_alike || self.work > MOST_OPTIONAL_WORK {
                return false;
            }
            pending.extend(ours.operands.iter().copied().zip(theirs.operands.iter().copied()));
        }
        true
    }

    /// The endless loops over wide rounds that cannot be fused.
    fn candidates(&mut self) -> Vec<AstId> {
        let mut nodes = self.ast.reachable();
        // The items of a separated list look like loops, but have separators between their rounds.
        let mut is_item = self.ast.table(false);
        for &node in &nodes {
            if matches!(self.ast[node].kind, ExprKind::Separated { .. }) {
                self.ast[node].operands[1..].iter().for_each(|&item| is_item[item] = true);
            }
        }
        nodes.retain(|&node| {
            matches!(self.ast[node].kind, ExprKind::Repeat(Count::ANY | ONE_OR_MORE))
                && !is_item[node]
                && !self.is_fusable(node)
                && self.characters.width(self.ast, node).is_wide()
        });
        nodes
    }

    /// An automaton for the loop at `node`, if it has wide runs.
    fn separated(&mut self, node: AstId) -> Option<AstId> {
        const START: usize = 0;
        const AFTER_RUN: usize = 1;
        const AFTER_OTHER: usize = 2;
        const AFTER_IGNORED: usize = 3;

        self.opened = 0;
        let span = self.ast[node].span;
        let LoopAlternatives { fusable, others, has_empty } = self.split(node, Standing::Round);
        let round = self.choice(&fusable)?;
        let FusedRun { node: run, holds_gaps } = self.run_of(round, span)?;
        let mut edges = vec![(START, run, AFTER_RUN), (AFTER_OTHER, run, AFTER_RUN)];
        if let Some(other) = self.choice(&others) {
            edges.extend([START, AFTER_RUN, AFTER_OTHER].map(|from| (from, other, AFTER_OTHER)));
        }
        if !holds_gaps {
            edges.extend(self.ast.ignored.iter().map(|&it| (AFTER_RUN, it, AFTER_IGNORED)));
            edges.push((AFTER_IGNORED, run, AFTER_RUN));
        }
        self.work += edges.len();
        let automaton = WrittenAutomaton {
            states: AFTER_IGNORED + 1,
            start: START,
            accepting: [AFTER_RUN, AFTER_OTHER]
                .into_iter()
                .chain(has_empty.then_some(START))
                .collect(),
            edges: edges.iter().map(|&(from, _, to)| (from, to)).collect(),
        };
        let labels = edges.iter().map(|&(_, label, _)| label);
        Some(self.ast.node(ExprKind::Automaton(automaton.into()), labels, span))
    }

    /// One or more of `round`, if that is wide and can be one terminal.
    fn run_of(&mut self, round: AstId, span: Span) -> Option<FusedRun> {
        if !self.characters.width(self.ast, round).is_wide() || !self.is_fusable(round) {
            return None;
        }
        let is_irregular = matches!(self.gap, Gap::Irregular);
        let node = self.ast.node(ExprKind::Repeat(ONE_OR_MORE), [round], span);
        if !is_irregular && self.is_fusable(node) {
            return Some(FusedRun { node, holds_gaps: true });
        }
        (is_irregular || self.characters.rigid(round).is_some()).then(|| FusedRun {
            node: self.ast.node(ExprKind::Fused, [node], span),
            holds_gaps: false,
        })
    }

    fn split(&mut self, node: AstId, standing: Standing) -> LoopAlternatives {
        self.work += 1;
        let width = self.characters.width(self.ast, node);
        let belongs_in_run = standing == Standing::InSequence || width.characters > 0;
        // Between empty runs, ignored text would count as a round.
        let is_safe = !width.nullable || !matches!(self.gap, Gap::Irregular);
        if matches!(&self.ast[node].kind, ExprKind::Literal(bytes) if bytes.is_empty()) {
            return LoopAlternatives { has_empty: true, ..LoopAlternatives::default() };
        }
        if belongs_in_run && is_safe && self.is_fusable(node) {
            return LoopAlternatives { fusable: vec![node], ..LoopAlternatives::default() };
        }
        let is_worth_opening = (width.is_wide() || width.nullable) && self.opened < MOST_OPENED;
        let opened = if is_worth_opening { self.open(node, standing) } else { None };
        let whole = || LoopAlternatives { others: vec![node], ..LoopAlternatives::default() };
        opened.filter(|it| it.has_empty || !it.fusable.is_empty()).unwrap_or_else(whole)
    }

    fn open(&mut self, node: AstId, standing: Standing) -> Option<LoopAlternatives> {
        self.opened += 1;
        let operands = self.ast[node].operands.clone();
        match self.ast[node].kind {
            ExprKind::Use(rule)
                if self.ast[rule].role == DefinitionKind::Rule && !self.path.contains(&rule) =>
            {
                self.path.push(rule);
                let alternatives = self.split(self.ast[rule].body, standing);
                self.path.pop();
                Some(alternatives)
            }
            ExprKind::Choice => {
                let mut all = LoopAlternatives::default();
                for alternative in operands {
                    let LoopAlternatives { fusable, others, has_empty } =
                        self.split(alternative, standing);
                    all.fusable.extend(fusable);
                    all.others.extend(others);
                    all.has_empty |= has_empty;
                }
                Some(all)
            }
            ExprKind::Repeat(count) => self.open_repeat(node, count, standing),
            ExprKind::Sequence if operands.len() == 1 => Some(self.split(operands[0], standing)),
            ExprKind::Sequence if operands.len() <= MOST_PARTS => self.open_sequence(&operands),
            _ => None,
        }
    }

    fn open_repeat(
        &mut self,
        node: AstId,
        count: Count,
        standing: Standing,
    ) -> Option<LoopAlternatives> {
        let (body, span) = (self.ast[node].operands[0], self.ast[node].span);
        if count == OPTIONAL || standing == Standing::Round && count.min <= 1 && count.max >= 1 {
            let alternatives = self.split(body, standing);
            let has_empty = alternatives.has_empty || count.min == 0;
            return Some(LoopAlternatives { has_empty, ..alternatives });
        }
        // A wide loop stays whole, since its own runs are taken out of it.
        if count.min > 0 || count.max == 0 || self.characters.width(self.ast, body).is_wide() {
            return None;
        }
        let some = self.ast.node(ExprKind::Repeat(Count { min: 1, ..count }), [body], span);
        Some(LoopAlternatives { fusable: Vec::new(), others: vec![some], has_empty: true })
    }

    /// A match of `parts` is fusable throughout, or has a first part that is not.
    fn open_sequence(&mut self, parts: &[AstId]) -> Option<LoopAlternatives> {
        let (mut fusable_parts, mut others) = (Vec::new(), Vec::new());
        for (index, &part) in parts.iter().enumerate() {
            let mut ways = self.split(part, Standing::InSequence);
            if let Some(other) = self.choice(&ways.others) {
                let rest = [&fusable_parts[..], &[other], &parts[index + 1..]].concat();
                others.push(self.ast.join(ExprKind::Sequence, &rest));
            }
            if ways.has_empty {
                ways.fusable.push(self.ast.empty(self.ast[part].span));
            }
            fusable_parts.push(self.choice(&ways.fusable)?);
        }
        let sequence = self.ast.join(ExprKind::Sequence, &fusable_parts);
        let is_safe = !matches!(self.gap, Gap::Irregular) && self.is_fusable(sequence);
        is_safe.then(|| LoopAlternatives { fusable: vec![sequence], others, has_empty: false })
    }

    fn choice(&mut self, alternatives: &[AstId]) -> Option<AstId> {
        (!alternatives.is_empty()).then(|| self.ast.join(ExprKind::Choice, alternatives))
    }

    fn is_fusable(&mut self, node: AstId) -> bool {
        self.fusion.of(self.ast, node).is_some()
    }
}
