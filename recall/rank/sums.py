"""Adding up values by passage or by thread, at a cost that follows the values and not the partition."""

from typing import NamedTuple

import numpy as np

from ..index.arrays import Array, Floats, Ints

# With at least one value for this many cells, an array of all the cells is quicker than sorting.
_DENSE = 24


class Cells:
    """Gives each of some cells a slot. Both ways add in the same order, and so give the same last bits."""

    def __init__(self, cells: Ints, size: int) -> None:
        self._used: Ints | None = None
        self.slots, self.count = cells, size
        if size > _DENSE * len(cells) + 4096:
            self._used, slots = np.unique(np.append(cells, -1), return_inverse=True)
            self.slots, self.count = slots[:-1], len(self._used)

    def of(self, cells: Array) -> Array:
        """A cell that was not among them gets a slot that holds 0."""
        if self._used is None:
            return cells
        slots: Array = self._used.searchsorted(cells)
        slots[self._used.take(slots, mode="clip") != cells] = 0
        return slots

    def at(self, slots: Ints) -> Ints:
        return slots if self._used is None else self._used[slots]

    def sums(self, values: Floats) -> "Scores":
        """Of one value for each cell that it was made with."""
        return Scores(self, np.bincount(self.slots, values, self.count).astype(np.float64, copy=False))

    def highest(self, values: Floats) -> "Scores":
        np.maximum.at(highest := np.zeros(self.count), self.slots, values)
        return Scores(self, highest)


class Scores(NamedTuple):
    cells: Cells
    by_slot: Floats

    def of(self, cells: Array) -> Floats:
        return self.by_slot.take(self.cells.of(cells))

    def each(self) -> Floats:
        """For each cell that it was made with."""
        return self.by_slot.take(self.cells.slots)

    def nonzero(self) -> tuple[Ints, Floats]:
        """The cells that have a score, rising, and their scores."""
        slots = (self.by_slot > 0).nonzero()[0]
        return self.cells.at(slots), self.by_slot.take(slots)
