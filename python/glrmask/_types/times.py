"""`date`, `time` and `datetime`, as RFC 3339 writes them but with an optional offset.

A moment is measured in microseconds: from the first day of year 1, or for a `time` from midnight.
"""

import datetime as dt
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from pydantic import TypeAdapter

from .digits import between
from .interval import Bound, Interval
from .place import BOUNDS, Node, Place, Unfollowable
from .shapes import Schema, all_of, either, text, verbatim_text

_MICROSECOND = dt.timedelta(microseconds=1)
_SECOND = 10**6
_MINUTE = 60 * _SECOND
_DAY = 24 * 60 * _MINUTE
_END_OF_TIME = dt.date.max.toordinal() * _DAY
# A time that must be in the future must still be so when the text is validated.
_FUTURE_MARGIN = dt.timedelta(hours=1)

_YEAR = r"(?:[1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])"
_BY_FOUR = "(?:0[48]|[2468][048]|[13579][26])"
_MONTH_AND_DAY = (
    r"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])"
    "|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
)
DATE = rf"(?:{_YEAR}-{_MONTH_AND_DAY}|(?:\d\d{_BY_FOUR}|{_BY_FOUR}00)-02-29)"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
_ANY_OFFSET = f"(?:Z|[+-]{_CLOCK})"


