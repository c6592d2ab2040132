"""Reads the files that a command names."""

import io
import sys
from pathlib import Path

from .failure import about


def read_bytes(path: str) -> bytes:
    with about(path):
        return sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()


def read_text(path: str) -> str:
    with about(path):
        return decode(read_bytes(path))


def decode(data: bytes) -> str:
    """UTF-8 with no byte-order mark, and with each kind of line break as a line feed."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
