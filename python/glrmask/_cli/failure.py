"""How a command ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum


class Status(IntEnum):
    SUCCESS = 0
    NO = 1
    TROUBLE = 2
    INTERRUPTED = 130


class Failure(Exception):
    """Ends the command with a message and no traceback."""


class Refusal(Failure):
    """A file could be read, but what it holds is wrong."""


@contextmanager
def about(path: str) -> Iterator[None]:
    """Blames a file for what goes wrong inside."""
    try:
        yield
    except OSError as error:
        raise Failure(f"{shown(path)}: {error.strerror or error}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Refusal(f"{shown(path)}: line {line} is not UTF-8; save the file as UTF-8") from None
    except ValueError as error:
        raise Refusal(f"{shown(path)}: {error}") from None


def shown(path: str) -> str:
    return "standard input" if path == "-" else path
