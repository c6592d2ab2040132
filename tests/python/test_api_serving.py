"""Drafts, rollback, batches and logits."""

import pickle
import random
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from api_support import after, allowed, vocab_of
from glrmask import DynamicConstraint, GlrMaskError, Grammar, Limits, apply_mask, fill_masks

END = 40
VOCAB = vocab_of("[", "]", "1", ",", "1]", "x", special_tokens={"</s>": END}, end_tokens=[END])
LIST = Grammar.from_json_schema({"type": "array", "items": {"const": 1}}, whitespace="compact")
CONSTRAINT = LIST.compile(VOCAB)


def test_a_draft_is_validated_without_advancing():
    state = CONSTRAINT.start()
    drafts = [[], [5], [0, 2, 5, 1], [0, 4, END, END], np.array([0, 999]), (0, END)]
    assert [state.validate_tokens(draft) for draft in drafts] == [0, 0, 2, 3, 1, 1]
    assert allowed(state) == [0]


def test_a_draft_is_committed_whole_or_not_at_all():
    state = CONSTRAINT.start()
    assert state.try_commit_tokens([0, 2, 5]) is False
    with pytest.raises(TypeError, match=re.escape("token_ids[1] must be an integer")):
        state.try_commit_tokens([0, "2"])
    assert allowed(state) == [0]
    assert state.try_commit_tokens([0, 4, END]) is True
    assert state.is_terminated()


def test_rollback_undoes_an_end_token_and_a_failed_commit():
    state = after(CONSTRAINT, 0, 4, END)
    state.rollback(0)
    state.rollback(1)
    assert (state.is_terminated(), allowed(state)) == (False, [END])
    with pytest.raises(GlrMaskError, match="expected the end"):
        state.commit_token(5)
    with pytest.raises(GlrMaskError, match="cannot undo 4 commits: 3 are on record"):
        state.rollback(4)
    state.rollback(2)
    assert (state.is_rejected(), allowed(state)) == (False, [1, 2, 4])


def test_masks_drafts_commits_and_rollback_agree():
    chance, state, taken, ends = random.Random(7), CONSTRAINT.start(), [], 0
    for _ in range(2000):
        assert allowed(state) == allowed(after(CONSTRAINT, *taken))
        assert allowed(state) == [it for it in range(END + 2) if state.validate_tokens([it])]
        if state.is_terminated() or chance.random() < 0.2:
            ends += state.is_terminated()
            count = chance.randint(0, len(taken))
            state.rollback(count)
            del taken[len(taken) - count :]
        else:
            draft = [chance.choice(allowed(state)), chance.choice([1, 2, 3, END])]
            draft = draft[: chance.randint(1, 2)]
            is_allowed = state.validate_tokens(draft) == len(draft)
            assert state.try_commit_tokens(draft) == is_allowed
            taken += draft * is_allowed
    assert ends > 50


@pytest.mark.parametrize("constraint", [CONSTRAINT, DynamicConstraint(CONSTRAINT)])
def test_end_tokens_can_differ_by_request_and_outlast_a_reset(constraint):
    state = constraint.start(end_tokens=[5, 70])
    for _ in range(2):
        assert state.try_commit_tokens([0, 1])
        assert (allowed(state), state.mask_len()) == ([5, 70], 3)
        state.reset()
    assert allowed(after(constraint, 0, 1)) == constraint.end_tokens == [END]


def test_a_failed_commit_says_what_was_expected():
    state = after(CONSTRAINT, 0, 2)
    assert state.expected() == "`,`, `.0` or `]`"
    with pytest.raises(GlrMaskError, match=re.escape("expected `,`, `.0` or `]`, found `x`")):
        state.commit_token(5)


def test_a_grammar_is_checked_without_a_vocabulary():
    assert LIST.check() == []
    repeating = {"not": {"uniqueItems": True}}
    [warning] = Grammar.from_json_schema(repeating, on_unsupported="relax").check()
    assert warning.startswith("/not/uniqueItems")
    with pytest.raises(GlrMaskError, match="/not/uniqueItems"):
        Grammar.from_json_schema(repeating).check()
    with pytest.raises(GlrMaskError) as raised:
        LIST.check(limits=Limits(source_bytes=5))
    assert raised.value.kind == "limit"


def test_memory_counts_the_grammar_and_grows_with_the_tables():
    words = Grammar.from_choices(f"{number}{'x' * 1000}" for number in range(100)).compile(VOCAB)
    assert words.memory_bytes - words.cache_bytes > 100_000
    constraint = LIST.compile(VOCAB, optimization="fast-build")
    before = constraint.memory_bytes
    after(constraint, 0, 2, 3).mask()
    assert constraint.memory_bytes > before


def test_a_batch_fills_each_row_and_no_other():
    state, bitmask = after(CONSTRAINT, 0), np.full((6, 3), 7, np.int32)
    fill_masks(iter([state, None, after(CONSTRAINT, 0, 1), state]), bitmask[1:])
    assert bitmask.tolist() == [[7] * 3, [22, 0, 0], [-1] * 3, [0, 256, 0], [22, 0, 0], [7] * 3]
    fill_masks([], bitmask[:0])


