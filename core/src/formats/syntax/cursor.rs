//! A place in a source, and the small pieces that all notations spell alike.

use std::str::FromStr;

use crate::formats::SourceText;
use crate::formats::fault::{At, Fallible, Fault, Span};
use crate::grammar::{Requirement, SlotKind};
use crate::limits::{Budget, Limits};
use crate::regex::{Count, UNBOUNDED};
use crate::util::meter;

/// The length of the white space or comment that a text starts with, or zero.
pub(super) type Trivia = fn(&str) -> usize;

/// How a notation can leave a count open, besides `{m,}`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OpenCounts {
    Plain,
    /// `{,n}` and `{,}` start from zero.
    NoMinimum,
    /// `{m, -1}` has no maximum.
    MinusOne,
}

/// Reads a source from left to right. A clone can look ahead.
///
/// `eat`, `eat_while` and `bump` read within a word of the notation. All that read a whole word also
/// skip the trivia after it, so between words the cursor is always on something that matters.
#[derive(Clone)]
pub(super) struct SourceCursor<'a> {
    source: &'a SourceText<'a>,
    limits: &'a Limits,
    trivia: Trivia,
    /// All of the source's text up to the end of the part that is being read.
    text: &'a str,
    offset: usize,
    /// Where the last word ended, before its trivia.
    word_end: usize,
    depth: usize,
}

impl<'a> SourceCursor<'a> {
    pub fn new(source: &'a SourceText<'a>, limits: &'a Limits, trivia: Trivia) -> Self {
        let text = &source[source.own()];
        let mut cursor = Self { source, limits, trivia, text, offset: 0, word_end: 0, depth: 0 };
        cursor.end_word(0);
        cursor
    }

    /// A cursor over an attachment of the source, as deeply nested as this one.
    pub fn over(&self, Span { start, end }: Span) -> Self {
        let mut cursor = Self { text: &self.source.as_str()[..end], offset: start, ..self.clone() };
        cursor.end_word(start);
        cursor
    }

