"""Adds the grammar backend `glrmask` to SGLang."""

__all__ = ["register"]


def register() -> None:
    """Makes `glrmask` a value of `--grammar-backend`.

    SGLang calls this in each of its processes, through the entry point `sglang.srt.plugins`.
    """
    from sglang.srt.constrained.base_grammar_backend import register_grammar_backend
    from sglang.srt.server_args import GRAMMAR_BACKEND_CHOICES, add_grammar_backend_choices

    from ._hosts.sglang_backend import create_backend

    register_grammar_backend("glrmask", create_backend)
    if "glrmask" not in GRAMMAR_BACKEND_CHOICES:
        add_grammar_backend_choices(["glrmask"])
