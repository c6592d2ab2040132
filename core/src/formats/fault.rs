//! Errors that know their place as a span. Lines and columns are worked out only on the way out.

use crate::error::{Error, ErrorKind, Location};
use crate::pattern::{PatternError, PatternSpan};

pub(super) type Fallible<T> = Result<T, Fault>;

/// A range of bytes in the [`SourceText`](super::SourceText).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
}

/// Boxed, so that results add little to the call frames of recursive parsers.
pub(super) struct Fault(Box<(Error, Option<Span>)>);

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start.min(last.start), end: self.end.max(last.end) }
    }

    pub fn syntax(self, message: impl Into<String>) -> Fault {
        self.fault(ErrorKind::Syntax, message)
    }

    pub fn invalid(self, message: impl Into<String>) -> Fault {
        self.fault(ErrorKind::InvalidGrammar, message)
    }

    pub fn unsupported(self, message: impl Into<String>) -> Fault {
        self.fault(ErrorKind::Unsupported, message)
    }

    /// Places an `error` about the JSON `text` of this span, which messages call `subject`.
    pub fn fault_in_json(self, text: &str, subject: &str, error: &Error) -> Fault {
        let Some(&Location::Text { line, column }) = error.location() else {
            return self.fault(error.kind(), format!("in {subject}: {error}"));
        };
        let line_start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        let before: usize = text[line_start..].chars().take(column - 1).map(char::len_utf8).sum();
        let at = self.start + line_start + before;
        Self::new(at, at).fault(error.kind(), error.message())
    }

    #[cold]
    pub fn fault(self, kind: ErrorKind, message: impl Into<String>) -> Fault {
        Fault(Box::new((Error::new(kind, message), Some(self))))
    }
}

impl Fault {
    /// Whether reading was cut short, so that the source may yet be sound.
    pub fn is_inconclusive(&self) -> bool {
        matches!(self.0.0.kind(), ErrorKind::Limit | ErrorKind::Interrupted)
    }

    pub fn into_parts(self) -> (Error, Option<Span>) {
        *self.0
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(Box::new((error, None)))
    }
}

impl From<PatternError> for Fault {
    fn from(PatternError { error, place }: PatternError) -> Self {
        Self(Box::new((error, place.map(Span::from))))
    }
}

impl From<PatternSpan> for Span {
    fn from(PatternSpan { start, end }: PatternSpan) -> Self {
        Self { start, end }
    }
}

pub(super) trait At<T> {
    /// Gives a failure a place, unless it has one.
    fn at(self, span: Span) -> Fallible<T>;
}

impl<T, E: Into<Fault>> At<T> for Result<T, E> {
    fn at(self, span: Span) -> Fallible<T> {
        self.map_err(|error| {
            let mut fault = error.into();
            fault.0.1.get_or_insert(span);
            fault
        })
    }
}
