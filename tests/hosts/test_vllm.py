"""`glrmask.vllm` under vLLM's own options, request validation and structured-output manager."""

import json
import random
import shlex
import subprocess
import sys

import pytest
from glrmask import Grammar, Vocab
from glrmask.vllm import register
from hosts_support import CALL, CALL_TAG, END, MODEL, WIDTH, City, allowed_after, example, tokens_in
from vllm.config import (
    DeviceConfig,
    ModelConfig,
    SchedulerConfig,
    SpeculativeConfig,
    StructuredOutputsConfig,
    VllmConfig,
)
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionToolsParam
from vllm.exceptions import VLLMValidationError
from vllm.plugins import load_general_plugins
from vllm.sampling_params import SamplingParams, StructuredOutputsParams
from vllm.tool_parsers.structural_tag_registry import get_model_structural_tag
from vllm.v1.core.sched.utils import check_stop
from vllm.v1.request import Request
from vllm.v1.structured_output import StructuredOutputManager

DRAFTS = 3
SCHEMA = City.model_json_schema()


class Engine:
    """vLLM's manager, called in the order of its front end and its scheduler."""

    def __init__(self, drafts=0, backend="glrmask", **options):
        load_general_plugins()
        speculation = {"method": "ngram", "num_speculative_tokens": drafts}
        self.config = VllmConfig(
            model_config=ModelConfig(MODEL),
            device_config=DeviceConfig("cpu"),
            scheduler_config=SchedulerConfig.default_factory(max_num_seqs=256),
            speculative_config=SpeculativeConfig(**speculation) if drafts else None,
            structured_outputs_config=StructuredOutputsConfig(backend=backend, **options),
        )
        self.manager, self.requests = StructuredOutputManager(self.config), {}
        self.tokenizer = self.manager.tokenizer

    def validate(self, stop=(), max_tokens=16, **constraint):
        params = SamplingParams(
            structured_outputs=StructuredOutputsParams(**constraint),
            stop_token_ids=list(stop),
            max_tokens=max_tokens,
        )
        config = self.config
        params.verify(config.model_config, None, config.structured_outputs_config, self.tokenizer)
        params.update_from_generation_config({}, END)
        return params

    def add(self, **options):
        request = Request(str(len(self.requests)), [100], self.validate(**options), None)
        self.requests[request.request_id] = request
        self.manager.grammar_init(request)
        request.structured_output_request._grammar.result()
        return request

    def masks(self, requests, drafts=()):
        ids = [request.request_id for request in requests]
        bitmask = self.manager.grammar_bitmask(self.requests, ids, {ids[0]: list(drafts)})
        return [tokens_in(row) for row in bitmask]

    def accept(self, request, tokens):
        request.append_output_token_ids(tokens)
        return self.manager.accept_tokens(request, tokens)

    def takes(self, request, text):
        for token in [*self.tokenizer.encode(text), END]:
            is_in_mask = token in self.masks([request])[0]
            assert self.accept(request, [token]) == is_in_mask
            if not is_in_mask:
                return False
        return grammar_of(request).is_terminated()


def grammar_of(request):
    return request.structured_output_request.grammar


@pytest.fixture(scope="module")
def engine():
    engine = Engine()
    yield engine
    engine.manager.clear_backend()


@pytest.fixture(scope="module")
def city():
    return Grammar.from_json_schema(City).compile(Vocab.from_huggingface(MODEL))


def test_the_command_line_of_the_guide_selects_the_backend():
    script = """
import sys
from vllm.engine.arg_utils import AsyncEngineArgs
from vllm.utils.argparse_utils import FlexibleArgumentParser
options = AsyncEngineArgs.add_cli_args(FlexibleArgumentParser()).parse_args(sys.argv[1:])
print(options.structured_outputs_config.backend)
"""
    arguments = shlex.split(example("vLLM", "sh"))[3:]
    # With no accelerator, vLLM has to be told its platform.
    command = ["env", "VLLM_TARGET_DEVICE=cpu", sys.executable, "-c", script, *arguments]
    assert subprocess.check_output(command, text=True).split()[-1] == "glrmask"


