//! From Python's values to the facade's. An error names the argument, and the part of it at fault.

use std::collections::HashMap;
use std::convert::Infallible;

use glrmask_ffi::Place;
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE};
use numpy::{Element, PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMapping, PyString};

use crate::Object;
use crate::error::{wrong_type, wrong_value};

pub trait Lift: Sized {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self>;
}

/// An argument that may be omitted, which is not the same as passing `None`.
pub struct Keyword<'py>(Option<Object<'py>>);

impl Keyword<'_> {
    pub const OMITTED: Self = Self(None);

    pub fn lift_or<T: Lift>(self, name: &str, default: T) -> PyResult<T> {
        self.0.map_or(Ok(default), |value| T::lift(&value, Place::Argument(name)))
    }
}

impl<'py> FromPyObject<'_, 'py> for Keyword<'py> {
    type Error = Infallible;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> Result<Self, Infallible> {
        Ok(Self(Some(value.to_owned())))
    }
}

impl Lift for bool {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        value.extract().map_err(|_| wrong_type(value, place, "a bool"))
    }
}

macro_rules! lift_unsigned {
    ($($integer:ty),*) => {$(
        impl Lift for $integer {
            #[inline]
            fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
                value.extract().map_err(|cause| not_unsigned(value, place, Self::MAX.into(), cause))
            }
        }
    )*};
}

lift_unsigned!(u16, u32, u64);

#[cold]
fn not_unsigned(value: &Object<'_>, place: Place<'_>, most: u64, cause: PyErr) -> PyErr {
    if cause.is_instance_of::<PyOverflowError>(value.py()) {
        wrong_value(place, &format!("from 0 to {most}"), &value.to_string())
    } else {
        retyped(cause, value, place, "an integer")
    }
}

/// Rewords a `TypeError`. Any other exception came from the caller's own code, and passes through.
fn retyped(cause: PyErr, value: &Object<'_>, place: Place<'_>, expected: &str) -> PyErr {
    match cause.is_instance_of::<PyTypeError>(value.py()) {
        true => wrong_type(value, place, expected),
        false => cause,
    }
}

impl Lift for String {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        value.extract().map_err(|cause| retyped(cause, value, place, "a str"))
    }
}

impl Lift for Vec<u8> {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        if let Ok(bytes) = value.cast::<PyBytes>() {
            return Ok(bytes.as_bytes().to_vec());
        }
        PyBuffer::get(value).map_err(|_| wrong_type(value, place, "bytes"))?.to_vec(value.py())
    }
}

impl<T: Lift> Lift for Option<T> {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        (!value.is_none()).then(|| T::lift(value, place)).transpose()
    }
}

impl<T: Lift> Lift for Vec<T> {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        lift_items(value, place, T::lift)
    }
}

/// Converts each item of an iterable. Text and bytes are refused: as collections they are mistakes.
pub fn lift_items<T>(
    value: &Object<'_>,
    place: Place<'_>,
    lift: impl Fn(&Object<'_>, Place<'_>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let expected = "a list or another iterable";
    if value.is_instance_of::<PyString>() || value.is_instance_of::<PyBytes>() {
        return Err(wrong_type(value, place, expected));
    }
    let items = value.try_iter().map_err(|cause| retyped(cause, value, place, expected))?;
    items.enumerate().map(|(index, item)| lift(&item?, Place::Index(&place, index))).collect()
}

impl<T: Lift> Lift for HashMap<String, T> {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        lift_mapping(value, place, |key, value| {
            let key = String::lift(key, Place::KeyOf(&place))?;
            let value = T::lift(value, Place::Key(&place, &format_args!("{key:?}")))?;
            Ok((key, value))
        })
    }
}

/// Converts each key and value of a mapping.
pub fn lift_mapping<T, Entries: FromIterator<T>>(
    value: &Object<'_>,
    place: Place<'_>,
    lift: impl Fn(&Object<'_>, &Object<'_>) -> PyResult<T>,
) -> PyResult<Entries> {
    value.cast::<PyMapping>().map_err(|_| wrong_type(value, place, "a mapping"))?;
    let items = value.call_method0("items")?.try_iter()?;
    let pairs = items.map(|item| item?.extract::<(Object<'_>, Object<'_>)>());
    pairs.map(|pair| pair.and_then(|(key, value)| lift(&key, &value))).collect()
}

/// The variant that a string, or a member of a `StrEnum`, names.
pub fn choose<T: Copy>(value: &Object<'_>, place: Place<'_>, choices: &[(&str, T)]) -> PyResult<T> {
    let given = String::lift(value, place)?;
    let found = choices.iter().find(|(name, _)| *name == given);
    found.map(|&(_, variant)| variant).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| name).collect();
        wrong_value(place, &format!("one of {names:?}"), &format!("{given:?}"))
    })
}

/// Lends the memory of an `int32` array to `write`, which must not run Python code. The generator
/// passes only calls of the facade, which cannot.
#[inline]
pub fn lend_mask<T>(
    array: &Object<'_>,
    name: &str,
    write: impl FnOnce(&mut [u8]) -> T,
) -> PyResult<T> {
    lend::<i32, T>(array, name, write)
}

/// Like [`lend_mask`], for logits of any format that are viewed as `uint8`.
pub fn lend_logits<T>(
    array: &Object<'_>,
    name: &str,
    write: impl FnOnce(&mut [u8]) -> T,
) -> PyResult<T> {
    lend::<u8, T>(array, name, write)
}

#[inline]
fn lend<Item: Element, T>(
    array: &Object<'_>,
    name: &str,
    write: impl FnOnce(&mut [u8]) -> T,
) -> PyResult<T> {
    let array = as_vector::<Item>(array, name)?;
    // SAFETY: `array` is a live NumPy array.
    let flags = unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).flags };
    if flags & NPY_ARRAY_WRITEABLE == 0 {
        return Err(PyValueError::new_err(format!("the {name} is read-only")));
    }
    let (data, length) = (array.data(), array.len() * size_of::<Item>());
    if !array.is_c_contiguous() || !data.is_aligned() {
        return Err(PyValueError::new_err(format!("the {name} must be contiguous and aligned")));
    }
    // SAFETY: the checks above show `length` writable bytes at `data`, which NumPy never leaves
    // null. While the GIL is held no Python code runs, so the array is neither resized nor freed.
    // If `write` releases it, the caller's reference keeps the array alive and makes `resize` refuse,
    // which is all that NumPy's own loops rely on. rust-numpy's checked borrow would add a locked
    // hash map to every mask.
    Ok(write(unsafe { std::slice::from_raw_parts_mut(data.cast(), length) }))
}

#[inline]
pub fn as_vector<'a, 'py, Item: Element>(
    value: &'a Object<'py>,
    name: &str,
) -> PyResult<&'a Bound<'py, PyArray1<Item>>> {
    value.cast().map_err(|_| not_a_vector(value, name, &numpy::dtype::<Item>(value.py())))
}

#[cold]
fn not_a_vector(value: &Object<'_>, name: &str, dtype: &Object<'_>) -> PyErr {
    let expected = &format!("a one-dimensional NumPy array of {dtype}");
    match (value.getattr("dtype"), value.getattr("shape")) {
        (Ok(dtype), Ok(shape)) => PyTypeError::new_err(format!(
            "the {name} must be {expected}, not {} of {dtype} with shape {shape}",
            value.get_type()
        )),
        _ => wrong_type(value, Place::Argument(&format!("the {name}")), expected),
    }
}
