"""`glrmask.sglang` under SGLang's own options, grammar cache, mask stage and draft-tree walk."""

import argparse
import json
import shlex
from array import array
from concurrent.futures import Future

import pytest
import torch
from glrmask import Grammar, Vocab
from glrmask._hosts.sglang_backend import admit
from hosts_support import CALL, CALL_TAG, END, MODEL, WIDTH, City, allowed_after, example, tokens_in
from sglang.srt.constrained.base_grammar_backend import InvalidGrammarObject, create_grammar_backend
from sglang.srt.managers.req import Req
from sglang.srt.plugins import load_plugins
from sglang.srt.runtime_context import get_context
from sglang.srt.sampling.grammar_mask import build_grammar_mask, traverse_tree
from sglang.srt.sampling.sampling_params import SamplingParams
from sglang.srt.server_args import ServerArgs
from transformers import AutoTokenizer

SCHEMA = json.dumps(City.model_json_schema())
EVERYTHING = list(range(WIDTH))


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(MODEL)


@pytest.fixture(scope="module")
def city(tokenizer):
    return Grammar.from_json_schema(City).compile(Vocab.from_huggingface(tokenizer))


def create(tokenizer, width=WIDTH, name="glrmask", **options):
    load_plugins()
    with get_context().override_server_args(grammar_backend=name, **options) as server_args:
        return create_grammar_backend(server_args, tokenizer, width, {END})


@pytest.fixture(scope="module")
def backend(tokenizer):
    return create(tokenizer)


def request(backend, kind, source, reasoning=False):
    """What SGLang's grammar manager does for a request."""
    grammar, _ = backend.get_cached_or_future_value((kind, source), reasoning)
    if isinstance(grammar, Future):
        grammar = grammar.result()
        backend.set_cache((kind, source), grammar.copy())
    return grammar


def finite(grammars, width=WIDTH):
    logits = torch.ones(len(grammars), width)
    build_grammar_mask(grammars, vocab_size=width, device="cpu").apply(logits)
    return [row.isfinite().nonzero()[:, 0].tolist() for row in logits]


def takes(grammar, tokens):
    for token in [*tokens, END]:
        if token not in finite([grammar])[0]:
            with pytest.raises(ValueError, match="is not allowed: expected"):
                grammar.accept_token(token)
            return False
        grammar.accept_token(token)
    return grammar.is_terminated()


def test_the_command_line_of_the_guide_selects_the_backend():
    load_plugins()
    parser = argparse.ArgumentParser()
    ServerArgs.add_cli_args(parser)
    arguments = shlex.split(example("SGLang", "sh"))[2:]
    assert parser.parse_args(arguments).grammar_backend == "glrmask"


@pytest.mark.parametrize(
    ("kind", "source", "good", "bad"),
    [
        ("json", SCHEMA, '{"name": "Oslo", "size": "big"}', '{"name": "Oslo"}'),
        ("json", "$$ANY$$", '[1, {"a": null}]', "[1,]"),
        ("regex", "[0-9]+ km", "12 km", "12 kmh"),
        ("ebnf", 'root ::= "a" [0-9]', "a1", "a"),
        ("ebnf", 'start: "a" /[0-9]/', "a1", "a"),
        ("structural_tag", json.dumps(CALL_TAG), CALL, CALL.replace("big", "huge")),
        ("structural_tag", json.dumps(CALL_TAG | {"at_least_one": True}), CALL[13:], "Hello."),
    ],
)
def test_each_kind_of_request(backend, tokenizer, kind, source, good, bad):
    assert takes(request(backend, kind, source), tokenizer.encode(good))
    assert not takes(request(backend, kind, source), tokenizer.encode(bad))


@pytest.mark.parametrize(
    ("kind", "source", "message"),
    [
        ("json", '{"type": "array", "not": {"uniqueItems": true}}', "/not/uniqueItems"),
        ("regex", "(a", "line 1, column"),
        ("ebnf", "root ::= missing", "missing"),
        ("structural_tag", "{", "JSON"),
    ],
)
def test_a_bad_grammar_says_why(backend, kind, source, message):
    grammar = request(backend, kind, source)
    assert isinstance(grammar, InvalidGrammarObject)
    assert message in grammar.error_message


def test_a_cache_hit_is_an_independent_grammar_at_the_start(tokenizer, city):
    backend = create(tokenizer)
    first = request(backend, "json", SCHEMA)
    first.accept_token(tokenizer.encode("{")[0])
    second = request(backend, "json", SCHEMA)
    assert [it.grammar_stats.is_cache_hit for it in (first, second)] == [False, True]
    assert [it.current_token for it in (first, second)] == [*tokenizer.encode("{"), None]
    assert finite([second, first.copy()]) == [allowed_after(city, [])] * 2
    assert backend.cache_size_bytes > len(SCHEMA) + 2**20


