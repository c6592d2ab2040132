//! The platforms that the packages are built for. `node/lib/platform.cjs` has Node's names for them.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use object::Architecture::{self, Aarch64, X86_64};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub triple: &'static str,
    pub system: System,
    pub architecture: Architecture,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    Glibc,
    Musl,
    MacOs,
    Windows,
}

/// A release of glibc or macOS: major, then minor.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Release(pub u16, pub u16);

pub const OLDEST_GLIBC: Release = Release(2, 35);
pub const OLDEST_MACOS: Release = Release(11, 0);

impl Target {
    /// What the all-platform package holds.
    pub const PREBUILT: [Self; 5] = [
        Self::new("aarch64-apple-darwin", System::MacOs, Aarch64),
        Self::new("aarch64-unknown-linux-gnu", System::Glibc, Aarch64),
        Self::new("x86_64-apple-darwin", System::MacOs, X86_64),
        Self::new("x86_64-pc-windows-msvc", System::Windows, X86_64),
        Self::new("x86_64-unknown-linux-gnu", System::Glibc, X86_64),
    ];
    const SOURCE_ONLY: [Self; 3] = [
        Self::new("aarch64-pc-windows-msvc", System::Windows, Aarch64),
        Self::new("aarch64-unknown-linux-musl", System::Musl, Aarch64),
        Self::new("x86_64-unknown-linux-musl", System::Musl, X86_64),
    ];

    const fn new(triple: &'static str, system: System, architecture: Architecture) -> Self {
        Self { triple, system, architecture }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::PREBUILT.into_iter().chain(Self::SOURCE_ONLY)
    }

    /// The target that Cargo builds for by default.
    pub fn host() -> Result<Self> {
        cargo_config2::Config::load()?.host_triple()?.parse()
    }
}

impl System {
    /// The oldest release that a binary must load on, where binaries say what they need.
    pub fn oldest(self) -> Option<Release> {
        match self {
            Self::Glibc => Some(OLDEST_GLIBC),
            Self::MacOs => Some(OLDEST_MACOS),
            Self::Musl | Self::Windows => None,
        }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(triple: &str) -> Result<Self> {
        Self::all().find(|it| it.triple == triple).with_context(|| {
            let known: Vec<_> = Self::all().map(|it| it.triple).collect();
            format!("{triple} is not one of the targets: {}", known.join(", "))
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.triple)
    }
}

impl fmt::Display for System {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Glibc => "glibc",
            Self::Musl => "musl",
            Self::MacOs => "macOS",
            Self::Windows => "Windows",
        })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.0, self.1)
    }
}
