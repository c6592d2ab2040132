"""Each format against examples, and against the standard library where it has a parser."""

import base64
import datetime
import ipaddress
import json
import random
import uuid
from collections.abc import Callable

import pytest
from support import BYTES, Walker, compile_schema, matches

# Valid strings, then invalid ones. White space separates them.
EXAMPLES = {
    "date": (
        "2024-02-29 2000-02-29 0001-01-01 9999-12-31",
        "2023-02-29 1900-02-29 2024-04-31 2024-13-01 2024-1-01 20240101 0000-01-01",
    ),
    "time": (
        "00:00:00Z 12:30:45.123456789+05:30 23:59:60z 23:59:60-00:00",
        "12:30:45 24:00:00Z 12:60:00Z 12:30:60Z 12:30:45.Z 12:30:45+24:00 12:30:45+0530",
    ),
    "date-time": (
        "2024-02-29T12:30:45Z 1985-04-12t23:20:50.52-08:00 2016-12-31T23:59:60Z",
        "2023-02-29T12:30:45Z 2024-02-29T12:30:45 2024-02-29 2024-02-29T12:30Z",
    ),
    "duration": (
        "P1Y2M3DT4H5M6S P3W PT36H P0D P1DT1S",
        "P PT P1YT P1W2D P2D1Y PT1D P1S 1Y PT1.5S P1Y3D",
    ),
    "email": (
        'a@example.com a.b+c@x-y.example "a@b"@example.com a@[192.0.2.1] a@[IPv6:2001:db8::1]',
        "a @example.com a@ .a@example.com a..b@example.com a@-x.example a@[192.0.2.256] é@x",
    ),
    "idn-email": ("é@例え.example a@example.com", "é é@ é..a@example.com"),
    "hostname": (
        f"example.com a 1a.b-c {'a' * 63}.com {'a.' * 126}a",
        f"-a.com a-.com a..b a_b . é.com {'a' * 64}.com {'a.' * 126}ab",
    ),
    "ipv4": ("0.0.0.0 192.0.2.255", "192.0.2.256 192.0.2 192.0.02.1 192.0.2.1.1 192.0.2.1/24"),
    "ipv6": (
        ":: ::1 2001:DB8:: 1:2:3:4:5:6:7:8 1::3:4:5:6:7:8 ::ffff:192.0.2.1",
        ": 1::2::3 12345:: 1:2:3:4:5:6:7 1:2:3:4:5:6:7:8:9 ::192.0.2 fe80::1%eth0 1:2:3:4::5:6:7:8",
    ),
    "uuid": (
        "123e4567-e89b-12d3-A456-426614174000",
        "123e4567e89b12d3a456426614174000 123e4567-e89b-12d3-a456-42661417400g",
    ),
    "byte": ("aGk= eA== +/8A aGVsbG8h", "a aGk eA= a=Gk eA==eA== -_8A ===="),
    "base64": ("aGk= eA== +/8A", "a aGk -_8A"),
    "base64url": ("aGk= eA== -_8A", "a aGk +/8A"),
    "uri": (
        "https://u:p@example.com:8080/a%20b?q=1#f urn:isbn:0451450523 x://[2001:db8::1]/ a:",
        "//example.com /a a 1a:b x://example.com/%2 x://example.com/é x://example.com:p/ x:a#b#c",
    ),
    "uri-reference": ("//example.com /a ../a?b #f a:b ./a:b", "\\a 1a:b #a#b é %"),
    "iri": ("https://例え.example/é?ü#ñ a:b", "/é x://example.com/< x://2001:db8::1"),
    "iri-reference": ("/é #ñ //例え.example", "\\é #é#é"),
    "uri-template": ("/a/{b}{?c,d*}{e:3} plain {+a.b}", "{a {} a} {a:0} {a..b} {a:10000}"),
    "json-pointer": ("/ /a/0 /~0~1 //é", "a #/a /~ /~2"),
    "relative-json-pointer": ("0 1/a 10# 0/~1", "/a -1 01 0## 1a"),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name: str) -> None:
    constraint = compile_schema({"format": name})
    valid, invalid = (texts.split() for texts in EXAMPLES[name])
    assert [it for it in valid + invalid if matches(constraint, json.dumps(it))] == valid
    assert not matches(constraint, json.dumps(valid[0] + "\n")) or "pointer" in name
    assert matches(constraint, "12"), "a format is only about strings"


@pytest.mark.parametrize("name", ["idn-hostname", "color", "uuid9", "int7", "point8"])
def test_other_formats_are_annotations(name: str) -> None:
    constraint = compile_schema({"format": name})
    assert matches(constraint, '"(( _"')
    assert matches(constraint, "-1000.5")


@pytest.mark.parametrize("bits", [8, 16, 32, 64, 128])
@pytest.mark.parametrize("sign", ["", "u"])
def test_integer_widths(sign: str, bits: int) -> None:
    constraint = compile_schema({"format": f"{sign}int{bits}"})
    least = 0 if sign else -(2 ** (bits - 1))
    most = least + 2**bits - 1
    probes = [least - 1, least, 0.5, most, most + 1]
    assert [it for it in probes if matches(constraint, str(it))] == [least, most]
    assert matches(constraint, '"text"'), "a width is only about numbers"


@pytest.mark.parametrize("version", range(1, 9))
def test_uuids_have_their_version(version: int) -> None:
    constraint = compile_schema({"type": "string", "format": f"uuid{version}"})
    walker, rng = Walker(BYTES), random.Random(version)
    walks = [uuid.UUID(json.loads(walker.walk(constraint, rng))) for _ in range(20)]
    assert {it.version for it in walks} == {version}


@pytest.mark.parametrize("year", [1, 4, 100, 400, 1900, 2000, 2023, 2024, 2096, 2100])
def test_dates_follow_the_calendar(year: int) -> None:
    constraint, first = compile_schema({"format": "date"}), datetime.date(year, 1, 1)
    days = (first + datetime.timedelta(count) for count in range(366))
    candidates = [f"{year:04}-{month:02}-{day:02}" for month in range(14) for day in range(33)]
    accepted = [it for it in candidates if matches(constraint, f'"{it}"')]
    assert accepted == [day.isoformat() for day in days if day.year == year]


@pytest.mark.parametrize(
    ("name", "parse"),
    [
        ("date", datetime.date.fromisoformat),
        ("ipv4", ipaddress.IPv4Address),
        ("ipv6", ipaddress.IPv6Address),
        ("uuid", uuid.UUID),
        ("base64", lambda text: base64.b64decode(text, validate=True)),
    ],
)
def test_the_standard_library_reads_every_walk(name: str, parse: Callable[[str], object]) -> None:
    constraint, rng = compile_schema({"type": "string", "format": name}), random.Random(0)
    walker = Walker(BYTES)
    values = {parse(json.loads(walker.walk(constraint, rng))) for _ in range(100)}
    assert len(values) > (10 if name == "base64" else 50), "base64 may end at once"
