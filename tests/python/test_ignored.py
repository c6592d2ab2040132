"""`max_ignored`, which bounds the runs of ignored text."""

import itertools
import pickle
import random
import re

import pytest
from glrmask import GlrMaskError, Grammar
from support import BYTE_VOCAB, Walker, matches

WORDS = r"""
    start: NAME NAME ("=" NAME)?
    NAME: /a+/
    %ignore /[ \n]+/
    %ignore /#[^\n]*/
"""


@pytest.mark.parametrize("lexing", ["auto", "longest", "contextual"])
def test_the_bound_takes_away_just_the_texts_with_a_longer_run(lexing: str) -> None:
    free, bounded = (Grammar.from_lark(WORDS, lexing=lexing, max_ignored=it) for it in [None, 3])
    pieces = ["a", "=", " ", "\n", "#", "#é\n"]
    texts = ["".join(it) for size in range(6) for it in itertools.product(pieces, repeat=size)]
    unbounded, constraint = free.compile(BYTE_VOCAB), bounded.compile(BYTE_VOCAB)
    valid = [text for text in texts if matches(unbounded, text)]
    short = [it for it in valid if all(len(run) <= 3 for run in re.findall(r"(?:\s|#.*)+", it))]
    assert 50 < len(short) < len(valid)
    assert [text for text in texts if matches(constraint, text)] == short

    walker, rng = Walker([piece.encode() for piece in pieces]), random.Random(0)
    constraint = bounded.compile(walker.vocab)
    assert all(matches(unbounded, walker.walk(constraint, rng) or b"") for _ in range(50))


@pytest.mark.parametrize(
    "grammar",
    [
        Grammar.from_lark('start: "[" /[a-z]/+ "]"\n%ignore " "', max_ignored=2),
        Grammar.from_lark('start: "[" /[a-z]+/ "]"\n%ignore / +/', lexing="any", max_ignored=2),
        Grammar.from_glrm('start s ignore W t W = / +/ nt s = "[" /[a-z]+/ "]"', max_ignored=2),
        Grammar.from_lark(
            'start: %lark { start: "[" end\nend[lazy]: /[a-z]/\n%ignore " " } "]"',
            profile="llm",
            max_ignored=2,
        ),
    ],
)
def test_a_model_cannot_pad_for_ever(grammar: Grammar) -> None:
    constraint = pickle.loads(pickle.dumps(grammar)).compile(BYTE_VOCAB)
    texts = ["  [  a  ]", "   [a]", "[   a]", "[a   ]", "[a]   "]
    assert [text for text in texts if matches(constraint, text)] == texts[:1]


def test_one_lexeme_in_a_gap_stays_one() -> None:
    source = '%llguidance {"ignore_once": true}\nstart: "a" "b"\n%ignore / +|-/'
    constraint = Grammar.from_lark(source, profile="llm", max_ignored=2).compile(BYTE_VOCAB)
    assert [it for it in ["a  b", "a   b", "a -b"] if matches(constraint, it)] == ["a  b"]


@pytest.mark.parametrize(
    ("grammar", "kind", "words"),
    [
        (Grammar.from_lark(WORDS, max_ignored=0), "invalid_argument", "no ignored text is as"),
        (Grammar.from_lark('start: "a"\n%ignore /^-/', max_ignored=9), "unsupported", "looks"),
    ],
)
def test_refusals(grammar: Grammar, kind: str, words: str) -> None:
    with pytest.raises(GlrMaskError, match=words) as caught:
        grammar.compile(BYTE_VOCAB)
    assert caught.value.kind == kind
