//! Handles: how JavaScript holds the facade's objects.
//!
//! A handle is an external that holds a key into this thread's table. So a forged or foreign one can
//! be refused without reading through a pointer, and without a lock.

use std::any::Any;
use std::cell::RefCell;
use std::fmt::Display;
use std::sync::Arc;

use glrmask_ffi::{Error, Place};
use slab::Slab;

use crate::error::{Failure, Outcome, wrong_type};
use crate::js::{Js, Release, Value};
use crate::lift::Lift;
use crate::lower::Lower;

pub trait Class: Any + Display + Send + Sync {
    const NAME: &str;

    /// What the collector should know that a handle keeps alive.
    fn size_in_memory(&self) -> u64 {
        0
    }
}

trait Object: Any + Display + Send + Sync {}

impl<T: Class> Object for T {}

/// It stays in the table until its handle is collected, so a key is never reused while it can be seen.
struct Slot {
    /// `None` once disposed. States and jobs have their own `Arc`s.
    object: Option<Arc<dyn Object>>,
    /// The size that the collector was last told.
    reported: i64,
}

thread_local! {
    static TABLE: RefCell<Slab<Slot>> = const { RefCell::new(Slab::new()) };
}

impl Release for Slot {
    fn release(js: Js<'_>, key: usize) {
        // When the process exits, the table may have gone before the handles.
        if let Ok(Some(slot)) = TABLE.try_with(|table| table.borrow_mut().try_remove(key)) {
            js.report_memory(-slot.reported);
        }
    }
}

pub fn create<T: Class>(js: Js<'_>, object: Arc<T>) -> Outcome<Value<'_>> {
    let reported = object.size_in_memory() as i64;
    let key = TABLE.with_borrow_mut(|table| table.insert(Slot { object: Some(object), reported }));
    js.report_memory(reported);
    js.external::<Slot>(key).inspect_err(|_| Slot::release(js, key))
}

pub fn dispose(handle: Value<'_>) -> Outcome<()> {
    let empty = Slot { object: None, reported: 0 };
    let old = with_slot(handle, |slot| std::mem::replace(slot, empty));
    handle.js().report_memory(-old.ok_or_else(|| not_a_handle(handle))?.reported);
    Ok(())
}

pub fn describe(handle: Value<'_>) -> Outcome<String> {
    let object =
        with_slot(handle, |slot| slot.object.clone()).ok_or_else(|| not_a_handle(handle))?;
    Ok(object.map_or("disposed".into(), |object| object.to_string()))
}

pub fn is_instance<T: Class>(value: Value<'_>) -> Outcome<bool> {
    Ok(!handle_of::<T>(value)?.is_undefined())
}

/// A method passes its receiver's handle. Other arguments arrive as instances of the public classes.
impl<T: Class> Lift for Arc<T> {
    #[inline]
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let found = match object(value) {
            None => object(handle_of::<T>(value)?),
            found => found,
        };
        found.unwrap_or_else(|| {
            Err(wrong_type(value, place, &format!("an instance of {}", T::NAME)))
        })
    }
}

impl<T: Class> Lower for Arc<T> {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        js.helper("wrap", &[js.string(T::NAME)?, create(js, self)?])
    }
}

/// `None` if `handle` is not one to a `T`. An object may have grown, so its size is reported anew.
#[inline]
fn object<T: Class>(handle: Value<'_>) -> Option<Outcome<Arc<T>>> {
    let mut growth = 0;
    let found = with_slot(handle, |slot| {
        let Some(object) = slot.object.clone() else {
            return Some(Err(Error::closed(T::NAME).into()));
        };
        let object: Arc<T> = (object as Arc<dyn Any + Send + Sync>).downcast().ok()?;
        growth = object.size_in_memory() as i64 - slot.reported;
        slot.reported += growth;
        Some(Ok(object))
    });
    handle.js().report_memory(growth);
    found.flatten()
}

#[inline]
fn with_slot<T>(handle: Value<'_>, visit: impl FnOnce(&mut Slot) -> T) -> Option<T> {
    let key = handle.as_external()?;
    TABLE.with_borrow_mut(|table| table.get_mut(key).map(visit))
}

/// `undefined` unless `value` is an instance of `T`'s public class.
fn handle_of<T: Class>(value: Value<'_>) -> Outcome<Value<'_>> {
    value.js().helper("unwrap", &[value.js().string(T::NAME)?, value])
}

fn not_a_handle(value: Value<'_>) -> Failure {
    wrong_type(value, Place::Argument("the argument"), "a handle")
}
