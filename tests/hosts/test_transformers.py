"""`glrmask.transformers` under the real `generate`."""

import re
import runpy

import pytest
import torch
import transformers
from glrmask import GlrMaskError, Grammar, Vocab
from glrmask.transformers import BudgetReport, LogitsProcessor
from hosts_support import (
    END,
    MODEL,
    QUESTIONS,
    ROOT,
    STORY,
    WIDTH,
    City,
    Story,
    allowed_after,
    chat,
    dead_end_after,
    example,
)


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(MODEL, padding_side="left")


@pytest.fixture(scope="module")
def model():
    return transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)


@pytest.fixture(scope="module")
def vocab(tokenizer):
    return Vocab.from_huggingface(tokenizer)


@pytest.fixture(scope="module")
def city(vocab):
    return Grammar.from_json_schema(City, whitespace="spaced").compile(vocab)


@pytest.fixture
def generate(model, tokenizer):
    """Returns the tokens of each output before its end token, which it must have."""

    def generate(processor, chats, **options):
        torch.manual_seed(0)
        inputs = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        output = model.generate(
            **inputs, logits_processor=[processor], max_new_tokens=80, **options
        )
        rows = output[:, inputs["input_ids"].shape[1] :].tolist()
        return [row[: row.index(END)] for row in rows]

    return generate


@pytest.fixture
def cities(generate, tokenizer):
    def cities(*arguments, **options):
        texts = tokenizer.batch_decode(generate(*arguments, **options))
        return [City.model_validate_json(text) for text in texts]

    return cities


CHATS = [chat(question) for question in QUESTIONS]


def test_a_padded_batch_gives_what_each_prompt_gives_alone(city, cities, tokenizer):
    assert tokenizer.pad_token_id == END
    processor = LogitsProcessor(city)
    alone = [cities(processor, [one])[0] for one in CHATS]
    assert cities(processor, CHATS) == alone
    assert [it.name for it in alone] == ["Paris", "Tokyo"]


def test_sampled_rows_end_at_different_times(city, generate, tokenizer):
    options = {"do_sample": True, "temperature": 2.0, "num_return_sequences": 3}
    chats = [chat("Name a city."), chat("Make up a name for a town.")]
    rows = generate(LogitsProcessor(city), chats, pad_token_id=0, **options)
    assert len({City.model_validate_json(tokenizer.decode(row)).name for row in rows}) > 3
    assert len(set(map(len, rows))) > 1


@pytest.mark.parametrize("do_sample", [False, True])
def test_every_beam_is_valid(city, cities, do_sample):
    options = {"num_beams": 3, "num_return_sequences": 3, "do_sample": do_sample}
    assert len(cities(LogitsProcessor(city), CHATS, **options)) == 6


def test_there_may_be_more_beams_than_outputs(vocab, generate, tokenizer):
    processor = LogitsProcessor(Grammar.from_choices(["A", "B"]).compile(vocab))
    rows = generate(processor, CHATS[:1], num_beams=5, num_return_sequences=2)
    assert sorted(tokenizer.batch_decode(rows)) == ["A", "B"]


def test_surplus_beams_are_marked_by_their_scores(vocab, model, tokenizer):
    output = model.generate(
        **tokenizer(QUESTIONS[0], return_tensors="pt"),
        logits_processor=[LogitsProcessor(Grammar.from_choices(["A", "B"]).compile(vocab))],
        num_beams=4,
        num_return_sequences=4,
        max_new_tokens=5,
        output_scores=True,
        return_dict_in_generate=True,
    )
    assert (output.sequences_scores < -1e8).tolist() == [False, False, True, True]


def test_assisted_generation_gives_the_greedy_output(city, generate, model):
    config = transformers.AutoConfig.from_pretrained(MODEL, num_hidden_layers=2)
    assistant = transformers.AutoModelForCausalLM.from_pretrained(MODEL, config=config)
    assistant.generation_config.assistant_confidence_threshold = 0
    assistant.generation_config.num_assistant_tokens = 4
    lengths, processor = [], LogitsProcessor(city)

    def watched(input_ids, scores):
        lengths.append(input_ids.shape[1])
        return processor(input_ids, scores)

    chats = [chat('Describe Rome as in {"name": "Oslo", "size": "big"}.')]
    greedy = generate(processor, chats)
    for options in ({"assistant_model": assistant}, {"prompt_lookup_num_tokens": 4}):
        lengths.clear()
        assert generate(watched, chats, **options) == greedy
        assert lengths != sorted(lengths)


def test_the_next_turn_of_a_chat_starts_afresh(city, cities, generate, tokenizer):
    processor = LogitsProcessor(city)
    [answer] = tokenizer.batch_decode(generate(processor, CHATS[:1]))
    turns = [*CHATS[0], {"role": "assistant", "content": answer}, *chat("Now describe Rome.")]
    assert cities(processor, [turns])[0].name == "Rome"


@pytest.mark.parametrize("option", [{"min_new_tokens": 30}, {"no_repeat_ngram_size": 1}])
def test_the_constraint_outranks_options_that_leave_nothing(vocab, generate, tokenizer, option):
    processor = LogitsProcessor(Grammar.from_regex("1{3}").compile(vocab))
    rows = generate(processor, CHATS[:1], do_sample=True, **option)
    assert tokenizer.batch_decode(rows) == ["111"]


