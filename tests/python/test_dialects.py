"""Grammars written for llguidance, XGrammar and llama.cpp: what they match, and what is refused."""

import json
from typing import Any

import pytest
from glrmask import Constraint, GlrMaskError, Grammar, Vocab
from glrmask._hosts.requests import GrammarReader
from support import BYTE_VOCAB, BYTES, matches

pytestmark = pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")

THINK, END_THINK, CALL, END = 256, 257, 258, 259
# `<think>` and `</think>` are text, as the added tokens of many models are.
VOCAB = Vocab.from_id_to_bytes(
    dict(enumerate([*BYTES, b"<think>", b"</think>"])),
    special_tokens={"<|call|>": CALL, "<end>": END},
    end_tokens=[END],
)

H = "\nh[lazy]: /[a-z]*b/\nW: /[a-z]+/"
CALLS = '\ncall: opener "=" /[0-9]/ ">"\nopener[lazy]: TEXT "<f"\nTEXT: /(?s:.*)/'


def grammar(source: str) -> Grammar:
    is_gbnf = source.startswith("root")
    return Grammar.from_gbnf(source) if is_gbnf else Grammar.from_lark(source, profile="llm")


def listed(*entries: dict[str, Any], **fields: Any) -> str:
    return json.dumps({"grammars": entries, **fields})


def guided(**options: Any) -> str:
    return "start: %json " + json.dumps({"type": "object", "x-guidance": options})


def follows(constraint: Constraint, *pieces: int | str) -> bool:
    """Whether the masks lead through these tokens, and through each byte of these texts."""
    state = constraint.start()
    for piece in pieces:
        for token in piece.encode() if isinstance(piece, str) else [piece]:
            if not state.mask()[token]:
                assert not state.clone().try_commit_tokens([token])
                return False
            state.commit_token(token)
    return state.is_accepting()


