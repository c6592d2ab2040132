//! A safe layer over the few Node-API calls that the addon makes.
//!
//! `#[napi]` functions and `External` look every handle up in a locked, process-wide map, which
//! alone would spend most of a hot call's budget. So functions are registered as raw callbacks.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use napi::sys::{self, TypedarrayType, ValueType};
use napi::{Env, JsValue, Unknown};

use crate::error::{Failure, Outcome};

/// The environment of the call in progress, on its own thread.
#[derive(Clone, Copy)]
pub struct Js<'a> {
    env: sys::napi_env,
    call: PhantomData<&'a ()>,
}

/// A value that lives until the call in progress returns.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    js: Js<'a>,
    raw: sys::napi_value,
}

/// Those that the caller left out are `undefined`.
pub type Arguments<'a> = [Value<'a>; MOST_ARGUMENTS];
const MOST_ARGUMENTS: usize = 6;

pub type Function = for<'a> fn(Js<'a>, &Arguments<'a>) -> Outcome<Value<'a>>;

/// Calls a Node-API function that takes the environment first and writes its result last.
macro_rules! call {
    ($js:expr, $function:ident($($argument:expr),*)) => {{
        let mut result = MaybeUninit::uninit();
        // SAFETY: a `Js` or a `Value` exists only while Node-API vouches for it. Every other pointer
        // in this file comes from a reference that outlives the call, and goes with its own length.
        // Node-API writes the result whenever it reports success.
        unsafe {
            check(sys::$function($js.env, $($argument,)* result.as_mut_ptr()))
                .map(|()| result.assume_init())
        }
    }};
}

#[inline]
fn check(status: sys::napi_status) -> Outcome<()> {
    if status == sys::Status::napi_ok { Ok(()) } else { Err(Failure::NodeApi(status)) }
}

unsafe extern "C" fn serve(env: sys::napi_env, info: sys::napi_callback_info) -> sys::napi_value {
    let js = Js { env, call: PhantomData };
    let (mut raw, mut count, mut data) = ([null_mut(); MOST_ARGUMENTS], MOST_ARGUMENTS, null_mut());
    // SAFETY: `info` is this call's, and `raw` has room for `count` values. With those the call
    // cannot fail, so `data` is the `&'static Function` that `Js::function` registered.
    let function = unsafe {
        sys::napi_get_cb_info(env, info, &mut count, raw.as_mut_ptr(), null_mut(), &mut data);
        *data.cast::<Function>()
    };
    let arguments = raw.map(|raw| Value { js, raw });
    let outcome = glrmask_ffi::contain(|| Ok(function(js, &arguments)));
    match outcome.unwrap_or_else(|panic| Err(panic.into())) {
        Ok(result) => result.raw,
        Err(failure) => js.throw(failure),
    }
}

impl<'a> From<&'a Env> for Js<'a> {
    fn from(env: &'a Env) -> Self {
        Self { env: env.raw(), call: PhantomData }
    }
}

impl<'a> From<Unknown<'a>> for Value<'a> {
    fn from(value: Unknown<'a>) -> Self {
        Js { env: value.value().env, call: PhantomData }.value(value.raw())
    }
}

impl<'a> From<Value<'a>> for Unknown<'a> {
    fn from(value: Value<'a>) -> Self {
        // SAFETY: the two have the same lifetime, and mean the same by it.
        unsafe { Self::from_raw_unchecked(value.js.env, value.raw) }
    }
}

