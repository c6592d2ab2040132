"""That tools, structural tags and each of their options reach the engine."""

import json
import pickle
import re

import pytest
from api_support import allowed, vocab_of
from glrmask import GlrMaskError, Grammar

VOCAB = vocab_of(*(bytes([byte]) for byte in range(256)), special_tokens={"<pad>": 256})
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
TOOLS = [
    {"type": "function", "function": {"name": "add", "parameters": SCHEMA}},
    {"name": "drop", "inputSchema": SCHEMA},
]
ADD = '<tool_call>\n{"name": "add", "arguments": {"n": 1}}\n</tool_call>'
DROP = ADD.replace("add", "drop")
TAG = {
    "type": "structural_tag",
    "structures": [{"begin": "<f>", "schema": SCHEMA, "end": "</f>"}],
    "triggers": ["<f>"],
}


def matches(grammar, text):
    state = pickle.loads(pickle.dumps(grammar)).compile(VOCAB).start()
    return state.try_commit_tokens(list(text.encode())) and state.is_accepting()


@pytest.mark.parametrize(
    ("options", "good", "bad"),
    [
        ({}, f"Hm. {ADD}\n{DROP}", ADD.replace("1", "true")),
        ({"tool_choice": "required"}, DROP, "Hm."),
        ({"tool_choice": "none"}, "Hm.", ADD),
        ({"tool_choice": {"type": "function", "function": {"name": "add"}}}, ADD, DROP),
        ({"tool_choice": {"name": "drop"}}, DROP, ADD),
        ({"parallel": False}, ADD, f"{ADD}\n{DROP}"),
        ({"reasoning": "started"}, f"Hm.</think>{ADD}", ADD),
        (
            {"style": "llama3", "tool_choice": "required"},
            '{"name": "add", "parameters": {"n": 1}}',
            ADD,
        ),
        (
            {"style": "mistral", "tool_choice": "required"},
            '[TOOL_CALLS][{"name": "add", "arguments": {"n": 1}}]',
            ADD,
        ),
        ({"whitespace": "compact"}, ADD.replace(" 1", "1"), ADD),
    ],
)
def test_the_options_of_tools(options, good, bad):
    for tools in TOOLS, json.dumps(TOOLS), {"tools": TOOLS}:
        grammar = Grammar.from_tools(tools, **options)
        assert (matches(grammar, good), matches(grammar, bad)) == (True, False)


@pytest.mark.parametrize("tag", [TAG, json.dumps(TAG), json.dumps(TAG).encode()])
def test_the_options_of_a_structural_tag(tag):
    assert matches(Grammar.from_structural_tag(tag), 'Hm. <f>{"n": 1}</f>')
    assert not matches(Grammar.from_structural_tag(tag, whitespace="compact"), '<f>{"n": 1}</f>')
    for is_allowed in False, True:
        grammar = Grammar.from_structural_tag(tag, allow_special_tokens=is_allowed)
        assert (256 in allowed(grammar.compile(VOCAB).start())) == is_allowed


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Grammar.from_tools(7), TypeError, "tools must be text, a mapping or a list"),
        (lambda: Grammar.from_tools(TOOLS, tool_choice="add"), GlrMaskError, "choice must be auto"),
        (lambda: Grammar.from_tools(TOOLS, style="gemini"), ValueError, "style must be one of"),
        (lambda: Grammar.from_tools(TOOLS * 2).check(), GlrMaskError, "/2/function/name"),
    ],
)
def test_bad_input_is_named(make, error, message):
    with pytest.raises(error, match=re.escape(message)):
        make()
