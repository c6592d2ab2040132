//! Micro-benchmarks of the engine's hot steps, and of how it scales. `cargo xtask bench-engine`
//! runs them.

mod scaling;
mod steps;
mod workload;

use std::time::Instant;

use anyhow::{Context, Result};
use workload::Workload;

fn main() -> Result<()> {
    let path = std::env::args().nth(1).context("usage: engine-bench TIKTOKEN_FILE")?;
    let workload = Workload::read(path.as_ref())?;
    steps::report(&workload)?;
    scaling::report(&workload)
}

/// The least time that `work` takes on what `prepare` gives it. A busy machine only adds time.
fn least_seconds<T, U>(
    rounds: usize,
    mut prepare: impl FnMut() -> Result<T>,
    mut work: impl FnMut(&mut T) -> Result<U>,
) -> Result<f64> {
    (0..rounds).try_fold(f64::INFINITY, |least, _| {
        let mut input = prepare()?;
        let began = Instant::now();
        let _dropped_later = std::hint::black_box(work(&mut input)?);
        Ok(least.min(began.elapsed().as_secs_f64()))
    })
}
