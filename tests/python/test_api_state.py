"""Masks, commits, termination, forcing and markers, in both kinds of state."""

import numpy as np
import pytest
from api_support import after, allowed, vocab_of
from glrmask import Constraint, DynamicConstraint, GlrMaskError, MarkerEvent, Vocab

VOCAB = Vocab.from_id_to_bytes({0: b"a", 1: b"b", 2: b"", 31: b"ab", 40: b"c"})
END = 41


@pytest.fixture(params=[Constraint, DynamicConstraint])
def compile(request):
    return lambda body, vocab=VOCAB, **options: request.param.from_ebnf(
        f"s ::= {body}", vocab, **options
    )


@pytest.fixture
def constraint(compile):
    return compile('"a" "b" "c"?')


def test_mask_is_boolean_by_id_and_does_not_advance(constraint):
    state = constraint.start()
    mask = state.mask()
    assert (mask.dtype, mask.shape) == (np.bool_, (41,))
    mask[:] = True
    assert allowed(state) == allowed(state) == [0, 31]


def test_mask_pads_to_a_size_but_never_truncates(constraint):
    state = constraint.start()
    assert state.mask(size=100).tolist() == [id in (0, 31) for id in range(100)]
    with pytest.raises(GlrMaskError, match="size is 40, but token IDs need 41"):
        state.mask(40)
    with pytest.raises(MemoryError):
        state.mask(2**62)


def test_an_empty_vocabulary_has_empty_masks(compile):
    state = compile('""', vocab_of()).start()
    state.fill_mask(np.zeros(0, np.int32))
    assert (state.mask_len(), state.mask().shape) == (0, (0,))


def test_fill_mask_packs_bits_into_a_row_and_zeroes_the_surplus(constraint):
    rows = np.full((3, 3), -1, np.int32)
    assert constraint.start().fill_mask(rows[1]) is None
    assert constraint.mask_len() == 2
    assert rows.view(np.uint32).tolist() == [[2**32 - 1] * 3, [2**31 + 1, 0, 0], [2**32 - 1] * 3]


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("array", "error", "message"),
    [
        (np.full(1, 7, np.int32), GlrMaskError, "has 1 words, but 2 are needed"),
        (read_only(np.full(2, 7, np.int32)), ValueError, "read-only"),
        (np.full(4, 7, np.int32)[::2], ValueError, "contiguous"),
        (np.full(4, 7, np.int32)[::-1], ValueError, "contiguous"),
        (np.frombuffer(bytearray(b"\7" * 9), np.int32, offset=1), ValueError, "aligned"),
        (np.full(2, 7, np.int64), TypeError, "array of int32, not .* of int64"),
        (np.full(2, 7, np.dtype(np.int32).newbyteorder()), TypeError, "array of int32"),
        (np.full((1, 2), 7, np.int32), TypeError, r"one-dimensional.*shape \(1, 2\)"),
        ([7, 7], TypeError, "array of int32, not list"),
    ],
)
def test_an_unfit_array_is_refused_and_unchanged(constraint, array, error, message):
    before = np.array(array)
    with pytest.raises(error, match=message):
        constraint.start().fill_mask(array)
    assert np.array_equal(array, before)


def test_states_are_independent_and_an_accepting_one_may_go_on(constraint):
    by_tokens, by_bytes, idle = (constraint.start() for _ in range(3))
    by_tokens.commit_token(np.int64(0))
    halfway = by_tokens.clone()
    by_tokens.commit_token(token_id=1)
    by_bytes.commit_bytes(b"ab")
    for state in by_tokens, by_bytes:
        assert (state.is_accepting(), state.is_rejected(), allowed(state)) == (True, False, [40])
    assert (halfway.is_accepting(), allowed(halfway), allowed(idle)) == (False, [1], [0, 31])


@pytest.mark.parametrize(
    ("method", "argument"), [("commit_token", 1), ("commit_token", 2), ("commit_bytes", b"ac")]
)
def test_a_forbidden_commit_rejects_for_good(constraint, method, argument):
    state = constraint.start()
    with pytest.raises(ValueError, match="not allowed") as caught:
        getattr(state, method)(argument)
    assert caught.value.kind == "rejected"
    assert (state.is_rejected(), state.is_accepting(), allowed(state)) == (True, False, [])
    state.commit_bytes(b"")
    with pytest.raises(GlrMaskError, match="earlier commit"):
        state.commit_token(0)


@pytest.mark.parametrize(
    ("method", "argument", "error"),
    [
        ("commit_token", 3, GlrMaskError),
        ("commit_token", -1, ValueError),
        ("commit_token", 2**32, ValueError),
        ("commit_token", 0.0, TypeError),
        ("commit_bytes", "a", TypeError),
    ],
)
def test_a_meaningless_commit_changes_nothing(constraint, method, argument, error):
    state = constraint.start()
    with pytest.raises(error):
        getattr(state, method)(argument)
    assert allowed(state) == [0, 31]


def test_a_decoder_can_handle_end_tokens_itself(constraint):
    state, end_tokens, sampled = constraint.start(), [END], []
    while True:
        mask = state.mask(END + 1)
        if state.is_accepting():
            mask[end_tokens] = True
        token = np.where(mask, np.arange(END + 1), -1).argmax()
        if token in end_tokens:
            break
        state.commit_token(token)
        sampled.append(token)
    assert sampled == [31]


def test_an_end_token_is_allowed_on_acceptance_and_terminates(compile):
    constraint = compile('"ab" "c"?', end_tokens=[END])
    assert (allowed(constraint.start()), allowed(after(constraint, 31))) == ([0, 31], [40, END])
    state = after(constraint, 31, END)
    with pytest.raises(GlrMaskError) as caught:
        state.commit_token(40)
    assert caught.value.kind == "terminated"
    assert (state.is_terminated(), state.is_accepting(), state.is_rejected()) == (True, True, False)
    assert allowed(state) == []


def test_the_three_kinds_of_forcing(compile):
    state = compile('"abc" ("a" | "b")').start()
    assert (state.forced(), state.forced_tokens(), state.forced_bytes()) == ([31, 40], [], b"abc")
    state.commit_token(0)
    assert state.forced_tokens() == [1, 40]
    assert allowed(state) == [1]


def test_marker_events_are_named_tuples_of_the_last_commit(compile):
    constraint = compile('@mark(7) "a" @mark(3) "b" "c"')
    state = constraint.start()
    assert constraint.marker_ids() == [3, 7]
    assert state.marker_events() == [(7, 0)]
    state.commit_token(31)
    assert state.clone().marker_events() == [MarkerEvent(id=3, byte_offset=1)]
    assert state.marker_events()[0].byte_offset == 1
    state.commit_token(40)
    assert state.marker_events() == []
