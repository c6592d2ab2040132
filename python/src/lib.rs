//! The native part of the Python package.
//!
//! `generated` holds the classes. The other modules are what it calls to convert each type.

mod custom;
mod error;
mod generated;
mod interrupt;
mod lift;
mod lower;
mod protocols;
mod warnings;

use pyo3::prelude::*;

type Object<'py> = Bound<'py, PyAny>;

// Lending an array to the engine is sound only while the GIL keeps other threads from resizing it.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    generated::register(module)
}
