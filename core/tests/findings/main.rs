//! What fuzzing and reading the loader have found, and a quick seeded run of the fuzz targets.

mod artifacts;
mod crafted;
#[path = "../../../fuzz/src/lib.rs"]
mod fuzz;
mod mutations;
mod sources;
mod work;

use glrmask::{ErrorKind, Result};

fn kind<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}
