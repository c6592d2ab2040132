"""Measures tool calls with 100 tools: the time to the first mask, and steps in text and strings.

It takes a file of tiktoken ranks, such as Llama 3's `tokenizer.model`. Each step's figure is the
median over a passage of prose, which is the same tokens in every place.
"""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter_ns
from typing import Any

import numpy as np
from glrmask import Constraint, Grammar, ToolStyle, Vocab
from ranks import read_ranks

TOOLS = 100
FIRST_MASK_BUDGET_MS = 5
# Two masks that are both one copy of the same size differ by this much from run to run.
MASK_TOLERANCE = 1.15
ROUNDS = 21
# Each of these makes a vocabulary, which takes far longer than what is measured.
NEW_VOCABULARIES = 5
DELIMITERS = """
    <tool_call> </tool_call> <think> </think> <|python_tag|> [TOOL_CALLS] [ARGS] [CALL_ID]
    <|start|> <|channel|> <|constrain|> <|message|> <|end|> <|call|> <|return|>
    <|tool_calls_section_begin|> <|tool_calls_section_end|> <|tool_call_begin|> <|tool_call_end|>
    <|tool_call_argument_begin|> <｜tool▁calls▁begin｜> <｜tool▁calls▁end｜> <｜tool▁call▁begin｜>
    <｜tool▁call▁end｜> <｜tool▁sep｜> ｜DSML｜ <arg_key> </arg_key> <arg_value> </arg_value>
    <minimax:tool_call> </minimax:tool_call> ]<]minimax[>[ <mm:think> </mm:think>
    <|open|> <|close|> <|sep|> <|tool_call> <tool_call|> <|"|> <|channel> <channel|>
""".split()  # noqa: SIM905
STYLES = [style.value for style in ToolStyle if style != ToolStyle.AUTO]
# What each style of arguments writes before the string under the key `query_0_0`.
OPENINGS = {
    "json": '{"query_0_0": "',
    "qwen_xml": "<parameter=query_0_0>\n",
    "mimo_xml": "<parameter=query_0_0>",
    "minimax_xml": '<parameter name="query_0_0">',
    "deepseek_xml": '<｜DSML｜parameter name="query_0_0" string="true">',
    "deepseek_v4_1_xml": '<｜DSML｜ parameter name="query_0_0" string="true">',
    "glm_xml": "<arg_key>query_0_0</arg_key><arg_value>",
    "kimi_k3_xml": '<|open|>argument key="query_0_0" type="string"<|sep|>',
    "cohere_xml": '<cofl:value name="query_0_0" type="raw">',
    "minimax_m3_xml": "]<]minimax[>[<query_0_0>",
    "gemma": '{query_0_0:<|"|>',
}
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


def from_tools(style: str, salt: int) -> Grammar:
    return Grammar.from_tools(tools(salt), style=ToolStyle(style))


def from_tag(style: str, salt: int) -> Grammar:
    """Free text with calls in it, as a server sends for `tool_choice="auto"`."""

    def call(function: dict[str, Any]) -> dict[str, Any]:
        content = {"type": "json_schema", "json_schema": function["parameters"], "style": style}
        begin = f"<tool_call>{function['name']}\n"
        return {"begin": begin, "content": content, "end": "</tool_call>"}

    calls = [call(tool["function"]) for tool in json.loads(tools(salt))]
    format = {"type": "triggered_tags", "triggers": ["<tool_call>"], "tags": calls}
    return Grammar.from_structural_tag(json.dumps({"format": format}))


def make_vocab(tokens: list[bytes]) -> Vocab:
    special = {name: len(tokens) + index for index, name in enumerate(DELIMITERS)}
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
    """Prints the table, and returns its worst figure but for a tag on a new vocabulary."""
    sources: dict[str, Callable[[int], Grammar]] = {
        **{f"Tools, `{style}`": partial(from_tools, style) for style in STYLES},
        **{f"A tag, `{style}`": partial(from_tag, style) for style in OPENINGS},
    }
    print("| Source | First mask, ms | On a new vocabulary, ms |\n| --- | ---: | ---: |")
    worst = 0.0
    for name, make in sources.items():
        grammars, vocab = [make(salt) for salt in range(ROUNDS)], make_vocab(tokens)
        usual = median(first_mask_ms(it, vocab) for it in grammars)
        cold = median(first_mask_ms(it, make_vocab(tokens)) for it in grammars[:NEW_VOCABULARIES])
        print(f"| {name} | {usual:.1f} | {cold:.1f} |")
        worst = max(worst, usual, cold if name.startswith("Tools") else 0)
    return worst


def steps(tokens: list[bytes]) -> float:
    """Prints the table, and returns the worst ratio of a mask to one in a JSON string."""
    vocab, ids = make_vocab(tokens), {token: id for id, token in enumerate(tokens)}
    prose = [ids[b" " + word] for word in WORDS]
    bounded = {"type": "any_text", "max_chars": 10_000}
    thought = {"type": "tag", "begin": "", "content": bounded, "end": "</think>"}
    places = {
        f"A string, `{style}`": (from_tag(style, 0), f"<tool_call>tool_0_0\n{opening}")
        for style, opening in OPENINGS.items()
    } | {
        "Free text": (from_tools("hermes", 0), ""),
        "Reasoning": (Grammar.from_tools(tools(0), style="hermes", reasoning="started"), ""),
        "`any_text` with `max_chars`": (Grammar.from_structural_tag({"format": thought}), ""),
    }
    runs = [(grammar.compile(vocab), opening.encode()) for grammar, opening in places.values()]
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
    if ratio > MASK_TOLERANCE:
        sys.exit(f"A mask in raw text takes {ratio:.2f} times as long as one in a JSON string.")


if __name__ == "__main__":
    main()
