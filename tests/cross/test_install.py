"""The built packages work outside the checkout, on a machine without Rust.

They test the files that `cargo xtask pack` writes, whether for this platform or for all.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RELEASE = ROOT / "dist/release"


def quick_start(guide, language):
    text = (ROOT / "docs" / guide).read_text(encoding="utf-8").split("## Quick start")[1]
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


@pytest.fixture
def run(tmp_path):
    """Runs a command in a fresh folder, with no Rust on the PATH and no way to the sources."""
    folders = [
        folder
        for folder in os.get_exec_path()
        if not any(shutil.which(tool, path=folder) for tool in ("cargo", "rustc"))
    ]
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment = kept | {"PATH": os.pathsep.join(folders)}

    def run(program, *arguments):
        command = [shutil.which(program, path=environment["PATH"]), *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    return run


def new_python(folder):
    """The interpreter of a new environment that has only NumPy."""
    venv.create(folder, with_pip=True)
    python = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    subprocess.check_call([python, "-m", "pip", "install", "--quiet", "numpy"])
    return python


def test_the_checksums_cover_every_file():
    lines = (RELEASE / "SHA256SUMS").read_text().splitlines()
    files = sorted(file for file in RELEASE.iterdir() if file.name != "SHA256SUMS")
    assert {file.suffix for file in files} == {".tgz", ".whl", ".gz"}
    assert lines == [f"{hashlib.sha256(it.read_bytes()).hexdigest()}  {it.name}" for it in files]


def test_the_wheel_runs_the_quick_start(run, tmp_path):
    python = new_python(tmp_path / "venv")
    # pip picks this platform's wheel. The index has an unrelated package of the same name.
    only_here = ["--no-index", "--find-links", RELEASE, "--only-binary", ":all:"]
    run(python, "-m", "pip", "install", "--quiet", *only_here, "glrmask")

    assert run(python, "-c", quick_start("python.md", "python")) == "True\n"
    package = Path(run(python, "-c", "import glrmask; print(glrmask.__path__[0])").strip())
    assert package.is_relative_to(tmp_path)
    assert (package / "py.typed").exists()
    assert (package / "_generated/__init__.pyi").exists()


def test_the_tarball_runs_the_quick_start(run, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    [tarball] = RELEASE.glob("*.tgz")
    run("npm", "install", "--offline", "--no-audit", tarball)
    package = tmp_path / "node_modules/@glrmask/node"

    (tmp_path / "start.mjs").write_text(quick_start("node.md", "js"), encoding="utf-8")
    assert run("node", "start.mjs") == "true\n"
    assert run("node", package / "examples/compose.cjs") == "<ping>\n<pong>\n"
    installed = json.loads((tmp_path / "package-lock.json").read_bytes())["packages"]
    assert list(installed) == ["", "node_modules/@glrmask/node"]
    assert "hasInstallScript" not in installed["node_modules/@glrmask/node"]
    assert not any(package.rglob("*.rs"))

    # The installed declarations serve both kinds of TypeScript module.
    shutil.copytree(ROOT / "node/test/consumers", tmp_path / "consumers")
    run("node", ROOT / "node/node_modules/typescript/bin/tsc", "--project", "consumers")
