"""`str`, and the types that are a string of a simple shape."""

import zoneinfo
from functools import cache

from .patterns import ASCII_ONLY, translated
from .place import LENGTHS, Node, Place
from .shapes import Schema, all_of, either, text, verbatim_text

STRING_CHECKS = LENGTHS | {"pattern", "strip_whitespace", "to_lower", "to_upper", "ascii_only"}

# For each change that Pydantic can make to a string, the strings that it leaves as they are.
_UNCHANGED_BY = {
    "strip_whitespace": r"(?:\P{White_Space}(?:[\s\S]*\P{White_Space})?)?",
    "to_lower": r"[^\p{Changes_When_Lowercased}\p{Unassigned}]*",
    "to_upper": r"[^\p{Changes_When_Uppercased}\p{Unassigned}]*",
}


def read_str(node: Node, place: Place) -> Schema:
    if place.config:
        settings = (*LENGTHS, *_UNCHANGED_BY)
        node = {name: place.config.get(f"str_{name}") for name in settings} | dict(node)
    schema = {"type": "string", **place.length_keywords(node, "Length")}
    engine = node.get("regex_engine", place.config.get("regex_engine"))
    for pattern in place.constraints(node, "pattern"):
        schema = all_of(schema, *({"pattern": it} for it in translated(pattern, engine, place)))
    if any(place.constraints(node, "ascii_only")):
        schema = all_of(schema, {"pattern": ASCII_ONLY})

    # Pydantic strips a string before it applies the node's constraints, and changes its case after.
    sees_stripped = "minLength" in schema or "pattern" in schema
    sees_all = place.is_distinct or any(name not in _UNCHANGED_BY for name, _ in place.checks)
    for change, unchanged in _UNCHANGED_BY.items():
        is_seen = sees_all or (sees_stripped and change == "strip_whitespace")
        if is_seen and any(place.constraints(node, change)):
            schema = all_of(schema, text(unchanged))
    return schema


def read_uuid(node: Node, place: Place) -> Schema:
    version = node.get("version")
    if version is None and not place.is_distinct:
        return {"type": "string", "format": "uuid"}
    return verbatim_text(uuid_pattern(version, is_lower_case=place.is_distinct))


def uuid_pattern(version: int | None, *, is_lower_case: bool) -> str:
    digit, variant = ("[0-9a-f]", "[89ab]") if is_lower_case else ("[0-9a-fA-F]", "[89abAB]")
    third, fourth = (digit, digit) if version is None else (version, variant)
    return f"{digit}{{8}}-{digit}{{4}}-{third}{digit}{{3}}-{fourth}{digit}{{3}}-{digit}{{12}}"


def path(place: Place) -> Schema:
    """Any string is a path, but `a/`, `./a` and `a` are the same one."""
    name = r"(?:[^/.][^/]*|\.[^/]+)"
    return text(rf"[./]|/?{name}(?:/{name})*") if place.is_distinct else {}


def regular_expression(_: Place) -> Schema:
    """Patterns that Python compiles, with groups two deep."""
    escape = r"\\[dDsSwWnt!-/:-@\[-`{-~]"
    member = either(["a-z", "a-f", "A-Z", "A-F", "0-9", "1-9", r"[\w !#$%'()*+,./:;<=>?@]", escape])
    character = either([r"[^\\()\[\]{}|*+?^$\x00-\x1F]", escape, rf"\[\^?{member}+-?\]"])
    rising = either(f"{least},(?:[{least}-9]|[1-9]\\d)" for least in range(10))
    count = rf"(?:(?:[*+?]|\{{(?:\d\d?,?|{rising})\}})\??)?"
    expression = rf"(?:{character}{count}|[|^$]|\\b)*"
    for _depth in range(2):
        expression = rf"(?:(?:{character}|\((?:\?:)?{expression}\)){count}|[|^$]|\\b)*"
    return text(expression)


def colour(place: Place) -> Schema:
    """`pydantic.color.Color`, in CSS's hexadecimal notation."""
    return verbatim_text("#[0-9a-f]{6}" if place.is_distinct else "#(?:[0-9a-fA-F]{3}){1,2}")


def time_zone(_: Place) -> Schema:
    return {"type": "string", "enum": _time_zones()}


@cache
def _time_zones() -> list[str]:
    return sorted(zoneinfo.available_timezones())
