"""A node's bounds and step, as exact numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from .place import BOUNDS, Node, Place

RANGE_CHECKS = BOUNDS | {"multiple_of"}

# Where no pattern describes the multiples of a step, this many are listed.
_MOST_LISTED = 1000


class Bound(NamedTuple):
    value: Fraction
    is_open: bool


def exact(number: Any) -> Fraction:
    """A float counts as the decimal that its author wrote."""
    return Fraction(repr(number) if isinstance(number, float) else number)


@dataclass(frozen=True)
class Interval:
    lower: Bound | None = None
    upper: Bound | None = None
    step: Fraction | None = None

    @staticmethod
    def of(node: Node, place: Place, measure: Callable[[Any], Fraction] = exact) -> "Interval":
        interval = Interval()
        for name in ("gt", "ge", "lt", "le"):
            for value in place.constraints(node, name):
                if isinstance(value, float | Decimal) and math.isinf(value):
                    continue
                bound = Bound(measure(value), name in ("gt", "lt"))
                interval = interval.above(bound) if name[0] == "g" else interval.below(bound)
        for value in place.constraints(node, "multiple_of"):
            interval = interval.in_steps_of(abs(measure(value)))
        return interval

    @property
    def is_everything(self) -> bool:
        return self.lower is None and self.upper is None and self.step is None

    def above(self, bound: Bound) -> "Interval":
        return replace(self, lower=max(bound, self.lower or bound))

    def below(self, bound: Bound) -> "Interval":
        tightest = min(bound, self.upper or bound, key=lambda it: (it.value, not it.is_open))
        return replace(self, upper=tightest)

    def within(self, magnitude: int | Fraction) -> "Interval":
        """Less the numbers whose absolute value reaches `magnitude`."""
        limit = Fraction(magnitude)
        return self.above(Bound(-limit, True)).below(Bound(limit, True))

    def in_steps_of(self, step: Fraction) -> "Interval":
        known = self.step or step
        numerator = math.lcm(step.numerator, known.numerator)
        denominator = math.gcd(step.denominator, known.denominator)
        return replace(self, step=Fraction(numerator, denominator))

    def in_units(self, unit: Fraction) -> tuple[int, int]:
        """The least and the most units that fit the bounds, of which there must be two."""
        assert self.lower is not None
        assert self.upper is not None
        low, high = self.lower.value / unit, self.upper.value / unit
        return (
            math.floor(low) + 1 if self.lower.is_open else math.ceil(low),
            math.ceil(high) - 1 if self.upper.is_open else math.floor(high),
        )

    def listed(self) -> list[Fraction]:
        """The multiples of the step that are nearest to zero."""
        assert self.step is not None
        low, high = self.in_units(self.step)
        first = max(low, min(-_MOST_LISTED // 2, high - _MOST_LISTED + 1))
        return [index * self.step for index in range(first, min(high + 1, first + _MOST_LISTED))]
