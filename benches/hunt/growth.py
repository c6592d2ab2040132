"""Measures how time and memory grow, for each kind of input that is apt to stall a step.

Each kind is run at a usual size and at ten times that. It fails if a cost grows far faster than
the input. The first mask and the memory may grow with the source, and a step only with the number
of readings that are open at once.
"""

import argparse
import json
import sys
import warnings
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from cases import Case, Made
from glrmask import GlrMaskWarning
from hunt import Bench, Timing
from prose import WORDS

GROWTH = 10
# Twice what is due, which allows for a logarithm and for the processor's caches.
MOST_RATIO = 2 * GROWTH
# A step may take this many times as long, or else any time up to the second figure.
MOST_STEP_RATIO = 3
QUICK_STEP_MS = 0.2
PRIMES = [n for n in range(2, 250) if all(n % divisor for divisor in range(2, n))]

Schema = dict[str, Any]


class Kind(NamedTuple):
    name: str
    usual: int
    make: Callable[[int], Made]
    most_step_ratio: int = MOST_STEP_RATIO


def prose(length: int) -> str:
    return " ".join(islice(cycle(WORDS), length))[:length]


def schema(source: Schema, value: object) -> Made:
    return Made("json_schema", json.dumps(source), json.dumps(value))


def string(length: int, **keywords: Any) -> Made:
    return schema({"type": "string", "maxLength": length, **keywords}, prose(length))


def tag(format: Schema, text: str) -> Made:
    return Made("structural_tag", json.dumps({"type": "structural_tag", "format": format}), text)


def bounded_text(length: int, name: str = "think") -> Schema:
    content = {"type": "any_text", "max_chars": length}
    return {"type": "tag", "begin": f"<{name}>", "content": content, "end": f"</{name}>"}


def texts_in_a_row(count: int) -> Made:
    elements = [bounded_text(60, f"part{index}") for index in range(count)]
    text = "".join(f"<part{index}>{prose(55)}</part{index}>" for index in range(count))
    return tag({"type": "sequence", "elements": elements}, text)


def key_patterns(length: int) -> Made:
    patterns = {f"^x.{{1,{length}}}$": {"type": "string"}, f"^[^/]{{1,{length}}}_id$": True}
    return schema({"type": "object", "patternProperties": patterns}, {"x" + prose(length): "a"})


def recursive_rules(count: int) -> Made:
    forms = " | ".join(f'"<t{index}>" root "</t{index}>"' for index in range(count))
    return Made("gbnf", f"root ::= ([^<] | {forms})*", f"{prose(90)}<t3>{prose(90)}</t3>")


def tagged(branch: Callable[[int], Schema], **beside: Any) -> Callable[[int], Made]:
    def make(count: int) -> Made:
        union = {"type": "object", "oneOf": [branch(index) for index in range(count)], **beside}
        values = [{"kind": index, f"field{index}": "x"} for index in range(0, count, count // 10)]
        return schema({"type": "array", "items": union}, values)

    return make


def tag_alone(index: int) -> Schema:
    return {"properties": {"kind": {"const": index}}}


def own_keys(index: int) -> Schema:
    return {"properties": {"kind": {"const": index}, f"field{index}": {"type": "string"}}}


def closed(index: int) -> Schema:
    return {**own_keys(index), "required": ["kind"], "additionalProperties": False}


def banned_multiples(count: int) -> Made:
    banned = {"anyOf": [{"multipleOf": prime} for prime in PRIMES[:count]]}
    return schema({"type": "array", "items": {"type": "integer", "not": banned}}, [251 * 257] * 9)


IGNORING = 'start: "\\"" CHAR~1..{} "\\""\nCHAR: /[^"\\s]/\n%import common.WS\n%ignore WS'
KINDS = [
    Kind("A counted class in a regex", 200, lambda n: Made("regex", f".{{1,{n}}}", prose(n))),
    Kind("The same in GBNF", 200, lambda n: Made("gbnf", f"root ::= [^;]{{1,{n}}}", prose(n))),
    Kind(
        "The same with `%ignore`", 200, lambda n: Made("lark", IGNORING.format(n), f'"{prose(n)}')
    ),
    Kind("`max_chars`", 200, lambda n: tag(bounded_text(n), f"<think>{prose(n)}</think>")),
    Kind("Bounded texts in a row", 3, texts_in_a_row),
    Kind(
        "A bounded text under `star`",
        100,
        lambda n: tag({"type": "star", "content": bounded_text(n)}, f"<think>{prose(n)}</think>"),
    ),
    Kind("Recursive rules over characters", 10, recursive_rules),
    Kind("Look-ahead beside a length", 200, lambda n: string(n, pattern="^(?!.*https?://).*$")),
    Kind("`not` beside a length", 200, lambda n: string(n, **{"not": {"pattern": "TODO|N/A"}})),
    Kind("Key patterns that overlap", 60, key_patterns),
    Kind("`oneOf` of tags", 250, tagged(tag_alone, required=["kind"])),
    Kind("The same, with the tag optional", 250, tagged(tag_alone)),
    Kind("`oneOf` of closed objects", 250, tagged(closed)),
    # Until the tag is read, each branch takes the others' keys for undeclared ones, and stays open.
    Kind("`oneOf` of open objects", 250, tagged(own_keys, required=["kind"]), MOST_RATIO),
    Kind(
        "The same, with `unevaluatedProperties`",
        250,
        tagged(own_keys, required=["kind"], unevaluatedProperties=False),
    ),
    Kind("`multipleOf` under `not`", 4, banned_multiples),
]


def ratios(usual: Timing, large: Timing) -> tuple[float, float, float]:
    """Those of the first mask, the grammar's memory and the mean step."""
    return (
        large.first_mask_ms / usual.first_mask_ms,
        large.grammar_bytes / usual.grammar_bytes,
        large.mean_step_ms() / usual.mean_step_ms(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vocab", type=Path)
    bench, failed = Bench(parser.parse_args().vocab, most_tokens=None), []
    warnings.simplefilter("ignore", GlrMaskWarning)

    print("| Kind | Usual size | First mask, ms | Grammar, KiB | Mean step, ms | Worst step, ms |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name, size, make, most_step_ratio in KINDS:
        made = make(size), make(GROWTH * size)
        usual, large = (bench.time_cold(Case(name, name, *it[:2], [it.text])) for it in made)
        if outcomes := {usual.outcome, large.outcome} - {"decoded"}:
            print(f"| {name} | {size} | {', '.join(outcomes)} | | | |")
            failed.append(name)
            continue
        figures = [
            f"{usual.first_mask_ms:.1f} to {large.first_mask_ms:.1f}",
            f"{usual.grammar_bytes >> 10} to {large.grammar_bytes >> 10}",
            f"{usual.mean_step_ms():.2f} to {large.mean_step_ms():.2f}",
            f"{usual.worst_step_ms:.1f} to {large.worst_step_ms:.1f}",
        ]
        print(f"| {name} | {size} | {' | '.join(figures)} |")
        first_mask, memory, step = ratios(usual, large)
        has_slow_steps = step > most_step_ratio and large.mean_step_ms() > QUICK_STEP_MS
        if max(first_mask, memory) > MOST_RATIO or has_slow_steps:
            failed.append(name)
    if failed:
        sys.exit(f"These grow too fast: {'; '.join(failed)}.")


if __name__ == "__main__":
    main()
