"""Unions: plain, optional and discriminated."""

from collections.abc import Iterable

from . import declared
from .place import Node, NotJson, Place, Use
from .shapes import Schema, all_of, any_of, branches_of, defined_name, json_types

_BOOLEAN_KEYS = {"enum": ["true", "false"]}


def read_nullable(node: Node, place: Place) -> Schema:
    return _union([node["schema"], {"type": "none"}], place)


def read_union(node: Node, place: Place) -> Schema:
    choices = [it[0] if isinstance(it, tuple) else it for it in node["choices"]]
    schema = _union(choices, place)
    return _unshadowed(schema, place) if node.get("mode") == "left_to_right" else schema


def read_tagged_union(node: Node, place: Place) -> Schema:
    """The tag must be written even if its field has a default, since it is read first."""
    discriminator = node["discriminator"]
    tags: set[str | None]
    if callable(discriminator):
        tags = {None}
    elif isinstance(discriminator, str):
        tags = {discriminator}
    else:
        tags = {path[0] if isinstance(path, list) else path for path in discriminator}
    # A choice with several tags is listed under each.
    choices = {id(choice): choice for choice in node["choices"].values()}
    return _union(choices.values(), place.but(tags=place.tags | tags))


def _union(choices: Iterable[Node], place: Place) -> Schema:
    choices = list(choices)
    branches, errors = [], []
    for choice in [it for it in choices if not declared.is_skipped(it)] or choices:
        try:
            branches.append(place.read(choice))
        except NotJson as error:
            errors.append(error)
    if not branches:
        raise errors[0]
    schema = any_of(*branches)
    return _without_booleans_beside_numbers(schema, place) if place.is_distinct else schema


def _without_booleans_beside_numbers(schema: Schema, place: Place) -> Schema:
    """To Python, `True` is 1 and `False` is 0."""

    def may_be_either(branch: Schema) -> bool:
        if "enum" in branch:
            return any(value in (0, 1, "0", "1") for value in branch["enum"])
        return place.use is Use.KEY or "number" in json_types(branch)

    others = [
        branch
        for branch in branches_of(schema)
        if branch != _BOOLEAN_KEYS and json_types(branch) != {"boolean"}
    ]
    return any_of(*others) if any(map(may_be_either, others)) else schema


def _unshadowed(schema: Schema, place: Place) -> Schema:
    """Less the objects that an earlier choice would take first, and drop some keys of."""
    branches: list[Schema] = []
    earlier: list[Schema] = []
    for branch in branches_of(schema):
        own = place.reader.definitions.get(defined_name(branch), branch)
        keys = own.get("properties", ())
        for shadow in earlier:
            if lost := [key for key in keys if key not in shadow["properties"]]:
                loses_a_key = any_of(*({"required": [key]} for key in lost))
                branch = all_of(branch, {"not": all_of(shadow, loses_a_key)})
        branches.append(branch)
        if own.get("additionalProperties") is False:
            earlier.append({"properties": own["properties"], "required": own.get("required", [])})
    return any_of(*branches)
