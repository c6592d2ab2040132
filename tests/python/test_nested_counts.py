"""Counts inside counts let a text be split in many ways, which the lexer prunes."""

import itertools
import random
import re

import pytest
from glrmask import Grammar, Limits, Vocab
from support import BYTE_VOCAB

TEXTS = ["".join(text) for size in range(9) for text in itertools.product("ab", repeat=size)]


def counted(rng, depth):
    parts = [counted(rng, depth - 1) for _ in range(rng.randint(1, 2))] if depth else []
    body = rng.choice(["", "", "|"]).join(parts) or rng.choice(["a", "b", "[ab]"])
    least = rng.choice([0, 1, 1, 2])
    return f"(?:{body}){{{least},{least + rng.randint(0, 3)}}}"


def accepts(constraint, text):
    state = constraint.start()
    return state.try_commit_tokens(list(text.encode())) and state.is_accepting()


@pytest.mark.parametrize("seed", range(10))
def test_the_language_is_unchanged(seed):
    rng = random.Random(seed)
    for _ in range(20):
        pattern = counted(rng, 1) + rng.choice(["", "b", counted(rng, 0)])
        constraint = Grammar.from_regex(pattern).compile(BYTE_VOCAB)
        expected = [text for text in TEXTS if re.fullmatch(pattern, text)]
        assert [text for text in TEXTS if accepts(constraint, text)] == expected, pattern


@pytest.mark.parametrize(
    "pattern",
    [r"([^\n]{1,80}\n?){1,50}", r"([a-z]{1,20} ?){1,200}", r"(([a-z ]{1,9}){1,9},?){3,40}"],
)
def test_the_work_of_a_step_does_not_grow_with_the_splits(pattern):
    state = Grammar.from_regex(pattern).compile(BYTE_VOCAB, limits=Limits(step_work=3000)).start()
    for byte in b"so many words " * 40:
        assert state.mask()[byte]
        state.commit_token(byte)
    assert state.is_accepting()


def test_a_bound_that_no_whole_token_nears_still_holds_for_the_end_of_one():
    """A text that starts with `qq` would be too long, and only the last token leads to one."""
    words = ["".join(it) for size in (1, 2, 3, 4) for it in itertools.product("abqx", repeat=size)]
    endings = [word for word in words if not word.startswith("qq")]
    tokens = [*endings, *(f"<{word}" for word in endings), ">", "<qq"]
    vocab = Vocab.from_id_to_bytes({id: token.encode() for id, token in enumerate(tokens)})
    source = 'start: "<" T ">"\nT: /(?s:.{0,40})/ & /[^q>][^>]*|q[^q>][^>]*|qq[^>]*a{39}/'
    mask = Grammar.from_lark(source, profile="llm").compile(vocab).start().mask()
    assert [it for id, it in enumerate(tokens) if mask[id]] == [f"<{word}" for word in endings]
