"""`Json[...]`: a string that holds JSON. A pattern cannot nest, so the depth is bounded."""

import json
import math
import re
from fractions import Fraction

from . import digits, strings, times
from .interval import exact
from .ip import IPV4, ipv6
from .place import Node, Place, Undescribed
from .shapes import Schema, Verbatim, defined_name, either, text

# How deep a free-form value nests.
_FREE_DEPTH = 2
# Numbers keep within the 15 digits that a float holds, unless they are integers.
_WHOLE_DIGITS, _PLACES, _INTEGER_DIGITS = 9, 6, 18
_COMMA, _COLON = ", ?", ": ?"
_CHARACTER = r'(?:[^"\\\x00-\x1F]|\\["\\nt])'
_FORMATS = {
    "date": times.DATE,
    "uuid": strings.uuid_pattern(None, is_lower_case=False),
    "ipv4": IPV4,
    "ipv6": ipv6(is_distinct=False),
}
_FOLLOWED = {"type", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength"}
_FOLLOWED |= {"maxLength", "items", "prefixItems", "minItems", "maxItems", "properties", "required"}
_FOLLOWED |= {"additionalProperties", "enum", "anyOf", "$ref"}


def read_json(node: Node, place: Place) -> Schema:
    if place.is_distinct:
        raise Undescribed(place, "JSON in a string has many spellings of each value")
    inner = place.read(node.get("schema") or {"type": "any"})
    return text(_Speller(place).value(inner, _FREE_DEPTH))


class _Speller:
    """Makes a pattern for some of the JSON texts that are valid under a schema."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._open_names: list[str] = []

    def value(self, schema: Schema | bool, free_depth: int) -> str:
        if schema is False:
            return either([])
        if schema is True or not schema:
            return self._free(free_depth)
        if schema.keys() == {"type", "format"} and schema["format"] in _FORMATS:
            return f'"{_FORMATS[schema["format"]]}"'
        if schema.keys() == {"type", "pattern"} and isinstance(schema["pattern"], Verbatim):
            return f'"{schema["pattern"].unanchored}"'
        if unknown := sorted(schema.keys() - _FOLLOWED):
            raise Undescribed(self._place, f"{unknown[0]} cannot be enforced on JSON in a string")
        if "$ref" in schema:
            return self._referred(defined_name(schema), free_depth)
        if "anyOf" in schema:
            return either(self.value(branch, free_depth) for branch in schema["anyOf"])
        if "enum" in schema:
            return either(map(_literal, schema["enum"]))
        match schema.get("type"):
            case "null":
                return "null"
            case "boolean":
                return "(?:true|false)"
            case "integer":
                return _number(schema, _INTEGER_DIGITS, 0)
            case "number":
                return _number(schema, _WHOLE_DIGITS, _PLACES)
            case "string":
                return (
                    f'"{_CHARACTER}{{{schema.get("minLength", 0)},{schema.get("maxLength", "")}}}"'
                )
            case "array":
                return self._array(schema, free_depth)
            case "object":
                return self._object(schema, free_depth)
        raise Undescribed(self._place, "JSON in a string needs one type for each value")

    def _free(self, depth: int) -> str:
        kinds = ["null", "boolean", "number", "string", *(["array", "object"] if depth else [])]
        return either(self.value({"type": kind}, depth - 1) for kind in kinds)

    def _referred(self, name: str, free_depth: int) -> str:
        if name in self._open_names:
            return either([])
        self._open_names.append(name)
        pattern = self.value(self._place.reader.definitions[name], free_depth)
        self._open_names.pop()
        return pattern

    def _array(self, schema: Schema, free_depth: int) -> str:
        prefix = [self.value(it, free_depth) for it in schema.get("prefixItems", ())]
        least, most = schema.get("minItems", 0), schema.get("maxItems")
        item = self.value(schema.get("items", True), free_depth)
        written = prefix or [item]
        more = f"{max(least - len(written), 0)},{'' if most is None else most - len(written)}"
        filled = f"{_COMMA.join(written)}(?:{_COMMA}{item}){{{more}}}"
        return r"\[\]" if most == 0 else rf"\[(?:{filled}){'' if least else '?'}\]"

    def _object(self, schema: Schema, free_depth: int) -> str:
        """Declared keys come in order. A pattern cannot keep others apart, so there is one."""
        if "properties" not in schema:
            value = self.value(schema.get("additionalProperties", True), free_depth)
            return rf'\{{(?:"{_CHARACTER}*"{_COLON}{value})?\}}'
        members = [
            (_literal(key) + _COLON + self.value(it, free_depth), key in schema.get("required", ()))
            for key, it in schema["properties"].items()
        ]
        later = [f"(?:{_COMMA}{it}){'' if is_required else '?'}" for it, is_required in members]
        alternatives = []
        for index, (first, is_required) in enumerate(members):
            alternatives.append(first + "".join(later[index + 1 :]))
            if is_required:
                break
        else:
            alternatives.append("")
        return rf"\{{{either(alternatives)}\}}"


def _literal(value: object) -> str:
    return re.escape(json.dumps(value, ensure_ascii=False))


def _number(schema: Schema, whole_digits: int, places: int) -> str:
    def scaled(keyword: str) -> list[Fraction]:
        return [exact(schema[keyword]) * 10**places] if keyword in schema else []

    largest = 10 ** (whole_digits + places) - 1
    lows = [*map(math.ceil, scaled("minimum")), *(it // 1 + 1 for it in scaled("exclusiveMinimum"))]
    highs = [
        *map(math.floor, scaled("maximum")),
        *(math.ceil(it) - 1 for it in scaled("exclusiveMaximum")),
    ]
    return digits.numerals(max([-largest, *lows]), min([largest, *highs]), places)