def test_an_encoder_decoder_model_with_wider_logits(vocab, tokenizer):
    torch.manual_seed(0)
    sizes = {"d_model": 16, "d_ff": 16, "d_kv": 4, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=WIDTH + 1000, eos_token_id=END, decoder_start_token_id=0, **sizes
    )
    output = transformers.T5ForConditionalGeneration(config).generate(
        **tokenizer(QUESTIONS, padding=True, return_tensors="pt"),
        logits_processor=[LogitsProcessor(Grammar.from_regex("[a-z]{5}-[0-9]").compile(vocab))],
        do_sample=True,
    )
    texts = tokenizer.batch_decode(output, skip_special_tokens=True)
    assert [bool(re.fullmatch("[a-z]{5}-[0-9]", text)) for text in texts] == [True, True]


@pytest.mark.parametrize(
    "options",
    [
        {"do_sample": True, "num_return_sequences": 2},
        {"num_beams": 2, "num_return_sequences": 2},
        {"prompt_lookup_num_tokens": 4},
    ],
    ids=["samples", "beams", "drafts"],
)
def test_a_story_ends_within_its_budget(vocab, model, tokenizer, options):
    torch.manual_seed(0)
    processor = LogitsProcessor(Grammar.from_json_schema(Story).compile(vocab), max_tokens=12)
    inputs = tokenizer.apply_chat_template(STORY, add_generation_prompt=True, return_tensors="pt")
    output = model.generate(**inputs, logits_processor=[processor], max_new_tokens=12, **options)
    for row in output[:, inputs["input_ids"].shape[1] :].tolist():
        Story.model_validate_json(tokenizer.decode(row[: row.index(END)]))
    assert processor.reports(output) == [BudgetReport(True, True)] * len(output)


def test_a_pipeline_takes_it(city, model, tokenizer):
    pipeline = transformers.pipeline("text-generation", model=model, tokenizer=tokenizer)
    [result] = pipeline(CHATS[0], logits_processor=[LogitsProcessor(city)], do_sample=False)
    assert City.model_validate_json(result["generated_text"][-1]["content"]).name == "Paris"


def finite(processor, rows, width=WIDTH, dtype=torch.float32):
    scores = torch.ones(len(rows), width, dtype=dtype)
    result = processor(torch.tensor(rows), scores)
    assert scores.eq(1).all()
    return [row.isfinite().nonzero()[:, 0].tolist() for row in result]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_rows_are_known_by_their_tokens(vocab, tokenizer, dtype):
    constraint = Grammar.from_regex("1[a-c]+|2").compile(vocab)
    one, two, letter = tokenizer.convert_tokens_to_ids(["1", "2", "a"])
    processor, after_one = LogitsProcessor(constraint), allowed_after(constraint, [one])
    steps = [
        ([[9], [9]], [[one, two], [one, two]]),
        ([[9, one], [9, two], [9, letter]], [after_one, [END], [END]]),
        ([[9, letter, one], [9, one, letter]], [[END], [END, *after_one]]),
        ([[9, one]], [after_one]),
        ([[8, one]], [[one, two]]),
    ]
    for rows, expected in steps:
        assert finite(processor, rows, dtype=dtype) == expected


def test_each_row_has_its_own_report(vocab, tokenizer):
    one, two = tokenizer.encode("12")
    processor = LogitsProcessor(Grammar.from_regex("1+|2").compile(vocab), max_tokens=3)
    finite(processor, [[9], [9]])
    finite(processor, [[9, one], [9, two]])
    assert finite(processor, [[9, one, one], [9, two, END]]) == [[END], [END]]
    forced, free = BudgetReport(True, True), BudgetReport(False, False)
    assert processor.reports() == [forced, free]
    assert processor.reports(torch.tensor([[9, two, END, 0], [9, one, one, END]])) == [free, forced]


def test_logits_may_be_narrower_than_the_tokenizer(vocab):
    constraint = Grammar.from_regex("[a-z]+").compile(vocab)
    expected = [token for token in allowed_after(constraint, []) if token < 1001]
    assert finite(LogitsProcessor(constraint), [[9]], width=1001) == [expected]


def test_failures_are_raised(vocab, tokenizer):
    processor = LogitsProcessor(Grammar.from_regex("1").compile(vocab))
    finite(processor, [[9]])
    with pytest.raises(GlrMaskError, match=r"token 500 is not allowed: expected `1`.*reset"):
        finite(processor, [[9, 500]])
    finite(processor, [[9]])
    processor.reset()
    assert finite(processor, [[9, 500]]) == [[tokenizer.convert_tokens_to_ids("1")]]

    with pytest.raises(GlrMaskError, match="no token of the model can continue"):
        finite(LogitsProcessor(dead_end_after("", vocab), end_tokens=[END]), [[9]])
    with pytest.raises(ValueError, match="no end tokens"):
        LogitsProcessor(Grammar.from_regex("1").compile(vocab, end_tokens=[]))


def test_the_example_script(capsys):
    runpy.run_path(ROOT / "examples/smollm2.py")
    assert capsys.readouterr().out.startswith("name='Paris' country='France' ")


def test_the_guide(capsys):
    exec(example("transformers"), {})
    assert re.fullmatch(r"(\['(yes|no)', '(yes|no)'\])\n", capsys.readouterr().out)
