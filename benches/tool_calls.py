"""Measures tool calls with 100 tools: the time to the first mask, and steps in free text.

It takes a file of tiktoken ranks, such as Llama 3's `tokenizer.model`. Each step's figure is the
median over a passage of prose, and JSON strings are measured on the same tokens.
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import median
from time import perf_counter_ns
from typing import Any, Literal

import numpy as np
from glrmask import Constraint, Grammar, Vocab
from ranks import read_ranks

TOOLS = 100
FIRST_MASK_BUDGET_MS = 10
# Two masks that are both one copy of the same size differ by this much from run to run.
FREE_TEXT_TOLERANCE = 1.15
ROUNDS = 21
MARKERS = ("<tool_call>", "</tool_call>", "<think>", "</think>", "<|python_tag|>", "[TOOL_CALLS]")
STYLES: tuple[Literal["hermes", "llama3", "mistral"], ...] = ("hermes", "llama3", "mistral")
WORDS = b"I will look up the weather in Paris first and then tell you what to wear".split() * 20


def tools(salt: int) -> str:
    """Tools that share no name with those of another salt, as a new request's would not."""

    def tool(name: str) -> dict[str, Any]:
        properties = {
            f"query_{name}": {"type": "string", "description": "What to look for."},
            "limit": {"type": "integer", "minimum": 1, "maximum": 100},
            "unit": {"enum": [f"{unit}_{name}" for unit in ("metric", "imperial", "si")]},
            "tags": {"type": "array", "items": {"type": "string"}},
            "exact": {"type": "boolean"},
        }
        parameters = {"type": "object", "properties": properties, "required": [f"query_{name}"]}
        function = {"name": f"tool_{name}", "description": "Looks it up.", "parameters": parameters}
        return {"type": "function", "function": function}

    return json.dumps([tool(f"{salt}_{index}") for index in range(TOOLS)])


def make_vocab(tokens: list[bytes]) -> Vocab:
    special = {name: len(tokens) + index for index, name in enumerate(MARKERS)}
    return Vocab.from_id_to_bytes(dict(enumerate(tokens)), special_tokens=special)


def first_mask_ms(grammar: Grammar, vocab: Vocab) -> float:
    """A constructor only keeps its source, so this counts all the reading."""
    mask = np.zeros(len(vocab) // 32 + 2, np.int32)
    start = perf_counter_ns()
    state = grammar.compile(vocab).start()
    state.fill_mask(mask)
    return (perf_counter_ns() - start) / 1e6


def step_us(constraint: Constraint, opening: bytes, prose: list[int]) -> tuple[float, float]:
    """The median times of a mask and of a commit."""
    state = constraint.start()
    state.commit_bytes(opening)
    mask, masks, commits = np.zeros(state.mask_len(), np.int32), [], []
    for token in prose:
        start = perf_counter_ns()
        state.fill_mask(mask)
        filled = perf_counter_ns()
        state.commit_token(token)
        commits.append(perf_counter_ns() - filled)
        masks.append(filled - start)
    return median(masks) / 1e3, median(commits) / 1e3


def first_masks(tokens: list[bytes]) -> float:
    """Prints the table, and returns its worst figure."""
    print("| Style | First mask, ms | On a new vocabulary, ms |\n| --- | ---: | ---: |")
    worst = 0.0
    for style in STYLES:
        grammars = [Grammar.from_tools(tools(salt), style=style) for salt in range(ROUNDS)]
        vocab = make_vocab(tokens)
        usual = median(first_mask_ms(grammar, vocab) for grammar in grammars)
        cold = median(first_mask_ms(grammar, make_vocab(tokens)) for grammar in grammars[:5])
        print(f"| `{style}` | {usual:.1f} | {cold:.1f} |")
        worst = max(worst, usual, cold)
    return worst


def steps(tokens: list[bytes]) -> float:
    """Prints the table, and returns the worst ratio of a mask in free text to one in a string."""
    vocab, ids = make_vocab(tokens), {token: id for id, token in enumerate(tokens)}
    prose = [ids[b" " + word] for word in WORDS]
    schema = {"type": "object", "additionalProperties": {"type": "string"}}
    bounded = {"type": "any_text", "max_chars": 10_000}
    thought = {"type": "tag", "begin": "", "content": bounded, "end": "</think>"}
    places = {
        "A JSON string": (Grammar.from_json_schema(schema), b'{"a": "'),
        **{f"Free text, `{it}`": (Grammar.from_tools(tools(0), style=it), b"") for it in STYLES},
        "Reasoning": (Grammar.from_tools(tools(0), reasoning="started"), b""),
        "`any_text` with `max_chars`": (Grammar.from_structural_tag({"format": thought}), b""),
    }
    runs = [(grammar.compile(vocab), opening) for grammar, opening in places.values()]
    best = np.min([[step_us(*run, prose) for run in runs] for _ in range(ROUNDS)], axis=0)
    print("\n| Place | Mask, µs | Commit, µs |\n| --- | ---: | ---: |")
    for place, (mask, commit) in zip(places, best, strict=True):
        print(f"| {place} | {mask:.2f} | {commit:.2f} |")
    return float(best[1:, 0].max() / best[0, 0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=Path, help="lines of a token in base64 and its rank")
    tokens = list(read_ranks(parser.parse_args().ranks))
    slowest, ratio = first_masks(tokens), steps(tokens)
    if slowest > FIRST_MASK_BUDGET_MS:
        sys.exit(f"A first mask takes {slowest:.1f} ms; the budget is {FIRST_MASK_BUDGET_MS} ms.")
    if ratio > FREE_TEXT_TOLERANCE:
        sys.exit(f"A mask in free text takes {ratio:.2f} times as long as one in a JSON string.")


if __name__ == "__main__":
    main()
