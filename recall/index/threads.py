"""The order of the turns in each thread, which runs across segments, and each thread's totals."""

from typing import NamedTuple

import numpy as np

from .arrays import Array, Ints, distinct, with_room


class Threads(NamedTuple):
    """A change makes new arrays, and leaves these as they are for the searches that are using them."""

    # By passage: the heads of the turns on either side, or 0.
    before: Array = np.zeros(1, np.int32)
    after: Array = np.zeros(1, np.int32)
    # By thread, and 0 for one that is not of turns: its category, how many terms it has, and its last turn.
    category: Array = np.zeros(1, np.int32)
    length: Array = np.zeros(1, np.int64)
    last: Array = np.zeros(1, np.int32)
    # By category: how many of its threads have terms, and how many terms.
    totals: Array = np.zeros((1, 2), np.int64)

    def with_room(self, passages: int, threads: int) -> "Threads":
        return Threads(*map(with_room, self, (passages, passages, threads, threads, threads, 0)))

    def _copy(self) -> "Threads":
        return Threads(*(array.copy() for array in self))

    def _counted(self) -> "Threads":
        totals = np.bincount(self.category, self.length > 0), np.bincount(self.category, self.length)
        return self._replace(totals=np.array(totals, np.int64).T)

    def with_turns(self, columns: dict[str, Array], passages: Ints) -> "Threads":
        """`passages` are those of new turns."""
        new, thread, heads = self._copy(), columns["thread"], passages[columns["offset"][passages] == 0]
        occurred, position = columns["occurred"], columns["position"]
        np.add.at(new.length, thread[passages], columns["length"][passages].astype(np.int64))
        new.category[thread[heads]] = columns["category"][heads]
        last = new.last[thread[heads]]
        later = (occurred[heads] > occurred[last]) | (
            (occurred[heads] == occurred[last]) & (position[heads] > position[last])
        )
        known = distinct(last[last > 0])
        # Turns nearly always arrive in order, and then only the end of a thread changes.
        if len(early := thread[heads[(last > 0) & ~later]]):
            old = np.flatnonzero(np.isin(thread[: passages[0]], early))
            old = old[(columns["category"][old] > 0) & (columns["offset"][old] == 0)]
            known = distinct(np.concatenate((known, old)))
        heads = np.concatenate((known, heads))
        heads = heads[np.lexsort((position[heads], occurred[heads], thread[heads]))]
        linked = thread[heads[1:]] == thread[heads[:-1]]
        new.after[heads] = np.append(heads[1:] * linked, 0)
        new.before[heads[1:][linked]] = heads[:-1][linked]
        ends = heads[np.append(~linked, True)]
        new.last[thread[ends]] = ends
        return new._counted()

    def without_turns(self, columns: dict[str, Array], passages: Ints) -> "Threads":
        new, thread = self._copy(), columns["thread"]
        np.subtract.at(new.length, thread[passages], columns["length"][passages].astype(np.int64))
        for head in passages[columns["offset"][passages] == 0].tolist():
            before, after = new.before.item(head), new.after.item(head)
            new.after[before], new.before[after] = after, before
            if not after:
                new.last[thread[head]] = before
        new.after[0] = new.before[0] = 0
        return new._counted()
