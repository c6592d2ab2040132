"""Grammar-constrained decoding: at every step, exactly the tokens that may come next."""

from ._native import Constraint, ConstraintState, Grammar, Vocab, __version__
from ._types import GlrMaskError, Optimization

__all__ = [
    "Constraint",
    "ConstraintState",
    "GlrMaskError",
    "Grammar",
    "Optimization",
    "Vocab",
    "__version__",
]
