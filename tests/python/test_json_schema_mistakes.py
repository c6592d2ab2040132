"""Schemas that are valid, but not what their authors meant."""

from typing import Any

import pytest
from glrmask import GlrMaskError, Grammar
from support import BYTE_VOCAB, compile_schema, matches

pytestmark = pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")

STRING = {"type": "string"}
CITY = {"type": "object", "properties": {"city": STRING}}
MENDED = '{"type": "object", "properties": {"city": {"type": "string"}'
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


@pytest.mark.parametrize(
    ("schema", "pointer", "mend"),
    [
        ({"city": "string"}, "", MENDED + "}}"),
        ({"city": "str", "floors": "int"}, "", MENDED + ', "floors": {"type": "integer"}}}'),
        (
            {"city": "string", "note": "any text", "tags": ["string"]},
            "",
            '"tags": {"type": "array"',
        ),
        ({"home": {"city": "string"}}, "", '"properties": {"home": {...}}'),
        ({'a"b': "string"}, "", '"properties": {"a\\"b": '),
        (dict.fromkeys("abcd", "null"), "", '"c": {"type": "null"}, ...}}'),
        ({"city": STRING}, "", MENDED),
        ({"description": STRING}, "", '"properties": {"description": '),
        ({"name": STRING, "schema": STRING}, "", '"properties": {"name": '),
        ({"type": "object", "title": "T", "city": STRING, "required": ["city"]}, "", MENDED),
        ({"type": "OBJECT", "city": {"type": "STRING"}}, "", MENDED),
        ({"type": "object", "home": CITY}, "", '"home": {"type": "object", ...}'),
        ({"name": "n", "schema": {"city": "string"}}, "/schema", MENDED),
        (
            {"items": {"city": STRING, "required": ["city"], "additionalProperties": False}},
            "/items",
            MENDED,
        ),
        ({"properties": {"city": "string"}}, "/properties/city", 'write {"type": "string"}'),
        ({"name": "f", "parameters": CITY}, "", "at /parameters,"),
        ({"name": "f", "description": "d", "input_schema": CITY}, "", "at /input_schema,"),
        ({"type": "function", "function": {"parameters": CITY}}, "", "at /function/parameters,"),
    ],
)
def test_a_sure_mistake_is_an_error_with_its_mend(schema: Any, pointer: str, mend: str) -> None:
    with pytest.raises(GlrMaskError) as caught:
        compile_schema(schema)
    assert (caught.value.kind, caught.value.pointer) == ("invalid_grammar", pointer)
    assert mend in str(caught.value)


@pytest.mark.parametrize(
    ("schema", "start", "advice"),
    [
        ({"items": {"city": "string"}}, "/items", MENDED),
        ({"items": {"type": "object", "city": STRING}}, "/items", MENDED),
        ({"City": CITY}, "the schema's root", '"City" is not a keyword'),
        ({"parameters": CITY}, "the schema's root", '"parameters" is not a keyword'),
        ({"city": "Paris"}, "the schema's root", "any JSON is allowed"),
        ({"response_format": {"type": "json_object"}}, "the schema's root", "any JSON is allowed"),
        ({"type": "json_schema", "json_schema": {"name": "n"}}, "/json_schema", "any JSON"),
        ({"$schema": DRAFT_7, **STRING, "nullable": True}, "/nullable", "does not allow null"),
    ],
)
def test_a_likely_mistake_is_a_warning(schema: Any, start: str, advice: str) -> None:
    [warning] = compile_schema(schema).warnings
    assert warning.startswith(f"{start}: ")
    assert advice in warning


@pytest.mark.parametrize(
    ("key", "value", "meant"),
    [
        ("max_items", 3, "maxItems"),
        ("min-length", "3", "minLength"),
        ("requried", ["a"], "required"),
        ("additonalProperties", False, "additionalProperties"),
        ("propertiess", {"a": STRING}, "properties"),
        ("OneOf", [STRING], "oneOf"),
        ("emum", [1], "enum"),
        ("type:", "string", "type"),
        ("item", STRING, "items"),
        ("ref", "#/definitions/a", "$ref"),
        ("nulable", True, "nullable"),
    ],
)
def test_a_near_miss_names_the_keyword(key: str, value: Any, meant: str) -> None:
    uses = [{"$ref": "#/$defs/a"}] * 3
    schema = {"name": "n", "schema": {"prefixItems": uses, "$defs": {"a": {key: value}}}}
    [warning] = compile_schema(schema).warnings
    assert warning.startswith(f"/schema/$defs/a/{key}: ")
    assert warning.endswith(f'did you mean "{meant}"?')


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"title": "string", "description": "Anything", "default": {"type": "string"}},
        {"type": "object", "x-field": STRING, "_format": "date", "example": {"a": "string"}},
        {"type": "string", "types": ["primary"], "formats": 2, "when": {}, "item": 1},
        {"type": "string", "subtype": "string", "schema": {}},
        {"enum": [1], "enums": ["one"]},
        {"$ref": "#/City", "City": CITY},
        {"properties": {"max_items": STRING, "requried": STRING}},
        {"const": {"max_items": 1, "city": "string"}},
        {"type": "ARRAY", "max_items": 1, "min_items": None, "propertyOrdering": []},
        {"type": "string", "nullable": True},
        {"type": "string", "nullable": False},
        {"$schema": DRAFT_7, "type": ["string", "null"], "nullable": True},
        {"name": "n", "strict": True, "schema": STRING},
    ],
)
def test_no_false_alarm(schema: Any) -> None:
    assert list(compile_schema(schema).warnings) == []


def test_snake_case_is_enforced_only_for_gemini() -> None:
    assert matches(compile_schema({"type": "array", "max_items": 1}), "[1, 2]")
    assert not matches(compile_schema({"type": "ARRAY", "max_items": 1}), "[1, 2]")


def test_mistakes_are_found_in_tools_and_resources() -> None:
    with pytest.raises(GlrMaskError) as caught:
        Grammar.from_tools([{"name": "f", "parameters": {"city": STRING}}]).compile(BYTE_VOCAB)
    assert caught.value.pointer == "/0/parameters"
    with pytest.raises(GlrMaskError) as caught:
        compile_schema({"$ref": "a.json"}, resources={"a.json": {"city": "string"}})
    assert caught.value.pointer == "a.json#"
    tools = Grammar.from_tools([{"name": "f", "parameters": CITY | {"requried": ["city"]}}])
    [warning] = tools.compile(BYTE_VOCAB).warnings
    assert warning.startswith("/0/parameters/requried: ")


def test_a_schema_within_lark_is_warned_of() -> None:
    grammar = Grammar.from_lark('start: "a"\n  | %json {"max_items": 1}', profile="llm")
    [warning] = grammar.compile(BYTE_VOCAB).warnings
    assert warning.startswith("line 2, column 11: in this schema: /max_items: ")
