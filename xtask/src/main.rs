//! The project's own commands. Each fetches what it needs, given only Rust and Python.

mod bench;
mod cmake;
mod codegen;
mod conda;
mod dist;
mod hosts;
mod node;
mod servers;
mod venv;

use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::thread;

use anyhow::Result;
use clap::Parser;
use node::Node;
use venv::Venv;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Build the Python package into .venv, and generate JSON under a schema
    Demo,
    /// Build the packages, and run every test that needs no large download
    Test,
    /// Test with real hosts, tokenizers and a model (needs micromamba, and 9 GB of disk)
    TestHosts,
    /// Test in running vLLM and SGLang servers, on the CPU (needs root, micromamba and 5 GB of disk)
    TestServers(servers::Options),
    /// Run the official JSON Schema test suite, and compare its failures with the known ones
    TestSuite {
        /// A checkout of json-schema-org/JSON-Schema-Test-Suite
        checkout: PathBuf,
    },
    /// Install what `pack` made, with no Rust on the PATH, and run the quick starts
    TestInstall,
    /// Pack the Linux arm64 builds, and run them under QEMU (needs Debian and qemu-user-static)
    TestArm64,
    /// Run the formatters in check mode, the linters and the type checkers
    Lint,
    /// Generate the bindings' glue and declarations
    Codegen {
        /// Write nothing, and fail if they are stale
        #[arg(long)]
        check: bool,
    },
    /// Build the Node addon and the wheel for a target
    Dist(dist::build::Options),
    /// Verify what `dist` built, and write tarball, wheels, sdist and checksums to dist/release
    Pack(dist::pack::Options),
    /// Time this project beside its peers; `bench --help` has the options
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<String>,
    },
    /// Time the engine's hot steps from Rust, and how they scale
    BenchEngine,
    /// Time applying masks, alone and in the processors, beside XGrammar; installs torch
    BenchLogits,
    /// Measure what a call from Python or Node costs over one from Rust
    BenchBindings,
    /// Measure what costly grammars take before a limit stops them, and memory over long runs
    BenchLimits,
    /// Rank generated grammars by their slowest step; `bench-hunt --help` has the options
    #[command(disable_help_flag = true)]
    BenchHunt {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<String>,
    },
    /// For npm's scripts: verify the package in the current folder
    #[command(hide = true)]
    Prepack,
    /// For npm's scripts: copy the declarations and the licences into the package
    #[command(hide = true)]
    CopyShared,
}

fn main() -> ExitCode {
    let Err(error) = run(Command::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(command: Command) -> Result<()> {
    let shell = &shell_at_root()?;
    match command {
        Command::Demo => demo(shell),
        Command::Test => test(shell),
        Command::TestHosts => test_hosts(shell),
        Command::TestServers(options) => servers::test(shell, &options),
        Command::TestSuite { checkout } => test_suite(shell, &path::absolute(checkout)?),
        Command::TestInstall => test_install(shell),
        Command::TestArm64 => dist::emulate::test(shell),
        Command::Lint => lint(shell),
        Command::Codegen { check: false } => codegen::write(shell),
        Command::Codegen { check: true } => codegen::check(shell),
        Command::Dist(options) => dist::build::run(shell, &options),
        Command::Pack(options) => dist::pack::run(shell, &options),
        Command::Bench { arguments } => bench::compare(shell, &arguments),
        Command::BenchEngine => bench::engine(shell),
        Command::BenchLogits => bench::logits(shell),
        Command::BenchBindings => bench_bindings(shell),
        Command::BenchLimits => bench::limits(shell),
        Command::BenchHunt { arguments } => bench::hunt(shell, &arguments),
        Command::Prepack => dist::pack::prepack(shell, &path::absolute(".")?),
        Command::CopyShared => node::copy_shared(shell, "node".as_ref()),
    }
}

fn shell_at_root() -> Result<Shell> {
    let shell = Shell::new()?;
    // A relative folder is relative to where the command was typed.
    if let Some(folder) = shell.var_os("CARGO_TARGET_DIR") {
        shell.set_var("CARGO_TARGET_DIR", path::absolute(folder)?);
    }
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    shell.change_dir(xtask.parent().expect("xtask is inside the repository"));
    Ok(shell)
}

fn demo(shell: &Shell) -> Result<()> {
    let venv = Venv::open(shell)?;
    venv.install_package()?;
    Ok(venv.python().arg("examples/demo.py").run()?)
}

/// Each half keeps mostly to one core, so they run side by side.
fn test(shell: &Shell) -> Result<()> {
    let rust = thread::spawn(|| test_rust(&shell_at_root()?));
    let packages = test_packages(shell);
    rust.join().expect("running a command does not panic").and(packages)
}

fn test_rust(shell: &Shell) -> Result<()> {
    let packages = ["glrmask", "glrmask-ffi", "glrmask-c"].map(|it| format!("--package={it}"));
    cmd!(shell, "cargo test --quiet --locked --no-fail-fast {packages...}").run()?;
    // The dev profile reuses what was built to run this command.
    Ok(cmd!(shell, "cargo test --quiet --locked --package xtask --profile dev").run()?)
}

fn test_packages(shell: &Shell) -> Result<()> {
    let (venv, node, _) = build_packages(shell)?;
    venv.install_tools()?;
    venv.module("mypy.stubtest")
        .args(["glrmask", "--mypy-config-file", "pyproject.toml"])
        .args(["--allowlist", "tests/stubtest-allowlist.txt"])
        .run()?;
    node.install_tools()?;
    node.run_script("test")?;
    cmake::ensure_installed(shell, &venv)?;
    dist::pack::run(shell, &Default::default())?;
    Ok(venv.module("pytest").args(["--quiet", "tests/python", "tests/cross"]).run()?)
}

fn test_hosts(shell: &Shell) -> Result<()> {
    let (venv, node, wheel) = build_packages(shell)?;
    node.install_tools()?;
    hosts::test(shell, &venv, &wheel)
}

fn test_suite(shell: &Shell, checkout: &Path) -> Result<()> {
    let venv = Venv::open(shell)?;
    venv.install_package()?;
    Ok(venv.python().arg("tests/suite/run.py").arg(checkout).run()?)
}

fn test_install(shell: &Shell) -> Result<()> {
    let venv = Venv::open(shell)?;
    venv.install_tools()?;
    Node::open(shell)?.install_tools()?;
    Ok(venv.module("pytest").args(["--quiet", "tests/cross/test_install.py"]).run()?)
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
    let fuzz = ["--manifest-path", "fuzz/Cargo.toml"];
    cmd!(shell, "cargo fmt {fuzz...} --check").run()?;
    cmd!(shell, "cargo clippy {fuzz...} --locked --target-dir target --no-default-features")
        .args(["--all-targets", "--", "--deny", "warnings"])
        .run()?;
    cmd!(shell, "cargo doc --locked --package glrmask --no-deps")
        .env("RUSTDOCFLAGS", "--deny warnings")
        .run()?;
    venv.module("ruff").arg("check").run()?;
    venv.module("ruff").args(["format", "--check"]).run()?;
    venv.module("mypy").run()?;
    let node = Node::open(shell)?;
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
    let node = Node::open(shell)?;
    node.run_script("build")?;
    Ok((venv, node, wheel))
}
