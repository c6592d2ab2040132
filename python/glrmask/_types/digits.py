"""Patterns for the numbers in a range, where JSON has them in a string. Ranges are inclusive."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from .shapes import either

# More endings than these make a pattern slow to compile.
_MOST_ENDINGS = 250

WITHOUT_TRAILING_ZEROS = r"-?\d+(?:\.\d*[1-9])?"


@lru_cache(maxsize=1024)
def between(low: str, high: str, *, may_stop: bool = False) -> str:
    """The texts from `low` to `high`, which differ only in digits, as two dates do.

    With `may_stop`, zeros at the end may be left out, as in a fraction. The first digit stays.
    """
    if low.strip("0") == "" and high.strip("9") == "":
        return rf"\d{{{1 if may_stop else len(low)},{len(low)}}}" if low else ""

    def rest(low_rest: str, high_rest: str) -> str:
        pattern = between(low_rest, high_rest, may_stop=may_stop)
        return f"(?:{pattern})?" if may_stop and pattern and not low_rest.strip("0") else pattern

    if low[0] == high[0]:
        return low[0] + rest(low[1:], high[1:])
    least, most = _filled(low[1:], "0"), _filled(low[1:], "9")
    first, last = int(low[0]), int(high[0])
    alternatives = []
    if low[1:] != least:
        alternatives.append(low[0] + rest(low[1:], most))
        first += 1
    if high[1:] != most:
        alternatives.append(high[0] + rest(least, high[1:]))
        last -= 1
    if first <= last:
        alternatives.append(f"[{first}-{last}]{rest(least, most)}")
    return either(alternatives)


def _filled(shape: str, digit: str) -> str:
    return "".join(digit if character.isdigit() else character for character in shape)


def naturals(low: int, high: int) -> str:
    """Whole numbers without a sign or leading zeros."""
    if low > high:
        return either([])
    shortest, longest = len(str(low)), len(str(high))
    if shortest == longest:
        return between(str(low), str(high))
    alternatives = [between(str(low), "9" * shortest)]
    if longest - shortest > 1:
        alternatives.append(rf"[1-9]\d{{{shortest},{longest - 2}}}")
    alternatives.append(between(str(10 ** (longest - 1)), str(high)))
    return either(alternatives)


def magnitudes(low: int, high: int, places: int) -> str:
    """Decimals without a sign, of up to `places` places. The bounds are in units of the last."""
    if places == 0 or low > high:
        return naturals(low, high)
    one = 10**places

    def fraction(least: int, most: int) -> str:
        digits = between(f"{least:0{places}}", f"{most:0{places}}", may_stop=True)
        return rf"\.{digits}" if least else rf"(?:\.{digits})?"

    (first, low_rest), (last, high_rest) = divmod(low, one), divmod(high, one)
    if first == last:
        return f"{first}{fraction(low_rest, high_rest)}"
    alternatives = []
    if low_rest > 0:
        alternatives.append(f"{first}{fraction(low_rest, one - 1)}")
        first += 1
    if high_rest < one - 1:
        alternatives.append(f"{last}{fraction(0, high_rest)}")
        last -= 1
    if first <= last:
        alternatives.append(naturals(first, last) + fraction(0, one - 1))
    return either(alternatives)


def numerals(low: int, high: int, places: int = 0) -> str:
    """`magnitudes` with signs. Zero has none."""
    alternatives = []
    if high >= 0:
        alternatives.append(magnitudes(max(low, 0), high, places))
    if low < 0:
        alternatives.append("-" + magnitudes(max(-high, 1), -low, places))
    return either(alternatives)


def places_of(number: Fraction) -> int | None:
    """The digits after the point that write `number`, or `None` if they never end."""
    most = number.denominator.bit_length()
    return next((count for count in range(most) if 10**count % number.denominator == 0), None)


def multiples(step: Fraction) -> str | None:
    """The multiples of a step such as 0.25 or 5, which their last digits give away, or `None`."""
    whole_digits, places = places_of(Fraction(1, step.numerator)), places_of(step)
    if whole_digits is None or places is None:
        return None
    if step == Fraction(1, 10**places):
        return rf"-?\d+(?:\.\d{{0,{places}}}0*)?"
    count = int(10**whole_digits / step)
    if count > _MOST_ENDINGS:
        return None
    endings = []
    for index in range(count):
        whole, rest = divmod(int(index * step * 10**places), 10**places)
        before = rf"(?:\d*{whole:0{whole_digits}}|{whole})" if whole_digits else r"\d+"
        after = rf"\.{f'{rest:0{places}}'.rstrip('0')}0*" if rest else r"(?:\.0+)?"
        endings.append(before + after)
    return f"-?{either(endings)}"


def spellings(numbers: Iterable[Fraction]) -> str:
    """Each of `numbers`, which are decimals, with any trailing zeros."""
    return either(map(_spelling, numbers))


def _spelling(number: Fraction) -> str:
    places = places_of(number)
    if not places:
        return rf"{number}(?:\.0+)?"
    whole, rest = divmod(int(abs(number) * 10**places), 10**places)
    return rf"{'-' if number < 0 else ''}{whole}\.{rest:0{places}}0*"
