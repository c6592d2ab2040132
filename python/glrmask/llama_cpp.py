"""Holds llama-cpp-python to a constraint."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._generated import Constraint
from ._hosts.masks import allow_only, fill_row, words_for
from ._hosts.report import BudgetReport, report_on
from ._hosts.start import start_with_end_tokens
from ._masks import apply_mask

__all__ = ["BudgetReport", "LogitsProcessor"]

_log = logging.getLogger(__name__)


class LogitsProcessor:
    """Pass it to a `Llama` as `logits_processor=LogitsProcessorList([processor])`.

    It serves one completion at a time, and any number in turn.

    Args:
        constraint: What the output must match.
        end_tokens: The IDs on which the model stops. If omitted, the constraint's, or else those of
            its vocabulary.
        max_tokens: The output ends within this many tokens, the end token counted. Give the
            completion a `max_tokens` that is at least as large.

    Attributes:
        error: Why the last completion was cut short, or `None`. llama-cpp-python drops exceptions
            and samples on without a mask, so a failure ends the output and is kept here.
    """

    def __init__(
        self,
        constraint: Constraint,
        *,
        end_tokens: Iterable[int] | None = None,
        max_tokens: int | None = None,
    ) -> None:
        if end_tokens is None:
            end_tokens = constraint.end_tokens or constraint.vocab.end_tokens
        self._state, self._end_tokens = start_with_end_tokens(constraint, end_tokens, max_tokens)
        self.error: BaseException | None = None
        # The prompt, and the tokens that were sampled before the last call.
        self._seen: NDArray[np.intc] | None = None
        _guard_against_logit_bias()

    def reset(self) -> None:
        """Takes the next call as a new prompt.

        This is needed only if the last completion was cut short, and the new prompt starts with all
        of its prompt and output, which looks like the same completion going on.
        """
        self._state.reset()
        self.error = self._seen = None

    def report(self) -> BudgetReport:
        """What `max_tokens` did to the last completion."""
        return report_on(self._state, self._end_tokens)

    def __call__(
        self, input_ids: NDArray[np.intc], scores: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Sets to minus infinity the score of each token that may not come next."""
        bitmask = np.empty(words_for(len(scores)), np.int32)
        try:
            self._follow(input_ids)
            if self.error is None:
                fill_row(self._state, bitmask)
        # Not even KeyboardInterrupt gets out of a ctypes callback.
        except BaseException as error:
            _log.error("ending the output early: %r", error)
            self.error = error
        if self.error is not None:
            allow_only(self._end_tokens, bitmask)
        apply_mask(scores, bitmask)
        # An earlier processor may have banned all that is allowed. It gives way.
        if scores.max() == -np.inf:
            scores[:] = 0
            apply_mask(scores, bitmask)
        return scores

    def _follow(self, ids: NDArray[np.intc]) -> None:
        """One token is sampled between calls. Any that follow it are unverified drafts."""
        seen = self._seen
        if seen is not None and len(ids) > len(seen) and np.array_equal(ids[: len(seen)], seen):
            token, is_last = int(ids[len(seen)]), len(ids) == len(seen) + 1
            # Nothing is sampled after an end token, and a forbidden one comes from a new prompt.
            if token not in self._end_tokens and (is_last or self._state.validate_tokens([token])):
                self._seen = ids[: len(seen) + 1].copy()
                if self.error is None:
                    self._state.commit_token(token)
                return
        self.reset()
        self._seen = ids.copy()


def _guard_against_logit_bias() -> None:
    """Given `logit_bias`, llama-cpp-python runs `processors = processors.extend(bias)`. That is
    `None`, so every processor is dropped. This mends that one call, for lists that hold ours.
    """
    processor_list = getattr(sys.modules.get("llama_cpp"), "LogitsProcessorList", None)
    if processor_list is not None and processor_list.extend is list.extend:
        processor_list.extend = _extend


def _extend(processors: list[Any], more: Iterable[Any]) -> list[Any] | None:
    added = list(more)
    is_bias = [getattr(it, "__name__", None) for it in added] == ["logit_bias_processor"]
    if is_bias and any(isinstance(it, LogitsProcessor) for it in processors):
        # The caller's list stays as it is, or the bias would last into its next completion.
        return type(processors)([*added, *processors])
    list.extend(processors, added)
    return None
