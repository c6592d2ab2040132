//! From the facade's values to JavaScript's. What is returned owns its storage.

use std::collections::{BTreeMap, HashMap};

use crate::error::Outcome;
use crate::js::{Js, Value};

pub trait Lower: Sized {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>>;

    /// A list of these is an `Array`, unless they have a typed array.
    fn lower_list(items: Vec<Self>, js: Js<'_>) -> Outcome<Value<'_>> {
        js.array(items.into_iter().map(|item| item.lower(js)))
    }
}

impl Lower for () {
    #[inline]
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        js.undefined()
    }
}

impl Lower for bool {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        js.boolean(self)
    }
}

impl Lower for u32 {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        js.number(self.into())
    }

    fn lower_list(items: Vec<Self>, js: Js<'_>) -> Outcome<Value<'_>> {
        js.uint32_array(&items)
    }
}

/// Sizes and counts, which are far below 2^53.
impl Lower for u64 {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        js.number(self as f64)
    }
}

impl Lower for String {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        js.string(&self)
    }
}

impl Lower for Vec<u8> {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        js.buffer(&self)
    }
}

impl<T: Lower> Lower for Option<T> {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        self.map_or_else(|| js.null(), |value| value.lower(js))
    }
}

impl<T: Lower> Lower for Vec<T> {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        T::lower_list(self, js)
    }
}

/// In the order of the keys. Assignment would lose one called `__proto__`, so a helper builds it.
impl<T: Lower> Lower for HashMap<String, T> {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        let pair =
            |(key, value): (String, T)| js.array([key.lower(js), value.lower(js)].into_iter());
        js.helper("fromEntries", &[js.array(BTreeMap::from_iter(self).into_iter().map(pair))?])
    }
}

/// An object that is frozen, as are the arrays in it.
pub fn frozen_record<'a>(js: Js<'a>, fields: &[(&str, Value<'a>)]) -> Outcome<Value<'a>> {
    let record = js.object()?;
    for &(key, value) in fields {
        if value.as_array().is_some() {
            value.freeze()?;
        }
        record.set(key, value)?;
    }
    record.freeze()?;
    Ok(record)
}
