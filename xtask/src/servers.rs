//! Runs `tests/servers` beside real vLLM and SGLang servers, on the CPU.

use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use xshell::{Shell, cmd};

use crate::conda::Python;
use crate::dist::{self, Kind};
use crate::hosts::{CPU_TORCH, MODEL};

const BACKENDS: [&str; 2] = ["glrmask", "glrmask-budget"];

#[derive(Args)]
pub struct Options {
    /// The server to test [default: both, one after the other]
    server: Option<Server>,
    /// The backend to start it with [default: both, one after the other]
    #[arg(long, value_parser = BACKENDS)]
    backend: Option<String>,
    /// Where the servers and their logs are kept [default: .tools/servers]
    #[arg(long)]
    folder: Option<PathBuf>,
    /// A wheel to test, in place of building one
    #[arg(long)]
    wheel: Option<PathBuf>,
    /// Arguments for pytest
    #[arg(last = true)]
    pytest: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Server {
    Vllm,
    Sglang,
}

impl Server {
    fn name(self) -> &'static str {
        match self {
            Self::Vllm => "vllm",
            Self::Sglang => "sglang",
        }
    }
}

pub fn test(shell: &Shell, options: &Options) -> Result<()> {
    ensure_isolation(shell)?;
    let folder = match &options.folder {
        Some(folder) => path::absolute(folder)?,
        None => shell.current_dir().join(".tools/servers"),
    };
    let wheel = match &options.wheel {
        Some(wheel) => path::absolute(wheel)?,
        None => dist::build::artifact(shell, Kind::Wheel, &Default::default())?,
    };
    install(shell, &folder)?.install_wheel(&wheel)?;

    let servers = options.server.map_or(Server::value_variants().to_vec(), |it| vec![it]);
    let backends = options.backend.as_deref().map_or(BACKENDS.to_vec(), |it| vec![it]);
    let mut failed = Vec::new();
    for name in servers.into_iter().map(Server::name) {
        for backend in &backends {
            let run = cmd!(shell, "bash tests/servers/run.sh {folder} {name} {backend}");
            let pytest = run.args(["python", "-m", "pytest", "--quiet", "tests/servers"]);
            if pytest.args(&options.pytest).run().is_err() {
                failed.push(format!("{name} with {backend}"));
            }
        }
    }
    ensure!(
        failed.is_empty(),
        "{} failed; the logs are in {}",
        failed.join(" and "),
        folder.display()
    );
    Ok(())
}

/// `run.sh` gives each server a network of its own. It is better to fail before a large download.
fn ensure_isolation(shell: &Shell) -> Result<()> {
    if cmd!(shell, "unshare -n ip link set lo up").quiet().run().is_err() {
        bail!("the servers run in a network namespace, which needs Linux, root, unshare and ip");
    }
    Ok(())
}

/// Puts the environment in `folder/env` and the model in `folder/model`, unless they are there.
fn install<'a>(shell: &'a Shell, folder: &Path) -> Result<Python<'a>> {
    let python = Python::create(shell, folder.join("env"), &CPU_TORCH)?;
    let requirements = ["--requirement", "tests/servers/requirements.txt"];
    python.install().args(["--no-deps", "--no-compile"]).args(requirements).run()?;
    python.run().args(["tests/hosts/fetch_model.py", MODEL]).arg(folder.join("model")).run()?;
    Ok(python)
}
