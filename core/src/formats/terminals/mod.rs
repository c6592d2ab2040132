//! The languages of a tree's terminals. Each is built once, and only if a rule needs it.

use foldhash::HashMap;

use super::ast::{Ast, AstId, DefinitionId, ExprKind};
use super::fault::{At, Fallible, Span};
use super::language::Language;
use crate::lexer::Solver;
use crate::limits::{Budget, Limits};
use crate::pattern::Preference;
use crate::regex::{Class, Regex};
use crate::util::Metered;

/// A choice of this many strings is a list of words, whose derivatives do not look at each.
const MANY_WORDS: usize = 16;

pub(super) struct Terminals {
    built: Metered<HashMap<AstId, Language>>,
    /// Those that stand as whole terminals, by their bodies.
    settled: Metered<HashMap<AstId, Language>>,
    solver: Solver,
    uses: HashMap<DefinitionId, usize>,
    prefers: Preference,
    /// The whole terminals that end with a lazy quantifier, which is seldom meant.
    pub ending_lazily: Vec<Span>,
}

impl Terminals {
    pub fn new(ast: &Ast, prefers: Preference, limits: &Limits) -> Self {
        let mut uses = HashMap::default();
        for node in ast.node_ids() {
            if let ExprKind::Use(id) = ast[node].kind {
                *uses.entry(id).or_default() += 1;
            }
        }
        let solver = Solver::new(limits.compile_budget());
        Self {
            built: Metered::default(),
            settled: Metered::default(),
            solver,
            uses,
            prefers,
            ending_lazily: Vec::new(),
        }
    }

    /// The language of `terminal`, which must be regular and not recursive.
    pub fn language(
        &mut self,
        ast: &Ast,
        terminal: AstId,
        budget: &mut Budget,
    ) -> Fallible<Language> {
        let body = ast.used(terminal).map_or(terminal, |used| used.body);
        if !self.settled.contains_key(&body) {
            self.build(ast, body, budget)?;
            let settled =
                self.built[&body].clone().settled(self.prefers, budget).at(ast[body].span)?;
            self.settled.insert(body, settled);
            self.ending_lazily.extend(self.built[&body].ends_lazily().then_some(ast[body].span));
        }
        let settled = self.settled[&body].clone();
        if self.built[&body].is_unsettled() && self.can_fuse(&settled) {
            // A rule uses it as a whole terminal, which it stays if that rule is fused.
            self.built.insert(terminal, settled.clone());
        }
        Ok(settled)
    }

    fn can_fuse(&self, terminal: &Language) -> bool {
        self.prefers != Preference::Always && !terminal.looks_outside()
    }

    /// The [width](Language::width) of a terminal whose language has been asked for.
    pub fn width(&self, ast: &Ast, terminal: AstId) -> u64 {
        self.built[&ast.used(terminal).map_or(terminal, |used| used.body)].width()
    }

    /// Whether a word of `whole` starts with a word of `part`, and then a character of `next`.
    pub fn can_lengthen(&mut self, whole: &Regex, part: &Regex, next: &Class) -> Fallible<bool> {
        let longer = Regex::sequence([part.clone(), Regex::class(next.clone()), Regex::any_text()]);
        self.is_inhabited(&longer.and(whole.clone()))
    }

    pub fn is_inhabited(&mut self, term: &Regex) -> Fallible<bool> {
        Ok(self.solver.is_inhabited(term)?)
    }

    /// Builds `root` after its operands, however long their chain.
    fn build(&mut self, ast: &Ast, root: AstId, budget: &mut Budget) -> Fallible<()> {
        let mut pending = vec![(root, None)];
        while let Some((node, operands)) = pending.pop() {
            match operands {
                _ if self.built.contains_key(&node) => {}
                None => {
                    let operands = SortedOperands::of(ast, self.flattened(ast, node), node);
                    let needed: Vec<_> = operands.nodes.iter().map(|&it| (it, None)).collect();
                    pending.push((node, Some(operands)));
                    pending.extend(needed);
                }
                Some(operands) => {
                    let language = self.combine(ast, node, operands, budget).at(ast[node].span)?;
                    self.built.insert(node, language);
                }
            }
        }
        Ok(())
    }

