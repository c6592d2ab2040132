//! The benchmarks that need a real vocabulary.

use std::env;
use std::ffi::OsString;
use std::path::{self, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::venv::Venv;

/// The peers live apart from `.venv`, since one of them has this project's import name.
const PEERS: &str = ".tools/peers";
/// XGrammar brings torch, which takes gigabytes, so it is installed only when it is asked for.
const XGRAMMAR: &str = ".tools/xgrammar";
/// Meta's own package, which holds the Llama 3 vocabulary.
const LLAMA_MODELS: &str = "llama-models==0.3.0";

pub fn compare(shell: &Shell, arguments: &[String]) -> Result<()> {
    let (ours, peers) = (Venv::open(shell)?, Venv::open_at(shell, PEERS)?);
    ours.install_package()?;
    peers.install(&["--requirement", "benches/requirements.txt"])?;
    let mut interpreters = vec![("--our-python", ours.interpreter())];
    if arguments.iter().any(|it| it == "xgrammar" || it.ends_with("=xgrammar")) {
        interpreters.push(("--xgrammar-python", with_xgrammar(shell)?.interpreter()));
    }
    let (script, vocab) = (shell.current_dir().join("benches/compare/main.py"), vocab(shell)?);
    let _imports = shell.push_env("PYTHONPATH", shell.current_dir().join("benches"));
    // The paths among the arguments are relative to where the command was typed.
    let _caller = shell.push_dir(path::absolute(".")?);
    let mut command = peers.python().arg(script).arg("--vocab").arg(vocab);
    for (option, interpreter) in interpreters {
        command = command.arg(option).arg(interpreter);
    }
    Ok(command.args(arguments).run()?)
}

pub fn logits(shell: &Shell) -> Result<()> {
    let (venv, vocab) = (with_xgrammar(shell)?, vocab(shell)?);
    venv.install_package()?;
    let _imports = shell.push_env("PYTHONPATH", import_path(shell)?);
    Ok(venv.python().arg("benches/logits.py").arg(vocab).run()?)
}

pub fn engine(shell: &Shell) -> Result<()> {
    let vocab = vocab(shell)?;
    Ok(cmd!(shell, "cargo run --quiet --locked --release --package glrmask-benches {vocab}")
        .run()?)
}

pub fn limits(shell: &Shell) -> Result<()> {
    let (venv, vocab) = (Venv::open(shell)?, vocab(shell)?);
    venv.install_package()?;
    venv.install_tools()?;
    let _imports = shell.push_env("PYTHONPATH", import_path(shell)?);
    venv.python().arg("benches/hunt/growth.py").arg(&vocab).run()?;
    venv.python().arg("benches/costly_grammars.py").arg(&vocab).run()?;
    Ok(venv.python().arg("benches/soak.py").arg(&vocab).run()?)
}

pub fn hunt(shell: &Shell, arguments: &[String]) -> Result<()> {
    let (venv, vocab) = (Venv::open(shell)?, vocab(shell)?);
    venv.install_package()?;
    venv.install_tools()?;
    let script = shell.current_dir().join("benches/hunt/hunt.py");
    let _imports = shell.push_env("PYTHONPATH", import_path(shell)?);
    // The paths among the arguments are relative to where the command was typed.
    let _caller = shell.push_dir(path::absolute(".")?);
    Ok(venv.python().arg(script).arg("--vocab").arg(vocab).args(arguments).run()?)
}

/// Gives the package in `venv` the work of a server.
pub fn train(shell: &Shell, venv: &Venv) -> Result<()> {
    let vocab = vocab(shell)?;
    let _imports = shell.push_env("PYTHONPATH", import_path(shell)?);
    Ok(venv.python().arg("benches/hunt/train.py").arg(vocab).run()?)
}

fn with_xgrammar(shell: &Shell) -> Result<Venv<'_>> {
    let venv = Venv::open_at(shell, XGRAMMAR)?;
    venv.install(&["--requirement", "benches/requirements-xgrammar.txt"])?;
    Ok(venv)
}

/// Other benchmarks read corpora and vocabularies as the comparison does.
fn import_path(shell: &Shell) -> Result<OsString> {
    let benches = shell.current_dir().join("benches");
    Ok(env::join_paths([&benches, &benches.join("compare")])?)
}

fn vocab(shell: &Shell) -> Result<PathBuf> {
    let folder = shell.current_dir().join(".tools/llama-models");
    let file = folder.join("llama_models/llama3/tokenizer.model");
    if !file.exists() {
        let install = Venv::open(shell)?.pip("install").args(["--no-deps", LLAMA_MODELS]);
        install.arg("--target").arg(folder).run()?;
    }
    Ok(file)
}
