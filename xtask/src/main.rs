//! The project's own commands. Each fetches what it needs, given only Rust and Python.

mod bench;
mod cmake;
mod codegen;
mod hosts;
mod node;
mod venv;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use node::Node;
use venv::Venv;
use xshell::{Shell, cmd};

const USAGE: &str = "\
usage: cargo xtask COMMAND

  demo               Build the Python package into .venv, and generate JSON under a schema
  test               Build both packages, and run every test that needs no large download
  test-hosts         Test with real hosts, tokenizers and a model (needs micromamba, and 8 GB of disk)
  lint               Run the formatters in check mode, the linters and the type checkers
  codegen [--check]  Generate the bindings' glue and declarations, or fail if they are stale
  bench CORPUS ...   Time this project beside its peers; `bench --help` has the options
  bench-engine       Time the engine's hot steps from Rust, and how they scale
  bench-bindings     Measure what a call from Python or Node costs over one from Rust";

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demo"] => demo(&shell),
        ["test"] => test(&shell),
        ["test-hosts"] => test_hosts(&shell),
        ["lint"] => lint(&shell),
        ["codegen"] => codegen::write(&shell),
        ["codegen", "--check"] => codegen::check(&shell),
        ["bench", ref arguments @ ..] => bench::compare(&shell, arguments),
        ["bench-engine"] => bench::engine(&shell),
        ["bench-bindings"] => bench_bindings(&shell),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("unknown command: {}\n\n{USAGE}", arguments.join(" ")),
    }
}

fn demo(shell: &Shell) -> Result<()> {
    let venv = Venv::open(shell)?;
    venv.install_package()?;
    Ok(venv.python().arg("examples/demo.py").run()?)
}

fn test(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo test --locked --package glrmask --package glrmask-ffi --package glrmask-c")
        .run()?;
    // The dev profile reuses what was built to run this command.
    cmd!(shell, "cargo test --locked --package xtask --profile dev").run()?;
    let (venv, node, _) = build_packages(shell)?;
    venv.install_tools()?;
    venv.module("mypy.stubtest")
        .args(["glrmask", "--mypy-config-file", "pyproject.toml"])
        .args(["--allowlist", "tests/stubtest-allowlist.txt"])
        .run()?;
    node.install_tools()?;
    node.run_script("test")?;
    cmake::ensure_installed(shell, &venv)?;
    Ok(venv.module("pytest").args(["--quiet", "tests/python", "tests/cross"]).run()?)
}

fn test_hosts(shell: &Shell) -> Result<()> {
    let (venv, node, wheel) = build_packages(shell)?;
    node.install_tools()?;
    hosts::test(shell, &venv, &wheel)
}

fn lint(shell: &Shell) -> Result<()> {
    codegen::check(shell)?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    let venv = Venv::open(shell)?;
    venv.install_tools()?;
    // The features include UniFFI's own scaffolding, which compiles only if the facade is faithful.
    cmd!(
        shell,
        "cargo clippy --locked --workspace --all-targets --all-features -- --deny warnings"
    )
    .env("PYO3_PYTHON", venv.interpreter())
    .run()?;
    cmd!(shell, "cargo doc --locked --package glrmask --no-deps")
        .env("RUSTDOCFLAGS", "--deny warnings")
        .run()?;
    venv.module("ruff").arg("check").run()?;
    venv.module("ruff").args(["format", "--check"]).run()?;
    venv.module("mypy").run()?;
    let node = Node::open(shell, &venv)?;
    node.install_tools()?;
    node.run_script("lint")?;
    node.run_script("typecheck")
}

fn bench_bindings(shell: &Shell) -> Result<()> {
    let (venv, _node, _) = build_packages(shell)?;
    Ok(venv.python().arg("benches/binding_overhead.py").run()?)
}

/// Also gives the path of the wheel.
fn build_packages(shell: &Shell) -> Result<(Venv<'_>, Node<'_>, PathBuf)> {
    let venv = Venv::open(shell)?;
    let wheel = venv.install_package()?;
    let node = Node::open(shell, &venv)?;
    node.run_script("build")?;
    Ok((venv, node, wheel))
}
