//! From the facade's values to Python's.

use std::collections::{BTreeMap, HashMap};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::Object;

pub trait Lower {
    fn lower(self, py: Python<'_>) -> PyResult<Object<'_>>;
}

macro_rules! lower_as_pyo3_does {
    ($($plain:ty),*) => {$(
        impl Lower for $plain {
            #[inline]
            fn lower(self, py: Python<'_>) -> PyResult<Object<'_>> {
                self.into_bound_py_any(py)
            }
        }
    )*};
}

lower_as_pyo3_does!(bool, u16, u32, u64, String, Vec<u8>);

impl Lower for () {
    #[inline]
    fn lower(self, py: Python<'_>) -> PyResult<Object<'_>> {
        Ok(py.None().into_bound(py))
    }
}

impl<T: Lower> Lower for Option<T> {
    fn lower(self, py: Python<'_>) -> PyResult<Object<'_>> {
        self.map_or_else(|| ().lower(py), |value| value.lower(py))
    }
}

impl<T: Lower> Lower for Vec<T> {
    fn lower(self, py: Python<'_>) -> PyResult<Object<'_>> {
        let items = self.into_iter().map(|item| item.lower(py));
        items.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
    }
}

/// In the order of the keys.
impl<T: Lower> Lower for HashMap<String, T> {
    fn lower(self, py: Python<'_>) -> PyResult<Object<'_>> {
        let entries = self.into_iter().map(|(key, value)| Ok((key, value.lower(py)?)));
        entries.collect::<PyResult<BTreeMap<_, _>>>()?.into_bound_py_any(py)
    }
}

/// A class of the package that is written in Python. It is looked up on first use.
pub struct PythonClass {
    name: &'static str,
    class: PyOnceLock<Py<PyAny>>,
}

impl PythonClass {
    pub const fn named(name: &'static str) -> Self {
        Self { name, class: PyOnceLock::new() }
    }

    pub fn get<'py>(&self, py: Python<'py>) -> PyResult<&Object<'py>> {
        self.class.import(py, "glrmask", self.name)
    }
}
