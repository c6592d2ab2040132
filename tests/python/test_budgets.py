"""Completions, token budgets, and vocabularies that lack some bytes."""

import json
import random
import re
from typing import Any

import jsonschema
import numpy as np
import pytest
from glrmask import Constraint, ConstraintState, GlrMaskError, Grammar, Limits, Vocab, fill_masks
from support import BYTES
from test_cases import CASES, grammar_of

JOINS = [b'{"', b'":', b'":"', b'","', b'"}', b'"]', b'"}]}', b"name", b"aaaa", b'", "', b"  "]
TOKENS = BYTES + JOINS
END = len(TOKENS)
VOCAB = Vocab.from_id_to_bytes(dict(enumerate(TOKENS)))
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "pets": {"items": {"type": "string"}}},
    "required": ["name"],
}


def compiled(schema: Any, **options: Any) -> Constraint:
    return Grammar.from_json_schema(schema, **options).compile(VOCAB, end_tokens=[END])


def vocab_of(*tokens: str) -> Vocab:
    return Vocab.from_id_to_bytes({id: token.encode() for id, token in enumerate(tokens)})


def text_of(tokens: list[int]) -> bytes:
    return b"".join(TOKENS[token] for token in tokens if token != END)


def allowed(state: ConstraintState) -> list[int]:
    return list(np.flatnonzero(state.mask()).tolist())


def ramble(constraint: Constraint, max_tokens: int, rng: random.Random) -> list[int]:
    """The tokens of a walk that never ends while it can go on. It checks each mask on the way."""
    state, free, tokens = constraint.start(max_tokens=max_tokens), constraint.start(), list[int]()
    [end] = constraint.end_tokens
    while not state.is_terminated():
        assert state.tokens_left() == max_tokens - len(tokens) > len(state.completion())
        kept, all_ids = allowed(state), allowed(free)
        assert kept, tokens
        assert set(kept) <= set(all_ids)
        assert (end in kept) == (end in all_ids)
        tried = rng.choice(all_ids)
        assert state.validate_tokens([tried]) == (tried in kept)
        going_on = [token for token in kept if token != end] or [end]
        plain = [token for token in going_on if not 128 <= token < 256] or going_on
        tokens.append(rng.choice(rng.choice([going_on, plain, plain])))
        state.commit_token(tokens[-1])
        free.commit_token(tokens[-1])
    return tokens


def test_a_completion_mends_a_text_with_tokens_that_cross_its_joins():
    state = compiled({"properties": {"all": {"items": PERSON}}, "required": ["all"]}).start()
    state.commit_bytes(b'{"all": [{"name": "Ad')
    assert text_of(state.completion()) == b'"}]}'
    assert len(state.completion()) == 1
    assert state.try_commit_tokens(state.completion())
    assert state.completion() == []


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({"items": {"type": "string"}, "uniqueItems": True, "minItems": 30}, '["'),
        ({"items": {"type": "integer"}, "uniqueItems": True, "minItems": 12}, "[0, 1"),
        ({"items": {"pattern": "^(a|abcdef)$", "type": "string"}, "uniqueItems": True}, '["a","'),
        ({"items": PERSON, "uniqueItems": True, "minItems": 3}, "["),
        ({"minProperties": 5}, '{"": 1, "a'),
        ({"properties": {"a": {}, "b": {}}, "dependentRequired": {"a": ["b"]}}, '{"a'),
        ({"type": "integer", "multipleOf": 977, "minimum": 1}, "12"),
        ({"type": "string", "format": "date-time"}, '"2023-02-2'),
        ({"type": "string", "minLength": 3}, '"\\ud83d'),
    ],
)
def test_a_completion_is_valid(schema, text):
    state = compiled(schema).start()
    state.commit_bytes(text.encode())
    assert state.validate_tokens([*state.completion(), END]) == len(state.completion()) + 1
    whole = text.encode() + text_of(state.completion())
    jsonschema.validate(json.loads(whole), schema)


def test_a_completion_keeps_lexemes_apart():
    grammar = Grammar.from_lark('start: NAME NAME NAME\nNAME: /[a-z]+/\n%ignore " "')
    assert text_of(grammar.compile(VOCAB).start().completion()) == b"a a a"


def test_a_completion_finds_its_way_with_whole_words():
    vocab = vocab_of("hello", " world", "!")
    assert Grammar.from_regex("[a-z]+ [a-z]+!").compile(vocab).start().completion() == [0, 1, 2]
    with pytest.raises(GlrMaskError, match="no way was found"):
        Grammar.from_regex("he").compile(vocab).start().completion()


