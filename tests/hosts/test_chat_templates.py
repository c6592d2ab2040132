"""Each style of `from_tools` takes the calls that real chat templates write."""

import json
import re

import pytest
from glrmask import Grammar, Vocab
from hosts_support import TOOLS_FOLDER
from jinja2.sandbox import ImmutableSandboxedEnvironment

MARKERS = ["<tool_call>", "</tool_call>", "<think>", "</think>", "[TOOL_CALLS]"]
SPECIAL = {name: 256 + index for index, name in enumerate(MARKERS)}
VOCAB = Vocab.from_id_to_bytes({id: bytes([id]) for id in range(256)}, special_tokens=SPECIAL)
CITY = {"type": "string", "description": "A city."}
PARAMETERS = {"type": "object", "properties": {"city": CITY}, "required": ["city"]}
FUNCTION = {"name": "weather", "description": "Looks outside.", "parameters": PARAMETERS}
TOOLS = [{"type": "function", "function": FUNCTION}]

CHAT_ML = r"<\|im_start\|>assistant\n(.*)<\|im_end\|>"
GRANITE = r"assistant<\|end_of_role\|>(.*)<\|end_of_text\|>"
LLAMA = r"assistant<\|end_header_id\|>\n\n(.*)<\|eot_id\|>"
# For each template: the options, the most calls that it writes, and where the reply is.
TEMPLATES = {
    "NousResearch-Hermes-2-Pro-Llama-3-8B-tool_use": ({}, 2, CHAT_ML),
    "NousResearch-Hermes-3-Llama-3.1-8B-tool_use": ({}, 2, CHAT_ML),
    "Qwen-Qwen2.5-7B-Instruct": ({}, 2, CHAT_ML),
    "Qwen-Qwen3-0.6B": ({"reasoning": "optional"}, 2, CHAT_ML),
    "ibm-granite-granite-4.0": ({}, 2, GRANITE),
    "meta-llama-Llama-3.1-8B-Instruct": ({"style": "llama3"}, 1, LLAMA),
    "meta-llama-Llama-3.2-3B-Instruct": ({"style": "llama3"}, 1, LLAMA),
    "meta-llama-Llama-3.3-70B-Instruct": ({"style": "llama3"}, 1, LLAMA),
    "mistralai-Mistral-Nemo-Instruct-2407": ({"style": "mistral"}, 2, r"\[/INST\](.*)</s>"),
}


def render(template, arguments, calls):
    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    # Jinja's own filter escapes HTML. That of transformers, for which these are written, does not.
    environment.filters["tojson"] = lambda it, **rest: json.dumps(it, ensure_ascii=False, **rest)
    call = {"id": "a1B2c3D4e", "function": {"name": "weather", "arguments": arguments}}
    reply = {"role": "assistant", "content": "", "tool_calls": [call] * calls}
    return environment.from_string(template).render(
        messages=[{"role": "user", "content": "Hi"}, reply],
        tools=TOOLS,
        bos_token="<s>",
        eos_token="</s>",
    )


def matches(constraint, reply):
    """Whether the reply is taken spelled out, and with its markers as special tokens."""
    parts = re.split(f"({'|'.join(map(re.escape, MARKERS))})", reply)
    marked = [id for it in parts for id in ([SPECIAL[it]] if it in SPECIAL else it.encode())]
    states = [(constraint.start(), ids) for ids in (list(reply.encode()), marked)]
    return [state.try_commit_tokens(ids) and state.is_accepting() for state, ids in states]


@pytest.mark.parametrize("tool_choice", ["auto", "required"])
@pytest.mark.parametrize("name", TEMPLATES)
def test_a_style_takes_what_its_templates_write(name, tool_choice):
    options, calls, place = TEMPLATES[name]
    path = TOOLS_FOLDER / "llama.cpp/models/templates" / f"{name}.jinja"
    constraint = Grammar.from_tools(TOOLS, tool_choice=tool_choice, **options).compile(VOCAB)
    for city, is_valid in [('Zürich "HB"', True), (8001, False)]:
        chat = render(path.read_text(encoding="utf-8"), {"city": city}, calls)
        reply = re.search(f".*{place}", chat, re.DOTALL)[1]
        assert reply.count("weather") == calls
        assert matches(constraint, reply) == [is_valid] * 2, reply
