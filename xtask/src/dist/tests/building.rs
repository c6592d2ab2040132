use std::path::Path;

use cargo_config2::{Config, ResolveOptions};

use super::{Checkout, LINUX, assert_refused, headers, target};
use crate::dist::build::reported_library;
use crate::dist::flags;
use crate::dist::manifest::{Kind, Profile, file_name};
use crate::dist::target::Target;

fn flags_for(triple: &str, config: &str, variables: &[(&str, &str)]) -> String {
    let checkout = Checkout::new();
    checkout.shell.write_file(".cargo/config.toml", config).unwrap();
    let options = ResolveOptions::default().cargo_home(None).env(variables.iter().copied());
    let config = Config::load_with_options(checkout.shell.current_dir(), options).unwrap();
    flags::portable(&config, target(triple)).unwrap().flags.join(" ")
}

#[test]
fn no_spelling_of_a_processor_survives() {
    for choice in [
        "-C target-cpu=native",
        "-Ctarget-cpu=native",
        "-C target_cpu=x86-64-v4",
        "--codegen target-cpu=native",
        "--codegen=target-cpu=native",
        "-C target-feature=+avx2,+fma",
    ] {
        let given = format!("-C link-arg=-Wl,-s {choice} --cfg target-cpu");
        let kept = flags_for(LINUX, "", &[("RUSTFLAGS", &given)]);
        assert_eq!(kept, "-C link-arg=-Wl,-s --cfg target-cpu");
    }
}

#[test]
fn no_source_of_flags_can_choose_a_processor() {
    let given = "-g -Ctarget-cpu=native";
    for table in ["build", "target.x86_64-unknown-linux-gnu", "target.'cfg(unix)'"] {
        assert_eq!(flags_for(LINUX, &format!("[{table}]\nrustflags = '{given}'"), &[]), "-g");
    }
    for variable in [
        ("CARGO_BUILD_RUSTFLAGS", given),
        ("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUSTFLAGS", given),
        ("CARGO_ENCODED_RUSTFLAGS", "-g\x1f-Ctarget-cpu=native"),
    ] {
        assert_eq!(flags_for(LINUX, "", &[variable]), "-g");
    }
}

#[test]
fn the_c_runtime_is_linked_as_each_system_needs() {
    assert_eq!(flags_for(LINUX, "", &[]), "");
    assert_eq!(flags_for("x86_64-unknown-linux-musl", "", &[]), "-Ctarget-feature=-crt-static");
    assert_eq!(flags_for("aarch64-pc-windows-msvc", "", &[]), "-Ctarget-feature=+crt-static");
}

#[test]
fn the_library_is_where_cargo_says() {
    let messages = r#"{"target":{"name":"napi_derive"},"filenames":["D:\\cache\\napi_derive.dll"]}
        A procedural macro may print anything.
        {"reason":"compiler-message","target":{"name":"addon"}}
        {"target":{"name":"addon"},"filenames":["D:\\cache\\addon.dll.lib","D:\\cache\\addon.dll"]}
        {"reason":"build-finished","success":true}"#;
    assert_eq!(reported_library(messages, "addon").unwrap(), Path::new(r"D:\cache\addon.dll"));
    assert_refused(reported_library(messages, "other"), "no dynamic library for other");
}

#[test]
fn an_unknown_target_is_refused_with_the_known_ones() {
    let reason = "wasm32-wasip1 is not one of the targets: aarch64-apple-darwin, ";
    assert_refused("wasm32-wasip1".parse::<Target>(), reason);
}

#[test]
fn a_wheel_replaces_one_with_another_tag() {
    let (checkout, linux) = (Checkout::new(), target(LINUX));
    let (shell, store) = (&checkout.shell, checkout.store(Kind::Wheel));
    checkout.put_sound(Kind::Wheel, linux);
    shell.write_file("retagged.whl", headers::library(linux)).unwrap();
    store.put(shell, "retagged.whl".as_ref(), linux, Profile::Release).unwrap();
    let names: Vec<_> = store.files(shell).unwrap().iter().map(|it| file_name(it)).collect();
    assert_eq!(names, ["retagged.whl", "x86_64-unknown-linux-gnu.json"]);
}
