"""Times this project beside its peers. `cargo xtask bench` sets up the environments and runs it."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

import report
from corpus import LLAMA3_SPLIT, read_problems
from engines import ENGINES, PEERS
from ranks import read_ranks
from trial import Task, Trial


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a MaskBench checkout, or a .jsonl file of cases")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=["auto", *PEERS])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth problem")
    parser.add_argument("--seconds", type=float, default=60, help="the limit for one problem")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw the latency tails")
    parser.add_argument("--our-python", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--vocab", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    # First, because on Linux a child's peak memory starts at its parent's size.
    trials = {
        name: Trial(
            sys.executable if name in PEERS else arguments.our_python, name, arguments.vocab
        )
        for name in arguments.engines
    }
    try:
        problems = read_problems(arguments.corpus, arguments.every)
    except OSError as error:
        sys.exit(str(error))
    ranks = read_ranks(arguments.vocab)
    encoding = import_module("tiktoken").Encoding(
        "llama3", pat_str=LLAMA3_SPLIT, mergeable_ranks=ranks, special_tokens={}
    )

    results: report.Results = {name: [] for name in trials}
    for problem in import_module("tqdm").tqdm(problems, disable=None):
        valid, invalid = (
            [encoding.encode_ordinary(text) for text in texts]
            for texts in (problem.valid, problem.invalid)
        )
        # Taking turns spreads the machine's slow spells evenly.
        for name, trial in trials.items():
            task = Task(problem.format, problem.source, valid, invalid)
            results[name].append(trial.run(task, arguments.seconds))
    for trial in trials.values():
        trial.close()

    report.print_coverage(results, {name: trial.setup for name, trial in trials.items()})
    report.print_latency("that all accept", report.shared_by_all(results))
    if trials.keys() & PEERS and trials.keys() - PEERS.keys():
        report.print_latency("that no peer compiles", report.only_ours(results))
    if arguments.plot:
        report.plot_tails(report.shared_by_all(results), arguments.plot)


if __name__ == "__main__":
    main()
