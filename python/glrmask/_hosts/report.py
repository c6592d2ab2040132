"""Tells what a budget did to an output, for the processors."""

from collections.abc import Iterable
from dataclasses import dataclass

from .._generated import ConstraintState


@dataclass(frozen=True)
class BudgetReport:
    """What `max_tokens` did to one output.

    Attributes:
        was_narrowed: It took tokens out of some mask.
        was_cut_short: It forced the ending. The output is valid, but the model may have had more
            to say.
    """

    was_narrowed: bool
    was_cut_short: bool


def report_on(state: ConstraintState, end_tokens: Iterable[int]) -> BudgetReport:
    """A processor is seldom told of the end token, though that may be the step that was forced."""
    ended = state.clone()
    for token in end_tokens:
        if ended.is_terminated() or ended.try_commit_tokens([token]):
            break
    return BudgetReport(ended.was_narrowed(), ended.was_cut_short())


def report_after(
    start: ConstraintState, output: Iterable[int], end_tokens: Iterable[int]
) -> BudgetReport:
    """What follows an end token, or a token that is not allowed, is padding."""
    state = start.clone()
    for token in output:
        if state.is_terminated() or not state.try_commit_tokens([token]):
            break
    return report_on(state, end_tokens)
