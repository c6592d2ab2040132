//! Lark's expressions.

use super::LarkParser;
use crate::formats::ast::{AstId, ExprKind, OPTIONAL, OperandIds};
use crate::formats::fault::{At, Fallible};
use crate::formats::language::Language;
use crate::formats::syntax::cursor::OpenCounts;
use crate::formats::syntax::string::Escapes;
use crate::pattern::Dialect;
use crate::regex::{Class, Count, Regex};

impl<'a> LarkParser<'a, '_> {
    pub(super) fn choice(&mut self) -> Fallible<AstId> {
        let mut alternatives = OperandIds::new();
        while alternatives.is_empty() || self.cursor.take("|") {
            alternatives.push(self.intersection()?);
            if self.cursor.take("->") {
                self.name()?;
            }
        }
        Ok(self.ast.join(ExprKind::Choice, &alternatives))
    }

    fn intersection(&mut self) -> Fallible<AstId> {
        let mut operands = OperandIds::new();
        operands.push(self.sequence()?);
        while self.cursor.sees("&") {
            self.require_llm_profile(self.cursor.here())?;
            self.cursor.take("&");
            operands.push(self.sequence()?);
        }
        Ok(self.ast.join(ExprKind::Intersection, &operands))
    }

    fn sequence(&mut self) -> Fallible<AstId> {
        self.patterns.check_limits(self.cursor.offset())?;
        let mut parts = OperandIds::new();
        while !matches!(self.cursor.peek(), None | Some('\n' | '|' | '&' | ')' | ']' | '}' | '-')) {
            let (start, atom) = (self.cursor.offset(), self.atom()?);
            parts.push(match self.quantifier()? {
                Some(count) => self.repeat(atom, count, start),
                None => atom,
            });
        }
        Ok(self.ast.sequence(&parts, self.cursor.offset()))
    }

    fn repeat(&mut self, atom: AstId, count: Count, start: usize) -> AstId {
        self.ast.node(ExprKind::Repeat(count), [atom], self.cursor.since(start))
    }

    fn quantifier(&mut self) -> Fallible<Option<Count>> {
        let start = self.cursor.offset();
        if !self.sees_negation() && self.cursor.take("~") {
            let min = self.cursor.number()?;
            let max = if self.cursor.take("..") { self.cursor.number()? } else { min };
            return self.cursor.count(min, Some(max), start).map(Some);
        }
        if self.cursor.sees("{") {
            self.require_llm_profile(self.cursor.here())?;
        }
        self.cursor.quantifier(OpenCounts::NoMinimum)
    }

    /// Before a number, `~` is a count.
    fn sees_negation(&self) -> bool {
        let mut ahead = self.cursor.clone();
        self.is_llm && ahead.take("~") && !ahead.sees_digit()
    }

    /// `~atom`, which is every text that the atom does not match.
    fn negation(&mut self) -> Fallible<AstId> {
        let start = self.cursor.offset();
        self.require_llm_profile(self.cursor.here())?;
        self.cursor.open("~")?;
        let (negated, span) = (self.atom()?, self.cursor.since(start));
        self.cursor.ascend(1);
        let all = self.ast.leaf(ExprKind::Pattern(Language::of_scalars(Regex::any_text())), span);
        Ok(self.ast.node(ExprKind::Difference, [all, negated], span))
    }

    fn atom(&mut self) -> Fallible<AstId> {
        let start = self.cursor.offset();
        let (opening, closing) = match self.cursor.peek() {
            Some('(') => ("(", ")"),
            Some('[') => ("[", "]"),
            Some('~') => return self.negation(),
            _ => return self.value(),
        };
        self.cursor.open(opening)?;
        let inner = self.choice()?;
        self.cursor.close(closing)?;
        Ok(if opening == "[" { self.repeat(inner, OPTIONAL, start) } else { inner })
    }

    /// An atom with no brackets around it, which is all that a template takes as an argument.
    fn value(&mut self) -> Fallible<AstId> {
        let (start, leaf) = (self.cursor.offset(), self.leaf()?);
        let is_name = matches!(self.ast[leaf].kind, ExprKind::Name(_) | ExprKind::Parameter(_));
        if !is_name || !self.sees_arguments() {
            return Ok(leaf);
        }
        let mut operands = vec![leaf];
        self.cursor.open("{")?;
        while operands.len() == 1 || self.cursor.take(",") {
            operands.push(self.value()?);
        }
        self.cursor.close("}")?;
        Ok(self.ast.node(ExprKind::Instance, operands, self.cursor.since(start)))
    }

    /// Braces that start with a number or a comma are a count.
    fn sees_arguments(&self) -> bool {
        let mut ahead = self.cursor.clone();
        ahead.take("{") && !ahead.sees_digit() && !ahead.sees(",")
    }

    #[inline(never)] // Kept out of the call frames that nesting repeats.
    pub(super) fn leaf(&mut self) -> Fallible<AstId> {
        let start = self.cursor.offset();
        self.patterns.check_limits(start)?;
        let kind = match self.cursor.peek() {
            Some('"' | '\'') => self.string_or_range()?,
            Some('/') => {
                let dialect = if self.is_llm { &Dialect::LLGUIDANCE } else { &Dialect::LARK };
                ExprKind::Pattern(self.patterns.read(&mut self.cursor, dialect)?)
            }
            Some('<' | '@' | '%') => return self.llm_atom(),
            _ if self.cursor.peek_name().is_some() => {
                let (name, _) = self.name()?;
                self.scope
                    .parameters
                    .get(name)
                    .copied()
                    .map_or(ExprKind::Name(name), ExprKind::Parameter)
            }
            _ => return Err(self.cursor.expected("an expression")),
        };
        Ok(self.ast.leaf(kind, self.cursor.since(start)))
    }

    fn string_or_range(&mut self) -> Fallible<ExprKind<'a>> {
        let (start, text) = (self.cursor.offset(), self.text()?);
        let ignores_case = self.cursor.eat("i");
        let span = self.cursor.end_word(start);
        if ignores_case {
            return self.patterns.ignoring_case(&text).map(ExprKind::Pattern).at(span);
        }
        if !self.cursor.take("..") {
            return Ok(ExprKind::Literal(text.into_bytes().into()));
        }
        let (last, span) = (self.text()?, self.cursor.end_word(start));
        match (text.parse::<char>(), last.parse::<char>()) {
            (Ok(first), Ok(last)) if first <= last => Ok(ExprKind::Pattern(Language::scalar_in(
                Class::new([(first.into(), last.into())]),
            ))),
            _ => Err(span.invalid("a range runs upward from one character to another")),
        }
    }

    pub(super) fn text(&mut self) -> Fallible<String> {
        if !self.cursor.sees_quote() {
            return Err(self.cursor.expected("a string"));
        }
        let bytes =
            self.cursor.string(if self.is_llm { Escapes::LarkLlm } else { Escapes::Lark })?;
        Ok(String::from_utf8(bytes).expect("Lark's escapes all stand for characters"))
    }
}
