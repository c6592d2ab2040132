"""Arguments that are not JSON, against a separate writer and parser and `jsonschema`."""

import json
import random
import re
from itertools import islice
from typing import Any

import numpy as np
import pytest
from argument_styles import (
    SPECIAL_TOKENS,
    STYLES,
    TAGS,
    closing_of,
    parse,
    readings,
    shows_types,
    write,
    write_members,
)
from glrmask import Constraint, ConstraintState, Grammar, Vocab
from schema_generator import SchemaGenerator, random_value
from schema_oracle import Oracle
from support import BYTES, compile_schema, matches

SCHEMAS_PER_STYLE = 30
WALKS = 4
END = "\0"
# Tokens that run over the edges of keys, values and tags.
PIECES = [
    *["a>", "=a>", 'a"', '"a"', "a:", ",a:", ",a", "1,", "[1,", "1,1", "a:1,", "ab", "\n<", ">\n<"],
    *["<parameter", "</parameter>", "</parameter>\n<parameter=a>", "a</arg_key>", "a<", "</a>"],
    *["</cofl:value>", "a</cofl:value>", '<cofl:value name="', '<cofl:value type="', "<item>"],
    *['a<|"|>,', '"|>,', "a]<]minimax[>[", "true", "null", "argument", "parameter", " name="],
]
TOKENS = [*BYTES, *(piece.encode() for piece in PIECES)]
SPECIAL_IDS = {name: id for id, name in enumerate(SPECIAL_TOKENS, len(TOKENS))}
VOCAB = Vocab.from_id_to_bytes(dict(enumerate(TOKENS)), special_tokens=SPECIAL_IDS)
TEXTS = [*TOKENS, *(name.encode() for name in SPECIAL_TOKENS)]

STRING = {"type": "string"}
INTEGER = {"type": "integer"}
UNTYPED_STYLES = [style for style in STYLES if not shows_types(style)]


def compile_style(style: str, schema: Any, **fields: Any) -> Constraint:
    content = {"type": "json_schema", "json_schema": schema, "style": style, **fields}
    tag = {"type": "tag", "begin": "", "content": content, "end": END}
    return Grammar.from_structural_tag({"format": tag}).compile(VOCAB)


