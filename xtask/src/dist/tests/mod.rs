//! These tests compile nothing: their libraries are bare [`headers`]. `tests/cross/test_install.py`
//! installs real ones.

mod building;
mod headers;
mod packing;
mod refusals;

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use xshell::{Shell, TempDir};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::VERSION;
use super::manifest::{Kind, Profile, Store};
use super::target::{System, Target};
use crate::node::{self, Node};

const KINDS: [Kind; 2] = [Kind::Addon, Kind::Wheel];
const LINUX: &str = "x86_64-unknown-linux-gnu";

fn target(triple: &str) -> Target {
    triple.parse().unwrap()
}

/// A copy of the repository's Node package, with nothing built.
struct Checkout {
    shell: Shell,
    _folder: TempDir,
}

impl Checkout {
    fn new() -> Self {
        let shell = crate::shell_at_root().unwrap();
        let folder = shell.create_temp_dir().unwrap();
        let package = ["node/package.json", "node/lib", "node/examples"];
        for name in package.into_iter().chain(["types", "LICENSE-APACHE", "LICENSE-MIT"]) {
            node::copy_tree(&shell, name.as_ref(), &folder.path().join(name)).unwrap();
        }
        shell.change_dir(folder.path());
        shell.set_var("GLRMASK_ALLOW_DEV_ARTIFACTS", "");
        Self { shell, _folder: folder }
    }

    /// Finds Node from the real checkout, so that it is fetched once at most.
    fn with_node() -> Self {
        static PATH: LazyLock<String> = LazyLock::new(|| {
            let shell = crate::shell_at_root().unwrap();
            Node::open(&shell).unwrap();
            shell.var("PATH").unwrap()
        });
        let checkout = Self::new();
        checkout.shell.set_var("PATH", &*PATH);
        checkout
    }

    fn store(&self, kind: Kind) -> Store {
        Store::in_checkout(&self.shell, kind)
    }

    /// Stores `library` as a build would, and gives the artifact's path.
    fn put(&self, kind: Kind, target: Target, library: &[u8], profile: Profile) -> PathBuf {
        let module = if target.system == System::Windows { "pyd" } else { "abi3.so" };
        let bytes = match kind {
            Kind::Addon => library.to_vec(),
            Kind::Wheel => zipped(&format!("glrmask/_native.{module}"), library),
        };
        self.put_file(kind, target, &bytes, profile)
    }

    fn put_file(&self, kind: Kind, target: Target, bytes: &[u8], profile: Profile) -> PathBuf {
        let (store, built) = (self.store(kind), PathBuf::from(wheel_name(target)));
        self.shell.write_file(&built, bytes).unwrap();
        store.put(&self.shell, &built, target, profile).unwrap();
        store.folder.join(store.manifest(&self.shell, target).unwrap().file)
    }

    fn put_sound(&self, kind: Kind, target: Target) -> PathBuf {
        self.put(kind, target, &headers::library(target), Profile::Release)
    }

    fn replace(&self, file: impl AsRef<Path>, old: &str, new: &str) {
        let text = self.shell.read_file(&file).unwrap();
        assert!(text.contains(old), "{text}");
        self.shell.write_file(file, text.replace(old, new)).unwrap();
    }
}

fn wheel_name(target: Target) -> String {
    format!("glrmask-{VERSION}-{target}.whl")
}

fn zipped(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, SimpleFileOptions::default()).unwrap();
    archive.write_all(bytes).unwrap();
    archive.finish().unwrap().into_inner()
}

#[track_caller]
fn assert_refused<T>(result: anyhow::Result<T>, reason: &str) {
    let message = format!("{:#}", result.err().expect("it is refused"));
    assert!(message.contains(reason), "{message}");
}
