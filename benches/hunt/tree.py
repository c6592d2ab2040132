"""One syntax tree for patterns and rules. It can be written in each notation, and gives texts."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Literal

from prose import stretch

Notation = Literal["regex", "gbnf", "ebnf", "lark"]

# Past this depth of rules, a text takes the shortest way out.
DEEPEST = 7


@dataclass(frozen=True)
class Chars:
    """One character. `listed` spells it, or its ASCII part, for notations without shorthands."""

    regex: str
    listed: str
    # How many of them an unbounded run usually has.
    usual: int


@dataclass(frozen=True)
class Choice:
    """The first option must lead out of any recursion."""

    options: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    body: "Node"
    least: int
    most: int | None


@dataclass(frozen=True)
class Rule:
    name: str


# A string stands for itself, and a tuple for its parts in a row.
Node = str | tuple["Node", ...] | Chars | Choice | Repeat | Rule
Rules = Mapping[str, Node]


def pick(random: Random, *nodes: Node) -> Node:
    """One of them now, where `either` leaves the choice to the text."""
    return random.choice(nodes)


def either(*options: Node) -> Node:
    return Choice(options)


def optional(*parts: Node) -> Node:
    return Repeat(parts, 0, 1)


def star(*parts: Node) -> Node:
    return Repeat(parts[0] if len(parts) == 1 else parts, 0, None)


def plus(*parts: Node) -> Node:
    return Repeat(parts[0] if len(parts) == 1 else parts, 1, None)


def separated(item: Node, separator: Node) -> Node:
    return item, star(separator, item)


def spell(node: Node, notation: Notation) -> str:
    match node:
        case str() if notation == "regex":
            return re.sub(r"[][\\.*+?(){}|^$/]", r"\\\g<0>", node).replace("\n", r"\n")
        case str():
            return json.dumps(node)
        case tuple():
            return ("" if notation == "regex" else " ").join(spell(it, notation) for it in node)
        case Chars():
            return {"regex": node.regex, "lark": f"/{node.regex}/"}.get(notation, node.listed)
        case Choice():
            bar = "|" if notation == "regex" else " | "
            return f"({bar.join(spell(it, notation) for it in node.options)})"
        case Repeat():
            body = spell(node.body, notation)
            is_atom = isinstance(node.body, Chars | Choice | Rule)
            return (body if is_atom else f"({body})") + _suffix(node, notation)
        case Rule():
            return node.name


def _suffix(repeat: Repeat, notation: Notation) -> str:
    least, most = repeat.least, repeat.most
    signs = {(0, 1): "?", (0, None): "*", (1, None): "+"}
    if (least, most) in signs:
        return signs[least, most]
    return f"~{least}..{most}" if notation == "lark" else f"{{{least},{most}}}"


def sample(node: Node, random: Random, rules: Rules | None = None, depth: int = 0) -> str:
    """A text that `node` matches. Counts tend to run up to their bounds, where steps cost most."""
    match node:
        case str():
            return node
        case tuple():
            return "".join(sample(it, random, rules, depth) for it in node)
        case Chars():
            return stretch(random, 1, node.listed)
        case Choice():
            option = node.options[0] if depth > DEEPEST else random.choice(node.options)
            return sample(option, random, rules, depth)
        case Repeat(body=Chars() as chars):
            return stretch(random, _count(node, chars.usual, random), chars.listed)
        case Repeat():
            count = node.least if depth > DEEPEST else _count(node, 1 if depth > 2 else 4, random)
            return "".join(sample(node.body, random, rules, depth) for _ in range(count))
        case Rule():
            return sample((rules or {})[node.name], random, rules, depth + 1)


def _count(repeat: Repeat, usual: int, random: Random) -> int:
    if repeat.most is None:
        return max(repeat.least, random.randint(usual // 2, usual * 2))
    return random.randint(max(repeat.least, repeat.most * 3 // 4), repeat.most)
