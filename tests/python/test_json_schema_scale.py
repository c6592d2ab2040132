"""Schemas with many branches compile within a limit on work that is linear in their number."""

import json
from collections.abc import Callable
from typing import Any

import pytest
from glrmask import GlrMaskError, Grammar, Limits
from support import BYTE_VOCAB, matches

BRANCHES = 1200
WORK_PER_BRANCH = 1500
INTEGER = {"type": "integer"}

Schema = dict[str, Any]


def each(branch: Callable[[int], Schema]) -> list[Schema]:
    return [branch(index) for index in range(BRANCHES)]


def tagged(tag: Any, **members: Schema) -> Schema:
    return {"properties": {"op": {"const": tag}, **members}}


def record(key: str) -> Schema:
    return {"properties": {key: INTEGER}, "required": [key]}


def with_tag(**keywords: Any) -> Schema:
    return {"type": "object", "required": ["op"], **keywords}


ALL_TAGS = {"op": {"enum": list(range(BRANCHES))}}
CASES = {
    "integer tags": (with_tag(oneOf=each(tagged)), {"op": 7}, {"op": -1}),
    "array tags": (with_tag(oneOf=each(lambda i: tagged([i]))), {"op": [7]}, {"op": []}),
    "required inside": (
        {"oneOf": each(lambda i: with_tag(**tagged(f"t{i}", value={"maximum": i % 9})))},
        {"op": "t7", "value": 7},
        {"op": "t7", "value": 8},
    ),
    "listed outside too": (
        with_tag(properties=ALL_TAGS, oneOf=each(lambda i: tagged(i, **{f"k{i}": INTEGER}))),
        {"op": 7, "k8": None},
        {"op": 7, "k7": None},
    ),
    "no unevaluated keys": (
        with_tag(
            oneOf=each(lambda i: tagged(i, **{f"k{i}": INTEGER})), unevaluatedProperties=False
        ),
        {"op": 7, "k7": 1},
        {"op": 7, "k8": 1},
    ),
    "references and a discriminator": (
        {
            "$defs": {f"d{i}": tagged(f"t{i}", value=INTEGER) for i in range(BRANCHES)},
            "oneOf": each(lambda i: {"$ref": f"#/$defs/d{i}"}),
            "discriminator": {"propertyName": "op"},
        },
        {"op": "t7", "value": 1},
        {"value": 1},
    ),
    "tagged by their key": (
        {"oneOf": each(lambda i: record(f"k{i}") | {"additionalProperties": False})},
        {"k7": 1},
        {"k7": 1, "k8": 1},
    ),
    "tuples": (
        {"oneOf": each(lambda i: {"prefixItems": [{"const": i}, INTEGER], "minItems": 2})},
        [7, 1],
        [7],
    ),
    "constants and a type": ({"oneOf": [*each(lambda i: {"const": i}), INTEGER]}, -1, 7),
    "ranges": ({"oneOf": each(lambda i: {"minimum": 2 * i, "maximum": 2 * i + 2})}, 7, 8),
    "conditionals": (
        with_tag(
            properties=ALL_TAGS, allOf=each(lambda i: {"if": tagged(i), "then": record(f"k{i}")})
        ),
        {"k8": None, "k7": 1, "op": 7},
        {"op": 7, "k8": 1},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_work_is_linear_in_the_branches(name: str) -> None:
    schema, valid, invalid = CASES[name]
    limits = Limits(compile_work=BRANCHES * WORK_PER_BRANCH)
    constraint = Grammar.from_json_schema(schema).compile(BYTE_VOCAB, limits=limits)
    assert matches(constraint, json.dumps(valid))
    assert not matches(constraint, json.dumps(invalid))


def test_looking_for_tags_hides_no_mistake() -> None:
    mistaken = {"type": "object", "properties": {"city": "string"}, "required": ["city"]}
    closed = {"city": "string", "required": ["city"], "additionalProperties": False}
    for member in (mistaken, {"allOf": [closed]}, {"$ref": "#/nowhere", "type": "string"}):
        branches = [with_tag(**tagged(index)) for index in range(10)]
        branches[0]["properties"]["value"] = member
        with pytest.raises(GlrMaskError) as caught:
            Grammar.from_json_schema({"oneOf": branches}).compile(BYTE_VOCAB)
        assert caught.value.kind == "invalid_grammar"
