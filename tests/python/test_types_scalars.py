"""Numbers, strings, times and addresses, as Pydantic reads them."""

import datetime as dt
import enum
import ipaddress
import re
import uuid
import zoneinfo
from collections.abc import Hashable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

import annotated_types
import pydantic as p
import pytest
from pydantic import Field, StringConstraints, TypeAdapter
from types_support import cases, check, quoted

AFTER = p.AfterValidator(lambda value: value)
INDIA = dt.timezone(dt.timedelta(hours=5, minutes=30))
NOON = dt.datetime(2030, 6, 15, 12)
AN_ID = "3f2b8c1e-5d4a-4b6f-9a7c-0e1d2c3b4a59"


def having(kind, *metadata, **constraints):
    return Annotated[kind, *metadata, Field(**constraints)]


def configured(kind, **config):
    return TypeAdapter(kind, config=config)


def string(**constraints):
    return Annotated[str, StringConstraints(**constraints)]


@cases(
    {
        "int": (int, ["-12", "1" + "0" * 40], ["1.5"]),
        "int-range": (having(int, gt=-7, le=90, multiple_of=3), ["-6", "90"], ["-9", "4"]),
        "int-checked-late": (having(int, AFTER, gt=3, lt=9, multiple_of=2), ["4"], ["2", "5"]),
        "union-checked": (having(int | float, ge=1, lt=2), ["1", "1.5"], ["2", "0"]),
        "any-checked": (having(Any, gt=1), ["2"], ['"a"']),
        "float": (p.FiniteFloat, ["1.5e10", "-3"], ["1e999"]),
        "float-open": (having(float, gt=0, lt=1), ["0.5", "1e-9"], ["0." + "9" * 17, "1e-400"]),
        "float-above": (having(float, gt=0.1), ["0.11"], ["0.1" + "0" * 20 + "1", "1e999"]),
        "float-infinite-bound": (having(float, ge=0, le=float("inf")), ["3.5"]),
        "float-tenths": (having(float, multiple_of=0.1), ["0.3", "-123456.7"], ["0.35"]),
        "float-halves": (having(float, multiple_of=0.5, ge=0, le=5), ["0", "4.5", "5.0"], ["5.5"]),
        "float-fives": (having(float, multiple_of=5), ["12345678905"]),
        "strict-float": (p.StrictFloat, ["1", "1.5"]),
        "decimal": (Decimal, ['"12.50"', "3", "-0.25"], ['"NaN"', "1e999"]),
        "money": (
            having(Decimal, ge=0, max_digits=5, decimal_places=2),
            ['"1.25"', '"0.00"', "999.99", "0"],
            ["1000", '"1.255"', '"-1"'],
        ),
        "decimal-open": (
            having(Decimal, gt=Decimal("-2.5"), lt=Decimal("10.125")),
            ['"-2.4999"', '"10.12"', "10.1"],
            ['"-2.50"', '"10.125"', "10.12499999999999999999"],
        ),
        "decimal-positive": (having(Decimal, gt=0, decimal_places=2), ["0.01", '"12"'], ['"0.00"']),
        "decimal-digits": (having(Decimal, max_digits=3), ['"0.123"', "12.3", "999"], ["12.34"]),
        "decimal-rate": (having(Decimal, max_digits=2, decimal_places=2), ['"0.0"', "0.25"], ["0"]),
        "decimal-wide": (having(Decimal, max_digits=38, decimal_places=18), ["12345678901.5"]),
        "decimal-whole": (having(Decimal, decimal_places=0), ["12", '"12"'], ["1.5"]),
        "decimal-steps": (having(Decimal, multiple_of=Decimal("0.05")), ['"7.150"', "7.15"]),
        "decimal-fifties": (having(Decimal, multiple_of=50), ['"150"', '"0"'], ['"25"']),
        "decimal-thirds": (having(Decimal, multiple_of=Decimal("0.3"), ge=0), ['"0.90"', "3"]),
        "decimal-late": (having(Decimal, AFTER, max_digits=4, decimal_places=1), ['"123.4"']),
        "fraction": (Fraction, ['"-1/3"', "1.5", '"0.25"'], ['"1/0"']),
        "fraction-range": (having(Fraction, gt=Fraction(1, 3), le=2), ['"2/5"', "2", "0.5"]),
        "fraction-steps": (having(Fraction, multiple_of=Fraction(1, 3)), ['"-2/3"']),
        "complex": (complex, ['"1+2j"', '"-1.5j"', "2"]),
        "strict-complex": (having(complex, strict=True), ['"1+2j"'], ["2"]),
        "byte-size": (p.ByteSize, ['"1.5 MiB"', '"2kb"', "12"], ['"1 mile"']),
        "byte-size-range": (having(p.ByteSize, le=100), ["100"], ["101"]),
    }
)
def test_numbers(annotation, accepted, refused):
    check(annotation, accepted, refused)


