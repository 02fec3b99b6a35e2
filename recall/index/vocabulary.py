"""A partition's terms in alphabetical order, to find those that start alike."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from itertools import filterfalse, islice
from typing import Any

_MOST_INSERTED = 64


class Vocabulary:
    """Sorted when first asked. It has hidden memories' terms too: check each with `Selection.has_term`."""

    def __init__(self, postings: dict[str, Any]) -> None:
        self._postings = postings
        # Words are kept apart from ids, which can be as many as the memories and are seldom asked for.
        self._sorted: dict[bool, list[str]] = {True: [], False: []}
        self._seen = {True: 0, False: 0}

    def starting(self, start: str, words: bool) -> Iterator[str]:
        """The terms of letters alone (`words`), or the others, that have this start."""
        terms = self._current(words)
        first, end = bisect_left(terms, start), bisect_left(terms, start + "\U0010ffff")
        return map(terms.__getitem__, range(first, end))

    def _current(self, words: bool) -> list[str]:
        terms = self._sorted[words]
        # Terms are only ever added, so the new ones are the last.
        new = islice(reversed(self._postings), len(self._postings) - self._seen[words])
        added = list(filter(str.isalpha, new) if words else filterfalse(str.isalpha, new))
        self._seen[words] = len(self._postings)
        if len(added) > _MOST_INSERTED:
            terms += added
            terms.sort()
        else:
            for term in added:
                insort(terms, term)
        return terms
