//! Every reason for which an artifact is refused.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use xshell::Shell;
use zip::ZipArchive;

use super::VERSION;
use super::binary::Binary;
use super::manifest::{Kind, Profile, Store, addon_name, file_name, sha256};
use super::target::Target;

const ALLOW_DEV: &str = "GLRMASK_ALLOW_DEV_ARTIFACTS";

/// Whom an artifact must be fit for.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Users,
    /// It may be a dev build, and may need a system as new as the one that built it.
    Developer,
}

impl Audience {
    pub fn of_packing(shell: &Shell) -> Self {
        if shell.var(ALLOW_DEV).is_ok_and(|it| it == "1") { Self::Developer } else { Self::Users }
    }
}

pub struct Verified {
    pub file: PathBuf,
    pub manifest: PathBuf,
    pub binary: Binary,
}

pub fn artifact(shell: &Shell, store: &Store, target: Target, by: Audience) -> Result<Verified> {
    let kind = store.kind.name();
    check(shell, store, target, by).with_context(|| format!("the {kind} for {target} is refused"))
}

/// Whatever is in an npm package's `native` folder, as `npm pack` takes all of it.
pub fn all_addons(shell: &Shell, package: &Path, by: Audience) -> Result<()> {
    let store = Store::in_package(package);
    let mut targets = Vec::new();
    for file in store.files(shell)? {
        let is_its =
            |it: &Target| file == store.manifest_path(*it) || file_name(&file) == addon_name(*it);
        match Target::all().find(is_its) {
            Some(target) => targets.push(target),
            // npm leaves the Finder's notes out.
            None if file.ends_with(".DS_Store") => {}
            None => bail!("{} belongs to no target: remove it", file.display()),
        }
    }
    ensure!(!targets.is_empty(), "there is no addon to pack: run `npm run build`");
    targets.dedup();
    targets.into_iter().try_for_each(|target| artifact(shell, &store, target, by).map(drop))
}

fn check(shell: &Shell, store: &Store, target: Target, by: Audience) -> Result<Verified> {
    let rebuild = format!("run `cargo xtask dist --target {target}`");
    let manifest_path = store.manifest_path(target);
    ensure!(manifest_path.exists(), "{} is missing: {rebuild}", manifest_path.display());
    let manifest = store.manifest(shell, target).context("its manifest cannot be read")?;
    ensure!(manifest.target == target.triple, "it was built for {}", manifest.target);
    ensure!(manifest.version == VERSION, "it is version {}, not {VERSION}", manifest.version);
    let is_named_well = match store.kind {
        Kind::Addon => manifest.file == addon_name(target),
        Kind::Wheel => manifest.file == file_name(Path::new(&manifest.file)),
    };
    ensure!(is_named_well, "its manifest describes another file, {}", manifest.file);

    let file = store.folder.join(&manifest.file);
    ensure!(file.exists(), "{} is missing: {rebuild}", file.display());
    let bytes = shell.read_binary_file(&file)?;
    ensure!(sha256(&bytes) == manifest.sha256, "it does not match its checksum: {rebuild}");

    let binary = Binary::read(&match store.kind {
        Kind::Addon => bytes,
        Kind::Wheel => extension_module(&bytes)?,
    })?;
    let is_for_target =
        (binary.system, binary.architecture) == (target.system, target.architecture);
    ensure!(is_for_target, "its header says that it is for {binary}");

    if by == Audience::Users {
        let waiver = format!("or set {ALLOW_DEV}=1 for local use");
        ensure!(manifest.profile == Profile::Release, "it is a dev build: {rebuild}, {waiver}");
        if let Some((needs, oldest)) = binary.needs.zip(target.system.oldest()) {
            let system = target.system;
            ensure!(
                needs <= oldest,
                "it needs {system} {needs}, and must load on {oldest}: build with --zig, {waiver}"
            );
        }
    }
    Ok(Verified { file, manifest: manifest_path, binary })
}

fn extension_module(wheel: &[u8]) -> Result<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(wheel)).context("it is not a wheel")?;
    let names = ["glrmask/_native.abi3.so", "glrmask/_native.pyd"];
    let index = names.iter().find_map(|name| archive.index_for_name(name));
    let mut bytes = Vec::new();
    archive.by_index(index.context("it holds no extension module")?)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}