# Each has a source, the texts that it accepts, and those that it rejects.
LANGUAGES = {
    "priority over a regex": ('start: h "!" | W' + H, ["ab!", "ac"], ["abc", "ab"]),
    "priority over a string": ('start: h "!" | "ab" "?"' + H, ["ab!"], ["ab?"]),
    "a shorter lexeme stands": ('start: h "!" | "a" "b" "?"' + H, ["ab!", "ab?"], ["b?"]),
    "only from the same start": ('start: "x" h "!" | W' + H, ["xabc", "xab!"], ["ab!"]),
    "across alternatives": ('start: "1" h "!" | "1" W | "2" W' + H, ["1ac", "2abc"], ["1abc"]),
    "across overlapping terminals": ('start: /[12]/ h "!" | "1" W' + H, ["1ac", "2b!"], ["1abc"]),
    "in the first round of a loop": ('start: (W "1")* | W "1" h' + H, ["a1a1ab1"], ["a1ab1"]),
    "a rule in two contexts": (
        'start: "1" (h "!" | word) | "2" word\nword: W' + H,
        ["1ac", "2abc"],
        ["1abc"],
    ),
    "after an optional lazy terminal": ("start: h? W" + H, ["babc", "ac"], ["ab"]),
    "at the head of a recursive rule": (
        'start: h "!" | sum\nsum: sum "+" sum | "(" sum ")" | W' + H,
        ["(abc)", "a+abc"],
        ["abc", "abc+a"],
    ),
    "inside a recursive rule": (
        'start: item\nitem: "[" item ("," item)* "]" | h "!" | W' + H,
        ["[[ac],b!]"],
        ["[[abc]]", "[a,ab]"],
    ),
    "a trigger for each of many tools": (
        f"start: ({' | '.join(f'h{n} /[{n % 10}]/ _END' for n in range(200))})* TEXT\n_END: ';'"
        + "".join(f'\nh{n}[lazy]: TEXT "<f{n}>"' for n in range(200))
        + CALLS,
        ["a<f12>2;<f<f199>9;<f200>"],
        ["<f12>3;", "<f1> <f2>2;"],
    ),
    "free text and calls in one loop": (
        "start: (TEXT | call)*" + CALLS,
        ["", "a<f=1>b<f=2>c<"],
        ["a<f=x>", "<f=1><f", "a<f=<f=1>"],
    ),
    "free text and many tools in one loop": (
        f"start: (TEXT | {' | '.join(f'h{n} /[0-9]/' for n in range(100))})*\n%ignore ' '"
        + "".join(f'\nh{n}[lazy]: TEXT "<f{n}>"' for n in range(100))
        + CALLS,
        ["a<f12>2<f<f99> 9<f100>"],
        ["<f12>x", "<f1><f2>2"],
    ),
    "such a loop before a closer": (
        'start: (TEXT | call)* "."' + CALLS,
        ["a<f=1>b<.", "."],
        ["a<f=x>.", "a<f=1>"],
    ),
    "characters and calls in one loop": (
        'start: (call | "<" | /[^<]/)*' + CALLS,
        ["a<f=1>b", "<<f=1><é"],
        ["a<f=x>", "<f"],
    ),
    "a trigger is not left to what follows": (
        "start: call* TEXT /[a-z=>]*/" + CALLS,
        ["a<f=1>b<c"],
        ["a<f=x>"],
    ),
    "left recursion": (
        "start: calls TEXT\ncalls: calls call |" + CALLS,
        ["a<f=1>b<f=2>c"],
        ["<f=1><f=x>", "<f"],
    ),
    "right recursion": ("start: call start | TEXT" + CALLS, ["<f=1>a<f=2>"], ["<f=1><f=x>"]),
    "until a count is full": ("start: call{,2} TEXT" + CALLS, ["<f=1><f=2><f=x"], ["<f=1><f=x"]),
    "until a long count is full": (
        "start: call{1,500} TEXT" + CALLS,
        ["<f=1>" * 500 + "<f=x"],
        ["<f=1>" * 499 + "<f=x"],
    ),
    "a lazy match is not empty": ('start: d "!"\nd[lazy]: /[0-9]*/', ["1!"], ["!", "12!"]),
    "over a child grammar": (
        'start: h "!" | %lark {\nstart: /[a-z]+/ ":" /[a-z]+/\n}' + H,
        ["a:abc"],
        ["abc:a"],
    ),
    "from a child grammar": (
        'start: W | %lark {\nstart: g "!"\ng[lazy]: /a*b/\n}\nW: /[a-z]+/',
        ["ab!", "cb"],
        ["abc"],
    ),
    "over a JSON value's first lexeme": (
        'start: quote "!" | %json {}\nquote[lazy]: /"a+:/',
        ['"a:!', '"b:"', '["a:"]', '{"a:": 1}', "1"],
        ['"a:"'],
    ),
    "after one of two JSON values": (
        'start: (opener (%json {"type": "array"} | %json {"maxItems": 1, "type": "array"}))* TEXT'
        + CALLS,
        ["a<f[1, 2]b<f[]"],
        ["<f[]<f{}"],
    ),
    "over ignored text": (
        'start: "1" (h | "!") | "2" "!"\nh[lazy]: "#a"\n%ignore /#[a-z]*;/',
        ["1#b;!", "2#a;!", "1#a"],
        ["1#a;!"],
    ),
    "beside rules over characters": (
        'start: call* TEXT\ncall: opener "\'" /[^\']/* "\'"\nopener[lazy]: TEXT "<f"\nTEXT: /.*/',
        ["<f'<f'x"],
        ["<f'a'<fx"],
    ),
    "a lazy quantifier has no priority": ('start: /[a-z]*?b/ "!" | W' + H, ["abc", "ab!"], []),
    "the first match of the whole": ('start: f\nf[suffix=";"]: /.{2,4}/', [";;;"], [";", ";;;;"]),
    "an empty suffix": ('start: f "!"\nf[suffix=""]: /a+/', ["aa!"], ["!"]),
    "an empty stop": ('start: f\nf[stop=""]: /a+/', ["aa"], [""]),
    "a suffix is never shared": ('start: f ","\nf[suffix=","]: /a/', ["a,,"], ["a,"]),
    "a stop starts a string": ('start: f (",x" | ",y")\nf[stop=","]: /a*/', ["a,x", ",y"], [",,x"]),
    "a stop starts a regex": ('start: f /,[0-9]/\nf[stop=","]: /a/', ["a,1"], ["a,,1"]),
    "a long stop": ('start: f "</é>"\nf[stop="</é>"]: /.*/', ["a</é>"], ["a</é></é>"]),
    "a stop starts JSON": (
        'start: f %json {"type": "array"}\nf[stop="["]: /a/',
        ["a[1]"],
        ["a[[]"],
    ),
    "a stop is one choice": ('start: f ("," | ";")\nf[stop=","]: /a/', ["a,,", "a,;"], ["a,"]),
    "a stop before ignored text": ('start: f ","\nf[stop=","]: /a/\n%ignore " "', ["a,,"], ["a,"]),
    "a stop in two contexts": (
        'start: f "," f "!"\nf[stop=","]: /a/',
        ["a,a,!"],
        ["a,,a,!", "a,a!"],
    ),
    "a stop or the end": ('start: f ("," f)*\nf[stop=","]: /a/', ["a,", "a,a,"], ["a,,a,"]),
    "temperature makes one terminal": (
        'start: t\nt[temperature=1e-1]: "a" "b"\n%ignore " "',
        [" ab "],
        ["a b"],
    ),
    "negation": ('start: "!" ~/a*/', ["!b", "!aé"], ["!", "!aa", b"!\xff"]),
    "negation takes one atom": (
        'start: A\nA: /[ab]{2}/ & ~/b.*|.?/+ | "x"~2',
        ["ab", "xx"],
        ["ba"],
    ),
    "substrings of characters": (
        'start: %regex {"substring_chars": "aéb"} "."',
        ["éb.", "."],
        ["ab."],
    ),
    "a long text's substrings": (
        "start: %regex " + json.dumps({"substring_words": " ".join(map(str, range(2000)))}),
        ["998 999 1000 ", "1999"],
        ["998 1000", "99 1000"],
    ),
    "grammars within grammars": (
        'start: %lark { start: "a" %lark {\n start: "b" "c"\n %ignore "_"\n } }\n%ignore " "',
        [" ab_c "],
        ["a bc", "ab c"],
    ),
    "options merge": (
        '%llguidance {"ignore_once": true}\n%llguidance {"allow_initial_skip": true}\n'
        'start: /[a-z]/+\n%ignore " "\n%ignore "_"',
        ["a b_c"],
        ["a _b", "a  b"],
    ),
    "an open count": ('start: "a"{,} b-->x\nb-: "b"', ["b", "aab"], ["a"]),
    "ignored text that can be empty": ('start: "a" "b"\n%ignore / */', ["ab", "a  b"], ["a"]),
    "any JSON": ('start: %json true "!"', ["[1,  {}]!"], ["!"]),
    "spaced JSON": (
        guided(whitespace_flexible=False, item_separator=", ", key_separator=": ", lenient=False),
        ['{"a": 1, "b": 2}'],
        ['{"a":1}', "{ }"],
    ),
    "no gap in JSON": (guided(whitespace_pattern="", coerce_one_of=True), ['{"a":1}'], ["{ }"]),
    "a list of grammars": (
        listed(
            {"lark_grammar": 'start: @word "=" @n ("," @n)*', "json_schema": None},
            {"name": "n", "json_schema": {"type": "integer", "maximum": 1.5e1}},
            {"name": "word", "lark_grammar": "start: /[a-z]+/ %lark {\nstart: @n?\n}"},
            max_tokens=None,
        ),
        ["a=1,15", "a3=1"],
        ["a=16", "a=b"],
    ),
    "a list of one schema": (listed({"json_schema": {"const": 'é"'}}), ['"é\\""'], ['"é"']),
    "no octal escapes": (r'root ::= "\012" [\x9] "\xe9"', ["\x0012\té"], ["\n\té"]),
    "dots that are no name": ("root ::= a.a .\na ::= 'a'", ["a-a!"], ["a-a"]),
    "a class after a name": ("root ::= a[lazy]\na ::= 'a'", ["az"], ["a"]),
    "a rule with a macro's name": ('root ::= Token ("b")\nToken ::= "a"', ["ab"], ["a"]),
    "a lazy rule over others": (
        'root ::= k "!"\nk[lazy] ::= b ":"\nb ::= [a-z:] b | ""',
        ["a:!"],
        ["a::!"],
    ),
    "a lazy rule that can be empty": ('root ::= k "!"\nk[lazy] ::= "a"*', ["!"], ["a!"]),
    "a bound on a recursive rule": ('root ::= k\nk[max_chars=2] ::= "a" k | ""', ["aa"], ["aaa"]),
    "a bound where the rule cannot end": (
        'root ::= k\nk[max_chars=3, capture_hidden_stop_bytes=1] ::= "ab"*',
        ["", "ab", "abab"],
        ["ababab"],
    ),
    "a regex's flags": (
        'root ::= Regex("^[a-k[]+?.$", flags="isu") Regex("(?i)z")',
        ["aK[\nZ"],
        ["\u212axz"],
    ),
    "no chunks": ('root ::= Substring() "a" Substring("b", "c",)+', ["a", "acbc"], ["aa"]),
    "no tags": ('root ::= TagDispatch(excludes=("ab"))', ["", "ba"], ["cabc"]),
    "equal tags": (
        'root ::= TagDispatch(("#", a), ("#", b))\na ::= "1"\nb ::= "2"',
        ["#1#2"],
        ["#"],
    ),
    "a tag starts another": (
        'root ::= TagDispatch(("a", r), ("abc", s))\nr ::= "1"\ns ::= "2"',
        ["a1", "xabc2", "ab"],
        ["a", "abc", "abc1", "a2"],
    ),
    "a tag overlaps itself": ('root ::= TagDispatch(("aa", r))\nr ::= "1"', ["baa1"], ["aaa1"]),
    "an exclusion ends in a tag": (
        'root ::= TagDispatch(("ab", r), excludes=("xa", "b1"))\nr ::= "1"',
        ["ab1", "x"],
        ["xab1", "cb1"],
    ),
    "an exclusion inside a tag": (
        'root ::= TagDispatch(("ab", r), excludes=("b"))\nr ::= "1"',
        ["a"],
        ["ab1"],
    ),
}

