"""No mask leads where the text cannot be finished. The core tests random grammars."""

import itertools
import json
import pickle
import random
from pathlib import Path
from typing import Any

import pytest
from glrmask import Constraint, GlrMaskError, Grammar, Limits, PreparedGrammar, Vocab
from support import BYTE_VOCAB, BYTES, Walker, compile_unless_empty, matches

FILE = Path(__file__).parents[1] / "cases" / "dead-ends.jsonl"
CASES = [pytest.param(it, id=it["id"]) for it in map(json.loads, FILE.read_bytes().splitlines())]


def lark(source: str, **options: Any) -> Grammar:
    return Grammar.from_lark(source, profile="llm", **options)


def accepted(grammar: Grammar, *texts: str) -> list[str]:
    constraint = grammar.compile(BYTE_VOCAB)
    return [text for text in texts if matches(constraint, text)]


def next_bytes(grammar: Grammar, text: str) -> bytes:
    state = grammar.compile(BYTE_VOCAB).start()
    state.commit_bytes(text.encode())
    return bytes(state.mask().nonzero()[0].tolist())


def refusal(grammar: Grammar) -> GlrMaskError:
    with pytest.raises(GlrMaskError) as caught:
        grammar.compile(BYTE_VOCAB)
    return caught.value


@pytest.mark.parametrize("lexing", ["auto", "longest", "any"])
@pytest.mark.parametrize("case", CASES)
def test_no_walk_meets_an_empty_mask(case: dict[str, Any], lexing: str) -> None:
    pieces = [text.encode()[at : at + 3] for text in case["accept"] for at in range(len(text))]
    walker, rng = Walker(BYTES, hints=sorted(set(pieces))), random.Random(0)
    grammar = getattr(Grammar, f"from_{case['format']}")(case["source"], lexing=lexing)
    constraint = compile_unless_empty(grammar, walker.vocab)
    if constraint is None:
        assert lexing == "longest"
        return
    for _ in range(20):
        walker.walk(constraint, rng, steps=40)


def test_longest_match_offers_only_what_can_be_finished() -> None:
    trap = 'start: "OK" | "ERROR(" /[ -~]+/ ")"'
    assert next_bytes(lark(trap, lexing="longest"), "") == b"O"
    # Only a number that is as long as it can be leaves the zero alone.
    assert next_bytes(lark('start: /[12]{1,3}/ "1"', lexing="longest"), "22") == b"12"
    assert accepted(lark('start: /[12]{1,3}/ "1"'), "21", "221", "2221") == ["2221"]
    # A space would be lengthened by the line break.
    assert next_bytes(lark('start: "stop" "\\n"\n%ignore /[ \\n]+/'), "stop") == b"\n"


def test_auto_yields_only_where_there_is_no_way_through() -> None:
    names = "start: NAME NAME\nNAME: /[a-z]+/\n"
    assert accepted(lark(names), "a", "ab") == ["ab"]
    assert accepted(lark(names + '%ignore " "'), "ab", "a b") == ["a b"]
    either = 'start: /[ab]+/ ("a" "1" | /[a!]/ "2")'
    assert accepted(lark(either), "ba1", "ba2", "b!2") == ["ba1", "b!2"]


def test_a_large_count_is_not_written_out() -> None:
    rounds = lark('start: ("<" /[a-z>]+/ ">")~2..1000000')
    assert accepted(rounds, "<a>", "<a><b>>", "<a>" * 40) == ["<a><b>>", "<a>" * 40]
    assert accepted(lark('start: /[a-z]{1,1000000}/ "!"'), "abc!") == ["abc!"]


def test_a_loop_around_a_count_may_have_to_run_into_it() -> None:
    lines = lark(r'start: TEXT "\n"' "\n" r"TEXT: /(\d+\. .{0,74}\n?)+/")
    assert accepted(lines, "1. a\n", "1. a\n\n", "1. a\n2. b\n\n") == ["1. a\n\n", "1. a\n2. b\n\n"]

    paths = lark(r'start: ("[" PATH "]")+' "\n" r"PATH: /(\/[^\n]{0,40})+\.(txt|json|py)/")
    # A path takes the next one with it, unless that is too far away.
    texts = [
        "[/a.py]",
        "[/a.py][/b.py]",
        f"[/{'a' * 40}.py][/b.txt]",
        f"[/{'a' * 41}.py]",
        "[/a.py]]",
    ]
    assert accepted(paths, *texts) == texts[:3]


