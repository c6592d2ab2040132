"""Stop tokens that a request's grammar may need before its end.

A request may stop on a line break, under a grammar whose output has two lines. The server would end
it at the first, and to forbid that token would leave no way to write the second line.
"""

from collections.abc import Callable, Iterable

import numpy as np

from .._error import GlrMaskError
from .._generated import Constraint, ConstraintState
from .._hints import Bitmask
from .masks import allow_also, fill_row
from .matcher import Matcher


def needed_stop_tokens(
    stop_tokens: Iterable[int], constraint: Constraint, named_in: str
) -> set[int]:
    """Those for which no other tokens can stand in: one character, or one that the grammar names.

    A constraint tells which of its vocabulary's end tokens it names. The names of other special
    tokens are looked for in `named_in`.
    """
    vocab = constraint.vocab

    def is_one_character(token: int) -> bool:
        text = vocab.bytes_of(token) if 0 <= token < vocab.extent else None
        return text is not None and len(text.decode(errors="ignore")) <= 1

    special = vocab.special_tokens.items() if named_in else ()
    named = {token for name, token in special if name in named_in}
    named |= set(vocab.end_tokens) - set(constraint.end_tokens)
    return {token for token in stop_tokens if token in named or is_one_character(token)}


class NeededStopsMatcher(Matcher):
    """The `needed` stop tokens are ordinary ones until the output is complete.

    Each fill calls `suspend` with those on which the server must not stop at that step.
    """

    def __init__(
        self,
        constraint: Constraint,
        stop_tokens: Iterable[int],
        width: int,
        needed: set[int],
        suspend: Callable[[set[int]], None],
    ) -> None:
        super().__init__(constraint, stop_tokens, width)
        self._needed, self._suspend = needed & self._stop_tokens, suspend
        self._special = {token for token in needed if constraint.vocab.bytes_of(token) is None}
        self._end_tokens = self._stop_tokens - needed
        self.state = constraint.start(end_tokens=self._end_tokens)
        # The state does not count those as end tokens, so one that stopped it is kept here.
        self._is_stopped = False

    def accept(self, tokens: list[int]) -> bool:
        for count, token in enumerate(tokens):
            if self.is_terminated():
                break
            if token in self._needed and not self._is_lost and token not in self._suspended():
                self._is_stopped = True
            elif not super().accept([token]):
                self.rollback(count)
                return False
        return True

    def allowed_prefix(self, tokens: list[int]) -> list[int]:
        """The server has one set of stop tokens for a step, so drafts end where that changes."""
        self._level_budget()
        suspended, count = self._suspended(), 0
        while count < len(tokens) and not self.is_terminated() and self.accept([tokens[count]]):
            if self._suspended() != suspended:
                self.rollback(1)
                break
            count += 1
        self.rollback(count)
        return tokens[:count]

    def rollback(self, count: int) -> None:
        if count and self._is_stopped:
            count, self._is_stopped = count - 1, False
        super().rollback(count)

    def reset(self) -> None:
        super().reset()
        self._is_stopped = False

    def is_terminated(self) -> bool:
        return self._is_stopped or super().is_terminated()

    def _fill_open(self, row: Bitmask) -> None:
        self._suspend(self._suspended())
        if not self.state.is_accepting():
            fill_row(self.state, row)
            return
        try:
            fill_row(self.state, row)
        except GlrMaskError as error:
            # The mask of a complete output is empty if all its stop tokens are among the needed.
            if np.count_nonzero(row) or error.kind != "rejected":
                raise
        allow_also(self._needed, row)

    def _has_the_mask_of_its_state(self, words: int) -> bool:
        return False

    def _suspended(self) -> set[int]:
        """A special token that completes the output stops it too, as at the end of a turn."""
        if self.state.is_accepting():
            return set()
        return self._needed - {it for it in self._special if _completes(self.state, it)}


def _completes(state: ConstraintState, token: int) -> bool:
    after = state.clone()
    try:
        return after.try_commit_tokens([token]) and after.is_accepting()
    except GlrMaskError:
        return False
