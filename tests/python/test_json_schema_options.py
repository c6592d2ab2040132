"""The options of `from_json_schema`, and the forms in which a schema may be given."""

import datetime
import enum
import itertools
import json
import random
from decimal import Decimal
from types import MappingProxyType
from typing import Annotated, Any, Literal

import pydantic
import pytest
from glrmask import Constraint, GlrMaskError, Grammar
from support import BYTES, Walker, compile_schema, matches

INTEGER = {"type": "integer"}
BACK_REFERENCE = r"(a+)\1"


def accepted(constraint: Constraint, *values: Any) -> list[Any]:
    return [value for value in values if matches(constraint, json.dumps(value))]


def key_orders(constraint: Constraint, keys: str) -> set[str]:
    orders = (dict.fromkeys(order, 1) for order in itertools.permutations(keys))
    return {"".join(value) for value in accepted(constraint, *orders)}


def declaring(keys: str, **keywords: Any) -> dict[str, Any]:
    return {"properties": dict.fromkeys(keys, INTEGER), **keywords}


@pytest.mark.parametrize("key_order", ["required", "declared", "any"])
@pytest.mark.parametrize(
    ("whitespace", "expected"),
    [
        ("flexible", ["compact", "spaced", "indented", "tabs"]),
        ("compact", ["compact"]),
        ("spaced", ["spaced"]),
    ],
)
def test_whitespace(whitespace: str, expected: list[str], key_order: str) -> None:
    value = {"a": 1, "z": [1, {}, [], {"k": None}]}
    layouts = {
        "compact": json.dumps(value, separators=(",", ":")),
        "spaced": json.dumps(value),
        "indented": json.dumps(value, indent=30),
        "tabs": json.dumps(value, indent="\t").replace("\n", "\r\n"),
        "leading": " " + json.dumps(value),
        "trailing": json.dumps(value) + "\n",
    }
    constraint = compile_schema(declaring("a"), whitespace=whitespace, key_order=key_order)
    assert [name for name, text in layouts.items() if matches(constraint, text)] == expected


@pytest.mark.parametrize("key_order", ["required", "declared", "any"])
@pytest.mark.parametrize(
    "template", ["{_}", "[_]", '{_"a":1}', '{"a"_:1}', '{"a":_1}', '{"a":1_}', "[1_,2]", "[1,_2]"]
)
def test_each_gap_is_bounded(template: str, key_order: str) -> None:
    schema = declaring("a", items={"enum": [1, 2]}, uniqueItems=True)
    constraint = compile_schema(schema, key_order=key_order)
    gaps = [" " * 20, "\n" + " " * 256, " " * 21, "\n" + " " * 257]
    assert [gap for gap in gaps if matches(constraint, template.replace("_", gap))] == gaps[:2]


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (declaring("cab"), {"cab"}),
        (declaring("b"), {"bac", "bca"}),
        (declaring("b", required=["c", "a"]), {"bac", "bca"}),
        ({"allOf": [declaring("ac"), declaring("abc")]}, {"abc"}),
        (declaring("abc", allOf=[{"allOf": [declaring("c"), declaring("a")]}]), {"abc"}),
        ({"anyOf": [declaring("abc"), declaring("cba")]}, {"abc", "cba"}),
        ({"allOf": [declaring("ab"), declaring("c")]}, {"abc", "acb", "bac", "bca", "cab", "cba"}),
    ],
)
def test_declared_key_order(schema: dict[str, Any], expected: set[str]) -> None:
    assert key_orders(compile_schema(schema, key_order="declared"), "abc") == expected


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (declaring("cab"), {"abc", "acb", "bac", "bca", "cab", "cba"}),
        (declaring("cab", required=["a", "b", "c"]), {"cab"}),
        (declaring("cab", required=["a", "b", "c"], additionalProperties=False), {"cab"}),
        (declaring("cab", required=["b", "c"]), {"acb", "cab", "cba"}),
        (declaring("cb", required=["b", "c"]), {"acb", "cab", "cba"}),
        (declaring("cb", required=["a", "b", "c"]), {"acb", "cab", "cba"}),
        (declaring("cb", required=["b", "c"], maxProperties=10**9), {"acb", "cab", "cba"}),
        (declaring("cb", required=["b", "c"], maxProperties=2), set()),
        (
            {"allOf": [declaring("cb"), declaring("a")], "required": ["b", "c"]},
            {"acb", "cab", "cba"},
        ),
        ({"anyOf": [declaring(it, required=list(it)) for it in ("abc", "cba")]}, {"abc", "cba"}),
        (
            {"allOf": [declaring("cb"), declaring("bc")], "required": ["b", "c"]},
            {"abc", "acb", "bac", "bca", "cab", "cba"},
        ),
    ],
)
def test_by_default_only_required_keys_keep_their_order(schema: Any, expected: set[str]) -> None:
    assert key_orders(compile_schema(schema), "abc") == expected


