//! Lets Ctrl-C, or any signal whose handler raises, stop a call that has released the GIL.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use glrmask_ffi as ffi;
use pyo3::prelude::*;

/// Handlers need the GIL, for which a busy process keeps a thread waiting 5 ms.
const BETWEEN_CHECKS: Duration = Duration::from_millis(100);

/// Runs `call` without the GIL. The outer error is the exception of a signal handler.
pub fn detach_interruptibly<T: Send>(
    py: Python<'_>,
    call: impl FnOnce() -> ffi::Result<T> + Send,
) -> PyResult<ffi::Result<T>> {
    py.detach(|| {
        let raised = Rc::new(Cell::new(None));
        let (slot, mut checked) = (Rc::clone(&raised), Instant::now());
        let has_raised = move || {
            if checked.elapsed() < BETWEEN_CHECKS {
                return false;
            }
            let exception = Python::try_attach(|py| py.check_signals().err()).flatten();
            checked = Instant::now();
            exception.map(|exception| slot.set(Some(exception))).is_some()
        };
        let result = ffi::interruptible(has_raised, call);
        raised.take().map_or(Ok(result), Err)
    })
}
