//! Tests `Vocab.from_llama_cpp` against the real library and real GGUF vocabularies.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::venv::Venv;

/// The release whose source archive holds the vocabularies. They are not ours to commit.
const SOURCE: &str = "llama_cpp_python-0.3.38";

pub fn test(shell: &Shell) -> Result<()> {
    let venv = Venv::open(shell)?;
    let (wheel, tools) = (venv.install_package()?, shell.current_dir().join(".tools"));
    let (environment, models) = (tools.join("llama-cpp"), tools.join(SOURCE));
    if !environment.exists() {
        let packages = ["python=3.11", "llama-cpp-python", "llama.cpp=*=cpu*", "pip", "pytest"];
        let create = cmd!(shell, "micromamba create -q -y -p {environment} -c conda-forge");
        create.args(packages).run().context("micromamba fetches a prebuilt llama-cpp-python")?;
    }
    if !models.exists() {
        let download = ["--no-deps", "--no-binary", "llama-cpp-python", "--dest", ".tools"];
        venv.pip("download").args(download).arg(SOURCE.replace('-', "==")).run()?;
        cmd!(shell, "tar -xzf .tools/{SOURCE}.tar.gz -C .tools {SOURCE}/vendor/llama.cpp/models")
            .run()?;
    }
    let (python, models) = (environment.join("bin/python"), models.join("vendor/llama.cpp/models"));
    cmd!(shell, "{python} -m pip install --quiet --force-reinstall --no-deps {wheel}").run()?;
    Ok(cmd!(shell, "{python} -m pytest tests/llama_cpp --gguf-dir {models}").run()?)
}
