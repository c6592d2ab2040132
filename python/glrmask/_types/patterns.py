"""Rewrites a pattern from the dialect of Pydantic's engine, Rust's or Python's, into JSON Schema's.

They differ mostly in which characters an escape or a class stands for. Where JSON Schema's dialect
has no name for those, the engine itself is asked, and they are listed.
"""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import groupby

from pydantic_core import SchemaValidator, core_schema

from .place import Place, Unfollowable

ASCII_ONLY = r"^[\x00-\x7F]*$"

_RUST_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}"
_RUST_CLASSES = {
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": r"\p{White_Space}",
    r"\S": r"\P{White_Space}",
    r"\w": _RUST_WORD,
}
_PYTHON_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE, "a": re.A}
# Rust's engine is asked about one character at a time, so not about the sparse planes from here.
_END_OF_ASKED = 0x20000

_ESCAPE = re.compile(
    r"\\(?:[pPxuUN]\{[^}]*\}|b\{[a-z-]+\}|[pP].|x\w{2}|u\w{4}|U\w{8}"
    r"|0[0-7]{0,2}|[0-7]{3}|[0-9]{2}|.)",
    re.S,
)
_SHARED_ESCAPE = re.compile(r"\\(?:[tnvfr]|[pPxu].+|[^0-9A-Za-z])", re.S)
_FLAGS = re.compile(r"\(\?([A-Za-z]*)(?:-([A-Za-z]*))?([:)])")
_GROUP = re.compile(r"\((?:\?(?:P?<\w[^>]*>|<?[=!]|[>(]))?")
_REFERENCE = re.compile(r"\\[1-9][0-9]?|\(\?P=\w+\)")
_NEGATIONS = ("(?!", "(?<!")
_PYTHON_COUNT = re.compile(r"\{[\d,]*\}")
_RUST_COUNT = re.compile(r"\{[\d,\s]*\}")
_QUANTIFIER = re.compile(r"[*+?]|\{[\d,]*\}")
_CLASS_START = re.compile(r"\[\^?\]?")
_CLASS_OPERATOR = re.compile(r"^\[\^?\]|.\[|&&|--|~~", re.S)


def translated(pattern: str | re.Pattern[str], engine: str | None, place: Place) -> list[str]:
    """Patterns which, all together, find a match only where `pattern` does."""
    if isinstance(pattern, str):
        translation = _Translation(pattern, engine == "python-re", frozenset(), place)
    else:
        flags = frozenset(name for name, flag in _PYTHON_FLAGS.items() if pattern.flags & flag)
        translation = _Translation(pattern.pattern, True, flags, place)
    result = translation.run()
    # JSON Schema's word boundary knows only ASCII letters.
    return [result, ASCII_ONLY] if translation.has_word_boundary else [result]


@dataclass
class _Group:
    opening: str
    outer_flags: frozenset[str]
    spellings: set[str]
    """The ways to refer back to it."""
    matched: set[str] = field(default_factory=set)
    """Those of the groups within it that have surely matched by now."""
    has_alternatives: bool = False


