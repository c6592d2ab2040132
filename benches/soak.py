"""Checks that memory levels off over many schemas, and over a very long sequence.

It takes a file of tiktoken ranks, such as Llama 3's `tokenizer.model`.
"""

import argparse
import multiprocessing
import random
import resource
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from glrmask import Grammar, Vocab
from ranks import read_ranks

SCHEMAS = 50_000
TOKENS = 10_000_000
FIFTHS = 5
# Of the peak at the end over the peak after three fifths. Steady growth would give 1.5 or more.
MOST_GROWTH = 1.1

Run = Callable[[dict[bytes, int]], Iterator[None]]


def distinct_schemas(ids: dict[bytes, int]) -> Iterator[None]:
    """Each has a pattern that is new to the vocabulary, so each adds scans to its cache."""
    vocab, choose = Vocab.from_dict(ids), random.Random(0).sample
    mask = np.zeros(len(vocab) // 32 + 1, np.int32)
    for index in range(1, SCHEMAS + 1):
        letters = "".join(choose("bcdefghijklmnopqrstuvwxyz", 4))
        code = {"type": "string", "pattern": f"^[a{letters}]+{index}$"}
        properties = {f"k{index}": code, "n": {"type": "integer", "maximum": index}}
        state = Grammar.from_json_schema({"properties": properties}).compile(vocab).start()
        for piece in ('{"', f'k{index}": "', "a", f'{index}", "n": '):
            state.commit_bytes(piece.encode())
            state.fill_mask(mask)
        if index % (SCHEMAS // FIFTHS) == 0:
            yield


def one_sequence(ids: dict[bytes, int]) -> Iterator[None]:
    """The items are counted, so each adds frames to the constraint's tables."""
    item = {"properties": {"a": {"type": "string", "maxLength": 50}}}
    grammar = Grammar.from_json_schema({"maxItems": 10**9, "items": item})
    state = grammar.compile(Vocab.from_dict(ids)).start()
    state.commit_bytes(b"[")
    mask = np.zeros(state.mask_len(), np.int32)
    tokens = [ids[it] for it in (b'{"', b"a", b'":', b' "', b"hello", b" world", b'"},', b" ")]
    for _ in range(FIFTHS):
        for _ in range(TOKENS // FIFTHS // len(tokens)):
            for token in tokens:
                state.commit_token(token)
                state.fill_mask(mask)
        yield


def peak_mib() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit >> 20


def peaks(run: Run, ranks: Path) -> list[int]:
    return [peak_mib() for _ in run(read_ranks(ranks))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=Path, help="lines of a token in base64 and its rank")
    ranks, growth = parser.parse_args().ranks, 0.0
    print("| Peak memory, MiB, after | 20% | 40% | 60% | 80% | All |\n| --- |" + " ---: |" * FIFTHS)
    runs = {f"{SCHEMAS:,} schemas": distinct_schemas, f"{TOKENS:,} tokens": one_sequence}
    for name, run in runs.items():
        with multiprocessing.Pool(1) as own_process:
            row = own_process.apply(peaks, (run, ranks))
        print(f"| {name} | {' | '.join(map(str, row))} |")
        growth = max(growth, row[-1] / row[2])
    if growth > MOST_GROWTH:
        sys.exit(f"Memory grew {growth:.2f} times in the last two fifths of a run.")


if __name__ == "__main__":
    main()
