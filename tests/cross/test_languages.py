"""Rust, Python, Node and C++ give equal masks, and load each other's artifacts.

Each language has a driver, run as `driver JOB save|load FOLDER`. The job holds a vocabulary and
cases, each with walks: sequences of tokens. `save` compiles each case and writes three artifacts of
it; `load` opens them. Both print a trace for each constraint: for each step of each walk, the mask,
whether the commit succeeded, whether the state then accepts, and its marker events.

C++ has no reader of JSON, so beside the job is the same as plain numbers.
"""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CARGO_RUN = ["cargo", "run", "--quiet", "--locked", "--profile", "test", "--package", "glrmask-ffi"]
DRIVERS = {
    "rust": [*CARGO_RUN, "--example", "cross-driver", "--"],
    "python": [sys.executable, "driver.py"],
    "node": ["node", "driver.mjs"],
}
# The C++ driver is built with sanitizers that MSVC lacks.
LANGUAGES = [*DRIVERS] if os.name == "nt" else [*DRIVERS, "cpp"]
MODES = ["auto", "fast-build", "balanced", "fast-runtime"]

CASES = [
    case
    for name in ("grammars", "json-schema", "reported", "reported-grammars")
    for case in map(json.loads, (HERE.parent / f"cases/{name}.jsonl").read_bytes().splitlines())
    if case.get("accept") and not case.get("options")
]
TEXTS = [[text.encode() for text in case["accept"][:2] + case["reject"][:1]] for case in CASES]
# Every byte, and the texts' opening pairs of bytes, so that tokens span lexemes and characters.
PAIRS = sorted({text[:2] for texts in TEXTS for text in texts if len(text) >= 2})
TOKENS = [bytes([byte]) for byte in range(256)] + PAIRS
END_TOKEN = len(TOKENS) + 40
LONGEST_WALK = 100


def walk(text):
    ids = {token: id for id, token in enumerate(TOKENS)}
    tokens = [ids[text[:2]], *text[2:]] if len(text) >= 2 else list(text)
    return [*tokens, END_TOKEN][:LONGEST_WALK]


def as_numbers(value):
    """Text is a list of bytes, a list starts with its length, and an object is just its values."""
    if isinstance(value, int):
        return str(value)
    if isinstance(value, dict):
        return " ".join(map(as_numbers, value.values()))
    items = value.encode() if isinstance(value, str) else value
    return " ".join(map(as_numbers, [len(items), *items]))


def write_job(folder):
    cases = [
        {
            "format": case["format"],
            "source": case["source"],
            "optimization": mode,
            "walks": list(map(walk, texts)),
        }
        for case, texts, mode in zip(CASES, TEXTS, itertools.cycle(MODES))
    ]
    job = {"tokens": list(map(list, TOKENS)), "end_token": END_TOKEN, "cases": cases}
    (folder / "job.json").write_text(json.dumps(job))
    (folder / "job.numbers").write_text(as_numbers(job))
    return folder / "job.json"


def traces(driver, job, action, folder, env=None):
    printed = subprocess.check_output([*driver, job, action, folder], cwd=HERE, env=env)
    return {case["id"]: trace for case, trace in zip(CASES, json.loads(printed), strict=True)}


@pytest.fixture(scope="module")
def run(tmp_path_factory, request):
    root = tmp_path_factory.mktemp("languages")
    job, drivers = write_job(root), dict(DRIVERS)
    if "cpp" in LANGUAGES:
        drivers["cpp"] = [request.getfixturevalue("c_programs") / "driver"]

    def run(language, action, author):
        (root / author).mkdir(exist_ok=True)
        return traces(drivers[language], job, action, root / author)

    return run


@pytest.fixture(scope="module")
def compiled(run):
    return {language: run(language, "save", language) for language in LANGUAGES}


def test_the_traces_show_what_the_cases_expect(compiled):
    assert len(CASES) > 150
    for case, texts in zip(CASES, TEXTS, strict=True):
        first_walk = walk(texts[0])
        for token, (mask, is_allowed, *_) in zip(
            first_walk, compiled["rust"][case["id"]][0], strict=False
        ):
            assert is_allowed, case["id"]
            assert mask[token // 32] >> token % 32 & 1, case["id"]
    steps = [step for [trace] in compiled["rust"].values() for step in trace]
    assert any(not is_allowed for _, is_allowed, _, _ in steps)
    assert any(markers for *_, markers in steps)


@pytest.mark.parametrize("language", [name for name in LANGUAGES if name != "rust"])
def test_masks_equal_those_of_rust(compiled, language):
    expected = compiled["rust"]
    assert [id for id in expected if compiled[language][id] != expected[id]] == []


@pytest.mark.parametrize(("author", "reader"), list(itertools.permutations(LANGUAGES, 2)))
def test_artifacts_load_in_another_language(run, compiled, author, reader):
    loaded, expected = run(reader, "load", author), compiled["rust"]
    assert [id for id in expected if loaded[id] != expected[id] * 3] == []
