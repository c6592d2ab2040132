//! Pointers into the caller's memory.
//!
//! Rust code cannot make a value of these types: each comes from a caller, as an argument or as part
//! of one. So each carries the header's promise, that a pointer is null or valid for the whole call
//! and that no other thread writes what it points to. What can be checked is checked here.

use std::sync::Arc;
use std::{iter, slice};

use glrmask_ffi::{Place, Result};

use crate::error::refusal;

/// `const T *`, to one value.
#[repr(transparent)]
pub struct Pointer<T>(*const T);

/// An object that [`Owned`](crate::owned::Owned) gave to the caller.
pub type Handle<T> = Pointer<Arc<T>>;

impl<T> Pointer<T> {
    #[inline]
    pub fn optional(&self, place: Place<'_>) -> Result<Option<&T>> {
        ensure_aligned(self.0, place)?;
        // SAFETY: It is aligned, and by the promise it is null or valid. Objects change only behind
        // their own locks, so a shared reference is right for them too.
        Ok(unsafe { self.0.as_ref() })
    }

    #[inline]
    pub fn required(&self, place: Place<'_>) -> Result<&T> {
        self.optional(place)?.ok_or_else(|| null(place))
    }
}

/// The `size_t` that follows an array's pointer.
#[repr(transparent)]
pub struct Length(usize);

/// `const T *`, to the first of several.
#[repr(transparent)]
pub struct Items<T>(*const T);

#[repr(C)]
pub struct Slice<T>(pub Items<T>, pub Length);

impl<T> Slice<T> {
    pub fn get(&self, place: Place<'_>) -> Result<&[T]> {
        let Self(Items(start), Length(length)) = *self;
        if length == 0 {
            return Ok(&[]);
        }
        ensure_array(start, length, place)?;
        // SAFETY: The address and the size were just checked, and the promise covers the contents.
        Ok(unsafe { slice::from_raw_parts(start, length) })
    }
}

/// `T *`, to an array of numbers that the call overwrites.
#[repr(transparent)]
pub struct Lent<T>(*mut T);

impl<T> Lent<T> {
    /// The glue calls this last, when every other argument has been copied.
    #[inline]
    pub fn bytes(&mut self, Length(length): Length, place: Place<'_>) -> Result<&mut [u8]> {
        if length == 0 {
            return Ok(&mut []);
        }
        ensure_array(self.0, length, place)?;
        // SAFETY: The address and the size were just checked. By the promise the array is writable
        // and no other thread uses it, and this one holds no other reference to the caller's memory.
        Ok(unsafe { slice::from_raw_parts_mut(self.0.cast(), length * size_of::<T>()) })
    }
}

/// `T *`, to where a result goes. What is there may be uninitialised.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Default> Out<T> {
    /// Leaves zero or null there, for a call that fails. Comes first, so that a call with nowhere to
    /// put its result changes nothing.
    #[inline]
    pub fn clear(&self) -> Result<()> {
        if !self.is_wanted() {
            return Err(null(Place::Argument("result")));
        }
        self.set(T::default());
        Ok(())
    }

    #[inline]
    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    #[inline]
    pub fn set(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: By the promise it is writable, and this write needs no alignment.
            unsafe { self.0.write_unaligned(value) }
        }
    }
}

/// `const T *`, to options. A program built with an older header has only the first fields of `T`,
/// so there is never a reference to the whole. Its first field counts those that it has.
#[repr(transparent)]
pub struct Prefix<T>(*const T);

impl<T> Prefix<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Yields the struct's address once for each field that the caller has after the count. This
    /// release has `known` of those, and `initializer` is the header's macro for them.
    pub fn fields(
        &self,
        known: usize,
        initializer: &str,
        place: Place<'_>,
    ) -> Result<impl Iterator<Item = *const T>> {
        ensure_aligned(self.0, place)?;
        let count = Pointer(self.0.cast::<u32>()).optional(place)?.map_or(1, |&count| count);
        match (count as usize).checked_sub(1) {
            Some(given) if given <= known => Ok(iter::repeat_n(self.0, given)),
            _ => Err(refusal(
                place,
                format_args!(
                    "must start as {initializer}, from a header no newer than the library: \
                     its field_count is {count}, not {}",
                    known + 1
                ),
            )),
        }
    }
}

/// Declares a struct of options, and lifts it. What the caller does not have takes its default.
macro_rules! options {
    ($name:ident for ffi::$target:ident, $initializer:ident {
        $($field:ident: $c:ty = $default:expr,)*
    }) => {
        #[repr(C)]
        struct $name {
            field_count: u32,
            $($field: $c,)*
        }

        impl Lift<ffi::$target> for Prefix<$name> {
            fn lift(&self, place: Place<'_>) -> Result<ffi::$target> {
                let known = [$(stringify!($field)),*].len();
                let mut fields = self.fields(known, stringify!($initializer), place)?;
                $(let $field = match fields.next() {
                    // SAFETY: The struct is aligned, and the caller has this field, since `fields`
                    // yields once for each in order. The reference covers no other.
                    Some(all) => unsafe { &(*all).$field }
                        .lift(Place::Field(&place, stringify!($field)))?,
                    None => $default,
                };)*
                Ok(ffi::$target { $($field),* })
            }
        }

        impl Lift<Option<ffi::$target>> for Prefix<$name> {
            fn lift(&self, place: Place<'_>) -> Result<Option<ffi::$target>> {
                (!self.is_null()).then(|| self.lift(place)).transpose()
            }
        }
    };
}
pub(crate) use options;

#[inline]
fn ensure_array<T>(start: *const T, length: usize, place: Place<'_>) -> Result<()> {
    if start.is_null() {
        return Err(refusal(place, format_args!("is NULL, but its length is {length}")));
    }
    // Most likely a negative number, converted.
    if length > isize::MAX as usize / size_of::<T>() {
        return Err(refusal(place, format_args!("cannot have a length of {length}")));
    }
    ensure_aligned(start, place)
}

#[inline]
fn ensure_aligned<T>(pointer: *const T, place: Place<'_>) -> Result<()> {
    match pointer.is_aligned() {
        true => Ok(()),
        false => Err(refusal(place, format_args!("must be aligned to {} bytes", align_of::<T>()))),
    }
}

fn null(place: Place<'_>) -> glrmask_ffi::Error {
    refusal(place, format_args!("must not be NULL"))
}

#[cfg(test)]
impl<T> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());
}