def test_a_terminal_whose_counts_overlap_is_not_cut_up() -> None:
    grammar = lark('start: T " for " /[0-9]+/\n' r"T: /(\d+\. [\w \]]{0,12})+/")
    assert b"r" in next_bytes(grammar, "1. for 1")
    assert accepted(grammar, "1. a for 1", "1. abcdefghijkl for 1") == ["1. abcdefghijkl for 1"]


def test_neighbours_are_found_across_the_edges_of_children() -> None:
    parent, child = lark('start: "<" @body ">"'), lark("start: /.+/")
    parent.bind("body", child)
    assert accepted(parent, "<a>b>", "<>") == ["<a>b>"]
    call = lark('start: /(?s).+/ %json {"type": "object"}')
    assert accepted(call, 'see {"a": 1}', "see") == ['see {"a": 1}']
    # What a terminal could still grow into may stay undecided all through a JSON value.
    tagged = lark('start: /(?s).*<t>/ %json {"type": "object"}', lexing="longest")
    assert accepted(tagged, '<t>{"a": 1}', '<t>{"a": "<t>"}') == ['<t>{"a": 1}']


@pytest.mark.parametrize("after", [["\n"], [" ", "."]])
def test_ignored_text_leaves_a_way_to_the_text_of_a_tag(after: list[str]) -> None:
    child = {"type": "grammar", "syntax": "lark", "grammar": 'start: "go"\n%ignore /[ \\n]+/'}
    parts = [child, *({"type": "const_string", "value": it} for it in after)]
    tag = {"type": "structural_tag", "format": {"type": "sequence", "elements": parts}}
    assert next_bytes(Grammar.from_structural_tag(tag), "go") == after[0].encode()


def test_the_priority_of_a_lazy_terminal_leaves_auto_as_it_is() -> None:
    rest = '\nNAME: /[a-z!]+/\nbang[lazy]: /[a-z]*!/\n%ignore " "'
    names = lark("start: (NAME | bang) NAME" + rest)
    assert accepted(names, "a b", "ab", "a!b") == ["a b", "a!b"]
    assert accepted(lark('start: bang | NAME "s."' + rest), "cats.", "cat s.") == ["cat s."]
    assert accepted(lark('start: bang | /[a-z!.]+/ "."' + rest.split("%")[0]), "a.", "a!.") == [
        "a."
    ]


def test_a_part_is_settled_anew_in_each_whole() -> None:
    part = lark('start: /a+/ | "b"', lexing="longest")
    saved = PreparedGrammar.load(part.prepare(BYTE_VOCAB).save())
    for tail, first in [("a", b"b"), ("!", b"ab")]:
        whole = lark(f'start: @part "{tail}"').prepare(BYTE_VOCAB)
        whole.bind("part", saved)
        for constraint in [whole.link(), Constraint.load(whole.link().save())]:
            assert bytes(constraint.start().mask().nonzero()[0].tolist()) == first


@pytest.mark.parametrize(
    ("grammar", "place", "cause"),
    [
        (lark('start: "(" BODY ")"\nBODY: /[a-z)]+/', lexing="longest"), (1, 12), "BODY takes"),
        (Grammar.from_ebnf('s ::= N "0"\nN ::= [0-9]+', lexing="longest"), (1, 7), "N takes"),
        (Grammar.from_glrm("start s nt s = A A t A = /a+/"), (1, 16), "A takes"),
        (Grammar.from_glrm('start s nt s = "x" A t A = /p/ & /q/'), (1, 20), "A matches nothing"),
        (Grammar.from_gbnf('root ::= "a" list\nlist ::= "b" list'), (2, 14), "list has no alt"),
        (Grammar.from_choices([]), (None, None), "there are no choices"),
    ],
)
def test_an_empty_language_is_refused_with_its_cause(
    grammar: Grammar, place: tuple[int, int], cause: str
) -> None:
    error = refusal(grammar)
    assert (error.kind, (error.line, error.column)) == ("unsatisfiable", place)
    assert cause in str(error)
    with pytest.raises(GlrMaskError, match=cause):
        grammar.check()


