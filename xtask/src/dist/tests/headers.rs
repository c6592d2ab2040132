//! Dynamic libraries that are headers and nothing else.

use object::Architecture;

use crate::dist::target::{System, Target};

/// Little-endian numbers, each with its width in bytes.
macro_rules! fields {
    ($($value:expr => $width:literal),* $(,)?) => {
        [$(&($value as u64).to_le_bytes()[..$width]),*].concat()
    };
}

/// One that needs the oldest system that is supported.
pub fn library(target: Target) -> Vec<u8> {
    match target.system {
        System::Glibc => elf(target.architecture, &["GLIBC_2.2.5", "GLIBC_2.35", "GLIBC_2.4"]),
        System::Musl => elf(target.architecture, &["GCC_4.2.0"]),
        System::MacOs => mach_o(target.architecture, MachOFloor::MacOs(11, 0)),
        System::Windows => pe(target.architecture),
    }
}

/// The file header, three section headers, the symbol versions needed, and their names.
pub fn elf(architecture: Architecture, versions: &[&str]) -> Vec<u8> {
    let mut names = vec![0];
    let mut needs = fields![1 => 2, versions.len() => 2, 0 => 4, 16 => 4, 0 => 4];
    for (index, version) in versions.iter().enumerate() {
        let next = if index + 1 < versions.len() { 16 } else { 0 };
        needs.extend(fields![0 => 4, 0 => 2, index + 2 => 2, names.len() => 4, next => 4]);
        names.extend(version.bytes().chain([0]));
    }
    let section = |kind: u32, offset: usize, size: usize, link: u32| {
        let place = fields![0 => 4, kind => 4, 0 => 8, 0 => 8, offset => 8, size => 8];
        [place, fields![link => 4, 1 => 4, 1 => 8, 0 => 8]].concat()
    };
    let machine = if architecture == Architecture::X86_64 { 62 } else { 183 };
    [
        b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec(),
        fields![3 => 2, machine => 2, 1 => 4, 0 => 8, 0 => 8, 64 => 8, 0 => 4],
        fields![64 => 2, 56 => 2, 0 => 2, 64 => 2, 3 => 2, 2 => 2],
        vec![0; 64],
        section(0x6fff_fffe, 256, needs.len(), 2),
        section(3, 256 + needs.len(), names.len(), 0),
        needs,
        names,
    ]
    .concat()
}

/// The load command that names the oldest system.
pub enum MachOFloor {
    MacOs(u32, u32),
    MacOsInOldForm(u32, u32),
    Ios,
}

pub fn mach_o(architecture: Architecture, floor: MachOFloor) -> Vec<u8> {
    let build_version = |platform: u32, version: u32| fields![0x32 => 4, 24 => 4, platform => 4, version => 4, version => 4, 0 => 4];
    let command = match floor {
        MachOFloor::MacOs(major, minor) => build_version(1, major << 16 | minor << 8),
        MachOFloor::MacOsInOldForm(major, minor) => {
            fields![0x24 => 4, 16 => 4, major << 16 | minor << 8 => 4, 0 => 4]
        }
        MachOFloor::Ios => build_version(2, 11 << 16),
    };
    let cpu = if architecture == Architecture::X86_64 { 0x0100_0007 } else { 0x0100_000c };
    let header =
        fields![0xfeed_facf_u32 => 4, cpu => 4, 0 => 4, 6 => 4, 1 => 4, command.len() => 4, 0 => 8];
    [header, command].concat()
}

/// The DOS header, the file header, and an optional header with no directories.
fn pe(architecture: Architecture) -> Vec<u8> {
    let machine = if architecture == Architecture::X86_64 { 0x8664 } else { 0xaa64 };
    [
        [&b"MZ"[..], &[0; 58], &fields![64 => 4], b"PE\0\0"].concat(),
        fields![machine => 2, 0 => 2, 0 => 4, 0 => 8, 112 => 2, 0x2002 => 2, 0x20b => 2],
        vec![0; 110],
    ]
    .concat()
}