def record(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def takes(constraint: Constraint, text: str) -> bool:
    """Whether the masks lead through the text. Special tokens and their spellings must agree."""
    tokens = []
    for part in re.split(f"({'|'.join(map(re.escape, SPECIAL_TOKENS))})", text + END):
        tokens += [SPECIAL_IDS[part]] if part in SPECIAL_IDS else part.encode()
    is_taken = matches(constraint, text + END)
    assert (constraint.start().validate_tokens(tokens) == len(tokens)) == is_taken, text
    return is_taken


def takes_value(style: str, schema: Any, value: Any, **fields: Any) -> bool:
    """For a value that may hold the name of a special token, which is text there."""
    return matches(
        compile_style(style, record(v=schema), **fields), write(style, {"v": value}) + END
    )


def walk(constraint: Constraint, style: str, rng: random.Random) -> str | None:
    """A random accepted text. It dwells on few letters, so that keys and items often meet."""
    weights = np.array([30.0 if len(text) > 1 else 0.02 for text in TEXTS])
    weights[list(b'ab1<]/,"[{')] = 30
    closers = [id for id, text in enumerate(TEXTS) if text in (b"}", b"]", b'"', END.encode())]
    state, text, closing = constraint.start(), b"", closing_of(style).encode()
    for step in range(400):
        allowed = np.flatnonzero(mask := state.mask())
        if state.is_accepting():
            return text.decode().removesuffix(END)
        assert allowed.size, f"nothing may follow {text!r}"
        if rng.random() < 0.05:
            assert_commits_agree(state, mask, text)
        weights[closers] = 5 + step / 2
        tokens = rng.choices(allowed, weights[allowed])
        if rng.random() < 0.4 and state.validate_tokens(list(closing)) == len(closing):
            tokens = list(closing)
        for token in tokens:
            state.commit_token(int(token))
            text += TEXTS[token]
    return None


def assert_commits_agree(state: ConstraintState, mask: Any, text: bytes) -> None:
    wrong = [it for id, it in enumerate(TEXTS) if state.validate_tokens([id]) != mask[id]]
    assert not wrong, f"after {text!r}"


def assert_walks_are_valid(style: str, schema: Any, rng: random.Random, walks: int) -> int:
    constraint, oracle = compile_style(style, schema, any_order=True), Oracle(schema)
    texts = [walk(constraint, style, rng) for _ in range(walks)]
    for text in filter(None, texts):
        values = islice(readings(parse(style, text)), 5000)
        assert any(oracle.is_valid(json.dumps(value)) for value in values), (schema, text)
    return sum(text is not None for text in texts)


def holds_an_empty_value(value: Any) -> bool:
    members = value.values() if isinstance(value, dict) else value
    is_container = isinstance(value, dict | list)
    return value in ("", [], {}) or (is_container and any(map(holds_an_empty_value, members)))


@pytest.mark.parametrize("style", STYLES)
def test_random_schemas_allow_what_they_do_in_json_and_nothing_invalid(style):
    walked = accepted = 0
    for seed in range(SCHEMAS_PER_STYLE):
        rng = random.Random(f"{style} {seed}")
        schema = SchemaGenerator(rng, "2020-12").document()
        if seed % 2:
            schema = record(a=schema) | {"definitions": schema.pop("definitions")}
        schema = {"allOf": [{"type": "object"}]} | schema if style == "gemma" else schema
        try:
            constraint = compile_style(style, schema, any_order=True)
            as_json = compile_schema(schema, key_order="any", additional_properties=False)
        except ValueError as error:
            if error.kind in ("unsatisfiable", "unsupported"):
                continue
            raise
        walked += assert_walks_are_valid(style, schema, rng, WALKS)
        for value in (random_value(rng) for _ in range(30)):
            value = value if isinstance(value, dict) and seed % 2 == 0 else {"a": value}
            is_valid = matches(as_json, json.dumps(value, ensure_ascii=False))
            is_ambiguous = style == "minimax_m3_xml" and holds_an_empty_value(value)
            if shows_types(style) or (is_valid and not is_ambiguous):
                assert takes(constraint, write(style, value)) == is_valid, (schema, value)
                accepted += is_valid
    assert min(walked, accepted) > SCHEMAS_PER_STYLE


def unique(items: Any, **keywords: Any) -> dict[str, Any]:
    return record(a={"type": "array", "items": items, "uniqueItems": True, **keywords})


SCARCE = {
    "any": {"type": "object"},
    "declared and others": record(a=INTEGER) | {"additionalProperties": {"type": "null"}},
    "few keys": {"type": "object", "propertyNames": {"pattern": "^[ab]b?$"}},
    "all keys": {"type": "object", "propertyNames": {"enum": ["a", "ab"]}, "minProperties": 2},
    "strings": unique(STRING, minItems=3),
    "few strings": unique(STRING | {"pattern": "^[ab]?$"}),
    "all strings": unique(STRING | {"pattern": "^ab?$"}, minItems=2),
    "few integers": unique(INTEGER | {"minimum": -1, "maximum": 1}),
    "listed": unique({"enum": ["a", "", 1, None]}, minItems=2),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("name", SCARCE)
def test_no_walk_repeats_a_key_or_an_item_or_runs_out_of_them(style, name):
    assert assert_walks_are_valid(style, SCARCE[name], random.Random(name), 10) > 0


@pytest.mark.parametrize("style", STYLES)
def test_a_key_comes_once_in_each_object(style):
    schema = {"properties": {"a": INTEGER}, "additionalProperties": True}
    constraint = compile_style(style, schema)
    for keys in ["a x xy", "x xy a", "xy x", "a a", "x x", "x y a x", "xy x xy"]:
        members = [(key, 1) for key in keys.split()]
        assert takes(constraint, write_members(style, members)) == (
            len(dict(members)) == len(members)
        )
    assert takes(constraint, write(style, {"x": {"x": [{"x": 1}, {"x": 2}], "y": 1}, "y": 2}))
    assert not takes(constraint, write(style, {"a": "text"}))
    twice = {
        "type": "plus",
        "content": {
            "type": "tag",
            "begin": "(",
            "end": ")",
            "content": {"type": "json_schema", "json_schema": schema, "style": style},
        },
    }
    calls = Grammar.from_structural_tag({"format": twice}).compile(VOCAB)
    assert matches(calls, 2 * f"({write(style, {'x': 1})})")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "schema", [STRING, STRING | {"maxLength": 99}, STRING | {"pattern": "^a"}, "enum"]
)
def test_a_string_holds_any_delimiter_but_its_own_end(style, schema):
    closing = closing_of(style)
    allowed = ['a</function></tool_call>"\\&', "a" + closing[:-1], "a" + closing[1:]]
    schema = {"enum": [*allowed, "a" + closing]} if schema == "enum" else schema
    assert all(takes_value(style, schema, text) for text in allowed)
    assert not takes_value(style, schema, "a" + closing)
    array = {"type": "array", "items": schema}
    assert takes_value(style, array, allowed)
    assert not takes_value(style, array, ["a" + closing])


def test_the_schemas_of_one_tag_each_keep_their_own_fields():
    def part(**fields):
        return {"type": "json_schema", "json_schema": record(a=STRING, n=INTEGER), **fields}

    value = {"a": "no", "n": 1}
    fields = [
        {},
        {"max_whitespace_cnt": 0},
        {"style": "glm_xml"},
        {"style": "gemma"},
        {"excludes": ["no"]},
        {"any_order": True},
    ]
    texts = [json.dumps(value), '{"a":"no","n":1}', write("glm_xml", value), write("gemma", value)]
    texts += ['{"a": "yes", "n": 1}', '{"n": 1, "a": "no"}']
    tags = [
        {"type": "tag", "begin": str(index), "content": part(**it), "end": END}
        for index, it in enumerate(fields)
    ]
    whole = Grammar.from_structural_tag({"format": {"type": "or", "elements": tags}}).compile(VOCAB)
    for tag, own_text in zip(tags, texts, strict=True):
        alone = Grammar.from_structural_tag({"format": tag}).compile(VOCAB)
        assert matches(whole, tag["begin"] + own_text + END)
        for text in (tag["begin"] + it + END for it in texts):
            assert matches(whole, text) == matches(alone, text), text

    tags[2]["content"]["json_schema"] = record(a=False)
    with pytest.raises(ValueError, match=r"/format/elements/2/content/json_schema.*unsatisfiable"):
        Grammar.from_structural_tag({"format": {"type": "or", "elements": tags}}).compile(VOCAB)


@pytest.mark.parametrize("style", UNTYPED_STYLES)
def test_a_string_never_reads_back_as_an_invalid_value_of_another_type(style):
    positive, listed = INTEGER | {"minimum": 1}, {"type": "array", "items": INTEGER, "minItems": 1}
    for other, allowed, refused in [
        (positive, ["1", "007", "0.5", "0 a", "null"], ["0", "-1", " 0\n", "0.0"]),
        ({"const": True}, ["true", "False", "0"], ["false"]),
        (listed, ["[draft]", "[1] a", "{}"], ["[]", '["a"]', " [[1]] "]),
        (record(a=INTEGER), ["{a}", "[]"], ["{}", '{"b": 1}']),
        ({"type": "null"}, ["null", "0", "[]"], []),
    ]:
        variants = {"anyOf": [record(v=STRING), record(v=other, w=STRING) | {"required": []}]}
        for schema in [record(v={"anyOf": [STRING, other]}), variants]:
            constraint = compile_style(style, schema)
            assert all(takes(constraint, write(style, {"v": text})) for text in allowed), schema
            assert not any(takes(constraint, write(style, {"v": text})) for text in refused), schema


@pytest.mark.parametrize("style", ["qwen_xml", "mimo_xml"])
@pytest.mark.parametrize(
    "schema",
    [
        {"minLength": 1, "maxLength": 4},
        {"maxLength": 1},
        {"pattern": "^a+$"},
        {"enum": ["", "a", "\na", "\n"]},
    ],
)
def test_string_keywords_apply_to_what_the_frame_leaves(style, schema):
    constraint, oracle = compile_style(style, record(v=STRING | schema)), Oracle(schema)
    for number in range(1, 256):
        text = f"{number:b}"[1:].replace("0", "a").replace("1", "\n")
        left = text.removeprefix(TAGS[style].frame).removesuffix(TAGS[style].frame)
        is_taken = matches(constraint, f"<parameter=v>{text}</parameter>{END}")
        assert is_taken == oracle.is_valid(json.dumps(left)), text


@pytest.mark.parametrize("style", STYLES)
def test_no_string_or_key_holds_an_excluded_text(style):
    fields = {"excludes": ["no", "<think>"]}
    for schema in [STRING, STRING | {"maxLength": 9}, STRING | {"pattern": "^[a-z]+$"}, {}]:
        assert takes_value(style, schema, "yes", **fields)
        assert not takes_value(style, schema, "snow", **fields)
    assert not takes_value(style, STRING | {"maxLength": 2}, "yes", **fields)
    assert not takes_value(style, {"enum": ["yes", "no"]}, "no", **fields)
    assert takes_value(style, {}, {"on": ["on"]}, **fields)
    assert not takes_value(style, {}, {"on": ["a<think>"]}, **fields)
    assert not takes_value(style, {}, {"not": 1}, **fields)
