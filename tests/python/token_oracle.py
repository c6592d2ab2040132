"""Checks a vocabulary's bytes against its tokenizer's own decoding."""

from itertools import product

# What can stand before a stray continuation byte, and after an unfinished character.
BEFORE = [b"", b"\xc2", b"\xe1", b"\xf1"]
AFTER = [b""] + [first + b"\x80" * more for first in (b"\x80", b"\xa0") for more in range(3)]


def assert_every_token_decodes_to_its_bytes(vocab, decode):
    """Returns how many tokens hold part of a character.

    A decoder gives text, so each token is decoded after an `a`, where no space is stripped, and
    among single bytes that complete its characters.
    """
    pieces = {token: vocab.bytes_of(token) for token in range(vocab.extent)}
    by_bytes = {piece: token for token, piece in pieces.items()}
    partial = 0
    for token, piece in pieces.items():
        if piece is None:
            continue
        before, after = _completion(piece, by_bytes)
        partial += bool(before or after)
        ids = [by_bytes[b"a"], *_spelled(before, by_bytes), token, *_spelled(after, by_bytes)]
        assert decode(ids) == (b"a" + before + piece + after).decode(errors="replace"), token
    return partial


def _completion(piece, by_bytes):
    for before, after in product(BEFORE, AFTER):
        whole = before + piece + after
        is_text = whole.decode(errors="ignore").encode() == whole
        if is_text and None not in _spelled(before + after, by_bytes):
            return before, after
    return b"", b""


def _spelled(data, by_bytes):
    return [by_bytes.get(bytes([byte])) for byte in data]
