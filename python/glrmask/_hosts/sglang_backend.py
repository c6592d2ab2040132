"""SGLang's two interfaces for constrained decoding."""

import copy
import logging
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from sglang.srt.constrained.base_grammar_backend import (
    BaseGrammarBackend,
    BaseGrammarObject,
    GrammarRow,
    GrammarStats,
    InvalidGrammarObject,
)
from sglang.srt.constrained.reasoner_grammar_backend import (
    ReasonerGrammarBackend,
    ReasonerGrammarObject,
)
from sglang.srt.constrained.torch_ops.token_filter_torch_ops import set_token_filter_torch
from sglang.srt.parser.reasoning_parser import ReasoningParser
from sglang.srt.runtime_context import get_serving

from .._error import GlrMaskError
from .._generated import Constraint, Grammar, Vocab
from .._masks import apply_mask
from .advice import for_client
from .masks import words_for
from .matcher import Matcher
from .requests import GrammarReader
from .stops import NeededStopsMatcher, needed_stop_tokens

# SGLang measures a grammar once, before any use has made its tables grow.
_ROOM_FOR_TABLES = 1 << 20
_log = logging.getLogger("glrmask")


def create_backend(
    server_args: Any,
    tokenizer: Any,
    vocab_size: int,
    eos_token_ids: set[int] | None,
    *,
    is_budgeted: bool,
) -> BaseGrammarBackend:
    serving = get_serving()
    for option in ("constrained_json_whitespace_pattern", "constrained_json_max_whitespace_cnt"):
        if getattr(serving, option) is not None:
            raise ValueError(
                f"the glrmask backend does not support --{option.replace('_', '-')}: its white "
                "space is bounded already, and --constrained-json-disable-any-whitespace removes it"
            )
    is_compact = serving.constrained_json_disable_any_whitespace
    reader = GrammarReader(
        Vocab.from_huggingface(tokenizer), whitespace="compact" if is_compact else "flexible"
    )
    backend = GlrMaskBackend(reader, vocab_size, eos_token_ids, is_budgeted)

    # SGLang lets a model reason first only under its own backends.
    if not serving.reasoning_parser:
        return backend
    parser = ReasoningParser(serving.reasoning_parser, stream_reasoning=False, tokenizer=tokenizer)
    if not parser.detector.get_think_end_token_ids(tokenizer):
        return backend
    return ReasonerGrammarBackend(
        backend, parser, tokenizer, enable_strict_thinking=serving.enable_strict_thinking
    )


def admit(request: Any) -> None:
    """Tells a request's grammar whose it is, once it is compiled."""
    grammar = request.grammar
    if isinstance(grammar, ReasonerGrammarObject):
        grammar = grammar.grammar
    if isinstance(grammar, GlrMaskGrammar):
        try:
            grammar.serve(request)
        except GlrMaskError as error:
            request.set_finish_with_abort(for_client(error))


class _Masks:
    """SGLang asks a grammar for these, and the backend when a request has no grammar."""

    @staticmethod
    def allocate_vocab_mask(vocab_size: int, batch_size: int, device: Any) -> torch.Tensor:
        shape, is_pinned = (batch_size, words_for(vocab_size)), torch.cuda.is_available()
        return torch.full(shape, -1, dtype=torch.int32, device="cpu", pin_memory=is_pinned)

    @staticmethod
    def reset_vocab_mask(vocab_mask: torch.Tensor) -> None:
        vocab_mask.fill_(-1)

    @staticmethod
    def move_vocab_mask(vocab_mask: torch.Tensor, device: Any) -> torch.Tensor:
        return vocab_mask.to(device, non_blocking=True)

    @staticmethod
    def apply_vocab_mask(logits: torch.Tensor, vocab_mask: torch.Tensor) -> None:
        apply_mask(logits, vocab_mask)


class GlrMaskBackend(_Masks, BaseGrammarBackend):
    """One for each scheduler. Its base class keeps the cache and the threads that compile."""

    is_support_token_filter = True
    set_token_filter = staticmethod(set_token_filter_torch)

    def __init__(
        self, reader: GrammarReader, width: int, stop_tokens: set[int] | None, is_budgeted: bool
    ) -> None:
        super().__init__()
        self._reader, self._width, self._stop_tokens = reader, width, stop_tokens
        self._is_budgeted = is_budgeted

    def dispatch_json(self, key_string: str) -> BaseGrammarObject:
        schema = "true" if key_string == "$$ANY$$" else key_string
        return self._compile("json", self._reader.schema, schema)

    def dispatch_regex(self, key_string: str) -> BaseGrammarObject:
        return self._compile("regex", self._reader.regex, key_string)

    def dispatch_ebnf(self, key_string: str) -> BaseGrammarObject:
        return self._compile("ebnf", self._reader.gbnf_or_lark, key_string)

    def dispatch_structural_tag(self, key_string: str) -> BaseGrammarObject:
        return self._compile("structural_tag", self._reader.structural_tag, key_string)

    def _compile(self, kind: str, read: Callable[[str], Grammar], source: str) -> BaseGrammarObject:
        try:
            constraint = self._reader.compile(read(source))
        except ValueError as error:
            return InvalidGrammarObject(for_client(error))
        stats = GrammarStats(dispatch_type=kind)
        # In a structural tag, a special token can also be spelled out.
        named_in = source if kind == "ebnf" else ""
        stop_tokens = set(self._stop_tokens or constraint.end_tokens)
        compiled = _Compiled(constraint, stop_tokens, self._width, named_in, self._is_budgeted)
        return GlrMaskGrammar(compiled, stats)


