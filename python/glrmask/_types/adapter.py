"""Has Pydantic build a type's core schema.

Pydantic looks up a name in quotes, as in `list["Place"]`, among its caller's globals. So this is a
module of its own, with none that a user's type is likely to mean.
"""

from typing import Any

try:
    import pydantic
except ImportError as error:
    raise ImportError("only with Pydantic can a type be a schema: pip install pydantic") from error


def adapter_of(annotation: Any) -> pydantic.TypeAdapter[Any]:
    """`annotation` is a type, a `TypeAdapter`, or an instance of a model."""
    if isinstance(annotation, pydantic.BaseModel):
        annotation = type(annotation)
    try:
        is_adapter = isinstance(annotation, pydantic.TypeAdapter)
        adapter = annotation if is_adapter else pydantic.TypeAdapter(annotation)
        adapter.rebuild()
    except (pydantic.PydanticUserError, pydantic.PydanticUndefinedAnnotation) as error:
        raise TypeError(f"a schema's type must suit Pydantic: {error.message}") from error
    return adapter
