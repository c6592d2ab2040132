//! Lets a caller stop a compilation that is under way.
//!
//! The caller's question is kept by the thread and not in the options, since it belongs to one call,
//! and options are copied, compared and saved.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, panic, thread};

use super::call::{self, Account};
use crate::error::{Error, ErrorKind, Result};

thread_local! {
    static WATCH: Cell<Watch> = const { Cell::new(Watch::None) };
}

#[derive(Default)]
enum Watch {
    #[default]
    None,
    Asking(Box<dyn FnMut() -> bool>),
    Stopped,
}

/// Runs `work`, and stops any compiling, preparing, linking or loading in it once `should_stop` says
/// so. That is asked on this thread, about every millisecond. Masks and commits are not stopped.
///
/// ```
/// use std::time::{Duration, Instant};
/// use glrmask::{ErrorKind, Grammar, interruptible};
///
/// let check_within = |time| {
///     let deadline = Instant::now() + time;
///     let check = || Grammar::from_regex("[a-z]+").check(&Default::default());
///     interruptible(move || Instant::now() >= deadline, check)
/// };
/// assert!(check_within(Duration::from_secs(60)).is_ok());
/// assert_eq!(check_within(Duration::ZERO).unwrap_err().kind(), ErrorKind::Interrupted);
/// ```
///
/// # Errors
///
/// [`ErrorKind::Interrupted`] if `should_stop` ever returned true, and otherwise that of `work`.
pub fn interruptible<T, E: From<Error>>(
    should_stop: impl FnMut() -> bool + 'static,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    let _outer = Restore(WATCH.replace(Watch::Asking(Box::new(should_stop))));
    let result = work();
    // Work done ahead swallows its errors, so the result alone does not tell.
    if matches!(WATCH.take(), Watch::Stopped) { Err(interrupted().into()) } else { result }
}

struct Restore(Watch);

impl Drop for Restore {
    fn drop(&mut self) {
        WATCH.set(std::mem::take(&mut self.0));
    }
}

pub(super) fn check() -> Result<()> {
    // It is taken out while it is asked, since a signal handler may itself compile.
    let mut watch = WATCH.take();
    let is_stopped = match &mut watch {
        Watch::None => false,
        Watch::Asking(should_stop) => call::apart(should_stop),
        Watch::Stopped => true,
    };
    WATCH.set(if is_stopped { Watch::Stopped } else { watch });
    if is_stopped { Err(interrupted()) } else { Ok(()) }
}

/// Runs `work` on a stack of this size, as part of this thread's call, and passes an interruption of
/// this thread on to it.
pub(super) fn on_new_thread<T: Send>(
    stack_bytes: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> io::Result<Result<T>> {
    let (stop, (running, ended)) = (Arc::new(AtomicBool::new(false)), mpsc::channel::<()>());
    let (stopped, account) = (Arc::clone(&stop), Account::of_this_thread());
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, || {
            let _running = running;
            account.take_up();
            (interruptible(move || stopped.load(Relaxed), work), Account::of_this_thread())
        })?;
        while ended.recv_timeout(Duration::from_millis(1)) == Err(RecvTimeoutError::Timeout) {
            stop.store(check().is_err(), Relaxed);
        }
        let (result, account) = worker.join().unwrap_or_else(|it| panic::resume_unwind(it));
        account.take_up();
        Ok(result)
    })
}

fn interrupted() -> Error {
    Error::new(ErrorKind::Interrupted, "the call was interrupted")
}
