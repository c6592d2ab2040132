//! Turns a checked tree into rules and terminals, from its start on.

mod lazy;
mod outside;
mod separated;
mod tokens;

use foldhash::HashMap;

use super::Context;
use super::ast::{Ast, Automaton, Kind, NodeId, PerNode, Role};
use super::fault::{At, Fallible};
use super::terminals::Terminals;
use crate::grammar::{Atom, Cfg, CfgBuilder, Expr, Lexing, Rule};
use crate::limits::Budget;
use crate::regex::{Regex, UNBOUNDED};

/// `inline` are the grammars of the source that were lowered before this one.
pub(super) fn lower<'a>(
    ast: &Ast<'a>,
    terminals: &mut Terminals,
    inline: &[Cfg],
    context: &mut Context<'a>,
    budget: &mut Budget,
) -> Fallible<Cfg> {
    let mut lowering = Lowering {
        ast,
        terminals,
        inline,
        builder: CfgBuilder::new(context.limits),
        lexing: context.lexing(),
        atoms: HashMap::default(),
        pending: Vec::new(),
        may_be_empty: None,
        lazy_units: HashMap::default(),
    };
    // All the grammars of a source share one budget.
    std::mem::swap(budget, &mut lowering.builder.solver.budget);
    lowering.add_outside_atoms(context)?;
    lowering.add_lazy_terminals(context)?;
    lowering.add_ignored(context)?;
    let start = lowering.atom(ast.root(), Part::Whole)?;
    while let Some((rule, node, part)) = lowering.pending.pop() {
        lowering.define(rule, node, part).at(ast[node].span)?;
    }
    lowering.builder.make_room_for_edges(lowering.builder.work_of_ignoring())?;
    std::mem::swap(budget, &mut lowering.builder.solver.budget);
    Ok(lowering.builder.finish(start))
}

/// Which matches of an expression are wanted. Separated items need to tell them apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Whole,
    Nonempty,
    /// Not just the empty text: the markers along the way are kept.
    Empty,
}

struct Lowering<'l, 'a> {
    ast: &'l Ast<'a>,
    terminals: &'l mut Terminals,
    inline: &'l [Cfg],
    builder: CfgBuilder,
    lexing: Lexing,
    atoms: HashMap<(NodeId, Part), Atom>,
    /// Rules that are in use and have no edges yet.
    pending: Vec<(Rule, NodeId, Part)>,
    /// Worked out for the first separated list.
    may_be_empty: Option<PerNode<bool>>,
    /// The lazy terminals that have priority, by their bodies.
    lazy_units: HashMap<NodeId, Atom>,
}

impl Lowering<'_, '_> {
    fn add_ignored(&mut self, context: &Context) -> Fallible<()> {
        self.builder.ignores_once = self.ast.ignores_once;
        for &node in &self.ast.ignored {
            // llguidance takes one that can be empty for its nonempty part.
            if self.language(node)?.is_nullable() && !context.is_llm_profile() {
                return Err(self.ast[node].span.invalid("an ignored terminal cannot be empty"));
            }
            let terminal = self.terminal(node, Part::Whole)?;
            self.builder.ignore(terminal);
        }
        Ok(())
    }

    /// `node` as one operand. If that takes a rule, the rule is defined later.
    #[inline(never)] // Kept out of the frames that nesting repeats.
    fn atom(&mut self, node: NodeId, part: Part) -> Fallible<Atom> {
        match part {
            Part::Nonempty if !self.may_be_empty(node) => {
                return self.atom(node, Part::Whole).inspect(|&it| self.builder.require_text(it));
            }
            Part::Empty if !self.may_be_empty(node) => return Ok(Atom::NOTHING),
            _ => {}
        }
        let node = self.ast.used(node).map_or(node, |used| match used.role {
            Role::Rule | Role::Child => used.body,
            _ => node,
        });
        if let Some(&known) = self.atoms.get(&(node, part)) {
            return Ok(known);
        }
        let atom = match self.ast[node].kind {
            _ if self.ast.is_terminal(node) => self.terminal(node, part).at(self.ast[node].span)?,
            Kind::Marker(_) if part == Part::Nonempty => Atom::NOTHING,
            Kind::Marker(id) => self.builder.marker(id),
            _ => {
                let rule = self.builder.rule();
                self.pending.push((rule, node, part));
                rule.into()
            }
        };
        self.atoms.insert((node, part), atom);
        Ok(atom)
    }

