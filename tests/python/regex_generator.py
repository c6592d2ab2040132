"""Random regexes with assertions and back-references, and the texts to try them on."""

import itertools
import random
from dataclasses import dataclass, field

ALPHABET = "ab1 é\n"
SHORT_TEXTS = ["".join(it) for size in range(4) for it in itertools.product(ALPHABET, repeat=size)]
CHARACTERS = [*"aaaabb1 é.", "[ab]", "[^a]", r"\d", r"\D", r"\w", r"\W", r"\s", r"[\S1]", r"\n"]
FEW_TEXTS = ["a|b", "[ab]", "a?", "ab|a", "a|ab", "[a1]{1,2}", "b??", "1| "]
ANCHORS = ["^", "$", r"\b", r"\b", r"\B"]
COUNTS = ["*", "*", "+", "+", "?", "{2}", "{0,2}", "{1,3}", "{2,}", "{1,40}"]


def texts(rng: random.Random) -> list[str]:
    longer = ["".join(rng.choices("aab" + ALPHABET, k=rng.randint(4, 7))) for _ in range(60)]
    return SHORT_TEXTS + longer


@dataclass
class Generator:
    """Makes one regex. For Python a look-behind has one length, and there are atomic groups."""

    rng: random.Random
    for_python: bool
    lazy_share: float = 0.25
    assertion_share: float = 0.3
    groups: int = 0
    closed_groups: list[int] = field(default_factory=list)

    def choice(self, depth: int) -> str:
        return "|".join(self.sequence(depth) for _ in range(self.rng.choice([1, 1, 1, 2])))

    def sequence(self, depth: int) -> str:
        known = len(self.closed_groups)
        parts = [self.part(depth) for _ in range(self.rng.choice([0, 1, 2, 2, 3, 3, 4]))]
        if self.rng.random() < 0.9:
            del self.closed_groups[known:]
        return "".join(parts)

    def part(self, depth: int) -> str:
        rng = self.rng
        if rng.random() < self.assertion_share:
            return self.assertion(depth)
        kind = rng.random()
        if self.closed_groups and kind < 0.5:
            atom = rf"(?:\{rng.choice(self.closed_groups)})"
        elif kind < 0.1:
            self.groups += 1
            self.closed_groups.append(self.groups)
            return f"({rng.choice(FEW_TEXTS)}){rng.choice(['', '', '', '?'])}"
        elif kind < 0.4 and depth > 0:
            is_atomic = self.for_python and rng.random() < 0.25
            atom = f"(?{'>' if is_atomic else ':'}{self.choice(depth - 1)})"
        else:
            atom = rng.choice(CHARACTERS)
            if self.for_python and rng.random() < 0.06:
                return f"{atom}{rng.choice(COUNTS)}+"
        if rng.random() < 0.55:
            return atom
        return atom + rng.choice(COUNTS) + ("?" if rng.random() < self.lazy_share else "")

    def assertion(self, depth: int) -> str:
        rng, kind = self.rng, self.rng.random()
        if kind < 0.35 or depth == 0:
            return rng.choice(ANCHORS)
        if kind < 0.65:
            return f"(?{rng.choice('=!')}{self.choice(depth - 1)})"
        if not self.for_python and rng.random() < 0.5:
            return f"(?<{rng.choice('=!')}{self.choice(depth - 1)})"
        parts = rng.choices(CHARACTERS, k=rng.choice([1, 1, 2]))
        if rng.random() < 0.2:
            look = f"(?{rng.choice(['=', '!', '<=', '<!'])}{rng.choice(CHARACTERS)})"
            parts.insert(rng.randint(0, len(parts)), rng.choice([look, look, look, *ANCHORS]))
        return f"(?<{rng.choice('=!')}{''.join(parts)})"
