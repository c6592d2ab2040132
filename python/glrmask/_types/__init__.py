"""Turns a Python type into a JSON Schema whose every instance Pydantic accepts as that type.

Pydantic's own JSON Schema documents a type: it is looser than the validator in some places and
stricter in others. So this package reads the *core schema*, the tree of *nodes* from which the
validator is built. `reader` sends each node to the module for its kind.
"""

from typing import Any

from .adapter import adapter_of
from .declared import by_override
from .place import Place
from .reader import Reader
from .shapes import Schema, all_of


def schema_of(annotation: Any) -> Schema:
    adapter, reader = adapter_of(annotation), Reader()
    name = annotation.__name__ if isinstance(annotation, type) else "value"
    # The core schema holds the settings of each class, but not those given to an adapter.
    place = Place(reader, name, config=adapter._config or {})
    schema = all_of(place.read(adapter.core_schema), by_override(annotation, place))
    reader.finish()
    return {**schema, "$defs": reader.definitions} if reader.definitions else schema
