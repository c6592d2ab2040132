"""Text of the kind that a model writes, from which the texts of all cases are cut."""

import re
from random import Random

PROSE = (
    "The library on Station Road will close for 6 weeks from 12 March, while its roof is mended. "
    "Readers can return books at the town hall, or keep them until it opens again! "
    "Our tests show that the new cache cuts the median delay from 48 ms to 31 ms (about 35%), "
    "but it doesn't help when a request misses twice. Should we ship it on Friday? "
    'Dr. Müller, who led the study, said that the café\'s customers were "surprisingly loyal". '
    "Heat the oil in a wide pan, add two chopped onions, and stir for ten minutes; then season. "
    "The invoice for order #4471 comes to $129.50, including tax and next-day delivery. "
    "International organizations have underestimated the responsibilities of their members. "
    "If the build fails, read logs/build_2.txt and look for the first line that says: error. "
    "Snow is likely on higher ground tonight, with a strong north wind and clear skies by morning. "
)
WORDS = sorted(set(re.findall("[a-z]{3,}", PROSE.lower())))


def stretch(random: Random, length: int, characters: str = r"[\s\S]") -> str:
    """Some of the prose, from the start of a word, less what is not in the class `characters`."""
    start = PROSE.index(" ", random.randrange(len(PROSE))) + 1
    kept = "".join(re.findall(characters, PROSE[start:] + PROSE[:start]))
    return (kept * (length // len(kept) + 1))[:length]


def names(random: Random, count: int) -> list[str]:
    """Distinct names, as of keys, tools or categories."""
    found: dict[str, None] = {}
    while len(found) < count:
        found["_".join(random.sample(WORDS, random.choice([1, 2, 2, 3])))] = None
    return list(found)
