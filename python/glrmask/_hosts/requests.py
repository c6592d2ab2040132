"""Reads the grammars that clients send to vLLM and SGLang."""

import json
import logging
import re
from dataclasses import dataclass
from typing import Literal

from .._error import GlrMaskError
from .._generated import Constraint, Grammar, Optimization, Vocab
from .._warnings import withheld

# XGrammar's names may hold dots, and have options after them.
_GBNF_DEFINITION = re.compile(r'(?m)^\ufeff?[ \t]*[\w.-]+(\[("[^"\n]*"|[^]"\n])*\])?\s*::=')
_log = logging.getLogger("glrmask")


@dataclass(frozen=True)
class GrammarReader:
    """A method for each kind of request, under the options of a server."""

    vocab: Vocab
    whitespace: Literal["flexible", "compact"] = "flexible"
    additional_properties: bool = True

    def compile(self, grammar: Grammar) -> Constraint:
        """A reply has no place for warnings, so they go to the server's log."""
        with withheld():
            constraint = grammar.compile(self.vocab)
        for warning in constraint.warnings:
            # A warning quotes the client's text, which must not start a line of the log.
            _log.warning("in a request's grammar: %s", " ".join(warning.splitlines()))
        return constraint

    def check(self, grammar: Grammar) -> None:
        """Fails if `compile` would. `Grammar.check` lacks the vocabulary, and so misses some."""
        with withheld():
            grammar.compile(self.vocab, optimization=Optimization.FAST_BUILD)

    def schema(self, text: str) -> Grammar:
        return Grammar.from_json_schema(
            text, whitespace=self.whitespace, additional_properties=self.additional_properties
        )

    def any_object(self, _: str) -> Grammar:
        return self.schema('{"type": "object", "additionalProperties": true}')

    def regex(self, pattern: str) -> Grammar:
        return Grammar.from_regex(pattern)

    def choices(self, text: str) -> Grammar:
        choices = json.loads(text)
        if not choices:
            raise GlrMaskError("the list of choices is empty")
        return Grammar.from_choices(choices)

    def gbnf_or_lark(self, source: str) -> Grammar:
        if _GBNF_DEFINITION.search(source):
            return Grammar.from_gbnf(source)
        return Grammar.from_lark(source, profile="llm")

    def structural_tag(self, text: str) -> Grammar:
        return Grammar.from_structural_tag(
            text, whitespace=self.whitespace, additional_properties=self.additional_properties
        )
