"""Random ranges of numbers against exact fractions."""

import math
import random
import re
from collections.abc import Iterator
from decimal import Context, Decimal, localcontext
from fractions import Fraction

import pytest
from glrmask import Constraint, GlrMaskError, Grammar, Vocab
from support import BYTES, Walker, compile_schema, matches

SEEDS = 400
NUMERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
STEPS = ["1", "2", "3", "7", "10", "25", "1000", "0.5", "0.1", "0.25", "0.003", "1.5", "12.8"]
BOUNDS = {
    "minimum": Fraction.__ge__,
    "maximum": Fraction.__le__,
    "exclusiveMinimum": Fraction.__gt__,
    "exclusiveMaximum": Fraction.__lt__,
}
WALKER = Walker(BYTES, closers=b"")


def random_decimal(rng: random.Random) -> Decimal:
    """Rich in zeros and nines, where digit-wise comparison goes wrong."""
    length = rng.choice([1, 1, 2, 3, 4, 25])
    digits = "".join(rng.choices("0009991123456789", k=length))
    return Decimal(f"{rng.choice('++-')}{digits}e{rng.randint(-length - 2, 2)}")


class Range:
    def __init__(self, rng: random.Random) -> None:
        near = random_decimal(rng)
        values = [rng.choice([near, near + random_decimal(rng), random_decimal(rng)]) for _ in "ab"]
        names = [rng.choice(list(BOUNDS)[side::2]) for side in (0, 1)]
        self.bounds = {
            k: v for k, v in zip(names, sorted(values), strict=True) if rng.random() < 0.7
        }
        self.steps = rng.sample(STEPS, rng.choice([0, 0, 0, 1, 1, 2]))
        self.banned_steps = rng.sample(STEPS, rng.choice([0, 0, 0, 0, 1, 2, 5]))
        self.integer = rng.random() < 0.3

    def schema(self) -> str:
        parts = [f'{{"{name}": {value}}}' for name, value in self.bounds.items()]
        parts += [f'{{"multipleOf": {step}}}' for step in self.steps]
        parts += [f'{{"not": {{"multipleOf": {step}}}}}' for step in self.banned_steps]
        parts += ['{"type": "integer"}' if self.integer else "{}"]
        return f'{{"allOf": [{", ".join(parts)}]}}'

    def __contains__(self, value: Fraction) -> bool:
        return (
            all(BOUNDS[name](value, Fraction(bound)) for name, bound in self.bounds.items())
            and all(value % Fraction(step) == 0 for step in self.steps + ["1"] * self.integer)
            and all(value % Fraction(step) != 0 for step in self.banned_steps)
        )

    def probes(self, rng: random.Random) -> Iterator[Decimal]:
        for centre in [*self.bounds.values(), Decimal(0), random_decimal(rng)]:
            yield from (centre, -centre, centre * 10, centre / 10)
            for place in (0, centre.as_tuple().exponent, -30):
                yield from (centre + sign * Decimal(f"1e{place}") for sign in (-1, 1))
            for step in map(Decimal, self.steps + self.banned_steps):
                yield from ((centre // step + times) * step for times in (-1, 0, 1, 2))


def check(seed: int) -> bool:
    """Whether the seed's range had a number."""
    rng = random.Random(seed)
    numbers, negated = Range(rng), rng.random() < 0.25
    source = f'{{"type": "number", "{"not" if negated else "allOf"}": '
    source += f"{numbers.schema()}}}" if negated else f"[{numbers.schema()}]}}"
    probes = [it.normalize() + 0 for it in numbers.probes(rng)]

    def is_valid(text: str) -> bool:
        return (Fraction(text) in numbers) != negated

    try:
        constraint = compile_schema(source, max_digits=32)
    except GlrMaskError as error:
        if error.kind != "unsatisfiable":
            raise
        assert [it for it in probes if is_valid(str(it))] == [], source
        return False

    has_step = numbers.steps or numbers.banned_steps or numbers.integer
    for probe in probes:
        plain, scientific = f"{probe.normalize():f}", f"{probe.normalize():e}"
        padded = plain + ("0" if "." in plain else ".0")
        for text, is_offered in [
            (plain, True),
            (padded, not has_step),
            (scientific, not has_step and probe != 0),
            (f"{probe * 100:f}e-2", False),
        ]:
            if matches(constraint, text):
                assert is_valid(text), f"accepts {text}: {source}"
            elif is_offered and max(map(len, re.findall("[0-9]+", text))) <= 32:
                assert not is_valid(text), f"rejects {text}: {source}"
    for _ in range(10):
        text = WALKER.walk(constraint, rng).decode()
        assert NUMERAL.fullmatch(text), source
        assert is_valid(text), f"produces {text}: {source}"
    return True


def test_ranges_hold_exactly_their_numbers() -> None:
    with localcontext(Context(prec=200)):
        assert sum(map(check, range(SEEDS))) > 0.7 * SEEDS


@pytest.mark.parametrize("places", [0, 2])
def test_masks_of_exclusive_multiples_hold_exactly_the_prefixes(places: int) -> None:
    """Tokens of several digits are taken in bulk where any digits leave a way to finish."""
    tokens = [".", *(f"{n:0{width}}" for width in (1, 2, 3) for n in range(10**width))]
    vocab = Vocab.from_id_to_bytes({index: it.encode() for index, it in enumerate(tokens)})
    for seed in range(12):
        rng = random.Random(seed)
        steps, end = rng.sample([2, 3, 4, 5, 7, 10, 25, 77, 97], rng.randint(2, 5)), 10**5
        branches = ", ".join(f'{{"multipleOf": {step}e-{places}}}' for step in steps)
        bounds = f'"minimum": 0, "exclusiveMaximum": {end}e-{places}'
        kind = "number" if places else "integer"
        source = f'{{"type": "{kind}", {bounds}, "oneOf": [{branches}]}}'
        valid = (n for n in range(end) if sum(n % step == 0 for step in steps) == 1)
        # A fraction may go on with zeros, further than a walk's tokens reach.
        texts = [f"{n // 100}.{n % 100:02}{'0' * 9}" if places else str(n) for n in valid]
        prefixes = {text[:length] for text in texts for length in range(len(text) + 1)}
        constraint = Constraint.load(Grammar.from_json_schema(source).compile(vocab).save())
        for _ in range(4):
            state, text = constraint.start(), ""
            while len(text) < 6:
                allowed = [index for index, it in enumerate(tokens) if text + it in prefixes]
                assert list(state.mask().nonzero()[0]) == allowed, f"after {text}: {source}"
                if not allowed:
                    break
                token = rng.choice(allowed[: rng.choice([10, 100, 1000])])
                state.commit_token(token)
                text += tokens[token]


@pytest.mark.parametrize("schema", [{}, {"minimum": -1000}, {"multipleOf": 0.5}, {"const": 1}])
@pytest.mark.parametrize("text", ["01", "+1", "1.", ".5", "-", "1e", "1e+", "-01", "1.e1", "NaN"])
def test_only_json_numerals_are_numbers(schema: dict[str, float], text: str) -> None:
    assert not matches(compile_schema(schema), text)


@pytest.mark.parametrize("max_digits", [None, 5, 309, 1000])
@pytest.mark.parametrize("schema", [{}, {"format": "double"}, {"minimum": -1.7976931348623157e308}])
def test_exponents_stop_where_floats_do(schema: dict[str, object], max_digits: int | None) -> None:
    constraint = compile_schema({"type": "number", **schema}, max_digits=max_digits)
    finite = ["1e308", "-1.797E+308", "9.9e307", "1e007", "5e-324"]
    infinite = ["1e579", "-1e309", "1.8e308", "2e308", "18e307", "1.7976931348623159e308"]
    infinite += ["9" * 100 + "e209", "9" * 200 + "e200", "2" + "0" * 308, "1" + "0" * 309]
    assert [it for it in finite + infinite if matches(constraint, it)] == finite


@pytest.mark.parametrize("text", ["0e0", "0.0e-999", "12.5e2", "9" * 64 + "e208", "-10E+05"])
def test_a_number_without_bounds_has_any_mantissa(text: str) -> None:
    assert matches(compile_schema({"type": "number"}), text)
    assert matches(compile_schema({"type": "number"}, max_digits=1000), text)


@pytest.mark.parametrize("schema", [{}, {"type": "integer"}, {"multipleOf": 2}, {"minimum": 1e308}])
def test_many_digits_stop_where_floats_do(schema: dict[str, object]) -> None:
    constraint, largest = compile_schema(schema, max_digits=1000), 17976931348623157 * 10**292
    assert matches(constraint, str(largest))
    assert not matches(constraint, str(largest + 2))
    assert not matches(constraint, str(-2 * largest))


@pytest.mark.parametrize("keyword", ["const", "minimum", "maximum"])
def test_a_schema_may_ask_for_more_than_a_float_holds(keyword: str) -> None:
    assert matches(compile_schema(f'{{"{keyword}": 1e350}}'), str(10**350))


def test_random_numerals_are_offered_only_if_finite() -> None:
    constraint, rng = compile_schema({"type": "number"}), random.Random(0)
    for _ in range(2000):
        width = rng.choice([1, 1, 2, 99, 100])
        whole = rng.randrange(10 ** (width - 1), 10**width)
        text = f"{whole}.{rng.randrange(100)}e{rng.randint(306, 311) - width}"
        is_offered, is_finite = matches(constraint, text), math.isfinite(float(text))
        assert is_offered <= is_finite, text
        assert is_offered == is_finite or width > 1, text
