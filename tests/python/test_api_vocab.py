"""Vocabularies and sets of exact tokens."""

import pickle
import re
import sys

import numpy as np
import pytest
from api_support import after, allowed, llama_cpp_stand_in, vocab_of
from glrmask import GlrMaskError, Grammar, Token, TokenRange, Vocab


def test_both_mappings_describe_the_same_vocabulary():
    by_id = Vocab.from_id_to_bytes({0: b"a", 40: bytearray(b"b"), np.int64(7): memoryview(b"c")})
    by_bytes = Vocab.from_dict({b"a": 0, b"b": 40, b"c": 7})
    assert by_id == by_bytes
    assert hash(by_id) == hash(by_bytes)
    assert by_id != Vocab.from_dict({b"a": 0, b"b": 7, b"c": 40})
    assert (len(by_id), by_id.size) == (3, 3)
    assert allowed(Grammar.from_regex("[bc]").compile(by_bytes).start()) == [7, 40]


def test_tokens_may_split_characters_hold_nul_and_share_bytes():
    vocab = vocab_of(b"\xc3", b"\xa9", "é", "é", b"\0")
    constraint = Grammar.from_choices(["é\0"]).compile(vocab)
    assert allowed(constraint.start()) == [0, 2, 3]
    assert after(constraint, 0, 1, 4).is_accepting()


def test_exact_only_ids_widen_the_mask_but_not_the_size():
    vocab = Vocab.from_id_to_bytes({0: b"a"}, [99])
    assert vocab == Vocab.from_dict({b"a": 0}, exact_only_ids=range(99, 100))
    assert len(vocab) == 1
    assert Grammar.from_regex(".*").compile(vocab).start().mask().tolist() == [True] + [False] * 99


def test_a_vocabulary_without_a_cache_gives_the_same_masks():
    constraint = Grammar.from_regex("[ab]+c").compile(vocab_of("a", "bc", "c", cache_bytes=0))
    assert (allowed(constraint.start()), allowed(after(constraint, 0))) == ([0, 1], [0, 1, 2])


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Vocab.from_id_to_bytes([b"a"]), TypeError, "id_to_bytes must be a mapping"),
        (lambda: Vocab.from_id_to_bytes({3: "a"}), TypeError, "id_to_bytes[3] must be bytes"),
        (lambda: Vocab.from_id_to_bytes({1.0: b""}), TypeError, "must be an integer, not float"),
        (lambda: Vocab.from_id_to_bytes({-1: b""}), ValueError, "from 0 to 4294967295, not -1"),
        (lambda: Vocab.from_dict({b"a": 2**32}), ValueError, "token_to_id[b'a'] must be from 0"),
        (lambda: Vocab.from_dict({"a": 0}), TypeError, "a key of token_to_id must be bytes"),
        (lambda: Vocab.from_dict({b"a": 0, b"b": 0}), GlrMaskError, "ID 0 occurs more than once"),
        (lambda: vocab_of("a", exact_only_ids=[0]), GlrMaskError, "ID 0 occurs more than once"),
        (lambda: vocab_of(exact_only_ids=[5, 5]), GlrMaskError, "ID 5 occurs more than once"),
        (lambda: vocab_of(exact_only_ids=b"\5"), TypeError, "exact_only_ids must be a list"),
        (lambda: vocab_of(cache_bytes=-1), ValueError, "cache_bytes must be from 0"),
        (lambda: vocab_of("a").tokens([1]), GlrMaskError, "token 1 is not in the vocabulary"),
        (lambda: vocab_of("a").tokens([0, 0]), GlrMaskError, "ID 0 occurs more than once"),
        (lambda: vocab_of("a").token_ranges([(0, 0)]), GlrMaskError, "0..0 is empty"),
        (lambda: vocab_of("a").token_ranges([(1, 0)]), GlrMaskError, "1..0 is empty"),
        (lambda: vocab_of("a").token_ranges([(0, 2)]), GlrMaskError, "token 1 is not in"),
        (lambda: vocab_of("a").token_ranges([(0, 2**32 + 1)]), GlrMaskError, "the largest ID"),
        (lambda: vocab_of("a").token_ranges([range(0, 4, 2)]), ValueError, "with step 1"),
        (lambda: vocab_of("a").token_ranges([0, 1]), TypeError, "ranges[0] must be a range or"),
        (lambda: Token(-1), ValueError, "id must be from 0 to 4294967295"),
        (lambda: Vocab.from_llama_cpp("model.gguf"), TypeError, "must be a llama_cpp.Llama"),
    ],
)
def test_bad_input_is_named(make, error, message):
    with pytest.raises(error, match=re.escape(message)):
        make()


def test_an_error_in_the_callers_iterable_passes_through():
    with pytest.raises(ZeroDivisionError):
        vocab_of("a").tokens(1 // zero for zero in [0])


def test_ranges_are_half_open_and_merge():
    vocab = vocab_of(*"abcdef", exact_only_ids=[2**32 - 1])
    tokens = vocab.token_ranges([(1, 3), range(2, 4), TokenRange(4, 5), (2**32 - 1, 2**32)])
    assert tokens.ranges == [TokenRange(start=1, end=5), (2**32 - 1, 2**32)]
    assert tokens.ids == [1, 2, 3, 4, 2**32 - 1]
    assert (len(tokens), tokens.size) == (5, 5)
    assert tokens == vocab.tokens(tokens.ids) == vocab.token_ranges(tokens.ranges)


def test_an_exact_set_takes_one_token_by_id():
    vocab = vocab_of("a", "a", "b")
    constraint = Grammar.exact(vocab.tokens([1, 2])).compile(vocab)
    assert allowed(constraint.start()) == [1, 2]
    assert after(constraint, 1).is_accepting()
    assert allowed(after(constraint, 1)) == []
    with pytest.raises(GlrMaskError):
        constraint.start().commit_bytes(b"a")


def test_the_empty_set_matches_nothing():
    vocab = vocab_of("a")
    with pytest.raises(ValueError, match="no text matches"):
        Grammar.exact(vocab.tokens([])).compile(vocab)


def test_llama_cpp_tokens_that_are_not_text_become_end_tokens(monkeypatch):
    llama_cpp = llama_cpp_stand_in()
    monkeypatch.setitem(sys.modules, "llama_cpp", llama_cpp)
    llm = llama_cpp.Llama()
    vocab = Vocab.from_llama_cpp(llm)
    assert vocab.llama_cpp_end_token_ids == [0, 1, 4, 5]
    text = {2: b" a", 3: b"\xc3\0", 6: b"x" * 300, 7: b"{}"}
    assert vocab == Vocab.from_id_to_bytes(text, exact_only_ids=[0, 1, 4, 5])
    for copy in vocab, pickle.loads(pickle.dumps(vocab)):
        assert copy.special_tokens == {"<s>": 0, "</s>": 1, "<unused>": 4}
        assert (copy.end_tokens, copy.llama_cpp_end_token_ids) == ([1], [0, 1, 4, 5])
        assert Grammar.from_regex("x").compile(copy).end_tokens == []
    assert vocab_of("a", exact_only_ids=[1]).llama_cpp_end_token_ids == []

    llm.model = None
    with pytest.raises(ValueError, match="closed"):
        Vocab.from_llama_cpp(llm)
