"""For each term, the passages that have it and how often, as flat arrays that never change."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from ...model import work
from .arrays import Array, Ints, Mask

MOST_FREQUENT = 255
# Terms are kept in sorted arrays of these widths in bytes. Words are kept apart from ids and numbers, which
# can be as many as the memories.
_WIDTHS = (8, 16, 32, 96)
_WIDTH_OF = [next(width for width in _WIDTHS if size <= width) for size in range(_WIDTHS[-1] + 1)]

# A width, and whether its terms are of letters alone.
Kind = tuple[int, bool]


class Terms(NamedTuple):
    sorted: Array
    # Where each term's postings start, and where the last one's end.
    edges: Array


class Wanted:
    """Some terms, made ready to be looked up in many segments."""

    def __init__(self, terms: Sequence[str]) -> None:
        self.terms = terms
        by_kind: defaultdict[Kind, tuple[list[int], list[bytes]]] = defaultdict(lambda: ([], []))
        for number, term in enumerate(terms):
            if len(key := term.encode()) > _WIDTHS[-1]:
                key = key[: _WIDTHS[-1] - 32] + hashlib.sha256(key).hexdigest()[:32].encode()
            numbers, keys = by_kind[_WIDTH_OF[len(key)], term.isalpha()]
            numbers.append(number)
            keys.append(key)
        self.by_kind = {
            kind: (numbers, np.array(keys, f"S{kind[0]}")) for kind, (numbers, keys) in by_kind.items()
        }


class Postings(NamedTuple):
    terms: dict[Kind, Terms]
    # By term, and then rising.
    passages: Array
    frequencies: Array

    @property
    def bytes(self) -> int:
        terms = sum(array.nbytes for pair in self.terms.values() for array in pair)
        return terms + self.passages.nbytes + self.frequencies.nbytes

    def find(self, wanted: Wanted) -> Iterator[tuple[int, slice]]:
        """For each term that is here, its number in `wanted` and where its postings are."""
        for kind, (numbers, keys) in wanted.by_kind.items():
            if terms := self.terms.get(kind):
                starts = terms.edges[terms.sorted.searchsorted(keys)].tolist()
                ends = terms.edges[terms.sorted.searchsorted(keys, "right")].tolist()
                for number, start, end in zip(numbers, starts, ends, strict=True):
                    if end > start:
                        yield number, slice(start, end)

    def starting(self, start: str, words: bool) -> Iterator[Iterator[str]]:
        """Sorted runs of the terms of letters alone (`words`), or of the others, that have this start."""
        key = start.encode()
        for (width, alphabetic), terms in self.terms.items():
            if alphabetic == words and len(key) <= width:
                first = terms.sorted.searchsorted(np.array(key, terms.sorted.dtype))
                end = terms.sorted.searchsorted(np.array(key.ljust(width, b"\xff")), "right")
                yield (term.decode(errors="ignore") for term in terms.sorted[first:end])

    def moved(self, by: int) -> "Postings":
        """A copy that shares nothing, with passages numbered that much higher."""
        terms = {
            kind: Terms(keys.copy(), edges.astype(np.int32)) for kind, (keys, edges) in self.terms.items()
        }
        return Postings(terms, np.add(self.passages, by, dtype=np.int32), self.frequencies.astype(np.uint8))

    def arrays(self) -> dict[str, Array]:
        named = {
            f"{field} {width} {int(alphabetic)}": array
            for (width, alphabetic), terms in self.terms.items()
            for field, array in zip(Terms._fields, terms, strict=True)
        }
        return named | {"passages": self.passages, "frequencies": self.frequencies}


def from_arrays(arrays: Mapping[str, Array]) -> Postings:
    terms = {
        (width, alphabetic): Terms(*(arrays[f"{field} {name}"] for field in Terms._fields))
        for width in _WIDTHS
        for alphabetic in (False, True)
        if f"edges {(name := f'{width} {int(alphabetic)}')}" in arrays
    }
    return Postings(terms, arrays["passages"], arrays["frequencies"])


def inverted(passages: Sequence[Sequence[str]], first: int) -> Postings:
    """From the terms of each passage. They are numbered from `first`."""
    codes: defaultdict[str, int] = defaultdict(count().__next__)
    sizes = list(map(len, passages))
    coded = np.fromiter(map(codes.__getitem__, chain.from_iterable(passages)), np.int64, sum(sizes))
    work.check()
    keys, rank = dict[Kind, Array](), np.zeros(len(codes), np.int64)
    for kind, (numbers, unsorted) in Wanted(list(codes)).by_kind.items():
        order, before = unsorted.argsort(), sum(map(len, keys.values()))
        keys[kind], rank[np.array(numbers)[order]] = unsorted[order], np.arange(before, before + len(order))
    numbered = np.arange(first, first + len(passages)).repeat(sizes)
    pairs, frequencies = np.unique(rank[coded] << 32 | numbered, return_counts=True)
    return _assembled(keys, pairs >> 32, pairs & 0xFFFFFFFF, np.minimum(frequencies, MOST_FREQUENT))


def merged(parts: Sequence[Postings], keep: Mask | None = None) -> Postings:
    """Of parts in the order of their passages. With `keep`, only the passages that it marks stay."""
    keys: dict[Kind, Array] = {}
    ranks: list[list[Array]] = [[] for _ in parts]
    by_kind = {}
    for kind in work.checked(sorted({kind for part in parts for kind in part.terms})):
        before = sum(map(len, keys.values()))
        own = [part.terms[kind].sorted for part in parts if kind in part.terms]
        keys[kind], inverse = np.unique(np.concatenate(own), return_inverse=True)
        by_kind[kind] = iter(np.split((inverse + before).astype(np.int32), np.cumsum(list(map(len, own)))))
    for part, own in zip(parts, ranks, strict=True):
        for kind, terms in sorted(part.terms.items(), key=lambda item: int(item[1].edges[0])):
            own.append(next(by_kind[kind]).repeat(np.diff(terms.edges)))
    rank = np.concatenate([np.zeros(0, np.int32), *chain.from_iterable(ranks)])
    passages, frequencies = (np.concatenate(some) for some in list(zip(*parts, strict=True))[1:])
    if keep is not None:
        rank, passages, frequencies = (array[keep[passages]] for array in (rank, passages, frequencies))
    work.check()
    order = rank.argsort(kind="stable")
    return _assembled(keys, rank[order], passages[order], frequencies[order])


def _assembled(keys: dict[Kind, Array], rank: Ints, passages: Array, frequencies: Array) -> Postings:
    """`rank` is each posting's term, by its place among all `keys`. A term with no posting is left out."""
    terms, first = {}, 0
    for kind, own in keys.items():
        edges = rank.searchsorted(np.arange(first, first + len(own) + 1, dtype=rank.dtype))
        if (used := edges[1:] > edges[:-1]).any():
            terms[kind] = Terms(own[used], edges[np.append(used, True)].astype(np.int32))
        first += len(own)
    return Postings(terms, passages.astype(np.int32), frequencies.astype(np.uint8))
