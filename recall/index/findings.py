"""What the finder made of a partition's turns. It is a cache, filled when statements are first asked for."""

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

    Whoever reads turns holds `lock`. A stored segment keeps which of them state nothing.
    """

    def __init__(self) -> None:
        self.serial = next(_serials)
        self.lock = threading.Lock()
        # How many turns have been read.
        self.read = 0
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
        self._states[head] = _SOME if said else _NONE
        self.read += 1
        if said:
            self.said[head] = said

    def stating(self, heads: Ints) -> Ints:
        return heads.compress(self._states[heads] == _SOME)

    def stateless(self, heads: Ints) -> Mask:
        states = self._states
        found: Mask = (heads < len(states)) & (states.take(heads, mode="clip") == _NONE)
        return found

    def put_none(self, heads: Ints) -> None:
        with self.lock:
            self.unread(heads)
            self._states[heads] = _NONE

    def drop(self, heads: Iterable[int]) -> None:
        """A forgotten turn leaves no words here."""
        if [head for head in heads if self.said.pop(head, None)]:
            self._standings = {}

    def recall(self, key: Hashable) -> Standing | None:
        return self._standings.get(key)

    def keep(self, key: Hashable, standing: Standing) -> None:
        # Replaced whole, so that it needs no lock.
        self._standings = dict([*self._standings.copy().items(), (key, standing)][-_KEPT_STANDINGS:])