    fn terminal(&mut self, node: NodeId, part: Part) -> Fallible<Atom> {
        let body = self.ast.used(node).map_or(node, |used| used.body);
        if let Some(&unit) = self.lazy_units.get(&body) {
            return Ok(unit);
        }
        if let Some(&known) = self.atoms.get(&(body, part)) {
            return Ok(known);
        }
        let lexing =
            if matches!(self.ast[node].kind, Kind::Fused) { Lexing::Any } else { self.lexing };
        let atom = match (&self.ast[body].kind, part) {
            (Kind::Literal(bytes), Part::Whole) => self.builder.literal(bytes),
            (_, Part::Empty) if self.language(node)?.is_nullable() => Atom::EMPTY,
            (_, Part::Empty) => Atom::NOTHING,
            (_, Part::Nonempty) => {
                let language = self.language(node)?.minus(Regex::empty());
                self.builder.pattern(language, lexing)?
            }
            (_, Part::Whole) => {
                let language = self.language(node)?;
                self.builder.pattern(language, lexing)?
            }
        };
        self.atoms.insert((body, part), atom);
        Ok(atom)
    }

    fn language(&mut self, node: NodeId) -> Fallible<Regex> {
        let language = self.terminals.language(self.ast, node, &mut self.builder.solver.budget)?;
        Ok(language.into_bytes())
    }

    fn define(&mut self, rule: Rule, node: NodeId, part: Part) -> Fallible<()> {
        match (&self.ast[node].kind, part) {
            (Kind::Automaton(automaton), Part::Whole) => {
                self.define_automaton(rule, node, automaton)
            }
            (Kind::Separated { .. }, _) | (_, Part::Nonempty | Part::Empty) => {
                self.define_by_presence(rule, node, part)
            }
            _ => self.expr(node).map(|body| self.builder.define(rule, &body)),
        }
    }

    fn expr(&mut self, node: NodeId) -> Fallible<Expr> {
        self.builder.spend(1)?;
        let kind = &self.ast[node].kind;
        if !matches!(kind, Kind::Sequence | Kind::Choice | Kind::Repeat(_)) {
            return self.atom(node, Part::Whole).map(Expr::Atom);
        }
        let mut operands = Vec::with_capacity(self.ast[node].operands.len());
        for &operand in &self.ast[node].operands {
            operands.push(self.expr(operand)?);
        }
        Ok(match *kind {
            Kind::Repeat(count) => Expr::Repeat {
                body: operands.remove(0).into(),
                min: count.min,
                max: Some(count.max).filter(|&max| max != UNBOUNDED),
            },
            Kind::Sequence => Expr::Sequence(operands),
            _ => Expr::Choice(operands),
        })
    }

    fn define_automaton(
        &mut self,
        rule: Rule,
        node: NodeId,
        automaton: &Automaton,
    ) -> Fallible<()> {
        let states: Vec<_> = (0..automaton.states).map(|_| self.builder.state()).collect();
        self.builder.edge(rule.start, Atom::EMPTY, states[automaton.start]);
        for (&(from, to), &label) in automaton.edges.iter().zip(&self.ast[node].operands) {
            let label = self.atom(label, Part::Whole)?;
            self.builder.edge(states[from], label, states[to]);
        }
        for &state in &automaton.accepting {
            self.builder.edge(states[state], Atom::EMPTY, rule.end);
        }
        Ok(())
    }
}
