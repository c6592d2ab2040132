"""The workloads of `cargo xtask bench`. If they were wrong, its figures would still look sound."""

import importlib
import json
from pathlib import Path

import pytest
from glrmask import Grammar
from support import BYTE_VOCAB, matches


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benches/compare")
    return importlib.import_module


def test_a_checkout_has_a_file_for_each_problem(load, tmp_path):
    folder = tmp_path / "maskbench/data"
    folder.mkdir(parents=True)
    tests = [{"data": "é", "valid": True}, {"data": [1, 2], "valid": False}]
    (folder / "a.json").write_text(json.dumps({"schema": {"type": "string"}, "tests": tests}))
    (folder / "b.json").write_text(json.dumps({"schema": True}))
    problems = load("corpus").read_problems(tmp_path, 1)
    assert [(it.source, it.valid, it.invalid) for it in problems] == [
        ('{"type": "string"}', ['"é"'], ["[1, 2]"]),
        ("true", [], []),
    ]


def test_a_finished_row_takes_the_next_request(load, monkeypatch):
    monkeypatch.setattr(load("batch"), "ROWS", 2)
    monkeypatch.setattr(load("batch"), "STEPS", 4)
    tasks = [load("corpus").Task("regex", "", [text], []) for text in ([1, 2, 3, 4], [5], [6, 7])]
    assert list(load("batch").schedule(tasks)) == [
        ({0: tasks[0], 1: tasks[1]}, [1, 5]),
        ({1: tasks[2]}, [2, 6]),
        ({}, [3, 7]),
        ({1: tasks[0]}, [4, 1]),
    ]


def test_a_request_with_tools_accepts_only_its_reply(load):
    def problem(key):
        schema = {"type": "object", "properties": {key: {"const": 1}}, "required": [key]}
        return load("corpus").Problem("json_schema", json.dumps(schema), [f'{{"{key}": 1}}'], [])

    problems = [problem(f"key{index}") for index in range(2 * load("tools").TOOLS + 1)]
    requests = load("tools").requests_with_tools(problems)
    assert len(requests) == 2
    for request in requests:
        constraint = Grammar.from_structural_tag(request.source).compile(BYTE_VOCAB)
        assert [matches(constraint, it) for it in request.valid + request.invalid] == [True, False]
