"""Adds the grammar backends `glrmask` and `glrmask-budget` to SGLang."""

from functools import partial
from typing import Any

from ._hosts.names import BUDGETED, NAMES, PLAIN

__all__ = ["register"]

_MANAGER = "sglang.srt.constrained.grammar_manager.GrammarManager"


def register() -> None:
    """Makes both values of `--grammar-backend`.

    SGLang calls this in each of its processes, through the entry point `sglang.srt.plugins`.
    """
    from sglang.srt.constrained.base_grammar_backend import register_grammar_backend
    from sglang.srt.plugins.hook_registry import HookRegistry
    from sglang.srt.server_args import GRAMMAR_BACKEND_CHOICES, add_grammar_backend_choices

    from ._hosts.sglang_backend import admit, create_backend

    # SGLang does not tell a grammar of its request. These run after the two ways to get one.
    def after_lookup(is_queued: bool, manager: Any, req: Any) -> None:
        admit(req)

    def after_compiling(requests: list[Any], manager: Any) -> None:
        for request in requests:
            admit(request)

    for name in NAMES:
        register_grammar_backend(name, partial(create_backend, is_budgeted=name == BUDGETED))
    if PLAIN not in GRAMMAR_BACKEND_CHOICES:
        add_grammar_backend_choices(NAMES)
        HookRegistry.register(f"{_MANAGER}.process_req_with_grammar", after_lookup)
        HookRegistry.register(f"{_MANAGER}.get_ready_grammar_requests", after_compiling)
