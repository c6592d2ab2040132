"""Reads the tokenizers of other libraries. A library is imported only to load one by name."""

import json
import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from ._hints import TokenTable

# Where a tokenizer keeps the one that it wraps: Mistral's classes, then Kimi's.
_WRAPPED_AT = ("instruct_tokenizer", "tokenizer", "model")
# Mistral's raw tokenizer lies three levels within transformers' class, which a host may wrap.
_MOST_WRAPPERS = 6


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


def huggingface_contents(tokenizer: Any) -> tuple[bytes | None, TokenTable]:
    """Its `tokenizer.json`, and a table of its end tokens. With no such file, all is in the table.

    The tokens that were added since loading are included.
    """
    end_tokens = []
    if isinstance(tokenizer, str | os.PathLike):
        name = os.fspath(tokenizer)
        tokenizer = import_module("transformers").AutoTokenizer.from_pretrained(name)
        end_tokens = _generation_end_tokens(name)
    # MLX-LM's wrapper has the second, with those of the generation config.
    for attribute in ("eos_token_id", "eos_token_ids"):
        end_tokens += _as_list(getattr(tokenizer, attribute, None))
    template = getattr(tokenizer, "chat_template", None)
    # Some wrappers keep a function there, which shows no family.
    template = template if isinstance(template, str | dict | list) else None
    if text := _tokenizer_json(tokenizer):
        return text, TokenTable({}, {}, end_tokens, template)
    table = _wrapped_table(tokenizer)
    if table is None:
        expected = (
            "a model's name or folder, or a tokenizer that `tokenizers`, `mistral_common` or "
            "`tiktoken` backs"
        )
        raise _wrong_type("tokenizer", expected, tokenizer)
    return None, table._replace(end_tokens=end_tokens or table.end_tokens, chat_template=template)


def _tokenizer_json(tokenizer: Any) -> bytes | None:
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if hasattr(backend, "to_str"):
        return str.encode(backend.to_str())
    if type(backend).__name__ == "CompiledTokenizer":
        # Only its pickle gives its JSON, and that is no promised interface.
        match backend.__reduce__():
            case (_, (bytes(text), *_), *_) if text.startswith(b"{"):
                return text
        raise TypeError(
            "this CompiledTokenizer cannot be read: pass the Tokenizer that it came from"
        )
    return None


def _wrapped_table(tokenizer: Any) -> TokenTable | None:
    """The tokens of the raw tokenizer that `tokenizer` is, or holds some levels down."""
    inner = tokenizer
    for _ in range(_MOST_WRAPPERS):
        if hasattr(inner, "id_to_byte_piece"):
            return _tekken_table(inner)
        if hasattr(getattr(inner, "_model", None), "serialized_model_proto"):
            return sentencepiece_table(inner._model)
        if hasattr(inner, "token_byte_values"):
            return _with_added_tokens(tiktoken_table(inner), tokenizer)
        inner = next((getattr(inner, it) for it in _WRAPPED_AT if hasattr(inner, it)), None)
    return None


def _tekken_table(tekken: Any) -> TokenTable:
    """Its `vocab()` would merge partial characters, and its `_model` has other IDs."""
    text = range(tekken.num_special_tokens, tekken.n_words)
    pieces = {token: tekken.id_to_byte_piece(token) for token in text}
    special = {tekken.id_to_piece(token): token for token in range(text.start)}
    return TokenTable(pieces, special, [tekken.eos_id])


def _with_added_tokens(table: TokenTable, tokenizer: Any) -> TokenTable:
    """transformers keeps the tokens that were added after loading apart from the encoding's."""
    known = table.pieces.keys() | table.special_tokens.values()
    for token, added in getattr(tokenizer, "added_tokens_decoder", {}).items():
        if token in known:
            continue
        if added.special:
            table.special_tokens[added.content] = token
        else:
            table.pieces[token] = added.content.encode()
    return table


def _generation_end_tokens(name: str) -> list[int]:
    try:
        config = import_module("transformers").GenerationConfig.from_pretrained(name)
    except OSError:  # Not every model has one.
        return []
    return _as_list(config.eos_token_id)


def _as_list(ids: int | Iterable[int] | None) -> list[int]:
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
