"""In every family, whatever the masks allow can be parsed, and each call is valid for its tool."""

import json
import random

import pytest
from glrmask import GlrMaskError, Grammar
from reply_walks import STYLES, VOCAB, Walker, text_of
from schema_generator import SchemaGenerator
from schema_oracle import Oracle, repeats_a_key


def taking(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
# Where the text of a value does not show its type, each of these could be misread.
SCHEMAS = {
    "get": taking(zip=TEXT, n=WHOLE | {"minimum": 1}),
    "get_all": {"type": "object", "properties": {}},
    "either": taking(a={"type": ["string", "null"]}, b={"anyOf": [TEXT, WHOLE | {"minimum": 1}]}),
    "nested": taking(
        rows={"type": "array", "items": taking(item=TEXT) | {"additionalProperties": False}},
        tags={"type": "array", "items": {"enum": ["1", 2, "", None]}, "maxItems": 3},
    ),
    "late": {
        "anyOf": [taking(x=TEXT, kind={"const": "text"}), taking(x=WHOLE, kind={"const": "n"})]
    },
    "bounded": taking(
        s={"type": "string", "minLength": 1, "maxLength": 2}, e={"enum": ["a", " a"]}
    ),
    "open": {"type": "object", "additionalProperties": True, "maxProperties": 2},
    'a "<tool_call>" & [ARGS]:1': taking(ok={"type": "boolean"}),
}
OPTIONS = [
    {"tool_choice": "required", "reasoning": "none"},
    {"tool_choice": "required", "reasoning": "started", "parallel": False, "key_order": "any"},
    {"tool_choice": "auto", "reasoning": "optional"},
    {"tool_choice": "auto", "reasoning": "required", "whitespace": "compact"},
]


def checked_calls(schemas, style, options, rng, walks):
    """The names of the calls in some random replies."""
    tools = [{"name": name, "parameters": schema} for name, schema in schemas.items()]
    constraint = Grammar.from_tools(tools, style=style, **options).compile(VOCAB)
    oracles = {name: Oracle(schema) for name, schema in schemas.items()}
    walker, names = Walker(constraint, rng), []
    for tokens in filter(None, (walker.walk() for _ in range(walks))):
        text = text_of(tokens)
        message = constraint.parse_reply(tokens, arguments_as_text=True)
        assert constraint.parse_reply(text, arguments_as_text=True) == message, text
        calls = [call["function"] for call in message.get("tool_calls", [])]
        if options["tool_choice"] != "auto":
            assert calls, text
            assert message["content"] is None, text
        assert len(calls) <= 1 or options.get("parallel", True), text
        for call in calls:
            assert oracles[call["name"]].is_valid(call["arguments"]), (text, call)
            assert not repeats_a_key(call["arguments"].encode()), (text, call)
        names += [call["name"] for call in calls]
    return names


@pytest.mark.parametrize("style", STYLES)
def test_tools_that_are_easily_misread(style):
    rng, called = random.Random(style), set()
    for options in OPTIONS:
        names = checked_calls(SCHEMAS, style, options, rng, walks=40)
        assert names, options
        called.update(names)
    # Of names that start alike, a walk seldom takes the last.
    for name in SCHEMAS.keys() - called:
        called.update(checked_calls(SCHEMAS, style, {"tool_choice": {"name": name}}, rng, walks=10))
    assert called == SCHEMAS.keys()


@pytest.mark.parametrize("style", STYLES)
def test_random_schemas(style):
    rng, calls = random.Random(style), 0
    for _ in range(25):
        generator = SchemaGenerator(rng, "2020-12")
        schema = taking(a=generator.keywords(2, nested=True), b=generator.keywords(1, nested=True))
        try:
            calls += len(checked_calls({"f": schema}, style, OPTIONS[0], rng, walks=4))
        except GlrMaskError as error:
            if error.kind not in ("unsatisfiable", "unsupported"):
                pytest.fail(f"{error}: {json.dumps(schema)}")
    assert calls >= 25


@pytest.mark.parametrize("style", STYLES)
def test_the_answer_after_reasoning_is_valid(style):
    rng, schema = random.Random(style), taking(answer=TEXT, sure={"type": "boolean"})
    grammar, answers = Grammar.from_json_schema(schema | {"additionalProperties": False}), 0
    for reasoning in ("optional", "required", "started"):
        constraint = grammar.compile(VOCAB, style=style, reasoning=reasoning)
        walker = Walker(constraint, rng)
        for tokens in filter(None, (walker.walk() for _ in range(10))):
            assert Oracle(schema).is_valid(constraint.parse_reply(tokens)["content"])
            answers += 1
    assert answers >= 15