@pytest.mark.parametrize(
    ("states", "bitmask", "message"),
    [
        (3, np.full((2, 2), 7, np.int32), "2 rows of 2 words, but 3 rows of 2 are needed"),
        (1, np.full((2, 1), 7, np.int32), "2 rows of 1 words, but 1 rows of 2 are needed"),
        (1, np.full(2, 7, np.int32), "must have two dimensions"),
        (1, np.full((2, 4), 7, np.int32)[:, :2], "must be contiguous"),
        (1, np.frombuffer(np.full(2, 7, np.int32).tobytes(), np.int32)[None], "read-only"),
        (1, np.full((1, 2), 7, np.int64), "must be int32, not int64"),
        (1, [[7, 7]], "must be a NumPy array or a torch tensor, not list"),
    ],
)
def test_a_bitmask_that_does_not_fit_is_left_alone(states, bitmask, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fill_masks([CONSTRAINT.start()] * states, bitmask)
    assert (np.asarray(bitmask) == 7).all()


def over_its_limit():
    return LIST.compile(VOCAB, optimization="fast-build", limits=Limits(step_work=1)).start()


def test_a_mask_that_passes_the_limit_allows_nothing():
    bitmask = np.full(3, -1, np.int32)
    with pytest.raises(GlrMaskError, match="step_work") as caught:
        over_its_limit().fill_mask(bitmask)
    assert (bitmask.tolist(), caught.value.rows) == ([0, 0, 0], [])


def test_failed_rows_are_named_and_allow_nothing():
    good, too_wide = after(CONSTRAINT, 0), CONSTRAINT.start(end_tokens=[64])
    bitmask = np.full((5, 2), 7, np.int32)
    with pytest.raises(GlrMaskError, match=r"^in row 1: .*step_work.*row 3 failed too") as caught:
        fill_masks([good, over_its_limit(), None, too_wide, good], bitmask)
    assert bitmask.tolist() == [[22, 0], [0, 0], [-1, -1], [0, 0], [22, 0]]
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert (error.kind, error.rows) == ("limit", [1, 3])


@pytest.mark.parametrize("rows", [64, 131])
def test_a_batch_that_threads_share_keeps_its_rows_in_order(rows):
    kinds = [after(CONSTRAINT, 0), over_its_limit(), None, after(CONSTRAINT, 0, 1), None]
    masks = [[22, 0], [0, 0], [-1, -1], [0, 256], [-1, -1]]
    bitmask = np.full((rows + 1, 2), 7, np.int32)
    with pytest.raises(GlrMaskError, match=r"^in row 1: .*step_work") as caught:
        fill_masks([kinds[row % 5] for row in range(rows)], bitmask)
    assert bitmask.tolist() == [*(masks[row % 5] for row in range(rows)), [7, 7]]
    assert caught.value.rows == list(range(1, rows, 5))


def test_a_batch_lets_other_threads_run():
    """With so long a switch interval, the watcher runs only if the GIL is given up."""
    states, bitmask = [CONSTRAINT.start()] * 2000, np.zeros((2000, 2), np.int32)
    may_look, seen, interval = threading.Event(), [], sys.getswitchinterval()
    watcher = threading.Thread(target=lambda: seen.append(may_look.wait()))
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        may_look.set()
        for _ in range(10_000):
            if not seen:
                fill_masks(states, bitmask)
        assert seen
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


def test_threads_fill_their_own_rows_from_cold_tables():
    vocab = vocab_of(*(f"{number:x}" for number in range(5000)))
    grammars = [Grammar.from_regex(f"[0-{last}]+") for last in range(8)]
    states = [it.compile(vocab, optimization="fast-build").start() for it in grammars]
    bitmask = np.zeros((4, 8, 157), np.int32)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rows: fill_masks(states, rows), bitmask))
    assert (unpacked(bitmask, 5000) == [state.mask() for state in states]).all()


def unpacked(bitmask, width):
    bits = np.unpackbits(bitmask.view(np.uint8), axis=-1, count=width, bitorder="little")
    return bits.astype(bool)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f4"])
@pytest.mark.parametrize("width", [0, 31, 128, 150, 160, 200])
def test_forbidden_logits_become_minus_infinity(dtype, width):
    chance = np.random.default_rng(width)
    bitmask = chance.integers(-(2**31), 2**31, (3, 5), np.int32)
    bitmask[:, 1:3] = [0, -1]
    before = chance.normal(size=(3, width)).astype(dtype)
    expected = np.where(unpacked(bitmask, width), before, -np.inf)

    last_position = np.stack([before] * 2, axis=1)[:, -1]
    for logits in before.copy(), np.array(before, order="F"), last_position:
        apply_mask(logits, np.array(bitmask, order="F"))
        assert (logits == expected).all()
    for mask in bitmask[1], bitmask[1:2]:
        row = before[1].copy()
        apply_mask(row, mask)
        assert (row == expected[1]).all()


def test_logits_may_be_a_field_of_records():
    records = np.array([(0, 1.5), (1, 2.5)], [("id", np.intc), ("logit", np.single)])
    apply_mask(records["logit"], np.array([2], np.int32))
    assert records.tolist() == [(0, -np.inf), (1, 2.5)]


@pytest.mark.parametrize(
    ("logits", "bitmask", "message"),
    [
        (np.ones((2, 8)), np.zeros(1, np.int32), "2 rows, but the bitmask has 1"),
        (np.ones((1, 1, 8)), np.zeros(1, np.int32), "one or two dimensions, not 3"),
        (np.ones(8, np.int32), np.zeros(1, np.int32), "must be floats, not int32"),
        (np.ones(8), np.zeros(8, bool), "must be int32, not bool"),
        (np.broadcast_to(1.0, 8), np.zeros(1, np.int32), "read-only"),
        ([1.0], np.zeros(1, np.int32), "NumPy array or a torch tensor, not list"),
    ],
)
def test_logits_that_do_not_fit_are_left_alone(logits, bitmask, message):
    with pytest.raises((TypeError, ValueError), match=message):
        apply_mask(logits, bitmask)
    assert (np.asarray(logits) == 1).all()
