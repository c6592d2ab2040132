"""`lexing="contextual"`, against the LALR parser of the `lark` package."""

import itertools
import logging
import random
from collections.abc import Iterable, Iterator
from importlib.resources import files

import lark
import pytest
from glrmask import Constraint, GlrMaskError, Grammar, PreparedGrammar
from support import BYTE_VOCAB, Walker, accepts, compile_unless_empty

GRAMMARS = {
    "keywords": r"""
        start: statement+
        statement: "if" sum "then" statement "end" | "let" NAME "=" sum ";"
            | "print" sum ("," sum)* ";"
        sum: product | sum ("+" | "-" | "<" | "<=" | "in") product
        product: atom | product ("*" | "**" | "/") atom
        atom: NAME | NUMBER | STRING | "true" | "(" sum ")" | atom "." NAME
        %import common (CNAME, NUMBER, ESCAPED_STRING, WS, CPP_COMMENT)
        NAME: CNAME
        STRING: ESCAPED_STRING
        %ignore WS
        %ignore CPP_COMMENT
    """,
    "keywords-in-any-case": r"""
        start: "select"i column ("," column)* "from"i NAME ["where"i NAME ("=" | "<" | "<>") value]
        column: "*" | NAME ["as"i NAME]
        value: NAME | INT | "null"i
        NAME: /[^\W\d]\w*/
        %import common.INT
        %ignore " "
    """,
    "priorities": r"""
        start: (HEX ":" | WORD "=" | UNIT ";" | LOW "!" | "go" ".")+
        HEX.2: /[0-9a-f][0-9a-f]/
        UNIT.1: "kg" | "g"
        WORD: /[a-z]+/
        LOW.-1: /[a-zA-Z]+/
        %ignore /[ ]+/
    """,
    "lines": r"""
        start: (entry | section | _NL)*
        section: "[" KEY "]" _NL
        entry: KEY "=" (VALUE | "none") _NL
        KEY: /[a-z_]+/
        VALUE: /[^\n]+/
        _NL: /\n+/
        %ignore /[ \t]+/
        %ignore /#[^\n]*/
    """,
    # The state after `item` is shared, so "in" is tried even where only a name can follow.
    "merged-states": r"""
        start: "a" item "in" "." | "b" item NAME "." | "c" pair NAME "." | "d" pair "in" "."
        item: "<" ">"
        pair: "[" "]" | item
        NAME: /[a-z]+/
    """,
    "ordered-alternatives": r"""
        start: (NUMBER | OP | WORD | KEY ":" | ".")+ ";"
        NUMBER: /\d+|\d+\.\d+/
        OP: /<|<=/ | "=" "="?
        KEY.2: /\b(go|e)\b/
        WORD: /[a-z]+(?!:)/
        %ignore " "
    """,
    "common-numbers": r"""
        start: (INT "i" | FLOAT "f" | SIGNED_INT "s" | WORD "." | CNAME "!")+
        %import common (INT, FLOAT, SIGNED_INT, WORD, CNAME, WS_INLINE)
        %ignore WS_INLINE
    """,
}
TERMINALS = [
    *('"a"', '"b"', '"ab"', '"ba"', '"abb"', '"c"', '"cc"', '"A"i', '"ab"i'),
    *(
        "/a+/",
        "/[ab]+/",
        "/[abA]+/",
        "/b[ac]*/",
        "/ab?/",
        "/a+c/",
        "/[bc]/",
        "/c(ab)*/",
        "/[ac]+/i",
    ),
    # The first match that backtracking finds is not always the longest.
    *("/a|ab/", "/b?(bc|c)/", "/a+?b?/", "/a(b|bc)c?/", '"a" "b"? "bc"?', '("c" | "ca"+)'),
    *(
        r"/ab(?!c)/",
        r"/\ba+/",
        r"/[ab]\b/",
        r"/(?<!a)b+/",
    ),
]


class Conflicts(logging.Handler):
    """Lark settles a conflict between a shift and a reduction by itself, and only logs it."""

    def emit(self, record: logging.LogRecord) -> None:
        if "conflict" in record.getMessage().lower():
            raise lark.GrammarError(record.getMessage())


@pytest.fixture(autouse=True)
def refuse_conflicts() -> Iterator[None]:
    handlers, level = lark.logger.handlers, lark.logger.level
    lark.logger.handlers = [Conflicts()]
    lark.logger.setLevel(logging.DEBUG)
    yield
    lark.logger.handlers = handlers
    lark.logger.setLevel(level)


def contextual(source: str) -> Grammar:
    return Grammar.from_lark(source, lexing="contextual")


def lark_accepts(parser: lark.Lark, text: str) -> bool:
    try:
        parser.parse(text)
    except lark.UnexpectedInput:
        return False
    return True


