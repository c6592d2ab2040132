//! The parsers, and the pieces of notation that they share.

mod bnf;
mod class;
mod cursor;
mod glrm;
mod lark;
mod pattern;
mod string;
mod substrings;
mod tokens;

use cursor::SourceCursor;
pub(super) use lark::Library;
use pattern::Patterns;

use super::ast::{Ast, ExprKind};
use super::fault::{Fallible, Span};
use super::{Format, SourceContext};
use crate::limits::Budget;
use crate::pattern::{Dialect, Flags};

/// The grammars of a source, each after those that are inline in it.
pub(super) fn parse<'a>(
    context: &mut SourceContext<'a>,
    budget: &mut Budget,
) -> Fallible<Vec<Ast<'a>>> {
    let patterns = Patterns::new(context.limits, budget);
    let cursor = |trivia| SourceCursor::new(context.source, context.limits, trivia);
    Ok(vec![match context.format {
        Format::Glrm(_) => return glrm::parse(cursor(glrm::trivia), patterns),
        Format::Ebnf(_) => bnf::parse_ebnf(patterns, context)?,
        Format::Gbnf => bnf::parse_gbnf(cursor(bnf::gbnf_trivia), patterns, context)?,
        Format::Lark(_) => return lark::parse(cursor(lark::trivia), patterns, context),
        Format::Regex => parse_regex(patterns, context)?,
    }])
}

fn parse_regex<'a>(mut patterns: Patterns, context: &mut SourceContext<'a>) -> Fallible<Ast<'a>> {
    let text = context.source.as_str();
    if let Some(span) = context.source.first_crlf() {
        context.warn(span, r"a raw CRLF matches a line feed; write \r\n to match both".into());
    }
    let span = Span::new(0, text.len());
    let language = patterns.whole_texts(text, span, &Dialect::WHOLE_OUTPUT, Flags::default())?;
    let mut ast = Ast::default();
    ast.start = Some(ast.leaf(ExprKind::Pattern(language), span));
    Ok(ast)
}
