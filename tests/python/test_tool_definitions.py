"""Functions, classes and SDKs' objects as tools, and the definitions and choices that are refused.

The vendors' shapes are cases in `tests/cases`.
"""

import functools
import json
import re
from dataclasses import dataclass
from typing import Any, Literal

import pytest
from glrmask import GlrMaskError, Grammar
from pydantic import BaseModel, ConfigDict, Field
from support import BYTE_VOCAB, matches

N = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def takes(tools: Any, name: str, arguments: object, **options: Any) -> bool:
    call = json.dumps({"name": name, "arguments": arguments})
    constraint = Grammar.from_tools(tools, **options).compile(BYTE_VOCAB)
    return matches(constraint, f"<tool_call>\n{call}\n</tool_call>")


def plain(n: int, unit: Literal["C", "F"] = "C") -> object: ...


async def awaited(*, n: int) -> None: ...


@functools.cache
def cached(n: int) -> None: ...


def with_others(n: int, **others: bool) -> None: ...


def by_position(n: int, /) -> None: ...


class Service:
    def method(self, n: int) -> None: ...


class Model(BaseModel):
    n: int


class Open(Model):
    model_config = ConfigDict(extra="allow")


@dataclass
class Data:
    n: int


class McpTool(BaseModel):
    name: str
    title: str | None = None
    input_schema: dict[str, Any] = Field(serialization_alias="inputSchema")


class McpAnswer(BaseModel):
    tools: list[McpTool]


@pytest.mark.parametrize("tool", [plain, awaited, cached, Service().method, Model, Data])
def test_a_function_or_a_class_is_a_tool(tool: Any) -> None:
    for tools in [tool], tool, {"tools": (tool,)}:
        calls = [{"n": 1}, {}, {"n": "1"}, {"n": 1, "m": True}]
        assert [takes(tools, tool.__name__, it) for it in calls] == [True, False, False, False]


@pytest.mark.parametrize("tool", [with_others, Open])
def test_one_that_takes_other_arguments_stays_open(tool: Any) -> None:
    assert takes([tool], tool.__name__, {"n": 1, "m": True})


def test_a_function_is_a_choice_among_tools_of_any_shape() -> None:
    tools = [plain, Model, {"name": "f", "parameters": N}]
    names = ["plain", "Model", "f"]
    assert [takes(tools, it, {"n": 1}) for it in names] == [True, True, True]
    assert [takes(tools, it, {"n": 1}, tool_choice=plain) for it in names] == [True, False, False]


@pytest.mark.parametrize(
    "tools",
    [
        McpAnswer(tools=[McpTool(name="f", input_schema=N)]),
        [McpTool(name="f", input_schema=N)],
        McpTool(name="f", input_schema=N),
        [{"toolSpec": {"name": "f", "inputSchema": {"json": Model}}}],
        {"functionDeclarations": [{"name": "f", "parametersJsonSchema": Model}]},
    ],
)
def test_objects_and_types_within_definitions(tools: Any) -> None:
    assert [takes(tools, "f", it) for it in ({"n": 1}, {"n": "1"})] == [True, False]


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        (lambda n: n, "a tool needs a name"),
        (functools.partial(plain, 1), "a tool needs a name"),
        (by_position, "n of by_position has only a position"),
        (len, "the tool len must be a function written in Python"),
    ],
)
def test_a_callable_that_cannot_be_a_tool(tool: Any, message: str) -> None:
    with pytest.raises(TypeError, match=message):
        Grammar.from_tools([tool])


LARK = {"type": "grammar", "grammar": {"syntax": "lark", "definition": 'start: "a"'}}


@pytest.mark.parametrize(
    ("tool", "kind", "pointer"),
    [
        ({"name": "f", "params": N}, "invalid_grammar", "/params"),
        ({"name": "f", "schema": json.dumps(N)}, "invalid_grammar", "/schema"),
        ({"function": {"name": "f"}, "parameters": N}, "invalid_grammar", "/parameters"),
        ({"name": "f", "inputSchema": {"value": N}}, "invalid_grammar", "/inputSchema/value"),
        ({"name": "f", "parameters": json.dumps(N)}, "invalid_grammar", "/parameters"),
        ({"name": "f", "parameters": N, "format": LARK}, "invalid_grammar", "/format"),
        ({"name": "f", "parameters": N | {"minProperties": 2}}, "unsatisfiable", "/parameters"),
        ({"type": "bash_20250124", "name": "bash"}, "unsupported", "/type"),
        ({"googleSearch": {}}, "unsupported", "/googleSearch"),
        ({"functionDeclarations": [], "codeExecution": {}}, "unsupported", "/codeExecution"),
        ({"systemTool": {"name": "grounding"}}, "unsupported", "/systemTool"),
        ({"custom": {"name": "f", "format": LARK}}, "unsupported", "/custom/format/grammar"),
    ],
)
def test_a_definition_that_cannot_be_enforced(tool: Any, kind: str, pointer: str) -> None:
    with pytest.raises(GlrMaskError) as caught:
        Grammar.from_tools([tool]).check()
    assert (caught.value.kind, caught.value.pointer) == (kind, f"/0{pointer}")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"type": "web_search"}, "this must be auto, required, none, or an object"),
        ({}, "this must be auto, required, none, or an object"),
        ({"functionCallingConfig": {"mode": "ALL"}}, "/functionCallingConfig/mode"),
        ({"type": "allowed_tools", "tools": []}, '"mode" is missing'),
        ({"type": "allowed_tools", "mode": "auto", "tools": [{"type": "mcp"}]}, "/tools/0"),
        ({"type": "allowed_tools", "mode": "required", "tools": []}, "there are no tools"),
        ({"mode": "ANY", "allowedFunctionNames": ["f", "g"]}, 'names "g", which is not among'),
    ],
)
def test_a_bad_choice(choice: Any, message: str) -> None:
    with pytest.raises(GlrMaskError, match=re.escape(message)) as caught:
        Grammar.from_tools([{"name": "f"}], tool_choice=choice).check()
    assert caught.value.kind == "invalid_argument"
