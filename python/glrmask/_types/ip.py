"""IP addresses, interfaces and networks."""

from collections.abc import Callable
from functools import cache

from .digits import naturals
from .place import Place
from .shapes import Schema, any_of, either, verbatim_text

_OCTET = naturals(0, 255)
IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"


def address(versions: tuple[int, ...]) -> Callable[[Place], Schema]:
    def of_version(version: int, place: Place) -> Schema:
        if version == 6 and place.is_distinct:
            return verbatim_text(ipv6(is_distinct=True))
        return {"type": "string", "format": f"ipv{version}"}

    return lambda place: any_of(*(of_version(version, place) for version in versions))


def interface(versions: tuple[int, ...]) -> Callable[[Place], Schema]:
    def of_version(version: int, is_distinct: bool) -> str:
        host, bits = (IPV4, 32) if version == 4 else (ipv6(is_distinct), 128)
        return f"{host}(?:/{naturals(0, bits)}){'' if is_distinct else '?'}"

    return lambda place: verbatim_text(either(of_version(it, place.is_distinct) for it in versions))


def network(versions: tuple[int, ...]) -> Callable[[Place], Schema]:
    """The bits after the prefix must be zero."""
    patterns = {4: _ipv4_network, 6: _ipv6_network}
    return lambda place: verbatim_text(either(patterns[it](place.is_distinct) for it in versions))


def _group(is_distinct: bool) -> str:
    """An address has one spelling if no group is zero, since all zeros are then in the `::`."""
    return "[1-9a-f][0-9a-f]{0,3}" if is_distinct else "[0-9a-fA-F]{1,4}"


@cache
def ipv6(is_distinct: bool) -> str:
    group = _group(is_distinct)

    def up_to(count: int) -> str:
        return f"(?:{group}(?::{group}){{0,{count - 1}}})?" if count else ""

    shortened = (f"{up_to(before)}::{up_to(7 - before)}" for before in range(8))
    return either([f"{group}(?::{group}){{7}}", *shortened])


@cache
def _ipv4_network(is_distinct: bool) -> str:
    alternatives = [r"0\.0\.0\.0/0"] if is_distinct else [r"0\.0\.0\.0/0", IPV4]
    for whole in range(4):
        endings = []
        for bits in range(1, 9):
            octet = _OCTET if bits == 8 else either(map(str, range(0, 256, 2 ** (8 - bits))))
            endings.append(rf"{octet}(?:\.0){{{3 - whole}}}/{8 * whole + bits}")
        alternatives.append(rf"(?:{_OCTET}\.){{{whole}}}{either(endings)}")
    return either(alternatives)


@cache
def _ipv6_network(is_distinct: bool) -> str:
    group = _group(is_distinct)
    alternatives = [f"::/{naturals(0, 127)}", f"{ipv6(is_distinct)}/128"]
    for whole in range(7):
        endings = [f"{group}::/{naturals(16 * (whole + 1), 127)}"]
        endings += [f"{_leading_bits(bits)}::/{16 * whole + bits}" for bits in range(1, 16)]
        alternatives.append(f"(?:{group}:){{{whole}}}{either(endings)}")
    return either(alternatives)


def _leading_bits(bits: int) -> str:
    """The groups of four digits in which only the first `bits` bits may be set."""
    classes = []
    for position in range(4):
        step = 2 ** min(max(4 * (position + 1) - bits, 0), 4)
        values = range(step if position == 0 else 0, 16, step)
        classes.append(f"[{''.join(f'{value:x}' for value in values)}]")
    return "".join(classes)
