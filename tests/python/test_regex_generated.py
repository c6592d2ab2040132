"""Random regexes against their home engines: Python's `re` and Node's `RegExp`."""

import json
import random
import re
import subprocess
from collections.abc import Callable

import pytest
from glrmask import GlrMaskError, Grammar, Limits
from regex_generator import ALPHABET, Generator, texts
from support import BYTE_VOCAB, Walker, accepts

SEEDS = 1000
# Cutting a tangled terminal by what may follow it makes a term that takes seconds to read.
LIMITS = Limits(compile_work=2_000_000, step_work=200_000)
WALKER = Walker([it.encode() for it in ALPHABET])
SEARCH_IN_NODE = """
const cases = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const search = ([pattern, flags, texts]) => {
    const regex = new RegExp(pattern, flags + "u");
    return texts.map((text) => regex.test(text));
};
console.log(JSON.stringify(cases.map(search)));
"""


def python_regex(pattern: str) -> re.Pattern[str]:
    # Before Python 3.14, `\B` fails on the empty string.
    return re.compile(pattern.replace(r"\B", r"(?!\b)"))


def is_enforced(
    grammar: Grammar, expected: dict[str, bool], source: str, limits: Limits | None = None
) -> bool:
    """Checks the verdict on each text, unless the grammar is refused."""
    try:
        constraint = grammar.compile(BYTE_VOCAB, limits=limits)
        verdicts = {text: accepts(constraint, text) for text in expected}
    except GlrMaskError as error:
        if error.kind == "unsatisfiable":
            assert not any(expected.values()), source
            return True
        is_empty = error.kind == "invalid_grammar" and "only the empty text" in str(error)
        if not is_empty and error.kind not in ("unsupported", "limit"):
            raise
        return False
    for text, is_valid in expected.items():
        assert verdicts[text] == is_valid, (source, text)
    return True


def share(check: Callable[[random.Random], bool]) -> float:
    return sum(check(random.Random(seed)) for seed in range(SEEDS)) / SEEDS


def whole_output(rng: random.Random) -> bool:
    pattern = rng.choice(["", "", "", "(?m)", "(?s)"]) + Generator(rng, for_python=True).choice(2)
    judge = python_regex(pattern)
    expected = {text: bool(judge.fullmatch(text)) for text in texts(rng)}
    return is_enforced(Grammar.from_regex(pattern), expected, pattern)


def test_a_whole_output_matches_as_in_python() -> None:
    assert share(whole_output) > 0.9


def tempered_run(rng: random.Random) -> bool:
    banned, closer = (rng.choice(["a", "aa", "ab", "aba", "ab|ba", "b?1", "a|b"]) for _ in range(2))
    pattern = rf"(?s)(?:(?!{banned}).){{{rng.randrange(3)},900}}(?:{closer}){rng.choice('?*+')}"
    expected = {text: bool(re.fullmatch(pattern, text)) for text in texts(rng)}
    return is_enforced(Grammar.from_regex(pattern), expected, pattern)


def test_a_long_run_before_a_closer_matches_as_in_python() -> None:
    assert all(tempered_run(random.Random(seed)) for seed in range(100))


def walks(rng: random.Random) -> bool:
    # Within the alphabet, so that a walk that only other characters could finish is no dead end.
    pattern = rf"(?=[{ALPHABET}]*\Z)(?:{Generator(rng, for_python=True).choice(2)})"
    try:
        constraint = Grammar.from_regex(pattern).compile(WALKER.vocab)
    except GlrMaskError:
        return False
    if not constraint.start().mask().any():
        return False
    for _ in range(3):
        text = WALKER.walk(constraint, rng, steps=10)
        assert text is None or python_regex(pattern).fullmatch(text.decode()), (pattern, text)
    return True


def test_masks_lead_only_to_matches() -> None:
    assert share(walks) > 0.5


def lazy_terminal(rng: random.Random) -> bool:
    """A lexeme ends where `re` ends its match. What follows is a digit, or anything after a `b`."""
    generator = Generator(rng, for_python=True, lazy_share=0.5, assertion_share=0.15)
    lazy = rng.choice([".*?", "[ab]+?", "(?:a|ab|b)*?", r"\w{0,3}?", "a??"])
    pattern = f"{rng.choice('ab.')}{generator.sequence(1)}{lazy}{generator.sequence(2)}"
    judge = python_regex(pattern)

    def is_valid(text: str) -> bool:
        match = judge.match(text)
        return match is not None and (text[match.end() :] in ("", "1") or text[match.end()] == "b")

    source = f'start: /{pattern}/ ("1" | "b" /./s*)?'
    expected = {text: is_valid(text) for text in texts(rng) + [f"a{it}" for it in texts(rng)]}
    return is_enforced(Grammar.from_lark(source, lexing="longest"), expected, source, LIMITS)


@pytest.mark.filterwarnings("ignore:.*nothing follows the lazy quantifier")
def test_a_lazy_terminal_ends_as_in_python() -> None:
    assert share(lazy_terminal) > 0.6


def test_a_schema_pattern_matches_as_in_node() -> None:
    cases = []
    for rng in map(random.Random, range(SEEDS)):
        pattern = rng.choice(["{}", "^(?:{})$"]).format(Generator(rng, for_python=False).choice(2))
        cases.append((pattern, rng.choice(["", "", "", "m", "s"]), texts(rng)))
    command = ["node", "-e", SEARCH_IN_NODE]
    found = json.loads(subprocess.check_output(command, input=json.dumps(cases), text=True))
    enforced = 0
    for (pattern, flags, tried), verdicts in zip(cases, found, strict=True):
        schema = {"type": "string", "pattern": f"(?{flags}:{pattern})"}
        expected = dict(zip(map(json.dumps, tried), verdicts, strict=True))
        enforced += is_enforced(Grammar.from_json_schema(schema), expected, schema["pattern"])
    assert enforced > 0.9 * SEEDS
