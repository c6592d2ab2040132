"""Turns the forms in which a schema or another document may be given into JSON text."""

import json
from collections.abc import Mapping
from decimal import Decimal


def json_text(schema: object) -> str:
    if isinstance(schema, bytes):
        return schema.decode()
    # A Pydantic model, or a TypeAdapter. Pydantic itself is never imported.
    for name in ("model_json_schema", "json_schema"):
        if callable(describe := getattr(schema, name, None)):
            return json_text(describe())
    if not isinstance(schema, Mapping | bool):
        raise TypeError(
            "a schema must be JSON text, a mapping, a bool, or a Pydantic model or TypeAdapter, "
            f"not {type(schema).__name__}"
        )
    return _dump(schema)


def document_text(document: object) -> str | None:
    """`None` for a value of the wrong type, for which the caller words the error."""
    if isinstance(document, str | bytes):
        return document if isinstance(document, str) else document.decode()
    return _dump(document) if isinstance(document, Mapping | list | tuple) else None


def _dump(value: object) -> str:
    """`json.dumps`, which is quick, and where that fails also any mapping and exact decimals."""
    if isinstance(value, Decimal):
        return str(value)
    try:
        return json.dumps(value, allow_nan=False)
    except TypeError:
        if not isinstance(value, Mapping | list | tuple):
            raise TypeError(
                f"a schema cannot hold a value of type {type(value).__name__}"
            ) from None
    if isinstance(value, Mapping):
        members = (f"{json.dumps(str(key))}:{_dump(item)}" for key, item in value.items())
        return f"{{{','.join(members)}}}"
    return f"[{','.join(map(_dump, value))}]"
