"""`bytes`, and the encodings in which JSON holds them. Lengths count the bytes."""

import string

from .place import Node, Place
from .shapes import Schema, any_of, either, text, verbatim_text

STANDARD_BASE64 = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
URL_SAFE_BASE64 = STANDARD_BASE64[:-2] + "-_"

# The characters that take at most so many bytes in UTF-8.
_CHARACTERS_BY_WIDTH = {1: r"[\x00-\x7F]", 2: r"[\x00-\u07FF]", 3: r"[\x00-\uFFFF]", 4: r"[\s\S]"}


def read_bytes(node: Node, place: Place) -> Schema:
    least, most = place.lengths(node)
    encoding = place.config.get("val_json_bytes", "utf8")
    if encoding == "hex":
        digit = "[0-9a-f]" if place.is_distinct else "[0-9a-fA-F]"
        return verbatim_text(f"(?:{digit}{{2}}){_count(least, most)}")
    if encoding == "base64":
        alphabets = [URL_SAFE_BASE64] if place.is_distinct else [URL_SAFE_BASE64, STANDARD_BASE64]
        return any_of(*(base64(alphabet, least, most) for alphabet in alphabets))
    if most is None:
        return {"type": "string", **place.length_keywords(node, "Length")}
    fitting = ((it, most // width) for width, it in _CHARACTERS_BY_WIDTH.items())
    return text(either(it + _count(least, count) for it, count in fitting if count >= least))


def base64(alphabet: str, least: int, most: int | None, *, is_ascii: bool = False) -> Schema:
    """The padded spelling of each string of `least` to `most` bytes."""

    def digit(zero_bits: int) -> str:
        allowed = (it for value, it in enumerate(alphabet) if not value & zero_bits)
        return f"[{''.join(allowed)}]".replace("-", r"\-")

    # Where the high bits of three bytes fall in their four digits.
    first, second, third = (0b100000, 0b001000, 0b000010) if is_ascii else (0, 0, 0)
    three_bytes = digit(first) + digit(second) + digit(third) + digit(0)
    endings = (
        "",
        f"{digit(first)}{digit(0b1111)}==",
        f"{digit(first)}{digit(second)}{digit(0b11)}=",
    )
    alternatives = []
    for extra, ending in enumerate(endings):
        fewest = max(-(-(least - extra) // 3), 0)
        groups = None if most is None else (most - extra) // 3
        if groups is None or fewest <= groups:
            alternatives.append(f"(?:{three_bytes}){_count(fewest, groups)}{ending}")
    return verbatim_text(either(alternatives))


def _count(least: int, most: int | None) -> str:
    return f"{{{least},{'' if most is None else most}}}"