class _Translation:
    def __init__(self, source: str, is_python: bool, flags: frozenset[str], place: Place) -> None:
        self.has_word_boundary = False
        self._source = source
        self._at = 0
        self._is_python = is_python
        self._place = place
        self._flags = flags
        self._groups = [_Group("", flags, set())]
        """Those that are open, within one for the whole pattern."""
        self._captures = 0
        self._just_matched: set[str] = set()
        """What the group that closed last added to `matched`."""
        self._last_part = ""

    def run(self) -> str:
        parts = []
        while self._at < len(self._source):
            if part := self._next_part():
                parts.append(part)
                self._last_part = part
        return "".join(parts)

    def _next_part(self) -> str:
        first = self._source[self._at]
        if first == "(":
            return self._open_group()
        if first == "[":
            return self._character(self._take_class())
        if first == "\\":
            return self._escape(self._take(_ESCAPE))
        if count := self._take(_PYTHON_COUNT if self._is_python else _RUST_COUNT):
            return self._quantifier("*" if count == "{,}" else "".join(count.split()))
        self._at += 1
        if "x" in self._flags and (first.isspace() or first == "#"):
            if first == "#":
                self._skip_past("\n")
            return ""
        if first == ")":
            self._close_group()
        if first == "|":
            self._groups[-1].matched.clear()
            self._groups[-1].has_alternatives = True
        if first in "*+?":
            return self._quantifier(first)
        if first in "^$":
            return self._anchor(first)
        if first == ".":
            return (
                r"[\s\S]" if "s" in self._flags else r"[^\n\r]" if "R" in self._flags else r"[^\n]"
            )
        return first if first in ")|" else self._character(first)

    def _quantifier(self, quantifier: str) -> str:
        if self._last_part == ")":
            self._groups[-1].matched -= self._just_matched
        if quantifier == "+" and not self._is_python and _QUANTIFIER.fullmatch(self._last_part):
            # JSON Schema's patterns would read it as possessive.
            raise Unfollowable(self._place, "its pattern repeats a repeat without a group")
        return quantifier

    def _reference(self, spelling: str) -> str:
        """To a group that took no part, it matches nothing in Python, and "" in JSON Schema."""
        if not any(spelling in group.matched for group in self._groups):
            raise Unfollowable(self._place, "its pattern refers to a group that may not match")
        if "i" in self._flags and "a" in self._flags:
            raise Unfollowable(self._place, "its pattern refers to a group in any ASCII case")
        return f"(?{'i' if 'i' in self._flags else ''}:{spelling})"

    def _take(self, syntax: re.Pattern[str]) -> str:
        found = syntax.match(self._source, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""

    def _skip_past(self, end: str) -> None:
        self._at = self._source.find(end, self._at) + 1 or len(self._source)

    def _take_class(self) -> str:
        start = self._at
        self._take(_CLASS_START)
        while self._source[self._at] != "]":
            if self._source[self._at] == "[" and not self._is_python:
                self._take_class()
            elif not self._take(_ESCAPE):
                self._at += 1
        self._at += 1
        return self._source[start : self._at]

    def _open_group(self) -> str:
        if self._source.startswith("(?#", self._at):
            self._skip_past(")")
            return ""
        if reference := self._take(_REFERENCE):
            return self._reference(reference)
        switch = _FLAGS.match(self._source, self._at)
        if switch is None:
            opening = self._take(_GROUP)
            self._groups.append(_Group(opening, self._flags, self._spellings_of(opening)))
            return opening
        self._at = switch.end()
        on, off, end = set(switch[1]), set(switch[2] or ""), switch[3]
        if end == ":":
            self._groups.append(_Group("(?:", self._flags, set()))
        # Python's `a` is the opposite of `u`.
        if "u" in on | off:
            (off if "u" in on else on).add("a")
        self._flags = (self._flags | on) - off
        return "(?:" if end == ":" else ""

    def _spellings_of(self, opening: str) -> set[str]:
        name = opening.partition("<")[2][:-1]
        if opening != "(" and not name:
            return set()
        self._captures += 1
        return {f"\\{self._captures}", f"(?P={name})"}

    def _close_group(self) -> None:
        group = self._groups.pop()
        self._flags = group.outer_flags
        self._just_matched = group.spellings | (set() if group.has_alternatives else group.matched)
        self._groups[-1].matched |= self._just_matched

    def _is_negated(self) -> bool:
        return any(group.opening in _NEGATIONS for group in self._groups)

    def _anchor(self, sign: str) -> str:
        """Plain anchors match in fewer places than these may, which is safe until it is negated."""
        is_negated = self._is_negated()
        if "m" in self._flags and sign == "$":
            return r"(?=\n|$)"
        if "m" in self._flags and is_negated:
            raise Unfollowable(self._place, "its pattern negates the start of a line")
        return r"(?=\n?$)" if sign == "$" and is_negated else sign

    def _escape(self, escape: str) -> str:
        if escape in (r"\A", r"\z", r"\Z"):
            return "^" if escape == r"\A" else "$"
        boundaries = {r"\b": r"\b", r"\B": r"\B"}
        if self._is_python:
            # Before Python 3.14, `\B` does not match in an empty string.
            boundaries[r"\B"] = r"(?:(?!^$)\B)"
        else:
            start, end = r"(?:\b(?=\w))", r"(?:\b(?!\w))"
            boundaries |= {r"\<": start, r"\b{start}": start, r"\b{start-half}": start}
            boundaries |= {r"\>": end, r"\b{end}": end, r"\b{end-half}": end}
        if escape in boundaries:
            self.has_word_boundary |= "a" not in self._flags
            return boundaries[escape]
        return self._reference(escape) if _REFERENCE.fullmatch(escape) else self._character(escape)

    def _character(self, atom: str) -> str:
        """`atom` matches one character: it is a class, an escape or that character."""
        named = self._by_name(atom)
        if named is None:
            flags = "".join(sorted(self._flags & {"a", "i", "x"}))
            return (_ask_python if self._is_python else _ask_rust)(atom, flags)
        return f"(?i:{named})" if "i" in self._flags else named

    def _by_name(self, atom: str) -> str | None:
        is_class = atom.startswith("[")
        if is_class and (_CLASS_OPERATOR.search(_ESCAPE.sub("_", atom)) or "x" in self._flags):
            return None
        # Python folds a few more letters together, which matters where that excludes them.
        is_negated = atom.startswith("[^") or self._is_negated()
        if "i" in self._flags and ("a" in self._flags or (self._is_python and is_negated)):
            return None
        classes = {} if self._is_python or "a" in self._flags else _RUST_CLASSES
        if classes and atom == r"\W":
            return f"[^{_RUST_WORD}]"
        if not all(it in classes or _SHARED_ESCAPE.fullmatch(it) for it in _ESCAPE.findall(atom)):
            return None
        if atom in ("]", "{", "}"):
            return "\\" + atom
        named = _ESCAPE.sub(lambda escape: classes.get(escape[0], escape[0]), atom)
        return f"[{named}]" if atom in classes else named


@lru_cache(maxsize=256)
def _ask_python(atom: str, flags: str) -> str:
    runs = re.finditer(f"(?{flags}:{atom})+", _every_character())
    return _class_of((ord(run[0][0]), ord(run[0][-1])) for run in runs)


@lru_cache(maxsize=256)
def _ask_rust(atom: str, flags: str) -> str:
    switches = flags.replace("a", "") + ("-u" if "a" in flags else "")
    character = core_schema.str_schema(pattern=f"(?{switches}:{atom})")
    sieve = core_schema.list_schema(core_schema.with_default_schema(character, on_error="omit"))
    matched = SchemaValidator(sieve).validate_python(list(_every_character()[:_END_OF_ASKED]))
    # Within a run, the code point and the index rise together.
    runs = groupby(enumerate(map(ord, matched)), key=lambda pair: pair[1] - pair[0])
    points = ([point for _, point in run] for _, run in runs)
    return _class_of((run[0], run[-1]) for run in points)


@cache
def _every_character() -> str:
    """In order, without the surrogates."""
    return "".join(map(chr, [*range(0xD800), *range(0xE000, sys.maxunicode + 1)]))


def _class_of(ranges: Iterable[tuple[int, int]]) -> str:
    return f"[{''.join(_point(first) + '-' + _point(last) for first, last in ranges)}]"


def _point(code: int) -> str:
    return f"\\u{{{code:X}}}"
