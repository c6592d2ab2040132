"""Collections, in which no item and no key may be lost."""

import collections
import dataclasses
import datetime as dt
import enum
import ipaddress
import typing
import uuid
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import pydantic as p
from pydantic import BaseModel, Field, StringConstraints, TypeAdapter
from types_support import cases, check

AN_ID = "3f2b8c1e-5d4a-4b6f-9a7c-0e1d2c3b4a59"
TIDY = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=2)]


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Spot(BaseModel, frozen=True):
    x: Annotated[int, Field(ge=0, le=1)]
    y: bool = False


@dataclasses.dataclass(frozen=True)
class Span:
    start: Annotated[float, Field(ge=0, le=1)]
    name: str | None = None


class Pair(NamedTuple):
    left: bool
    right: int = 0


class Note(BaseModel):
    text: Annotated[str, Field(max_length=5)]
    day: dt.date | None = None
    marks: list[Annotated[float, Field(ge=0, le=6)]] = []


@cases(
    {
        "sequence": (Annotated[typing.Sequence[int], Field(min_length=1)], ["[1]"], ["[]"]),
        "deque": (Annotated[collections.deque[int], Field(max_length=2)], ["[1, 1]"], ["[1,2,3]"]),
        "iterable": (typing.Iterable[bool], ["[true]"]),
        "bare-list": (list, ['[1, {"a": null}]']),
        "tuple": (tuple[int, str], ['[1, "a"]'], ["[1]", '[1, "a", 2]']),
        "empty-tuple": (tuple[()], ["[]"], ["[1]"]),
        "open-tuple": (Annotated[tuple[int, ...], Field(min_length=1)], ["[1, 2]"], ["[]"]),
        "named-tuple": (Pair, ["[true]", "[true, 1]", '{"left": true}'], ["[]", "[true, 1, 2]"]),
        "omitting": (list[p.OnErrorOmit[int]], ["[1]"], ['["a"]']),
        "json": (p.Json, ['"{\\"a\\": [1, true]}"', '"3"'], ['"{"', '""']),
        "json-list": (p.Json[list[p.PositiveInt]], ['"[1, 20]"', '"[]"'], ['"[0]"', "[1]"]),
        "json-tuple": (p.Json[tuple[bool, dt.time]], ['"[true,\\"09:30\\"]"']),
        "json-named-tuple": (p.Json[Pair], ['"[true, 1]"']),
        "json-dict": (p.Json[dict[str, int]], ['"{\\"a\\": 1}"'], ['"{\\"a\\": 1, \\"a\\": 2}"']),
        "json-model": (p.Json[Note], ['"{\\"text\\": \\"a\\", \\"marks\\": [5.5]}"'], ['"{}"']),
    }
)
def test_sequences(annotation, accepted, refused):
    check(annotation, accepted, refused)


def set_of(item, accepted, *refused):
    return set[item], [accepted], refused


@cases(
    {
        "str": set_of(str, '["a", "A"]', '["a", "\\u0061"]'),
        "tidied": set_of(TIDY, '["a", "b"]', '["a", "A"]', '["a", "a "]'),
        "int": set_of(int, "[0, -1]", "[0, -0]"),
        "float": set_of(float, "[1, 1.5, 3.14159]", "[1, 1.0]", "[1, 1.00000000000000000001]"),
        "decimal": set_of(Decimal, "[1.5, 2]", '[1, "1"]', '["1.0", "1.00"]'),
        "money": set_of(Annotated[Decimal, Field(max_digits=2, decimal_places=1)], "[1.5, 2]"),
        "fraction": set_of(Fraction, '["1/2", 2]', '["1/2", "2/4"]'),
        "complex": set_of(complex, '["1+2j", 1]', '[1, "1+0j"]'),
        "any": set_of(Any, '[1, "1", null]', "[1, true]", "[[]]"),
        "int-or-bool": set_of(int | bool, "[0, 1]", "[1, true]"),
        "str-or-bool": set_of(str | bool, '["a", true]'),
        "literal": set_of(Literal[1, True, "a"], '[1, "a"]', "[1, true]"),
        "enum": set_of(Level, "[2, 1]", "[1, 1]"),
        "uuid": set_of(uuid.UUID, f'["{AN_ID}"]', f'["{AN_ID}", "{AN_ID.upper()}"]'),
        "date": set_of(dt.date, '["2030-01-01", "2030-01-02"]'),
        "time": set_of(dt.time, '["09:30:00", "09:30:00.5"]', '["09:30", "09:30:00"]'),
        "datetime": set_of(
            dt.datetime,
            '["2030-01-01T10:00:00Z", "2030-01-01T10:00:00"]',
            '["2030-01-01T10:00:00Z", "2030-01-01T11:00:00+01:00"]',
        ),
        "timedelta": set_of(dt.timedelta, '["PT1H", "P1DT0.5S", "PT0S"]', '["PT1H", "PT60M"]'),
        "path": set_of(Path, '["a/b", "/a", "../.c"]', '["a", "a/"]', '["a", "./a"]'),
        "url": set_of(
            p.HttpUrl,
            '["https://a.org/", "https://a.org:8080/b?c=d"]',
            '["https://a.org/", "https://A.org/"]',
            '["https://a.org/", "https://a.org:443/"]',
            '["https://a.org/", "https://a.org/b/.."]',
        ),
        "dsn": set_of(p.RedisDsn, '["redis://a/0", "redis://a/1"]'),
        "email": set_of(p.EmailStr, '["a@b.org", "c@b.org"]', '["a@b.org", "a@B.org"]'),
        "address": set_of(p.IPvAnyAddress, '["2001:db8::1", "192.0.2.1"]', '["::1", "0::1"]'),
        "network": set_of(p.IPvAnyNetwork, '["10.0.0.0/8", "2001:db8::/32"]'),
        "base64": set_of(p.Base64Bytes, '["aGk=", "aA=="]', '["aGk=", "aGl="]'),
        "tuple": set_of(tuple[bool, float], "[[true, 1], [true, 2]]", "[[true, 1], [true, 1.0]]"),
        "named-tuple": set_of(Pair, "[[true, 0]]", "[[true], [true, 0]]"),
        "model": set_of(Spot, '[{"x": 0, "y": false}]', '[{"x": 0}, {"x": 0, "y": false}]'),
        "dataclass": set_of(Span, '[{"start": 0.5, "name": null}]'),
        "set": set_of(frozenset[Level], "[[1, 2], [2], []]", "[[1, 2], [2, 1]]"),
        "least-size": (Annotated[frozenset[TIDY], Field(min_length=3)], ['["a", "b", "c"]']),
    }
)
def test_sets(annotation, accepted, refused):
    check(annotation, accepted, refused)


