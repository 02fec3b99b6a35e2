"""What the finder made of a partition's turns. It is a cache, filled when statements are first asked for."""

import threading
from collections.abc import Hashable
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..statements.said import Said
from ..statements.standing import Standing

_UNREAD, _NONE, _SOME = range(3)
_KEPT_STANDINGS = 16
_BYTES_OF_A_STATEMENT = 4000
_serials = count()


class Findings:
    """By the turn's head. A changed turn gets a new head, so nothing here goes out of date.

    Reading turns is slow, so it holds `lock` and not the partition's own, which searches wait for.
    """

    def __init__(self) -> None:
        self.serial = next(_serials)
        self.lock = threading.Lock()
        self.said: dict[int, tuple[Said, ...]] = {}
        self._states = np.zeros(0, np.int8)
        self._standings: dict[Hashable, Standing] = {}

    @property
    def bytes(self) -> int:
        return self._states.nbytes + _BYTES_OF_A_STATEMENT * len(self.said)

    def unread(self, heads: NDArray[np.int64]) -> list[int]:
        if len(heads) and (missing := int(heads.max()) + 1 - len(self._states)) > 0:
            self._states = np.pad(self._states, (0, missing + len(self._states) // 2))
        return list(heads.compress(self._states[heads] == _UNREAD).tolist())

    def put(self, head: int, said: tuple[Said, ...]) -> None:
        self._states[head] = _SOME if said else _NONE
        if said:
            self.said[head] = said

    def stating(self, heads: NDArray[np.int64]) -> NDArray[np.int64]:
        return heads.compress(self._states[heads] == _SOME)

    def drop(self, head: int) -> None:
        """A forgotten turn leaves no words here."""
        if self.said.pop(head, None):
            self._standings = {}

    def recall(self, key: Hashable) -> Standing | None:
        return self._standings.get(key)

    def keep(self, key: Hashable, standing: Standing) -> None:
        # Replaced whole, so that it needs no lock.
        self._standings = dict([*self._standings.copy().items(), (key, standing)][-_KEPT_STANDINGS:])
