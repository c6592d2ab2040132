"""Turns functions, classes and the objects of vendors' SDKs into the JSON that the engine reads."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any


def definitions(tools: object) -> object:
    """What is not a tool, a list of them or a request is returned as it is."""
    if isinstance(tools, list | tuple):
        return [_definition(tool) for tool in tools]
    if isinstance(tools, Mapping):
        # A request may hold such values too.
        return {key: _REQUEST_FIELDS.get(key, _same)(value) for key, value in tools.items()}
    if callable(tools):
        return [_definition(tools)]
    plain = _plain(tools)
    return [plain] if plain is not tools and "name" in plain else plain


def choice(chosen: object) -> object:
    """A function or a class stands for the tool that it defines."""
    return {"name": _name(chosen)} if callable(chosen) else _plain(chosen)


def _definition(tool: object) -> object:
    if isinstance(tool, Mapping):
        return {key: _declarations(key, value) for key, value in tool.items()}
    if not callable(tool):
        return _plain(tool)
    name = _name(tool)
    return {"name": name, "parameters": tool if isinstance(tool, type) else _function(tool, name)}


def _declarations(key: object, value: object) -> object:
    is_geminis = key in ("functionDeclarations", "function_declarations")
    return definitions(value) if is_geminis else value


def _name(tool: Callable[..., Any]) -> str:
    name = getattr(tool, "__name__", None)
    if not isinstance(name, str) or name == "<lambda>":
        raise TypeError(
            f'a tool needs a name: pass {{"name": ..., "parameters": ...}} for {tool!r}'
        )
    return name


def _function(tool: Callable[..., Any], name: str) -> Callable[..., Any]:
    """The function whose parameters are those of `tool`, which a cache may wrap."""
    function = tool if inspect.ismethod(tool) else inspect.unwrap(tool)
    if not inspect.isfunction(function) and not inspect.ismethod(function):
        raise TypeError(f"the tool {name} must be a function written in Python, or a class")
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(
                f"a call names its arguments, but {parameter.name} of {name} has only a position"
            )
    return function


def _plain(value: Any) -> Any:
    """The SDKs of Gemini, OpenAI and MCP make their objects with Pydantic."""
    if callable(dump := getattr(value, "model_dump", None)):
        return dump(mode="json", by_alias=True, exclude_none=True)
    return value


def _same(value: object) -> object:
    return value


_REQUEST_FIELDS: dict[object, Callable[[object], object]] = {
    **dict.fromkeys(["tools", "functionDeclarations", "function_declarations"], definitions),
    **dict.fromkeys(["toolConfig", "tool_config"], definitions),
    **dict.fromkeys(["toolChoice", "tool_choice"], choice),
}
