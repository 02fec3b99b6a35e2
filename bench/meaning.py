"""What vectors add to sealmem's search, and how many of the true nearest their quantization keeps."""

import copy
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from ours import TOP, Ours
from timing import in_turn, show, show_spread

from sealmem.recall.index import vectors
from sealmem.recall.index.arrays import Vectors
from sealmem.recall.rank.closeness import Closeness
from sealmem.recall.rank.meaning import SCALE, Meaning

DIMENSIONS = 384
# Embeddings of real text vary in far fewer directions than they have dimensions.
_DIRECTIONS = 64
_NOISE = 0.5
_AT_ONCE = 20_000


def _drawing() -> Callable[[int], Vectors]:
    """Synthetic vectors with no clusters, in which the nearest ten hardly stand out from the next hundred."""
    rng = np.random.default_rng(0)
    directions = rng.standard_normal((_DIRECTIONS, DIMENSIONS), np.float32) / _DIRECTIONS**0.5

    def draw(count: int) -> Vectors:
        drawn = rng.standard_normal((count, _DIRECTIONS), np.float32) @ directions
        drawn += _NOISE * rng.standard_normal(drawn.shape, np.float32)
        return np.rint(drawn * (SCALE / np.linalg.norm(drawn, axis=1, keepdims=True)))

    return draw


def measure(plain: Ours, queries: list[str]) -> None:
    draw, size = _drawing(), plain.part.size
    asked, table = draw(len(queries)), vectors.PassageVectors(b"bench", DIMENSIONS)
    table.reserve(size)
    # For each query, the products and the passages of its true nearest so far.
    products, nearest = np.zeros((len(queries), 0)), np.zeros((len(queries), 0), np.int64)
    for start in range(1, size, _AT_ONCE):
        passages = np.arange(start, min(start + _AT_ONCE, size))
        table.put(passages, *vectors.quantized(drawn := draw(len(passages))))
        products = np.hstack((products, asked @ drawn.T))
        nearest = np.hstack((nearest, np.tile(passages, (len(queries), 1))))
        best = products.argpartition(-TOP)[:, -TOP:]
        products, nearest = np.take_along_axis(products, best, 1), np.take_along_axis(nearest, best, 1)
    embedded, meanings = copy.copy(plain), [Meaning(vector, 0) for vector in asked]
    embedded.part = replace(plain.part, vectors=table)

    calls = {
        "without vectors": lambda n: plain.ranked(queries[n]),
        "with vectors": lambda n: embedded.ranked(queries[n], meanings[n]),
    }
    medians = show_spread(in_turn(calls, range(len(queries))), "without vectors")
    show("vectors add, median", medians["with vectors"] - medians["without vectors"], "ms")
    show("vectors add", table.bytes_each * size / 2**20, "MB", 4 * DIMENSIONS * size / 2**20, "float32")
    found = [_found(embedded, table, *pair) for pair in zip(meanings, nearest, strict=True)]
    show(f"found of the true nearest {TOP}", float(np.mean(found)), "")


def _found(ours: Ours, table: vectors.PassageVectors, meaning: Meaning, nearest: np.ndarray) -> int:
    near = Closeness(ours.selection(), table, meaning)
    return int(np.isin(ours.part.heads_of(nearest), near.heads[near.scores.argsort()[-TOP:]]).sum())
