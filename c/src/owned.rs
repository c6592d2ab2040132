//! Memory that is given to the caller, and the one function that takes it back.

use std::ffi::c_void;
use std::mem::offset_of;
use std::ptr;

use crate::lower::{Lower, Store};

/// `T *`, for the caller to pass to `glrmask_free`. It is null, or points to a parcel's value.
#[repr(transparent)]
pub struct Owned<T>(*mut T);

#[repr(C)]
struct Parcel<T> {
    label: Label,
    value: T,
    /// What `value` points to.
    parts: Store,
}

/// It lies just before a value of any type, and knows how to free it.
#[repr(C, align(8))]
struct Label {
    free: unsafe fn(*mut Label),
}

impl<T> Owned<T> {
    pub fn new(value: impl Lower<T>) -> Self {
        const { assert!(offset_of!(Parcel<T>, value) == size_of::<Label>()) };
        let mut parts = Store::default();
        let value = value.lower(&mut parts);
        let parcel = Box::new(Parcel { label: Label { free: free::<T> }, value, parts });
        Self(Box::into_raw(parcel).wrapping_byte_add(size_of::<Label>()).cast())
    }

    pub fn or_null(value: Option<impl Lower<T>>) -> Self {
        value.map(Self::new).unwrap_or_default()
    }
}

impl<T> Default for Owned<T> {
    fn default() -> Self {
        Self(ptr::null_mut())
    }
}

/// # Safety
///
/// `label` is that of a live `Parcel<T>`, which nothing uses afterwards.
unsafe fn free<T>(label: *mut Label) {
    // SAFETY: The label is the parcel's first field, so this is what `Box::into_raw` returned.
    drop(unsafe { Box::from_raw(label.cast::<Parcel<T>>()) });
}

/// # Safety
///
/// `value` is null, or came from [`Owned`] and is not used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn glrmask_free(value: *const c_void) {
    if value.is_null() {
        return;
    }
    let label = value.cast::<Label>().cast_mut().wrapping_sub(1);
    // A panic has nowhere to be reported, and at worst leaks what was left to drop.
    let _ = glrmask_ffi::contain(|| {
        // SAFETY: `Owned::new` put a label just before the value, with the function for its type.
        unsafe { ((*label).free)(label) };
        Ok(())
    });
}
