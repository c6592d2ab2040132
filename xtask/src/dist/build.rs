//! Compiles the addon and the wheel for one target.

use std::path::PathBuf;

use anyhow::{Context, Result};
use cargo_config2::{Config, Flags};
use clap::Args;
use serde_json::Value;
use xshell::{Cmd, Shell, TempDir};

use super::manifest::{Kind, Profile, Store};
use super::target::{OLDEST_GLIBC, OLDEST_MACOS, System, Target};
use super::training::Training;
use super::verify::{self, Audience};
use super::{MATURIN, flags};
use crate::node;
use crate::venv::Venv;

const ZIG: [&str; 2] = ["ziglang==0.17.1", "cargo-zigbuild==0.24.1"];

#[derive(Args, Default)]
pub struct Options {
    /// A Rust target, whose standard library must be installed [default: this machine's]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<Target>,
    #[arg(long, value_enum, default_value_t)]
    profile: Profile,
    /// Fetch Zig and link with it, so that a Linux or macOS target needs no linker or SDK
    #[arg(long)]
    zig: bool,
    /// Build one artifact. The addon needs no Python
    #[arg(long, value_name = "ARTIFACT")]
    only: Option<Kind>,
    /// Build the wheel twice, and optimise the second by a run of the first. This machine must be able to run it
    #[arg(long)]
    trained: bool,
}

pub fn run(shell: &Shell, options: &Options) -> Result<()> {
    let kinds = options.only.map_or(vec![Kind::Addon, Kind::Wheel], |kind| vec![kind]);
    kinds.into_iter().try_for_each(|kind| artifact(shell, kind, options).map(drop))
}

/// Gives the path of what it built.
pub fn artifact(shell: &Shell, kind: Kind, options: &Options) -> Result<PathBuf> {
    let build = Build::plan(shell, options)?;
    let (target, profile) = (build.target, options.profile);
    eprintln!("Building the {} for {target}. The first build takes a few minutes.", kind.name());
    let store = Store::in_checkout(shell, kind);
    match kind {
        Kind::Addon => {
            store.put(shell, &build.addon()?, target, profile)?;
            node::copy_shared(shell, "node".as_ref())?;
        }
        Kind::Wheel => {
            let build = if options.trained { build.trained()? } else { build };
            store.put(shell, &build.wheel(&shell.create_temp_dir()?)?, target, profile)?;
        }
    }
    let built = verify::artifact(shell, &store, target, Audience::Developer)?;
    eprintln!("Built {} ({}, {})", built.file.display(), profile.name(), built.binary);
    Ok(built.file)
}

struct Build<'a> {
    shell: &'a Shell,
    options: &'a Options,
    target: Target,
    /// Without `--target`, a build for this machine shares its dependencies with other builds.
    is_default_target: bool,
    rustflags: Flags,
}

impl<'a> Build<'a> {
    fn plan(shell: &'a Shell, options: &'a Options) -> Result<Self> {
        let config = Config::load_with_cwd(shell.current_dir())?;
        let target = options.target.map_or_else(Target::host, Ok)?;
        let is_default_target =
            target.triple == config.host_triple()? && config.build.target.is_none() && !options.zig;
        let rustflags = flags::portable(&config, target)?;
        Ok(Self { shell, options, target, is_default_target, rustflags })
    }

    /// Cargo says where the library is, so its folder and its name are never guessed.
    fn addon(&self) -> Result<PathBuf> {
        let mut triple = self.target.to_string();
        let cargo = if self.options.zig {
            if self.target.system == System::Glibc {
                triple = format!("{triple}.{OLDEST_GLIBC}");
            }
            let venv = Venv::open(self.shell)?;
            with_zig(&venv, self.shell.cmd(venv.programs().join("cargo-zigbuild")).arg("zigbuild"))?
        } else {
            self.shell.cmd("cargo").arg("build")
        };
        let messages = self
            .configure(cargo, &triple)?
            .args(["--locked", "--package", "glrmask-node"])
            .arg("--message-format=json-render-diagnostics")
            .read()?;
        reported_library(&messages, "glrmask_node")
    }

    fn trained(&self) -> Result<Self> {
        let (training, scratch) = (Training::prepare(self.shell)?, self.shell.create_temp_dir()?);
        let counting = self.with_flag(training.counting_flag()).wheel(&scratch)?;
        Ok(self.with_flag(training.run(&counting)?))
    }

    fn with_flag(&self, flag: String) -> Self {
        let mut rustflags = self.rustflags.clone();
        rustflags.push(flag);
        Self { rustflags, ..*self }
    }

    fn wheel(&self, folder: &TempDir) -> Result<PathBuf> {
        self.maturin()?.arg("--out").arg(folder.path()).run()?;
        self.shell.read_dir(folder.path())?.pop().context("maturin made no wheel")
    }

    fn maturin(&self) -> Result<Cmd<'a>> {
        let venv = Venv::open(self.shell)?;
        venv.install(&[MATURIN])?;
        let mut maturin = self.shell.cmd(venv.programs().join("maturin")).arg("build");
        if self.is_default_target {
            maturin = maturin.arg("--interpreter").arg(venv.interpreter());
        }
        if self.options.zig {
            maturin = with_zig(&venv, maturin.arg("--zig"))?;
            if self.target.system == System::Glibc {
                let tag = format!("manylinux_{}_{}", OLDEST_GLIBC.0, OLDEST_GLIBC.1);
                maturin = maturin.args(["--compatibility", &tag]);
            }
        }
        // A musllinux tag would need libgcc copied into the wheel, and patchelf to do it.
        if self.target.system == System::Musl && !self.options.zig {
            maturin = maturin.args(["--compatibility", "linux"]);
        }
        self.configure(maturin, self.target.triple)
    }

    /// Cargo and maturin take these settings alike.
    fn configure(&self, mut command: Cmd<'a>, triple: &str) -> Result<Cmd<'a>> {
        if !self.is_default_target {
            command = command.args(["--target", triple]);
        }
        if self.target.system == System::MacOs {
            command = command.env("MACOSX_DEPLOYMENT_TARGET", OLDEST_MACOS.to_string());
        }
        let profile = ["--profile", self.options.profile.name()];
        Ok(command.args(profile).env("CARGO_ENCODED_RUSTFLAGS", self.rustflags.encode()?))
    }
}

fn with_zig<'a>(venv: &Venv, command: Cmd<'a>) -> Result<Cmd<'a>> {
    venv.install(&ZIG)?;
    Ok(command.env("CARGO_ZIGBUILD_PYTHON_PATH", venv.interpreter()))
}

/// Finds a crate's dynamic library in Cargo's JSON messages.
pub fn reported_library(messages: &str, name: &str) -> Result<PathBuf> {
    messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == name)
        .filter_map(|mut it| serde_json::from_value::<Vec<PathBuf>>(it["filenames"].take()).ok())
        .flatten()
        .find(|file| file.extension().is_some_and(|it| it == "so" || it == "dylib" || it == "dll"))
        .with_context(|| format!("Cargo reported no dynamic library for {name}"))
}
