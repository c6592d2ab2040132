"""The processors under Outlines, which hands one to the library of its model."""

import glrmask.mlx_lm
import glrmask.transformers
import mlx.core as mx
import mlx_lm
import outlines
import pytest
from glrmask import Grammar, Vocab
from hosts_support import MODEL, QUESTIONS, City, example
from transformers import AutoModelForCausalLM, AutoTokenizer


@pytest.fixture(scope="module")
def city():
    return Grammar.from_json_schema(City, whitespace="spaced").compile(
        Vocab.from_huggingface(MODEL)
    )


@pytest.fixture(scope="module")
def generator(city):
    loaded = AutoModelForCausalLM.from_pretrained(MODEL), AutoTokenizer.from_pretrained(MODEL)
    processor = glrmask.transformers.LogitsProcessor(city)
    return outlines.Generator(outlines.from_transformers(*loaded), processor=processor)


def names(texts):
    return [City.model_validate_json(text).name for text in texts]


def test_one_generator_serves_prompts_in_turn(generator):
    assert generator(QUESTIONS[0], max_new_tokens=2).startswith("{")
    assert names(generator(it, max_new_tokens=40) for it in QUESTIONS) == ["Paris", "Tokyo"]


def test_a_batch(generator):
    assert names(generator.batch(QUESTIONS, max_new_tokens=40)) == ["Paris", "Tokyo"]


def test_a_model_of_mlx_lm_and_its_stream(city):
    model, tokenizer = mlx_lm.load(MODEL)
    model.set_dtype(mx.float32)
    processor = glrmask.mlx_lm.LogitsProcessor(city)
    generator = outlines.Generator(outlines.from_mlxlm(model, tokenizer), processor=processor)
    whole = generator(QUESTIONS[0], max_tokens=40)
    streamed = "".join(generator.stream(QUESTIONS[1], max_tokens=40))
    assert names([whole, streamed]) == ["Paris", "Tokyo"]


def test_the_guide(capsys):
    exec(example("Outlines"), {})
    assert capsys.readouterr().out.strip() in ("yes", "no")
