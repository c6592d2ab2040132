"""vLLM's and SGLang's parsers find the same calls as ours in replies that the masks allow."""

import json
import random
import re
from functools import cache

import pytest
from glrmask import Grammar
from hosts_support import MODEL
from reply_walks import DELIMITERS, VOCAB, Walker, text_of

PROPERTIES = {
    "zip": {"type": "string", "pattern": "^[0-9]{1,3}$"},
    # Some of SGLang's parsers trim a string, which ours and vLLM's do not.
    "note": {"type": "string", "pattern": '^([a-z<"][ \n<"&a]{0,4}[0-9>])?$'},
    "days": {"type": "integer", "minimum": 0, "maximum": 99},
    "exact": {"type": "boolean"},
    "units": {"type": "array", "items": {"enum": ["C", "mm"]}, "minItems": 1, "maxItems": 2},
}
PARAMETERS = {"type": "object", "properties": PROPERTIES, "required": ["zip", "days"]}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": schema}}
    for name, schema in [("weather", PARAMETERS), ("now", {"type": "object", "properties": {}})]
]
# What vLLM and SGLang call their parsers for each style. Neither has one for `cohere`, and
# that of vLLM for `harmony` needs an encoding that it downloads.
PARSERS = {
    "hermes": ("hermes", "hermes"),
    "llama3": ("llama3_json", "llama3"),
    "mistral": ("mistral", "mistral"),
    "mistral-v11": ("mistral", "mistral"),
    "mistral-v13": ("mistral", "mistral"),
    "harmony": (None, "gpt-oss"),
    "kimi-k2": ("kimi_k2", "kimi_k2"),
    "deepseek-r1": ("deepseek_v3", "deepseekv3"),
    "deepseek-v31": ("deepseek_v31", "deepseekv31"),
    "deepseek-v32": ("deepseek_v32", "deepseekv32"),
    "deepseek-v4": ("deepseek_v4", "deepseekv4"),
    "deepseek-v41": ("deepseek_v41", "deepseekv41"),
    "qwen3-coder": ("qwen3_coder", "qwen3_coder"),
    "mimo": ("mimo", "mimo"),
    "glm": ("glm47", "glm47"),
    "minimax-m2": ("minimax_m2", "minimax-m2"),
    "minimax-m3": ("minimax_m3", "minimax-m3"),
    "kimi-k3": ("kimi_k3", "kimi_k3"),
    "gemma4": ("gemma4", "gemma4"),
}
# The spellings that a style allows, and that one host's parser misreads.
MISREAD = {
    # Calls on lines of their own.
    ("llama3", "by_vllm"): r"\}\n\{",
    # A later call that starts with its type.
    ("llama3", "by_sglang"): r'\}(; |\n)\{\s*"type"',
    # The list without a space before it, as Nemo's own template writes it.
    ("mistral", "by_sglang"): r"\[TOOL_CALLS\]\[",
    # The ID, as Small 3.2's own template writes it.
    ("mistral-v11", "by_vllm"): r"\[CALL_ID\]",
    ("mistral-v11", "by_sglang"): r"\[CALL_ID\]",
    # Every header but one.
    ("harmony", "by_sglang"): r"^(?!<\|channel\|>commentary to=[\w.]+ ?<\|constrain\|>json)",
    # `true` with more white space than the template's.
    ("qwen3-coder", "by_sglang"): r"exact>(?!\n?(true|false)\n?<)",
    ("mimo", "by_sglang"): r"exact>(?!(true|false)<)",
}


@cache
def tokenizer(has_args):
    from transformers import AutoTokenizer

    loaded = AutoTokenizer.from_pretrained(MODEL)
    # By this token, vLLM tells later Mistral from earlier.
    loaded.add_tokens([it for it in DELIMITERS if has_args or it != "[ARGS]"])
    return loaded


def by_vllm(name, text):
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
    from vllm.tool_parsers import ToolParserManager

    request = ChatCompletionRequest(messages=[], model=MODEL, tools=TOOLS)
    parser = ToolParserManager.get_tool_parser(name)(tokenizer("[ARGS]" in text), request.tools)
    calls = parser.extract_tool_calls(text, request).tool_calls
    return [
        {"name": it.function.name, "arguments": json.loads(it.function.arguments)} for it in calls
    ]


def by_sglang(name, text):
    from sglang.srt.entrypoints.openai.protocol import Tool
    from sglang.srt.function_call.function_call_parser import FunctionCallParser

    # It looks for a whole message, whose start is the end of the prompt or of the reasoning.
    text = "<|start|>assistant" + text if name == "gpt-oss" else text
    _, calls = FunctionCallParser([Tool(**it) for it in TOOLS], name).parse_non_stream(text)
    return [{"name": it.name, "arguments": json.loads(it.parameters)} for it in calls]


CASES = [
    pytest.param(style, parse, name, id=f"{style}-{parse.__name__}")
    for style, names in PARSERS.items()
    for parse, name in zip((by_vllm, by_sglang), names, strict=True)
    if name
]


@pytest.mark.parametrize(("style", "parse", "name"), CASES)
def test_a_hosts_parser_agrees(style, parse, name):
    grammar = Grammar.from_tools(TOOLS, style=style, tool_choice="required", reasoning="none")
    constraint = grammar.compile(VOCAB)
    walker = Walker(constraint, random.Random(style))
    replies = [text_of(tokens) for _ in range(100) if (tokens := walker.walk())]
    if misread := MISREAD.get((style, parse.__name__)):
        replies = [reply for reply in replies if not re.search(misread, reply)]
    assert len(replies) >= 4
    for reply in replies:
        ours = [call["function"] for call in constraint.parse_reply(reply)["tool_calls"]]
        assert parse(name, reply) == ours, reply
