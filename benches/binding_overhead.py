"""Measures what `commit_token` and `fill_mask` cost from Python and Node, over the engine's own.

All three languages run one workload. Each figure is the best of many short batches, taken in turns,
so that a busy machine disturbs it little. The host's loop and method lookup count as overhead.
A temporary mask would show as overhead that grows with the vocabulary.
"""

import json
import subprocess
import sys
import timeit
from pathlib import Path

import glrmask
import numpy as np

BUDGET_NS = 150
VOCAB_SIZES = (256, 128_000)
ROUNDS, BATCHES, CALLS = 5, 300, 2_000
HERE = Path(__file__).parent
CARGO_RUN = ["cargo", "run", "--quiet", "--locked", "--release", "--package", "glrmask-ffi"]


def in_python(tokens: int) -> list[float]:
    vocab = glrmask.Vocab.from_id_to_bytes({id: b"%d" % id for id in range(tokens)})
    state = glrmask.Grammar.from_regex("0*").compile(vocab).start()
    names = {"state": state, "mask": np.zeros(state.mask_len(), np.int32)}
    timers = [
        timeit.Timer(call, globals=names)
        for call in ("state.commit_token(0)", "state.fill_mask(mask)")
    ]
    return [min(timer.repeat(BATCHES, CALLS)) * 1e9 / CALLS for timer in timers]


def in_child(command: list[str], tokens: int) -> list[float]:
    arguments = [str(number) for number in (tokens, BATCHES, CALLS)]
    times: list[float] = json.loads(subprocess.check_output(command + arguments, cwd=HERE))
    return times


def one_round(tokens: int) -> list[list[float]]:
    return [
        in_child([*CARGO_RUN, "--example", "binding-overhead", "--"], tokens),
        in_python(tokens),
        in_child(["node", "binding_overhead.mjs"], tokens),
    ]


def main() -> None:
    print("| Tokens | Call | Rust, ns | Python adds, ns | Node adds, ns |")
    print("| ---: | --- | ---: | ---: | ---: |")
    worst = 0.0
    for tokens in VOCAB_SIZES:
        best = np.min([one_round(tokens) for _ in range(ROUNDS)], axis=0)
        for call, (rust, python, node) in zip(("commit", "fill"), best.T, strict=True):
            print(f"| {tokens:,} | {call} | {rust:.0f} | {python - rust:.0f} | {node - rust:.0f} |")
            worst = max(worst, python - rust, node - rust)
    if worst > BUDGET_NS:
        sys.exit(f"A binding adds {worst:.0f} ns, and the budget is {BUDGET_NS} ns.")


if __name__ == "__main__":
    main()
