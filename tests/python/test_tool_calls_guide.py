"""The examples of the page on tool calls run, in order."""

import re
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs/tool-calls.md"


def test_the_examples_run():
    text, names = GUIDE.read_text(encoding="utf-8"), {}
    examples = list(re.finditer(r"```python\n(.*?)```", text, re.DOTALL))
    for example in examples:
        padding = "\n" * text.count("\n", 0, example.start(1))
        exec(compile(padding + example[1], GUIDE, "exec"), names)
    assert len(examples) >= 2
