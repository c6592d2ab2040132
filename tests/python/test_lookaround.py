"""Terminals that look outside their lexemes, against a search that asks Python's `re`."""

import functools
import itertools
import random
import re

import pytest
from glrmask import Constraint, GlrMaskError, Grammar, PreparedGrammar, Vocab
from support import BYTE_VOCAB, Walker, compile_unless_empty, matches

BODIES = ["a", "ab", "a+", "[ab]+", "[ab-]+", "b[a-]?", "-", "-+", "é", "[aé-]{1,2}"]
BEFORE = ["", "", "", r"\b", r"\B", "(?<!a)", "(?<=[b-])", "^", "(?![ab]-)"]
AFTER = ["", "", r"\b", r"\B", "(?!a)", "(?=b)", "(?!-a)", "(?=.*b)", r"\Z"]
TEXTS = ["".join(it) for size in range(5) for it in itertools.product("ab-é", repeat=size)]

Terminal = tuple[str, str]
"""A regex, and its suffix in the rule."""


@functools.cache
def ends(regex: str, text: str, start: int) -> list[int]:
    """Where a match from `start` can end, in ascending order."""
    leaving = (re.compile(rf"(?:{regex})(?=.{{{left}}}\Z)") for left in range(len(text) + 1))
    return sorted(found.end() for it in leaving if (found := it.match(text, start)))


def splits(text: str, rule: list[Terminal], ignored: str | None, lexing: str) -> bool:
    def after(regex: str, starts: set[int]) -> set[int]:
        kept = slice(None) if lexing == "any" else slice(-1, None)
        return {end for start in starts for end in ends(regex, text, start)[kept]}

    def skipping(starts: set[int]) -> set[int]:
        more = after(ignored, starts) - starts if ignored else set()
        return skipping(starts | more) if more else starts

    places = skipping({0})
    for regex, suffix in rule:
        least, most = {"": (1, 1), "?": (0, 1), "+": (1, len(text)), "~2": (2, 2)}[suffix]
        rounds = [places]
        for _ in range(most):
            rounds.append(skipping(after(regex, rounds[-1])))
        places = set().union(*rounds[least:])
    return len(text) in places


def check_random_grammars(seeds: range, lexing: str) -> int:
    """Returns how many matched some text."""
    walker, judged = Walker([b"a", b"b", b"-", "é".encode(), b"x", b" ", b"a-", b"-b"]), 0
    for seed in seeds:
        rng = random.Random(seed)
        regexes = ["".join(map(rng.choice, [BEFORE, BODIES, AFTER])) for _ in range(3)]
        rule = [(it, rng.choice(["", "?", "+", "~2"])) for it in regexes[: rng.randint(1, 3)]]
        ignored = rng.choice([None, None, "-", "-+", r"-\b", r"\b-"])
        parts = [
            f"/{regex}/" if rng.random() < 0.5 else f"r{at}" for at, (regex, _) in enumerate(rule)
        ]
        lines = ["start: " + " ".join(part + it[1] for part, it in zip(parts, rule, strict=True))]
        lines += [f"r{at}: /{regex}/" for at, regex in enumerate(regexes)]
        source = "\n".join(lines + [f"%ignore /{ignored}/"] * bool(ignored))
        grammar = Grammar.from_lark(source, lexing=lexing)
        expected = [text for text in TEXTS if splits(text, rule, ignored, lexing)]
        constraint = compile_unless_empty(grammar, BYTE_VOCAB)
        assert [it for it in TEXTS if constraint and matches(constraint, it)] == expected, source
        if constraint is not None:
            walking = grammar.compile(walker.vocab)
            for text in filter(None, (walker.walk(walking, rng, steps=8) for _ in range(5))):
                assert splits(text.decode(), rule, ignored, lexing), (source, text)
            judged += 1
    return judged


@pytest.mark.parametrize("lexing", ["longest", "any"])
def test_random_grammars_on_every_short_text(lexing: str) -> None:
    assert check_random_grammars(range(160), lexing) > 45


@pytest.mark.parametrize(
    ("source", "accepted", "rejected"),
    [
        (r"start: /if\b/ /\w+/" + '\n%ignore " "', "if x", "ifx"),
        (r"start: /\d+/ /\bor\b/ /\d+/" + '\n%ignore " "', "1 or 2", "1or 2"),
        (r'start: (/\d+(?!\.\d)/ | "." | "!")+', "1.!", "1.2"),
        (r'start: (/(?m)^#.*/ | /[a-z]+/ | "\n")+', "#a\nb\n#c", "b#c"),
        (r"start: /-\B/ /[é.]/", "-.", "-é"),
        (r'start: "<" /.+/ /\bend/', "<the end", "<bend"),
        (r'start: (/(?!end\b)\w+/ " ")* "end"', "a ends end", "a end end"),
    ],
)
def test_written_grammars(source: str, accepted: str, rejected: str) -> None:
    saved = PreparedGrammar.load(Grammar.from_lark(source).prepare(BYTE_VOCAB).save())
    constraint = Constraint.load(saved.link().save())
    assert (matches(constraint, accepted), matches(constraint, rejected)) == (True, False)


def test_a_terminal_sees_across_the_edge_of_a_child() -> None:
    parent = Grammar.from_lark("start: /[a-]/ @word /[a-]/", profile="llm")
    parent.bind("word", Grammar.from_lark(r"start: /\bx\b/"))
    constraint = parent.compile(BYTE_VOCAB)
    assert [it for it in ["-x-", "ax-", "-xa"] if matches(constraint, it)] == ["-x-"]


def test_an_exact_token_hides_what_is_beyond_it() -> None:
    grammar = Grammar.from_lark(r"start: /a\b/ <[0]> /\ba/", profile="llm")
    state = grammar.compile(Vocab.from_id_to_bytes({0: b"a"})).start()
    for _ in range(3):
        state.commit_token(0)
    assert state.is_accepting()


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        (r'start: WORD "s"' + "\nWORD: /[a-z]+\\b/", "unsatisfiable", "WORD fits with none"),
        (r'start: "s" WORD' + "\nWORD: /\\b[a-z]+/", "unsatisfiable", "WORD fits with none"),
        (r"start: /a*(?!b)/ /./", "unsupported", "cannot be empty"),
        (r"start: /./+ /(?<=ab)c/", "unsupported", "more than one character"),
        (r"start: /a+\b/ & /a/", "unsupported", "cannot look outside"),
    ],
)
def test_refusals(source: str, kind: str, words: str) -> None:
    with pytest.raises(GlrMaskError, match=words) as caught:
        Grammar.from_lark(source, profile="llm").compile(BYTE_VOCAB)
    assert caught.value.kind == kind
