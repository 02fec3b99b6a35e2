"""The index of one audience's memories, as of one revision.

Its unit is the passage; a memory is its first passage, its `head`. Passages are numbered in the order of
their revisions. Two groupings keep hidden memories out of every statistic, since a caller may read all of a
group or none of it:

- a *category* is the memories of one sensitivity, layer and space;
- a *thread* is the memories of one label. Turns have neighbours only within their thread.

A partition never changes what a search can see of it. `changing` makes the next one, which shares its arrays.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import merge
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .arrays import NO_INTS, Array, Floats, Ints, distinct, with_room
from .catalog import Catalog
from .findings import Findings
from .postings import Postings, Wanted
from .segment import COLUMNS, TIMES, id_term
from .tail import Tail
from .threads import Threads
from .vectors import PassageVectors

_KEPT_HINTS = 256
_OWN_COLUMNS: dict[str, Any] = {"id": "V16", "category": np.int32}
_FIXED_BYTES = 8192


class Block:
    """The postings of the passages from `start` to `end`: a segment as it is searched."""

    def __init__(self, start: int, end: int, postings: Postings) -> None:
        self.start = start
        self.end = end
        self.postings = postings
        # Its passages in the order of their times, and those times. Made when a query first names a date.
        self.by_time: tuple[Array, Array] | None = None


class Matched(NamedTuple):
    """The postings of some terms, by term and then by passage."""

    passages: Ints
    frequencies: Floats
    counts: list[int]


def _empty_columns() -> dict[str, Array]:
    return {name: np.zeros(1, kind) for name, kind in (COLUMNS | _OWN_COLUMNS).items()}


@dataclass(frozen=True)
class Partition:
    revision: int = -1
    size: int = 1
    # Each has room for more than `size` passages.
    columns: dict[str, Array] = field(default_factory=_empty_columns)
    blocks: tuple[Block, ...] = ()
    tail: Tail = field(default_factory=lambda: Tail(1))
    threads: Threads = field(default_factory=Threads)
    # By category: how many passages it has, and how many terms.
    totals: Array = field(default_factory=lambda: np.zeros((1, 2), np.int64))
    # A removed passage keeps its number and its postings, in category 0.
    removed: int = 0
    # Whether any memory has more than one passage.
    split: bool = False
    catalog: Catalog = field(default_factory=Catalog)
    findings: Findings = field(default_factory=Findings)
    vectors: PassageVectors | None = None
    # The revision up to which it has the vectors.
    vector_revision: int = -1
    # The heads of the memories that were last found, by id.
    hints: dict[str, int] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Array:
        """Each column is an attribute, as are `before` and `after`."""
        if name in ("before", "after"):
            column = getattr(self.threads, name)[: self.size]
        elif name in TIMES and not self.timed:
            column = np.broadcast_to(TIMES[name], self.size)
        elif name in vars(self).get("columns", ()):
            column = self.columns[name][: self.size]
        else:
            raise AttributeError(name)
        return vars(self).setdefault(name, column)  # type: ignore[no-any-return]

    @property
    def sessions(self) -> Array:
        """By category: how many of its threads are of turns, and how many terms those have."""
        return with_room(self.threads.totals, len(self.totals))[: len(self.totals)]

    @property
    def timed(self) -> bool:
        return "valid_from" in self.columns

    @property
    def is_latest(self) -> bool:
        """Whether nothing has been added in the room that it shares with later ones."""
        return self.catalog.passages == self.size

    @property
    def bytes(self) -> int:
        # 20 is for the links between turns, and the order in time.
        each = 20 + sum(column.itemsize for column in self.columns.values())
        each += self.vectors.bytes_each if self.vectors else 0
        parts: tuple[Any, ...] = (
            *(block.postings for block in self.blocks),
            self.tail,
            self.catalog,
            self.findings,
        )
        return _FIXED_BYTES + each * self.size + sum(part.bytes for part in parts)

    def heads_of(self, passages: Ints) -> Ints:
        return passages - self.offset.take(passages) if self.split else passages

    def id_of(self, head: int) -> str:
        return f"m_{self.id.item(head).hex()}" if head else ""

    def ids_of(self, heads: Ints, hint: bool = False) -> list[str]:
        """With `hint`, `head_of` will soon be asked for them."""
        ids = [f"m_{id.hex()}" for id in self.id[heads].tolist()]
        if hint:
            if len(self.hints) > _KEPT_HINTS:
                self.hints.clear()
            self.hints.update(zip(ids, heads.tolist(), strict=True))
        return ids

    def head_of(self, id: str) -> int:
        """0 if it is not here."""
        if 0 < (head := self.hints.get(id, 0)) < self.size and self.category.item(head):
            return head
        return int(self.find([id]).max(initial=0))

    def find(self, ids: Iterable[str]) -> Ints:
        """The heads of those that are here, in no order."""
        wanted = set(ids)
        heads = self.match(list(set(map(id_term, wanted)))).passages
        heads = heads[self.category[heads] > 0]
        return heads[np.array([id in wanted for id in self.ids_of(heads)], np.bool_)]

    def match(self, terms: Sequence[str]) -> Matched:
        """Removed passages are among them."""
        found: list[list[tuple[Array, Array]]] = [[] for _ in terms]
        for number, *pair in self.pieces(terms):
            found[number].append(pair)  # type: ignore[arg-type]
        passages, frequencies = zip((NO_INTS, NO_INTS), *chain.from_iterable(found), strict=True)
        counts = [sum(len(piece) for piece, _ in pieces) for pieces in found]
        return Matched(
            np.concatenate(passages, dtype=np.int64), np.concatenate(frequencies, dtype=np.float64), counts
        )

    def pieces(self, terms: Sequence[str]) -> Iterator[tuple[int, Array, Array]]:
        """A term's number, passages and frequencies, for each block that has it and then for the tail."""
        if self.blocks:
            wanted = Wanted(terms)
            for postings in (block.postings for block in self.blocks):
                for number, where in postings.find(wanted):
                    yield number, postings.passages[where], postings.frequencies[where]
        yield from self.tail.find(terms, self.size)

    def terms_starting(self, start: str, words: bool) -> Iterator[str]:
        """In order, with repeats. Hidden memories' terms are among them, so check each with the selection."""
        runs = (run for block in self.blocks for run in block.postings.starting(start, words))
        return merge(*runs, self.tail.starting(start, words))

    def occurred_within(self, spans: Sequence[tuple[int, int]]) -> Ints:
        """The heads, rising, of the memories that occurred from the start to the end of any span."""
        edges, found = np.array(spans).ravel(), list[Array]([NO_INTS])
        for block in (*self.blocks, Block(self.tail.first, self.size, Postings({}, NO_INTS, NO_INTS))):
            if block.by_time is None:
                order = self.occurred[block.start : block.end].argsort().astype(np.int32) + block.start
                block.by_time = order, self.occurred[order]
            order, times = block.by_time
            found += [order[first:end] for first, end in times.searchsorted(edges).reshape(-1, 2).tolist()]
        passages = distinct(np.concatenate(found))
        return passages.compress(self.offset[passages] == 0)
