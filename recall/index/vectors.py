"""A partition's vectors: a byte for each dimension, and a bit for each to find the near ones quickly."""

from typing import NamedTuple

import numpy as np

from .arrays import Array, Floats, Ints, Mask, Vectors, with_room

_LEVELS = 127
_AT_ONCE = 512


class _Tables(NamedTuple):
    # A passage's vector is its row of `levels` times its `scale`, which is 0 while it has none.
    levels: Array
    scale: Array
    # One array for each 64 dimensions.
    signs: list[Array]


def quantized(vectors: Array) -> tuple[Array, Array]:
    scale = (np.abs(vectors).max(axis=1) / _LEVELS).astype(np.float32)
    return np.rint(vectors / np.maximum(scale, 1e-9)[:, None]).astype(np.int8), scale


def _signs(vectors: Array) -> Array:
    packed = np.packbits(vectors > 0, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64).T


class PassageVectors:
    """Searches share it while vectors are added. Each passage's comes whole, since its scale is set last."""

    def __init__(self, model: bytes, dimensions: int) -> None:
        self.model = model
        self.dimensions = dimensions
        signs = [np.zeros(0, np.uint64)] * -(-dimensions // 64)
        self.tables = _Tables(np.zeros((0, dimensions), np.int8), np.zeros(0, np.float32), signs)

    @property
    def bytes_each(self) -> int:
        return self.dimensions + 4 + 8 * len(self.tables.signs)

    def reserve(self, size: int) -> None:
        levels, scale, signs = self.tables
        self.tables = _Tables(
            with_room(levels, size), with_room(scale, size), [with_room(s, size) for s in signs]
        )

    def put(self, passages: Ints | slice, levels: Array, scale: Array) -> None:
        self.tables.levels[passages] = levels
        for own, given in zip(self.tables.signs, _signs(levels), strict=True):
            own[passages] = given
        self.tables.scale[passages] = scale

    def near(self, query: Vectors, among: Mask, count: int) -> Ints:
        """About the `count` passages whose signs differ least from the query's, with all that tie."""
        size, tables = len(among), self.tables
        among = among & (tables.scale[:size] > 0)
        if np.count_nonzero(among) <= count:
            return np.flatnonzero(among)
        distance = (~among).astype(np.uint16) << 15
        for own, wanted in zip(tables.signs, _signs(query[None]), strict=True):
            distance += np.bitwise_count(own[:size] ^ wanted)
        return np.flatnonzero(distance <= np.partition(distance, count - 1)[count - 1])

    def products(self, query: Vectors, passages: Ints) -> Floats:
        """Sums of whole numbers below 2**24 are exact in any order, so no other row moves a last bit."""
        tables, sums = self.tables, np.zeros(len(passages))
        for at in range(0, len(passages), _AT_ONCE):
            sums[at : at + _AT_ONCE] = (
                tables.levels.take(passages[at : at + _AT_ONCE], axis=0).astype(np.float32) @ query
            )
        found: Floats = sums * tables.scale[passages]
        return found
