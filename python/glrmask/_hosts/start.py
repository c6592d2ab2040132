"""How each logits processor begins."""

from collections.abc import Iterable

from .._generated import Constraint, ConstraintState


def start_with_end_tokens(
    constraint: Constraint, end_tokens: Iterable[int] | None, max_tokens: int | None
) -> tuple[ConstraintState, list[int]]:
    """A new state, and its end tokens: those given, or else the constraint's.

    A processor cannot stop its host. It can only leave the model an end token, so it needs one.
    """
    tokens = constraint.end_tokens if end_tokens is None else list(end_tokens)
    if not tokens:
        raise ValueError("the constraint has no end tokens: pass the model's as end_tokens")
    return constraint.start(end_tokens=tokens, max_tokens=max_tokens), tokens
