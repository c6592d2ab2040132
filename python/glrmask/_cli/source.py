"""The grammar that a command is about."""

import json
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from .._generated import Constraint, Grammar, Optimization, Vocab
from .failure import Failure, Refusal, about, shown
from .files import decode, read_bytes, read_text
from .python_name import PythonName

FORMAT_BY_SUFFIX = {
    ".json": "json-schema",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".glrm": "glrm",
    ".ebnf": "ebnf",
    ".gbnf": "gbnf",
    ".lark": "lark",
    ".regex": "regex",
    ".glrmask": "artifact",
}
FORMATS = [*dict.fromkeys(FORMAT_BY_SUFFIX.values()), "tools", "structural-tag"]
TOOL_CHOICES = ("auto", "required", "none")
_DOCUMENT_FORMATS = ("json-schema", "yaml", "tools", "structural-tag")
_HOLDERS_OF_TOOLS = ("tools", "functionDeclarations", "function_declarations", "toolConfig")
_SIGNS_OF_A_SCHEMA = {"$schema", "$ref", "type", "properties", "allOf", "anyOf", "oneOf"}


class Source:
    """A grammar's file or a Python object, read once.

    Attributes:
        path: The argument that names it.
        file: The file that holds it, if one does.
        bytes: Those of the file. A Python object has none.
        format: One of `FORMATS`, but never `yaml`: that is read into one of the others.
    """

    def __init__(self, path: str, options: Namespace) -> None:
        self.path, self._options = path, options
        self.file: str | None = path
        self.bytes = b""
        self._content: Any = None
        if name := PythonName.parse(path):
            self.format: str = options.format or "json-schema"
            self._content, self.file = name.load()
        else:
            self.bytes = read_bytes(path)
            self.format = options.format or _format_of(path)
            self._content = self._read_content()
        if self.format == "yaml" or (self.format == "json-schema" and not options.format):
            self.format = "tools" if _is_tool_list(self._content) else "json-schema"
        self._resources = {uri: self._read_resource(file) for uri, file in options.resource}
        self._imports = {module: read_text(file) for module, file in options.lark_import}

    def compile(
        self, vocab: Vocab | None, optimization: Optimization | str = Optimization.AUTO
    ) -> Constraint:
        """With no vocabulary, an artifact has its own and a grammar gets one of single bytes."""
        with about(self.path):
            if self.format == "artifact":
                return Constraint.load(self.bytes, vocab)
            if vocab is None:
                vocab = Vocab.from_id_to_bytes({byte: bytes([byte]) for byte in range(256)})
            return self.grammar().compile(
                vocab,
                optimization=Optimization(optimization),
                reasoning=self._options.reasoning,
                style=self._options.tool_style,
                max_reasoning_tokens=self._options.max_reasoning_tokens,
            )

    def check(self, vocab: Vocab | None) -> list[str]:
        """Returns the warnings."""
        if vocab is not None or self.format == "artifact":
            return self.compile(vocab).warnings
        with about(self.path):
            return self.grammar().check()

    def warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            self._warn_about(self.path, warning)

    def grammar(self) -> Grammar:
        try:
            if self.format in _DOCUMENT_FORMATS:
                return self._document_grammar()
            return self._text_grammar()
        except Exception as error:
            # Describing a type runs its own code, which may raise anything.
            raise Refusal(f"{shown(self.path)}: {error}") from None

    def _text_grammar(self) -> Grammar:
        text, lexing = self._content, self._options.lexing
        max_ignored = self._options.max_ignored
        match self.format:
            case "glrm":
                return Grammar.from_glrm(text, max_ignored=max_ignored)
            case "ebnf":
                return Grammar.from_ebnf(text, lexing=lexing)
            case "gbnf":
                return Grammar.from_gbnf(text)
            case "lark":
                profile = self._options.lark_profile
                return Grammar.from_lark(
                    text,
                    profile=profile,
                    lexing=lexing,
                    imports=self._imports,
                    max_ignored=max_ignored,
                )
        # Spaces at the end of a pattern's own line are part of it.
        end = text.find("\n", len(text.rstrip(" \t\n")))
        return Grammar.from_regex(text if end < 0 else text[:end])

    def _document_grammar(self) -> Grammar:
        schemas = self._schema_options()
        match self.format:
            case "tools":
                return Grammar.from_tools(self._content, **self._tool_options(), **schemas)
            case "structural-tag":
                return Grammar.from_structural_tag(self._content, **schemas)
        return Grammar.from_json_schema(self._content, **schemas)

    def _schema_options(self) -> dict[str, Any]:
        options = self._options
        return {
            "whitespace": options.whitespace,
            "key_order": options.key_order,
            "additional_properties": not options.no_additional_properties,
            "check_formats": not options.no_check_formats,
            "on_unsupported": "relax" if options.relax else "error",
            "resources": self._resources,
        }

    def _tool_options(self) -> dict[str, Any]:
        options, choice = self._options, self._options.tool_choice
        return {
            "style": options.tool_style,
            "tool_choice": choice if _is_whole_choice(choice) else {"name": choice},
            "parallel": not options.no_parallel,
            "reasoning": options.reasoning or "auto",
        }

    def _read_content(self) -> str | None:
        if self.format == "artifact":
            return None
        with about(self.path):
            text = decode(self.bytes)
        is_named_yaml = self.format in _DOCUMENT_FORMATS and _is_yaml(self.path)
        return (
            self._json_of_yaml(self.path, text) if self.format == "yaml" or is_named_yaml else text
        )

    def _read_resource(self, path: str) -> str:
        text = read_text(path)
        return self._json_of_yaml(path, text) if _is_yaml(path) else text

    def _json_of_yaml(self, path: str, text: str) -> str:
        try:
            from .yaml_reader import json_of_yaml
        except ImportError:
            raise Failure(f"{shown(path)}: YAML needs PyYAML; run pip install pyyaml") from None
        with about(path):
            return json_of_yaml(text, partial(self._warn_about, path))

    def _warn_about(self, path: str, warning: str) -> None:
        if not self._options.no_warnings:
            print(f"{shown(path)}: warning: {warning}", file=sys.stderr)


def _format_of(path: str) -> str:
    suffix = Path(path).suffix.lower()
    if suffix == ".py":
        raise Failure(f"{path}: name a type in it, as in {path}:Type")
    if suffix not in FORMAT_BY_SUFFIX:
        raise Failure(f"{shown(path)}: the name does not tell the format; give --format")
    return FORMAT_BY_SUFFIX[suffix]


def _is_yaml(path: str) -> bool:
    return FORMAT_BY_SUFFIX.get(Path(path).suffix.lower()) == "yaml"


def _is_whole_choice(choice: str) -> bool:
    """Whether it is a word or a vendor's object, and not the name of a tool."""
    return choice in TOOL_CHOICES or choice.lstrip().startswith("{")


def _is_tool_list(content: object) -> bool:
    """No schema is an array. Requests, MCP's answers and Gemini's tools hold theirs in a field."""
    if isinstance(content, str):
        try:
            content = json.loads(content)
        except (ValueError, RecursionError):
            # The engine says what is wrong with it.
            return str(content).lstrip().startswith("[")
    while isinstance(content, dict) and not _SIGNS_OF_A_SCHEMA & content.keys():
        content = next((content[key] for key in _HOLDERS_OF_TOOLS if key in content), None)
    return isinstance(content, list | tuple)
