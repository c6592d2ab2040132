"""A server's decoding loop: each row has its own grammar, and is replaced when its text ends."""

from collections.abc import Callable, Iterator
from itertools import cycle
from time import perf_counter_ns
from typing import Any, NamedTuple

import numpy as np
from corpus import LLAMA3_LOGITS, Task
from engines import Engine

ROWS = 256
# On MaskBench about 800 requests begin in this many steps.
STEPS = 200


class Turn(NamedTuple):
    """One step of the whole batch."""

    # The requests that begin, by row.
    joining: dict[int, Task]
    # What the model samples in each row.
    tokens: list[int]


class TurnTimes(NamedTuple):
    """In nanoseconds."""

    fill: int
    apply: int | None
    commit: int


def schedule(tasks: list[Task]) -> Iterator[Turn]:
    """Decodes each task's first valid text. If tasks run out, they are compiled again."""
    waiting = cycle(tasks)
    unsampled: list[list[int]] = [[] for _ in range(ROWS)]
    for _ in range(STEPS):
        joining = {row: next(waiting) for row, tokens in enumerate(unsampled) if not tokens}
        for row, task in joining.items():
            unsampled[row] = task.valid[0][::-1]
        yield Turn(joining, [tokens.pop() for tokens in unsampled])


class Batch:
    """The rows of one engine. Compiling is not timed, since servers do it beside the loop."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._states: list[Any] = [None] * ROWS
        # Ones, since the pages of zeros would be mapped only in a timed call.
        self._masks = np.ones((ROWS, LLAMA3_LOGITS // 32), np.int32)
        self._logits = np.ones((ROWS, LLAMA3_LOGITS), np.float32)

    def take(self, turn: Turn) -> TurnTimes:
        engine = self._engine
        for row, task in turn.joining.items():
            self._states[row] = engine.compile(task.format, task.source)()
        fill = _time(engine.fill_batch, self._states, self._masks)
        apply = _time(engine.apply, self._logits, self._masks) if engine.apply else None
        commit = _time(engine.commit_batch, self._states, turn.tokens)
        for row, token in enumerate(turn.tokens):
            if not self._masks[row, token // 32] >> token % 32 & 1:
                raise RuntimeError(f"row {row} forbids token {token}, which it allowed alone")
        return TurnTimes(fill, apply, commit)


def _time(call: Callable[..., object], *arguments: object) -> int:
    began = perf_counter_ns()
    call(*arguments)
    return perf_counter_ns() - began