def read_date(node: Node, place: Place) -> Schema:
    schema = {"type": "string", "format": "date"}
    if node.get("now_op"):
        place = place.checking(("lt" if node["now_op"] == "past" else "gt", _now(node).date()))
    days = Interval.of(node, place, lambda it: Fraction(_parsed(it, dt.date).toordinal() - 1))
    if days.is_everything:
        return schema
    first, last = _before(days, _END_OF_TIME // _DAY).in_units(Fraction(1))
    if first > last:
        raise Unfollowable(place, "no date is within its bounds")
    ends = (dt.date.fromordinal(day + 1).isoformat() for day in (first, last))
    return all_of(schema, text(between(*ends)))


def read_time(node: Node, place: Place) -> Schema:
    return _moments(node, place, dt.time)


def read_datetime(node: Node, place: Place) -> Schema:
    if node.get("now_op") == "past":
        node = {**node, "now": ("lt", _now(node))}
    elif node.get("now_op") == "future":
        node = {**node, "now": ("gt", _now(node) + _FUTURE_MARGIN)}
    return _moments(node, place, dt.datetime)


def _now(node: Node) -> dt.datetime:
    seconds = node.get("now_utc_offset")
    zone = None if seconds is None else dt.timezone(dt.timedelta(seconds=seconds))
    return dt.datetime.now(dt.UTC).astimezone(zone)


def _parsed(bound: Any, kind: type) -> Any:
    """Pydantic lets a bound be anything that the type itself accepts."""
    return bound if isinstance(bound, kind) else TypeAdapter(kind).validate_python(bound)


def _moments(node: Node, place: Place, kind: type) -> Schema:
    zone = node.get("tz_constraint")
    # Python, which applies the checks, cannot compare a naive moment with an aware one.
    for name, bound in place.checks:
        if name in BOUNDS and isinstance(bound, dt.time | dt.datetime) and zone is None:
            zone = "naive" if bound.utcoffset() is None else "aware"
    if "now" in node:
        place = place.checking(node["now"])
    bounds = [_parsed(it, kind) for name in sorted(BOUNDS) for it in place.constraints(node, name)]

    if place.is_distinct:
        separator, seconds = "T", r":[0-5]\d(?:\.\d{0,5}[1-9])?"
    else:
        places = 6 if node.get("microseconds_precision") == "error" else 9
        separator, seconds = "[T ]", rf"(?::[0-5]\d(?:\.\d{{1,{places}}})?)?"
    day = DATE + separator if kind is dt.datetime else ""
    schema = verbatim_text(day + _CLOCK + seconds + _offsets(zone, place))
    if not bounds:
        return schema
    ranges = list(_ranges(node, place, kind, bounds, zone))
    if not ranges:
        raise Unfollowable(place, "no whole second is within its bounds")
    return all_of(schema, text(either(ranges)))


def _offsets(zone: str | int | None, place: Place) -> str:
    """`zone` is `"naive"`, `"aware"`, the seconds of the one offset allowed, or `None` for any."""
    if zone == "naive":
        return ""
    if isinstance(zone, int) and (zone or not place.is_distinct):
        return _offset(zone * _SECOND)
    # One instant has a spelling in every zone.
    offsets = "Z" if place.is_distinct else _ANY_OFFSET
    return f"{offsets}?" if zone is None else offsets


def _offset(microseconds: int) -> str:
    if microseconds == 0:
        return r"(?:Z|\+00:00)"
    hours, minutes = divmod(abs(microseconds) // _MINUTE, 60)
    return f"[{'+' if microseconds > 0 else '-'}]{hours:02}:{minutes:02}"


def _ranges(
    node: Node, place: Place, kind: type, bounds: list[Any], zone: str | int | None
) -> Iterator[str]:
    """Patterns for the moments within the bounds, given that their syntax is right.

    Pydantic compares instants if both sides have an offset, and otherwise what their clocks show.
    """

    def clocks(offset: int | None) -> Interval:
        """What a clock at `offset` shows within the bounds."""
        return Interval.of(node, place, lambda bound: _clock(_parsed(bound, kind), offset))

    end, write = (_END_OF_TIME, _write_datetime) if kind is dt.datetime else (_DAY, _write_time)
    offsets = {it.utcoffset() // _MICROSECOND for it in bounds if it.utcoffset() is not None}
    if not offsets:
        yield from (f"{it}(?:Z|[+-].*)?" for it in _spans(_before(clocks(None), end), write))
        return
    yield from _spans(_before(clocks(None), end), write)
    for offset in sorted(offsets | {zone * _SECOND if isinstance(zone, int) else 0}):
        if offset % _MINUTE == 0:
            yield from (it + _offset(offset) for it in _spans(_before(clocks(offset), end), write))
    # A day from the bounds, the offset makes no difference.
    inland = Interval(clocks(_DAY).lower, clocks(-_DAY).upper)
    yield from (f"{it}[+-].*" for it in _spans(_before(inland, end), write))


def _clock(moment: dt.time | dt.datetime, offset: int | None) -> Fraction:
    days = moment.toordinal() - 1 if isinstance(moment, dt.datetime) else 0
    minutes = moment.hour * 60 + moment.minute
    shown = days * _DAY + minutes * _MINUTE + moment.second * _SECOND + moment.microsecond
    own = moment.utcoffset()
    return Fraction(
        shown if own is None or offset is None else shown - own // _MICROSECOND + offset
    )


def _before(interval: Interval, end: int) -> Interval:
    return interval.above(Bound(Fraction(0), False)).below(Bound(Fraction(end), True))


def _spans(interval: Interval, write: Callable[[int], str]) -> Iterator[str]:
    """The clock readings in `interval`, to the second and to the minute."""

    def span(first: int, last: int, width: int | None = None) -> str:
        return between(write(first)[:width], write(last)[:width]).replace("T", "[T ]")

    first, last = interval.in_units(Fraction(_SECOND))
    if first < last:
        yield span(first * _SECOND, (last - 1) * _SECOND) + r"(?:\.\d+)?"
    if first <= last:
        yield span(last * _SECOND, last * _SECOND) + r"(?:\.0+)?"
    first, last = interval.in_units(Fraction(_MINUTE))
    if first <= last:
        yield span(first * _MINUTE, last * _MINUTE, -len(":00"))


def _write_datetime(microseconds: int) -> str:
    return (dt.datetime.min + microseconds * _MICROSECOND).isoformat()


def _write_time(microseconds: int) -> str:
    return (dt.datetime.min + microseconds * _MICROSECOND).time().isoformat()