@dataclass(frozen=True)
class _Compiled:
    """What all the requests for one grammar share."""

    constraint: Constraint
    stop_tokens: set[int]
    width: int
    named_in: str
    is_budgeted: bool


class GlrMaskGrammar(_Masks, BaseGrammarObject):
    """One for each request."""

    def __init__(self, compiled: _Compiled, stats: GrammarStats) -> None:
        super().__init__()
        self._compiled = compiled
        self._matcher = Matcher(compiled.constraint, compiled.stop_tokens, compiled.width)
        self.grammar_stats = stats
        self._request_id: str | None = None
        self._is_finished = False

    def serve(self, request: Any) -> None:
        """Starts afresh, under the parameters of `request`. Fails if no output fits its budget."""
        constraint, width = self._compiled.constraint, self._compiled.width
        stops = self._compiled.stop_tokens | set(request.sampling_params.stop_token_ids or ())
        if needed := needed_stop_tokens(stops, constraint, self._compiled.named_in):
            suspend = _StopCheck(request).suspend
            self._matcher = NeededStopsMatcher(constraint, stops, width, needed, suspend)
        else:
            self._matcher = Matcher(constraint, stops, width)
        self._request_id = request.rid
        if self._compiled.is_budgeted:
            # The request holds its grammar, and a cycle would keep its images and such in memory.
            room = partial(_room, weakref.proxy(request))
            # The scheduler looks at a request's length before it asks the grammar whether to stop.
            self._matcher.finish_within(room, spare=1 if needed else 0)

    @property
    def finished(self) -> bool:
        return self._is_finished

    @finished.setter
    def finished(self, is_finished: bool) -> None:
        """A reply has no field that could tell of a forced ending, so the log does."""
        if is_finished and not self._is_finished and self._matcher.was_cut_short():
            _log.warning("max_tokens forced the ending of request %r", self._request_id)
        self._is_finished = is_finished

    def accept_token(self, token: int) -> None:
        if not self.try_accept_tokens([token]):
            expected = self._matcher.state.expected()
            raise GlrMaskError(f"token {token} is not allowed: expected {expected}", "rejected")

    def try_accept_tokens(self, tokens: list[int]) -> bool:
        is_accepted = self._matcher.accept(tokens)
        if is_accepted and tokens:
            self.current_token = tokens[-1]
        return is_accepted

    def rollback(self, k: int) -> None:
        self._matcher.rollback(k)

    def is_terminated(self) -> bool:
        return self._matcher.is_terminated()

    def fill_vocab_mask(self, vocab_mask: torch.Tensor, idx: int) -> None:
        self._matcher.fill(vocab_mask.numpy()[idx])

    @staticmethod
    def fill_vocab_mask_batched(entries: list[GrammarRow], vocab_mask: torch.Tensor) -> None:
        matchers = {}
        for entry in entries:
            if isinstance(entry.grammar, GlrMaskGrammar):
                matchers[entry.row] = entry.grammar._matcher
            else:
                entry.grammar.fill_vocab_mask(vocab_mask, entry.row)
        Matcher.fill_batch(matchers, vocab_mask.numpy())

    def copy(self) -> "GlrMaskGrammar":
        stats = GrammarStats(dispatch_type=self.grammar_stats.dispatch_type, is_cache_hit=True)
        return GlrMaskGrammar(self._compiled, stats)

    def memory_size_bytes(self) -> int:
        return self._compiled.constraint.memory_bytes + _ROOM_FOR_TABLES


def _room(request: Any) -> int:
    """The scheduler has lowered `max_new_tokens` to what the context holds."""
    return int(request.sampling_params.max_new_tokens - len(request.output_ids))


class _StopCheck:
    """The field of a request by which the scheduler sees whether a sampled token stops it."""

    def __init__(self, request: Any) -> None:
        # Requests may share their parameters.
        self._params = request.sampling_params = copy.copy(request.sampling_params)

    def suspend(self, tokens: set[int]) -> None:
        """If there are any, the request stops from now on only when its grammar is terminated.

        This is never undone, since a tree of drafts is at many places in one step.
        """
        if tokens:
            self._params.ignore_eos = True
