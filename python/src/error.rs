//! The exceptions that the package raises.

use glrmask_ffi::{self as ffi, Place};
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::Object;
use crate::lower::PythonClass;

pub trait OrRaise<T> {
    /// Turns the facade's error into a `GlrMaskError`.
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for ffi::Result<T> {
    #[inline]
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| exception(py, &error).unwrap_or_else(|failure| failure))
    }
}

#[cold]
fn exception(py: Python<'_>, error: &ffi::Error) -> PyResult<PyErr> {
    static CLASS: PythonClass = PythonClass::named("GlrMaskError");
    if error.kind() == ffi::Error::OUT_OF_MEMORY {
        return Ok(PyMemoryError::new_err(error.to_string()));
    }
    let (line, column) = (error.line(), error.column());
    let arguments = (error.to_string(), error.kind(), error.pointer(), line, column, error.rows());
    CLASS.get(py)?.call1(arguments).map(PyErr::from_value)
}

#[cold]
pub fn wrong_type(value: &Object<'_>, place: Place<'_>, expected: &str) -> PyErr {
    match value.get_type().name() {
        Ok(found) => PyTypeError::new_err(format!("{place} must be {expected}, not {found}")),
        Err(failure) => failure,
    }
}

#[cold]
pub fn wrong_value(place: Place<'_>, expected: &str, found: &str) -> PyErr {
    PyValueError::new_err(format!("{place} must be {expected}, not {found}"))
}
