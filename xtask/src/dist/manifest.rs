//! Where artifacts lie, each beside a manifest that says how it was made.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use xshell::Shell;

use super::VERSION;
use super::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Kind {
    Addon,
    Wheel,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    #[default]
    Release,
    Dev,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Manifest {
    /// The artifact's name, in the manifest's own folder.
    pub file: String,
    pub target: String,
    pub profile: Profile,
    pub version: String,
    pub sha256: String,
}

/// The artifacts of one kind, at most one for each target.
pub struct Store {
    pub kind: Kind,
    pub folder: PathBuf,
}

impl Store {
    pub fn in_checkout(shell: &Shell, kind: Kind) -> Self {
        match kind {
            Kind::Addon => Self::in_package(&shell.current_dir().join("node")),
            Kind::Wheel => Self { kind, folder: shell.current_dir().join("dist").join("wheels") },
        }
    }

    /// The addons of an npm package, where its loader looks for them.
    pub fn in_package(package: &Path) -> Self {
        Self { kind: Kind::Addon, folder: package.join("native") }
    }

    pub fn files(&self, shell: &Shell) -> Result<Vec<PathBuf>> {
        Ok(if self.folder.exists() { shell.read_dir(&self.folder)? } else { Vec::new() })
    }

    pub fn manifest_path(&self, target: Target) -> PathBuf {
        self.folder.join(format!("{target}.json"))
    }

    pub fn manifest(&self, shell: &Shell, target: Target) -> Result<Manifest> {
        Ok(serde_json::from_str(&shell.read_file(self.manifest_path(target))?)?)
    }

    /// Copies `built` in, in place of the target's earlier artifact.
    pub fn put(&self, shell: &Shell, built: &Path, target: Target, profile: Profile) -> Result<()> {
        let bytes = shell.read_binary_file(built)?;
        let file = match self.kind {
            Kind::Addon => addon_name(target),
            Kind::Wheel => file_name(built),
        };
        // An earlier wheel may have another tag in its name. And overwriting a library in place
        // would crash any process that has it loaded.
        let earlier = self.manifest(shell, target).map(|it| it.file).unwrap_or_default();
        for old in self.files(shell)? {
            if [&file, &earlier].contains(&&file_name(&old)) {
                shell.remove_path(old)?;
            }
        }
        shell.write_file(self.folder.join(&file), &bytes)?;
        let (version, sha256) = (VERSION.into(), sha256(&bytes));
        let manifest = Manifest { file, target: target.to_string(), profile, version, sha256 };
        let text = serde_json::to_string_pretty(&manifest)? + "\n";
        Ok(shell.write_file(self.manifest_path(target), text)?)
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Addon => "addon",
            Self::Wheel => "wheel",
        }
    }
}

impl Profile {
    pub fn name(self) -> &'static str {
        match self {
            Self::Release => "release",
            Self::Dev => "dev",
        }
    }
}

pub fn addon_name(target: Target) -> String {
    format!("{target}.node")
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
