"""The `jsonschema` package as a judge, with exact numbers and ECMA-262's `$`."""

import json
import re
from fractions import Fraction
from typing import Any

import jsonschema
from jsonschema.validators import extend

DRAFTS = {
    "4": jsonschema.Draft4Validator,
    "6": jsonschema.Draft6Validator,
    "7": jsonschema.Draft7Validator,
    "2019-09": jsonschema.Draft201909Validator,
    "2020-12": jsonschema.Draft202012Validator,
}


def _is_whole(_: object, value: Any) -> bool:
    return type(value) in (int, Fraction) and value.denominator == 1


# In draft 4 `1.0` is not an integer, which is how the package treats a Fraction already.
_EXACT = {
    draft: extend(base, type_checker=base.TYPE_CHECKER.redefine("integer", _is_whole))
    for draft, base in DRAFTS.items()
} | {"4": DRAFTS["4"]}


def with_draft(schema: dict[str, Any], draft: str) -> dict[str, Any]:
    return {"$schema": DRAFTS[draft].META_SCHEMA["$schema"], **schema}


class Oracle:
    def __init__(self, schema: Any, draft: str = "2020-12") -> None:
        # Python's `$` also matches before a last line break, and its `\d` is not ASCII.
        text = re.sub(r'\$"', r'\\\\Z"', json.dumps(schema)).replace(r"\\d", "[0-9]")
        formats = jsonschema.FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])
        exact = json.loads(text, parse_float=Fraction)
        self._validator = _EXACT[draft](exact, format_checker=formats)

    def is_valid(self, text: str | bytes) -> bool:
        return bool(self._validator.is_valid(json.loads(text, parse_float=Fraction)))


def repeats_a_key(text: bytes) -> bool:
    repeats = []

    def note(members: list[tuple[str, Any]]) -> None:
        repeats.append(len(dict(members)) < len(members))

    json.loads(text, object_pairs_hook=note)
    return any(repeats)