def keyed(key, accepted, *refused):
    def objects(*key_lists):
        return ["{" + ", ".join(f'"{it}": true' for it in keys) + "}" for keys in key_lists]

    return dict[key, bool], objects(accepted), objects(*refused)


@cases(
    {
        "str": keyed(str, ["a", "A"], ["a", "a"]),
        "tidied": keyed(TIDY, ["a", "b"], ["a", "A"]),
        "int": keyed(int, ["0", "-20"], ["01"], ["-0"], ["a"]),
        "int-range": keyed(Annotated[int, Field(gt=-5, le=120)], ["-4", "120"], ["121"], ["-5"]),
        "int-fives": keyed(Annotated[int, Field(multiple_of=5)], ["5", "-1230"], ["7"]),
        "int-sevens": keyed(Annotated[int, Field(multiple_of=7)], ["0", "-14"], ["8"]),
        "float": keyed(float, ["1.5", "2", "-0.25"], ["1.5", "1.50"], ["2", "2.0"]),
        "decimal": keyed(Annotated[Decimal, Field(gt=0, lt=2)], ["1.5", "1"], ["1", "1.0"], ["2"]),
        "fraction": keyed(Fraction, ["1/2", "3"], ["1/2", "0.5"]),
        "bool": keyed(bool, ["true", "false"], ["true", "1"]),
        "optional": keyed(int | None, ["1"], ["null"]),
        "int-or-bool": keyed(int | bool, ["1"], ["1", "true"]),
        "int-or-str": keyed(int | str, ["1", "a"]),
        "literal": keyed(Literal["a", "b"], ["b", "a"], ["c"]),
        "enum": keyed(Level, ["2", "1"], ["3"]),
        "uuid": keyed(p.UUID4, [AN_ID], [AN_ID, AN_ID.upper()]),
        "date": keyed(dt.date, ["2030-01-01"], ["soon"]),
        "datetime": keyed(p.AwareDatetime, ["2030-01-01T10:00:00Z"]),
        "timedelta": keyed(dt.timedelta, ["PT1M"], ["PT1M", "PT60S"]),
        "bytes": keyed(bytes, ["a"]),
        "path": keyed(Path, ["a/b"], ["a/b", "a//b"]),
        "address": keyed(ipaddress.IPv4Address, ["192.0.2.1"]),
        "url": keyed(p.AnyUrl, ["https://a.org/"]),
        "strict": (TypeAdapter(dict[int, float], config={"strict": True}), ['{"1": 2}']),
        "sized": (Annotated[dict[Level, int], Field(min_length=2)], ['{"1": 0, "2": 0}'], ["{}"]),
        "bare": (dict, ['{"a": {"b": 1}}']),
        "counter": (collections.Counter[str], ['{"a": 2}'], ['{"a": "b"}']),
        "default": (collections.defaultdict[int, list[int]], ['{"1": [2]}']),
        "ordered": (collections.OrderedDict[str, int], ['{"a": 2}']),
    }
)
def test_dictionaries(annotation, accepted, refused):
    check(annotation, accepted, refused)
