"""One request's state, under the rules that vLLM and SGLang have in common."""

import logging
from collections.abc import Iterable
from itertools import takewhile

from .._error import GlrMaskError
from .._generated import Constraint
from .._hints import Bitmask
from .masks import allow_only, fill_row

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
        self.state = constraint.start(end_tokens=self._stop_tokens)

    def accept(self, tokens: list[int]) -> bool:
        """Takes all the tokens or none. Those after a stop token are ignored."""
        if self.state.is_terminated():
            return True
        stops = (index + 1 for index, token in enumerate(tokens) if token in self._stop_tokens)
        tokens = tokens[: next(stops, None)]
        if not all(token in self._sampled for token in tokens):
            return False
        try:
            return self.state.try_commit_tokens(tokens)
        except GlrMaskError as error:
            _log.error("refusing tokens: %s", error)
            return False

    def allowed_prefix(self, tokens: list[int]) -> list[int]:
        known = list(takewhile(self._sampled.__contains__, tokens))
        try:
            return known[: self.state.validate_tokens(known)]
        except GlrMaskError as error:
            _log.error("refusing drafts: %s", error)
            return []

    def fill(self, row: Bitmask) -> None:
        if self.state.is_terminated():
            allow_only(self._stop_tokens, row)
            return
        try:
            fill_row(self.state, row)
        except GlrMaskError as error:
            _log.error("stopping a request: %s", error)
            allow_only(self._stop_tokens, row)
