"""What can be known of the host adapters with no host. `tests/hosts` runs the real ones."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from api_support import vocab_of
from glrmask import DynamicConstraint, GlrMaskError, Grammar, Limits
from glrmask._hosts.advice import for_client
from glrmask._hosts.cache import ConstraintCache
from glrmask._hosts.matcher import Matcher
from glrmask._hosts.requests import GrammarReader
from glrmask._hosts.stops import NeededStopsMatcher, needed_stop_tokens
from glrmask.llama_cpp import BudgetReport, LogitsProcessor
from support import BYTE_VOCAB

A, B, C, END = range(4)
VOCAB = vocab_of("a", "b", "c", exact_only_ids=[END], end_tokens=[END])


def test_importing_an_adapter_loads_no_host():
    script = """
import sys, glrmask.llama_cpp, glrmask.mlx_lm, glrmask.sglang, glrmask.transformers, glrmask.vllm
print(*{"llama_cpp", "mlx", "sglang", "torch", "transformers", "vllm"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


def finite(processor, ids, banned=()):
    records = np.ones(40, [("id", np.intc), ("logit", np.single), ("p", np.single)])
    records["logit"][list(banned)] = -np.inf
    scores = processor(np.array(ids, np.intc), records["logit"])
    assert records["p"].all()
    return np.flatnonzero(np.isfinite(scores)).tolist()


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([([C], [A]), ([C, A], [B]), ([C, A, B], [END]), ([C], [A])], id="again"),
        pytest.param([([C], [A]), ([C, A, C, C], [B]), ([C, A, B, A], [END])], id="drafts"),
        pytest.param([([C], [A]), ([B, A], [A]), ([B, A, C, A], [A])], id="other prompts"),
        pytest.param([([], [A]), ([A], [B]), ([A, B], [END]), ([A, B, END, C], [A])], id="turn"),
    ],
)
def test_the_llama_processor_follows_the_sampled_tokens(steps):
    processor = LogitsProcessor(Grammar.from_regex("ab").compile(VOCAB))
    assert [(ids, finite(processor, ids)) for ids, _ in steps] == steps
    assert processor.error is None


def test_the_llama_processor_stops_on_a_failure_until_the_next_prompt():
    processor = LogitsProcessor(Grammar.from_regex("ab").compile(VOCAB))
    assert finite(processor, [C], banned=[A]) == [A]
    assert finite(processor, [C, C], banned=[END]) == [END]
    assert processor.error.kind == "rejected"
    assert (finite(processor, [C]), processor.error) == ([A], None)


def test_a_list_with_the_llama_processor_outlasts_logit_bias(monkeypatch):
    class Processors(list):
        pass

    def logit_bias_processor(): ...

    monkeypatch.setitem(sys.modules, "llama_cpp", SimpleNamespace(LogitsProcessorList=Processors))
    processor = LogitsProcessor(Grammar.from_regex("ab").compile(VOCAB))
    ours, others = Processors([processor]), Processors([print])
    assert ours.extend([logit_bias_processor]) == [logit_bias_processor, processor]
    assert others.extend([logit_bias_processor]) is None
    assert (ours, others) == ([processor], [print, logit_bias_processor])


@pytest.mark.parametrize(
    ("schema", "advice"),
    [
        ('{"type": "array", "not": {"uniqueItems": true}}', "remove this keyword from the schema"),
        ('{"$ref": "urn:other"}', "copy that schema into $defs"),
        ("[" * 5000, "send a simpler grammar"),
        ('{"name": "f", "parameters": {}}', "send it among the request's tools"),
        (
            '{"type": "object", "properties": {}, "minProperties": 1}',
            "since this server allows no undeclared keys",
        ),
    ],
    ids=["unsupported", "resource", "limit", "tool", "closed"],
)
def test_a_client_is_advised_of_what_it_can_do(schema, advice):
    reader = GrammarReader(VOCAB, additional_properties=False)
    with pytest.raises(GlrMaskError) as caught:
        reader.check(reader.schema(schema))
    assert advice in for_client(caught.value)