    /// The operands of `node`. A sequence or choice takes in those of the same operator that
    /// nothing else uses, so that a long chain of names makes one flat term, in linear time.
    fn flattened(&self, ast: &Ast, node: AstId) -> Vec<AstId> {
        let is_same_operator = |other: AstId| {
            let kinds = (&ast[node].kind, &ast[other].kind);
            matches!(
                kinds,
                (ExprKind::Sequence, ExprKind::Sequence) | (ExprKind::Choice, ExprKind::Choice)
            )
        };
        let mut flat: Vec<_> = ast.used(node).map(|used| used.body).into_iter().collect();
        let mut pending: Vec<_> = ast[node].operands.iter().rev().copied().collect();
        while let Some(operand) = pending.pop() {
            match ast[operand].kind {
                ExprKind::Use(_) if self.built.contains_key(&operand) => flat.push(operand),
                ExprKind::Use(id) if self.uses[&id] == 1 && is_same_operator(ast[id].body) => {
                    pending.extend(ast[ast[id].body].operands.iter().rev());
                }
                _ => flat.push(operand),
            }
        }
        flat
    }

    fn combine(
        &self,
        ast: &Ast,
        node: AstId,
        SortedOperands { nodes, words }: SortedOperands,
        budget: &mut Budget,
    ) -> Fallible<Language> {
        let mut operands: Vec<_> = nodes.iter().map(|it| self.built[it].clone()).collect();
        operands.extend((!words.is_empty()).then(|| Language::one_of(words.iter().copied())));
        budget.spend(1 + operands.len())?;
        budget.ensure_room(operands.len() * Regex::BYTES)?;
        // These are the operators that a regex has too. All others work on sets.
        let kind = &ast[node].kind;
        if !matches!(
            kind,
            ExprKind::Use(_) | ExprKind::Sequence | ExprKind::Choice | ExprKind::Repeat(_)
        ) {
            operands = operands.iter().map(|it| it.as_set(budget)).collect::<Fallible<_>>()?;
        } else if self.prefers == Preference::Always && !matches!(kind, ExprKind::Use(_)) {
            operands = operands.into_iter().map(Language::in_order).collect();
        }
        if matches!(
            ast[node].kind,
            ExprKind::Choice | ExprKind::Intersection | ExprKind::Difference
        ) {
            budget.spend(operands.iter().map(Language::breadth).sum())?;
        }
        match &ast[node].kind {
            ExprKind::Literal(bytes) => {
                budget.ensure_room(Language::bytes_of_literal(bytes))?;
                Ok(Language::literal(bytes))
            }
            ExprKind::Pattern(language) => Ok(language.clone()),
            ExprKind::Use(_) | ExprKind::Fused | ExprKind::Lazy(_) => Ok(operands.remove(0)),
            ExprKind::Sequence => Language::sequence(operands),
            ExprKind::Choice => Language::union(operands),
            ExprKind::Intersection => Language::intersection(operands),
            ExprKind::Difference => Language::difference(operands),
            ExprKind::Shortest => operands.remove(0).shortest(),
            ExprKind::EndingFrom(length) => operands.remove(0).ending_from(*length),
            ExprKind::Repeat(count) => operands.remove(0).repeat(*count),
            ExprKind::Automaton(automaton) => Language::of_automaton(automaton, operands, budget),
            ExprKind::Declared(name) => Err(ast[node].span.unsupported(format!(
                "{name} is used, but is only declared, so no text can be given for it; define it \
                 with %override, or remove the alternatives that use it"
            ))),
            _ => unreachable!("terminals were checked to be regular"),
        }
    }
}

/// The operands of a node, with the strings of a long choice set apart.
struct SortedOperands<'a> {
    nodes: Vec<AstId>,
    words: Vec<&'a str>,
}

impl<'a> SortedOperands<'a> {
    fn of(ast: &'a Ast, mut nodes: Vec<AstId>, parent: AstId) -> Self {
        // Single characters are better off as a class.
        let word = |&node: &AstId| match (&ast[parent].kind, &ast[node].kind) {
            (ExprKind::Choice, ExprKind::Literal(bytes)) => {
                str::from_utf8(bytes).ok().filter(|text| text.chars().nth(1).is_some())
            }
            _ => None,
        };
        let words: Vec<_> = nodes.iter().filter_map(word).collect();
        if words.len() < MANY_WORDS {
            return Self { nodes, words: Vec::new() };
        }
        nodes.retain(|node| word(node).is_none());
        Self { nodes, words }
    }
}
