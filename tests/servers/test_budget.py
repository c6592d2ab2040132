"""A request's `max_tokens`, which only the backend `glrmask-budget` takes as its budget."""

import json
import re
from functools import partial
from typing import Any

import jsonschema
import pytest
from client import (
    CITY,
    IS_BUDGETED,
    IS_VLLM,
    Json,
    assert_is_a_city,
    at_once,
    by,
    by_schema,
    log,
    refusal,
    send,
    text,
    token_of,
)

STORY: Json = {
    "type": "object",
    "properties": {"story": {"type": "string", "minLength": 30}, "moral": {"type": "string"}},
    "required": ["story", "moral"],
    "additionalProperties": False,
}

budgeted = pytest.mark.skipif(not IS_BUDGETED, reason="the backend takes no budget")
plain = pytest.mark.skipif(IS_BUDGETED, reason="the backend takes a budget")


def story(max_tokens: int, **options: Any) -> Any:
    # The bias keeps the model from closing a string while it has a choice.
    bias = {token_of(" very"): 100}
    return send(
        "Tell a story.", **by_schema(STORY), max_tokens=max_tokens, logit_bias=bias, **options
    )


def is_marked_as_cut_short(response: Any) -> bool:
    if IS_VLLM:
        return bool(response.choices[0].stop_reason == "max_tokens")
    return any("forced the ending" in it and response.id in it for it in log().splitlines())


@plain
@pytest.mark.parametrize("max_tokens", [2, 24])
def test_a_reply_is_cut_off_by_default(max_tokens: int) -> None:
    (reply,) = story(max_tokens).choices
    assert reply.finish_reason == "length"
    with pytest.raises(json.JSONDecodeError):
        json.loads(reply.message.content)


@budgeted
def test_each_request_of_a_batch_ends_within_its_own_budget() -> None:
    budgets = [24, 28, 32]
    outcomes = at_once(partial(story, it, temperature=1, seed=it) for it in budgets)
    for budget, response in zip(budgets, (it.result() for it in outcomes), strict=True):
        (reply,) = response.choices
        assert reply.finish_reason == "stop"
        jsonschema.validate(json.loads(reply.message.content), STORY)
        assert budget - 4 < response.usage.completion_tokens <= budget
        assert is_marked_as_cut_short(response)


@budgeted
def test_a_reply_that_ends_by_itself_is_not_marked() -> None:
    response = send(**by_schema(CITY))
    assert_is_a_city(response.choices[0].message.content)
    assert not is_marked_as_cut_short(response)


@budgeted
def test_too_small_a_budget_is_a_400_that_says_what_would_do() -> None:
    said = refusal(**by_schema(STORY), max_tokens=2)
    enough = re.search(r"room for 2 tokens, .* takes (\d+); raise max_tokens", said)
    assert enough, said
    jsonschema.validate(json.loads(text(**by_schema(STORY), max_tokens=int(enough[1]))), STORY)


@budgeted
def test_the_context_bounds_a_request_with_no_max_tokens() -> None:
    said = refusal(**by("regex", "[0-9]{3000}"), max_tokens=None)
    assert re.search(r"room for 20\d\d tokens", said), said


@budgeted
def test_a_budget_beside_a_stop_token_that_is_needed_as_text() -> None:
    request = by("regex", r"1+\n2", stop_token_ids=[token_of("\n")])
    output = text(**request, logit_bias={token_of("1"): 100}, max_tokens=8)
    assert re.fullmatch(r"1{4,5}\n2", output)
