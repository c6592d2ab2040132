"""Fills masks for hosts, which must sample something at every step."""

from collections.abc import Iterable

import numpy as np

from .._error import GlrMaskError
from .._generated import ConstraintState
from .._hints import Bitmask


def fill_row(state: ConstraintState, row: Bitmask) -> None:
    """Like `fill_mask`, but a row may be short, and a mask with no token is an error."""
    if state.mask_len() <= len(row):
        state.fill_mask(row)
    else:
        # Some tokenizers, such as Gemma 3's, have IDs past the model's logits.
        whole = np.empty(state.mask_len(), np.int32)
        state.fill_mask(whole)
        row[:] = whole[: len(row)]
    if not np.count_nonzero(row):
        message = f"no token of the model can continue the output: expected {state.expected()}"
        raise GlrMaskError(message, "rejected")


def allow_only(tokens: Iterable[int], row: Bitmask) -> None:
    row[:] = 0
    allow_also(tokens, row)


def allow_also(tokens: Iterable[int], row: Bitmask) -> None:
    words = row.view(np.uint32)
    for token in tokens:
        if token < 32 * len(words):
            words[token // 32] |= np.uint32(1 << token % 32)


def words_for(width: int) -> int:
    return (width + 31) // 32
