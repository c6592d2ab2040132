"""Runs every case in `tests/cases/*.jsonl`, in every optimization mode.

A case has an `id`, a `format` (with a profile after a dash, as in `lark-llm`), a `source`, and:

- `options`: keyword arguments for the grammar's constructor;
- `accept` and `reject`: texts that the masks must and must not lead through;
- `markers`: for some texts, the marker events after them;
- or else `error`: how compiling fails, as its kind, its place and a piece of its message. A place
  is a line and a column, a JSON pointer, or null.
"""

import json
from pathlib import Path
from typing import Any

import pytest
from glrmask import Constraint, GlrMaskError, Grammar, Optimization
from support import BYTE_VOCAB, matches

CASES = [
    case | {"id": f"{path.stem}/{case['id']}"}
    for path in sorted((Path(__file__).parents[1] / "cases").glob("*.jsonl"))
    for case in map(json.loads, path.read_bytes().splitlines())
]
LANGUAGES = [pytest.param(case, id=case["id"]) for case in CASES if "error" not in case]
REFUSALS = [pytest.param(case, id=case["id"]) for case in CASES if "error" in case]

pytestmark = pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")


def grammar_of(case: dict[str, Any]) -> Grammar:
    name, _, profile = case["format"].partition("-")
    options = case.get("options", {}) | ({"profile": profile} if profile else {})
    grammar: Grammar = getattr(Grammar, f"from_{name}")(case["source"], **options)
    return grammar


def build(case: dict[str, Any], mode: Optimization) -> Constraint:
    return grammar_of(case).compile(BYTE_VOCAB, optimization=mode)


def test_cases_are_found_and_named_apart() -> None:
    assert len({case["id"] for case in CASES}) == len(CASES) > 0


@pytest.mark.parametrize("mode", Optimization)
@pytest.mark.parametrize("case", REFUSALS)
def test_refusal(case: dict[str, Any], mode: Optimization) -> None:
    kind, place, words = case["error"]
    with pytest.raises(GlrMaskError) as caught:
        build(case, mode)
    error = caught.value
    assert error.kind == kind
    assert (error.pointer if error.line is None else [error.line, error.column]) == place
    assert words in str(error)


@pytest.mark.parametrize("mode", Optimization)
@pytest.mark.parametrize("case", LANGUAGES)
def test_case(case: dict[str, Any], mode: Optimization) -> None:
    constraint = build(case, mode)
    assert [text for text in case["reject"] if matches(constraint, text)] == []
    assert [text for text in case["accept"] if not matches(constraint, text)] == []
    for text, events in case.get("markers", {}).items():
        state = constraint.start()
        state.commit_bytes(text.encode())
        assert [list(event) for event in state.marker_events()] == events
