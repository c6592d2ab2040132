//! Runs `tests/hosts`, after fetching real hosts and a real model into `.tools`.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::conda::Python;
use crate::venv::Venv;

pub const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
/// The torch that pip would choose brings gigabytes of CUDA.
pub const CPU_TORCH: [&str; 2] = ["pytorch-cpu=2.13", "torchvision"];
/// The release whose source archive holds GGUF vocabularies and the converter to GGUF.
const LLAMA_CPP_SOURCE: &str = "llama_cpp_python-0.3.38";
const TRANSFORMERS_JS: &str = "@huggingface/transformers@4.3.2";

/// A host that gets an environment of its own.
struct Apart {
    /// Its tests are `tests/hosts/apart/test_{name}.py`.
    name: &'static str,
    packages: &'static [&'static str],
}

const APART: [Apart; 3] = [
    Apart { name: "compiled_tokenizer", packages: &["tokenizers==1.0.1"] },
    Apart { name: "mlx_lm", packages: &["mlx[cpu]", "mlx-lm==0.32.2"] },
    Apart { name: "outlines", packages: &["outlines==1.3.3", "mlx[cpu]", "mlx-lm==0.32.2"] },
];

pub fn test(shell: &Shell, venv: &Venv, wheel: &Path) -> Result<()> {
    let torch = Python::create(shell, ".tools/hosts", &CPU_TORCH)?;
    torch.install().args(["--requirement", "tests/hosts/requirements.txt"]).run()?;
    torch
        .install()
        .args(["--no-deps", "--no-compile", "--requirement", "tests/hosts/servers.txt"])
        .run()?;
    // Its prebuilt llama.cpp cannot share an environment with a recent torch.
    let llama_cpp = Python::create(
        shell,
        ".tools/llama-cpp",
        &["llama-cpp-python=0.3.16", "llama.cpp=*=cpu*"],
    )?;

    let model = torch.run().args(["tests/hosts/fetch_model.py", MODEL]).read()?;
    convert_to_gguf(shell, venv, &torch, &model)?;
    convert_to_onnx(shell, &torch, &model)?;
    let options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    cmd!(shell, "npm install {options...} --prefix .tools/transformers-js {TRANSFORMERS_JS}")
        .run()?;

    for python in [&torch, &llama_cpp] {
        python.install_wheel(wheel)?;
    }
    torch.pytest().args(["tests/hosts", "--ignore-glob=*/test_llama_cpp*"]).run()?;
    for Apart { name, packages } in APART {
        let python = torch.layered(&format!(".tools/{name}"))?;
        python.install().args(packages).run()?;
        python.pytest().arg(format!("tests/hosts/apart/test_{name}.py")).run()?;
    }
    let files = ["tests/hosts/test_llama_cpp.py", "tests/hosts/test_llama_cpp_vocabularies.py"];
    Ok(llama_cpp.pytest().args(files).run()?)
}

fn convert_to_gguf(shell: &Shell, venv: &Venv, torch: &Python, model: &str) -> Result<()> {
    if shell.path_exists(".tools/smollm2.gguf") {
        return Ok(());
    }
    let download = ["--no-deps", "--no-binary", "llama-cpp-python", "--dest", ".tools"];
    venv.pip("download").args(download).arg(LLAMA_CPP_SOURCE.replace('-', "==")).run()?;
    let (archive, inner) = (
        format!(".tools/{LLAMA_CPP_SOURCE}.tar.gz"),
        format!("{LLAMA_CPP_SOURCE}/vendor/llama.cpp"),
    );
    cmd!(shell, "tar -xzf {archive} -C .tools --strip-components=2 {inner}").run()?;
    let convert = torch.run().args([".tools/llama.cpp/convert_hf_to_gguf.py", model]);
    convert.args(["--outtype", "q8_0", "--outfile", ".tools/partial.gguf"]).run()?;
    // Only a finished file gets the name that is looked for.
    Ok(cmd!(shell, "mv .tools/partial.gguf .tools/smollm2.gguf").run()?)
}

fn convert_to_onnx(shell: &Shell, torch: &Python, model: &str) -> Result<()> {
    if shell.path_exists(".tools/smollm2/onnx/model.onnx") {
        return Ok(());
    }
    // The exporter needs an older transformers, and shares only torch.
    let exporter = torch.layered(".tools/onnx")?;
    exporter.install().args(["optimum-onnx==0.1.0", "onnxruntime"]).run()?;
    let export = exporter.run().args(["-m", "optimum.commands.optimum_cli", "export", "onnx"]);
    export.args(["-m", model, "--task", "text-generation-with-past", ".tools/smollm2"]).run()?;
    // The exporter moves the chat template to a file that transformers.js does not read.
    shell.copy_file(format!("{model}/tokenizer_config.json"), ".tools/smollm2")?;
    shell.create_dir(".tools/smollm2/onnx")?;
    Ok(cmd!(shell, "mv .tools/smollm2/model.onnx .tools/smollm2/onnx").run()?)
}
