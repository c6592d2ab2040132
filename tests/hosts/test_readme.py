"""The README's examples run on the real model."""

import re

from hosts_support import ROOT


def test_the_examples_run(capsys):
    text, names = (ROOT / "README.md").read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    city, weather = capsys.readouterr().out.splitlines()
    assert city.startswith("name=")
    assert weather.startswith("Sun in ")