class Mixed(enum.Enum):
    ONE = 1
    BEE = "b"
    HALF = 0.5
    NOTHING = None
    PAIR = (1, 2)


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Ratio(float, enum.Enum):
    HALF = 0.5
    WHOLE = 1.0


class Access(enum.Flag):
    READ = 1
    WRITE = 2
    ADMIN = 8


@cases(
    {
        "mixed-enum": (Mixed, ["1", '"b"', "0.5", "null"], ["[1, 2]"]),
        "strict-int-enum": (configured(Level, strict=True), ["2"], ["2.0"]),
        "strict-float-enum": (configured(Ratio, strict=True), ["0.5", "1.0"]),
        "flag": (Access, ["0", "3", "11"], ["4"]),
        "literal": (Literal["a", 1, True, None, b"x"], ['"a"', "1", "true", "null"], ['"x"']),
        "literal-member": (Literal[Level.HIGH], ["2"]),
        "literal-checked": (having(Literal[1, 2, 3], gt=1), ["2"], ["1"]),
        "hashable": (Hashable, ["1", '"a"'], ["[]"]),
        "json-value": (p.JsonValue, ['{"a": [1]}']),
        "none": (type(None), ["null"]),
        "unvalidated": (p.SkipValidation[int], ["1"], ['"a"']),
    }
)
def test_choices(annotation, accepted, refused):
    check(annotation, accepted, refused)


@cases(
    {
        "stripped": (string(strip_whitespace=True, min_length=2), quoted("a b"), quoted("a ")),
        "stripped-pattern": (string(strip_whitespace=True, pattern="^.b"), quoted("ab"), ['" b"']),
        "lowered": (string(to_lower=True, max_length=3), quoted("AbC")),
        "lowered-then-checked": (
            having(str, StringConstraints(to_lower=True), AFTER, pattern="^[A-Ca-c][^a]$"),
            quoted("ab"),
            quoted("aA"),
        ),
        "ascii": (string(ascii_only=True), quoted("a"), quoted("é")),
        "config": (configured(list[str], str_min_length=1, str_max_length=2), ['["ab"]'], ['[""]']),
        "config-overridden": (configured(string(max_length=4), str_max_length=2), quoted("abcd")),
        "checked-late": (having(str, AFTER, min_length=2, pattern="^a"), quoted("ab"), quoted("a")),
        "predicate": (annotated_types.LowerCase[str], quoted("a1"), quoted("aB", "1")),
        "secret": (having(p.SecretStr, min_length=3), quoted("abc"), quoted("ab")),
        "secret-bytes": (p.SecretBytes, quoted("abc")),
        "secret-int": (p.Secret[p.PositiveInt], ["1"], ["0"]),
        "bytes": (having(bytes, min_length=2, max_length=4), quoted("abcd", "éé"), quoted("ééé")),
        "bytes-hex": (configured(having(bytes, max_length=2), val_json_bytes="hex"), ['"aB01"']),
        "bytes-base64": (configured(bytes, val_json_bytes="base64"), quoted("aGk=", "a-_k")),
        "base64": (p.Base64Bytes, quoted("aGk=", "", "/w=="), quoted("aGk")),
        "base64-sized": (having(p.Base64Bytes, min_length=2, max_length=4), quoted("aGk=")),
        "base64-text": (p.Base64Str, quoted("aGVsbG8="), ['"/w=="']),
        "base64-text-sized": (having(p.Base64Str, min_length=2, max_length=4), quoted("aGk=")),
        "base64-lowered": (configured(p.Base64Str, str_to_lower=True), ['""'], ['"aGk="']),
        "base64-url": (p.Base64UrlBytes, quoted("-w=="), quoted("+w==")),
        "base64-url-text": (p.Base64UrlStr, quoted("Pz8_")),
        "uuid": (uuid.UUID, quoted(AN_ID, AN_ID.upper())),
        "uuid4": (p.UUID4, quoted(AN_ID), quoted(AN_ID.replace("-9", "-1"))),
        "uuid7": (p.UUID7, quoted(AN_ID.replace("-4", "-7")), quoted(AN_ID)),
        "path": (Path, quoted("/tmp/a b.txt")),
        "pattern": (re.Pattern, quoted(r"^(a|[b-]*?)+\d{2,3}$".replace("b-", "a-z")), ['"("']),
        "time-zone": (zoneinfo.ZoneInfo, quoted("Europe/Oslo"), quoted("Mars")),
    }
)
def test_strings(annotation, accepted, refused):
    check(annotation, accepted, refused)


