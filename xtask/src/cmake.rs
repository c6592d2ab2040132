//! CMake, with which the tests build the C library and its users.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::venv::Venv;

/// Installs Kitware's own package into the environment, if the machine has no CMake.
pub fn ensure_installed(shell: &Shell, venv: &Venv) -> Result<()> {
    match cmd!(shell, "cmake --version").quiet().read() {
        Ok(_) => Ok(()),
        Err(_) => venv.install(&["cmake>=3.20"]),
    }
}
