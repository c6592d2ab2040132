//! The bodies of special methods.

use std::fmt::Display;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::Object;

pub fn repr<'py>(object: &Object<'py>, summary: &impl Display) -> PyResult<Object<'py>> {
    format!("<{}: {summary}>", object.get_type().name()?).into_bound_py_any(object.py())
}
