//! Hands a grammar's warnings to `glrmask._warnings`.

use pyo3::prelude::*;

/// Fails if the caller's filters turn a warning into an exception.
pub fn warn(py: Python<'_>, messages: Vec<String>) -> PyResult<()> {
    if !messages.is_empty() {
        py.import("glrmask._warnings")?.call_method1("warn", (messages,))?;
    }
    Ok(())
}
