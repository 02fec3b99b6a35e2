"""What the finder made of a partition's turns. It is a cache, filled on first use or by a job."""

import threading
from collections.abc import Hashable, Iterable
from itertools import count

import numpy as np

from ..statements.said import Said
from ..statements.standing import Standing
from .arrays import Ints, Mask, with_room

_UNREAD, _NONE, _SOME = range(3)
_KEPT_STANDINGS = 16
_BYTES_OF_A_STATEMENT = 4000
_serials = count()


class Findings:
    """By the turn's head. A changed turn gets a new head, so nothing here goes out of date.

    Whoever reads turns holds `lock`. Stored segments keep what was found.
    """

    def __init__(self) -> None:
        self.serial = next(_serials)
        self.lock = threading.Lock()
        self.said: dict[int, tuple[Said, ...]] = {}
        self._states = np.zeros(1, np.int8)
        self._standings: dict[Hashable, Standing] = {}

    @property
    def bytes(self) -> int:
        return self._states.nbytes + _BYTES_OF_A_STATEMENT * len(self.said)

    def unread(self, heads: Ints) -> list[int]:
        self._states = with_room(self._states, int(heads.max(initial=0)) + 1)
        return list(heads.compress(self._states[heads] == _UNREAD).tolist())

    def put(self, head: int, said: tuple[Said, ...]) -> None:
        if said:
            self.said[head] = said
        self._states[head] = _SOME if said else _NONE

    def stating(self, heads: Ints) -> Ints:
        return heads.compress(self._states[heads] == _SOME)

    def are_read(self, heads: Ints) -> Mask:
        states = self._states
        found: Mask = (heads < len(states)) & (states.take(heads, mode="clip") != _UNREAD)
        return found

    def exported(self, heads: Ints) -> tuple[Mask, dict[int, tuple[Said, ...]]]:
        """Which of these have been read, and their statements by place in `heads`."""
        read, said = self.are_read(heads), dict[int, tuple[Said, ...]]()
        for place, head in zip(read.nonzero()[0].tolist(), heads[read].tolist(), strict=True):
            if self._states[head] == _SOME:
                # Another search may have dropped it since, and then it is not stored at all.
                said[place] = self.said.get(head, ())
        return read, said

    def take_in(self, first: int, read: Mask, said: dict[int, tuple[Said, ...]]) -> None:
        """The reverse of `exported`, for passages numbered from `first`."""
        with self.lock:
            self.unread(heads := read.nonzero()[0] + first)
            self._states[heads] = _NONE
            for place, statements in said.items():
                self.put(first + place, statements)

    def drop(self, heads: Iterable[int]) -> None:
        """A forgotten turn leaves no words here."""
        if [head for head in heads if self.said.pop(head, None)]:
            self._standings = {}

    def recall(self, key: Hashable) -> Standing | None:
        return self._standings.get(key)

    def keep(self, key: Hashable, standing: Standing) -> None:
        # Replaced whole, so that it needs no lock.
        self._standings = dict([*self._standings.copy().items(), (key, standing)][-_KEPT_STANDINGS:])
