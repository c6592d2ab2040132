"""Types with a list of values: `None`, `bool`, `Literal` and enums."""

import enum
import json
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, core_schema

from .place import Node, NotJson, Place, Use
from .shapes import Schema, any_of

# The combinations of a flag's members are listed, so they stop at about this many.
_MOST_FLAG_VALUES = 1024

_PASSES: dict[str, Callable[[Any, Any], object]] = {
    "gt": operator.gt,
    "ge": operator.ge,
    "lt": operator.lt,
    "le": operator.le,
    "multiple_of": lambda value, step: value % step == 0,
    "min_length": lambda value, length: len(value) >= length,
    "max_length": lambda value, length: len(value) <= length,
    "pattern": lambda value, pattern: re.search(pattern, value),
}


def read_none(_: Node, place: Place) -> Schema:
    if place.use is Use.KEY:
        raise NotJson(place, "Pydantic reads no key as None")
    return {"type": "null"}


def read_bool(_: Node, place: Place) -> Schema:
    return {"enum": ["true", "false"]} if place.use is Use.KEY else {"type": "boolean"}


def read_literal(node: Node, place: Place) -> Schema:
    return _listed(node, node["expected"], place)


def read_enum(node: Node, place: Place) -> Schema:
    if issubclass(node["cls"], enum.Flag):
        return _listed(node, _combinations(node["members"]), place)
    return _listed(node, node["members"], place)


def _combinations(flags: list[enum.Flag]) -> list[int]:
    values = {0}
    for flag in flags:
        is_full = len(values) >= _MOST_FLAG_VALUES
        values |= {flag.value} if is_full else {value | flag.value for value in values}
    return sorted(values)


def _listed(node: Node, members: list[Any], place: Place) -> Schema:
    values = [it.value if isinstance(it, enum.Enum) else it for it in members]
    is_plain = node["type"] == "enum" or all(type(it) is str for it in members)
    if not is_plain or place.checks or not all(type(it) is str for it in values):
        values = _accepted(node, values, place)
    if not values:
        raise NotJson(place, "Pydantic reads none of its values from JSON")
    # Without its type, an integer could be written as `1.0`, which strict validation refuses.
    integers = [it for it in values if type(it) is int]
    others = [it for it in values if type(it) is not int]
    branches: list[Schema] = [{"type": "integer", "enum": integers}] if integers else []
    return any_of(*branches, *([{"enum": others}] if others else []))


def _accepted(node: Node, values: list[Any], place: Place) -> list[Any]:
    """Which values JSON can give depends on many things, so Pydantic is asked about each."""
    schema: Any = {key: value for key, value in node.items() if key != "ref"}
    is_key = place.use is Use.KEY
    config = core_schema.CoreConfig(strict=place.is_strict(node))
    validator = SchemaValidator(core_schema.dict_schema(schema) if is_key else schema, config)
    accepted, results = [], []
    for value in filter(_is_json, values):
        if is_key and not isinstance(value, str):
            value = json.dumps(value)
        try:
            result = validator.validate_json(json.dumps({value: None} if is_key else value))
        except ValidationError:
            continue
        result = next(iter(result)) if is_key else result
        if _passes_checks(result, place) and not (place.is_distinct and result in results):
            accepted.append(value)
            results.append(result)
    return accepted


def _is_json(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_json, value))
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_json(item) for key, item in value.items())
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, str | int | None)


def _passes_checks(value: Any, place: Place) -> bool:
    try:
        return all(_PASSES[name](value, it) for name, it in place.checks if name in _PASSES)
    except TypeError:
        return place.is_converted
