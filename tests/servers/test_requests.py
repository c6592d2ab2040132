"""Each kind of request, one at a time."""

import re

import lark
import pytest
from client import (
    CITY,
    IS_VLLM,
    Json,
    assert_is_a_city,
    by,
    by_schema,
    by_tag,
    refusal,
    send,
    text,
    token_of,
)

TOOL = {"type": "function", "function": {"name": "forecast", "parameters": CITY, "strict": True}}
SUM_GBNF = 'root ::= term "+" term\nterm ::= [0-9] | "(" [0-9] "*" [0-9] ")"'
SUM_LARK = 'start: term "+" term\nterm: DIGIT | "(" DIGIT "*" DIGIT ")"\nDIGIT: /[0-9]/'
END_TOKEN_BETWEEN = {
    "type": "sequence",
    "elements": [
        {"type": "const_string", "value": "a"},
        {"type": "token", "token": 2},
        {"type": "const_string", "value": "b"},
    ],
}


def test_the_model_answers_without_a_grammar() -> None:
    """Wrong stand-ins would still give valid output under a grammar, but not a right answer."""
    (reply,) = send("What is the capital of France?", max_tokens=12).choices
    assert "Paris" in reply.message.content


def test_a_schema() -> None:
    assert_is_a_city(text(**by_schema(CITY)))


def test_a_regex() -> None:
    pattern = r"[A-Z]{2}-[0-9]{3} é😀"
    assert re.fullmatch(pattern, text(**by("regex", pattern)))


def test_choices() -> None:
    """SGLang's protocol has no choices, so it gets a regex."""
    choices = ["sleet", "hail", "thick fog"]
    assert text(**(by("choice", choices) if IS_VLLM else by("regex", "|".join(choices)))) in choices


@pytest.mark.parametrize("source", [SUM_GBNF, SUM_LARK], ids=["gbnf", "lark"])
def test_a_grammar(source: str) -> None:
    assert lark.Lark(SUM_LARK).parse(text(**by("grammar", source))).data == "start"


@pytest.mark.parametrize(
    "choice",
    [{"type": "function", "function": {"name": "forecast"}}, "required"],
    ids=["named", "required"],
)
def test_a_tool(choice: object) -> None:
    (reply,) = send(tools=[TOOL], tool_choice=choice, parallel_tool_calls=False).choices
    assert reply.message.tool_calls, reply
    for call in reply.message.tool_calls:
        assert call.function.name == "forecast"
        assert_is_a_city(call.function.arguments)


def test_a_stream() -> None:
    chunks = [it for part in send(**by_schema(CITY), stream=True) for it in part.choices]
    assert len(chunks) > 2
    assert chunks[-1].finish_reason == "stop"
    assert_is_a_city("".join(chunk.delta.content or "" for chunk in chunks))


def test_a_stop_token_is_text_until_the_output_is_complete() -> None:
    """The bias makes the model take the line break whenever it may."""
    line_break = token_of("\n")
    request = by("regex", r"[0-9]+\n[a-c]{2}(\nmore)?", stop_token_ids=[line_break])
    (reply,) = send(**request, logit_bias={line_break: 100}).choices
    assert re.fullmatch(r"[0-9]\n[a-c]{2}", reply.message.content)
    stopped_on = reply.stop_reason if IS_VLLM else reply.matched_stop
    assert (reply.finish_reason, stopped_on) == ("stop", line_break)


def test_a_stop_token_that_other_tokens_can_spell() -> None:
    assert text(**by("regex", "yes", stop_token_ids=[token_of("yes")])) == "yes"


@pytest.mark.parametrize(
    ("options", "output"),
    [
        (by("grammar", 'start: "a" <|im_end|> "b"'), "ab"),
        (by("grammar", 'start: "a" <|im_end|>'), "a"),
        (by("grammar", 'root ::= "a" <[2]> "b"'), "ab"),
        (by_tag({"type": "structural_tag", "format": END_TOKEN_BETWEEN}), "ab"),
    ],
    ids=["within", "last", "by-id", "in-a-tag"],
)
def test_a_grammar_that_names_the_end_token(options: Json, output: str) -> None:
    assert text(**options) == output


def test_a_byte_that_no_token_holds() -> None:
    assert text(**by("regex", r"a\x04b|zzzzq"), logit_bias={token_of("a"): 100}) == "zzzzq"
    assert "no token of the vocabulary" in refusal(**by("regex", r"a\x04b"))
