"""Checks that grammars made to be costly reach a limit within seconds, and reports their memory.

It takes a file of tiktoken ranks, such as Llama 3's `tokenizer.model`. Each grammar is compiled
with the default limits, and then decodes a text byte by byte with a mask after each.
"""

import argparse
import multiprocessing
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
from glrmask import GlrMaskError, Grammar, Vocab
from ranks import read_ranks
from soak import peak_mib

MOST_SECONDS = 10


def either(form: str, count: int) -> str:
    return " | ".join(form.replace("@", str(index)) for index in range(count))


def keys(count: int, value: Callable[[int], Any]) -> dict[str, Any]:
    return {f"a{index}": value(index) for index in range(count)}


def wide_patterns() -> Grammar:
    return Grammar.from_glrm(f"start s nt s = 'y' | {either('/([^~][^~])*~@/ s', 20_000)}")


def wide_patterns_that_end_anywhere() -> Grammar:
    rules = "".join(f"r{it} ::= [^\\u{0x100 + it:04x}]+\n" for it in range(5000))
    return Grammar.from_gbnf(f'root ::= "y" | {either("r@ root", 5000)}\n{rules}')


def competing_longest_matches() -> Grammar:
    return Grammar.from_lark(f"start: ({either('/[a-z ]([a-z ]{@}~)?/', 200)})*")


def doubling_terminals() -> Grammar:
    rules = "".join(f'T{it}: T{it + 1} "b"? T{it + 1}?\n' for it in range(60))
    return Grammar.from_lark(f'start: T0\n{rules}T60: "a"')


def doubling_differences() -> Grammar:
    rules = "".join(f"t T{it + 1} = T{it} - (T{it} 'b') " for it in range(60))
    return Grammar.from_glrm(f"start s nt s = T60 'x' t T0 = /a+/ {rules}")


def ambiguous_rules() -> Grammar:
    def rule(it: int) -> str:
        first, second, third = (it * 7 + 1) % 300, (it * 3 + 2) % 300, (it + 1) % 300
        return f"r{it} ::= r{first} r{second} | r{third} [a-m] r{it} | [ -~]\n"

    return Grammar.from_gbnf("root ::= r0\n" + "".join(map(rule, range(300))))


def optional_symbols() -> Grammar:
    return Grammar.from_glrm("start s nt x = 'a' | '(' x ')' nt s = " + "x? " * 500_000)


def a_pattern_less_itself() -> Grammar:
    same = {"pattern": "^[ab]*(a[ab]{40}|c)$"}
    return Grammar.from_json_schema({"type": "string", "pattern": "^[ab]*a[ab]{40}$", "not": same})


def long_numeric_bounds() -> Grammar:
    ranges = [{"minimum": it + 0.123456789, "maximum": it + 0.9876} for it in range(100_000)]
    return Grammar.from_json_schema({"type": "number", "anyOf": ranges})


def exclusive_patterns() -> Grammar:
    branches = [{"pattern": f"{it}x"} for it in range(3000)]
    return Grammar.from_json_schema({"type": "string", "oneOf": branches})


def dependent_keys() -> Grammar:
    needs = keys(2000, lambda it: [f"a{(it * 7 + 1) % 2000}", f"a{(it * 11 + 3) % 2000}"])
    return Grammar.from_json_schema({"type": "object", "dependentRequired": needs})


def a_pattern_for_each_key() -> Grammar:
    properties = keys(200_000, lambda it: {"type": "string", "pattern": f"^x{it}[a-z]*$"})
    return Grammar.from_json_schema({"properties": properties})


def many_tools() -> Grammar:
    parameters = {"properties": {"a": {"type": "string", "format": "uri"}}}
    return Grammar.from_tools([{"name": f"f{it}", "parameters": parameters} for it in range(10**5)])


GRAMMARS = (
    wide_patterns,
    wide_patterns_that_end_anywhere,
    competing_longest_matches,
    doubling_terminals,
    doubling_differences,
    ambiguous_rules,
    optional_symbols,
    a_pattern_less_itself,
    long_numeric_bounds,
    exclusive_patterns,
    dependent_keys,
    a_pattern_for_each_key,
    many_tools,
)


def calls(grammar: Grammar, vocab: Vocab) -> Iterator[None]:
    state = grammar.compile(vocab).start()
    mask = np.zeros(state.mask_len(), np.int32)
    for _ in range(300):
        yield
        state.fill_mask(mask)
        yield
        state.commit_bytes(b"a")


def measure(make: Callable[[], Grammar], ranks: Path) -> tuple[str, float, int]:
    """The limit that was passed, the longest that any call took, and the peak memory."""
    steps = calls(make(), Vocab.from_dict(read_ranks(ranks)))
    longest, began, limit = 0.0, process_time(), "None"
    try:
        for _ in steps:
            longest, began = max(longest, process_time() - began), process_time()
    except GlrMaskError as error:
        if error.kind != "limit":
            raise
        limit = f"`{str(error).partition('; raise ')[2].split()[0]}`"
    return limit, max(longest, process_time() - began), peak_mib()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=Path, help="lines of a token in base64 and its rank")
    ranks, slowest = parser.parse_args().ranks, 0.0
    print("| Grammar | Limit | Longest call, s | Peak memory, MiB |\n| --- | --- | ---: | ---: |")
    for make in GRAMMARS:
        with multiprocessing.Pool(1) as own_process:
            limit, seconds, peak = own_process.apply(measure, (make, ranks))
        name = make.__name__.replace("_", " ").capitalize()
        print(f"| {name} | {limit} | {seconds:.1f} | {peak} |", flush=True)
        slowest = max(slowest, seconds)
    if slowest > MOST_SECONDS:
        sys.exit(f"A call took {slowest:.1f} s; the budget is {MOST_SECONDS} s.")


if __name__ == "__main__":
    main()
