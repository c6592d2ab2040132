//! From the facade's values to the caller's.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::ptr;
use std::sync::Arc;

pub trait Lower<C> {
    /// What the result points to is put in `store`.
    fn lower(self, store: &mut Store) -> C;
}

/// The arrays that one result points to, which are freed with it.
#[derive(Default)]
pub struct Store(Vec<Box<dyn Any>>);

impl Store {
    pub fn keep<C: 'static>(&mut self, value: C) -> *const C {
        self.keep_all(vec![value]).items
    }

    /// Moving a `Vec` does not move its items.
    fn keep_all<C: 'static>(&mut self, items: Vec<C>) -> SliceOut<C> {
        let slice = SliceOut { items: items.as_ptr(), length: items.len() };
        self.0.push(Box::new(items));
        slice
    }
}

#[repr(C)]
pub struct SliceOut<C> {
    items: *const C,
    length: usize,
}

/// `glrmask_string` and `glrmask_bytes`. A NUL follows, which the length does not count.
#[repr(transparent)]
pub struct CharsOut(SliceOut<u8>);

/// An item of a map.
#[repr(C)]
pub struct EntryOut<C> {
    key: CharsOut,
    value: C,
}

macro_rules! lower_as_they_are {
    ($($scalar:ty),*) => {$(
        impl Lower<$scalar> for $scalar {
            #[inline]
            fn lower(self, _: &mut Store) -> Self {
                self
            }
        }
    )*};
}

lower_as_they_are!(bool, u16, u32, u64);

impl<T> Lower<Arc<T>> for Arc<T> {
    fn lower(self, _: &mut Store) -> Self {
        self
    }
}

impl Lower<CharsOut> for Vec<u8> {
    fn lower(mut self, store: &mut Store) -> CharsOut {
        let length = self.len();
        // Pushing alone could double the memory of a large artifact.
        self.reserve_exact(1);
        self.push(0);
        CharsOut(SliceOut { length, ..store.keep_all(self) })
    }
}

impl Lower<CharsOut> for String {
    fn lower(self, store: &mut Store) -> CharsOut {
        self.into_bytes().lower(store)
    }
}

impl<C: 'static, T: Lower<C>> Lower<*const C> for Option<T> {
    fn lower(self, store: &mut Store) -> *const C {
        self.map(|value| value.lower(store)).map_or(ptr::null(), |value| store.keep(value))
    }
}

impl<C: 'static, T: Lower<C>> Lower<SliceOut<C>> for Vec<T> {
    fn lower(self, store: &mut Store) -> SliceOut<C> {
        let items = self.into_iter().map(|item| item.lower(store)).collect();
        store.keep_all(items)
    }
}

impl<C: 'static, T: Lower<C>> Lower<SliceOut<EntryOut<C>>> for HashMap<String, T> {
    fn lower(self, store: &mut Store) -> SliceOut<EntryOut<C>> {
        let entries = BTreeMap::from_iter(self)
            .into_iter()
            .map(|(key, value)| EntryOut { key: key.lower(store), value: value.lower(store) })
            .collect();
        store.keep_all(entries)
    }
}

/// For what points to nothing.
#[inline]
pub fn scalar<C>(value: impl Lower<C>) -> C {
    value.lower(&mut Store::default())
}
