"""JSON Schemas that people write. Each function gives one, with a value that is valid under it."""

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from prose import WORDS, names, stretch
from tree import Node, sample, spell

Schema = dict[str, Any]


class Typed(NamedTuple):
    schema: Schema
    value: Any


FORMATTED = {
    "date-time": "2031-04-17T09:30:00Z",
    "duration": "P3DT4H",
    "email": "maria.jensen@example.org",
    "hostname": "build-cache.internal.example.org",
    "idn-email": "maria.jensen@example.org",
    "ipv6": "2001:db8::8a2e:370:7334",
    "iri": "https://example.org/wiki/Café",
    "json-pointer": "/orders/0/items",
    "regex": "^[a-z]+(-[a-z]+)*$",
    "uri": "https://example.org/reports/annual-summary?year=2031&format=pdf",
    "uri-reference": "../reports/annual-summary#totals",
    "uri-template": "https://example.org/users/{id}/orders",
    "uuid": "3f2b8c1e-9d4a-4c7b-a1e5-6b0d2f8e7a93",
}


def matching(pattern: Node, random: Random, *, has_length: bool) -> Typed:
    text, source = sample(pattern, random), spell(pattern, "regex")
    schema = {"type": "string", "pattern": f"^{source}$" if random.random() < 0.8 else source}
    return Typed(schema | (_lengths(random, text) if has_length else {}), text)


def _lengths(random: Random, text: str) -> Schema:
    most = {"maxLength": len(text) + random.choice([0, 5, 40, 500])}
    least = {"minLength": min(len(text), random.choice([1, 10, 50]))}
    return random.choice([most, most, most | least, least])


def _object(members: dict[str, Typed], **keywords: Any) -> Typed:
    properties = {key: it.schema for key, it in members.items()}
    value = {key: it.value for key, it in members.items()}
    return Typed({"type": "object", "properties": properties, **keywords}, value)


def _members(random: Random, count: int) -> dict[str, Typed]:
    return {key: scalar(random) for key in names(random, count)}


def scalar(random: Random) -> Typed:
    text = Typed({"type": "string"}, stretch(random, 25))
    flag = Typed({"type": "boolean"}, True)
    return random.choice([text, text, flag, bounded_string(random), number(random)])


def bounded_string(random: Random) -> Typed:
    text = stretch(random, random.randint(10, 120))
    return Typed({"type": "string", **_lengths(random, text)}, text)


def formatted_string(random: Random) -> Typed:
    name, text = random.choice(list(FORMATTED.items()))
    return Typed({"type": "string", "format": name}, text)


def format_with_length(random: Random) -> Typed:
    schema, text = formatted_string(random)
    return Typed(schema | _lengths(random, text), text)


def format_with_pattern(random: Random) -> Typed:
    schema, text = formatted_string(random)
    pattern = random.choice([f"{text[-1]}$", r"^\S+$", "^.{1,100}$", f"{text[1]}.*{text[-1]}"])
    return Typed(schema | {"pattern": pattern}, text)


def string_without_words(random: Random) -> Typed:
    text = stretch(random, 100)
    banned = "|".join(word for word in random.sample(WORDS, 12) if word not in text)
    ways: list[Schema] = [{"not": {"pattern": banned}}, {"pattern": f"^((?!{banned}).)*$"}]
    lengths = random.choice([{}, _lengths(random, text)])
    return Typed({"type": "string", **random.choice(ways), **lengths}, text)


def string_with_words(random: Random) -> Typed:
    text = stretch(random, 150)
    needed = [word for word in WORDS if word in text][: random.randint(2, 5)]
    ahead = "^" + "".join(f"(?=.*{word})" for word in needed)
    ways: list[Schema] = [{"allOf": [{"pattern": word} for word in needed]}, {"pattern": ahead}]
    return Typed({"type": "string", **random.choice(ways)}, text)


def one_of_several_strings(random: Random) -> Typed:
    kinds = [bounded_string, formatted_string, enumeration, format_with_length]
    options = [random.choice(kinds)(random) for _ in range(random.randint(2, 4))]
    keyword = random.choice(["anyOf", "oneOf"])
    return Typed({keyword: [it.schema for it in options]}, options[0].value)


def enumeration(random: Random) -> Typed:
    values = names(random, random.choice([5, 100, 2000]))
    return Typed({"enum": values}, random.choice(values))


def number(random: Random) -> Typed:
    step = random.choice([1, 5, 7, 60, 1024])
    value = step * random.randint(1, 5000)
    keywords: list[Schema] = [
        {"minimum": 0, "maximum": value * 3},
        {"exclusiveMinimum": -0.5, "maximum": value + 0.25},
        {"multipleOf": random.choice([step, 0.01, 0.25]), "maximum": 10**9},
        {"not": {"multipleOf": 9973}},
    ]
    return Typed({"type": random.choice(["integer", "number"]), **random.choice(keywords)}, value)


