"""The types that need no native code."""

from enum import StrEnum


class Optimization(StrEnum):
    """How much is worked out at compile time rather than while decoding. Masks are the same."""

    AUTO = "auto"
    """Whatever serves a first request soonest."""
    FAST_BUILD = "fast-build"
    """Nothing is worked out ahead."""
    BALANCED = "balanced"
    """The scans of wide patterns are made ahead, which removes the slowest masks."""
    FAST_RUNTIME = "fast-runtime"
    """The parser's steps are made ahead too, as far as the limits allow."""


class GlrMaskError(ValueError):
    """The engine refused a vocabulary, a grammar or a decoding step.

    Attributes:
        kind: The class of the error, such as `"unsupported"` or `"rejected"`.
        pointer: The JSON pointer to the cause, if it lies in a schema.
        line: The line of the cause, from 1, if it lies in source text.
        column: Its column, from 1, in characters.
    """

    __module__ = "glrmask"

    def __init__(
        self,
        message: str,
        kind: str = "invalid_argument",
        pointer: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.pointer = pointer
        self.line = line
        self.column = column
