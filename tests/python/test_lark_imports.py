"""`%import`, and the grammars that ship in the `lark` package."""

import random
import re
from importlib.resources import files

import lark
import pytest
from glrmask import Constraint, GlrMaskError, Grammar, Limits
from support import BYTE_VOCAB, BYTES, Walker, matches

SHIPPED = {
    name: (files(lark) / "grammars" / f"{name}.lark").read_text(encoding="utf-8")
    for name in ["common", "lark", "python", "unicode"]
}
MODULES = {
    "lib.pairs": """
        start: "unused"
        pair: KEY "=" value
        value: list{INT} | "(" pair ")"
        list{item}: item ("," item)*
        KEY: LETTER+
        LETTER: /[a-z]/
        %import common.INT
        %ignore "_"
    """,
    "outer": "%import .lib.pairs.pair\npairs: pair (';' pair)*",
    "loop": "%import back.a\nb: a",
    "back": "%import loop.b\na: b",
    "broken": "fine: 'a'\nwrong: gone",
}


def compiled(source: str, imports: dict[str, str] = MODULES) -> Constraint:
    return Grammar.from_lark(source, imports=imports).compile(BYTE_VOCAB)


def names_in(source: str) -> list[str]:
    return re.findall(r"^[?!]?(\w+)(?:\.\d)? ?:", source, re.MULTILINE)


@pytest.mark.parametrize(
    ("source", "accepted", "rejected"),
    [
        ("start: pair\n%import lib.pairs.pair", "a=(b=1,2)", "a_=1"),
        ("start: p value\nvalue: '!'\n%import lib.pairs.pair -> p", "a=1!", "a=!!"),
        ("start: pairs\n%import outer.pairs\n%ignore ' '", "a = 1; b=2", "a=1;"),
        ("start: INT\n%import common.INT\n%import common (WS, INT)", "1", "a"),
        ("start: KEY\n%import lib.pairs.KEY\n%import lib.pairs.KEY", "a", "1"),
        ("start: list{'a'}\n%import lib.pairs.list", "a,a", "1"),
        ("start: pair\n%import lib.pairs (pair, value)\n%extend value: '?'", "a=(b=?)", "?"),
        ("start: pair\n%import lib.pairs (pair, KEY)\n%override KEY: 'K'", "K=1", "a=1"),
        ("start: KEY LETTER\n%import lib.pairs (KEY, LETTER)\n%override LETTER: '1'", "a1", "11"),
        ("start: 'a' WS 'b' WS_INLINE\n%import unicode (WS, WS_INLINE)", "a\xa0\nb\xa0", "a b\n"),
        ("start: NAME '=' number\n%import python (NAME, number)", "é=0x_f", "a=1__0"),
        ("start: test\n%import python.test\n%ignore ' '", "f(a, *b)[1:] if c else {}", "f(,)"),
    ],
)
def test_an_import_brings_what_it_names_and_hides_the_rest(
    source: str, accepted: str, rejected: str
) -> None:
    constraint = compiled(source)
    assert matches(constraint, accepted)
    assert not matches(constraint, rejected)


def test_a_given_module_takes_the_place_of_a_built_in_one() -> None:
    assert matches(compiled("start: INT\n%import common.INT", {"common": "INT: 'i'"}), "i")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("start: KEY\n%import lib.pairs.pair", "KEY is not defined"),
        ("start: a\n%import lib.a", "no module called lib; no file is read"),
        ("start: a\n%import outer.a", "no definition of a"),
        ("start: b\n%import loop.b", "leads back"),
        ("start: fine\n%import broken.fine", "line 2, column 8: in the module broken: gone is"),
        ("start: pair\npair: 'a'\n%import lib.pairs.pair", "already defined"),
        ("start: suite\n%import python.suite", "_INDENT is used, but is only declared"),
    ],
)
def test_a_bad_import_is_explained(source: str, words: str) -> None:
    with pytest.raises(GlrMaskError, match=words):
        compiled(source)


def test_the_copies_that_imports_make_count_as_memory() -> None:
    modules = {f"m{index}": "%import long.a" for index in range(40)}
    source = "start: a0\n" + "".join(f"%import m{index}.a -> a{index}\n" for index in range(40))
    grammar = Grammar.from_lark(source, imports=modules | {"long": f"a: '{'a' * 500_000}'"})
    with pytest.raises(GlrMaskError, match="call_bytes"):
        grammar.compile(BYTE_VOCAB, limits=Limits(call_bytes=20 << 20))


def test_a_long_chain_of_modules_passes_the_limit_on_nesting() -> None:
    chain = {f"m{index}": f"%import m{index + 1}.a" for index in range(1000)}
    with pytest.raises(GlrMaskError) as caught:
        compiled("start: a\n%import m0.a", chain)
    assert caught.value.kind == "limit"


@pytest.mark.parametrize("name", SHIPPED)
def test_larks_grammar_of_itself_accepts_the_grammars_that_it_ships(name: str) -> None:
    state = compiled(SHIPPED["lark"]).start()
    state.commit_bytes(SHIPPED[name].encode())
    assert state.is_accepting()


def test_larks_python_grammar_needs_only_its_indentation() -> None:
    source = SHIPPED["python"] + "\nstart: file_input\n"
    with pytest.raises(GlrMaskError, match="_INDENT is used, but is only declared"):
        compiled(source)
    constraint = compiled(source + '%override _INDENT: "»"\n%override _DEDENT: "«"')
    assert matches(constraint, "def f(a, *b):\n    »return [0, 'c\\'', 1e3]  # d\n«f(1)\n")
    assert not matches(constraint, "def f(:\n    »pass\n«")


@pytest.mark.parametrize("module", ["common", "unicode", "python"])
def test_each_built_in_definition_matches_what_larks_own_does(module: str) -> None:
    """Walks through either one's masks give texts that the other accepts."""
    walker = Walker(BYTES[9:14] + BYTES[32:127] + ["é".encode(), "\xa0".encode()], b"\n\"')]}/*1")
    rng, blocks = random.Random(1), "\n%import python (_INDENT, _DEDENT)"
    blocks += '\n%override _INDENT: "$"\n%override _DEDENT: "?"'
    for name in set(names_in(SHIPPED[module])) - {"_STRING_INNER", "_STRING_ESC_INNER"}:
        source = f"start: {name}\n%import {module}.{name}" + blocks * (module == "python")
        ours, theirs = (
            Grammar.from_lark(source, imports=imports).compile(walker.vocab)
            for imports in [{}, {module: SHIPPED[module]}]
        )
        for writer, reader in [(ours, theirs), (theirs, ours)] * 2:
            if (text := walker.walk(writer, rng, steps=60)) is not None:
                state = reader.start()
                state.commit_bytes(text)
                assert state.is_accepting(), (name, text)
