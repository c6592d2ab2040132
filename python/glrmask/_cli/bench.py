"""`glrmask bench`."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from time import perf_counter_ns

import numpy as np

from .._generated import Constraint, Vocab
from .failure import Status, about
from .inputs import (
    GRAMMAR_HELP,
    add_grammar_arguments,
    add_optimization_argument,
    read_vocab,
)
from .progress import with_progress
from .sample import add_sampling_arguments, samples
from .source import Source

DESCRIPTION = """\
Time the compiling, the masks and the commits of one grammar

Random valid texts are spelled with the longest tokens and decoded twice: on a
new vocabulary and constraint (cold), and then again (warm). Times are those of
calls from Python."""

_PERCENTILES = {"p50": 50, "p99": 99, "max": 100}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("grammar", metavar="GRAMMAR", help=GRAMMAR_HELP)
    add_sampling_arguments(parser, count=100, seed=0)
    parser.add_argument("--json", action="store_true", help="print the figures as a JSON object")
    add_optimization_argument(parser)
    add_grammar_arguments(parser, needs_tokenizer=True)


def run(options: Namespace) -> Status:
    source, count = Source(options.grammar, options), options.count
    # Sampling fills the caches of a vocabulary and a constraint, so it has its own.
    sampled = source.compile(read_vocab(options))
    source.warn(sampled.warnings)
    speller = _Speller(sampled)
    texts = with_progress(samples(source, sampled, options), "sampling", count)
    sequences = [speller.respell(tokens) for tokens in texts]

    start = perf_counter_ns()
    vocab = read_vocab(options)
    loaded = perf_counter_ns()
    constraint = source.compile(vocab, options.optimization)
    compiled = perf_counter_ns()
    with about(options.grammar):
        cold_masks, cold_commits = _decode(constraint, with_progress(sequences, "cold", count))
        warm_masks, warm_commits = _decode(constraint, with_progress(sequences, "warm", count))

    sizes = {
        "vocabulary_tokens": len(constraint.vocab),
        "sequences": count,
        "masks": len(cold_masks),
        "memory_bytes": constraint.memory_bytes,
    }
    once = {"vocabulary": loaded - start, "compile": compiled - loaded, "first_mask": cold_masks[0]}
    steps = {
        "cold_mask": _percentiles(cold_masks),
        "warm_mask": _percentiles(warm_masks),
        "cold_commit": _percentiles(cold_commits),
        "warm_commit": _percentiles(warm_commits),
    }
    if options.json:
        print(json.dumps({**sizes, "nanoseconds": once | steps}, indent=2))
    else:
        _print_table(sizes, once, steps)
    return Status.SUCCESS


def _decode(constraint: Constraint, sequences: Iterable[list[int]]) -> tuple[list[int], list[int]]:
    """The nanoseconds of each mask and of each commit."""
    bitmask, masks, commits = np.zeros(constraint.mask_len(), np.int32), [], []
    for tokens in sequences:
        state = constraint.start()
        # The last mask is the one that lets the model stop.
        for token in (*tokens, None):
            start = perf_counter_ns()
            state.fill_mask(bitmask)
            masks.append(perf_counter_ns() - start)
            if token is not None:
                start = perf_counter_ns()
                state.commit_token(token)
                commits.append(perf_counter_ns() - start)
    return masks, commits


class _Speller:
    """A model writes in long tokens, and those cost more to commit than single bytes."""

    def __init__(self, constraint: Constraint) -> None:
        self._constraint = constraint
        self._vocab: Vocab = constraint.vocab
        spellings = ((self._vocab.bytes_of(token), token) for token in range(self._vocab.extent))
        self._ids = {spelling: token for spelling, token in spellings if spelling}
        self._longest = max(map(len, self._ids), default=1)

    def respell(self, tokens: list[int]) -> list[int]:
        pieces, merged, start = list(map(self._vocab.bytes_of, tokens)), [], 0
        while start < len(tokens):
            best, text = (tokens[start], start + 1), b""
            for end, piece in enumerate(pieces[start : start + self._longest], start + 1):
                if not piece:
                    break
                text += piece
                if text in self._ids:
                    best = self._ids[text], end
            merged.append(best[0])
            start = best[1]
        # A grammar that names a token by its ID does not take the same bytes in another.
        return merged if self._constraint.start().try_commit_tokens(merged) else tokens


def _percentiles(times: list[int]) -> dict[str, int]:
    if not times:
        return {}
    return {name: int(np.percentile(times, rank)) for name, rank in _PERCENTILES.items()}


def _print_table(
    sizes: dict[str, int], once: dict[str, int], steps: dict[str, dict[str, int]]
) -> None:
    def row(label: str, cells: Iterable[str]) -> None:
        print(f"{label.replace('_', ' '):<18}" + "".join(f"{cell:>12}" for cell in cells))

    for label, size in sizes.items():
        row(label, [f"{size:,}"])
    print()
    for label, time in once.items():
        row(label, [_duration(time)])
    print()
    row("", _PERCENTILES)
    for label, times in steps.items():
        row(label, map(_duration, times.values()))


def _duration(nanoseconds: int) -> str:
    return f"{nanoseconds / 1e6:,.2f} ms" if nanoseconds >= 1e6 else f"{nanoseconds / 1e3:.2f} us"