def test_any_key_order_keeps_required_keys_and_repeats_none() -> None:
    constraint = compile_schema(declaring("abc", required=["b"]), key_order="any")
    assert len(key_orders(constraint, "abcz")) == 24
    assert key_orders(constraint, "acz") == set()
    assert not matches(constraint, '{"b": 1, "a": 1, "b": 1}')
    assert not matches(constraint, '{"b": 1, "\\u0062": 1}')


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (True, "abxz"),
        ({"type": "object"}, "abxz"),
        ({"type": "object", "minProperties": 1}, "abxz"),
        ({"type": "object", "properties": {}}, ""),
        (declaring("a"), "a"),
        (declaring("a", additionalProperties=True), "abxz"),
        (declaring("a", unevaluatedProperties=INTEGER), "abxz"),
        (declaring("a", patternProperties={"^x": INTEGER}), "ax"),
        (declaring("a", required=["z"]), "z"),
        ({"allOf": [declaring("a"), declaring("b")]}, "ab"),
        (declaring("a", **{"not": {"properties": {"z": {"const": 2}}, "required": ["z"]}}), "a"),
        (declaring("a", **{"not": declaring("z", additionalProperties=False)}), "a"),
    ],
)
def test_additional_properties_closes_silent_schemas(schema: Any, expected: str) -> None:
    constraint = compile_schema(schema, additional_properties=False)
    assert "".join(key for key in "abxz" if key_orders(constraint, key)) == expected


def test_a_closed_branch_does_not_offer_the_keys_of_its_rivals() -> None:
    branches = [declaring(key, required=[key], type="object") for key in "ab"]
    constraint = compile_schema({"oneOf": branches}, additional_properties=False)
    values = [{"a": 1}, {"b": 1}, {"a": 1, "b": None}, {"a": 1, "b": 1}]
    assert accepted(constraint, *values) == values[:2]


def test_check_formats() -> None:
    assert accepted(compile_schema({"format": "date"}), "soon") == []
    assert accepted(compile_schema({"format": "date"}, check_formats=False), "soon") == ["soon"]


