"""The classes as Python objects: printing, copying, pickling, lifetimes and threads."""

import copy
import gc
import inspect
import itertools
import pickle
import string
import sys
import threading
import time
import tomllib
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import glrmask
import numpy as np
import pytest
from api_support import after, allowed, llama_cpp_stand_in, vocab_of
from glrmask import Constraint, DynamicConstraint, GlrMaskError, Grammar, Limits, Token, Vocab

VOCAB = vocab_of("a", "b", "1", exact_only_ids=[9])
PAIR = "start s; extern grammar x; extern token T; extern token U; nt s = x T U;"
COPIERS = [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


def test_reprs_summarise():
    grammar = Grammar.from_glrm(PAIR)
    grammar.bind("T", Token(9))
    constraint = DynamicConstraint.from_ebnf('s ::= "a"', VOCAB)
    objects = [VOCAB, Token(9), VOCAB.tokens([0, 9]), grammar, grammar.prepare(VOCAB), constraint]
    assert list(map(repr, [*objects, constraint.start(), after(constraint, 0)])) == [
        "<Vocab: 3 tokens>",
        "<Token: ID 9>",
        "<ExactTokens: 2 tokens in 2 ranges>",
        "<Grammar: GLRM, T bound>",
        "<PreparedGrammar: 2 open slots>",
        "<DynamicConstraint: 3 tokens, masks of 1 word>",
        "<DynamicConstraintState: incomplete>",
        "<DynamicConstraintState: accepting>",
    ]


def test_every_class_and_method_is_documented():
    classes = [it for name, it in vars(glrmask).items() if name[0].isupper()]
    assert len(classes) > 20
    for cls in classes:
        members = [getattr(cls, name) for name in vars(cls) if not name.startswith("_")]
        methods = [it for it in members if callable(it) or inspect.isgetsetdescriptor(it)]
        assert [it for it in [cls, *methods] if not it.__doc__] == []
    assert "end_tokens: IDs that end the sequence" in Grammar.compile.__doc__
    assert inspect.signature(Grammar.from_lark).parameters["profile"].default == "recognition"


def test_the_version_is_the_projects():
    manifest = tomllib.loads((Path(__file__).parents[2] / "Cargo.toml").read_text())
    assert glrmask.__version__ == manifest["workspace"]["package"]["version"]


@pytest.mark.parametrize("duplicate", COPIERS)
class TestCopies:
    @pytest.mark.parametrize("value", [VOCAB, Token(9), VOCAB.tokens([1, 9]), Limits(nesting=3)])
    def test_values_are_equal(self, duplicate, value):
        assert duplicate(value) == value

    def test_a_llama_cpp_vocabulary_keeps_its_end_tokens(self, duplicate, monkeypatch):
        monkeypatch.setitem(sys.modules, "llama_cpp", llama_cpp := llama_cpp_stand_in())
        vocab = Vocab.from_llama_cpp(llama_cpp.Llama())
        assert duplicate(vocab).llama_cpp_end_token_ids == [0, 1, 4, 5]

    @pytest.mark.parametrize(
        ("child", "first"),
        [
            (Grammar.from_json_schema({"$ref": "u:n"}, resources={"u:n": {"const": 1}}), 2),
            (Grammar.from_ebnf('s ::= "a"'), 0),
            (Grammar.from_lark("start: <|x|>", profile="llm", token_names={"x": 1}), 1),
            (Grammar.from_gbnf('root ::= "b"'), 1),
            (Grammar.from_regex("b"), 1),
            (Grammar.from_choices(["a"]), 0),
            (Grammar.exact(VOCAB.tokens([9])), 9),
        ],
    )
    def test_a_grammar_keeps_its_bindings_and_is_independent(self, duplicate, child, first):
        grammar = Grammar.from_glrm(PAIR)
        grammar.bind("x", child)
        grammar.bind("T", Token(9))
        copied = duplicate(grammar)
        copied.bind("U", VOCAB.tokens([0]))
        assert [slot.name for slot in grammar.requirements] == ["U"]
        assert after(duplicate(copied).compile(VOCAB), first, 9, 0).is_accepting()

    def test_a_prepared_grammar_is_independent(self, duplicate):
        prepared = Grammar.from_glrm(PAIR).prepare(VOCAB)
        copied = duplicate(prepared)
        copied.bind("T", Token(9))
        assert (len(prepared.requirements), len(copied.requirements)) == (3, 2)

    @pytest.mark.parametrize("cls", [Constraint, DynamicConstraint])
    def test_a_constraint_keeps_its_class(self, duplicate, cls):
        copied = duplicate(cls.from_ebnf('s ::= "b"', VOCAB))
        assert (type(copied), allowed(copied.start())) == (cls, [1])

    def test_an_error_keeps_its_details(self, duplicate):
        copied = duplicate(GlrMaskError("bad", "syntax", None, 2, 3))
        assert (str(copied), copied.kind, copied.line, copied.column) == ("bad", "syntax", 2, 3)


@pytest.mark.parametrize("cls", [Constraint, DynamicConstraint])
def test_a_state_is_copied_but_not_pickled(cls):
    state = cls.from_ebnf('s ::= "a"', VOCAB).start()
    for copied in copy.copy(state), copy.deepcopy(state):
        copied.commit_token(0)
        assert (type(copied), state.is_accepting()) == (type(state), False)
    with pytest.raises(TypeError, match="pickle"):
        pickle.dumps(state)


def test_a_pickle_of_another_release_is_refused():
    version = glrmask.__version__.encode()
    with pytest.raises(GlrMaskError, match="the pickle is from glrmask 99"):
        pickle.loads(pickle.dumps(VOCAB).replace(version, b"9" * len(version)))


def test_a_state_and_its_mask_outlive_what_made_them():
    vocab = vocab_of("a", "b")
    constraint = Constraint.from_ebnf('s ::= "a" "b"', vocab)
    state = constraint.start()
    references = [weakref.ref(it) for it in (vocab, constraint, state)]
    del vocab, constraint
    gc.collect()
    state.commit_token(0)
    mask = state.mask()
    del state
    gc.collect()
    assert [reference() for reference in references] == [None] * 3
    assert mask.tolist() == [False, True]


def releases_the_gil(call):
    """Whether another thread runs during `call`. Python is told never to switch by itself."""
    ticks, stop = itertools.count(), threading.Event()

    def tick():
        while not stop.is_set():
            next(ticks)
            time.sleep(0.0001)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    sys.setswitchinterval(1000)
    try:
        thread.start()
        before = next(ticks)
        call()
        return next(ticks) > before + 1
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(interval)


def ever_releases_the_gil(make_call):
    """A busy machine may not run the other thread during one call."""
    return any(releases_the_gil(make_call()) for _ in range(50))


@pytest.fixture(scope="module")
def words():
    return ["".join(it) for it in itertools.product(string.ascii_lowercase[:20], repeat=4)]


def test_compiling_and_loading_release_the_gil(words):
    vocab, grammar = vocab_of(*words), Grammar.from_choices(words[::8])
    data = grammar.compile(vocab).save()
    assert ever_releases_the_gil(
        lambda: partial(grammar.compile, vocab, optimization="fast-runtime")
    )
    assert ever_releases_the_gil(lambda: partial(Constraint.load, data))


def test_reading_slots_and_pickling_release_the_gil(words):
    source = "start s extern token T nt s = T | " + " | ".join(map(repr, words[::40]))
    unread, bound = partial(Grammar.from_glrm, source), Grammar.from_glrm(source)
    bound.bind("T", Token(0))
    assert ever_releases_the_gil(lambda: partial(getattr, unread(), "requirements"))
    assert ever_releases_the_gil(lambda: unread().read_requirements)
    assert ever_releases_the_gil(lambda: partial(unread().bind, "T", Token(0)))
    vocab = vocab_of(*words)
    assert ever_releases_the_gil(lambda: partial(pickle.dumps, vocab))
    for data in map(pickle.dumps, [bound, vocab, vocab.tokens([0])]):
        assert ever_releases_the_gil(lambda data=data: partial(pickle.loads, data))


@pytest.mark.parametrize("method", ["fill_mask", "mask"])
def test_only_a_cold_mask_releases_the_gil(words, method):
    grammar = Grammar.from_regex("|".join(words[::7]))

    def cold_call():
        state = grammar.compile(vocab_of(*words), optimization="fast-build").start()
        arguments = [np.zeros(state.mask_len(), np.int32)] * (method == "fill_mask")
        return partial(getattr(state, method), *arguments)

    assert ever_releases_the_gil(cold_call)
    call = cold_call()
    call()
    assert not releases_the_gil(lambda: [call() is None for _ in range(2000)])
    assert allowed(call.func.__self__) == list(range(0, len(words), 7))


def test_threads_share_a_constraint(words):
    constraint = Grammar.from_regex("(a[a-t]{3})+b{4}").compile(vocab_of(*words))

    def run(_):
        return int(after(constraint, 0).mask().sum())

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(run, range(16))) == {20**3 + 1}
