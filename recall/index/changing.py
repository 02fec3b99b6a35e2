"""Making the next partition from the last, and segments from a partition.

Only the latest partition of an audience may be changed, since they share the room at the end of each array.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from . import postings, vectors
from .arrays import Array, Ints, ranges, with_room
from .partition import Block, Partition
from .postings import Postings
from .segment import COLUMNS, LARGEST, TIMES, TURN, Segment
from .tail import Tail
from .vectors import PassageVectors

_MOST_TAIL_TERMS = 8000


def reserved(part: Partition, size: int) -> Partition:
    return replace(part, columns={name: with_room(column, size) for name, column in part.columns.items()})


def extended(part: Partition, segment: Segment) -> Partition:
    start, end, given = part.size, part.size + segment.size, dict(segment.columns)
    part.catalog.passages = end
    given["thread"], given["category"] = part.catalog.of_labels(segment.labels)[:, given["thread"]]
    given["speaker"] = part.catalog.of_speakers(segment.speakers)[given["speaker"]]
    columns = {name: with_room(column, end) for name, column in part.columns.items()}
    if "valid_from" in given and not part.timed:
        columns |= {name: np.full(len(columns["id"]), usual) for name, usual in TIMES.items()}
    for name, column in columns.items():
        column[start:end] = given[name] if name in given else TIMES[name]
    threads = part.threads.with_room(end, len(part.catalog.threads))
    if len(turns := (given["traits"] & TURN).nonzero()[0]):
        threads = threads.with_turns(columns, turns + start)
    if segment.said is not None:
        part.findings.take_in(start, given["read"], segment.said)
    blocks, tail = _posted(part, segment)
    return replace(
        part,
        size=end,
        columns=columns,
        blocks=blocks,
        tail=tail,
        threads=threads,
        totals=_totals(part, given["category"], given["length"], 1),
        split=part.split or bool(given["offset"].any()),
        vectors=_vectors(part, segment, len(columns["id"])),
    )


def _posted(part: Partition, segment: Segment) -> tuple[tuple[Block, ...], Tail]:
    blocks, tail, end = part.blocks, part.tail, part.size + segment.size
    if tail.size > (0 if isinstance(segment.postings, Postings) else _MOST_TAIL_TERMS):
        blocks, tail = (*blocks, Block(tail.first, part.size, tail.frozen(part.size))), Tail(part.size)
    if isinstance(segment.postings, Postings):
        return (*blocks, Block(part.size, end, segment.postings.moved(part.size))), Tail(end)
    tail.add(segment.postings)
    return blocks, tail


def _totals(part: Partition, categories: Array, lengths: Array, sign: int) -> Array:
    size = len(part.catalog.categories)
    totals = (
        np.array((np.bincount(categories, None, size), np.bincount(categories, lengths, size)), np.int64).T
        * sign
    )
    totals[: len(part.totals)] += part.totals
    return totals


def _vectors(part: Partition, segment: Segment, room: int) -> PassageVectors | None:
    own, levels = part.vectors, segment.columns.get("levels")
    if own is None and levels is not None:
        own = PassageVectors(segment.model, levels.shape[1])
    if own:
        own.reserve(room)
        if levels is not None and own.model == segment.model:
            own.put(slice(part.size, part.size + segment.size), levels, segment.columns["scale"])
    return own


def without(part: Partition, heads: Ints) -> Partition:
    passages, category = ranges(heads, part.passages[heads]), part.columns["category"].copy()
    category[passages] = 0
    turns = passages[part.traits[passages] & TURN > 0]
    part.findings.drop(heads.tolist())
    return replace(
        part,
        columns=part.columns | {"category": category},
        threads=part.threads.without_turns(part.columns, turns) if len(turns) else part.threads,
        totals=_totals(part, part.category[passages], part.length[passages], -1),
        removed=part.removed + len(passages),
    )


def with_vectors(part: Partition, model: bytes, given: Iterable[dict[str, Array]]) -> Partition:
    """`given` has pages of vectors by id, with a row for each passage."""
    own = part.vectors if part.vectors and part.vectors.model == model else None
    for page in filter(None, given):
        own = own or PassageVectors(model, next(iter(page.values())).shape[1])
        own.reserve(len(part.columns["id"]))
        heads = part.find(page)
        rows = [page[id] for id in part.ids_of(heads)]
        fits = [
            one.shape == (count, own.dimensions)
            for one, count in zip(rows, part.passages[heads].tolist(), strict=True)
        ]
        if any(fits):
            stacked = np.concatenate([one for one, fit in zip(rows, fits, strict=True) if fit])
            own.put(ranges(heads[fits], part.passages[heads[fits]]), *vectors.quantized(stacked))
    return replace(part, vectors=own, vector_revision=part.revision)


def mergeable(part: Partition) -> Sequence[Block]:
    """The last run of small blocks in which none is much larger than all that follow it."""
    sizes = [block.end - block.start for block in part.blocks]
    for end in range(len(sizes), 1, -1):
        first = end - 1
        while first and sizes[first - 1] <= 2 * sum(sizes[first:end]) <= 2 * (LARGEST - sizes[first - 1]):
            first -= 1
        if end - first > 1:
            return part.blocks[first:end]
    return ()


def merged(part: Partition, blocks: Sequence[Block]) -> Block:
    joined = postings.merged([block.postings for block in blocks], part.category > 0)
    return Block(blocks[0].start, blocks[-1].end, joined)


def exported(part: Partition, start: int, end: int) -> Segment:
    """The passages from `start` to `end` that are not removed."""
    keep = np.zeros(part.size, np.bool_)
    keep[start:end] = part.category[start:end] > 0
    kept = keep.nonzero()[0]
    columns = {name: part.columns[name][kept] for name in ("id", *COLUMNS, *(TIMES if part.timed else ()))}
    columns["read"], said = part.findings.exported(kept)
    if part.vectors:
        # In this order, since a vector that is being added has its scale last.
        columns["scale"], columns["levels"] = (
            part.vectors.tables.scale[kept],
            part.vectors.tables.levels[kept],
        )
    sources = [block.postings for block in part.blocks if block.start < end and block.end > start]
    joined = postings.merged([*sources, part.tail.frozen(part.size)], keep)
    threads, columns["thread"] = np.unique(columns["thread"], return_inverse=True)
    speakers, columns["speaker"] = np.unique(columns["speaker"], return_inverse=True)
    return Segment(
        columns,
        [part.catalog.threads.values_by_code[code] for code in threads.tolist()],
        [part.catalog.speakers.values_by_code[code] for code in speakers.tolist()],
        joined._replace(passages=(keep[start:end].cumsum() - 1)[joined.passages - start]),
        part.vectors.model if part.vectors else b"",
        said,
    )