SAMPLES = ["", "a", "A", "ø", "Tromsø", "٣", "²", "_", "a b", "a\n", "\r", "\x1c", "\x85", "\ufeff"]
SAMPLES += ["a\u0301", "ı", "\u212a", "]", "-", "ab", "a.b", "12", "<", "😀", "\x07", "a#"]
PATTERNS = [
    *(r"^\w+$", r"^\W$", r"^\d+$", r"^\D$", r"^\s$", r"^\S+$", "^.$", "(?s)^.+$", r"^[\w.-]+$"),
    *(r"^[^\W\d_]+$", r"^[^\s]$", r"^[\s\S]{2}$", "(?i)^[^ik]$", "^(?i:a)b?$", "^[]a]$", r"^\a$"),
    *(r"(?x) ^ a \  b $ # why", r"^(\U0001F600|\x41)$", r"\Aa", "^a{1,2}?b*$", r"^(?P<n>a)\.b$"),
]
RUST_PATTERNS = [
    "^a{1, 2}$",
    r"^[a-z&&[^b]]+$",
    r"^[[:alpha:]]+$",
    r"^\p{Lu}",
    r"^(?-u:\w)+$",
    r"^a\z",
]
PYTHON_PATTERNS = [r"^a\Z", r"(?a)^\w+$", r"^(?!a$)[\s\S]+", r"^\N{DIGIT ONE}\062(?#two)$"]
PYTHON_PATTERNS += [r"^.+(?<![ab])\Z", r"^(?P<n>[a1]?)(?:b|(?P=n)2)\Z", r"^a*+[ab]"]


@pytest.mark.parametrize(
    ("pattern", "engine"),
    [(it, "rust-regex") for it in PATTERNS + RUST_PATTERNS]
    + [(it, "python-re") for it in PATTERNS + PYTHON_PATTERNS],
)
def test_a_pattern_means_what_it_does_to_its_engine(pattern, engine):
    adapter = configured(string(pattern=pattern), regex_engine=engine)
    accepted, refused = [], []
    for sample in SAMPLES:
        try:
            adapter.validate_python(sample)
        except p.ValidationError:
            refused.append(sample)
        else:
            # Python's `$` also matches before a last line break, which is not offered.
            accepted += [] if engine == "python-re" and sample == "a\n" else [sample]
    check(adapter, quoted(*accepted), quoted(*refused))


@cases(
    {
        "boundary": (string(pattern=r"^.\bab\b.$"), quoted(" ab."), quoted("øab.")),
        "word-edges": (string(pattern=r"^.\<ab\>"), quoted(" ab"), quoted(" <ab>")),
        "reference": (
            having(str, pattern=re.compile(r"^(a|b)-\1$", re.I)),
            quoted("a-A"),
            quoted("a-b"),
        ),
        "lines": (string(pattern="(?m)^a$"), quoted("a\nb"), quoted("ab")),
        "compiled": (having(str, pattern=re.compile(r"^a\w$", re.I)), quoted("A²"), quoted("b2")),
    }
)
def test_anchors_and_flags(annotation, accepted, refused):
    check(annotation, accepted, refused)


