//! Turns a checked tree into rules and terminals, from its start on.

mod contextual;
mod lazy;
mod outside;
mod separated;
mod tokens;

use foldhash::{HashMap, HashSet};

use super::SourceContext;
use super::ast::{Ast, AstId, DefinitionKind, ExprKind, PerNode, WrittenAutomaton};
use super::fault::{At, Fallible};
use super::terminals::Terminals;
use crate::error::{Error, ErrorKind};
use crate::grammar::{Atom, Cfg, CfgBuilder, Contest, Expr, Lexing, Rule};
use crate::limits::Budget;
use crate::regex::{Regex, UNBOUNDED};

/// `inline` are the grammars of the source that were lowered before this one.
pub(super) fn lower<'a>(
    ast: &Ast<'a>,
    terminals: &mut Terminals,
    inline: &[Cfg],
    context: &mut SourceContext<'a>,
    budget: &mut Budget,
) -> Fallible<Cfg> {
    let mut lowering = AstLowering {
        ast,
        terminals,
        inline,
        builder: CfgBuilder::new(context.limits),
        lexing: context.lexing(),
        atoms: HashMap::default(),
        terminal_atoms: HashMap::default(),
        ignored: ast.ignored.iter().copied().collect(),
        pending: Vec::new(),
        may_be_empty: None,
        lazy_units: HashMap::default(),
    };
    // All the grammars of a source share one budget.
    std::mem::swap(budget, &mut lowering.builder.solver.budget);
    lowering.builder.gap_bound = context.gap_bound(ast);
    lowering.add_outside_atoms(context)?;
    let start = if lowering.lexing == Lexing::Contextual {
        lowering.contextually(context)?
    } else {
        lowering.add_lazy_terminals(context)?;
        lowering.add_ignored(context)?;
        lowering.atom(ast.root(), WantedMatches::Whole)?
    };
    while let Some((rule, node, part)) = lowering.pending.pop() {
        lowering.define(rule, node, part).at(ast[node].span)?;
    }
    lowering.builder.make_room_for_edges(lowering.builder.work_of_ignoring())?;
    std::mem::swap(budget, &mut lowering.builder.solver.budget);
    Ok(lowering.builder.finish(start))
}

/// Which matches of an expression are wanted. Separated items need to tell them apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum WantedMatches {
    Whole,
    Nonempty,
    /// Not just the empty text: the markers along the way are kept.
    Empty,
}

struct AstLowering<'l, 'a> {
    ast: &'l Ast<'a>,
    terminals: &'l mut Terminals,
    inline: &'l [Cfg],
    builder: CfgBuilder,
    lexing: Lexing,
    atoms: HashMap<(AstId, WantedMatches), Atom>,
    /// By their bodies.
    terminal_atoms: HashMap<(AstId, WantedMatches, Lexing), Atom>,
    ignored: HashSet<AstId>,
    /// Rules that are in use and have no edges yet.
    pending: Vec<(Rule, AstId, WantedMatches)>,
    /// Worked out for the first separated list.
    may_be_empty: Option<PerNode<bool>>,
    /// The lazy terminals that have priority, by their bodies.
    lazy_units: HashMap<AstId, Atom>,
}

impl AstLowering<'_, '_> {
    fn add_ignored(&mut self, context: &SourceContext) -> Fallible<()> {
        let mut ignored = Vec::new();
        for &node in &self.ast.ignored {
            // llguidance takes one that can be empty for its nonempty part.
            if self.language(node)?.is_nullable() && !context.is_llm_profile() {
                return Err(self.ast[node].span.invalid("an ignored terminal cannot be empty"));
            }
            ignored.push(self.terminal(node, WantedMatches::Whole)?);
        }
        let in_gaps = self.builder.gap_terminals(ignored.clone())?;
        let has_text = |terminals: &[Atom]| terminals.iter().any(|it| it.symbol().is_some());
        // With nothing to keep two words apart, they would be run together.
        if self.lexing == Lexing::Auto && has_text(&ignored) && !has_text(&in_gaps) {
            let message =
                r#"no ignored text is as short as max_ignored; raise it, or use lexing="longest""#;
            return Err(Error::new(ErrorKind::InvalidArgument, message).into());
        }
        in_gaps.into_iter().for_each(|it| self.builder.ignore(it));
        Ok(())
    }