# Each has a source, the kind of its error, and some words of that.
REFUSALS = [
    ('start: /[12]/ W | "1" h' + H, "unsupported", "priority of h"),
    ("start: call{1,100000} TEXT" + CALLS, "unsupported", "priority of opener"),
    ('start: set::0x0\nset::_: "a"', "unsupported", "parameters"),
    ('start: f ","\nf[stop=/[,;]/]: /a/', "unsupported", "suffix="),
    ('start: f "<" "/a>"\nf[stop="</a>"]: /a/', "unsupported", "suffix="),
    ("start[max_tokens=5]: /a/", "unsupported", "max_tokens"),
    ('start[lazy, stop=","]: /a/', "invalid_grammar", "only one"),
    ('start[stop_capture="x"]: /a/', "invalid_grammar", "needs stop"),
    ("start[greedy]: /a/", "syntax", "greedy"),
    ('start[temperature=1]: a\na: "a"', "invalid_grammar", "which is a rule"),
    ('start[suffix=a]: "b"\na: "a"', "invalid_grammar", "which is a rule"),
    ('start: ~a\na: "a"', "invalid_grammar", "which is a rule"),
    (
        'start: %regex {"substring_chars": "a", "substring_words": "a"}',
        "invalid_grammar",
        "one key",
    ),
    ('start: %regex {"substring_chunks": [1]}', "invalid_grammar", "list of strings"),
    ('start: A\nA: %lark {\nstart: "a"\n}', "invalid_grammar", "a child grammar"),
    ('start: %lark {\nstart: A\n}\nA: "a"', "invalid_grammar", "A is not defined"),
    ('start: %lark {\nstart: "a"\n', "syntax", "`}`"),
    ("start: " + "%lark { start: " * 500, "limit", "nest"),
    ("start: " + "~" * 5000, "limit", "nest"),
    ('%llguidance {"allow_invalid_utf8": true}\nstart: "a"', "unsupported", "allow_invalid_utf8"),
    ('%llguidance {"other": true}\nstart: "a"', "unsupported", "other"),
    ("start: <gone>", "invalid_grammar", "no token <gone>"),
    (guided(whitespace_pattern=" ?"), "unsupported", "spacing"),
    (guided(item_separator=", "), "unsupported", "spacing"),
    (guided(json_allowed_escapes="n"), "unsupported", "escapes"),
    (guided(other=1), "unsupported", "/x-guidance/other"),
    (listed(), "invalid_grammar", "grammars"),
    (listed({"name": "a"}), "invalid_grammar", "lark_grammar or json_schema"),
    (listed({"name": "a", "lark_grammar": 'start: "x" @a?'}), "unsupported", "itself"),
    (listed({"lark_grammar": "start: gone"}), "invalid_grammar", "in the grammar 0: gone"),
    (listed({"lark_grammar": 'start: "a"'}, max_tokens=5), "unsupported", "max_tokens"),
    (r'root ::= "\xe9a"', "unsupported", r"\u00e9a for llama.cpp's reading, or \u0E9A"),
    ('root ::= "a" (= "b") | "c"', "syntax", "end of the line"),
    ('root[max_tokens=3] ::= "a"*', "unsupported", "max_tokens"),
    ('root[lazy] ::= "(" root ")" | "a"', "unsupported", "recursive"),
    ('root[suffix=";"] ::= "a"', "syntax", "expected lazy"),
    ('root ::= TagDispatch(("ab", root), ("b", root))', "unsupported", "inside"),
    ('root ::= TagDispatch(("ab", root), excludes=("a"))', "invalid_grammar", "excluded"),
    ('root ::= TagDispatch(("", root))', "invalid_grammar", "empty"),
    ("root ::= TagDispatch(stop_eos=true)", "syntax", "loop_after_dispatch"),
    ('root ::= Regex("(?=a)a")', "unsupported", "look-ar"),
    ('root ::= Regex("a", flags="m")', "syntax", "flags"),
    ("root ::= Token(256)", "invalid_grammar", "token 256"),
    ('root ::= <[97]> "a"', "unsupported", "Token(N)"),
]


