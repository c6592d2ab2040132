"""`Grammar.explain`: what it says, and that an independent validator agrees with it."""

import json
import random
from fractions import Fraction

import pytest
from glrmask import GlrMaskError, Grammar, Limits, Mismatch
from schema_generator import SchemaGenerator, random_value
from schema_oracle import DRAFTS, Oracle, with_draft
from support import BYTE_VOCAB, matches

PET = {
    "type": "object",
    "properties": {"kind": {"enum": ["cat", "dog"]}, "age": {"type": "integer", "maximum": 30}},
    "required": ["kind", "age"],
}
CAT = {"properties": {"kind": {"const": "cat"}, "lives": {"maximum": 9}}, "required": ["lives"]}
DOG = {"properties": {"kind": {"const": "dog"}, "size": {"enum": ["S"]}}, "required": ["size"]}
DRAFT_4 = with_draft({}, "4")


def reasons(schema, text, **options):
    found = Grammar.from_json_schema(schema, **options).explain(text)
    return [f"{it.pointer}: {it.message}".removeprefix(": ") for it in found]


def test_a_mismatch_names_the_value_and_the_keyword():
    grammar = Grammar.from_json_schema(PET)
    assert grammar.explain('{"kind": "cat", "age": 3}') == []
    assert grammar.explain('{"age": 41}') == [
        Mismatch("/age", "41 is over maximum 30", "/properties/age/maximum"),
        Mismatch("", "the key kind is missing", "/required"),
    ]


