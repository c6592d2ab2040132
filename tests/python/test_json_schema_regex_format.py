"""The subset of `format: regex`, against the engines that must compile it."""

import json
import random
import re
import shutil
import subprocess

import pytest
from support import compile_schema, matches

EVERYDAY = r"""
    ^[a-zA-Z0-9_]{3,16}$ ^\+?\d{10,15}$ ^(?=.*[A-Z])(?!.*\s).{8,}$ (?<!\d)\d+?\b ^(?:a|b|)*$
    ^(?:(?!a(b|c)).)*$
    [\w.+-]+@[a-z0-9-_]+\.[a-z]{2,} [^\]\\^-] [\u4e00-\u9fff\x00-\x1f] ^https?:\/\/[^/]+/ é😀+
    ((((((a)))))) a{0,255}b{100,200}c{7,7} [-+]?[!-~] ()
"""
PIECES = r"""
    ( ( ) ) ) (?: (?= (?! (?<= (?<! (?<n> (?P<n> (?i) [ [ [^ ] ] ] - - - ^ $ . | * + ? { } , \ \b \B
    \d \w \- \_ \1 \x4 \x41 \x7f \u0041 \ud83d \ude00 \ue000 a b z A Z 0 9 _ & ~ é 😀 /
    {2} {2,} {,2} {2,1} {1,2} {10,9} {12,11} {11,12} {20,19} {01,2} {100,99}
"""
COMPILE_IN_NODE = """
const fails = (source) => ['', 'u'].some((flags) => {
  try { return !new RegExp(source, flags); } catch { return true; }
});
console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0, 'utf8')).filter(fails)));
"""


@pytest.fixture(scope="module")
def offered() -> list[str]:
    """Those of many random strings that pass for a regex. Every other one is a class."""
    constraint, rng = compile_schema({"format": "regex"}), random.Random(0)
    pieces = PIECES.split()
    bodies = ("".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(15_000))
    candidates = {f"[{body}]" if index % 2 else body for index, body in enumerate(bodies)}
    found = sorted(it for it in candidates if matches(constraint, json.dumps(it)))
    assert len(found) > 1000
    return found + EVERYDAY.split()


def test_everyday_patterns_are_offered() -> None:
    constraint = compile_schema({"format": "regex"})
    assert [it for it in EVERYDAY.split() if not matches(constraint, json.dumps(it))] == []


@pytest.mark.filterwarnings("ignore:Possible:FutureWarning")
def test_python_compiles_all_that_is_offered(offered: list[str]) -> None:
    def fails(source: str) -> bool:
        try:
            re.compile(source)
        except re.error:
            return True
        return False

    assert list(filter(fails, offered)) == []


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_javascript_compiles_all_that_is_offered(offered: list[str]) -> None:
    command = ["node", "-e", COMPILE_IN_NODE]
    output = subprocess.check_output(command, input=json.dumps(offered), encoding="utf-8")
    assert json.loads(output) == []


def test_counts_are_offered_only_in_order() -> None:
    constraint = compile_schema({"format": "regex"})
    counts = [*range(25), 99, 100, 101, 199, 200, 1000]
    for least in counts:
        for most in counts:
            is_offered = matches(constraint, f'"a{{{least},{most}}}"')
            assert is_offered == (least <= most) or 100 <= least <= most, (least, most)
