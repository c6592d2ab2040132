//! GLRM: the declarations of a grammar.

mod automaton;
mod expression;
mod pragma;

use super::cursor::{SourceCursor, block_comment, line_comment, white_space};
use super::pattern::Patterns;
use crate::formats::ast::{Ast, AstId, Definition, DefinitionKind, ExprKind};
use crate::formats::fault::{Fallible, Span};
use crate::grammar::SlotKind;
use crate::util::meter;

/// What the tree and the tables of an inline grammar take, however small it is.
const BYTES_PER_GRAMMAR: usize = 1024;

/// The grammars of a source, each after those that are inline in it.
pub(super) fn parse<'a>(
    mut cursor: SourceCursor<'a>,
    patterns: Patterns,
) -> Fallible<Vec<Ast<'a>>> {
    let has_header = cursor.take_keyword("glrm");
    if has_header {
        let start = cursor.offset();
        if cursor.number::<u64>()? != 1 {
            return Err(cursor.since(start).unsupported("the only version of GLRM is 1"));
        }
        cursor.take(";");
    }
    let mut parser =
        GlrmParser { cursor, patterns, has_header, ast: Ast::default(), done: Vec::new() };
    parser.declarations(Span::default())?;
    if parser.cursor.peek().is_some() {
        return Err(parser.cursor.expected("a declaration"));
    }
    parser.done.push(parser.ast);
    Ok(parser.done)
}

pub(super) fn trivia(text: &str) -> usize {
    white_space(text) + line_comment(text, "//") + block_comment(text, "/*", "*/")
}

struct GlrmParser<'a, 'p> {
    cursor: SourceCursor<'a>,
    patterns: Patterns<'p>,
    has_header: bool,
    /// The innermost open grammar.
    ast: Ast<'a>,
    /// The inline grammars that are closed.
    done: Vec<Ast<'a>>,
}

impl<'a> GlrmParser<'a, '_> {
    /// Those of one grammar, whose name is at `heading`.
    fn declarations(&mut self, heading: Span) -> Fallible<()> {
        while !matches!(self.cursor.peek(), None | Some('}')) {
            self.patterns.check_limits(self.cursor.offset())?;
            match self.cursor.take_keyword("grammar") || self.cursor.take_keyword("g") {
                true => self.inline_grammar()?,
                false => self.declaration()?,
            }
            self.cursor.take(";");
        }
        match self.ast.start {
            Some(_) => Ok(()),
            None => Err(heading.invalid("this grammar has no start declaration")),
        }
    }

    #[inline(never)] // Kept out of the call frames that nesting repeats.
    fn declaration(&mut self) -> Fallible<()> {
        let keyword = self.cursor.here();
        if self.cursor.take_keyword("start") {
            let start = self.reference()?;
            if self.ast.start.replace(start).is_some() {
                return Err(keyword.invalid("this grammar already has a start"));
            }
            Ok(())
        } else if self.cursor.take_keyword("ignore") {
            self.reference().map(|terminal| self.ast.ignored.push(terminal))
        } else if self.cursor.take_keyword("nt") {
            self.definition(DefinitionKind::Rule)
        } else if self.cursor.take_keyword("t") {
            self.definition(DefinitionKind::Terminal)
        } else if self.cursor.take_keyword("internal") {
            self.keyword("t")?;
            self.definition(DefinitionKind::Internal)
        } else if self.cursor.take_keyword("extern") {
            self.slot()
        } else if self.cursor.take_keyword("pragma") {
            self.pragma()
        } else {
            Err(self.cursor.expected("a declaration"))
        }
    }

    fn definition(&mut self, role: DefinitionKind) -> Fallible<()> {
        let (name, span) = self.name()?;
        if !self.take_defining_sign() {
            return Err(self.cursor.expected("`=`"));
        }
        let is_automaton = self.cursor.peek_name() == Some("fa");
        let body = if is_automaton { self.automaton()? } else { self.choice()? };
        self.ast.define_or_extend(Definition::new(name, role, body), span)
    }

    fn slot(&mut self) -> Fallible<()> {
        let kind = if self.cursor.take_keyword("token") {
            SlotKind::Token
        } else if self.cursor.take_keyword("grammar") {
            SlotKind::Grammar
        } else {
            return Err(self.cursor.expected("`token` or `grammar`"));
        };
        let (name, span) = self.name()?;
        self.define_child(name, ExprKind::Slot(self.cursor.requirement(name, kind, span)), span)
    }

    fn inline_grammar(&mut self) -> Fallible<()> {
        let (name, span) = self.name()?;
        self.take_defining_sign();
        self.cursor.open("{")?;
        meter::hold(BYTES_PER_GRAMMAR);
        let parent = Box::new(std::mem::take(&mut self.ast));
        self.declarations(span)?;
        self.cursor.close("}")?;
        self.done.push(std::mem::replace(&mut self.ast, *parent));
        let child = ExprKind::Inline { name: Some(name), index: self.done.len() - 1 };
        self.define_child(name, child, span)
    }

    fn define_child(&mut self, name: &'a str, child: ExprKind<'a>, span: Span) -> Fallible<()> {
        let body = self.ast.leaf(child, span);
        self.ast.define(Definition::new(name, DefinitionKind::Child, body), span).map(drop)
    }

    /// `::=` is from before there was a header.
    fn take_defining_sign(&mut self) -> bool {
        self.cursor.take("=") || !self.has_header && self.cursor.take("::=")
    }

    fn keyword(&mut self, keyword: &str) -> Fallible<()> {
        match self.cursor.take_keyword(keyword) {
            true => Ok(()),
            false => Err(self.cursor.expected(&format!("`{keyword}`"))),
        }
    }

    fn reference(&mut self) -> Fallible<AstId> {
        self.name().map(|(name, span)| self.ast.leaf(ExprKind::Name(name), span))
    }

    /// A name, which may be in backticks.
    fn name(&mut self) -> Fallible<(&'a str, Span)> {
        if !self.cursor.eat("`") {
            return self.cursor.name();
        }
        let span = self.cursor.here();
        let name = self.cursor.peek_name().ok_or_else(|| self.cursor.expected("a name"))?;
        self.cursor.advance(name.len());
        self.cursor.expect("`").map(|()| (name, span))
    }
}