    /// `node` as one operand. If that takes a rule, the rule is defined later.
    #[inline(never)] // Kept out of the call frames that nesting repeats.
    fn atom(&mut self, node: AstId, part: WantedMatches) -> Fallible<Atom> {
        match part {
            WantedMatches::Nonempty if !self.may_be_empty(node) => {
                return self
                    .atom(node, WantedMatches::Whole)
                    .inspect(|&it| self.builder.require_text(it));
            }
            WantedMatches::Empty if !self.may_be_empty(node) => return Ok(Atom::NOTHING),
            _ => {}
        }
        let node = self.ast.used(node).map_or(node, |used| match used.role {
            DefinitionKind::Rule | DefinitionKind::Child => used.body,
            _ => node,
        });
        if let Some(&known) = self.atoms.get(&(node, part)) {
            return Ok(known);
        }
        let atom = match self.ast[node].kind {
            _ if self.ast.is_terminal(node) => self.terminal(node, part).at(self.ast[node].span)?,
            ExprKind::Marker(_) if part == WantedMatches::Nonempty => Atom::NOTHING,
            ExprKind::Marker(id) => self.builder.marker(id),
            _ => {
                let rule = self.builder.rule();
                self.pending.push((rule, node, part));
                rule.into()
            }
        };
        self.atoms.insert((node, part), atom);
        Ok(atom)
    }

    fn terminal(&mut self, node: AstId, part: WantedMatches) -> Fallible<Atom> {
        let body = self.ast.used(node).map_or(node, |used| used.body);
        if let Some(&unit) = self.lazy_units.get(&body) {
            return Ok(unit);
        }
        let lexing = match self.lexing {
            _ if matches!(self.ast[node].kind, ExprKind::Fused) => Lexing::Any,
            // Ignored text is never required, so there is always a way through without it.
            Lexing::Auto if self.ignored.contains(&node) => Lexing::Longest,
            lexing => lexing,
        };
        if let Some(&known) = self.terminal_atoms.get(&(body, part, lexing)) {
            return Ok(known);
        }
        let atom = match (&self.ast[body].kind, part) {
            (ExprKind::Literal(bytes), WantedMatches::Whole) => self.builder.literal(bytes),
            (_, WantedMatches::Empty) if self.language(node)?.is_nullable() => Atom::EMPTY,
            (_, WantedMatches::Empty) => Atom::NOTHING,
            (_, WantedMatches::Nonempty) => {
                let language = self.language(node)?.minus(Regex::empty());
                self.builder.pattern(language, lexing)?
            }
            (_, WantedMatches::Whole) => {
                let budget = &mut self.builder.solver.budget;
                let language = self.terminals.language(self.ast, node, budget)?;
                match language.conditional_matches() {
                    Some(matches) => self.builder.contested(Contest::of(matches.into()), lexing)?,
                    None => self.builder.pattern(language.into_bytes(), lexing)?,
                }
            }
        };
        self.terminal_atoms.insert((body, part, lexing), atom);
        Ok(atom)
    }

    fn language(&mut self, node: AstId) -> Fallible<Regex> {
        let language = self.terminals.language(self.ast, node, &mut self.builder.solver.budget)?;
        Ok(language.into_bytes())
    }

    fn define(&mut self, rule: Rule, node: AstId, part: WantedMatches) -> Fallible<()> {
        match (&self.ast[node].kind, part) {
            (ExprKind::Automaton(automaton), WantedMatches::Whole) => {
                self.define_automaton(rule, node, automaton)
            }
            (ExprKind::Separated { .. }, _)
            | (_, WantedMatches::Nonempty | WantedMatches::Empty) => {
                self.define_by_presence(rule, node, part)
            }
            _ => self.expr(node).map(|body| self.builder.define(rule, &body)),
        }
    }

    fn expr(&mut self, node: AstId) -> Fallible<Expr> {
        self.builder.spend(1)?;
        let kind = &self.ast[node].kind;
        if !matches!(kind, ExprKind::Sequence | ExprKind::Choice | ExprKind::Repeat(_)) {
            return self.atom(node, WantedMatches::Whole).map(Expr::Atom);
        }
        let mut operands = Vec::with_capacity(self.ast[node].operands.len());
        for &operand in &self.ast[node].operands {
            operands.push(self.expr(operand)?);
        }
        Ok(match *kind {
            ExprKind::Repeat(count) => Expr::Repeat {
                body: operands.remove(0).into(),
                min: count.min,
                max: Some(count.max).filter(|&max| max != UNBOUNDED),
            },
            ExprKind::Sequence => Expr::Sequence(operands),
            _ => Expr::Choice(operands),
        })
    }

    fn define_automaton(
        &mut self,
        rule: Rule,
        node: AstId,
        automaton: &WrittenAutomaton,
    ) -> Fallible<()> {
        let states: Vec<_> = (0..automaton.states).map(|_| self.builder.state()).collect();
        self.builder.edge(rule.start, Atom::EMPTY, states[automaton.start]);
        for (&(from, to), &label) in automaton.edges.iter().zip(&self.ast[node].operands) {
            let label = self.atom(label, WantedMatches::Whole)?;
            self.builder.edge(states[from], label, states[to]);
        }
        for &state in &automaton.accepting {
            self.builder.edge(states[state], Atom::EMPTY, rule.end);
        }
        Ok(())
    }
}
