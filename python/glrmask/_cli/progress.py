"""A progress bar on standard error, drawn only if that is a terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")
_WIDTH = 30


def with_progress(items: Iterable[_Item], label: str, total: int) -> Iterator[_Item]:
    if not sys.stderr.isatty():
        yield from items
        return
    line = _draw(label, 0, total)
    try:
        for done, item in enumerate(items, 1):
            yield item
            line = _draw(label, done, total)
    finally:
        print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)


def _draw(label: str, done: int, total: int) -> str:
    line = f"{label} [{'#' * (_WIDTH * done // total):{_WIDTH}}] {done}/{total}"
    print(f"\r{line}", end="", file=sys.stderr, flush=True)
    return line
