"""Keeps the budget of a state level with what a server will still sample for its request."""

from collections.abc import Callable

from .._error import GlrMaskError
from .._generated import Constraint, ConstraintState


class RequestBudget:
    """A server counts tokens that it does not show to the grammar, such as a model's reasoning.

    Args:
        constraint: What the request's output must match.
        end_tokens: Those of the states that are made.
        room: Gives the most tokens that the server will still sample.
        spare: How many of those the state must leave unused.

    Attributes:
        taken: The tokens that the state has committed. Whoever commits keeps this up to date.
    """

    def __init__(
        self, constraint: Constraint, end_tokens: set[int], room: Callable[[], int], spare: int
    ) -> None:
        self._constraint, self._end_tokens = constraint, end_tokens
        self._room, self._spare = room, spare
        self.taken: list[int] = []

    def first_state(self) -> ConstraintState:
        """Fails, in words for a client, if no output fits."""
        if (state := self._state_within_room()) is not None:
            return state
        shortest = len(self._start(None).completion()) + bool(self._end_tokens) + self._spare
        raise GlrMaskError(
            f"the request has room for {self._room()} tokens, but the shortest output found takes "
            f"{shortest}; raise max_tokens, or shorten the prompt if the context is full",
            "invalid_argument",
        )

    def level(self, state: ConstraintState) -> ConstraintState:
        """`state`, or one at its place that counts on no more tokens than there is room for.

        If too few are left, it has no budget, and the request ends for its length as it would have.
        """
        left = state.tokens_left()
        if left is None or left <= self._room() - self._spare:
            return state
        fitting = self._state_within_room()
        if fitting is not None:
            return fitting
        unbounded = self._start(None)
        unbounded.try_commit_tokens(self.taken)
        return unbounded

    def _state_within_room(self) -> ConstraintState | None:
        try:
            state = self._start(max(self._room() - self._spare + len(self.taken), 0))
        except GlrMaskError as error:
            if error.kind != "invalid_argument":
                raise
            return None
        return state if state.try_commit_tokens(self.taken) else None

    def _start(self, max_tokens: int | None) -> ConstraintState:
        return self._constraint.start(end_tokens=self._end_tokens, max_tokens=max_tokens)
