"""Nodes that call a function. Pydantic's own functions are followed, and the user's are not."""

import inspect
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from pydantic.types import Base64Encoder, Base64UrlEncoder

from . import addresses, binary, ip, numbers, strings
from .interval import RANGE_CHECKS
from .place import LENGTHS, Check, Node, NotJson, Place, Undescribed, Use
from .shapes import Schema, all_of, any_of, json_types, verbatim_text

_LATE_CHECKS = RANGE_CHECKS | LENGTHS | {"max_digits", "decimal_places"}
_ALPHABETS = {Base64Encoder: binary.STANDARD_BASE64, Base64UrlEncoder: binary.URL_SAFE_BASE64}

# What the predicates of `annotated_types` accept, within ASCII.
_PREDICATES = {
    str.isascii: r"^[\x00-\x7F]*$",
    str.isdigit: "^[0-9]+$",
    str.islower: r"^[\x00-@\[-\x7F]*[a-z][\x00-@\[-\x7F]*$",
    str.isupper: r"^[\x00-`{-\x7F]*[A-Z][\x00-`{-\x7F]*$",
}

# The strings that a function accepts, by its name.
_STRINGS: dict[str, Callable[[Place], Schema]] = {
    "EmailStr._validate": addresses.email,
    "NameEmail._validate": addresses.name_and_email,
    "GenerateSchema._path_schema.<locals>.path_validator": strings.path,
    "pattern_either_validator": strings.regular_expression,
    "pattern_str_validator": strings.regular_expression,
    "Color._validate": strings.colour,
    "validate_str_is_valid_iana_tz": strings.time_zone,
}
for _kind, _read in ("Address", ip.address), ("Interface", ip.interface), ("Network", ip.network):
    _STRINGS[f"IPvAny{_kind}._validate"] = _read((4, 6))
    for _version in 4, 6:
        _STRINGS[f"IPv{_version}{_kind}"] = _read((_version,))
        _STRINGS[f"ip_v{_version}_{_kind.lower()}_validator"] = _read((_version,))

# The functions that would refuse nearly every string, and why.
_OUT_OF_REACH = {
    "PathType.validate_file": "it depends on the files that exist",
    "PathType.validate_directory": "it depends on the files that exist",
    "PathType.validate_socket": "it depends on the files that exist",
    "PathType.validate_new": "it depends on the files that exist",
    "import_string": "it depends on the modules that exist",
    "PaymentCardNumber.validate": "its check digit cannot be enforced",
}


def own_name(node: Node) -> str | None:
    """The name of the node's function, if that is part of Pydantic or of what it builds on."""
    function = node["function"]["function"]
    function = function.func if isinstance(function, partial) else function
    package = (getattr(function, "__module__", None) or "").partition(".")[0]
    return getattr(function, "__qualname__", None) if package in ("pydantic", "ipaddress") else None


def read_after(node: Node, place: Place) -> Schema:
    function, inner, name = node["function"]["function"], node["schema"], own_name(node)
    if name is None:
        return place.but(is_converted=True).read(inner)
    if name in _OUT_OF_REACH:
        raise Undescribed(place, _OUT_OF_REACH[name])
    if name == "ByteSize._validate":
        return _byte_size(place)
    if name in ("EncodedBytes.decode", "EncodedStr.decode_str"):
        return _encoded(function.__self__.encoder, inner, place)
    if name in _STRINGS:
        before = place.but(checks=_other_than_lengths(place)).read(inner)
        return all_of(_STRINGS[name](place), before)
    return place.checking(*_checks_of(function, name)).read(inner)


def _other_than_lengths(place: Place) -> tuple[Check, ...]:
    return tuple(check for check in place.checks if check[0] not in LENGTHS)