def differences(parser: lark.Lark, constraint: Constraint, texts: Iterable[str]) -> list[str]:
    return [text for text in texts if accepts(constraint, text) != lark_accepts(parser, text)]


def mutant(text: str, pieces: list[str], rng: random.Random) -> str:
    start = rng.randint(0, len(text))
    return text[:start] + rng.choice(["", rng.choice(pieces)]) + text[start + rng.randint(0, 2) :]


@pytest.mark.parametrize("name", GRAMMARS)
def test_generated_texts_and_their_mutants(name: str) -> None:
    source, rng = GRAMMARS[name], random.Random(0)
    parser = lark.Lark(source, parser="lalr", debug=True)
    strings = [it.pattern.value for it in parser.terminals if it.pattern.type == "str"]
    pieces = sorted({*strings, *"".join(strings), *'ab1e0gkA. \n"#é+'})
    walker = Walker([piece.encode() for piece in pieces], closers=b';\n.!:)"')
    # These texts are generated without the lexer, so they break its rules in many ways.
    makers = [contextual(source), Grammar.from_lark(source, lexing="any")]
    ours, loose = (
        [text.decode() for _ in range(150) if (text := walker.walk(it, rng, steps=40))]
        for it in (maker.compile(walker.vocab) for maker in makers)
    )
    assert len(ours) > 20
    assert [text for text in ours if not lark_accepts(parser, text)] == []
    mutants = [mutant(text, pieces, rng) for text in ours for _ in range(10)]
    saved = PreparedGrammar.load(contextual(source).prepare(BYTE_VOCAB).save())
    assert differences(parser, Constraint.load(saved.link().save()), loose + mutants) == []


def test_larks_grammar_of_itself_on_mutants_of_its_lines() -> None:
    source, rng = (files(lark) / "grammars" / "lark.lark").read_text("utf-8"), random.Random(0)
    lines, pieces = source.splitlines(keepends=True), [*'?*+/"i |:.~a_A1\n#{}', "//", "..", "->"]
    texts = [source, *(mutant(rng.choice(lines), pieces, rng) for _ in range(1500))]
    constraint = contextual(source).compile(BYTE_VOCAB)
    assert differences(lark.Lark(source, parser="lalr"), constraint, texts) == []


def random_grammar(rng: random.Random) -> str:
    bodies = rng.sample(TERMINALS, 4)
    atoms = ["T0", "T1", "T2", f"({bodies[3]})", f"({bodies[0]})", "r1", "r2"]

    def alternative() -> str:
        suffixes = ["", "", "", "", "?", "+", "*"]
        return " ".join(rng.choice(atoms) + rng.choice(suffixes) for _ in range(rng.randint(1, 3)))

    lines = [
        f"{name}: " + " | ".join(alternative() for _ in range(rng.randint(1, 3)))
        for name in ["start", "r1", "r2"]
    ]
    priorities = ["", "", "", ".2", ".-1"]
    lines += [f"T{index}{rng.choice(priorities)}: {bodies[index]}" for index in range(3)]
    return "\n".join([*lines, rng.choice(["", "", '%ignore "c"', "%ignore /c+/", "%ignore T2"])])


def check_random_grammars(seeds: range) -> int:
    """Returns how many had no conflict, and matched some text."""
    texts = ["".join(it) for size in range(6) for it in itertools.product("abc", repeat=size)]
    texts += [text.replace("a", "A", 1) for text in texts[:121] if "a" in text]
    walker, judged = Walker([b"a", b"b", b"c", b"A", b"B", b"C", b"ab", b"cca"]), 0
    for seed in seeds:
        rng = random.Random(seed)
        source = random_grammar(rng)
        try:
            parser = lark.Lark(source, parser="lalr", debug=True)
        except lark.GrammarError:
            continue
        constraint = compile_unless_empty(contextual(source), walker.vocab)
        if constraint is None:
            assert [text for text in texts if lark_accepts(parser, text)] == [], source
            continue
        walked = [(walker.walk(constraint, rng, steps=12) or b"").decode() for _ in range(10)]
        assert differences(parser, constraint, texts + walked) == [], source
        judged += 1
    return judged


def test_random_grammars_on_every_short_text() -> None:
    assert check_random_grammars(range(600)) > 60


@pytest.mark.parametrize(
    ("source", "kind"),
    [("start: /a*/", "invalid_grammar"), ('start: "a" @mark(1)', "unsupported")],
)
def test_what_lark_has_no_lexer_for_is_refused(source: str, kind: str) -> None:
    with pytest.raises(GlrMaskError) as caught:
        Grammar.from_lark(source, profile="llm", lexing="contextual").compile(BYTE_VOCAB)
    assert caught.value.kind == kind