def test_an_empty_child_is_refused_only_if_it_is_needed() -> None:
    optional, needed = lark('start: "a" @child?'), lark('start: "a" @child')
    for parent in [optional, needed]:
        parent.bind("child", Grammar.from_choices([]))
    assert accepted(optional, "a") == ["a"]
    assert "in the grammar bound to child: no text matches" in str(refusal(needed))


def test_ebnf_keeps_its_lexing() -> None:
    source = 's ::= N "0" | "x"\nN ::= [0-9]+'
    for lexing, texts in [("auto", ["10"]), ("any", ["10"]), ("longest", [])]:
        grammar = pickle.loads(pickle.dumps(Grammar.from_ebnf(source, lexing=lexing)))
        assert accepted(grammar, "10") == texts
        assert matches(Constraint.from_ebnf(source, BYTE_VOCAB, lexing=lexing), "10") == bool(texts)
    assert refusal(Grammar.from_ebnf(source, lexing="contextual")).kind == "invalid_argument"


@pytest.mark.parametrize(
    "rules",
    [
        'start: TEXT+ "\\n"',
        'start: (TEXT | "**" TEXT "**")* "\\n"',
        'start: line+\nline: "- " part+ "\\n" | part+ "\\n"\npart: TEXT | "*" TEXT "*"',
        'start: TEXT+ "\\n"\n%ignore " "',
        'start: texts "\\n"\ntexts: TEXT texts | TEXT',
    ],
)
def test_a_repeated_run_does_not_split_tokens(rules: str) -> None:
    # Each way to split one of the long tokens would be a suffix of its own.
    long = [b" " * length + b"\n" for length in range(1, 120)]
    vocab = Vocab.from_id_to_bytes(dict(enumerate([*(bytes([it]) for it in range(256)), *long])))
    grammar = lark(rules + "\nTEXT: /[^*\\n]+/")
    state = grammar.compile(vocab, limits=Limits(step_work=1_000_000)).start()
    for byte in b"a b":
        state.commit_token(byte)
        assert state.mask()[256:].all()


@pytest.mark.parametrize("lexing", ["auto", "any"])
@pytest.mark.parametrize(
    "rules",
    [
        'start: (TEXT | "**" TEXT "**" | "_" TEXT "_" | "[" TEXT "](" TEXT ")")+ "\\n"',
        'start: part+ "\\n"\npart: TEXT | "**" part+ "**" | "_" part+ "_"',
        'start: (TEXT " " | TEXT "*")* TEXT "\\n"',
    ],
)
def test_a_loop_of_texts_that_hold_its_signs_is_cheap(rules: str, lexing: str) -> None:
    long = [b"a" + sign * length + b"\n" for sign in (b" ", b"*", b"_") for length in range(2, 80)]
    vocab = Vocab.from_id_to_bytes(dict(enumerate([*(bytes([it]) for it in range(256)), *long])))
    grammar = Grammar.from_lark(rules + "\nTEXT: /[^\\n]+/", lexing=lexing)
    state = grammar.compile(vocab).start()
    for byte in b"a *b":
        state.commit_token(byte)
        assert state.mask()[256:].all()


@pytest.mark.parametrize(
    "rules", ["start: TEXT TEXT", "start: a a\na: TEXT", "start: TEXT~2..40", "start: TEXT TEXT+"]
)
def test_runs_that_are_counted_may_still_end_anywhere(rules: str) -> None:
    assert accepted(lark(rules + "\nTEXT: /[a-z]+/"), "a", "ab", "abc") == ["ab", "abc"]


def test_a_text_without_some_words_can_end_in_the_middle_of_one() -> None:
    # So many tokens are scanned in two parts, by whether they can go on with a word.
    words = [bytes(it) for it in itertools.product(b"acrt, xyz", repeat=4)]
    vocab = Vocab.from_id_to_bytes(dict(enumerate([*(bytes([it]) for it in range(256)), *words])))
    source = 'start: W "," W\nW: /[a-z ]+/ & ~/.*(cat|art).*/'
    state = Grammar.from_lark(source, profile="llm").compile(vocab).start()
    for byte in b"xca":
        state.commit_token(byte)
        allowed = [state.validate_tokens([token]) == 1 for token in range(len(vocab))]
        assert allowed[ord(",")]
        assert state.mask().tolist() == allowed