def test_a_completion_does_not_use_as_text_a_token_that_an_atom_claims():
    grammar = Grammar.from_lark("start: <[48-57]>* <[48]> /1|xx/", profile="llm")
    state = grammar.compile(VOCAB).start()
    state.commit_token(48)
    assert text_of(state.completion()) == b"xx"


def test_a_rejected_state_has_no_completion():
    state = compiled(PERSON).start()
    with pytest.raises(GlrMaskError):
        state.commit_bytes(b"[")
    with pytest.raises(GlrMaskError, match="an earlier commit rejected"):
        state.completion()


def test_a_budget_that_is_too_small_says_what_would_do():
    with pytest.raises(GlrMaskError, match=r"max_tokens is 4, but .* takes 5 tokens") as caught:
        compiled(PERSON).start(max_tokens=4)
    assert caught.value.kind == "invalid_argument"
    assert text_of(compiled(PERSON).start(max_tokens=5).forced()) == b'{"name":""}'


def test_a_text_that_fits_does_not_notice_the_budget():
    tokens = [TOKENS.index(it) for it in (b'{"', b"name", b'":"', b"A", b"d", b'"}')] + [END]
    assert compiled(PERSON).start(max_tokens=len(tokens)).try_commit_tokens(tokens)
    roomy = compiled(PERSON).start(max_tokens=100)
    assert roomy.try_commit_tokens(tokens)
    assert (roomy.tokens_left(), roomy.was_narrowed(), roomy.was_cut_short()) == (93, False, False)
    assert compiled(PERSON).start().tokens_left() is None


def test_the_state_tells_what_the_budget_did_and_a_rollback_undoes_it():
    state = compiled({"type": "string"}).start(max_tokens=6)
    seen = []
    for token in [*b'"abc"', END]:
        state.commit_token(token)
        seen.append((state.was_narrowed(), state.was_cut_short()))
    assert seen == [(False, False), *[(True, False)] * 3, (True, True), (True, True)]
    state.rollback(2)
    assert (state.tokens_left(), state.was_cut_short()) == (2, False)
    assert [TOKENS[it] for it in allowed(state)] == [b'"', b'{"']
    with pytest.raises(GlrMaskError, match="could not then end in time, with 2 of 6 tokens left"):
        state.clone().commit_token(ord("d"))
    state.reset()
    assert (state.tokens_left(), state.was_narrowed()) == (6, False)


def test_bytes_are_free_but_must_leave_a_way_to_finish():
    state = Grammar.from_regex("a+(bcdef)?").compile(VOCAB, end_tokens=[END]).start(max_tokens=2)
    state.commit_bytes(b"a" * 100)
    assert state.tokens_left() == 2
    with pytest.raises(GlrMaskError, match="could not then end in time"):
        state.commit_bytes(b"b")


def test_forced_bytes_do_not_split_a_token_that_the_budget_needs():
    constraint = Grammar.from_regex("a(bc|de)").compile(vocab_of(*"abcde", "abc"))
    assert constraint.start(max_tokens=2).forced_bytes() == b"a"
    assert constraint.start(max_tokens=1).forced_bytes() == b""


def test_without_end_tokens_the_budget_ends_in_an_empty_mask():
    state = Grammar.from_regex("a*b?").compile(VOCAB).start(max_tokens=1)
    state.commit_token(ord("a"))
    assert (state.is_accepting(), allowed(state)) == (True, [])


def test_each_row_of_a_batch_has_its_own_budget():
    constraint = Grammar.from_regex("a|bb|ccc").compile(VOCAB)
    masks = np.zeros((3, constraint.mask_len()), np.int32)
    fill_masks([constraint.start(max_tokens=count) for count in (1, 2, 3)], masks)
    assert masks[:, 3].tolist() == [0b10, 0b110, 0b1110]


def test_a_huge_branch_is_only_left_out():
    huge = {"type": "array", "minItems": 10**12, "items": {"type": "string", "minLength": 10**9}}
    state = compiled({"anyOf": [huge, {"type": "null"}]}).start(max_tokens=1000)
    assert state.forced() == list(b"null")
    with pytest.raises(GlrMaskError, match="takes over 524288 bytes"):
        compiled(huge).start().completion()


