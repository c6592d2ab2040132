"""Masks as inference servers hold them: in NumPy arrays and torch tensors, a row for a sequence."""

import sys
from collections.abc import Iterable
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ._generated import ConstraintState, _fill_masks, _overwrite_forbidden
from ._hints import Bitmask


class Tensor(Protocol):
    """A `torch.Tensor`."""

    @property
    def is_cpu(self) -> bool: ...


def fill_masks(states: Iterable[ConstraintState | None], bitmask: Bitmask | Tensor) -> None:
    """Fills one row of `bitmask` for each state, in one call that releases the GIL.

    Large batches, and masks that need lengthy work, are made in parallel.

    Args:
        states: A state may come more than once. `None` is a sequence with no constraint: its row
            allows everything.
        bitmask: A contiguous two-dimensional `int32` array or CPU tensor. Rows past the last state
            are not touched.

    Raises:
        GlrMaskError: If some rows fail, as when a state passes a limit. Its `rows` lists them. They
            allow nothing, and the others are right. If it lists none, nothing has been written.
    """
    words = _words(bitmask)
    if words.ndim != 2:
        raise ValueError(f"the bitmask must have two dimensions, not the shape {words.shape}")
    if not words.flags.c_contiguous:
        raise ValueError("the bitmask must be contiguous")
    _fill_masks(states, words.reshape(-1), words.shape[1])


def apply_mask(logits: NDArray[np.floating[Any]] | Tensor, bitmask: Bitmask | Tensor) -> None:
    """Sets to minus infinity each logit whose token the mask forbids, in place.

    Args:
        logits: One row or several, of 16, 32 or 64 bits, in an array or in a tensor on any device.
            Those past the end of the mask are forbidden.
        bitmask: `int32` words as `fill_mask` writes them, with as many rows as `logits`.
    """
    _check_shapes(logits, bitmask)
    if not isinstance(logits, np.ndarray):
        _apply_to_tensor(logits, bitmask)
    elif logits.dtype.kind == "f":
        _apply_to_array(np.asarray(logits), bitmask, np.array(-np.inf, logits.dtype).tobytes())
    else:
        raise TypeError(f"the logits must be floats, not {_dtype(logits)}")


def _check_shapes(logits: Any, bitmask: Any) -> None:
    rows, masks = _count_rows("logits", logits), _count_rows("bitmask", bitmask)
    _check_is_int32(bitmask)
    if rows != masks:
        raise ValueError(f"the logits have {rows} rows, but the bitmask has {masks}")


def _count_rows(name: str, array: Any) -> int:
    _check_is_array(name, array)
    shape = array.shape
    if len(shape) not in (1, 2):
        raise ValueError(f"the {name} must have one or two dimensions, not {len(shape)}")
    return int(shape[0]) if len(shape) == 2 else 1


def _apply_to_array(logits: NDArray[Any], bitmask: Any, forbidden: bytes) -> None:
    if not logits.flags.writeable:
        raise ValueError("the logits are read-only")
    words = np.asarray(bitmask) if isinstance(bitmask, np.ndarray) else bitmask.cpu().numpy()
    # llama-cpp-python's logits are a field of its records.
    packed = _with_packed_rows(logits)
    for row, mask in _pair_rows(packed.view(np.uint8), _with_packed_rows(words)):
        _overwrite_forbidden(row, mask, forbidden)
    if packed is not logits:
        logits[...] = packed


def _with_packed_rows(array: NDArray[Any]) -> NDArray[Any]:
    is_packed = array.strides[-1] == array.itemsize and array.flags.aligned
    return array if is_packed else array.copy()


def _pair_rows(logits: NDArray[Any], words: Bitmask) -> Iterable[tuple[NDArray[Any], Bitmask]]:
    if logits.ndim == 1 or len(logits) == 1:
        return [(logits.ravel(), words.ravel())]
    return zip(logits, words, strict=True)


def _apply_to_tensor(logits: Any, bitmask: Any) -> None:
    integer, forbidden = _minus_infinity(logits.dtype)
    if logits.is_cpu and not logits.requires_grad:
        _apply_to_array(logits.view(integer).numpy(), bitmask, forbidden)
    else:
        _apply_with_torch(logits, bitmask)


@cache
def _minus_infinity(dtype: Any) -> tuple[Any, bytes]:
    """NumPy has no bfloat16, so a tensor's floats go as integers of their width.

    Returns that type, and the value's bytes. Making them takes as long as applying a mask.
    """
    torch = sys.modules["torch"]
    empty = torch.empty(0, dtype=dtype, device="cpu")
    if not dtype.is_floating_point or empty.element_size() < 2:
        raise TypeError(f"the logits must be floats of 16 bits or more, not {_dtype(empty)}")
    integer = getattr(torch, f"int{8 * empty.element_size()}")
    return integer, empty.new_full((1,), -np.inf).view(integer).numpy().tobytes()


def _apply_with_torch(logits: Any, bitmask: Any) -> None:
    """The mask goes to the device packed, and is unpacked there."""
    torch = sys.modules["torch"]
    words = bitmask if _is_tensor(bitmask) else torch.from_numpy(bitmask.copy())
    words = words.to(logits.device).reshape(*logits.shape[:-1], words.shape[-1], 1)
    bits = torch.arange(32, dtype=torch.int32, device=logits.device)
    is_forbidden = ((words >> bits) & 1 == 0).flatten(-2)[..., : logits.shape[-1]]
    covered = is_forbidden.shape[-1]
    logits[..., :covered].masked_fill_(is_forbidden, -np.inf)
    logits[..., covered:] = -np.inf


def _words(bitmask: Any) -> Bitmask:
    """The same memory, as an array."""
    _check_is_array("bitmask", bitmask)
    _check_is_int32(bitmask)
    if _is_tensor(bitmask) and not bitmask.is_cpu:
        raise ValueError(f"the bitmask must be on the CPU, not on {bitmask.device}")
    return np.asarray(bitmask.numpy() if _is_tensor(bitmask) else bitmask)


def _check_is_array(name: str, value: object) -> None:
    if not isinstance(value, np.ndarray) and not _is_tensor(value):
        raise TypeError(
            f"the {name} must be a NumPy array or a torch tensor, not {type(value).__name__}"
        )


def _check_is_int32(bitmask: Any) -> None:
    int32 = np.int32 if isinstance(bitmask, np.ndarray) else sys.modules["torch"].int32
    if bitmask.dtype != int32:
        raise TypeError(f"the bitmask must be int32, not {_dtype(bitmask)}")


def _dtype(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")


def _is_tensor(value: object) -> bool:
    """Whoever has a tensor has imported torch, so it is never imported here."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)
