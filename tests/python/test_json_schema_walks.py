"""Random walks through realistic schemas, with tokens that span terminals and split characters."""

import json
import random
import re
from typing import Any

import pytest
from glrmask import Grammar, Optimization, Vocab
from schema_oracle import Oracle, repeats_a_key
from support import BYTES, Walker

WALKS = 12
TEXT = {"type": "string", "maxLength": 40}
COUNT = {"type": "integer", "minimum": 0}


def record(*required: str, **properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required)}


def closed(**properties: Any) -> dict[str, Any]:
    return record(*properties, **properties) | {"additionalProperties": False}


def array(items: Any, **keywords: Any) -> dict[str, Any]:
    return {"type": "array", "items": items, **keywords}


def string(**keywords: Any) -> dict[str, Any]:
    return {"type": "string", **keywords}


POSITION = {
    "type": "array",
    "prefixItems": [{"type": "number", "minimum": -it, "maximum": it} for it in (180, 90)],
    "minItems": 2,
    "items": False,
}
SCHEMAS = {
    "person": record(
        "name",
        "age",
        name=string(minLength=1, maxLength=30),
        age=COUNT | {"maximum": 130},
        email=string(format="email"),
        born=string(format="date"),
    ),
    "tool call": {
        "anyOf": [
            closed(name={"const": "weather"}, input=closed(city=TEXT, unit={"enum": ["°C", "°F"]})),
            closed(name={"const": "search"}, input=record("query", query=TEXT, limit=COUNT)),
        ]
    },
    "invoice": closed(
        number=string(pattern=r"^INV-\d{4}-[A-Z]{2}$"),
        currency={"enum": ["€", "£", "円"]},
        lines=array(
            closed(item=TEXT, price={"type": "number", "exclusiveMinimum": 0, "multipleOf": 0.01}),
            minItems=1,
            maxItems=20,
        ),
    ),
    "geometry": {
        "oneOf": [
            record("type", "at", type={"const": "Point"}, at=POSITION),
            record("type", "at", type={"const": "Line"}, at=array(POSITION, minItems=2)),
        ]
    },
    "file tree": record("name", name=TEXT, size=COUNT, children=array({"$ref": "#"}, maxItems=3)),
    "package": record(
        "name",
        "version",
        name=string(pattern="^(@[a-z]+/)?[a-z][a-z0-9-]*$", maxLength=20),
        version=string(pattern=r"^\d+\.\d+\.\d+$"),
        scripts={"type": "object", "additionalProperties": TEXT, "maxProperties": 3},
    )
    | {"patternProperties": {"^x-": TEXT}, "additionalProperties": False},
    "address": record("country", "code", code=string(), country={"enum": ["US", "NL", "日本"]})
    | {
        "if": record(country={"const": "US"}),
        "then": record(code={"pattern": r"^\d{5}$"}),
        "else": record(code={"pattern": r"^\d{4} ?[A-Z]{2}$"}),
    },
    "payment": record(card=COUNT, billing=TEXT, iban=TEXT)
    | {
        "dependentRequired": {"card": ["billing"]},
        "oneOf": [{"required": ["card"]}, {"required": ["iban"]}],
    },
    "permissions": closed(
        roles=array({"enum": ["read", "write", "admin"]}, uniqueItems=True, minItems=1),
        days=array(COUNT | {"maximum": 6}, uniqueItems=True, contains={"minimum": 5}),
    ),
    "event": {
        "allOf": [
            record("id", "at", id=string(format="uuid"), at=string(format="date-time")),
            record("level", level={"enum": ["info", "error", None]}, source=string(format="uri")),
        ],
        "unevaluatedProperties": False,
    },
    "translations": {
        "type": "object",
        "propertyNames": {"pattern": "^[a-z]{2}(-[A-Z]{2})?$"},
        "additionalProperties": TEXT | {"not": {"enum": ["", "TODO"]}},
        "minProperties": 1,
    },
    "account": closed(
        password=string(pattern=r"^(?=.*[A-Z])(?=.*\d)[!-~]+$", minLength=8, maxLength=12),
        host={"oneOf": [string(format="ipv4"), string(format="ipv6"), {"type": "null"}]},
        metadata={},
    ),
}


