//! Python environments from conda-forge, which has prebuilt CPU versions that PyPI lacks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

pub struct Python<'a> {
    shell: &'a Shell,
    path: PathBuf,
}

impl<'a> Python<'a> {
    /// Creates the environment in `folder` if it is missing.
    pub fn create(shell: &'a Shell, folder: impl AsRef<Path>, packages: &[&str]) -> Result<Self> {
        let prefix = shell.current_dir().join(folder);
        let path = prefix.join("bin/python");
        if !path.exists() {
            cmd!(
                shell,
                "micromamba create -q -y -p {prefix} -c conda-forge python=3.11 pip pytest"
            )
            .args(packages)
            .run()
            .context("micromamba is needed to fetch the hosts")?;
        }
        Ok(Self { shell, path })
    }

    /// An environment in `folder` that sees the packages of this one, and can have other versions.
    pub fn layered(&self, folder: &str) -> Result<Self> {
        self.run().args(["-m", "venv", "--system-site-packages", folder]).run()?;
        Ok(Self {
            shell: self.shell,
            path: self.shell.current_dir().join(folder).join("bin/python"),
        })
    }

    pub fn run(&self) -> Cmd<'a> {
        self.shell.cmd(&self.path)
    }

    pub fn install(&self) -> Cmd<'a> {
        self.run().args(["-m", "pip", "install", "--quiet", "--no-warn-conflicts"])
    }

    /// pip would keep an earlier build that has the same version.
    pub fn install_wheel(&self, wheel: &Path) -> Result<()> {
        Ok(self.install().args(["--force-reinstall", "--no-deps"]).arg(wheel).run()?)
    }

    pub fn pytest(&self) -> Cmd<'a> {
        self.run().args(["-m", "pytest", "--quiet"])
    }
}
