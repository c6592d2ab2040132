"""The source distribution that `cargo xtask pack` writes has all that a build needs."""

import os
import subprocess

from test_install import RELEASE, new_python, quick_start


def test_the_sdist_builds_and_runs_the_quick_start(tmp_path):
    [sdist] = RELEASE.glob("*.tar.gz")
    python = new_python(tmp_path / "venv")
    # Optimising would take minutes, and would need no other file.
    quickly = {"MATURIN_PEP517_ARGS": "--profile dev", "CARGO_PROFILE_DEV_DEBUG": "false"}
    install = [python, "-m", "pip", "install", "--quiet", "--no-cache-dir", sdist]
    subprocess.check_call(install, cwd=tmp_path, env=os.environ | quickly)

    start = [python, "-I", "-c", quick_start("python.md", "python")]
    assert subprocess.check_output(start, cwd=tmp_path, text=True) == "True\n"