@cases(
    {
        "date": (dt.date, quoted("2024-02-29"), quoted("2023-02-29")),
        "date-range": (
            having(dt.date, ge=dt.date(2020, 3, 1), lt="2031-01-01"),
            quoted("2020-03-01", "2030-12-31"),
            quoted("2020-02-29", "2031-01-01"),
        ),
        "past-date": (p.PastDate, quoted("1999-01-01"), quoted("9000-01-01")),
        "future-date": (p.FutureDate, quoted("9000-01-01"), quoted("1999-01-01")),
        "time": (dt.time, quoted("09:30", "09:30:00.5", "09:30:00Z"), quoted("23:59:60Z")),
        "office-hours": (
            having(dt.time, ge=dt.time(9), le=dt.time(17)),
            quoted("09:00", "17:00:00", "16:59:59.9", "10:00:00+02:00"),
            quoted("17:00:00.1", "08:59:59"),
        ),
        "time-with-zone": (
            having(dt.time, gt=dt.time(9, tzinfo=INDIA), lt=dt.time(10, tzinfo=dt.UTC)),
            quoted("09:30:00+05:30", "04:00:00Z"),
        ),
        "datetime": (dt.datetime, quoted("2031-04-05T09:30:00", "2031-04-05 09:30:00.12-02:00")),
        "naive": (p.NaiveDatetime, quoted("2031-04-05T09:30:00"), quoted("2031-04-05T09:30:00Z")),
        "aware": (p.AwareDatetime, quoted("2031-04-05T09:30:00Z"), quoted("2031-04-05T09:30:00")),
        "strict-datetime": (having(dt.datetime, strict=True), quoted("2031-04-05T09:30:00")),
        "datetime-range": (
            having(dt.datetime, gt=NOON, le=NOON + dt.timedelta(hours=30)),
            quoted("2030-06-15T12:00:01", "2030-06-16T18:00:00-08:00"),
            quoted("2030-06-15T12:00:00", "2030-06-16T18:00:00.001"),
        ),
        "instant-range": (
            having(
                dt.datetime, ge=NOON.replace(tzinfo=INDIA), lt=NOON.replace(day=18, tzinfo=dt.UTC)
            ),
            quoted(
                "2030-06-15T06:30:00Z", "2030-06-15T12:00:00+05:30", "2030-06-17T00:00:00-08:00"
            ),
            quoted("2030-06-15T06:29:59Z", "2030-06-15T12:00:00+06:00"),
        ),
        "datetime-after-date": (having(dt.datetime, ge=NOON.date()), quoted("2030-06-15T00:00:00")),
        "datetime-checked-late": (having(dt.datetime, AFTER, gt=NOON), ['"2031-01-01T00:00:00"']),
        "past": (p.PastDatetime, quoted("1999-01-01T00:00:00+02:00"), ['"9000-01-01T00:00:00"']),
        "future": (p.FutureDatetime, quoted("9000-01-01T00:00:00Z"), ['"1999-01-01T00:00:00"']),
        "timedelta": (
            dt.timedelta,
            quoted("PT1.5S", "-PT5M", "P1Y2M3W4DT5H6M7S"),
            quoted("P", "PT"),
        ),
        "timedelta-range": (
            having(dt.timedelta, gt=dt.timedelta(0), le=dt.timedelta(hours=36)),
            quoted("PT0.001S", "PT90M", "PT1H30M", "PT36H", "P1DT12H", "PT129600S", "P1D"),
            quoted("PT0S", "P1M", "P1DT12H1S", "-PT1S", "P1W"),
        ),
        "timedelta-signed": (
            having(dt.timedelta, ge=dt.timedelta(seconds=-90.5), lt=dt.timedelta(days=45)),
            quoted("-PT1M30.5S", "PT0S", "P2W", "P44DT23H59M59.999999S"),
            quoted("-PT91S", "P45D", "P2M"),
        ),
        "timedelta-long": (having(dt.timedelta, ge=dt.timedelta(0)), quoted("P400D", "P1Y35D")),
        "timedelta-steps": (
            having(dt.timedelta, multiple_of=dt.timedelta(minutes=15), ge=dt.timedelta(0)),
            quoted("PT45M", "PT1H15M"),
            quoted("PT20M"),
        ),
    }
)
def test_times(annotation, accepted, refused):
    check(annotation, accepted, refused)


