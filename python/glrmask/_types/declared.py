"""What a type's author says about its JSON Schema, through Pydantic's many ways to do so.

Their functions expect the schema that Pydantic makes. So Pydantic makes it twice, with them and
without, and the assertions that differ are what they declare.
"""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, PydanticInvalidForJsonSchema, WithJsonSchema
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import PydanticOmit, to_jsonable_python

from .place import Node, Place, Undescribed
from .shapes import Schema, all_of, defined_name, json_types

_ASSERTIONS = frozenset(
    """
    $ref type enum const allOf anyOf oneOf not if then else minimum maximum exclusiveMinimum
    exclusiveMaximum multipleOf minLength maxLength pattern format items prefixItems minItems
    maxItems uniqueItems contains minContains maxContains unevaluatedItems properties required
    patternProperties additionalProperties unevaluatedProperties propertyNames minProperties
    maxProperties dependencies dependentRequired dependentSchemas
    """.split()  # noqa: SIM905
)
_CLASSES = ("model", "dataclass", "typed-dict")
_TAKE_RAW_INPUT = frozenset({"function-before", "function-wrap", "function-plain"})


class _Generator(GenerateJsonSchema):
    def emit_warning(self, kind: Any, detail: str) -> None:
        """Its warnings are about parts of the schema that are not used."""

    def definition_ref_schema(self, schema: Any) -> Schema:
        """Each definition is read in its own turn, so following them would take quadratic time."""
        return {}


def is_skipped(node: Node) -> bool:
    """Whether `SkipJsonSchema` hides the node, or the one to which it gives a default."""
    if any(type(getattr(it, "__self__", None)).__name__ == "SkipJsonSchema" for it in _hooks(node)):
        return True
    return node["type"] == "default" and is_skipped(node["schema"])


def applied(node: Node, place: Place, read: Callable[[Node, Place], Schema]) -> Schema:
    """The node's own schema, which `read` makes, narrowed by what is declared about it."""
    extra = _extra(node)
    if callable(extra) or any(map(_is_users, _hooks(node))):
        generated = _generated(node, place)
        added = _changes(_generated(_undeclared(node), place), generated)
        whole = _changes({}, generated)
    elif extra:
        whole = added = to_jsonable_python(_changes({}, extra))
    else:
        return read(node, place)
    try:
        own = read(node, place)
    except Undescribed as error:
        if error.path != place.path or not added:
            raise
        return whole
    if _converts_its_input(node) and _is_another_notation(added, own):
        return whole
    # A declaration that contradicts the validator describes something else, such as the output.
    return own if json_types(own).isdisjoint(json_types(added)) else all_of(own, added)


def by_override(annotation: Any, place: Place) -> Schema:
    """What a model declares by having its own `model_json_schema`."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return {}
    inherited = vars(BaseModel)["model_json_schema"].__func__
    if getattr(annotation.model_json_schema, "__func__", None) is inherited:
        return {}
    return _changes(
        *(_adopted(it, place) for it in (inherited(annotation), annotation.model_json_schema()))
    )


def _hooks(node: Node) -> list[Any]:
    metadata = node.get("metadata") or {}
    return [
        *metadata.get("pydantic_js_functions", ()),
        *metadata.get("pydantic_js_annotation_functions", ()),
    ]


def _is_users(hook: Any) -> bool:
    package = (getattr(hook, "__module__", None) or "").partition(".")[0]
    return package != "pydantic" or isinstance(getattr(hook, "__self__", None), WithJsonSchema)


def _extra(node: Node) -> Any:
    """The `json_schema_extra` of a field or of a class: a dictionary, a function or `None`."""
    extra = (node.get("metadata") or {}).get("pydantic_js_extra")
    if extra is None and node["type"] in _CLASSES:
        cls = node.get("cls")
        config = getattr(cls, "model_config", None) or getattr(cls, "__pydantic_config__", {})
        return config.get("json_schema_extra")
    return extra


def _undeclared(node: Node) -> Node:
    """The node without what users declare on it, or in the settings of its class."""
    if node["type"] in ("model", "dataclass"):
        return dict(node["schema"])
    kept = [hook for hook in _hooks(node) if not _is_users(hook)]
    bare = {
        key: value for key, value in node.items() if (key, node["type"]) != ("cls", "typed-dict")
    }
    return bare | {"metadata": {"pydantic_js_functions": kept}}


def _is_another_notation(declaration: Schema, own: Schema) -> bool:
    """Whether it describes other JSON than the type within takes, such as a date as `31/12`."""
    types = json_types(declaration)
    if types == json_types({}):
        return "pattern" in declaration
    return not types <= json_types(own) or ("string" in types and declaration.keys() != {"type"})


def _converts_its_input(node: Node) -> bool:
    """Whether a user's function sees the input first, so that the type within says little."""
    kinds = [node["type"]]
    while node["type"].startswith("function-") and "schema" in node:
        node = node["schema"]
        kinds.append(node["type"])
    # Pydantic's own function wraps a URL, and a model's validator seldom changes its notation.
    return not _TAKE_RAW_INPUT.isdisjoint(kinds) and node["type"] not in (*_CLASSES, "url")


def _generated(node: Node, place: Place) -> Schema:
    """Pydantic's JSON Schema of `node`, or an empty one if it has none."""
    root: Any = {**place.resolved(node), "metadata": node.get("metadata", {})}
    try:
        return _adopted(_Generator().generate(root), place)
    except (PydanticInvalidForJsonSchema, PydanticOmit):
        return {}


def _adopted(document: Schema, place: Place) -> Schema:
    """Moves a document's definitions beside ours. Their names differ, as ours end in a number."""
    definitions: dict[str, Schema] = document.get("$defs", {})
    place.reader.definitions.update(definitions)
    return definitions.get(defined_name(document), document)


def _changes(before: Schema, after: Schema) -> Schema:
    changes = {key: it for key, it in after.items() if key in _ASSERTIONS and it != before.get(key)}
    if "properties" in after and "properties" in before:
        members = {
            name: _changes(before["properties"].get(name, {}), it) if isinstance(it, dict) else it
            for name, it in after["properties"].items()
        }
        changes.pop("properties", None)
        if any(it != {} for it in members.values()):
            changes["properties"] = members
        # The type decides which other keys there may be.
        changes.pop("additionalProperties", None)
    if isinstance(changes.get("items"), dict) and isinstance(before.get("items"), dict):
        changes["items"] = _changes(before["items"], after["items"])
    return changes
