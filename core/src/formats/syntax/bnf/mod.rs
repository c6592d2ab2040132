//! EBNF and GBNF, which have one structure and differ in their atoms. GBNF is read as both llama.cpp
//! and XGrammar write it.
//!
//! A definition runs until the next `name ::=`, so line breaks need no rule of their own.

mod dispatch;
mod gbnf;
mod macros;

use foldhash::HashSet;
pub(super) use gbnf::parse_gbnf;

use super::class::any_byte;
use super::cursor::{
    OpenCounts, SourceCursor, block_comment, is_in_name, line_comment, white_space,
};
use super::pattern::Patterns;
use super::string::{Escapes, code_point_length};
use crate::formats::SourceContext;
use crate::formats::ast::{Ast, AstId, Definition, DefinitionKind, ExprKind, OperandIds, TokenIds};
use crate::formats::fault::{Fallible, Span};
use crate::grammar::Claim;
use crate::pattern;

/// `#x20` is the W3C's way to write a character, and also the start of a comment. It is a character
/// unless only the other reading makes a grammar of the source.
pub(super) fn parse_ebnf<'a>(
    mut patterns: Patterns,
    context: &mut SourceContext<'a>,
) -> Fallible<Ast<'a>> {
    let (source, limits) = (context.source, context.limits);
    let mut read =
        |trivia| ebnf_definitions(SourceCursor::new(source, limits, trivia), &mut patterns);
    let text = source.as_str();
    let first =
        text.match_indices("#x").find_map(|(at, _)| Some((at, code_point_word(&text[at..])?)));
    let Some((start, length)) = first else { return read(ebnf_trivia) };
    let is_whole = |ast: &Ast| {
        ast.node_ids()
            .all(|it| !matches!(ast[it].kind, ExprKind::Name(name) if ast.find(name).is_none()))
    };
    let with_characters = read(w3c_trivia);
    if with_characters.as_ref().map_or_else(|fault| !fault.is_inconclusive(), |ast| !is_whole(ast))
        && let Some(ast) = read(ebnf_trivia).ok().filter(is_whole)
    {
        let message = "each #xN starts a comment here, since the grammar has an error if they are \
                       characters; put a space after the # of a comment";
        context.warn(Span::new(start, start + length), message.into());
        return Ok(ast);
    }
    with_characters
}

fn ebnf_definitions<'a>(cursor: SourceCursor<'a>, patterns: &mut Patterns) -> Fallible<Ast<'a>> {
    let mut parser = BnfParser::new(cursor, patterns, BnfDialect::Ebnf);
    while parser.ast.start.is_none() || parser.cursor.peek().is_some() {
        let (name, span, body) = parser.definition()?;
        let ast = &mut parser.ast;
        ast.define_or_extend(Definition::new(name, DefinitionKind::by_case(name), body), span)?;
        ast.start = ast.start.or_else(|| Some(ast.leaf(ExprKind::Name(name), span)));
    }
    // A terminal that is just `@token(N)` names that token, which only a rule can read.
    let mut ast = parser.ast;
    for id in ast.definition_ids() {
        if matches!(ast[ast[id].body].kind, ExprKind::Tokens(_)) {
            ast[id].role = DefinitionKind::Rule;
        }
    }
    Ok(ast)
}

/// The length of the `#xN` that `text` starts with, unless that is the start of a longer word.
fn code_point_word(text: &str) -> Option<usize> {
    code_point_length(text).filter(|&length| !text[length..].starts_with(is_in_name))
}

fn w3c_trivia(text: &str) -> usize {
    if code_point_word(text).is_some() { 0 } else { ebnf_trivia(text) }
}

fn ebnf_trivia(text: &str) -> usize {
    gbnf_trivia(text)
        + line_comment(text, "//")
        + block_comment(text, "/*", "*/")
        + block_comment(text, "(*", "*)")
}

pub(super) fn gbnf_trivia(text: &str) -> usize {
    white_space(text) + line_comment(text, "#")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BnfDialect {
    Ebnf,
    Gbnf,
}

struct BnfParser<'a, 'p, 'l> {
    cursor: SourceCursor<'a>,
    patterns: &'p mut Patterns<'l>,
    ast: Ast<'a>,
    dialect: BnfDialect,
    /// The rules of GBNF whose names would otherwise be read as something else.
    odd_names: HashSet<&'a str>,
}

impl<'a, 'p, 'l> BnfParser<'a, 'p, 'l> {
    fn new(cursor: SourceCursor<'a>, patterns: &'p mut Patterns<'l>, dialect: BnfDialect) -> Self {
        Self { cursor, patterns, ast: Ast::default(), dialect, odd_names: HashSet::default() }
    }

