"""vLLM's two interfaces for structured output."""

import functools
from collections.abc import Iterable
from typing import Any

import torch
from vllm.v1.structured_output.backend_types import (
    StructuredOutputBackend,
    StructuredOutputGrammar,
    StructuredOutputOptions,
)

from .._generated import Grammar, Vocab
from .cache import ConstraintCache
from .masks import words_for
from .matcher import Matcher
from .requests import GrammarReader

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

    def compile_grammar(
        self,
        request_type: StructuredOutputOptions,
        grammar_spec: str,
        stop_token_ids: Iterable[int] | None = None,
    ) -> "GlrMaskGrammar":
        config, tokenizer = self.vllm_config.structured_outputs_config, self.tokenizer
        constraint = self._cache.get(
            (request_type.name, grammar_spec),
            lambda: read(request_type, grammar_spec, config, tokenizer).compile(_vocab(tokenizer)),
        )
        return GlrMaskGrammar(Matcher(constraint, stop_token_ids, self.vocab_size))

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


def read(kind: StructuredOutputOptions, source: str, config: Any, tokenizer: Any) -> Grammar:
    """A request's grammar, under a `StructuredOutputsConfig`."""
    reader = GrammarReader(
        _vocab(tokenizer),
        whitespace="compact" if config.disable_any_whitespace else "flexible",
        additional_properties=not config.disable_additional_properties,
    )
    return _READERS[kind](reader, source)


@functools.lru_cache(maxsize=4)
def _vocab(tokenizer: Any) -> Vocab:
    return Vocab.from_huggingface(tokenizer)
