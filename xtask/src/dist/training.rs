//! Profile-guided optimisation: runs a wheel that counts its branches, for the compiler to learn from.

use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::bench;
use crate::venv::Venv;

pub struct Training<'a> {
    shell: &'a Shell,
    /// It must be of rustc's own LLVM.
    profdata: PathBuf,
    folder: PathBuf,
}

impl<'a> Training<'a> {
    /// Comes before the first build, so that a missing tool is found at once.
    pub fn prepare(shell: &'a Shell) -> Result<Self> {
        let libraries = PathBuf::from(cmd!(shell, "rustc --print target-libdir").read()?);
        let profdata =
            libraries.with_file_name("bin").join("llvm-profdata").with_extension(EXE_EXTENSION);
        ensure!(profdata.exists(), "--trained needs `rustup component add llvm-tools`");
        let folder = shell.current_dir().join(".tools/training");
        shell.remove_path(folder.join("counts"))?;
        Ok(Self { shell, profdata, folder })
    }

    /// The compiler flag for a build with counters.
    pub fn counting_flag(&self) -> String {
        format!("-Cprofile-generate={}", self.folder.join("counts").display())
    }

    /// Runs such a build, and gives the flag for one that is optimised by what it counted.
    pub fn run(&self, wheel: &Path) -> Result<String> {
        let Self { shell, profdata, folder } = self;
        let venv = Venv::open_at(shell, ".tools/training/venv")?;
        venv.install_wheel(wheel)?;
        venv.install(&["tiktoken"])?;
        bench::train(shell, &venv)?;
        let (counts, profile) = (folder.join("counts"), folder.join("merged.profdata"));
        cmd!(shell, "{profdata} merge --output {profile} {counts}").run()?;
        Ok(format!("-Cprofile-use={}", profile.display()))
    }
}
