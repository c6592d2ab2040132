//! XGrammar's macros, such as `Regex("a+")` and `TagDispatch(...)`.

use super::dispatch::{Dispatch, DispatchTag};
use super::{BnfDialect, BnfParser};
use crate::formats::ast::{AstId, ExprKind, TokenIds};
use crate::formats::fault::{At, Fallible, Span};
use crate::formats::language::Language;
use crate::formats::syntax::substrings;
use crate::grammar::Claim;
use crate::pattern::{self, Flags};

#[derive(Clone, Copy)]
pub(super) enum Macro {
    Regex,
    Substring,
    Token,
    ExcludeToken,
    TagDispatch,
    TokenTagDispatch,
}

impl Macro {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "Regex" => Self::Regex,
            "Substring" => Self::Substring,
            "Token" => Self::Token,
            "ExcludeToken" => Self::ExcludeToken,
            "TagDispatch" => Self::TagDispatch,
            "TokenTagDispatch" => Self::TokenTagDispatch,
            _ => return None,
        })
    }
}

impl<'a> BnfParser<'a, '_, '_> {
    /// The macro that is called, if `name` has just been read as the start of a call.
    pub(super) fn called_macro(&self, name: &str) -> Option<Macro> {
        let is_call = self.dialect == BnfDialect::Gbnf && self.cursor.sees("(");
        Macro::named(name).filter(|_| is_call && !self.odd_names.contains(name))
    }

    /// The arguments of a call that began at `start`.
    pub(super) fn macro_call(&mut self, called: Macro, start: usize) -> Fallible<AstId> {
        let kind = match called {
            Macro::Regex => ExprKind::Pattern(self.regex()?),
            Macro::Substring => {
                let chunks = self.tuple(Self::text)?;
                let chunks = chunks.iter().map(|(chunk, _)| chunk.as_str());
                let runs = substrings::runs_of(chunks, &mut self.cursor.budget());
                ExprKind::Pattern(runs.at(self.cursor.since(start))?)
            }
            Macro::Token | Macro::ExcludeToken => {
                let ids = self.tuple(Self::token_id)?.into_iter().map(|(id, _)| id..=id);
                let is_negated = matches!(called, Macro::ExcludeToken);
                ExprKind::tokens(TokenIds::Listed(ids.collect()), is_negated, Claim::Shared)
            }
            Macro::TagDispatch => {
                let (dispatch, span) = (self.dispatch(Self::text)?, self.cursor.since(start));
                return dispatch.over_text(&mut self.ast, span, &mut self.cursor.budget()).at(span);
            }
            Macro::TokenTagDispatch => {
                let dispatch = self.dispatch(Self::token_id)?;
                return Ok(dispatch.over_tokens(&mut self.ast, self.cursor.since(start)));
            }
        };
        Ok(self.ast.leaf(kind, self.cursor.since(start)))
    }

    /// A pattern, and then options.
    fn regex(&mut self) -> Fallible<Language> {
        let mut pattern = None;
        let mut flags = Flags { ascii: true, dot_all: true, ..Flags::default() };
        self.tuple(|parser| {
            if pattern.is_none() {
                return parser.text().map(|text| pattern = Some(text));
            }
            match parser.option_name()? {
                ("json_string", _) => flags.json_string = parser.boolean()?,
                ("flags", _) => {
                    let (letters, span) = parser.text()?;
                    if !letters.chars().all(|letter| "isu".contains(letter)) {
                        return Err(span.syntax("the flags are i, s and u"));
                    }
                    flags.ignore_case = letters.contains('i');
                    flags.dot_all = letters.contains('s');
                }
                (_, span) => return Err(span.syntax("expected flags or json_string")),
            }
            Ok(())
        })?;
        let (text, span) =
            pattern.ok_or_else(|| self.cursor.expected("a pattern in Regex(...)"))?;
        self.patterns.whole_texts(&text, span, &pattern::Dialect::XGRAMMAR, flags)
    }

    /// Pairs of a tag and a rule, and then options. `tag` reads a tag, or what is excluded.
    fn dispatch<T>(&mut self, tag: fn(&mut Self) -> Fallible<(T, Span)>) -> Fallible<Dispatch<T>> {
        let mut dispatch = Dispatch { triggers: Vec::new(), excluded: Vec::new(), loops: true };
        self.tuple(|parser| {
            if parser.cursor.take("(") {
                let (tag, span) = tag(parser)?;
                parser.cursor.expect(",")?;
                let (name, at) = parser.name().ok_or_else(|| parser.cursor.expected("a rule"))?;
                let rule = parser.ast.leaf(ExprKind::Name(name), at);
                dispatch.triggers.push(DispatchTag { tag, span, rule });
                parser.cursor.take(",");
                return parser.cursor.expect(")");
            }
            match parser.option_name()? {
                ("loop_after_dispatch", _) => dispatch.loops = parser.boolean()?,
                ("excludes", _) => dispatch.excluded = parser.tuple(tag)?,
                (_, span) => return Err(span.syntax("expected loop_after_dispatch or excludes")),
            }
            Ok(())
        })?;
        Ok(dispatch)
    }

    /// Items in parentheses, between commas. There may be none, or a comma after the last.
    fn tuple<T>(&mut self, mut item: impl FnMut(&mut Self) -> Fallible<T>) -> Fallible<Vec<T>> {
        self.cursor.expect("(")?;
        let mut items = Vec::new();
        while !self.cursor.take(")") {
            self.patterns.check_limits(self.cursor.offset())?;
            self.cursor
                .budget()
                .ensure_room(items.len() * size_of::<T>())
                .at(self.cursor.here())?;
            items.push(item(self)?);
            if !self.cursor.take(",") && !self.cursor.sees(")") {
                return Err(self.cursor.expected("`,` or `)`"));
            }
        }
        Ok(items)
    }

    /// A name and `=`.
    fn option_name(&mut self) -> Fallible<(&'a str, Span)> {
        let name = self.cursor.name()?;
        self.cursor.expect("=").map(|()| name)
    }

    fn boolean(&mut self) -> Fallible<bool> {
        let value = [false, true].into_iter().find(|it| self.cursor.take_keyword(&it.to_string()));
        value.ok_or_else(|| self.cursor.expected("true or false"))
    }

    fn token_id(&mut self) -> Fallible<(u32, Span)> {
        let start = self.cursor.offset();
        Ok((self.cursor.number()?, self.cursor.since(start)))
    }
}
