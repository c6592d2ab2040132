//! Regexes as parts of a source: their slashes and flags, and their languages.

use super::cursor::SourceCursor;
use crate::formats::fault::{At, Fallible, Span};
use crate::formats::language::Language;
use crate::limits::{Budget, Limits};
use crate::pattern::{
    self, Case, Dialect, Extent, Flags, KnownClasses, Parsed, PatternSource, PatternSpan,
};
use crate::regex::Regex;

/// The work of folding the case of one byte of a string.
const WORK_PER_BYTE: usize = 4;

/// Reads the regexes of one source.
pub(super) struct Patterns<'a> {
    limits: &'a Limits,
    budget: &'a mut Budget,
    known: KnownClasses,
    /// Whether regexes between slashes keep the order of their parts.
    pub keep_order: bool,
}

impl<'a> Patterns<'a> {
    pub fn new(limits: &'a Limits, budget: &'a mut Budget) -> Self {
        Self { limits, budget, known: KnownClasses::default(), keep_order: false }
    }

    /// Looks at the limits before the parser reads on from `offset`. Every loop that adds to the
    /// tree does so.
    #[inline]
    pub fn check_limits(&mut self, offset: usize) -> Fallible<()> {
        self.budget.spend(1).at(Span::new(offset, offset))
    }

    /// The regex that is next, between slashes, with a `b` before it or flags after it.
    pub fn read(
        &mut self,
        cursor: &mut SourceCursor,
        dialect: &'static Dialect,
    ) -> Fallible<Language> {
        let mut flags =
            Flags { bytes: cursor.eat("b"), keeps_order: self.keep_order, ..Flags::default() };
        let (start, text) = (cursor.offset() + 1, cursor.delimited("regex")?);
        let (first, letters) = (cursor.offset(), cursor.eat_while(|it| it.is_ascii_alphabetic()));
        for (index, letter) in letters.char_indices() {
            let span = Span::new(first + index, first + index + 1);
            match letter {
                _ if letters[..index].contains(letter) => {
                    return Err(span.syntax(format!("the flag {letter} is repeated")));
                }
                _ if !dialect.trailing_flags.contains(letter) || letter == 'u' && flags.bytes => {
                    return Err(span.syntax(format!("this regex cannot take the flag {letter}")));
                }
                'i' => flags.ignore_case = true,
                's' => flags.dot_all = true,
                'x' => flags.verbose = true,
                'm' => flags.multi_line = true,
                _ => {}
            }
        }
        let span = cursor.end_word(start - 1);
        if flags.bytes && !text.is_ascii() {
            return Err(span.syntax(r"a byte regex is ASCII; write other bytes as \xHH"));
        }
        let Parsed { tree, is_ascii } =
            self.parse(text, Span::new(start, start + text.len()), dialect, flags)?;
        Ok(Language::of_regex(tree, is_ascii, flags.bytes))
    }

    /// The language of one of our own regexes, in Lark's dialect, which the source asks for at `span`.
    pub fn translate_builtin(&mut self, text: &str, span: Span) -> Fallible<Language> {
        let Parsed { tree, is_ascii } = self.parse(text, span, &Dialect::LARK, Flags::default())?;
        Ok(Language::of_regex(tree, is_ascii, false))
    }

    /// The texts that the regex `text`, which is written at `span`, matches from end to end.
    pub fn whole_texts(
        &mut self,
        text: &str,
        span: Span,
        dialect: &'static Dialect,
        flags: Flags,
    ) -> Fallible<Language> {
        let Parsed { tree, is_ascii } = self.parse(text, span, dialect, flags)?;
        let texts = pattern::language(&tree, Extent::Whole, self.budget).at(span)?;
        Ok(Language::of_regex(pattern::Tree::plain(texts), is_ascii, false))
    }

    /// `text` in any case, by Unicode's simple folding.
    pub fn ignoring_case(&mut self, text: &str) -> Fallible<Language> {
        self.budget.spend(text.len() * WORK_PER_BYTE)?;
        self.budget.ensure_room(text.len() * (2 * Regex::BYTES + size_of::<Language>()))?;
        Language::sequence(
            text.chars().map(|it| Language::scalar_in(Case::Folded.of(it))).collect(),
        )
    }

    fn parse(
        &mut self,
        text: &str,
        span: Span,
        dialect: &'static Dialect,
        flags: Flags,
    ) -> Fallible<Parsed> {
        let origin = PatternSpan { start: span.start, end: span.end };
        let source = PatternSource { text, origin, dialect, flags, depth: 0 };
        pattern::parse(&source, &mut self.known, self.limits, self.budget).at(span)
    }
}
