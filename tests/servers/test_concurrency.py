"""Requests that share a batch, and one that leaves it early."""

import re
import time
from functools import partial
from itertools import islice

from client import (
    CITY,
    assert_is_a_city,
    at_once,
    by,
    by_schema,
    refusal,
    running_requests,
    send,
    text,
)


def sampled_pattern(seed: int) -> None:
    pattern = f"{seed}:[a-z]{{{8 + seed}}}[0-9]{{4}}"
    assert re.fullmatch(pattern, text(**by("regex", pattern), temperature=1, seed=seed))


def sampled_city(seed: int) -> None:
    assert_is_a_city(text(**by_schema(CITY), temperature=1, seed=seed))


def free_answer() -> None:
    (reply,) = send("What is the capital of France?", max_tokens=12).choices
    assert "Paris" in reply.message.content


def nested_brackets() -> None:
    grammar = 'root ::= "((" pair "))"\npair ::= [0-9] "," [0-9]'
    assert re.fullmatch(r"\(\([0-9],[0-9]\)\)", text(**by("grammar", grammar)))


def bad_regex() -> None:
    assert "line 1, column" in refusal(**by("regex", "(a"))


def test_each_row_of_a_sampled_batch_gets_its_own_mask() -> None:
    for outcome in at_once(partial(sampled_pattern, seed) for seed in range(6)):
        outcome.result()


def test_mixed_requests_with_a_bad_one_among_them() -> None:
    cities = [partial(sampled_city, seed) for seed in range(3)]
    others = [free_answer, bad_regex, nested_brackets, partial(sampled_pattern, 1), bad_regex]
    for outcome in at_once([*cities, *others]):
        outcome.result()


def test_a_cancelled_request_ends_and_leaves_its_grammar_as_new() -> None:
    """It would take minutes to finish, so an idle server has dropped it."""
    long = by("regex", "begin:([a-z] ){900}")

    def first_chunks() -> str:
        with send(**long, max_tokens=1900, stream=True) as stream:
            return "".join(it.choices[0].delta.content or "" for it in islice(stream, 12))

    for outcome in at_once([first_chunks, partial(sampled_pattern, 2)]):
        outcome.result()
    deadline = time.monotonic() + 20
    while running_requests():
        assert time.monotonic() < deadline, "the request is still running"
        time.sleep(0.5)
    assert re.fullmatch("begin:([a-z] )+[a-z]?", first_chunks())
