"""How close in meaning a partition's memories are to a query."""

import numpy as np

from ..index.arrays import Array, Floats, Ints, ranges
from ..index.selection import Selection
from ..index.vectors import PassageVectors
from .meaning import Meaning

# This many passages are scored in full, of those whose signs are nearest to the query's.
_SCORED_IN_FULL = 512


class Closeness:
    def __init__(self, selection: Selection, vectors: PassageVectors, meaning: Meaning) -> None:
        self._part = part = selection.part
        self._vectors = vectors
        self._meaning = meaning
        among = np.arange(part.size) > 0 if selection.whole else selection.readable.take(part.category)
        if not selection.keeps_all_readable:
            heads, among = selection.choose_all()[0], np.zeros(part.size, np.bool_)
            among[ranges(heads, part.passages[heads]) if part.split else heads] = True
        near = vectors.near(meaning.vector, among, _SCORED_IN_FULL)
        # The nearest memories that the filter keeps, each once for each of its passages.
        self.heads, self.scores = part.heads_of(near), self.of_passages(near)

    def of_passages(self, passages: Ints) -> Floats:
        return self._meaning.closeness(self._vectors.products(self._meaning.vector, passages))

    def of(self, heads: Array) -> Floats:
        """A memory is as close as its closest passage."""
        distinct, places = np.unique(heads, return_inverse=True)
        counts = np.maximum(self._part.passages[distinct], 1).astype(np.int64)
        scores = self.of_passages(ranges(distinct, counts))
        found: Floats = (
            np.maximum.reduceat(scores, counts.cumsum() - counts)[places]
            if len(scores)
            else scores.reshape(heads.shape)
        )
        return found