def test_a_server_logs_a_warning_on_one_line_and_does_not_raise_it(caplog):
    reader = GrammarReader(BYTE_VOCAB)
    grammar = reader.schema(r'{"properties": {"a\nb": {"type": "array", "maxItem": 1}}}')
    reader.check(grammar)
    reader.compile(grammar)
    [message] = caplog.messages
    assert message.startswith("in a request's grammar: /properties/a b/maxItem")


def test_a_stop_token_is_needed_if_nothing_else_spells_it():
    special = {"<|x|>": 3, "<|y|>": 4, "<|end|>": 5}
    vocab = vocab_of("a", "ab", "é", special_tokens=special, end_tokens=[3, 5])
    source = "start: <|y|> <[5]>"
    constraint = GrammarReader(vocab).gbnf_or_lark(source).compile(vocab)
    assert needed_stop_tokens([-1, *range(6), 2**40], constraint, source) == {0, 2, 4, 5}


def test_a_needed_special_token_stops_where_it_completes_the_output():
    constraint = Grammar.from_ebnf(f's ::= @token({END}) "a" @token({END})').compile(VOCAB)
    matcher = NeededStopsMatcher(constraint, [END], 4, {END}, print)
    steps = [(matcher.accept([it]), matcher.is_terminated()) for it in (END, A, END)]
    assert steps == [(True, False), (True, False), (True, True)]
    matcher.rollback(1)
    assert (allowed(matcher), matcher.is_terminated()) == ([END], False)


def test_a_needed_stop_token_is_text_until_the_output_is_complete():
    suspended, row = [], np.zeros(1, np.int32)
    constraint = Grammar.from_regex("abb(cb)?").compile(VOCAB)
    matcher = NeededStopsMatcher(constraint, [B], 4, {B}, suspended.append)

    def step(token):
        matcher.fill(row)
        assert matcher.accept([token])
        return [it for it in range(4) if row[0] >> it & 1], suspended[-1]

    assert not matcher.accept([A, B, C])
    assert matcher.allowed_prefix([A, B, B, B]) == [A, B]
    assert [step(it) for it in (A, B, B, B)] == [
        ([A], {B}),
        ([B], {B}),
        ([B], {B}),
        ([B, C], set()),
    ]
    assert matcher.is_terminated()
    matcher.rollback(1)
    assert matcher.allowed_prefix([B, C]) == [B]
    assert [step(it) for it in (C, B, B)] == [([B, C], set()), ([B], {B}), ([B], set())]


def allowed(matcher):
    rows = np.zeros((2, 1), np.int32)
    Matcher.fill_batch({0: matcher}, rows)
    matcher.fill(rows[1])
    assert rows[0] == rows[1]
    return [it for it in range(4) if rows[0, 0] >> it & 1]


def test_the_llama_processor_reports_a_forced_end_token_until_the_next_prompt():
    processor = LogitsProcessor(Grammar.from_regex("a+").compile(VOCAB), max_tokens=3)
    assert [finite(processor, [C] + [A] * it) for it in range(3)] == [[A], [A, END], [END]]
    assert processor.report() == BudgetReport(was_narrowed=True, was_cut_short=True)
    assert [finite(processor, [B] + [A] * it) for it in range(2)] == [[A], [A, END]]
    assert processor.report() == BudgetReport(was_narrowed=False, was_cut_short=False)


def test_a_dynamic_constraint_takes_a_budget():
    constraint = DynamicConstraint.from_ebnf('s ::= "a"+', VOCAB)
    processor = LogitsProcessor(constraint, end_tokens=[END], max_tokens=2)
    assert [finite(processor, it) for it in ([C], [C, A])] == [[A], [END]]


def test_a_budget_shrinks_by_the_tokens_that_the_grammar_is_not_shown():
    room = [10]
    matcher = Matcher(Grammar.from_regex("a+b").compile(VOCAB), None, 4)
    matcher.finish_within(lambda: room[-1])
    assert matcher.accept([A, A])
    matcher.rollback(1)
    room.append(3)
    assert matcher.allowed_prefix([A, A]) == [A]
    room.append(2)
    assert allowed(matcher) == [B]
    assert matcher.accept([B, END])
    assert matcher.was_cut_short()


