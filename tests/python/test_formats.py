"""The constructors of the text formats: their options and their errors."""

import re
from pathlib import Path

import pytest
from glrmask import GlrMaskError, Grammar, Vocab
from support import BYTE_VOCAB

VOCAB = Vocab.from_id_to_bytes({0: b"a", 1: b"b", 2: b"ab", 3: b"<eot>"})
DOCS = Path(__file__).parents[2] / "docs" / "formats"


def allowed(grammar: Grammar) -> list[int]:
    return grammar.compile(VOCAB).start().mask().nonzero()[0].tolist()


def test_every_format_gives_the_same_mask() -> None:
    grammars = [
        Grammar.from_glrm('start s nt s = "a" "b"?'),
        Grammar.from_ebnf('s ::= "a" "b"?'),
        Grammar.from_lark('start: "a" "b"?'),
        Grammar.from_gbnf('root ::= "a" "b"?'),
        Grammar.from_regex("ab?"),
        Grammar.from_choices(["a", "ab"]),
    ]
    assert [allowed(grammar) for grammar in grammars] == [[0, 2]] * 6


@pytest.mark.parametrize(("ids", "expected"), [(3, [3]), ([1, 3], [1, 3])])
def test_a_token_name_stands_for_one_id_or_several(
    ids: int | list[int], expected: list[int]
) -> None:
    grammar = Grammar.from_lark("start: <|eot|>", profile="llm", token_names={"eot": ids})
    assert allowed(grammar) == expected


def test_an_error_waits_for_compile_and_has_its_place() -> None:
    grammar = Grammar.from_gbnf('root ::= item\nitem ::= "a" gone')
    with pytest.raises(GlrMaskError, match=r"gone\n +\^\^\^\^$") as caught:
        grammar.compile(VOCAB)
    assert (caught.value.kind, caught.value.line, caught.value.column) == ("invalid_grammar", 2, 14)


@pytest.mark.parametrize("option", ["profile", "lexing"])
def test_an_unknown_lark_option_value_is_refused(option: str) -> None:
    with pytest.raises(ValueError, match=f"{option} must be one of"):
        Grammar.from_lark('start: "a"', **{option: "other"})


def test_one_string_is_not_a_list_of_choices() -> None:
    with pytest.raises(TypeError):
        Grammar.from_choices("ab")


@pytest.mark.parametrize("format", ["glrm", "ebnf", "lark", "gbnf"])
def test_the_examples_in_the_docs_compile_without_warnings(format: str) -> None:
    page = (DOCS / f"{format}.md").read_text(encoding="utf-8")
    examples = re.findall(f"```{format}\n(.*?)```", page, re.DOTALL)
    options = {"profile": "llm", "token_names": {"call": 3}} if format == "lark" else {}
    assert examples
    for example in examples:
        assert (
            getattr(Grammar, f"from_{format}")(example, **options).compile(BYTE_VOCAB).warnings
            == []
        )
