"""vLLM's two interfaces for structured output."""

import copy
import functools
import weakref
from collections.abc import Iterable
from typing import Any

import torch
from vllm.v1.structured_output.backend_types import (
    StructuredOutputBackend,
    StructuredOutputGrammar,
    StructuredOutputOptions,
)

from .._generated import Constraint, Vocab
from .cache import ConstraintCache
from .masks import words_for
from .matcher import Matcher
from .names import BUDGETED
from .requests import GrammarReader
from .stops import NeededStopsMatcher, needed_stop_tokens

_READERS = {
    StructuredOutputOptions.JSON: GrammarReader.schema,
    StructuredOutputOptions.JSON_OBJECT: GrammarReader.any_object,
    StructuredOutputOptions.REGEX: GrammarReader.regex,
    StructuredOutputOptions.CHOICE: GrammarReader.choices,
    StructuredOutputOptions.GRAMMAR: GrammarReader.gbnf_or_lark,
    StructuredOutputOptions.STRUCTURAL_TAG: GrammarReader.structural_tag,
}


class GlrMaskBackend(StructuredOutputBackend):
    """One for each engine."""

    def __init__(self, vllm_config: Any, tokenizer: Any, vocab_size: int) -> None:
        super().__init__(vllm_config, tokenizer, vocab_size)
        self._cache = ConstraintCache()
        self._request: Any = None

    def serving(self, request: Any) -> "GlrMaskBackend":
        """The same backend and cache, for one request. vLLM does not say whose grammar it wants."""
        view = copy.copy(self)
        view._request = request
        return view

    def compile_grammar(
        self,
        request_type: StructuredOutputOptions,
        grammar_spec: str,
        stop_token_ids: Iterable[int] | None = None,
    ) -> "GlrMaskGrammar":
        reader = _reader(self.vllm_config.structured_outputs_config, self.tokenizer)
        constraint = self._cache.get(
            (request_type.name, grammar_spec),
            lambda: reader.compile(_READERS[request_type](reader, grammar_spec)),
        )
        # In a structural tag, a special token can also be spelled out.
        named_in = grammar_spec if request_type == StructuredOutputOptions.GRAMMAR else ""
        matcher = self._matcher(constraint, set(stop_token_ids or ()), named_in)
        if self.vllm_config.structured_outputs_config.backend != BUDGETED:
            return GlrMaskGrammar(matcher)
        if self._request is None:
            raise ValueError(f"the backend {BUDGETED} needs vLLM 0.35 or later")
        return BudgetedGrammar(matcher, self._request, self.vllm_config.model_config.max_model_len)

    def _matcher(self, constraint: Constraint, stops: set[int], named_in: str) -> Matcher:
        needed = needed_stop_tokens(stops, constraint, named_in)
        if not needed or self._request is None:
            return Matcher(constraint, stops, self.vocab_size)
        suspend = _StopCheck(self._request).suspend
        return NeededStopsMatcher(constraint, stops, self.vocab_size, needed, suspend)

    def allocate_token_bitmask(self, max_num_seqs: int) -> torch.Tensor:
        """Before 0.35, vLLM leaves this to the backend."""
        shape = max_num_seqs, words_for(self.vocab_size)
        return torch.full(shape, -1, dtype=torch.int32, device="cpu")

    def destroy(self) -> None:
        self._cache.clear()
        _vocab.cache_clear()


class GlrMaskGrammar(StructuredOutputGrammar):
    """One for each request."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def accept_tokens(self, request_id: str, tokens: list[int]) -> bool:
        return self._matcher.accept(tokens)

    def validate_tokens(self, tokens: list[int]) -> list[int]:
        return self._matcher.allowed_prefix(tokens)

    def rollback(self, num_tokens: int) -> None:
        self._matcher.rollback(num_tokens)

    def fill_bitmask(self, bitmask: torch.Tensor, batch_index: int) -> None:
        self._matcher.fill(bitmask.numpy()[batch_index])

    def is_terminated(self) -> bool:
        return self._matcher.is_terminated()

    def reset(self) -> None:
        self._matcher.reset()


class BudgetedGrammar(GlrMaskGrammar):
    """Ends within the tokens that its request has left."""

    def __init__(self, matcher: Matcher, request: Any, context_length: int) -> None:
        super().__init__(matcher)
        # The request holds its grammar, and a cycle would keep its images and such in memory.
        self._request: Any = weakref.proxy(request)
        matcher.finish_within(functools.partial(_room, self._request, context_length))

    def accept_tokens(self, request_id: str, tokens: list[int]) -> bool:
        is_accepted = super().accept_tokens(request_id, tokens)
        if self._request.is_finished() and self._matcher.was_cut_short():
            self._request.stop_reason = "max_tokens"
        return is_accepted


def _room(request: Any, context_length: int) -> int:
    """The scheduler ends a request at the first of these two limits."""
    left = request.max_tokens - request.num_output_tokens, context_length - request.num_tokens
    return int(min(left))


class _StopCheck:
    """The fields of a request by which the scheduler sees that a sampled token stops it."""

    def __init__(self, request: Any) -> None:
        # Requests may share their parameters.
        self._params = request.sampling_params = copy.copy(request.sampling_params)
        self._eos, self._others = self._params.eos_token_id, set(self._params.stop_token_ids or ())

    def suspend(self, tokens: set[int]) -> None:
        """The request stops on all its stop tokens but these."""
        self._params._eos_token_id = None if self._eos in tokens else self._eos
        self._params.stop_token_ids = list(self._others - tokens)
        if hasattr(self._params, "_stop_token_ids_set"):
            self._params._stop_token_ids_set = frozenset(self._others - tokens)


def check(kind: StructuredOutputOptions, source: str, config: Any, tokenizer: Any) -> None:
    """Fails if the engine could not compile a request's grammar."""
    reader = _reader(config, tokenizer)
    reader.check(_READERS[kind](reader, source))


def _reader(config: Any, tokenizer: Any) -> GrammarReader:
    """`config` is a `StructuredOutputsConfig`."""
    return GrammarReader(
        _vocab(tokenizer),
        whitespace="compact" if config.disable_any_whitespace else "flexible",
        additional_properties=not config.disable_additional_properties,
    )


@functools.lru_cache(maxsize=4)
def _vocab(tokenizer: Any) -> Vocab:
    return Vocab.from_huggingface(tokenizer)