@pytest.mark.parametrize(
    ("items", "text"),
    [
        ({"type": "integer"}, "[ 0 ,\n 1 , 2 ]"),
        ({"type": "string"}, '["" , "a" ,"b"]'),
        ({"type": "array", "maxItems": 2}, "[ [ ] , [ 0 ] , [0 , 0] ]"),
        ({"type": "object"}, '[{ } , {"" : 0 } ,{"":1}]'),
    ],
)
@pytest.mark.parametrize("least", [2, 3])
def test_white_space_after_an_item_hides_no_repeat(items, text, least):
    schema = {"type": "array", "items": items, "uniqueItems": True, "minItems": least}
    state = compiled(schema).start()
    for length, byte in enumerate(text.encode(), 1):
        state.commit_token(byte)
        jsonschema.validate(
            json.loads(text[:length] + text_of(state.completion()).decode()), schema
        )


@pytest.mark.parametrize(
    "schema",
    [
        PERSON,
        {"type": "object", "minProperties": 3},
        {"type": "array", "items": PERSON, "uniqueItems": True, "minItems": 2},
        {"type": "array", "items": {"type": "string", "maxLength": 1}, "uniqueItems": True},
        {"type": "array", "items": {"type": "integer"}, "uniqueItems": True, "minItems": 3},
        {"type": "array", "items": {"enum": ["a", "long", 5]}, "uniqueItems": True, "minItems": 2},
        {"type": "array", "items": {"$ref": "#"}},
    ],
)
def test_any_sampler_ends_with_a_valid_value(schema):
    constraint, rng = compiled(schema), random.Random(0)
    least = len(constraint.start().completion()) + 1
    for spare in (0, 1, 2, 5, 9, 30):
        jsonschema.validate(json.loads(text_of(ramble(constraint, least + spare, rng))), schema)


@pytest.mark.parametrize(
    "pattern",
    [
        r"[^<>]{28,115} for [^<>]{0,193}",
        r"[^ \t\n][^\n]{1,120}[^ \t\n]",
        r"A: [^\0]{18,74}\]B: [^\0]{6,27}\]C: [^\0]{6,27}\]",
        r"a{1,700}\]{1,700}",
        r"(A: [^\0]{0,74}B?)+",
        r"(:[^\0]{0,40})+ (for|of|ar)",
        r"[^B]+for[^C]{9,37} +",
    ],
)
def test_a_counted_terminal_that_swallows_its_closer_runs_out_in_time(pattern):
    tokens, rng = [*"[]ABC: afor", "aaaa", " for "], random.Random(0)
    grammar = Grammar.from_lark(f'start: "[" TEXT "]"\nTEXT: /{pattern}/')
    constraint = grammar.compile(vocab_of(*tokens), end_tokens=[len(tokens)])
    least = len(constraint.start().completion()) + 1
    with pytest.raises(GlrMaskError, match=f"takes {least} tokens"):
        constraint.start(max_tokens=least - 1)
    for spare in (0, 40):
        text = "".join(tokens[it] for it in ramble(constraint, least + spare, rng)[:-1])
        assert re.fullmatch(rf"\[{pattern}\]", text)
        # Under longest match, the closer can follow only a lexeme that could not take it.
        assert not re.fullmatch(pattern, text[1:])


@pytest.mark.parametrize(
    "source",
    [
        # Only a B keeps the first repeat from taking everything.
        r'start: ("[" T "]")~2' "\n" r"T: /[^B]+\/[^\n]{1,120}\]/",
        # Letters alone never run out.
        "start: T /[a-z]+/\n" r"T: /[a-z]+(\.[a-z]{1,9000})*/",
        # A space is needed, and no way through the count helps.
        'start: T T\n%ignore " "\n' r"T: /(- [^\n]{1,1000}\n)+/",
    ],
)
def test_a_lexeme_is_led_out_of_a_loop_around_a_count(source):
    constraint = Grammar.from_lark(source).compile(VOCAB, end_tokens=[END])
    tokens, state = constraint.start().completion(), constraint.start()
    assert state.try_commit_tokens([*tokens, END])
    assert Constraint.load(constraint.save()).start().completion() == tokens


def test_a_count_that_need_not_run_out_leaves_a_roomy_budget_cheap():
    words = [a + b + c for a in "abcdefghij" for b in "abcdefghij" for c in " ,;=abcdefghij"]
    vocab = Vocab.from_id_to_bytes(dict(enumerate([*BYTES, *(it.encode() for it in words)])))
    source = 'start: NAME "a" NAME "b" NAME "=" /[0-9]{1,200}/\nNAME: /[a-z]+/\n%ignore " "'
    constraint = Grammar.from_lark(source).compile(vocab, limits=Limits(step_work=1_500))
    state, free = constraint.start(max_tokens=100), constraint.start()
    for byte in b"abc a d":
        assert allowed(state) == allowed(free)
        state.commit_token(byte)
        free.commit_token(byte)


