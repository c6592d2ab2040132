"""Turns the forms in which a schema may be given into JSON text."""

import json
from collections.abc import Mapping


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
    return json.dumps(schema, allow_nan=False, default=_as_dict)


def _as_dict(value: object) -> dict[object, object]:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a schema cannot hold a value of type {type(value).__name__}")
