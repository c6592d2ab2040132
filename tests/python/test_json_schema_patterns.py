"""Random patterns against Python's `re`, on the syntax that it shares with ECMA-262."""

import itertools
import json
import random
import re
from collections.abc import Callable

import pytest
from glrmask import GlrMaskError, Grammar, Vocab
from support import Walker, compile_schema, matches

SEEDS = 500
ALPHABET = "ab1 é"
TEXTS = ["".join(it) for size in range(4) for it in itertools.product(ALPHABET, repeat=size)]
CHARACTERS = [*"aaabb1 é.", "[ab]", "[^a]", r"\d", r"\D", r"\w", r"\W", r"\s", r"[\S1]", r"\x61"]
ASSERTIONS = ["^", "$", "^", "$", r"\b", r"\B"]
QUANTIFIERS = ["*", "+", "?", "*?", "{2}", "{0,2}", "{1,3}", "{2,}", "{1,40}"]
WALKER = Walker([it.encode() for it in [*ALPHABET, '"']])


def random_pattern(rng: random.Random, depth: int) -> str:
    def part() -> str:
        kind = rng.random()
        if kind < 0.2:
            return rng.choice(ASSERTIONS)
        if kind < 0.3 and depth > 0:
            return f"({rng.choice(['?=', '?!'])}{random_pattern(rng, depth - 1)})"
        if kind < 0.33:
            return f"((?!{random_pattern(rng, 0)}).)*$"
        atom = rng.choice(CHARACTERS)
        if kind < 0.55 and depth > 0:
            atom = f"({rng.choice(['', '?:'])}{random_pattern(rng, depth - 1)})"
        return atom + (rng.choice(QUANTIFIERS) if rng.random() < 0.4 else "")

    lengths = rng.choices([0, 1, 1, 2, 2, 2, 3, 3], k=rng.choice([1, 1, 1, 2]))
    return "|".join("".join(part() for _ in range(length)) for length in lengths)


def random_rounds(rng: random.Random, _depth: int) -> str:
    """A long repeat with look-ahead in its rounds."""
    ahead = f"({rng.choice(['?=', '?!'])}{rng.choice([*CHARACTERS, 'ab', 'a|b1', 'a?'])})"
    forms = ["{0}", "{0}{1}", "{0}{2}", "{2}{0}", "{2}{0}{1}", "{0}{1}{2}", "{0}+{2}"]
    rounds = [rng.choice(forms).format(*rng.choices(CHARACTERS, k=2), ahead) for _ in range(2)]
    count = rng.choice(["*", "+", "{2,}", "{0,40}", "{2,40}"])
    return f"({'|'.join(rounds)}){count}{random_pattern(rng, 0)}"


def check(seed: int, generate: Callable[[random.Random, int], str] = random_pattern) -> bool:
    """Whether the seed's pattern could be enforced."""
    rng = random.Random(seed)
    pattern = rng.choice(["{}", "^({})$"]).format(generate(rng, 2))
    # Before Python 3.14, `\B` fails on the empty string.
    judge = re.compile(pattern.replace(r"\B", r"(?!\b)"), re.ASCII)
    negated, shortest, longest = rng.random() < 0.2, rng.choice([0, 0, 2]), rng.choice([3, 6])
    schema = {"type": "string", "minLength": shortest, "maxLength": longest}
    schema |= {"not": {"pattern": pattern}} if negated else {"pattern": pattern}

    def is_valid(text: str) -> bool:
        return shortest <= len(text) <= longest and bool(judge.search(text)) != negated

    texts = TEXTS + ["".join(rng.choices(ALPHABET, k=rng.randint(4, 7))) for _ in range(30)]
    try:
        constraint = compile_schema(schema)
    except GlrMaskError as error:
        if error.kind == "limit" and "assertions or lazy quantifiers" in str(error):
            return False
        if error.kind != "unsatisfiable":
            pytest.fail(f"{error}: {schema}")
        assert list(filter(is_valid, texts)) == [], schema
        return True
    for text in texts:
        spelled = json.dumps(text, ensure_ascii=rng.random() < 0.5)
        assert matches(constraint, spelled) == is_valid(text), (text, schema)

    # Within the alphabet, so that a walk that only other characters could finish is no dead end.
    schema["allOf"] = [{"pattern": f"^[{ALPHABET}]*$"}]
    if any(map(is_valid, texts)):
        constraint = Grammar.from_json_schema(schema).compile(WALKER.vocab)
        for _ in range(5):
            assert is_valid(json.loads(WALKER.walk(constraint, rng))), schema
    return True


def test_patterns_match_as_in_an_independent_engine() -> None:
    assert sum(map(check, range(SEEDS))) > 0.97 * SEEDS


def test_look_ahead_in_long_repeats_matches_as_in_an_independent_engine() -> None:
    assert sum(check(seed, random_rounds) for seed in range(200)) > 180


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("^abc$", "abc", "abc\n"),
        ("^.$", "🦊", "\u2028"),
        ("^[^]$", "\n", ""),
        ("^a[]?$", "a", "a]"),
        (r"^\d$", "7", "٧"),
        (r"^\w$", "_", "é"),
        (r"^\s+$", "\ufeff\u00a0\u2003\v", "\x85"),
        (r"^\cJ\0[\b]$", "\n\0\b", "cJ0b"),
        (r"^\u{1F98A}\uD83E\uDD8A{2}$", "🦊🦊🦊", "🦊🦊"),
        (r"^\p{Lu}\P{L}\p{Script=Greek}$", "É1λ", "é1λ"),
        (r"^[\w-.]+$", "a-.", ","),
        (r"^(?<year>\d{4})\/{,$", "2024/{,", "2024/"),
        (r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$", "-1.5", "-."),
        (r"^(?=.*[A-Z])(?=.*\d).{4,}$", "abC1", "abc1"),
        (r"^([a-z]+(,|$))+$", "a,bc," * 50 + "d", "a,,b"),
    ],
)
def test_what_is_particular_to_ecma_262(pattern: str, matching: str, other: str) -> None:
    constraint = compile_schema({"pattern": pattern})
    assert matches(constraint, json.dumps(matching))
    assert not matches(constraint, json.dumps(other))


def test_a_least_length_is_kept_after_the_same_pattern_was_masked_without_one() -> None:
    """Tokens with a late `b` fit the first string, but leave the second too short."""
    words = ["".join(it) for size in range(1, 5) for it in itertools.product("abxy", repeat=size)]
    tokens = [*words, *'[",]', "b" * 8]
    vocab = Vocab.from_id_to_bytes({id: token.encode() for id, token in enumerate(tokens)})
    short = {"type": "string", "pattern": "^[^b]*(b.{0,2})?$", "maxLength": 7}
    grammar = Grammar.from_json_schema({"prefixItems": [short, short | {"minLength": 7}]})
    state = grammar.compile(vocab).start()
    for token in '["ax","':
        assert state.mask()[tokens.index(token)]
        state.commit_token(tokens.index(token))
    mask = state.mask()
    assert [it for id, it in enumerate(words) if mask[id]] == [it for it in words if "b" not in it]
