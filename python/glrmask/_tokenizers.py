"""Reads the tokenizers of other libraries. A library is imported only to load one by name."""

import json
import os
from importlib import import_module
from pathlib import Path
from typing import Any

from ._hints import TokenTable


def json_bytes(contents: object) -> object:
    if isinstance(contents, os.PathLike):
        return Path(contents).read_bytes()
    if isinstance(contents, dict):
        return json.dumps(contents).encode()
    if isinstance(contents, str):
        return contents.encode()
    if isinstance(contents, bytes | bytearray | memoryview):
        return contents
    raise _wrong_type("json", "the text, bytes, dict or Path of a tokenizer.json", contents)


def huggingface_file(tokenizer: Any) -> tuple[str, list[int]]:
    """Its `tokenizer.json`, with the tokens that were added since loading, and its end tokens."""
    end_tokens = []
    if isinstance(tokenizer, str | os.PathLike):
        name = os.fspath(tokenizer)
        tokenizer = import_module("transformers").AutoTokenizer.from_pretrained(name)
        end_tokens = _generation_end_tokens(name)
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if not hasattr(backend, "to_str"):
        expected = "a model's name or folder, or a tokenizer that `tokenizers` backs"
        raise _wrong_type("tokenizer", expected, tokenizer)
    return backend.to_str(), end_tokens + _as_list(getattr(tokenizer, "eos_token_id", None))


def _generation_end_tokens(name: str) -> list[int]:
    try:
        config = import_module("transformers").GenerationConfig.from_pretrained(name)
    except OSError:  # Not every model has one.
        return []
    return _as_list(config.eos_token_id)


def _as_list(ids: int | list[int] | None) -> list[int]:
    return [ids] if isinstance(ids, int) else list(ids or ())


def tiktoken_table(encoding: Any) -> TokenTable:
    if not hasattr(encoding, "token_byte_values"):
        raise _wrong_type("encoding", "a tiktoken.Encoding", encoding)
    pieces = {encoding.encode_single_token(piece): piece for piece in encoding.token_byte_values()}
    special = {name: encoding.encode_single_token(name) for name in encoding.special_tokens_set}
    return TokenTable(pieces, special, _as_list(special.get("<|endoftext|>")))


def sentencepiece_table(model: Any) -> TokenTable:
    if isinstance(model, str | os.PathLike):
        processor = import_module("sentencepiece").SentencePieceProcessor
        model = processor(model_proto=Path(model).read_bytes())
    if not hasattr(model, "is_byte"):
        raise _wrong_type("model", "a SentencePieceProcessor or the path of its file", model)
    pieces, special = {}, {}
    for token in range(model.get_piece_size()):
        piece = model.id_to_piece(token)
        if model.is_control(token) or model.is_unknown(token) or model.is_unused(token):
            special[piece] = token
        elif model.is_byte(token):
            pieces[token] = bytes.fromhex(piece.removeprefix("<0x").removesuffix(">"))
        else:
            pieces[token] = piece.replace("▁", " ").encode()
    return TokenTable(pieces, special, [model.eos_id()] if model.eos_id() >= 0 else [])


def _wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {type(value).__name__}")