    pub fn limits(&self) -> &'a Limits {
        self.limits
    }

    pub fn text_of(&self, span: Span) -> &'a str {
        &self.source[span]
    }

    /// That of the compile under way.
    pub fn budget(&self) -> Budget {
        self.limits.compile_budget()
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text)
    }

    /// Whether a line break lies between the last word and the next.
    pub fn starts_line(&self) -> bool {
        self.text[self.word_end..self.offset].contains('\n')
    }

    pub fn advance(&mut self, length: usize) -> &'a str {
        let passed = &self.rest()[..length];
        self.offset += length;
        passed
    }

    pub fn bump(&mut self) -> Option<char> {
        self.peek().inspect(|next| self.offset += next.len_utf8())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.sees(text);
        self.offset += if is_there { text.len() } else { 0 };
        is_there
    }

    pub fn eat_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest().find(|next| !test(next)).unwrap_or(self.rest().len()))
    }

    /// Ends the word that began at `start`, and returns its span.
    pub fn end_word(&mut self, start: usize) -> Span {
        self.word_end = self.offset;
        while let length @ 1.. = (self.trivia)(self.rest()) {
            self.offset += length;
        }
        self.since(start)
    }

    /// From `start` to the end of the last word.
    pub fn since(&self, start: usize) -> Span {
        Span::new(start, self.word_end.max(start))
    }

    /// From `start` to the cursor, within a word.
    pub fn so_far(&self, start: usize) -> Span {
        Span::new(start, self.offset)
    }

    /// The next name or character.
    pub fn here(&self) -> Span {
        let length = self.peek_name().map(str::len).or(self.peek().map(char::len_utf8));
        Span::new(self.offset, self.offset + length.unwrap_or(0))
    }

    pub fn take(&mut self, punctuation: &str) -> bool {
        let is_there = self.eat(punctuation);
        if is_there {
            self.end_word(self.offset);
        }
        is_there
    }

    pub fn take_keyword(&mut self, keyword: &str) -> bool {
        self.peek_name() == Some(keyword) && self.take(keyword)
    }

    pub fn expect(&mut self, punctuation: &str) -> Fallible<()> {
        if self.take(punctuation) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{punctuation}`")))
        }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Fault {
        let found = match self.peek() {
            None => {
                return self.since(self.word_end).syntax(format!("expected {what}, found the end"));
            }
            Some('\n') => "the end of the line".into(),
            Some(_) if self.sees("/*") => "a comment that is not closed".into(),
            Some(next) if next.is_control() => format!("`{}`", next.escape_default()),
            Some(_) => format!("`{:.40}`", &self.source[self.here()]),
        };
        self.here().syntax(format!("expected {what}, found {found}"))
    }

    pub fn peek_name(&self) -> Option<&'a str> {
        let name = self.clone().eat_while(is_in_name);
        name.starts_with(|first: char| !first.is_ascii_digit()).then_some(name)
    }

    pub fn name(&mut self) -> Fallible<(&'a str, Span)> {
        let (start, name) = (self.offset, self.peek_name().ok_or_else(|| self.expected("a name"))?);
        Ok((self.advance(name.len()), self.end_word(start)))
    }

    pub fn sees_digit(&self) -> bool {
        self.peek().is_some_and(|next| next.is_ascii_digit())
    }

    pub fn number<T: FromStr>(&mut self) -> Fallible<T> {
        let start = self.offset;
        self.digits().inspect(|_| _ = self.end_word(start))
    }

    /// A number within a word.
    pub fn digits<T: FromStr>(&mut self) -> Fallible<T> {
        if !self.sees_digit() {
            return Err(self.expected("a number"));
        }
        let (start, digits) = (self.offset, self.eat_while(|next| next.is_ascii_digit()));
        digits.parse().map_err(|_| self.so_far(start).syntax("this number is too large"))
    }

    /// A number such as `0.7` or `1e-2`, whose value does not matter.
    pub fn skip_real_number(&mut self) -> Fallible<()> {
        let start = self.offset;
        let written = self.eat_while(|next| next.is_ascii_digit() || "+-.eE".contains(next));
        let span = self.end_word(start);
        written.parse::<f64>().map(drop).map_err(|_| span.syntax("expected a number"))
    }

    /// The `N` of `@mark(N)` or `@token(N)`, written without spaces, if `opening` is next.
    pub fn numbered_atom(&mut self, opening: &str) -> Fallible<Option<u32>> {
        if !self.eat(opening) {
            return Ok(None);
        }
        let number = self.digits()?;
        self.expect(")").map(|()| Some(number))
    }

    /// `?`, `*`, `+` or a count in braces, if one is next.
    pub fn quantifier(&mut self, open: OpenCounts) -> Fallible<Option<Count>> {
        let start = self.offset;
        for (symbol, min, max) in [("?", 0, Some(1)), ("*", 0, None), ("+", 1, None)] {
            if self.take(symbol) {
                return Ok(Some(Count::new(min, max)));
            }
        }
        if !self.take("{") {
            return Ok(None);
        }
        let min = if open == OpenCounts::NoMinimum && self.sees(",") { 0 } else { self.number()? };
        let max = match self.take(",") {
            true if self.sees("}") || open == OpenCounts::MinusOne && self.take("-1") => None,
            true => Some(self.number()?),
            false => Some(min),
        };
        self.expect("}")?;
        self.count(min, max, start).map(Some)
    }

    /// Checks the bounds that were written from `start` on.
    pub fn count(&self, min: u64, max: Option<u64>, start: usize) -> Fallible<Count> {
        match max {
            Some(max) if max < min => {
                Err(self.since(start).invalid(format!("the count runs from {min} down to {max}")))
            }
            Some(UNBOUNDED) => Err(self.since(start).syntax("this number is too large")),
            _ => Ok(Count::new(min, max)),
        }
    }

    /// Takes an opening bracket, which may not pass the nesting limit.
    pub fn open(&mut self, bracket: &str) -> Fallible<()> {
        self.descend(1)?;
        self.expect(bracket)
    }

    pub fn close(&mut self, bracket: &str) -> Fallible<()> {
        self.ascend(1);
        self.expect(bracket)
    }

    pub fn descend(&mut self, levels: usize) -> Fallible<()> {
        self.depth += levels;
        self.limits.admit_depth(self.depth).at(self.here())
    }

    pub fn ascend(&mut self, levels: usize) {
        self.depth -= levels;
    }

    pub fn requirement(&self, name: &str, kind: SlotKind, span: Span) -> Box<Requirement> {
        meter::hold(meter::block(size_of::<Requirement>()) + meter::block(name.len()));
        Box::new(Requirement { name: name.into(), kind, span: self.source.given_span(span) })
    }
}

pub(super) fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The length of the white space that `text` starts with.
pub(super) fn white_space(text: &str) -> usize {
    text.len() - text.trim_ascii_start().len()
}

/// The length of the comment that `text` starts with, up to the end of the line, or zero.
pub(super) fn line_comment(text: &str, opening: &str) -> usize {
    if text.starts_with(opening) { text.find('\n').unwrap_or(text.len()) } else { 0 }
}

/// The length of the comment that `text` starts with, or zero if there is none or it never closes.
pub(super) fn block_comment(text: &str, opening: &str, closing: &str) -> usize {
    let inside = text.strip_prefix(opening).and_then(|rest| rest.find(closing));
    inside.map_or(0, |length| opening.len() + length + closing.len())
}
