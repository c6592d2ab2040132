use xshell::cmd;

use super::{Checkout, KINDS, assert_refused, headers, target, wheel_name};
use crate::dist::VERSION;
use crate::dist::manifest::{Kind, Profile, file_name, sha256};
use crate::dist::pack::{RELEASE, list_checksums, pack_binaries};
use crate::dist::target::Target;
use crate::node::Node;

impl Checkout {
    fn with_everything_built() -> Self {
        let checkout = Self::with_node();
        for kind in KINDS {
            Target::all().for_each(|target| drop(checkout.put_sound(kind, target)));
        }
        checkout
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        self.shell.read_dir(folder).unwrap().iter().map(|it| file_name(it)).collect()
    }

    /// Installs the tarball, and checks that it holds the addons of these targets and no others.
    fn assert_installs(&self, tarball: &str, targets: &[Target]) {
        self.shell.write_file("app/package.json", "{}").unwrap();
        let _app = self.shell.push_dir("app");
        let install = Node::open(&self.shell).unwrap().npm().args(["install", "--offline"]);
        install.arg("--no-audit").arg(format!("../{RELEASE}/{tarball}")).read().unwrap();
        let _package = self.shell.push_dir("node_modules/@glrmask/node");
        assert_eq!(
            self.names_in(".").join(" "),
            "LICENSE-APACHE LICENSE-MIT examples lib native package.json types"
        );
        assert_eq!(self.names_in("types/generated"), ["index.d.cts", "index.d.mts"]);
        let files = targets.iter().flat_map(|it| [format!("{it}.json"), format!("{it}.node")]);
        assert_eq!(self.names_in("native"), files.collect::<Vec<_>>());
        for &target in targets {
            let addon = self.shell.read_binary_file(format!("native/{target}.node")).unwrap();
            assert_eq!(addon, headers::library(target));
        }
    }
}

#[test]
fn the_all_platform_release_holds_the_five_prebuilt_targets() {
    let checkout = Checkout::with_everything_built();
    checkout.shell.write_file(format!("{RELEASE}/from-an-earlier-release.whl"), "").unwrap();
    pack_binaries(&checkout.shell, &Target::PREBUILT).unwrap();

    let tarball = format!("glrmask-node-{VERSION}.tgz");
    let names = [&Target::PREBUILT.map(wheel_name)[..], std::slice::from_ref(&tarball)].concat();
    assert_eq!(checkout.names_in(RELEASE), names);
    checkout.assert_installs(&tarball, &Target::PREBUILT);
}

#[test]
fn a_per_platform_release_holds_only_its_target() {
    let (checkout, mac) = (Checkout::with_everything_built(), target("aarch64-apple-darwin"));
    pack_binaries(&checkout.shell, &[mac]).unwrap();

    let tarball = format!("glrmask-node-{VERSION}-aarch64-apple-darwin.tgz");
    assert_eq!(checkout.names_in(RELEASE), [wheel_name(mac), tarball.clone()]);
    checkout.assert_installs(&tarball, &[mac]);
}

#[test]
fn every_refusal_is_named_and_the_last_release_is_kept() {
    let checkout = Checkout::with_everything_built();
    let (windows, mac) = (target("x86_64-pc-windows-msvc"), target("x86_64-apple-darwin"));
    checkout.shell.remove_path(checkout.store(Kind::Addon).manifest_path(windows)).unwrap();
    checkout.put(Kind::Wheel, mac, &headers::library(mac), Profile::Dev);
    checkout.shell.write_file(format!("{RELEASE}/earlier.whl"), "").unwrap();

    for reason in ["the addon for x86_64-pc-windows-msvc", "the wheel for x86_64-apple-darwin"] {
        assert_refused(pack_binaries(&checkout.shell, &Target::PREBUILT), reason);
    }
    assert_eq!(checkout.names_in(RELEASE), ["earlier.whl"]);
}

#[test]
fn the_checksum_list_has_a_line_for_each_file() {
    let checkout = Checkout::new();
    checkout.shell.write_file(format!("{RELEASE}/b.whl"), "abc").unwrap();
    checkout.shell.write_file(format!("{RELEASE}/a.tgz"), "").unwrap();
    list_checksums(&checkout.shell).unwrap();
    let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(
        checkout.shell.read_file(format!("{RELEASE}/SHA256SUMS")).unwrap(),
        format!("{}  a.tgz\n{abc}  b.whl\n", sha256(b""))
    );
}

#[test]
fn the_loader_knows_the_same_targets() {
    let checkout = Checkout::with_node();
    let script = "Object.values(require('./node/lib/platform.cjs').TARGETS).sort().join()";
    let mut triples: Vec<_> = Target::all().map(|it| it.triple).collect();
    triples.sort();
    assert_eq!(cmd!(checkout.shell, "node --print {script}").read().unwrap(), triples.join(","));
}
