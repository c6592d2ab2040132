"""Sends OpenAI-style requests to the server of `run.sh`, and judges replies without glrmask."""

import json
import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import httpx
import jsonschema
import openai
import pytest

Json = dict[str, Any]
T = TypeVar("T")

URL = os.environ["SERVER_URL"]
IS_VLLM = os.environ["SERVER"] == "vllm"
IS_BUDGETED = os.environ["SERVER_BACKEND"] == "glrmask-budget"
CLIENT = openai.OpenAI(base_url=f"{URL}/v1", api_key="none", timeout=600, max_retries=0)
CITY: Json = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "maxLength": 12},
        "days": {"type": "integer", "minimum": 3, "maximum": 9},
        "unit": {"enum": ["°C", "°F"]},
    },
    "required": ["city", "days", "unit"],
    "additionalProperties": False,
}


def send(prompt: str = "What will the weather be in Paris?", **options: Any) -> Any:
    defaults: Json = {"model": "model", "temperature": 0, "max_tokens": 150}
    messages: Any = [{"role": "user", "content": prompt}]
    return CLIENT.chat.completions.create(messages=messages, **(defaults | options))


def text(**options: Any) -> str:
    """The reply, which the model must have ended itself."""
    (reply,) = send(**options).choices
    assert reply.finish_reason == "stop", reply
    return str(reply.message.content)


def refusal(**options: Any) -> str:
    """The message of the HTTP 400 that the request must get."""
    with pytest.raises(openai.BadRequestError) as caught:
        send(**options)
    return str(caught.value.response.json())


def by_schema(schema: Json) -> Json:
    """This and the next two give the options of a request."""
    wrapper = {"name": "reply", "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": wrapper}}


def by_tag(tag: Json) -> Json:
    return {"response_format": tag}


def by(kind: str, source: object, **more: object) -> Json:
    """The two servers spell their extensions of the protocol differently."""
    if IS_VLLM:
        return {"extra_body": {"structured_outputs": {kind: source}, **more}}
    return {"extra_body": {"ebnf" if kind == "grammar" else kind: source, **more}}


def assert_is_a_city(output: str) -> None:
    jsonschema.validate(json.loads(output), CITY)


def at_once(calls: Iterable[Callable[[], T]]) -> list[Future[T]]:
    """Makes all the calls at the same time, and waits for them."""
    calls = list(calls)
    with ThreadPoolExecutor(len(calls)) as pool:
        return [pool.submit(call) for call in calls]


def token_of(piece: str) -> int:
    request = {"model": "model", "prompt": piece, "add_special_tokens": False}
    (token,) = httpx.post(f"{URL}/tokenize", json=request).raise_for_status().json()["tokens"]
    return int(token)


def running_requests() -> int:
    if not IS_VLLM:
        loads = httpx.get(f"{URL}/v1/loads", timeout=60).raise_for_status().json()["loads"]
        return sum(load["num_running_reqs"] for load in loads)
    lines = httpx.get(f"{URL}/metrics", timeout=60).raise_for_status().text.splitlines()
    (gauge,) = (line for line in lines if line.startswith("vllm:num_requests_running{"))
    return int(float(gauge.split()[-1]))


def log() -> str:
    return Path(os.environ["SERVER_LOG"]).read_text(encoding="utf-8", errors="replace")
