"""Compiles and decodes as a server does, so that the compiler can learn which code is hot.

`cargo xtask dist --trained` runs it on a wheel with counters. The problems are the project's own,
and none is from a corpus that the benchmarks time.
"""

import argparse
import warnings
from pathlib import Path

from cases import KINDS, Case, generate
from corpus import read_problems
from glrmask import GlrMaskWarning
from hunt import Bench

SEEDS = range(3)
WRITTEN = ["reported.jsonl", "reported-grammars.jsonl"]
# The generated cases are heavier than most requests, and would drown these small ones.
WRITTEN_ROUNDS = 40
# Most steps of a server find their tables ready.
PASSES = 3


def written_cases() -> list[Case]:
    folder = Path(__file__).parents[2] / "tests/cases"
    problems = [it for name in WRITTEN for it in read_problems(folder / name, every=1)]
    return [Case("", "", it.format, it.source, it.valid) for it in problems]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=Path, help="lines of a token in base64 and its rank")
    bench = Bench(parser.parse_args().ranks)
    warnings.simplefilter("ignore", GlrMaskWarning)
    generated = [generate(kind, seed) for seed in SEEDS for kind in KINDS]
    for case in generated + written_cases() * WRITTEN_ROUNDS:
        bench.time(case._replace(texts=case.texts * PASSES))


if __name__ == "__main__":
    main()
