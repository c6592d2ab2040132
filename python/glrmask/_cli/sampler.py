"""Walks a constraint at random, towards outputs that are short and legible.

Choosing evenly among the allowed tokens would seldom close a string. Tokens that lead to the same
mask are therefore grouped, and a step chooses a group first: to go on in the string or to close it.
Free text may end only at a whole phrase, such as `</think>`. Chance would not spell one, so a walk
that is getting nowhere tries those that the grammar's source holds.

All this only steers. Each token is committed, so each output is valid. If a few walks do not end
by themselves, the next has a token budget, and must.
"""

import random
import re
import string
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .._generated import Constraint, ConstraintState, Vocab

_FREE_ATTEMPTS = 8
_FIRST_LIMIT = 400
_MOST_CANDIDATES = 512
_WEIGHTS = {
    **dict.fromkeys(string.punctuation, 0.05),
    **dict.fromkeys(string.ascii_uppercase, 0.5),
    **dict.fromkeys(string.ascii_lowercase, 2.0),
    **dict.fromkeys(string.digits + '"([{,', 1.0),
    **dict.fromkeys(")]}", 2.0),
    **{" ": 0.5, "\n": 0.01, "\\": 0.001},
}
_RARE = 1e-7
_PATIENCE = 12
_QUOTED = rb'"((?:[^"\\\n]|\\.){2,60})"'
_LITERAL_IN_PATTERN = rb"(?:[^\\\n\"'.*+?()\[\]{}|^$]|\\.){2,60}"


class _Group(NamedTuple):
    tokens: list[int]
    weights: list[float]
    weight: float


_STOP = _Group([], [], 1.0)


class Sampler:
    def __init__(self, constraint: Constraint, source: bytes, seed: int | None) -> None:
        self._constraint, self._vocab = constraint, constraint.vocab
        self._random = random.Random(seed)
        self._mask = np.empty(constraint.mask_len(), np.int32)
        self._groups: dict[bytes, list[_Group]] = {}
        self._phrases = _spell(_phrases_in(source), self._vocab)
        self._ways_out: dict[bytes, list[list[int]]] = {}

    def sample(self, max_length: int) -> list[int] | None:
        """The tokens of one output, mostly single bytes, or `None` if none is so short."""
        for attempt in range(_FREE_ATTEMPTS):
            limit = min(max_length, int(_FIRST_LIMIT * 1.5**attempt))
            # A recursion can tend to grow for ever under one set of weights and not under another.
            tokens = self._walk(self._constraint.start(), limit, spread=attempt / 4)
            if tokens is not None:
                return tokens
        least = len(self._constraint.start().completion())
        if least > max_length:
            return None
        limit = min(max_length, least + max(least, _FIRST_LIMIT))
        state = self._constraint.start(max_tokens=limit + bool(self._constraint.end_tokens))
        return self._walk(state, limit, spread=0)

    def _walk(self, state: ConstraintState, limit: int, spread: float) -> list[int] | None:
        tokens = list[int]()
        tastes = defaultdict[int, float](lambda: self._random.lognormvariate(0, spread))
        previous, repeats = b"", 0
        while len(tokens) < limit:
            mask = self._mask_of(state)
            previous, repeats = mask, repeats + 1 if mask == previous else 0
            if repeats and repeats % _PATIENCE == 0 and (phrase := self._take_phrase(state, mask)):
                tokens += phrase
                continue
            if mask not in self._groups:
                self._groups[mask] = self._group(state)
            groups = self._groups[mask] + [_STOP] * state.is_accepting()
            if not groups:
                return None
            # The longer nothing changes, the more even the chances, so that any way out is found.
            power = 0.5 / (1 + repeats / 32)
            weights = [it.weight**power * tastes[min(it.tokens, default=-1)] for it in groups]
            [group] = self._random.choices(groups, weights)
            if group is _STOP:
                return tokens
            tokens += self._random.choices(group.tokens, group.weights)
            state.commit_token(tokens[-1])
        return tokens if len(tokens) == limit and state.is_accepting() else None

    def _take_phrase(self, state: ConstraintState, mask: bytes) -> list[int]:
        """Commits a phrase that changes the mask or lets the text end, if there is one."""

        def leads_out(phrase: list[int]) -> bool:
            after = state.clone()
            return after.try_commit_tokens(phrase) and (
                self._mask_of(after) != mask or after.is_accepting() > state.is_accepting()
            )

        if mask not in self._ways_out:
            self._ways_out[mask] = list(filter(leads_out, self._phrases))
        phrase = self._random.choice(self._ways_out[mask] or [[]])
        return phrase if state.try_commit_tokens(phrase) else []

    def _group(self, state: ConstraintState) -> list[_Group]:
        is_allowed = state.mask()
        is_allowed[self._constraint.end_tokens] = False
        allowed = is_allowed.nonzero()[0].tolist()
        short = [token for token in allowed if len(self._vocab.bytes_of(token) or b"") <= 1]
        candidates = short or allowed
        if len(candidates) > _MOST_CANDIDATES:
            candidates = self._random.sample(candidates, _MOST_CANDIDATES)

        by_next_mask = defaultdict[tuple[bytes, bool], list[int]](list)
        for token in candidates:
            after = state.clone()
            after.commit_token(token)
            by_next_mask[self._mask_of(after), after.is_accepting()].append(token)
        weighed = ((tokens, list(map(self._weight, tokens))) for tokens in by_next_mask.values())
        return [_Group(tokens, weights, sum(weights)) for tokens, weights in weighed]

    def _weight(self, token: int) -> float:
        spelling = self._vocab.bytes_of(token)
        return _WEIGHTS.get(chr(spelling[0]), _RARE) if spelling else 1.0

    def _mask_of(self, state: ConstraintState) -> bytes:
        state.fill_mask(self._mask)
        return self._mask.tobytes()


def _phrases_in(source: bytes) -> list[bytes]:
    """A guess at the literal texts of a grammar in any format."""
    found = re.findall(_QUOTED, source) + re.findall(_LITERAL_IN_PATTERN, source)
    plain = (re.sub(rb"\\(\W)", rb"\1", text.replace(rb"\n", b"\n")) for text in found)
    # A pattern may stand between slashes.
    return sorted({form for text in plain for form in (text, text.rstrip(b"/; \r"))})


def _spell(phrases: list[bytes], vocab: Vocab) -> list[list[int]]:
    spellings = ((vocab.bytes_of(token), token) for token in range(vocab.extent))
    ids = {it[0]: token for it, token in spellings if it and len(it) == 1}
    return [[ids[byte] for byte in phrase] for phrase in phrases if set(phrase) <= ids.keys()]
