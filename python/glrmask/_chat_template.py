"""Finds the chat template in a model's folder."""

import os
from pathlib import Path

# Where transformers and its processors save it. The one for tools comes first.
_FILES = (
    "additional_chat_templates/tool_use.jinja",
    "chat_template.jinja",
    "chat_template.json",
    "tokenizer_config.json",
)


def beside(tokenizer_json: object) -> str | None:
    """The text of the file that holds the template, if this is a path and there is one."""
    if not isinstance(tokenizer_json, os.PathLike):
        return None
    files = (Path(tokenizer_json).parent / name for name in _FILES)
    found = next((file for file in files if file.is_file()), None)
    return found.read_text(encoding="utf-8-sig", errors="replace") if found else None
