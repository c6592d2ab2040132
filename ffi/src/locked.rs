//! The mutable inside of a shared object.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Lengthy work is done on a [`get`](Self::get) copy, so that a host's thread, which may hold a lock
/// of its own, does not wait for another's compilation.
pub(crate) struct Locked<T>(Mutex<T>);

impl<T: Clone> Locked<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Poison is ignored: the caller was told of the panic when it was contained.
    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self) -> T {
        self.lock().clone()
    }
}

impl<T: Clone> Clone for Locked<T> {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}
