//! From the caller's values to the facade's. Everything is copied, so no pointer outlives the call.

use std::collections::HashMap;
use std::sync::Arc;

use glrmask_ffi::{Place, Result};

use crate::error::refusal;
use crate::foreign::{Handle, Pointer, Slice};

pub trait Lift<T> {
    fn lift(&self, place: Place<'_>) -> Result<T>;
}

/// A `bool`, whose byte C does not keep to 0 or 1 as Rust must.
#[repr(transparent)]
pub struct Flag(u8);

/// `glrmask_string` and `glrmask_bytes`.
#[repr(transparent)]
pub struct Chars(Slice<u8>);

/// An item of a map.
#[repr(C)]
pub struct Entry<C> {
    key: Chars,
    value: C,
}

macro_rules! lift_as_they_are {
    ($($number:ty),*) => {$(
        impl Lift<$number> for $number {
            #[inline]
            fn lift(&self, _: Place<'_>) -> Result<$number> {
                Ok(*self)
            }
        }
    )*};
}

lift_as_they_are!(u16, u32, u64);

impl Lift<bool> for Flag {
    fn lift(&self, _: Place<'_>) -> Result<bool> {
        Ok(self.0 != 0)
    }
}

impl Lift<Vec<u8>> for Chars {
    fn lift(&self, place: Place<'_>) -> Result<Vec<u8>> {
        self.0.get(place).map(<[u8]>::to_vec)
    }
}

impl Lift<String> for Chars {
    fn lift(&self, place: Place<'_>) -> Result<String> {
        str::from_utf8(self.0.get(place)?).map(str::to_owned).map_err(|error| {
            refusal(place, format_args!("is not UTF-8 at byte {}", error.valid_up_to()))
        })
    }
}

impl<T> Lift<Arc<T>> for Arc<T> {
    fn lift(&self, _: Place<'_>) -> Result<Arc<T>> {
        Ok(self.clone())
    }
}

impl<T> Lift<Arc<T>> for Handle<T> {
    fn lift(&self, place: Place<'_>) -> Result<Arc<T>> {
        self.required(place).cloned()
    }
}

impl<T, C: Lift<T>> Lift<Option<T>> for Pointer<C> {
    fn lift(&self, place: Place<'_>) -> Result<Option<T>> {
        self.optional(place)?.map(|value| value.lift(place)).transpose()
    }
}

impl<T, C: Lift<T>> Lift<Vec<T>> for Slice<C> {
    fn lift(&self, place: Place<'_>) -> Result<Vec<T>> {
        let items = self.get(place)?;
        // Collecting results would lose the length, and grow the list by steps.
        let mut list = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            list.push(item.lift(Place::Index(&place, index))?);
        }
        Ok(list)
    }
}

impl<T, C: Lift<T>> Lift<HashMap<String, T>> for Slice<Entry<C>> {
    fn lift(&self, place: Place<'_>) -> Result<HashMap<String, T>> {
        let mut map = HashMap::new();
        for entry in self.get(place)? {
            let key: String = entry.key.lift(Place::KeyOf(&place))?;
            if map.contains_key(&key) {
                return Err(refusal(place, format_args!("has the key {key:?} twice")));
            }
            let value = entry.value.lift(Place::Key(&place, &format_args!("{key:?}")))?;
            map.insert(key, value);
        }
        Ok(map)
    }
}

#[cold]
pub fn not_a_variant(number: u32, of: &str, place: Place<'_>) -> glrmask_ffi::Error {
    refusal(place, format_args!("must be a constant of {of}, not {number}"))
}
