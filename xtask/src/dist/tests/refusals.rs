use std::path::Path;

use anyhow::Result;
use object::Architecture::X86_64;

use super::headers::{self, MachOFloor};
use super::{Checkout, KINDS, LINUX, assert_refused, target, zipped};
use crate::dist::VERSION;
use crate::dist::manifest::{Kind, Profile};
use crate::dist::pack::prepack;
use crate::dist::target::Target;
use crate::dist::verify::{self, Audience};

const MAC: &str = "x86_64-apple-darwin";

impl Checkout {
    fn verify(&self, kind: Kind, triple: &str) -> Result<()> {
        let by = Audience::of_packing(&self.shell);
        verify::artifact(&self.shell, &self.store(kind), target(triple), by).map(drop)
    }

    fn verify_library(&self, kind: Kind, triple: &str, library: &[u8]) -> Result<()> {
        self.put(kind, target(triple), library, Profile::Release);
        self.verify(kind, triple)
    }

    fn prepack(&self) -> Result<()> {
        prepack(&self.shell, &self.shell.current_dir().join("node"))
    }

    fn allow_dev(&self, value: &str) {
        self.shell.set_var("GLRMASK_ALLOW_DEV_ARTIFACTS", value);
    }
}

/// Runs `test` on a sound Linux artifact of each kind, with and without the waiver for dev builds.
fn whatever_is_waived(test: impl Fn(&Checkout, Kind, &Path)) {
    for (kind, waiver) in KINDS.into_iter().flat_map(|kind| [(kind, ""), (kind, "1")]) {
        let checkout = Checkout::new();
        checkout.allow_dev(waiver);
        let file = checkout.put_sound(kind, target(LINUX));
        checkout.verify(kind, LINUX).unwrap();
        test(&checkout, kind, &file);
    }
}

#[test]
fn a_missing_artifact_or_manifest() {
    whatever_is_waived(|checkout, kind, file| {
        for path in [file, &checkout.store(kind).manifest_path(target(LINUX))] {
            checkout.shell.remove_path(path).unwrap();
            let reason = format!("{} is missing: run `cargo xtask dist --target", path.display());
            assert_refused(checkout.verify(kind, LINUX), &reason);
        }
    });
}

#[test]
fn an_altered_artifact() {
    whatever_is_waived(|checkout, kind, file| {
        let mut bytes = checkout.shell.read_binary_file(file).unwrap();
        bytes.push(0);
        checkout.shell.write_file(file, bytes).unwrap();
        assert_refused(checkout.verify(kind, LINUX), "it does not match its checksum");
    });
}

