"""Annotations for the values that `python/src/custom.rs` and `lift.rs` convert by hand."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray


class PydanticModel(Protocol):
    def model_json_schema(self) -> dict[str, Any]: ...


class PydanticAdapter(Protocol):
    def json_schema(self) -> dict[str, Any]: ...


class LlamaModel(Protocol):
    """A `llama_cpp.Llama`."""

    @property
    def model(self) -> Any: ...


class TokenTable(NamedTuple):
    """All that a tokenizer says of its tokens. Those that are not text have no bytes."""

    pieces: dict[int, bytes]
    special_tokens: dict[str, int]
    end_tokens: list[int]


Bitmask: TypeAlias = NDArray[np.int32]
ByteOffset: TypeAlias = int
Bytes: TypeAlias = bytes | bytearray | memoryview
Flags: TypeAlias = NDArray[np.bool_]
IdsByBytes: TypeAlias = Mapping[bytes, SupportsIndex]
LogitBytes: TypeAlias = NDArray[np.uint8]
OneOrMoreIds: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
PackedMask: TypeAlias = Bitmask
Schema: TypeAlias = str | bytes | bool | Mapping[str, Any] | PydanticModel | PydanticAdapter
TokenEntries: TypeAlias = Mapping[int, Bytes]
TokenRanges: TypeAlias = Iterable[range | tuple[SupportsIndex, SupportsIndex]]
