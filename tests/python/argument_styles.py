"""Writes and reads arguments in each style, as chat templates and hosts' parsers do."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

NS = "]<]minimax[>["
QUOTE = '<|"|>'
SPECIAL_TOKENS = [
    *[NS, QUOTE, "｜DSML｜", "<|open|>", "<|close|>", "<|sep|>"],
    *["<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"],
]
SPACE = re.compile(r"[ \t\r\n]*")
ENTITIES = {"&": "&amp;", '"': "&quot;", "<": "&lt;", ">": "&gt;"}
TYPES = [str, type(None), bool, int, float, list, dict]


@dataclass(frozen=True)
class Tags:
    """`KEY` and `TYPE` stand for those, and `_` in an opening tag for white space."""

    opening: str
    closing: str
    type_names: dict[type, str] = field(default_factory=dict)
    escaped: str = ""
    item: str | None = None
    frame: str = ""


def _names(names: str) -> dict[type, str]:
    return dict(zip(TYPES, names.split(), strict=True))


def _deepseek(word: str) -> Tags:
    names = _names("true" + 6 * " false")
    return Tags(f'<｜DSML｜{word} name="KEY" string="TYPE">', f"</｜DSML｜{word}>", names)


TAGS = {
    "qwen_xml": Tags("<parameter=KEY>", "</parameter>", frame="\n"),
    "mimo_xml": Tags("<parameter=KEY>", "</parameter>"),
    "minimax_xml": Tags('<parameter name="KEY">', "</parameter>"),
    "deepseek_xml": _deepseek("parameter"),
    "deepseek_v4_1_xml": _deepseek(" parameter"),
    "glm_xml": Tags("<arg_key>KEY</arg_key>_<arg_value>", "</arg_value>"),
    "kimi_k3_xml": Tags(
        '<|open|>argument key="KEY" type="TYPE"<|sep|>',
        "<|close|>argument<|sep|>",
        _names("string null boolean number number array object"),
        escaped='&"',
    ),
    "cohere_xml": Tags(
        '<cofl:value name="KEY" type="TYPE">',
        "</cofl:value>",
        _names("raw json json json json list dict"),
        escaped='&"<>',
        item='<cofl:value type="TYPE">',
    ),
    "minimax_m3_xml": Tags(f"{NS}<KEY>", f"{NS}</KEY>", item=f"{NS}<item>"),
}
STYLES = [*TAGS, "gemma"]


def shows_types(style: str) -> bool:
    return style == "gemma" or bool(TAGS[style].type_names)


def closing_of(style: str) -> str:
    """What ends a raw string."""
    return {"gemma": QUOTE, "minimax_m3_xml": NS}.get(style) or TAGS[style].closing


def write(style: str, arguments: dict[str, Any]) -> str:
    return write_members(style, list(arguments.items()))


def write_members(style: str, members: list[tuple[str, Any]]) -> str:
    if style == "gemma":
        return "{" + ",".join(f"{key}:{_write_bare(value)}" for key, value in members) + "}"
    return "\n".join(_write_member(style, key, value) for key, value in members)


def _write_bare(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ",".join(map(_write_bare, value)) + "]"
    if isinstance(value, dict):
        return write("gemma", value)
    return QUOTE + value + QUOTE if isinstance(value, str) else json.dumps(value)


def _write_member(style: str, key: str | None, value: Any) -> str:
    tags = TAGS[style]
    if tags.item and isinstance(value, dict):
        text = write(style, value)
    elif tags.item and isinstance(value, list):
        text = "".join(_write_member(style, None, item) for item in value)
    else:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    opening = (tags.item or "") if key is None else tags.opening.replace(">_<", "><")
    opening = opening.replace("TYPE", tags.type_names.get(type(value), ""))
    key = "item" if key is None else key
    for sign in tags.escaped:
        key = key.replace(sign, ENTITIES[sign])
    framed = tags.frame + text + tags.frame
    return opening.replace("KEY", key) + framed + tags.closing.replace("KEY", key)


@dataclass(frozen=True)
class Untyped:
    """Text in tags that show no type. Only the schema says whether it is a string."""

    text: str
    may_be_empty_container: bool = False

    def readings(self) -> list[Any]:
        if self.may_be_empty_container and not self.text:
            return ["", [], {}]
        try:
            value = json.loads(self.text)
        except ValueError:
            return [self.text]
        return [self.text] if isinstance(value, str) else [value, self.text]


def readings(value: Any) -> Iterator[Any]:
    """Every value that a result of `parse` could stand for."""
    if isinstance(value, Untyped):
        yield from value.readings()
    elif isinstance(value, list):
        yield from map(list, product(*map(readings, value)))
    elif isinstance(value, dict):
        for values in product(*map(readings, value.values())):
            yield dict(zip(value, values, strict=True))
    else:
        yield value


def parse(style: str, text: str) -> Any:
    """Fails on anything that is not well formed, and on a key that comes twice."""
    reader = _Reader(text)
    value = reader.bare_value() if style == "gemma" else _object(reader.members(TAGS[style]))
    assert not reader.rest, reader.rest
    return value


def _object(members: list[Any]) -> dict[str, Any]:
    assert len(dict(members)) == len(members), f"a key is repeated in {members}"
    return dict(members)


def _pattern(tag: str) -> str:
    pattern = re.escape(tag).replace(">_<", f">{SPACE.pattern}<")
    return pattern.replace("KEY", "(?P<key>.+?)").replace("TYPE", "(?P<type>[a-z]+)")


class _Reader:
    def __init__(self, text: str) -> None:
        self.rest = text

    def take(self, pattern: str) -> re.Match[str] | None:
        match = re.match(pattern, self.rest, re.DOTALL)
        self.rest = self.rest[match.end() :] if match else self.rest
        return match

    def until(self, end: str) -> str:
        text, self.rest = self.rest.split(end, 1)
        return text

    def members(self, tags: Tags) -> list[tuple[str | None, Any]]:
        members = []
        while self.take(SPACE.pattern) and not self.rest.startswith(NS + "</"):
            opening = (tags.item and self.take(_pattern(tags.item))) or self.take(
                _pattern(tags.opening)
            )
            if not opening:
                break
            key = opening.groupdict().get("key")
            closing = tags.closing.replace("KEY", key or "item")
            value = self.value(tags, opening.groupdict().get("type"), closing)
            for sign in reversed(tags.escaped):
                key = key and key.replace(ENTITIES[sign], sign)
            members.append((key, value))
        return members

    def value(self, tags: Tags, type_name: str | None, closing: str) -> Any:
        is_m3 = tags.item is not None and not tags.type_names
        if type_name in ("list", "dict") or (
            is_m3 and re.match(rf"\s*{re.escape(NS)}<[^/]", self.rest)
        ):
            members = self.members(tags)
            assert self.take(re.escape(closing)), self.rest
            is_list = type_name == "list" or (is_m3 and members[0][0] is None)
            assert all((key is None) == is_list for key, _ in members), members
            return [value for _, value in members] if is_list else _object(members)
        text = self.until(closing)
        assert not (is_m3 and NS in text), text
        if type_name is None:
            return Untyped(text.removeprefix(tags.frame).removesuffix(tags.frame), is_m3)
        if type_name == tags.type_names[str]:
            return text
        value = json.loads(text, object_pairs_hook=_object)
        assert type_name in (tags.type_names[type(value)], "json")
        assert not isinstance(value, str)
        return value

    def bare_value(self) -> Any:
        if self.take(re.escape(QUOTE)):
            return self.until(QUOTE)
        if self.take(r"\["):
            return self.bare_list("]", self.bare_value)
        if self.take(r"\{"):
            return _object(self.bare_list("}", self.bare_member))
        scalar = self.take(r"[-+.\w]+")
        assert scalar, self.rest
        return json.loads(scalar[0])

    def bare_member(self) -> tuple[str, Any]:
        key = self.until(":").rstrip(" \t\r\n")
        self.take(SPACE.pattern)
        return key, self.bare_value()

    def bare_list(self, end: str, read: Callable[[], Any]) -> list[Any]:
        items: list[Any] = []
        while not self.take(SPACE.pattern + re.escape(end)):
            assert self.take(SPACE.pattern + ("," + SPACE.pattern if items else "")), self.rest
            items.append(read())
        return items
