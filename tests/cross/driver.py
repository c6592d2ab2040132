"""The Python side of `test_languages.py`, which describes the protocol."""

import json
import sys
from pathlib import Path

import numpy as np
from glrmask import Constraint, GlrMaskError, Grammar, PreparedGrammar, Vocab


def save(case, vocab, options, stem):
    format, _, profile = case["format"].partition("-")
    reading = {"profile": profile} if profile else {}
    grammar = getattr(Grammar, f"from_{format}")(case["source"], **reading)
    constraint = grammar.compile(vocab, **options)
    stem.with_suffix(".embedded").write_bytes(constraint.save())
    stem.with_suffix(".external").write_bytes(constraint.save(external_vocab=True))
    stem.with_suffix(".prepared").write_bytes(grammar.prepare(vocab).save())
    return [constraint]


def load(case, vocab, options, stem):
    return [
        Constraint.load(stem.with_suffix(".embedded").read_bytes()),
        Constraint.load(stem.with_suffix(".external").read_bytes(), vocab),
        PreparedGrammar.load(stem.with_suffix(".prepared").read_bytes(), vocab).link(**options),
    ]


def commit(state, token):
    try:
        state.commit_token(token)
    except GlrMaskError:
        return False
    return True


def trace(constraint, walks):
    mask = np.zeros(constraint.mask_len(), np.int32)
    for walk in walks:
        state = constraint.start()
        for token in walk:
            state.fill_mask(mask)
            words = mask.view(np.uint32).tolist()
            yield [words, commit(state, token), state.is_accepting(), state.marker_events()]


def main(job_file, action, folder):
    job = json.loads(Path(job_file).read_text())
    vocab = Vocab.from_id_to_bytes(dict(enumerate(map(bytes, job["tokens"]))))
    act = {"save": save, "load": load}[action]
    traces = []
    for index, case in enumerate(job["cases"]):
        options = {"optimization": case["optimization"], "end_tokens": [job["end_token"]]}
        constraints = act(case, vocab, options, Path(folder, str(index)))
        traces.append([list(trace(constraint, case["walks"])) for constraint in constraints])
    print(json.dumps(traces))


if __name__ == "__main__":
    main(*sys.argv[1:])
