//! The Python environment in `.venv`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

pub struct Venv<'a> {
    shell: &'a Shell,
}

impl<'a> Venv<'a> {
    /// Creates the environment if it is missing.
    pub fn open(shell: &'a Shell) -> Result<Self> {
        let venv = Self { shell };
        if !venv.interpreter().exists() {
            let python = if cfg!(windows) { "python" } else { "python3" };
            let created = cmd!(shell, "{python} -m venv .venv").run();
            created.context("Python 3.11 or newer, with its venv module, is needed")?;
        }
        Ok(venv)
    }

    pub fn interpreter(&self) -> PathBuf {
        let within = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
        self.shell.current_dir().join(".venv").join(within)
    }

    pub fn python(&self) -> Cmd<'a> {
        self.shell.cmd(self.interpreter())
    }

    pub fn module(&self, name: &str) -> Cmd<'a> {
        self.python().args(["-m", name])
    }

    pub fn install_tools(&self) -> Result<()> {
        self.install(&["--requirement", "tests/requirements.txt"])
    }

    /// Builds and installs the package as a user would.
    pub fn install_package(&self) -> Result<()> {
        eprintln!("Building the Python package. The first build takes a few minutes.");
        self.install(&["."])
    }

    fn install(&self, what: &[&str]) -> Result<()> {
        let pip = self.module("pip").args(["install", "--quiet", "--disable-pip-version-check"]);
        Ok(pip.args(what).run()?)
    }
}