@pytest.mark.parametrize(
    ("schema", "text", "reason"),
    [
        ({"type": ["integer", "null"]}, "1.5", "1.5 is not an integer or null"),
        ({"enum": [1, "a", [2]]}, "2", '2 is not 1, "a" or [2]'),
        ({"enum": [*range(9)]}, "9", "9 is not 0, 1, 2, 3, 4, 5, 6, 7 or any other choice"),
        ({"const": {"a": 1}}, '{"a":2}', 'the object is not {"a": 1}'),
        ({"minimum": 0.1}, "0.09999999999999999999", "0.09999999999999999999 is under minimum 0.1"),
        ({"exclusiveMinimum": 1}, "1", "1 is not over exclusiveMinimum 1"),
        (
            DRAFT_4 | {"maximum": 1, "exclusiveMaximum": True},
            "1",
            "1 is not under exclusiveMaximum 1",
        ),
        ({"multipleOf": 0.1}, "0.25", "0.25 is not a multiple of 0.1"),
        ({"minLength": 2}, '"😀"', '"😀" has 1 character, under minLength 2'),
        ({"maxLength": 1}, '"ab"', '"ab" has 2 characters, over maxLength 1'),
        ({"pattern": "^a"}, '"ba"', '"ba" does not match pattern "^a"'),
        ({"format": "date"}, '"2023-02-29"', '"2023-02-29" does not have format "date"'),
        ({"items": {"type": "null"}}, "[null,1]", "/1: 1 is not null"),
        ({"prefixItems": [True], "items": False}, "[1,2]", "/1: 2 is not allowed"),
        ({"items": [True], "additionalItems": False}, "[1,2]", "/1: 2 is not allowed"),
        ({"prefixItems": [True], "unevaluatedItems": False}, "[1,2]", "/1: 2 is not allowed"),
        ({"minItems": 1}, "[]", "the array has 0 items, under minItems 1"),
        ({"contains": {"const": 1}}, "[2]", 'the array contains no item that matches {"const": 1}'),
        (
            {"contains": {"const": 1}, "maxContains": 1},
            "[1,2,1]",
            "the array has 2 matching items, over maxContains 1",
        ),
        (
            {"items": {"enum": [1, 2]}, "uniqueItems": True},
            "[1,2,1.0]",
            "items 0 and 2 are equal, against uniqueItems",
        ),
        (
            {"uniqueItems": True},
            '[{"a":1,"b":[]},null,{"b":[ ],"\\u0061":1e0}]',
            "items 0 and 2 are equal, against uniqueItems",
        ),
        ({"properties": {"a/b": {"type": "null"}}}, '{"a/b":1}', "/a~1b: 1 is not null"),
        ({"patternProperties": {"^a": {"type": "null"}}}, '{"ab":1}', "/ab: 1 is not null"),
        (
            {"properties": {"properties": {"if": {"const": 1}, "then": False}}},
            '{"properties":1}',
            "/properties: 1 is not allowed",
        ),
        ({"additionalProperties": False}, '{"a b":1}', 'the key "a b" is not allowed'),
        (
            {"allOf": [{"properties": {"a": True}}], "unevaluatedProperties": False},
            '{"a":1,"b":1}',
            "the key b is not allowed",
        ),
        (
            {"propertyNames": {"maxLength": 1}},
            '{"ab":1}',
            "the key ab has 2 characters, over maxLength 1",
        ),
        ({"maxProperties": 1}, '{"a":1,"b":1}', "the object has 2 keys, over maxProperties 1"),
        (
            {"dependentRequired": {"a": ["b"]}},
            '{"a":1}',
            "the key b is missing, which the key a needs",
        ),
        ({"dependentSchemas": {"a": {"required": ["b"]}}}, '{"a":1}', "the key b is missing"),
        ({"not": {"type": "null"}}, "null", 'null matches {"type": "null"}, which `not` forbids'),
        ({"not": {"required": ["a"]}}, '{"a":1}', "the key a is not allowed"),
        ({"if": {"minimum": 5}, "else": {"const": 0}}, "1", "1 is not 0"),
        ({"type": "array", "items": {"$ref": "#"}}, "[[],[1]]", "/1/0: 1 is not an array"),
        (
            {"$dynamicAnchor": "a", "type": "array", "items": {"$dynamicRef": "#a"}},
            "[1]",
            "/0: 1 is not an array",
        ),
    ],
)
def test_each_keyword(schema, text, reason):
    assert reasons(schema, text) == [reason]


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"kind": "cat", "lives": 10}', "/lives: 10 is over maximum 9"),
        ('{"kind": "dog", "lives": 1}', "the key size is missing"),
        ('{"kind": "dog", "size": "L"}', '/size: "L" is not "S"'),
        ('{"kind": "cow", "size": "S"}', '/kind: "cow" is not "cat" or "dog"'),
        ('{"kind": "cow", "lives": 1}', '/kind: "cow" is not "cat" or "dog"'),
        ('{"lives": 10}', "/lives: 10 is over maximum 9"),
        ("1", "1 is not an object or null"),
        (
            "{}",
            "the object fits no branch of {}: the key lives is missing; the key size is missing",
        ),
    ],
)
def test_the_branch_that_was_meant(keyword, text, reason):
    pets = [{"type": "object"} | it for it in (CAT, DOG)]
    expected = reason.format(keyword)
    assert reasons({keyword: [*pets, {"type": "null"}]}, text) == [expected]


def test_what_all_the_closest_branches_object_to():
    branches = [{"required": ["id", name]} for name in "ab"]
    assert reasons({"anyOf": branches}, "{}") == ["the key id is missing"]


def test_two_branches_of_one_of():
    assert reasons({"oneOf": [{"minimum": 1}, {"type": "null"}, {"maximum": 3}]}, "2") == [
        "2 matches branches 0 and 2 of oneOf, and may match only one"
    ]


@pytest.mark.parametrize(
    ("schema", "text", "reason"),
    [
        ({"name": "pet", "schema": PET, "strict": True}, "1", "1 is not an object"),
        ({"items": {"enum": ["a"], "nullable": True}}, "[null,1]", '/1: 1 is not "a" or null'),
        (DRAFT_4 | {"type": "string", "nullable": True}, "null", "null is not a string"),
        (
            {"discriminator": {"propertyName": "kind"}},
            "{}",
            "the key kind is missing, which is the discriminator",
        ),
        ({"type": "ARRAY", "max_items": "1"}, "[1,2]", "the array has 2 items, over maxItems 1"),
        ({"type": "STRING", "pattern": None}, "1", "1 is not a string"),
        ({"items": {"type": "INTEGER", "enum": ["1", "2"]}}, "[1,3]", "/1: 3 is not 1 or 2"),
        ({"items": {"format": "int8"}}, '[127,"a",128]', '/2: 128 does not have format "int8"'),
        ({"format": "byte"}, '"a"', '"a" does not have format "byte"'),
        ({"type": "number"}, "1e579", "1e579 overflows a 64-bit float"),
    ],
)
def test_schemas_as_people_write_them(schema, text, reason):
    assert reasons(schema, text) == [reason]


