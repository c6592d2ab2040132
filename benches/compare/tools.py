"""Makes requests with tools out of a corpus's schemas, in Llama 3.1's format for calls."""

import json
from typing import Any, NamedTuple

from corpus import Problem

TOOLS = 20
TRIGGER, END = "<function=", "</function>"
PROSE = "I cannot answer that from memory, so I will look it up first and then tell you more.\n"


class Tool(NamedTuple):
    name: str
    parameters: Any
    arguments: str

    def opening(self) -> str:
        return f"{TRIGGER}{self.name}>"

    def call(self) -> str:
        return self.opening() + self.arguments + END


def requests_with_tools(problems: list[Problem]) -> list[Problem]:
    """No two requests share a tool."""
    tools = [
        Tool(f"tool_{index}", json.loads(problem.source), problem.valid[0])
        for index, problem in enumerate(problems)
        if problem.format == "json_schema" and problem.valid
    ]
    tools = [it for it in tools if _takes_an_object(it)]
    return [_request(tools[end - TOOLS : end]) for end in range(TOOLS, len(tools) + 1, TOOLS)]


def _takes_an_object(tool: Tool) -> bool:
    return isinstance(tool.parameters, dict) and tool.parameters.get("type") == "object"


def _request(tools: list[Tool]) -> Problem:
    """Free text with calls in it, as a server sends for `tool_choice="auto"`."""
    tags = [
        {
            "type": "tag",
            "begin": tool.opening(),
            "content": {"type": "json_schema", "json_schema": tool.parameters},
            "end": END,
        }
        for tool in tools
    ]
    format = {"type": "triggered_tags", "triggers": [TRIGGER], "tags": tags}
    source = json.dumps({"type": "structural_tag", "format": format})
    reply = PROSE + tools[0].call() + tools[-1].call()
    return Problem("structural_tag", source, [reply], [tools[0]._replace(name="unknown").call()])
