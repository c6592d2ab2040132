"""Each engine behind one interface. The peers are used only through their public Python APIs."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from corpus import LLAMA3_END, LLAMA3_LOGITS, LLAMA3_SPLIT
from numpy.typing import NDArray

Mask = NDArray[np.int32]
Logits = NDArray[np.float32]
Ranks = dict[bytes, int]
# By default the peers' batch calls leave some cores idle.
CORES = os.cpu_count()


class Decoding(NamedTuple):
    """One sequence. Its calls are the engine's own, so that no frame of ours is timed."""

    commit: Callable[[int], object]
    fill: Callable[[], object]
    may_end: Callable[[], bool]


class Engine(ABC):
    """A package with its vocabulary. A state is whatever the package keeps for a sequence."""

    # Sets forbidden logits to minus infinity, if the package has native code for that.
    apply: Callable[[Logits, Mask], object] | None = None

    @abstractmethod
    def compile(self, format: str, source: str) -> Callable[[], Any]:
        """Returns a way of starting states."""

    @abstractmethod
    def decoding(self, state: Any, mask: Mask) -> Decoding: ...

    @abstractmethod
    def fill_batch(self, states: list[Any], masks: Mask) -> None: ...

    @abstractmethod
    def commit_batch(self, states: list[Any], tokens: list[int]) -> None: ...


class _GlrMask(Engine):
    """This project and the original have the same import name, and much the same interface."""

    def __init__(self, package: Any, ranks: Ranks, options: Any, schema_options: Any) -> None:
        self._package, self._vocab = package, package.Vocab.from_dict(ranks)
        self._options, self._schema_options = options, schema_options

    def compile(self, format: str, source: str) -> Any:
        read = getattr(self._package.Grammar, f"from_{format}")
        grammar = read(source, **(self._schema_options if format == "json_schema" else {}))
        return grammar.compile(self._vocab, **self._options).start

    def decoding(self, state: Any, mask: Mask) -> Decoding:
        return Decoding(state.commit_token, partial(state.fill_mask, mask), state.is_accepting)

    def commit_batch(self, states: list[Any], tokens: list[int]) -> None:
        for state, token in zip(states, tokens, strict=True):
            state.commit_token(token)


class Ours(_GlrMask):
    def __init__(self, package: Any, ranks: Ranks, mode: str = "auto", **schema_options: str):
        super().__init__(package, ranks, {"optimization": mode}, schema_options)
        self.apply = package.apply_mask

    def fill_batch(self, states: list[Any], masks: Mask) -> None:
        self._package.fill_masks(states, masks)


class Original(_GlrMask):
    def __init__(self, package: Any, ranks: Ranks) -> None:
        super().__init__(package, ranks, {"mask_strategy": package.MaskStrategy.FAST_MASKS}, {})

    def fill_batch(self, states: list[Any], masks: Mask) -> None:
        for state, mask in zip(states, masks, strict=True):
            state.fill_mask(mask)


class LLGuidance(Engine):
    def __init__(self, package: Any, ranks: Ranks) -> None:
        self._package, self._batches = package, import_module("llguidance.numpy")
        self._executor = package.LLExecutor(CORES)
        self._tokenizer = package.LLTokenizer.from_tiktoken(
            encoder=ranks,
            pattern=LLAMA3_SPLIT,
            special_tokens={"<|end_of_text|>": LLAMA3_END},
            eos_token=LLAMA3_END,
            n_vocab=LLAMA3_LOGITS,
        )

    def compile(self, format: str, source: str) -> Callable[[], Any]:
        if format == "structural_tag":
            format, source = "lark", self._tag_as_lark(json.loads(source)["format"])
        grammar = getattr(self._package.LLMatcher, f"grammar_from_{format}")(source)
        matcher = self._package.LLMatcher(self._tokenizer, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(matcher.get_error())

        def start() -> Any:
            matcher.reset()
            return matcher

        return start

    def _tag_as_lark(self, format: Any) -> Any:
        tag = partial(self._package.StructTag, trigger=format["triggers"][0])
        tags = [
            tag(begin=it["begin"], grammar=it["content"]["json_schema"], end=it["end"])
            for it in format["tags"]
        ]
        return self._package.StructTag.to_grammar(tags, assume_special=False)

    def decoding(self, state: Any, mask: Mask) -> Decoding:
        fill = partial(state.unsafe_compute_mask_ptr, mask.ctypes.data, mask.nbytes)
        return Decoding(state.consume_token, fill, state.is_accepting)

    def fill_batch(self, states: list[Any], masks: Mask) -> None:
        rows = [(state, row) for row, state in enumerate(states)]
        self._batches.fill_next_token_bitmask_par(self._executor, rows, masks)

    def commit_batch(self, states: list[Any], tokens: list[int]) -> None:
        self._batches.consume_token_par(self._executor, list(zip(states, tokens, strict=True)))


class XGrammar(Engine):
    def __init__(self, package: Any, ranks: Ranks) -> None:
        self._package, self._tensor = package, import_module("torch").from_numpy
        tokens = sorted(ranks, key=ranks.__getitem__)
        tokens += [b""] * (LLAMA3_LOGITS - len(tokens))
        info = package.TokenizerInfo(tokens, stop_token_ids=[LLAMA3_END])
        self._compiler = package.GrammarCompiler(info, max_threads=CORES)
        self._batches = package.BatchGrammarMatcher(CORES)
        self.apply = self._apply

    def compile(self, format: str, source: str) -> Callable[[], Any]:
        # Strict mode forbids keys and items that JSON Schema allows.
        options = {"strict_mode": False} if format == "json_schema" else {}
        compiled = getattr(self._compiler, f"compile_{format}")(source, **options)
        return partial(self._package.GrammarMatcher, compiled)

    def decoding(self, state: Any, mask: Mask) -> Decoding:
        fill = partial(state.fill_next_token_bitmask, self._tensor(mask[None]))
        return Decoding(state.accept_token, fill, state.is_completed)

    def fill_batch(self, states: list[Any], masks: Mask) -> None:
        self._batches.batch_fill_next_token_bitmask(states, self._tensor(masks))

    def commit_batch(self, states: list[Any], tokens: list[int]) -> None:
        self._batches.batch_accept_token(states, tokens)

    def _apply(self, logits: Logits, masks: Mask) -> None:
        self._package.apply_token_bitmask_inplace(self._tensor(logits), self._tensor(masks))


class Entry(NamedTuple):
    package: str
    make: Callable[[Any, Ranks], Engine]


PEERS = {
    "llguidance": Entry("llguidance", LLGuidance),
    "original": Entry("glrmask", Original),
    "xgrammar": Entry("xgrammar", XGrammar),
}
ENGINES = {
    "auto": Entry("glrmask", Ours),
    "fast-build": Entry("glrmask", partial(Ours, mode="fast-build")),
    "balanced": Entry("glrmask", partial(Ours, mode="balanced")),
    "fast-runtime": Entry("glrmask", partial(Ours, mode="fast-runtime")),
    "any-key-order": Entry("glrmask", partial(Ours, key_order="any")),
    **PEERS,
}
