"""Lets Pydantic judge the texts that the masks of a type allow."""

import json
import random
from collections.abc import Mapping

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError
from support import compile_schema, matches

WALKS = 32
LONGEST = 400
# Walks that favour one of these meet edges of ranges, and values that are equal in two spellings.
ALPHABETS = [b"01", b"09", b"9", b"0.", b"1.0e-", b"aA", b"a /.", b"0:", b"1,true", b"\\u0"]


def walk(constraint, rng, start=b""):
    """A random text that begins with `start`, or None if it ran on."""
    weights = np.array([1.0 if 32 < byte < 127 else 0.03 for byte in range(256)])
    favoured = rng.choice(ALPHABETS) if rng.random() < 0.6 else rng.sample(range(32, 256), 12)
    weights[list(b'"{[,')] = rng.choice([5, 40, 300])
    weights[list(favoured)] = rng.choice([30, 300])
    state, text, patience = constraint.start(), bytearray(start), rng.choice([8, 30, 120])
    state.commit_bytes(start)
    while len(text) < LONGEST:
        allowed = state.mask()
        if state.is_accepting() and (not allowed.any() or rng.random() < 0.15):
            return bytes(text)
        assert allowed.any(), f"nothing may follow {bytes(text)!r}"
        if len(text) == len(start) + patience:
            weights[list(b'"}]@.:/<>)')] = 2000
        cumulative = np.cumsum(weights * allowed)
        text.append(int(np.searchsorted(cumulative, rng.random() * cumulative[-1], "right")))
        state.commit_token(text[-1])
    return None


def check(annotation, accepted=(), refused=(), *, keeps_extras=False):
    """The masks allow `accepted`, not `refused`, and on random walks only what the type keeps."""
    judge = annotation if isinstance(annotation, TypeAdapter) else TypeAdapter(annotation)
    constraint = compile_schema(annotation)
    assert constraint.warnings == []
    for text in accepted:
        assert_kept(judge, text, keeps_extras)
        assert matches(constraint, text), f"refuses {text}"
    for text in refused:
        assert not matches(constraint, text), f"allows {text}"
    rng = random.Random(0)
    # Half of the walks branch off an ordinary text, which takes them where chance seldom does.
    beginnings = [text.encode()[:end] for text in accepted for end in range(len(text))] or [b""]
    starts = [rng.choice(beginnings) if index % 2 else b"" for index in range(WALKS)]
    finished = [text for start in starts if (text := walk(constraint, rng, start)) is not None]
    for text in finished:
        assert_kept(judge, text, keeps_extras)
    assert len(finished) >= WALKS // 8


def assert_kept(judge, text, keeps_extras):
    written = json.loads(text, object_pairs_hook=without_repeats)
    try:
        value = judge.validate_json(text, extra=None if keeps_extras else "forbid")
    except ValidationError as error:
        raise AssertionError(f"allows {text!r}: {error.errors()[0]['msg']}") from None
    if isinstance(value, set | frozenset | Mapping) and not isinstance(written, str):
        assert len(value) >= len(written), f"loses part of {text!r}"


def without_repeats(pairs):
    assert len(dict(pairs)) == len(pairs), f"a key is repeated in {pairs}"
    return dict(pairs)


def quoted(*strings):
    return [json.dumps(string, ensure_ascii=False) for string in strings]


def cases(rows):
    """Parameters `annotation`, `accepted` and `refused`, from named rows that may lack the last."""
    return pytest.mark.parametrize(
        ("annotation", "accepted", "refused"),
        [pytest.param(*row, *[()] * (3 - len(row)), id=name) for name, row in rows.items()],
    )
