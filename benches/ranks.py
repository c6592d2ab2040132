"""Reads the vocabulary that the benchmarks use."""

from base64 import b64decode
from pathlib import Path


def read_ranks(path: Path) -> dict[bytes, int]:
    """A tiktoken file: each line is a token in Base64, and its ID."""
    rows = map(bytes.split, path.read_bytes().splitlines())
    return {b64decode(token): int(id) for token, id in rows}