def test_a_request_that_is_left_too_few_tokens_goes_on_without_a_budget():
    room = [10]
    matcher = Matcher(Grammar.from_regex("a+b").compile(VOCAB), None, 4)
    matcher.finish_within(lambda: room[-1])
    assert matcher.accept([A])
    room.append(1)
    assert allowed(matcher) == [A, B]


@pytest.mark.parametrize("stops", [[C], [C, END]])
def test_a_budget_counts_a_needed_stop_token(stops):
    matcher = NeededStopsMatcher(Grammar.from_regex("ca+").compile(VOCAB), stops, 4, {C}, print)
    with pytest.raises(GlrMaskError, match=r"room for 2 tokens, .* takes 3; raise max_tokens"):
        matcher.finish_within(lambda: 2)
    matcher.finish_within(lambda: 3)
    assert matcher.accept([C, A])
    assert allowed(matcher) == stops


def test_a_server_request_that_passes_a_limit_is_stopped(caplog):
    grammar = Grammar.from_ebnf('s ::= "a" | s s | s s s')
    constraint = grammar.compile(VOCAB, limits=Limits(step_work=300))
    matcher, row = Matcher(constraint, [END, 2**31], 4), np.zeros(1, np.int32)
    assert not matcher.accept([A] * 500)
    assert matcher.allowed_prefix([A] * 500) == []
    while matcher.accept([A]):
        pass
    matcher.fill(row)
    assert row.tolist() == [1 << END]
    assert "stopping a request" in caplog.text


def test_one_request_that_fails_spares_the_rest_of_a_batch(caplog):
    def matcher(ebnf, **limits):
        grammar = Grammar.from_ebnf(ebnf)
        constraint = grammar.compile(VOCAB, optimization="fast-build", limits=Limits(**limits))
        return Matcher(constraint, [END], 4)

    matchers = {
        4: matcher('s ::= "a" | "b" s "c"', step_work=1),
        0: matcher('s ::= "b"'),
        2: matcher('s ::= "c" | @token(99)'),
        3: matcher(f's ::= @token({END}) "a"'),
    }
    bitmask = np.full((5, 1), -1, np.int32)
    Matcher.fill_batch(matchers, bitmask)
    assert bitmask[:, 0].tolist() == [1 << B, -1, 1 << C, 1 << END, 1 << END]
    assert caplog.text.count("stopping a request") == 2


def test_a_server_request_whose_rollback_fails_is_stopped():
    class Costly:
        def rollback(self, _):
            raise GlrMaskError("too much work", "limit")

    matcher = Matcher(Grammar.from_regex("a*").compile(VOCAB), [END], 4)
    with pytest.raises(GlrMaskError, match="cannot undo"):
        matcher.rollback(1)
    state, matcher.state = matcher.state, Costly()
    matcher.rollback(1)
    matcher.state, row = state, np.zeros(1, np.int32)
    matcher.fill(row)
    assert row.tolist() == [1 << END]
    assert not matcher.accept([END])
    assert matcher.allowed_prefix([A]) == []
    matcher.reset()
    assert matcher.accept([A, END])


def test_the_cache_drops_the_least_recent_by_count_and_by_bytes():
    constraints = {pattern: Grammar.from_regex(pattern).compile(VOCAB) for pattern in "abc"}

    def compiles(cache, patterns):
        compiled = []
        for pattern in patterns:

            def compile(pattern=pattern):
                compiled.append(pattern)
                return constraints[pattern]

            cache.get(("regex", pattern), compile)
        return "".join(compiled)

    size = sum(len(pattern) + it.memory_bytes for pattern, it in constraints.items())
    assert compiles(ConstraintCache(most_bytes=size), "abacab") == "abc"
    assert compiles(ConstraintCache(most_entries=2), "abacab") == "abcb"
    assert compiles(ConstraintCache(most_bytes=size - 1), "abacab") == "abcb"
    assert compiles(ConstraintCache(most_bytes=1), "aa") == "aa"
