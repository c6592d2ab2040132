"""The cases of `cargo xtask bench-hunt`. One that is refused at once would time nothing."""

import importlib
from pathlib import Path

import pytest
from glrmask import Grammar
from support import BYTE_VOCAB, matches


@pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")
def test_every_kind_compiles_and_mostly_accepts_its_text(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benches/hunt")
    cases = importlib.import_module("cases")

    def is_accepted(kind, seed):
        case = cases.generate(kind, seed)
        assert case == cases.generate(kind, seed)
        grammar = getattr(Grammar, f"from_{case.format}")(case.source)
        return matches(grammar.compile(BYTE_VOCAB, optimization="fast-build"), case.texts[0])

    accepted = [is_accepted(kind, seed) for kind in cases.KINDS for seed in range(2)]
    assert sum(accepted) > 0.95 * len(accepted) > 200
