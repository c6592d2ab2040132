"""Random replies, led by the masks of any family, over a vocabulary that has every delimiter."""

import json
import random
import re
from pathlib import Path

import numpy as np
from glrmask import Constraint, ConstraintState, ToolStyle, Vocab

STYLES = [style.value for style in ToolStyle if style != "auto"]

_CORE = Path(__file__).resolve().parents[2] / "core/src"
_TABLES = [_CORE / "tags/families/rows.rs", _CORE / "style.rs"]
_LITERAL = r'r#"(.*?)"#|(?<!\')("(?:[^"\\]|\\.)*")'
_DELIMITER = (
    r"<\|[^|<>]*\|?>|<\w+\|>|<｜[^｜]*｜>|｜DSML｜|\[/?[A-Z_]+\]|\]<\]minimax\[>\["
    r"|</?(?:mm:|minimax:)?(?:think|tool_call|arg_key|arg_value)>"
)
# Raw strings that a parser could take for something else.
_LOOKALIKES = ["null", "true", "007", "1.5", "-1", '"a"', "[]", "[1]", "{}", "item", "&amp;", "é"]


def _texts_of_the_tables() -> list[str]:
    """Read from the source, so that a new row is walked without a change here."""
    code = (path.read_text(encoding="utf-8").partition("#[cfg(test)]")[0] for path in _TABLES)
    lines = (line for text in code for line in text.splitlines() if "//" not in line)
    found = (literal for line in lines for literal in re.findall(_LITERAL, line))
    return sorted({raw or json.loads(quoted) for raw, quoted in found} - {""})


_TEXTS = _texts_of_the_tables()
DELIMITERS = sorted({delimiter for text in _TEXTS for delimiter in re.findall(_DELIMITER, text)})
_WORDS = [text.encode() for text in sorted({*_TEXTS, *_LOOKALIKES}) if len(text.encode()) > 1]
_PIECES = [bytes([byte]) for byte in range(256)] + _WORDS
SPECIAL = {name: len(_PIECES) + index for index, name in enumerate([*DELIMITERS, "<eos>"])}
END = SPECIAL["<eos>"]
VOCAB = Vocab.from_id_to_bytes(dict(enumerate(_PIECES)), special_tokens=SPECIAL, end_tokens=[END])
_FILLER = [*b'ab01 \n\n\t<>"\\{', *(_PIECES.index(it.encode()) for it in _LOOKALIKES)]
_SPELLINGS = _PIECES + [name.encode() for name in SPECIAL]


def text_of(tokens: list[int]) -> str:
    return b"".join(_SPELLINGS[token] for token in tokens).decode()


def tokenize(text: str) -> list[int]:
    """Single bytes, but that each delimiter is its special token."""
    parts = re.split(f"({_DELIMITER})", text)
    return [id for it in parts for id in ([SPECIAL[it]] if it in SPECIAL else it.encode())]


def takes(constraint: Constraint, reply: str) -> list[bool]:
    """Whether the reply is allowed spelled out, and with its delimiters as special tokens."""
    states = [(constraint.start(), ids) for ids in (list(reply.encode()), tokenize(reply))]
    return [state.try_commit_tokens(ids) and state.is_accepting() for state, ids in states]


class Walker:
    # A mask with this many tokens is that of free text or a string.
    _WIDE = 100

    def __init__(self, constraint: Constraint, rng: random.Random) -> None:
        self._constraint, self._rng = constraint, rng
        self._ways_out: dict[tuple[bytes, bool], list[int]] = {}

    def walk(self, steps: int = 500) -> list[int] | None:
        """The tokens of a whole reply, or `None` if it did not come to an end."""
        state, tokens = self._constraint.start(), []
        while len(tokens) < steps:
            mask = state.mask()
            mask[END] = False
            allowed = np.flatnonzero(mask).tolist()
            assert allowed or state.is_accepting(), f"a dead end after {text_of(tokens)!r}"
            if state.is_accepting() and (not allowed or self._rng.random() < 0.15):
                return tokens
            tokens.append(self._choose(state, mask, allowed))
            state.commit_token(tokens[-1])
        return None

    def _choose(self, state: ConstraintState, mask: np.ndarray, allowed: list[int]) -> int:
        rng = self._rng
        if len(allowed) < self._WIDE:
            # Escapes and white space would crowd out all else.
            usual = [it for it in allowed if _SPELLINGS[it] not in b"\\ \t\r" or rng.random() < 0.1]
            return rng.choice(usual or allowed)
        chance = rng.random()
        if chance < 0.4 and (ways_out := self._exits(state, mask, allowed)):
            return rng.choice(ways_out)
        filler = [it for it in _FILLER if mask[it]]
        return rng.choice(filler if filler and chance < 0.9 else allowed)

    def _exits(self, state: ConstraintState, mask: np.ndarray, allowed: list[int]) -> list[int]:
        """The tokens that lead out of free text or a string."""

        def leads_out(token: int) -> bool:
            after = state.clone()
            after.commit_token(token)
            is_narrow = np.count_nonzero(after.mask()) < self._WIDE
            return is_narrow or after.is_accepting() > state.is_accepting() or is_closer(token)

        def is_closer(token: int) -> bool:
            return (
                re.search(rb"(?i)[/_].*think|<channel\|>|<\|end\|>", _SPELLINGS[token]) is not None
            )

        key = mask.tobytes(), state.is_accepting()
        if key not in self._ways_out:
            candidates = (it for it in allowed if it >= 256 or it == ord('"'))
            self._ways_out[key] = list(filter(leads_out, candidates))
        return [it for it in self._ways_out[key] if mask[it]]
