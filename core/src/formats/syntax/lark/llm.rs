//! The atoms that the `llm` profile adds to Lark: tokens, markers, slots and child grammars.

use super::library::LibraryGrammar;
use super::{LarkParser, set_start};
use crate::formats::ast::{Ast, AstId, ExprKind, TokenIds};
use crate::formats::fault::{Fallible, Span};
use crate::grammar::{Claim, SlotKind};

impl<'a> LarkParser<'a, '_> {
    pub(super) fn require_llm_profile(&self, span: Span) -> Fallible<()> {
        if self.is_llm { Ok(()) } else { Err(span.syntax("this syntax needs the llm profile")) }
    }

    pub(super) fn llm_atom(&mut self) -> Fallible<AstId> {
        let start = self.cursor.offset();
        self.require_llm_profile(self.cursor.here())?;
        let kind = if self.cursor.eat("%") {
            return self.directive(start);
        } else if self.cursor.sees("<") {
            self.tokens()?
        } else if let Some(id) = self.cursor.numbered_atom("@token(")? {
            ExprKind::tokens(TokenIds::Listed(vec![id..=id]), false, Claim::Wins)
        } else if let Some(id) = self.cursor.numbered_atom("@mark(")? {
            ExprKind::Marker(id)
        } else {
            return self.reference(start);
        };
        Ok(self.ast.leaf(kind, self.cursor.since(start)))
    }

    fn tokens(&mut self) -> Fallible<ExprKind<'a>> {
        let (ids, is_negated) = if !self.cursor.take("<[") {
            (self.cursor.token_name()?, false)
        } else if self.cursor.take("*") {
            self.cursor.expect("]>")?;
            (TokenIds::Listed(Vec::new()), true)
        } else {
            let is_negated = self.cursor.take("^");
            (self.cursor.token_ranges()?, is_negated)
        };
        Ok(ExprKind::tokens(ids, is_negated, Claim::Wins))
    }

    /// `@name`: the entry of that name in a list of grammars, or else a slot.
    fn reference(&mut self, start: usize) -> Fallible<AstId> {
        self.cursor.eat("@");
        let name = self.dashed_word();
        if name.is_empty() {
            return Err(self.cursor.expected("the name of a slot"));
        }
        let span = self.cursor.end_word(start);
        if matches!(name, "mark" | "token") && self.cursor.sees("(") {
            return Err(span.syntax(format!("write @{name}(N) without spaces")));
        }
        let Some(entry) = self.context.library.entry(name) else {
            let slot = self.cursor.requirement(name, SlotKind::Grammar, span);
            return Ok(self.ast.leaf(ExprKind::Slot(slot), span));
        };
        if let Some(&known) = self.scope.children.get(name) {
            return Ok(known);
        }
        let index = self.entry(entry, span)?;
        let child = self.ast.leaf(ExprKind::Inline { name: None, index }, span);
        self.scope.children.insert(name, child);
        Ok(child)
    }

    /// The index of an entry among the inline grammars. `span` is where it is asked for.
    pub(super) fn entry(
        &mut self,
        LibraryGrammar { source, is_schema }: LibraryGrammar,
        span: Span,
    ) -> Fallible<usize> {
        if let Some(&known) = self.entries.get(&source.start) {
            return known.ok_or_else(|| {
                span.unsupported("a grammar of the list cannot lead to itself; use a rule for that")
            });
        }
        self.entries.insert(source.start, None);
        let index = if is_schema {
            let schema = self.apart(|parser| {
                parser.ast.start = Some(parser.ast.leaf(ExprKind::Json, source));
                Ok(())
            })?;
            self.close(schema)
        } else {
            let mut grammar = self.attached(source)?;
            set_start(&mut grammar, Span::new(source.start, source.start))?;
            self.close(grammar)
        };
        self.entries.insert(source.start, Some(index));
        Ok(index)
    }

    /// A directive within an expression, after its `%`.
    fn directive(&mut self, start: usize) -> Fallible<AstId> {
        match self.cursor.name()?.0 {
            "json" => self.schema(),
            "regex" => self.substrings(),
            "lark" => self.inline_grammar(self.cursor.since(start)),
            _ => {
                let message = "the directives within a rule are %json, %regex and %lark";
                Err(self.cursor.since(start).syntax(message))
            }
        }
    }

    fn inline_grammar(&mut self, heading: Span) -> Fallible<AstId> {
        self.cursor.eat_while(|next| next.is_ascii_whitespace());
        self.cursor.expect("{")?;
        let mut grammar = self.apart(Self::statements)?;
        self.cursor.expect("}")?;
        set_start(&mut grammar, heading)?;
        let index = self.close(grammar);
        Ok(self.ast.leaf(ExprKind::Inline { name: None, index }, heading))
    }

    /// Returns its index.
    #[inline(never)] // The tree is large, and so is kept out of the call frames that nesting repeats.
    fn close(&mut self, grammar: Box<Ast<'a>>) -> usize {
        self.done.push(*grammar);
        self.done.len() - 1
    }
}