def _checks_of(function: Any, name: str) -> list[Check]:
    """The constraints that one of Pydantic's functions applies."""
    if isinstance(function, partial):
        return [check for check in function.keywords.items() if check[0] in _LATE_CHECKS]
    if name == "apply_known_metadata.<locals>.val_func":
        annotation = inspect.getclosurevars(function).nonlocals["annotation"]
        if type(annotation).__name__ == "Predicate":
            return [("pattern", it) for test, it in _PREDICATES.items() if test is annotation.func]
    return []


def _byte_size(place: Place) -> Schema:
    place.admit_checks(RANGE_CHECKS)
    count = numbers.read_int({"ge": 0}, place)
    if place.checks or place.is_distinct:
        return count
    return any_of(count, verbatim_text(r"\d{1,15}(?:\.\d{1,6})? ?(?:(?:[KMGTPEkmgtpe]i?)?[Bb])?"))


def _encoded(encoder: type, inner: Node, place: Place) -> Schema:
    if encoder not in _ALPHABETS:
        return place.but(checks=()).read(inner)
    is_text = inner["type"] == "str"
    if not is_text and place.config.get("val_json_bytes", "utf8") != "utf8":
        raise Undescribed(place, "val_json_bytes has it decoded twice")
    if _other_than_lengths(place):
        raise Undescribed(place, "only the length of its decoded value can be enforced")
    # As for a key, settings such as `str_to_lower` must leave the text as it is.
    before = place.but(checks=(), use=Use.KEY).read(inner)
    return all_of(binary.base64(_ALPHABETS[encoder], *place.lengths({}), is_ascii=is_text), before)


def read_before(node: Node, place: Place) -> Schema:
    """Also reads a function that wraps the node within. Either is taken to pass its input on."""
    if own_name(node) is not None:
        return place.read(node["schema"])
    if (given := node.get("json_schema_input_schema")) and given["type"] != "any":
        return place.but(checks=()).read(given)
    try:
        return place.read(node["schema"])
    except NotJson as error:
        if error.path != place.path:
            raise
        raise Undescribed(place, "only its validator knows what it accepts") from error


def read_plain(node: Node, place: Place) -> Schema:
    name = own_name(node)
    if name in _STRINGS:
        return _STRINGS[name](place)
    if name == "pattern_bytes_validator":
        raise NotJson(place, "Pydantic reads no pattern of bytes from JSON")
    given = node.get("json_schema_input_schema")
    if given is None:
        reason = _OUT_OF_REACH.get(name or "", "only its validator knows what it accepts")
        raise Undescribed(place, reason)
    place = place.but(checks=())
    return read_unvalidated(node, place) if given["type"] == "any" else place.read(given)


def read_unvalidated(node: Node, place: Place) -> Schema:
    """The type that `SkipValidation` or `PlainValidator` annotates, which stays for serializing."""
    annotated = node.get("serialization", {}).get("schema")
    try:
        return place.read(annotated) if annotated else {}
    except NotJson:
        return {}


def read_chain(node: Node, place: Place) -> Schema:
    """Each step takes the result of the last. Pydantic adds one for a late string constraint."""
    first, *later = node["steps"]
    if first["type"] == "any" and any(step.get("cls") is Hashable for step in later):
        scalars = any_of(*({"type": it} for it in ("string", "number", "boolean", "null")))
        return place.read(first) or scalars
    others = []
    for step in later:
        if step["type"] == "function-wrap" and own_name(step):
            step = step["schema"]
        if step["type"] == "str":
            names = sorted(strings.STRING_CHECKS & step.keys())
            place = place.checking(*((name, step[name]) for name in names))
        elif step["type"] not in ("function-plain", "is-instance"):
            others.append(step)
    schema = place.read(first)
    for step in others:
        after = place.but(checks=()).read(step)
        if json_types(schema).isdisjoint(json_types(after)):
            # A string that is then read as a number is spelled as a key is.
            after = place.but(checks=(), use=Use.KEY).read(step)
        schema = all_of(schema, after)
    return schema
