"""One request's state, under the rules that vLLM and SGLang have in common."""

import logging
from collections.abc import Callable, Iterable, Mapping
from itertools import takewhile

import numpy as np

from .._error import GlrMaskError
from .._generated import Constraint
from .._hints import Bitmask
from .._masks import fill_masks
from .budget import RequestBudget
from .masks import allow_only, fill_row
from .report import report_on

_log = logging.getLogger("glrmask")


class Matcher:
    """An exception in a step would stop the whole server, so a request that passes a limit or
    reaches a dead end is offered only its stop tokens. Unless its output is complete they are then
    refused, and the server fails that one request.
    """

    def __init__(self, constraint: Constraint, stop_tokens: Iterable[int] | None, width: int):
        self._sampled = range(width)
        # Clients choose stop tokens freely, and one past the logits would not fit in a mask.
        self._stop_tokens = {
            token for token in stop_tokens or constraint.end_tokens if token in self._sampled
        }
        self._constraint, self._end_tokens = constraint, self._stop_tokens
        self.state = constraint.start(end_tokens=self._end_tokens)
        self._budget: RequestBudget | None = None
        # After a rollback that failed, the state no longer stands where the server's text does.
        self._is_lost = False

    def finish_within(self, room: Callable[[], int], spare: int = 0) -> None:
        """Starts afresh, with a `RequestBudget`. Fails if no output fits."""
        # A state with no end tokens does not count the token on which its request stops.
        spare += not self._end_tokens
        self._budget = RequestBudget(self._constraint, self._end_tokens, room, spare)
        self.state = self._budget.first_state()

    def was_cut_short(self) -> bool:
        """Whether a budget forced the ending of a finished request."""
        if self._budget is None or not self.is_terminated():
            return False
        try:
            return report_on(self.state, self._end_tokens).was_cut_short
        except GlrMaskError:
            return self.state.was_cut_short()

    def accept(self, tokens: list[int]) -> bool:
        """Takes all the tokens or none. Those after a stop token are ignored."""
        if self._is_lost:
            return False
        if self.state.is_terminated():
            return True
        stops = (index + 1 for index, token in enumerate(tokens) if token in self._stop_tokens)
        tokens = tokens[: next(stops, None)]
        if not all(token in self._sampled for token in tokens):
            return False
        try:
            is_accepted = self.state.try_commit_tokens(tokens)
        except GlrMaskError as error:
            _log.error("refusing tokens: %s", error)
            return False
        if is_accepted and self._budget:
            self._budget.taken += tokens
        return is_accepted

    def allowed_prefix(self, tokens: list[int]) -> list[int]:
        self._level_budget()
        if self._is_lost:
            return []
        known = list(takewhile(self._sampled.__contains__, tokens))
        try:
            return known[: self.state.validate_tokens(known)]
        except GlrMaskError as error:
            _log.error("refusing drafts: %s", error)
            return []

    def rollback(self, count: int) -> None:
        try:
            self.state.rollback(count)
        except GlrMaskError as error:
            if error.kind == "invalid_argument":
                raise
            _log.error("stopping a request: %s", error)
            self._is_lost = True
        if count and self._budget:
            del self._budget.taken[-count:]

    def reset(self) -> None:
        self.state.reset()
        self._is_lost = False
        if self._budget:
            self._budget.taken.clear()

    def is_terminated(self) -> bool:
        return not self._is_lost and self.state.is_terminated()

    def fill(self, row: Bitmask) -> None:
        self._level_budget()
        if self._is_lost or self.is_terminated():
            allow_only(self._stop_tokens, row)
            return
        try:
            self._fill_open(row)
        except GlrMaskError as error:
            self._stop(error, row)

    def _level_budget(self) -> None:
        """Only before a mask or drafts, since a sampled token must meet the budget of its mask."""
        if self._budget is None or self._is_lost:
            return
        try:
            self.state = self._budget.level(self.state)
        except GlrMaskError as error:
            _log.error("stopping a request: %s", error)
            self._is_lost = True

    def _fill_open(self, row: Bitmask) -> None:
        fill_row(self.state, row)

    def _has_the_mask_of_its_state(self, words: int) -> bool:
        return not self._is_lost and self.state.mask_len() <= words

    def _stop(self, error: GlrMaskError, row: Bitmask) -> None:
        _log.error("stopping a request: %s", error)
        allow_only(self._stop_tokens, row)

    @staticmethod
    def fill_batch(matchers: "Mapping[int, Matcher]", bitmask: Bitmask) -> None:
        """Does what `fill` would for the matcher of each row, but makes new masks in parallel."""
        for matcher in matchers.values():
            matcher._level_budget()
        words = bitmask.shape[1]
        rows = [row for row, it in matchers.items() if it._has_the_mask_of_its_state(words)]
        masks, settled = np.empty((len(rows), words), np.int32), set()
        try:
            fill_masks([matchers[row].state for row in rows], masks)
        except GlrMaskError as error:
            if not error.rows:
                raise
            # To try these again would hold the batch up for as long once more.
            for index in error.rows:
                matchers[rows[index]]._stop(error, masks[index])
                settled.add(rows[index])
        bitmask[rows] = masks
        settled.update(rows[index] for index in np.flatnonzero(masks.any(1)))
        for row in matchers.keys() - settled:
            matchers[row].fill(bitmask[row])
