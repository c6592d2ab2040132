use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;

/// Runs `work` on each job, on as many cores as there are jobs for, and stops at an error.
///
/// The threads end with the call. A pool would not survive a `fork`, which Python servers do.
pub(crate) fn in_parallel<T: Send, E: Send>(
    jobs: Vec<T>,
    work: impl Fn(T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    if jobs.len() < 2 {
        return jobs.into_iter().try_for_each(work);
    }
    let (helpers, jobs) = (jobs.len().min(*CORES) - 1, Mutex::new(jobs.into_iter()));
    let queue = || jobs.lock().unwrap_or_else(PoisonError::into_inner);
    let run = || {
        let result = std::iter::from_fn(|| queue().next()).try_for_each(&work);
        result.inspect_err(|_| *queue() = Vec::new().into_iter())
    };
    thread::scope(|scope| {
        // If the system has no thread to give, this one does the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, run).ok();
        let helpers: Vec<_> = (0..helpers).filter_map(spawn).collect();
        let joined = helpers
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [run()].into_iter().chain(joined).collect()
    })
}