@pytest.mark.filterwarnings("ignore::glrmask.GlrMaskWarning")
def test_every_format_finishes_on_a_vocabulary_with_gaps():
    rng, formats = random.Random(0), set()
    for case in [it for it in CASES if it.get("accept") and not it.get("may_refuse")][::3]:
        text = rng.choice(case["accept"]).encode()[:200]
        pieces = {text[at : at + rng.randint(2, 5)] for at in range(0, len(text), 2)}
        held = set(b"".join(it.encode() for it in case["accept"])) | set(rng.sample(range(128), 20))
        tokens = [bytes([byte]) for byte in sorted(held)] + sorted(pieces)
        vocab = Vocab.from_id_to_bytes(dict(enumerate(tokens)))
        constraint = grammar_of(case).compile(vocab, end_tokens=[len(tokens)])
        least = len(constraint.start().completion()) + 1
        written = ramble(constraint, least + rng.randint(0, 6), rng)[:-1]
        # A grammar that names tokens has no language of bytes to judge by.
        if not re.search(r"<|@token|[Tt]oken", str(case["source"])):
            whole = grammar_of(case).compile(VOCAB).start()
            whole.commit_bytes(b"".join(tokens[it] for it in written))
            assert whole.is_accepting(), case["id"]
        formats.add(case["format"].partition("-")[0])
    assert formats >= {"json_schema", "regex", "lark", "gbnf", "ebnf", "glrm"}


def thinking(max_tokens: int) -> Constraint:
    return Grammar.from_regex("yes|no").compile(
        VOCAB,
        reasoning="started",
        style="hermes",
        max_reasoning_tokens=max_tokens,
        end_tokens=[END],
    )


@pytest.mark.parametrize("load", [lambda it: it, lambda it: Constraint.load(it.save())])
def test_reasoning_ends_after_its_tokens_however_long_they_are(load):
    state = load(thinking(3)).start()
    assert state.try_commit_tokens([TOKENS.index(b"name"), ord(" "), TOKENS.index(b"aaaa")])
    assert (state.forced_bytes(), state.was_narrowed()) == (b"</think>", False)
    state.rollback(1)
    assert state.forced_bytes() == b""
    assert state.try_commit_tokens([*b"</think>yes", END])
    assert thinking(0).start().forced_bytes() == b"</think>"


def test_reasoning_may_finish_its_last_character():
    state = thinking(1).start()
    assert state.try_commit_tokens(list("€".encode()))
    assert state.forced_bytes() == b"</think>"


def test_reasoning_tokens_need_reasoning():
    with pytest.raises(GlrMaskError, match="the grammar has no reasoning"):
        Grammar.from_regex("a").compile(VOCAB, max_reasoning_tokens=5)


@pytest.mark.parametrize("max_tokens", [1, 3])
def test_a_completion_keeps_within_the_tokens_of_a_text(max_tokens):
    pair = {"type": "array", "items": {"type": "string"}, "uniqueItems": True, "minItems": 2}
    parts = [
        {"type": "any_text", "max_tokens": max_tokens},
        {"type": "json_schema", "json_schema": pair},
    ]
    grammar = Grammar.from_structural_tag({"format": {"type": "sequence", "elements": parts}})
    state = grammar.compile(VOCAB).start()
    assert state.try_commit_tokens(state.completion())
    assert state.is_accepting()


def test_reasoning_tokens_are_not_ignored_where_the_family_has_no_reasoning_by_default():
    tools = Grammar.from_tools([{"name": "f", "parameters": PERSON}], max_reasoning_tokens=1)
    with pytest.raises(GlrMaskError, match="the grammar has no reasoning"):
        tools.compile(VOCAB)
    assert tools.compile(VOCAB, reasoning="started").start().validate_tokens(list(b"ab")) == 1


def test_each_text_of_a_tag_has_its_own_tokens():
    text = {"type": "any_text", "max_tokens": 2}
    note = {"type": "tag", "begin": "[", "content": text, "end": "]"}
    tag = {"type": "structural_tag", "format": {"type": "plus", "content": note}}
    start = Grammar.from_structural_tag(tag).compile(VOCAB).start()
    assert start.validate_tokens(list(b"[ab][][c][def]")) == len(b"[ab][][c][de")


