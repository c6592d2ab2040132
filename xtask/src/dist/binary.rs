//! What a dynamic library's own headers say about where it loads.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use object::read::elf::ElfFile64;
use object::read::macho::{LoadCommandVariant, MachOFile64};
use object::{Architecture, File, Object, ObjectKind, macho};

use super::target::{Release, System};

#[derive(Debug)]
pub struct Binary {
    pub system: System,
    pub architecture: Architecture,
    /// The oldest release of glibc or macOS that loads it.
    pub needs: Option<Release>,
}

impl Binary {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let file = File::parse(bytes).context("it is not a dynamic library")?;
        ensure!(file.kind() == ObjectKind::Dynamic, "it is not a dynamic library");
        let (system, needs) = match &file {
            // musl does not version its symbols.
            File::Elf64(elf) => match glibc_needed(elf)? {
                Some(release) => (System::Glibc, Some(release)),
                None => (System::Musl, None),
            },
            File::MachO64(mach) => (System::MacOs, Some(macos_needed(mach)?)),
            File::Pe64(_) => (System::Windows, None),
            _ => bail!("it is not a 64-bit library"),
        };
        Ok(Self { system, architecture: file.architecture(), needs })
    }
}

impl fmt::Display for Binary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?} {}", self.architecture, self.system)?;
        self.needs.map_or(Ok(()), |release| write!(out, " {release}"))
    }
}

/// The newest of the symbol versions that the dynamic linker must find.
fn glibc_needed(elf: &ElfFile64) -> Result<Option<Release>> {
    /// Versions without a number, such as `GLIBC_ABI_DT_RELR`, began with this release.
    const FIRST_UNNUMBERED: Release = Release(2, 36);

    let (endian, sections) = (elf.endian(), elf.elf_section_table());
    let Some((libraries, link)) = sections.gnu_verneed(endian, elf.data())? else {
        return Ok(None);
    };
    let strings = sections.strings(endian, elf.data(), link)?;
    let mut newest = None;
    for library in libraries {
        for version in library?.1 {
            let name = str::from_utf8(version?.name(endian, strings)?)?;
            let Some(numbers) = name.strip_prefix("GLIBC_") else { continue };
            let mut numbers = numbers.split('.').map(str::parse);
            newest = newest.max(Some(match (numbers.next(), numbers.next()) {
                (Some(Ok(major)), Some(Ok(minor))) => Release(major, minor),
                _ => FIRST_UNNUMBERED,
            }));
        }
    }
    Ok(newest)
}

fn macos_needed(mach: &MachOFile64) -> Result<Release> {
    let endian = mach.endian();
    for command in mach.macho_load_commands()? {
        let version = match command?.variant()? {
            LoadCommandVariant::BuildVersion(it, _)
                if it.platform.get(endian) == macho::PLATFORM_MACOS =>
            {
                it.minos.get(endian)
            }
            // Linkers write this older command for releases before 10.14.
            LoadCommandVariant::VersionMin(it)
                if it.cmd.get(endian) == macho::LC_VERSION_MIN_MACOSX =>
            {
                it.version.get(endian)
            }
            _ => continue,
        };
        return Ok(Release(version.major(), version.minor().into()));
    }
    bail!("it names no release of macOS")
}
