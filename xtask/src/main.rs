//! The project's own commands. Each fetches what it needs, given only Rust and Python.

mod codegen;
mod venv;

use std::path::Path;

use anyhow::{Result, bail};
use venv::Venv;
use xshell::{Shell, cmd};

const USAGE: &str = "\
usage: cargo xtask COMMAND

  codegen [--check]   Generate the bindings' glue and declarations, or fail if they are stale
  demo   Build the Python package into .venv, and generate JSON under a schema
  test   Run every test
  lint   Run the formatters in check mode, the linters and the type checkers";

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["codegen"] => codegen::write(&shell),
        ["codegen", "--check"] => codegen::check(&shell),
        ["demo"] => demo(&shell),
        ["test"] => test(&shell),
        ["lint"] => lint(&shell),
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
    cmd!(shell, "cargo test --locked --package glrmask").run()?;
    let venv = Venv::open(shell)?;
    venv.install_tools()?;
    venv.install_package()?;
    Ok(venv.module("pytest").arg("--quiet").run()?)
}

fn lint(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    let venv = Venv::open(shell)?;
    venv.install_tools()?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets -- --deny warnings")
        .env("PYO3_PYTHON", venv.interpreter())
        .run()?;
    cmd!(shell, "cargo doc --locked --package glrmask --no-deps")
        .env("RUSTDOCFLAGS", "--deny warnings")
        .run()?;
    venv.module("ruff").arg("check").run()?;
    venv.module("ruff").args(["format", "--check"]).run()?;
    Ok(venv.module("mypy").run()?)
}
