"""`int`, `float`, `Decimal`, `Fraction` and `complex`."""

import math
from decimal import Decimal
from fractions import Fraction

from . import digits
from .interval import Bound, Interval, exact
from .place import Node, Place, Unfollowable, Use
from .shapes import Schema, all_of, any_of, either, text, verbatim_text

# Decimals of up to this many significant digits all become different floats, and come back.
_FLOAT_DIGITS = 15
# The ways to share those out, by the most digits before the point. Each makes masks slower.
_FLOAT_WHOLE_DIGITS = (3, 9, 15)
# Pydantic takes a float within 1e-9 of a multiple. Rounding can pass that from about 1e7.
_LARGEST_INEXACT_MULTIPLE = 10**6
# The precision of the `decimal` module, which is also the most digits on either side in a string.
_DECIMAL_DIGITS = 28
_DIGITS = rf"\d{{1,{_DECIMAL_DIGITS}}}"
# A fraction with bounds gets a range of numerators for each of these.
_DENOMINATORS = (*range(1, 17), 20, 25, 32, 50, 64, 100)


def read_int(node: Node, place: Place) -> Schema:
    interval = Interval.of(node, place)
    if place.use is Use.KEY:
        return _strings(interval, [(_DECIMAL_DIGITS, 0)], place)
    schema: Schema = {"type": "integer"}
    if interval.lower:
        name = "exclusiveMinimum" if interval.lower.is_open else "minimum"
        schema[name] = _json_number(interval.lower.value)
    if interval.upper:
        name = "exclusiveMaximum" if interval.upper.is_open else "maximum"
        schema[name] = _json_number(interval.upper.value)
    return schema | ({"multipleOf": interval.step.numerator} if interval.step else {})


def read_float(node: Node, place: Place) -> Schema:
    interval = Interval.of(node, place, lambda bound: exact(float(bound)))
    if step := interval.step:
        is_exact = Fraction(float(step)) == step
        if not is_exact and any(name == "multiple_of" for name, _ in place.checks):
            # Around a union or a validator, Pydantic checks a multiple with no tolerance.
            raise Unfollowable(place, "multiple_of must be given directly to the float")
        largest = Fraction(2**52, step.denominator) if is_exact else _LARGEST_INEXACT_MULTIPLE
        interval = _limited(interval, largest, place)
    if not place.is_distinct:
        return _number(interval)
    write = _strings if place.use is Use.KEY else _numbers
    return write(interval, _float_layouts(), place)


def read_decimal(node: Node, place: Place) -> Schema:
    interval = Interval.of(node, place)
    most_digits = min(place.constraints(node, "max_digits"), default=None)
    most_places = min(place.constraints(node, "decimal_places"), default=None)
    layouts = _decimal_layouts(most_digits, most_places)
    if interval.step:
        places = digits.places_of(interval.step) or 0
        interval = _limited(interval, Fraction(10) ** (_FLOAT_DIGITS - places), place)
    # Pydantic counts a lone 0 as a digit before the point, but not that of 0.0 in a string.
    refuses_zero = (
        most_digits is not None and most_places is not None and most_digits <= most_places
    )

    if place.use is Use.ITEM:
        numbers = _numbers(interval, _overlap(layouts, _float_layouts()), place)
    elif most_digits is None and most_places is None:
        numbers = _number(interval)
    else:
        numbers = _numbers(interval, layouts, place)
    if refuses_zero:
        numbers = all_of(numbers, {"not": {"const": 0}})
    if place.use is Use.ITEM:
        return numbers
    strings = _strings(interval, layouts, place)
    if refuses_zero:
        strings = all_of(strings, {"pattern": r"\."})
    return strings if place.use is Use.KEY else any_of(numbers, strings)


def read_fraction(node: Node, place: Place) -> Schema:
    interval = Interval.of(node, place)
    if interval.is_everything and not place.is_distinct:
        strings = verbatim_text(rf"-?{_DIGITS}(?:/[1-9](?:{_DIGITS})?|\.{_DIGITS})?")
        return any_of(_number(interval), strings)
    interval = _limited(interval, 10**_FLOAT_DIGITS, place)
    if interval.step:
        return {"enum": [str(multiple) for multiple in interval.listed()]}
    if place.is_distinct:
        return any_of(read_int(node, place), verbatim_text(_proper_fractions(interval)))
    decimals = digits.numerals(*interval.in_units(Fraction(1, 10**_FLOAT_DIGITS)), _FLOAT_DIGITS)
    ratios = (
        f"{digits.numerals(*interval.in_units(Fraction(1, it)))}/{it}" for it in _DENOMINATORS
    )
    return any_of(_number(interval), verbatim_text(either([decimals, *ratios])))


def _proper_fractions(interval: Interval) -> str:
    """In their lowest terms. They are listed, since no pattern can tell which terms are lowest."""
    ratios = []
    for denominator in _DENOMINATORS[1:]:
        low, high = interval.in_units(Fraction(1, denominator))
        numerators = range(max(low, 1 - denominator), min(high + 1, denominator))
        ratios += [f"{it}/{denominator}" for it in numerators if math.gcd(it, denominator) == 1]
    return either(ratios)