@pytest.mark.parametrize(
    ("constraint", "good", "bad"),
    [
        ({"json": SCHEMA}, '{"name": "Oslo",\n "size": "big"}', '{"name": "Oslo"}'),
        ({"json": json.dumps(SCHEMA)}, '{"name":"Oslo","size":"big"}', '{"name": 1'),
        ({"json_object": True}, '{"a": [1, {}]}', "[]"),
        ({"regex": "[0-9]+ km"}, "12 km", "12 kmh"),
        ({"choice": ['a "b"', "c|d"]}, 'a "b"', "c"),
        ({"grammar": '# note\nroot ::= "a" [0-9]'}, "a1", "a"),
        ({"grammar": '// not x ::= y\nstart: "::=" /[0-9]/'}, "::=1", "::=x"),
        ({"grammar": 'start: <|im_start|> "a"'}, "<|im_start|>a", "a"),
        ({"structural_tag": json.dumps(CALL_TAG)}, CALL, CALL.replace("big", "huge")),
    ],
)
def test_each_kind_of_request(engine, constraint, good, bad):
    assert engine.takes(engine.add(**constraint), good)
    assert not engine.takes(engine.add(**constraint), bad)


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        ({"json": {"type": "array", "not": {"uniqueItems": True}}}, "/not/uniqueItems.*remove"),
        ({"json": '{"type": "null",}'}, "trailing comma"),
        ({"json_object": False}, "json_object must be True"),
        ({"regex": "(a"}, "line 1, column"),
        ({"structural_tag": '{"format": {"type": "token", "token": "<|absent|>"}}'}, "absent"),
        ({"regex": r"a\x04"}, "no token of the vocabulary"),
        ({"choice": []}, "choice"),
        ({"grammar": "root ::= missing"}, "missing"),
        ({"structural_tag": '{"type": "structural_tag", "format": {"type": "odd"}}'}, "odd"),
    ],
)
def test_the_front_end_refuses_a_bad_request(engine, constraint, message):
    with pytest.raises(VLLMValidationError, match=message):
        engine.validate(**constraint)


@pytest.mark.parametrize("tool_choice", ["auto", "required"])
def test_the_tag_that_vllm_makes_for_tools(engine, tool_choice):
    tool = ChatCompletionToolsParam(function={"name": "go", "parameters": SCHEMA, "strict": True})
    tag = json.dumps(get_model_structural_tag("hermes", [tool], tool_choice, False).model_dump())
    call = '<tool_call>\n{"name": "go", "arguments": {"name": "Oslo", "size": "big"}}\n</tool_call>'
    texts = [call, call.replace("big", "huge"), "Hello."]
    taken = [engine.takes(engine.add(structural_tag=tag), text) for text in texts]
    assert taken == [True, False, tool_choice == "auto"]


def test_the_options_of_json():
    engine = Engine(disable_any_whitespace=True, disable_additional_properties=True)
    schema = {"type": "object", "properties": {"a": {"type": "integer"}}}
    texts = ['{"a":1}', '{"a": 1}', '{"b":1}']
    assert [engine.takes(engine.add(json=schema), it) for it in texts] == [True, False, False]
    assert engine.takes(engine.add(json_object=True), '{"b":1}')


def test_other_backends_are_left_alone():
    assert Engine(backend="auto").validate(regex="a").structured_outputs._backend == "xgrammar"
    with pytest.raises(ValueError, match="only supported"):
        StructuredOutputsConfig(backend="outlines", disable_any_whitespace=True)
    with pytest.raises(ValueError, match="'glrmask'"):
        StructuredOutputsConfig(backend="other")


def test_registering_again_changes_nothing(engine):
    wrapped = StructuredOutputManager.grammar_init
    register()
    assert StructuredOutputManager.grammar_init is wrapped


