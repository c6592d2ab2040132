"""Holds `generate` of Hugging Face transformers to a constraint."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._error import GlrMaskError
from ._generated import Constraint, ConstraintState
from ._hosts.masks import allow_only, fill_row, words_for
from ._hosts.report import BudgetReport, report_after, report_on
from ._hosts.start import start_with_end_tokens
from ._masks import apply_mask

if TYPE_CHECKING:
    from torch import Tensor as _Tensor

__all__ = ["BudgetReport", "LogitsProcessor"]


class LogitsProcessor:
    """Pass it to `generate` as `logits_processor=[processor]`.

    It serves one `generate` at a time, and any number in turn.

    Args:
        constraint: What each sequence must match, from the end of its prompt.
        end_tokens: The IDs on which `generate` stops, if they are not the constraint's.
        max_tokens: Each output ends within this many tokens, the end token counted. Give
            `generate` a `max_new_tokens` that is at least as large.
    """

    # Continuous batching does not pass whole sequences.
    supports_continuous_batching = False

    def __init__(
        self,
        constraint: Constraint,
        *,
        end_tokens: Iterable[int] | None = None,
        max_tokens: int | None = None,
    ) -> None:
        state, self._end_tokens = start_with_end_tokens(constraint, end_tokens, max_tokens)
        self._start = _Row(state, 0)
        self.reset()

    def reset(self) -> None:
        """Takes the next call as a new prompt.

        This is needed only if that prompt is the last one plus some or all of the last output and
        nothing else, which looks like the same generation going on.
        """
        self._prompt_length = 0
        self._ids: NDArray[np.int64] = np.empty((0, 0), np.int64)
        self._rows: list[_Row] = []

    def reports(self, sequences: "_Tensor | None" = None) -> list[BudgetReport]:
        """What `max_tokens` did to each sequence of the last `generate`.

        Args:
            sequences: What it returned. Pass that after beam search or assisted generation, whose
                last step does not hold just those sequences.
        """
        if sequences is None:
            return [report_on(row.state, self._end_tokens) for row in self._rows]
        outputs = sequences[:, self._prompt_length :].tolist()
        return [report_after(self._start.state, it, self._end_tokens) for it in outputs]

    def __call__(self, input_ids: "_Tensor", scores: "_Tensor") -> "_Tensor":
        """Returns new scores, with minus infinity for each token that may not come next."""
        self._follow(input_ids.cpu().numpy().astype(np.int64))
        bitmask = self._masks(words_for(scores.shape[-1]))
        scores = scores.clone()
        apply_mask(scores, bitmask)
        # An option such as `min_new_tokens` may have banned all that is allowed. It gives way.
        is_stuck = scores.amax(-1) == -np.inf
        if is_stuck.any():
            scores[is_stuck] = 0
            apply_mask(scores, bitmask)
        return scores

    def _masks(self, words: int) -> NDArray[np.int32]:
        """`generate` cannot drop one row, so a failure ends it, and says which row it was."""
        generated = self._ids.shape[1] - self._prompt_length
        bitmask = np.empty((len(self._rows), words), np.int32)
        for index, row in enumerate(self._rows):
            try:
                if row.is_open_after(generated):
                    fill_row(row.state, bitmask[index])
                else:
                    allow_only(self._end_tokens, bitmask[index])
            except GlrMaskError as error:
                raise GlrMaskError(f"in row {index}: {error}", error.kind, rows=[index]) from None
        return bitmask

    def _follow(self, ids: NDArray[np.int64]) -> None:
        parents = self._parents(ids)
        if parents is None:
            self._prompt_length, self._rows = ids.shape[1], [self._start] * len(ids)
        else:
            before = ids.shape[1] - 1 - self._prompt_length
            tokens = ids[:, -1].tolist()
            rows = [row.then(before, token) for row, token in zip(parents, tokens, strict=True)]
            # Among several rows, such a token is padding or belongs to a beam that has no chance.
            if len(rows) == 1 and rows[0].taken <= before and not rows[0].state.is_terminated():
                self.reset()
                raise GlrMaskError(
                    f"token {tokens[0]} is not allowed: expected {rows[0].state.expected()}. If it "
                    "is the end of a new prompt, call reset() before generating",
                    "rejected",
                )
            self._rows = rows
        self._ids = ids

    def _parents(self, ids: NDArray[np.int64]) -> "list[_Row] | None":
        """For each row, one of the last call that starts with all but its last token.

        Beam search reorders and repeats rows, and assisted generation goes back to shorter ones.
        """
        shared = ids.shape[1] - 1
        if not self._prompt_length <= shared <= self._ids.shape[1]:
            return None
        known = {
            old[:shared].tobytes(): row for old, row in zip(self._ids, self._rows, strict=True)
        }
        try:
            return [known[new[:shared].tobytes()] for new in ids]
        except KeyError:
            return None


class _Row(NamedTuple):
    """A state that never changes, and how many generated tokens it took before any was refused."""

    state: ConstraintState
    taken: int

    def is_open_after(self, generated: int) -> bool:
        return self.taken == generated and not self.state.is_terminated()

    def then(self, kept: int, token: int) -> "_Row":
        """The row that has the first `kept` generated tokens of this one, and then `token`."""
        if self.taken < kept:
            return self
        state = self.state.clone()
        state.rollback(self.taken - kept)
        return _Row(state, kept + state.try_commit_tokens([token]))