def read_complex(node: Node, place: Place) -> Schema:
    if place.is_distinct:
        positive = r"(?:[1-9]\d{0,6}(?:\.\d{0,6}[1-9])?|0\.\d{0,6}[1-9])"
        imaginary = f"-?{positive}(?:[+-]{positive})?j"
        if place.use is Use.KEY or place.is_strict(node):
            return verbatim_text(f"{imaginary}|0|-?{positive}")
        # As a number, a real one is seen to equal the same number of another type.
        return any_of(verbatim_text(imaginary), read_float({}, place))
    part = rf"{_DIGITS}(?:\.{_DIGITS})?(?:e[+-]?\d\d?)?"
    strings = verbatim_text(f"-?{part}(?:j|[+-]{part}j)?")
    if place.is_strict(node):
        return strings
    return any_of(_number(Interval().within(10**_FLOAT_DIGITS)), strings)


# A *layout* is the most digits before the point, and the most after it.
_Layout = tuple[int, int]


def _float_layouts() -> list[_Layout]:
    return [(whole, _FLOAT_DIGITS - whole) for whole in _FLOAT_WHOLE_DIGITS]


def _decimal_layouts(most_digits: int | None, most_places: int | None) -> list[_Layout]:
    if most_digits is None:
        return [(_DECIMAL_DIGITS, _DECIMAL_DIGITS if most_places is None else most_places)]
    if most_places is None:
        return [(whole, most_digits - whole) for whole in range(most_digits + 1)]
    return [(max(most_digits - most_places, 0), min(most_places, most_digits))]


def _overlap(these: list[_Layout], those: list[_Layout]) -> list[_Layout]:
    """The layouts that fit both, less those that another holds."""
    both = {(min(a[0], b[0]), min(a[1], b[1])) for a in these for b in those}
    return sorted(
        a for a in both if not any(a != b and a[0] <= b[0] and a[1] <= b[1] for b in both)
    )


def _limited(interval: Interval, magnitude: int | Fraction, place: Place) -> Interval:
    limited = interval.within(magnitude)
    assert limited.lower is not None
    assert limited.upper is not None
    if limited.lower.value > limited.upper.value:
        raise Unfollowable(place, f"it has no value below {float(magnitude):g} in magnitude")
    return limited


def _fitting(
    interval: Interval, layouts: list[_Layout], place: Place
) -> list[tuple[Interval, int]]:
    """The part of `interval` in each layout that holds a number of it, and that layout's places."""
    parts = []
    for whole, places in layouts:
        part = interval.within(10**whole)
        low, high = part.in_units(Fraction(1, 10**places))
        if low <= high:
            parts.append((part, places))
    if not parts:
        raise Unfollowable(place, "no number within its bounds has few enough digits")
    return parts


def _numbers(interval: Interval, layouts: list[_Layout], place: Place) -> Schema:
    parts = _fitting(interval, layouts, place)
    return any_of(*(_number(part.in_steps_of(Fraction(1, 10**places))) for part, places in parts))


def _strings(interval: Interval, layouts: list[_Layout], place: Place) -> Schema:
    parts = _fitting(interval, layouts, place)
    ranges = (
        digits.numerals(*it.in_units(Fraction(1, 10**places)), places) for it, places in parts
    )
    schema = verbatim_text(either(ranges))
    if interval.step:
        widest, _ = parts[-1]
        schema = all_of(
            schema, text(digits.multiples(interval.step) or digits.spellings(widest.listed()))
        )
    if place.is_distinct and any(places for _, places in parts):
        schema = all_of(schema, text(digits.WITHOUT_TRAILING_ZEROS))
    return schema


def _number(interval: Interval) -> Schema:
    """JSON numbers that are in `interval` even after they are rounded to floats."""
    schema: Schema = {"type": "number"}
    for bound, keyword, inwards in (interval.lower, "Minimum", 1), (interval.upper, "Maximum", -1):
        # The engine offers no number so small that it rounds to zero.
        if bound == Bound(Fraction(0), True):
            schema[f"exclusive{keyword}"] = 0
        elif bound and interval.step:
            schema[keyword.lower()] = _nearest_multiple(bound, inwards, interval.step)
        elif bound:
            schema[keyword.lower()] = _json_number(_nearest_float(bound, inwards))
    return schema | ({"multipleOf": _json_number(interval.step)} if interval.step else {})


def _nearest_float(bound: Bound, inwards: int) -> Fraction:
    nearest = float(bound.value)
    margin = (exact(nearest) - bound.value) * inwards
    if margin < 0 or (margin == 0 and bound.is_open):
        nearest = math.nextafter(nearest, inwards * math.inf)
    return exact(nearest)


def _nearest_multiple(bound: Bound, inwards: int, step: Fraction) -> int | float | Decimal:
    """Has fewer digits than the nearest float, which makes it quicker to compile."""
    count = _nearest_float(bound, inwards) / step
    return _json_number(step * (math.ceil(count) if inwards > 0 else math.floor(count)))


def _json_number(number: Fraction) -> int | float | Decimal:
    if number.denominator == 1:
        return number.numerator
    return float(number) if exact(float(number)) == number else _decimal(number)


def _decimal(number: Fraction) -> Decimal:
    places = digits.places_of(number)
    if places is None:
        return Decimal(number.numerator) / number.denominator
    return Decimal(f"{int(number * 10**places)}e-{places}")
