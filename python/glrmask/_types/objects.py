"""Types with named fields: models, dataclasses, `TypedDict`, `NamedTuple` and functions."""

import math
from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple, TypeAlias, cast

from pydantic_core import SchemaValidator, ValidationError

from . import declared
from .containers import fixed_array, read_keys, refuse_if_hashed
from .place import Node, NotJson, Place, Unfollowable
from .shapes import Schema, all_of, any_of

# The keys and indexes that lead to a field's value. Only an `AliasPath` has more than one.
_Path: TypeAlias = tuple[str | int, ...]

# Each way to choose among the fields' names is an object of its own.
_MOST_NAMINGS = 8


class _Field(NamedTuple):
    paths: list[_Path]
    """Where Pydantic looks for it, in order. It reads only the first that it finds."""
    schema: Schema
    is_required: bool


def read_class(node: Node, place: Place) -> Schema:
    """A model or a dataclass. Its fields, or its root value, are in the node within."""
    cls = node["cls"]
    if cls.__hash__ is None:
        refuse_if_hashed(place, "class that is not frozen")
    is_hashed = place.is_hashed and _hashes_its_fields(cls)
    return place.but(config=node.get("config", {}), is_hashed=is_hashed).read(node["schema"])


def _hashes_its_fields(cls: type) -> bool:
    """Whether Pydantic or `dataclasses` wrote its hash function."""
    code = getattr(cls.__hash__, "__code__", None)
    return code is not None and (code.co_name == "hash_func" or code.co_filename == "<string>")


def read_model_fields(node: Node, place: Place) -> Schema:
    return _object(node, node["fields"].items(), place)


def read_dataclass_fields(node: Node, place: Place) -> Schema:
    return _object(node, ((field["name"], field) for field in node["fields"]), place)


def read_typed_dict(node: Node, place: Place) -> Schema:
    refuse_if_hashed(place, "dictionary")
    return _object(node, node["fields"].items(), place.but(config=node.get("config", {})))


def read_named_tuple(node: Node, place: Place) -> Schema:
    by_position = all_of(_by_position(node["fields"], place), place.length_keywords({}, "Items"))
    if place.is_distinct or place.checks:
        return by_position
    named = ((field["name"], field) for field in node["fields"])
    return any_of(by_position, _object({"extra_behavior": "forbid"}, named, place))


def read_arguments(node: Node, place: Place) -> Schema:
    """The parameters of a function: by name, unless one has only a position."""
    parameters = [{"type": "named-tuple-field", **it} for it in node["arguments_schema"]]
    if any(it.get("mode") == "positional_only" for it in parameters):
        if any(it.get("mode") == "keyword_only" and not _has_default(it) for it in parameters):
            raise NotJson(place, "it needs arguments both by position and by name")
        return _by_position([it for it in parameters if it.get("mode") != "keyword_only"], place)
    named = [(it["name"], {**it, "validation_alias": it.get("alias")}) for it in parameters]
    rest = node.get("var_kwargs_schema")
    if rest is not None and node.get("var_kwargs_mode") == "unpacked-typed-dict":
        rest = place.resolved(rest)
        return _object(rest, [*named, *rest["fields"].items()], place)
    extras = {"extra_behavior": "forbid" if rest is None else "allow", "extras_schema": rest}
    return _object(extras, named, place)


def _by_position(fields: list[Node], place: Place) -> Schema:
    items = [place.inside(f".{field['name']}").read(field) for field in fields]
    required = [it for it in fields if place.is_distinct or not _has_default(it)]
    return fixed_array(items, len(required))


def _object(node: Node, named: Iterable[tuple[str, Node]], place: Place) -> Schema:
    fields, names = [], set()
    for name, field_node in named:
        paths = _paths(name, field_node, place)
        names |= {name, *(str(path[0]) for path in paths)}
        if field := _field(name, field_node, paths, place):
            fields.append(field)

    namings = _namings(fields, place)
    if len(namings) > 1:
        fields = [field._replace(schema=_shared(field, place)) for field in fields]
    objects = [
        _nested(
            [field._replace(paths=[it]) for field, it in zip(fields, naming, strict=True)], place
        )
        for naming in namings
    ]
    if node.get("extra_behavior", place.config.get("extra_fields_behavior")) == "allow":
        objects = [_with_extras(it, node, names, place) for it in objects]
    return all_of(any_of(*objects), place.length_keywords({}, "Properties"))


def _paths(name: str, field: Node, place: Place) -> list[_Path]:
    alias = field.get("validation_alias")
    if alias is None or place.config.get("validate_by_alias") is False:
        return [(name,)]
    if isinstance(alias, str):
        alias = [alias]
    paths = [tuple(it) for it in alias] if isinstance(alias[0], list) else [tuple(alias)]
    by_name = [(name,)] if place.config.get("validate_by_name") else []
    return list(dict.fromkeys(paths + by_name))