def test_a_keyword_in_a_resource():
    grammar = Grammar.from_json_schema({"$ref": "urn:pet"}, resources={"urn:pet": PET})
    assert grammar.explain("1") == [Mismatch("", "1 is not an object", "urn:pet#/type")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ["the text is empty"]),
        ('{"kind": "ca', ["the text ends inside a string"]),
        ('{"kind": "cat"', ["the text ends before the object is closed"]),
        ('{"kind": "cat", "age": 3, "a": [1', ["/a: the text ends before the array is closed"]),
        (
            '{"kind": "cow", "age": 4',
            ['/kind: "cow" is not "cat" or "dog"', "the text ends before the object is closed"],
        ),
        (
            '{"kind": "cat", "age": 3, "x": {"y": 1, "y": 2}}',
            ["/x: the key y occurs more than once"],
        ),
        ("```json", ["the text is not JSON: expected value, at line 1, column 1"]),
        ('{"kind": "cat",\n}', ["the text is not JSON: trailing comma, at line 2, column 1"]),
        ('{"kind": "cat", "age": 3}.', ["more text follows the value, at line 1, column 26"]),
        ('{"kind": "cat", "age": 3, "\\u0061ge": 3}', ["the key age occurs more than once"]),
    ],
)
def test_a_text_that_is_broken(text, expected):
    assert reasons(PET, text) == expected


@pytest.mark.parametrize(
    ("options", "text", "reason"),
    [
        (
            {},
            '{"x": 1, "age": 3, "kind": "cat"}',
            'the key age is out of order under key_order "required"',
        ),
        (
            {"key_order": "declared"},
            '{"age": 3, "kind": "cat"}',
            'the key age is out of order under key_order "declared"',
        ),
        (
            {"additional_properties": False},
            '{"kind": "cat", "age": 3, "x": 1}',
            "the key x is not allowed here with additional_properties off",
        ),
        (
            {"additional_properties": False},
            '{"x": 1, "kind": "cat", "age": 3}',
            "the key x is not allowed here with additional_properties off",
        ),
        (
            {"whitespace": "compact"},
            '{"kind": "cat","age":3}',
            'whitespace "compact" allows no white space',
        ),
        (
            {"whitespace": "spaced"},
            '{"kind": "cat","age": 3}',
            'whitespace "spaced" wants one space after each comma and colon, and no other',
        ),
        (
            {"whitespace": "flexible"},
            '{"kind": "cat",' + " " * 21 + '"age": 3}',
            'this gap has more white space than whitespace "flexible" allows',
        ),
        ({}, ' {"kind": "cat", "age": 3}', "no white space may come before the value"),
        ({}, '{"kind": "cat", "age": 3}\n', "no white space may follow the value"),
        ({}, '{"kind": "cat", "age": 3.0}', "/age: 3.0 is not allowed in this spelling; write 3"),
        (
            {},
            '{"kind": "c\\u0061t", "age": 3}',
            '/kind: "c\\u0061t" is not allowed in this spelling; write "cat"',
        ),
        (
            {"max_digits": 3},
            '{"kind": "cat", "age": -1234}',
            "/age: -1234 has more digits than max_digits 3",
        ),
    ],
)
def test_a_valid_text_in_another_spelling(options, text, reason):
    [found] = Grammar.from_json_schema(PET, **options).explain(text)
    assert f"{found.pointer}: {found.message}".removeprefix(": ") == reason
    assert found.schema_pointer is None


def test_what_is_not_enforced_or_not_certain_is_not_blamed():
    assert reasons({"format": "date", "maxLength": 1}, '"ab"', check_formats=False) == [
        '"ab" has 2 characters, over maxLength 1'
    ]
    assert reasons({"format": "date"}, '"0000-01-01"') == [
        'the grammar does not offer "0000-01-01" as it is written here'
    ]


