"""Real chat templates show their families, whose styles take the calls that the templates write."""

import json
import re
from datetime import datetime

import pytest
from glrmask import GlrMaskError, Grammar, Vocab
from hosts_support import TOOLS_FOLDER
from jinja2.ext import Extension
from jinja2.sandbox import SandboxedEnvironment
from reply_walks import VOCAB, takes

FOLDER = TOOLS_FOLDER / "llama.cpp/models/templates"
PROPERTIES = {
    "zip": {"type": "string", "description": "Where."},
    "days": {"type": "integer", "description": "How long."},
    "units": {"type": "array", "items": {"type": "string"}, "description": "In what."},
}
PARAMETERS = {"type": "object", "properties": PROPERTIES, "required": ["zip", "days"]}
TOOLS = [
    {"type": "function", "function": {"name": name, "description": "Looks.", "parameters": schema}}
    for name, schema in [("weather", PARAMETERS), ("now", {"type": "object", "properties": {}})]
]
WEATHER = {"name": "weather", "arguments": {"zip": "8001", "days": 3, "units": ['"°C"', "<mm>"]}}
NOW = {"name": "now", "arguments": {}}
INVALID = {"name": "weather", "arguments": {"zip": "8001", "days": "many"}}

CHAT_ML = r"<\|im_start\|>assistant\n(.*)<\|im_end\|>"
DEEPSEEK = r"<｜Assistant｜>(.*?(?:end｜>|calls>))<｜end▁of▁sentence｜>"
GLM = r"<\|assistant\|>(.*)"
GRANITE = r"assistant<\|end_of_role\|>(.*)<\|end_of_text\|>"
HARMONY = r"<\|start\|>assistant(.*<\|call\|>)"
KIMI = r"assistant<\|im_middle\|>(.*)<\|im_end\|>"
LAGUNA = r"<assistant>(.*)</assistant>"
LLAMA = r"assistant<\|end_header_id\|>\n\n(.*)<\|eot_id\|>"
MINIMAX = r"\]~b\]ai\n(.*)\[e~\["
MISTRAL = r"\[/INST\](.*)</s>"
# For each template: its style, and where the reply is.
TEMPLATES = {
    "NousResearch-Hermes-2-Pro-Llama-3-8B-tool_use": ("hermes", CHAT_ML),
    "NousResearch-Hermes-3-Llama-3.1-8B-tool_use": ("hermes", CHAT_ML),
    "Qwen-Qwen2.5-7B-Instruct": ("hermes", CHAT_ML),
    "Qwen-Qwen3-0.6B": ("hermes", CHAT_ML),
    "Qwen-QwQ-32B": ("hermes", CHAT_ML),
    "MiMo-VL": ("hermes", CHAT_ML),
    "Bielik-11B-v3.0-Instruct": ("hermes", r"assistant\n\n(.*)<\|im_end\|>"),
    "Reka-Edge": ("hermes", r"assistant: (.*)\n\n<sep>"),
    "ibm-granite-granite-4.0": ("hermes", GRANITE),
    "ibm-granite-granite-4.1": ("hermes", GRANITE),
    "meta-llama-Llama-3.1-8B-Instruct": ("llama3", LLAMA),
    "meta-llama-Llama-3.2-3B-Instruct": ("llama3", LLAMA),
    "meta-llama-Llama-3.3-70B-Instruct": ("llama3", LLAMA),
    "mistralai-Mistral-Nemo-Instruct-2407": ("mistral", MISTRAL),
    "Mistral-Small-3.2-24B-Instruct-2506": ("mistral-v11", MISTRAL),
    "mistralai-Ministral-3-14B-Reasoning-2512": ("mistral-v13", MISTRAL),
    "unsloth-mistral-Devstral-Small-2507": ("mistral-v13", MISTRAL),
    "openai-gpt-oss-120b": ("harmony", HARMONY),
    "llm-jp-llm-jp-4.1-8b-thinking": ("harmony", HARMONY),
    "moonshotai-Kimi-K2": ("kimi-k2", KIMI),
    "Kimi-K2-Instruct": ("kimi-k2", KIMI),
    "Kimi-K2-Thinking": ("kimi-k2", KIMI),
    "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B": ("deepseek-r1", DEEPSEEK),
    "deepseek-ai-DeepSeek-V3.1": ("deepseek-v31", DEEPSEEK),
    "deepseek-ai-DeepSeek-V3.2": ("deepseek-v32", DEEPSEEK),
    "deepseek-ai-DeepSeek-V4": ("deepseek-v4", DEEPSEEK),
    "deepseek-ai-DeepSeek-V4-Flash-0731": ("deepseek-v4", DEEPSEEK),
    "Qwen3-Coder": ("qwen3-coder", CHAT_ML),
    "Qwen3.5-4B": ("qwen3-coder", CHAT_ML),
    "NVIDIA-Nemotron-3-Nano-30B-A3B-BF16": ("qwen3-coder", CHAT_ML),
    "StepFun3.5-Flash": ("qwen3-coder", CHAT_ML),
    "LFM3": ("qwen3-coder", CHAT_ML),
    "GLM-4.6": ("glm", GLM),
    "GLM-4.7-Flash": ("glm", GLM),
    "Spark2.5": ("glm", r"<\|Bot\|>(.*)<｜end▁of▁sentence｜>"),
    "inclusionai-ling-3.0-flash": ("glm", r"ASSISTANT</role>(.*)<\|role_end\|>"),
    "poolside-Laguna-S-2.1": ("glm", LAGUNA),
    "poolside-Laguna-XS-2.1": ("glm", LAGUNA),
    "poolside-Laguna-XS.2": ("glm", LAGUNA),
    "MiniMax-M2": ("minimax-m2", MINIMAX),
    "MiniMax-M3": ("minimax-m3", MINIMAX),
    "Kimi-K3": ("kimi-k3", r'role="assistant"<\|sep\|>(.*)<\|end_of_msg\|>'),
    "google-gemma-4-31B-it": ("gemma4", r"<\|turn>model\n(.*)<\|tool_response>"),
}
# These drop the calls of a message that has any content, or need llama.cpp's own Jinja.
ONLY_RECOGNIZED = {
    "deepseek-ai-DeepSeek-R1-Distill-Llama-8B": "deepseek-r1",
    "llama-cpp-deepseek-r1": "deepseek-r1",
}
ONE_CALL_ONLY = ("llama3", "harmony")