def test_a_release_that_does_not_fit_is_left_alone():
    script = """
import glrmask.vllm, pytest
from vllm.config import StructuredOutputsConfig
from vllm.v1.structured_output import StructuredOutputManager
StructuredOutputManager.grammar_init = lambda self, request, more: None
glrmask.vllm.register()
pytest.raises(ValueError, StructuredOutputsConfig, backend="glrmask")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, "does not fit this release" in result.stderr) == (0, True)


def test_drafts_are_trimmed_masked_and_rolled_back(city):
    engine, rng = Engine(drafts=DRAFTS), random.Random(0)
    target = [*engine.tokenizer.encode('{"name": "Oslo", "size": "big"}'), END]
    spoiled = 0
    for _ in range(10):
        request, done = engine.add(json=SCHEMA), 0
        while done < len(target):
            drafts = target[done : done + DRAFTS]
            right = rng.randrange(len(drafts) + 1)
            # A control token is never allowed, and -1 is vLLM's padding.
            drafts[right : right + 1] = [rng.choice([1, -1])][: len(drafts) - right]
            spoiled += right < len(drafts)
            assert grammar_of(request).validate_tokens(drafts) == drafts[:right]
            assert engine.manager.trim_spec_tokens(request, drafts)[:right] == drafts[:right]

            reach = min(right + 1, len(target) - done)
            expected = [allowed_after(city, target[: done + ahead]) for ahead in range(reach)]
            assert engine.masks([request], drafts)[:reach] == expected
            assert not grammar_of(request).is_terminated()
            assert engine.accept(request, target[done : done + reach])
            done += reach
        assert grammar_of(request).is_terminated()
    assert spoiled > 20


def test_a_large_batch_is_filled_from_threads(engine, city):
    target = engine.tokenizer.encode('{"name": "Oslo", "size": "big"}')
    requests = [engine.add(json=SCHEMA) for _ in range(130)]
    prefixes = [target[: index % len(target)] for index in range(len(requests))]
    for request, prefix in zip(requests, prefixes, strict=True):
        assert engine.accept(request, prefix)
    assert engine.masks(requests) == [allowed_after(city, prefix) for prefix in prefixes]


def test_stop_tokens_differ_by_request(engine):
    [yes], (one,) = engine.tokenizer.encode("yes"), engine.tokenizer.encode("1")
    plain, stopping = engine.add(regex="(yes|1)+"), engine.add(regex="(yes|1)+", stop=[yes])
    assert [yes in mask for mask in engine.masks([plain, stopping])] == [True, False]
    assert engine.accept(plain, [one, yes])
    assert engine.accept(stopping, [one])
    assert all({END, one, yes} <= set(mask) for mask in engine.masks([plain, stopping]))
    assert engine.accept(stopping, [yes])
    assert [grammar_of(it).is_terminated() for it in (plain, stopping)] == [False, True]


@pytest.mark.parametrize(
    ("constraint", "text"),
    [
        ({"regex": "1\n2"}, "1\n2\n"),
        ({"grammar": 'start: "1" <|im_end|> "2"'}, "1<|im_end|>2<|im_end|>"),
        ({"grammar": 'start: "1" <|im_end|>'}, "1<|im_end|>"),
    ],
)
def test_the_scheduler_stops_only_at_the_last_of_the_stop_tokens(engine, constraint, text):
    request = engine.add(**constraint, stop=engine.tokenizer.encode("\n"))
    stops = []
    for token in engine.tokenizer.encode(text):
        assert token in engine.masks([request])[0]
        assert engine.accept(request, [token])
        stops.append(check_stop(request, 100))
    assert stops == [False] * (len(stops) - 1) + [True]


def test_drafts_keep_to_what_is_left_of_the_budget():
    engine = Engine(DRAFTS, "glrmask-budget")
    one, two = engine.tokenizer.encode("12")
    request = engine.add(regex="1+2", max_tokens=6)
    # As for reasoning, vLLM counts these and does not show them to the grammar.
    request.append_output_token_ids([100, 100])
    assert grammar_of(request).validate_tokens([one] * 3) == [one, one]
    assert engine.masks([request], [one, one, two]) == [[one], [one, two], [two], [END]]
    assert engine.accept(request, [one, one])
    assert engine.masks([request])[0] == [two]
    engine.manager.clear_backend()


def test_the_contract_of_a_grammar(engine):
    one, two = engine.tokenizer.encode("12")
    request = engine.add(regex="12")
    grammar = grammar_of(request)
    assert grammar.accept_tokens("", [])
    for refused in ([one, one], [one, WIDTH], [one, END]):
        assert not grammar.accept_tokens("", refused)
    assert grammar.validate_tokens([one, two, END, one]) == [one, two, END]
    assert grammar.accept_tokens("", [one, two, END, one])
    assert grammar.accept_tokens("", [one])
    assert grammar.validate_tokens([END]) == []
    grammar.rollback(1)
    assert engine.masks([request]) == [[END]]
    grammar.reset()
    assert engine.masks([request]) == [[one]]


def test_a_dead_end_fails_only_its_request(engine):
    # This stop token is not the tokenizer's, and is named by its ID, so it stays forbidden.
    stuck, fine = engine.add(grammar='start: <[1]> "1"', stop=[1]), engine.add(regex="1")
    assert engine.masks([stuck, fine]) == [[1, END], engine.tokenizer.encode("1")]
    assert not engine.accept(stuck, [END])
