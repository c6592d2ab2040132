"""The built packages work outside the checkout, on a machine without Rust.

They need what `cargo xtask test` builds: the wheel in `dist/wheels`, and the Node addon.
"""

import json
import os
import re
import shutil
import subprocess
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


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


def test_the_wheel_runs_the_quick_start(run, tmp_path):
    [wheel] = (ROOT / "dist/wheels").glob("*.whl")
    venv.create(tmp_path / "venv", with_pip=True)
    python = str(tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python")
    run(python, "-m", "pip", "install", "--quiet", "--only-binary", ":all:", wheel)

    assert run(python, "-c", quick_start("python.md", "python")) == "True\n"
    package = Path(run(python, "-c", "import glrmask; print(glrmask.__path__[0])").strip())
    assert package.is_relative_to(tmp_path)
    assert (package / "py.typed").exists()
    assert (package / "_generated/__init__.pyi").exists()


def test_the_tarball_runs_the_quick_start(run, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    [packed] = json.loads(run("npm", "pack", "--json", "--silent", ROOT / "node"))
    run("npm", "install", "--offline", "--no-audit", tmp_path / packed["filename"])
    package = tmp_path / "node_modules/@glrmask/node"

    (tmp_path / "start.mjs").write_text(quick_start("node.md", "js"))
    assert run("node", "start.mjs") == "true\n"
    assert run("node", package / "examples/compose.cjs") == "<ping>\n<pong>\n"
    assert list(json.loads((tmp_path / "package-lock.json").read_text())["packages"]) == [
        "",
        "node_modules/@glrmask/node",
    ]
    assert not any(package.rglob("*.rs"))

    # The installed declarations serve both kinds of TypeScript module.
    shutil.copytree(ROOT / "node/test/consumers", tmp_path / "consumers")
    run("node", ROOT / "node/node_modules/typescript/bin/tsc", "--project", "consumers")