@pytest.mark.parametrize(("source", "accepted", "rejected"), LANGUAGES.values(), ids=LANGUAGES)
def test_language(source: str, accepted: list[str], rejected: list[str]) -> None:
    constraint = grammar(source).compile(BYTE_VOCAB)
    assert [text for text in accepted + rejected if matches(constraint, text)] == accepted


@pytest.mark.parametrize(("source", "kind", "words"), REFUSALS, ids=lambda text: text[:40])
def test_refusal(source: str, kind: str, words: str) -> None:
    with pytest.raises(GlrMaskError) as caught:
        grammar(source).compile(BYTE_VOCAB)
    assert caught.value.kind == kind
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "source",
    [
        'a.b ::= "a"\nroot ::= a.b',
        'root[lazy, capture="]"] ::= "a"+',
        'start[lazy]: /[a]::=/ | "a"',
        listed({"lark_grammar": 'start: "a" | "\\n b ::= c"'}),
    ],
)
def test_a_server_tells_the_formats_apart(source: str) -> None:
    assert matches(GrammarReader(BYTE_VOCAB).gbnf_or_lark(source).compile(BYTE_VOCAB), "a")


def test_the_recognition_profile_keeps_larks_own_escapes() -> None:
    assert matches(Grammar.from_lark(r'start: "\/\b"').compile(BYTE_VOCAB), r"\/\b")


