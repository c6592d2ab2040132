"""Sends each node to the function for its kind, and keeps the definitions that they share."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from . import (
    addresses,
    binary,
    choices,
    containers,
    declared,
    durations,
    embedded,
    numbers,
    objects,
    strings,
    times,
    unions,
    validators,
)
from .interval import RANGE_CHECKS
from .place import BOUNDS, LENGTHS, Node, NotJson, Place, Undescribed, Use
from .shapes import Schema, defined_name

_NO_CHECKS: frozenset[str] = frozenset()
# References are followed at once up to this depth, which keeps within Python's recursion limit.
_DEEPEST_REFERENCE = 16


class Reader:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.definitions: dict[str, Schema] = {}
        self._references: dict[object, Schema] = {}
        self._depth = 0
        self._put_off: list[tuple[Schema, Node, Place]] = []

    def read(self, node: Node, place: Place) -> Schema:
        if node["type"] == "definitions":
            self.nodes |= {it["ref"]: it for it in node["definitions"]}
            node = node["schema"]
        return declared.applied(node, place, self._read_own)

    def finish(self) -> None:
        """Reads the definitions that lay too deep."""
        while self._put_off:
            with suppress(NotJson):
                self._fill(*self._put_off.pop())

    def define(self, name: str, schema: Schema) -> Schema:
        """A reference to `schema`. Errors from compiling it will show `name` in their pointer."""
        words = ".".join(re.findall(r"\w+", name, re.ASCII))
        key = f"{words}-{len(self.definitions)}"
        self.definitions[key] = schema
        return {"$ref": f"#/$defs/{key}"}

    def _read_own(self, node: Node, place: Place) -> Schema:
        if node["type"] == "definition-ref":
            return self._refer(node["schema_ref"], place)
        kind = _KINDS.get(node["type"])
        if kind is None:
            raise Undescribed(place, f"Pydantic's schemas of type {node['type']!r} are not known")
        if place.use is Use.KEY and not kind.can_be_key:
            raise NotJson(place, "a key of a JSON object is a string")
        if kind.checks is not None:
            place.admit_checks(kind.checks)
        return kind.read(node, place)

    def _refer(self, reference: str, place: Place) -> Schema:
        """A node is read once for each kind of place that it is in."""
        node = self.nodes[reference]
        config = None if "config" in node else repr(place.config)
        key = (reference, config, place.use, place.is_hashed, repr(place.checks), place.tags)
        if key in self._references:
            return self._references[key]
        # The definition has its name before it is read, since it may refer to itself.
        name = reference.partition(":")[0].partition("[")[0].rpartition(".")[2]
        self._references[key] = pointer = self.define(name, {"not": {}})
        if self._depth == _DEEPEST_REFERENCE:
            self._put_off.append((pointer, node, place))
            return pointer
        try:
            schema = self._fill(pointer, node, place)
        except NotJson:
            del self._references[key]
            raise
        # Unions and sets look at a list of values, so that is not hidden behind a reference.
        if "enum" in schema:
            self._references[key] = schema
        return self._references[key]

    def _fill(self, pointer: Schema, node: Node, place: Place) -> Schema:
        self._depth += 1
        try:
            schema = self.definitions[defined_name(pointer)] = place.read(node)
        finally:
            self._depth -= 1
        return schema


def _within(key: str) -> Callable[[Node, Place], Schema]:
    return lambda node, place: place.read(node[key])


def _read_lax_or_strict(node: Node, place: Place) -> Schema:
    return place.read(node["strict_schema" if place.is_strict(node) else "lax_schema"])


def _read_any(node: Node, place: Place) -> Schema:
    return validators.read_unvalidated(node, place) or containers.read_any(node, place)


def _read_python_only(node: Node, place: Place) -> Schema:
    """But the `MISSING` sentinel may stand beside a type that JSON has."""
    if "schema" in node:
        return place.read(node["schema"])
    raise NotJson(place, "Pydantic cannot read its type from JSON")


class _Kind(NamedTuple):
    read: Callable[[Node, Place], Schema]
    checks: frozenset[str] | None = None
    """Those that it can apply, or `None` if it hands them on or sees to them itself."""
    can_be_key: bool = True


_KINDS = {
    "any": _Kind(_read_any),
    "none": _Kind(choices.read_none, _NO_CHECKS),
    "bool": _Kind(choices.read_bool, _NO_CHECKS),
    "literal": _Kind(choices.read_literal),
    "enum": _Kind(choices.read_enum),
    "int": _Kind(numbers.read_int, RANGE_CHECKS),
    "float": _Kind(numbers.read_float, RANGE_CHECKS),
    "decimal": _Kind(numbers.read_decimal, RANGE_CHECKS | {"max_digits", "decimal_places"}),
    "fraction": _Kind(numbers.read_fraction, RANGE_CHECKS),
    "complex": _Kind(numbers.read_complex, _NO_CHECKS),
    "str": _Kind(strings.read_str, strings.STRING_CHECKS),
    "bytes": _Kind(binary.read_bytes, LENGTHS),
    "uuid": _Kind(strings.read_uuid, _NO_CHECKS),
    "date": _Kind(times.read_date, BOUNDS),
    "time": _Kind(times.read_time, BOUNDS),
    "datetime": _Kind(times.read_datetime, BOUNDS),
    "timedelta": _Kind(durations.read_timedelta, RANGE_CHECKS),
    "json": _Kind(embedded.read_json),
    **dict.fromkeys(["url", "multi-host-url"], _Kind(addresses.read_url, LENGTHS)),
    **dict.fromkeys(["list", "deque", "generator"], _Kind(containers.read_list, LENGTHS, False)),
    **dict.fromkeys(["set", "frozenset"], _Kind(containers.read_set, LENGTHS, False)),
    **dict.fromkeys(
        ["dict", "frozendict", "ordered-dict", "counter"],
        _Kind(containers.read_dict, LENGTHS, False),
    ),
    "tuple": _Kind(containers.read_tuple, LENGTHS, False),
    **dict.fromkeys(["model", "dataclass"], _Kind(objects.read_class)),
    "model-fields": _Kind(objects.read_model_fields, _NO_CHECKS, False),
    "dataclass-args": _Kind(objects.read_dataclass_fields, _NO_CHECKS, False),
    "typed-dict": _Kind(objects.read_typed_dict, LENGTHS, False),
    "named-tuple": _Kind(objects.read_named_tuple, LENGTHS, False),
    "arguments": _Kind(objects.read_arguments, _NO_CHECKS, False),
    "nullable": _Kind(unions.read_nullable),
    "union": _Kind(unions.read_union),
    "tagged-union": _Kind(unions.read_tagged_union),
    "function-after": _Kind(validators.read_after),
    **dict.fromkeys(["function-before", "function-wrap"], _Kind(validators.read_before)),
    "function-plain": _Kind(validators.read_plain),
    "chain": _Kind(validators.read_chain),
    "lax-or-strict": _Kind(_read_lax_or_strict),
    "json-or-python": _Kind(_within("json_schema")),
    "call": _Kind(_within("arguments_schema")),
    **dict.fromkeys(
        [
            "default",
            "custom-error",
            "model-field",
            "dataclass-field",
            "typed-dict-field",
            "named-tuple-field",
        ],
        _Kind(_within("schema")),
    ),
    **dict.fromkeys(
        ["is-instance", "is-subclass", "callable", "ellipsis", "missing-sentinel"],
        _Kind(_read_python_only),
    ),
}
