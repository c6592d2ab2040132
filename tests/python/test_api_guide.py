"""The examples of the Python guide run, in order."""

import re
import sys
from pathlib import Path

from api_support import llama_cpp_stand_in

GUIDE = Path(__file__).parents[2] / "docs/python.md"


def test_the_examples_run(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "llama_cpp", llama_cpp_stand_in())
    text, names = GUIDE.read_text(encoding="utf-8"), {}
    examples = list(re.finditer(r"```python\n(.*?)```", text, re.DOTALL))
    for example in examples:
        padding = "\n" * text.count("\n", 0, example.start(1))
        exec(compile(padding + example[1], GUIDE, "exec"), names)
    assert len(examples) >= 10
    assert capsys.readouterr().out == "True\n"
