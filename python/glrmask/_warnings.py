"""Gives a grammar's warnings to the `warnings` module."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any

from ._error import GlrMaskWarning

# Some thousands of warnings of the usual length.
_MOST_CHARACTERS_KEPT = 1 << 19


class _Registries:
    """What each file has been told, by which Python shows a warning only once for each line.

    `warnings.warn` would keep that in the caller's module for ever, and a server that compiles
    strangers' grammars meets new messages without end. These are forgotten when they grow large.
    """

    def __init__(self) -> None:
        self._by_file: dict[str, dict[Any, Any]] = {}
        self._characters = 0

    def warn(self, message: str, caller: FrameType) -> None:
        file, module = caller.f_code.co_filename, caller.f_globals.get("__name__", "<string>")
        registry = self._by_file.setdefault(file, {})
        entries = len(registry)
        try:
            warnings.warn_explicit(message, GlrMaskWarning, file, caller.f_lineno, module, registry)
        finally:
            if len(registry) != entries:
                self._count(message)

    def _count(self, message: str) -> None:
        self._characters += len(message)
        if self._characters > _MOST_CHARACTERS_KEPT:
            self._by_file, self._characters = {}, 0


_REGISTRIES = _Registries()
_ARE_WITHHELD = ContextVar("are_withheld", default=False)


@contextmanager
def withheld() -> Iterator[None]:
    """For a caller that reports warnings itself. Unlike a filter, this holds for one thread."""
    before = _ARE_WITHHELD.set(True)
    try:
        yield
    finally:
        _ARE_WITHHELD.reset(before)


def warn(messages: list[str]) -> None:
    if _ARE_WITHHELD.get():
        return
    caller = _first_frame_outside_the_package()
    for message in messages:
        _REGISTRIES.warn(message, caller)


def _first_frame_outside_the_package() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame = frame.f_back
    return frame