impl<'a> Js<'a> {
    fn value(self, raw: sys::napi_value) -> Value<'a> {
        Value { js: self, raw }
    }

    #[inline]
    pub fn undefined(self) -> Outcome<Value<'a>> {
        call!(self, napi_get_undefined()).map(|raw| self.value(raw))
    }

    pub fn null(self) -> Outcome<Value<'a>> {
        call!(self, napi_get_null()).map(|raw| self.value(raw))
    }

    pub fn boolean(self, value: bool) -> Outcome<Value<'a>> {
        call!(self, napi_get_boolean(value)).map(|raw| self.value(raw))
    }

    pub fn number(self, value: f64) -> Outcome<Value<'a>> {
        call!(self, napi_create_double(value)).map(|raw| self.value(raw))
    }

    pub fn bigint(self, value: u64) -> Outcome<Value<'a>> {
        call!(self, napi_create_bigint_uint64(value)).map(|raw| self.value(raw))
    }

    pub fn string(self, text: &str) -> Outcome<Value<'a>> {
        let (start, length) = (text.as_ptr().cast(), text.len() as isize);
        call!(self, napi_create_string_utf8(start, length)).map(|raw| self.value(raw))
    }

    pub fn object(self) -> Outcome<Value<'a>> {
        call!(self, napi_create_object()).map(|raw| self.value(raw))
    }

    pub fn array(self, items: impl Iterator<Item = Outcome<Value<'a>>>) -> Outcome<Value<'a>> {
        let array = call!(self, napi_create_array())?;
        for (index, item) in (0..).zip(items) {
            let item = item?;
            // SAFETY: both values are live.
            check(unsafe { sys::napi_set_element(self.env, array, index, item.raw) })?;
        }
        Ok(self.value(array))
    }

    /// A `Buffer` with storage of its own, so that it can be transferred.
    pub fn buffer(self, bytes: &[u8]) -> Outcome<Value<'a>> {
        let (start, length) = (bytes.as_ptr().cast(), bytes.len());
        call!(self, napi_create_buffer_copy(length, start, null_mut())).map(|raw| self.value(raw))
    }

    pub fn uint32_array(self, words: &[u32]) -> Outcome<Value<'a>> {
        let (bytes, mut data) = (bytemuck::cast_slice::<_, u8>(words), null_mut());
        let storage = call!(self, napi_create_arraybuffer(bytes.len(), &mut data))?;
        if !bytes.is_empty() {
            // SAFETY: `data` is the start of the new storage, which has this length.
            unsafe { data.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        let kind = TypedarrayType::uint32_array;
        call!(self, napi_create_typedarray(kind, words.len(), storage, 0))
            .map(|raw| self.value(raw))
    }

    pub fn function(self, name: &str, function: &'static Function) -> Outcome<Value<'a>> {
        let (start, length) = (name.as_ptr().cast(), name.len() as isize);
        let data = std::ptr::from_ref(function).cast_mut().cast();
        call!(self, napi_create_function(start, length, Some(serve), data)).map(|it| self.value(it))
    }

    /// An opaque value that holds `key`. Once it is collected, `R` is told.
    pub fn external<R: Release>(self, key: usize) -> Outcome<Value<'a>> {
        extern "C" fn finalize<R: Release>(env: sys::napi_env, key: *mut c_void, _: *mut c_void) {
            R::release(Js { env, call: PhantomData }, key.addr());
        }
        let key = std::ptr::without_provenance_mut(key);
        let external = call!(self, napi_create_external(key, Some(finalize::<R>), null_mut()));
        external.map(|raw| self.value(raw))
    }

    /// Tells the collector that the memory which values keep alive has changed by this much.
    pub fn report_memory(self, change: i64) {
        if change != 0 {
            // It is only advice, so a failure is of no consequence.
            let _ = call!(self, napi_adjust_external_memory(change));
        }
    }

    /// Runs a task on Node's thread pool, and returns its promise.
    pub fn spawn(self, task: impl for<'t> napi::ScopedTask<'t> + 'static) -> Outcome<Value<'a>> {
        let work = Env::from_raw(self.env).spawn(task);
        let work = work.map_err(|error| Failure::NodeApi(error.status.into()))?;
        Ok(self.value(work.promise_object().raw()))
    }

    /// Keeps the object of `lib/helpers.cjs` for as long as the environment lives.
    pub fn connect(self, helpers: Value<'a>) -> Outcome<()> {
        let reference = call!(self, napi_create_reference(helpers.raw, 1))?;
        // SAFETY: Node-API only stores the pointer.
        check(unsafe { sys::napi_set_instance_data(self.env, reference.cast(), None, null_mut()) })
    }

    /// Calls a function of `lib/helpers.cjs`.
    pub fn helper(self, name: &str, arguments: &[Value<'a>]) -> Outcome<Value<'a>> {
        // Before `connect` the reference is null, which Node-API refuses.
        let reference = call!(self, napi_get_instance_data())?.cast();
        let helpers = self.value(call!(self, napi_get_reference_value(reference))?);
        let (function, raw) =
            (helpers.get(name)?, Vec::from_iter(arguments.iter().map(|it| it.raw)));
        let result =
            call!(self, napi_call_function(helpers.raw, function.raw, raw.len(), raw.as_ptr()));
        result.map(|raw| self.value(raw))
    }

    /// Takes the exception that JavaScript has thrown into the addon, if there is one.
    pub fn catch(self) -> Outcome<Option<Value<'a>>> {
        if !call!(self, napi_is_exception_pending())? {
            return Ok(None);
        }
        call!(self, napi_get_and_clear_last_exception()).map(|raw| Some(self.value(raw)))
    }

    #[cold]
    fn throw(self, failure: Failure) -> sys::napi_value {
        let fallback = c"glrmask: Node-API failed while an error was being reported";
        // SAFETY: the value is live, and the text is static. If even these calls fail, an exception
        // is pending already or the environment is shutting down.
        unsafe {
            match failure.into_exception(self) {
                Ok(exception) => sys::napi_throw(self.env, exception.raw),
                Err(_) => sys::napi_throw_error(self.env, null(), fallback.as_ptr()),
            };
        }
        null_mut()
    }
}

/// Frees what an external stood for. It may only report memory, not run JavaScript.
pub trait Release {
    fn release(js: Js<'_>, key: usize);
}

/// Why a typed array cannot be lent.
pub enum Unlendable {
    WrongType,
    Shared,
    Detached,
}

/// The `as_` methods give `None` for a value of another type, and never coerce.
impl<'a> Value<'a> {
    pub fn js(self) -> Js<'a> {
        self.js
    }

    pub fn is_undefined(self) -> bool {
        matches!(call!(self.js, napi_typeof(self.raw)), Ok(ValueType::napi_undefined))
    }

    pub fn is_null(self) -> bool {
        matches!(call!(self.js, napi_typeof(self.raw)), Ok(ValueType::napi_null))
    }

    pub fn as_boolean(self) -> Option<bool> {
        call!(self.js, napi_get_value_bool(self.raw)).ok()
    }

    #[inline]
    pub fn as_number(self) -> Option<f64> {
        call!(self.js, napi_get_value_double(self.raw)).ok()
    }

    pub fn as_string(self) -> Option<String> {
        let length = call!(self.js, napi_get_value_string_utf8(self.raw, null_mut(), 0)).ok()?;
        let mut bytes = vec![0u8; length + 1];
        let (start, capacity) = (bytes.as_mut_ptr().cast(), bytes.len());
        bytes.truncate(call!(self.js, napi_get_value_string_utf8(self.raw, start, capacity)).ok()?);
        String::from_utf8(bytes).ok()
    }

    /// The key in an external. It may be any addon's, so it is a number and never a pointer.
    #[inline]
    pub fn as_external(self) -> Option<usize> {
        call!(self.js, napi_get_value_external(self.raw)).ok().map(<*mut c_void>::addr)
    }

    pub fn as_array(self) -> Option<impl ExactSizeIterator<Item = Outcome<Self>>> {
        let length = call!(self.js, napi_get_array_length(self.raw)).ok()?;
        let item = move |index| call!(self.js, napi_get_element(self.raw, index));
        Some((0..length).map(move |index| item(index).map(|raw| self.js.value(raw))))
    }

    pub fn get(self, key: &str) -> Outcome<Self> {
        let key = self.js.string(key)?;
        call!(self.js, napi_get_property(self.raw, key.raw)).map(|raw| self.js.value(raw))
    }

    pub fn set(self, key: &str, value: Self) -> Outcome<()> {
        let key = self.js.string(key)?;
        // SAFETY: all three values are live.
        check(unsafe { sys::napi_set_property(self.js.env, self.raw, key.raw, value.raw) })
    }

    pub fn freeze(self) -> Outcome<()> {
        // SAFETY: the value is live.
        check(unsafe { sys::napi_object_freeze(self.js.env, self.raw) })
    }

    /// Lends the bytes of a `Uint8Array`.
    pub fn lend_bytes<T>(self, read: impl FnOnce(&mut [u8]) -> T + Send) -> Result<T, Unlendable> {
        self.lend(TypedarrayType::uint8_array, size_of::<u8>(), read)
    }

    /// Lends the bytes of a `Uint32Array`.
    #[inline]
    pub fn lend_words<T>(self, write: impl FnOnce(&mut [u8]) -> T + Send) -> Result<T, Unlendable> {
        self.lend(TypedarrayType::uint32_array, size_of::<u32>(), write)
    }

    /// Lends the bytes of a `Float32Array`.
    pub fn lend_floats<T>(
        self,
        write: impl FnOnce(&mut [u8]) -> T + Send,
    ) -> Result<T, Unlendable> {
        self.lend(TypedarrayType::float32_array, size_of::<f32>(), write)
    }

    /// A `Js` or a `Value` is not `Send`, so `borrower` has no way to run JavaScript.
    #[inline]
    fn lend<T>(
        self,
        kind: sys::napi_typedarray_type,
        item_size: usize,
        borrower: impl FnOnce(&mut [u8]) -> T + Send,
    ) -> Result<T, Unlendable> {
        let (mut found, mut length, mut data, mut storage) = (0, 0, null_mut(), null_mut());
        let offset = call!(
            self.js,
            napi_get_typedarray_info(self.raw, &mut found, &mut length, &mut data, &mut storage)
        );
        if offset.is_err() || found != kind {
            return Err(Unlendable::WrongType);
        }
        if !matches!(call!(self.js, napi_is_arraybuffer(storage)), Ok(true)) {
            return Err(Unlendable::Shared);
        }
        if length == 0 {
            return match call!(self.js, napi_is_detached_arraybuffer(storage)) {
                Ok(false) => Ok(borrower(&mut [])),
                _ => Err(Unlendable::Detached),
            };
        }
        // SAFETY: `data` is the array's first item. The storage is not shared, so only this thread's
        // JavaScript could touch, shrink or detach it, and none runs until `borrower` returns.
        Ok(borrower(unsafe { std::slice::from_raw_parts_mut(data.cast(), length * item_size) }))
    }
}
