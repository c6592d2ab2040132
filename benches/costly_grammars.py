"""Checks that no call takes over 5 s or 512 MiB, on inputs that are made to be costly.

It takes a file of tiktoken ranks, such as Llama 3's `tokenizer.model`, and needs Linux to measure
memory. Each input runs under the default limits, in a process of its own. Every call must succeed
or give a `limit` error.
"""

import argparse
import multiprocessing
import re
import resource
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import process_time
from typing import TypeVar

import numpy as np
from costly_inputs import KINDS, Decoding, Explaining
from glrmask import Constraint, GlrMaskError, Grammar, Vocab
from ranks import read_ranks

MOST_SECONDS = 5
MOST_MIB = 512
# A process that passes these is ended, rather than left to take the machine.
ADDRESS_SPACE, CPU_SECONDS = 3 << 30, 30
# No more calls are made on an input that has had this long.
ENOUGH_SECONDS = 3

Result = TypeVar("Result")
# It is inherited by each process, whose scans the others never see.
vocab: Vocab


@dataclass
class Cost:
    """The most that any one call took, and how the last one ended."""

    seconds: float = 0
    mib: int = 0
    outcome: str = "done"

    def of(self, call: Callable[[], Result]) -> Result:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        held, began = status_mib("VmRSS"), process_time()
        try:
            return call()
        finally:
            self.seconds = max(self.seconds, process_time() - began)
            self.mib = max(self.mib, status_mib("VmHWM") - held)

    def is_bounded(self) -> bool:
        return self.seconds <= MOST_SECONDS and self.mib <= MOST_MIB and self.outcome != "died"


def status_mib(field: str) -> int:
    return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]) >> 10


def decode(trial: Decoding, mode: str, cost: Cost) -> None:
    constraint = cost.of(lambda: trial.grammar.compile(vocab, optimization=mode))  # type: ignore[arg-type]
    saved = cost.of(lambda: constraint.save(external_vocab=True))
    cost.of(lambda: Constraint.load(saved, vocab))
    state = cost.of(constraint.start)
    mask = np.zeros(state.mask_len(), np.int32)
    cost.of(lambda: state.commit_bytes(trial.lead.encode()))
    cost.of(state.forced)
    began = process_time()
    for byte in trial.text.encode():
        cost.of(lambda: state.fill_mask(mask))
        cost.of(partial(state.commit_bytes, bytes([byte])))
        if process_time() - began > ENOUGH_SECONDS:
            break


def measure(kind: str, name: str, mode: str) -> Cost:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    trial, cost = KINDS[kind][name](), Cost()
    try:
        if isinstance(trial, Explaining):
            cost.of(partial(trial.grammar.explain, trial.text))
        else:
            decode(Decoding(trial) if isinstance(trial, Grammar) else trial, mode, cost)
    except GlrMaskError as error:
        # The text is only a guess at one that the grammar takes.
        if error.kind not in ("limit", "rejected", "unbound_slot"):
            raise
        named = re.search(r"raise (\w+) in the limits", str(error))
        cost.outcome = named[1] if named else error.kind
    return cost


def measure_apart(kind: str, name: str, mode: str) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as own_process:
        try:
            return own_process.submit(measure, kind, name, mode).result()
        except BrokenProcessPool:
            return Cost(outcome="died")


def main() -> None:
    global vocab
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=Path, help="lines of a token in base64 and its rank")
    parser.add_argument("--modes", nargs="+", default=["auto", "fast-runtime"])
    parser.add_argument("--only", default="", help="a regex for the kinds or names to take")
    args = parser.parse_args()
    vocab = Vocab.from_dict(read_ranks(args.ranks))

    rows, failures = [], []
    for kind, inputs in KINDS.items():
        names, costs = [it for it in inputs if re.search(args.only, f"{kind}: {it}")], []
        for name, mode in ((name, mode) for name in names for mode in args.modes):
            costs.append(cost := measure_apart(kind, name, mode))
            line = f"{name:<34}{mode:<14}{cost.outcome:<14}{cost.seconds:5.1f} s{cost.mib:6} MiB"
            print(line, file=sys.stderr, flush=True)
            failures += [] if cost.is_bounded() else [line]
        if costs:
            seconds, mib = max(it.seconds for it in costs), max(it.mib for it in costs)
            rows.append(f"| {kind} | {len(names)} | {seconds:.1f} | {mib} |")
    print("| Kind | Inputs | Longest call, s | Most memory in a call, MiB |")
    print("| --- | ---: | ---: | ---: |", *rows, sep="\n")
    if failures:
        sys.exit("\n".join([f"These passed {MOST_SECONDS} s or {MOST_MIB} MiB:", *failures]))


if __name__ == "__main__":
    main()
