"""What is refused, where the error points, and that large schemas end in a result or an error."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from glrmask import GlrMaskError
from support import compile_schema, matches


def refusal(schema: Any, **options: Any) -> GlrMaskError:
    with pytest.raises(GlrMaskError) as caught:
        compile_schema(schema, **options)
    return caught.value


@pytest.mark.parametrize(
    ("schema", "pointer", "message"),
    [
        ("[]", "", "must be an object or a Boolean"),
        ({"type": "text"}, "/type", '"text" is not a type'),
        ({"type": ["string", 1]}, "/type/1", "must be a string"),
        ({"properties": {"a/b~": {"minLength": -1}}}, "/properties/a~1b~0/minLength", "whole"),
        ({"maxItems": 1.5}, "/maxItems", "a whole number"),
        ({"maxItems": "few"}, "/maxItems", "must be a number"),
        ({"maxItems": "-1"}, "/maxItems", "a whole number"),
        ({"items": {"maximum": None}}, "/items/maximum", "must be a number"),
        ({"type": None}, "/type", "must be a string"),
        ({"type": "String"}, "/type", '"String" is not a type'),
        ({"type": "ARRAY", "max_items": []}, "/max_items", "must be a number"),
        ({"name": "a", "schema": {"items": {"type": 1}}}, "/schema/items/type", "must be a string"),
        ({"json_schema": {"schema": {"$ref": "#/schema"}}}, "/json_schema/schema/$ref", "nothing"),
        ({"minimum": "1"}, "/minimum", "must be a number"),
        ({"multipleOf": 0}, "/multipleOf", "above zero"),
        ({"required": True}, "/required", "must be an array"),
        ({"properties": []}, "/properties", "must be an object"),
        ({"uniqueItems": 1}, "/uniqueItems", "must be a Boolean"),
        ({"anyOf": [{}, 3]}, "/anyOf/1", "must be an object or a Boolean"),
        ({"pattern": "a("}, "/pattern", "a `)` is missing"),
        ({"pattern": "[b-a]"}, "/pattern", "out of order"),
        ({"patternProperties": {"*": {}}}, "/patternProperties/*", "nothing to repeat"),
        ({"$ref": "#/$defs/gone"}, "/$ref", "the schema has nothing there"),
        ({"$ref": "other.json"}, "/$ref", "pass that document in `resources`"),
        ({"$ref": "#"}, "/$ref", "references lead back here"),
        ({"allOf": [{"$ref": "#"}]}, "", "references lead back here"),
    ],
)
def test_invalid_schemas(schema: Any, pointer: str, message: str) -> None:
    error = refusal(schema)
    assert (error.kind, error.pointer, error.line) == ("invalid_grammar", pointer, None)
    assert str(error).startswith(pointer or "the schema's root")
    assert message in str(error)


@pytest.mark.parametrize(
    ("schema", "pointer", "message"),
    [
        ({"items": {"pattern": r"b(a+)\1"}}, "/items/pattern", "over 1024 texts"),
        ({"pattern": "(?x)a"}, "/pattern", "neither a flag"),
        ({"pattern": "(a?)*+"}, "/pattern", "atomic"),
        ({"pattern": "[a-z--[b]]"}, "/pattern", "a class within a class"),
        ({"pattern": r"a\Z"}, "/pattern", r"the escape \Z"),
        ({"not": {"uniqueItems": True}}, "/not/uniqueItems", "must fail it"),
        ({"$schema": "http://json-schema.org/draft-03/schema#"}, "/$schema", "drafts before 4"),
    ],
)
def test_unsupported_schemas(schema: Any, pointer: str, message: str) -> None:
    error = refusal(schema)
    assert (error.kind, error.pointer) == ("unsupported", pointer)
    assert message in str(error)


@pytest.mark.parametrize(
    "schema",
    [
        False,
        {"enum": []},
        {"type": "integer", "exclusiveMinimum": 1, "exclusiveMaximum": 2},
        {"type": "string", "format": "uuid", "maxLength": 35},
        {"type": "array", "items": {"type": "boolean"}, "uniqueItems": True, "minItems": 3},
        {"type": "object", "required": ["a"], "additionalProperties": False},
        {"type": "object", "required": ["next"], "properties": {"next": {"$ref": "#"}}},
        {"type": "object", "propertyNames": {"enum": ["a", "b"]}, "minProperties": 3},
        {"oneOf": [{"minimum": 1}, {"minimum": 1}]},
    ],
)
def test_unsatisfiable_schemas(schema: Any) -> None:
    error = refusal(schema)
    assert (error.kind, error.pointer) == ("unsatisfiable", "")


def requiring(key: str, value: Any) -> dict[str, Any]:
    return {"type": "object", "properties": {"spare": False, key: value}, "required": [key]}


@pytest.mark.parametrize(
    "impossible",
    [{"type": "integer", "minimum": 2, "maximum": 1}, {"type": "array", "contains": False}],
)
def test_unsatisfiable_names_the_innermost_required_key(impossible: Any) -> None:
    error = refusal(requiring("a", requiring("b", impossible)))
    assert (error.kind, error.pointer) == ("unsatisfiable", "/properties/a/properties/b")
    assert 'the required key "b"' in str(error)


def test_unsatisfiable_blames_closed_objects_only_if_they_are_the_cause() -> None:
    branches = [{"type": "object", "properties": {key: {"type": "string"}}} for key in "ab"]
    assert "oneOf" in str(refusal({"oneOf": branches}, additional_properties=False))
    assert "oneOf" not in str(refusal(False, additional_properties=False))


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("", 1, "not JSON"),
        ('{\r\n  "type": "null",\r\n}', 3, "trailing comma"),
        ('\ufeff{\n  // why\n  "type": "null"}', 2, "JSON has no comments"),
        ('{"type": "null",\n"type": "string"}', 2, 'the key "type" occurs twice'),
    ],
)
def test_syntax_errors_have_a_line(source: str, line: int, message: str) -> None:
    error = refusal(source)
    assert (error.kind, error.pointer, error.line) == ("syntax", None, line)
    assert message in str(error)


def test_a_column_counts_characters_after_the_byte_order_mark() -> None:
    assert refusal('\ufeff{"é": ?}').column == 7


def test_an_error_in_a_resource_names_it() -> None:
    schema = {"$ref": "a.json"}
    assert refusal(schema, resources={"a.json": {"type": 1}}).pointer == "a.json#/type"
    assert "in the resource a.json" in str(refusal(schema, resources={"a.json": "{"}))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('{"not": ' * 300 + "{}" + "}" * 300, "nesting limit"),
        ('{"minimum": 1e999}', "400 digits"),
        (json.dumps({"allOf": [{"multipleOf": 2**61 - 1}, {"multipleOf": 31}]}), "64 bits"),
    ],
    ids=["nesting", "exponent", "multiple"],
)
def test_limits(source: str, message: str) -> None:
    error = refusal(source)
    assert error.kind == "limit"
    assert message in str(error)


@pytest.mark.parametrize("key_order", ["declared", "any"])
def test_many_conditions_on_a_late_discriminator_stay_within_the_limits(key_order: str) -> None:
    rules = [
        {
            "if": {"properties": {"kind": {"const": index}}},
            "then": {"properties": {"size": {"multipleOf": index}}},
        }
        for index in range(1, 60)
    ]
    schema = {"properties": {"size": {"type": "integer"}, "kind": {}}, "allOf": rules}
    constraint = compile_schema(schema | {"required": ["kind"]}, key_order=key_order)
    kinds = [it for it in range(1, 62) if matches(constraint, f'{{"size": 34, "kind": {it}}}')]
    assert kinds == [1, 2, 17, 34, 60, 61]


@pytest.mark.parametrize("name", [int, str])
def test_a_long_choice_of_constants_stays_within_the_limits(name: type) -> None:
    constraint = compile_schema({"oneOf": [{"const": name(it)} for it in [*range(3000), 7]]})
    values = [0, 7, 2999, 3000]
    assert [it for it in values if matches(constraint, json.dumps(name(it)))] == [0, 2999]


def nested(opening: str, innermost: str, closing: str, times: int) -> str:
    return opening * times + innermost + closing * times


def chained(link: Any, times: int, **keywords: Any) -> dict[str, Any]:
    """Definitions that each refer to the one before. Reading them in order never nests deeply."""
    references = [{"$ref": f"#/$defs/{index}"} for index in range(times)]
    links = [link(index, earlier) for index, earlier in enumerate([{}, *references[:-1]])]
    return {"$defs": dict(enumerate(links)), "anyOf": references, **keywords}


def alternating(index: int, earlier: Any) -> dict[str, Any]:
    return {"not": earlier, "required": [f"k{index}"], "pattern": f"^{index}"}


DEEP = {
    "not": nested('{"minimum": 1, "not": ', "{}", "}", 254),
    "items": nested('{"items": ', "{}", "}", 255),
    "if": nested('{"then": {"required": ["a"]}, "if": ', "{}", "}", 250),
    "oneOf": nested('{"oneOf": [{"type": "null"}, ', '{"maxItems": 1}', "]}", 127),
    "propertyNames": nested('{"propertyNames": ', "{}", "}", 255),
    "unevaluated": nested('{"unevaluatedItems": false, "if": ', "{}", "}", 127),
    "identifiers": nested('{"$dynamicAnchor": "a", "$id": "a/", "not": ', "{}", "}", 254),
    "constant": '{"const": ' + nested("[", "", "]", 255) + "}",
    "groups": json.dumps({"pattern": nested("(a|b", "", ")*c", 140)}),
    "look-ahead": json.dumps({"pattern": nested("(?=a", "", ")", 255)}),
    "mixed": nested('{"then": false, "if": ', f'{{"pattern": "{"(" * 250}{")" * 250}"}}', "}", 250),
    "references": json.dumps(chained(alternating, 255) | {"anyOf": [{"$ref": "#/$defs/254"}]}),
    "languages": json.dumps(chained(alternating, 5000)),
    "conditions": json.dumps(chained(lambda at, it: {"not": it, "minItems": at}, 3000)),
    "evaluated": json.dumps(
        chained(lambda _, it: {"allOf": [it]}, 5000)
        | {"allOf": [{"$ref": "#/$defs/4999", "unevaluatedItems": False}]}
    ),
}

ON_A_SMALL_STACK = """
import sys, threading
from support import compile_schema

def run():
    try:
        print("compiled" if compile_schema(sys.stdin.read()).start().mask().any() else "dead")
    except ValueError as error:
        print(error.kind)

threading.stack_size(512 << 10)
threading.Thread(target=run).start()
"""


@pytest.mark.parametrize("name", DEEP)
def test_deep_schemas_fit_a_small_native_stack(name: str) -> None:
    # In a process of its own, which an overflow would kill.
    path = [str(Path(__file__).parent), *sys.path]
    script = f"import sys; sys.path = {path!r}\n{ON_A_SMALL_STACK}"
    result = subprocess.run(
        [sys.executable, "-c", script], input=DEEP[name], capture_output=True, text=True, check=True
    )
    too_deep = ["mixed", "languages", "conditions", "evaluated"]
    assert result.stdout.strip() == ("limit" if name in too_deep else "compiled")