@cases(
    {
        "http": (
            p.HttpUrl,
            quoted(
                "https://example.org", "http://u:p@192.0.2.1:8080/a%20b/?c=d&e#f", "http://[::1]/"
            ),
            quoted(
                "ftp://example.org", "http://", "http://a.1", "http://xn--a.com", "http://a:70000"
            ),
        ),
        "any-url": (p.AnyUrl, quoted("s3://b/k", "mailto:a@b.org", "file:///etc/x", "urn:isbn:1")),
        "strict-url": (having(p.AnyUrl, strict=True), quoted("https://example.org/")),
        "file-url": (p.FileUrl, quoted("file:///tmp/a.txt")),
        "websocket": (p.WebsocketUrl, quoted("wss://example.org/feed")),
        "short-url": (
            Annotated[p.HttpUrl, p.UrlConstraints(max_length=16)],
            ['"http://a.org/bcd"'],
        ),
        "short-url-late": (having(p.AnyUrl, max_length=16), quoted("http://a.org/bc")),
        "long-url-late": (having(p.HttpUrl, min_length=14), quoted("http://a.org/bc")),
        "url-with-host": (Annotated[p.AnyUrl, p.UrlConstraints(host_required=True)], ['"a://b"']),
        "postgres": (p.PostgresDsn, quoted("postgresql+asyncpg://u:p@a:5432,b:5433/db?ssl=1")),
        "redis": (p.RedisDsn, quoted("redis://:secret@localhost:6379/0")),
        "mongo": (p.MongoDsn, quoted("mongodb+srv://u:p@cluster.example.org/db")),
        "nats": (p.NatsDsn, quoted("nats://localhost:4222")),
        "mariadb": (p.MariaDBDsn, quoted("mariadb://db/shop"), quoted("mariadb:shop")),
        "kafka": (p.KafkaDsn, quoted("kafka://broker:9092")),
        "amqp": (p.AmqpDsn, quoted("amqp://guest:guest@localhost//")),
        "email": (
            p.EmailStr,
            quoted("first.last+tag@mail.example.co.uk", "O'Neil@Example.COM"),
            quoted("a@b", "a@b.test", "a@b.LOCAL", "a..b@c.org", "a@ab--c.org", "a@[192.0.2.1]"),
        ),
        "short-email": (having(p.EmailStr, max_length=9, pattern="org$"), quoted("ab@cd.org")),
        "name-email": (p.NameEmail, quoted("José O'Neil <jo@example.org>", "jo@example.org")),
        "address": (p.IPvAnyAddress, quoted("192.0.2.1", "2001:db8::1"), quoted("192.0.2.01")),
        "strict-address": (having(ipaddress.IPv6Address, strict=True), quoted("::ffff:192.0.2.1")),
        "interface": (p.IPvAnyInterface, quoted("192.0.2.1/24", "2001:db8::1/64", "::1")),
        "network-4": (
            ipaddress.IPv4Network,
            quoted("10.0.0.0/8", "172.16.0.0/12", "0.0.0.0/0", "192.0.2.1/32"),
            quoted("10.0.0.1/8"),
        ),
        "network-6": (
            ipaddress.IPv6Network,
            quoted("2001:db8::/32", "fe80::/10", "::/0", "::1/128", "2001:db8:ab00::/40"),
            quoted("fe81::/10"),
        ),
    }
)
def test_addresses(annotation, accepted, refused):
    check(annotation, accepted, refused)
