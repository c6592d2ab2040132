"""What the tests of the Python API share."""

import ctypes
import types

import numpy as np
from glrmask import Vocab


def vocab_of(*spellings, **options):
    encoded = [text.encode() if isinstance(text, str) else text for text in spellings]
    return Vocab.from_id_to_bytes(dict(enumerate(encoded)), **options)


def allowed(state):
    return np.flatnonzero(state.mask()).tolist()


def after(constraint, *tokens):
    state = constraint.start()
    for token in tokens:
        state.commit_token(token)
    return state


def llama_cpp_stand_in():
    """A module with the few names of `llama_cpp` that are used, over a model of eight tokens.

    `cargo xtask test-hosts` runs the real one.
    """
    normal, unused, control = 4, 2, 8
    tokens = [
        (b"<s>", control),
        (b"</s>", normal),
        (b" a", normal),
        (b"\xc3\0", normal),
        (b"<unused>", unused),
        (b"", normal),
        (b"x" * 300, normal),
        (b"{}", normal),
    ]

    class Llama:
        def __init__(self, *_, **__):
            self.model = tokens

        def n_vocab(self):
            return len(self.model)

    def token_to_piece(vocab, token, buffer, capacity, lstrip, special):
        piece = vocab[token][0].lstrip() if lstrip else vocab[token][0]
        if len(piece) > capacity:
            return -len(piece)
        ctypes.memmove(buffer, piece, len(piece))
        return len(piece)

    return types.SimpleNamespace(
        Llama=Llama,
        LLAMA_TOKEN_ATTR_CONTROL=control,
        LLAMA_TOKEN_ATTR_UNUSED=unused,
        llama_model_get_vocab=lambda model: model,
        llama_vocab_n_tokens=len,
        llama_vocab_is_eog=lambda vocab, token: token == 1,
        llama_vocab_get_attr=lambda vocab, token: vocab[token][1],
        llama_vocab_get_text=lambda vocab, token: vocab[token][0],
        llama_token_to_piece=token_to_piece,
    )
