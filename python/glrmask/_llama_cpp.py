"""Reads the tokens of a llama-cpp-python model."""

import ctypes

from ._hints import LlamaModel, TokenTable


def token_table(llm: LlamaModel) -> TokenTable:
    if not hasattr(llm, "model"):
        raise TypeError(f"llm must be a llama_cpp.Llama, not {type(llm).__name__}")
    # llama.cpp would dereference the null pointer that a closed model leaves.
    if not llm.model:
        raise ValueError("llm has been closed")

    import llama_cpp

    vocab = llama_cpp.llama_model_get_vocab(llm.model)
    not_text = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNUSED

    def piece(token: int, capacity: int = 64) -> bytes:
        if llama_cpp.llama_vocab_is_eog(vocab, token):
            return b""
        if llama_cpp.llama_vocab_get_attr(vocab, token) & not_text:
            return b""
        buffer = ctypes.create_string_buffer(capacity)
        # No leading space is stripped, and special tokens are not spelled out.
        length = llama_cpp.llama_token_to_piece(vocab, token, buffer, capacity, 0, False)
        # A negative length is the capacity that the piece needs.
        return piece(token, -length) if length < 0 else buffer.raw[:length]

    def name(token: int) -> str:
        text: bytes = llama_cpp.llama_vocab_get_text(vocab, token)
        return text.decode(errors="replace")

    pieces = {token: piece(token) for token in range(llama_cpp.llama_vocab_n_tokens(vocab))}
    special = [token for token, spelling in pieces.items() if not spelling]
    return TokenTable(
        pieces,
        special_tokens={name(token): token for token in special if name(token)},
        end_tokens=[token for token in special if llama_cpp.llama_vocab_is_eog(vocab, token)],
        chat_template=_chat_template(getattr(llm, "metadata", {})),
    )


def _chat_template(metadata: dict[str, str]) -> str | None:
    key = "tokenizer.chat_template"
    return metadata.get(f"{key}.tool_use") or metadata.get(key)
