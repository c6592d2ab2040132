"""Reads the grammars that clients send to vLLM and SGLang."""

import json
import re
from dataclasses import dataclass
from typing import Literal

from .._error import GlrMaskError
from .._generated import Grammar, Vocab

# XGrammar's names may hold dots, and have options after them.
_GBNF_DEFINITION = re.compile(r'(?m)^\ufeff?[ \t]*[\w.-]+(\[("[^"\n]*"|[^]"\n])*\])?\s*::=')


@dataclass(frozen=True)
class GrammarReader:
    """A method for each kind of request, under the options of a server."""

    vocab: Vocab
    whitespace: Literal["flexible", "compact"] = "flexible"
    additional_properties: bool = True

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
        return Grammar.from_lark(source, profile="llm", token_names=lark_token_names(self.vocab))

    def structural_tag(self, text: str) -> Grammar:
        return Grammar.from_structural_tag(
            text, whitespace=self.whitespace, additional_properties=self.additional_properties
        )


def lark_token_names(vocab: Vocab) -> dict[str, int]:
    """The special tokens that Lark's `<|name|>` can spell."""
    special = vocab.special_tokens.items()
    return {name[2:-2]: token for name, token in special if name[:2] + name[-2:] == "<||>"}
