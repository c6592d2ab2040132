"""Times one engine, in a process of its own so that its memory and its faults are its own."""

import gc
import pickle
import resource
import select
import subprocess
import sys
import warnings
from array import array
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from time import perf_counter_ns
from typing import IO, Any, cast

import numpy as np
from batch import Batch, Turn, TurnTimes
from corpus import LLAMA3_LOGITS, Task
from engines import ENGINES, Decoding, Engine, Mask
from ranks import read_ranks


@dataclass
class Result:
    """Times are in nanoseconds."""

    outcome: str
    first_mask: int = 0
    # For each valid text, unless one was rejected.
    steps: "list[array[int]] | None" = None
    peak_kib: int = 0


class Trial:
    """The parent's end. The process is replaced if it dies or takes too long."""

    def __init__(self, python: str, engine: str, vocab: Path) -> None:
        self._command = [python, "-c", "import trial; trial.serve()", engine, str(vocab.resolve())]
        self._spawn()

    def run(self, task: Task, seconds: float) -> Result:
        _send(task, cast(IO[bytes], self._process.stdin))
        outcome = "timeout"
        if select.select([self._replies], [], [], seconds)[0]:
            try:
                return cast(Result, pickle.load(self._replies))
            except EOFError:
                outcome = "crash"
        self.close()
        self._spawn()
        return Result(outcome)

    def take(self, turn: Turn) -> TurnTimes:
        _send(turn, cast(IO[bytes], self._process.stdin))
        return cast(TurnTimes, pickle.load(self._replies))

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _spawn(self) -> None:
        here, pipe = Path(__file__).parent, subprocess.PIPE
        self._process = subprocess.Popen(self._command, cwd=here, stdin=pipe, stdout=pipe)
        self._replies = cast(IO[bytes], self._process.stdout)
        self.setup: int = pickle.load(self._replies)


def serve() -> None:
    """The child's end. Set-up includes a first schema, since engines put work off until then."""
    ranks, mask = read_ranks(Path(sys.argv[2])), np.zeros(LLAMA3_LOGITS // 32, np.int32)
    warnings.simplefilter("ignore")
    entry = ENGINES[sys.argv[1]]
    package = import_module(entry.package)
    began = perf_counter_ns()
    engine = entry.make(package, ranks)
    start = engine.compile("json_schema", '{"properties": {"first": {"type": "string"}}}')
    engine.decoding(start(), mask).fill()
    _send(perf_counter_ns() - began, sys.stdout.buffer)
    gc.disable()
    batch = None
    with suppress(EOFError):
        while True:
            job = pickle.load(sys.stdin.buffer)
            if isinstance(job, Turn):
                batch = batch or Batch(engine)
                _send(batch.take(job), sys.stdout.buffer)
            else:
                result = _attempt(job, engine, mask)
                result.peak_kib = _peak_kib()
                _send(result, sys.stdout.buffer)


def _attempt(task: Task, engine: Engine, mask: Mask) -> Result:
    began = perf_counter_ns()
    try:
        start = engine.compile(task.format, task.source)
        engine.decoding(start(), mask).fill()
    except Exception:
        return Result("refused")
    result = Result("pass", perf_counter_ns() - began)

    def decode(text: list[int]) -> "array[int] | None":
        return _decode(engine.decoding(start(), mask), mask, text)

    steps = [times for times in map(decode, task.valid) if times is not None]
    if len(steps) == len(task.valid):
        result.steps = steps
    else:
        result.outcome = "rejects valid"
    if any(decode(text) is not None for text in task.invalid):
        result.outcome = "accepts invalid"
    return result


def _decode(decoding: Decoding, mask: Mask, text: list[int]) -> "array[int] | None":
    """The time of each commit with the mask after it, if the masks lead through the text."""
    (commit, fill, may_end), words, times = decoding, mask.data, array("q")
    fill()
    for token in text:
        if not words[token // 32] >> token % 32 & 1:
            return None
        began = perf_counter_ns()
        commit(token)
        fill()
        times.append(perf_counter_ns() - began)
    return times if may_end() else None


def _peak_kib() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // 1024 if sys.platform == "darwin" else peak


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