@pytest.mark.parametrize("width", [WIDTH, WIDTH + 70, 1001])
def test_a_batch_with_free_finished_and_stuck_rows(tokenizer, width):
    backend, [one, two] = create(tokenizer, width), tokenizer.encode("12")
    fresh, begun, ended = (request(backend, "regex", "12") for _ in range(3))
    # Until it is told of its request, a grammar cannot go on after a stop token.
    stuck = request(backend, "ebnf", 'start: <|im_end|> "1"')
    assert begun.try_accept_tokens([one])
    assert not ended.try_accept_tokens([one, one])
    assert ended.try_accept_tokens([one, two, END])
    ended.accept_token(one)
    free = list(range(width))
    assert finite([None, fresh, begun, ended, stuck], width) == [free, [one], [two], free, [END]]
    ended.rollback(0)
    assert ended.is_terminated()
    ended.rollback(2)
    assert finite([ended], width) == [[two]]


def test_a_draft_tree_is_walked_and_rolled_back(backend, tokenizer, city):
    prefix = tokenizer.encode('{"name": "Oslo", "size": "')
    big, small, close, wrong = tokenizer.convert_tokens_to_ids(["big", "small", '"}', "huge"])
    grammar = request(backend, "json", SCHEMA)
    assert grammar.try_accept_tokens(prefix)

    tokens = [prefix[-1], wrong, big, small, close, END, close]
    children, siblings = [1, 6, 4, -1, 5, -1, -1], [-1, 2, 3, -1, -1, -1, -1]
    mask = grammar.allocate_vocab_mask(WIDTH, len(tokens), "cpu")
    traverse_tree(*map(torch.tensor, (children, siblings, tokens)), grammar, mask, WIDTH)
    paths = [[], None, [big], [small], [big, close], None, None]
    assert [tokens_in(row) for row in mask] == [
        EVERYTHING if path is None else allowed_after(city, prefix + path) for path in paths
    ]
    assert finite([grammar]) == [allowed_after(city, prefix)]
    grammar.reset_vocab_mask(mask)
    assert mask.eq(-1).all()


def test_a_long_output_can_be_rolled_back_whole(backend, tokenizer):
    grammar, [one, two] = request(backend, "regex", "21*"), tokenizer.encode("12")
    assert grammar.try_accept_tokens([two] + [one] * 1000)
    grammar.rollback(1001)
    assert finite([grammar]) == [[two]]


def test_the_options_of_white_space(tokenizer):
    compact = create(tokenizer, constrained_json_disable_any_whitespace=True)
    assert takes(request(compact, "json", "$$ANY$$"), tokenizer.encode("[1,2]"))
    assert not takes(request(compact, "json", "$$ANY$$"), tokenizer.encode("[1, 2]"))
    with pytest.raises(ValueError, match="--constrained-json-whitespace-pattern"):
        create(tokenizer, constrained_json_whitespace_pattern=" ?")


@pytest.fixture(scope="module")
def thinker():
    """A tokenizer with a reasoning model's delimiters."""
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    tokenizer.add_tokens(["<think>", "</think>", "<tool_call>", "</tool_call>"])
    return tokenizer


def test_reasoning_is_free_until_its_end(thinker):
    width, [one] = len(thinker), thinker.encode("1")
    backend = create(thinker, width, reasoning_parser="qwen3")
    thinking, plain = (request(backend, "regex", "1", reasoning) for reasoning in (True, False))
    for token in thinker.encode("Well, maybe."):
        thinking.accept_token(token)
    free, held = finite([thinking, plain], width)
    assert set(free) >= set(EVERYTHING)
    assert held == [one]
    thinking.accept_token(*thinker.encode("</think>"))
    assert finite([thinking], width) == [[one]]
    thinking.accept_token(one)
    thinking.rollback(2)
    assert finite([thinking], width) == [free]


def test_reasoning_counts_against_the_budget(thinker):
    width, [one] = len(thinker), thinker.encode("1")
    backend = create(thinker, width, "glrmask-budget", reasoning_parser="qwen3")
    with get_context().override_server_args():
        req = Req("id", "", array("q", [100]), SamplingParams(max_new_tokens=5))
    req.grammar = request(backend, "regex", "1+", reasoning=True)
    admit(req)
    masks = []
    for token in thinker.encode("Well</think>11"):
        req.grammar.accept_token(token)
        req.output_ids.append(token)
        masks += finite([req.grammar], width)
    assert masks[1:] == [[one], [END, one], [END]]


def test_strict_thinking_filters_tokens_without_a_grammar(thinker):
    width = len(thinker)
    backend = create(thinker, width, reasoning_parser="qwen3", enable_strict_thinking=True)
    grammar = backend.init_strict_reasoning_grammar(True)
    grammar.max_think_tokens = 1
    assert END not in finite([grammar], width)[0]
    grammar.accept_token(*thinker.encode("1"))
    assert finite([grammar], width) == [thinker.encode("</think>")]
