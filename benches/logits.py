"""Times applying masks to logits beside XGrammar: alone, and as each host's step does it.

It takes Llama 3's `tokenizer.model`. `cargo xtask bench-logits` installs torch and runs it.
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path
from statistics import mean, median
from time import perf_counter_ns
from typing import Any

import numpy as np
import torch
from batch import ROWS
from corpus import LLAMA3_END, LLAMA3_LOGITS
from glrmask import Constraint, Grammar, Vocab, apply_mask, llama_cpp, transformers
from glrmask._hosts.matcher import Matcher
from ranks import read_ranks

xgrammar = import_module("xgrammar")

WORDS = LLAMA3_LOGITS // 32
# Of a single row. A batch takes a tenth as many.
ROUNDS = 70
SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}},
    "required": ["name", "age"],
    "additionalProperties": False,
}
TOKENS = b'{"|name|":| "|The| Count|ess| of| Love|lace|",| "|age|":| |36|}'.split(b"|")
# One step of decoding, given the tokens so far. The last of them is yet to be committed.
Step = Callable[[list[int]], object]


def micros(call: Callable[..., object], *arguments: object) -> float:
    began = perf_counter_ns()
    call(*arguments)
    return (perf_counter_ns() - began) / 1e3


def sample_masks(vocab: Vocab) -> dict[str, Any]:
    def after(grammar: Grammar, text: bytes) -> Any:
        state, mask = grammar.compile(vocab).start(), np.empty(WORDS, np.int32)
        state.commit_bytes(text)
        state.fill_mask(mask)
        return mask

    return {
        "A key": after(Grammar.from_json_schema(SCHEMA), b'{"'),
        "`[a-z ]*`": after(Grammar.from_regex("[a-z ]*"), b""),
        "A string": after(Grammar.from_json_schema(SCHEMA), b'{"name": "'),
        "Anything": np.full(WORDS, -1, np.int32),
    }


def print_kernels(vocab: Vocab) -> None:
    print("| µs for a row; XGrammar's in brackets | One row, `float32` | `bfloat16` |", end="")
    print(f" {ROWS} rows, `float32` | `bfloat16` |\n| --- |" + " ---: |" * 4)
    for name, mask in sample_masks(vocab).items():
        shapes = product((1, ROWS), (torch.float32, torch.bfloat16))
        print(f"| {name} | {' | '.join(time_kernels(mask, *it) for it in shapes)} |")


def time_kernels(mask: Any, rows: int, dtype: Any) -> str:
    logits = torch.ones(rows, LLAMA3_LOGITS, dtype=dtype)
    masks = torch.from_numpy(np.tile(mask, (rows, 1)))
    kernels = apply_mask, xgrammar.apply_token_bitmask_inplace
    rounds = range(ROUNDS if rows == 1 else ROUNDS // 10)
    times = [[micros(kernel, logits, masks) / rows for kernel in kernels] for _ in rounds]
    ours, theirs = map(median, zip(*times, strict=True))
    return f"{ours:,.1f} ({theirs:,.1f})"


def generate_step(processor: Any, rows: int) -> Step:
    scores = torch.ones(rows, LLAMA3_LOGITS)
    return lambda ids: processor(torch.tensor([0, *ids]).expand(rows, -1), scores)


def llama_cpp_step(constraint: Constraint) -> Step:
    processor, scores = llama_cpp.LogitsProcessor(constraint), np.ones(LLAMA3_LOGITS, np.float32)

    def step(ids: list[int]) -> None:
        # The last step's bans would leave no token, which the processor takes longer over.
        scores.fill(1)
        processor(np.array([0, *ids], np.intc), scores)

    return step


def our_server_step(constraint: Constraint, *, is_batched: bool) -> Step:
    """SGLang asks for a whole batch. vLLM asks for each row, and applies the masks itself."""
    matchers = {row: Matcher(constraint, None, LLAMA3_LOGITS) for row in range(ROWS)}
    masks = torch.ones(ROWS, WORDS, dtype=torch.int32)
    logits = torch.ones(ROWS, LLAMA3_LOGITS)

    def step(ids: list[int]) -> None:
        for matcher in matchers.values():
            matcher.accept(ids[-1:])
        if is_batched:
            Matcher.fill_batch(matchers, masks.numpy())
            apply_mask(logits, masks)
        else:
            for row, matcher in matchers.items():
                matcher.fill(masks.numpy()[row])

    return step


def their_server_step(compiled: Any, *, is_batched: bool) -> Step:
    matchers = [xgrammar.GrammarMatcher(compiled) for _ in range(ROWS)]
    masks, batches = torch.ones(ROWS, WORDS, dtype=torch.int32), xgrammar.BatchGrammarMatcher()
    logits = torch.ones(ROWS, LLAMA3_LOGITS)

    def step(ids: list[int]) -> None:
        for matcher, token in product(matchers, ids[-1:]):
            matcher.accept_token(token)
        if is_batched:
            batches.batch_fill_next_token_bitmask(matchers, masks)
            xgrammar.apply_token_bitmask_inplace(logits, masks)
        else:
            for row, matcher in enumerate(matchers):
                matcher.fill_next_token_bitmask(masks, row)

    return step


def print_hosts(constraint: Constraint, compiled: Any, text: list[int]) -> None:
    def cell(step: Step) -> str:
        return f"{mean(micros(step, text[:length]) for length in range(len(text))):,.0f}"

    def generate(rows: int) -> list[Step]:
        ours = transformers.LogitsProcessor(constraint)
        theirs = xgrammar.contrib.hf.LogitsProcessor(compiled)
        return [generate_step(ours, rows), generate_step(theirs, rows)]

    def serve(is_batched: bool) -> list[Step]:
        ours = our_server_step(constraint, is_batched=is_batched)
        return [ours, their_server_step(compiled, is_batched=is_batched)]

    hosts: dict[str, Callable[[], list[Step]]] = {
        "transformers, one row": partial(generate, 1),
        f"transformers, {ROWS} rows": partial(generate, ROWS),
        "llama-cpp-python, one row": lambda: [llama_cpp_step(constraint)],
        f"vLLM, {ROWS} rows, not applied": partial(serve, False),
        f"SGLang, {ROWS} rows": partial(serve, True),
    }
    print("\n| µs for a step | glrmask | XGrammar |\n| --- | ---: | ---: |")
    for name, make in hosts.items():
        ours, *theirs = map(cell, make())
        print(f"| {name} | {ours} | {''.join(theirs)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=Path, help="lines of a token in base64 and its rank")
    ranks = read_ranks(parser.parse_args().ranks)
    vocab = Vocab.from_dict(ranks)
    print_kernels(vocab)

    constraint = Grammar.from_json_schema(SCHEMA).compile(vocab, end_tokens=[LLAMA3_END])
    tokens = [*ranks, *[b""] * (LLAMA3_LOGITS - len(ranks))]
    info = xgrammar.TokenizerInfo(tokens, stop_token_ids=[LLAMA3_END])
    compiled = xgrammar.GrammarCompiler(info).compile_json_schema(json.dumps(SCHEMA))
    print_hosts(constraint, compiled, [ranks[token] for token in TOKENS])


if __name__ == "__main__":
    main()
