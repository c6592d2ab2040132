"""Times this project beside its peers. `cargo xtask bench` sets up the environments and runs it."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from importlib import import_module
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar, cast

import report
from batch import ROWS, TurnTimes, schedule
from corpus import LLAMA3_SPLIT, Problem, Task, read_problems
from engines import ENGINES, PEERS
from ranks import read_ranks
from tools import TOOLS, requests_with_tools
from trial import Trial

Item = TypeVar("Item")
Trials = dict[str, Trial]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a MaskBench checkout, or a .jsonl file of cases")
    parser.add_argument(
        "--engines",
        nargs="+",
        choices=ENGINES,
        default=["auto", "llguidance", "original"],
        help="xgrammar installs torch, which takes gigabytes",
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth problem")
    parser.add_argument("--seconds", type=float, default=60, help="the limit for one problem")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw the latency tails")
    parser.add_argument("--batch", action="store_true", help=f"also decode {ROWS} at a time")
    parser.add_argument("--tools", action="store_true", help=f"also use {TOOLS} at a time as tools")
    parser.add_argument("--our-python", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--xgrammar-python", default=sys.executable, help=argparse.SUPPRESS)
    parser.add_argument("--vocab", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    # First, because on Linux a child's peak memory starts at its parent's size.
    with started(arguments.engines, arguments) as trials:
        try:
            problems = read_problems(arguments.corpus, arguments.every)
        except OSError as error:
            sys.exit(str(error))
        results = take_turns(trials, problems, arguments)

    report.print_coverage(results, {name: trial.setup for name, trial in trials.items()})
    report.print_latency("that all accept", report.shared_by_all(results))
    if trials.keys() & PEERS and trials.keys() - PEERS.keys():
        report.print_latency("that no peer compiles", report.only_ours(results))
    if arguments.plot:
        report.plot_tails(report.shared_by_all(results), arguments.plot)

    accepted = list(compress(problems, report.is_accepted_by_all(results)))
    if arguments.batch:
        compare_batches(accepted, arguments)
    if arguments.tools:
        compare_tool_calls(accepted, arguments)


def compare_batches(problems: list[Problem], arguments: argparse.Namespace) -> None:
    tasks = [tokenized(it, arguments.vocab) for it in problems if it.valid and it.valid[0]]
    if len(tasks) < ROWS:
        sys.exit(f"--batch needs {ROWS} problems with a valid text that every engine accepts")
    times: dict[str, list[TurnTimes]] = {name: [] for name in arguments.engines}
    with started(arguments.engines, arguments) as trials:
        for turn in with_progress(list(schedule(tasks))):
            for name, trial in trials.items():
                times[name].append(trial.take(turn))
    report.print_batches(times)


def compare_tool_calls(problems: list[Problem], arguments: argparse.Namespace) -> None:
    requests = requests_with_tools(problems)
    if not requests:
        sys.exit(f"--tools needs {TOOLS} schemas of objects that every engine accepts")
    # The original has no structural tags.
    with started([it for it in arguments.engines if it != "original"], arguments) as trials:
        results = take_turns(trials, requests, arguments)
    title = f"of {len(requests):,} requests with {TOOLS} tools"
    report.print_latency(title, report.shared_by_all(results))


@contextmanager
def started(engines: list[str], arguments: argparse.Namespace) -> Iterator[Trials]:
    """New processes, so that no engine has seen the schemas before."""
    peers = dict.fromkeys(PEERS, sys.executable) | {"xgrammar": arguments.xgrammar_python}
    with ExitStack() as stack:
        trials = {}
        for name in engines:
            trial = Trial(peers.get(name, arguments.our_python), name, arguments.vocab)
            trials[name] = stack.enter_context(closing(trial))
        yield trials


def take_turns(
    trials: Trials, problems: list[Problem], arguments: argparse.Namespace
) -> report.Results:
    """Taking turns spreads the machine's slow spells evenly."""
    results: report.Results = {name: [] for name in trials}
    for problem in with_progress(problems):
        task = tokenized(problem, arguments.vocab)
        for name, trial in trials.items():
            results[name].append(trial.run(task, arguments.seconds))
    return results


def tokenized(problem: Problem, vocab: Path) -> Task:
    valid, invalid = (
        [encoding(vocab).encode_ordinary(text) for text in texts]
        for texts in (problem.valid, problem.invalid)
    )
    return Task(problem.format, problem.source, valid, invalid)


@cache
def encoding(vocab: Path) -> Any:
    return import_module("tiktoken").Encoding(
        "llama3", pat_str=LLAMA3_SPLIT, mergeable_ranks=read_ranks(vocab), special_tokens={}
    )


def with_progress(items: list[Item]) -> Iterable[Item]:
    return cast(Iterable[Item], import_module("tqdm").tqdm(items, disable=None))


if __name__ == "__main__":
    main()