@pytest.mark.parametrize("style", ["hermes", "qwen3-coder", "harmony", "minimax-m3", "gemma4"])
def test_a_reply_with_tools_ends_in_time(style):
    tools = [{"name": "note", "parameters": {**PERSON, "additionalProperties": {"type": "string"}}}]
    grammar = Grammar.from_tools(
        tools, style=style, tool_choice="required", reasoning="required", max_reasoning_tokens=4
    )
    constraint, rng = grammar.compile(VOCAB, end_tokens=[END]), random.Random(0)
    least = len(constraint.start().completion()) + 1
    for spare in (0, 7, 80):
        reply = constraint.parse_reply(ramble(constraint, least + spare, rng))
        assert reply["tool_calls"][0]["function"]["name"] == "note"


def test_a_long_key_that_its_closing_tag_repeats_is_finished_in_time():
    schema = {"type": "object", "additionalProperties": {"type": "string"}}
    tools = [{"name": "f", "parameters": schema}]
    grammar = Grammar.from_tools(
        tools, style="minimax-m3", tool_choice="required", reasoning="none"
    )
    constraint = grammar.compile(VOCAB, end_tokens=[END])
    call = text_of(constraint.start().completion())
    key = b"Z9_" * 40
    state = constraint.start(max_tokens=400)
    state.commit_bytes(call[: call.index(b'"f">') + 4] + b"]<]minimax[>[<" + key)
    assert ord("z") in allowed(state)
    assert b"</" + key + b">" in text_of(state.completion())


@pytest.mark.parametrize(
    ("style", "closing_tag", "start"),
    [
        ("glm", "</arg_value>", "<tool_call>f<arg_key>k</arg_key><arg_value>v"),
        ("qwen3-coder", "</parameter>", "<tool_call>\n<function=f>\n<parameter=k>v"),
    ],
)
def test_a_raw_string_ends_in_time_where_its_closing_tag_is_one_token(style, closing_tag, start):
    tokens = [*BYTES, closing_tag.encode()]
    vocab = Vocab.from_id_to_bytes(dict(enumerate(tokens)), end_tokens=[len(tokens)])
    schema = {"type": "object", "additionalProperties": {"type": "string"}}
    tools = [{"name": "f", "parameters": schema}]
    constraint = Grammar.from_tools(tools, style=style, tool_choice="required").compile(vocab)
    state = constraint.start(max_tokens=100)
    assert state.try_commit_tokens(list(start.encode()))
    ending = state.completion()
    assert tokens[ending[0]] == closing_tag.encode()
    spare = 100 - len(start) - len(ending) - 1
    assert 0 < state.validate_tokens(list(b"v" * 100)) <= spare


def test_masks_leave_out_what_needs_a_byte_that_no_token_holds():
    constraint = Grammar.from_regex(r"a\x04b|zzzzq").compile(vocab_of("a", "b", "z", "q", "zz"))
    assert allowed(constraint.start()) == [2, 4]
    with pytest.raises(GlrMaskError, match="a byte that no token holds"):
        constraint.start().commit_token(0)
    state = constraint.start()
    state.commit_bytes(b"a\x04")
    assert allowed(state) == [1]


def test_a_grammar_that_the_vocabulary_cannot_write_does_not_compile():
    with pytest.raises(GlrMaskError, match="a byte which no token") as caught:
        Grammar.from_regex(r"a\x04b").compile(vocab_of("a", "b"))
    assert caught.value.kind == "unsatisfiable"


def test_a_long_ending_with_lexemes_to_keep_apart_is_no_dead_end_on_a_vocabulary_with_gaps():
    source = f'start: "x" "{"y" * 5000}" A B | "\\x04"\nA: /a(bb)?/\nB: /b+;/'
    state = Grammar.from_lark(source).compile(vocab_of(*"xyab;")).start()
    assert state.validate_tokens([0, 1, 1, 1]) == 4


@pytest.mark.parametrize("source", ['s ::= "(" s ")" | "x"', 's ::= "("{0,1000000} "x"'])
def test_a_search_that_gets_no_nearer_to_the_end_gives_up_before_any_limit(source):
    state = Grammar.from_ebnf(source).compile(vocab_of("(", ")", "xy")).start()
    with pytest.raises(GlrMaskError, match="no way was found"):
        state.completion()


def test_a_completion_makes_items_differ_with_letters_and_digits_first():
    schema = {"type": "array", "items": {"type": "string"}, "uniqueItems": True, "minItems": 37}
    items = json.loads(text_of(compiled(schema).start().completion()))
    assert re.fullmatch("[a-z0-9]+", "".join(items))