def tokens() -> list[bytes]:
    """All bytes, and random slices of JSON that has the schemas' words in several layouts."""
    rng = random.Random(0)
    sample = [SCHEMAS, "naïve 🦊 日本語 \\ \n", -12.5e-7, 2024, [[], {}], [True, False, None]]
    layouts = [{"indent": 2}, {"ensure_ascii": False}, {"separators": (",", ":")}]
    text = "".join(json.dumps(sample, **it) + 20 * json.dumps(sample[1:], **it) for it in layouts)
    corpus = text.encode()
    starts = (rng.randrange(len(corpus)) for _ in range(8000))
    return BYTES + sorted({corpus[start : start + rng.randint(2, 8)] for start in starts})


TOKENS = tokens()


def walker_for(schema: dict[str, Any]) -> Walker:
    """A walk through an open object would hardly ever spell a required key by chance."""
    lists = re.findall(r'"required": (\[.*?\])', json.dumps(schema))
    keys = {key for keys in lists for key in json.loads(keys)} | set(schema.get("properties", ()))
    return Walker(TOKENS, hints=[f'"{key}":'.encode() for key in sorted(keys)])


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        (Optimization.AUTO, {}),
        (Optimization.FAST_BUILD, {"whitespace": "compact", "additional_properties": False}),
        (Optimization.BALANCED, {"whitespace": "spaced"}),
        (Optimization.FAST_RUNTIME, {"key_order": "any"}),
    ],
)
@pytest.mark.parametrize("name", SCHEMAS)
def test_walks_end_in_valid_values(name: str, mode: Optimization, options: dict[str, Any]) -> None:
    grammar, walker = Grammar.from_json_schema(SCHEMAS[name], **options), walker_for(SCHEMAS[name])
    constraint, rng = grammar.compile(walker.vocab, optimization=mode), random.Random(name)
    texts = list(filter(None, (walker.walk(constraint, rng, steps=2000) for _ in range(WALKS))))
    assert len(texts) > WALKS // 2
    oracle = Oracle(SCHEMAS[name])
    for text in texts:
        assert oracle.is_valid(text.decode()), text
        assert not repeats_a_key(text), text


def offered(schema: Any, text: bytes, *words: bytes) -> set[bytes]:
    """The tokens in the mask after `text`, where the vocabulary is all bytes and some `words`."""
    spellings = [*BYTES, *words]
    vocab = Vocab.from_id_to_bytes(dict(enumerate(spellings)))
    state = Grammar.from_json_schema(schema).compile(vocab).start()
    for byte in text:
        assert state.mask()[byte]
        state.commit_token(byte)
    return {token for token, is_allowed in zip(spellings, state.mask(), strict=True) if is_allowed}


def test_an_item_may_share_all_but_its_last_character_with_a_used_one() -> None:
    schema = array(string(pattern="^(abc|abd|x)$"), uniqueItems=True)
    words = {b"ab", b"abc", b"abd"}
    assert offered(schema, b'["abc","', *words) & {b"a", *words} == {b"a", b"ab", b"abd"}


def test_the_last_byte_of_a_character_cannot_use_up_an_item() -> None:
    schema = array(string(maxLength=1), uniqueItems=True)
    lead, last = "é".encode()
    others = {bytes([byte]) for byte in range(0x80, 0xC0) if byte != last}
    assert offered(schema, '["é","'.encode() + bytes([lead])) == others


def test_a_container_that_can_only_be_empty_is_not_opened_twice() -> None:
    for empty, text in (array({}, maxItems=0), b"[]"), (closed(), b"{}"):
        schema = array({"anyOf": [empty, string()]}, uniqueItems=True)
        assert text[:1] in offered(schema, b'["",')
        assert text[:1] not in offered(schema, b"[" + text + b",")


def test_tokens_that_ask_for_a_key_within_an_item_are_judged_by_the_values_they_write() -> None:
    bit = array({"enum": [0, 1]}, minItems=1, maxItems=1)
    item = {"type": "object", "propertyNames": {"pattern": "^[ab]$"}, "additionalProperties": bit}
    text, words = b'[{"a":[0],"b":[0]},{"a":[0],"b":[1]},{"a":', [b"[0],", b"[1],"]
    assert offered(array(item, uniqueItems=True), text, *words) & {*words} == {b"[1],"}


def test_tokens_that_ask_for_a_key_are_judged_by_the_keys_they_write() -> None:
    schema = {"type": "object", "propertyNames": {"pattern": "^[ab]$"}}
    words = [b'"a":0,', b'"a":0,"b":0,']
    assert offered(schema, b"{", *words) & {*words} == {b'"a":0,'}
