//! The one error type: a kind to match on, a message, and the place in the source.

use std::fmt;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a vocabulary, a grammar or a decoding step was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
    excerpt: Option<String>,
    rows: Vec<usize>,
}

/// The class of an [`Error`]. Each calls for a different response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source is not well-formed text of its format.
    Syntax,
    /// The source is well-formed, but breaks a rule of its format.
    InvalidGrammar,
    /// The source asks for something that cannot be enforced exactly.
    Unsupported,
    /// No text matches the grammar, or no value satisfies the schema.
    Unsatisfiable,
    /// The entries of a vocabulary contradict each other.
    InvalidVocab,
    /// An argument is out of range, such as a mask buffer that is too short. No state was changed.
    InvalidArgument,
    /// The token ID means nothing to the constraint. The state is unchanged.
    UnknownToken,
    /// The grammar forbids the token or bytes. The state is rejected.
    Rejected,
    /// An end token has been committed, so nothing more can be. The state is unchanged.
    Terminated,
    /// A slot is still open where the grammar has to be complete.
    UnboundSlot,
    /// Something made for one vocabulary was used with another, or with none.
    VocabMismatch,
    /// The bytes are not an artifact of this kind, are damaged, or are from a later release.
    InvalidArtifact,
    /// One of the [`Limits`](crate::Limits) was passed. A state is unchanged.
    Limit,
    /// The caller [stopped](crate::interruptible) the call. Nothing was changed.
    Interrupted,
}

impl ErrorKind {
    /// The kind's stable name in snake case, as the language bindings report it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::InvalidGrammar => "invalid_grammar",
            Self::Unsupported => "unsupported",
            Self::Unsatisfiable => "unsatisfiable",
            Self::InvalidVocab => "invalid_vocab",
            Self::InvalidArgument => "invalid_argument",
            Self::UnknownToken => "unknown_token",
            Self::Rejected => "rejected",
            Self::Terminated => "terminated",
            Self::UnboundSlot => "unbound_slot",
            Self::VocabMismatch => "vocab_mismatch",
            Self::InvalidArtifact => "invalid_artifact",
            Self::Limit => "limit",
            Self::Interrupted => "interrupted",
        }
    }
}

/// A place in a grammar's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// A JSON pointer into a schema, such as `/properties/id/pattern`. The root is the empty string.
    Pointer(String),
    /// A place in source text.
    Text {
        /// Counted from 1.
        line: usize,
        /// Counted from 1, in Unicode scalars.
        column: usize,
    },
}

impl Location {
    /// The line and column of the byte at `offset` in `source`.
    pub(crate) fn in_text(source: &str, offset: usize) -> Self {
        let before = &source[..source.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Self::Text {
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pointer(pointer) if pointer.is_empty() => f.write_str("the schema's root"),
            Self::Pointer(pointer) => f.write_str(pointer),
            Self::Text { line, column } => write!(f, "line {line}, column {column}"),
        }
    }
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { kind, message, location: None, excerpt: None, rows: Vec::new() }))
    }

    pub(crate) fn damaged(how: &str) -> Self {
        Self::new(ErrorKind::InvalidArtifact, format!("the artifact is damaged: {how}"))
    }

    /// Gives the error a place, unless it has one: the innermost is the most useful.
    pub(crate) fn at(self, location: Location) -> Self {
        self.at_lazily(|| location)
    }

    /// For an error on its way out of a recursion, where each level would work out a long pointer.
    pub(crate) fn at_lazily(mut self, locate: impl FnOnce() -> Location) -> Self {
        self.0.location.get_or_insert_with(locate);
        self
    }

    /// Adds lines that show the place, for the displayed form.
    pub(crate) fn showing(mut self, excerpt: String) -> Self {
        self.0.excerpt = Some(excerpt);
        self
    }

    /// Says which of several sources the error is in.
    pub(crate) fn within(mut self, source: &str) -> Self {
        self.0.message = format!("in {source}: {}", self.0.message);
        self
    }

    /// Says which rows of a batch failed. This is the error of the first.
    pub(crate) fn in_rows(mut self, rows: Vec<usize>) -> Self {
        const MOST_NAMED: usize = 10;
        let mut others: Vec<_> = rows[1..].iter().take(MOST_NAMED).map(usize::to_string).collect();
        others.extend((rows.len() > 1 + MOST_NAMED).then(|| "...".into()));
        self = self.within(&format!("row {}", rows[0]));
        self.0.rows = rows;
        match others.len() {
            0 => self,
            1 => self.noting(&format!("row {} failed too", others[0])),
            _ => self.noting(&format!("rows {} failed too", others.join(", "))),
        }
    }

    /// Adds advice that depends on the call.
    pub(crate) fn noting(mut self, advice: &str) -> Self {
        self.0.message = format!("{} ({advice})", self.0.message);
        self
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where in the source the cause lies, if it lies in a source.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The rows that [`fill_masks`](crate::fill_masks) could not fill, in ascending order. Empty for
    /// any other error.
    pub fn rows(&self) -> &[usize] {
        &self.0.rows
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location() {
            Some(location) => write!(f, "{location}: {}", self.message())?,
            None => f.write_str(self.message())?,
        }
        self.0.excerpt.iter().try_for_each(|excerpt| write!(f, "\n{excerpt}"))
    }
}

impl std::error::Error for Error {}

/// Something that a caller should know about a grammar that compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// What is amiss.
    pub message: String,
    /// Where in the source.
    pub location: Location,
}

impl Warning {
    /// The work of making it. Each pointer repeats the keys above it, however long they are.
    pub(crate) fn work(&self) -> usize {
        let pointer = if let Location::Pointer(pointer) = &self.location { pointer } else { "" };
        8 + (self.message.len() + pointer.len()) / 8
    }

    /// Says which of several sources the warning is about.
    pub(crate) fn within(self, source: &str) -> Self {
        Self { message: format!("in {source}: {}", self.message), ..self }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.message)
    }
}
