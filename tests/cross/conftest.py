"""Builds the C library, and the programs that test it, with CMake."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
WARNINGS = "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror"
SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all"


@pytest.fixture(scope="session")
def cmake_build(tmp_path_factory):
    """Builds a project strictly, with the library installed, and gives the build's folder."""
    if os.name == "nt":
        pytest.skip("the flags and the sanitizers are those of GCC and Clang")
    # `cargo xtask test` puts CMake among Python's scripts if the machine has none.
    cmake = shutil.which("cmake") or shutil.which("cmake", path=sysconfig.get_path("scripts"))
    metadata = ["cargo", "metadata", "--no-deps", "--format-version", "1"]
    target = json.loads(subprocess.check_output(metadata, cwd=ROOT))["target_directory"]
    prefix = tmp_path_factory.mktemp("prefix")
    settings = {
        # The Rust tests have built the engine in this profile.
        "GLRMASK_CARGO_PROFILE": "test",
        "GLRMASK_CARGO_TARGET_DIR": target,
        "CMAKE_PREFIX_PATH": prefix,
        "CMAKE_C_FLAGS": f"-std=c99 {WARNINGS} {SANITIZERS}",
        "CMAKE_CXX_FLAGS": f"-std=c++17 {WARNINGS} {SANITIZERS}",
        # Or else the compiler would keep quiet about the library's headers.
        "CMAKE_NO_SYSTEM_FROM_IMPORTED": "ON",
    }

    def build(source):
        folder = tmp_path_factory.mktemp("build")
        options = [f"-D{name}={value}" for name, value in settings.items()]
        subprocess.check_call([cmake, "-S", source, "-B", folder, "--no-warn-unused-cli", *options])
        subprocess.check_call([cmake, "--build", folder, "--parallel", str(os.cpu_count())])
        return folder

    subprocess.check_call([cmake, "--install", build(ROOT / "c"), "--prefix", prefix])
    return build


@pytest.fixture(scope="session")
def c_programs(cmake_build):
    return cmake_build(ROOT / "c/tests")
