//! Turns verified artifacts into the files of a release. Nothing here compiles or publishes.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::Deserialize;
use xshell::Shell;

use super::manifest::{Kind, Store, file_name, sha256};
use super::target::Target;
use super::verify::{self, Audience, Verified};
use super::{MATURIN, VERSION};
use crate::node::{self, Node};
use crate::venv::Venv;

pub const RELEASE: &str = "dist/release";

#[derive(Args, Default)]
pub struct Options {
    /// The one target to pack [default: this machine's]
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<Target>,
    /// Pack the five prebuilt targets, with one tarball for them all
    #[arg(long, conflicts_with = "target")]
    pub all: bool,
}

/// What packing reads of `package.json`.
#[derive(Deserialize)]
struct Package {
    version: String,
    files: Vec<String>,
}

pub fn run(shell: &Shell, options: &Options) -> Result<()> {
    let targets = match options.target {
        _ if options.all => Target::PREBUILT.to_vec(),
        Some(target) => vec![target],
        None => vec![Target::host()?],
    };
    pack_binaries(shell, &targets)?;
    let venv = Venv::open(shell)?;
    venv.install(&[MATURIN])?;
    shell.cmd(venv.programs().join("maturin")).args(["sdist", "--out", RELEASE]).run()?;
    eprint!("Packed into {RELEASE}:\n{}", list_checksums(shell)?);
    Ok(())
}

/// What `npm pack` runs first, in the folder of the package.
pub fn prepack(shell: &Shell, package: &Path) -> Result<()> {
    Package::read(shell, package)?;
    verify::all_addons(shell, package, Audience::of_packing(shell))?;
    node::copy_shared(shell, package)
}

/// Starts the release anew with the tarball and the wheels. A refusal leaves the last one alone.
pub(super) fn pack_binaries(shell: &Shell, targets: &[Target]) -> Result<()> {
    let (addons, wheels) = verified(shell, targets)?;
    let stage = shell.create_temp_dir()?;
    let tarball = stage.path().join(pack_node(shell, &addons, stage.path())?);
    let suffix = if let [target] = targets { format!("-{target}") } else { String::new() };
    shell.remove_path(RELEASE)?;
    let release = shell.create_dir(RELEASE)?;
    shell.copy_file(tarball, release.join(format!("glrmask-node-{VERSION}{suffix}.tgz")))?;
    wheels.iter().try_for_each(|wheel| Ok(shell.copy_file(&wheel.file, &release)?))
}

/// The addons and the wheels, or every refusal at once.
fn verified(shell: &Shell, targets: &[Target]) -> Result<(Vec<Verified>, Vec<Verified>)> {
    let mut refusals = Vec::new();
    let [addons, wheels] = [Kind::Addon, Kind::Wheel].map(|kind| {
        let (store, by) = (Store::in_checkout(shell, kind), Audience::of_packing(shell));
        let results = targets.iter().map(|&target| verify::artifact(shell, &store, target, by));
        results.filter_map(|it| it.map_err(|why| refusals.push(format!("{why:#}"))).ok()).collect()
    });
    if !refusals.is_empty() {
        bail!(refusals.join("\n"));
    }
    Ok((addons, wheels))
}

/// Packs a copy of the package that has only these addons, and gives the tarball's name.
fn pack_node(shell: &Shell, addons: &[Verified], stage: &Path) -> Result<String> {
    let (source, native) = (Path::new("node"), Store::in_package(stage).folder);
    node::copy_shared(shell, source)?;
    for name in Package::read(shell, source)?.files.iter().filter(|it| !native.ends_with(it)) {
        node::copy_tree(shell, &source.join(name), &stage.join(name))?;
    }
    shell.copy_file(source.join("package.json"), stage)?;
    shell.create_dir(&native)?;
    for file in addons.iter().flat_map(|addon| [&addon.file, &addon.manifest]) {
        shell.copy_file(file, &native)?;
    }
    let node = Node::open(shell)?;
    let _stage = shell.push_dir(stage);
    // The hook would only verify the addons again.
    Ok(node.npm().args(["pack", "--ignore-scripts", "--loglevel=error"]).read()?)
}

/// Writes the list in the form that `sha256sum --check` reads, and gives it.
pub(super) fn list_checksums(shell: &Shell) -> Result<String> {
    let mut list = String::new();
    for file in shell.read_dir(RELEASE)? {
        writeln!(list, "{}  {}", sha256(&shell.read_binary_file(&file)?), file_name(&file))?;
    }
    shell.write_file(Path::new(RELEASE).join("SHA256SUMS"), &list)?;
    Ok(list)
}

impl Package {
    fn read(shell: &Shell, folder: &Path) -> Result<Self> {
        let text = shell.read_file(folder.join("package.json"))?;
        let package: Self = serde_json::from_str(&text).context("package.json cannot be read")?;
        let version = &package.version;
        ensure!(version == VERSION, "package.json has version {version}, and Cargo.toml {VERSION}");
        Ok(package)
    }
}
