"""What the tests of the hosts share."""

import re
from pathlib import Path
from typing import Literal

import numpy as np
from glrmask import Grammar
from pydantic import BaseModel, Field

ROOT = Path(__file__).parents[2]
TOOLS_FOLDER = ROOT / ".tools"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WIDTH = 49_152
END = 2
QUESTIONS = ["Describe Paris.", "Please tell me a little about the city of Tokyo."]

# What a model might write under `CALL_TAG`.
CALL = 'Let me look. <call>{"name":"Oslo","size":"big"}</call> Done.'


class City(BaseModel, extra="forbid"):
    name: str = Field(pattern="^[A-Z][a-z]{2,9}$")
    size: Literal["small", "big"]


class Story(BaseModel):
    text: str


CALL_TAG = {
    "type": "structural_tag",
    "structures": [{"begin": "<call>", "schema": City.model_json_schema(), "end": "</call>"}],
    "triggers": ["<call>"],
}


def chat(question):
    return [{"role": "user", "content": question}]


# The model's answer to this takes far more than a dozen tokens.
STORY = chat("Tell a long story about a fox.")


def dead_end_after(text, vocab):
    """Under `end_tokens=[END]` nothing can follow the text, since the grammar needs that token."""
    return Grammar.from_ebnf(f's ::= "{text}" @token({END}) "1"').compile(vocab)


def tokens_in(words):
    return np.unpackbits(np.asarray(words).view(np.uint8), bitorder="little").nonzero()[0].tolist()


def allowed_after(constraint, tokens):
    state = constraint.start()
    for token in tokens:
        state.commit_token(token)
    return state.mask().nonzero()[0].tolist()


def example(heading, language="python"):
    """The first example under a heading of the guide."""
    text = (ROOT / "docs/hosts.md").read_text(encoding="utf-8").split(f"\n## {heading}\n")[1]
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]
