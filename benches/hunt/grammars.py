"""Grammars that people write. Each starts at `root`, and names in capitals are its terminals."""

from collections.abc import Callable
from random import Random

from patterns import DIGIT, DOT, IN_TEXT, LETTER, SPACE, WORD, any_but, chars, quoted_string, some
from prose import names
from tree import (
    Node,
    Notation,
    Repeat,
    Rule,
    Rules,
    either,
    optional,
    pick,
    plus,
    separated,
    spell,
    star,
)

NAME, NUMBER, STRING, TEXT, WS = map(Rule, ["NAME", "NUMBER", "STRING", "TEXT", "ws"])
ROOT, VALUE, ITEM, EXPR, TERM = map(Rule, ["root", "value", "item", "expr", "term"])


def write(rules: Rules, notation: Notation, random: Random) -> str:
    """The source. Terminals are written as rules over characters some of the time."""
    has_terminals = random.random() < 0.6
    lines = []
    for name, body in rules.items():
        is_regex = name.isupper() and has_terminals and notation == "lark"
        spelled = f"/{spell(body, 'regex')}/" if is_regex else spell(body, notation)
        lines.append(f"{name}: {spelled}" if notation == "lark" else f"{name} ::= {spelled}")
    source = "\n".join(lines) + "\n"
    if not has_terminals or notation == "gbnf":
        for name in filter(str.isupper, rules):
            source = source.replace(name, f"{name.lower()}0")
    if notation == "lark":
        ignored = "%import common.WS\n%ignore WS\n" if random.random() < 0.3 else ""
        source = f"start: root\n{source}{ignored}"
    return source


def _lexemes(random: Random) -> Rules:
    recursive = optional(SPACE, WS)
    return {
        "NAME": (LETTER, some(random, WORD, 10, 30)),
        "NUMBER": (optional("-"), plus(DIGIT), optional(".", plus(DIGIT))),
        "STRING": quoted_string(random),
        "ws": random.choice([star(SPACE), Repeat(SPACE, 0, 4), optional(" "), recursive]),
    }


def json_values(random: Random) -> Rules:
    members = separated((WS, STRING, WS, ":", WS, VALUE, WS), ",")
    items = separated((WS, VALUE, WS), ",")
    value = either(NUMBER, STRING, "true", ("{", WS, members, "}"), ("[", WS, items, "]"))
    return {"root": ("{", members, "}"), "value": value, **_lexemes(random)}


def expressions(random: Random) -> Rules:
    operator = WS, either("+", "-", "*", "==", "<", " and ", " or "), WS
    shapes = [
        separated(TERM, operator),
        either(TERM, (EXPR, operator, TERM)),
        either(TERM, (TERM, operator, EXPR)),
        either(TERM, (EXPR, operator, EXPR)),
    ]
    call = NAME, "(", optional(separated(EXPR, (",", WS))), ")"
    return {
        "root": plus(NAME, WS, "=", WS, EXPR, ";\n"),
        "expr": random.choice(shapes),
        "term": either(NAME, NUMBER, STRING, call, ("(", WS, EXPR, WS, ")")),
        **_lexemes(random),
    }


def queries(random: Random) -> Rules:
    column = either(*names(random, random.choice([10, 200])), NAME), optional(" AS ", NAME)
    test = NAME, WS, either("=", "<", " LIKE "), WS, either(NUMBER, STRING, ("(", ROOT, ")"))
    where = optional(" WHERE ", separated(test, either(" AND ", " OR ")))
    query = (
        "SELECT ",
        separated(ITEM, (",", WS)),
        " FROM ",
        NAME,
        where,
        optional(" LIMIT ", NUMBER),
    )
    return {"root": query, "item": column, **_lexemes(random)}


def markup(random: Random) -> Rules:
    element = "<", NAME, star(" ", NAME, "=", STRING), ">", star(ITEM), "</", NAME, ">"
    text = some(random, any_but("<&"), 30, 100)
    item = either(TEXT, "&amp;", ROOT)
    return {"root": element, "item": item, "TEXT": text, **_lexemes(random)}


def markdown(random: Random) -> Rules:
    span = either(TEXT, ("**", TEXT, "**"), ("`", TEXT, "`"), ("[", TEXT, "](", NAME, ")"))
    block = either(("# ", TEXT, "\n"), plus("- ", plus(TERM), "\n"), (plus(TERM), "\n\n"))
    text = some(random, random.choice([DOT, any_but(r"*`\n")]), 30, 100)
    return {"root": plus(ITEM), "item": block, "term": span, "TEXT": text, **_lexemes(random)}


def lists_by_recursion(random: Random) -> Rules:
    gap = pick(random, " ", ", ", "\n", WS)
    rest = pick(random, (ITEM, gap, VALUE), (VALUE, gap, ITEM))
    item = some(random, random.choice([WORD, *IN_TEXT]), 10, 60)
    value = either(ITEM, rest, rest, rest)
    return {"root": VALUE, "value": value, "item": TEXT, "TEXT": item, **_lexemes(random)}


def counted_rules(random: Random) -> Rules:
    item = either(NAME, NUMBER, STRING, ("(", ROOT, ")")), pick(random, WS, " ")
    return {"root": Repeat(ITEM, 1, random.randint(2, 3)), "item": item, **_lexemes(random)}


def optional_fields(random: Random) -> Rules:
    keys = names(random, random.choice([5, 20]))
    fields = tuple(optional(f"{key}:", WS, VALUE, WS) for key in keys)
    value = either(NAME, NUMBER, STRING)
    return {"root": (fields, "."), "value": value, **_lexemes(random)}


def reasoning_then_answer(random: Random) -> Rules:
    """The text before the marker is spelled out, as notations without a difference need."""
    ways = [("</think"[:length], any_but("</think"[length])) for length in range(1, 7)]
    thought = some(random, either(any_but("<"), *ways), 50, 300)
    answer = either(NUMBER, STRING, plus(chars("[a-zA-Z ,.]", 40)))
    root = "<think>", plus(any_but("<")), TEXT, "</think>", WS, answer
    return {"root": root, "TEXT": thought, **_lexemes(random)}


def around(pattern: Node, random: Random) -> Rules:
    """A pattern alone, or with a little structure."""
    root = pick(random, TEXT, ("Answer: ", TEXT, "\n"), separated(("[", TEXT, "]"), ","))
    return {"root": root, "TEXT": pattern}


IDIOMS: list[Callable[[Random], Rules]] = [
    json_values,
    expressions,
    queries,
    markup,
    markdown,
    lists_by_recursion,
    counted_rules,
    optional_fields,
    reasoning_then_answer,
]
