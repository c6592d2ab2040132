"""The structural tags that servers send for each family of models.

Both servers have XGrammar make them. Here it also judges the replies, which the small model writes
in every family's delimiters only because the masks make it.
"""

import json
from concurrent.futures import Future
from functools import partial

import pytest
import xgrammar
from client import Json, at_once, by_tag, text, token_of

FAMILIES = [
    *("cohere", "deepseek_r1", "deepseek_v3_1", "deepseek_v3_2", "deepseek_v4", "deepseek_v4_1"),
    *("exaone", "gemma_4", "glm_4_7", "harmony", "kimi", "kimi_k3", "llama", "mimo", "minimax"),
    *("minimax_m3", "qwen_3", "qwen_3_5", "qwen_3_coder"),
]
ARGUMENTS: Json = {
    "type": "object",
    "properties": {
        "city": {"enum": ["Paris", "Rome"]},
        "days": {"type": "integer", "minimum": 3, "maximum": 9},
    },
    "required": ["city", "days"],
    "additionalProperties": False,
}
TOOL = {"type": "function", "function": {"name": "go", "parameters": ARGUMENTS, "strict": True}}


def tag_of(family: str) -> xgrammar.StructuralTag:
    choice = {"type": "function", "function": {"name": "go"}}
    return xgrammar.get_model_structural_tag(family, [TOOL], choice, reasoning=False)


def shortened(tag: xgrammar.StructuralTag) -> Json:
    """The model would never spell the delimiter that ends free text, nor the end of a call's ID."""
    source = tag.model_dump_json().replace('"max_chars":null', '"max_chars":8')
    return dict(json.loads(source.replace(r'"\\d+"', r'"\\d"')))


@pytest.fixture(scope="module")
def replies() -> dict[str, Future[str]]:
    """All are asked for at once, since a batch takes little longer than one request."""
    # Harmony's tag allows any number of calls, and an empty reply.
    options = {"logit_bias": {token_of("<|im_end|>"): 100}, "extra_body": {"min_tokens": 2}}
    tags = (shortened(tag_of(family)) for family in FAMILIES)
    calls = (partial(text, **by_tag(tag), **options, max_tokens=250) for tag in tags)
    return dict(zip(FAMILIES, at_once(calls), strict=True))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_reply_is_a_valid_call(replies: dict[str, Future[str]], family: str) -> None:
    reply = replies[family].result()
    compiler = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo([]))
    grammar = compiler.compile_structural_tag(tag_of(family))
    matcher = xgrammar.GrammarMatcher(grammar, terminate_without_stop_token=True)
    assert matcher.accept_string(reply), reply
    assert matcher.is_terminated(), reply
    assert "Paris" in reply or "Rome" in reply
