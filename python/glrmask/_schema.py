"""Turns the forms in which a schema or another document may be given into JSON text."""

import json
import typing
from collections.abc import Mapping
from decimal import Decimal
from types import FunctionType, MethodType

_ANNOTATIONS = ("default", "example", "examples", "title", "description", "$comment")
# Where a tool, a structural tag or a wrapper has a whole schema, which may so be a type.
_SCHEMA_KEYS = (
    *("parameters", "parametersJsonSchema", "parameters_json_schema"),
    *("inputSchema", "input_schema", "json", "schema", "json_schema"),
)
# Stands for what JSON cannot hold. No keyword takes it, so the schema of a property that is only
# named like an annotation is still refused.
_UNWRITABLE = "[[]]"


def json_text(schema: object) -> str:
    if isinstance(schema, bytes):
        return schema.decode()
    described = _described(schema)
    if not isinstance(described, Mapping | bool):
        raise TypeError(
            "a schema must be JSON text, a mapping, a bool, a type or a TypeAdapter, "
            f"not {type(schema).__name__}"
        )
    return _dump(described)


def _described(value: typing.Any) -> object:
    """The schema of a type, or of an object that can give its own. Any other value as it is."""
    if _is_geminis(value):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    if not _is_pydantics(value) and typing.get_origin(value) is None:
        for name in ("model_json_schema", "json_schema"):
            if callable(describe := getattr(value, name, None)):
                return describe()
        if not _is_type(value):
            return value
    from ._types import schema_of  # Imports Pydantic, which nothing else needs.

    return schema_of(value)


def _is_geminis(value: object) -> bool:
    """A `Schema` of Gemini's SDK is an instance of a model, but it does not stand for its class."""
    return type(value).__module__.startswith("google.genai.")


def _is_pydantics(value: object) -> bool:
    """Whether it is a model, an instance of one, or a `TypeAdapter`."""
    cls = value if isinstance(value, type) else type(value)
    return any(base.__module__.startswith("pydantic.") for base in cls.__mro__)


def _is_type(value: object) -> bool:
    """Aliases and `NewType`s count, and a function stands for its parameters."""
    is_alias = type(value).__module__ in ("typing", "typing_extensions")
    return is_alias or isinstance(value, type | FunctionType | MethodType)


def document_text(document: object) -> str | None:
    """`None` for a value of the wrong type, for which the caller words the error."""
    if isinstance(document, str | bytes):
        return document if isinstance(document, str) else document.decode()
    return _dump(document) if isinstance(document, Mapping | list | tuple) else None


def _dump(value: object) -> str:
    """`json.dumps`, which is quick, and `_dump_parts` where that fails."""
    try:
        return _dump_plain(value)
    except (TypeError, ValueError):
        json.dumps(value, default=str, skipkeys=True)  # Refuses a value that holds itself.
        return _dump_parts(value, None)


def _dump_plain(value: object) -> str:
    text = json.dumps(value, allow_nan=False, ensure_ascii=False)
    text.encode()  # Refuses a surrogate.
    return text


def _dump_parts(value: object, is_annotation: bool | None) -> str:
    """Also takes any mapping and exact decimals. In an annotation, what JSON lacks is replaced.

    `is_annotation` is `None` until a key decides it. Nothing within a constant is an annotation.
    """
    if isinstance(value, Mapping):
        members = []
        for key, item in value.items():
            name = key if isinstance(key, str) else json.dumps(key, default=str).strip('"')
            if is_annotation is False or name in ("const", "enum"):
                text = _dump_parts(item, False)
            elif name in _ANNOTATIONS or name.startswith("x-"):
                text = _dump_parts(item, True)
            elif name in _SCHEMA_KEYS and not is_annotation:
                text = _dump_parts(_described(item), None)
            else:
                text = _dump_parts(item, is_annotation)
            members.append(f"{json.dumps(name)}:{text}")
        return f"{{{','.join(members)}}}"
    if isinstance(value, list | tuple):
        return f"[{','.join(_dump_parts(item, is_annotation) for item in value)}]"
    if isinstance(value, Decimal) and (value.is_finite() or not is_annotation):
        return str(value)
    if is_annotation:
        try:
            return _dump_plain(value)
        except (TypeError, ValueError):
            return _UNWRITABLE
    if not isinstance(value, str | int | float | None):
        raise TypeError(f"a schema cannot hold a value of type {type(value).__name__}")
    return json.dumps(value, allow_nan=False)
