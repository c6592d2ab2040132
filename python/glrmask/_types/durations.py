"""`timedelta`, as ISO 8601 writes it, with the sign and the fraction that Pydantic adds."""

import datetime as dt
from fractions import Fraction
from typing import Any

from pydantic import TypeAdapter

from .digits import magnitudes, multiples, naturals, spellings
from .interval import Interval
from .place import Node, Place, Unfollowable
from .shapes import Schema, all_of, either, text, verbatim_text

_MICROSECOND = dt.timedelta(microseconds=1)
_PLACES = 6
_SECOND = 10**_PLACES
_DAY = 86_400 * _SECOND
_YEAR = 365 * _DAY
_UNITS = (("Y", _YEAR), ("D", _DAY), ("H", 3600 * _SECOND), ("M", 60 * _SECOND))
_LONGEST = 10**6 * _DAY
# Where no pattern describes the multiples of a step, this many are listed for each unit.
_MOST_STEPS_IN_PART = 100


def _in_order(*parts: str) -> str:
    """One or more of `parts`."""
    later = [f"(?:{part})?" for part in parts]
    return either(part + "".join(later[index + 1 :]) for index, part in enumerate(parts))


def _syntax(days: str, clock: str) -> str:
    return f"-?P(?:{days}(?:T{clock})?|T{clock})"


# The counts are short enough that no sum overflows: Pydantic keeps the part after `T` in 32 bits.
_ANY = _syntax(
    _in_order(r"\d{1,4}Y", r"\d{1,5}M", r"\d{1,5}W", r"\d{1,6}D"),
    _in_order(r"\d{1,5}H", r"\d{1,7}M", r"\d{1,9}(?:\.\d{1,6})?S"),
)
_SHORTEST = "PT0S|" + _syntax(
    r"[1-9]\d{0,5}D",
    _in_order(
        f"{naturals(1, 23)}H",
        f"{naturals(1, 59)}M",
        rf"(?:{naturals(1, 59)}|{naturals(0, 59)}\.\d{{0,5}}[1-9])S",
    ),
)


def read_timedelta(node: Node, place: Place) -> Schema:
    syntax = verbatim_text(_SHORTEST if place.is_distinct else _ANY)
    interval = Interval.of(node, place, _microseconds)
    if interval.is_everything:
        return syntax
    interval = interval.within(_LONGEST)
    low, high = interval.in_units(Fraction(1))
    if low > high:
        raise Unfollowable(place, "no duration under a million days is within its bounds")
    schema = all_of(syntax, text(_signed(low, high)))
    return all_of(schema, text(_in_steps(interval.step))) if interval.step else schema


def _microseconds(bound: Any) -> Fraction:
    if not isinstance(bound, dt.timedelta):
        bound = TypeAdapter(dt.timedelta).validate_python(bound)
    return Fraction(bound // _MICROSECOND)


def _in_steps(step: Fraction) -> str:
    """The durations of which each part is a multiple of `step`, given that the syntax is right."""

    def part(letter: str, size: int) -> str:
        in_units = step / size
        # Only the seconds may have a fraction.
        count = in_units if letter == "S" else Fraction(in_units.numerator)
        listed = (count * index for index in range(_MOST_STEPS_IN_PART))
        return f"(?:{multiples(count) or spellings(listed)}{letter})?"

    year, day, hour, minute = (part(*unit) for unit in _UNITS)
    return f"-?P{year}{part('W', 7 * _DAY)}{day}(?:T{hour}{minute}{part('S', _SECOND)})?"


def _signed(low: int, high: int) -> str:
    """The durations from `low` to `high` microseconds, given that their syntax is right."""
    alternatives = []
    if high >= 0:
        alternatives.append("P" + _unsigned(max(low, 0), high))
    if low < 0:
        alternatives.append("-P" + _unsigned(max(-high, 1), -low))
    return either(alternatives)


def _unsigned(low: int, high: int) -> str:
    """Any unit may come first and be of any size, as in `PT90M`. Those after it carry over."""
    from_days = (_counted(low, high, first) for first in ((0, 1) if high >= _YEAR else (1,)))
    from_clock = ("T" + _counted(low, high, first) for first in range(2, len(_UNITS) + 1))
    weeks = naturals(-(-low // (7 * _DAY)), high // (7 * _DAY)) + "W"
    return either([*from_days, *from_clock, weeks])


def _counted(low: int, high: int, first_unit: int) -> str:
    if first_unit == len(_UNITS):
        seconds = magnitudes(low, high, _PLACES) + "S"
        return seconds if low else f"(?:{seconds})?"
    letter, size = _UNITS[first_unit]

    def part(least: int, most: int, low_rest: int, high_rest: int) -> str:
        count = naturals(least, most) + letter
        # Without its `T`, the `M` of minutes would be read as months.
        rest = _counted(low_rest, high_rest, first_unit + 1)
        if letter == "D":
            rest = f"T{rest}" if low_rest else f"(?:T{rest})?"
        return (count if least else f"(?:{count})?") + rest

    (least, low_rest), (most, high_rest) = divmod(low, size), divmod(high, size)
    if least == most:
        return part(least, most, low_rest, high_rest)
    alternatives = []
    if low_rest > 0:
        alternatives.append(part(least, least, low_rest, size - 1))
        least += 1
    if high_rest < size - 1:
        alternatives.append(part(most, most, 0, high_rest))
        most -= 1
    if least <= most:
        alternatives.append(part(least, most, 0, size - 1))
    return either(alternatives)
