//! `lexing="contextual"`: the lexemes that Lark's LALR parser gets from its contextual lexer.
//!
//! That lexer tries, in a fixed order, the terminals for which the parser's state has an action. The first
//! that matches wins. So this module
//!
//! 1. writes the rules as Lark's plain [`productions`], over its ranked [`terminals`];
//! 2. builds their [`automaton`], whose states say which terminals are tried;
//! 3. makes [`copies`] of each rule for the states that it is read in, and merges those that are alike.
//!
//! In a copy, each terminal is a [`Contest`](crate::grammar::Contest) with the others that are tried
//! there, which the [`scanner`] works out.

mod automaton;
mod copies;
mod productions;
mod scanner;
mod set;
mod terminals;
mod written;

use foldhash::HashMap;

use copies::{CopiedSymbol as Copied, RuleCopies};
use productions::Productions;
use scanner::LarkLexer;
use terminals::TerminalSource;

use super::{AstLowering, WantedMatches};
use crate::error::{Error, ErrorKind};
use crate::formats::ast::{AstId, ExprKind};
use crate::formats::fault::{Fallible, Fault, Span};
use crate::formats::{Format, SourceContext};
use crate::grammar::{Atom, Rule, StateId};

impl AstLowering<'_, '_> {
    /// Lowers all the rules, with the ignored terminals. Returns the start.
    pub(super) fn contextually(&mut self, context: &SourceContext) -> Fallible<Atom> {
        if !matches!(context.format, Format::Lark(_)) {
            let message = r#"only Lark has lexing="contextual"; use "auto", "longest" or "any""#;
            return Err(Error::new(ErrorKind::InvalidArgument, message).into());
        }
        let is_lazy = |&node: &AstId| matches!(self.ast[node].kind, ExprKind::Lazy(_));
        if let Some(lazy) = self.ast.node_ids().find(is_lazy) {
            return Err(not_in_lark(self.ast[lazy].span));
        }
        let (ast, solver) = (self.ast, &mut self.builder.solver);
        let ranked =
            terminals::rank(TerminalSource { ast, text: context.source }, self.terminals, solver)?;
        let productions = Productions::of(ast, &ranked, &mut solver.budget)?;
        let automaton = automaton::build(&productions, &ranked, &mut solver.budget)?;
        let mut scanner = LarkLexer::new(&ranked, solver)?;
        let copies = copies::make(&productions, &automaton, &mut scanner, &mut self.builder)?;
        self.define_copies(&copies, &scanner)
    }

    fn define_copies(&mut self, copies: &RuleCopies, scanner: &LarkLexer) -> Fallible<Atom> {
        let (whole, mut rules) = (self.builder.rule(), HashMap::<usize, Rule>::default());
        let mut pending = vec![(whole, &copies.whole)];
        while let Some((rule, productions)) = pending.pop() {
            // Productions share the states of their common prefixes.
            let mut prefixes = HashMap::<(StateId, Copied), StateId>::default();
            for production in productions {
                self.builder.spend(1 + production.len())?;
                let mut at = rule.start;
                for &part in production {
                    at = *prefixes.entry((at, part)).or_insert_with(|| match part {
                        Copied::Rule(copy) => {
                            let callee = *rules.entry(copy).or_insert_with(|| {
                                let callee = self.builder.rule();
                                pending.push((callee, &copies.rules[copy]));
                                callee
                            });
                            self.builder.step(at, callee.into())
                        }
                        Copied::Terminal(choice) => {
                            let after = self.builder.state();
                            scanner
                                .atoms(choice)
                                .iter()
                                .for_each(|&it| self.builder.edge(at, it, after));
                            after
                        }
                        Copied::Outside(node) => {
                            self.builder.step(at, self.atoms[&(node, WantedMatches::Whole)])
                        }
                        Copied::Gap(choice) => {
                            let after = self.builder.state();
                            let gap = self.builder.gap(scanner.atoms(choice), after);
                            self.builder.edge(at, Atom::EMPTY, gap);
                            after
                        }
                    });
                }
                self.builder.edge(at, Atom::EMPTY, rule.end);
            }
        }
        Ok(whole.into())
    }
}

fn not_in_lark(span: Span) -> Fault {
    span.unsupported(
        "Lark has nothing like this, so it cannot be lexed contextually; use another lexing",
    )
}
