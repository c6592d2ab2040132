"""Holds MLX-LM to a constraint."""

import hashlib
import sys
from collections import OrderedDict
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ._generated import Constraint, ConstraintState
from ._hosts.masks import allow_only, fill_row, words_for
from ._hosts.report import BudgetReport, report_after, report_on
from ._hosts.start import start_with_end_tokens

if TYPE_CHECKING:
    from mlx.core import array as _Array

__all__ = ["BudgetReport", "LogitsProcessor"]

# A sequence is found again if it was seen within this many calls. No batch is nearly as large.
_MOST_CONTEXTS = 4096


class LogitsProcessor:
    """Pass it to `generate` and its like as `logits_processors=[processor]`.

    It serves any number of sequences, in turn or in one batch.

    Args:
        constraint: What each sequence must match, from the end of its prompt.
        end_tokens: The IDs on which the model stops, if they are not the constraint's.
        max_tokens: Each output ends within this many tokens, the end token counted. Give
            `generate` a `max_tokens` that is at least as large.
    """

    def __init__(
        self,
        constraint: Constraint,
        *,
        end_tokens: Iterable[int] | None = None,
        max_tokens: int | None = None,
    ) -> None:
        self._start, self._end_tokens = start_with_end_tokens(constraint, end_tokens, max_tokens)
        # MLX-LM does not say which sequence a call is for: a batch calls for each in turn, and
        # drafts go back. So states are kept by a digest of their tokens, and never change.
        self._states: OrderedDict[bytes, ConstraintState] = OrderedDict()

    def reset(self) -> None:
        """Forgets the sequences so far.

        This is needed only if a new prompt is an earlier one plus some or all of its output and
        nothing else, which looks like the same generation going on.
        """
        self._states.clear()

    def report(self, output: Iterable[int] | None = None) -> BudgetReport:
        """What `max_tokens` did to one output.

        Args:
            output: Its tokens. If omitted, it is the output of the last call, so pass them after a
                batch, or with a draft model.
        """
        if output is not None:
            return report_after(self._start, output, self._end_tokens)
        return report_on(next(reversed(self._states.values()), self._start), self._end_tokens)

    def __call__(self, tokens: "_Array", logits: "_Array") -> "_Array":
        """Returns new logits, with minus infinity for each token that may not come next."""
        mx = sys.modules["mlx.core"]
        state = self._state_after(np.array(tokens, np.int64).ravel())
        allowed = mx.array(self._flags(state, logits.shape[-1]))
        masked = mx.where(allowed, logits, -np.inf)
        # An earlier processor may have banned all that is allowed. It gives way.
        return mx.where(allowed & (masked.max() == -np.inf), 0, masked)

    def _state_after(self, tokens: NDArray[np.int64]) -> ConstraintState:
        digest = hashlib.sha256(tokens[:-1].tobytes())
        parent = self._states.get(digest.digest())
        digest.update(tokens[-1:].tobytes())
        state = self._start if parent is None else self._continued(parent, int(tokens[-1]))
        self._states[digest.digest()] = state
        self._states.move_to_end(digest.digest())
        if len(self._states) > _MOST_CONTEXTS:
            self._states.popitem(last=False)
        return state

    def _continued(self, parent: ConstraintState, token: int) -> ConstraintState:
        """A token that the last mask forbade was not sampled, and so is the end of a new prompt."""
        if parent.is_terminated():
            return parent if token in self._end_tokens else self._start
        state = parent.clone()
        return state if state.try_commit_tokens([token]) else self._start

    def _flags(self, state: ConstraintState, width: int) -> NDArray[np.bool_]:
        bitmask = np.empty(words_for(width), np.int32)
        # MLX-LM works a step ahead, and so calls again after the end token.
        if state.is_terminated():
            allow_only(self._end_tokens, bitmask)
        else:
            fill_row(state, bitmask)
        return np.unpackbits(bitmask.view(np.uint8), count=width, bitorder="little").view(np.bool_)
