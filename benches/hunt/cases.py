"""Makes a case from a seed: a source in some format, and a plausible text that it should accept."""

import json
from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple, TypeVar

import grammars
import patterns
import schemas
import tags
from tree import Node, Notation, Rules, sample, spell


class Case(NamedTuple):
    id: str
    # The format and the idiom. Cases of one kind tend to be slow for one cause.
    kind: str
    format: str
    source: str
    texts: list[str]


class Made(NamedTuple):
    format: str
    source: str
    text: str


T = TypeVar("T")
Idioms = list[Callable[[Random], T]]
Pattern = Callable[[Random], Node]


def _regex(idiom: Pattern, random: Random) -> Made:
    pattern = idiom(random)
    flags = "(?i)" if random.random() < 0.1 else ""
    return Made("regex", flags + spell(pattern, "regex"), sample(pattern, random))


def _grammar(idiom: Callable[[Random], Rules], random: Random) -> Made:
    notations: list[Notation] = ["gbnf", "ebnf", "lark"]
    rules, notation = idiom(random), random.choice(notations)
    source = grammars.write(rules, notation, random)
    return Made(notation, source, sample(grammars.ROOT, random, rules))


def _pattern_in_a_grammar(idiom: Pattern, random: Random) -> Made:
    return _grammar(partial(grammars.around, idiom(random)), random)


def _schema(idiom: Callable[[Random], schemas.Typed], random: Random) -> Made:
    schema, value = schemas.nested(idiom(random), random)
    return Made("json_schema", json.dumps(schema), json.dumps(value, ensure_ascii=False))


def _pattern_in_a_schema(idiom: Pattern, random: Random, *, has_length: bool) -> Made:
    return _schema(partial(schemas.matching, idiom(random), has_length=has_length), random)


def _tag(idiom: Callable[[Random], tags.Part], random: Random) -> Made:
    format, text = idiom(random)
    return Made("structural_tag", json.dumps({"type": "structural_tag", "format": format}), text)


def _kinds(
    family: str, make: Callable[[Callable[[Random], T], Random], Made], idioms: Idioms[T]
) -> dict[str, Callable[[Random], Made]]:
    return {f"{family}: {it.__name__.replace('_', ' ')}": partial(make, it) for it in idioms}


KINDS = {
    **_kinds("regex", _regex, patterns.IDIOMS),
    **_kinds("grammar", _pattern_in_a_grammar, patterns.IDIOMS),
    **_kinds("grammar", _grammar, grammars.IDIOMS),
    **_kinds("pattern", partial(_pattern_in_a_schema, has_length=False), patterns.IDIOMS),
    **_kinds("pattern and length", partial(_pattern_in_a_schema, has_length=True), patterns.IDIOMS),
    **_kinds("schema", _schema, schemas.IDIOMS),
    **_kinds("tag", _tag, tags.IDIOMS),
}


def generate(kind: str, seed: int) -> Case:
    """The case depends on nothing else, so adding a kind leaves the others as they were."""
    id = f"{kind} {seed}"
    format, source, text = KINDS[kind](Random(id))
    return Case(id, kind, format, source, [text])