def test_temperature_and_a_special_name_in_a_string_are_warned_of() -> None:
    [temperature] = grammar("start[temperature=0.5]: /a/").compile(VOCAB).warnings
    [name] = grammar('root ::= "a<|call|>" "<think>"').compile(VOCAB).warnings
    assert "temperature" in temperature
    assert f"Token({CALL})" in name


def test_a_lazy_quantifier_that_ends_its_terminal_is_warned_of() -> None:
    [warning] = grammar('start: "<a>" /.+?/ "</a>" /.+?;/').compile(VOCAB).warnings
    assert warning.startswith("line 1, column 14: nothing follows the lazy quantifier")


def test_a_schema_on_its_own_takes_x_guidance() -> None:
    schema = {"type": "array", "x-guidance": {"whitespace_flexible": False}}
    compact = Grammar.from_json_schema(schema)
    assert matches(compact.compile(BYTE_VOCAB), "[1,2]")
    assert "compact" in compact.explain("[1, 2]")[0].message


def test_lenient_relaxes_what_cannot_be_enforced() -> None:
    schema: dict[str, Any] = {"type": "string", "pattern": r"^(.*)\1$"}
    with pytest.raises(GlrMaskError):
        Grammar.from_json_schema(schema).compile(BYTE_VOCAB)
    lenient = Grammar.from_json_schema(schema | {"x-guidance": {"lenient": True}})
    assert len(lenient.compile(BYTE_VOCAB).warnings) == 1


