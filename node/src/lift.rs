//! From JavaScript's values to the facade's. Nothing is coerced, and an error names what is at fault.

use std::collections::HashMap;

use glrmask_ffi::{Error, Place};

use crate::error::{Failure, Outcome, out_of_range, wrong_type};
use crate::js::{Unlendable, Value};

pub trait Lift: Sized {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self>;
}

pub fn lift_or<T: Lift>(value: Value<'_>, place: Place<'_>, default: T) -> Outcome<T> {
    if value.is_undefined() { Ok(default) } else { T::lift(value, place) }
}

impl Lift for bool {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        value.as_boolean().ok_or_else(|| wrong_type(value, place, "a boolean"))
    }
}

macro_rules! lift_unsigned {
    ($($integer:ty),*) => {$(
        impl Lift for $integer {
            #[inline]
            fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
                lift_up_to(value, place, MAX_SAFE_INTEGER.min(Self::MAX.into())).map(|it| it as Self)
            }
        }
    )*};
}

lift_unsigned!(u16, u32, u64);

const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[inline]
pub fn lift_up_to(value: Value<'_>, place: Place<'_>, most: u64) -> Outcome<u64> {
    let number = value.as_number().ok_or_else(|| wrong_type(value, place, "a number"))?;
    // The cast saturates and truncates, so only a whole number in range comes back equal.
    let integer = number as u64;
    if integer as f64 != number || integer > most {
        return Err(out_of_range(value, place, &format!("an integer from 0 to {most}")));
    }
    Ok(integer)
}

impl Lift for String {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        value.as_string().ok_or_else(|| wrong_type(value, place, "a string"))
    }
}

impl Lift for Vec<u8> {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let copy = value.lend_bytes(|bytes| bytes.to_vec());
        copy.map_err(|why| unlendable(why, value, place, "a Uint8Array"))
    }
}

#[inline]
pub fn lend_mask<T>(
    value: Value<'_>,
    name: &str,
    write: impl FnOnce(&mut [u8]) -> T + Send,
) -> Outcome<T> {
    let place = Place::Argument(name);
    value.lend_words(write).map_err(|why| unlendable(why, value, place, "a Uint32Array"))
}

pub fn lend_logits<T>(
    value: Value<'_>,
    name: &str,
    write: impl FnOnce(&mut [u8]) -> T + Send,
) -> Outcome<T> {
    let place = Place::Argument(name);
    value.lend_floats(write).map_err(|why| unlendable(why, value, place, "a Float32Array"))
}

#[cold]
fn unlendable(why: Unlendable, value: Value<'_>, place: Place<'_>, expected: &str) -> Failure {
    let message = match why {
        Unlendable::WrongType => return wrong_type(value, place, expected),
        Unlendable::Shared => format!("{place} must not be backed by a SharedArrayBuffer"),
        Unlendable::Detached => format!("{place} has been detached from its storage"),
    };
    Error::invalid_argument(message).into()
}

impl<T: Lift> Lift for Option<T> {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        (!value.is_undefined() && !value.is_null()).then(|| T::lift(value, place)).transpose()
    }
}

impl<T: Lift> Lift for Vec<T> {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        lift_items(value, place, T::lift)
    }
}

/// Converts each item of an iterable. A string is refused: as a collection it is a mistake.
pub fn lift_items<'a, T>(
    value: Value<'a>,
    place: Place<'_>,
    lift: impl Fn(Value<'a>, Place<'_>) -> Outcome<T>,
) -> Outcome<Vec<T>> {
    let items = value.js().helper("itemsOf", &[value])?.as_array();
    let items = items.ok_or_else(|| wrong_type(value, place, "an array or another iterable"))?;
    items.enumerate().map(|(index, item)| lift(item?, Place::Index(&place, index))).collect()
}

pub fn lift_pair<'a>(
    value: Value<'a>,
    place: Place<'_>,
    expected: &str,
) -> Outcome<[Value<'a>; 2]> {
    match value.as_array().map(|mut items| (items.next(), items.next(), items.len())) {
        Some((Some(first), Some(second), 0)) => Ok([first?, second?]),
        _ => Err(wrong_type(value, place, expected)),
    }
}

impl<T: Lift> Lift for HashMap<String, T> {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let entries = value.js().helper("entriesOf", &[value])?.as_array();
        let entries = entries.ok_or_else(|| wrong_type(value, place, "an object or a Map"))?;
        let lift_entry = |entry: Outcome<Value<'_>>| {
            let [key, value] = lift_pair(entry?, place, "made of pairs")?;
            let key = String::lift(key, Place::KeyOf(&place))?;
            let value = T::lift(value, Place::Key(&place, &format_args!("{key:?}")))?;
            Ok((key, value))
        };
        entries.map(lift_entry).collect()
    }
}

/// The variant that a string names.
pub fn choose<T: Copy>(value: Value<'_>, place: Place<'_>, choices: &[(&str, T)]) -> Outcome<T> {
    let given = value.as_string();
    let found = choices.iter().find(|(name, _)| Some(*name) == given.as_deref());
    found.map(|&(_, variant)| variant).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| name).collect();
        wrong_type(value, place, &format!("one of {names:?}"))
    })
}

/// An object with no keys but known ones. `undefined` counts as an empty one.
pub struct Fields<'a>(Value<'a>);

impl<'a> Fields<'a> {
    pub fn of(value: Value<'a>, place: Place<'_>, known: &[&str]) -> Outcome<Self> {
        if value.is_undefined() {
            return Ok(Self(value));
        }
        let keys = value.js().helper("keysOf", &[value])?.as_array();
        for key in keys.ok_or_else(|| wrong_type(value, place, "an object"))? {
            let key = String::lift(key?, Place::KeyOf(&place))?;
            if !known.contains(&&*key) {
                let message =
                    format!("{place} has the unknown key {key:?}: its keys are {known:?}");
                return Err(Failure::Type(message));
            }
        }
        Ok(Self(value))
    }

    pub fn get(&self, key: &str) -> Outcome<Value<'a>> {
        if self.0.is_undefined() { Ok(self.0) } else { self.0.get(key) }
    }
}
