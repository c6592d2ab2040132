"""`glrmask.llama_cpp` under the real library, with the model converted to GGUF."""

import json

import llama_cpp
import numpy as np
import pytest
from glrmask import Grammar, Vocab
from glrmask.llama_cpp import BudgetReport, LogitsProcessor
from hosts_support import (
    END,
    QUESTIONS,
    STORY,
    TOOLS_FOLDER,
    City,
    Story,
    chat,
    dead_end_after,
    example,
)
from llama_cpp.llama_speculative import LlamaPromptLookupDecoding


def open_model(**options):
    return llama_cpp.Llama(str(TOOLS_FOLDER / "smollm2.gguf"), verbose=False, **options)


@pytest.fixture(scope="module")
def llm():
    return open_model()


@pytest.fixture(scope="module")
def vocab(llm):
    return Vocab.from_llama_cpp(llm)


@pytest.fixture
def processor(vocab):
    return LogitsProcessor(Grammar.from_json_schema(City, whitespace="spaced").compile(vocab))


def answer(llm, processor, messages, temperature=0.0, max_tokens=80, **options):
    [choice] = llm.create_chat_completion(
        messages,
        logits_processor=llama_cpp.LogitsProcessorList([processor]),
        temperature=temperature,
        max_tokens=max_tokens,
        **options,
    )["choices"]
    return choice["message"]["content"]


def test_one_processor_serves_prompts_in_turn(llm, processor):
    texts = [answer(llm, processor, chat(it)) for it in [*QUESTIONS, QUESTIONS[1]]]
    assert [City.model_validate_json(it).name for it in texts] == ["Paris", "Tokyo", "Tokyo"]
    assert processor.error is None


def test_samples_are_valid(llm, processor):
    options = {"temperature": 2.0, "top_p": 1.0, "min_p": 0.0}
    texts = [answer(llm, processor, chat("Name a city."), seed=it, **options) for it in range(5)]
    assert len({City.model_validate_json(text).name for text in texts}) > 1


def test_the_next_turn_of_a_chat_starts_afresh(llm, processor):
    turns = chat(QUESTIONS[0])
    turns += [{"role": "assistant", "content": answer(llm, processor, turns)}]
    turns += chat("Now describe Rome.")
    assert City.model_validate_json(answer(llm, processor, turns)).name == "Rome"


def test_an_output_that_was_cut_short_does_not_leak(llm, processor):
    whole = answer(llm, processor, chat(QUESTIONS[0]))
    assert len(answer(llm, processor, chat(QUESTIONS[0]), max_tokens=3)) < len(whole)
    assert answer(llm, processor, chat(QUESTIONS[0])) == whole


def test_a_story_ends_within_its_budget(llm, vocab):
    processor = LogitsProcessor(Grammar.from_json_schema(Story).compile(vocab), max_tokens=12)
    Story.model_validate_json(answer(llm, processor, STORY, max_tokens=12))
    assert (processor.report(), processor.error) == (BudgetReport(True, True), None)


def test_drafts_do_not_change_the_output(llm, processor):
    drafting = open_model(draft_model=LlamaPromptLookupDecoding(num_pred_tokens=4))
    lengths = []

    def watched(input_ids, scores):
        lengths.append(len(input_ids))
        return processor(input_ids, scores)

    messages = chat('Describe Rome as in {"name": "Oslo", "size": "big"}.')
    assert answer(drafting, watched, messages) == answer(llm, processor, messages)
    assert set(np.diff(lengths)) != {1}


def test_logit_bias_applies_beside_the_processor_and_to_one_completion(llm, vocab):
    processor = LogitsProcessor(Grammar.from_regex("[12]").compile(vocab))
    processors = llama_cpp.LogitsProcessorList([processor])
    for digit in "12":
        [token] = llm.tokenize(digit.encode(), add_bos=False)
        reply = llm("Name a city.", logits_processor=processors, logit_bias={token: 100})
        assert reply["choices"][0]["text"] == digit
    assert processors == [processor]
    assert processors.extend([print]) is None
    assert processors == [processor, print]


def test_a_failure_ends_the_output_and_is_kept(llm, vocab):
    processor = LogitsProcessor(dead_end_after("12", vocab), end_tokens=[END])
    assert answer(llm, processor, chat(QUESTIONS[0])) == "12"
    assert "no token of the model can continue" in str(processor.error)


def test_the_guide(capsys, monkeypatch):
    monkeypatch.chdir(TOOLS_FOLDER)
    exec(example("llama-cpp-python"), {})
    assert json.loads(capsys.readouterr().out) == {"capital": "Paris"}
