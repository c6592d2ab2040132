"""Each engine behind one interface. The peers are used only through their public Python APIs."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from corpus import LLAMA3_END, LLAMA3_LOGITS, LLAMA3_SPLIT
from numpy.typing import NDArray

Mask = NDArray[np.int32]
Ranks = dict[bytes, int]


class Decoding(NamedTuple):
    """One sequence. The calls are native, so that no Python frame is timed."""

    commit: Callable[[int], object]
    fill: Callable[[], object]
    may_end: Callable[[], bool]


# From a format and a source to a way of starting sequences.
Compiler = Callable[[str, str], Callable[[], Decoding]]


def _glrmask(ranks: Ranks, mask: Mask, options: Any, schema_options: Any) -> Compiler:
    """This project and the original have the same import name, and the same interface."""
    package = import_module("glrmask")
    vocab = package.Vocab.from_dict(ranks)

    def start(constraint: Any) -> Decoding:
        state = constraint.start()
        return Decoding(state.commit_token, partial(state.fill_mask, mask), state.is_accepting)

    def compile(format: str, source: str) -> Callable[[], Decoding]:
        read = getattr(package.Grammar, f"from_{format}")
        grammar = read(source, **(schema_options if format == "json_schema" else {}))
        return partial(start, grammar.compile(vocab, **options))

    return compile


def _ours(ranks: Ranks, mask: Mask, mode: str = "auto", **schema_options: str) -> Compiler:
    return _glrmask(ranks, mask, {"optimization": mode}, schema_options)


def _original(ranks: Ranks, mask: Mask) -> Compiler:
    strategy = import_module("glrmask").MaskStrategy.FAST_MASKS
    return _glrmask(ranks, mask, {"mask_strategy": strategy}, {})


def _llguidance(ranks: Ranks, mask: Mask) -> Compiler:
    package = import_module("llguidance")
    tokenizer = package.LLTokenizer.from_tiktoken(
        encoder=ranks,
        pattern=LLAMA3_SPLIT,
        special_tokens={"<|end_of_text|>": LLAMA3_END},
        eos_token=LLAMA3_END,
        n_vocab=LLAMA3_LOGITS,
    )

    def start(matcher: Any) -> Decoding:
        matcher.reset()
        fill = partial(matcher.unsafe_compute_mask_ptr, mask.ctypes.data, mask.nbytes)
        return Decoding(matcher.consume_token, fill, matcher.is_accepting)

    def compile(format: str, source: str) -> Callable[[], Decoding]:
        grammar = getattr(package.LLMatcher, f"grammar_from_{format}")(source)
        matcher = package.LLMatcher(tokenizer, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(matcher.get_error())
        return partial(start, matcher)

    return compile


PEERS: dict[str, Callable[[Ranks, Mask], Compiler]] = {
    "llguidance": _llguidance,
    "original": _original,
}
ENGINES: dict[str, Callable[[Ranks, Mask], Compiler]] = {
    "auto": _ours,
    "fast-build": partial(_ours, mode="fast-build"),
    "balanced": partial(_ours, mode="balanced"),
    "fast-runtime": partial(_ours, mode="fast-runtime"),
    "any-key-order": partial(_ours, key_order="any"),
    **PEERS,
}
