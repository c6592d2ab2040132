"""What is known about a node from the nodes around it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, Protocol, TypeAlias

from .shapes import Schema

Node: TypeAlias = Mapping[str, Any]
Check: TypeAlias = tuple[str, Any]

BOUNDS = frozenset({"gt", "ge", "lt", "le"})
LENGTHS = frozenset({"min_length", "max_length"})


class Use(Enum):
    """Python merges equal set items and equal keys, so there each value gets only one spelling."""

    VALUE = auto()
    ITEM = auto()
    """In an item of a set, at any depth."""
    KEY = auto()
    """A key of a dictionary, which JSON writes as a string."""


class Unfollowable(TypeError):
    """No schema can be made whose instances the type is sure to accept."""

    def __init__(self, place: "Place", reason: str) -> None:
        super().__init__(f"{place.path} cannot be a schema: {reason}")
        self.path = place.path


class NotJson(Unfollowable):
    """The type accepts no JSON at all, so a union or an optional field loses nothing without it."""


class Undescribed(Unfollowable):
    """Only code knows what the type accepts, unless its author declares a JSON Schema."""

    def __init__(self, place: "Place", reason: str) -> None:
        super().__init__(place, f"{reason}. Say what to write with pydantic.WithJsonSchema")


class Reading(Protocol):
    nodes: dict[str, Node]
    """The nodes that others refer to, by reference."""
    definitions: dict[str, Schema]
    """The `$defs` of the schema being made."""

    def read(self, node: Node, place: "Place") -> Schema: ...

    def define(self, name: str, schema: Schema) -> Schema: ...


@dataclass(frozen=True, slots=True)
class Place:
    reader: Reading
    path: str
    """Such as `Order.lines[].price`, for errors."""
    config: Mapping[str, Any]
    use: Use = Use.VALUE
    is_hashed: bool = False
    checks: tuple[Check, ...] = ()
    """Constraints that Pydantic applies to the node's result, as it does around a union."""
    is_converted: bool = False
    """Whether code comes between the node and `checks`, which may so be meant for another type."""
    tags: frozenset[str | None] = frozenset()
    """The keys by which unions around the node choose it. `None` stands for a function."""

    def read(self, node: Node) -> Schema:
        return self.reader.read(node, self)

    def resolved(self, node: Node) -> Node:
        return self.reader.nodes[node["schema_ref"]] if node["type"] == "definition-ref" else node

    def but(self, **changes: Any) -> "Place":
        return replace(self, **changes)

    def inside(self, step: str) -> "Place":
        """The place of an item, a key or a field."""
        return Place(self.reader, self.path + step, self.config, self.use, self.is_hashed)

    def checking(self, *checks: Check) -> "Place":
        return self.but(checks=self.checks + checks)

    @property
    def is_distinct(self) -> bool:
        return self.use is not Use.VALUE

    def is_strict(self, node: Node) -> bool:
        return bool(node.get("strict", self.config.get("strict")))

    def constraints(self, node: Node, name: str) -> list[Any]:
        """Every value that the node and the checks give for one constraint."""
        own = [] if node.get(name) is None else [node[name]]
        return own + [value for check, value in self.checks if check == name]

    def lengths(self, node: Node) -> tuple[int, int | None]:
        return (
            max(self.constraints(node, "min_length"), default=0),
            min(self.constraints(node, "max_length"), default=None),
        )

    def length_keywords(self, node: Node, noun: str) -> Schema:
        """`noun` is `Length`, `Items` or `Properties`."""
        least, most = self.lengths(node)
        keywords = {f"min{noun}": least} if least else {}
        return keywords if most is None else keywords | {f"max{noun}": most}

    def admit_checks(self, known: frozenset[str]) -> None:
        for name, _ in self.checks:
            if name not in known and not self.is_converted:
                raise NotJson(self, f"the constraint {name} does not apply to its type")