    /// The name that `cursor` is on, if it is on one.
    fn name_at(&self, cursor: &SourceCursor<'a>) -> Option<&'a str> {
        let name = cursor.clone().eat_while(|next| is_in_name(next) || next == '-');
        let name = match self.dialect {
            BnfDialect::Ebnf => cursor.peek_name().map(|_| name.trim_end_matches('-'))?,
            BnfDialect::Gbnf => self.odd_name_at(cursor).unwrap_or(name),
        };
        (!name.is_empty()).then_some(name)
    }

    fn name(&mut self) -> Option<(&'a str, Span)> {
        let (start, name) = (self.cursor.offset(), self.name_at(&self.cursor)?);
        Some((self.cursor.advance(name.len()), self.cursor.end_word(start)))
    }

    fn take_defining_sign(cursor: &mut SourceCursor, dialect: BnfDialect) -> bool {
        cursor.take("::=") || dialect == BnfDialect::Ebnf && (cursor.take(":=") || cursor.take(":"))
    }

    fn definition(&mut self) -> Fallible<(&'a str, Span, AstId)> {
        let (name, span) = self.name().ok_or_else(|| self.cursor.expected("a definition"))?;
        let body =
            if self.dialect == BnfDialect::Gbnf { self.gbnf_body(name)? } else { self.body()? };
        let is_terminated = self.dialect == BnfDialect::Ebnf && self.cursor.take(";");
        if !is_terminated && self.cursor.peek().is_some() && !self.cursor.starts_line() {
            return Err(self.cursor.expected("the end of the line"));
        }
        Ok((name, span, body))
    }

    /// The defining sign, and the expression after it.
    fn body(&mut self) -> Fallible<AstId> {
        if !Self::take_defining_sign(&mut self.cursor, self.dialect) {
            return Err(self.cursor.expected("`::=`"));
        }
        self.choice()
    }

    fn choice(&mut self) -> Fallible<AstId> {
        let mut alternatives = OperandIds::new();
        while alternatives.is_empty() || self.cursor.take("|") {
            alternatives.push(self.sequence()?);
        }
        Ok(self.ast.join(ExprKind::Choice, &alternatives))
    }

    fn sequence(&mut self) -> Fallible<AstId> {
        self.patterns.check_limits(self.cursor.offset())?;
        let mut parts = OperandIds::new();
        while !self.sees_end_of_sequence() {
            if self.dialect == BnfDialect::Ebnf && !parts.is_empty() {
                self.cursor.take(",");
            }
            let mut operands = OperandIds::new();
            while operands.is_empty() || self.dialect == BnfDialect::Ebnf && self.cursor.take("-") {
                operands.push(self.item()?);
            }
            parts.push(self.ast.join(ExprKind::Difference, &operands));
        }
        Ok(self.ast.sequence(&parts, self.cursor.offset()))
    }

    fn sees_end_of_sequence(&self) -> bool {
        matches!(self.cursor.peek(), None | Some('|' | ')' | ';'))
            || self.dialect == BnfDialect::Gbnf && self.cursor.sees("(=")
            || self.name_at(&self.cursor).is_some_and(|name| self.defines(&self.cursor, name))
    }

    /// Whether the `name` that `cursor` is on starts a definition.
    fn defines(&self, cursor: &SourceCursor, name: &str) -> bool {
        let mut ahead = cursor.clone();
        ahead.advance(name.len());
        if self.dialect == BnfDialect::Gbnf {
            ahead.advance(gbnf::options_length(ahead.rest()));
        }
        ahead.end_word(cursor.offset());
        Self::take_defining_sign(&mut ahead, self.dialect)
    }

    fn item(&mut self) -> Fallible<AstId> {
        let start = self.cursor.offset();
        let item = if self.cursor.sees("(") {
            self.cursor.open("(")?;
            let inner = self.choice()?;
            self.cursor.close(")")?;
            inner
        } else {
            self.atom()?
        };
        self.quantified(item, start)
    }

    #[inline(never)] // Kept out of the call frames that nesting repeats.
    fn quantified(&mut self, mut item: AstId, start: usize) -> Fallible<AstId> {
        let (most, open) = match self.dialect {
            BnfDialect::Ebnf => (1, OpenCounts::Plain),
            BnfDialect::Gbnf => (2, OpenCounts::MinusOne),
        };
        for _ in 0..most {
            let Some(count) = self.cursor.quantifier(open)? else { break };
            item = self.ast.node(ExprKind::Repeat(count), [item], self.cursor.since(start));
        }
        Ok(item)
    }

    #[inline(never)] // Likewise.
    fn atom(&mut self) -> Fallible<AstId> {
        let start = self.cursor.offset();
        self.patterns.check_limits(start)?;
        let escapes = if self.dialect == BnfDialect::Ebnf { Escapes::Ebnf } else { Escapes::Gbnf };
        let kind = if let Some((name, _)) = self.name() {
            if let Some(called) = self.called_macro(name) {
                return self.macro_call(called, start);
            }
            ExprKind::Name(name)
        } else if self.cursor.sees_quote() {
            let bytes = self.cursor.string(escapes)?;
            self.cursor.end_word(start);
            ExprKind::Literal(bytes.into())
        } else if self.cursor.sees("[") {
            ExprKind::Pattern(self.cursor.class(escapes)?)
        } else if self.dialect == BnfDialect::Ebnf {
            self.ebnf_atom()?
        } else {
            self.gbnf_atom()?
        };
        Ok(self.ast.leaf(kind, self.cursor.since(start)))
    }

    fn ebnf_atom(&mut self) -> Fallible<ExprKind<'a>> {
        Ok(if self.cursor.take(".") {
            ExprKind::Pattern(any_byte())
        } else if self.cursor.sees("/") && !self.cursor.sees("/*") {
            ExprKind::Pattern(self.patterns.read(&mut self.cursor, &pattern::Dialect::STRICT)?)
        } else if let Some(length) = code_point_word(self.cursor.rest()) {
            let (start, character) = (self.cursor.offset(), self.cursor.code_point(length)?);
            self.cursor.end_word(start);
            ExprKind::Literal(character.to_string().into_bytes().into())
        } else if let Some(id) = self.cursor.numbered_atom("@token(")? {
            ExprKind::tokens(TokenIds::Unchecked(id), false, Claim::Shared)
        } else if let Some(id) = self.cursor.numbered_atom("@mark(")? {
            ExprKind::Marker(id)
        } else {
            return Err(self.cursor.expected("an expression"));
        })
    }
}
