"""Storing the parts of a partition that no stored segment covers, so that the next load is quick.

Removing or changing a row destroys the stored segment that has it, so each one that is left is exact.
"""

import os
from collections.abc import Iterator, Sequence

import numpy as np

from ...model.segment import Stored
from . import changing, loading, segment
from .loading import Feed
from .partition import Partition
from .segment import LARGEST, NEVER

# Fewer passages than this are built from their rows in a few dozen milliseconds.
SMALLEST = 1000
# Reading a turn for statements takes about as long as indexing this many.
_COST_OF_READING = 15


def has_gap(feed: Feed) -> bool:
    """Whether enough rows lie outside the stored segments to be worth loading the partition for."""
    usable = [stored for stored in feed.segments() if stored.version == segment.version()]
    return any(feed.count(after, upto, SMALLEST) == SMALLEST for after, upto, _ in _gaps(usable, NEVER))


def store(part: Partition, feed: Feed) -> bool:
    """False if a segment was not stored, because one of its memories was removed meanwhile."""
    kept = [stored for stored in feed.segments() if _is_good(part, stored)]
    done = True
    for after, upto, before in list(_gaps(kept, part.revision)):
        if (size := _live(part, after, upto)) < SMALLEST:
            continue
        # Small neighbours are stored again with it, so that segments stay few.
        for stored in reversed(kept[:before]):
            if stored.passages > 2 * size or (joined := _live(part, stored.after, upto)) > LARGEST:
                break
            after, size = stored.after, joined
        for _, end in loading.spans(part, *_passages(part, after, upto)):
            last = upto if end == _passages(part, after, upto)[1] else part.revisions.item(end - 1)
            done &= _save(part, feed, after, last)
            after = last
    return done


def _gaps(stored: Sequence[Stored], revision: int) -> Iterator[tuple[int, int, int]]:
    """The revisions after which and up to which each runs, and how many segments lie before it."""
    after = -1
    for number, one in enumerate(stored):
        if min(one.after, revision) > after:
            yield after, min(one.after, revision), number
        after = one.upto
    if revision > after:
        yield after, revision, len(stored)


def _is_good(part: Partition, stored: Stored) -> bool:
    """Not if it is another version's, or lacks many vectors or findings that have been made since."""
    return (
        stored.version == segment.version()
        and _extras(part, stored.after, stored.upto) < stored.extras + SMALLEST
    )


def _passages(part: Partition, after: int, upto: int) -> tuple[int, int]:
    start, end = part.revisions.searchsorted((after, upto), "right").tolist()
    return max(start, 1), max(end, 1)


def _live(part: Partition, after: int, upto: int) -> int:
    return int(np.count_nonzero(part.category[slice(*_passages(part, after, upto))]))


def _extras(part: Partition, after: int, upto: int) -> int:
    passages = np.arange(*_passages(part, after, upto))
    vectors = np.count_nonzero(part.vectors.tables.scale[passages]) if part.vectors else 0
    return int(vectors + _COST_OF_READING * np.count_nonzero(part.findings.are_read(passages)))


def _save(part: Partition, feed: Feed, after: int, upto: int) -> bool:
    start, end = _passages(part, after, upto)
    extras, made = _extras(part, after, upto), changing.exported(part, start, end)
    stored = Stored(os.urandom(12).hex(), after, upto, segment.version(), made.size, extras)

    def has_any(ids: list[str]) -> bool:
        heads = part.find(ids)
        return bool(((heads >= start) & (heads < end)).any())

    return feed.save(stored, segment.encode(made), part.revision, has_any)
