"""Annotations for the values that `python/src/custom.rs` and `lift.rs` convert by hand."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, SupportsIndex, TypeAlias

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


Bitmask: TypeAlias = NDArray[np.int32]
ByteOffset: TypeAlias = int
Bytes: TypeAlias = bytes | bytearray | memoryview
Flags: TypeAlias = NDArray[np.bool_]
IdsByBytes: TypeAlias = Mapping[bytes, SupportsIndex]
OneOrMoreIds: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Schema: TypeAlias = str | bytes | bool | Mapping[str, Any] | PydanticModel | PydanticAdapter
TokenEntries: TypeAlias = Mapping[int, Bytes]
TokenRanges: TypeAlias = Iterable[range | tuple[SupportsIndex, SupportsIndex]]