def test_the_slots_of_an_inline_grammar_are_its_parents() -> None:
    parent = grammar("start: @x %lark {\nstart: @x @y\n} %lark {\nstart: @y\n}")
    assert [slot.name for slot in parent.requirements] == ["x", "y"]
    parent.bind("x", Grammar.from_regex("a"))
    parent.bind("y", Grammar.from_regex("b"))
    assert matches(parent.compile(BYTE_VOCAB), "aabb")


@pytest.mark.parametrize("is_saved", [False, True])
def test_in_lark_an_atom_takes_its_token_from_the_text(is_saved: bool) -> None:
    constraint = grammar('start: <|call|>? /(?s:.*)/ </think> "ok"').compile(VOCAB)
    constraint = Constraint.load(constraint.save()) if is_saved else constraint
    assert follows(constraint, CALL, "a", THINK, "</think>", END_THINK, "ok")
    assert not follows(constraint, "a", END_THINK, "more", END_THINK, "ok")


def test_in_lark_a_token_is_text_where_no_atom_takes_it() -> None:
    assert follows(grammar("start: <think> /.*/").compile(VOCAB), THINK, THINK)


@pytest.mark.parametrize("is_saved", [False, True])
def test_in_gbnf_a_token_in_angle_brackets_is_never_text(is_saved: bool) -> None:
    constraint = grammar("root ::= <think> !</think>* <[257, 258-258]> .*").compile(VOCAB)
    constraint = Constraint.load(constraint.save()) if is_saved else constraint
    assert follows(constraint, THINK, "a", THINK, END_THINK, "<think>")
    assert not follows(constraint, THINK, END_THINK, "a", THINK)
    assert not follows(constraint, THINK, END_THINK, END_THINK)


def test_forcing_spells_out_a_token_that_is_never_text() -> None:
    state = grammar('root ::= "<think>" <think>').compile(VOCAB).start()
    assert state.forced() == [*b"<think>", THINK]


def test_a_gbnf_child_leaves_its_parents_text_alone() -> None:
    parent = grammar("start: /[^:]*:/ @child")
    parent.bind("child", grammar('root ::= .* </think> "ok"'))
    constraint = parent.compile(VOCAB)
    assert follows(constraint, END_THINK, ":a", END_THINK, "ok")
    assert not follows(constraint, ":a", END_THINK, "a", END_THINK, "ok")


def test_xgrammars_token_macros_keep_both_readings() -> None:
    constraint = grammar("root ::= .* Token(257, 258) ExcludeToken(97)").compile(VOCAB)
    assert follows(constraint, END_THINK, "aa", CALL, "b")
    assert not follows(constraint, CALL, "a")
    assert not follows(constraint, CALL, END)


@pytest.mark.parametrize("loops", [False, True])
def test_a_dispatch_over_tokens(loops: bool) -> None:
    options = f"loop_after_dispatch={json.dumps(loops)}, excludes=({END_THINK},)"
    source = f"root ::= TokenTagDispatch(({CALL}, digit), {options})\ndigit ::= [0-9]"
    constraint = grammar(source).compile(VOCAB)
    assert follows(constraint)
    assert follows(constraint, "a", THINK, CALL, "1")
    assert follows(constraint, CALL, "1", "a", CALL, "2") == loops
    assert not follows(constraint, CALL, "a")
    assert not follows(constraint, END_THINK)