class Generation(Extension):
    """The block with which a template tells transformers what the model wrote."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser):
        next(parser.stream)
        return parser.parse_statements(["name:endgeneration"], drop_needle=True)


def read(name):
    return (FOLDER / f"{name}.jinja").read_text(encoding="utf-8")


def style_of(template):
    return Vocab.from_id_to_bytes({}, chat_template=template).tool_style()


def written(name, functions):
    """The reply in which the template makes these calls."""
    environment = SandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", Generation]
    )
    # Jinja's own filter escapes HTML. That of transformers, for which these are written, does not.
    environment.filters["tojson"] = lambda it, **rest: json.dumps(
        it, **{"ensure_ascii": False} | rest
    )
    calls = [{"id": "a1B2c3D4e", "type": "function", "function": it} for it in functions]
    reply = {"role": "assistant", "content": "", "tool_calls": calls}
    chat = environment.from_string(read(name)).render(
        messages=[{"role": "user", "content": "HELLO"}, reply],
        tools=TOOLS,
        bos_token="<s>",
        eos_token="</s>",
        strftime_now=datetime.now().strftime,
    )
    return re.search(TEMPLATES[name][1], chat.partition("HELLO")[2], re.DOTALL)[1]


def constraint_for(reply, style, tool_choice):
    """Some templates close reasoning that they never opened."""
    is_started = "</think>" in reply and "<think>" not in reply
    options = {"reasoning": "started" if is_started else "optional", "tool_choice": tool_choice}
    return Grammar.from_tools(TOOLS, style=style, **options).compile(VOCAB)


@pytest.mark.parametrize("tool_choice", ["auto", "required"])
@pytest.mark.parametrize("name", TEMPLATES)
def test_a_style_takes_and_parses_what_its_templates_write(name, tool_choice):
    style = TEMPLATES[name][0]
    several = [] if style in ONE_CALL_ONLY else [[WEATHER, NOW, WEATHER]]
    for functions in [[WEATHER], [NOW], *several]:
        reply = written(name, functions)
        constraint = constraint_for(reply, style, tool_choice)
        message = constraint.parse_reply(reply)
        assert [call["function"] for call in message["tool_calls"]] == functions
        assert message["content"] is None
        assert takes(constraint, reply) == [True, True], reply
    assert takes(constraint, written(name, [INVALID])) == [False, False]


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.jinja")))
def test_a_template_shows_its_family_and_no_other(name):
    template = read(name)
    if name in TEMPLATES or name in ONLY_RECOGNIZED:
        assert style_of(template) == (ONLY_RECOGNIZED.get(name) or TEMPLATES[name][0])
    elif re.search("tools|tool_call", template):
        with pytest.raises(GlrMaskError, match="its chat template fits none of the styles"):
            style_of(template)
    else:
        assert style_of(template) == "hermes"


def test_deepseek_v4_1_takes_what_the_code_in_place_of_its_template_writes():
    from vllm.tokenizers.deepseek_v41_encoding import encode_messages

    functions = [WEATHER, NOW]
    calls = [{"function": it | {"arguments": json.dumps(it["arguments"])}} for it in functions]
    reply = {"role": "assistant", "content": "", "tool_calls": calls}
    chat = encode_messages([{"role": "user", "content": "Hi"}, reply], thinking_mode="chat")
    reply = re.search(DEEPSEEK, chat, re.DOTALL)[1]
    message = constraint_for(reply, "deepseek-v41", "required").parse_reply(reply)
    assert [call["function"] for call in message["tool_calls"]] == functions


def test_a_tokenizer_of_transformers_brings_its_template():
    from hosts_support import MODEL
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    assert Vocab.from_huggingface(tokenizer).tool_style() == "hermes"
    tokenizer.chat_template = {"default": tokenizer.chat_template, "tool_use": read("GLM-4.6")}
    assert Vocab.from_huggingface(tokenizer).tool_style() == "glm"
