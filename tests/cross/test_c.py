"""The C and C++ interface. Each program runs under AddressSanitizer, which fails it on a leak."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command):
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize("program", ["api_c", "api_cpp"])
def test_the_api(c_programs, program):
    assert subprocess.call(c_programs / program) == 0


def test_the_hot_calls_do_not_allocate(c_programs):
    lines = map(str.split, run(c_programs / "memory").splitlines())
    counts = {call: int(count) for call, count in lines}
    assert counts["fill_mask"] == counts["is_accepting"] == 0
    # The engine records a checkpoint for rollback every 16 commits.
    assert counts["commit_token"] <= 1000 / 16 + 1
    assert counts["clone"] >= 1000


@pytest.mark.skipif(sys.platform != "linux", reason="the leak check is on by default only there")
def test_a_leak_is_noticed(c_programs):
    result = subprocess.run([c_programs / "memory", "leak"], capture_output=True, text=True)
    assert result.returncode != 0
    assert "LeakSanitizer: detected memory leaks" in result.stderr


def test_the_example_writes_what_its_schema_allows(cmake_build):
    people = list(map(json.loads, run(cmake_build(ROOT / "c/examples") / "batch").splitlines()))
    assert len(people) == 4
    for person in people:
        assert list(person) == ["name", "age"]
        assert re.fullmatch("[A-Z][a-z]{2,8}", person["name"])
        assert 0 <= person["age"] <= 120


@pytest.mark.parametrize(("language", "cmake_name"), [("cpp", "CXX"), ("c", "C")])
def test_the_guide_builds_and_prints_what_it_says(cmake_build, tmp_path, language, cmake_name):
    guide = (ROOT / "docs/c.md").read_text(encoding="utf-8")
    [project] = re.findall(r"```cmake\n(.*?)```", guide, re.DOTALL)
    [source] = re.findall(rf"```{language}\n(.*?)```", guide, re.DOTALL)
    project = project.replace("main.cpp", f"main.{language}").replace(" CXX)", f" {cmake_name})")
    (tmp_path / "CMakeLists.txt").write_text(project)
    (tmp_path / f"main.{language}").write_text(source, encoding="utf-8")
    printed = run(cmake_build(tmp_path) / "app").splitlines()
    assert printed
    assert printed == re.findall("// Prints: (.*)", source)