def test_work_and_depth_are_bounded():
    twice = {"type": "array", "items": {"anyOf": [{"$ref": "#"}, {"$ref": "#", "minItems": 1}]}}
    assert len(reasons(twice, "[" * 60 + "1" + "]" * 60)[0]) < 500
    assert len(reasons({"items": {"type": "null"}}, json.dumps([*range(10_000)]))) == 20

    nested, deep = {"type": "array", "items": {"$ref": "#"}}, "[" * 2000 + "1" + "]" * 2000
    with pytest.raises(GlrMaskError, match="in the text") as caught:
        reasons(nested, deep)
    assert caught.value.kind == "limit"
    [found] = Grammar.from_json_schema(nested).explain(deep, limits=Limits(nesting=5000))
    assert found.pointer == "/0" * 2000


def test_only_a_schema_that_compiles_can_explain():
    with pytest.raises(GlrMaskError, match="only a grammar from a JSON Schema"):
        Grammar.from_regex("a").explain("b")
    with pytest.raises(GlrMaskError, match="unsatisfiable"):
        Grammar.from_json_schema(False).explain("1")


def follow(document, pointer):
    """The values on the way, with the one that `pointer` names last."""
    way = [document]
    for segment in pointer.split("/")[1:]:
        way.append(way[-1][int(segment) if isinstance(way[-1], list) else segment])
    return way


def is_borne_out(mismatch, schema, value, validator):
    """Whether the validator, given the keyword's subschema, fails the value on that keyword."""
    *holders, operand = follow(schema, mismatch.schema_pointer)
    segments = mismatch.schema_pointer.split("/")
    if operand is False and segments[-1] not in ("const", "not"):
        return True
    if segments[-2] in ("dependencies", "dependentRequired"):
        holders, segments = holders[:-1], segments[:-1]
    keywords = {segments[-1], "contains"} if "Contains" in segments[-1] else {segments[-1]}
    *outer, culprit = follow(value, mismatch.pointer)
    suspects = [culprit]
    if mismatch.message.startswith("the key") and isinstance(culprit, dict):
        suspects += culprit
    if keywords & {"anyOf", "oneOf"}:
        suspects += outer
    errors = (error for it in suspects for error in validator.descend(it, holders[-1]))
    return any(error.relative_schema_path[0] in keywords for error in errors if error.schema_path)


@pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")
@pytest.mark.parametrize("relax", [False, True])
def test_generated_schemas_against_a_validator(relax):
    blamed = 0
    for seed in range(250):
        rng = random.Random(seed)
        draft = rng.choice([*DRAFTS, "2020-12", "2020-12"])
        schema = SchemaGenerator(rng, draft, unsupported=relax).document()
        policy = "relax" if relax else "error"
        grammar = Grammar.from_json_schema(with_draft(schema, draft), on_unsupported=policy)
        try:
            constraint = grammar.compile(BYTE_VOCAB)
        except GlrMaskError:
            continue
        oracle = Oracle(schema, draft)
        for _ in range(12):
            text = json.dumps(random_value(rng), ensure_ascii=False)
            blamed += check_text(grammar, constraint, oracle, text, relax)
            if text[0] in "[{" and oracle.is_valid(text):
                start = text[: rng.randrange(len(text))]
                assert not any(it.schema_pointer for it in grammar.explain(start)), (seed, start)
    assert blamed > 500


def check_text(grammar, constraint, oracle, text, relax):
    """Returns how many keywords were blamed."""
    validator, found = oracle._validator, grammar.explain(text)
    context = validator.schema, text, found
    assert (not found) == matches(constraint, text), context
    blames = [it for it in found if it.schema_pointer is not None]
    if oracle.is_valid(text):
        assert not blames, context
    elif not relax:
        assert blames, context
    value = json.loads(text, parse_float=Fraction)
    for blame in blames:
        # The oracle has rewritten the patterns that are keys.
        blame = blame._replace(schema_pointer=blame.schema_pointer.replace("$", "\\Z"))
        assert is_borne_out(blame, validator.schema, value, validator), (blame, *context)
    return len(blames)
