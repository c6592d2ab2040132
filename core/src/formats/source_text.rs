//! A source as the parsers see it, and the way back to places in the text as it was given.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Index;

use super::fault::{Fault, Span};
use crate::error::{Error, Location, Result, Warning};
use crate::grammar::SourceSpan;
use crate::limits::Limits;
use crate::util::Metered;

/// How many characters of a line an excerpt shows on either side of the start of a fault.
const EXCERPT_REACH: usize = 60;

/// A source with no byte-order mark, and with LF for every CRLF.
///
/// Other texts that it draws on, such as imports, are *attached* after it. One span can then name a
/// place in any of them.
pub(super) struct SourceText<'a> {
    text: Cow<'a, str>,
    /// The length of the source itself.
    own_length: usize,
    attachments: Metered<Vec<Attachment>>,
    mark_length: usize,
    /// The offsets of the line feeds that lost a carriage return, ascending.
    shortened_breaks: Metered<Vec<usize>>,
    /// The last answer, from which a later offset is counted on: placing every slot takes one pass.
    last_position: Cell<LineAndColumn>,
}

struct Attachment {
    /// What messages call it.
    title: String,
    start: usize,
}

#[derive(Clone, Copy)]
struct LineAndColumn {
    offset: usize,
    line: usize,
    column: usize,
}

impl LineAndColumn {
    fn first(offset: usize) -> Self {
        Self { offset, line: 1, column: 1 }
    }
}

impl<'a> SourceText<'a> {
    pub fn new(given: &'a str, limits: &Limits) -> Result<Self> {
        let text = limits.admit_source(given)?;
        let breaks = text.match_indices("\r\n").enumerate();
        let shortened_breaks: Metered<Vec<_>> =
            breaks.map(|(earlier, (at, _))| at - earlier).collect();
        Ok(Self {
            own_length: text.len() - shortened_breaks.len(),
            attachments: Metered::default(),
            mark_length: given.len() - text.len(),
            text: match shortened_breaks.is_empty() {
                true => text.into(),
                false => text.replace("\r\n", "\n").into(),
            },
            shortened_breaks,
            last_position: Cell::new(LineAndColumn::first(0)),
        })
    }

    /// Adds a text, which counts towards the limit on the source's length.
    pub fn attach(&mut self, title: String, given: &str, limits: &Limits) -> Result<Span> {
        let attached = limits.admit_source(given)?;
        limits.admit_length(self.text.len() + attached.len())?;
        self.attachments.hold(title.len() + 2 * attached.len());
        let text = self.text.to_mut();
        // The break keeps an excerpt, and an offset at the end of a text, out of the next one.
        text.push('\n');
        let start = text.len();
        text.push_str(&attached.replace("\r\n", "\n"));
        self.attachments.push(Attachment { title, start });
        Ok(Span::new(start, text.len()))
    }

    /// The source itself, without attachments.
    pub fn own(&self) -> Span {
        Span::new(0, self.own_length)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn first_crlf(&self) -> Option<Span> {
        self.shortened_breaks.first().map(|&at| Span::new(at, at + 1))
    }

    pub fn warning(&self, span: Span, message: String) -> Warning {
        let warning = Warning { message, location: self.location(span) };
        self.attachment(span.start).iter().fold(warning, |warning, it| warning.within(&it.title))
    }

    fn location(&self, span: Span) -> Location {
        let LineAndColumn { line, column, .. } = self.position(span.start);
        Location::Text { line, column }
    }

    /// The same piece of the source as it was given, unless it is in an attachment.
    pub fn given_span(&self, span: Span) -> Option<SourceSpan> {
        let given = |offset| {
            let dropped = self.shortened_breaks.partition_point(|&at| at < offset);
            (self.mark_length + dropped + offset) as u64
        };
        let LineAndColumn { line, column, .. } = self.position(span.start);
        self.attachment(span.start).is_none().then(|| SourceSpan {
            start_byte: given(span.start),
            end_byte: given(span.end),
            line: line as u64,
            column: column as u64,
        })
    }

    /// The error as callers see it, with its line, column and excerpt.
    pub fn explain(&self, fault: Fault) -> Error {
        let (error, span) = fault.into_parts();
        let Some(span) = span else { return error };
        let error = error.at(self.location(span)).showing(self.excerpt(span));
        self.attachment(span.start).iter().fold(error, |error, it| error.within(&it.title))
    }

    fn attachment(&self, offset: usize) -> Option<&Attachment> {
        self.attachments[..self.attachments.partition_point(|it| it.start <= offset)].last()
    }

    fn position(&self, offset: usize) -> LineAndColumn {
        let start = self.attachment(offset).map_or(0, |it| it.start);
        let last = self.last_position.get();
        let from = if (start..=offset).contains(&last.offset) {
            last
        } else {
            LineAndColumn::first(start)
        };
        let between = &self.text[from.offset..offset];
        let column = match between.rsplit_once('\n') {
            Some((_, line)) => 1 + line.chars().count(),
            None => from.column + between.chars().count(),
        };
        let line = from.line + between.matches('\n').count();
        self.last_position.set(LineAndColumn { offset, line, column });
        self.last_position.get()
    }

    /// The line on which `span` starts, over a row of carets.
    fn excerpt(&self, span: Span) -> String {
        let (before, after) = self.text.split_at(span.start);
        let before = before.rsplit_once('\n').map_or(before, |(_, line)| line);
        let after = after.split_once('\n').map_or(after, |(line, _)| line);
        let before = match before.char_indices().nth_back(EXCERPT_REACH) {
            Some((at, cut)) => format!("...{}", &before[at + cut.len_utf8()..]),
            None => before.to_owned(),
        };
        let (after, more) = match after.char_indices().nth(EXCERPT_REACH) {
            Some((at, _)) => (&after[..at], "..."),
            None => (after, ""),
        };
        let marked = after.char_indices().take_while(|&(at, _)| span.start + at < span.end);
        let carets = "^".repeat(marked.count().max(1));
        let indent = " ".repeat(before.chars().count());
        // A tab or other control character would shift the carets, or upset a terminal.
        let line = format!("{before}{after}{more}").replace(char::is_control, " ");
        format!("    {line}\n    {indent}{carets}")
    }
}

impl Index<Span> for SourceText<'_> {
    type Output = str;

    fn index(&self, span: Span) -> &str {
        &self.text[span.start..span.end]
    }
}
