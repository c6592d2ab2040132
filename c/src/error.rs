//! The boundary: every call ends as a status, and a failure also as a `glrmask_error`.

use std::fmt;

use glrmask_ffi::{self as ffi, Error, ErrorCode, Place, Result};

use crate::foreign::Out;
use crate::lower::{CharsOut, Lower, SliceOut, Store};
use crate::owned::Owned;

/// `glrmask_status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Status {
    Ok = 0,
    InvalidArgument = 1,
    EngineError = 2,
    BufferTooSmall = 3,
    Panic = 4,
}

/// `glrmask_error`.
#[repr(C)]
pub struct ErrorOut {
    status: Status,
    message: CharsOut,
    kind: CharsOut,
    pointer: *const CharsOut,
    line: u64,
    column: u64,
    rows: SliceOut<u64>,
}

/// Runs the whole of a call, its conversions too, so that no panic unwinds into the caller.
#[inline]
pub fn report(error: Out<Owned<ErrorOut>>, call: impl FnOnce() -> Result<()>) -> Status {
    let Err(failure) = ffi::contain(call) else {
        error.set(Owned::default());
        return Status::Ok;
    };
    let status = status(&failure);
    if error.is_wanted() {
        error.set(Owned::new(failure));
    }
    status
}

#[cold]
pub fn refusal(place: Place<'_>, complaint: fmt::Arguments<'_>) -> Error {
    Error::invalid_argument(format!("{place} {complaint}"))
}

fn status(error: &Error) -> Status {
    match error.code() {
        ErrorCode::InvalidArgument | ErrorCode::Closed => Status::InvalidArgument,
        ErrorCode::EngineError => Status::EngineError,
        ErrorCode::BufferTooSmall => Status::BufferTooSmall,
        ErrorCode::Panic => Status::Panic,
    }
}

impl Lower<ErrorOut> for Error {
    fn lower(self, store: &mut Store) -> ErrorOut {
        ErrorOut {
            status: status(&self),
            message: self.to_string().lower(store),
            kind: self.kind().lower(store),
            pointer: self.pointer().lower(store),
            line: self.line().unwrap_or(0),
            column: self.column().unwrap_or(0),
            rows: self.rows().lower(store),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No input is known to make the library panic, so this stands for a function that does. If the
    /// panic reached its `extern "C"` frame, the process would abort.
    #[test]
    fn a_panic_ends_as_a_status() {
        extern "C" fn faulty(error: Out<Owned<ErrorOut>>) -> Status {
            report(error, || panic!("a fault"))
        }
        assert_eq!(faulty(Out::NULL), Status::Panic);
    }
}
