"""The package's exception and its warning."""

from collections.abc import Iterable


class GlrMaskError(ValueError):
    """The engine refused a vocabulary, a grammar or a decoding step.

    Attributes:
        kind: The class of the error, such as `"unsupported"` or `"rejected"`.
        pointer: The JSON pointer to the cause, if it lies in a schema.
        line: The line of the cause, from 1, if it lies in source text.
        column: Its column, from 1, in characters.
        rows: The rows of a batch whose masks could not be made, in ascending order.
    """

    __module__ = "glrmask"

    def __init__(
        self,
        message: str,
        kind: str = "invalid_argument",
        pointer: str | None = None,
        line: int | None = None,
        column: int | None = None,
        rows: Iterable[int] = (),
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.pointer = pointer
        self.line = line
        self.column = column
        self.rows = list(rows)


class GlrMaskWarning(UserWarning):
    """A grammar compiled, but may not mean what was intended. The message starts with the place."""

    __module__ = "glrmask"
