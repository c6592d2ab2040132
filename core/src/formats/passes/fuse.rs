//! Joins rule structure over single characters into terminals, which mask far faster.
//!
//! Longest match cannot lengthen a literal, or any terminal in which no word starts with another. A
//! regular expression over those therefore means just its set of texts, and so does one terminal
//! for that set that may end at any match. Ignored text is written into it before each lexeme.

use foldhash::HashMap;

use super::characters::Characters;
use super::fusion_facts::{FusionFacts, FusionTable};
use super::gap::{Gap, RegularGap};
use crate::formats::ast::{Ast, AstId, DefinitionKind, ExprKind, OperandIds, PerNode};
use crate::formats::fault::Fallible;
use crate::formats::language::Language;
use crate::limits::Budget;
use crate::regex::Regex;

/// The work of narrowing one range or alternative of a lexeme for each kind of ignored text.
const WORK_PER_GAP: usize = 2;

pub(super) fn fuse(
    ast: &mut Ast,
    characters: &Characters,
    fusion: FusionTable,
    gap: &Gap,
    budget: &mut Budget,
) -> Fallible<()> {
    let mut fusion = Fusion {
        is_visited: ast.table(false),
        pending: Vec::new(),
        spaced: HashMap::default(),
        spaced_lexemes: HashMap::default(),
        written_out: HashMap::default(),
        ast,
        characters,
        fusion,
        gap,
        budget,
    };
    // Fused terminals are made from the bodies as they were, so those are replaced last.
    let mut bodies = Vec::new();
    for rule in fusion.ast.definition_ids() {
        if fusion.ast[rule].role == DefinitionKind::Rule {
            bodies.push((rule, fusion.fused(fusion.ast[rule].body)?));
        }
    }
    while let Some(node) = fusion.pending.pop() {
        fusion.fuse_operands(node)?;
    }
    bodies.into_iter().for_each(|(rule, body)| ast[rule].body = body);
    Ok(())
}

struct Fusion<'f, 'a> {
    ast: &'f mut Ast<'a>,
    characters: &'f Characters,
    fusion: FusionTable,
    gap: &'f Gap,
    budget: &'f mut Budget,
    is_visited: PerNode<bool>,
    /// Nodes that cannot be fused whole, though parts of them might.
    pending: Vec<AstId>,
    /// Copies of nodes, with a gap before each lexeme.
    spaced: HashMap<AstId, AstId>,
    /// The same for single lexemes, by their language.
    spaced_lexemes: HashMap<Regex, AstId>,
    /// Where the names of rules lead.
    written_out: HashMap<AstId, AstId>,
}

impl Fusion<'_, '_> {
    /// What to put in the place of `node`.
    fn fused(&mut self, node: AstId) -> Fallible<AstId> {
        Ok(match self.fusion.of(self.ast, node) {
            _ if self.ast.is_terminal(node) => node,
            Some(facts) if facts.gains => self.terminal(node)?,
            Some(_) => node,
            None => self.searched(node),
        })
    }

    fn searched(&mut self, node: AstId) -> AstId {
        if !std::mem::replace(&mut self.is_visited[node], true) {
            self.pending.push(node);
        }
        node
    }

    fn fuse_operands(&mut self, node: AstId) -> Fallible<()> {
        let operands = std::mem::take(&mut self.ast[node].operands);
        self.ast[node].operands = match self.ast[node].kind {
            ExprKind::Sequence => self.fuse_runs(&operands)?,
            // An item's repetitions have separators between them, so only what it repeats can fuse.
            ExprKind::Separated { .. } => operands.iter().map(|&it| self.searched(it)).collect(),
            _ => operands.iter().map(|&it| self.fused(it)).collect::<Fallible<_>>()?,
        };
        Ok(())
    }

    /// Fuses each longest run of parts that can be.
    fn fuse_runs(&mut self, mut parts: &[AstId]) -> Fallible<OperandIds> {
        let mut fused = OperandIds::new();
        while !parts.is_empty() {
            let runs = parts.iter().scan(FusionFacts::EMPTY, |run, &part| {
                *run = run.then(self.fusion.of(self.ast, part)?)?;
                Some(*run)
            });
            let (last, facts) = runs.enumerate().last().unwrap_or((0, FusionFacts::EMPTY));
            let (run, rest) = parts.split_at(last + 1);
            if run.len() > 1 && facts.gains {
                let sequence = self.ast.join(ExprKind::Sequence, run);
                fused.push(self.terminal(sequence)?);
            } else {
                for &part in run {
                    fused.push(self.fused(part)?);
                }
            }
            parts = rest;
        }
        Ok(fused)
    }

    fn terminal(&mut self, node: AstId) -> Fallible<AstId> {
        let body = if let Gap::Regular(gap) = self.gap { self.spaced(node, gap)? } else { node };
        Ok(self.ast.node(ExprKind::Fused, [body], self.ast[node].span))
    }

    /// A copy of `node` with its rules written out, and `gap` before each lexeme.
    fn spaced(&mut self, node: AstId, gap: &RegularGap) -> Fallible<AstId> {
        let node = self.written_out(node)?;
        if let Some(&known) = self.spaced.get(&node) {
            return Ok(known);
        }
        let mut lexemes = Vec::from_iter(self.characters.lexeme(self.ast, node));
        let mut operands = OperandIds::new();
        if !self.ast.is_terminal(node) {
            let is_choice = matches!(self.ast[node].kind, ExprKind::Choice);
            for operand in self.ast[node].operands.clone() {
                let operand = self.written_out(operand)?;
                match self.characters.lexeme(self.ast, operand).filter(|_| is_choice) {
                    Some(lexeme) => lexemes.push(lexeme),
                    None => operands.push(self.spaced(operand, gap)?),
                }
            }
        }
        let copy = self.copy(node, operands, lexemes, gap)?;
        self.spaced.insert(node, copy);
        Ok(copy)
    }

    /// `node` with other operands. Alternatives that are single `lexemes` share one gap.
    #[inline(never)] // Kept out of the call frames that nesting repeats.
    fn copy(
        &mut self,
        node: AstId,
        mut operands: OperandIds,
        lexemes: Vec<Language>,
        gap: &RegularGap,
    ) -> Fallible<AstId> {
        let span = self.ast[node].span;
        if lexemes.is_empty() {
            return Ok(self.ast.node(self.ast[node].kind.clone(), operands, span));
        }
        self.budget.spend(WORK_PER_GAP * lexemes.iter().map(Language::breadth).sum::<usize>())?;
        let lexeme = Language::union(lexemes)?;
        let spaced = self.spaced_lexemes.entry(lexeme.term().clone());
        operands.push(*spaced.or_insert_with(|| gap.before(lexeme, self.ast, span)));
        Ok(self.ast.join(ExprKind::Choice, &operands))
    }

    /// The body of the rule that `node` names, through any chain of names, or else `node`.
    fn written_out(&mut self, mut node: AstId) -> Fallible<AstId> {
        let mut names = Vec::new();
        while let Some(rule) = self.ast.used(node).filter(|used| used.role == DefinitionKind::Rule)
        {
            names.push(node);
            node = self.written_out.get(&node).copied().unwrap_or(rule.body);
        }
        self.budget.spend(1 + names.len())?;
        self.written_out.extend(names.into_iter().map(|name| (name, node)));
        Ok(node)
    }
}