def _field(name: str, node: Node, paths: list[_Path], place: Place) -> _Field | None:
    """`None` if the field is not to be written."""
    if node.get("init") is False:
        return None
    has_default = _has_default(node) and not _refuses_default(node["schema"], place)
    is_required = (node.get("required", True) and not has_default) or _is_tag(name, node, place)
    if not is_required and declared.is_skipped(node["schema"]):
        return None
    try:
        schema = place.inside(f".{name}").read(node)
    except NotJson:
        if is_required or place.is_hashed:
            raise
        return None
    # An item that leaves a field out equals one that gives the default.
    return _Field(paths, schema, is_required or (has_default and place.is_distinct))


def _has_default(field: Node) -> bool:
    node = field["schema"]
    return node["type"] == "default" and ("default" in node or "default_factory" in node)


def _refuses_default(node: Node, place: Place) -> bool:
    """Whether the default is validated and fails. Types that may run code are not tried."""
    if "default" not in node or not node.get(
        "validate_default", place.config.get("validate_default")
    ):
        return False
    if node["schema"]["type"] not in ("str", "int", "float", "decimal", "bool", "literal"):
        return False
    try:
        SchemaValidator(node["schema"], cast(Any, place.config)).validate_python(node["default"])
    except ValidationError:
        return True
    return False


def _is_tag(name: str, field: Node, place: Place) -> bool:
    """Whether a union chooses by this field. A function most likely looks at the literal ones."""
    if None in place.tags:
        node = field["schema"]
        if (node["schema"] if node["type"] == "default" else node)["type"] == "literal":
            return True
    return name in place.tags


def _namings(fields: list[_Field], place: Place) -> list[tuple[_Path, ...]]:
    """The ways to choose one path for each field. If they are many, all take their nth."""
    first = tuple(field.paths[0] for field in fields)
    count = math.prod(len(field.paths) for field in fields)
    if count == 1 or place.is_distinct:
        return [first]
    # A key that another field looks at too would give that field a value.
    choices = []
    for field in fields:
        taken = {path[0] for other in fields if other is not field for path in other.paths}
        is_free = (path for path in field.paths[1:] if len(path) > 1 or path[0] not in taken)
        choices.append([field.paths[0], *is_free])
    if count <= _MOST_NAMINGS:
        return list(product(*choices))
    ranks = range(max(map(len, choices)))
    return [tuple(paths[min(rank, len(paths) - 1)] for paths in choices) for rank in ranks]


def _shared(field: _Field, place: Place) -> Schema:
    """A reference, so that nested models do not multiply their namings."""
    return place.reader.define(f"{place.path}.{field.paths[0][0]}", field.schema)


def _nested(fields: list[_Field], place: Place) -> Schema:
    """The object or array that holds each field at its one path, and nothing else."""
    by_step: dict[Any, list[_Field]] = {}
    for field in fields:
        step, *rest = field.paths[0]
        by_step.setdefault(step, []).append(field._replace(paths=[tuple(rest)]))
    members = {step: _member(inner, place) for step, inner in by_step.items()}
    required = [step for step, inner in by_step.items() if any(it.is_required for it in inner)]
    if all(isinstance(step, str) for step in members):
        schema = {"type": "object", "properties": members, "additionalProperties": False}
        return schema | ({"required": required} if required else {})
    if not all(isinstance(step, int) for step in members):
        raise Unfollowable(place, "its aliases read one value both as a list and as an object")
    from_end = max(-min(members), 0)
    length = max(max(members) + 1, 0) + from_end
    items = [members.get(index, members.get(index - length, {})) for index in range(length)]
    return fixed_array(items, length if from_end else max(required, default=min(members)) + 1)


def _member(fields: list[_Field], place: Place) -> Schema:
    here = [field.schema for field in fields if not field.paths[0]]
    deeper = [field for field in fields if field.paths[0]]
    if not deeper:
        return all_of(*here)
    # Pydantic takes an empty one, in which it finds no field, for an extra key.
    holder = _nested(deeper, place)
    if holder["type"] == "object":
        return all_of(*here, holder if "required" in holder else holder | {"minProperties": 1})
    return all_of(*here, holder)


def _with_extras(schema: Schema, node: Node, names: set[str], place: Place) -> Schema:
    """An extra key cannot be another name of a field: it would be lost, or hide the field."""
    own = schema["properties"]
    values = place.inside("[]").read(node.get("extras_schema") or {"type": "any"})
    others = {name: False for name in sorted(names) if name not in own}
    schema = schema | {"properties": own | others, "additionalProperties": values or True}
    if "extras_keys_schema" in node and (keys := read_keys(node["extras_keys_schema"], place)):
        schema["propertyNames"] = any_of({"enum": list(own)}, keys) if own else keys
    return schema
