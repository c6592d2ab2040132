"""The problems to time, and how Llama 3 splits and ends their texts."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

LLAMA3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
LLAMA3_LOGITS = 128_256
LLAMA3_END = 128_001


@dataclass
class Problem:
    format: str
    source: str
    valid: list[str]
    invalid: list[str]


class Task(NamedTuple):
    """A problem whose texts are split into tokens."""

    format: str
    source: str
    valid: list[list[int]]
    invalid: list[list[int]]


def read_problems(path: Path, every: int) -> list[Problem]:
    """Every Nth problem of a MaskBench checkout, or of a file of cases like those in `tests`."""
    if path.is_file():
        return list(_read_cases(path))[::every]
    folder = next((it for it in (path / "maskbench/data", path / "data") if it.is_dir()), path)
    files = sorted(folder.glob("*.json"))
    if not files:
        raise FileNotFoundError(f"{folder} holds no MaskBench files (*.json)")
    return [_read_maskbench(file) for file in files[::every]]


def _read_cases(path: Path) -> Iterator[Problem]:
    for case in map(json.loads, path.read_bytes().splitlines()):
        yield Problem(case["format"], case["source"], case["accept"], case["reject"])


def _read_maskbench(path: Path) -> Problem:
    content = json.loads(path.read_bytes())
    problem = Problem("json_schema", json.dumps(content["schema"]), [], [])
    for test in content.get("tests", []):
        texts = problem.valid if test["valid"] else problem.invalid
        texts.append(json.dumps(test["data"], ensure_ascii=False))
    return problem
