"""Small numbers that stand for the labels, categories and speakers of an index."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

import numpy as np

from .arrays import Mask

K = TypeVar("K", bound=Hashable)
_KEPT_MASKS = 32
_NO_MASK: Mask = np.zeros(0, np.bool_)


class Codes(dict[K, int], Generic[K]):
    """Numbers each value in the order of its first use. It is only added to, so searches share it."""

    def __init__(self) -> None:
        self.values_by_code: list[K] = []
        self._masks: dict[Hashable, Mask] = {}

    def __missing__(self, value: K) -> int:
        self.values_by_code.append(value)
        code = self[value] = len(self.values_by_code) - 1
        return code

    def mask(self, question: Hashable, answer: Callable[[K], bool]) -> Mask:
        """`answer` for each value, by code. `question` must hold all else that the answer depends on.

        It is remembered, so that a call costs no more for another's thousands of spaces or sessions.
        """
        known = self._masks.get(question, _NO_MASK)
        if new := self.values_by_code[len(known) :]:
            known = np.append(known, np.fromiter(map(answer, new), np.bool_, len(new)))
            # Replaced whole, so that it needs no lock.
            self._masks = dict([*self._masks.items()][-_KEPT_MASKS:]) | {question: known}
        return known
