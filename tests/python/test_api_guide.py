"""The Python examples of each guide run, in order."""

import re
import sys
from pathlib import Path

import pytest
from api_support import llama_cpp_stand_in

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("page", "least", "printed"),
    [
        ("python.md", 10, "True\n"),
        ("python-types.md", 2, ""),
        ("serving.md", 3, ""),
        ("budgets.md", 4, ""),
        ("vocabularies.md", 3, ""),
        ("json-schema.md", 1, ""),
        ("tool-calls.md", 4, ""),
        ("tool-definitions.md", 3, ""),
        ("structural-tags.md", 2, ""),
        ("formats/regex.md", 1, ""),
    ],
)
def test_the_examples_run(page, least, printed, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "llama_cpp", llama_cpp_stand_in())
    text, names = (DOCS / page).read_text(encoding="utf-8"), {}
    examples = list(re.finditer(r"```python\n(.*?)```", text, re.DOTALL))
    for example in examples:
        padding = "\n" * text.count("\n", 0, example.start(1))
        exec(compile(padding + example[1], DOCS / page, "exec"), names)
    assert len(examples) >= least
    assert capsys.readouterr().out == printed
