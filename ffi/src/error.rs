//! The facade's error, and the boundary at which panics become errors.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use glrmask::{ErrorKind, Location};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Boxed, so that the result of a hot call fits in registers.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    code: ErrorCode,
    kind: &'static str,
    message: String,
    location: Option<Location>,
    rows: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    InvalidArgument,
    EngineError,
    BufferTooSmall,
    Closed,
    Panic,
}

/// Runs a call into the facade, and turns a panic into an error. The glue makes every call so.
///
/// The engine is safe Rust, so a panic can leave an object wrong but not dangerous.
#[inline]
pub fn contain<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| Err(Error::panic(&*payload)))
}

impl Error {
    /// The `kind` of an allocation that failed, for hosts that have an exception of their own for it.
    pub const OUT_OF_MEMORY: &str = "out_of_memory";

    #[cold]
    fn new(code: ErrorCode, kind: &'static str, message: String) -> Self {
        Self(Box::new(Details { code, kind, message, location: None, rows: Vec::new() }))
    }

    pub fn invalid_argument(message: String) -> Self {
        Self::new(ErrorCode::InvalidArgument, ErrorKind::InvalidArgument.name(), message)
    }

    pub fn closed(class: &str) -> Self {
        Self::new(ErrorCode::Closed, "closed", format!("this {class} has been disposed"))
    }

    pub(crate) fn buffer_too_small(words: usize, needed: usize) -> Self {
        let message = format!("the mask has {words} words, but {needed} are needed");
        Self::new(ErrorCode::BufferTooSmall, ErrorKind::InvalidArgument.name(), message)
    }

    pub(crate) fn out_of_memory(length: usize) -> Self {
        let message = format!("there is no memory for a mask of size {length}");
        Self::new(ErrorCode::InvalidArgument, Self::OUT_OF_MEMORY, message)
    }

    fn panic(payload: &(dyn Any + Send)) -> Self {
        let literal = payload.downcast_ref::<&str>().copied();
        let cause = literal.or(payload.downcast_ref::<String>().map(String::as_str));
        let message = format!("a fault in glrmask: {}", cause.unwrap_or("no cause was given"));
        Self::new(ErrorCode::Panic, "panic", message)
    }

    /// Says which rows of a batch failed. This is the error of the first.
    pub(crate) fn in_rows(mut self, rows: Vec<u64>) -> Self {
        self.0.message = format!("in row {}: {}", rows[0], self.0.message);
        self.0.rows = rows;
        self
    }

    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    pub fn kind(&self) -> String {
        self.0.kind.to_owned()
    }

    pub fn pointer(&self) -> Option<String> {
        match &self.0.location {
            Some(Location::Pointer(pointer)) => Some(pointer.clone()),
            _ => None,
        }
    }

    pub fn line(&self) -> Option<u64> {
        self.line_and_column().map(|(line, _)| line)
    }

    pub fn column(&self) -> Option<u64> {
        self.line_and_column().map(|(_, column)| column)
    }

    pub fn rows(&self) -> Vec<u64> {
        self.0.rows.clone()
    }

    fn line_and_column(&self) -> Option<(u64, u64)> {
        match self.0.location {
            Some(Location::Text { line, column }) => Some((line as u64, column as u64)),
            _ => None,
        }
    }
}

impl From<glrmask::Error> for Error {
    #[cold]
    fn from(error: glrmask::Error) -> Self {
        Self(Box::new(Details {
            code: ErrorCode::EngineError,
            kind: error.kind().name(),
            message: error.to_string(),
            location: error.location().cloned(),
            rows: error.rows().iter().map(|&row| row as u64).collect(),
        }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_that_names_its_cause() {
        let cause = String::from("formatted");
        let literal = contain::<()>(|| panic!("literal")).unwrap_err();
        let formatted = contain::<()>(|| panic!("{cause}")).unwrap_err();
        assert_eq!(literal.to_string(), "a fault in glrmask: literal");
        assert_eq!(formatted.to_string(), "a fault in glrmask: formatted");
        assert_eq!((literal.code(), &*literal.kind()), (ErrorCode::Panic, "panic"));
    }
}
