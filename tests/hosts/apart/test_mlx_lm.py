"""`glrmask.mlx_lm` under the real library and model."""

import mlx.core as mx
import mlx_lm
import numpy as np
import pytest
from glrmask import GlrMaskError, Grammar, Vocab
from glrmask.mlx_lm import BudgetReport, LogitsProcessor
from hosts_support import (
    END,
    MODEL,
    QUESTIONS,
    STORY,
    WIDTH,
    City,
    Story,
    chat,
    dead_end_after,
    example,
)
from mlx_lm.sample_utils import make_logits_processors, make_sampler


@pytest.fixture(scope="module")
def loaded():
    model, tokenizer = mlx_lm.load(MODEL)
    # The tests compare outputs, which bfloat16's rounding could change.
    model.set_dtype(mx.float32)
    return model, tokenizer


@pytest.fixture(scope="module")
def vocab(loaded):
    return Vocab.from_huggingface(loaded[1])


@pytest.fixture
def processor(vocab):
    return LogitsProcessor(Grammar.from_json_schema(City, whitespace="spaced").compile(vocab))


def prompt(loaded, question):
    return loaded[1].apply_chat_template(chat(question), add_generation_prompt=True)


def answer(loaded, processors, question=QUESTIONS[0], max_tokens=40, **options):
    tokens = prompt(loaded, question)
    return mlx_lm.generate(
        *loaded, tokens, logits_processors=processors, max_tokens=max_tokens, **options
    )


def test_one_processor_serves_prompts_in_turn(loaded, processor):
    assert answer(loaded, [processor], max_tokens=2).startswith("{")
    texts = [answer(loaded, [processor], it) for it in QUESTIONS]
    assert [City.model_validate_json(it).name for it in texts] == ["Paris", "Tokyo"]


def test_a_sample_is_valid(loaded, processor):
    mx.random.seed(0)
    City.model_validate_json(answer(loaded, [processor], sampler=make_sampler(temp=2.0)))


def test_one_processor_serves_a_batch(loaded, processor):
    prompts = [prompt(loaded, it) for it in QUESTIONS]
    batch = mlx_lm.batch_generate(*loaded, prompts, max_tokens=40, logits_processors=[processor])
    assert [City.model_validate_json(it).name for it in batch.texts] == ["Paris", "Tokyo"]


def test_drafts_that_are_mostly_wrong_do_not_change_the_output(loaded, processor):
    draft, _ = mlx_lm.load(MODEL)
    draft.set_dtype(mx.float32)
    draft.model.layers = draft.model.layers[:2]
    drafted = answer(loaded, [processor], draft_model=draft, num_draft_tokens=3)
    assert drafted == answer(loaded, [processor])


def test_a_story_ends_within_its_budget(loaded, vocab):
    processor = LogitsProcessor(Grammar.from_json_schema(Story).compile(vocab), max_tokens=12)
    tokens = loaded[1].apply_chat_template(STORY, add_generation_prompt=True)
    options = {"logits_processors": [processor], "max_tokens": 12}
    steps = list(mlx_lm.stream_generate(*loaded, tokens, **options))
    Story.model_validate_json("".join(step.text for step in steps))
    assert processor.report() == processor.report(step.token for step in steps)
    assert processor.report() == BudgetReport(True, True)
    assert processor.report(loaded[1].encode('{"text":""}')) == BudgetReport(False, False)


def test_an_earlier_processor_gives_way(loaded, vocab):
    [one] = loaded[1].encode("1")
    banning = make_logits_processors(logit_bias={one: -np.inf})
    processor = LogitsProcessor(Grammar.from_regex("1").compile(vocab))
    assert answer(loaded, [*banning, processor]) == "1"


def test_the_logits_keep_their_type_and_may_be_wider_than_the_vocabulary(vocab):
    processor = LogitsProcessor(Grammar.from_regex("").compile(vocab))
    logits = processor(mx.array([5]), mx.ones((1, WIDTH + 70), mx.bfloat16))
    assert logits.dtype == mx.bfloat16
    assert np.flatnonzero(np.array(logits == 1)).tolist() == [END]


def test_a_dead_end_is_an_error(loaded, vocab):
    processor = LogitsProcessor(dead_end_after("1", vocab), end_tokens=[END])
    with pytest.raises(GlrMaskError, match="no token of the model can continue"):
        answer(loaded, [processor])


def test_every_end_token_of_the_wrapper_counts():
    _, tokenizer = mlx_lm.load(MODEL, lazy=True)
    tokenizer.add_eos_token("<|endoftext|>")
    assert Vocab.from_huggingface(tokenizer).end_tokens == [0, END]


def test_the_guide(capsys):
    exec(example("MLX-LM"), {})
    assert capsys.readouterr().out.strip() in ("yes", "no")