def test_a_completion_ranks_many_literals_together_with_what_follows_them():
    short = " | ".join(f'"k{letter}" "{"." * 8}"' for letter in "abcdef")
    grammar = Grammar.from_lark(f'start: {short} | "k{"a" * 16}" "!"')
    state = grammar.compile(VOCAB).start()
    state.commit_bytes(b"k")
    assert text_of(state.completion()) == b"a" * 16 + b"!"


def kept_after(grammar: Grammar, text: bytes, left: int, *words: bytes) -> set[bytes]:
    """The mask with so many tokens `left`, where the vocabulary is all bytes and some `words`."""
    tokens = [*BYTES, *words]
    vocab = Vocab.from_id_to_bytes(dict(enumerate(tokens)))
    constraint = grammar.compile(vocab, end_tokens=[len(tokens)])
    state = constraint.start(max_tokens=left)
    state.commit_bytes(text)
    return {tokens[it] for it in allowed(state) if it < len(tokens)}


def strings_that_differ(least: int) -> Grammar:
    schema = {"type": "array", "items": {"type": "string"}, "uniqueItems": True, "minItems": least}
    return Grammar.from_json_schema(schema)


def sequence(*elements: Any) -> dict[str, Any]:
    parts = [{"type": "const_string", "value": it} if type(it) is str else it for it in elements]
    return {"type": "sequence", "elements": parts}


def test_the_last_spare_token_may_start_any_item_but_a_used_one():
    kept = kept_after(strings_that_differ(0), b'["a","', len(b'b"]') + 1)
    assert {b"a", b"b", b"z", b"~"} & kept == {b"b", b"z", b"~"}


def test_tokens_that_start_an_item_are_judged_by_whether_it_is_new():
    """After `"a` the item is still the same as the first, and needs one token more."""
    words = [b'"a', b'"b', b'"c', b'"bb']
    kept = kept_after(strings_that_differ(2), b'["a",', 4, b'["","a"]', *words)
    assert kept & {*words} == {b'"b', b'"c', b'"bb'}


def test_tokens_that_end_a_key_are_judged_by_the_whole_key():
    """The second key would be `a` too, so after a first that is just `a` it costs more."""
    schema = {"type": "object", "minProperties": 2, "propertyNames": {"minLength": 1}}
    ends = [b'":', b'":0', b'":0,', b'":0,"', b'",', b'","']
    words = [bytes([letter]) + end for letter in range(97, 123) for end in [*ends, b'"', b'": ']]
    kept = kept_after(Grammar.from_json_schema(schema), b'{"a', 7, *words, *ends)
    assert b'b":' in kept
    assert b'":' not in kept


def test_a_token_that_starts_a_bare_key_leaves_room_for_it_to_differ():
    names = {"pattern": "^(a+|b)$"}
    schema = {"type": "object", "propertyNames": names, "additionalProperties": {"const": 0}}
    content = {"type": "json_schema", "style": "gemma", "json_schema": schema}
    grammar = Grammar.from_structural_tag({"format": content})
    text = b"{" + b",".join(b"a" * length + b":0" for length in range(1, 25))
    assert kept_after(grammar, text, 16, b",a", b",b") & {b",a", b",b"} == {b",b"}
    assert b",a" in kept_after(grammar, text, 40, b",a", b",b")


def test_tokens_that_end_alike_are_judged_apart_where_a_pattern_may_end_within_them():
    closers = {"type": "or", "elements": [sequence("a<<<"), *(sequence(it * 7) for it in "<>!")]}
    content = sequence({"type": "regex", "pattern": "[a-z]+"}, closers)
    words = [bytes([letter]) + end for letter in range(97, 123) for end in (b"<", b">", b"!")]
    kept = kept_after(Grammar.from_structural_tag({"format": content}), b"x", 4, b"aa<", *words)
    assert kept & {*words} == {b"a<"}


def test_a_set_of_tokens_after_an_unfinished_pattern_keeps_none_in_the_mask():
    token = {"type": "exclude_token", "exclude_tokens": [0]}
    pattern = {"type": "regex", "pattern": "abb+"}
    ways = [sequence("a", token, "xxxxx"), sequence(pattern, token), sequence("a!")]
    grammar = Grammar.from_structural_tag({"format": {"type": "or", "elements": ways}})
    assert kept_after(grammar, b"a", 3) == {b"!"}
