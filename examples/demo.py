"""Generates JSON under a schema. Random scores stand in for a model, so nothing is downloaded."""

import json
import string

import glrmask
import numpy as np

SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "pattern": "^[A-Z][a-z]{3,8}$"},
        "date": {"type": "string", "format": "date"},
        "celsius": {"type": "integer", "minimum": -40, "maximum": 50},
        "sky": {"enum": ["clear", "cloudy", "rain"]},
    },
    "required": ["city", "date", "celsius", "sky"],
    "additionalProperties": False,
}

# As in a real vocabulary, some tokens span several parts of the grammar.
TOKENS = [text.encode() for text in [*string.printable, '{"', '": "', '", "', '"}', "202", "ville"]]


def main() -> None:
    vocab = glrmask.Vocab.from_id_to_bytes(dict(enumerate(TOKENS)))
    constraint = glrmask.Grammar.from_json_schema(SCHEMA, whitespace="spaced").compile(vocab)
    random = np.random.default_rng()
    # Like a model, this one seldom spells a letter as an escape.
    habits = np.array([len(token) - 5 * (token == b"\\") for token in TOKENS])
    for _ in range(3):
        state, text = constraint.start(), b""
        while not state.is_accepting():
            scores = habits + random.gumbel(size=len(TOKENS))
            token = int(np.where(state.mask(), scores, -np.inf).argmax())
            state.commit_token(token)
            text += TOKENS[token]
        print(json.dumps(json.loads(text)))


if __name__ == "__main__":
    main()
