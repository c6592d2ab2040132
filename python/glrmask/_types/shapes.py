"""Ways to build and to inspect a JSON Schema. None changes a schema that it is given."""

from collections.abc import Iterable
from typing import Any, TypeAlias

Schema: TypeAlias = dict[str, Any]

_JSON_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


class Verbatim(str):
    """An anchored pattern whose words JSON writes without escapes, so they can be in other text."""

    @property
    def unanchored(self) -> str:
        return self[1:-1]


def text(pattern: str) -> Schema:
    """The strings that `pattern` matches from end to end."""
    return {"type": "string", "pattern": f"^(?:{pattern})$"}


def verbatim_text(pattern: str) -> Schema:
    """`text`, for a pattern that matches no quote, backslash or control character."""
    return {"type": "string", "pattern": Verbatim(f"^(?:{pattern})$")}


def either(patterns: Iterable[str]) -> str:
    """A pattern for the words of any of `patterns`. With none, it matches nothing."""
    distinct = list(dict.fromkeys(patterns))
    return f"(?:{'|'.join(distinct)})" if distinct else "[]"


def any_of(*schemas: Schema) -> Schema:
    branches: list[Schema] = []
    for schema in schemas:
        branches += [branch for branch in branches_of(schema) if branch not in branches]
    if not branches:
        return {"not": {}}
    return branches[0] if len(branches) == 1 else {"anyOf": branches}


def branches_of(schema: Schema) -> list[Schema]:
    return schema["anyOf"] if schema.keys() == {"anyOf"} else [schema]


def all_of(first: Schema, *others: Schema) -> Schema:
    for other in others:
        rest = {key: value for key, value in other.items() if (key, value) not in first.items()}
        if not rest:
            continue
        if first.keys().isdisjoint(rest) and _stands_alone(other):
            first = first | rest
        else:
            first = first | {"allOf": [*first.get("allOf", ()), other]}
    return first


def _stands_alone(schema: Schema) -> bool:
    """Whether its keywords mean the same beside any others, as `properties` and `items` do not."""
    return schema.keys() <= {"type", "pattern", "format", "minLength", "maxLength", "enum"}


def defined_name(reference: Schema) -> str:
    """The key in `$defs` that a schema refers to. It is empty if there is no `$ref`."""
    return str(reference.get("$ref", "")).removeprefix("#/$defs/")


def json_types(schema: Schema) -> set[str]:
    """The types that an instance may have, and perhaps more. An integer counts as a number."""
    if "type" in schema:
        names = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
        return {"number" if name == "integer" else name for name in names}
    if "enum" in schema:
        return {_JSON_TYPES.get(type(value), "string") for value in schema["enum"]}
    if "anyOf" in schema:
        return {name for branch in schema["anyOf"] for name in json_types(branch)}
    return set(_JSON_TYPES.values())
