//! Heavy calls, on Node's thread pool.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glrmask_ffi::{self as ffi, Place};
use napi::{Env, ScopedTask, Unknown};

use crate::error::{Failure, Outcome};
use crate::handle::Class;
use crate::js::{Js, Value};
use crate::lift::Lift;
use crate::lower::Lower;

/// A call with its own copy of every input. It contains its own panics.
pub type Job<T> = Box<dyn FnOnce() -> ffi::Result<T> + Send>;

/// What an `AbortSignal` sets, and its job looks at.
#[derive(Default)]
pub struct Stopper(AtomicBool);

impl Class for Stopper {
    const NAME: &str = "Stopper";
}

impl fmt::Display for Stopper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.load(Relaxed) { "stopped" } else { "not stopped" })
    }
}

pub fn stop(stopper: Value<'_>) -> Outcome<()> {
    Arc::<Stopper>::lift(stopper, STOPPER).map(|stopper| stopper.0.store(true, Relaxed))
}

const STOPPER: Place<'_> = Place::Argument("stopper");

/// Starts the job, and returns the promise of its result. `stopper` may be `undefined`.
pub fn queue<T: Lower + Send + 'static>(job: Job<T>, stopper: Value<'_>) -> Outcome<Value<'_>> {
    let job = match Option::<Arc<Stopper>>::lift(stopper, STOPPER)? {
        Some(it) => Box::new(move || ffi::interruptible(move || it.0.load(Relaxed), job)),
        None => job,
    };
    stopper.js().spawn(Task(Some(job)))
}

struct Task<T>(Option<Job<T>>);

impl<'a, T: Lower + Send + 'static> ScopedTask<'a> for Task<T> {
    type Output = ffi::Result<T>;
    type JsValue = Unknown<'a>;

    fn compute(&mut self) -> napi::Result<Self::Output> {
        self.0.take().map(|job| job()).ok_or_else(|| napi::Error::from_reason("the job ran twice"))
    }

    fn resolve(&mut self, env: &'a Env, output: Self::Output) -> napi::Result<Unknown<'a>> {
        let js = Js::from(env);
        let outcome = output.map_err(Failure::from).and_then(|result| result.lower(js));
        outcome.map(Unknown::from).map_err(|failure| match failure.into_exception(js) {
            Ok(exception) => Unknown::from(exception).into(),
            Err(_) => napi::Error::from_reason("the job's result could not be converted"),
        })
    }
}