@pytest.mark.parametrize(
    ("schema", "pointer", "allowed", "refused"),
    [
        ({"pattern": BACK_REFERENCE, "maxLength": 2}, "/pattern", ["aa", "b"], ["aaa"]),
        ({"not": {"pattern": BACK_REFERENCE}}, "/not/pattern", ["b"], [1]),
        ({"oneOf": [{"pattern": BACK_REFERENCE}, {}]}, "/oneOf/0/pattern", ["b"], [1]),
        ({"not": {"multipleOf": 10**30 + 1}}, "/not/multipleOf", [1], ["a"]),
        ({"not": {"uniqueItems": True}}, "/not/uniqueItems", [[1, 1]], [1]),
        (
            {"not": {"propertyNames": {"pattern": BACK_REFERENCE}}},
            "/not/propertyNames/pattern",
            [{"b": 1}],
            [1],
        ),
        (
            declaring("b", patternProperties={"(a+)\\1": {}}, additionalProperties=False),
            "/patternProperties/(a+)\\1",
            [{"aa": 1}],
            [{"b": None}],
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")
def test_relax_only_widens(schema: Any, pointer: str, allowed: list, refused: list) -> None:
    with pytest.raises(GlrMaskError, match='set on_unsupported to "relax"') as caught:
        compile_schema(schema)
    assert (caught.value.kind, caught.value.pointer) == ("unsupported", pointer)
    constraint = compile_schema(schema, on_unsupported="relax")
    assert [it.partition(": not enforced: ")[0] for it in constraint.warnings] == [pointer]
    assert accepted(constraint, *allowed, *refused) == allowed


@pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")
def test_relax_lists_each_assertion_left_out() -> None:
    loose = {"pattern": BACK_REFERENCE}
    schema = {"properties": {"a": loose, "b": {"pattern": "a"}, "c": loose}}
    warnings = compile_schema(schema, on_unsupported="relax").warnings
    assert [it.split(":")[0] for it in warnings] == [f"/properties/{it}/pattern" for it in "ac"]


@pytest.mark.parametrize(
    ("schema", "max_digits", "longest", "too_long"),
    [
        (INTEGER, None, "9" * 64, "9" * 65),
        (INTEGER, 100, "9" * 100, "9" * 101),
        (INTEGER, 1, "9", "10"),
        ({}, 3, "999.999", "1.0001"),
        ({"minimum": 12345}, 3, "999999", "1000000"),
        ({"multipleOf": 5000, "minimum": 1}, 2, "95000", "100000"),
        ({"multipleOf": 0.0005}, 2, "0.00050", "0.000500"),
    ],
)
def test_max_digits(schema: Any, max_digits: int | None, longest: str, too_long: str) -> None:
    constraint = compile_schema(schema, max_digits=max_digits)
    assert matches(constraint, longest)
    assert not matches(constraint, too_long)


def test_resources_are_found_by_name_and_by_id() -> None:
    resources = {
        "https://example.com/a/point.json": {"items": {"$ref": "../units.json#/$defs/metre"}},
        "units": '{"$id": "https://example.com/units.json", "$defs": {"metre": {"minimum": 0}}}',
    }
    schema = {"$id": "https://example.com/a/", "$ref": "point.json"}
    assert accepted(compile_schema(schema, resources=resources), [1], [-1]) == [[1]]


@pytest.mark.parametrize("option", ["whitespace", "key_order", "on_unsupported"])
def test_an_unknown_choice_lists_the_known_ones(option: str) -> None:
    with pytest.raises(ValueError, match=rf'{option} must be one of \[.+\], not "other"'):
        Grammar.from_json_schema({}, **{option: "other"})


@pytest.mark.parametrize(
    "schema",
    [
        '{"maximum": 1.5}',
        b'{"maximum": 1.5}',
        '\ufeff{\r\n"maximum": 1.5\r\n}\r\n',
        b'\xef\xbb\xbf{"maximum": 1.5}',
        {"maximum": 1.5},
        {"maximum": Decimal("1.5")},
        {"allOf": ({"maximum": 1.5},)},
        MappingProxyType({"allOf": [MappingProxyType({"maximum": 1.5})]}),
    ],
)
def test_forms_of_a_schema(schema: Any) -> None:
    assert accepted(compile_schema(schema), 1.5, 1.6) == [1.5]


def test_a_decimal_keeps_all_its_digits() -> None:
    bound = "0.1000000000000000000000000000001"
    constraint = compile_schema({"maximum": Decimal(bound)})
    assert matches(constraint, bound)
    assert not matches(constraint, bound + "1")


@pytest.mark.parametrize("schema", [None, 1, [], {"enum": {1}}, {"const": b"a"}])
def test_other_objects_are_not_schemas(schema: Any) -> None:
    with pytest.raises(TypeError, match="a schema"):
        Grammar.from_json_schema(schema)


@pytest.mark.parametrize("number", [float("nan"), float("inf"), Decimal("NaN")])
def test_a_schema_holds_only_finite_numbers(number: Any) -> None:
    with pytest.raises(ValueError, match="JSON"):
        compile_schema({"maximum": number})


@pytest.mark.parametrize("value", [float("inf"), datetime.date.min, "\ud800", Decimal("NaN")])
def test_only_an_annotation_may_hold_what_json_cannot(value: Any) -> None:
    annotated = {"maximum": 1, "default": value, "examples": [{"a": value}], "x-note": value}
    constraint = compile_schema({"properties": {"title": annotated}, "description": value})
    assert accepted(constraint, {"title": 1}, {"title": 2}) == [{"title": 1}]
    for schema in [
        {"const": {"default": value}},
        {"properties": {"title": {"enum": [value]}}},
        {"properties": {"title": {"maximum": value}}},
    ]:
        with pytest.raises((TypeError, ValueError)):
            compile_schema(schema)


class Colour(enum.StrEnum):
    RED = "red"
    GREEN = "green"


class Cat(pydantic.BaseModel):
    kind: Literal["cat"]
    lives: Annotated[int, pydantic.Field(ge=1, le=9)]


class Dog(pydantic.BaseModel):
    kind: Literal["dog"]
    tag: Annotated[str, pydantic.Field(pattern=r"^[A-Z]{2}-[0-9]+$", max_length=6)]


class Owner(pydantic.BaseModel):
    born: datetime.date
    pet: Annotated[Cat | Dog, pydantic.Field(discriminator="kind")]
    colours: set[Colour]
    scores: dict[Colour, tuple[int, bool]]
    heir: "Owner | None" = None


def test_a_pydantic_model_validates_every_walk() -> None:
    constraint, rng = compile_schema(Owner, additional_properties=False), random.Random(0)
    walker = Walker(BYTES)
    texts = [walker.walk(constraint, rng, steps=5000) for _ in range(30)]
    owners = [Owner.model_validate_json(text) for text in texts]
    assert {owner.pet.kind for owner in owners} == {"cat", "dog"}
    assert all(matches(constraint, owner.model_dump_json()) for owner in owners)


def test_a_type_adapter() -> None:
    constraint = compile_schema(pydantic.TypeAdapter(list[Annotated[int, pydantic.Field(gt=0)]]))
    assert accepted(constraint, [1, 2], [0], {}) == [[1, 2]]
