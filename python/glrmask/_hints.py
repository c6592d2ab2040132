"""Annotations for the values that `python/src/custom.rs` and `lift.rs` convert by hand."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import (
    Any,
    Literal,
    NamedTuple,
    NotRequired,
    Protocol,
    SupportsIndex,
    TypeAlias,
    TypedDict,
)

import numpy as np
from numpy.typing import NDArray


class LlamaModel(Protocol):
    """A `llama_cpp.Llama`."""

    @property
    def model(self) -> Any: ...


class TransformersTokenizer(Protocol):
    @property
    def name_or_path(self) -> Any: ...


class TokenizersTokenizer(Protocol):
    def to_str(self) -> Any: ...


class OtherTokenizer(Protocol):
    """A `CompiledTokenizer`, one of `mistral_common`, or a host's wrapper around a tokenizer."""

    def decode(self, *args: Any, **kwargs: Any) -> Any: ...


class TiktokenEncoding(Protocol):
    """A `tiktoken.Encoding`."""

    def token_byte_values(self) -> list[bytes]: ...


class SentencePieceProcessor(Protocol):
    def serialized_model_proto(self) -> Any: ...


class SdkObject(Protocol):
    """An instance of a Pydantic model."""

    def model_dump(self) -> Any: ...


class TokenTable(NamedTuple):
    """All that a tokenizer says of its tokens. Those that are not text have no bytes."""

    pieces: dict[int, bytes]
    special_tokens: dict[str, int]
    end_tokens: list[int]
    chat_template: "ChatTemplate | None" = None


class Function(TypedDict):
    """A tool's name, and its arguments: a `dict`, or if that was asked for, JSON text."""

    name: str
    arguments: Any


class ToolCall(TypedDict):
    """One call, in the shape of OpenAI's chat API."""

    id: str
    type: Literal["function"]
    function: Function


class Message(TypedDict):
    """An assistant's message, in the shape of OpenAI's chat API."""

    role: Literal["assistant"]
    content: str | None
    reasoning_content: NotRequired[str]
    tool_calls: NotRequired[list[ToolCall]]


Bitmask: TypeAlias = NDArray[np.int32]
ByteOffset: TypeAlias = int
Bytes: TypeAlias = bytes | bytearray | memoryview
ChatTemplate: TypeAlias = str | Mapping[str, Any] | Sequence[Mapping[str, str]]
Flags: TypeAlias = NDArray[np.bool_]
HuggingFaceTokenizer: TypeAlias = (
    TransformersTokenizer | TokenizersTokenizer | OtherTokenizer | str | PathLike[str]
)
IdsByBytes: TypeAlias = Mapping[bytes, SupportsIndex]
Json: TypeAlias = str | bytes | Mapping[str, Any] | Sequence[Mapping[str, Any]]
LogitBytes: TypeAlias = NDArray[np.uint8]
OneOrMoreIds: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
PackedMask: TypeAlias = Bitmask
# JSON text, a mapping, a bool, or a type such as `list[int] | None`, which no annotation describes.
Schema: TypeAlias = object
SentencePieceModel: TypeAlias = SentencePieceProcessor | str | PathLike[str]
TextOrTokens: TypeAlias = str | bytes | Iterable[SupportsIndex]
TokenEntries: TypeAlias = Mapping[int, Bytes]
TokenRanges: TypeAlias = Iterable[range | tuple[SupportsIndex, SupportsIndex]]
TokenRefs: TypeAlias = SupportsIndex | str | Iterable[SupportsIndex | str]
TokenizerJsonOrPath: TypeAlias = str | Bytes | PathLike[str] | dict[str, Any]
# A vendor's definition, as a mapping or an object of its SDK; or a function or a class.
Tool: TypeAlias = Mapping[str, Any] | SdkObject | Callable[..., Any]
ToolChoice: TypeAlias = Literal["auto", "required", "any", "none"] | Tool
Tools: TypeAlias = str | bytes | Tool | Sequence[Tool]
