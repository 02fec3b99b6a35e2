"""Loading a partition from stored segments and rows, and catching it up."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ...model.memory import Memory
from ...model.segment import Stored
from . import building, changing, segment
from .arrays import Array
from .partition import Partition
from .segment import LARGEST, NEVER

_FEWEST_REMOVED_TO_COMPACT = 64


class Feed(Protocol):
    """One audience's memories and stored segments. Revisions rise in commit order within a tenant."""

    def changed(self, after: int, upto: int) -> Iterable[tuple[int, Memory]]:
        """Each with the revision that last changed it, in that order."""

    def count(self, after: int, upto: int, most: int) -> int: ...

    def removed(self, after: int, upto: int) -> dict[str, int] | None:
        """When each id's row was last removed or replaced. None if the record does not go back that far."""

    def vectors(self, model: bytes, wanted: int | Sequence[str]) -> Iterable[list[tuple[str, int, bytes]]]:
        """Those since a revision, or of some ids: pages of id, passages, and little-endian int16."""

    def segments(self) -> list[Stored]:
        """In the order of their revisions."""

    def open(self, stored: Stored) -> bytes | None: ...

    def save(self, stored: Stored, data: bytes, revision: int, has_any: Callable[[list[str]], bool]) -> bool:
        """Unless it `has_any` memory that was removed after `revision`."""


def caught_up(part: Partition, feed: Feed, revision: int) -> Partition:
    """With at least every change up to `revision`. If this fails, `part` can no longer be changed."""
    since = part.revision
    if since < 0:
        part, since = _from_segments(feed), revision
    part = _with_rows(part, feed, NEVER)
    # Rows that were read may have been replaced meanwhile, so removals come last.
    part = replace(part, revision=max(revision, part.revision, part.revisions.item(-1)))
    if (
        removed := feed.removed(since, part.revision) if part.size > 1 and since < part.revision else {}
    ) is None:
        return caught_up(Partition(), feed, part.revision)
    if removed and len(heads := part.find(removed)):
        part = changing.without(
            part, heads[part.revisions[heads] < [removed[id] for id in part.ids_of(heads)]]
        )
    return _compacted(part) if part.removed > max(part.size // 2, _FEWEST_REMOVED_TO_COMPACT) else part


def _from_segments(feed: Feed) -> Partition:
    usable = [stored for stored in feed.segments() if stored.version == segment.version()]
    part = changing.reserved(Partition(), 1 + sum(stored.passages for stored in usable) * 21 // 20)
    for stored in usable:
        if stored.after >= part.revision and (data := feed.open(stored)):
            part = changing.extended(_with_rows(part, feed, stored.after), segment.decode(data))
            part = replace(part, revision=stored.upto)
    return part


def _with_rows(part: Partition, feed: Feed, upto: int) -> Partition:
    for built in building.segments(feed.changed(part.revision, upto) if upto > part.revision else ()):
        part = changing.extended(part, built)
    return part


def _compacted(old: Partition) -> Partition:
    part = Partition(old.revision)
    for start, end in spans(old, 1, old.size):
        part = changing.extended(part, changing.exported(old, start, end))
    return part


def spans(part: Partition, start: int, end: int) -> Iterator[tuple[int, int]]:
    """These passages in runs of about a full segment, cut between revisions. None is all removed."""
    live = np.flatnonzero(part.category[start:end]) + start
    while len(live):
        cut = int(part.revisions.searchsorted(part.revisions[live[:LARGEST][-1]], "right"))
        yield start, min(cut, end)
        start, live = cut, live[live.searchsorted(cut) :]


def with_vectors(part: Partition, feed: Feed, model: bytes) -> Partition:
    wanted: int | list[str] = part.vector_revision
    if part.vector_revision < 0 and part.vectors and part.vectors.model == model:
        # The rest came with the segments.
        lacking = (part.vectors.tables.scale[: part.size] == 0) & (part.offset == 0) & (part.category > 0)
        wanted = part.ids_of(np.flatnonzero(lacking))
    pages = feed.vectors(model, wanted) if part.size > 1 else ()
    return changing.with_vectors(part, model, map(_by_id, pages))


def _by_id(page: list[tuple[str, int, bytes]]) -> dict[str, Array]:
    return {id: np.frombuffer(packed, "<i2").reshape(passages, -1) for id, passages, packed in page}
