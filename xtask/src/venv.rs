//! Python environments. The project's own is `.venv`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use crate::dist::{self, Kind};

pub struct Venv<'a> {
    shell: &'a Shell,
    folder: PathBuf,
}

impl<'a> Venv<'a> {
    pub fn open(shell: &'a Shell) -> Result<Self> {
        Self::open_at(shell, ".venv")
    }

    /// Creates the environment if it is missing.
    pub fn open_at(shell: &'a Shell, folder: &str) -> Result<Self> {
        let venv = Self { shell, folder: shell.current_dir().join(folder) };
        if !venv.interpreter().exists() {
            let python = if cfg!(windows) { "python" } else { "python3" };
            let created = cmd!(shell, "{python} -m venv {folder}").run();
            created.context("Python 3.11 or newer, with its venv module, is needed")?;
        }
        Ok(venv)
    }

    pub fn programs(&self) -> PathBuf {
        self.folder.join(if cfg!(windows) { "Scripts" } else { "bin" })
    }

    pub fn interpreter(&self) -> PathBuf {
        self.programs().join(if cfg!(windows) { "python.exe" } else { "python" })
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

    /// Builds the wheel into `dist`, and installs it as a user would.
    pub fn install_package(&self) -> Result<PathBuf> {
        let wheel = dist::build::artifact(self.shell, Kind::Wheel, &Default::default())?;
        self.install_wheel(&wheel)?;
        Ok(wheel)
    }

    pub fn install_wheel(&self, wheel: &Path) -> Result<()> {
        // pip would keep an earlier build that has the same version.
        self.pip("install").args(["--force-reinstall", "--no-deps"]).arg(wheel).run()?;
        Ok(self.pip("install").arg(wheel).run()?)
    }

    pub fn install(&self, what: &[&str]) -> Result<()> {
        Ok(self.pip("install").args(what).run()?)
    }

    pub fn pip(&self, command: &str) -> Cmd<'a> {
        self.module("pip").args([command, "--quiet", "--disable-pip-version-check"])
    }
}
