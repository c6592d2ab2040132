"""Runs every case in `tests/cases/*.jsonl`, in every optimization mode.

A case has an `id`, a `format` (with a profile after a dash, as in `lark-llm`), a `source`, and:

- `options`: keyword arguments for the grammar's constructor;
- `accept` and `reject`: texts that the masks must and must not lead through;
- `markers`: for some texts, the marker events after them;
- `error`: compiling must fail;
- `may_refuse`: compiling may fail.
"""

import json
from pathlib import Path
from typing import Any

import pytest
from glrmask import Constraint, Grammar, Optimization
from support import BYTE_VOCAB, matches

CASES = [
    pytest.param(case, id=f"{path.stem}/{case['id']}")
    for path in sorted((Path(__file__).parents[1] / "cases").glob("*.jsonl"))
    for case in map(json.loads, path.read_bytes().splitlines())
]


def build(case: dict[str, Any], mode: Optimization) -> Constraint:
    name, _, profile = case["format"].partition("-")
    options = case.get("options", {}) | ({"profile": profile} if profile else {})
    grammar = getattr(Grammar, f"from_{name}")(case["source"], **options)
    return grammar.compile(BYTE_VOCAB, optimization=mode)


def test_cases_are_found_and_named_apart() -> None:
    assert len({case.id for case in CASES}) == len(CASES) > 0


@pytest.mark.parametrize("mode", Optimization)
@pytest.mark.parametrize("case", CASES)
@pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")
def test_case(case: dict[str, Any], mode: Optimization) -> None:
    try:
        constraint = build(case, mode)
    except ValueError:
        if case.get("may_refuse") or case.get("error"):
            return
        raise
    assert not case.get("error"), "the grammar compiled"
    assert [text for text in case["reject"] if matches(constraint, text)] == []
    assert [text for text in case["accept"] if not matches(constraint, text)] == []
    for text, events in case.get("markers", {}).items():
        state = constraint.start()
        state.commit_bytes(text.encode())
        assert [list(event) for event in state.marker_events()] == events
