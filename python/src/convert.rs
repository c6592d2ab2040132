//! Conversions between Python's values and the core's.

use glrmask::Location;
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE};
use numpy::{PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;

pub trait OrRaise<T> {
    /// Turns the core's error into a `GlrMaskError`.
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for glrmask::Result<T> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| Python::attach(|py| exception(py, &error).unwrap_or_else(|it| it)))
    }
}

#[cold]
fn exception(py: Python<'_>, error: &glrmask::Error) -> PyResult<PyErr> {
    let (pointer, line, column) = match error.location() {
        Some(Location::Pointer(pointer)) => (Some(pointer), None, None),
        Some(Location::Text { line, column }) => (None, Some(line), Some(column)),
        None => (None, None, None),
    };
    let arguments = (error.to_string(), error.kind().name(), pointer, line, column);
    py.import("glrmask")?.call_method1("GlrMaskError", arguments).map(PyErr::from_value)
}

/// The value that `given` names among the `choices` of an option.
pub fn choice<T: Copy>(option: &str, given: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(name, _)| *name == given);
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| name).collect();
        PyValueError::new_err(format!("{option} must be one of {names:?}, not {given:?}"))
    })
}

/// The items of a mapping of tokens. An error names the item at fault.
pub fn entries<'py, T: FromPyObjectOwned<'py>>(mapping: &Bound<'py, PyAny>) -> PyResult<Vec<T>> {
    let convert = |item: Bound<'py, PyAny>| {
        item.extract().map_err(|error| {
            let cause = Into::<PyErr>::into(error);
            let need = "an ID from 0 to 2**32 - 1, and bytes";
            let message = format!("the token {item:?} needs {need}: {}", cause.value(item.py()));
            match cause.is_instance_of::<PyTypeError>(item.py()) {
                true => PyTypeError::new_err(message),
                false => PyValueError::new_err(message),
            }
        })
    };
    mapping.cast::<pyo3::types::PyMapping>()?;
    mapping.call_method0("items")?.try_iter()?.map(|item| convert(item?)).collect()
}

pub fn json_text(schema: &Bound<'_, PyAny>) -> PyResult<PyBackedStr> {
    if schema.is_instance_of::<PyString>() {
        return schema.extract();
    }
    schema.py().import("glrmask._schema")?.call_method1("json_text", (schema,))?.extract()
}

/// `size` comes from the caller, so running out of memory is an exception and not an abort.
pub fn flags(size: usize) -> PyResult<Vec<bool>> {
    let mut flags = Vec::new();
    flags.try_reserve_exact(size).map_err(|error| PyMemoryError::new_err(error.to_string()))?;
    flags.resize(size, false);
    Ok(flags)
}

/// Lends the memory of an `int32` array to `write`, which must not run Python code.
#[inline]
pub fn with_words<T>(array: &Bound<'_, PyAny>, write: impl FnOnce(&mut [u32]) -> T) -> PyResult<T> {
    let array = array.cast::<PyArray1<i32>>().map_err(|_| {
        PyTypeError::new_err("the bitmask must be a one-dimensional NumPy array of int32")
    })?;
    // SAFETY: `array` is a live NumPy array.
    let flags = unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).flags };
    if flags & NPY_ARRAY_WRITEABLE == 0 {
        return Err(PyValueError::new_err("the bitmask is read-only"));
    }
    let (data, length) = (array.data().cast::<u32>(), array.len());
    if !array.is_c_contiguous() || !data.is_aligned() {
        return Err(PyValueError::new_err("the bitmask must be contiguous and aligned"));
    }
    // SAFETY: the checks above show `length` writable, aligned words at `data`. The GIL is held and
    // no Python code runs until `write` returns, so the array is neither resized nor freed.
    // rust-numpy's checked borrow would add a locked hash map to every mask.
    Ok(write(unsafe { std::slice::from_raw_parts_mut(data, length) }))
}
