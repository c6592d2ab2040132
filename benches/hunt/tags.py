"""Structural tags that people write. Each function gives a format, with a text that it matches."""

import json
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

import patterns
import schemas
from prose import WORDS, names, stretch
from tree import sample, spell


class Part(NamedTuple):
    format: dict[str, Any]
    text: str


def _tag(name: str, content: Part) -> Part:
    begin, end = f"<{name}>", f"</{name.partition('=')[0]}>"
    format = {"type": "tag", "begin": begin, "content": content.format, "end": end}
    return Part(format, begin + content.text + end)


def _sequence(*parts: Part) -> Part:
    format = {"type": "sequence", "elements": [it.format for it in parts]}
    return Part(format, "".join(it.text for it in parts))


def _free_text(random: Random, **fields: Any) -> Part:
    return Part({"type": "any_text", **fields}, stretch(random, fields.get("max_chars", 120)))


def _json(random: Random) -> Part:
    schema, value = schemas.nested(schemas.scalar(random), random)
    text = json.dumps(value, ensure_ascii=False)
    return Part({"type": "json_schema", "json_schema": schema}, text)


def _calls(random: Random) -> list[Part]:
    tools = names(random, random.choice([2, 20, 100]))
    return [_tag(f"function={name}", _json(random)) for name in tools]


def tool_calls(random: Random) -> Part:
    calls = _calls(random)
    triggered = {"triggers": ["<function="], "tags": [it.format for it in calls]}
    text = "".join(stretch(random, 60) + it.text for it in random.sample(calls, 2))
    return Part({"type": "triggered_tags", **triggered}, text)


def separated_calls(random: Random) -> Part:
    calls = _calls(random)
    format = {"type": "tags_with_separator", "separator": "\n", "tags": [it.format for it in calls]}
    return Part(format, "\n".join(it.text for it in random.sample(calls, 2)))


def triggers_that_are_words(random: Random) -> Part:
    triggers = [f"{word.title()}:" for word in random.sample(WORDS, random.choice([2, 10]))]
    content = _json(random)
    rules = [[trigger, content.format] for trigger in triggers]
    text = stretch(random, 100) + triggers[0] + content.text + stretch(random, 40)
    return Part({"type": "dispatch", "rules": rules}, text)


def bounded_reasoning(random: Random) -> Part:
    thought = _free_text(random, max_chars=random.randint(50, 400))
    return _sequence(_tag("think", thought), _json(random))


def text_without_words(random: Random) -> Part:
    format, text = _free_text(random)
    banned = [it for it in random.sample(WORDS, random.choice([2, 10, 80])) if it not in text]
    return _tag("answer", Part(format | {"excludes": banned}, text))


def sections(random: Random) -> Part:
    parts = [_tag(name, _free_text(random)) for name in random.sample(WORDS, 3)]
    any_one = {"type": "or", "elements": [it.format for it in parts]}
    repeats: list[dict[str, Any]] = [{"type": "plus"}, {"type": "repeat", "min": 1, "max": 5}]
    repeated = Part({**random.choice(repeats), "content": any_one}, _sequence(*parts).text)
    return random.choice([_sequence(*parts), repeated])


def text_around_a_value(random: Random) -> Part:
    """No delimiter says where the text ends."""
    fields = random.choice([{}, {"max_chars": random.randint(40, 150)}])
    return _sequence(_free_text(random, **fields), _json(random), _free_text(random, **fields))


def pattern_in_a_tag(random: Random) -> Part:
    pattern = random.choice(patterns.IDIOMS)(random)
    content = Part({"type": "regex", "pattern": spell(pattern, "regex")}, sample(pattern, random))
    return _tag("answer", content)


IDIOMS: list[Callable[[Random], Part]] = [
    tool_calls,
    separated_calls,
    triggers_that_are_words,
    bounded_reasoning,
    text_without_words,
    sections,
    text_around_a_value,
    pattern_in_a_tag,
]
