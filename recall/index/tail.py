"""The postings of the newest passages, which are too few to be worth a segment."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from . import postings
from .arrays import Array
from .postings import MOST_FREQUENT, Postings

_FREQUENCY_BITS = 8
_BYTES_OF_A_TERM = 120


class Tail:
    """It is only added to. A search ignores the passages that came after it began."""

    def __init__(self, first: int) -> None:
        self.first = first
        self.size = 0
        self._passages: list[Sequence[str]] = []
        # Each posting is `passage << 8 | frequency`, as 8 bytes.
        self._packed: dict[str, bytes] = {}

    @property
    def bytes(self) -> int:
        return _BYTES_OF_A_TERM * len(self._packed) + 16 * self.size

    def add(self, passages: Sequence[Sequence[str]]) -> None:
        for number, terms in enumerate(passages, self.first + len(self._passages)):
            for term, frequency in Counter(terms).items():
                posting = (number << _FREQUENCY_BITS | min(frequency, MOST_FREQUENT)).to_bytes(8, "little")
                self._packed[term] = self._packed.get(term, b"") + posting
            self.size += len(terms)
        self._passages += passages

    def find(self, terms: Sequence[str], end: int) -> Iterator[tuple[int, Array, Array]]:
        """For each of the terms that is here: its number, its passages before `end`, and its frequencies."""
        for number, term in enumerate(terms):
            if found := self._packed.get(term):
                packed = np.frombuffer(found, "<i8")
                if packed.item(-1) >> _FREQUENCY_BITS >= end:
                    packed = packed[: packed.searchsorted(end << _FREQUENCY_BITS)]
                yield number, packed >> _FREQUENCY_BITS, packed & MOST_FREQUENT

    def starting(self, start: str, words: bool) -> list[str]:
        return sorted(
            term for term in list(self._packed) if term.startswith(start) and term.isalpha() == words
        )

    def frozen(self, end: int) -> Postings:
        return postings.inverted(self._passages[: end - self.first], self.first)
