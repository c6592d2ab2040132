"""Constraints that work nothing out ahead, as classes of their own."""

from collections.abc import Iterable, Mapping
from typing import Any, SupportsIndex

from ._generated import Constraint, ConstraintState, Limits, Optimization, Vocab
from ._hints import Bytes, OneOrMoreIds, Schema

_FAST = Optimization.FAST_BUILD


class DynamicConstraintState(ConstraintState):
    """The state of a `DynamicConstraint`. It has every method of `ConstraintState`."""

    __module__ = "glrmask"
    __slots__ = ()

    def clone(self) -> "DynamicConstraintState":
        """An independent copy."""
        return DynamicConstraintState(super().clone())


class DynamicConstraint(Constraint):
    """A `Constraint` compiled with `Optimization.FAST_BUILD`.

    It is the quickest to compile, and pays for that in its first masks. The constructors take the
    other keyword options of `Constraint`'s.
    """

    __module__ = "glrmask"
    __slots__ = ()

    @staticmethod
    def from_json_schema(schema: Schema, vocab: Vocab, **options: Any) -> "DynamicConstraint":
        """Compiles a JSON Schema."""
        base = Constraint.from_json_schema(schema, vocab, optimization=_FAST, **options)
        return DynamicConstraint(base)

    @staticmethod
    def from_ebnf(ebnf_source: str, vocab: Vocab, **options: Any) -> "DynamicConstraint":
        """Compiles an EBNF grammar."""
        base = Constraint.from_ebnf(ebnf_source, vocab, optimization=_FAST, **options)
        return DynamicConstraint(base)

    @staticmethod
    def from_lark(lark_source: str, vocab: Vocab, **options: Any) -> "DynamicConstraint":
        """Compiles a Lark grammar."""
        base = Constraint.from_lark(lark_source, vocab, optimization=_FAST, **options)
        return DynamicConstraint(base)

    @staticmethod
    def from_glrm_grammar(
        glrm_source: str,
        vocab: Vocab,
        subgrammars: Mapping[str, Constraint] | None = None,
        bindings: Mapping[str, OneOrMoreIds] | None = None,
        **options: Any,
    ) -> "DynamicConstraint":
        """Binds and compiles a GLRM grammar."""
        base = Constraint.from_glrm_grammar(
            glrm_source, vocab, subgrammars, bindings, optimization=_FAST, **options
        )
        return DynamicConstraint(base)

    @staticmethod
    def load(
        data: Bytes, vocab: Vocab | None = None, *, limits: Limits | None = None
    ) -> "DynamicConstraint":
        """Opens an artifact made by `save`."""
        return DynamicConstraint(Constraint.load(data, vocab, limits=limits))

    def start(
        self,
        *,
        end_tokens: Iterable[SupportsIndex] | None = None,
        max_tokens: SupportsIndex | None = None,
    ) -> DynamicConstraintState:
        """The state of a new sequence, before its first token."""
        return DynamicConstraintState(super().start(end_tokens=end_tokens, max_tokens=max_tokens))

    def clone(self) -> "DynamicConstraint":
        """Another handle to the same tables."""
        return DynamicConstraint(self)