def unique_items(random: Random) -> Typed:
    words = names(random, random.choice([15, 300]))
    lists: list[tuple[Schema, list[Any]]] = [
        ({"type": "string"}, words[:12]),
        ({"type": "string", "maxLength": 50, "pattern": r"^\w+$"}, words[:12]),
        ({"enum": words}, words[:12]),
        ({"type": "integer", "minimum": 0, "maximum": 999}, random.sample(range(1000), 12)),
        ({"properties": {"name": {"type": "string"}}}, [{"name": it} for it in words[:6]]),
    ]
    items, value = random.choice(lists)
    counts = random.choice([{}, {"minItems": 3}, {"maxItems": 12}])
    return Typed({"type": "array", "items": items, "uniqueItems": True, **counts}, value)


def array_that_contains(random: Random) -> Typed:
    item, word = bounded_string(random), random.choice(WORDS)
    wanted = random.choice([{"const": word}, {"pattern": word}, {"maxLength": len(word)}])
    schema = {"type": "array", "items": {"type": "string"}, "contains": wanted}
    counts = random.choice([{}, {"maxContains": 2}, {"maxItems": 10}])
    return Typed(schema | counts, [item.value, word, item.value])


def many_properties(random: Random) -> Typed:
    members = _members(random, random.choice([10, 60, 400]))
    written = [key for key in members if random.random() < 10 / len(members)]
    extras: list[Schema] = [{}, {"additionalProperties": False}, {"maxProperties": 30}]
    schema, value = _object(members, required=written[::2], **random.choice(extras))
    return Typed(schema, {key: value[key] for key in written})


def mapping(random: Random) -> Typed:
    item, keys = scalar(random), names(random, 6)
    pattern = random.choice([r"^\w+$", "^[a-z_]{1,64}$", "^.{1,50}$", "^[^$]", "[a-z]"])
    shapes: list[Schema] = [
        {"patternProperties": {pattern: item.schema}, "additionalProperties": False},
        {"patternProperties": {pattern: item.schema, "^x-": {}, "_id$": {}}},
        {"propertyNames": {"pattern": pattern}, "additionalProperties": item.schema},
        {"propertyNames": {"maxLength": 50}, "additionalProperties": item.schema},
    ]
    declared: Schema = {"properties": {key: {} for key in names(random, random.choice([0, 3, 30]))}}
    schema = {"type": "object", **declared, **random.choice(shapes)}
    return Typed(schema, dict.fromkeys(keys, item.value))


def union_of_objects(random: Random) -> Typed:
    is_tagged, options = random.random() < 0.5, []
    for name in names(random, random.choice([2, 5, 40])):
        tag = {"kind": Typed({"const": name}, name)} if is_tagged else {}
        members = tag | _members(random, 3)
        closed = random.choice([{}, {"additionalProperties": False}])
        options.append(_object(members, required=list(members)[:2], **closed))
    keyword = random.choice(["anyOf", "oneOf"])
    return Typed({keyword: [it.schema for it in options]}, random.choice(options).value)


def conditions(random: Random) -> Typed:
    members = _members(random, random.choice([4, 12]))
    keys = list(members)
    pairs = [random.sample(keys, 2) for _ in range(random.randint(1, 6))]
    ways: list[Schema] = [
        {"dependentRequired": {first: [second] for first, second in pairs}},
        {"anyOf": [{"required": pair} for pair in pairs]},
        {
            "allOf": [
                {
                    "if": {"properties": {first: {"const": members[first].value}}},
                    "then": {"required": [second]},
                }
                for first, second in pairs
            ]
        },
    ]
    return _object(members, **random.choice(ways))


def nested(typed: Typed, random: Random) -> Typed:
    """The same as a member, or as the items of a member."""
    if random.random() < 0.3:
        counts = random.choice([{}, {"maxItems": 5}])
        typed = Typed({"type": "array", "items": typed.schema, **counts}, [typed.value] * 2)
    [key] = names(random, 1)
    return _object({key: typed}, required=[key])


IDIOMS: list[Callable[[Random], Typed]] = [
    bounded_string,
    formatted_string,
    format_with_length,
    format_with_pattern,
    string_without_words,
    string_with_words,
    one_of_several_strings,
    enumeration,
    number,
    unique_items,
    array_that_contains,
    many_properties,
    mapping,
    union_of_objects,
    conditions,
]
