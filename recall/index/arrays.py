"""The kinds of array that an index is made of, and ways to grow and store them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Vectors = NDArray[np.float32]

NO_INTS: Ints = np.zeros(0, np.int64)
_ALIGNMENT = 8


def with_room(array: Array, size: int) -> Array:
    """The same array if it has room for `size` rows, and otherwise a longer copy, filled up with zeros."""
    if size <= len(array):
        return array
    longer = np.zeros((max(size, len(array) * 5 // 4 + 8), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def distinct(numbers: Array) -> Ints:
    """Each once, rising. This is many times quicker than `np.unique`, which hashes."""
    numbers = np.sort(numbers).astype(np.int64, copy=False)
    first = np.ones(len(numbers), np.bool_)
    np.not_equal(numbers[1:], numbers[:-1], out=first[1:])
    return numbers[first]


def ranges(starts: Array, counts: Array) -> Ints:
    """Each start with the numbers after it, `count` in all."""
    counts = counts.astype(np.int64)
    found: Ints = np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)
    return found


def pack(values: Any, arrays: Mapping[str, Array]) -> bytes:
    """`header length (4 bytes) | header | arrays`. The header has `values` and the shapes, as MessagePack.

    An array of whole numbers is kept in the narrowest type that holds it, or as one number if all are equal.
    """
    shapes, parts = [], list[Any]()
    for name, array in arrays.items():
        kept = array
        if array.dtype.kind in "iu" and array.ndim == 1 and len(array):
            low, high = int(array.min()), int(array.max())
            kept = (
                array[:1]
                if low == high
                else array.astype(np.min_scalar_type(high) if low >= 0 else array.dtype)
            )
        shapes.append((name, kept.dtype.str, kept.shape, array.shape))
        parts += [np.ascontiguousarray(kept), bytes(-kept.nbytes % _ALIGNMENT)]
    header = msgpack.encode((values, shapes))
    return b"".join([len(header).to_bytes(4), header, bytes(-(4 + len(header)) % _ALIGNMENT), *parts])


def unpack(data: bytes) -> tuple[Any, dict[str, Array]]:
    """The arrays are read-only views of `data`."""
    at = 4 + int.from_bytes(data[:4])
    values, shapes = msgpack.decode(data[4:at])
    arrays = {}
    for name, dtype, kept_shape, shape in shapes:
        kept = np.ndarray(kept_shape, dtype, data, at := at + -at % _ALIGNMENT)
        arrays[name], at = np.broadcast_to(kept, shape), at + kept.nbytes
    return values, arrays
