//! The ways that a call fails, and the exception for each.

use glrmask_ffi::{self as ffi, Place};

use crate::js::{Js, Value};
use crate::lower::Lower;

pub type Outcome<T> = Result<T, Failure>;

pub enum Failure {
    Type(String),
    Range(String),
    Facade(ffi::Error),
    /// Nearly always because the caller's own getter or iterator threw.
    NodeApi(napi::sys::napi_status),
}

impl From<ffi::Error> for Failure {
    fn from(error: ffi::Error) -> Self {
        Self::Facade(error)
    }
}

impl Failure {
    pub fn into_exception(self, js: Js<'_>) -> Outcome<Value<'_>> {
        if let Some(thrown) = js.catch()? {
            return Ok(thrown);
        }
        match self {
            Self::Type(message) => js.helper("typeError", &[message.lower(js)?]),
            Self::Range(message) => js.helper("rangeError", &[message.lower(js)?]),
            Self::Facade(error) => {
                let arguments = [
                    error.code().lower(js)?,
                    error.to_string().lower(js)?,
                    error.kind().lower(js)?,
                    error.pointer().lower(js)?,
                    error.line().lower(js)?,
                    error.column().lower(js)?,
                    error.rows().lower(js)?,
                ];
                js.helper("glrMaskError", &arguments)
            }
            Self::NodeApi(status) => {
                let message = format!("Node-API failed: {}", napi::Status::from(status));
                js.helper("error", &[message.lower(js)?])
            }
        }
    }
}

#[cold]
pub fn wrong_type(value: Value<'_>, place: Place<'_>, expected: &str) -> Failure {
    complaint(value, place, expected).map_or_else(|failure| failure, Failure::Type)
}

#[cold]
pub fn out_of_range(value: Value<'_>, place: Place<'_>, expected: &str) -> Failure {
    complaint(value, place, expected).map_or_else(|failure| failure, Failure::Range)
}

fn complaint(value: Value<'_>, place: Place<'_>, expected: &str) -> Outcome<String> {
    let found = value.js().helper("describe", &[value])?.as_string().unwrap_or_default();
    Ok(format!("{place} must be {expected}, not {found}"))
}
