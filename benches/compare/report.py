"""Turns results into Markdown tables, and a plot of the latency tails."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from importlib import import_module
from itertools import chain
from pathlib import Path

import numpy as np
from batch import ROWS, TurnTimes
from engines import PEERS
from numpy.typing import NDArray
from trial import Result

OUTCOMES = ("pass", "refused", "rejects valid", "accepts invalid", "timeout", "crash")
# For each engine, its result on each problem.
Results = dict[str, list[Result]]
Micros = NDArray[np.float64]


def print_coverage(results: Results, setup: dict[str, int]) -> None:
    counts = [Counter(it.outcome for it in column) for column in results.values()]
    rows = {name.capitalize(): [f"{count[name]:,}" for count in counts] for name in OUTCOMES}
    rows["Set-up, ms"] = [f"{setup[engine] / 1e6:,.0f}" for engine in results]
    peaks = [max(it.peak_kib for it in column) for column in results.values()]
    rows["Peak memory, MiB"] = [f"{peak / 1024:,.0f}" for peak in peaks]
    _print_table(f"{counts[0].total():,} problems", results, rows)


def print_latency(title: str, results: Results) -> None:
    count = len(next(iter(results.values())))
    if count == 0:
        return
    rows: dict[str, list[str]] = {}
    measures = (("First mask", _first_masks), ("Step", _steps), ("Request", _requests))
    for name, measure in measures:
        columns = [measure(column) for column in results.values()]
        rows |= _spread(name, columns, (50, 99, 99.9) if measure is _steps else (50, 99))
        if measure is not _requests:
            rows[f"{name}, slowest"] = [_figure(it.max()) for it in columns]
    _print_table(f"µs on {count:,} {title}", results, rows)


def print_batches(times: dict[str, list[TurnTimes]]) -> None:
    def means(part: Callable[[TurnTimes], int | None]) -> list[str]:
        columns = [_micros(filter(None, map(part, column))) for column in times.values()]
        return [_figure(it.mean()) if it.size else "" for it in columns]

    both = [_micros(it.fill + it.commit for it in column) for column in times.values()]
    rows = {
        "Masks, mean": means(lambda it: it.fill),
        "Commits, mean": means(lambda it: it.commit),
        **_spread("Both", both, (50, 99)),
        "Both, slowest": [_figure(it.max()) for it in both],
        "Applying the masks, mean": means(lambda it: it.apply),
    }
    _print_table(f"µs on {len(both[0]):,} steps of {ROWS} sequences", times, rows)


def is_accepted_by_all(results: Results) -> list[bool]:
    """For each problem, whether every engine accepted every valid text."""
    rows = zip(*results.values(), strict=True)
    return [all(it.steps is not None for it in row) for row in rows]


def shared_by_all(results: Results) -> Results:
    return _select(results, is_accepted_by_all(results))


def only_ours(results: Results) -> Results:
    """Our engines on the problems that they pass, and that no peer compiles in time."""
    ours = {engine: column for engine, column in results.items() if engine not in PEERS}

    def fits(engine: str, result: Result) -> bool:
        return result.outcome == "pass" if engine in ours else result.first_mask == 0

    rows = zip(*results.values(), strict=True)
    return _select(ours, [all(map(fits, results, row)) for row in rows])


def plot_tails(results: Results, path: Path) -> None:
    pyplot = import_module("matplotlib.pyplot")
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "glrmask"})
    figure, panels = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
    measures = (("First mask", _first_masks, 3), ("Step", _steps, 4))
    for panel, (title, measure, nines) in zip(panels, measures, strict=True):
        slower = np.geomspace(0.9, 10.0**-nines, 60)
        for engine, column in results.items():
            style = "--" if engine in PEERS else "-"
            panel.loglog(slower, np.quantile(measure(column), 1 - slower), style, label=engine)
        ticks = [0.5, *(10.0**-power for power in range(1, nines + 1))]
        panel.set_xticks(ticks, [f"p{100 - 100 * tick:g}" for tick in ticks])
        panel.set_xticks([], minor=True)
        panel.set(title=title, ylabel="µs", xlim=(slower[0], slower[-1]))
        panel.grid(alpha=0.3)
    panels[1].legend()
    figure.savefig(path, metadata={"Date": None})


def _select(results: Results, chosen: list[bool]) -> Results:
    return {
        engine: [result for result, keep in zip(column, chosen, strict=True) if keep]
        for engine, column in results.items()
    }


def _first_masks(column: list[Result]) -> Micros:
    return _micros(it.first_mask for it in column)


def _steps(column: list[Result]) -> Micros:
    texts = chain.from_iterable(it.steps or [] for it in column)
    return _micros(chain.from_iterable(texts))


def _requests(column: list[Result]) -> Micros:
    return _micros(it.first_mask + sum(it.steps[0] if it.steps else []) for it in column)


def _micros(nanos: Iterable[int]) -> Micros:
    return np.fromiter((it / 1e3 for it in nanos), np.float64)


def _spread(name: str, columns: list[Micros], ranks: Iterable[float]) -> dict[str, list[str]]:
    rows = {f"{name}, mean": [_figure(it.mean()) for it in columns]}
    for rank in ranks:
        rows[f"{name}, p{rank}"] = [_figure(np.percentile(it, rank)) for it in columns]
    return rows


def _figure(micros: float) -> str:
    return f"{micros:,.0f}" if micros >= 100 else f"{micros:.1f}"


def _print_table(title: str, engines: Collection[str], rows: dict[str, list[str]]) -> None:
    print(f"\n| {title} | {' | '.join(engines)} |")
    print("| --- |" + " ---: |" * len(engines))
    for label, cells in rows.items():
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
