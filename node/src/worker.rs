//! Heavy calls, on Node's thread pool.

use glrmask_ffi as ffi;
use napi::{Env, ScopedTask, Unknown};

use crate::error::{Failure, Outcome};
use crate::js::{Js, Value};
use crate::lower::Lower;

/// A call with its own copy of every input. It contains its own panics.
pub type Job<T> = Box<dyn FnOnce() -> ffi::Result<T> + Send>;

/// Starts the job, and returns the promise of its result.
pub fn queue<T: Lower + Send + 'static>(js: Js<'_>, job: Job<T>) -> Outcome<Value<'_>> {
    js.spawn(Task(Some(job)))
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