#[test]
fn a_manifest_that_describes_something_else() {
    let version = format!(r#""version": "{VERSION}""#);
    for (old, new, reason) in [
        (version.as_str(), r#""version": "0.0.0""#, "it is version 0.0.0"),
        (r#""target": "x86_64"#, r#""target": "aarch64"#, "it was built for aarch64-unknown"),
        (r#""file": ""#, r#""file": "../"#, "its manifest describes another file, ../"),
        ("release", "bench", "its manifest cannot be read: unknown variant `bench`"),
        ("sha256", "md5", "its manifest cannot be read: missing field `sha256`"),
    ] {
        whatever_is_waived(|checkout, kind, _| {
            checkout.replace(checkout.store(kind).manifest_path(target(LINUX)), old, new);
            assert_refused(checkout.verify(kind, LINUX), reason);
        });
    }
}

#[test]
fn a_library_for_any_other_target() {
    whatever_is_waived(|checkout, kind, _| {
        for (claimed, real) in Target::all().flat_map(|a| Target::all().map(move |b| (a, b))) {
            let result = checkout.verify_library(kind, claimed.triple, &headers::library(real));
            if claimed == real {
                result.unwrap();
            } else {
                let header = format!("is for {:?} {}", real.architecture, real.system);
                assert_refused(result, &header);
            }
        }
    });
}

#[test]
fn what_is_not_a_library() {
    let sound = headers::library(target(LINUX));
    let mut program = sound.clone();
    program[16] = 2;
    whatever_is_waived(|checkout, kind, _| {
        for bytes in [&b""[..], b"only some text, and no header", &sound[..100], &program] {
            assert_refused(checkout.verify_library(kind, LINUX, bytes), "not a dynamic library");
        }
        let ios = headers::mach_o(X86_64, MachOFloor::Ios);
        assert_refused(checkout.verify_library(kind, MAC, &ios), "it names no release of macOS");
    });
}

#[test]
fn a_wheel_without_its_module() {
    let checkout = Checkout::new();
    for (bytes, reason) in [
        (headers::library(target(LINUX)), "it is not a wheel"),
        (zipped("glrmask/__init__.py", b""), "it holds no extension module"),
    ] {
        checkout.put_file(Kind::Wheel, target(LINUX), &bytes, Profile::Release);
        assert_refused(checkout.verify(Kind::Wheel, LINUX), reason);
    }
}

#[test]
fn a_dev_build_unless_it_is_waived() {
    for kind in KINDS {
        let checkout = Checkout::new();
        checkout.put(kind, target(LINUX), &headers::library(target(LINUX)), Profile::Dev);
        for value in ["", "0"] {
            checkout.allow_dev(value);
            assert_refused(checkout.verify(kind, LINUX), "it is a dev build");
        }
        checkout.allow_dev("1");
        checkout.verify(kind, LINUX).unwrap();
    }
}

#[test]
fn a_need_for_a_newer_system_unless_it_is_waived() {
    let glibc = |version| (LINUX, headers::elf(X86_64, &["GLIBC_2.9", version, "GCC_7.0.0"]));
    let mac = |floor| (MAC, headers::mach_o(X86_64, floor));
    for ((triple, library), reason) in [
        (glibc("GLIBC_2.36"), "it needs glibc 2.36, and must load on 2.35"),
        (glibc("GLIBC_2.100"), "it needs glibc 2.100,"),
        (glibc("GLIBC_ABI_DT_RELR"), "it needs glibc 2.36,"),
        (mac(MachOFloor::MacOs(11, 1)), "it needs macOS 11.1, and must load on 11.0"),
        (mac(MachOFloor::MacOsInOldForm(12, 0)), "it needs macOS 12.0,"),
    ] {
        for kind in KINDS {
            let checkout = Checkout::new();
            assert_refused(checkout.verify_library(kind, triple, &library), reason);
            checkout.allow_dev("1");
            checkout.verify(kind, triple).unwrap();
        }
    }
    for (triple, library) in [glibc("GLIBC_2.17"), mac(MachOFloor::MacOsInOldForm(10, 12))] {
        Checkout::new().verify_library(Kind::Addon, triple, &library).unwrap();
    }
}

#[test]
fn whatever_npm_would_pack_is_verified() {
    let checkout = Checkout::new();
    assert_refused(checkout.prepack(), "there is no addon to pack");
    checkout.put_sound(Kind::Addon, target(LINUX));
    checkout.shell.write_file("node/native/.DS_Store", "").unwrap();
    checkout.prepack().unwrap();

    for (name, reason) in [
        ("other.node", "other.node belongs to no target"),
        ("x86_64-apple-darwin.node", "x86_64-apple-darwin.json is missing"),
        ("x86_64-unknown-linux-musl.json", "the addon for x86_64-unknown-linux-musl is refused"),
    ] {
        let file = format!("node/native/{name}");
        checkout.shell.write_file(&file, "").unwrap();
        assert_refused(checkout.prepack(), reason);
        checkout.shell.remove_path(file).unwrap();
    }
    checkout.replace("node/package.json", &format!(r#""{VERSION}""#), r#""0.0.0""#);
    assert_refused(checkout.prepack(), "package.json has version 0.0.0");
}
