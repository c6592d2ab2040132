"""Turns a Python type into a JSON Schema whose every instance Pydantic accepts as that type.

Pydantic's own JSON Schema documents a type: it is looser than the validator in some places and
stricter in others. So this package reads the *core schema*, the tree of *nodes* from which the
validator is built. `reader` sends each node to the module for its kind.
"""

from typing import Any

try:
    from pydantic import BaseModel, PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter
except ImportError as error:
    raise ImportError(
        "a type can be a schema only with Pydantic 2: pip install pydantic"
    ) from error

from . import declared
from .place import Place
from .reader import Reader
from .shapes import Schema, all_of


def schema_of(annotation: Any) -> Schema:
    """`annotation` is a type, a `TypeAdapter`, or an instance of a model."""
    if isinstance(annotation, BaseModel):
        annotation = type(annotation)
    adapter = _adapter(annotation)
    reader = Reader()
    name = annotation.__name__ if isinstance(annotation, type) else "the type"
    # The core schema holds the settings of each class, but not those given to an adapter.
    place = Place(reader, name, config=adapter._config or {})
    schema = all_of(place.read(adapter.core_schema), declared.by_override(annotation, place))
    return {**schema, "$defs": reader.definitions} if reader.definitions else schema


def _adapter(annotation: Any) -> TypeAdapter[Any]:
    try:
        adapter = annotation if isinstance(annotation, TypeAdapter) else TypeAdapter(annotation)
        if not adapter.pydantic_complete:
            adapter.rebuild()
    except (PydanticUserError, PydanticUndefinedAnnotation) as error:
        raise TypeError(f"a schema's type must suit Pydantic: {error.message}") from error
    return adapter
