import _thread
import contextlib
import itertools
import multiprocessing
import os
import pickle
import signal
import threading

import pytest
from glrmask import Constraint, GlrMaskError, Grammar, Limits, Token
from support import BYTE_VOCAB, matches

SCHEMA = {"items": {"items": {"pattern": "^(a|b)*a(a|b){9}$", "not": {"pattern": "aab"}}}}
TEXT = '[["abbbbbbbbb"]]'


@pytest.mark.parametrize(
    "limit", ["source_bytes", "nesting", "grammar_bytes", "compile_work", "step_work", "call_bytes"]
)
def test_a_limit_says_how_to_raise_it(limit):
    def decode(**limits):
        constraint = Grammar.from_json_schema(SCHEMA).compile(BYTE_VOCAB, limits=Limits(**limits))
        return matches(constraint, TEXT)

    with pytest.raises(GlrMaskError, match=f"raise {limit} in the limits option") as caught:
        decode(**{limit: 2})
    assert caught.value.kind == "limit"
    assert decode()


def compile_on_all_cores():
    constraint = Grammar.from_json_schema(SCHEMA).compile(BYTE_VOCAB, optimization="fast-runtime")
    assert matches(constraint, TEXT)


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot fork")
# Other tests leave threads behind, of which Python 3.12 warns.
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_compiles_after_its_parent_did():
    compile_on_all_cores()
    child = multiprocessing.get_context("fork").Process(target=compile_on_all_cores, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@contextlib.contextmanager
def stopped_by_ctrl_c(meanwhile):
    """The block must be stopped by the third press. Each press also calls `meanwhile`."""
    presses, done = itertools.count(1), threading.Event()

    # Were handlers run only after the call, all the presses would come as one, and be ignored.
    def handle(*_):
        meanwhile()
        if next(presses) == 3:
            raise KeyboardInterrupt

    def press():
        while not done.wait(0.05):
            _thread.interrupt_main()

    previous, presser = signal.signal(signal.SIGINT, handle), threading.Thread(target=press)
    presser.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        done.set()
        presser.join()
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("nesting", [256, 1000])
def test_ctrl_c_stops_a_long_compile(nesting):
    same = {"pattern": "^[ab]*(a[ab]{40}|c)$"}
    endless = Grammar.from_json_schema(
        {"type": "string", "pattern": "^[ab]*a[ab]{40}$", "not": same}
    )

    def compile_another():
        assert matches(Grammar.from_regex("a").compile(BYTE_VOCAB), "a")

    with stopped_by_ctrl_c(compile_another):
        endless.compile(BYTE_VOCAB, limits=Limits(nesting=nesting, compile_work=100_000_000))
    compile_on_all_cores()


def test_ctrl_c_stops_the_reading_of_slots_and_the_grammar_is_not_locked_meanwhile():
    endless = Grammar.from_glrm(
        "start s extern token T nt s = T X t X = /[ab]*a[ab]{40}/ - /[ab]*(a[ab]{40}|c)/"
    )
    parent = Grammar.from_glrm("start s extern grammar child nt s = child")
    limits = Limits(compile_work=100_000_000)
    with stopped_by_ctrl_c(endless.clone):
        endless.read_requirements(limits=limits)
    with stopped_by_ctrl_c(endless.clone):
        endless.bind("T", Token(7), limits=limits)
    with stopped_by_ctrl_c(parent.clone):
        parent.bind("child", endless, limits=limits)
    assert [slot.name for slot in parent.requirements] == ["child"]


def test_raised_limits_reach_every_call_that_reads_a_source():
    source = "start s extern token T nt s = " + "(" * 300 + "T" + ")" * 300
    grammar, limits = Grammar.from_glrm(source), Limits(nesting=300)
    with pytest.raises(GlrMaskError, match="raise nesting"):
        grammar.bind("T", Token(7))
    assert [slot.name for slot in Grammar.from_glrm(source).read_requirements(limits=limits)] == [
        "T"
    ]
    grammar.bind("T", Token(7), limits=limits)
    for constraint in [
        pickle.loads(pickle.dumps(grammar)).compile(BYTE_VOCAB, limits=limits),
        Constraint.from_glrm_grammar(source, BYTE_VOCAB, bindings={"T": 7}, limits=limits),
    ]:
        assert list(constraint.start().forced_tokens()) == [7]


def test_loading_takes_limits():
    grammar = Grammar.from_json_schema(SCHEMA)
    for saved in [grammar.compile(BYTE_VOCAB), grammar.prepare(BYTE_VOCAB)]:
        with pytest.raises(GlrMaskError, match="raise grammar_bytes"):
            type(saved).load(saved.save(), limits=Limits(grammar_bytes=2))
