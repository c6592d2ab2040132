"""Patterns that people write. Each function is one idiom, with its classes and counts at random."""

from collections.abc import Callable
from random import Random

from prose import WORDS, names
from tree import Chars, Node, Repeat, either, optional, plus, separated, star


def chars(listed: str, usual: int = 6) -> Chars:
    return Chars(listed, listed, usual)


def any_but(excluded: str) -> Chars:
    # A slash would end a regex in Lark.
    return chars(f"[^{excluded}]".replace("/", r"\x2F"), usual=40)


ANY = Chars(r"[\s\S]", r"[^\x00]", 80)
DOT = Chars(".", r"[^\n]", 50)
DIGIT = Chars(r"\d", "[0-9]", 3)
SPACE = Chars(r"\s", r"[ \t\n]", 1)
NOT_SPACE = Chars(r"\S", r"[^ \t\n]", 5)
WORD = Chars(r"\w", "[a-zA-Z0-9_]", 5)
LETTER = Chars(r"\p{L}", "[a-zA-Z]", 5)
LOWER, UPPER = chars("[a-z]"), chars("[A-Z]")

IN_WORDS = [WORD, NOT_SPACE, LETTER, LOWER, chars("[a-zA-Z]"), chars("[a-zA-Z0-9'-]")]
IN_TEXT = [
    *(ANY, DOT, any_but('"'), any_but(r"<>"), any_but(r",\n"), chars("[ -~]", 40)),
    Chars(r"[\w\s]", r"[a-zA-Z0-9_ \t\n]", 40),
    Chars(r"[\p{L}\p{N} .,]", "[a-zA-Z0-9 .,]", 40),
    chars("[a-zA-Z0-9 ,.!?'-]", 40),
]


def bounded(random: Random, body: Node, low: int, high: int) -> Node:
    most = random.randint(low, high)
    return Repeat(body, random.choice([0, 1, 1, most // 4]), most)


def some(random: Random, body: Node, low: int, high: int) -> Node:
    """A repeat that is bounded half of the time."""
    return bounded(random, body, low, high) if random.random() < 0.5 else plus(body)


def free_text(random: Random) -> Node:
    return plus(random.choice(IN_TEXT))


def counted_text(random: Random) -> Node:
    return bounded(random, random.choice(IN_TEXT), 20, 300)


def trimmed_text(random: Random) -> Node:
    return NOT_SPACE, some(random, DOT, 20, 200), NOT_SPACE


def counted_words(random: Random) -> Node:
    word, gap = plus(random.choice(IN_WORDS)), random.choice([" ", plus(SPACE)])
    return word, bounded(random, (gap, word), 3, 60)


def words_with_optional_gaps(random: Random) -> Node:
    gap = random.choice([optional(" "), star(SPACE), optional(chars("[ ,.]"))])
    return some(random, (plus(random.choice(IN_WORDS)), gap), 3, 50)


def words_of_bounded_length(random: Random) -> Node:
    word = Repeat(random.choice(IN_WORDS), 1, random.randint(8, 25))
    return word, some(random, (random.choice([" ", optional(" ")]), word), 3, 20)


def sentences(random: Random) -> Node:
    body = some(random, any_but(".!?"), 40, 150)
    return some(random, (UPPER, body, chars("[.!?]"), optional(" ")), 2, 5)


def lines(random: Random) -> Node:
    bullet = random.choice(["- ", (plus(DIGIT), ". "), optional("* ")])
    end = random.choice(["\n", "\n", optional("\n")])
    return some(random, (bullet, some(random, DOT, 30, 100), end), 2, 6)


def text_with_keywords(random: Random) -> Node:
    text = star(random.choice([ANY, DOT]))
    keywords = [either(*random.sample(WORDS, random.choice([1, 3, 20]))) for _ in range(3)]
    return text, *((keyword, text) for keyword in keywords[: random.randint(1, 3)])


def counted_text_around_a_keyword(random: Random) -> Node:
    return counted_text(random), f" {random.choice(WORDS)} ", counted_text(random)


def text_up_to_a_marker(random: Random) -> Node:
    marker = random.choice(["</think>", "\n\n", "```", "Answer:", "END", "."])
    return some(random, random.choice([ANY, DOT]), 50, 300), marker, optional(label(random))


def labelled_fields(random: Random) -> Node:
    end, text = random.choice(["\n", ", ", "; ", " "]), random.choice(IN_TEXT)
    keys = random.sample(WORDS, random.randint(2, 5))
    return tuple((f"{key.title()}: ", some(random, text, 20, 80), end) for key in keys)


def quoted_string(random: Random) -> Node:
    plain, escape = any_but(r'"\\'), ("\\", chars('["nt]'))
    unrolled = star(plain), star(escape, star(plain))
    return '"', random.choice([unrolled, some(random, either(plain, escape), 20, 200)]), '"'


def table(random: Random) -> Node:
    sign = random.choice(",|;")
    cell = some(random, any_but(rf"{sign}\n"), 10, 30)
    return some(random, (cell, Repeat((sign, cell), 2, random.randint(2, 4)), "\n"), 2, 4)


def address(random: Random) -> Node:
    part = some(random, chars("[a-zA-Z0-9-]"), 20, 63)
    host = plus(part, "."), Repeat(LOWER, 2, 6)
    email = some(random, chars("[a-zA-Z0-9._%+-]"), 20, 64), "@", host
    url = "http", optional("s"), "://", host, optional("/", some(random, NOT_SPACE, 30, 200))
    return random.choice([email, url])


def path(random: Random) -> Node:
    name = some(random, random.choice([any_but("/"), WORD, DOT]), 10, 40)
    return plus("/", name), ".", either("txt", "json", "py")


def identifier(random: Random) -> Node:
    groups = [Repeat(chars("[0-9a-f]"), length, length) for length in (8, 4, 12)]
    base64 = plus(Repeat(chars("[A-Za-z0-9+]"), 4, 4)), optional("==")
    slug = separated(plus(chars("[a-z0-9]")), optional("-"))
    name = LETTER, bounded(random, WORD, 15, 63)
    return random.choice([(groups[0], "-", groups[1], "-", groups[2]), base64, slug, name])


def label(random: Random) -> Node:
    return either(*names(random, random.choice([3, 30, 300])))


def mixture(random: Random, depth: int = 0) -> Node:
    """No idiom at all, to meet what the others miss."""
    if depth == 2 or random.random() < 0.3 * depth:
        run = some(random, random.choice([*IN_TEXT, *IN_WORDS, DIGIT, SPACE]), 3, 40)
        return random.choice([run, run, random.choice(WORDS), random.choice(" ,.:-\n")])
    parts = tuple(mixture(random, depth + 1) for _ in range(random.randint(2, 3)))
    return random.choice([parts, parts, either(*parts), some(random, parts, 2, 5)])


IDIOMS: list[Callable[[Random], Node]] = [
    free_text,
    counted_text,
    trimmed_text,
    counted_words,
    words_with_optional_gaps,
    words_of_bounded_length,
    sentences,
    lines,
    text_with_keywords,
    counted_text_around_a_keyword,
    text_up_to_a_marker,
    labelled_fields,
    quoted_string,
    table,
    address,
    path,
    identifier,
    label,
    mixture,
]
