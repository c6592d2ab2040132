"""What the tests share: a vocabulary of single bytes, and ways to drive a constraint's masks."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from glrmask import Constraint, GlrMaskError, Grammar, Vocab

BYTES = [bytes([byte]) for byte in range(256)]
BYTE_VOCAB = Vocab.from_id_to_bytes(dict(enumerate(BYTES)))


def compile_schema(schema: Any, **options: Any) -> Constraint:
    return Grammar.from_json_schema(schema, **options).compile(BYTE_VOCAB)


def compile_unless_empty(grammar: Grammar, vocab: Vocab) -> Constraint | None:
    try:
        return grammar.compile(vocab)
    except GlrMaskError as error:
        if error.kind != "unsatisfiable":
            raise
        return None


def matches(constraint: Constraint, text: str | bytes) -> bool:
    """Whether the masks of a constraint over `BYTE_VOCAB` lead through the whole text."""
    state = constraint.start()
    for byte in text.encode() if isinstance(text, str) else text:
        if not state.mask()[byte]:
            return False
        state.commit_token(byte)
    return state.is_accepting()


def accepts(constraint: Constraint, text: str) -> bool:
    """The same verdict by one commit, which is quicker and asks for no mask."""
    state = constraint.start()
    try:
        state.commit_bytes(text.encode())
    except GlrMaskError as error:
        if error.kind != "rejected":
            raise
    return state.is_accepting()


class Walker:
    """Takes seeded random walks through masks, over a vocabulary whose IDs are list indexes.

    The bytes in `closers` grow likelier as a walk goes on, so that most walks end.
    The `hints` are further tokens, such as required keys, that are often taken where allowed.
    """

    def __init__(
        self, tokens: Sequence[bytes], closers: bytes = b'"]},', hints: Sequence[bytes] = ()
    ) -> None:
        self._first_hint = len(tokens)
        self.tokens = tokens = [*tokens, *hints]
        self.vocab = Vocab.from_id_to_bytes(dict(enumerate(tokens)))
        self._weights = np.array([1.0 if token.isascii() else 0.1 for token in tokens])
        # Earlier closers count for more: `]` ends a list, while `,` only ends an item.
        self._urges = np.array(
            [
                len(closers) - closers.index(token) if len(token) == 1 and token in closers else 0
                for token in tokens
            ]
        )

    def walk(self, constraint: Constraint, rng: random.Random, steps: int = 400) -> bytes | None:
        """An accepted text, or None if the steps ran out. Fails if a mask is a dead end."""
        state, text = constraint.start(), b""
        for step in range(steps):
            allowed = np.flatnonzero(state.mask())
            if state.is_accepting() and (allowed.size == 0 or rng.random() < 0.3):
                return text
            assert allowed.size > 0, f"nothing may follow {text!r}"
            if allowed[-1] >= self._first_hint and rng.random() < 0.5:
                allowed = allowed[allowed >= self._first_hint]
            cumulative = np.cumsum(self._weights[allowed] + self._urges[allowed] * (1 + step))
            token = int(allowed[np.searchsorted(cumulative, rng.random() * cumulative[-1])])
            state.commit_token(token)
            text += self.tokens[token]
        return None
